//! A task's state, derived from its events and from nothing else.

mod draft;
mod event;
mod gate;
pub mod handover;
pub mod out_of_scope;
pub mod plan;
mod record;
mod requirements;
mod summary;
mod tier;
mod transitions;
mod waiting;
pub mod words;

pub use draft::{Draft, stated_criteria};
pub use event::{
    Consultation, Event, EventKind, NewTask, Origin, Priority, Start, Trigger, Unjudged,
};
pub use record::Record;
pub(crate) use requirements::NEXT_WORDS;
pub use requirements::{Criterion, Instruction, Requirements, Waiver};
pub use summary::{SharedRow, SharedStatus, Summary};
pub use tier::{Declared, Tier, TierFacts};
pub use transitions::{MAX_CONSULTATIONS, OnHold};

use crate::policy::FILE as POLICY_FILE;
use crate::review::{Judge, Review, Verdict};
use crate::{Digest, Result, TaskId, Timestamp, TreeId, WorktreeId};

crate::worded! {
    /// How far a task has come.
    #[derive(Default)]
    Status {
        /// Not started.
        #[default]
        Pending = "pending",
        /// Claimed by a worktree.
        InProgress = "in_progress",
        /// Finished, and frozen.
        Done = "done",
        /// Given up, and frozen.
        Dropped = "dropped",
    }
}

crate::worded! {
    /// Whether a task may finish on one tree.
    #[derive(Default)]
    Gate {
        /// Nothing has judged this tree.
        #[default]
        Open = "open",
        /// The tree is approved or overridden, and the task is not held.
        Passed = "passed",
        /// The tree is rejected.
        Failed = "failed",
    }
}

crate::worded! {
    /// Why a task is not reviewed. `person` outranks `replan`.
    Hold {
        /// It waits for a new plan.
        Replan = "replan",
        /// It waits for a person's answer.
        Person = "person",
    }
}

impl Status {
    /// Done or dropped, after which nothing changes the task.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}

/// A task: its events, and the state that follows from them. Only adding an event changes that state.
#[derive(Clone, Debug, Default)]
pub struct Task {
    state: TaskState,
    /// For each event that judged a tree, its place in `history` and the revision it holds for.
    judgements: Vec<(usize, u32)>,
    last_hash: Digest,
    unsaved: Vec<Record>,
}

/// What can be read of a [`Task`].
#[derive(Clone, Debug, Default)]
pub struct TaskState {
    /// Unique in the store.
    pub id: TaskId,
    /// The key of its project.
    pub project: String,
    /// One line.
    pub title: String,
    /// How it came about.
    pub origin: Origin,
    /// Its place among the tasks that can start.
    pub priority: Priority,
    /// The tasks that it waits for.
    pub after: Vec<TaskId>,
    /// What the work is judged against.
    pub requirements: Requirements,
    /// What its diff will not show about its size.
    pub declared: Declared,
    /// How far it has come.
    pub status: Status,
    /// What keeps it from being reviewed.
    pub hold: Option<Hold>,
    /// Where its change is measured from. None until it is started.
    pub start: Option<Start>,
    /// The worktree that claimed the task, and its name for people.
    pub claim: Option<(WorktreeId, String)>,
    /// The tree whose policy holds: the start's, until a person accepts a change to it.
    pub policy_tree: Option<TreeId>,
    /// The tree that was approved when the task finished.
    pub finished_tree: Option<TreeId>,
    /// Rises whenever what is asked for changes, which voids earlier approvals.
    pub revision: u32,
    /// Advisor rejections since a person last answered.
    pub rounds: u32,
    /// Consultations since a person last answered.
    pub consultations: u32,
    /// Failed attempts over the task's whole life.
    pub failures: u32,
    /// STOP verdicts since the last approval.
    pub stops: u32,
    /// Every event, oldest first.
    pub history: Vec<Event>,
    /// Another tool's view of the task, in a store that is shared with one.
    pub row: Option<SharedRow>,
}

// There is no `DerefMut`, so nothing outside this module can set a status or lift a hold.
impl std::ops::Deref for Task {
    type Target = TaskState;

    fn deref(&self) -> &TaskState {
        &self.state
    }
}

impl Task {
    fn blank(id: TaskId) -> Self {
        Self { state: TaskState { id, ..TaskState::default() }, ..Self::default() }
    }

