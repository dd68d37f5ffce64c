//! What a hook tells the agent and the user.

use donegate_domain::conversation::{Answer, BLOCK_MARK, EXIT, Ending, SendBack, StopDecision};
use donegate_domain::review::{Finding, GateReport, Outcome, Reason, Verdict};
use donegate_domain::task::{Gate, Hold, Task};
use donegate_domain::{Error, text};

use crate::report::{Reader, headline, next, notes, reason, reason_after, settling};

const MARK: &str = "[donegate]";
const FINDINGS_CHARS: usize = 2_400;
const SHOWN_FINDINGS: usize = 8;
const SHOWN_TASKS: usize = 3;
const SHOWN_ADVICE: usize = 3;

/// How much is said of each finding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Full,
    /// The problem alone, for an agent that has seen the rest.
    Brief,
}

/// Why a stop leaves a changed tree for later.
pub enum Deferral {
    SubagentsRunning,
    /// Another conversation made the change.
    Bystander,
    /// Only these files changed, and git ignores them.
    Ignored(Vec<String>),
    /// It is on these branches, or in the stash.
    Elsewhere(Vec<String>),
}

/// The rules, for the start of a conversation.
pub fn session_intro(unfinished: &[Task]) -> Answer {
    let mut rules = format!(
        "{MARK} This project has a completion gate. When you end a turn that changed files, it runs the project's \
         checks and has an independent advisor judge the change against the user's words. If either objects, you \
         get the findings and go on. You need not run it yourself.\n\
         - Use `donegate check` in place of the test command. The review reuses its green result.\n\
         - Your last message is your claim: say what you did, which tests show it, and what you skipped.\n\
         - If you cannot finish, or need an answer, start a line with `{EXIT}` and say why. The turn then ends.\n\
         - Do what the user asked and no more: stopping after one step, or at a failing test, is fine if they said so. \
         Their earlier rules still hold.\n\
         - Unapproved work stays under review in any conversation, and is reviewed before a push.\n\
         - Do not weaken tests or edit donegate.toml to pass. Only the user may waive, override, resolve or pause."
    );
    for task in unfinished.iter().take(SHOWN_TASKS) {
        let report = GateReport::of(task, task.last_tree());
        rules += &format!(
            "\nTask {} is unfinished in this worktree: {:?} ({}). `donegate status {0}` has the details.",
            task.id.short(),
            line(&task.title, 80),
            line(&reason(&report), 300)
        );
    }
    Answer::Inform(rules)
}

/// The answer to a stop whose review did not pass.
pub fn not_passed(decision: &StopDecision, report: &GateReport) -> Answer {
    match decision {
        StopDecision::Block(send_back) => block(report, *send_back),
        StopDecision::End(ending) => not_done(ending, Some(report)),
    }
}

fn block(report: &GateReport, SendBack { is_repeated, is_idle }: SendBack) -> Answer {
    let next = line(&next(report, Reader::Shell).unwrap_or_default(), 400);
    let put_to_user =
        "Do not go on with the work. Put this to the user in plain words, and end your turn.";
    let (word, step) = match (report.outcome, report.hold, report.verdict) {
        (Outcome::AwaitingReviewer, ..) => (
            "AWAITING REVIEW",
            format!("Next: {next}. Give the reviewer none of your history, change nothing while it works, and wait for it."),
        ),
        (_, Some(Hold::Replan), _) => ("REPLAN", format!("{put_to_user} To resume, {next}.")),
        (_, Some(_), Some(_)) => ("STOP", format!("{put_to_user} Their reply lifts the hold.")),
        (_, Some(_), None) => (
            "NEEDS A PERSON",
            "Undo it if the user did not ask for it. Otherwise give them the command above, and end your turn.".into(),
        ),
        (_, None, verdict) => (
            verdict.map_or("NOT PASSED", Verdict::as_str),
            "Fix the cause, without weakening a test, then end your turn: the gate reviews again.".into(),
        ),
    };
    let again = if is_idle {
        " again, and nothing has changed"
    } else if is_repeated {
        " again"
    } else {
        ""
    };
    let reason = format!("{}{}", line(&reason_after(word, report), 300), label(report));
    let notes = notes(report, Reader::Shell).into_iter().take(2).map(|note| line(&note, 220));
    let detail = if is_repeated { Detail::Brief } else { Detail::Full };
    let parts = [format!("{BLOCK_MARK} {word}{again}. {reason}"), findings(&report.findings, detail)]
        .into_iter()
        .chain(notes)
        .chain([format!(
            "{step}\nIf you cannot finish or need an answer, start a line of your reply with `{EXIT}` and say why."
        )]);
    let feedback = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    Answer::Block {
        feedback,
        notice: format!("donegate: {word}, so the agent was sent back. {reason}"),
    }
}

