//! A project at a glance.

use std::cmp::Reverse;

use donegate_domain::Result;
use donegate_domain::stats::{Measure, Since, Tally};
use donegate_domain::task::{Gate, Hold, Status, Summary};
use donegate_ports::{Order, Query};

use super::{Graph, Listing, Need, Report, Reports, Survey, Waiting};

/// How many of this worktree's tasks are compared with its files.
const TASKS_HERE: usize = 32;

#[derive(Clone, Debug)]
pub struct Overview {
    pub report: Report,
    pub since: Since,
    pub columns: Vec<Column>,
    pub graph: Graph,
    /// One tally for each day and `Mark`.
    pub verdicts: Vec<Tally>,
}

/// The tasks with one gate, other than dropped ones.
#[derive(Clone, Debug)]
pub struct Column {
    pub gate: Gate,
    pub tasks: Listing<Summary>,
}

/// A task that its stored summary no longer describes, as after an edit: the stored gate, and the task as it is now.
type Edited = (Gate, Summary);

/// The gate to show for files that may have been edited. An edit ends an approval, but only a review ends a rejection.
pub(super) fn shown_gate(last: Gate, now: Gate) -> Gate {
    if (last, now) == (Gate::Failed, Gate::Open) { last } else { now }
}

impl Reports {
    /// The period is that of `report --since {days}d`. Each list holds at most `limit` items.
    pub async fn overview(&self, days: u16, limit: usize) -> Result<Overview> {
        let since = Since::parse(&format!("{days}d"), self.clock.now())?;
        let survey = self.survey(Some(since), limit).await?;
        let report = survey.report().await?;
        let mut edited = survey.edited().await?;
        // An open question stops the task and its dependants as a hold does.
        for Waiting { task, .. } in
            report.needs_person.items.iter().filter(|one| one.needs == Need::Answer)
        {
            if edited.iter().all(|(_, other)| other.id != task.id) {
                edited.push((task.gate, Summary { hold: Some(Hold::Person), ..task.clone() }));
            }
        }
        let mut columns = Vec::new();
        for gate in [Gate::Failed, Gate::Open, Gate::Passed] {
            columns.push(survey.column(gate, &edited).await?);
        }
        Ok(Overview {
            report,
            since,
            columns,
            graph: survey.graph(edited.into_iter().map(|(_, task)| task).collect()).await?,
            verdicts: survey.tallies(Measure::Verdict, true).await?,
        })
    }
}

impl Survey<'_> {
    pub(super) async fn edited(&self) -> Result<Vec<Edited>> {
        let query = Query {
            worktree: Some(self.reports.worktree.id()?),
            statuses: vec![Status::InProgress],
            order: Order::Recent,
            limit: Some(TASKS_HERE),
            ..self.query()
        };
        let stored = self.reports.store.query(&query).await?;
        let mut edited = Vec::new();
        for listed in self.reports.lifecycle.list_tasks(query).await? {
            let Summary { id, gate, hold, .. } = listed.summary;
            let Some(then) = stored.iter().find(|task| task.id == id) else { continue };
            let gate = shown_gate(then.gate, gate);
            if (gate, hold) != (then.gate, then.hold) {
                // The last judgement was of other files.
                edited.push((then.gate, Summary { gate, hold, judged_at: None, ..then.clone() }));
            }
        }
        Ok(edited)
    }

    /// As `tasks`, with the edited ones as they are now.
    pub(super) async fn current(
        &self,
        query: Query,
        edited: &[Edited],
    ) -> Result<Listing<Summary>> {
        let mut tasks = self.tasks(query).await?;
        for task in &mut tasks.items {
            if let Some((_, now)) = edited.iter().find(|(_, now)| now.id == task.id) {
                task.clone_from(now);
            }
        }
        Ok(tasks)
    }

    pub(super) async fn column(&self, gate: Gate, edited: &[Edited]) -> Result<Column> {
        let statuses = vec![Status::Pending, Status::InProgress, Status::Done];
        // Enough to fill the places of those that have left the column.
        let limit = self.limit.saturating_add(edited.len());
        let wider = Survey { limit, project: self.project.clone(), ..*self };
        let mut tasks = wider.tasks(Query { gate: Some(gate), statuses, ..self.query() }).await?;
        for (stored, task) in edited {
            if *stored == gate {
                tasks.total = tasks.total.saturating_sub(1);
                tasks.items.retain(|other| other.id != task.id);
            }
            if task.gate == gate {
                tasks.total += 1;
                tasks.items.push(task.clone());
            }
        }
        tasks.items.sort_by_key(|task| Reverse(task.updated_at));
        tasks.items.truncate(self.limit);
        Ok(Column { gate, tasks })
    }
}
