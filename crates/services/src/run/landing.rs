//! One task of a parallel run, from its first attempt to the branch. Every step can be resumed.

use donegate_domain::job::JobName;
use donegate_domain::review::obstacle::{self, Obstacle};
use donegate_domain::task::{Gate, Task};
use donegate_domain::{CommitId, Error, Result, TaskId, TreeId, scope};
use donegate_ports::{Head, Work};

use super::attempts::{Approved, Attempts, commit_as};
use super::jobs::Jobs;
use super::parallel::Worker;
use super::target::Target;
use super::{Finished, Runs, Stage, setup};
use crate::checks::Checked;
use crate::policies::no_policy;
use crate::tasks::handover::Change;

/// A task that was sent back this often keeps its turn to land, or a file that every task edits would starve it.
const RETURNS_BEFORE_PRIORITY: u32 = 2;
/// Each further try means that someone else has moved the branch.
const MAX_TRIES: usize = 100;

pub(super) struct Job<'a> {
    pub jobs: Jobs<'a>,
    pub target: &'a Target<'a>,
    pub worker: &'a Worker,
    pub task: &'a TaskId,
    pub name: JobName,
}

impl Job<'_> {
    /// None where another worktree claimed the task first.
    pub async fn complete(&self) -> Result<Option<Finished>> {
        let task = self.jobs.home.tasks.load(self.task).await?;
        let tip = self.target.tip().await?;
        if let Some((tree, work)) = self.jobs.home.bookmark(self.task)?.landing
            && task.gate(&tree) == Gate::Passed
            && self.jobs.branches.contains(&tip, &work.commit).await?
        {
            return self.finish(&tree, &work).await.map(Some);
        }
        task.require_unheld()?;
        self.jobs.home.tasks.require_dependencies_done(&task).await?;
        // A run that is started again for the sake of other tasks must not ask the same question again.
        self.jobs.home.require_answered(&task, self.worker.agent.as_ref())?;
        // Each step is boxed: together in one future, they overflow the stack of a debug build.
        let Some(mut runs) = Box::pin(self.open(task, &tip)).await? else { return Ok(None) };
        let mut kept_turn = None;
        let mut returns = 0;
        loop {
            let (approved, work) = Box::pin(self.approved_work(&runs)).await?;
            self.worker.watcher.hear(Stage::Landing).await;
            let turn = match kept_turn.take() {
                Some(turn) => turn,
                None => self.target.turn.lock().await,
            };
            if let Some(landed) = Box::pin(self.land(&mut runs, &approved, &work)).await? {
                drop(turn);
                return self.finish(&approved.tree, &landed).await.map(Some);
            }
            returns += 1;
            kept_turn = (returns >= RETURNS_BEFORE_PRIORITY).then_some(turn);
        }
    }

    fn attempts<'a>(&'a self, runs: &'a Runs) -> Attempts<'a> {
        Attempts { runs, agent: self.worker.agent.as_ref(), watcher: self.worker.watcher.as_ref() }
    }

    /// The task's approved tree, saved as one commit in place of any that the agent made.
    async fn approved_work(&self, runs: &Runs) -> Result<(Approved, Work)> {
        let base_of =
            |task: &Task| task.start.clone().and_then(|start| start.head).unwrap_or_default();
        let commit = async |task: &Task, _: &TreeId| {
            self.jobs.checkouts.begin_work(&self.name, &base_of(task)).await?;
            commit_as(runs, task, &[]).await
        };
        let before_review = async |task: &Task| self.follow_agent(runs, task).await;
        let approved =
            match self.attempts(runs).until_committed(self.task, before_review, commit).await {
                Err(error) if setup::is_lacking(&runs.tasks.load(self.task).await?, &error) => {
                    return Err(error.next(setup::HOW_TO_INSTALL));
                }
                approved => approved?,
            };
        let commit = runs.commits.head().await?.commit.unwrap_or_default();
        let work = Work { base: base_of(&approved.task), commit };
        if work.commit != work.base
            && self.jobs.branches.commit_of(&format!("{}^", work.commit)).await? != work.base
        {
            return Err(Error::refused("a commit hook made a commit of its own")
                .next("correct the repository's commit hooks, then run again"));
        }
        self.jobs.save(&self.name, runs, &work).await?;
        Ok((approved, work))
    }

    /// Puts the work on the branch, and gives it as it is there. None if it has gone back to the agent.
    async fn land(
        &self,
        runs: &mut Runs,
        approved: &Approved,
        work: &Work,
    ) -> Result<Option<Work>> {
        let mut tip = self.target.tip().await?;
        for _ in 0..MAX_TRIES {
            let Some(merged) = self.merge(runs, &approved.task, work, &tip).await? else {
                return Ok(None);
            };
            // A person may have dropped or extended the task while it waited for its turn.
            let task = runs.tasks.load(self.task).await?;
            task.require_started_in(&runs.worktree.id()?)?;
            task.clone().finish(runs.clock.now(), approved.tree.clone(), None)?;
            let mut bookmark = runs.bookmark(self.task)?;
            bookmark.landing = Some((approved.tree.clone(), merged.clone()));
            runs.save_bookmark(self.task, &bookmark)?;
            let Err(error) = self.target.advance(&merged).await else { return Ok(Some(merged)) };
            // A push may have arrived though its answer did not.
            let Ok(now) = self.target.tip().await else { return Err(error) };
            if self.jobs.branches.contains(&now, &merged.commit).await? {
                return Ok(Some(merged));
            }
            if now == std::mem::replace(&mut tip, now.clone()) {
                return Err(error);
            }
        }
        Err(Error::unavailable("the branch keeps moving while the checks run").next("run again"))
    }

    /// The work on top of `tip`, with green checks. None if it has gone back to the agent.
    async fn merge(
        &self,
        runs: &mut Runs,
        task: &Task,
        work: &Work,
        tip: &CommitId,
    ) -> Result<Option<Work>> {
        let first = task.first_commit().unwrap_or(&work.base);
        let setup = self.jobs.setup_in(tip).await?;
        let is_new_worktree_needed = self.may_mislead(runs, work, tip, setup.as_deref()).await?;
        if work.base == *tip && first == tip && !is_new_worktree_needed {
            return Ok(Some(work.clone()));
        }
        let (merged, conflicts) = self.jobs.checkouts.rebase(&self.name, work, tip).await?;
        let tree = runs.commits.tree_of(merged.commit.as_str()).await?;
        if conflicts.is_empty() && tree == runs.commits.tree_of(tip.as_str()).await? {
            return Ok(Some(Work { base: tip.clone(), commit: tip.clone() }));
        }
        let mut obstacles = in_conflict(conflicts, work);
        if is_new_worktree_needed {
            let failure;
            (*runs, failure) = self.jobs.make(&self.name, &merged, setup.as_deref()).await?;
            obstacles.extend(failure.map(|error| Obstacle::Setup(error.cause)));
        }
        let mut checked = Checked::default();
        if obstacles.is_empty() {
            let began_on = runs.commits.tree_of(first.as_str()).await?;
            let changes = runs.trees.changes(&began_on, &tree).await?;
            let policy = runs.policies.in_tree(&tree).await?.ok_or_else(no_policy)?;
            let secrets = runs.secrets.under(Some(&policy));
            checked = runs.suite.run_on_merge(task, &policy, &tree, &changes, &secrets).await?;
        }
        let is_sent_back = self.send_back(runs, tip, &obstacles, checked).await?;
        Ok((!is_sent_back).then_some(merged))
    }

    /// Whether checks in this worktree could pass on what the branch will not have: an old installation, or ignored files.
    async fn may_mislead(
        &self,
        runs: &Runs,
        work: &Work,
        tip: &CommitId,
        setup: Option<&str>,
    ) -> Result<bool> {
        if let Some(line) = setup {
            let before = runs.commits.tree_of(work.base.as_str()).await?;
            let after = runs.commits.tree_of(work.commit.as_str()).await?;
            let own = runs.trees.changes(&before, &after).await?;
            // Nothing tells what `setup` reads, so any commit that has landed may have put it out of date.
            if work.base != *tip
                || scope::paths(&own).iter().any(|path| setup::depends_on(line, path))
            {
                return Ok(true);
            }
        }
        self.jobs.checkouts.has_new_ignored_files(&self.name).await
    }

    /// If anything stands in the way, rejects the work as the worktree has it, merged with `tip`, and measures it from there.
    pub(super) async fn send_back(
        &self,
        runs: &Runs,
        tip: &CommitId,
        obstacles: &[Obstacle],
        checked: Checked,
    ) -> Result<bool> {
        let Some(opinion) = obstacle::rejection(obstacles, &checked.results)? else {
            return Ok(false);
        };
        let mut task = self.start_on(runs, tip).await?;
        self.attempts(runs).send_back(&mut task, opinion, checked).await.map(|()| true)
    }

    /// The task is finished last, so that a later run finds whatever a kill has left undone.
    async fn finish(&self, tree: &TreeId, landed: &Work) -> Result<Finished> {
        let Jobs { home, checkouts, .. } = self.jobs;
        checkouts.remove(&self.name).await?;
        let nothing = Work { base: landed.commit.clone(), commit: landed.commit.clone() };
        checkouts.save(&self.name, &nothing).await?;
        let base = home.commits.tree_of(landed.base.as_str()).await?;
        let result = home.commits.tree_of(landed.commit.as_str()).await?;
        let files = home.trees.changes(&base, &result).await?;
        let change = Change { base, files, is_committed: true, strays: Vec::new() };
        let head =
            Head { commit: Some(landed.commit.clone()), branch: Some(self.target.branch.clone()) };
        let work = home.handover.fingerprint(&change, &result, &head).await?;
        let finish = |task: &mut Task| {
            task.finish_leaving(
                home.clock.now(),
                tree.clone(),
                head.commit.clone(),
                Some(work.clone()),
            )
        };
        let mut task = home.tasks.load(self.task).await?;
        home.tasks.update(&mut task, finish).await?;
        home.finished(&task, head.commit.filter(|commit| *commit != landed.base))
    }

    /// Tells a person, and other machines, of a halt that the task's history does not show yet.
    pub async fn record_halt(&self, error: &Error) -> Result<()> {
        let mut task = self.jobs.home.tasks.load(self.task).await?;
        if is_moving(&task) && self.jobs.checkouts.list().contains(&self.name) {
            let runs = self.jobs.wire(&self.name)?;
            let cause = runs.secrets.current().mask(&error.cause);
            runs.tell_user(&mut task, &runs.snapshots.snapshot().await?, &cause).await?;
        }
        Ok(())
    }
}

pub(super) fn in_conflict(paths: Vec<String>, work: &Work) -> Vec<Obstacle> {
    paths.into_iter().map(|path| Obstacle::Conflict(path, work.commit.clone())).collect()
}

/// Whether nothing in the history says that a task in progress has halted.
pub(super) fn is_moving(task: &Task) -> bool {
    let summary = task.summary();
    summary.status == donegate_domain::Status::InProgress
        && summary.hold.is_none()
        && !summary.could_not_be_judged()
        && task.open_request().is_none()
}
