//! The commands with which a person can move a task on.

use donegate_domain::review::{Finding, GateReport, GateRule, ReviewTarget, Source};
use donegate_domain::task::{Gate, Hold, Status, Task};
use donegate_domain::{TaskId, text};
use serde::Serialize;

/// A command to paste. A reason is left empty, so it is refused until the person gives one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SuggestedCommand {
    pub purpose: &'static str,
    pub command: String,
}

impl SuggestedCommand {
    fn new(purpose: &'static str, verb: &str, task: &TaskId, what: Option<&str>) -> Self {
        let words = [unique_prefix(task)].into_iter().chain(what);
        let has_dash = words.clone().any(|word| word.starts_with('-'));
        let words = words.map(text::shell_word).collect::<Vec<_>>().join(" ");
        let command = match has_dash {
            true => format!("donegate {verb} --reason \"\" -- {words}"),
            false => format!("donegate {verb} {words} --reason \"\""),
        };
        Self { purpose, command }
    }

    /// The answer to an agent's question, or to a run that gave up.
    pub fn answering(task: &TaskId) -> Self {
        Self::new("Answer the agent", "resolve", task, None)
    }

    /// The ways to settle a task's owed work.
    pub fn settling(task: &Task) -> Vec<Self> {
        let id = text::shell_word(unique_prefix(&task.id));
        let dash = if id.starts_with('-') { "-- " } else { "" };
        let drop = |purpose, flag| Self {
            purpose,
            command: format!("donegate task drop {flag} {dash}{id}"),
        };
        let target =
            if task.status.is_closed() { ReviewTarget::Worktree } else { task.review_target() };
        vec![
            Self { purpose: "Have it reviewed", command: target.command() },
            drop("Take it out", "--revert"),
            drop("Keep it as your own", "--keep"),
        ]
    }

    /// The waiver of one finding, unless only a fix can clear it.
    pub fn waiving(task: &TaskId, finding: &Finding) -> Option<Self> {
        let purpose = match (finding.source, finding.gate_rule()) {
            (Source::Scan | Source::Advisor, _) | (Source::Gate, Some(GateRule::Rubric)) => {
                "Waive this finding"
            }
            (Source::Check, _) => "Waive this check",
            (Source::Gate, Some(GateRule::ProtectedFile)) => "Accept this change",
            (Source::Gate, Some(GateRule::QaRequired)) => "Go without QA",
            (Source::Gate, _) => return None,
        };
        Some(Self::new(purpose, "waive", task, Some(&finding.id)))
    }
}

/// Twelve digits stay unique in a store of millions; another tool's id may differ only at its end.
fn unique_prefix(task: &TaskId) -> &str {
    let id = task.as_str();
    let is_ours = id.len() == TaskId::DIGITS
        && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    if is_ours { &id[..12] } else { id }
}

/// A command of donegate's, made to use the store that was named to this process.
pub fn in_store(command: &str, store: Option<&str>) -> String {
    match (command.strip_prefix("donegate "), store) {
        (Some(rest), Some(store)) => format!("donegate --store {} {rest}", text::shell_word(store)),
        _ => command.into(),
    }
}

/// What lifts the hold, or else what answers a rejection.
pub fn for_report(report: &GateReport) -> Vec<SuggestedCommand> {
    let Some(task) = report.task.as_ref().filter(|_| !report.status.is_some_and(Status::is_closed))
    else {
        return Vec::new();
    };
    let is_referred = report.hold == Some(Hold::Person) && report.verdict.is_none();
    let referrals =
        report.findings.iter().filter(|finding| is_referred && finding.source == Source::Gate);
    let mut suggested_commands: Vec<SuggestedCommand> =
        referrals.filter_map(|finding| SuggestedCommand::waiving(task, finding)).collect();
    if suggested_commands.is_empty() && (report.hold.is_some() || report.gate == Gate::Failed) {
        suggested_commands.push(SuggestedCommand::new("Answer the advisor", "resolve", task, None));
    }
    suggested_commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_holds_any_name_as_one_word() {
        let finding = Finding { id: "-a $(b); c".into(), ..Finding::new(Source::Check, "") };
        let suggestion = SuggestedCommand::waiving(&TaskId::new("their 'id'"), &finding).unwrap();
        let words = shlex::split(&suggestion.command).unwrap();
        assert_eq!(words, ["donegate", "waive", "--reason", "", "--", "their 'id'", "-a $(b); c"]);
    }
}
