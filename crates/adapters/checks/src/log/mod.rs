//! What a test runner's own output says about single tests, and about the run as a whole.

mod ctest;
mod dotnet;
mod go;
mod javascript;
mod jvm;
mod make;
mod node;
mod php;
mod python;
mod ruby;
mod rust;

use donegate_domain::check::TestStatus;
use donegate_domain::text;
use donegate_test_runners::Runner;
pub use python::ends_in_progress;
use regex::{Captures, Regex};

use crate::raw_test::{self, RawTest};
use crate::shell_line::ShellLine;

/// One runner's part of a log.
#[derive(Default)]
pub struct RunnerLog {
    cases: Vec<RawTest>,
    /// The runner's own totals. `None` where it never printed them, as after a crash.
    failed: Option<usize>,
    passed: Option<usize>,
    /// Tests that passed or failed. `None` where the log does not tell.
    executed: Option<usize>,
    /// Its last summary reports a failure. Earlier ones may be those of runs that its tests started.
    ends_red: bool,
    /// Set where tests passed on a retry, with as many of their ids as it gives.
    retried: Option<Vec<String>>,
    /// The exit code by which it says that tests failed and nothing else did.
    failure_code: i32,
    /// A sign that more went wrong than failing tests, or that they cut the run short.
    other_error: Option<String>,
}

impl RunnerLog {
    fn failure(&self) -> Option<String> {
        let failed = self.failed.unwrap_or_default().max(raw_test::failures(&self.cases));
        self.other_error.clone().or_else(|| (failed > 0).then(|| format!("{failed} failed")))
    }
}

/// A runner, text that a log must have for its patterns to be worth compiling, and its reader.
type Reader = (Runner, &'static [&'static str], fn(&str) -> Option<RunnerLog>);
const READERS: &[Reader] = &[
    (Runner::Cargo, &["\nrunning ", " Nextest run ID ", "error: could not compile"], rust::read),
    (
        Runner::Go,
        &["--- FAIL: ", "--- PASS: ", "=== FAIL: ", "ok  \t", "FAIL\t", "?   \t", "DONE "],
        go::read,
    ),
    (Runner::Pytest, &[" in ", "[100%]"], python::pytest),
    (Runner::Unittest, &["Ran "], python::unittest),
    (Runner::Jest, &["Test Suites: ", "No tests found"], javascript::jest),
    (Runner::Vitest, &[" Test Files ", "No test files found, "], javascript::vitest),
    (Runner::Mocha, &[" passing (", "No test files found: "], javascript::mocha),
    (Runner::Ava, &["  ─\n"], javascript::ava),
    (Runner::Node, &["TAP version ", "ℹ fail ", "\n# duration_ms "], node::read),
    (Runner::Maven, &["Tests run: ", "] BUILD "], jvm::maven),
    (
        Runner::Gradle,
        &[" tests completed", " test completed", "BUILD SUCCESSFUL", "BUILD FAILED"],
        jvm::gradle,
    ),
    (Runner::Ctest, &["Test project ", "No test configuration file found!"], ctest::read),
    (Runner::Rspec, &[" examples, ", " example, "], ruby::rspec),
    (Runner::Minitest, &[" assertions, "], ruby::minitest),
    (Runner::Phpunit, &["OK (", ", Assertions: ", "No tests executed!"], php::phpunit),
    (
        Runner::Dotnet,
        &["- Failed: ", "Total tests: ", " summary: ", "No test is ", "No test matches "],
        dotnet::read,
    ),
];

pub struct Log {
    parts: Vec<(Runner, RunnerLog)>,
    /// A test target for which make ran no recipe.
    pub idle_target: Option<String>,
}

impl Log {
    pub fn read(log: &str, line: &ShellLine) -> Self {
        let likely = READERS.iter().filter(|(_, signs, _)| signs.iter().any(|s| log.contains(s)));
        let mut parts: Vec<_> =
            likely.filter_map(|(runner, _, read)| Some((*runner, read(log)?))).collect();
        for (runner, part) in &mut parts {
            part.executed.take_if(|_| !line.counts_tests_of(*runner));
        }
        // Under `-s` or `.SILENT`, make does not say that it had nothing to do.
        let silent_target = line.shadowed_target.clone().filter(|_| log.trim().is_empty());
        Self { parts, idle_target: make::idle_test_target(log).or(silent_target) }
    }