pub(crate) fn findings(findings: &[Finding], detail: Detail) -> String {
    let shown = &findings[..findings.len().min(SHOWN_FINDINGS)];
    let share = FINDINGS_CHARS / shown.len().max(1);
    let mut entries: Vec<String> = shown.iter().map(|one| finding(one, share, detail)).collect();
    if let more @ 1.. = findings.len() - shown.len() {
        entries.push(format!("- and {more} more in `donegate status --json`"));
    }
    entries.join("\n")
}

/// The problem and its place, then the fix, then as much evidence as there is room for.
fn finding(finding: &Finding, room: usize, detail: Detail) -> String {
    let place =
        finding.place().map(|place| format!(" ({})", line(&place, 100))).unwrap_or_default();
    let problem = line(&finding.problem, if detail == Detail::Brief { 160 } else { room / 2 });
    let mut entry = format!("- {}: {problem}{place}", line(&finding.id, 40));
    if detail == Detail::Full {
        entry.extend(finding.fix.iter().map(|fix| format!("\n  Fix: {}", line(fix, room / 2))));
        let evidence = finding.evidence.iter().flat_map(|evidence| evidence.lines());
        let evidence = evidence.filter(|text| !text.trim().is_empty()).take(40);
        entry.extend(evidence.map(|text| format!("\n  | {}", text::shorten(text.trim_end(), 200))));
    }
    text::printable(&text::shorten(&entry, room)).into_owned()
}

pub fn approved(report: &GateReport) -> Answer {
    let word = report.verdict.map_or("passed", Verdict::as_str);
    let reason = line(&reason(report), 200);
    let advice = report.findings.iter().take(SHOWN_ADVICE).map(|found| {
        let place = found.place().map(|place| format!(" ({})", line(&place, 100)));
        format!("\nAdvice: {}{}", line(&found.problem, 300), place.unwrap_or_default())
    });
    Answer::Tell(format!(
        "donegate: {word}{}. {reason}{}{}",
        task(report),
        label(report),
        advice.collect::<String>()
    ))
}

/// For a turn that changed nothing, in a worktree that holds unapproved work.
pub fn owed(tasks: &[Task]) -> Answer {
    let Some(first) = tasks.first() else { return Answer::Allow };
    let named =
        tasks.iter().map(|task| format!("task {} {:?}", task.id.short(), line(&task.title, 80)));
    Answer::Tell(format!(
        "donegate: this worktree holds unapproved work of {}. The next review includes it, unless you run {}.",
        text::list(named, SHOWN_TASKS),
        settling(&first.id)
    ))
}

/// For a turn that a pause or `[skip gate]` covers.
pub fn skipped(protected: &[String]) -> Answer {
    let owed = (!protected.is_empty()).then(|| {
        format!(" The change to {} still needs your waiver.", line(&text::list(protected, 3), 200))
    });
    Answer::Tell(format!(
        "donegate: paused or skipped, so this change was not reviewed, and counts as yours.{}",
        owed.unwrap_or_default()
    ))
}

/// For a turn that only took work back.
pub fn undone() -> Answer {
    Answer::Tell("donegate: this turn only undid or stashed work, so nothing was reviewed.".into())
}

/// For a merge or a rebase that brought no change of its own.
pub fn merged() -> Answer {
    Answer::Tell("donegate: the checks pass on the merged tree.".into())
}