    /// A pending task, with its first event not yet saved.
    pub fn create(id: TaskId, at: Timestamp, new: NewTask) -> Self {
        let mut task = Self::blank(id);
        task.push(at, EventKind::Created(new));
        task
    }

    /// Rebuilds a task, checking the hash chain. A row with no history is a task that another tool added.
    pub fn restore(id: TaskId, records: &[Record], row: Option<SharedRow>) -> Result<Option<Self>> {
        let mut task = match (&row, records) {
            (None, []) => return Ok(None),
            (Some(row), []) => Self::create(id, row.created_at, row.as_new_task()),
            _ => Self::blank(id),
        };
        for (record, seq) in records.iter().zip(1..) {
            let event = record.open(&task.id, seq, &task.last_hash)?;
            task.last_hash = record.hash.clone();
            task.apply(event);
        }
        if let Some(row) = row {
            let gate = task.last_gate();
            task.state.status = row.settle(task.status, gate, &mut task.state.after);
            if task.status == Status::Done && task.finished_tree.is_none() {
                task.state.finished_tree =
                    task.last_judgement().and_then(|event| event.kind.judged_tree()).cloned();
            }
            task.state.row = Some(row);
        }
        Ok(Some(task))
    }

    /// The task as its events alone make it.
    pub(crate) fn without_row(&self) -> Self {
        let mut task = Self::blank(self.id.clone());
        self.history.iter().for_each(|event| task.apply(event.clone()));
        task
    }

    /// Adds an event without asking whether it is allowed; the methods in `transitions` do ask.
    pub fn push(&mut self, at: Timestamp, kind: EventKind) {
        let event = Event { at, kind };
        let record =
            Record::seal(&self.id, self.history.len() as u64 + 1, self.last_hash.clone(), &event);
        self.last_hash = record.hash.clone();
        self.unsaved.push(record);
        self.apply(event);
    }

    /// The records added since the task was restored, or since the last call.
    pub fn take_unsaved(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.unsaved)
    }

    /// The events whose records `take_unsaved` would give.
    pub fn unsaved_events(&self) -> &[Event] {
        &self.history[self.history.len() - self.unsaved.len()..]
    }

    /// Adds events that lost a race to be stored after the first `seen`, except what the winners did too.
    pub fn redo(&mut self, seen: usize, lost: &[Event]) {
        let won: Vec<EventKind> =
            self.history.iter().skip(seen).map(|event| event.kind.clone()).collect();
        let was_started = won.iter().any(|kind| matches!(kind, EventKind::Started { .. }));
        for Event { at, kind } in lost {
            match kind {
                EventKind::Created(new) if !self.requirements.words.contains(&new.words) => {
                    let words = new.words.clone();
                    self.push(*at, EventKind::Instructed { words, by_person: false });
                }
                EventKind::Created(_) => {}
                EventKind::Started { .. } if was_started => {}
                _ if won.contains(kind) => {}
                _ => self.push(*at, kind.clone()),
            }
        }
    }

    /// Whether any of its events was restored or taken to be saved.
    pub fn is_stored(&self) -> bool {
        self.unsaved.len() < self.history.len()
    }

    fn apply(&mut self, event: Event) {
        // A finished task is frozen: whatever follows is only history.
        if !self.status.is_closed() {
            self.change_by(&event.kind);
        }
        self.state.history.push(event);
    }

