//! From checks, scan findings and an advisor's reply to the verdict that counts.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::check::{CheckResult, CheckState};
use crate::review::{Axis, Finding, Gap, GateRule, Reply, Route, Source, Verdict};
use crate::task::{Criterion, Requirements, Waiver};
use crate::{Error, Result, text};

/// Marks a verdict that rests on the checks and the scan alone.
pub const SIMULATED_LABEL: &str = "simulated advisor checkpoint";

/// A verdict that counts, with its reasons. Only this module makes one, so no reply is stored without the rubric.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Opinion(Reply);

impl std::ops::Deref for Opinion {
    type Target = Reply;

    fn deref(&self) -> &Reply {
        &self.0
    }
}

impl Opinion {
    /// Without the findings that a person has waived. A rejection that had no other ground becomes an approval.
    #[must_use]
    pub fn without_waived(self, requirements: &Requirements) -> Self {
        let Self(mut reply) = self;
        let had_findings = !reply.findings.is_empty();
        reply.findings.retain(|finding| {
            !requirements.waives(&Waiver::Finding { finding: Box::new(finding.clone()) })
        });
        if had_findings
            && reply.findings.is_empty()
            && matches!(reply.verdict, Verdict::Gaps | Verdict::Correction)
        {
            reply.verdict = Verdict::Approve;
        }
        Self(reply)
    }
}

/// GAPS if any check is red, an error if one could not run, and `None` when the advisor is next.
pub fn by_checks(checks: &[CheckResult], scan: &[Finding]) -> Result<Option<Opinion>> {
    let findings: Vec<Finding> = checks.iter().flat_map(CheckResult::findings).collect();
    if !findings.is_empty() {
        return Ok(Some(rejection(findings, scan)));
    }
    match checks.iter().find(|check| check.status == CheckState::Unavailable) {
        Some(check) => Err(Error::unavailable(format!(
            "the check `{}` could not run: {}",
            check.name, check.summary
        ))
        .next("install or fetch what it needs, or correct `run` in donegate.toml")),
        None => Ok(None),
    }
}

/// The built-in advisor on a change of prose, for which the policy wants no check. Only the scan can object.
pub fn by_scan(scan: &[Finding]) -> Result<Opinion> {
    let citation = Some("only prose changed, which the checks' `paths` leave out".into());
    by_advisor(Reply { citation, ..Reply::bare(Verdict::Approve) }, &[], scan)
}

/// GAPS before any advisor is asked. It lists the scan's shortcuts too, so that one round can fix both.
pub(crate) fn rejection(mut findings: Vec<Finding>, scan: &[Finding]) -> Opinion {
    findings.extend(scan.iter().filter(|finding| finding.needs_ruling()).cloned());
    Opinion(Reply { findings, ..Reply::bare(Verdict::Gaps) })
}

/// The built-in advisor, asked once no check is red. It has nothing to go on without a change and a check that ran.
pub fn by_evidence(
    checks: &[CheckResult],
    scan: &[Finding],
    files_changed: usize,
) -> Result<Opinion> {
    let green = checks.iter().filter(|check| check.is_green());
    let green: Vec<String> =
        green.map(|check| format!("{}: {}", check.name, check.summary)).collect();
    if files_changed == 0 {
        return Err(nothing_to_judge());
    }
    if green.is_empty() && !scan.iter().any(Finding::needs_ruling) {
        return Err(Error::unavailable(
            "no check ran for this change, so the evidence advisor has no evidence",
        )
        .next("add a [[check]] that covers it to donegate.toml, or choose another advisor"));
    }
    by_advisor(
        Reply { citation: Some(green.join("; ")), ..Reply::bare(Verdict::Approve) },
        &[],
        scan,
    )
}

/// The error for a tree that does not differ from its start.
pub fn nothing_to_judge() -> Error {
    Error::unavailable("nothing has changed since the start, so there is nothing to approve").next(
        "make the change first; if it is already committed, name the commit before it with `donegate review --base REV`",
    )
}

/// Applies the rubric. An approval that breaks it becomes a rejection; one that leaves out a ruling is no verdict.
pub fn by_advisor(mut reply: Reply, criteria: &[Criterion], scan: &[Finding]) -> Result<Opinion> {
    if reply.verdict.approves() {
        require_every_ruling(&reply, criteria, scan)?;
    }
    let standing_shortcuts: Vec<Finding> = scan
        .iter()
        .filter(|finding| finding.needs_ruling() && !is_justified(&reply, finding))
        .cloned()
        .collect();
    let mut objections = unmet_criteria(&reply, criteria);
    if reply.verdict.approves() {
        objections.extend(rubric_breaches(&reply));
        // What is put off is not there yet, so it cannot be approved along with the rest.
        if !objections.is_empty() || reply.findings.iter().any(|finding| finding.deferred.is_some())
        {
            reply.verdict = Verdict::Gaps;
        } else if !standing_shortcuts.is_empty() {
            reply.verdict =
                if reply.criteria.is_some() { Verdict::Gaps } else { Verdict::Correction };
        }
    }
    reply.findings.extend(objections);
    Finding::number(&mut reply.findings, 'A');
    reply.findings.extend(standing_shortcuts);
    reply.route =
        (reply.verdict == Verdict::Replan).then(|| reply.route.unwrap_or(Route::Interview));
    Ok(Opinion(reply))
}

