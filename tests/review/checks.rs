//! Checks that report tests, and checks that misbehave.

use std::process::Stdio;
use std::time::Duration;

use donegate_sandbox::Ran;

use crate::support::project::{CHECK, EVIDENCE, Project, SCRIPTED, reply};

fn with_check(run: &str, more: &str) -> Project {
    let project = Project::with_policy(&format!(
        "[[check]]\nname = \"tests\"\nrun = '''{run}'''\n{more}\n{EVIDENCE}"
    ));
    project.write("work.txt", "changed\n");
    project
}

fn report(project: &Project, cases: &str) {
    project.write(project.outside("junit.xml"), format!("<testsuite>{cases}</testsuite>"));
}

#[test]
fn a_report_names_the_failing_test_and_must_show_one_that_ran() {
    let project = with_check("cp ../junit.xml $DONEGATE_REPORT || true", "");
    project.donegate(&["review"]).exits(1).says("wrote no report");
    report(&project, "<testcase name='later'><skipped/></testcase>");
    project.donegate(&["review"]).exits(1).says("no test was executed");
    report(
        &project,
        "<testcase classname='cart' name='empty'><failure>work.txt:1: 1 != 0</failure></testcase>",
    );
    let finding = &project.json(&["review"], 1)["findings"][0];
    assert_eq!(finding["problem"], "cart::empty failed");
    assert_eq!((&finding["file"], &finding["line"]), (&"work.txt".into(), &1.into()));
    report(&project, "<testcase name='empty'/>");
    project.donegate(&["review"]).exits(0).says("1 passed");
}

#[test]
fn a_known_failure_excuses_itself_and_nothing_else() {
    for (then, code) in [("exit 1", 0), ("exit 2", 1), ("kill -9 $$", 1), ("grep -q x work.txt", 1)]
    {
        let run = format!("cp ../junit.xml $DONEGATE_REPORT; {then}");
        let project = with_check(&run, "known_failures = [\"old\"]");
        report(&project, "<testcase name='a'/><testcase name='old'><failure/></testcase>");
        project.donegate(&["review"]).exits(code);
    }
}

#[test]
fn a_missing_program_could_not_judge() {
    with_check("no-such-runner --all", "").donegate(&["review"]).exits(3).says("no-such-runner");
}

#[test]
fn a_check_sees_neither_our_variables_nor_a_git_hooks() {
    let project = with_check("env > ../seen", "");
    let mut review = project.command("donegate", &["review"]);
    review.env("DONEGATE_ROLE", "orchestrator").env("DONEGATE_STORE", "ledger:../ledger");
    review.env("GIT_INDEX_FILE", ".git/index").env("TMPDIR", &project.root).env("MINE", "kept");
    Ran::of(&mut review).exits(0);
    let seen = project.read("../seen");
    assert!(
        seen.contains("MINE=kept") && seen.contains("DONEGATE_REPORT=/tmp/donegate-"),
        "{seen}"
    );
    for name in ["DONEGATE_ROLE", "DONEGATE_STORE", "GIT_INDEX_FILE"] {
        assert!(!seen.contains(name), "{seen}");
    }
}

#[test]
fn python_sees_an_edit_that_its_bytecode_cache_would_hide() {
    let project = with_check("python3 -c 'import cart; assert cart.TOTAL == 1'", "");
    if !project.allow("python3") {
        return;
    }
    let set_total = |total: u8| {
        project.write("cart.py", format!("TOTAL = {total}\n"));
        Ran::of(&mut project.command("touch", &["-t", "202001010000", "cart.py"])).exits(0);
    };
    set_total(1);
    project.donegate(&["review"]).exits(0);
    assert!(!project.root.join("__pycache__").exists());
    Ran::of(&mut project.command("python3", &["-c", "import cart"])).exits(0);
    set_total(2);
    project.donegate(&["review"]).exits(1).says("AssertionError");
}

