//! What a worktree keeps of its conversations, in local state.

pub mod task;
pub mod watch;

use std::sync::Arc;

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Activity, Conversation, Pause, Reach, Stop};
use donegate_domain::review::Subject;
use donegate_domain::task::{Origin, Start, Task};
use donegate_domain::{CommitId, Result, Timestamp};
use donegate_ports::{Bookmark, Clock, Environment, Snapshots, Worktree};
use serde::{Deserialize, Serialize};

use crate::local::Local;
use crate::policies::Policies;
use crate::tasks::store::TaskStore;

const CONVERSATIONS: &str = "conversations";
/// A conversation as it was before a prompt that may prove to be no person's.
const BEFORE_PROMPT: &str = "before-prompt";
const ACTIVITY: &str = "activity";
const SUBAGENTS: &str = "subagents";
const TURNS: &str = "turns";
/// The conversations in which an agent may have changed something since its last stop.
const UNENDED: &str = "unended";
const PAUSE: &str = "pause";
/// When any conversation was last pinned.
const LAST_PIN: &str = "last pin";
/// The conversation that a person last spoke in.
const LAST_HEARD: &str = "last heard";
/// Present while a planned task may be in progress here, so that hooks need not ask the store otherwise.
const PLANNED: &str = "planned";

/// A subagent that has started and not stopped.
#[derive(Serialize, Deserialize)]
pub(crate) struct Running {
    #[serde(default)]
    pub id: String,
    pub conversation: String,
    pub since: Timestamp,
    /// What it was given to judge, if it is the reviewer.
    pub reviews: Option<Subject>,
    pub report: Option<String>,
    /// It has been asked once to give its verdict again as JSON.
    #[serde(default)]
    pub followed_up: bool,
}

/// A turn that no stop has ended. It has its own copy of the start, in case the conversation's is damaged.
#[derive(Serialize, Deserialize)]
struct Unended {
    id: String,
    start: Option<Start>,
}

/// For a tool that may write, in a turn that a wake-up may have begun.
pub(crate) fn note_unended(local: &Local, conversation: &str) -> Result<()> {
    if local.has(UNENDED, conversation)? || !local.has(CONVERSATIONS, conversation)? {
        return Ok(());
    }
    local.put_lasting(UNENDED, conversation, &Unended { id: conversation.into(), start: None })
}

fn activity_name(reach: Reach, conversation: &str) -> String {
    format!("{reach} {conversation}")
}

pub(crate) fn note_tool(
    local: &Local,
    conversation: &str,
    reach: Reach,
    files: &[String],
    now: Timestamp,
) -> Result<()> {
    let Some(last_pin) = local.get(TURNS, LAST_PIN)? else { return Ok(()) };
    let name = activity_name(reach, conversation);
    let mut activity =
        local.get(ACTIVITY, &name)?.unwrap_or_else(|| Activity::new(conversation, reach));
    if activity.note(files, last_pin, now) {
        local.put(ACTIVITY, &name, &activity)?;
    }
    Ok(())
}

