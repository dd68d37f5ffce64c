//! A gate report in words and in JSON, with advice that fits its reader.

use donegate_domain::conversation::Pause;
use donegate_domain::review::{
    GateReport, NextStep, Note, Outcome, Reason, ReviewTarget, Route, Verdict,
};
use donegate_domain::task::Hold;
use donegate_domain::{TaskId, policy, text};
use serde_json::{Value, json};

/// Of paths or checks in one sentence.
const NAMED: usize = 3;

/// Who reads the advice, which decides what they can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// Whoever does the work, and has a shell.
    Shell,
    /// An agent that calls the MCP server's tools.
    Mcp,
    /// A person who watches the work on the page.
    Page,
}

/// The headline. Only a passed gate says APPROVE.
pub fn headline(report: &GateReport) -> &'static str {
    match (report.verdict, report.outcome) {
        (Some(Verdict::Approve), Outcome::Passed) => "APPROVE",
        (None, Outcome::NotPassed) if matches!(report.reason, Reason::Checkpoint(_)) => {
            "CHECKPOINT"
        }
        (Some(verdict), _) if !verdict.approves() => verdict.as_str(),
        (_, Outcome::Passed) => "PASSED",
        (_, Outcome::NotPassed) => "NOT PASSED",
        (_, Outcome::AwaitingReviewer) => "AWAITING REVIEW",
        (_, Outcome::CouldNotJudge) => "COULD NOT JUDGE",
        (_, Outcome::NeedsPerson) => "NEEDS A PERSON",
    }
}

/// Why the gate stands as it does.
pub fn reason(report: &GateReport) -> String {
    match &report.reason {
        Reason::Unreviewed => "nothing has judged this tree".into(),
        Reason::NotStarted => "the task has not started".into(),
        Reason::Imported => "imported, unverified".into(),
        Reason::TaskChanged => "the task has changed since this tree was judged".into(),
        Reason::TreeChanged => "the tree has changed since the last review".into(),
        Reason::Dropped => "the task was dropped".into(),
        Reason::Overridden(reason) => format!("overridden by a person: {reason}"),
        Reason::AwaitingReviewer => {
            "the checks pass, and an outside reviewer has yet to judge this tree".into()
        }
        Reason::IgnoredSourceEdited(paths) => {
            format!("ignored source was edited after the approval: {}", text::list(paths, NAMED))
        }
        Reason::Checkpoint(left) => format!("left for later, as asked: {left}"),
        Reason::Owed => "the worktree holds work of this task that nobody has approved".into(),
        Reason::Stated(words) => words.clone(),
    }
}

/// The next step, if there is one.
pub fn next(report: &GateReport, reader: Reader) -> Option<String> {
    let step = report.next.as_ref()?;
    let for_page = (reader == Reader::Page).then(|| step_for_person(step)).flatten();
    Some(for_page.unwrap_or_else(|| step_for_executor(step, reader)))
}

/// The reason, for a line that has already said `word`. A hold's begins with the verdict that caused it.
pub fn reason_after(word: &str, report: &GateReport) -> String {
    reason(report).trim_start_matches(&format!("{word}: ")).to_owned()
}

fn step_for_executor(step: &NextStep, reader: Reader) -> String {
    let review = |target: &ReviewTarget| match (reader, target) {
        (Reader::Mcp, ReviewTarget::Worktree) => "call the `review` tool".into(),
        (Reader::Mcp, ReviewTarget::Task(id) | ReviewTarget::Base(id, _)) => {
            format!("call the `review` tool with `task` set to \"{id}\"")
        }
        _ => format!("run `{}`", target.command()),
    };
    match step {
        NextStep::Start(id) => format!("run `donegate task start {}`", id.short()),
        NextStep::Review(target) => review(target),
        NextStep::ReviewAgain(target) => format!("{} again", review(target)),
        NextStep::Correct(target) => format!("make the correction, then {}", review(target)),
        NextStep::Fix(target) => format!("fix the findings, then {}", review(target)),
        NextStep::SpawnReviewer(agent) => {
            format!("spawn the `{agent}` subagent to review the work; the hook records its verdict")
        }
        NextStep::RecordReview => {
            "have someone review the work, then run `donegate record REPORT`".into()
        }
        NextStep::Lift(hold, id) => hold.how_to_lift(id),
        NextStep::Finish(id) => format!("finish it with `donegate task done {}`", id.short()),
        NextStep::Settle(id) => {
            format!("{}, or a person runs {}", review(&ReviewTarget::Worktree), settling(id))
        }
        NextStep::Stated(words) => words.clone(),
    }
}

/// The commands with which a person settles a task's owed work.
pub fn settling(task: &TaskId) -> String {
    format!(
        "`donegate task drop {} --revert` to take it out, or `--keep` to accept it",
        task.short()
    )
}

/// How long the gate is paused, and how to end that.
pub fn paused(pause: Pause) -> String {
    let until = pause.until.map(|until| format!(" until {} UTC", until.strftime("%Y-%m-%d %H:%M")));
    format!(
        "paused in this worktree{}: no stop is reviewed. `donegate resume` ends that",
        until.unwrap_or_default()
    )
}