    fn parts(&self) -> impl Iterator<Item = &RunnerLog> {
        self.parts.iter().map(|(_, part)| part)
    }

    /// After exit 0, leaves out the failures of runs that passing tests started or quoted.
    pub fn drop_inner_runs(&mut self, line: &ShellLine, reported: Option<&[RawTest]>) {
        let has_outer_run =
            reported.is_some() || self.parts.iter().any(|(runner, _)| line.starts(*runner));
        self.drop_failures(|runner, part| match line.starts(runner) {
            true => !part.ends_red && line.last_summary_decides(runner),
            false => has_outer_run && line.shows_all_runners(),
        });
    }

    /// Forgets the chosen parts if they report a failure. Their counts are then no longer those of this run.
    pub fn drop_failures(&mut self, is_chosen: impl Fn(Runner, &RunnerLog) -> bool) {
        for (runner, part) in &mut self.parts {
            if is_chosen(*runner, part) && part.failure().is_some() {
                *part = RunnerLog { failed: Some(0), ..RunnerLog::default() };
            }
        }
    }

    /// What says that something failed.
    pub fn failure(&self) -> Option<String> {
        self.parts().find_map(RunnerLog::failure)
    }

    pub fn has_summary(&self) -> bool {
        !self.parts.is_empty() && self.parts().all(|part| part.failed.is_some())
    }

    pub fn executed(&self) -> Option<usize> {
        let counts = self.parts().map(|part| part.executed);
        let total = counts.reduce(|sum, count| Some(sum?.saturating_add(count?)));
        total.unwrap_or_else(|| self.idle_target.as_ref().map(|_| 0))
    }

    pub fn retried(&self) -> Option<Vec<String>> {
        let lists = self.parts().filter_map(|part| part.retried.clone());
        lists.reduce(|all, more| [all, more].concat())
    }

    pub fn named_failures(&self) -> usize {
        self.parts().map(|part| raw_test::failures(&part.cases)).sum()
    }

    /// Why the failing tests, as `reported` or else as named here, may not be all that went wrong.
    pub fn unexplained(
        &self,
        code: i32,
        reported: Option<&[RawTest]>,
        log: &str,
    ) -> Option<String> {
        let listed = reported.map_or_else(|| self.named_failures(), raw_test::failures);
        let counted = |part: &RunnerLog| Some(part.failed?.max(raw_test::failures(&part.cases)));
        let counted: Option<usize> =
            self.parts().map(counted).try_fold(0usize, |sum, n| Some(sum.saturating_add(n?)));
        let expected_code = match self.parts.as_slice() {
            [] => code == 1,
            parts => parts.iter().any(|(_, part)| part.failure_code == code),
        };
        if let Some(other_error) = self.parts().find_map(|part| part.other_error.clone()) {
            Some(other_error)
        } else if let Some(line) = first_match(pattern!(r"^g?make(\[[0-9]+\])?: \*\*\* .*"), log) {
            Some(format!("make stops at its first failure, so run the tests directly: {line}"))
        } else if let Some(why) = javascript::unexplained_package(log) {
            Some(why)
        } else if !expected_code && code != 0 {
            Some(format!("exit {code} is not how this runner says that tests failed"))
        } else {
            match counted {
                None => Some("the runner did not finish".into()),
                Some(counted) if counted > listed => {
                    Some(format!("the runner counted {counted} failures, and {listed} are named"))
                }
                Some(_) => None,
            }
        }
    }

    /// Passing tests are given only where the log names them all, so that a missing one is known not to have passed.
    pub fn into_cases(self) -> Option<Vec<RawTest>> {
        let passes = |part: &RunnerLog| {
            part.cases.iter().filter(|case| case.status == TestStatus::Passed).count()
        };
        let all_named = self.parts().all(|r| r.passed.is_some_and(|n| passes(r) >= n));
        let mut cases: Vec<RawTest> = self.parts.into_iter().flat_map(|(_, r)| r.cases).collect();
        cases.retain(|case| all_named || case.status == TestStatus::Failed);
        cases.iter().any(|case| case.status != TestStatus::Skipped).then_some(cases)
    }
}

