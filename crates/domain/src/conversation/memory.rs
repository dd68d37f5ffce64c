//! What a worktree remembers of one conversation, and how its words become a task.

use serde::{Deserialize, Serialize};

use super::{BLOCK_MARK, Stop, Turn};
use super::{pause, title};
use crate::task::words::{self, StandingInstructions};
use crate::task::{EventKind, Instruction, NewTask, OnHold, Origin, Start, Task};
use crate::{Digest, Result, TaskId, Timestamp, TreeId, text};

const MAX_PROMPT_CHARS: usize = 256 * 1024;
const MAX_CONTEXT_CHARS: usize = 8_000;
/// Prompts that wait for a task to take them.
const MAX_PROMPTS: usize = 100;
/// Earlier prompts that were answered with no change, kept since later ones may build on them.
const MAX_ANSWERED: usize = 4;
/// Of the trees that it has started from, going back to one of the latest is an undo.
const MAX_STARTS: usize = 32;
const MAX_WAKE_UPS: usize = 32;
const WAKE_UP_CHARS: usize = 900;

const ANSWERED: &str = "No change in this request answers this. It counts only as far as later words build on it, but its rules hold.";
const WIDER: &str = "This is the wider request that the task is one step of. Judge only the task.";
const UNHEARD: &str = "The gate did not hear what was asked. The change should be complete and correct for what it evidently sets out to do.";

crate::worded! {
    /// How the conversation's last turn stands.
    Phase {
        /// No stop has ended it: it is running, paused or was interrupted.
        Working = "working",
        /// It ended with no change of its own.
        Answered = "answered",
        /// Its work was approved, or dropped by a person.
        Closed = "closed",
        /// It ended with work that is not approved.
        NotDone = "not_done",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Said {
    at: Timestamp,
    words: Instruction,
    /// Its turn left no change, so it is background for the words after it.
    #[serde(default)]
    is_answered: bool,
}

/// What the repository was like when a turn began, as far as that can be read without starting git.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bearings {
    /// Differs once a commit, a stash or a branch has been made, or HEAD has moved.
    pub history: String,
    /// Differs once this repository has pushed to the remote's default branch.
    #[serde(default)]
    pub last_push: String,
    /// The roots of the repository's other worktrees.
    pub worktrees: Vec<std::path::PathBuf>,
    /// The tips of the branches, from the turn's pin.
    pub tips: Vec<crate::CommitId>,
}

/// One conversation, as its worktree remembers it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    /// The host's id for it.
    pub id: String,
    /// Where its current work is measured from.
    pub start: Start,
    /// How its last turn stands.
    pub phase: Phase,
    /// Its task is in the store, and not only a pin.
    pub is_stored: bool,
    /// Its latest turn.
    pub turn: Turn,
    said: Vec<Said>,
    last_message: Option<String>,
    /// The repository at the last prompt or stop.
    #[serde(default)]
    pub bearings: Bearings,
    /// A job that the agent started outlived its last stop, so what changes before the next prompt is the agent's.
    #[serde(default)]
    pub has_background_job: bool,
    /// Files changed while the gate was paused, on top of unfinished work. They are the person's.
    #[serde(default)]
    pub paused_edits: Vec<String>,
    /// The tree, and the tasks with owed work in it, that the person was last told of.
    #[serde(default)]
    pub told_of: (TreeId, Vec<TaskId>),
    #[serde(default)]
    standing: StandingInstructions,
    #[serde(default)]
    earlier_starts: Vec<TreeId>,
    #[serde(default)]
    wake_ups: Vec<Digest>,
}

impl Conversation {
    /// One in which nothing has been said or changed.
    pub fn new(id: &str, start: Start) -> Self {
        Self {
            id: id.into(),
            turn: Turn::begin(start.at, start.tree.clone()),
            start,
            phase: Phase::Answered,
            is_stored: false,
            said: Vec::new(),
            last_message: None,
            bearings: Bearings::default(),
            has_background_job: false,
            paused_edits: Vec::new(),
            told_of: Default::default(),
            standing: StandingInstructions::default(),
            earlier_starts: Vec::new(),
            wake_ups: Vec::new(),
        }
    }

