//! Everything that waits for a person: holds, questions, runs that gave up, and owed work.

use donegate_domain::conversation::Phase;
use donegate_domain::owed::Owed;
use donegate_domain::review::GateReport;
use donegate_domain::task::{Hold, Origin, Status, Summary, Task};
use donegate_domain::{Result, text};
use donegate_ports::Query;
use donegate_render::report::reason;
use donegate_render::suggestion::{self, SuggestedCommand};
use serde::Serialize;

use super::{Listing, Reports, Survey};

const NAMED_FILES: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub task: Summary,
    pub needs: Need,
    pub why: String,
    #[serde(rename = "remedies")]
    pub suggested_commands: Vec<SuggestedCommand>,
}

/// What a person is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    /// The task is held for a person.
    Decision,
    /// The task is held for a new plan.
    Plan,
    /// Its agent asked something, or a run gave up on it.
    Answer,
    /// An agent asked something in a conversation that has no task yet, so no command reaches it.
    Reply,
    /// This worktree holds work that nobody has approved, and nobody is working on.
    Review,
}

impl Need {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Plan => "plan",
            Self::Answer => "answer",
            Self::Reply => "reply",
            Self::Review => "review",
        }
    }
}

impl Reports {
    /// The oldest `limit` of what waits for a person.
    pub async fn waiting(&self, limit: usize) -> Result<Listing<Waiting>> {
        self.survey(None, limit).await?.waiting().await
    }

    /// The owed work that this worktree holds.
    pub(super) async fn owed_here(&self) -> Result<Owed> {
        if self.owed.is_known_empty()? {
            return Ok(Owed::default());
        }
        self.owed.in_tree(&self.snapshots.snapshot().await?).await
    }

    /// What this task needs of a person, if anything. `owed` is from `owed_here`.
    pub(super) async fn need_of(&self, task: &Task, owed: &Owed) -> Result<Option<Waiting>> {
        let is_here = task.status == Status::InProgress && task.is_claimed_by(&self.worktree.id()?);
        let mut report = GateReport::of(task, task.last_tree());
        // A wait for a waiver belongs to one tree, and ends when the change is taken back or merged.
        if report.hold != task.hold {
            if task.is_settled() {
                report = GateReport::of(task, None);
            } else if is_here {
                report = GateReport::of(task, Some(&self.snapshots.snapshot().await?));
            }
        }
        let summary = Summary { hold: report.hold, ..task.summary() };
        let files = owed.of(&task.id).paths();
        let (needs, why, suggested_commands) = if let Some(hold) = report.hold {
            let needs = if hold == Hold::Person { Need::Decision } else { Need::Plan };
            (needs, why_held(&report, &summary), suggestion::for_report(&report))
        } else if let Some(request) = task.open_request() {
            // A conversation's question goes with its work, when that is stashed or discarded.
            if is_here
                && task.origin != Origin::Planned
                && self.owed.is_elsewhere(&task.id, &self.snapshots.snapshot().await?).await?
            {
                return Ok(None);
            }
            (Need::Answer, request.into(), vec![SuggestedCommand::answering(&task.id)])
        } else if !files.is_empty() && self.is_unattended(task)? {
            let files = text::list(files, NAMED_FILES);
            let last = summary.reason.as_ref().map(|last| format!("; last: {last}"));
            let why = format!("unapproved work is owed in {files}{}", last.unwrap_or_default());
            (Need::Review, why, SuggestedCommand::settling(task))
        } else {
            return Ok(None);
        };
        Ok(Some(Waiting { task: summary, needs, why, suggested_commands }))
    }

    fn is_unattended(&self, task: &Task) -> Result<bool> {
        let conversation = match &task.origin {
            Origin::Conversation { id } if !task.status.is_closed() => {
                self.conversations.get(id)?
            }
            _ => None,
        };
        Ok(match conversation {
            Some(conversation) if conversation.has_background_job => false,
            Some(conversation) => task.is_unattended(conversation.phase != Phase::Working),
            None => task.is_unattended(false),
        })
    }
}

impl Survey<'_> {
    /// Oldest first, so that a limit never hides what has waited longest.
    pub(super) async fn waiting(&self) -> Result<Listing<Waiting>> {
        let reports = self.reports;
        let owed = reports.owed_here().await?;
        let mut items = Vec::new();
        let mut unlisted = 0;
        let candidates = self.may_wait(&owed).await?;
        for summary in &candidates {
            // A verdict's hold lasts until an event lifts it, so the summary alone can count it.
            if items.len() >= self.limit && summary.hold.is_some() && summary.verdict.is_some() {
                unlisted += 1;
                continue;
            }
            match reports.tasks.load(&summary.id).await {
                Ok(task) => items.extend(reports.need_of(&task, &owed).await?),
                // One damaged history must not hide the others.
                Err(error) => items.push(Waiting {
                    task: summary.clone(),
                    needs: Need::Decision,
                    why: error.cause,
                    suggested_commands: Vec::new(),
                }),
            }
        }
        items.extend(self.question_without_task()?);
        items.sort_by_key(|waiting| waiting.task.updated_at);
        let total = unlisted + items.len() as u64;
        items.truncate(self.limit);
        Ok(Listing { total, items })
    }

    async fn may_wait(&self, owed: &Owed) -> Result<Vec<Summary>> {
        let store = &self.reports.store;
        let underway = Query { statuses: vec![Status::InProgress], ..self.query() };
        let mut tasks = store.query(&underway).await?;
        // Another tool's rows may be many, and no agent of ours has worked on them.
        tasks.retain(|task| task.worktree.is_some() && task.may_have_request());
        tasks.extend(store.query(&Query { held: true, ..self.query() }).await?);
        tasks.extend(
            self.reports.tasks.summaries(owed.tasks().into_iter().cloned().collect()).await?,
        );
        tasks.sort_by(|one, other| (one.updated_at, &one.id).cmp(&(other.updated_at, &other.id)));
        tasks.dedup_by(|one, other| one.id == other.id);
        Ok(tasks)
    }

    /// An agent that asks before it changes anything stores no task, so only this worktree knows of its question.
    fn question_without_task(&self) -> Result<Option<Waiting>> {
        let conversations = &self.reports.conversations;
        let Some(id) = conversations.last_heard()? else { return Ok(None) };
        let Some(conversation) = conversations.get(&id)? else { return Ok(None) };
        let Some(question) = conversation.open_question() else { return Ok(None) };
        let task = conversation.new_task(self.project.clone(), conversation.turn.began_at);
        Ok(Some(Waiting {
            task: task.summary(),
            needs: Need::Reply,
            why: donegate_render::feedback::question(question),
            suggested_commands: Vec::new(),
        }))
    }
}

fn why_held(report: &GateReport, summary: &Summary) -> String {
    let reason = reason(report);
    let is_rejected = report.verdict.is_some_and(|verdict| !verdict.approves());
    match summary.reason.as_ref().filter(|last| is_rejected && !last.starts_with(&reason)) {
        Some(last) => format!("{reason}; the last verdict was {last}"),
        None => reason,
    }
}
