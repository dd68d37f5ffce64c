//! Commits and branches: where work began, whose it is, and which repository this is.

pub mod base;
mod branch;
pub mod identity;
mod local_policy;
pub mod new_commits;
pub mod provenance;