    /// Whether a prompt is a person's. A host may join the gate's feedback to that of other hooks.
    pub fn is_from_person(known: Option<&Self>, prompt: &str) -> bool {
        let is_echo = known.is_some_and(|known| known.is_echo(prompt));
        let is_wake_up = known.is_some_and(|known| known.wake_ups.contains(&opening_of(prompt)));
        !is_echo && !is_wake_up && !prompt.trim_start().starts_with(BLOCK_MARK)
    }

    /// Whether a prompt is the gate's own block, handed back by the host.
    pub fn is_echo(&self, prompt: &str) -> bool {
        self.turn.is_blocked() && prompt.contains(BLOCK_MARK)
    }

    /// Whether what changed since the start may be work that no review has settled.
    pub fn may_have_work(&self) -> bool {
        self.has_background_job || matches!(self.phase, Phase::Working | Phase::NotDone)
    }

    /// The trees that its unfinished work is judged from. None if it has no such work.
    pub fn trees_in_use(&self) -> Vec<TreeId> {
        let is_unfinished = self.is_stored || self.may_have_work();
        let trees = [&self.start.tree, &self.start.policy];
        trees.into_iter().filter(|_| is_unfinished).cloned().collect()
    }

    /// Begins a new task at this pin.
    pub fn start_over(&mut self, start: Start) {
        let kept = match self.phase {
            Phase::Closed => 0,
            Phase::Answered => MAX_ANSWERED,
            Phase::Working | Phase::NotDone => MAX_PROMPTS,
        };
        self.keep_latest(kept);
        for said in self.said.iter_mut().filter(|_| self.phase == Phase::Answered) {
            said.is_answered = true;
            said.words.remark = Some(ANSWERED.into());
        }
        self.move_to(start);
    }

    /// Older words become standing instructions.
    fn keep_latest(&mut self, count: usize) {
        if self.said.len() > count {
            let older = self.said.drain(..self.said.len() - count);
            self.standing.extend(older.map(|said| said.words.text));
        }
    }

    fn move_to(&mut self, start: Start) {
        let left = std::mem::replace(&mut self.start, start).tree;
        push_latest(&mut self.earlier_starts, left, MAX_STARTS);
        self.is_stored = false;
        self.paused_edits.clear();
    }

    /// Whether some earlier work of the conversation began on this tree.
    pub fn has_started_from(&self, tree: &TreeId) -> bool {
        self.earlier_starts.contains(tree)
    }

    /// Begins a turn with a person's words.
    pub fn hear(
        &mut self,
        at: Timestamp,
        tree: TreeId,
        prompt: &str,
        mut edited_files: Vec<String>,
    ) {
        let unskipped = pause::without_skip(prompt.trim());
        let prompt = unskipped.unwrap_or(prompt.trim());
        let context = self.last_message.take();
        edited_files.append(&mut self.paused_edits);
        self.add(at, Instruction { context, edited_files, ..Instruction::new(prompt) });
        self.turn = Turn::begin(at, tree);
        self.turn.is_prompted = true;
        self.turn.follows_background_job = self.has_background_job;
        self.turn.is_skipped = unskipped.is_some();
        self.turn.is_question = prompt.contains(['?', '？']);
        self.phase = Phase::Working;
    }

    /// Adds the person's answer in a dialog, or a plan that they approved, to the running turn.
    pub fn hear_answer(&mut self, at: Timestamp, question: Option<&str>, words: &str) {
        let context =
            question.map(|question| text::shorten(question, MAX_CONTEXT_CHARS).into_owned());
        self.add(at, Instruction { context, ..Instruction::new(words.trim()) });
        self.turn.is_question = false;
    }

    fn add(&mut self, at: Timestamp, mut words: Instruction) {
        if !words.text.is_empty() {
            words::shorten(std::slice::from_mut(&mut words), MAX_PROMPT_CHARS);
            self.keep_latest(MAX_PROMPTS - 1);
            self.said.push(Said { at, words, is_answered: false });
        }
    }

    /// Takes the words of the worktree that the conversation began in, where the agent has come here with them.
    pub fn follow(&mut self, home: &Self) {
        self.said = home.said.clone();
        self.standing = home.standing.clone();
        self.turn.is_skipped = home.turn.is_skipped;
        self.turn.is_question = home.turn.is_question;
    }

