//! Plans, runs and escalations.

mod escalation;
mod handover;
mod jobs;
mod landing;
mod planning;
mod remote;
pub mod run;
