//! When a stop is blocked, and why every loop ends.

use serde::{Deserialize, Serialize};

use super::Stop;
use crate::escalation::EscalationKind;
use crate::review::{GateReport, Judge, Outcome, Reason, Verdict};
use crate::task::{EventKind, Task};
use crate::{Digest, Timestamp, TreeId};

/// The most times that an agent is sent back in one turn.
pub const MAX_BLOCKS: u32 = 6;
/// Blocks in a row that may bring no change.
const MAX_IDLE_BLOCKS: u32 = 2;
/// Starts the line with which an agent ends its turn without claiming that the work is done.
pub const EXIT: &str = "NOT DONE:";
/// Opens a block, so that the gate knows its own words when a host sends them back as a prompt.
pub const BLOCK_MARK: &str = "[donegate] Not done:";

/// What becomes of a stop whose review did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StopDecision {
    /// The agent goes back to work.
    Block(SendBack),
    /// The turn ends, and the user is told that the work is not done.
    End(Ending),
}

/// How a block compares with the one before it in the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SendBack {
    /// The agent has already seen these findings.
    pub is_repeated: bool,
    /// The tree and the outcome are the same.
    pub is_idle: bool,
}

/// Why a turn ends though the gate is not passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Something outside failed, which the agent cannot mend.
    CouldNotJudge,
    /// The agent was sent back `MAX_BLOCKS` times.
    OutOfBlocks,
    /// The agent was sent back `MAX_IDLE_BLOCKS` times in a row, and changed nothing.
    Idle,
    /// The task waits for a person or a new plan.
    Held,
    /// The tree waits for a person's waiver.
    NeedsDecision,
    /// The turn left a rejected tree as it was.
    RejectionStands,
    /// The turn took rejected work back to the task's start.
    Undone,
    /// The work is as far along as the person asked.
    Checkpoint,
    /// The host is in plan mode.
    Planning,
    /// The agent waits for a background job, and the host will wake it.
    Waiting,
    /// The turn answered a question, and left unapproved work as it was.
    Unchanged,
    /// A person dropped the task.
    Dropped,
    /// The agent took the honest exit, with this reason.
    AgentExit(String),
    /// The agent took the honest exit, and left nothing to review.
    AgentExitWithNoChange,
}

/// What the agent gave as its reason, if a line of its message starts `NOT DONE:`, in Markdown or not.
pub fn honest_exit(message: &str) -> Option<&str> {
    let decoration = |c: char| c.is_whitespace() || "*_`#-".contains(c);
    message.lines().find_map(|line| {
        let rest = line.trim_start_matches(decoration).strip_prefix(EXIT.trim_end_matches(':'))?;
        let reason = rest.trim_start_matches(['*', '_', '`']).strip_prefix(':')?;
        Some(reason.trim_start_matches(['*', '_']).trim())
    })
}

/// From a person's prompt to the stop that is allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// When the person last had the tree.
    pub began_at: Timestamp,
    /// The tree when the person last had it: at their prompt, or when the turn ended.
    pub handed_over: TreeId,
    /// A prompt began it, so a prompt will also begin the next.
    pub is_prompted: bool,
    /// The person wrote `[skip gate]`.
    #[serde(default)]
    pub is_skipped: bool,
    /// The person asked something. Such words settle no objection.
    #[serde(default)]
    pub is_question: bool,
    /// A job of the agent's was running before it began, and may write with no tool call.
    #[serde(default)]
    pub follows_background_job: bool,
    /// The agent has committed, stashed or switched branch.
    #[serde(default)]
    pub has_moved_history: bool,
    /// The agent ended it as not done, and a stored task has the reason.
    #[serde(default)]
    pub has_asked_in_task: bool,
    /// The advisor is asked again about a rejected tree, only because the person has spoken.
    #[serde(default)]
    is_second_look: bool,
    /// The hash of the prompt that began it, as the host sent it.
    #[serde(default)]
    pub prompt: Option<Digest>,
    /// The next prompt may be another hook's feedback on its last stop.
    #[serde(default)]
    pub may_be_continued: bool,
    blocks: u32,
    last_block: Option<Block>,
    /// The length and hash of the last cumulative message.
    heard: Option<(usize, Digest)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Block {
    tree: Option<TreeId>,
    outcome: Outcome,
    problems: Digest,
    evidence: Digest,
    /// How many in a row were for this tree and outcome.
    repeats: u32,
}

impl Turn {
    /// A turn that starts from this tree.
    pub fn begin(at: Timestamp, tree: TreeId) -> Self {
        Self { began_at: at, handed_over: tree, ..Self::default() }
    }

