//! A verdict on one tree, with everything it rests on.

pub mod checkpoint;
pub mod claim;
mod explanation;
mod finding;
pub mod judge;
pub mod obstacle;
mod report;
pub mod rubric;
mod subject;
mod verdict;

pub use explanation::{NextStep, Note, Reason, ReviewTarget};
pub use finding::{Confidence, Finding, Gap, GateRule, Source};
pub use judge::Opinion;
pub use report::{GateReport, Outcome};
pub use rubric::{Axes, Axis};
pub use subject::Subject;
pub use verdict::{Route, Verdict};

use serde::{Deserialize, Serialize};

use crate::check::CheckResult;
use crate::task::Tier;
use crate::{CommitId, Digest, TreeId};

/// A reviewer's ruling on one criterion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CriterionRuling {
    /// The criterion's id, such as `C1`.
    pub id: String,
    /// What shows that it is met, or is not.
    pub evidence: String,
    /// Whether the change meets it.
    pub met: bool,
    /// The person's words that put it off, as the advisor quotes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deferred: Option<String>,
}

/// An advisor's ruling on a scan finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    /// The finding's id, such as `F1`.
    pub finding: String,
    /// The reason for the ruling.
    pub why: String,
    /// Whether the task calls for what looks like a shortcut.
    pub justified: bool,
}

/// A verdict and its reasons, as a reviewer gave them. It counts for nothing until it is an [`Opinion`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// What the reviewer concluded.
    pub verdict: Verdict,
    /// For REPLAN, where the task goes.
    pub route: Option<Route>,
    /// `Some` when the reply is in the rubric's JSON form, which must rule on every criterion and high scan finding.
    pub criteria: Option<Vec<CriterionRuling>>,
    /// On the scan's findings.
    pub rulings: Vec<Ruling>,
    /// What stands in the way of an approval.
    pub findings: Vec<Finding>,
    /// None where the reviewer gave no scores.
    pub axes: Option<Axes>,
    /// The evidence that the verdict rests on.
    pub citation: Option<String>,
}

impl Reply {
    /// A verdict with no reasons.
    pub fn bare(verdict: Verdict) -> Self {
        Self {
            verdict,
            route: None,
            criteria: None,
            rulings: vec![],
            findings: vec![],
            axes: None,
            citation: None,
        }
    }
}

/// The tokens that a provider counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Sent to the model.
    pub input_tokens: u64,
    /// Written by the model.
    pub output_tokens: u64,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}

/// Who answered, what was sent, and what came back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AdvisorRecord {
    /// The advisor's `kind` in the policy.
    pub kind: String,
    /// The model that answered, or an outside reviewer's name.
    pub model: Option<String>,
    /// A caveat that every output shows, such as "relayed" or "simulated advisor checkpoint".
    pub label: Option<String>,
    /// The rubric's id.
    pub rubric: String,
    /// Of the instructions that the advisor was given.
    pub rubric_hash: Option<Digest>,
    /// What was sent besides the prompt, such as the temperature.
    pub parameters: serde_json::Map<String, serde_json::Value>,
    /// How often the advisor was asked.
    pub calls: u32,
    /// Summed over the calls.
    pub usage: Usage,
    /// The advisor reported no tokens for some call, so that call's were worked out from its length.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub usage_estimated: bool,
    /// The last call's reply, with secrets masked.
    pub raw_reply: String,
    /// The replies to the calls before the last, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_replies: Vec<String>,
    /// The advisors that were tried first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outages: Vec<Outage>,
}

impl AdvisorRecord {
    /// Every call's reply, in order.
    pub fn replies(&self) -> impl Iterator<Item = &String> {
        self.earlier_replies.iter().chain([&self.raw_reply]).filter(|reply| !reply.is_empty())
    }
}

/// Why an advisor gave no reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outage {
    /// Its kind, with its model or command.
    pub advisor: String,
    /// The provider's own reason.
    pub cause: String,
    /// What would bring it back.
    pub next: Option<String>,
}

crate::worded! {
    /// What decided a review.
    Judge {
        /// A red check, before any advisor was asked.
        Checks = "checks",
        /// The built-in advisor: checks and scan only.
        Evidence = "evidence",
        /// A model, a program or an outside reviewer.
        Advisor = "advisor",
    }
}

/// A verdict on one tree, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The tree that was judged.
    pub tree: TreeId,
    /// The tree that the change was measured from.
    pub base: TreeId,
    /// The commit that was checked out.
    pub head: Option<CommitId>,
    /// The revision of the requirements that was judged.
    pub revision: u32,
    /// See `Subject::key`.
    pub key: Digest,
    /// How much verification the change got.
    pub tier: Tier,
    /// What decided.
    pub judge: Judge,
    /// The verdict and its reasons.
    pub opinion: Opinion,
    /// None where no advisor was asked.
    pub advisor: Option<AdvisorRecord>,
    /// What each check proved.
    pub checks: Vec<CheckResult>,
    /// How many files differ between `base` and `tree`.
    pub files_changed: usize,
    /// A stored advisor verdict given again. It counts for nothing.
    pub replayed: bool,
    /// All that is missing is what the person put off. It spends no round, and the gate stays open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checkpoint: bool,
    /// The policy's limit on advisor rejections.
    pub max_rounds: u32,
    /// How long the review took.
    pub millis: u64,
}

impl Review {
    /// The verdict that counts.
    pub fn verdict(&self) -> Verdict {
        self.opinion.verdict
    }

    /// Whether it closes the gate on its tree.
    pub fn rejects(&self) -> bool {
        !self.verdict().approves() && !self.checkpoint
    }

    /// Neither a checkpoint, a replay, nor the checks or the evidence saying the same of the same tree again.
    pub fn is_new_after(&self, last: Option<&Self>) -> bool {
        let repeats = |last: &Self| {
            (&last.tree, last.judge, last.verdict()) == (&self.tree, self.judge, self.verdict())
        };
        !self.replayed
            && !self.checkpoint
            && (self.judge == Judge::Advisor || !last.is_some_and(repeats))
    }

    /// The model, reviewer or advisor kind that gave the verdict; for red checks, the gate itself.
    pub fn verifier(&self) -> &str {
        self.advisor
            .as_ref()
            .map_or("donegate", |advisor| advisor.model.as_ref().unwrap_or(&advisor.kind))
    }

    /// The reason, with any caveat on who gave the verdict.
    pub fn labelled_reason(&self) -> String {
        let label = self.advisor.as_ref().and_then(|advisor| advisor.label.as_ref());
        self.reason() + &label.map(|label| format!(" [{label}]")).unwrap_or_default()
    }

    /// One line on why the verdict is what it is.
    pub fn reason(&self) -> String {
        let mut red = self
            .checks
            .iter()
            .filter(|check| check.status == crate::check::CheckState::Failed)
            .peekable();
        let reason = if red.peek().is_some() {
            crate::text::list(red.map(|check| format!("{} ({})", check.name, check.summary)), 3)
                + " did not pass"
        } else {
            let objection = self.opinion.findings.first().filter(|_| !self.verdict().approves());
            let reason =
                objection.map(|finding| &finding.problem).or(self.opinion.citation.as_ref());
            reason.map_or("the reviewer gave no reason", String::as_str).to_owned()
        };
        crate::text::shorten(reason.lines().next().unwrap_or_default(), 300).into_owned()
    }
}
