//! A turn inside an agent host: one method for what the host reports, and a file for each moment.

mod prompt;
mod push;
mod repeats;
mod reviewer;
mod stop;
mod tool;
mod worktrees;

use std::sync::Arc;

use donegate_domain::Error;
use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use donegate_ports::{Clock, Commits, Scanner, Snapshots, Trees, Worktree};
use donegate_render::feedback;

use crate::advice::Advice;
use crate::conversations::{Conversations, watch};
use crate::finder::TaskFinder;
use crate::local::Local;
use crate::owed::OwedList;
use crate::owed::turns::Unreviewed;
use crate::policies::Policies;
use crate::review::Reviews;
use crate::review::context::Contexts;
use crate::review::ignored::IgnoredWork;
use crate::secrets::SecretFinder;
use crate::tasks::lifecycle::Lifecycle;
use crate::tasks::store::TaskStore;

pub use repeats::Repeats;
pub use tool::ToolWatch;
pub use worktrees::answer_in;

use_case! {
    /// Answers an agent host's events in one worktree.
    pub struct Hooks {
        actor: Actor,
        advice: Advice,
        contexts: Contexts,
        conversations: Conversations,
        finder: TaskFinder,
        ignored: IgnoredWork,
        lifecycle: Lifecycle,
        local: Local,
        owed: OwedList,
        policies: Policies,
        reviews: Reviews,
        secrets: SecretFinder,
        tasks: TaskStore,
        tools: ToolWatch,
        unreviewed: Unreviewed,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        scanner: Arc<dyn Scanner>,
        snapshots: Arc<dyn Snapshots>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Hooks {
    async fn answer(&self, conversation: &str, event: &HookEvent) -> Answer {
        let answer = match event {
            HookEvent::BeforeTool(tool) => return self.before_tool(conversation, tool).await,
            // Whoever started an executor wrote its prompt, and reviews its work.
            _ if self.actor == Actor::Executor => Ok(Answer::Allow),
            HookEvent::Stop(_) if conversation.is_empty() => {
                Err(Error::usage("the host named no conversation").next("run `donegate review`"))
            }
            _ if conversation.is_empty() => Ok(Answer::Allow),
            HookEvent::Start => self.on_start(conversation).await,
            HookEvent::Resume => self.on_resume(conversation).await,
            HookEvent::Prompt(prompt) => self.on_prompt(conversation, prompt).await,
            HookEvent::Answered { question, words } => {
                self.on_answer(conversation, question.as_deref(), words)
            }
            HookEvent::SubagentStart(subagent) => self.on_spawn(conversation, subagent).await,
            HookEvent::Report(subagent, report) => self.on_report(conversation, subagent, report),
            HookEvent::SubagentStop(subagent, message) => {
                self.on_return(conversation, subagent, message).await
            }
            HookEvent::Stop(stop) => self.on_stop(conversation, stop).await,
        };
        // Between turns the person has the worktree, and no hook sees what they run.
        let is_between_turns = match event {
            HookEvent::Start => true,
            // Gemini CLI hands a block back as a prompt, and the turn goes on.
            HookEvent::Prompt(prompt) => {
                let known = self.conversations.get(conversation).ok().flatten();
                !known.is_some_and(|known| known.is_echo(prompt))
            }
            HookEvent::Stop(_) => !matches!(answer, Ok(Answer::Block { .. })),
            _ => false,
        };
        if is_between_turns {
            // Where the state cannot be written, no review can take the watch either.
            let _ = watch::between_turns(&self.local, self.actor, event);
        }
        answer.unwrap_or_else(|error| {
            let secrets = self.secrets.current();
            crate::trace_sources(&error, &secrets);
            let cause = secrets.mask(&error.cause);
            feedback::not_judged(&Error { cause, ..error })
        })
    }
}
