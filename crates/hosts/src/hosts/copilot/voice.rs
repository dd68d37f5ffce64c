//! What a person and the agent said in Copilot.

use std::path::{Path, PathBuf};
use std::time::Duration;

use donegate_domain::conversation::HookEvent;
use serde_json::Value;

use super::SETUP;
use crate::payload::Payload;
use crate::words::{self, transcript};

/// In plan mode the typed words follow a text of the host's own, which is between these.
const PLAN_REQUEST: (&str, &str) = ("[[PLAN]] ", "\nMy request: ");
/// What comes before a person's answer. With nobody to ask, the tool says something else.
const ANSWERED: &[&str] = &["User responded:", "User selected:"];
/// The CLI's log of a session. It is written about a tenth of a second late.
const LOG: &str = "events.jsonl";
const LOG_POLL: Duration = Duration::from_millis(10);
const MAX_LOG_POLLS: usize = 100;

/// The CLI has already put the text of a command or skill in its place.
pub(super) fn typed(_: &Payload<'_>, prompt: &str) -> String {
    let (open, close) = PLAN_REQUEST;
    let request = prompt.strip_prefix(open).and_then(|rest| rest.split_once(close));
    request.map_or(prompt, |(_, typed)| typed).into()
}

/// Only some payloads name it.
fn log(payload: &Payload<'_>) -> Option<PathBuf> {
    payload.transcript().or_else(|| {
        let sessions = (SETUP.user_folder)(payload.user)?.join("session-state");
        Some(sessions.join(&payload.conversation).join(LOG))
    })
}

/// The last entry about the stop hooks. It has their `input` while they run, and then their `output`.
fn last_stop(log: &Path) -> Option<Value> {
    let rest = transcript::from_last(log, r#""hookType":"agentStop","#)?;
    transcript::leading_value(&format!("{{{rest}"))
}

fn wait_for_log(log: &Path, is_current: impl Fn(Option<&Value>) -> bool) {
    // VS Code's log has another name, and is written before a hook runs.
    let polls = if log.ends_with(LOG) && log.parent().is_some_and(Path::is_dir) {
        MAX_LOG_POLLS
    } else {
        0
    };
    for _ in (0..polls).take_while(|_| !is_current(last_stop(log).as_ref())) {
        std::thread::sleep(LOG_POLL);
    }
}

fn is_running(stop: Option<&Value>) -> bool {
    stop.is_some_and(|stop| stop.get("input").is_some())
}

/// The reason of any hook that blocks a stop comes back as a prompt.
pub(super) fn is_hooks_feedback(payload: &Payload<'_>) -> bool {
    let Some(log) = log(payload) else { return false };
    wait_for_log(&log, |stop| !is_running(stop));
    last_stop(&log).is_some_and(|stop| stop["output"]["reason"] == payload.text(&["prompt"]))
}

/// At a stop, returns once the log has the whole turn.
pub(super) fn wait_for_turn(payload: &Payload<'_>) {
    if let Some(log) = payload.transcript() {
        wait_for_log(&log, is_running);
    }
}

/// The agent's last message, unless a prompt has come since or it is a subagent's.
pub(super) fn last_message(payload: &Payload<'_>) -> Option<String> {
    let rest = transcript::from_last(&payload.transcript()?, r#"{"type":"assistant.message","#)?;
    let event = transcript::leading_value(&rest)?;
    let is_current = event["agentId"].is_null() && !rest.contains(r#"{"type":"user.message","#);
    event["data"]["content"].as_str().filter(|_| is_current).map(str::to_owned)
}

pub(super) fn is_planning(payload: &Payload<'_>) -> bool {
    let mark = r#"{"type":"session.mode_changed","#;
    let change = payload.transcript().and_then(|log| transcript::from_last(&log, mark));
    let change = change.and_then(|rest| transcript::leading_value(&rest));
    change.is_some_and(|change| change["data"]["newMode"] == "plan")
}

fn result(payload: &Payload<'_>) -> Option<String> {
    payload.fields.object("tool_result").text(&["text_result_for_llm"])
}

pub(super) fn answer(payload: &Payload<'_>) -> Option<HookEvent> {
    let result = result(payload)?;
    let said = ANSWERED.iter().find_map(|opening| result.strip_prefix(opening))?;
    words::answer(payload.tool_input.text(&["message", "question"]), said)
}

/// A plan that goes on in autopilot may have been approved by the host itself.
pub(super) fn approval(payload: &Payload<'_>) -> Option<HookEvent> {
    let result = result(payload)?;
    let is_persons =
        result.starts_with("Plan approved") && !result.to_lowercase().contains("autopilot");
    words::approval(&payload.tool_input.text(&["summary"]).filter(|_| is_persons)?)
}
