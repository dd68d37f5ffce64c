//! What the services need from outside. Each trait's doc comments are its contract.

#![warn(missing_docs)]

mod advisor;
mod agent;
mod candidate;
mod checks;
#[cfg(feature = "conformance")]
pub mod conformance;
mod jobs;
mod notifier;
mod store;
mod store_fault;
mod surroundings;
mod syntax;
mod workspace;

pub use advisor::*;
pub use agent::*;
pub use candidate::*;
pub use checks::*;
pub use jobs::*;
pub use notifier::*;
pub use store::*;
pub use store_fault::*;
pub use surroundings::*;
pub use syntax::*;
pub use workspace::*;
