//! What a task waits for that only a person can give, other than a hold.

use crate::escalation::EscalationKind;
use crate::task::{EventKind, Status, Summary, Task};

impl Task {
    /// What a person was asked and has not answered: an agent's question, or word that a run gave up.
    ///
    /// Unlike a hold it refuses nothing, so it also ends when the work goes on to another review.
    pub fn open_request(&self) -> Option<&str> {
        let judged_at = self.last_judgement().map(|event| event.at);
        let since = self
            .history
            .iter()
            .rev()
            .take_while(|event| event.kind.judged_tree().is_none() && !event.kind.is_answer());
        // One that was stored with a judgement only tells of that judgement's hold.
        let mut requests = since.filter(|event| Some(event.at) != judged_at);
        let request = requests.find_map(|event| match &event.kind {
            EventKind::Escalated(escalation) if escalation.kind == EscalationKind::NeedsPerson => {
                Some(escalation.text.as_str())
            }
            _ => None,
        });
        request.filter(|_| self.status == Status::InProgress)
    }

    /// Whether nobody is going to bring the task's work to a review unless a person acts.
    ///
    /// `has_turn_ended` says that its agent has stopped without an approval.
    pub fn is_unattended(&self, has_turn_ended: bool) -> bool {
        let mut kinds = self.history.iter().rev().map(|event| &event.kind);
        let is_unattended = kinds.find_map(|kind| match kind {
            EventKind::LeftUnreviewed { .. } => Some(true),
            EventKind::Started { .. } => Some(false),
            _ if kind.is_answer() => Some(false),
            _ => kind.judged_tree().map(|_| has_turn_ended),
        });
        self.status.is_closed() || is_unattended == Some(true)
    }
}

impl EventKind {
    fn is_answer(&self) -> bool {
        matches!(
            self,
            Self::Instructed { by_person: true, .. }
                | Self::Resolved { .. }
                | Self::Replanned { .. }
                | Self::Waived { .. }
                | Self::Settled(_)
        )
    }
}

impl Summary {
    /// False where `Task::open_request` is surely none, so that the task need not be loaded.
    pub fn may_have_request(&self) -> bool {
        self.status == Status::InProgress && self.judged_at != Some(self.updated_at)
    }
}