    /// When the person last spoke.
    pub fn heard_at(&self) -> Option<Timestamp> {
        self.said.last().map(|said| said.at)
    }

    /// Notes what outlives a stop: running jobs, and the prompts with which the host will wake the agent.
    pub fn note_stop(&mut self, stop: &Stop) {
        self.has_background_job = stop.has_background_job;
        self.turn.may_be_continued = stop.may_be_continued;
        for prompt in &stop.wake_ups {
            push_latest(&mut self.wake_ups, opening_of(prompt), MAX_WAKE_UPS);
        }
    }

    /// The person's latest words.
    pub fn last_prompt(&self) -> Option<&str> {
        self.said.last().map(|said| said.words.text.as_str())
    }

    /// The agent's reason for ending its last turn as not done, unless a task has it. The person's next words end it.
    pub fn open_question(&self) -> Option<&str> {
        let is_open = self.phase == Phase::NotDone && !self.turn.has_asked_in_task;
        super::honest_exit(self.last_message.as_ref().filter(|_| is_open)?)
    }

    /// Takes the person's words from a stop, if no prompt brought any.
    pub fn overhear(&mut self, stop: &Stop, mask: impl Fn(&str) -> String) {
        if let Some(prompt) = stop.prompt.as_ref().filter(|_| self.said.is_empty()) {
            self.add(self.start.at, Instruction::new(mask(prompt)));
        }
    }

    /// Keeps the end of the agent's message, where its question would be.
    pub fn keep_message(&mut self, message: &str, mask: impl Fn(&str) -> String) {
        if self.last_message.as_deref().unwrap_or_default() == message {
            return;
        }
        let message = mask(message);
        let from = message.char_indices().nth_back(MAX_CONTEXT_CHARS).map(|(index, _)| index);
        let kept = from.map_or_else(|| message.clone(), |from| format!("…{}", &message[from..]));
        self.last_message = Some(kept).filter(|kept| !kept.trim().is_empty());
    }

    /// Words were kept when fewer secrets were known: a prompt may give the value that the agent then puts in `.env`.
    pub fn mask(&mut self, secrets: &crate::secrets::Secrets) {
        let said = self.said.iter_mut().map(|said| &mut said.words.text);
        said.chain(&mut self.standing.texts).for_each(|words| *words = secrets.mask(words));
        secrets.hide(&mut self.last_message);
    }

    /// Goes on from the work that this task finished with. The words stay, in case the agent changes more unasked.
    pub fn close(&mut self, start: Start) {
        self.move_to(start);
        self.phase = Phase::Closed;
    }

    /// The same for every process that sees this pin.
    pub fn task_id(&self) -> TaskId {
        Digest::of_value(&(&self.id, self.start.at, &self.start.tree)).into()
    }

    /// Whether the task was made from this conversation's words.
    pub fn owns(&self, task: &Task) -> bool {
        matches!(&task.origin, Origin::Conversation { id } if *id == self.id)
    }

    /// The task that its words ask for, not yet started or stored.
    pub fn new_task(&self, project: String, at: Timestamp) -> Task {
        // The request that began the work, else what it answers, else what followed it, else the wider request.
        let asked = self
            .said
            .iter()
            .position(|said| !said.is_answered)
            .map_or(self.said.len(), |asked| asked + 1);
        let (up_to_asked, later) = self.said.split_at(asked);
        let prompts = up_to_asked.iter().rev().chain(later).map(|said| &said.words.text);
        let title = title::first_telling(
            prompts.chain(self.standing.texts.iter().rev()).map(String::as_str),
        );
        let new = NewTask {
            project,
            title: title.unwrap_or_else(|| "Work in a conversation".into()),
            words: self
                .said
                .first()
                .map_or_else(|| Instruction::new(UNHEARD), |said| said.words.clone()),
            origin: Origin::Conversation { id: self.id.clone() },
            ..NewTask::default()
        };
        let mut task = Task::create(self.task_id(), at, new);
        self.remind(&mut task, at);
        for said in self.said.iter().skip(1) {
            task.push(at, EventKind::Instructed { words: said.words.clone(), by_person: true });
        }
        task
    }