/// None where a person would do just what the executor would.
fn step_for_person(step: &NextStep) -> Option<String> {
    Some(match step {
        NextStep::Review(target) | NextStep::ReviewAgain(target) => {
            format!("wait for the next review, or run `{}` in the task's worktree", target.command())
        }
        NextStep::Correct(_) | NextStep::Fix(_) => {
            "the work goes back to whoever is doing it; if you disagree with a finding, answer or waive it below".into()
        }
        NextStep::Lift(Hold::Person, _) => "answer in the agent's conversation, or with the command below".into(),
        NextStep::Lift(Hold::Replan, id) => format!(
            "give it a new plan with `donegate task replan {} --plan FILE`, or answer with the command below",
            id.short()
        ),
        _ => return None,
    })
}

/// A sentence or two for each note.
pub fn notes(report: &GateReport, reader: Reader) -> Vec<String> {
    report.notes.iter().map(|one| note(one, reader)).collect()
}

fn note(note: &Note, reader: Reader) -> String {
    match note {
        Note::Waivable(task, finding) => {
            let who = if reader == Reader::Page { "You" } else { "A person" };
            format!("{who} can excuse a shortcut: `donegate waive {} {finding} --reason \"…\"`.", task.short())
        }
        Note::Route(Route::Interview) => {
            let step = if reader == Reader::Page { "say what you want" } else { "ask the user" };
            format!("Route: interview. The requirements are unclear; {step}.")
        }
        Note::Route(Route::VerticalSlice) => {
            "Route: vertical-slice. Cut the work into slices that each work end to end.".into()
        }
        Note::RepeatedlyRed(checks) => {
            let step = match reader {
                Reader::Shell => " Before another, consult the advisor: `donegate consult --trigger repeated-failure \"QUESTION\"`.",
                Reader::Mcp => " Before another, call the `consult` tool with `trigger` set to \"repeated-failure\".",
                Reader::Page => "",
            };
            format!("`{}` also failed on an earlier attempt.{step}", text::list(checks, NAMED))
        }
        Note::UnpinnedPolicy => format!(
            "The start has no {}, so the worktree's policy was used. It is pinned for work that starts from a commit that has it.",
            policy::FILE
        ),
        Note::VerdictStands => {
            "This tree already has a verdict, which stands. Change the work, or a person runs `donegate resolve`.".into()
        }
        Note::Elsewhere(place, gate) => format!("The task is in progress in {place}, where its gate was last {gate}."),
        Note::MoreFindings(count) => format!("{count} more findings are not shown."),
        Note::IncludesOwed(id, title) => format!("This includes unapproved work of task {} \"{}\".", id.short(), text::headline(title)),
        Note::Paused(pause) => format!("The gate is {}.", paused(*pause)),
        Note::Stated(words) => words.clone(),
    }
}

/// The object that `--json` prints and the MCP tools return. Programs read it: add keys, and change none.
pub fn json(report: &GateReport, reader: Reader) -> Value {
    json!({
        "task": report.task,
        "title": report.title,
        "status": report.status,
        "gate": report.gate,
        "hold": report.hold,
        "verdict": report.verdict,
        "outcome": report.outcome,
        "checkpoint": matches!(report.reason, Reason::Checkpoint(_)),
        "paused": report.notes.iter().any(|note| matches!(note, Note::Paused(_))),
        "reason": reason(report),
        "next": next(report, reader),
        "route": report.route,
        "tier": report.tier,
        "tree": report.tree,
        "findings": report.findings,
        "checks": report.checks,
        "advisor": report.advisor,
        "axes": report.axes,
        "criteria": report.criteria,
        "rulings": report.rulings,
        "citation": report.citation,
        "simulated_verdict": report.simulated_verdict,
        "replayed": report.replayed,
        "rounds": report.rounds,
        "notes": notes(report, reader),
    })
}

#[cfg(test)]
mod tests {
    use donegate_domain::TaskId;

    use super::*;

    #[test]
    fn only_a_passed_gate_is_headed_approve() {
        for (verdict, outcome, word) in [
            (Some(Verdict::Approve), Outcome::Passed, "APPROVE"),
            (Some(Verdict::Approve), Outcome::NeedsPerson, "NEEDS A PERSON"),
            (Some(Verdict::Stop), Outcome::NeedsPerson, "STOP"),
            (None, Outcome::Passed, "PASSED"),
            (None, Outcome::NotPassed, "NOT PASSED"),
        ] {
            assert_eq!(headline(&GateReport { verdict, outcome, ..GateReport::default() }), word);
        }
    }

    #[test]
    fn each_reader_gets_advice_that_it_can_follow() {
        let report = GateReport {
            next: Some(NextStep::Fix(ReviewTarget::Task(TaskId::new("t1")))),
            notes: vec![Note::RepeatedlyRed(vec!["unit".into()])],
            ..GateReport::default()
        };
        let advice = |reader| next(&report, reader).unwrap() + &notes(&report, reader).concat();
        let [shell, mcp, page] = [Reader::Shell, Reader::Mcp, Reader::Page].map(advice);
        assert!(
            shell.contains("`donegate review --task t1`") && shell.contains("`donegate consult")
        );
        assert!(
            mcp.contains("the `review` tool with `task` set to \"t1\"")
                && !mcp.contains("donegate")
        );
        assert!(
            page.contains("if you disagree") && !page.contains("fix") && !page.contains("consult")
        );
    }
}