/// Whether a runner says that it began, and never reached its summary.
pub fn ended_early(log: &str, line: &ShellLine) -> bool {
    rust::ended_early(log, line) || python::ended_early(log) || javascript::ended_early(log)
}

/// A fault that is reported after the last summary of tests, as by a linter that the same program starts next.
pub fn fault_after_tests(log: &str) -> Option<String> {
    let summary = pattern!(
        r"^(FAILED \(|test result: |FAIL\t|Tests: | +Tests +[0-9]|[#ℹ] fail [0-9])",
        r"|^[= ]*[0-9]+ (failed|failing|examples?,|runs,)",
    );
    let fault = pattern!(
        r"^( *--> )?[\w./\\-]+\.\w+(:[0-9]+:|\([0-9]+,[0-9]+\):).*",
        r"|^ +[0-9]+:[0-9]+ +error .*|^([Ww]ould reformat|Diff in |\[warn\] Code style).*",
    );
    let after = &log[summary.find_iter(log).last()?.end()..];
    // Python prints warnings in the same form as it exits.
    let found = fault.find_iter(after).find(|line| !line.as_str().contains("Warning: "))?;
    Some(format!(
        "something else failed after the tests, so give it a check of its own: {}",
        text::printable(found.as_str().trim())
    ))
}

/// Each match of `heading`, with the text after it up to the next match or to `end`.
fn sections<'a>(
    heading: &'a Regex,
    end: &'a Regex,
    log: &'a str,
) -> impl Iterator<Item = (Captures<'a>, &'a str)> {
    let mut headings = heading.captures_iter(log).peekable();
    std::iter::from_fn(move || {
        let found = headings.next()?;
        let next = headings.peek().map_or(log.len(), |next| next.get_match().start());
        let body = &log[found.get_match().end()..next];
        Some((found, &body[..end.find(body).map_or(body.len(), |end| end.start())]))
    })
}

/// Adds up the numbers that stand before any of `words` in the summary lines. `None` if there are no such lines.
fn total(summary: &Regex, words: &[&str], log: &str) -> Option<usize> {
    let in_line = |line: regex::Match<'_>| {
        let parts: Vec<&str> = line.as_str().split([' ', ',', ';', '\n']).collect();
        let counts = parts.windows(2).filter(|pair| words.contains(&pair[1]));
        counts.filter_map(|pair| pair[0].parse().ok()).fold(0, usize::saturating_add)
    };
    summary.find_iter(log).map(in_line).reduce(usize::saturating_add)
}

/// The last match, or nothing.
fn last<'a>(pattern: &Regex, log: &'a str) -> &'a str {
    pattern.find_iter(log).last().map_or("", |found| found.as_str())
}

/// Adds up every number that `pattern` captures. `None` if it never matches.
fn captured_total(pattern: &Regex, log: &str) -> Option<usize> {
    let in_match = |found: Captures<'_>| {
        let numbers = found.iter().skip(1).filter_map(|number| number?.as_str().parse().ok());
        numbers.fold(0, usize::saturating_add)
    };
    pattern.captures_iter(log).map(in_match).reduce(usize::saturating_add)
}

/// The first match, to quote as a reason.
fn first_match(pattern: &Regex, log: &str) -> Option<String> {
    let found = pattern.find(log)?.as_str();
    Some(text::printable(found.trim_matches([' ', '!', '●'])).into_owned())
}

fn group<'a>(found: &Captures<'a>, index: usize) -> &'a str {
    found.get(index).map_or("", |group| group.as_str())
}

/// The headings above the current line of an indented list.
#[derive(Default)]
struct Outline<'a>(Vec<(usize, &'a str)>);

impl<'a> Outline<'a> {
    const MAX_DEPTH: usize = 64;

    fn enter(&mut self, indent: usize, heading: &'a str) {
        self.0.retain(|(outer, _)| *outer < indent);
        if self.0.len() < Self::MAX_DEPTH {
            self.0.push((
                indent,
                &heading[..heading.floor_char_boundary(raw_test::MAX_RAW_ID_CHARS)],
            ));
        }
    }

    /// The full name of an item at this indent.
    fn name(&mut self, indent: usize, item: &str) -> String {
        self.0.retain(|(outer, _)| *outer < indent);
        self.0.iter().map(|(_, heading)| *heading).chain([item]).collect::<Vec<_>>().join(" > ")
    }
}
