//! Whole screens, hook answers and requests, as users and advisors read them.
//!
//! After a change of wording, `INSTA_UPDATE=always cargo test screens` rewrites the snapshots; read their diff.

use donegate_sandbox::Ran;
use serde_json::json;

use crate::support::chat::{HOSTS, Said};
use crate::support::project::{CHECK, EVIDENCE, Project, SCRIPTED, reply};

/// What differs from run to run.
const VARYING: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?(\.\d+)?(Z| UTC)?)?", "TIME"),
    (r"\b[0-9a-f]{8,64}\b", "ID"),
    (r" +\d+(\.\d+)?m?s\b", " DURATION"),
    (r#""millis":\d+"#, r#""millis":0"#),
    // An estimate follows the length of the request, which has durations in it.
    (r"[\d,]+ tokens in", "N tokens in"),
    (r"~[\d,]+", "~N"),
    (r"[\d,]+ in,", "N in,"),
    (r"\(\S+ in review", "(DURATION in review"),
    (r#""input_tokens":[1-9]\d*"#, r#""input_tokens":N"#),
    // Columns are as wide as their longest duration.
    (r"(\S) {2,}", "$1  "),
    (r"\S*/project\b", "ROOT"),
];

/// Commands and hook events in order, each with all that it printed.
struct Transcript<'a> {
    project: &'a Project,
    text: String,
}

impl<'a> Transcript<'a> {
    fn of(project: &'a Project) -> Self {
        Self { project, text: String::new() }
    }

    fn run(&mut self, arguments: &[&str]) {
        let Ran { code, stdout, stderr } = self.project.donegate(arguments);
        let line = arguments.join(" ");
        self.text += &format!("$ donegate {line}\n{stdout}{stderr}[exit {code}]\n\n");
    }

    fn hook(&mut self, event: &str, said: Said) {
        let answer = serde_json::to_string_pretty(&said.0).unwrap().replace("\\n", "\n");
        self.text += &format!("> {event}\n{answer}\n\n");
    }

    fn matches(self, name: &str) {
        let mut settings = insta::Settings::new();
        settings.set_filters(VARYING.iter().copied());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, self.text));
    }
}

#[test]
fn a_task_from_its_first_rejection_to_its_finish() {
    let project = Project::scripted();
    let mut screens = Transcript::of(&project);
    screens.run(&["status"]);
    let id = project.add("Add up the prices", &["--criterion", "An empty cart costs nothing"]);
    screens.run(&["status", &id]);
    screens.run(&["task", "start", &id]);
    for work in ["broken", "still broken"] {
        project.write("work.txt", format!("{work}\n"));
        screens.run(&["review"]);
    }
    project.write("work.txt", "half\n");
    project.advise(reply("GAPS"));
    for format in ["text", "ledger", "markdown", "json"] {
        screens.run(&["review", "--format", format]);
    }
    screens.run(&["task", "done"]);
    project.write("work.txt", "whole\n");
    screens.run(&["status"]);
    project.advise(reply("APPROVE"));
    for command in [&["review"][..], &["task", "list"], &["task", "done"], &["log"], &["report"]] {
        screens.run(command);
    }
    screens.matches("task");
}

#[test]
fn what_waits_for_a_person() {
    let project = Project::scripted();
    let mut screens = Transcript::of(&project);
    let id = project.start("Add up the prices");
    project.write("donegate.toml", format!("# A note.\n{CHECK}{SCRIPTED}"));
    screens.run(&["review"]);
    screens.run(&["waive", &id, "nonsense", "--reason", "why not"]);
    screens.run(&["waive", &id, "donegate.toml", "--reason", "only a note"]);
    for verdict in ["STOP", "REPLAN"] {
        project.advise(reply(verdict));
        screens.run(&["review"]);
        screens.run(&["report"]);
        screens.run(&["resolve", &id, "--reason", "go on"]);
    }
    project.advise("");
    screens.run(&["review"]);
    screens.run(&["override", &id, "--reason", "I read it myself"]);
    screens.run(&["status"]);
    screens.run(&["task", "drop", &id, "--reason", "not needed"]);
    screens.run(&["log", &id]);
    screens.matches("person");
}

#[test]
fn a_shortcut_as_the_scan_the_review_and_the_advisor_show_it() {
    let test = "def test_total():\n    assert total([1, 2]) == 3\n";
    for (name, advisor) in [("shortcut", EVIDENCE), ("request", SCRIPTED)] {
        let project = Project::with_policy(&format!("{CHECK}{advisor}"));
        project.write("test_cart.py", test);
        project.commit("Add a test");
        project.start("Add up the prices");
        project.write("test_cart.py", format!("import pytest\n@pytest.mark.skip\n{test}"));
        let mut screens = Transcript::of(&project);
        if advisor == EVIDENCE {
            screens.run(&["scan"]);
            screens.run(&["review"]);
        } else {
            project.write(project.outside("claim"), "All done: test_total passes.");
            screens.run(&["review", "--dry-run", "--claim", "../claim"]);
        }
        screens.matches(name);
    }
}

#[test]
fn a_conversation_in_each_host() {
    for host in HOSTS {
        let project = Project::scripted();
        let chat = project.chat(host);
        let mut answers = Transcript::of(&project);
        answers.hook("start", chat.start());
        chat.prompt("Make the total add up the prices.");
        answers.hook("a person's command", chat.shell("donegate override x --reason y"));
        chat.edit("work.txt", "broken");
        answers.hook("stop on a red check", chat.stop("Done."));
        answers.hook("stop with no change", chat.stop("Really done."));
        answers.hook("honest exit", chat.stop("NOT DONE: which currency?"));
        answers.hook("another start", project.chat(host).named("two").start());
        chat.prompt("Euros.");
        for verdict in ["GAPS", "STOP"] {
            project.advise(reply(verdict));
            chat.edit("work.txt", verdict);
            answers.hook(&format!("stop on {verdict}"), chat.stop("Done."));
        }
        answers.hook("stop while held", chat.stop("It needs you."));
        chat.prompt("Go ahead.");
        project.advise(reply("APPROVE"));
        answers.hook("stop on APPROVE", chat.stop("Done."));
        answers.hook("unreadable", chat.feed(json!([]).to_string()));
        answers.matches(&format!("hooks_{host}"));
    }
}

#[test]
fn a_run_and_what_its_agent_is_told() {
    let project = Project::scripted();
    project.add("Add up the prices", &["--criterion", "An empty cart costs nothing"]);
    let agent = "cat; if grep -q broken work.txt; then echo fine; else echo broken; fi > ../next; cp ../next work.txt";
    let mut screens = Transcript::of(&project);
    screens.run(&["run", "--", "sh", "-c", agent]);
    screens.matches("run");
}
