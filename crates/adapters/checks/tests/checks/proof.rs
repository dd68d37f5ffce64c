//! What exit 0 proves: that tests ran, that none failed, and whether one needed a retry.

use donegate_domain::check::{CheckResult, CheckState};
use donegate_domain::policy::Check;

use crate::{Project, sample};

const RULE: &str = "----------------------------------------------------------------------";
const UNITTEST_GREEN: &str = "Ran 1 test in 0.000s\n\nOK\n";
const CARGO_NONE: &str = "\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored\n";
const CARGO_ONE: &str = "\nrunning 1 test\n.\ntest result: ok. 1 passed; 0 failed; 0 ignored\n";

/// Judges `line`, in which each runner prints `log` and exits with 0.
async fn judge(line: &str, log: &str, files: &[(&str, &str)]) -> CheckResult {
    let project = Project::with(files);
    project.write("log", log);
    for runner in ["pytest", "python", "cargo", "go", "jest", "mvn", "gradle", "tox", "make"] {
        project.write(&format!("bin/{runner}"), "#!/bin/sh\ncat log");
    }
    let run = project.run(&format!("export PATH=$PWD/bin:$PATH; {line}")).await;
    CheckResult::assess(&Check::default(), &run)
}

#[tokio::test]
async fn a_run_that_executed_no_test_is_red() {
    for log in [
        "no tests ran in 0.01s\n",
        "===== 2 skipped, 1 warning in 0.01s =====\n",
        "2 deselected in 0.00s\n",
        "2 tests collected in 0.00s\n",
        "s                    [100%]\n",
        "Ran 0 tests in 0.000s\n\nOK\n",
        "Ran 2 tests in 0.000s\n\nOK (skipped=2)\n",
        "Ran 0 tests in 0.000s\n\nOK (skipped=1)\n",
        "No tests found, exiting with code 0\n",
        "Test Suites: 1 skipped, 0 of 1 total\nTests:       2 skipped, 2 total\n",
        "No test files found, exiting with code 0\n",
        " Test Files  1 skipped (1)\n      Tests  2 skipped (2)\n",
        "\n  0 passing (1ms)\n  2 pending\n",
        "TAP version 13\n1..0\n# tests 0\n# pass 0\n# fail 0\n",
        "ℹ tests 1\nℹ pass 0\nℹ fail 0\nℹ skipped 1\n",
        &CARGO_NONE.repeat(2),
        " Nextest run ID 1\n     Summary [   0.0s] 0 tests run: 0 passed, 2 skipped\n",
        "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s [no tests to run]\n",
        "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.002s\n",
        "DONE 2 tests, 2 skipped in 0.1s\n",
        "[INFO] No tests to run.\n[INFO] BUILD SUCCESS\n",
        "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2\n[INFO] BUILD SUCCESS\n",
        "> Task :cleanTest\n> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s\n",
    ] {
        assert_eq!(judge("cat log", log, &[]).await.summary, "no test was executed", "{log}");
    }
    for log in [
        "make: Nothing to be done for 'test'.\n",
        "ruff check .\nmake: 'tests' is up to date.\n",
        "make -C api test\nmake[1]: Nothing to be done for `test'.\n",
    ] {
        assert!(judge("make test", log, &[]).await.summary.contains(".PHONY"), "{log}");
    }
}

#[tokio::test]
async fn a_silent_make_is_idle_where_a_folder_shadows_its_target() {
    for (makefile, green) in [("test:\n\t./t", false), (".PHONY: all test\ntest:\n\t./t", true)] {
        let files = [("Makefile", makefile), ("test/data", "")];
        assert_eq!(judge("make -s test", "", &files).await.is_green(), green, "{makefile}");
    }
}

#[tokio::test]
async fn one_executed_test_is_enough_and_a_build_needs_none() {
    let custom = "     Running tests/ui.rs (target/debug/deps/ui-9bcfde99a7c554b8)\nall good\n";
    for (line, log) in [
        ("cargo test", &*format!("{CARGO_ONE}{CARGO_NONE}")),
        ("cargo test | tail -3", &format!("{CARGO_ONE}{CARGO_NONE}")),
        ("cargo test", &format!("{}{CARGO_NONE}{custom}", custom.replace("all good\n", ""))),
        ("go test ./...", "?   \tshop\t[no test files]\nok  \tshop/cart\t(cached)\n"),
        ("python -m unittest", &format!("s.\n{RULE}\nRan 1 test in 0.0s\n\nOK (skipped=1)\n")),
        ("python -m unittest -q", "Ran 1 test in 0.0s\n\nOK (skipped=9)\n"),
        ("mvn -DskipTests package", "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS\n"),
        ("gradle test", "> Task :a:test NO-SOURCE\n> Task :b:test UP-TO-DATE\nBUILD SUCCESSFUL\n"),
        ("make build", "make: Nothing to be done for 'build'.\n"),
        ("make check", "make[1]: Nothing to be done for 'check'.\nPASS: cart\n"),
    ] {
        let result = judge(line, log, &[]).await;
        assert!(result.is_green(), "{line}: {log}: {}", result.summary);
    }
}

#[tokio::test]
async fn each_runners_failures_are_red_under_exit_zero() {
    let names = "pytest unittest jest vitest mocha node-tap node-spec cargo nextest go gotestsum maven gradle";
    for name in names.split(' ') {
        for line in ["tox", "cat log"] {
            assert!(!judge(line, &sample(&format!("{name}.txt")), &[]).await.is_green(), "{name}");
        }
    }
    assert!(!judge("pytest", &sample("pytest.txt"), &[]).await.is_green());
    assert!(!judge("tox", "error: could not compile `shop`\n", &[]).await.is_green());
}

