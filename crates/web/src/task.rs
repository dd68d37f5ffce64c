//! One task's page.

use std::collections::HashMap;

use askama::Template;
use donegate_domain::check::{CheckResult, CheckState};
use donegate_domain::escalation::{Audience, EscalationKind};
use donegate_domain::review::judge::SIMULATED_LABEL;
use donegate_domain::review::rubric::TOP_SCORE;
use donegate_domain::review::{
    AdvisorRecord, Axis, CriterionRuling, Finding, GateReport, Outcome, Review,
};
use donegate_domain::stats::Fate;
use donegate_domain::task::{Event, EventKind, Hold, Status};
use donegate_domain::{Timestamp, project, text};
use donegate_render::report::{self, Reader};
use donegate_render::suggestion::{self, SuggestedCommand};
use donegate_render::{narration, numbers};
use donegate_services::{Need, TaskDetail, Waiting};

use crate::diff;
use crate::page::{self, Frame};

/// Of findings, criteria, checks and events.
const SHOWN: usize = 100;
const LONGEST_MOMENT: usize = 160;

#[derive(Template)]
#[template(path = "task.html")]
pub struct TaskPage {
    frame: Frame,
    detail: TaskDetail,
    findings: Vec<Finding>,
    files: Vec<diff::File>,
    /// Those that changed after the round before.
    recent_files: Vec<diff::File>,
}

struct Moment {
    /// Its place in the history.
    number: usize,
    at: Timestamp,
    word: &'static str,
    detail: String,
    tone: &'static str,
    round: Option<usize>,
    caveat: Option<String>,
}

/// A finding of an earlier round, and what this round made of it.
struct Earlier<'a> {
    finding: &'a Finding,
    raised_in: usize,
    word: &'static str,
    tone: &'static str,
}

struct Judged<'a> {
    id: String,
    text: String,
    ruling: Option<&'a CriterionRuling>,
}

impl TaskPage {
    pub fn new(frame: Frame, detail: TaskDetail) -> Self {
        let findings = detail.round.iter().flat_map(|(_, event)| event.kind.findings());
        let mut findings: Vec<Finding> = findings.take(SHOWN).cloned().collect();
        let next = report::next(&detail.report, Reader::Page);
        for finding in &mut findings {
            finding.fix.take_if(|fix| Some(&*fix) == next.as_ref());
        }
        let files =
            detail.change.iter().flat_map(|change| diff::files(change, &findings)).collect();
        let recent = detail.since_previous.iter().flatten();
        let recent_files = recent.flat_map(|change| diff::files(change, &[])).collect();
        Self { frame, detail, findings, files, recent_files }
    }

    /// What a person is to give, where the task's gate does not say so itself.
    fn request(&self) -> Option<&Waiting> {
        self.detail.waiting.as_ref().filter(|one| matches!(one.needs, Need::Answer | Need::Review))
    }

    fn project(&self) -> &str {
        project::name(&self.detail.task.project)
    }

    fn could_not_judge(&self) -> bool {
        let report = &self.detail.report;
        let standing = report.tree.as_ref().and_then(|tree| self.detail.task.judgement(tree));
        self.detail.task.status == Status::InProgress
            && report.hold.is_none()
            && standing.is_some_and(|event| matches!(event.kind, EventKind::Unjudged(_)))
    }

    fn is_blocked(&self) -> bool {
        self.detail.task.status == Status::Pending && !self.detail.blockers.is_empty()
    }

