//! `run`: works through the ready tasks with an agent, in this worktree or in one for each task.

mod attempts;
pub mod jobs;
mod landing;
mod opening;
pub mod parallel;
pub mod serial;
mod setup;
mod target;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use donegate_domain::actor::{Action, Actor};
use donegate_domain::check::Ending;
use donegate_domain::job::JobName;
use donegate_domain::policy::Policy;
use donegate_domain::review::GateReport;
use donegate_domain::task::{Hold, Status, Summary, Task};
use donegate_domain::{CommitId, Error, Result, TaskId, text};
use donegate_ports::{
    Agent, CheckRunner, Clock, Commits, Lock, Order, Progress, Query, Snapshots, Store, Trees,
    Worktree,
};
use serde::Serialize;

use crate::checks::CheckSuite;
use crate::finder::TaskFinder;
use crate::local::{Local, Shared};
use crate::policies::{Policies, no_policy};
use crate::review::Reviews;
use crate::review::context::Contexts;
use crate::review::ignored::IgnoredWork;
use crate::secrets::SecretFinder;
use crate::tasks::handover::Handover;
use crate::tasks::lifecycle::Lifecycle;
use crate::tasks::store::TaskStore;

pub const MAX_ATTEMPTS: u32 = 6;
const LOCK: &str = "run";

#[async_trait::async_trait]
pub trait Watcher: Sync {
    /// The work waits for this before it goes on.
    async fn hear(&self, stage: Stage<'_>);
}

#[derive(Clone, Copy, Debug)]
pub enum Stage<'a> {
    Working {
        task: &'a Task,
        attempt: u32,
    },
    /// The agent did not exit with 0. What it changed is still reviewed.
    AgentFailed(&'a Ending),
    Reviewed(&'a GateReport),
    /// The work is approved, and waits for its turn to land.
    Landing,
    /// The task goes no further in this run. Its worktree is still there, if it had one.
    Halted(&'a Error),
    Finished(&'a Finished),
}

#[derive(Clone, Debug, Serialize)]
pub struct Finished {
    pub id: TaskId,
    pub title: String,
    pub attempts: u32,
    pub commit: Option<CommitId>,
}

/// A task that a run could not finish.
#[derive(Clone, Debug, Serialize)]
pub struct Halt {
    pub id: TaskId,
    pub title: String,
    pub error: Error,
    /// The git revision that holds its work, where its worktree is gone.
    pub work: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Run {
    pub finished: Vec<Finished>,
    pub halted: Vec<Halt>,
    /// The task of `error`, if it is about one task.
    pub halted_on: Option<TaskId>,
    /// The worst reason why work is left.
    pub error: Option<Error>,
}

impl Run {
    fn halt(&mut self, halt: Halt) {
        self.fail(Some(halt.id.clone()), halt.error.clone());
        self.halted.push(halt);
    }

    fn fail(&mut self, task: Option<TaskId>, error: Error) {
        if self.error.as_ref().is_none_or(|worst| error.kind > worst.kind) {
            self.halted_on = task;
            self.error = Some(error);
        }
    }
}

use_case! {
    /// What a run needs in one worktree, besides its agent.
    pub struct Runs {
        actor: Actor,
        contexts: Contexts,
        finder: TaskFinder,
        handover: Handover,
        ignored: IgnoredWork,
        lifecycle: Lifecycle,
        local: Local,
        policies: Policies,
        reviews: Reviews,
        secrets: SecretFinder,
        shared: Shared,
        suite: CheckSuite,
        tasks: TaskStore,
        checks: Arc<dyn CheckRunner>,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        progress: Arc<dyn Progress>,
        snapshots: Arc<dyn Snapshots>,
        store: Arc<dyn Store>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Runs {
    /// Returns once no other run is working in this worktree.
    pub async fn await_other_run(&self) -> Result<()> {
        self.local.lock(LOCK).await.map(drop)
    }

    /// Makes this the worktree's one run.
    fn begin(&self, agent: &dyn Agent) -> Result<(Policy, Lock)> {
        self.actor.may(Action::Run)?;
        agent.probe()?;
        let policy = self.policies.current()?.ok_or_else(no_policy)?;
        let lock = self.local.try_lock(LOCK)?.ok_or_else(|| {
            Error::refused("another `donegate run` is working in this worktree")
                .next("wait for it, or end it; `run --jobs N` works on several tasks at once")
        })?;
        Ok((policy, lock))
    }

    /// The paths in which the worktree differs from this commit, litter aside.
    async fn uncommitted(&self, commit: &CommitId) -> Result<Vec<String>> {
        let tree = self.snapshots.snapshot().await?;
        self.contexts.paths_between(&self.commits.tree_of(commit.as_str()).await?, &tree).await
    }

    /// The planned tasks that parallel runs in this worktree have begun and not finished.
    async fn unfinished_jobs(&self) -> Result<Vec<Summary>> {
        let query = Query {
            project: Some(self.policies.project().await?),
            statuses: vec![Status::InProgress],
            order: Order::Priority,
            ..Query::default()
        };
        let home = self.worktree.id()?;
        let mut tasks = self.store.query(&query).await?;
        tasks.retain(|task| task.worktree == Some(JobName::of_task(&task.id).worktree(&home)));
        Ok(tasks)
    }

    /// With nothing ready, says what the pending tasks wait for.
    async fn require_none_waiting(&self) -> Result<()> {
        let pending = self
            .lifecycle
            .list_tasks(Query { statuses: vec![Status::Pending], ..Query::default() })
            .await?;
        let waiting: HashSet<&TaskId> = pending.iter().map(|task| &task.summary.id).collect();
        let Some(first) = pending.first() else { return Ok(()) };
        let causes: BTreeSet<&TaskId> = pending
            .iter()
            .flat_map(|task| &task.waits_for)
            .filter(|id| !waiting.contains(id))
            .collect();
        let causes = self.tasks.summaries(causes.into_iter().cloned().collect()).await?;
        let count = text::count(pending.len(), "task");
        if let Some(held) = causes.iter().find(|task| task.hold == Some(Hold::Person)) {
            let cause = format!(
                "{count} cannot start until a person answers task {} \"{}\"",
                held.id.short(),
                held.title
            );
            return Err(Error::needs_person(cause)
                .next(format!("`donegate status {}` says what it needs", held.id.short())));
        }
        let named = causes
            .iter()
            .map(|task| format!("{} \"{}\" ({})", task.id.short(), task.title, task.status));
        let cause = match text::list(named, 3) {
            named if named.is_empty() => {
                format!("{count} did not start, such as {}", first.summary.id.short())
            }
            named => format!("{count} cannot start before {named}"),
        };
        Err(Error::refused(cause).next(
            "run again once those are done; `donegate task start ID --take-over` claims an abandoned one, and \
             `donegate task list` shows what each waits for",
        ))
    }
}
