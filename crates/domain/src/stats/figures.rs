//! What a project's tallies add up to.

use std::collections::BTreeMap;

use jiff::Span;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

use crate::stats::{Cost, Decision, Mark, Measure, Tally};
use crate::{Error, Result, Timestamp, text};

/// The first day that a report covers, in UTC. Tallies know nothing finer than a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Since(pub Date);

impl Since {
    /// Reads a date, a moment, or a span back from `now`.
    pub fn parse(words: &str, now: Timestamp) -> Result<Self> {
        let words = words.trim();
        let back = || {
            let span: Span = words.to_lowercase().parse().ok()?;
            Some(Offset::UTC.to_datetime(now).checked_sub(span.abs()).ok()?.date())
        };
        let day = words.parse().ok().map(Tally::day_of).or_else(|| words.parse().ok());
        day.or_else(back).map(Self).ok_or_else(|| {
            Error::usage(format!(
                "--since `{}` is neither a date nor a span",
                text::headline(words)
            ))
            .next("write a date such as 2026-03-31, or a span such as 7d, 2w or 3mo")
        })
    }

    /// The day's first moment.
    pub fn start(self) -> Timestamp {
        let beyond = if self.0.year() < 0 { Timestamp::MIN } else { Timestamp::MAX };
        Offset::UTC.to_timestamp(self.0.into()).unwrap_or(beyond)
    }
}

/// A project's totals over one period.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    /// Verdicts other than repeats.
    pub verdicts: BTreeMap<Mark, u64>,
    /// Tasks by their first verdict.
    pub first_verdicts: BTreeMap<Mark, u64>,
    /// From 0 to 1; none until a task has a verdict.
    pub first_pass_approval_rate: Option<f64>,
    /// Tasks by the number of reviews up to their first approval.
    pub rounds_to_approval: BTreeMap<u64, u64>,
    /// None until a task is approved.
    pub mean_rounds_to_approval: Option<f64>,
    /// Trees that a person passed.
    pub overrides: u64,
    /// Things that a person excused.
    pub waivers: u64,
    /// Answers that a person gave with `resolve`.
    pub resolutions: u64,
    /// Reviews that could not judge.
    pub outages: u64,
    /// What the reviews cost.
    #[serde(flatten)]
    pub spent: Spent,
}

/// What reviews and consultations cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Spent {
    /// The time spent in reviews.
    pub millis: u64,
    /// Sent to advisors, by their own count.
    pub input_tokens: u64,
    /// Written by advisors, by their own count.
    pub output_tokens: u64,
    /// Sent to advisors that gave no count.
    pub estimated_input_tokens: u64,
    /// Written by advisors that gave no count.
    pub estimated_output_tokens: u64,
}

impl Figures {
    /// The tallies that `of` reads.
    pub const MEASURES: [Measure; 5] = [
        Measure::Verdict,
        Measure::FirstVerdict,
        Measure::RoundsToApproval,
        Measure::Decision,
        Measure::Spent,
    ];

    /// Adds tallies up. Those that this version does not know are passed over.
    pub fn of(tallies: &[Tally]) -> Self {
        let mut figures = Self::default();
        for tally in tallies {
            if let Some(sum) = figures.sum_for(tally) {
                *sum = sum.saturating_add(tally.amount.unsigned_abs());
            }
        }
        let ratio = |part: f64, whole: u64| (whole > 0).then(|| part / whole as f64);
        let rounds = &figures.rounds_to_approval;
        let spent = rounds.iter().map(|(rounds, tasks)| *rounds as f64 * *tasks as f64).sum();
        figures.mean_rounds_to_approval = ratio(spent, rounds.values().sum());
        let first = &figures.first_verdicts;
        figures.first_pass_approval_rate = ratio(approvals(first) as f64, first.values().sum());
        figures
    }

    fn sum_for(&mut self, tally: &Tally) -> Option<&mut u64> {
        Some(match (tally.measure, tally.name.as_str()) {
            (Measure::Verdict, mark) => self.verdicts.entry(mark.parse().ok()?).or_default(),
            (Measure::FirstVerdict, mark) => {
                self.first_verdicts.entry(mark.parse().ok()?).or_default()
            }
            (Measure::RoundsToApproval, rounds) => {
                self.rounds_to_approval.entry(rounds.parse().ok()?).or_default()
            }
            (Measure::Decision, name) => match name.parse().ok()? {
                Decision::Override => &mut self.overrides,
                Decision::Waiver => &mut self.waivers,
                Decision::Resolution => &mut self.resolutions,
            },
            (Measure::Spent, name) => match name.parse().ok()? {
                Cost::Outages => &mut self.outages,
                Cost::Millis => &mut self.spent.millis,
                Cost::InputTokens => &mut self.spent.input_tokens,
                Cost::OutputTokens => &mut self.spent.output_tokens,
                Cost::EstimatedInputTokens => &mut self.spent.estimated_input_tokens,
                Cost::EstimatedOutputTokens => &mut self.spent.estimated_output_tokens,
            },
            _ => return None,
        })
    }
}

/// How many of these verdicts approve.
pub fn approvals(marks: &BTreeMap<Mark, u64>) -> u64 {
    [Mark::Approve, Mark::Simulated].iter().filter_map(|mark| marks.get(mark)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn since_takes_dates_moments_and_spans() {
        let now = "2026-03-31T10:00:00Z".parse().unwrap();
        for (words, day) in [
            ("7d", "2026-03-24"),
            (" 2W ", "2026-03-17"),
            ("1mo", "2026-02-28"),
            ("11h", "2026-03-30"),
            ("3 days ago", "2026-03-28"),
            ("2026-01-05", "2026-01-05"),
            ("2026-01-05T23:00:00-05:00", "2026-01-06"),
        ] {
            assert_eq!(Since::parse(words, now).unwrap().0.to_string(), day, "{words}");
        }
        for words in ["", "7", "soon", "2026-02-30", "19000y"] {
            assert!(Since::parse(words, now).is_err(), "{words}");
        }
    }

    #[test]
    fn rates_come_from_tasks() {
        let tally = |measure, name: &str, amount| Tally {
            day: Date::ZERO,
            measure,
            name: name.into(),
            amount,
        };
        let figures = Figures::of(&[
            tally(Measure::FirstVerdict, "APPROVE", 2),
            tally(Measure::FirstVerdict, Mark::Simulated.as_str(), 1),
            tally(Measure::FirstVerdict, "GAPS", 1),
            tally(Measure::RoundsToApproval, "1", 3),
            tally(Measure::RoundsToApproval, "5", 1),
        ]);
        assert_eq!(
            (figures.first_pass_approval_rate, figures.mean_rounds_to_approval),
            (Some(0.75), Some(2.0))
        );
        assert_eq!(Figures::of(&[]).first_pass_approval_rate, None);
    }
}
