//! Commits and branches: where work began, whose it is, and which repository this is.

pub mod base;
pub mod branch;
pub mod identity;
mod local_policy;
pub mod new_commits;
pub mod provenance;
