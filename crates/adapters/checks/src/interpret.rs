//! From a check's exit code, output and report to the facts of its run.

use std::path::Path;

use donegate_domain::check::{CheckRun, Ending};
use donegate_domain::secrets::Secrets;
use donegate_process::{Exit, Output};
use donegate_test_runners::Runner;

use crate::log::{self, Log};
use crate::raw_test::{self, RawTest};
use crate::shell_line::ShellLine;
use crate::{excerpt, missing_tool};

/// A reason may quote a line of the output.
const MAX_REASON_CHARS: usize = 250;

/// What a finished check left to go by.
struct Finished<'a> {
    line: &'a ShellLine,
    /// Its output, as a terminal would leave it.
    text: &'a str,
    is_cut: bool,
    ends_mid_line: bool,
    log: Log,
    /// The tests of its JUnit report.
    reported: Option<Vec<RawTest>>,
}

pub fn interpret(
    mut output: Output,
    report: Result<Option<Vec<RawTest>>, String>,
    line: &ShellLine,
    root: &Path,
    secrets: &Secrets,
) -> CheckRun {
    // Each copy of a long log is freed as soon as the next is made.
    let mut text = output.stdout.text().into_owned();
    let ends_mid_line = std::mem::take(&mut output.stdout.bytes).last() != Some(&b'\n');
    text = excerpt::plain(&text, root);
    let report_fault = report.as_ref().err().cloned();
    let mut run = Finished {
        line,
        text: &text,
        is_cut: output.stdout.is_cut(),
        ends_mid_line,
        log: Log::read(&text, line),
        reported: report.unwrap_or_default(),
    };
    let retried = run.settle_retries(output.exit);
    if output.success() {
        run.log.drop_inner_runs(line, run.reported.as_deref());
    }

    let failures =
        run.reported.as_deref().map_or_else(|| run.log.named_failures(), raw_test::failures);
    let fault = report_fault.or_else(|| match (output.exit, failures) {
        (Exit::Code(0), 0) => run.early_end().or_else(|| run.doubt_about_success()),
        (Exit::Code(0), _) if line.hides_exit_code() || !line.shows_all_runners() => {
            run.beyond_failing_tests(0).or_else(|| run.early_end())
        }
        (Exit::Code(0), _) => run.early_end(),
        (Exit::Code(code), 1..) => run.beyond_failing_tests(code),
        _ => None,
    });
    let executed = run.reported.as_deref().map(raw_test::executed).or_else(|| run.log.executed());
    let missing_tool = match output.exit {
        Exit::Code(code @ 1..) if failures == 0 => missing_tool::cause(code, &text)
            .map(str::to_owned)
            .or_else(|| missing_tool::failed_fetch(&text).filter(|_| executed.unwrap_or(0) == 0)),
        _ => None,
    };
    let is_red = fault.is_some() || !output.success() || executed == Some(0) || failures > 0;
    let tests = run.reported.or_else(|| run.log.into_cases());
    let shorten = |reason: &str| secrets.shorten(reason, MAX_REASON_CHARS).into_owned();
    let plain_id = |id: &String| raw_test::plain_id(id, root, secrets);
    CheckRun {
        ending: missing_tool
            .as_deref()
            .map(shorten)
            .map_or(output.exit.into(), Ending::Unstartable),
        output: if is_red {
            excerpt::of_failure(&text, secrets)
        } else {
            excerpt::of_success(&text, secrets)
        },
        tests: tests.map(|tests| raw_test::finish(tests, root, line.folder(), secrets)),
        report_fault: fault.as_deref().map(shorten),
        executed,
        retried: retried.map(|ids| ids.iter().map(plain_id).collect()),
        millis: output.elapsed.as_millis().try_into().unwrap_or(u64::MAX),
    }
}

impl Finished<'_> {
    /// Leaves out the failed tries of tests that then passed, and gives those tests' ids.
    fn settle_retries(&mut self, exit: Exit) -> Option<Vec<String>> {
        let logged = self.log.retried();
        // Two tests may share a name, so a failure and then a pass are one test only in a run that passed or says it retried.
        let reported = self.reported.as_mut().filter(|_| exit == Exit::Code(0) || logged.is_some());
        let retried = reported.map(raw_test::drop_retried_failures).filter(|ids| !ids.is_empty());
        if retried.is_some() && exit == Exit::Code(0) {
            // Gradle's log counts every failed try, and only its report shows the later pass.
            self.log.drop_failures(|runner, _| runner == Runner::Gradle);
        }
        retried.or(logged)
    }

    /// Why the failing tests may not be all that went wrong, so that known failures cannot excuse the run.
    fn beyond_failing_tests(&self, code: i32) -> Option<String> {
        self.line
            .step_after_tests()
            .or_else(|| self.log.unexplained(code, self.reported.as_deref(), self.text))
            .or_else(|| {
                log::fault_after_tests(self.text).filter(|_| !self.line.shows_all_runners())
            })
            .or_else(|| self.is_cut.then(|| "its output was too long to read".into()))
    }

    /// A runner began and never reached its summary, as when code under test exits the process with 0.
    fn early_end(&self) -> Option<String> {
        let is_python = self.line.starts(Runner::Pytest) || self.line.starts(Runner::Unittest);
        let has_ended = log::ended_early(self.text, self.line)
            || (is_python && self.ends_mid_line && log::ends_in_progress(self.text));
        let is_whole = !self.is_cut && !self.line.hides_exit_code();
        (has_ended && is_whole).then(|| "the test runner exited before it finished".into())
    }

    /// Why exit 0 proves nothing although no failing test is named.
    fn doubt_about_success(&self) -> Option<String> {
        if let Some(failure) = self.log.failure() {
            Some(format!("it exited with 0, but its output reports a failure: {failure}"))
        } else if let Some(target) = &self.log.idle_target {
            Some(format!(
                "make had nothing to do for `{target}`; give it a recipe, and list it under `.PHONY`"
            ))
        } else if self.line.hides_exit_code() && self.reported.is_none() && !self.log.has_summary()
        {
            Some(
                "the tests' exit code is dropped, and the output does not show that they passed"
                    .into(),
            )
        } else if self.line.tests_quietly_with_maven()
            && self.reported.is_none()
            && !self.log.has_summary()
        {
            Some("Maven wrote no test report, so no test ran; if its reports go elsewhere, drop `-q`".into())
        } else {
            None
        }
    }
}
