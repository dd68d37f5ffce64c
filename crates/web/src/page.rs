//! What all pages share, and the words and colours that templates ask for.

use askama::Template;
use donegate_domain::check::CheckState;
use donegate_domain::task::{EventKind, Gate, Hold, Status, Summary};
use donegate_domain::{Error, Timestamp, text};
use donegate_render::{narration, numbers, suggestion};
use donegate_services::Need;

use crate::page;

/// What the terminal calls a review that ended with no verdict.
const OUTAGE: &str = "could not judge";
const LONGEST_LINE: usize = 300;
const LONGEST_PROSE: usize = 2_000;
const LONGEST_OUTPUT: usize = 12_000;
// In minutes.
const DAY: i64 = 24 * 60;
const TWO_DAYS: i64 = 2 * DAY;
const MONTH: i64 = 30 * DAY;

pub struct Frame {
    pub project: String,
    pub now: Timestamp,
    /// The store that the server was told to use.
    pub store: Option<String>,
}

#[derive(Template)]
#[template(path = "problem.html")]
pub struct ProblemPage {
    pub frame: Frame,
    pub heading: &'static str,
    pub error: Error,
    /// The page will come back once the cause is gone.
    pub is_temporary: bool,
}

impl Frame {
    pub fn command(&self, line: &str) -> String {
        suggestion::in_store(line, self.store.as_deref())
    }

    /// The gate's own advice, whose commands a person may copy too.
    pub fn advice(&self, words: &str) -> String {
        let part = |(part, is_code): (&str, bool)| {
            if is_code { format!("`{}`", self.command(part)) } else { part.into() }
        };
        text::code_spans(words).into_iter().map(part).collect()
    }

    pub fn ago(&self, at: &Timestamp) -> String {
        match self.now.duration_since(*at).as_mins() {
            ..1 => "just now".into(),
            minutes @ 1..60 => format!("{minutes} min ago"),
            minutes @ 60..TWO_DAYS => format!("{} h ago", minutes / 60),
            minutes @ TWO_DAYS..MONTH => format!("{} days ago", minutes / DAY),
            _ => at.strftime("%Y-%m-%d").to_string(),
        }
    }
}

pub fn line(words: &str) -> String {
    text::shorten(words, LONGEST_LINE).into_owned()
}

pub fn output(words: &str) -> String {
    text::shorten(words.trim_end(), LONGEST_OUTPUT).into_owned()
}

/// Each part with whether it is code.
pub fn prose(words: &str) -> Vec<(String, bool)> {
    let words = text::shorten(words, LONGEST_PROSE);
    text::code_spans(&words).into_iter().map(|(part, is_code)| (part.to_owned(), is_code)).collect()
}

pub fn number(number: &u64) -> String {
    numbers::thousands(*number)
}

/// The CSS class that is named after a variant.
pub fn class(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

pub fn gate_tone(gate: &Gate) -> &'static str {
    match gate {
        Gate::Passed => "good",
        Gate::Failed => "bad",
        Gate::Open => "plain",
    }
}

pub fn check_tone(state: &CheckState) -> &'static str {
    match state {
        CheckState::Passed => "good",
        CheckState::Failed => "bad",
        CheckState::Flaky | CheckState::Unavailable => "warn",
        CheckState::Skipped => "plain",
    }
}

pub fn event_tone(event: &EventKind) -> &'static str {
    match event {
        EventKind::Reviewed(review) if review.checkpoint => "plain",
        EventKind::Reviewed(review) if review.rejects() => "bad",
        EventKind::Reviewed(_) | EventKind::Finished { .. } => "good",
        EventKind::Unjudged(_) => "warn",
        EventKind::Referred { .. }
        | EventKind::Resolved { .. }
        | EventKind::Waived { .. }
        | EventKind::Overridden { .. } => "person",
        _ => "plain",
    }
}

pub fn task_tone(task: &Summary) -> &'static str {
    match task.hold {
        Some(_) => "person",
        None if task.could_not_be_judged() => "warn",
        None if task.status == Status::Dropped => "plain",
        None => gate_tone(&task.gate),
    }
}

pub fn event_word(event: &EventKind) -> &'static str {
    match event {
        EventKind::Unjudged(_) => OUTAGE,
        _ => narration::describe(event).0,
    }
}

pub fn waiting_words(total: &u64) -> String {
    match total {
        0 => "Nothing needs a person".into(),
        1 => "1 task needs a person".into(),
        many => format!("{} tasks need a person", number(many)),
    }
}

pub fn need_words(need: &Need) -> &'static str {
    match need {
        Need::Decision => hold_words(&Hold::Person),
        Need::Plan => hold_words(&Hold::Replan),
        Need::Answer => "needs an answer",
        Need::Reply => "needs a reply in its conversation",
        Need::Review => "owed work",
    }
}

pub fn hold_words(hold: &Hold) -> &'static str {
    match hold {
        Hold::Person => "needs a person",
        Hold::Replan => "needs a new plan",
    }
}

pub fn status_words(status: &Status) -> String {
    status.as_str().replace('_', " ")
}

/// Where a task stands, in a few words.
pub fn state(task: &Summary) -> String {
    match (&task.hold, task.verdict) {
        (Some(hold), _) => hold_words(hold).into(),
        _ if task.could_not_be_judged() => OUTAGE.into(),
        (_, Some(verdict)) if task.gate == Gate::Failed && task.status != Status::Dropped => {
            verdict.to_string()
        }
        _ if task.gate == Gate::Passed && task.verdict.is_none() => {
            format!("{}, overridden", status_words(&task.status))
        }
        _ if task.gate == Gate::Open && task.status == Status::Done => {
            "imported, unverified".into()
        }
        _ => status_words(&task.status),
    }
}
