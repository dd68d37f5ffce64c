//! Where a task stands on one tree, why, and what to do next: what `review`, `status` and `record` answer.

use crate::check::CheckResult;
use crate::review::judge::SIMULATED_LABEL;
use crate::review::{
    AdvisorRecord, Axes, CriterionRuling, Finding, NextStep, Note, Opinion, Reason, Reply, Review,
    ReviewTarget, Route, Ruling, Verdict,
};
use crate::task::{EventKind, Gate, Hold, Origin, Status, Task, Tier, Unjudged};
use crate::{Error, TaskId, TreeId, policy, text};

crate::worded! {
    /// A report in one word. Each has its own exit code.
    #[derive(Default)]
    Outcome {
        /// The gate is passed.
        Passed = "passed",
        /// Rejected, or not yet reviewed.
        #[default]
        NotPassed = "not_passed",
        /// The checks are green, and an outside reviewer has yet to answer.
        AwaitingReviewer = "awaiting_reviewer",
        /// Something outside failed.
        CouldNotJudge = "could_not_judge",
        /// Only a person can move the task on.
        NeedsPerson = "needs_person",
    }
}

/// Where a task stands on one tree. `donegate-render` words it, and gives its JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GateReport {
    /// None where no task covers the tree.
    pub task: Option<TaskId>,
    /// The task's title.
    pub title: Option<String>,
    /// The task's status.
    pub status: Option<Status>,
    /// The gate for `tree`.
    pub gate: Gate,
    /// What keeps the task from being reviewed.
    pub hold: Option<Hold>,
    /// The verdict that stands on `tree`.
    pub verdict: Option<Verdict>,
    /// The whole report in one word.
    pub outcome: Outcome,
    /// Why the gate stands as it does.
    pub reason: Reason,
    /// None where nothing is left to do.
    pub next: Option<NextStep>,
    /// For REPLAN, where the task goes.
    pub route: Option<Route>,
    /// How much verification the change got.
    pub tier: Option<Tier>,
    /// The tree that the report speaks of.
    pub tree: Option<TreeId>,
    /// What stands in the way of an approval.
    pub findings: Vec<Finding>,
    /// What each check proved.
    pub checks: Vec<CheckResult>,
    /// Who gave the verdict.
    pub advisor: Option<AdvisorRecord>,
    /// The reviewer's scores.
    pub axes: Option<Axes>,
    /// The reviewer's rulings on the criteria.
    pub criteria: Vec<CriterionRuling>,
    /// The reviewer's rulings on the scan's findings.
    pub rulings: Vec<Ruling>,
    /// The evidence that the verdict rests on.
    pub citation: Option<String>,
    /// What the evidence alone says when no advisor could judge. It opens nothing.
    pub simulated_verdict: Option<Verdict>,
    /// The verdict was stored, so no advisor was asked.
    pub replayed: bool,
    /// Advisor rejections since a person last answered.
    pub rounds: u32,
    /// What else is worth knowing.
    pub notes: Vec<Note>,
}

impl GateReport {
    /// The report on a tree that no task covers.
    pub fn unreviewed(tree: Option<TreeId>) -> Self {
        Self { tree, next: Some(NextStep::Review(ReviewTarget::Worktree)), ..Self::default() }
    }

    /// Where the task stands on this tree, by its events alone.
    pub fn of(task: &Task, tree: Option<&TreeId>) -> Self {
        let mut report = Self {
            task: Some(task.id.clone()),
            title: Some(task.title.clone()),
            status: Some(task.status),
            tree: tree.cloned(),
            gate: tree.map_or(Gate::Open, |tree| task.gate(tree)),
            hold: tree.map_or(task.hold, |tree| task.hold_at(tree)),
            rounds: task.rounds,
            next: Some(NextStep::Review(task.review_target())),
            ..Self::default()
        };
        match tree.and_then(|tree| task.judgement(tree)).map(|event| &event.kind) {
            Some(EventKind::Reviewed(review)) => report.tell_review(task, review),
            Some(EventKind::Unjudged(unjudged)) => report.tell_unjudged(unjudged),
            Some(EventKind::Referred { tier, findings, .. }) => {
                let problems = text::list(findings.iter().map(|finding| &finding.problem), 2);
                let fix = findings.first().and_then(|finding| finding.fix.clone());
                report.explain(Reason::Stated(problems), fix.map(NextStep::Stated));
                report.tier = Some(*tier);
                report.findings = findings.clone();
            }
            Some(EventKind::Overridden { reason, .. }) => {
                report.explain(Reason::Overridden(reason.clone()), finishing_step(task));
            }
            _ => report.tell_silence(task),
        }
        if let Some(hold) = task.hold {
            let lift = NextStep::Lift(hold, task.id.clone());
            report.explain(Reason::Stated(task.why_held(hold)), Some(lift));
        }
        if task.status == Status::Dropped {
            report.explain(Reason::Dropped, None);
        }
        if report.hold == Some(Hold::Person) {
            report.outcome = Outcome::NeedsPerson;
        } else if report.gate == Gate::Passed {
            report.outcome = Outcome::Passed;
        }
        report
    }

