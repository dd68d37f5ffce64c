//! A job's worktree exists only while something works in it. In between, its work is saved under a git reference.

use std::path::{Path, PathBuf};

use donegate_domain::job::JobName;
use donegate_domain::task::Status;
use donegate_domain::{CommitId, Error, Result, text};
use donegate_ports::{Branches, Checkouts, Lock, Work};

use super::Runs;

/// Wires the use cases of a run to the worktree in a folder.
pub type WireIn<'a> = dyn Fn(&Path) -> Result<Runs> + 'a;

/// The jobs of the worktree that the user is in.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub home: &'a Runs,
    pub checkouts: &'a dyn Checkouts,
    pub branches: &'a dyn Branches,
    pub wire_in: &'a WireIn<'a>,
}

/// What a command needs of a job's worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preparation {
    /// Its files.
    Files,
    /// Also its `setup`, since checks will run.
    Checks,
}

/// A job's worktree, opened for one command. `Jobs::leave` closes it.
pub struct Visit {
    pub folder: PathBuf,
    job: JobName,
    /// None where a run has the worktree open.
    lock: Option<Lock>,
}

impl Jobs<'_> {
    /// Opens a worktree at a commit that is to be reviewed, and gives the revision to measure it from.
    pub async fn visit_commit(
        &self,
        revision: &str,
        base: Option<&str>,
    ) -> Result<(Visit, String)> {
        let commit = self.branches.commit_of(revision).await?;
        let job = JobName::of_review(&commit);
        let lock = self.lock(&job).await?;
        self.checkouts.settle().await?;
        self.tidy(|other| other.reviewed_commit().is_some()).await?;
        let visit = Visit { folder: self.checkouts.folder(&job), job, lock: Some(lock) };
        match self.open_commit(&visit.job, &commit, base).await {
            Ok(base) => Ok((visit, base)),
            Err(error) => self.leave(visit).await.and(Err(error)),
        }
    }

    async fn open_commit(
        &self,
        job: &JobName,
        commit: &CommitId,
        base: Option<&str>,
    ) -> Result<String> {
        let base = match base {
            Some(base) => base.to_owned(),
            None => self.default_base(commit).await?,
        };
        let target = self.branches.commit_of(&base).await?;
        if self.branches.contains(&target, commit).await? {
            return Err(Error::usage(format!(
                "`{base}` already holds commit {}, so there is no change",
                commit.short()
            ))
            .next("name an earlier commit with --base"));
        }
        if self.require_policy_in(commit).await.is_err() {
            self.require_policy_in(&target).await?;
        }
        // The commit under review must not choose what is run for it.
        let setup = self.setup_in(&target).await?;
        let work = Work { base: target.clone(), commit: commit.clone() };
        if let (_, Some(error)) = self.make(job, &work, setup.as_deref()).await? {
            return Err(Error::refused(error.cause).next(format!(
                "it works on `{base}`: mend what the change has broken, or merge that in"
            )));
        }
        // A branch keeps its name in messages. `HEAD~2` or `@{upstream}` would mean something else there.
        Ok(if base.contains("HEAD") || base.contains('@') { target.to_string() } else { base })
    }

    /// The default branch or, for a commit that is on it, its parent.
    async fn default_base(&self, commit: &CommitId) -> Result<String> {
        if let Some(name) = self.branches.default_branch().await?
            && !self.branches.contains(&self.branches.commit_of(&name).await?, commit).await?
        {
            return Ok(name);
        }
        let parent = self.branches.commit_of(&format!("{commit}^")).await.map_err(|_| {
            Error::usage(format!(
                "commit {} has no parent here to be measured from",
                commit.short()
            ))
            .next("name one with --base, or fetch the history of a shallow clone")
        });
        parent.map(|parent| parent.to_string())
    }

    /// The id that a person gave or, where the only task that can be meant is a job's, that task's.
    pub async fn meant(&self, id: Option<&str>) -> Result<Option<String>> {
        if id.is_none()
            && let [only] = &self.home.unfinished_jobs().await?[..]
            && self.home.finder.meant_task(None).await.is_err()
            && self.home.tasks.recent(&[Status::InProgress]).await?.is_empty()
        {
            return Ok(Some(only.id.to_string()));
        }
        Ok(id.map(str::to_owned))
    }

    /// Opens the worktree of the task with this id. None unless one of these jobs has the task.
    pub async fn visit_task(&self, id: &str, preparation: Preparation) -> Result<Option<Visit>> {
        let task = self.home.tasks.find(id).await?;
        let home = self.home.worktree.id()?;
        let job =
            task.claim.as_ref().and_then(|(claimant, _)| JobName::of_worktree(claimant, &home));
        let (Some(job), Some(start), Status::InProgress) = (job, &task.start, task.status) else {
            return Ok(None);
        };
        let lock = self.try_lock(&job)?;
        let visit = Visit { folder: self.checkouts.folder(&job), job, lock };
        if visit.lock.is_some() && self.checkouts.base(&visit.job).is_none() {
            let base = start.head.clone().unwrap_or_default();
            if let Err(error) = self.reopen(&visit.job, base, preparation).await {
                return self.leave(visit).await.and(Err(error));
            }
        }
        Ok(Some(visit))
    }

    async fn reopen(&self, job: &JobName, base: CommitId, preparation: Preparation) -> Result<()> {
        let setup = match preparation {
            Preparation::Checks => self.setup_in(&self.branches.commit_of("HEAD").await?).await?,
            Preparation::Files => None,
        };
        if let Some(commit) = job.reviewed_commit() {
            let work = Work { base, commit: self.branches.commit_of(commit).await? };
            return self.make(job, &work, setup.as_deref()).await.map(drop);
        }
        let work = self.checkouts.saved(job).await?.unwrap_or(Work { commit: base.clone(), base });
        self.make(job, &work, setup.as_deref()).await?;
        self.checkouts.begin_work(job, &work.base).await
    }

    pub async fn leave(&self, visit: Visit) -> Result<()> {
        if visit.lock.is_some() { self.close(&visit.job).await } else { Ok(()) }
    }

    pub(super) fn wire(&self, job: &JobName) -> Result<Runs> {
        (self.wire_in)(&self.checkouts.folder(job))
    }

    pub(super) fn try_lock(&self, job: &JobName) -> Result<Option<Lock>> {
        self.home.shared.local().try_lock(&format!("job {job}"))
    }

    pub(super) async fn lock(&self, job: &JobName) -> Result<Lock> {
        self.home.shared.local().lock(&format!("job {job}")).await
    }

    /// Saves the job's work, if its worktree has any, and removes the worktree. The caller holds the job's lock.
    pub(super) async fn close(&self, job: &JobName) -> Result<()> {
        if let Some(base) = self.checkouts.base(job) {
            let work = self.checkouts.commit_files(job, &base).await;
            let work = work.map_err(|error| self.kept(job, error))?;
            self.save(job, &self.wire(job)?, &work).await?;
        }
        self.checkouts.remove(job).await
    }

    /// Refuses a commit that lacks some of the worktree, as it would an edit inside a submodule.
    pub(super) async fn save(&self, job: &JobName, runs: &Runs, work: &Work) -> Result<()> {
        let lacking = runs.uncommitted(&work.commit).await?;
        if !lacking.is_empty() {
            let cause =
                format!("no commit can hold the work as it is in {}", text::list(lacking, 5));
            return Err(self.kept(job, Error::refused(cause)));
        }
        self.checkouts.save(job, work).await.map_err(|error| self.kept(job, error))
    }

    /// Says where the work is that could not be saved.
    fn kept(&self, job: &JobName, error: Error) -> Error {
        error.next(format!(
            "the work is kept in {}: mend that there, or delete the folder to give the work up; then run again",
            self.checkouts.folder(job).display()
        ))
    }

    /// Saves the work that an interrupted run has left in this task's worktree, so that another can take it over.
    pub async fn release(&self, id: &str) -> Result<()> {
        let name = JobName::of_task(&self.home.tasks.find(id).await?.id);
        self.tidy(|job| *job == name).await
    }

    /// Closes the worktrees that killed commands have left.
    pub(super) async fn tidy(&self, is_wanted: impl Fn(&JobName) -> bool) -> Result<()> {
        for job in self.checkouts.list().into_iter().filter(is_wanted) {
            if let Some(_lock) = self.try_lock(&job)? {
                self.close(&job).await?;
            }
        }
        Ok(())
    }
}
