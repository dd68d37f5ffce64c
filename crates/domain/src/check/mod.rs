//! What a run of one check proves.

mod known_failures;
mod lines;
mod nearby;
mod settings;
mod silenced;

use donegate_test_runners::id::{dotted, endings};
pub use lines::{QuickRun, digest_of_files};
pub use nearby::NearbyTests;
use serde::{Deserialize, Serialize};
pub use settings::SettingsFile;

use crate::policy::Check;
use crate::review::{Finding, Source};
use crate::{Digest, text};

/// Failing tests beyond this many are counted, not kept.
const KEPT_FAILURES: usize = 50;

crate::worded! {
    /// How one test ended.
    TestStatus {
        /// It ran and passed.
        Passed = "passed",
        /// It failed, or could not be loaded.
        Failed = "failed",
        /// It did not run.
        Skipped = "skipped",
    }
}

/// One test of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    /// Its full name, as its runner's reader gives it.
    pub id: String,
    /// How it ended.
    pub status: TestStatus,
    /// The file that holds it, where the runner says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl TestCase {
    /// Whether `name` means this test: its whole id or the id's last parts, with any runner's separators.
    pub fn is_named(&self, name: &str) -> bool {
        let name = dotted(name);
        endings(&dotted(&self.id)).any(|ending| ending == name)
    }
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this code.
    Exited(i32),
    /// Ended by a signal.
    Killed,
    /// It was ended at its time limit.
    TimedOut,
    /// The program is missing or cannot start, with the cause.
    Unstartable(String),
}

impl std::fmt::Display for Ending {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(formatter, "exited with {code}"),
            Self::Killed => formatter.write_str("was ended by a signal"),
            Self::TimedOut => formatter.write_str("timed out"),
            Self::Unstartable(cause) => write!(formatter, "could not start ({cause})"),
        }
    }
}

/// The raw facts of one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckRun {
    /// How its process ended.
    pub ending: Ending,
    /// The lines that matter, not the whole log.
    pub output: String,
    /// `None` where the run reported nothing about single tests. Passing tests are all named, or none are.
    pub tests: Option<Vec<TestCase>>,
    /// Why `tests` is not the whole story: a promised report is missing, or more went wrong than failing tests.
    pub report_fault: Option<String>,
    /// How many tests were executed, where the runner says. A quiet runner counts tests that it does not name.
    pub executed: Option<usize>,
    /// Set where tests passed only on their runner's own retry, with as many of their ids as it gives.
    pub retried: Option<Vec<String>>,
    /// How long it ran.
    pub millis: u64,
}

impl CheckRun {
    /// A run of which only the ending is known.
    pub fn bare(ending: Ending) -> Self {
        Self {
            ending,
            output: String::new(),
            tests: None,
            report_fault: None,
            executed: None,
            retried: None,
            millis: 0,
        }
    }

    /// Whether the runner looked for tests and found none, not even a skipped one or one that did not load.
    pub fn found_no_test(&self) -> bool {
        self.executed == Some(0) && self.tests.as_ref().is_none_or(Vec::is_empty)
    }
}

crate::worded! {
    /// A check's result in one word.
    CheckState {
        /// Passed at the first try.
        Passed = "passed",
        /// Passed on a retry.
        Flaky = "flaky",
        /// Ran, and did not pass.
        Failed = "failed",
        /// Could not run, so it judged nothing.
        Unavailable = "unavailable",
        /// Not run for this change.
        Skipped = "skipped",
    }
}

/// What a check proved on one tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    /// The check's name in the policy.
    pub name: String,
    /// Its shell line.
    pub command: String,
    /// The result in one word.
    pub status: CheckState,
    /// One line: the test counts, the exit code, or why it was skipped.
    pub summary: String,
    /// The lines of its log that matter.
    pub output: String,
    /// The first of the failing tests that the policy does not expect.
    pub failures: Vec<TestCase>,
    /// Failing tests that the policy expects.
    pub known_failures: Vec<String>,
    /// How many tests were executed, where the runner says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executed: Option<usize>,
    /// How long it ran.
    pub millis: u64,
    /// Taken from an earlier green run on the same tree.
    pub reused: bool,
    /// Stands for the files that `command` was given as `"$@"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Digest>,
    /// The `quick` line that ran before `command`, and found nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quick: Option<QuickRun>,
}

