//! Tells whether anything may have written to the worktree between two runs of the checks.
//!
//! The tree does not show an install or a build, so only the hooks can tell. They keep a watch, which any tool that may
//! write ends. A review is under that watch only if a hook saw it coming.

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{HookEvent, ToolUse};
use donegate_domain::{Result, Timestamp};
use serde::{Deserialize, Serialize};

use super::Conversations;
use crate::local::Local;

const BUCKET: &str = "turns";
const NAME: &str = "watch";
/// The latest conversations whose shell may hold variables that the review's own run would not have.
const EXPORTERS: &str = "exporters";
const MAX_EXPORTERS: usize = 64;

#[derive(Serialize, Deserialize)]
struct Watch {
    /// Tells one watch from the next.
    began: Timestamp,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum State {
    /// The agent is at work, and no hook has announced a run of the checks.
    Working,
    /// A hook has seen that checks are about to run, and they have not begun.
    ExpectsChecks,
    /// The hooks saw an executor's turn to its end. Only the `run` that started it knows what happened next.
    ExecutorStopped,
    /// That `run` is about to review the executor's work.
    ExpectsRun,
}

pub(crate) fn before_tool(
    local: &Local,
    conversation: &str,
    tool: &ToolUse,
    now: Timestamp,
) -> Result<()> {
    if tool.exports {
        let mut exporters = exporters(local)?;
        exporters.retain(|other| other != conversation);
        exporters.insert(0, conversation.into());
        exporters.truncate(MAX_EXPORTERS);
        local.put(BUCKET, EXPORTERS, &exporters)?;
    }
    if tool.only_calls_gate {
        match exporters(local)?.iter().any(|other| other == conversation) {
            true => end(local),
            false => expect_checks(local, now),
        }
    } else if tool.may_write() {
        end(local)
    } else {
        Ok(())
    }
}

fn exporters(local: &Local) -> Result<Vec<String>> {
    Ok(local.get(BUCKET, EXPORTERS)?.unwrap_or_default())
}

/// Between turns no hook sees what is run. Only after an executor's may the watch go on, under `run`.
pub(crate) fn between_turns(local: &Local, actor: Actor, event: &HookEvent) -> Result<()> {
    match (actor, event) {
        (Actor::Executor, HookEvent::Stop(_)) => {
            advance(local, State::is_in_turn, State::ExecutorStopped).map(drop)
        }
        _ => end(local),
    }
}

/// For `run`, as soon as its agent has exited. It must end the watch before that agent starts, and after the review.
pub(crate) fn take_over(local: &Local) -> Result<()> {
    advance(local, |state| state == State::ExecutorStopped, State::ExpectsRun).map(drop)
}

pub(crate) fn end(local: &Local) -> Result<()> {
    local.remove(BUCKET, NAME)
}

fn expect_checks(local: &Local, now: Timestamp) -> Result<()> {
    let watch = local.get::<Watch>(BUCKET, NAME)?.filter(|watch| watch.state.is_in_turn());
    let began = watch.map_or(now, |watch| watch.began);
    local.put(BUCKET, NAME, &Watch { began, state: State::ExpectsChecks })
}

/// Moves the watch on and gives its beginning, or ends it if it is in another state than expected.
fn advance(
    local: &Local,
    is_expected: impl Fn(State) -> bool,
    state: State,
) -> Result<Option<Timestamp>> {
    match local.get::<Watch>(BUCKET, NAME)?.filter(|watch| is_expected(watch.state)) {
        Some(Watch { began, .. }) => {
            local.put(BUCKET, NAME, &Watch { began, state })?;
            Ok(Some(began))
        }
        None => end(local).map(|()| None),
    }
}

impl State {
    fn is_in_turn(self) -> bool {
        matches!(self, Self::Working | Self::ExpectsChecks)
    }
}

impl Conversations {
    /// For a hook that is about to run the checks itself. A host that has reported no tool call may report none at all.
    pub(crate) fn expect_checks(&self, conversation: &str) -> Result<()> {
        if self.activities()?.iter().any(|activity| activity.conversation == conversation) {
            expect_checks(&self.local, self.clock.now())
        } else {
            end(&self.local)
        }
    }

    /// When the watch over this run of the checks began. None where no hook vouches for what ran before it.
    pub(crate) fn take_watch(&self) -> Result<Option<Timestamp>> {
        let is_announced = |state| match state {
            State::ExpectsChecks => self.actor != Actor::Person,
            State::ExpectsRun => true,
            State::Working | State::ExecutorStopped => false,
        };
        advance(&self.local, is_announced, State::Working)
    }
}
