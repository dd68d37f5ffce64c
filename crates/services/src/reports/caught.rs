//! What the gate caught: findings that sent an agent back, and were fixed before the work passed.

use std::cmp::Reverse;

use donegate_domain::owed::tasks::Settlement;
use donegate_domain::review::Source;
use donegate_domain::stats::{Figures, Mark, Since, Spent};
use donegate_domain::task::{EventKind, Gate, Status, Task};
use donegate_domain::{Result, TaskId, Timestamp};
use donegate_ports::{Order, Query};
use serde::Serialize;

use super::{Listing, Survey};

/// The latest tasks are read whatever the limit, so that a short list and a long one have the same total.
const FEWEST_READ: usize = 50;
const FINDINGS_A_TASK: usize = 20;

/// One task, with what was fixed in it.
#[derive(Clone, Debug, Serialize)]
pub struct Catch {
    pub task: TaskId,
    pub title: String,
    /// When the work was approved.
    pub at: Timestamp,
    /// No advisor gave that approval.
    pub simulated: bool,
    pub findings: Listing<Fixed>,
    /// By the whole task.
    #[serde(flatten)]
    pub spent: Spent,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fixed {
    /// The round that raised it.
    pub round: usize,
    pub source: Source,
    /// `file:line`, as much of it as is known.
    pub place: Option<String>,
    pub problem: String,
}

impl Survey<'_> {
    /// Latest first. Only the latest tasks that failed are read, and `figures` counts the others.
    pub(super) async fn caught(&self, figures: &Figures) -> Result<Listing<Catch>> {
        let start = self.since.map_or(Timestamp::MIN, Since::start);
        let limit = Some(self.limit.max(FEWEST_READ));
        let latest = Query { order: Order::Recent, limit, ..self.query() };
        let passed = Query { gate: Some(Gate::Passed), min_failures: 1, ..latest.clone() };
        // Work that is mended in a new conversation passes there, and the task that it failed in is dropped.
        let dropped = Query { gate: Some(Gate::Failed), statuses: vec![Status::Dropped], ..latest };
        let mut summaries = self.reports.store.query(&passed).await?;
        summaries.extend(self.reports.store.query(&dropped).await?);

        let mut unread = approved_after_rejection(figures);
        let mut items = Vec::new();
        for summary in summaries.iter().filter(|summary| summary.updated_at >= start) {
            // `store verify` names a damaged history. Here it must not hide the others.
            let Ok(task) = self.reports.tasks.load(&summary.id).await else { continue };
            let mut tallies = task.tallies(0);
            let spent = Figures::of(&tallies).spent;
            tallies.retain(|tally| self.since.is_none_or(|since| tally.day >= since.0));
            unread = unread.saturating_sub(approved_after_rejection(&Figures::of(&tallies)));
            items.extend(self.catch_in(&task, spent).await.filter(|catch| catch.at >= start));
        }
        items.sort_by_key(|catch| Reverse(catch.at));
        let is_all_read = summaries.len() < self.limit.max(FEWEST_READ);
        let total = items.len() as u64 + if is_all_read { 0 } else { unread };
        items.truncate(self.limit);
        Ok(Listing { total, items })
    }

    async fn catch_in(&self, task: &Task, spent: Spent) -> Option<Catch> {
        let settler = task.history.iter().rev().find_map(|event| match &event.kind {
            EventKind::Settled(Settlement::PassedWith { task }) => Some(task),
            _ => None,
        });
        let settler = match settler {
            Some(id) => self.reports.tasks.load(id).await.ok(),
            None => None,
        };
        let (approval, mut fixed) = task.caught(settler.as_ref())?;
        // One with a place says more than an unmet criterion or a red check does.
        fixed.sort_by_key(|one| one.finding.file.is_none());
        let items = fixed.iter().take(FINDINGS_A_TASK).map(|one| Fixed {
            round: one.raised_in,
            source: one.finding.source,
            place: one.finding.place(),
            problem: one.finding.problem.clone(),
        });
        Some(Catch {
            task: task.id.clone(),
            title: task.title.clone(),
            at: approval.at,
            simulated: approval.kind.review()?.mark() == Mark::Simulated,
            findings: Listing { total: fixed.len() as u64, items: items.collect() },
            spent,
        })
    }
}

fn approved_after_rejection(figures: &Figures) -> u64 {
    figures.rounds_to_approval.range(2..).map(|(_, tasks)| tasks).sum()
}