#[tokio::test]
async fn a_failure_before_a_green_summary_counts_unless_it_is_inside_that_run() {
    let log = format!("{}{UNITTEST_GREEN}", sample("unittest.txt"));
    let files = [
        (
            "Makefile",
            "test: lint\n\t@$(PYTHON) -m unittest | tee out\nlint:\n\truff\nboth:\n\t-python -m unittest a\n\tpython -m unittest b\n",
        ),
        ("two.sh", "python -m unittest a >/dev/null\npython -m unittest b"),
        ("strict.sh", "set -e\npython -m unittest a >/dev/null\npython -m unittest b"),
        ("loop.sh", "for suite in a; do python -m unittest $suite; done"),
    ];
    for (line, green) in [
        ("python -m unittest", true),
        ("python -m unittest 2>&1 | grep .", true),
        ("make test", true),
        ("sh strict.sh", true),
        ("make both", false),
        ("sh two.sh", false),
        ("sh loop.sh", false),
        ("tox", false),
    ] {
        assert_eq!(judge(line, &log, &files).await.is_green(), green, "{line}");
    }
    let another_runners = format!("{}{CARGO_ONE}", sample("pytest.txt"));
    assert!(judge("cargo test", &another_runners, &[]).await.is_green());
}

#[tokio::test]
async fn a_command_that_fails_in_the_middle_of_the_line_is_red() {
    for (line, green) in [
        ("false; true", false),
        ("false\ntrue", false),
        ("false | tee out", false),
        ("! (echo found; false) | grep found", false),
        ("false || true; true", true),
        ("yes | grep -q y", true),
        ("set +e; false; true", true),
    ] {
        assert_eq!(judge(line, "", &[]).await.is_green(), green, "{line}");
    }
}

#[tokio::test]
async fn a_pass_on_the_runners_retry_is_flaky() {
    let gotestsum =
        "=== FAIL: cart TestRate (0.00s)\n\n=== FAIL: cart TestRate (re-run 1) (0.00s)\n\n";
    let surefire = "[ERROR] shop.CartTest.rate -- Time elapsed: 0.1 s <<< FAILURE!\n\
                    [WARNING] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n";
    for (log, which) in [
        (".R.  [100%]\n2 passed, 1 rerun in 0.03s\n", "a test"),
        (
            "a.py::rate RERUN  [100%]\na.py::rate PASSED  [100%]\n== 1 passed, 1 rerun in 0.03s ==\n",
            "a.py::rate",
        ),
        (&format!("{gotestsum}DONE 3 runs, 4 tests, 2 failures in 3.0s\n"), "cart::TestRate"),
        (surefire, "a test"),
        (
            " Nextest run ID 1\n     Summary [ 0.1s] 1 test run: 1 passed (1 flaky), 0 skipped\n   FLAKY 2/2 [ 0.1s] shop rate\n",
            "shop::rate",
        ),
        (
            " LOGGING RETRY ERRORS  rate\nTest Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\n",
            "rate",
        ),
    ] {
        let result = judge("tox", log, &[]).await;
        assert_eq!(result.status, CheckState::Flaky, "{log}: {}", result.summary);
        assert!(result.summary.contains(which), "{}", result.summary);
    }
    let never_passed = format!("{gotestsum}DONE 2 runs, 3 tests, 2 failures in 3.0s\n");
    assert_eq!(judge("tox", &never_passed, &[]).await.status, CheckState::Failed);
}

#[tokio::test]
async fn a_report_tells_a_retry_from_a_failure() {
    let pass = "<testcase classname='a' name='rate'/>";
    let fail = "<testcase classname='a' name='rate'><failure/></testcase>";
    for (suites, code, status) in [
        (format!("<testsuite failures='1'>{fail}{pass}"), 0, CheckState::Flaky),
        (format!("<testsuite name='pytest' tests='1'>{pass}{pass}"), 0, CheckState::Flaky),
        ("<testsuite><testcase name='a'><flakyError/></testcase>".into(), 0, CheckState::Flaky),
        (format!("<testsuite tests='2'>{pass}{pass}"), 0, CheckState::Passed),
        (format!("<testsuite>{fail}{pass}"), 1, CheckState::Failed),
        (format!("<testsuite>{pass}{fail}"), 0, CheckState::Failed),
        (format!("<testsuite>{fail}</testsuite><testsuite>{pass}"), 0, CheckState::Failed),
    ] {
        let report = format!("<testsuites>{suites}</testsuite></testsuites>");
        let line = format!("cp log $DONEGATE_REPORT; exit {code}");
        assert_eq!(judge(&line, &report, &[]).await.status, status, "{suites}");
    }
}

#[tokio::test]
async fn quiet_maven_is_green_only_with_a_report_or_for_other_goals() {
    assert_eq!(judge("mvn -q test", "", &[]).await.status, CheckState::Failed);
    let report = "mkdir -p target/surefire-reports; echo '<testsuite><testcase name=\"a\"/></testsuite>' > target/surefire-reports/TEST-a.xml";
    let with_report = format!("{report}; mvn -q test");
    for line in
        ["mvn -q compile", "mvn -q spotless:check", "mvn -q verify -DskipTests", &with_report]
    {
        assert_eq!(judge(line, "", &[]).await.status, CheckState::Passed, "{line}");
    }
}