use_case! {
    /// The conversations of one worktree.
    pub(crate) struct Conversations {
        actor: Actor,
        local: Local,
        policies: Policies,
        tasks: TaskStore,
        clock: Arc<dyn Clock>,
        environment: Arc<dyn Environment>,
        snapshots: Arc<dyn Snapshots>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Conversations {
    pub(crate) fn get(&self, id: &str) -> Result<Option<Conversation>> {
        self.local.get(CONVERSATIONS, id)
    }

    pub(crate) fn keep_before_prompt(&self, conversation: &Conversation) -> Result<()> {
        self.local.put(BEFORE_PROMPT, &conversation.id, conversation)
    }

    /// The conversation at a stop. If that names the prompt before the last, the last was a hook's, and is taken back.
    pub(crate) fn get_at_stop(&self, id: &str, stop: &Stop) -> Result<Option<Conversation>> {
        let known = self.get(id)?;
        if !stop.is_cumulative || known.as_ref().is_none_or(|known| known.turn.is_named_by(stop)) {
            return Ok(known);
        }
        let before: Option<Conversation> = self.local.get(BEFORE_PROMPT, id)?;
        let Some(before) = before.filter(|before| before.turn.is_named_by(stop)) else {
            return Ok(known);
        };
        self.save(&before).map(|()| Some(before))
    }

    pub(crate) fn save(&self, conversation: &Conversation) -> Result<()> {
        if self.local.get(TURNS, LAST_PIN)? < Some(conversation.start.at) {
            self.local.put(TURNS, LAST_PIN, &conversation.start.at)?;
        }
        let trees = conversation.trees_in_use();
        // One conversation may work in two worktrees.
        self.snapshots.hold(&format!("{} {}", self.worktree.id()?, conversation.id), &trees)?;
        if trees.is_empty() {
            return self.local.put(CONVERSATIONS, &conversation.id, conversation);
        }
        self.local.put_lasting(CONVERSATIONS, &conversation.id, conversation)
    }

    pub(crate) fn note_begun(&self, conversation: &Conversation) -> Result<()> {
        let unended =
            Unended { id: conversation.id.clone(), start: Some(conversation.start.clone()) };
        self.local.put_lasting(UNENDED, &conversation.id, &unended)?;
        let oldest = self.snapshots.bookmark(Bookmark::Turn).or(conversation.start.head.clone());
        self.snapshots.set_bookmark(Bookmark::Turn, oldest)
    }

    pub(crate) fn note_ended(&self, id: &str) -> Result<()> {
        self.local.remove(UNENDED, id)?;
        if self.snapshots.bookmark(Bookmark::Turn).is_some()
            && self.local.values::<Unended>(UNENDED)?.is_empty()
        {
            self.snapshots.set_bookmark(Bookmark::Turn, None)?;
        }
        Ok(())
    }

    /// The commit that a turn began on, if the local state was lost before that turn ended.
    pub(crate) fn lost_turn(&self) -> Result<Option<CommitId>> {
        let Some(commit) = self.snapshots.bookmark(Bookmark::Turn) else { return Ok(None) };
        Ok((!self.local.has(TURNS, LAST_PIN)?).then_some(commit))
    }

    pub(crate) fn is_unended(&self, id: &str) -> Result<bool> {
        self.local.has(UNENDED, id)
    }

    pub(crate) fn unended(&self) -> Result<Vec<Conversation>> {
        let mut conversations = Vec::new();
        for Unended { id, start } in self.local.values(UNENDED)? {
            conversations
                .extend(self.get(&id)?.or(start.map(|start| Conversation::new(&id, start))));
        }
        Ok(conversations)
    }

    /// The pause that holds now.
    pub(crate) fn pause(&self) -> Result<Option<Pause>> {
        Ok(self.local.get::<Pause>(TURNS, PAUSE)?.filter(|pause| pause.covers(self.clock.now())))
    }

    pub(crate) fn set_pause(&self, pause: Option<Pause>) -> Result<()> {
        match pause {
            Some(pause) => self.local.put_lasting(TURNS, PAUSE, &pause),
            None => self.local.remove(TURNS, PAUSE),
        }
    }

    /// Whether the person has asked for this turn to go unreviewed. A pause that runs out covers the turn it ends in.
    pub(crate) fn is_skipped(&self, conversation: &Conversation) -> Result<bool> {
        let pause = self.local.get::<Pause>(TURNS, PAUSE)?;
        Ok(conversation.turn.is_skipped
            || pause.is_some_and(|pause| pause.covers(conversation.turn.began_at)))
    }

    /// When the person last spoke in the task's conversation, or else in the one that this process runs in.
    pub(crate) fn heard_at(&self, task: &Task) -> Result<Option<Timestamp>> {
        let conversation = match &task.origin {
            Origin::Conversation { id } => self.get(id)?,
            _ => self.current()?,
        };
        Ok(conversation.and_then(|conversation| conversation.heard_at()))
    }

    pub(crate) fn last_heard(&self) -> Result<Option<String>> {
        self.local.get(TURNS, LAST_HEARD)
    }

    pub(crate) fn note_heard(&self, id: &str) -> Result<()> {
        if self.last_heard()?.as_deref() == Some(id) {
            return Ok(());
        }
        self.local.put(TURNS, LAST_HEARD, &id)
    }

    pub(crate) fn activities(&self) -> Result<Vec<Activity>> {
        self.local.values(ACTIVITY)
    }

    /// Whether the conversation has called a tool that can write, since its start.
    pub(crate) fn may_have_written(&self, conversation: &Conversation) -> Result<bool> {
        for reach in [Reach::Runs, Reach::Edits] {
            let activity =
                self.local.get::<Activity>(ACTIVITY, &activity_name(reach, &conversation.id))?;
            if activity.is_some_and(|activity| activity.is_since(conversation.start.at)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn may_have_planned_task(&self) -> Result<bool> {
        let is_named = self.environment.variable(crate::tasks::store::TASK_VARIABLE).is_some();
        Ok(is_named || self.local.has(TURNS, PLANNED)?)
    }

    /// Only a hint, so a sandbox that refuses it fails nothing: a stop with a change asks the store anyway.
    pub(crate) fn note_planned_task(&self, is_in_progress: bool) {
        let _ = match is_in_progress {
            true => self.local.put(TURNS, PLANNED, &()),
            false => self.local.remove(TURNS, PLANNED),
        };
    }

    pub(crate) fn running(&self, conversation: &str, subagent: &str) -> Result<Option<Running>> {
        self.local.get(SUBAGENTS, &format!("{subagent} {conversation}"))
    }

    pub(crate) fn note_running(&self, running: &Running) -> Result<()> {
        self.local.put(SUBAGENTS, &format!("{} {}", running.id, running.conversation), running)
    }

    pub(crate) fn note_stopped(&self, conversation: &str, subagent: &str) -> Result<()> {
        self.local.remove(SUBAGENTS, &format!("{subagent} {conversation}"))
    }

    /// One from an earlier turn counts for nothing, since an interrupted subagent never reports its stop.
    pub(crate) fn subagents(&self, conversation: &Conversation) -> Result<Vec<Running>> {
        let mut all: Vec<Running> = self.local.values(SUBAGENTS)?;
        all.retain(|running| {
            running.conversation == conversation.id && running.since >= conversation.turn.began_at
        });
        Ok(all)
    }

    pub(crate) fn has_subagents(&self, conversation: &Conversation) -> Result<bool> {
        Ok(!self.subagents(conversation)?.is_empty())
    }
}