    fn change_by(&mut self, kind: &EventKind) {
        match kind {
            EventKind::Created(new) if self.state.history.is_empty() => self.begin(new.clone()),
            EventKind::Instructed { words, by_person } => {
                self.revise().words.push(words.clone());
                if *by_person {
                    self.hear_from_person();
                }
            }
            EventKind::Extended { criteria, after } => {
                self.revise().stated_criteria.extend_from_slice(criteria);
                self.state.after.extend_from_slice(after);
            }
            EventKind::Declared { declared } => {
                self.revise();
                self.state.declared = self.state.declared.raised_by(*declared);
            }
            EventKind::Started { worktree, place, start } => {
                self.state.status = Status::InProgress;
                self.state.claim = Some((worktree.clone(), place.clone()));
                if self.state.start.as_ref() != Some(start) {
                    self.revise();
                    self.state.policy_tree = Some(start.policy.clone());
                    self.state.start = Some(start.clone());
                }
            }
            EventKind::Reviewed(review) if review.checkpoint => {}
            EventKind::Reviewed(review) => self.count(review),
            EventKind::Consulted(_) => self.state.consultations += 1,
            EventKind::ConsultationRefused { .. } => self.state.hold = Some(Hold::Person),
            EventKind::Replanned { plan } => {
                self.revise().plan = Some(plan.clone());
                self.state.hold = self.state.hold.filter(|hold| *hold == Hold::Person);
            }
            EventKind::Resolved { reason, out_of_scope } => {
                let decision = out_of_scope.as_ref().map(|concept| {
                    format!(
                        " (Out of scope: {concept}. The person added its file under {}.)",
                        crate::task::out_of_scope::FOLDER
                    )
                });
                self.revise().resolutions.push(format!("{reason}{}", decision.unwrap_or_default()));
                self.hear_from_person();
            }
            EventKind::Waived { waiver, reason } => self.add_waiver(waiver, reason),
            EventKind::Inherited { waivers, .. } => {
                waivers.iter().for_each(|(waiver, reason)| self.add_waiver(waiver, reason));
            }
            EventKind::Reminded(standing) => self.revise().standing = standing.clone(),
            EventKind::Overridden { .. } | EventKind::Settled(_) => self.hear_from_person(),
            EventKind::Finished { tree, .. } if self.gate(tree) == Gate::Passed => {
                self.state.status = Status::Done;
                self.state.finished_tree = Some(tree.clone());
            }
            EventKind::Adopted => self.close(Status::Done),
            EventKind::Dropped { .. } => self.close(Status::Dropped),
            EventKind::Created(_)
            | EventKind::Finished { .. }
            | EventKind::Unjudged(_)
            | EventKind::Referred { .. }
            | EventKind::LeftUnreviewed { .. }
            | EventKind::Skipped { .. }
            | EventKind::Escalated(_)
            | EventKind::Delivered { .. } => {}
        }
        if kind.judged_tree().is_some() {
            let revision = kind.review().map_or(self.state.revision, |review| review.revision);
            self.judgements.push((self.state.history.len(), revision));
        }
    }

    fn begin(&mut self, new: NewTask) {
        let NewTask { project, title, words, criteria, after, priority, declared, origin } = new;
        self.state.project = project;
        self.state.title = title;
        self.state.after = after;
        self.state.priority = priority;
        self.state.declared = declared;
        self.state.origin = origin;
        self.state.requirements = Requirements {
            words: vec![words],
            stated_criteria: criteria,
            ..Requirements::default()
        };
    }

    fn add_waiver(&mut self, waiver: &Waiver, reason: &str) {
        self.revise().waivers.push((waiver.clone(), reason.into()));
        if let Waiver::File { path, content: Some(_), tree } = waiver
            && path == POLICY_FILE
        {
            self.state.policy_tree = Some(tree.clone());
        }
    }

    fn revise(&mut self) -> &mut Requirements {
        self.state.revision += 1;
        &mut self.state.requirements
    }

    fn close(&mut self, status: Status) {
        self.state.status = status;
        self.state.hold = None;
    }

    fn hear_from_person(&mut self) {
        self.state.hold = None;
        self.state.rounds = 0;
        self.state.consultations = 0;
    }

    fn count(&mut self, review: &Review) {
        let verdict = review.verdict();
        if self.is_new_attempt(review) {
            self.state.failures += u32::from(!verdict.approves());
            self.state.rounds += u32::from(!verdict.approves() && review.judge == Judge::Advisor);
            self.state.stops = if verdict.approves() {
                0
            } else {
                self.state.stops + u32::from(verdict == Verdict::Stop)
            };
        }
        let hold = match verdict {
            Verdict::Approve => None,
            _ if self.state.rounds >= review.max_rounds => Some(Hold::Person),
            Verdict::Stop => Some(Hold::Person),
            Verdict::Replan => Some(Hold::Replan),
            Verdict::Gaps | Verdict::Correction => None,
        };
        self.state.hold = self.state.hold.max(hold);
    }
}