impl CheckResult {
    /// A check that was not run.
    pub fn skipped(check: &Check, why: impl Into<String>) -> Self {
        Self {
            name: check.name.clone(),
            command: check.run.clone(),
            status: CheckState::Skipped,
            summary: why.into(),
            output: String::new(),
            failures: Vec::new(),
            known_failures: Vec::new(),
            executed: None,
            millis: 0,
            reused: false,
            files: None,
            quick: None,
        }
    }

    /// Judges a run. An exit code of 0 is not enough: a failing test, or a run of no tests, makes it red.
    pub fn assess(check: &Check, run: &CheckRun) -> Self {
        let tests = run.tests.as_deref().unwrap_or_default();
        let with_status = |status| tests.iter().filter(move |test| test.status == status);
        let (known, failures) = known_failures::split_failures(check, tests);
        let counts = [
            (failures.len(), "failed"),
            (with_status(TestStatus::Passed).count(), "passed"),
            (known.len(), "known to fail"),
            (with_status(TestStatus::Skipped).count(), "skipped"),
        ];
        let counts: Vec<String> =
            counts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
        let all_skipped =
            run.tests.is_some() && tests.iter().all(|test| test.status == TestStatus::Skipped);
        let none_ran = all_skipped || run.executed == Some(0);
        let (mut status, mut summary) = match (&run.ending, &run.report_fault) {
            (Ending::Unstartable(cause), _) => (CheckState::Unavailable, cause.clone()),
            (Ending::TimedOut, _) => {
                (CheckState::Failed, format!("timed out after {}", check.timeout))
            }
            (Ending::Killed, _) => (CheckState::Failed, "ended by a signal".into()),
            _ if !failures.is_empty() => (CheckState::Failed, counts.join(", ")),
            (Ending::Exited(code), _) if *code != 0 && known.is_empty() => {
                (CheckState::Failed, format!("exit {code}"))
            }
            (_, Some(fault)) if !known.is_empty() => {
                (CheckState::Failed, format!("known failures do not excuse this run: {fault}"))
            }
            (_, Some(fault)) => (CheckState::Failed, fault.clone()),
            _ if none_ran => (CheckState::Failed, "no test was executed".into()),
            _ if counts.is_empty() => (CheckState::Passed, "exit 0".into()),
            _ => (CheckState::Passed, counts.join(", ")),
        };
        if status == CheckState::Failed
            && let Some(why) = known_failures::unapplied(check, run, &known)
        {
            summary += &format!("; {why}");
        }
        if let (CheckState::Passed, Some(retried)) = (status, &run.retried) {
            let which = if retried.is_empty() { "a test".into() } else { text::list(retried, 3) };
            status = CheckState::Flaky;
            summary += &format!(", flaky: {which} passed on the runner's retry");
        }
        Self {
            status,
            executed: run.executed,
            output: run.output.clone(),
            failures: failures.into_iter().take(KEPT_FAILURES).cloned().collect(),
            known_failures: known.into_iter().map(|test| test.id.clone()).collect(),
            millis: run.millis,
            ..Self::skipped(check, summary)
        }
    }

    /// Passed, at once or on a retry.
    pub fn is_green(&self) -> bool {
        matches!(self.status, CheckState::Passed | CheckState::Flaky)
    }

    /// One finding for each failing test, or one for the whole check where no test is named.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |problem: String| Finding {
            id: self.name.clone(),
            rule: Some(self.name.clone()),
            ..Finding::new(Source::Check, problem)
        };
        let output = Some(self.output.clone()).filter(|output| !output.trim().is_empty());
        if self.status != CheckState::Failed {
            return Vec::new();
        }
        if self.failures.is_empty() {
            let command = text::shorten(&self.command, 120);
            return vec![Finding {
                evidence: output,
                ..finding(format!("`{command}` failed: {}", self.summary))
            }];
        }
        let unexplained = self.failures.iter().position(|test| test.message.is_none());
        let failing = self.failures.iter().enumerate().map(|(index, test)| Finding {
            file: test.file.clone(),
            line: test.line,
            evidence: test
                .message
                .clone()
                .or_else(|| output.clone().filter(|_| Some(index) == unexplained)),
            ..finding(format!("{} failed", test.id))
        });
        failing.collect()
    }
}

