//! Changes that break a check without touching the files that it is given or watches.

use crate::support::project::{EVIDENCE, Project};

fn project(check: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::with_policy(&format!("[[check]]\nname = \"one\"\n{check}\n{EVIDENCE}"));
    files.iter().for_each(|(path, text)| project.script(path, text));
    project.commit("Set up");
    project.start("Change it");
    project
}

fn status(project: &Project) -> String {
    let report = project.donegate(&["review", "--json"]).json();
    report["checks"][0]["status"].as_str().unwrap().into()
}

/// Forbids the word in its settings.
const RUFF: &str = r#"shift; ! grep "$(sed -n 's/^forbid = //p' pyproject.toml)" "$@""#;
const LINT: &str = "run = 'tools/ruff check \"$@\"'\npaths = [\"*.py\"]";

#[test]
fn new_settings_have_a_linter_judge_every_file_that_had_no_old_fault() {
    for old in ["clean", "todo"] {
        let settings = |word| format!("[tool.ruff]\nforbid = {word}\n");
        let files = [
            ("tools/ruff", RUFF),
            ("a.py", "print"),
            ("b.py", old),
            ("pyproject.toml", &settings("todo")),
        ];
        let project = project(LINT, &files);
        project.write("pyproject.toml", settings("todo") + "[project]\nname = 'shop'\n");
        assert_eq!(status(&project), "skipped");
        project.write("pyproject.toml", settings("print"));
        assert_eq!(status(&project), "failed");
        project.write("pyproject.toml", settings(r"todo\|absent"));
        assert_eq!(status(&project), "passed");
    }
}

#[test]
fn a_suite_runs_for_a_dependency_that_its_package_gained_after_its_paths_were_written() {
    let check = "run = '! grep -r broken packages'\npaths = [\"/packages/app\"]";
    let project = Project::with_policy(&format!("[[check]]\nname = \"app\"\n{check}\n{EVIDENCE}"));
    project.write("package.json", r#"{"workspaces": ["packages/*"]}"#);
    for (name, needs) in [("app", "ui"), ("ui", "core"), ("core", "left-pad"), ("other", "core")] {
        let manifest = format!(r#"{{"name": "{name}", "dependencies": {{"{needs}": "*"}}}}"#);
        project.write(format!("packages/{name}/package.json"), manifest);
    }
    project.commit("Depend on ui");
    project.start("Change it");
    project.write("packages/other/index.js", "broken");
    project.write("packages/core/README.md", "words");
    assert_eq!(status(&project), "skipped");
    project.write("packages/core/index.js", "broken");
    assert_eq!(status(&project), "failed");
}

#[test]
fn a_launcher_that_ran_tests_before_the_change_must_still_show_some() {
    let tests = r"printf '.\n------\nRan 1 test in 0.001s\n\nOK\n'";
    for (before, after, expected) in [
        (tests, "echo ok", "failed"),
        (tests, &format!("echo testing; {tests}"), "passed"),
        ("echo linted", "echo ok", "passed"),
    ] {
        let project = project("run = './launch'", &[("launch", before)]);
        project.script("launch", after);
        assert_eq!(status(&project), expected, "{before}, then {after}");
    }
}

#[test]
fn a_known_failure_does_not_excuse_what_a_launcher_finds_after_the_tests() {
    let log = "F.\n======================================================================\n\
        FAIL: test_old (test_cart.Cart.test_old)\n\
        ----------------------------------------------------------------------\nAssertionError\n\n\
        ----------------------------------------------------------------------\n\
        Ran 2 tests in 0.001s\n\nFAILED (failures=1)\n";
    let launcher = format!("cat <<END\n{log}END\ncat work.txt; exit 1");
    let check = "run = 'python3=tools/python3; $python3 ci.py'\nknown_failures = [\"test_old\"]";
    let project = project(check, &[("tools/python3", &launcher)]);
    project.write("work.txt", "cart.py:3: ResourceWarning: unclosed file\n");
    assert_eq!(status(&project), "passed");
    project.write("work.txt", "cart.py:3:1: F401 unused import\n");
    assert_eq!(status(&project), "failed");
}

#[test]
fn quick_tests_that_pass_and_miss_a_threshold_leave_the_verdict_to_the_whole_suite() {
    let quick = r"printf '.\n------\nRan 1 test in 0.001s\n\nOK\nCoverage is under 90\n'; exit 2";
    let project = project("run = 'true'\nquick = './quick'", &[("quick", quick)]);
    project.write("work.txt", "more");
    assert_eq!(status(&project), "passed");
}