#[test]
fn a_flood_of_output_is_cut_to_what_matters() {
    let run =
        "cat; echo 'error: the cause'; head -c 100000000 /dev/zero; echo; echo the end; false";
    let output = &with_check(run, "").json(&["review"], 1)["checks"][0]["output"];
    let output = output.as_str().unwrap();
    assert!(output.len() < 5000 && output.contains("the cause") && output.ends_with("the end"));
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_a_timeout_an_interrupt_or_a_kill() {
    let soon = |done: &dyn Fn() -> bool| {
        (0..1000).any(|_| {
            std::thread::sleep(Duration::from_millis(20));
            done()
        })
    };
    let run = "setsid sh -c 'echo $$ > ../daemon; exec sleep 300' & sleep 300";
    for (signal, timeout, code) in
        [("0", "2s", Some(1)), ("INT", "5m", Some(130)), ("KILL", "5m", None)]
    {
        let project = with_check(run, &format!("timeout = \"{timeout}\""));
        let mut review = project.command("donegate", &["review"]);
        let mut review = review.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        assert!(soon(&|| project.read("../daemon").ends_with('\n')));
        let kill = format!("kill -s {signal} {}", review.id());
        Ran::of(&mut project.command("sh", &["-c", &kill])).exits(0);
        assert_eq!(review.wait().unwrap().code(), code);
        let stat = format!("/proc/{}/stat", project.read("../daemon").trim());
        assert!(soon(&|| !project.read(&stat).contains("(sleep) S")), "after {signal}");
        project.donegate(&["status"]).exits(1);
    }
}

const LIST_FILES: &str = r#"printf '%s\n' "$@" >> ../given"#;

#[test]
fn a_line_gets_the_changed_files_that_exist_as_arguments() {
    let project = with_check(LIST_FILES, "paths = [\"*.py\", \"!vendor\"]");
    for name in ["old.py", "gone.py", "moved.py"] {
        project.write(name, name);
    }
    project.commit("Add code");
    project.git(&["rm", "-q", "gone.py"]);
    project.donegate(&["check"]).exits(0).says("no changed file to give it");
    project.git(&["mv", "moved.py", "there.py"]);
    for name in ["--fix.py", "@list.py", "a $(touch x) *'.py", "notes.txt", "vendor/lib.py"] {
        project.write(name, "x = 1\n");
    }
    project.donegate(&["review"]).exits(0);
    assert_eq!(project.read("../given"), "./--fix.py\n./@list.py\na $(touch x) *'.py\nthere.py\n");
}

#[test]
fn a_functions_own_arguments_are_not_the_changed_files() {
    let project = with_check(r#"twice() { "$@" || "$@"; }; twice test -e work.txt"#, "");
    project.git(&["rm", "-qf", "work.txt"]);
    project.donegate(&["review"]).exits(1).says("exit 1");
}

#[test]
fn ten_thousand_files_come_in_batches_and_any_red_batch_is_red() {
    // One argument for all the files, as npm makes.
    let run = format!(r#"{LIST_FILES}; sh -c ": $*"; if grep -l broken "$@"; then false; fi"#);
    let project = with_check(&run, "paths = [\"data\"]");
    let name = |number: usize| format!("data/a_rather_long_name_for_file_{number:05}.txt");
    (0..10_000).for_each(|number| project.write(name(number), ""));
    project.donegate(&["check"]).exits(0);
    assert!(project.read("../given").lines().eq((0..10_000).map(name)));
    project.write(name(5_000), "broken");
    project.donegate(&["check"]).exits(1).says(&name(5_000));
}

#[test]
fn a_change_to_files_that_paths_leave_out_goes_straight_to_the_advisor() {
    let project = Project::with_policy(&format!("{CHECK}paths = [\"**\", \"!*.md\"]\n{SCRIPTED}"));
    project.advise(reply("APPROVE"));
    project.write("README.md", "A cart.\n");
    project.donegate(&["review"]).exits(0);
    assert_eq!((project.check_runs(), project.prompts().len()), (0, 1));
    project.review("broken", 1);
}

#[test]
fn a_linter_that_times_out_on_the_earlier_tree_excuses_no_file() {
    let check = "[[check]]\nname = \"lint\"\nrun = './ruff check \"$@\"'\npaths = [\"*.py\"]\ntimeout = \"3s\"\n";
    let project = Project::with_policy(&format!("{check}{SCRIPTED}"));
    project.advise(reply("APPROVE"));
    project.script("ruff", "grep -q fine ruff.toml || exit 2; sleep 60");
    project.write("ruff.toml", "fine = 1\n");
    project.write("cart.py", "");
    project.commit("Lint");
    project.write("ruff.toml", "broken\n");
    project.donegate(&["review"]).exits(1).says("lint");
}

#[test]
fn an_edited_script_that_shows_no_test_does_not_pass_because_the_earlier_one_timed_out() {
    let check = "[[check]]\nname = \"tests\"\nrun = \"./suite\"\ntimeout = \"3s\"\n";
    let project = Project::with_policy(&format!("{check}{SCRIPTED}"));
    project.advise(reply("APPROVE"));
    project.script("suite", "sleep 60");
    project.commit("Test");
    project.script("suite", "true");
    project.donegate(&["review"]).exits(3).says("suite as it was before the change timed out");
    assert!(project.prompts().is_empty());
}
