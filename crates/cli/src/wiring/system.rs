//! The process's environment.

use std::ffi::OsString;

use donegate_domain::TaskId;
use donegate_domain::actor::Actor;
use donegate_ports::Environment;
use donegate_services::CONVERSATION_VARIABLE;

pub struct System;

impl Environment for System {
    fn variable(&self, name: &str) -> Option<String> {
        let from_host = || donegate_hosts::conversation(&variable);
        variable(name).or_else(|| (name == CONVERSATION_VARIABLE).then(from_host)?)
    }

    fn variables(&self) -> Vec<(String, String)> {
        let as_text = |(name, value): (OsString, OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        std::env::vars_os().filter_map(as_text).collect()
    }

    fn new_task_id(&self) -> TaskId {
        TaskId::new(uuid::Uuid::new_v4().simple().to_string())
    }
}

/// An empty variable is none, and so is a placeholder that a host passed on from its settings unfilled.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty() && *value != format!("${{{name}:-}}"))
}

pub fn actor() -> Actor {
    donegate_hosts::actor(&variable)
}
