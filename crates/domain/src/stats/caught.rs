//! What became of the findings that sent an agent back.

use std::collections::HashSet;

use crate::TreeId;
use crate::review::{Finding, Judge, Review, Source};
use crate::task::{Event, Requirements, Task, Waiver};

crate::worded! {
    /// How a finding stopped standing against the work.
    Fate {
        /// The work changed, and what raised the finding no longer does.
        Fixed = "fixed",
        /// A person excused it.
        Waived = "waived",
        /// The very same tree was judged again without it, as after a person's answer.
        Withdrawn = "withdrawn",
    }
}

/// A finding of a rejection, followed through the later rounds. Rounds are a task's judgements, from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Followed<'a> {
    /// As it was first raised.
    pub finding: &'a Finding,
    /// The round that first raised it.
    pub raised_in: usize,
    /// The round that cleared it, and how. None while it stands.
    pub cleared: Option<(usize, Fate)>,
    /// The last tree that it was raised against.
    tree: &'a TreeId,
}

impl Task {
    /// Every finding that rejected the work, oldest first.
    pub fn followed_findings(&self) -> Vec<Followed<'_>> {
        follow(self.judgements(), &self.requirements)
    }

    /// The findings that were fixed on the way to an approval, each once, with that approval.
    ///
    /// `passed_with` is another task, whose passing settled this one's work.
    pub fn caught<'a>(
        &'a self,
        passed_with: Option<&'a Task>,
    ) -> Option<(&'a Event, Vec<Followed<'a>>)> {
        let theirs = passed_with.and_then(Task::last_judgement);
        let rounds: Vec<&Event> = self.judgements().chain(theirs).collect();
        let approves = |event: &&Event| event.kind.review().is_some_and(|r| r.verdict().approves());
        let approval = rounds.iter().rposition(approves)?;
        let mut fixed = follow(rounds[..=approval].iter().copied(), &self.requirements);
        let mut seen = HashSet::new();
        fixed.retain(|one| {
            matches!(one.cleared, Some((_, Fate::Fixed))) && seen.insert(identity(one.finding))
        });
        (!fixed.is_empty()).then_some((rounds[approval], fixed))
    }
}

fn follow<'a>(
    rounds: impl Iterator<Item = &'a Event>,
    requirements: &Requirements,
) -> Vec<Followed<'a>> {
    let mut followed: Vec<Followed> = Vec::new();
    for (event, round) in rounds.zip(1..) {
        let Some(review) = event.kind.review() else { continue };
        let findings = review.opinion.findings.iter().filter(|_| !review.verdict().approves());
        let raised: HashSet<_> = findings.clone().map(identity).collect();
        let mut standing = HashSet::new();
        for earlier in followed.iter_mut().filter(|earlier| earlier.cleared.is_none()) {
            if raised.contains(&identity(earlier.finding)) {
                earlier.tree = &review.tree;
                standing.insert(identity(earlier.finding));
            } else if clears(review, earlier.finding) {
                let fate = if is_waived(earlier.finding, requirements) {
                    Fate::Waived
                } else if *earlier.tree == review.tree {
                    Fate::Withdrawn
                } else {
                    Fate::Fixed
                };
                earlier.cleared = Some((round, fate));
            }
        }
        let new = findings.filter(|finding| {
            review.rejects() && finding.deferred.is_none() && standing.insert(identity(finding))
        });
        let tree = &review.tree;
        followed.extend(new.map(|finding| Followed {
            finding,
            raised_in: round,
            cleared: None,
            tree,
        }));
    }
    followed
}

/// Ids, lines and a check's output change from round to round.
fn identity(finding: &Finding) -> (Source, Option<&str>, Option<&str>, &str) {
    (finding.source, finding.rule.as_deref(), finding.file.as_deref(), &finding.problem)
}

/// Whether a review that lacks the finding has looked for it. A red check keeps the advisor from being asked.
fn clears(review: &Review, finding: &Finding) -> bool {
    review.verdict().approves()
        || match finding.source {
            Source::Check => {
                review.checks.iter().any(|check| check.name == finding.id && check.is_green())
            }
            Source::Scan => true,
            Source::Advisor | Source::Gate => review.judge == Judge::Advisor,
        }
}

fn is_waived(finding: &Finding, requirements: &Requirements) -> bool {
    requirements.waives(&match finding.source {
        Source::Check => Waiver::Check { name: finding.id.clone() },
        _ => Waiver::Finding { finding: Box::new(finding.clone()) },
    })
}
