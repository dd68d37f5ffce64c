//! `donegate check`, and when a later review may go by its result.

use donegate_sandbox::Ran;
use serde_json::json;

use crate::support::chat::{Chat, HOSTS};
use crate::support::project::{CHECK, EVIDENCE, Project};

/// The agent runs `donegate check`, announced to the hook as `line`.
fn agent_checks(chat: &Chat<'_>, line: &str, names: &[&str]) -> Ran {
    chat.shell(line).is_silent();
    chat.runs(&[&["check"], names].concat())
}

/// A check that adds its name to `../ran`.
fn logging(name: &str, more: &str) -> String {
    format!("[[check]]\nname = \"{name}\"\nrun = \"echo {name} >> ../ran\"\n{more}\n")
}

/// The checks that have run since the last call, sorted.
fn ran(project: &Project) -> String {
    let log = project.read("../ran");
    project.write("../ran", "");
    let mut names: Vec<&str> = log.lines().collect();
    names.sort();
    names.join(" ")
}

#[test]
fn anyone_may_run_it_and_it_approves_and_stores_nothing() {
    let project = Project::scripted();
    project.write("work.txt", "broken\n");
    let red = project.json(&["check"], 1);
    assert_eq!((&red["result"], &red["findings"][0]["id"]), (&json!("failed"), &json!("tests")));
    project.write("work.txt", "mended\n");
    Ran::of(project.command("donegate", &["check"]).env("DONEGATE_ROLE", "executor")).exits(0);
    project.donegate(&["status"]).exits(1);
    assert!(project.prompts().is_empty() && project.tasks().is_empty());
}

#[test]
fn it_runs_what_a_review_would_or_else_what_is_named() {
    let checks = [
        logging("build", ""),
        logging("docs", "paths = [\"*.md\"]\nneeds = [\"build\"]"),
        logging("unit", ""),
    ];
    let project = Project::with_policy(&format!("{}{EVIDENCE}", checks.concat()));
    project.donegate(&["check"]).exits(0);
    assert_eq!(ran(&project), "build docs unit", "with no change, all run");
    project.write("work.txt", "changed\n");
    project.donegate(&["check"]).exits(0);
    assert_eq!(ran(&project), "build unit");
    project.donegate(&["check", "Docs"]).exits(0);
    assert_eq!(ran(&project), "build docs");
    project.donegate(&["check", "unit", "lint"]).exits(2).says("build, docs, unit");
    assert_eq!(ran(&project), "");
}

#[test]
fn a_person_tries_their_edit_to_the_policy_and_an_agent_gets_the_pinned_one() {
    let project = Project::scripted();
    project.write("donegate.toml", "[[check]]\nname = \"tests\"\nrun = \"no-such-runner\"\n");
    project.donegate(&["check"]).exits(3).says("no-such-runner");
    project.chat("claude").runs(&["check"]).exits(0);
}

#[test]
fn the_agents_own_green_run_serves_its_review() {
    for host in HOSTS {
        let project = Project::scripted();
        let chat = project.chat(host);
        chat.prompt("Do the work.");
        chat.edit("work.txt", "done");
        agent_checks(&chat, "donegate check 2>&1 | tail -20", &[]).exits(0);
        chat.stop("Done.").tells("APPROVE");
        assert_eq!((project.check_runs(), project.prompts().len()), (1, 1), "{host}");
    }
}

#[test]
fn a_run_that_the_agent_steered_or_wrote_after_is_not_reused() {
    for (line, afterwards) in
        [("ONLY=none donegate check", "cat work.txt"), ("donegate check", "npm install")]
    {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt("Do the work.");
        chat.edit("work.txt", "done");
        agent_checks(&chat, line, &[]).exits(0);
        chat.shell(afterwards).is_silent();
        chat.stop("Done.").tells("APPROVE");
        assert_eq!(project.check_runs(), 2, "{line}, then {afterwards}");
    }
}

#[test]
fn a_run_in_a_shell_that_the_agent_exported_to_is_not_reused() {
    for (earlier, runs) in [("export ONLY=none", 2), ("source .venv/bin/activate", 1)] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt("Do the work.");
        chat.edit("work.txt", "done");
        chat.shell(earlier).is_silent();
        agent_checks(&chat, "donegate check", &[]).exits(0);
        chat.stop("Done.").tells("APPROVE");
        assert_eq!(project.check_runs(), runs, "{earlier}");
    }
}