    /// Gives an error's cause and next step as the report's own.
    #[must_use]
    pub fn explained_by(mut self, error: &Error) -> Self {
        self.explain(Reason::Stated(error.cause.clone()), error.next.clone().map(NextStep::Stated));
        self
    }

    /// Shows a verdict and its reasons. It opens no gate.
    pub fn tell_opinion(&mut self, opinion: &Opinion) {
        let Reply { verdict, route, criteria, rulings, findings, axes, citation } =
            Reply::clone(opinion);
        self.verdict = Some(verdict);
        self.route = route;
        self.criteria = criteria.unwrap_or_default();
        self.rulings = rulings;
        self.findings = findings;
        self.axes = axes;
        self.citation = citation;
    }

    fn explain(&mut self, reason: Reason, next: Option<NextStep>) {
        self.reason = reason;
        self.next = next;
    }

    fn tell_review(&mut self, task: &Task, review: &Review) {
        self.tell_opinion(&review.opinion);
        self.tier = Some(review.tier);
        self.replayed = review.replayed;
        self.checks = review.checks.clone();
        self.advisor = review.advisor.clone();
        if review.checkpoint {
            self.verdict = None;
            let left = text::list(
                self.findings.iter().map(|finding| finding.problem.trim_end_matches('.')),
                2,
            );
            return self.explain(Reason::Checkpoint(left), None);
        }
        let is_current = review.revision == task.revision;
        let target = task.review_target();
        let next = match review.verdict() {
            Verdict::Approve => finishing_step(task),
            _ if !is_current => Some(NextStep::ReviewAgain(target)),
            Verdict::Correction => Some(NextStep::Correct(target)),
            _ => Some(NextStep::Fix(target)),
        };
        self.explain(Reason::Stated(review.reason()), next);

        let shortcut = review.opinion.findings.iter().find(|finding| finding.needs_ruling());
        if let Some(finding) = shortcut.filter(|_| is_current) {
            self.notes.push(Note::Waivable(task.id.clone(), finding.id.clone()));
        }
        self.notes.extend(review.opinion.route.map(Note::Route));
        let repeated: Vec<String> =
            task.repeatedly_red(review).into_iter().map(String::from).collect();
        if !repeated.is_empty() {
            self.notes.push(Note::RepeatedlyRed(repeated));
        }
    }

    fn tell_unjudged(&mut self, unjudged: &Unjudged) {
        self.tier = Some(unjudged.tier);
        self.checks = unjudged.checks.clone();
        self.explain(
            Reason::Stated(unjudged.cause.clone()),
            unjudged.next.clone().map(NextStep::Stated),
        );
        if let Some(simulated) = &unjudged.simulated {
            self.simulated_verdict = Some(simulated.verdict);
            self.findings = simulated.findings.clone();
            self.advisor =
                Some(AdvisorRecord::simulated("no advisor judged this tree, so it is advisory"));
        }
    }

    fn tell_silence(&mut self, task: &Task) {
        match (task.status, task.last_judgement().and_then(|event| event.kind.judged_tree())) {
            (Status::Pending, _) => {
                self.explain(Reason::NotStarted, Some(NextStep::Start(task.id.clone())))
            }
            (Status::Done, _) => self.explain(Reason::Imported, None),
            (_, Some(tree)) if Some(tree) == self.tree.as_ref() => {
                // A checkpoint opens no gate, so later words leave it as true as it was.
                match task.last_judgement().and_then(|event| event.kind.review()) {
                    Some(review) if review.checkpoint => self.tell_review(task, review),
                    _ => self.reason = Reason::TaskChanged,
                }
            }
            (_, Some(_)) => self.reason = Reason::TreeChanged,
            (_, None) => {}
        }
    }
}

fn finishing_step(task: &Task) -> Option<NextStep> {
    let waits_to_finish = task.status == Status::InProgress && task.origin == Origin::Planned;
    waits_to_finish.then(|| NextStep::Finish(task.id.clone()))
}

impl AdvisorRecord {
    /// The record of a verdict on the checks and the scan alone.
    pub fn simulated(why: &str) -> Self {
        Self {
            kind: policy::EVIDENCE.into(),
            label: Some(format!("{SIMULATED_LABEL}: {why}")),
            rubric: crate::review::rubric::ID.into(),
            ..Self::default()
        }
    }
}
