//! What a task's history says of one tree.

use crate::review::{Judge, Review};
use crate::task::{Event, EventKind, Gate, Hold, Status, Task};
use crate::{Digest, TreeId, WorktreeId};

impl Task {
    /// Whether this review would count, coming after the task's last one.
    pub fn is_new_attempt(&self, review: &Review) -> bool {
        review.is_new_after(self.reviews().next_back())
    }

    /// The latest word on this tree that still stands. Once the requirements change, only a rejection does.
    pub fn judgement(&self, tree: &TreeId) -> Option<&Event> {
        let mut judgements = self
            .judgements
            .iter()
            .rev()
            .map(|(index, revision)| (&self.history[*index], *revision));
        let (event, revision) =
            judgements.find(|(event, _)| event.kind.judged_tree() == Some(tree))?;
        let rejects = event.kind.review().is_some_and(Review::rejects);
        (rejects || revision == self.revision).then_some(event)
    }

    /// Every word on any tree, oldest first.
    pub fn judgements(&self) -> impl Iterator<Item = &Event> {
        self.judgements.iter().map(|(index, _)| &self.history[*index])
    }

    /// The latest word on any tree, whether or not it still stands.
    pub fn last_judgement(&self) -> Option<&Event> {
        self.judgements.last().map(|(index, _)| &self.history[*index])
    }

    /// Passed only while an approval or override of this very tree stands, and the task is neither held nor dropped.
    pub fn gate(&self, tree: &TreeId) -> Gate {
        let may_pass = self.hold.is_none() && self.status != Status::Dropped;
        match self.judgement(tree).map(|event| &event.kind) {
            Some(EventKind::Reviewed(review)) if review.checkpoint => Gate::Open,
            Some(EventKind::Reviewed(review)) if review.rejects() => Gate::Failed,
            Some(EventKind::Reviewed(_) | EventKind::Overridden { .. }) if may_pass => Gate::Passed,
            _ => Gate::Open,
        }
    }

    /// The tree to speak of when the task's worktree is not at hand: the finished one, or the last one judged.
    pub fn last_tree(&self) -> Option<&TreeId> {
        self.finished_tree.as_ref().or_else(|| self.last_judgement()?.kind.judged_tree())
    }

    /// The gate for `last_tree`.
    pub fn last_gate(&self) -> Gate {
        self.last_tree().map_or(Gate::Open, |tree| self.gate(tree))
    }

    /// The task's hold, or `person` while this tree waits for a waiver.
    pub fn hold_at(&self, tree: &TreeId) -> Option<Hold> {
        let referred =
            matches!(self.judgement(tree), Some(Event { kind: EventKind::Referred { .. }, .. }));
        self.hold.max((referred && !self.status.is_closed()).then_some(Hold::Person))
    }

    /// Every verdict, oldest first.
    pub fn reviews(&self) -> impl DoubleEndedIterator<Item = &Review> {
        self.history.iter().filter_map(|event| event.kind.review())
    }

    /// The advisor's verdict for this key, if one was ever given: there is no second roll.
    pub fn stored_verdict(&self, key: &Digest) -> Option<&Review> {
        self.reviews().rfind(|review| review.judge == Judge::Advisor && review.key == *key)
    }

    /// Whether this worktree was the last to start the task.
    pub fn is_claimed_by(&self, worktree: &WorktreeId) -> bool {
        self.claim.as_ref().is_some_and(|(claimant, _)| claimant == worktree)
    }

    /// Checks that are red now and were red on an earlier, different tree: time to consult.
    pub fn repeatedly_red<'a>(&self, review: &'a Review) -> Vec<&'a str> {
        let red = |review: &Review, name: &str| {
            review
                .checks
                .iter()
                .any(|check| check.name == name && check.status == crate::check::CheckState::Failed)
        };
        let names =
            review.checks.iter().map(|check| check.name.as_str()).filter(|name| red(review, name));
        names
            .filter(|name| {
                self.reviews().any(|earlier| earlier.tree != review.tree && red(earlier, name))
            })
            .collect()
    }
}
