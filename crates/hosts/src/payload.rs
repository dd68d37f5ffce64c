//! The one JSON object that a host writes to a hook.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use donegate_domain::conversation::ToolUse;
use donegate_domain::{Error, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::fields::Fields;
use crate::paths::MAX_FOLDER_BYTES;
use crate::site::User;
use crate::tools::{self, Tool};

const MAX_BYTES: u64 = 32 << 20;

/// Reads one value, and does not wait for the end of the input.
pub fn read_payload(input: impl Read) -> Result<Box<RawValue>> {
    let mut input = BufReader::new(input.take(MAX_BYTES));
    // Cursor on Windows sends a byte order mark.
    if input.fill_buf().is_ok_and(|bytes| bytes.starts_with(b"\xEF\xBB\xBF")) {
        input.consume(3);
    }
    let read = Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(&mut input));
    read.map_err(|error| match input.get_ref().limit() {
        0 => unreadable(&format!("it is over {} MiB", MAX_BYTES >> 20)),
        _ => unreadable(&error.to_string()),
    })
}

fn unreadable(why: &str) -> Error {
    Error::usage(format!("the host's input to the hook cannot be read: {why}"))
        .next("run `donegate review`; `donegate doctor` checks the hooks")
}

/// What every host's events have in common.
pub(crate) struct Payload<'a> {
    pub fields: Fields<'a>,
    /// The event's name as it was sent.
    pub event: String,
    /// That name in lower case.
    pub kind: String,
    pub conversation: String,
    pub folder: PathBuf,
    pub tool_name: String,
    pub tool_input: Fields<'a>,
    pub user: &'a User<'a>,
    tool: Option<Tool>,
}

impl<'a> Payload<'a> {
    pub fn read(
        json: &'a RawValue,
        user: &'a User<'a>,
        tool_named: impl Fn(&str) -> Option<Tool>,
    ) -> Result<Self> {
        let fields = Fields::of(json).ok_or_else(|| unreadable("it is not an event"))?;
        // Copilot CLI names every event but a subagent's start.
        let unnamed = || fields.has("agentName").then(|| "SubagentStart".into());
        let event = fields.text(&["hook_event_name", "hookEventName"]).or_else(unnamed);
        let event = event.ok_or_else(|| unreadable("it names no event"))?;
        let first_root = || fields.get::<Vec<String>>("workspace_roots")?.into_iter().next();
        let folder = fields.text(&["cwd"]).or_else(first_root).unwrap_or_else(|| ".".into());
        if folder.len() > MAX_FOLDER_BYTES {
            return Err(unreadable(&format!("its folder is over {MAX_FOLDER_BYTES} bytes")));
        }
        let ids = ["parent_conversation_id", "conversation_id", "session_id", "sessionId"];
        let mut conversation = fields.text(&ids);
        // In Copilot CLI a subagent has a session of its own.
        if conversation == fields.text(&["agent_id"]) {
            conversation = fields.text(&["parent_agent_id"]).or(conversation);
        }
        let tool_name = fields.text(&["tool_name"]).unwrap_or_default();
        Ok(Self {
            kind: event.to_ascii_lowercase(),
            event,
            conversation: conversation.unwrap_or_default().trim().to_owned(),
            folder: std::path::absolute(&folder).unwrap_or_else(|_| folder.into()),
            tool: tool_named(&tool_name),
            tool_name,
            tool_input: fields.object("tool_input"),
            fields,
            user,
        })
    }

    /// The first of these fields that holds any text; empty if none does.
    pub fn text(&self, names: &[&str]) -> String {
        self.fields.text(names).unwrap_or_default()
    }

    pub fn is_from_subagent(&self) -> bool {
        self.fields.text(&["agent_id"]).is_some()
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.fields.text(&["transcript_path"]).map(PathBuf::from)
    }

    pub fn tool_use(&self) -> ToolUse {
        tools::read(self.tool, self)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn endless_input_is_refused_at_the_limit() {
        let error = super::read_payload(std::io::repeat(b' ')).unwrap_err();
        assert!(error.cause.contains("over 32 MiB"), "{error:?}");
    }
}
