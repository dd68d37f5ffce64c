//! Before a tool runs.

use std::path::Path;

use donegate_domain::actor::{Action, Actor};
use donegate_domain::conversation::{Answer, Reach, Spawn, ToolUse};
use donegate_domain::task::Status;
use donegate_domain::{Error, ErrorKind, Result};
use donegate_ports::{Clock, Worktree};
use donegate_render::feedback;

use super::Hooks;
use crate::conversations::{note_tool, note_unended, watch};
use crate::hooks::Arc;
use crate::local::Local;
use crate::setup::local_trial::LocalTrial;

use_case! {
    /// The part of the before-tool hook that needs no runtime, no git and no store.
    pub struct ToolWatch {
        local: Local,
        trial: LocalTrial,
        clock: Arc<dyn Clock>,
        worktree: Arc<dyn Worktree>,
    }
}

impl ToolWatch {
    /// Answers an ordinary call. None where it takes `answer_in`.
    pub fn answer(&self, conversation: &str, tool: &ToolUse) -> Option<Answer> {
        let is_ordinary = tool.actions.is_empty()
            && tool.drops.is_empty()
            && tool.spawn.is_none()
            && tool.push.is_none();
        is_ordinary.then(|| match tool.check(Actor::Orchestrator) {
            Ok(()) => self.allow(conversation, tool),
            Err(refusal) => feedback::denied(&refusal),
        })
    }

    fn allow(&self, conversation: &str, tool: &ToolUse) -> Answer {
        if let Err(refusal) = self.trial.check(tool) {
            return feedback::denied(&refusal);
        }
        let root = self.worktree.root();
        let inside = |path: &String| {
            Some(Path::new(path).strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
        };
        let edited = tool.paths.iter().filter(|_| tool.reach == Reach::Edits);
        let files: Vec<String> = edited.filter_map(inside).collect();
        let now = self.clock.now();
        let mut watched = watch::before_tool(&self.local, conversation, tool, now);
        if tool.may_write() {
            watched = watched.and(note_unended(&self.local, conversation));
        }
        match watched.and(note_tool(&self.local, conversation, tool.reach, &files, now)) {
            // Earlier notes of this conversation would now make it look innocent.
            Err(error) if tool.reach != Reach::Reads => feedback::not_judged(&error),
            _ => Answer::Allow,
        }
    }
}

impl Hooks {
    pub(super) async fn before_tool(&self, conversation: &str, tool: &ToolUse) -> Answer {
        let checked = match (self.check_tool(conversation, tool).await, &tool.push) {
            (Ok(()), Some(push)) => self.on_push(conversation, push).await,
            (checked, _) => checked.map(|()| Answer::Allow),
        };
        match checked {
            Ok(denial @ Answer::Deny(_)) => denial,
            Ok(answer) => answer.or(self.tools.allow(conversation, tool)),
            Err(refusal) => feedback::denied(&Error {
                cause: self.secrets.remembered().mask(&refusal.cause),
                ..refusal
            }),
        }
    }

    async fn check_tool(&self, conversation: &str, tool: &ToolUse) -> Result<()> {
        let by_subagent = tool.by_subagent.unwrap_or_else(|| {
            let known = self.conversations.get(conversation).ok().flatten();
            known.is_some_and(|known| self.conversations.has_subagents(&known).unwrap_or(false))
        });
        let actor = if by_subagent { Actor::Executor } else { self.actor };
        tool.check(actor)?;
        for id in &tool.drops {
            if !self.tasks.find(id).await.is_ok_and(|task| task.status == Status::Pending) {
                actor.may(Action::DropStarted)?;
            }
        }
        let Some(spawn) = &tool.spawn else { return Ok(()) };
        match self.check_spawn(conversation, spawn).await {
            // An outage holds no task, and the stop will tell of it.
            Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Usage) => Ok(()),
            checked => checked,
        }
    }

    async fn check_spawn(&self, id: &str, spawn: &Spawn) -> Result<()> {
        let mut conversation = self.conversations.get(id)?;
        let own = match conversation.as_mut().filter(|conversation| conversation.is_stored) {
            Some(conversation) => Some(self.conversations.own_task(conversation).await?),
            None => None,
        };
        for mut task in self.conversations.planned_task().await?.into_iter().chain(own) {
            if let Some(conversation) = &conversation {
                conversation.instruct(&mut task, self.clock.now())?;
            }
            task.require_unheld()?;
        }
        for id in spawn.named_tasks() {
            match self.tasks.find(id).await {
                Ok(task) if !task.status.is_closed() => {
                    task.require_unheld()?;
                    self.tasks.require_dependencies_done(&task).await?;
                }
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
