//! One thing that stands between a change and its approval.

use serde::{Deserialize, Serialize};

use crate::Digest;

crate::worded! {
    /// Who raised a finding.
    Source {
        /// A red check.
        Check = "check",
        /// The search for shortcuts.
        Scan = "scan",
        /// The advisor, or an outside reviewer.
        Advisor = "advisor",
        /// The gate's own rules: the rubric, protected files, missing QA.
        Gate = "gate",
    }
}

crate::worded! {
    /// The rule behind a finding whose source is the gate itself.
    GateRule {
        /// An approval breaks the rubric.
        Rubric = "rubric",
        /// A protected file has changed.
        ProtectedFile = "protected-file",
        /// The feature needs QA, and the policy has no such check.
        QaRequired = "qa-required",
        /// Approved work cannot be committed, or cannot land.
        Landing = "landing",
    }
}

crate::worded! {
    /// How work falls short of what was asked.
    Gap {
        /// It is not there.
        Missing = "missing",
        /// Some of it is there.
        Partial = "partial",
        /// It does something else.
        Contradicts = "contradicts",
        /// Nobody asked for it.
        Unrequested = "unrequested",
    }
}

crate::worded! {
    /// How sure the scanner is of a shortcut.
    Confidence {
        /// An approval needs a ruling on it.
        High = "high",
        /// It is only pointed out.
        Low = "low",
    }
}

/// One objection to a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// What `waive` takes: `F1` from the scan, `A1` from the advisor, a check's name, a protected file's path.
    pub id: String,
    /// Who raised it.
    pub source: Source,
    /// The scan rule, the check's name or the gate's rule.
    pub rule: Option<String>,
    /// How the work falls short of what was asked.
    pub gap: Option<Gap>,
    /// How sure the scanner is.
    pub confidence: Option<Confidence>,
    /// Relative to the repository's root.
    pub file: Option<String>,
    /// From 1.
    pub line: Option<u32>,
    /// What is wrong.
    pub problem: String,
    /// How to mend it.
    pub fix: Option<String>,
    /// The offending code or output, without line numbers.
    pub evidence: Option<String>,
    /// The person's words that put it off, as the advisor quotes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deferred: Option<String>,
}

impl Finding {
    /// With no id, rule or place.
    pub fn new(source: Source, problem: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            source,
            rule: None,
            gap: None,
            confidence: None,
            file: None,
            line: None,
            problem: problem.into(),
            fix: None,
            evidence: None,
            deferred: None,
        }
    }

    /// A finding of the gate's own.
    pub fn of_gate(rule: GateRule, problem: impl Into<String>) -> Self {
        Self { rule: Some(rule.to_string()), ..Self::new(Source::Gate, problem) }
    }

    /// None unless the gate itself raised the finding.
    pub fn gate_rule(&self) -> Option<GateRule> {
        self.rule.as_ref().filter(|_| self.source == Source::Gate)?.parse().ok()
    }

    /// A shortcut that someone must rule on before an approval.
    pub fn needs_ruling(&self) -> bool {
        self.source == Source::Scan && self.confidence == Some(Confidence::High)
    }

    /// Binds a waiver to the rule, file and content, so it survives a move within the file but no rewrite.
    pub fn fingerprint(&self) -> Digest {
        Digest::of_value(&(&self.rule, &self.file, self.evidence.as_ref().unwrap_or(&self.problem)))
    }

    /// `file:line`, as much of it as is known.
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    /// Numbers findings in order, after `letter`.
    pub fn number(findings: &mut [Self], letter: char) {
        for (index, finding) in findings.iter_mut().enumerate() {
            finding.id = format!("{letter}{}", index + 1);
        }
    }
}
