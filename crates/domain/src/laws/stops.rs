//! A stop that is not approved is blocked, or else the user is told that the work is not done.

use super::{NOW, at, judged, started, tree};
use crate::conversation::{MAX_BLOCKS, SendBack, StopDecision, Turn};
use crate::review::{Finding, GateReport, Outcome, Source, Verdict};
use crate::task::Hold;

fn rejection(number: u8, problem: &str, evidence: &str) -> GateReport {
    let finding =
        Finding { evidence: Some(evidence.into()), ..Finding::new(Source::Check, problem) };
    let report = GateReport::of(&judged(started(), number, Verdict::Gaps), Some(&tree(number)));
    GateReport { findings: vec![finding], ..report }
}

fn block(turn: &mut Turn, report: &GateReport) -> Option<SendBack> {
    match turn.answer(report) {
        StopDecision::Block(send_back) => Some(send_back),
        StopDecision::End(_) => None,
    }
}

#[test]
fn only_a_prompt_grants_more_blocks_where_prompts_are_heard() {
    for is_prompted in [false, true] {
        let mut turn = Turn::begin(NOW, tree(100));
        turn.is_prompted = is_prompted;
        let blocks = (0..20).filter_map(|number| block(&mut turn, &rejection(number, "p", "e")));
        assert_eq!(blocks.count(), MAX_BLOCKS as usize);
        turn.end(at(1), tree(100));
        assert_eq!((turn.is_blocked(), turn.began_at), (false, at(1)));
        turn.end(at(2), tree(1));
        turn.end(at(3), tree(1));
        assert_eq!((&turn.handed_over, turn.began_at), (&tree(1), at(2)));
        assert_eq!(block(&mut turn, &rejection(2, "p", "e")).is_none(), is_prompted);
    }
}

#[test]
fn what_the_agent_cannot_mend_ends_the_turn() {
    let blocks = |standings: &[&GateReport]| {
        let mut turn = Turn::begin(NOW, tree(100));
        Vec::from_iter(standings.iter().map(|report| block(&mut turn, report).is_some()))
    };
    let held = GateReport { hold: Some(Hold::Person), ..rejection(0, "p", "e") };
    let outage = GateReport { outcome: Outcome::CouldNotJudge, ..rejection(0, "p", "e") };
    let referred = GateReport { verdict: None, ..held.clone() };
    let inherited = GateReport { tree: Some(tree(100)), ..referred.clone() };
    assert_eq!(blocks(&[&held, &outage, &inherited]), [false; 3]);
    assert_eq!(blocks(&[&referred, &referred]), [true, false]);
}

#[test]
fn a_block_is_a_repeat_only_when_it_says_nothing_new() {
    let mut turn = Turn::default();
    for (number, problem, evidence, is_new, is_idle) in [
        (0, "p", "first", true, false),
        (1, "p", "first", false, false),
        (2, "p", "second", true, false),
        (2, "p", "third", false, true),
        (3, "q", "third", true, false),
    ] {
        let send_back = block(&mut turn, &rejection(number, problem, evidence));
        assert_eq!(send_back, Some(SendBack { is_repeated: !is_new, is_idle }), "tree {number}");
    }
}

#[test]
fn undoing_rejected_work_is_told_from_never_having_begun() {
    let (rejected, mut turn) = (judged(started(), 0, Verdict::Gaps), Turn::begin(NOW, tree(0)));
    assert!(turn.undid_rejected_work(&rejected, &tree(100)));
    assert!(!turn.undid_rejected_work(&rejected, &tree(0)));
    assert!(!turn.undid_rejected_work(&started(), &tree(100)));
    turn.answer(&rejection(1, "p", "e"));
    assert!(turn.undid_rejected_work(&started(), &tree(0)));
}
