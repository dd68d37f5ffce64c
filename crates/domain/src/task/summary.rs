//! What lists show of a task, and how another tool's row for it is read.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::review::Verdict;
use crate::task::{EventKind, Gate, Hold, Instruction, NewTask, Origin, Priority, Status, Task};
use crate::{TaskId, Timestamp, WorktreeId};

/// The verifier of a judgement that nobody else had a part in.
const THE_GATE: &str = "donegate";

/// Derived from a task's events and stored beside them. It finds tasks; only the events open a gate.
///
/// The SQL store keeps the fields by position: add a new one last, with a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The task's id.
    pub id: TaskId,
    /// The key of its project.
    pub project: String,
    /// One line.
    pub title: String,
    /// How far it has come.
    pub status: Status,
    /// For the last tree judged.
    pub gate: Gate,
    /// The task's hold, or `person` while its last tree waits for a waiver.
    pub hold: Option<Hold>,
    /// Its place among the tasks that can start.
    pub priority: Priority,
    /// The tasks that it waits for.
    pub after: Vec<TaskId>,
    /// The worktree that claimed it.
    pub worktree: Option<WorktreeId>,
    /// The time of its first event.
    pub created_at: Timestamp,
    /// When the task itself last changed. Deliveries do not count.
    pub updated_at: Timestamp,
    /// Failed attempts over the task's whole life.
    pub failures: u32,
    /// None unless the last judgement was a verdict.
    pub verdict: Option<Verdict>,
    /// Who last judged the task, when, and with what result.
    pub verifier: Option<String>,
    /// The time of the last judgement.
    pub judged_at: Option<Timestamp>,
    /// The last judgement in one line.
    pub reason: Option<String>,
    /// Whether a notifier has yet to take one of its escalations.
    pub undelivered: bool,
}

impl Summary {
    /// Its gate rests on the `evidence` advisor, which every output must say.
    pub fn is_simulated(&self) -> bool {
        self.gate == Gate::Passed && self.verifier.as_deref() == Some(crate::policy::EVIDENCE)
    }

    /// Its last review ended with no verdict, and nothing has happened since.
    pub fn could_not_be_judged(&self) -> bool {
        self.status == Status::InProgress
            && self.verifier.as_deref() == Some(THE_GATE)
            && (self.verdict, self.hold, self.judged_at) == (None, None, Some(self.updated_at))
    }

    /// More than time stands between this task and those that wait for it.
    pub fn is_stuck(&self) -> bool {
        self.status != Status::Done
            && (self.hold.is_some() || self.gate == Gate::Failed || self.status == Status::Dropped)
    }
}

/// A task as another tool keeps it, in a table shared with donegate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedRow {
    /// The key of its project.
    pub project: String,
    /// What is to be done.
    pub title: String,
    /// More words for it.
    pub description: Option<String>,
    /// Its place among the tasks that can start.
    pub priority: Priority,
    /// The tasks that it waits for.
    pub after: Vec<TaskId>,
    /// How far the other tool says it has come.
    pub status: SharedStatus,
    /// The row's own gate column says `failed`. A `passed` there counts for nothing, so it is not read.
    pub gate_failed: bool,
    /// When the row was added.
    pub created_at: Timestamp,
}

/// Another tool's status for a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedStatus {
    /// Not begun.
    Waiting,
    /// Begun.
    Underway,
    /// Called finished. That counts only with a passed gate.
    Finished,
}

impl SharedRow {
    /// The task that stands for a row with no events.
    pub fn as_new_task(&self) -> NewTask {
        let description =
            self.description.as_deref().filter(|description| !description.trim().is_empty());
        NewTask {
            project: self.project.clone(),
            title: self.title.clone(),
            words: Instruction::new(
                description
                    .map_or_else(|| self.title.clone(), |text| format!("{}\n\n{text}", self.title)),
            ),
            after: self.after.clone(),
            priority: self.priority,
            origin: Origin::Planned,
            ..NewTask::default()
        }
    }

    /// The status that counts, given donegate's own status and gate. The row's dependencies are added to `after`.
    pub fn settle(&self, status: Status, gate: Gate, after: &mut Vec<TaskId>) -> Status {
        if status.is_closed() {
            return status;
        }
        let mut known: HashSet<&TaskId> = after.iter().collect();
        let added: Vec<TaskId> = self.after.iter().filter(|id| known.insert(id)).cloned().collect();
        after.extend(added);
        match self.status {
            SharedStatus::Finished if gate == Gate::Passed => Status::Done,
            SharedStatus::Finished | SharedStatus::Underway => Status::InProgress,
            SharedStatus::Waiting => status,
        }
    }