/// A reply in the rubric's JSON form must rule on every criterion and every high-confidence scan finding.
pub fn require_every_ruling(reply: &Reply, criteria: &[Criterion], scan: &[Finding]) -> Result<()> {
    let Some(ruled) = &reply.criteria else { return Ok(()) };
    let criteria = criteria.iter().map(|criterion| &criterion.id);
    let shortcuts = scan.iter().filter(|finding| finding.needs_ruling()).map(|finding| &finding.id);
    let omitted: Vec<&String> = criteria
        .filter(|id| !ruled.iter().any(|ruling| same_id(&ruling.id, id)))
        .chain(
            shortcuts.filter(|id| !reply.rulings.iter().any(|ruling| same_id(&ruling.finding, id))),
        )
        .collect();
    if omitted.is_empty() {
        return Ok(());
    }
    Err(Error::unavailable(format!(
        "the advisor's reply has no ruling on {}",
        text::list(omitted, 10)
    ))
    .next("review again; if it keeps happening, set a more capable `model` under [advisor]"))
}

/// What the readers of the parts hold against a large change, numbered from `P1`.
///
/// One part cannot show whether the change is complete or tested, but it can show that it is wrong or unwanted.
pub fn objections(parts: &[Reply]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (reply, number) in parts.iter().zip(1usize..) {
        let mut faults = reply.axes.iter().flat_map(|axes| axes.failing()).filter(|score| {
            score.value.is_some() && matches!(score.axis, Axis::Correctness | Axis::OverEngineering)
        });
        let got = match faults.next() {
            _ if !reply.verdict.approves() => reply.verdict.to_string(),
            Some(score) => format!("a failing axis ({score})"),
            None => continue,
        };
        findings.extend_from_slice(&reply.findings);
        if reply.findings.is_empty() {
            let why = reply.citation.as_deref().unwrap_or("no reason given");
            let problem = format!("part {number} of the change got {got}: {why}");
            findings.push(Finding::new(Source::Advisor, problem));
        }
    }
    Finding::number(&mut findings, 'P');
    findings
}

/// Objections from the parts of a large change stand unless the last call explains each away.
pub fn with_objections(mut last: Reply, objections: Vec<Finding>) -> Reply {
    let standing: Vec<Finding> =
        objections.into_iter().filter(|finding| !is_justified(&last, finding)).collect();
    if last.verdict.approves() && !standing.is_empty() {
        last.verdict = Verdict::Gaps;
    }
    let said: HashSet<&str> = last.findings.iter().map(|other| other.problem.as_str()).collect();
    let standing: Vec<Finding> =
        standing.into_iter().filter(|finding| !said.contains(finding.problem.as_str())).collect();
    last.findings.extend(standing);
    last
}

fn same_id(given: &str, wanted: &str) -> bool {
    given.trim().eq_ignore_ascii_case(wanted)
}

fn is_justified(reply: &Reply, finding: &Finding) -> bool {
    let mut rulings =
        reply.rulings.iter().filter(|ruling| same_id(&ruling.finding, &finding.id)).peekable();
    rulings.peek().is_some() && rulings.all(|ruling| ruling.justified)
}

fn unmet_criteria(reply: &Reply, criteria: &[Criterion]) -> Vec<Finding> {
    let unmet = reply.criteria.iter().flatten().filter(|ruling| !ruling.met);
    let findings = unmet.map(|ruling| {
        let criterion = criteria.iter().find(|criterion| same_id(&ruling.id, &criterion.id));
        // A criterion made of several prompts has no one line that names it.
        let words = criterion
            .filter(|criterion| !criterion.text.contains(crate::task::NEXT_WORDS))
            .map(|criterion| format!(": {}", text::headline(&criterion.text)))
            .unwrap_or_default();
        Finding {
            gap: Some(Gap::Missing),
            deferred: ruling.deferred.clone(),
            evidence: Some(ruling.evidence.clone()).filter(|evidence| !evidence.is_empty()),
            ..Finding::new(Source::Advisor, format!("{} is not met{words}", ruling.id))
        }
    });
    findings.collect()
}

fn rubric_breaches(reply: &Reply) -> Vec<Finding> {
    if reply.axes.is_none() && reply.criteria.is_none() {
        return Vec::new();
    }
    let failing =
        reply.axes.unwrap_or_default().failing().map(|score| format!("a failing axis ({score})"));
    let uncited = reply.citation.as_ref().is_none_or(|citation| citation.trim().is_empty());
    let breaches = failing.chain(uncited.then(|| "no citation".to_owned())).map(|breach| {
        Finding::of_gate(
            GateRule::Rubric,
            format!("the advisor's approval does not count: it has {breach}"),
        )
    });
    breaches.collect()
}
