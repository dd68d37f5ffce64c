//! Cursor, which runs Claude Code's hooks.

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use serde_json::{Value, json};

use super::claude::voice::expand;
use crate::events::{self, Habits};
use crate::host::{Host, Setup};
use crate::payload::Payload;
use crate::site::{Variables, any_set};
use crate::tools::Tool;

pub(super) struct Cursor;

impl Host for Cursor {
    fn setup(&self) -> Option<&'static Setup> {
        None
    }

    fn sent_as_claude(&self, payload: &Payload<'_>) -> bool {
        payload.fields.has("cursor_version")
    }

    fn actor(&self, variable: Variables<'_>) -> Option<Actor> {
        any_set(variable, &["CURSOR_AGENT"]).then_some(Actor::Orchestrator)
    }

    fn conversation_variable(&self) -> Option<&'static str> {
        Some("CURSOR_CONVERSATION_ID")
    }

    fn machine_prompts(&self) -> &'static [&'static str] {
        &[]
    }

    fn tool(&self, name: &str) -> Option<Tool> {
        match name {
            "Shell" => Some(Tool::Shell),
            "Delete" => Some(Tool::Editor),
            _ => None,
        }
    }

    fn may_repeat(&self, payload: &Payload<'_>) -> bool {
        payload.fields.has("generation_id")
            && (payload.kind != "stop" || payload.fields.has("loop_count"))
    }

    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent> {
        let fields = &payload.fields;
        let habits = Habits {
            sends_subagents_back: false,
            lists_subagents: true,
            keeps_briefing: false,
            expand,
        };
        match payload.kind.as_str() {
            "beforesubmitprompt" => {
                vec![HookEvent::Prompt(expand(payload, &payload.text(&["prompt"])))]
            }
            // It also reports a turn that the user aborted.
            "stop" if fields.text(&["status"]).is_some_and(|status| status != "completed") => {
                vec![]
            }
            _ => events::read(payload, habits),
        }
    }

    /// A stop can only be followed up, and has no way to speak to the user.
    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value {
        match answer {
            Answer::Inform(words) if payload.kind == "sessionstart" => {
                json!({"additional_context": words})
            }
            Answer::Deny(reason) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
            Answer::Block { feedback, .. } => json!({"followup_message": feedback}),
            Answer::Allow | Answer::Inform(_) | Answer::Tell(_) => json!({}),
        }
    }
}
