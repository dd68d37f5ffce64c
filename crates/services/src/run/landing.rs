//! One task of a parallel run, from its new worktree to the branch. Every step can be resumed.

use donegate_domain::job::JobName;
use donegate_domain::review::{Opinion, judge};
use donegate_domain::task::{EventKind, Gate, Start, Task};
use donegate_domain::{CommitId, Error, ErrorKind, Result, TaskId, TreeId, scope};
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
        let Some(mut runs) = self.open(task, &tip).await? else { return Ok(None) };
        let mut kept_turn = None;
        let mut returns = 0;
        loop {
            let (approved, work) = self.approved_work(&runs).await?;
            self.worker.watcher.hear(Stage::Landing).await;
            let turn = match kept_turn.take() {
                Some(turn) => turn,
                None => self.target.turn.lock().await,
            };
            if let Some(landed) = self.land(&mut runs, &approved, &work).await? {
                drop(turn);
                return self.finish(&approved.tree, &landed).await.map(Some);
            }
            returns += 1;
            kept_turn = (returns >= RETURNS_BEFORE_PRIORITY).then_some(turn);
        }
    }

    /// Gives the task its worktree, with any work that it has so far, and claims it.
    async fn open(&self, task: Task, tip: &CommitId) -> Result<Option<Runs>> {
        let Jobs { home, checkouts, .. } = self.jobs;
        let is_resumed = task.is_claimed_by(&self.name.worktree(&home.worktree.id()?));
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
        let runs = self.jobs.make(&self.name, &work, setup.as_deref()).await?;
        if !is_resumed {
            runs.handover.require_dependency_work(&task).await?;
        }
        match self.start_on(&runs, &work.base).await {
            Err(error) if error.kind == ErrorKind::Refused && !is_resumed => Ok(None),
            started => started.map(|_| Some(runs)),
        }
    }

    /// A person mends a policy, or a check that could not run, on the branch. Unapproved work must be moved there to gain by it.
    async fn needs_newer_base(&self, task: &Task, tip: &CommitId) -> Result<bool> {
        let home = self.jobs.home;
        let Some(start) = task.start.as_ref().filter(|start| start.head.as_ref() != Some(tip))
        else {
            return Ok(false);
        };
        let was_outage =
            task.last_judgement().is_some_and(|event| matches!(event.kind, EventKind::Unjudged(_)));
        let policy = home.policies.text_in(&home.commits.tree_of(tip.as_str()).await?).await?;
        Ok(task.last_gate() != Gate::Passed
            && (was_outage || home.policies.text_in(&start.policy).await? != policy))
    }

    async fn open_rebased(&self, work: &Work, tip: &CommitId) -> Result<Runs> {
        self.jobs.checkouts.make(&self.name, tip).await?;
        let (rebased, conflicts) = self.jobs.checkouts.rebase(&self.name, work, tip).await?;
        let setup = self.jobs.setup_in(tip).await?;
        let runs = self.jobs.make(&self.name, &rebased, setup.as_deref()).await?;
        match judge::by_merge(&conflicts, &[])? {
            Some(opinion) => self.send_back(&runs, tip, opinion, Checked::default()).await?,
            None => drop(self.start_on(&runs, tip).await?),
        }
        Ok(runs)
    }

    /// Makes the worktree's files the task's work, measured from `base`. A new base voids any approval.
    async fn start_on(&self, runs: &Runs, base: &CommitId) -> Result<Task> {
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

    /// The task's approved tree, saved as one commit in place of any that the agent made.
    async fn approved_work(&self, runs: &Runs) -> Result<(Approved, Work)> {
        let Worker { agent, watcher, .. } = self.worker;
        let base_of =
            |task: &Task| task.start.clone().and_then(|start| start.head).unwrap_or_default();
        let commit = async |task: &Task, _: &TreeId| {
            self.jobs.checkouts.begin_work(&self.name, &base_of(task)).await?;
            commit_as(runs, task, &[]).await
        };
        let attempts = Attempts { runs, agent: agent.as_ref(), watcher: watcher.as_ref() };
        let approved = match attempts.until_committed(self.task, commit).await {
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
        if work.base == *tip && first == tip {
            return Ok(Some(work.clone()));
        }
        let (merged, conflicts) = self.jobs.checkouts.rebase(&self.name, work, tip).await?;
        let tree = runs.commits.tree_of(merged.commit.as_str()).await?;
        if conflicts.is_empty() && tree == runs.commits.tree_of(tip.as_str()).await? {
            return Ok(Some(Work { base: tip.clone(), commit: tip.clone() }));
        }
        let changes =
            runs.trees.changes(&runs.commits.tree_of(first.as_str()).await?, &tree).await?;
        if let Some(line) = self.jobs.setup_in(tip).await? {
            let approved = runs.commits.tree_of(work.commit.as_str()).await?;
            let arrived = runs.trees.changes(&approved, &tree).await?;
            if scope::paths(&arrived).iter().any(|path| setup::depends_on(&line, path)) {
                *runs = self.jobs.make(&self.name, &merged, Some(&line)).await?;
            }
        }
        let mut checked = Checked::default();
        if conflicts.is_empty() {
            let policy = runs.policies.in_tree(&tree).await?.ok_or_else(no_policy)?;
            let secrets = runs.secrets.under(Some(&policy));
            checked = runs.suite.run_on_merge(task, &policy, &tree, &changes, &secrets).await?;
        }
        match judge::by_merge(&conflicts, &checked.results)? {
            Some(opinion) => self.send_back(runs, tip, opinion, checked).await.map(|()| None),
            None => Ok(Some(merged)),
        }
    }

    /// The worktree holds the work merged with `tip`. From here on the task is measured from there.
    async fn send_back(
        &self,
        runs: &Runs,
        tip: &CommitId,
        opinion: Opinion,
        checked: Checked,
    ) -> Result<()> {
        let mut bookmark = runs.bookmark(self.task)?;
        bookmark.unjudged = None;
        runs.save_bookmark(self.task, &bookmark)?;
        let mut task = self.start_on(runs, tip).await?;
        let report = runs.reviews.reject_merge(&mut task, opinion, checked).await?;
        self.worker.watcher.hear(Stage::Reviewed(&report)).await;
        Ok(())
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

/// Whether nothing in the history says that a task in progress has halted.
pub(super) fn is_moving(task: &Task) -> bool {
    let summary = task.summary();
    summary.status == donegate_domain::Status::InProgress
        && summary.hold.is_none()
        && !summary.could_not_be_judged()
        && task.open_request().is_none()
}
