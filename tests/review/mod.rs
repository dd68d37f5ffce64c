//! Checks, the scan, advisors and verdicts.

mod advisors;
mod approvals;
mod basics;
mod check_command;
mod checks;
mod decisions;
mod excerpts;
mod fallbacks;
mod false_green;
mod head;
mod ignored_source;
mod indirect;
mod limits;
mod litter;
mod loopholes;
mod need;
mod prompt;
mod pull_requests;
mod quick;
mod record;
mod repositories;
mod scan;
mod secrets;
mod subject;
mod verdicts;
