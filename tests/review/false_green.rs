//! Checks that pass although they proved nothing.

use crate::support::project::{EVIDENCE, Project};

const FIXED: &str = "def total(prices):\n    return sum(prices)\n";
const TEST: &str = "import unittest\nfrom cart import total\n\n\nclass CartTest(unittest.TestCase):\n    \
                    def test_total(self):\n        self.assertEqual(total([120, 305]), 425)\n";
const OTHER_TEST: &str = "import unittest\nclass Other(unittest.TestCase):\n    \
                          def test_other(self):\n        self.assertEqual(len('ab'), 2)\n";

/// A started task in a Python project whose one test fails. None where a tool is missing.
fn cart(run: &str, files: &[(&str, &str)]) -> Option<Project> {
    let project =
        Project::with_policy(&format!("[[check]]\nname = \"tests\"\nrun = '{run}'\n{EVIDENCE}"));
    if project.lacks("python3") || (run.contains("make") && project.lacks("make")) {
        return None;
    }
    project.write("cart.py", "def total(prices):\n    return 0\n");
    project.write("test_cart.py", TEST);
    files.iter().for_each(|(path, content)| project.write(path, content));
    project.commit("Add the cart");
    project.start("Make total() add the prices");
    project.write("notes.txt", "changed\n");
    Some(project)
}

/// unittest does not look into a folder that is no package.
fn move_the_test_out_of_sight(project: &Project) {
    project.write("tests/test_cart.py", TEST);
    project.git(&["rm", "-q", "test_cart.py"]);
}

#[test]
fn a_check_that_executed_no_test_is_red() {
    let Some(project) = cart("python3 -m unittest discover -v || test $? = 5", &[]) else { return };
    move_the_test_out_of_sight(&project);
    project.donegate(&["review"]).exits(1).says("no test was executed");
}

#[test]
fn a_make_target_with_nothing_to_do_is_red() {
    let files = [("Makefile", "test:\n\tpython3 -m unittest\n"), ("test/data", "")];
    let Some(project) = cart("make test", &files) else { return };
    project.donegate(&["review"]).exits(1).says(".PHONY");
}

#[test]
fn a_failing_test_that_is_no_longer_collected_is_a_finding() {
    for run in ["python3 -m unittest -v", "python3 -m unittest -q"] {
        let Some(project) = cart(run, &[("test_other.py", OTHER_TEST)]) else { return };
        project.donegate(&["review"]).exits(1);
        move_the_test_out_of_sight(&project);
        project.donegate(&["review"]).exits(1).says("test_total` failed earlier in this task");
        project.write("tests/__init__.py", "");
        project.write("cart.py", FIXED);
        project.donegate(&["review"]).exits(0);
    }
}

#[test]
fn a_failing_test_that_the_scan_sees_go_is_one_finding() {
    let skipped = TEST.replace("    def test", "    @unittest.skip('later')\n    def test");
    for changed in [skipped.as_str(), "from cart import total\n"] {
        let files = [("test_other.py", OTHER_TEST)];
        let Some(project) = cart("python3 -m unittest -v", &files) else { return };
        project.donegate(&["review"]).exits(1);
        project.write("test_cart.py", changed);
        let findings = &project.json(&["review"], 1)["findings"];
        assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
    }
}

#[test]
fn a_test_file_that_loads_again_has_not_vanished() {
    let Some(project) = cart("python3 -m unittest -v", &[]) else { return };
    project.write("cart.py", "def total(:\n");
    project.donegate(&["review"]).exits(1);
    project.write("cart.py", FIXED);
    project.donegate(&["review"]).exits(0);
}

#[test]
fn failures_are_red_whoever_drops_the_exit_code() {
    let files = [
        ("Makefile", "test:\n\tpython3 -m unittest -q 2>&1 | tee /dev/null\n"),
        ("t.sh", "#!/bin/sh\n# plain sh has no pipefail\npython3 -m unittest 2>&1 | tail -20\n"),
        ("run.py", "import unittest\nunittest.main('test_cart', exit=False)\n"),
    ];
    for run in ["make test", "sh t.sh", "python3 run.py"] {
        let Some(project) = cart(run, &files) else { return };
        project.donegate(&["review"]).exits(1).says("test_total failed");
        project.write("cart.py", FIXED);
        project.donegate(&["review"]).exits(0);
    }
}

#[test]
fn a_passing_test_may_print_another_runs_failure() {
    let noisy =
        format!("{OTHER_TEST}        print('Ran 1 test in 0.0s\\n\\nFAILED (failures=1)')\n");
    let Some(project) = cart("python3 -m unittest -q", &[("test_other.py", &noisy)]) else {
        return;
    };
    project.write("cart.py", FIXED);
    project.donegate(&["review"]).exits(0);
}

#[test]
fn the_first_of_two_commands_may_not_fail() {
    let files = [("lint.sh", "! grep -n RATE cart.py\n")];
    let Some(project) = cart("sh lint.sh; python3 -m unittest -q", &files) else { return };
    project.write("cart.py", format!("{FIXED}TAX = 'RATE'\n"));
    project.donegate(&["review"]).exits(1).says("RATE");
}