/// Refuses a push whose work did not pass.
pub fn push_denied(report: &GateReport) -> Answer {
    let next =
        next(report, Reader::Shell).filter(|_| report.verdict.is_none() || report.hold.is_some());
    let step = match (&report.reason, next) {
        (Reason::Checkpoint(_), _) => {
            "The work is unfinished. Tell the user, who can push it themselves.".into()
        }
        (_, Some(next)) => format!("Next: {}", line(&next, 400)),
        (_, None) => "Fix the cause, without weakening a test, then push again.".into(),
    };
    let opening = format!(
        "{MARK} Not pushed, and no part of this command ran: {}. {}",
        headline(report),
        line(&reason(report), 300)
    );
    let parts = [opening, findings(&report.findings, Detail::Full), step];
    Answer::Deny(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
}

/// Lets a push go that no advisor could judge.
pub fn pushed_unjudged(report: &GateReport) -> Answer {
    Answer::Tell(format!(
        "donegate: the checks pass, so the push goes ahead unapproved. The advisor gave no verdict: {}",
        line(&reason(report), 400)
    ))
}

/// Says which other worktree an answer is about.
pub fn in_worktree(answer: Answer, root: &std::path::Path) -> Answer {
    let place = format!("This is about the worktree {}.", line(&root.to_string_lossy(), 200));
    match answer {
        Answer::Block { feedback, notice } => Answer::Block {
            feedback: format!("{feedback}\n{place}"),
            notice: format!("{notice} {place}"),
        },
        Answer::Tell(words) => Answer::Tell(format!("{words}\n{place}")),
        other => other,
    }
}

pub fn recorded(reviewer: &str, report: &GateReport) -> Answer {
    let reviewer = line(reviewer, 80);
    let reason = line(&reason(report), 300);
    Answer::Tell(format!(
        "donegate: `{reviewer}` has answered, and the gate is {}: {reason}",
        report.gate
    ))
}

pub fn denied(refusal: &Error) -> Answer {
    let next = refusal.next.iter().map(|next| format!(" Next: {}.", line(next, 400)));
    Answer::Deny(format!(
        "{MARK} Denied: {}.{}",
        line(&refusal.cause, 600),
        next.collect::<String>()
    ))
}

/// Room for the cause of each of several advisors that are down.
const LONGEST_REASON: usize = 2_000;

/// The turn ends though the gate is not passed.
pub fn not_done(ending: &Ending, report: Option<&GateReport>) -> Answer {
    let why = line(&why_it_ends(ending), 300);
    let Some(report) = report else {
        return Answer::Tell(format!("donegate: not done: {why}"));
    };
    if matches!(ending, Ending::Checkpoint | Ending::Planning | Ending::Waiting) {
        let left = if matches!(report.reason, Reason::Checkpoint(_)) {
            line(&reason(report), 400)
        } else {
            why
        };
        return Answer::Tell(format!("donegate: checkpoint{}, {left}", task(report)));
    }
    let mut lines = vec![
        format!("donegate: not done{}: {why}", task(report)),
        format!(
            "The gate is {}: {}{}",
            report.gate,
            line(&reason(report), LONGEST_REASON),
            label(report)
        ),
    ];
    let problems = report.findings.iter().filter(|found| !reason(report).contains(&found.problem));
    lines.extend(problems.take(3).map(|found| format!("- {}", line(&found.problem, 200))));
    let next = match ending {
        Ending::AgentExit(_) if report.gate == Gate::Failed && report.hold.is_none() => {
            Some("answer here, and the work goes on".into())
        }
        _ => next(report, Reader::Shell),
    };
    lines.extend(next.map(|next| format!("Next: {}", line(&next, 400))));
    Answer::Tell(lines.join("\n"))
}

/// An agent's reason for ending its turn as not done, for a person who was not in the conversation.
pub fn question(reason: &str) -> String {
    format!("the agent says that the work is not done: {}", line(reason, 1000))
}

fn why_it_ends(ending: &Ending) -> String {
    match ending {
        Ending::CouldNotJudge => "the gate could not judge",
        Ending::OutOfBlocks => "the agent was sent back six times",
        Ending::Idle => "the agent was sent back twice and changed nothing",
        Ending::Held => "the task is held",
        Ending::NeedsDecision => "it needs your decision",
        Ending::RejectionStands => "this turn changed nothing, and the last rejection stands",
        Ending::Undone => "the rejected work was undone, and nothing has replaced it",
        Ending::Checkpoint => "the work is as far along as you asked",
        Ending::Planning => "in plan mode; the unfinished work is reviewed when it goes on",
        Ending::Waiting => "while a background job runs; the work is reviewed after the wake-up",
        Ending::Unchanged => "this turn changed nothing, and the work still awaits approval",
        Ending::Dropped => "a person dropped the task",
        Ending::AgentExit(reason) => return format!("the agent says: {reason}"),
        Ending::AgentExitWithNoChange => "the agent says so, and has no change to review",
    }
    .into()
}

/// Something failed before the gate had a report to tell of.
pub fn not_judged(error: &Error) -> Answer {
    let next = error.next.iter().map(|next| format!("\nNext: {}", line(next, 400)));
    Answer::Tell(format!(
        "donegate: not done: the gate could not judge, so nothing is approved: {}{}",
        text::printable(&text::shorten(&error.cause, 1_000)),
        next.collect::<String>()
    ))
}

/// The hook was called for something that it cannot act on. The other hooks still gate.
pub fn ignored(error: &Error) -> Answer {
    let next = error.next.iter().map(|next| format!("\nNext: {}", line(next, 400)));
    Answer::Tell(format!(
        "{}, and ignores it.{}",
        line(&error.cause, 200),
        next.collect::<String>()
    ))
}

/// The tree changed, and this stop is not the one to review it.
pub fn not_reviewed(deferral: &Deferral) -> Answer {
    let why = match deferral {
        Deferral::SubagentsRunning => "subagents are still running".into(),
        Deferral::Bystander => "this conversation did not make it".into(),
        Deferral::Elsewhere(names) => format!(
            "it is in {}, and is reviewed once a worktree holds it",
            line(&text::list(names, 3), 200)
        ),
        Deferral::Ignored(paths) => {
            format!("git ignores {}", text::printable(&text::list(paths, 3)))
        }
    };
    Answer::Tell(format!("donegate: the change is not reviewed yet: {why}."))
}

fn task(report: &GateReport) -> String {
    report.task.iter().map(|id| format!(" (task {})", line(id.short(), 8))).collect()
}

fn label(report: &GateReport) -> String {
    let label = report.advisor.iter().flat_map(|advisor| &advisor.label);
    label.map(|label| format!(" [{}]", line(label, 120))).collect()
}

/// One printable line of at most `limit` characters.
fn line(words: &str, limit: usize) -> String {
    text::printable(&text::shorten(words.trim(), limit)).replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use donegate_domain::conversation::{Conversation, honest_exit};
    use donegate_domain::review::{AdvisorRecord, NextStep, Note, Reason, Source};
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const MAX_FEEDBACK_CHARS: usize = 4_000;

    fn feedback(report: &GateReport, send_back: SendBack) -> String {
        let Answer::Block { feedback, .. } = block(report, send_back) else { panic!("no block") };
        feedback
    }

    #[test]
    fn evidence_is_left_out_only_when_the_agent_has_seen_it() {
        let finding = Finding { evidence: Some("log".into()), ..Finding::new(Source::Check, "p") };
        let report = GateReport { findings: vec![finding], ..GateReport::default() };
        for (is_repeated, is_idle) in [(false, false), (true, false), (false, true), (true, true)] {
            let said = feedback(&report, SendBack { is_repeated, is_idle });
            assert_eq!(said.contains("| log"), !is_repeated, "{said}");
            assert_eq!(said.contains("nothing has changed"), is_idle, "{said}");
        }
    }

    #[test]
    fn no_refusal_outage_or_caveat_is_silent() {
        let error = Error::refused("the cause").next("the step");
        let tells = |text: &str| text.contains("the cause") && text.contains("the step");
        assert!(matches!(denied(&error), Answer::Deny(text) if tells(&text)));
        assert!(matches!(not_judged(&error), Answer::Tell(text) if tells(&text)));
        let ended = not_passed(
            &StopDecision::End(Ending::Held),
            &GateReport::default().explained_by(&error),
        );
        assert!(
            matches!(ended, Answer::Tell(text) if text.starts_with("donegate: not done") && tells(&text))
        );
        let ignored = not_reviewed(&Deferral::Ignored(vec!["a.py".into()]));
        assert!(matches!(ignored, Answer::Tell(text) if text.contains("a.py")));
        let advisor = Some(AdvisorRecord::simulated("why"));
        let answer = approved(&GateReport { advisor, ..GateReport::default() });
        assert!(
            matches!(answer, Answer::Tell(text) if text.contains("simulated advisor checkpoint"))
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), ..Config::default() })]

        #[test]
        fn feedback_is_short_and_passes_for_neither_a_person_nor_an_exit(
            outcome in select(Outcome::ALL),
            hold in prop::option::of(select(Hold::ALL)),
            verdict in prop::option::of(select(Verdict::ALL)),
            count in 0..12usize,
            size in 0..6_000usize,
        ) {
            let long = Some("é\n".repeat(size / 4));
            let finding = Finding {
                fix: long.clone(),
                evidence: long.clone(),
                file: long.clone(),
                ..Finding::new(Source::Advisor, "p".repeat(size))
            };
            let report = GateReport {
                outcome,
                hold,
                verdict,
                findings: vec![finding; count],
                reason: Reason::Stated("r".repeat(size)),
                notes: vec![Note::Stated("n".repeat(size)); count],
                next: long.map(NextStep::Stated),
                ..GateReport::default()
            };
            let said = feedback(&report, SendBack::default());
            prop_assert!(said.chars().count() < MAX_FEEDBACK_CHARS && said.contains(EXIT));
            prop_assert!(honest_exit(&said).is_none() && !Conversation::is_from_person(None, &said));
        }
    }
}