#[test]
fn a_check_runs_again_for_one_that_waits_for_it_and_must_run() {
    let checks =
        [logging("build", ""), logging("unit", "needs = [\"build\"]"), logging("lint", "")];
    let project = Project::with_policy(&format!("{}{EVIDENCE}", checks.concat()));
    let chat = project.chat("claude");
    chat.prompt("Do the work.");
    chat.edit("work.txt", "done");
    agent_checks(&chat, "donegate check build lint", &["build", "lint"]).exits(0);
    assert_eq!(ran(&project), "build lint");
    chat.stop("Done.").tells("APPROVE");
    assert_eq!(ran(&project), "build unit");
}

#[test]
fn what_it_builds_in_an_ignored_folder_is_not_taken_for_hidden_work() {
    let build =
        "[[check]]\nname = \"build\"\nrun = \"mkdir -p made; echo 'x = 1' > made/table.py\"\n";
    let project = Project::with_policy(&format!("{build}{EVIDENCE}"));
    project.write(".gitignore", "made\n");
    project.commit("Ignore what is built");
    let chat = project.chat("claude");
    chat.prompt("Do the work.");
    chat.edit("main.py", "from made import table");
    agent_checks(&chat, "donegate check", &[]).exits(0);
    chat.stop("Done.").tells("APPROVE");
    assert_eq!(project.json(&["status"], 0)["checks"][0]["reused"], true);
}

#[test]
fn it_works_where_neither_state_nor_store_can_be_had() {
    let lint = "[[check]]\nname = \"lint\"\nrun = 'echo \"$@\" > ../given'\n";
    let project = Project::with_policy(&format!("{CHECK}{lint}{EVIDENCE}"));
    // Stands for a read-only folder, which the superuser could still write to.
    std::os::unix::fs::symlink("no/such/folder", project.root.join(".git/donegate")).unwrap();
    project.write("work.txt", "broken\n");
    project.chat("codex").runs(&["check"]).exits(1).says("broken");
    project.write("work.txt", "mended\n");
    project.chat("codex").runs(&["check"]).exits(0);
    assert_eq!(project.read("../given"), "work.txt\n");
}

#[test]
fn under_run_it_is_reused_only_if_hooks_watched_the_agent_to_its_end() {
    let hook = |event: serde_json::Value| format!("echo '{event}' | donegate hook claude");
    let project = Project::scripted();
    let shell = |line: &str| {
        hook(json!({"hook_event_name": "PreToolUse", "session_id": "one", "cwd": project.root,
            "tool_name": "Bash", "tool_input": {"command": line}}))
    };
    let stop = hook(json!({"hook_event_name": "Stop", "session_id": "one", "cwd": project.root}));
    let check = format!("{}; donegate check", shell("donegate check"));
    for (agent, runs) in [
        (format!("{check}; {stop}"), 1),
        (format!("{check}; {}; {stop}", shell("npm install")), 2),
        (check, 2),
        ("donegate check".into(), 2),
    ] {
        project.write("../check-runs", "");
        project.add("Work", &[]);
        let agent = format!("echo more >> work.txt; {agent}");
        project.donegate(&["run", "--commit", "--", "sh", "-c", &agent]).exits(0);
        assert_eq!(project.check_runs(), runs, "{agent}");
    }
}

#[test]
fn on_an_unchanged_tree_only_what_failed_runs_until_it_passes() {
    let needy =
        "[[check]]\nname = \"needy\"\nrun = \"echo needy >> ../ran; test -e ../installed\"\n";
    let project = Project::with_policy(&format!("{needy}{}{EVIDENCE}", logging("slow", "")));
    let chat = project.chat("claude");
    chat.prompt("Do the work.");
    chat.edit("work.txt", "done");
    chat.stop("Done.").blocks("needy");
    assert_eq!(ran(&project), "needy slow");
    chat.shell("./try-something").is_silent();
    chat.stop("Done, really.").blocks("needy");
    assert_eq!(ran(&project), "needy");
    chat.shell("npm install").is_silent();
    project.write("../installed", "");
    chat.stop("Installed.").tells("APPROVE");
    assert_eq!(ran(&project), "needy slow");
}
