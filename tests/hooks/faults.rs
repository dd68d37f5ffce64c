//! Bad input and broken surroundings: a hook never hangs, never loops and never passes anything.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use donegate_sandbox::Ran;
use serde_json::json;

use crate::support::chat::{Chat, HOSTS, Said};
use crate::support::project::{CHECK, Project, SCRIPTED, reply};

fn with_broken_work(project: &Project) -> Chat<'_> {
    let chat = project.chat("claude");
    chat.prompt("Make the total right.");
    chat.edit("work.txt", "broken");
    chat
}

#[test]
fn input_that_is_no_event_gets_a_valid_answer_that_says_so() {
    let project = Project::scripted();
    let deep = "[".repeat(1_000_000);
    for host in HOSTS {
        for input in [
            &b""[..],
            b"{\"hook_event_name\": \"Sto",
            b"null",
            b"[1]",
            b"{}",
            b"\xFF\xFE",
            deep.as_bytes(),
        ] {
            project.chat(host).feed(input).tells("could not judge");
        }
        project
            .chat(host)
            .feed(r#"{"hook_event_name": "FromTheFuture", "cwd": 5}"#)
            .tells("upgrade donegate");
    }
    for arguments in [
        &["hook"][..],
        &["hook", "emacs"],
        &["hook", "claude", "--new"],
        &["--new", "hook", "claude"],
    ] {
        Said(project.donegate(arguments).exits(0).json()).tells("upgrade donegate");
    }
    project.donegate(&["hook", "--help"]).exits(0).says("Usage");
}

#[test]
fn odd_text_in_an_event_is_still_judged() {
    let project = Project::scripted();
    let chat = with_broken_work(&project);
    let stop = json!({"hook_event_name": "Stop", "session_id": "one", "cwd": project.root, "last_assistant_message": "CUT"});
    chat.feed(stop.to_string().replace("CUT", "Done \\ud83d")).blocks("broken");
    chat.send("Stop", json!({"last_assistant_message": null, "background_tasks": 1}))
        .blocks("GAPS");
    chat.edit("work.txt", "fine");
    chat.stop(&"Very done. ".repeat(100_000)).tells("APPROVE");
}

#[test]
fn input_may_come_late_and_never_close() {
    let project = Project::scripted();
    with_broken_work(&project);
    let whole =
        json!({"hook_event_name": "Stop", "session_id": "one", "cwd": project.root}).to_string();
    let answer = |input: &str| {
        let mut command = project.command("donegate", &["hook", "claude"]);
        let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut open = hook.stdin.take().unwrap();
        std::thread::sleep(Duration::from_millis(300));
        open.write_all(input.as_bytes()).unwrap();
        Said(Ran::from(hook.wait_with_output().unwrap()).exits(0).json())
    };
    answer(&whole).blocks("broken");
    answer(&whole[..20]).tells("no whole event");
}

#[test]
fn an_empty_id_matches_nobody() {
    let project = Project::scripted();
    let nobody = with_broken_work(&project).named("");
    nobody.prompt("Mine now.");
    nobody.stop("Done.").tells("named no conversation");
    assert!(project.tasks().is_empty());
}

#[test]
fn a_stop_whose_prompt_was_missed_is_no_silent_pass() {
    for host in HOSTS {
        let project = Project::scripted();
        project.chat(host).named("idle").stop("Nothing to do.").is_silent();
        project.git(&["switch", "-qc", "feature"]);
        project.write("work.txt", "broken\n");
        project.commit("Hidden");
        let chat = project.chat(host);
        chat.stop("Done.").blocks("broken");
        chat.stop("Done.").blocks("again");
        chat.stop("Done.").tells("not done");
        std::fs::remove_file(project.root.join("donegate.toml")).unwrap();
        chat.named("late").stop("Done.").blocks("protected");
    }
}

#[test]
fn a_tree_that_review_approved_needs_no_second_call_at_such_a_stop() {
    let project = Project::scripted();
    project.review("fine", 0);
    project.chat("claude").stop("Done.").is_silent();
    assert_eq!((project.prompts().len(), project.tasks().len()), (1, 1));
}

#[test]
fn corrupt_local_state_loses_neither_the_task_nor_its_words() {
    let project = Project::scripted();
    let chat = with_broken_work(&project);
    project.commit("Hidden");
    chat.stop("Done.").blocks("broken");
    let corrupt = "find .git/donegate/shelves -type f | while read file; do echo '{' > $file; done";
    Ran::of(&mut project.command("sh", &["-c", corrupt])).exits(0);
    chat.stop("Done.").blocks("broken");
    chat.edit("work.txt", "fine");
    chat.stop("Done.").tells("APPROVE");
    assert!(project.prompts()[0].contains("Make the total right."));
}

#[test]
fn a_store_outage_passes_nothing_and_the_pin_outlives_it() {
    let project = Project::scripted();
    project.write("../corrupt.db", "this is not a database, and is long enough to show it");
    let chat = project.chat("claude");
    for url in ["sqlite:../corrupt.db", "no such kind"] {
        let down = chat.clone().with("DONEGATE_STORE", url);
        down.start().informs("completion gate");
        down.prompt(&format!("Words during {url}."));
        down.spawn("Help.").is_silent();
        down.edit("work.txt", url);
        down.stop("Done.").tells("could not judge");
    }
    chat.prompt("Try again.");
    chat.stop("Done.").tells("APPROVE");
    assert!(
        project.prompts()[0].contains("Words during sqlite")
            && project.prompts()[0].contains("-start")
    );
}

#[test]
fn a_block_that_cannot_be_counted_is_not_given() {
    let project = Project::scripted();
    project.write("work.txt", "broken\n");
    project.write(".git/donegate/shelves", "a file in the way");
    project.chat("codex").stop("Done.").tells("could not judge");
}

#[test]
fn a_folder_with_no_policy_is_left_alone() {
    let project = Project(crate::support::project::sandbox());
    for (folder, words) in [
        (project.root.clone(), "donegate init"),
        (project.outside("tmp"), "not in a git repository"),
    ] {
        let chat = Chat { folder, ..project.chat("claude") };
        chat.start().is_silent();
        chat.prompt("Do it.");
        chat.edit("work.txt", "anything");
        assert!(!project.root.join(".git/donegate").exists() || words != "donegate init");
        chat.stop("Done.").tells(words);
    }
}

#[test]
fn a_broken_policy_is_named_and_its_repair_lets_the_work_be_judged() {
    let project = Project::with_policy("[adviser]\n");
    project.advise(reply("APPROVE"));
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    chat.edit("work.txt", "fine");
    chat.stop("Done.").tells("donegate.toml:1");
    project.write("donegate.toml", format!("{CHECK}{SCRIPTED}"));
    chat.prompt("I have repaired it.");
    chat.stop("Done.").tells("APPROVE");
    assert!(project.prompts()[0].contains("+fine"));
}

#[test]
fn the_gate_answers_before_the_host_gives_up_and_leaves_no_process() {
    let slow = "[[check]]\nname = \"slow\"\nrun = \"echo $$ > ../pid; exec sleep 600\"\n";
    let project = Project::with_policy(&format!("{slow}{SCRIPTED}"));
    let hook = json!({"type": "command", "command": "donegate hook claude", "timeout": 5});
    project.write(
        ".claude/settings.json",
        json!({"hooks": {"Stop": [{"hooks": [hook]}]}}).to_string(),
    );
    with_broken_work(&project).stop("Done.").tells("5 s");
    let is_alive = "state=$(cat /proc/$(cat ../pid)/stat 2>/dev/null | cut -d' ' -f3); test \"${state:-Z}\" != Z";
    Ran::of(&mut project.command("sh", &["-c", is_alive])).exits(1);
    project.donegate(&["status"]).exits(1);
}

#[test]
fn a_hook_does_not_wait_for_a_notifier() {
    let waits = "until test -e ../go; do sleep 0.05; done; cat > ../paged";
    let notify =
        format!("[[notify]]\nkind = \"command\"\ncommand = [\"sh\", \"-c\", \"{waits}\"]\n");
    let project = Project::with_policy(&format!("{CHECK}{SCRIPTED}{notify}"));
    with_broken_work(&project)
        .with("CLAUDE_CODE_CHILD_SESSION", "1")
        .stop("Done.")
        .blocks("broken");
    project.write("../go", "");
    let is_paged = |_| {
        std::thread::sleep(Duration::from_millis(50));
        project.read("../paged").contains("Make the total right.")
    };
    assert!((0..400).any(is_paged));
}

#[test]
fn in_codexs_sandbox_an_error_says_to_end_the_turn() {
    let project = Project::scripted();
    project.write("work.txt", "fine\n");
    project.write(".git/donegate", "not writable as a folder");
    project.chat("codex").runs(&["review"]).exits(3).says("Ending the turn runs the review");
    assert!(!project.donegate(&["review"]).exits(3).stderr.contains("Ending the turn"));
}
