//! One task in full, with the change that one of its rounds judged.

use donegate_domain::review::{GateReport, Note};
use donegate_domain::task::{Event, Status, Summary, Task};
use donegate_domain::{Error, Result};
use donegate_ports::Query;

use super::graph::{blockers, dependants};
use super::overview::shown_gate;
use super::{Diff, Listing, Reports, Waiting};

const SHOWN_TASKS: usize = 50;

#[derive(Clone, Debug)]
pub struct TaskDetail {
    pub task: Task,
    pub report: GateReport,
    /// Its files have changed since the rejection that `report` tells of.
    pub is_edited: bool,
    pub waiting: Option<Waiting>,
    pub dependencies: Vec<Summary>,
    /// The failed, held and dropped tasks that it waits for, directly or not.
    pub blockers: Vec<Summary>,
    /// The unfinished tasks that wait for it, directly or not, nearest first.
    pub dependants: Listing<Summary>,
    /// The round asked for, from 1, with the event that ended it. None until something has judged the task.
    pub round: Option<(usize, Event)>,
    /// The change that this round judged, or why it cannot be shown.
    pub change: Result<Diff>,
    /// What changed after the round before. None for the first round.
    pub since_previous: Option<Result<Diff>>,
}

impl Reports {
    /// With no `round`, the latest.
    pub async fn detail(&self, id: &str, round: Option<usize>) -> Result<TaskDetail> {
        let task = self.tasks.find(id).await?;
        let rounds: Vec<&Event> = task.judgements().collect();
        let number = round.unwrap_or(rounds.len());
        if round.is_some() && !(1..=rounds.len()).contains(&number) {
            return Err(Error::usage(format!("task {} has no round {number}", task.id.short())));
        }
        let (change, since_previous) = self.changes(&task, &rounds[..number]).await;
        let round = rounds[..number].last().map(|event| (number, (*event).clone()));

        let (mut report, is_edited) = self.standing(&task).await?;
        let mut dependencies = self.tasks.summaries(task.after.clone()).await?;
        if let (Status::Pending, Err(waiting)) =
            (task.status, task.require_dependencies_done(&dependencies))
        {
            report = report.explained_by(&waiting);
        }
        dependencies.sort_by_key(|dependency| dependency.status == Status::Done);
        dependencies.truncate(SHOWN_TASKS);

        let unfinished = self.unfinished_around(&task).await?;
        let first = |tasks: Vec<&Summary>| tasks.into_iter().take(SHOWN_TASKS).cloned().collect();
        let behind = dependants(&unfinished, &task.id);
        Ok(TaskDetail {
            waiting: self.need_of(&task, &self.owed_here().await?).await?,
            blockers: first(blockers(&unfinished, &task.id)),
            dependants: Listing { total: behind.len() as u64, items: first(behind) },
            task,
            report,
            is_edited,
            dependencies,
            round,
            change,
            since_previous,
        })
    }

    /// Where the task stands, and whether that is a rejection of files that have been edited since.
    async fn standing(&self, task: &Task) -> Result<(GateReport, bool)> {
        let mut last = GateReport::of(task, task.last_tree());
        let Some((_, place)) = task.claim.as_ref().filter(|_| task.status == Status::InProgress)
        else {
            return Ok((last, false));
        };
        // The files here say nothing of work in another worktree.
        if !task.is_claimed_by(&self.worktree.id()?) {
            last.notes.push(Note::Elsewhere(place.clone(), last.gate));
            return Ok((last, false));
        }
        let now = self.statuses.report_on(task).await?;
        Ok(if shown_gate(last.gate, now.gate) == now.gate { (now, false) } else { (last, true) })
    }

    /// Nothing waits for a task that is done, and it waits for nothing.
    async fn unfinished_around(&self, task: &Task) -> Result<Vec<Summary>> {
        if task.status == Status::Done {
            return Ok(Vec::new());
        }
        // A dependency may be in another project.
        let statuses = vec![Status::Pending, Status::InProgress, Status::Dropped];
        self.store.query(&Query { statuses, ..Query::default() }).await
    }

    /// What the last of these rounds judged, and how that differs from what the one before it did.
    async fn changes(
        &self,
        task: &Task,
        rounds: &[&Event],
    ) -> (Result<Diff>, Option<Result<Diff>>) {
        let mut trees = rounds.iter().rev().filter_map(|event| event.kind.judged_tree());
        let (Some(tree), Some(last), Some(start)) = (trees.next(), rounds.last(), &task.start)
        else {
            return (Ok(Diff::default()), None);
        };
        // Only a review records its base.
        let review = rounds.iter().rev().find_map(|event| event.kind.review());
        let base = review.map_or(&start.tree, |review| &review.base);
        let secrets = self.secrets_of(task).await;
        let whole = self.diff(task, [base, tree], last.kind.findings(), &secrets).await;
        match trees.next() {
            Some(before) => (whole, Some(self.diff(task, [before, tree], &[], &secrets).await)),
            None => (whole, None),
        }
    }
}