/// The green checks in which no test was recognised, although their names speak of tests or no other check has any.
pub fn showing_no_test(results: &[CheckResult]) -> impl Iterator<Item = &CheckResult> {
    let is_blank = |result: &&CheckResult| result.is_green() && result.executed.is_none();
    let are_all_blank = results.iter().all(|result| is_blank(&result));
    results.iter().filter(is_blank).filter(move |result| {
        let name = result.name.to_lowercase();
        are_all_blank || name.contains("test") || name.contains("spec")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestStatus::{Failed, Passed, Skipped};

    fn test(id: &str, status: TestStatus) -> TestCase {
        TestCase { id: id.into(), status, file: None, line: None, message: None }
    }

    fn run(ending: Ending, tests: &[(&str, TestStatus)]) -> CheckRun {
        let tests = Some(tests.iter().map(|(id, status)| test(id, *status)).collect());
        CheckRun { tests, ..CheckRun::bare(ending) }
    }

    fn is_green(run: &CheckRun) -> bool {
        let check = Check { known_failures: vec!["a::old".into()], ..Check::default() };
        CheckResult::assess(&check, run).is_green()
    }

    #[test]
    fn a_test_is_named_in_any_runners_spelling_but_not_by_part_of_a_word() {
        let test = test("tests/test_cart.py::TestTax::test_rate", Passed);
        for name in ["test_rate", "TestTax::test_rate", "tests.test_cart.TestTax.test_rate"] {
            assert!(test.is_named(name), "{name}");
        }
        for name in ["rate", "TestTax", "", "other.py::TestTax::test_rate"] {
            assert!(!test.is_named(name), "{name}");
        }
    }

    #[test]
    fn only_a_finished_run_whose_every_failure_is_known_is_green() {
        let old = run(Ending::Exited(1), &[("a::old", Failed), ("a::ok", Passed)]);
        assert!(is_green(&old));
        assert!(is_green(&run(Ending::Exited(1), &[("crate::a::old", Failed)])));
        for red in [
            CheckRun { ending: Ending::Killed, ..old.clone() },
            CheckRun { ending: Ending::TimedOut, ..old.clone() },
            CheckRun { ending: Ending::Unstartable(String::new()), ..old.clone() },
            CheckRun { report_fault: Some("the build broke".into()), ..old.clone() },
            run(Ending::Exited(1), &[("a::old", Failed), ("b::a::old", Failed)]),
            run(Ending::Exited(1), &[("b::a::old", Failed), ("c::a::old", Failed)]),
            run(Ending::Exited(1), &[("a::old", Passed)]),
            run(Ending::Exited(0), &[("a::new", Failed)]),
            run(Ending::Exited(0), &[("a::ok", Skipped)]),
            run(Ending::Exited(0), &[]),
            CheckRun { executed: Some(0), ..CheckRun::bare(Ending::Exited(0)) },
            CheckRun { retried: Some(Vec::new()), ..CheckRun::bare(Ending::Exited(1)) },
        ] {
            assert!(!is_green(&red), "{red:?}");
        }
    }

    #[test]
    fn an_entry_that_cannot_apply_says_why() {
        let summary = |entry: &str, run: &CheckRun| {
            let check = Check { known_failures: vec![entry.into()], ..Check::default() };
            CheckResult::assess(&check, run).summary
        };
        let red = run(Ending::Exited(1), &[("a::old", Failed), ("b::old", Failed), ("ok", Passed)]);
        assert!(summary("old", &red).contains("`old` fits several failing tests"));
        assert!(summary("odl", &red).contains("`odl` matches no test"));
        assert!(summary("old", &CheckRun::bare(Ending::Exited(1))).contains("no failing test"));
        assert_eq!(summary("a::old", &red), "1 failed, 1 passed, 1 known to fail");
        assert_eq!(summary("ok", &red), "2 failed, 1 passed");
    }

    #[test]
    fn a_first_run_sets_known_failures_and_the_timeout() {
        let mut check = Check::default();
        assert!(check.excuse_failures_of(&run(Ending::Exited(1), &[("a", Failed)])).is_err());
        let many = [vec![("a", Failed); 101], vec![("b", Passed)]].concat();
        assert!(check.excuse_failures_of(&run(Ending::Exited(1), &many)).is_err());
        let broken = CheckRun {
            report_fault: Some("the build broke".into()),
            ..run(Ending::Exited(1), &many[100..])
        };
        assert!(check.excuse_failures_of(&broken).is_err());
        assert!(check.known_failures.is_empty());
        let slow = CheckRun { millis: 290_000, ..run(Ending::Exited(1), &many[100..]) };
        check.excuse_failures_of(&slow).unwrap();
        check.allow_time_for(&slow);
        assert_eq!(
            (check.known_failures, check.timeout.to_string()),
            (vec!["a".into()], "15m".into())
        );
    }
}
