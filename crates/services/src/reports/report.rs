//! Concerns and figures across tasks.

use std::cmp::Reverse;

use donegate_domain::escalation::CONCERN_THRESHOLD;
use donegate_domain::stats::{Figures, Measure, Since, Tally};
use donegate_domain::task::Summary;
use donegate_domain::{Result, TaskId, Timestamp};
use donegate_ports::Query;
use donegate_render::narration;
use jiff::civil::Date;
use serde::Serialize;

use super::{Catch, Listing, Reports, Survey, Waiting};

const SAME_DAY_TASKS: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub project: String,
    pub since: Option<Since>,
    /// Whatever the period: a hold does not expire.
    pub needs_person: Listing<Waiting>,
    pub caught: Listing<Catch>,
    pub recurring_quality_concerns: Listing<Summary>,
    pub architectural_concerns: Listing<SharedConcern>,
    pub overrides_and_waivers: Listing<Excuse>,
    pub figures: Figures,
}

/// A file, check, axis or shortcut rule that failed in several tasks.
#[derive(Clone, Debug, Serialize)]
pub struct SharedConcern {
    pub kind: Measure,
    pub name: String,
    pub tasks: u64,
    pub last_seen: Date,
}

#[derive(Clone, Debug, Serialize)]
pub struct Excuse {
    pub task: TaskId,
    pub title: String,
    pub at: Timestamp,
    /// `overridden` or `waived`.
    pub decision: &'static str,
    pub detail: String,
}

impl Reports {
    /// `since` is a date or a span. Each list holds at most `limit` items, and its total.
    pub async fn report(&self, since: Option<&str>, limit: usize) -> Result<Report> {
        let since = since.map(|since| Since::parse(since, self.clock.now())).transpose()?;
        self.survey(since, limit).await?.report().await
    }
}

impl Survey<'_> {
    pub(super) async fn report(&self) -> Result<Report> {
        let figures = self.figures().await?;
        Ok(Report {
            project: self.reports.project_name()?,
            since: self.since,
            needs_person: self.waiting().await?,
            caught: self.caught(&figures).await?,
            recurring_quality_concerns: self.recurring().await?,
            architectural_concerns: self.architectural().await?,
            overrides_and_waivers: Listing {
                total: figures.overrides + figures.waivers,
                items: self.excuses().await?,
            },
            figures,
        })
    }

    async fn figures(&self) -> Result<Figures> {
        let mut tallies = Vec::new();
        for measure in Figures::MEASURES {
            tallies.extend(self.tallies(measure, false).await?);
        }
        Ok(Figures::of(&tallies))
    }

    async fn recurring(&self) -> Result<Listing<Summary>> {
        let updated_since = self.since.map(Since::start);
        self.tasks(Query { min_failures: CONCERN_THRESHOLD, updated_since, ..self.query() }).await
    }

    async fn architectural(&self) -> Result<Listing<SharedConcern>> {
        let mut items = Vec::new();
        for kind in Measure::CONCERNS {
            let mut tallies = self.tallies(kind, false).await?;
            tallies.retain(|tally| tally.amount >= i64::from(CONCERN_THRESHOLD));
            items.extend(tallies.into_iter().map(|Tally { name, amount, day, .. }| {
                SharedConcern { kind, name, tasks: amount.unsigned_abs(), last_seen: day }
            }));
        }
        items.sort_by_key(|concern| Reverse(concern.tasks));
        let total = items.len() as u64;
        items.truncate(self.limit);
        Ok(Listing { total, items })
    }

    /// The tallies name the tasks with the latest decisions, so only those are loaded.
    async fn excuses(&self) -> Result<Vec<Excuse>> {
        let mut tasks = self.tallies(Measure::Excused, false).await?;
        tasks.sort_by_key(|tally| Reverse(tally.day));
        // A tally knows only its day, so the last day listed is read whole.
        let last_day = tasks.iter().take(self.limit).next_back().map(|tally| tally.day);
        tasks.retain(|tally| Some(tally.day) >= last_day);
        tasks.truncate(self.limit + SAME_DAY_TASKS);
        let (mut excuses, start) = (Vec::new(), self.since.map_or(Timestamp::MIN, Since::start));
        for tally in tasks {
            let Some(task) = self.reports.tasks.try_load(&TaskId::new(tally.name)).await? else {
                continue;
            };
            for event in
                task.history.iter().filter(|event| event.kind.excuses() && event.at >= start)
            {
                let (decision, detail) = narration::describe(&event.kind);
                excuses.push(Excuse {
                    task: task.id.clone(),
                    title: task.title.clone(),
                    at: event.at,
                    decision,
                    detail,
                });
            }
        }
        excuses.sort_by_key(|excuse| Reverse(excuse.at));
        excuses.truncate(self.limit);
        Ok(excuses)
    }
}