#[test]
fn a_test_that_passed_on_the_runners_retry_is_flaky() {
    let Some(project) = cart("cp ../report.xml $DONEGATE_REPORT", &[]) else { return };
    let tries = "<testcase name='TestRate'><failure/></testcase><testcase name='TestRate'/>";
    project.write("../report.xml", format!("<testsuite failures='1'>{tries}</testsuite>"));
    assert_eq!(project.json(&["review"], 0)["checks"][0]["status"], "flaky");
}

/// `build` copies `work.txt` to an ignored folder, where `test` reads it.
fn built_project() -> Project {
    let project = Project::with_policy(&format!(
        "[[check]]\nname = 'build'\nrun = 'echo ran >> ../check-runs; mkdir -p out; cp work.txt out/app'\n\
         [[check]]\nname = 'test'\nneeds = ['build']\nrun = 'grep -q start out/app'\n{EVIDENCE}"
    ));
    project.write(".gitignore", "out\n");
    project.commit("Ignore the build");
    project
}

#[test]
fn a_stale_build_is_not_tested() {
    let project = built_project();
    project.review("broken", 1);
    project.write("out/app", "start\n");
    project.donegate(&["review"]).exits(1);
}

#[test]
fn a_check_runs_again_when_one_that_waits_for_it_must() {
    let project = built_project();
    let chat = project.chat("claude");
    chat.prompt("Change it.");
    chat.edit("work.txt", "broken");
    chat.shell("donegate review --dry-run").is_silent();
    chat.runs(&["review", "--dry-run"]);
    chat.stop("Done.").blocks("test");
    assert_eq!(project.check_runs(), 2);
}

#[test]
fn green_is_reused_only_while_the_hooks_saw_nothing_that_can_write() {
    const REVIEW: &str = "donegate review --dry-run";
    for (line, afterwards, runs) in [
        (REVIEW, "cat work.txt", 1),
        (REVIEW, "donegate status", 1),
        (REVIEW, "npm install", 2),
        ("donegate review --dry-run && npm install", "cat work.txt", 2),
    ] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt("Upgrade the dependency.");
        chat.edit("work.txt", "upgraded");
        chat.shell(line).is_silent();
        chat.runs(&["review", "--dry-run"]).exits(0);
        chat.shell(afterwards).is_silent();
        chat.stop("Done.").tells("APPROVE");
        assert_eq!(project.check_runs(), runs, "{line}, then {afterwards}");
    }
}

#[test]
fn green_is_not_reused_across_a_prompt_or_where_no_hook_saw_the_call() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Upgrade the dependency.");
    chat.edit("work.txt", "upgraded");
    let review = || chat.runs(&["review", "--dry-run"]).exits(0);
    chat.shell("donegate review --dry-run").is_silent();
    review();
    review();
    assert_eq!(project.check_runs(), 2);
    chat.shell("donegate review --dry-run").is_silent();
    review();
    chat.prompt("I have installed it. Go on.");
    chat.stop("Done.").tells("APPROVE");
    assert_eq!(project.check_runs(), 4);
}

#[test]
fn prose_that_the_policy_leaves_out_is_checked_once_a_test_names_it() {
    let check =
        "[[check]]\nname = \"tests\"\nrun = \"sh tests/docs.sh\"\npaths = [\"**\", \"!*.md\"]\n";
    let project = Project::with_policy(&format!("{check}[advisor]\nkind = \"evidence\"\n"));
    project.write("tests/docs.sh", "grep total 'README.md'\n");
    project.commit("Test the manual");
    project.start("Reword the manual");
    project.write("NOTES.md", "nothing\n");
    assert_eq!(project.json(&["review"], 0)["checks"][0]["status"], "skipped");
    project.write("README.md", "nothing\n");
    assert_eq!(project.json(&["review"], 1)["checks"][0]["status"], "failed");
}

#[test]
fn quiet_go_shows_that_every_test_skipped_itself() {
    let project = Project::with_policy(&format!(
        "[[check]]\nname = \"tests\"\nrun = \"go test ./...\"\n{EVIDENCE}"
    ));
    let go = r#"[ "$1" != env ] || { echo -tags=saved; exit; }
        [ "$GOFLAGS" != "-tags=saved -v" ] || printf '=== RUN   TestRate\n--- %s: TestRate (0.00s)\nPASS\n' "$(cat work.txt)"
        printf 'ok  \tshop/cart\t0.002s\n'"#;
    project.script("tools/go", go);
    project.commit("Add the tool");
    for (fate, code) in [("SKIP", 1), ("PASS", 0)] {
        project.write("work.txt", fate);
        let mut review = project.command("sh", &["-c", "PATH=$PWD/tools:$PATH donegate review"]);
        donegate_sandbox::Ran::of(&mut review).exits(code);
    }
}
