//! Turns that end with no block: the person put the rest off, or there was nothing to judge.

use serde_json::json;

use crate::support::project::{Project, SCRIPTED, reply};

#[test]
fn what_the_person_put_off_is_a_checkpoint_only_in_their_own_words() {
    let project = Project::scripted();
    let id = project.add(
        "Totals, but step 2 can wait",
        &["--criterion", "Prices add up", "--criterion", "Tax is added"],
    );
    project.donegate(&["task", "start", &id]).exits(0);
    let chat = project.chat("claude");
    let defer = |quote: &str| {
        let mut opinion = reply("GAPS");
        opinion["findings"] = json!([]);
        opinion["criteria"] =
            json!([{"id": "C1", "met": true}, {"id": "C2", "met": false, "deferred": quote}]);
        project.advise(opinion);
    };
    defer("step 1 only");
    chat.turn("Step 1 only, then stop so that I can look", "work.txt", "one")
        .tells("C2 is not met");
    let status = project.json(&["status"], 1);
    assert_eq!(
        (&status["gate"], &status["rounds"], &status["checkpoint"]),
        (&json!("open"), &json!(0), &json!(true))
    );
    chat.prompt("Is that all of it?");
    chat.stop("No.").tells("checkpoint");
    assert_eq!(project.json(&["status"], 1)["checkpoint"], true);
    assert_eq!(project.check_runs(), 1);
    // An agent may have written the task's own text.
    for quote in ["words that nobody said", "step 2 can wait"] {
        defer(quote);
        chat.turn("Now finish it", "work.txt", quote).blocks("GAPS");
    }
}

#[test]
fn a_failing_test_that_was_asked_for_is_a_checkpoint() {
    let run = "cp tests/report.xml $DONEGATE_REPORT";
    let project =
        Project::with_policy(&format!("[[check]]\nname = \"tests\"\nrun = \"{run}\"\n{SCRIPTED}"));
    let chat = project.chat("claude");
    let fail = |name: &str| {
        chat.edit(
            "tests/report.xml",
            &format!("<testsuite><testcase name='{name}'><failure/></testcase></testsuite>"),
        )
    };
    let old = "def test_old():\n    assert total([]) == 0\n";
    project.write("tests/test_cart.py", old);
    let tests = format!("{old}def test_negative():\n    assert total([-1]) == 0");
    project.advise(reply("APPROVE"));
    chat.prompt("Only write a failing test for negative prices.");
    chat.edit("tests/test_cart.py", &tests);
    fail("test_negative");
    chat.stop("Done.").tells("checkpoint");
    assert!(project.last_prompt().contains("The checks are red"));
    project.donegate(&["status"]).exits(1).says("CHECKPOINT");

    project.advise(reply("GAPS"));
    chat.turn("Now make it pass", "tests/test_cart.py", &format!("{tests} + 0")).blocks("GAPS");
    project.advise(reply("APPROVE"));
    chat.edit("work.txt", "product code");
    chat.stop("Done.").blocks("GAPS");
    assert_eq!(project.prompts().len(), 2);
}

#[test]
fn plan_mode_and_waiting_for_a_job_run_no_check() {
    let jobs = json!([{"id": "b", "type": "shell", "status": "running", "command": "make"}]);
    let crons = json!([{"id": "c1", "schedule": "29 11 * * *", "prompt": "Look again"}]);
    for fields in [
        json!({"permission_mode": "plan"}),
        json!({"background_tasks": jobs, "session_crons": crons}),
    ] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt("Add the discount");
        chat.edit("work.txt", "broken");
        chat.send("Stop", fields).tells("checkpoint");
        project.donegate(&["status"]).exits(1);
        assert_eq!(project.check_runs(), 0);
    }
}

#[test]
fn undoing_stashing_and_committing_cost_nothing() {
    for line in [
        "git checkout -q .",
        "git stash -q",
        "git commit -qam work",
        "git commit -qam work && git revert --no-edit HEAD",
    ] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.turn("Add a currency", "work.txt", "euros").tells("APPROVE");
        chat.prompt("See to that");
        chat.sh(line);
        assert!(!chat.stop("Done.").is_block());
        assert_eq!((project.check_runs(), project.prompts().len()), (1, 1), "{line}");
    }
}

#[test]
fn undoing_half_of_the_work_is_reviewed() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Add a currency");
    chat.edit("work.txt", "euros");
    chat.edit("rates.txt", "rates");
    chat.stop("Done.").tells("APPROVE");
    project.git(&["add", "rates.txt"]);
    chat.prompt("Tidy up");
    chat.sh("git rm -qf rates.txt");
    chat.stop("Done.").tells("APPROVE");
}

#[test]
fn every_listed_finding_can_be_waived() {
    let project = Project::scripted();
    project.start("A spike");
    let mut untested = reply("APPROVE");
    untested["axes"]["contract_fitness"] = json!(1);
    project.advise(untested);
    let finding = project.review("fine", 1)["findings"][0]["id"].take();
    project
        .donegate(&["waive", finding.as_str().unwrap(), "--reason", "a spike needs no tests"])
        .exits(0);
    project.review("fine", 0);
}
