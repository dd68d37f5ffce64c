//! What waits for a person, in `report` and on the front page.

use donegate_sandbox::{Ran, StoreKind};
use serde_json::Value;

use crate::support::project::{Project, reply};

impl Project {
    /// What the report lists, each as "needs: why". The front page must say the same.
    #[track_caller]
    fn waiting(&self) -> Vec<String> {
        let listed = self.json(&["report"], 0)["needs_person"].take();
        let page = self.serve(&[]).get("/").is(200).body;
        let items = listed["items"].as_array().unwrap();
        assert_eq!(listed["total"], items.len());
        assert_eq!(page.matches("<li class=\"card\"").count(), items.len(), "{page}");
        let line = |item: &Value| {
            format!("{}: {}", item["needs"].as_str().unwrap(), item["why"].as_str().unwrap())
        };
        items.iter().map(line).collect()
    }

    #[track_caller]
    fn waits_for(&self, needs: &str, words: &str) {
        let waiting = self.waiting();
        assert!(
            matches!(&waiting[..], [one] if one.starts_with(needs) && one.contains(words)),
            "{waiting:?}"
        );
    }

    #[track_caller]
    fn waits_for_nothing(&self) {
        assert_eq!(self.waiting(), [""; 0]);
    }

    fn run_agent(&self, line: &str) -> Ran {
        self.donegate(&["run", "--", "sh", "-c", line])
    }
}

#[test]
fn the_question_of_a_run_waits_until_it_is_answered_or_the_work_goes_on() {
    for kind in StoreKind::available() {
        let project = Project::scripted();
        project.use_new_store(&kind);
        let id = project.add("Pick a currency", &[]);
        project.run_agent("echo 'NOT DONE: euros or pounds?'").exits(4);
        project.waits_for("answer", "euros or pounds?");
        project
            .serve(&[])
            .get(&format!("/tasks/{id}"))
            .says("NEEDS AN ANSWER")
            .says("donegate resolve");
        project.serve(&[]).get("/").says("<span class=\"state person\">needs a person");
        project.donegate(&["resolve", &id, "--reason", "Euros"]).exits(0);
        project.waits_for_nothing();

        project.run_agent("echo 'NOT DONE: with cents?'").exits(4);
        project.waits_for("answer", "with cents?");
        project.run_agent("echo euros > work.txt").exits(0);
        project.waits_for_nothing();
    }
}

#[test]
fn a_run_out_of_attempts_waits_as_seen_from_any_worktree() {
    let project = Project::scripted();
    project.add("Add up the prices", &[]);
    let arguments = ["run", "--", "sh", "-c", "echo broken $DONEGATE_ATTEMPT > work.txt"];
    project.run_in(&project.worktree("other"), "donegate", &arguments).exits(1);
    project.waits_for("answer", "has not passed in 6 attempts");
}

#[test]
fn a_question_at_a_stop_waits_until_the_person_speaks() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Show the prices");
    chat.stop("NOT DONE: euros or pounds?").tells("not done");
    project.waits_for("reply", "euros or pounds?");
    chat.prompt("Euros");
    project.waits_for_nothing();

    chat.edit("work.txt", "euros\n");
    chat.stop("NOT DONE: with cents?").tells("not done");
    project.waits_for("answer", "with cents?");
    chat.prompt("With cents");
    project.waits_for_nothing();
}

#[test]
fn a_question_about_a_planned_task_is_listed_once_with_that_task() {
    let project = Project::scripted();
    project.start("Show the prices");
    let chat = project.chat("claude");
    chat.prompt("Do the task");
    chat.stop("NOT DONE: euros or pounds?").tells("not done");
    project.waits_for("answer", "euros or pounds?");
    chat.prompt("Euros");
    project.waits_for_nothing();
}

#[test]
fn a_question_does_not_reopen_a_rejection() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.turn("Show the prices", "work.txt", "broken\n").blocks("tests");
    chat.stop("NOT DONE: is the test right?").tells("not done");
    chat.prompt("Which test do you mean?");
    chat.stop("The only one.").tells("the last rejection stands");
}

#[test]
fn owed_work_waits_while_it_is_here_and_nobody_is_at_it() {
    let project = Project::scripted();
    let id = project.start("Add up the prices");
    project.review("broken", 1);
    project.waits_for_nothing();
    project.donegate(&["task", "drop", &id, "--reason", "No time"]).exits(0);
    project.waits_for("review", "owed in work.txt");
    project.git(&["stash"]);
    project.waits_for_nothing();
    project.git(&["stash", "pop"]);

    let report = project.json(&["report"], 0);
    let revert = report["needs_person"]["items"][0]["remedies"][1]["command"].as_str().unwrap();
    Ran::of(&mut project.command("sh", &["-c", revert])).exits(0);
    assert_eq!(project.read("work.txt"), "start\n");
    project.waits_for_nothing();
}

#[test]
fn rejected_work_waits_once_its_agent_has_given_up() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.turn("Show the prices", "work.txt", "broken\n").blocks("tests");
    project.waits_for_nothing();
    assert!((0..6).any(|_| !chat.stop("Done").is_block()));
    project.waits_for("review", "owed in work.txt");
}

#[test]
fn a_wait_for_a_waiver_goes_with_the_change() {
    let project = Project::scripted();
    project.start("Speed up the tests");
    project.write("donegate.toml", project.read("donegate.toml") + "# faster\n");
    project.review("quick", 4);
    project.waits_for("decision", "donegate.toml");
    project.git(&["checkout", "donegate.toml"]);
    project.waits_for_nothing();
    assert!(!project.serve(&[]).get("/").body.contains("state person"));
}

#[test]
fn the_oldest_holds_come_first_and_the_rest_are_a_link_away() {
    let project = Project::scripted();
    project.advise(reply("STOP"));
    for number in 1..=7 {
        let id = project.start(&format!("Hold {number}"));
        project.write("work.txt", format!("{number}\n"));
        project.donegate(&["review", "--task", &id]).exits(4);
        project.git(&["checkout", "work.txt"]);
    }
    let listed = &project.json(&["report", "--limit", "1"], 0)["needs_person"];
    assert_eq!((&listed["items"][0]["title"], &listed["total"]), (&"Hold 1".into(), &7.into()));
    let server = project.serve(&[]);
    server.get("/").says("Hold 1</a></h2>").says("href=\"/waiting\">1 more");
    server.get("/waiting").says("Hold 7</a></h2>");
}