    /// The summary that counts, given that of the task's events, if it has any.
    pub fn summary(&self, id: TaskId, recorded: Option<Summary>) -> Summary {
        let mut summary = recorded.unwrap_or_else(|| Summary {
            id,
            project: self.project.clone(),
            title: self.title.clone(),
            status: Status::Pending,
            gate: Gate::Open,
            hold: None,
            priority: self.priority,
            after: self.after.clone(),
            worktree: None,
            created_at: self.created_at,
            updated_at: self.created_at,
            failures: 0,
            verdict: None,
            verifier: None,
            judged_at: None,
            reason: None,
            undelivered: false,
        });
        summary.status = self.settle(summary.status, summary.gate, &mut summary.after);
        summary
    }
}

impl Task {
    /// Another tool's row says that the task is finished, and no approval bears that out.
    pub fn is_finished_by_others_only(&self) -> bool {
        let says_finished =
            self.row.as_ref().is_some_and(|row| row.status == SharedStatus::Finished);
        says_finished && !self.status.is_closed()
    }

    /// Accepts such a task as "imported, unverified", unless either tool has something against it.
    pub fn adopt(&mut self, at: Timestamp) -> bool {
        let row_failed = self.row.as_ref().is_some_and(|row| row.gate_failed);
        let is_opposed =
            row_failed || self.last_gate() == Gate::Failed || self.summary().hold.is_some();
        let is_adopted = self.is_finished_by_others_only() && !is_opposed;
        if is_adopted {
            self.push(at, EventKind::Adopted);
        }
        is_adopted
    }

    /// Keeps as events what the row adds that counts: an approved task's finish, or more dependencies.
    /// They take the time of the last event, so doing this twice gives the same records.
    pub fn leave_row(&mut self) {
        if self.state.row.take().is_none() {
            return;
        }
        let recorded = self.without_row();
        let at = self.history.last().map(|event| event.at).unwrap_or_default();
        let status = std::mem::replace(&mut self.state.status, recorded.status);
        let added = std::mem::replace(&mut self.state.after, recorded.state.after)
            .split_off(self.after.len());
        match self.finished_tree.clone() {
            Some(tree) if status != self.status => {
                let head =
                    self.last_judgement().and_then(|event| event.kind.review()?.head.clone());
                self.push(at, EventKind::Finished { tree, head, work: None });
            }
            _ if added.is_empty() => {}
            _ => self.push(at, EventKind::Extended { criteria: Vec::new(), after: added }),
        }
    }

    /// What a store keeps: the summary of the events alone, since another tool may change its row at any time.
    pub fn recorded_summary(&self) -> Summary {
        if self.row.is_some() { self.without_row().summary() } else { self.summary() }
    }

    /// The summary that counts, with what another tool's row adds.
    pub fn summary(&self) -> Summary {
        let created_at = self.history.first().map(|event| event.at).unwrap_or_default();
        let changed = self.history.iter().rfind(|event| {
            !matches!(event.kind, EventKind::Delivered { .. } | EventKind::Settled(_))
        });
        let judgement = self.last_judgement();
        let (verifier, reason) =
            judgement.map(|event| verifier_and_reason(&event.kind)).unwrap_or_default();
        Summary {
            id: self.id.clone(),
            project: self.project.clone(),
            title: self.title.clone(),
            status: self.status,
            gate: self.last_gate(),
            hold: self.last_tree().map_or(self.hold, |tree| self.hold_at(tree)),
            priority: self.priority,
            after: self.after.clone(),
            worktree: self.claim.as_ref().map(|(worktree, _)| worktree.clone()),
            created_at,
            updated_at: changed.map_or(created_at, |event| event.at),
            failures: self.failures,
            verdict: judgement.and_then(|event| {
                Some(event.kind.review().filter(|review| !review.checkpoint)?.verdict())
            }),
            verifier,
            judged_at: judgement.map(|event| event.at),
            reason,
            undelivered: self.undelivered().next().is_some(),
        }
    }
}

fn verifier_and_reason(kind: &EventKind) -> (Option<String>, Option<String>) {
    let (verifier, reason) = match kind {
        EventKind::Reviewed(review) if review.checkpoint => {
            (review.verifier(), format!("checkpoint: {}", review.reason()))
        }
        EventKind::Reviewed(review) => {
            (review.verifier(), format!("{}: {}", review.verdict(), review.labelled_reason()))
        }
        EventKind::Unjudged(unjudged) => {
            (THE_GATE, format!("could not judge: {}", crate::text::headline(&unjudged.cause)))
        }
        EventKind::Referred { findings, .. } => {
            (THE_GATE, crate::text::list(findings.iter().map(|finding| &finding.problem), 2))
        }
        EventKind::Overridden { reason, .. } => {
            ("person", format!("overridden: {}", crate::text::headline(reason)))
        }
        _ => return (None, None),
    };
    (Some(verifier.to_owned()), Some(reason))
}
