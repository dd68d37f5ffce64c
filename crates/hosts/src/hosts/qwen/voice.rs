//! What a person said in Qwen Code.

use donegate_domain::conversation::HookEvent;

use crate::payload::Payload;
use crate::words::{self, Command, transcript};

/// What was typed. It is missing in Vim mode and for a line from the history.
const TYPED: &str = "submitted_prompt";

/// The prompt event also fires after each tool and for any hook's feedback, under the id of the running turn.
pub(super) fn continues_turn(payload: &Payload<'_>) -> bool {
    if payload.fields.has(TYPED) {
        return false;
    }
    let is_last_turn = || {
        let last = transcript::from_last(&payload.transcript()?, r#""prompt_id":"#)?;
        let id = transcript::leading_value(last.split_once(':')?.1)?;
        Some(id == payload.text(&["prompt_id"]))
    };
    payload.text(&["prompt"]).trim().is_empty() || is_last_turn() == Some(true)
}

/// What was typed, then what the host made of its command, its named files or its pasted text.
pub(super) fn expand(payload: &Payload<'_>, sent: &str) -> String {
    let Some(typed) = payload.fields.text(&[TYPED]).filter(|typed| typed.trim() != sent.trim())
    else {
        return sent.into();
    };
    let expansion = match (sent.strip_prefix(&typed), Command::of(&typed)) {
        (Some(files), _) => words::expansion("the named files", files),
        (None, Some(command)) => command.expansion(Some(sent)),
        (None, None) => words::expansion("the whole message", sent),
    };
    words::join(&typed, [expansion])
}

/// Each answer is a line that begins with its question's header.
pub(super) fn answers(payload: &Payload<'_>) -> Vec<HookEvent> {
    let response = payload.fields.object("tool_response").text(&["llmContent"]).unwrap_or_default();
    let questions = words::questions(&payload.tool_input);
    let answered = questions.iter().filter_map(|asked| {
        let (_, rest) = response.split_once(&format!("\n**{}**: ", asked.text(&["header"])?))?;
        words::answer(words::question(asked), rest.split("\n**").next()?)
    });
    answered.collect()
}

pub(super) fn approval(payload: &Payload<'_>) -> Option<HookEvent> {
    let shown = payload.fields.object("tool_response").object("returnDisplay");
    let is_approved = shown.text(&["message"])?.starts_with("User approved");
    words::approval(&shown.text(&["plan"]).filter(|_| is_approved && !payload.is_from_subagent())?)
}
