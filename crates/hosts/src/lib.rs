//! What each agent host says and expects. This crate translates; the rules of a turn are the domain's.
//!
//! Each host is a module in `hosts/`, behind the trait in `host.rs`.

mod call;
mod definitions;
mod events;
mod fields;
mod harmless;
mod health;
mod host;
mod hosts;
mod install;
mod line;
mod lookup;
mod markers;
mod paths;
mod payload;
mod places;
mod settings;
mod shell;
mod site;
mod tools;
mod trust;
mod words;

pub use call::HookCall;
pub use events::harmless_answer;
pub use harmless::leaves_gate_alone;
pub use host::Setup;
pub use hosts::{explain_sandbox, host_files, project_folder, setup_named, setups};
pub use install::{Edit, Plan, Scope};
pub use markers::{Role, actor, conversation, role};
pub use payload::read_payload;
pub use site::{Site, User, Variables};