    fn remind(&self, task: &mut Task, at: Timestamp) {
        if !self.standing.texts.is_empty() && task.requirements.standing != self.standing {
            task.push(at, EventKind::Reminded(self.standing.clone()));
        }
    }

    /// Gives a task the words that it lacks. They answer a hold only if they came after it.
    pub fn instruct(&self, task: &mut Task, now: Timestamp) -> Result<()> {
        if task.status.is_closed() {
            return Ok(());
        }
        let started = task.time_of(|kind| matches!(kind, EventKind::Started { .. }));
        let held = task.last_objected_at();
        self.remind(task, now);
        let lacking = self.said.iter().filter(|said| !task.has_heard(said));
        for Said { at, mut words, is_answered } in lacking.cloned().collect::<Vec<_>>() {
            if !self.owns(task) && Some(at) < started {
                if is_answered {
                    continue;
                }
                words.remark = Some(WIDER.into());
            }
            let on_hold = if Some(at) > held { OnHold::Lift } else { OnHold::Keep };
            task.instruct(now.max(at), words, on_hold)?;
        }
        Ok(())
    }

    /// Whether another task's approval also answers for this conversation's words.
    ///
    /// A task planned before they were spoken does. One that the agent wrote for itself may ask for less.
    pub fn is_covered_by(&self, task: &Task) -> bool {
        let planned = task.history.first().filter(|_| task.origin == Origin::Planned);
        let asked = self.said.iter().find(|said| !said.is_answered);
        let finished = task.time_of(|kind| matches!(kind, EventKind::Finished { .. }));
        asked.is_none_or(|asked| {
            planned.is_some_and(|planned| planned.at <= asked.at) && finished >= Some(asked.at)
        })
    }
}

/// A host may cut a long wake-up short where it lists it.
fn opening_of(prompt: &str) -> Digest {
    Digest::of([prompt.trim().chars().take(WAKE_UP_CHARS).collect::<String>()])
}

/// Keeps the latest `most` distinct items.
fn push_latest<Item: PartialEq>(items: &mut Vec<Item>, item: Item, most: usize) {
    if !items.contains(&item) {
        items.drain(..items.len().saturating_sub(most - 1));
        items.push(item);
    }
}

impl Task {
    /// When such an event last happened, by the clock of the worktree that has the task.
    ///
    /// An event from before a take-over has another machine's time, and counts as no later than the take-over.
    pub fn time_of(&self, wanted: impl Fn(&EventKind) -> bool) -> Option<Timestamp> {
        let place = self.history.iter().rposition(|event| wanted(&event.kind))?;
        let since = self.history[place..].iter();
        let claims = since.filter(|event| matches!(event.kind, EventKind::Started { .. }));
        Some(claims.map(|claim| claim.at).fold(self.history[place].at, Timestamp::min))
    }

    /// The trees that the task is judged from. None once it is closed.
    pub fn trees_in_use(&self) -> Vec<TreeId> {
        let trees = self.start.iter().map(|start| &start.tree).chain(&self.policy_tree);
        trees.filter(|_| !self.status.is_closed()).cloned().collect()
    }

    /// When the task was last reviewed, or held for one consultation too many. Only later words answer that.
    pub fn last_objected_at(&self) -> Option<Timestamp> {
        self.time_of(|kind| {
            matches!(kind, EventKind::Reviewed(_) | EventKind::ConsultationRefused { .. })
        })
    }

    fn has_heard(&self, said: &Said) -> bool {
        let heard = self.time_of(|kind| match kind {
            EventKind::Created(NewTask { words, .. }) | EventKind::Instructed { words, .. } => {
                words.text == said.words.text
            }
            _ => false,
        });
        heard >= Some(said.at)
    }

    /// Where work that follows this finished task starts.
    pub fn start_of_next(&self) -> Option<Start> {
        let known = self.start.as_ref()?.known.clone();
        self.history.iter().rev().find_map(|event| match &event.kind {
            EventKind::Finished { tree, head, .. } => Some(Start {
                tree: tree.clone(),
                policy: tree.clone(),
                head: head.clone(),
                at: event.at,
                known: known.clone(),
            }),
            _ => None,
        })
    }
}
