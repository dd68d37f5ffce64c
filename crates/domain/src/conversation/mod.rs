//! The rules of a turn inside an agent host, in no host's dialect.

mod activity;
mod memory;
mod pause;
mod stop;
mod title;
mod tool;

pub use activity::{Activity, Reach};
pub use memory::{Bearings, Conversation, Phase};
pub use pause::{Pause, SKIP_GATE};
pub use stop::{BLOCK_MARK, EXIT, Ending, MAX_BLOCKS, SendBack, StopDecision, Turn, honest_exit};
pub use tool::{Push, Spawn, ToolUse};

/// What happened in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HookEvent {
    /// The agent begins with an empty context.
    Start,
    /// The agent goes on with whatever context it had. Only a conversation that the gate has not met is briefed.
    Resume,
    /// Text arrives as a prompt.
    Prompt(String),
    /// The person's answer in a dialog, or a plan that they approved, in the middle of a turn.
    Answered {
        /// What the agent asked. It is not the person's voice.
        question: Option<String>,
        /// What the person chose, typed or approved.
        words: String,
    },
    /// A tool is about to run.
    BeforeTool(ToolUse),
    /// A subagent begins its work.
    SubagentStart(Subagent),
    /// A subagent hands in its report ahead of its stop. Its id is empty where the host does not say which one.
    Report(Subagent, String),
    /// With its last message.
    SubagentStop(Subagent, String),
    /// The agent wants to end its turn.
    Stop(Stop),
}

/// An agent that the conversation's agent started.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subagent {
    /// The host's id for this run of it.
    pub id: String,
    /// The name of its definition.
    pub kind: String,
    /// Whether the host sends it back to work when its stop is blocked.
    pub can_be_sent_back: bool,
}

/// An agent's wish to end its turn.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stop {
    /// The agent's last message.
    pub message: String,
    /// The message begins with those of this turn's earlier stops.
    pub is_cumulative: bool,
    /// None where the host does not say.
    pub has_subagents: Option<bool>,
    /// The person's words, for a conversation whose prompt the gate missed.
    pub prompt: Option<String>,
    /// The host is in plan mode, where the agent may change nothing.
    pub is_planning: bool,
    /// A shell job that the agent started is still running.
    pub has_background_job: bool,
    /// The prompts with which the host will wake the agent later.
    pub wake_ups: Vec<String>,
    /// Another hook may block this stop, and the host would send its feedback like a person's prompt.
    pub may_be_continued: bool,
}

/// What the gate says to the host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    /// Allow, and say nothing.
    #[default]
    Allow,
    /// Allow, with words for the agent.
    Inform(String),
    /// Allow, with words for the user.
    Tell(String),
    /// Refuse a tool call.
    Deny(String),
    /// Send the agent back to work. `notice` is for the user.
    Block {
        /// What the agent is to mend.
        feedback: String,
        /// One line for the user.
        notice: String,
    },
}

impl Answer {
    /// Of two answers to one event, the one that must not be lost.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Tell(one), Self::Tell(other)) if one != other => {
                Self::Tell(format!("{one}\n{other}"))
            }
            (Self::Allow, other)
            | (Self::Inform(_) | Self::Tell(_), other @ (Self::Deny(_) | Self::Block { .. })) => {
                other
            }
            (first, _) => first,
        }
    }
}
