//! Helpers that the tests share.

pub mod chat;
pub mod project;
pub mod runner;
