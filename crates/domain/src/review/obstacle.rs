//! What keeps approved work off the branch, and is for its agent to mend.

use crate::check::CheckResult;
use crate::review::{Finding, GateRule, Opinion, judge};
use crate::{CommitId, Result, text};

/// An agent's line that starts with this gives its commit a subject other than the task's title.
const SUBJECT: &str = "COMMIT:";

/// One reason why approved work goes back to its agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This file conflicts with what has landed. The commit has the task's own version.
    Conflict(String, CommitId),
    /// With the work, and not without it, `setup` fails for this cause.
    Setup(String),
    /// A commit hook refused the work, and said this.
    CommitHook(String),
}

/// GAPS if there is any obstacle, or any of the checks on the commit that was to land is red.
pub fn rejection(obstacles: &[Obstacle], checks: &[CheckResult]) -> Result<Option<Opinion>> {
    let mut findings: Vec<Finding> = obstacles.iter().map(Obstacle::finding).collect();
    let red = judge::by_checks(checks, &[])?;
    findings.extend(red.iter().map(|_| {
        let problem =
            "the checks fail beside work that has landed, or without the files that git ignores";
        finding(
            problem.into(),
            "the worktree is now as the branch would be: make it pass, and keep what has landed"
                .into(),
        )
    }));
    Finding::number(&mut findings, 'L');
    findings.extend(red.iter().flat_map(|red| red.findings.clone()));
    Ok((!findings.is_empty()).then(|| judge::rejection(findings, &[])))
}

/// The subject that an agent has asked for in its account of the work.
pub fn subject_in(account: &str) -> Option<String> {
    let subject = account.lines().rev().find_map(|line| line.trim().strip_prefix(SUBJECT))?;
    Some(text::headline(subject)).filter(|subject| !subject.is_empty())
}

impl Obstacle {
    fn finding(&self) -> Finding {
        match self {
            Self::Conflict(path, own) => Finding {
                file: Some(path.clone()),
                ..finding(
                    format!("{path} conflicts with work that has landed"),
                    format!(
                        "keep what both changes meant, and remove the conflict markers. A binary or deleted file has \
                         none: your version is in commit {}, and the other in HEAD",
                        own.short()
                    ),
                )
            },
            Self::Setup(cause) => Finding {
                evidence: Some(cause.clone()),
                ..finding(
                    "the work cannot be installed in a new worktree".into(),
                    "mend its manifests and lock files".into(),
                )
            },
            Self::CommitHook(said) => Finding {
                evidence: Some(said.clone()),
                ..finding(
                    "a commit hook refuses the work".into(),
                    format!(
                        "mend what it reports. If it wants another message, print a line \"{SUBJECT} the subject\""
                    ),
                )
            },
        }
    }
}

fn finding(problem: String, fix: String) -> Finding {
    Finding { fix: Some(fix), ..Finding::of_gate(GateRule::Landing, problem) }
}
