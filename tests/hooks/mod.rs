//! Conversations in agent hosts.

mod checkpoints;
mod controls;
mod faults;
mod hosts;
mod lines;
mod owed;
mod pushes;
pub mod roles;
mod setup;
mod turns;
mod words;
mod work;
