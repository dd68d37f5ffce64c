//! A project's figures in words.

use std::collections::BTreeMap;

use donegate_domain::review::judge::SIMULATED_LABEL;
use donegate_domain::stats::{Figures, Mark, Spent, approvals};

use crate::numbers::{duration, thousands};

/// One figure in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figure {
    pub name: &'static str,
    pub value: String,
    pub detail: String,
}

pub fn in_words(figures: &Figures) -> [Figure; 6] {
    let figure = |name, value, detail| Figure { name, value, detail };
    let or_dash = |value: Option<String>| value.unwrap_or_else(|| "–".into());
    let first = &figures.first_verdicts;
    let longest = figures.rounds_to_approval.keys().last();
    [
        figure(
            "First-pass approval",
            or_dash(figures.first_pass_approval_rate.map(|rate| format!("{:.0}%", rate * 100.0))),
            format!(
                "{} of {}{}",
                thousands(approvals(first)),
                some(first.values().sum(), "task"),
                simulated(first)
            ),
        ),
        figure(
            "Rounds to approval",
            or_dash(figures.mean_rounds_to_approval.map(|mean| format!("{mean:.1}"))),
            longest.map_or("no approval yet".into(), |most| format!("on average; {most} at most")),
        ),
        figure(
            "Verdicts",
            thousands(figures.verdicts.values().sum()),
            some(approvals(&figures.verdicts), "approval") + &simulated(&figures.verdicts),
        ),
        figure(
            "Overrides and waivers",
            thousands(figures.overrides + figures.waivers),
            format!("{}, {}", some(figures.overrides, "override"), some(figures.waivers, "waiver")),
        ),
        figure(
            "Time in review",
            duration(figures.spent.millis),
            format!("{} could not judge", some(figures.outages, "review")),
        ),
        figure("Advisor tokens", tokens(&figures.spent), token_detail(&figures.spent)),
    ]
}

/// One task's time and tokens: "41.0s in review, 18,800 tokens".
pub fn cost(spent: &Spent) -> String {
    let time = format!("{} in review", duration(spent.millis));
    match sum(token_counts(spent)) {
        0 => time,
        _ if estimated(spent) > 0 => format!("{time}, {} tokens (estimated)", tokens(spent)),
        _ => format!("{time}, {} tokens", tokens(spent)),
    }
}

fn tokens(spent: &Spent) -> String {
    let mark = if estimated(spent) > 0 { "~" } else { "" };
    format!("{mark}{}", compact(sum(token_counts(spent))))
}

fn token_detail(spent: &Spent) -> String {
    let [input, output] = token_counts(spent);
    let note = match estimated(spent) {
        0 => String::new(),
        all if all == sum([input, output]) => "; estimated".into(),
        part => format!("; {} estimated", compact(part)),
    };
    format!("{} in, {} out{note}", compact(input), compact(output))
}

/// In and out, with the estimates.
fn token_counts(spent: &Spent) -> [u64; 2] {
    [
        sum([spent.input_tokens, spent.estimated_input_tokens]),
        sum([spent.output_tokens, spent.estimated_output_tokens]),
    ]
}

fn estimated(spent: &Spent) -> u64 {
    sum([spent.estimated_input_tokens, spent.estimated_output_tokens])
}

fn sum([one, other]: [u64; 2]) -> u64 {
    one.saturating_add(other)
}

fn simulated(marks: &BTreeMap<Mark, u64>) -> String {
    let count = marks.get(&Mark::Simulated);
    count.map(|count| format!("; {} by {SIMULATED_LABEL}", thousands(*count))).unwrap_or_default()
}

fn some(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

fn compact(number: u64) -> String {
    match number {
        0..1_000_000 => thousands(number),
        1_000_000..1_000_000_000 => format!("{:.1}M", number as f64 / 1e6),
        _ => format!("{:.1}B", number as f64 / 1e9),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimated_tokens_count_and_are_marked() {
        let counted = Spent { input_tokens: 900, output_tokens: 100, ..Spent::default() };
        assert_eq!(cost(&counted), "0ms in review, 1,000 tokens");
        let spent = Spent { estimated_input_tokens: 500, ..counted };
        let [.., tokens] = in_words(&Figures { spent, ..Figures::default() });
        assert_eq!(
            (&*tokens.value, &*tokens.detail),
            ("~1,500", "1,400 in, 100 out; 500 estimated")
        );
    }

    #[test]
    fn simulated_approvals_are_named() {
        let first_verdicts = [(Mark::Approve, 2), (Mark::Simulated, 1), (Mark::Gaps, 1)].into();
        let [first_pass, ..] = in_words(&Figures { first_verdicts, ..Figures::default() });
        assert_eq!(first_pass.detail, "3 of 4 tasks; 1 by simulated advisor checkpoint");
    }
}
