//! Daily counts that let a report cover a large store without reading its events.

mod caught;
mod figures;

pub use caught::{Fate, Followed};
pub use figures::{Figures, Since, Spent, approvals};

use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::review::{Judge, Review, Verdict};
use crate::task::{EventKind, Task};

/// Keeps an absurd figure from an advisor from overflowing a store's sum.
const LARGEST_AMOUNT: u64 = 1 << 40;

crate::worded! {
    /// What a tally counts. Its `name` tells the kinds apart.
    Measure {
        /// Verdicts other than repeats, by `Mark`.
        Verdict = "verdict",
        /// Tasks by the `Mark` of their first verdict.
        FirstVerdict = "first_verdict",
        /// Tasks by the number of reviews up to their first approval.
        RoundsToApproval = "rounds_to_approval",
        /// A person's decisions, by `Decision`.
        Decision = "decision",
        /// Overrides and waivers, by task id.
        Excused = "excused",
        /// What reviews cost, by `Cost`.
        Spent = "spent",
        /// Tasks that failed in a file.
        File = "file",
        /// Tasks that failed a check.
        Check = "check",
        /// Tasks that failed an axis.
        Axis = "axis",
        /// Tasks that took a shortcut, by rule.
        Shortcut = "shortcut",
    }
}

crate::worded! {
    /// A verdict as it is counted and shown: an approval that no advisor gave is kept apart.
    Mark {
        /// A reviewer's approval.
        Approve = "APPROVE",
        /// An approval on the checks and the scan alone.
        Simulated = "APPROVE (simulated advisor checkpoint)",
        /// `Verdict::Gaps`.
        Gaps = "GAPS",
        /// `Verdict::Correction`.
        Correction = "CORRECTION",
        /// `Verdict::Replan`.
        Replan = "REPLAN",
        /// `Verdict::Stop`.
        Stop = "STOP",
    }
}

crate::worded! {
    /// The names of `Measure::Decision`.
    Decision {
        /// A tree passed with no approval.
        Override = "override",
        /// One thing excused.
        Waiver = "waiver",
        /// An answer given with `resolve`.
        Resolution = "resolution",
    }
}

crate::worded! {
    /// The names of `Measure::Spent`.
    Cost {
        /// Reviews that could not judge.
        Outages = "outages",
        /// The time spent in reviews.
        Millis = "millis",
        /// Tokens sent to advisors.
        InputTokens = "input_tokens",
        /// Tokens written by advisors.
        OutputTokens = "output_tokens",
        /// As `InputTokens`, worked out from the length of a request where the advisor gave no count.
        EstimatedInputTokens = "estimated_input_tokens",
        /// As `OutputTokens`, worked out in that way.
        EstimatedOutputTokens = "estimated_output_tokens",
    }
}

impl Measure {
    /// What can become an architectural concern.
    pub const CONCERNS: [Self; 4] = [Self::File, Self::Check, Self::Axis, Self::Shortcut];
}

impl Review {
    /// How the verdict is counted.
    pub fn mark(&self) -> Mark {
        match self.verdict() {
            Verdict::Approve if self.judge == Judge::Evidence => Mark::Simulated,
            Verdict::Approve => Mark::Approve,
            Verdict::Gaps => Mark::Gaps,
            Verdict::Correction => Mark::Correction,
            Verdict::Replan => Mark::Replan,
            Verdict::Stop => Mark::Stop,
        }
    }
}

/// One day's count of one thing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// In UTC.
    pub day: Date,
    /// What is counted.
    pub measure: Measure,
    /// Which one of those: see each `Measure`.
    pub name: String,
    /// The count.
    pub amount: i64,
}

impl Tally {
    /// In UTC.
    pub fn day_of(moment: Timestamp) -> Date {
        Offset::UTC.to_datetime(moment).date()
    }
}

impl Task {
    /// What the events after the first `counted` add to the project's tallies.
    pub fn tallies(&self, counted: usize) -> Vec<Tally> {
        let mut tallies = Vec::new();
        let mut reviews = 0;
        let mut approved = false;
        let mut concerns = BTreeSet::new();
        let mut last = None;
        for (index, event) in self.history.iter().enumerate() {
            let mut add = |measure: Measure, name: &str, amount: u64| {
                if index >= counted && amount > 0 {
                    let day = Tally::day_of(event.at);
                    let amount = amount.min(LARGEST_AMOUNT) as i64;
                    tallies.push(Tally { day, measure, name: name.to_owned(), amount });
                }
            };
            let mut asked = None;
            match &event.kind {
                EventKind::Reviewed(review) => {
                    add(Measure::Spent, Cost::Millis.as_str(), review.millis);
                    for concern in review.concerns() {
                        let is_new = concerns.insert(concern.clone());
                        add(concern.measure, &concern.name, u64::from(is_new));
                    }
                    if review.is_new_after(last.replace(&**review)) {
                        reviews += 1;
                        let mark = review.mark().as_str();
                        let approves = review.verdict().approves();
                        add(Measure::Verdict, mark, 1);
                        add(Measure::FirstVerdict, mark, u64::from(reviews == 1));
                        let is_first_approval = u64::from(approves && !approved);
                        add(Measure::RoundsToApproval, &reviews.to_string(), is_first_approval);
                        approved |= approves;
                    }
                    asked = review.advisor.as_ref().filter(|_| !review.replayed);
                }
                EventKind::Consulted(consultation) => asked = Some(&consultation.advisor),
                EventKind::Unjudged(_) => add(Measure::Spent, Cost::Outages.as_str(), 1),
                EventKind::Overridden { .. } => {
                    add(Measure::Decision, Decision::Override.as_str(), 1)
                }
                EventKind::Waived { .. } => add(Measure::Decision, Decision::Waiver.as_str(), 1),
                EventKind::Resolved { .. } => {
                    add(Measure::Decision, Decision::Resolution.as_str(), 1)
                }
                _ => {}
            }
            add(Measure::Excused, self.id.as_str(), u64::from(event.kind.excuses()));
            if let Some(advisor) = asked {
                let (input, output) = if advisor.usage_estimated {
                    (Cost::EstimatedInputTokens, Cost::EstimatedOutputTokens)
                } else {
                    (Cost::InputTokens, Cost::OutputTokens)
                };
                add(Measure::Spent, input.as_str(), advisor.usage.input_tokens);
                add(Measure::Spent, output.as_str(), advisor.usage.output_tokens);
            }
        }
        tallies
    }
}

impl EventKind {
    /// A person let something through that the gate would not have.
    pub fn excuses(&self) -> bool {
        matches!(self, Self::Overridden { .. } | Self::Waived { .. })
    }
}
