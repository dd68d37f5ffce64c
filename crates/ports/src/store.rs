use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use async_trait::async_trait;
use donegate_domain::stats::{Measure, Tally};
use donegate_domain::task::{Gate, Record, SharedRow, Status, Summary, Task};
use donegate_domain::{Error, Result, TaskId, Timestamp, WorktreeId};
use jiff::civil::Date;

/// New events of one task, with what is derived from them. A store may keep that, or derive it again.
#[derive(Clone, Debug, PartialEq)]
pub struct Append {
    /// How many records the task must have now; 0 for a new task.
    pub expected_version: u64,
    /// At least one, in order.
    pub records: Vec<Record>,
    /// Replaces the stored summary.
    pub summary: Summary,
    /// Added to the tallies of the summary's project.
    pub tallies: Vec<Tally>,
}

impl Append {
    /// Takes what the task has not saved yet, if anything.
    pub fn take_from(task: &mut Task) -> Option<Self> {
        let records = task.take_unsaved();
        let expected_version = records.first()?.seq - 1;
        Some(Self {
            expected_version,
            records,
            summary: task.recorded_summary(),
            tallies: task.tallies(expected_version as usize),
        })
    }
}

/// Why a batch was not stored.
#[derive(Debug, thiserror::Error)]
pub enum AppendError {
    /// Someone else wrote to this task first. Load it and decide again.
    #[error("task {0} changed meanwhile")]
    Conflict(TaskId),
    /// The store could not be used.
    #[error(transparent)]
    Failed(#[from] Error),
}

/// All that a store has of one task.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    /// In order.
    pub records: Vec<Record>,
    /// Only from a store whose tasks other tools also write.
    pub row: Option<SharedRow>,
}

/// Every part that is set must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    /// The key of the project.
    pub project: Option<String>,
    /// Any of these; an empty list matches nothing.
    pub ids: Option<Vec<TaskId>>,
    /// The id starts with this, letter for letter.
    pub id_prefix: Option<String>,
    /// Claimed by this worktree.
    pub worktree: Option<WorktreeId>,
    /// Any of these; empty means any status.
    pub statuses: Vec<Status>,
    /// The gate for the last tree judged.
    pub gate: Option<Gate>,
    /// Only tasks with a hold.
    pub held: bool,
    /// Pending and not held, with every dependency done. An unknown dependency is not done.
    pub ready: bool,
    /// Only tasks with an escalation yet to deliver.
    pub undelivered: bool,
    /// At least this many failed attempts.
    pub min_failures: u32,
    /// Updated at or after this moment.
    pub updated_since: Option<Timestamp>,
    /// Applied before the limit.
    pub order: Order,
    /// The most results.
    pub limit: Option<usize>,
}

impl Query {
    /// Keeps the summaries that meet every part that a summary alone can answer: all but dependencies.
    pub fn filter(&self, summaries: &mut Vec<impl Borrow<Summary>>) {
        let ids: Option<HashSet<&TaskId>> = self.ids.as_ref().map(|ids| ids.iter().collect());
        summaries.retain(|task| {
            let task: &Summary = task.borrow();
            self.project.as_ref().is_none_or(|project| *project == task.project)
                && ids.as_ref().is_none_or(|ids| ids.contains(&task.id))
                && self.id_prefix.as_ref().is_none_or(|prefix| task.id.as_str().starts_with(prefix))
                && (self.worktree.is_none() || self.worktree == task.worktree)
                && (self.statuses.is_empty() || self.statuses.contains(&task.status))
                && self.gate.is_none_or(|gate| gate == task.gate)
                && (!self.held || task.hold.is_some())
                && (!self.ready || (task.status == Status::Pending && task.hold.is_none()))
                && (!self.undelivered || task.undelivered)
                && task.failures >= self.min_failures
                && self.updated_since.is_none_or(|since| task.updated_at >= since)
        });
    }

    /// Puts summaries in the order asked for and cuts them to the limit.
    pub fn arrange(&self, summaries: &mut Vec<impl Borrow<Summary>>) {
        let rank = |task: &Summary| match self.order {
            Order::OldestFirst => (Reverse(None), task.created_at.as_duration()),
            Order::Priority => (Reverse(Some(task.priority)), task.created_at.as_duration()),
            Order::Recent => (Reverse(None), -task.updated_at.as_duration()),
        };
        // Cached keys, because a summary is large and would otherwise be moved many times.
        summaries.sort_by_cached_key(|task| rank(task.borrow()));
        for tied in summaries.chunk_by_mut(|one, other| rank(one.borrow()) == rank(other.borrow()))
        {
            tied.sort_by_cached_key(|task| task.borrow().id.clone());
        }
        summaries.truncate(self.limit.unwrap_or(usize::MAX));
    }
}

/// Ties are broken by id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// By the time of creation.
    #[default]
    OldestFirst,
    /// Highest priority first, then oldest.
    Priority,
    /// Most recently updated first.
    Recent,
}

/// Which tallies to sum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TallyQuery {
    /// The key of the project.
    pub project: String,
    /// What is counted.
    pub measure: Measure,
    /// Any of these; an empty list matches nothing.
    pub names: Option<Vec<String>>,
    /// The first day.
    pub since: Option<Date>,
    /// One result for each day and name. Otherwise one for each name, dated with its latest day.
    pub by_day: bool,
}

impl TallyQuery {
    /// The answer, given every tally of the project.
    pub fn sum(&self, tallies: impl IntoIterator<Item = Tally>) -> Vec<Tally> {
        let names: Option<HashSet<&String>> =
            self.names.as_ref().map(|names| names.iter().collect());
        let mut sums = BTreeMap::new();
        for tally in tallies {
            if tally.measure == self.measure
                && names.as_ref().is_none_or(|names| names.contains(&tally.name))
                && self.since.is_none_or(|since| tally.day >= since)
            {
                let key = (tally.name.clone(), self.by_day.then_some(tally.day));
                let sum = sums.entry(key).or_insert_with(|| Tally { amount: 0, ..tally.clone() });
                sum.day = sum.day.max(tally.day);
                sum.amount += tally.amount;
            }
        }
        sums.into_values().collect()
    }
}

/// An append-only history of tasks. Making one costs nothing: it connects on first use, and the first
/// `append`, even of an empty batch, creates it. Until then it reads as empty.
///
/// A store that cannot be read is an `Unavailable` error within seconds, never an empty answer.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait Store: Send + Sync {
    /// Stores the whole batch or none of it, durably, if every task is at its expected version.
    async fn append(&self, batch: Vec<Append>) -> Result<(), AppendError>;

    /// A task's records in order, byte for byte as they were appended. Empty for an unknown id.
    async fn load(&self, id: &TaskId) -> Result<Stored>;

    /// The summaries that match, in the order asked for.
    async fn query(&self, query: &Query) -> Result<Vec<Summary>>;

    /// How many tasks `query` would give without its limit.
    async fn count(&self, query: &Query) -> Result<u64>;

    /// Summed tallies, ordered by name, then day.
    async fn tallies(&self, query: &TallyQuery) -> Result<Vec<Tally>>;

    /// The project of every task that has events, each once, in order.
    async fn projects(&self) -> Result<Vec<String>> {
        let tasks = self.query(&Query::default()).await?.into_iter();
        Ok(Vec::from_iter(tasks.map(|task| task.project).collect::<BTreeSet<_>>()))
    }

    /// Fails on damage that loading every listed task would not show, such as events that no query finds.
    async fn check(&self) -> Result<()> {
        Ok(())
    }
}
