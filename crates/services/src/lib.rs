//! The use cases, each a struct that holds only what it uses. They know the domain and the ports, and no adapter.

#[macro_use]
mod wiring;

mod advice;
mod checks;
mod conversations;
mod delivery;
mod finder;
mod hooks;
mod launch;
mod local;
mod owed;
mod pause;
mod policies;
mod reports;
mod review;
mod run;
mod scan;
mod secrets;
mod setup;
mod stores;
mod tasks;
#[cfg(test)]
mod tests;

pub use advice::consult::{Consultations, Guidance, Question};
pub use checks::command::{CheckReport, Checks};
pub use conversations::task::CONVERSATION_VARIABLE;
pub use delivery::{Delivery, DeliveryMode, Dispatcher};
pub use donegate_domain::task::Draft;
pub use hooks::{Hooks, Repeats, ToolWatch, answer_in};
pub use local::SharedState;
pub use pause::Pauses;
pub use reports::{
    Catch, Column, Diff, Excerpt, Excuse, Fixed, Graph, Group, Link, Listing, Need, Node, Overview,
    Report, Reports, SharedConcern, Spot, TaskDetail, Waiting,
};
pub use review::record::{OutsideReview, read_outside_review};
pub use review::{ReviewRequest, Reviews};
pub use run::jobs::{Jobs, Preparation, Visit, WireIn};
pub use run::parallel::{Crew, ParallelRun, Worker};
pub use run::serial::Pipeline;
pub use run::{Finished, Halt, MAX_ATTEMPTS, Run, Runs, Stage, Watcher};
pub use scan::{Scan, Scanned};
pub use secrets::trace_sources;
pub use setup::doctor::Doctor;
pub use setup::local_trial::LocalTrial;
pub use setup::{Initializer, Setup};
pub use stores::{Adoption, Adoptions, Copied, Verified, copy_store, create_store, verify_store};
pub use tasks::decisions::Decisions;
pub use tasks::dropping::{Dropped, Drops, Leftover};
pub use tasks::lifecycle::{Lifecycle, Listed, StartOptions};
pub use tasks::planning::{Imported, Planning, Previewed};
pub use tasks::status::Statuses;
pub use tasks::store::Logged;
pub use wiring::{Ports, Wired};