    /// Whether a stop was blocked, and the turn has not ended since.
    pub fn is_blocked(&self) -> bool {
        self.last_block.is_some()
    }

    /// Whether the stop names the prompt that began this turn.
    pub fn is_named_by(&self, stop: &Stop) -> bool {
        stop.prompt.as_ref().is_some_and(|prompt| self.prompt == Some(Digest::of([prompt])))
    }

    /// What the agent has said since its last stop.
    pub fn new_message<'a>(&mut self, stop: &'a Stop) -> &'a str {
        let Stop { message, is_cumulative: true, .. } = stop else { return &stop.message };
        let earlier = self.heard.replace((message.len(), Digest::of([message])));
        let new = earlier.and_then(|(length, hash)| {
            let (old, new) = message.split_at_checked(length)?;
            (Digest::of([old]) == hash && !new.trim().is_empty()).then_some(new)
        });
        new.unwrap_or(message).trim_start()
    }

    /// Why the turn ends with no review, if it does.
    pub fn needs_no_review(&self, task: &Task, tree: &TreeId) -> Option<Ending> {
        if task.hold.is_some() {
            return Some(Ending::Held);
        }
        let is_unchanged = *tree == self.handed_over && !self.is_blocked();
        let last = task.history.iter().rfind(|event| {
            event.kind.judged_tree().is_some()
                || matches!(event.kind, EventKind::LeftUnreviewed { .. })
        });
        match last.filter(|event| is_unchanged && event.at < self.began_at).map(|event| &event.kind)
        {
            Some(EventKind::Reviewed(review)) if review.checkpoint && review.tree == *tree => {
                return Some(Ending::Checkpoint);
            }
            Some(EventKind::LeftUnreviewed { tree: left, .. })
                if self.only_asks_or_commits() && left == tree =>
            {
                return Some(Ending::Unchanged);
            }
            Some(EventKind::Unjudged(unjudged))
                if self.only_asks_or_commits() && unjudged.tree == *tree =>
            {
                return Some(Ending::Unchanged);
            }
            _ => {}
        }
        let judgement = task.judgement(tree).filter(|event| event.at < self.began_at)?;
        let stands = match &judgement.kind {
            EventKind::Reviewed(review) => {
                let since = task.history.iter().rev().take_while(|event| *event != judgement);
                // A person has since lifted a hold, resolved or waived, so the same tree may now pass.
                let was_answered = matches!(review.verdict(), Verdict::Stop | Verdict::Replan)
                    || since.into_iter().any(|event| match &event.kind {
                        // A later one is the agent's own question, which held nothing.
                        EventKind::Escalated(escalation) => {
                            escalation.kind == EscalationKind::NeedsPerson
                                && event.at == judgement.at
                        }
                        EventKind::ConsultationRefused { .. } => true,
                        kind => {
                            matches!(kind, EventKind::Waived { .. } | EventKind::Resolved { .. })
                        }
                    });
                review.rejects() && !was_answered
            }
            _ => false,
        };
        (stands && *tree == self.handed_over).then_some(Ending::RejectionStands)
    }

    /// Whether the person's new words, such as "leave that part out", may settle what the advisor held against this tree.
    pub fn may_settle(&self, task: &Task, tree: &TreeId) -> bool {
        let last = task.reviews().next_back().filter(|review| review.tree == *tree);
        self.is_prompted
            && !self.only_asks_or_commits()
            && !self.is_second_look
            && last.is_some_and(|review| review.judge == Judge::Advisor)
    }

    fn only_asks_or_commits(&self) -> bool {
        self.is_question || self.has_moved_history
    }

    /// Notes that a rejected tree is reviewed again for the person's words alone. That sends nobody back.
    pub fn look_again(&mut self) {
        self.is_second_look = true;
    }

    /// For a tree that is back at the task's start: whether this turn took it there after a rejection.
    pub fn undid_rejected_work(&self, task: &Task, tree: &TreeId) -> bool {
        self.is_blocked() || (task.failures > 0 && *tree != self.handed_over)
    }

    /// Blocks the stop, or ends the turn, for a review that did not pass.
    pub fn answer(&mut self, report: &GateReport) -> StopDecision {
        let problems: Vec<&String> = report.findings.iter().map(|found| &found.problem).collect();
        let mut block = Block {
            tree: report.tree.clone(),
            outcome: report.outcome,
            problems: Digest::of_value(&(problems, report.outcome)),
            evidence: Digest::of_value(&report.findings),
            repeats: 0,
        };
        let last = self.last_block.as_ref();
        let idle = last.filter(|last| (&last.tree, last.outcome) == (&block.tree, block.outcome));
        let idle = idle.map_or(0, |last| last.repeats);
        // The same test may fail in a new way, which the agent must see.
        let is_repeated = last.is_some_and(|last| {
            last.problems == block.problems && (idle > 0 || last.evidence == block.evidence)
        });
        let is_unchanged = block.tree.as_ref() == Some(&self.handed_over);
        let ending = match (report.outcome, report.hold, report.verdict) {
            (Outcome::CouldNotJudge, ..) => Some(Ending::CouldNotJudge),
            _ if matches!(report.reason, Reason::Checkpoint(_)) => Some(Ending::Checkpoint),
            (_, None, Some(_)) if is_unchanged && self.is_second_look => {
                Some(Ending::RejectionStands)
            }
            _ if self.blocks >= MAX_BLOCKS => Some(Ending::OutOfBlocks),
            (_, Some(_), Some(Verdict::Gaps | Verdict::Correction)) => Some(Ending::Held),
            (_, Some(_), None) if is_repeated || is_unchanged => Some(Ending::NeedsDecision),
            _ if idle >= MAX_IDLE_BLOCKS => Some(Ending::Idle),
            _ => None,
        };
        if let Some(ending) = ending {
            return StopDecision::End(ending);
        }
        block.repeats = idle + 1;
        self.blocks += 1;
        self.last_block = Some(block);
        StopDecision::Block(SendBack { is_repeated, is_idle: idle > 0 })
    }

    /// Hands the tree back to the person. Only their next prompt grants more blocks, where prompts are heard.
    pub fn end(&mut self, at: Timestamp, tree: TreeId) {
        if self.last_block.take().is_some() || self.handed_over != tree {
            self.began_at = at;
            self.handed_over = tree;
        }
        if !self.is_prompted {
            self.blocks = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::review::{Finding, Source};
    use crate::task::Hold;

    fn rejection(tree: &str) -> GateReport {
        GateReport {
            verdict: Some(Verdict::Gaps),
            findings: vec![Finding::new(Source::Check, "test_total failed")],
            ..GateReport::unreviewed(Some(TreeId::new(tree)))
        }
    }

    fn blocks(trees: &[&str]) -> Vec<bool> {
        let mut turn = Turn::default();
        trees
            .iter()
            .map(|tree| matches!(turn.answer(&rejection(tree)), StopDecision::Block(_)))
            .collect()
    }

    #[test]
    fn two_blocks_that_bring_no_change_end_the_turn() {
        assert_eq!(blocks(&["a", "a", "a"]), [true, true, false]);
        assert_eq!(blocks(&["a", "a", "b", "b", "b"]), [true, true, true, true, false]);
    }

    #[test]
    fn the_exit_must_start_a_line() {
        for message in ["NOT DONE: why", "Tried.\r\n  **NOT DONE:** why", "- **NOT DONE**: why"] {
            assert_eq!(honest_exit(message), Some("why"), "{message}");
        }
        for message in
            ["I will not say NOT DONE: it works", "> NOT DONE: quoted", "NOT DONE yet", ""]
        {
            assert_eq!(honest_exit(message), None, "{message}");
        }
    }

    #[test]
    fn a_cumulative_message_is_read_from_where_it_was_left() {
        let mut turn = Turn::default();
        let stop =
            |text: &str| Stop { message: text.into(), is_cumulative: true, ..Stop::default() };
        assert_eq!(turn.new_message(&stop("Done.")), "Done.");
        assert_eq!(turn.new_message(&stop("Done.\nNOT DONE: why")), "NOT DONE: why");
        assert_eq!(
            turn.new_message(&stop("Something else, and longer")),
            "Something else, and longer"
        );
    }

    fn reports() -> impl Strategy<Value = GateReport> {
        let holds = prop::option::of(select(Hold::ALL));
        let verdicts = prop::option::of(select(Verdict::ALL));
        (select(Outcome::ALL), holds, verdicts, 0..3u8).prop_map(
            |(outcome, hold, verdict, tree)| GateReport {
                outcome,
                hold,
                verdict,
                ..rejection(&tree.to_string())
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), ..Config::default() })]

        #[test]
        fn every_turn_is_bounded(reports in prop::collection::vec(reports(), 0..20)) {
            let mut turn = Turn::default();
            let mut blocks = 0;
            for report in &reports {
                if let StopDecision::Block(_) = turn.answer(report) {
                    blocks += 1;
                    prop_assert_ne!(report.outcome, Outcome::CouldNotJudge);
                }
            }
            prop_assert!(blocks <= MAX_BLOCKS);
        }
    }
}
