//! Claude Code's hook events and answers, which the other hosts have taken up with small changes.

use donegate_domain::conversation::{Answer, HookEvent, Stop, Subagent, ToolUse};
use serde_json::{Value, json};

use crate::fields::Fields;
use crate::payload::Payload;

pub(crate) const NEEDED: &[&str] =
    &["SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStart", "SubagentStop", "Stop"];
const MAX_WAKE_UPS: usize = 100;

/// Where the hosts that use these events differ.
pub(crate) struct Habits {
    /// A block at a subagent's stop makes it go on.
    pub sends_subagents_back: bool,
    /// A stop lists the subagents that still run.
    pub lists_subagents: bool,
    /// What the gate said at the start is still in the context of a resumed conversation.
    pub keeps_briefing: bool,
    /// A typed prompt, with the texts of the commands and skills in it.
    pub expand: fn(&Payload<'_>, &str) -> String,
}

pub(crate) fn label(event: &str) -> Option<(&'static str, &'static str)> {
    (event == "Stop").then_some(("statusMessage", "donegate is reviewing"))
}

pub(crate) fn read(payload: &Payload<'_>, habits: Habits) -> Vec<HookEvent> {
    let fields = &payload.fields;
    let is_subagent = payload.is_from_subagent();
    let subagent = || {
        let kind = payload.text(&["agent_type", "subagent_type", "agent_name", "agentName"]);
        let id = fields.text(&["agent_id", "subagent_id"]).unwrap_or_else(|| kind.clone());
        Subagent { id, kind, can_be_sent_back: habits.sends_subagents_back }
    };
    vec![match payload.kind.as_str() {
        "sessionstart" if habits.keeps_briefing && payload.text(&["source"]) == "resume" => {
            HookEvent::Resume
        }
        "sessionstart" => HookEvent::Start,
        "userpromptsubmit" if !is_subagent => {
            HookEvent::Prompt((habits.expand)(payload, &payload.text(&["prompt"])))
        }
        "pretooluse" if payload.tool_name == "SubagentHandback" => {
            HookEvent::Report(subagent(), payload.tool_input.text(&["message"]).unwrap_or_default())
        }
        "pretooluse" => {
            HookEvent::BeforeTool(ToolUse { by_subagent: Some(is_subagent), ..payload.tool_use() })
        }
        "subagentstart" => HookEvent::SubagentStart(subagent()),
        "subagentstop" => {
            let message = payload.text(&["last_assistant_message", "response", "summary"]);
            HookEvent::SubagentStop(subagent(), message)
        }
        "stop" if !is_subagent => HookEvent::Stop(Stop {
            message: payload.text(&["last_assistant_message"]),
            is_cumulative: false,
            has_subagents: habits.lists_subagents.then(|| runs(fields, ["subagent", "workflow"])),
            prompt: fields.text(&["prompt"]),
            is_planning: payload.text(&["permission_mode"]) == "plan",
            has_background_job: runs(fields, ["shell", "monitor"]),
            wake_ups: wake_ups(payload, &habits),
            may_be_continued: false,
        }),
        _ => return Vec::new(),
    }]
}

/// The scheduled prompts, as their prompt events will be read.
fn wake_ups(payload: &Payload<'_>, habits: &Habits) -> Vec<String> {
    let scheduled: Vec<Fields<'_>> = payload.fields.get("session_crons").unwrap_or_default();
    let prompts = scheduled.iter().take(MAX_WAKE_UPS).filter_map(|one| one.text(&["prompt"]));
    prompts.map(|prompt| (habits.expand)(payload, &prompt)).collect()
}

/// Whether a background task of one of these types is still running.
fn runs(fields: &Fields<'_>, types: [&str; 2]) -> bool {
    fields.get::<Vec<Fields<'_>>>("background_tasks").unwrap_or_default().iter().any(|task| {
        // Qwen Code lists only subagents, with no type.
        let kind =
            task.text(&["type"]).or_else(|| task.has("agent_type").then(|| "subagent".into()));
        kind.is_some_and(|kind| types.contains(&kind.as_str()))
            && matches!(task.text(&["status"]).as_deref(), Some("running" | "pending") | None)
    })
}

pub(crate) fn phrase(payload: &Payload<'_>, answer: &Answer) -> Value {
    match answer {
        Answer::Allow | Answer::Tell(_) => harmless_answer(answer),
        Answer::Inform(words) => specific(payload, "additionalContext", json!(words)),
        Answer::Deny(reason) => {
            let mut denial = specific(payload, "permissionDecision", json!("deny"));
            denial["hookSpecificOutput"]["permissionDecisionReason"] = json!(reason);
            denial["systemMessage"] = json!(headline(reason));
            denial
        }
        Answer::Block { feedback, notice } => {
            json!({"decision": "block", "reason": feedback, "systemMessage": notice})
        }
    }
}

/// What the user sees of a denial. The findings that follow are for the agent.
pub(crate) fn headline(reason: &str) -> &str {
    reason.lines().next().unwrap_or_default()
}

pub(crate) fn notice(words: &str) -> Value {
    json!({"systemMessage": words})
}

pub(crate) fn specific(payload: &Payload<'_>, key: &str, value: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": payload.event, key: value}})
}

/// For a payload that could not be read: the one form that every host takes, and that blocks nothing.
pub fn harmless_answer(answer: &Answer) -> Value {
    match answer {
        Answer::Tell(message) => notice(message),
        _ => json!({}),
    }
}
