//! The hosts. A new one is a module here, and a line in `ALL`.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod qwen;

pub use claude::project_folder;
pub use codex::explain_sandbox;
use donegate_domain::policy::{HostFiles, Policy};
use donegate_domain::{Error, Result};

use crate::host::{Host, Setup};
use crate::payload::Payload;

pub(crate) const ALL: [&dyn Host; 6] = [
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &cursor::Cursor,
    &copilot::Copilot,
    &qwen::Qwen,
];

/// The hosts that `init` sets up.
pub fn setups() -> impl Iterator<Item = &'static Setup> {
    ALL.into_iter().filter_map(Host::setup)
}

/// The files of all hosts that a change must not touch without a person.
pub fn host_files(policy: &Policy) -> HostFiles {
    let agent = policy.advisor.as_ref().and_then(|advisor| advisor.agent.as_deref());
    HostFiles {
        hooks: setups()
            .map(|setup| setup.settings_file)
            .chain([copilot::SETTINGS])
            .map(Into::into)
            .collect(),
        reviewer: setups().filter_map(|setup| Some(setup.agent_file(agent?))).collect(),
    }
}

/// The one of them that this word names, in any letter case.
pub fn setup_named(word: &str) -> Result<&'static Setup> {
    setups().find(|setup| setup.name.eq_ignore_ascii_case(word)).ok_or_else(|| {
        Error::usage(format!("`{word}` is not a host")).next(format!("name {}", choices()))
    })
}

/// Such as "claude, codex or gemini".
fn choices() -> String {
    let mut names: Vec<&str> = setups().map(|setup| setup.name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

/// Whether other hosts run this one's hooks too.
pub(crate) fn has_guests(setup: &Setup) -> bool {
    setup.name == claude::SETUP.name
}

/// The host that sent a payload to the hooks of this setup.
pub(crate) fn sender(setup: &Setup, payload: &Payload<'_>) -> &'static dyn Host {
    let guest = ALL.into_iter().find(|host| has_guests(setup) && host.sent_as_claude(payload));
    let owner = ALL.into_iter().find(|host| host.setup().is_some_and(|own| own.name == setup.name));
    guest.or(owner).expect("every setup is a host's")
}