    fn tone(&self) -> &'static str {
        let report = &self.detail.report;
        match report.hold {
            Some(_) => "person",
            None if self.could_not_judge() => "warn",
            None if self.is_blocked() => "bad",
            None => page::gate_tone(&report.gate),
        }
    }

    fn headline(&self) -> &'static str {
        let report = &self.detail.report;
        match (report.hold, report.outcome) {
            (Some(Hold::Person), _) => "NEEDS A PERSON",
            _ if self.could_not_judge() => {
                report::headline(&GateReport { outcome: Outcome::CouldNotJudge, ..report.clone() })
            }
            _ if self.is_blocked() => "BLOCKED",
            _ if self.detail.task.status == Status::Dropped => "DROPPED",
            (_, Outcome::NotPassed) if self.detail.round.is_none() => "NOT REVIEWED YET",
            _ => report::headline(report),
        }
    }

    fn notes(&self) -> Vec<String> {
        let notes = report::notes(&self.detail.report, Reader::Page);
        notes.iter().map(|note| self.frame.advice(note)).collect()
    }

    fn next(&self) -> Option<String> {
        report::next(&self.detail.report, Reader::Page).map(|next| self.frame.advice(&next))
    }

    /// The findings that stood when this round began. Fixed ones come first.
    fn earlier_findings(&self) -> Vec<Earlier<'_>> {
        let round = self.round();
        let mut followed = self.detail.task.followed_findings();
        followed.retain(|one| {
            one.raised_in < round && one.cleared.is_none_or(|(cleared_in, _)| cleared_in >= round)
        });
        let fate = |cleared: Option<(usize, Fate)>| {
            cleared.filter(|(at, _)| *at == round).map(|(_, fate)| fate)
        };
        followed.sort_by_key(|one| (fate(one.cleared).is_none(), fate(one.cleared)));
        let earlier = followed.into_iter().take(SHOWN).map(|one| {
            let is_repeated = self.findings.iter().any(|now| now.problem == one.finding.problem);
            let (word, tone) = match fate(one.cleared) {
                Some(fate @ Fate::Fixed) => (fate.as_str(), "good"),
                Some(fate) => (fate.as_str(), "person"),
                None if is_repeated => ("still open", "bad"),
                None => ("not rechecked", "plain"),
            };
            Earlier { finding: one.finding, raised_in: one.raised_in, word, tone }
        });
        earlier.collect()
    }

    fn event(&self) -> Option<&EventKind> {
        self.detail.round.as_ref().map(|(_, event)| &event.kind)
    }

    fn review(&self) -> Option<&Review> {
        self.event()?.review()
    }

    fn advisor(&self) -> Option<&AdvisorRecord> {
        self.review()?.advisor.as_ref()
    }

    fn round(&self) -> usize {
        self.detail.round.as_ref().map_or(0, |(number, _)| *number)
    }

    fn since_heading(&self) -> String {
        format!("What changed since round {}", self.round().saturating_sub(1))
    }

    fn rounds(&self) -> usize {
        self.detail.task.judgements().count()
    }

    fn checks(&self) -> Vec<&CheckResult> {
        let mut checks: Vec<&CheckResult> = match self.event() {
            Some(EventKind::Reviewed(review)) => review.checks.iter().collect(),
            Some(EventKind::Unjudged(unjudged)) => unjudged.checks.iter().collect(),
            _ => Vec::new(),
        };
        checks.sort_by_key(|check| check.status != CheckState::Failed);
        checks.truncate(SHOWN);
        checks
    }

    fn criteria(&self) -> Vec<Judged<'_>> {
        let rulings = self
            .review()
            .iter()
            .flat_map(|review| review.opinion.criteria.iter().flatten())
            .collect::<Vec<_>>();
        let rulings: HashMap<String, _> =
            rulings.into_iter().map(|ruling| (ruling.id.trim().to_uppercase(), ruling)).collect();
        let criteria = self.detail.task.requirements.criteria().into_iter().take(SHOWN);
        criteria
            .map(|criterion| Judged {
                ruling: rulings.get(&criterion.id).copied(),
                id: criterion.id,
                text: criterion.text,
            })
            .collect()
    }

    /// `waive` takes the findings of the latest round only.
    fn waiver(&self, finding: &Finding) -> Option<SuggestedCommand> {
        let task = &self.detail.task;
        let is_live = !task.status.is_closed()
            && self.detail.report.outcome != Outcome::Passed
            && self.round() == self.rounds();
        SuggestedCommand::waiving(&task.id, finding).filter(|suggestion| {
            is_live && !suggestion::for_report(&self.detail.report).contains(suggestion)
        })
    }

    fn finding(&self, place: &usize) -> &Finding {
        &self.findings[*place]
    }

    fn is_in_diff(&self, place: &usize) -> bool {
        self.files.iter().any(|file| {
            file.findings
                .iter()
                .chain(file.rows.iter().flat_map(|row| &row.findings))
                .any(|shown| shown == place)
        })
    }

    /// Newest first. Deliveries, and escalations that only repeat a round, are left to `donegate log`.
    fn timeline(&self) -> Vec<Moment> {
        let mut rounds = (1..=self.rounds()).rev();
        let history = &self.detail.task.history;
        let is_with_judgement = |at| self.detail.task.judgements().any(|event| event.at == at);
        let events = history.iter().enumerate().rev().filter(|(_, event)| match &event.kind {
            EventKind::Escalated(escalation) if escalation.kind == EscalationKind::NeedsPerson => {
                !is_with_judgement(event.at)
            }
            EventKind::Escalated(escalation) => {
                !matches!(escalation.to, Audience::User | Audience::Ledger)
            }
            kind => !matches!(kind, EventKind::Delivered { .. }),
        });
        let moment = |(number, Event { at, kind }): (usize, &Event)| {
            let (_, detail) = narration::describe(kind);
            Moment {
                number,
                at: *at,
                word: page::event_word(kind),
                detail: text::shorten(
                    &kind.review().map_or(detail, Review::reason),
                    LONGEST_MOMENT,
                )
                .into_owned(),
                tone: page::event_tone(kind),
                round: kind.judged_tree().and_then(|_| rounds.next()),
                caveat: kind.review().and_then(|review| review.advisor.as_ref()?.label.clone()),
            }
        };
        events.take(SHOWN).map(moment).collect()
    }
}

/// A caveat's name, without its reason.
fn caveat(label: &str) -> String {
    page::line(label.split(':').next().unwrap_or(label))
}
