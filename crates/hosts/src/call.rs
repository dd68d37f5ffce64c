//! One call of the hook: what happened, and the way to answer it.

use std::path::Path;

use donegate_domain::conversation::{Answer, HookEvent};
use donegate_domain::{Digest, Result};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::host::{Host, Setup};
use crate::hosts;
use crate::payload::Payload;
use crate::site::User;

/// Events that a person may have sent to the gate by hand, or that it reads only at times.
const UNUSED_EVENTS: &[&str] = &[
    "beforeSubmitPrompt",
    "ConfigChange",
    "Notification",
    "PostToolUseFailure",
    "PreCompact",
    "SessionEnd",
];

pub struct HookCall<'a> {
    host: &'static dyn Host,
    payload: Payload<'a>,
    /// In order; none for an event that the gate has no use for.
    pub events: Vec<HookEvent>,
    /// The same in each call for one event, where the host may make several and only the first must count.
    pub identity: Option<Digest>,
}

impl<'a> HookCall<'a> {
    /// Reads what came through the hook line of `setup`.
    ///
    /// Hosts take up each other's names for tools and wake-ups, so those of all are known in each.
    pub fn read(setup: &Setup, json: &'a RawValue, user: &'a User<'a>) -> Result<Self> {
        let payload =
            Payload::read(json, user, |name| hosts::ALL.iter().find_map(|host| host.tool(name)))?;
        let host = hosts::sender(setup, &payload);
        let mut events = host.read(&payload);
        if events.iter().any(is_machine_prompt) {
            events.clear();
        }
        // Each call before a tool is answered, or the second of two like calls would get past a denial.
        let counts_once = !matches!(events.first(), None | Some(HookEvent::BeforeTool(_)));
        let identity = (counts_once && host.may_repeat(&payload)).then(|| Digest::of([json.get()]));
        Ok(Self { host, payload, events, identity })
    }

    /// The event's name, if this version has never heard of it.
    pub fn unknown_event(&self) -> Option<&str> {
        let event = self.payload.event.as_str();
        let mut known =
            hosts::setups().flat_map(Setup::all_events).chain(UNUSED_EVENTS.iter().copied());
        let is_known =
            !self.events.is_empty() || known.any(|name| name.eq_ignore_ascii_case(event));
        (!is_known).then_some(event)
    }

    pub fn conversation(&self) -> &str {
        &self.payload.conversation
    }

    pub fn folder(&self) -> &Path {
        &self.payload.folder
    }

    pub fn phrase(&self, answer: &Answer) -> Value {
        self.host.phrase(&self.payload, answer)
    }
}

fn is_machine_prompt(event: &HookEvent) -> bool {
    let HookEvent::Prompt(prompt) = event else { return false };
    let mut openings = hosts::ALL.iter().flat_map(|host| host.machine_prompts());
    openings.any(|opening| prompt.trim_start().starts_with(opening))
}
