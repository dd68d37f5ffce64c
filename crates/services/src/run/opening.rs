//! Giving a task of a parallel run its worktree, and the commit that its work is measured from.

use donegate_domain::task::{EventKind, Gate, Start, Task};
use donegate_domain::{CommitId, Error, ErrorKind, Result, text};
use donegate_ports::Work;

use super::Runs;
use super::landing::{Job, in_conflict};
use crate::checks::Checked;

impl Job<'_> {
    /// Makes the worktree, with any work that the task has so far, and claims the task. None if another was quicker.
    pub(super) async fn open(&self, task: Task, tip: &CommitId) -> Result<Option<Runs>> {
        let (home, checkouts) = (self.jobs.home, self.jobs.checkouts);
        let is_resumed = task.is_claimed_by(&self.name.worktree(&home.worktree.id()?));
        self.keep_to_its_branch(is_resumed).await?;
        if is_resumed && self.needs_newer_base(&task, tip).await? {
            self.jobs.close(&self.name).await?;
            if let Some(work) = checkouts.saved(&self.name).await? {
                return self.open_rebased(&work, tip).await.map(Some);
            }
        }
        if let Some(base) = checkouts.base(&self.name).filter(|_| is_resumed) {
            let runs = self.jobs.wire(&self.name)?;
            return self.start_on(&runs, &base).await.map(|_| Some(runs));
        }
        let saved = if is_resumed { checkouts.saved(&self.name).await? } else { None };
        let work = saved.unwrap_or(Work { base: tip.clone(), commit: tip.clone() });
        let setup = self.jobs.setup_in(tip).await?;
        let (runs, _) = self.jobs.make(&self.name, &work, setup.as_deref()).await?;
        if !is_resumed {
            runs.handover.require_dependency_work(&task).await?;
        }
        match self.start_on(&runs, &work.base).await {
            Err(error) if error.kind == ErrorKind::Refused && !is_resumed => Ok(None),
            started => started.map(|_| Some(runs)),
        }
    }

    /// Work that was begun for one branch does not land on another, while the first is still there.
    async fn keep_to_its_branch(&self, is_resumed: bool) -> Result<()> {
        let mut bookmark = self.jobs.home.bookmark(self.task)?;
        let first = bookmark.branch.replace(self.target.branch.clone());
        if let Some(first) = first.filter(|first| is_resumed && *first != self.target.branch)
            && self.jobs.branches.commit_of(&format!("refs/heads/{first}")).await.is_ok()
        {
            return Err(Error::refused(format!(
                "task {} was begun for branch {first}",
                self.task.short()
            ))
            .next(format!("run `git switch {}`, then run again", text::shell_word(&first))));
        }
        self.jobs.home.save_bookmark(self.task, &bookmark)
    }

    /// Whether unapproved work lacks something of the branch: a mended policy or check, or a dependency that it has gained.
    async fn needs_newer_base(&self, task: &Task, tip: &CommitId) -> Result<bool> {
        let home = self.jobs.home;
        let Some(Start { head: Some(base), policy, .. }) = &task.start else { return Ok(false) };
        if base == tip || task.last_gate() == Gate::Passed {
            return Ok(false);
        }
        for id in &task.after {
            if let Some((_, Some(landed))) = home.tasks.load(id).await?.work()
                && !self.jobs.branches.contains(base, landed).await?
            {
                return Ok(true);
            }
        }
        let was_outage =
            task.last_judgement().is_some_and(|event| matches!(event.kind, EventKind::Unjudged(_)));
        let newest = home.policies.text_in(&home.commits.tree_of(tip.as_str()).await?).await?;
        Ok(was_outage || home.policies.text_in(policy).await? != newest)
    }

    async fn open_rebased(&self, work: &Work, tip: &CommitId) -> Result<Runs> {
        self.jobs.checkouts.make(&self.name, tip).await?;
        let (rebased, conflicts) = self.jobs.checkouts.rebase(&self.name, work, tip).await?;
        let setup = self.jobs.setup_in(tip).await?;
        let (runs, _) = self.jobs.make(&self.name, &rebased, setup.as_deref()).await?;
        if !self.send_back(&runs, tip, &in_conflict(conflicts, work), Checked::default()).await? {
            self.start_on(&runs, tip).await?;
        }
        Ok(runs)
    }

    /// An agent may merge the branch, or rebase onto it. What came that way is not its work.
    pub(super) async fn follow_agent(&self, runs: &Runs, task: &Task) -> Result<()> {
        let Some(base) = task.start.as_ref().and_then(|start| start.head.as_ref()) else {
            return Ok(());
        };
        if runs.commits.head().await?.commit.as_ref() == Some(base) {
            return Ok(());
        }
        let tip = self.target.tip().await?;
        if let Some(fork) = runs.commits.merge_base_of("HEAD", tip.as_str()).await?
            && fork != *base
            && self.jobs.branches.contains(&fork, base).await?
        {
            self.start_on(runs, &fork).await?;
        }
        Ok(())
    }

    /// Makes the worktree's files the task's work, measured from `base`. A new base voids any approval.
    pub(super) async fn start_on(&self, runs: &Runs, base: &CommitId) -> Result<Task> {
        self.jobs.checkouts.begin_work(&self.name, base).await?;
        let worktree = runs.worktree.id()?;
        let mut task = runs.tasks.load(self.task).await?;
        if task.require_started_in(&worktree).is_ok_and(|start| start.head.as_ref() == Some(base)) {
            return Ok(task);
        }
        runs.tasks.require_dependencies_done(&task).await?;
        let tree = runs.commits.tree_of(base.as_str()).await?;
        runs.snapshots.keep(&tree).await?;
        let start =
            Start { policy: tree.clone(), tree, ..runs.snapshots.pin(runs.clock.now()).await? };
        let claim = |task: &mut Task| {
            task.require_unfinished()?;
            task.require_unclaimed_elsewhere(&worktree)?;
            let (worktree, place) = (worktree.clone(), runs.worktree.place());
            task.push(
                runs.clock.now(),
                EventKind::Started { worktree, place, start: start.clone() },
            );
            Ok(())
        };
        runs.tasks.update(&mut task, claim).await.map(|()| task)
    }
}
