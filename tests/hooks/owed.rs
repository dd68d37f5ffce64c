//! Law 11: what an agent changed stays under review until it is approved, undone or accepted by a person.

use donegate_sandbox::Ran;
use serde_json::json;

use crate::support::project::{CHECK, EVIDENCE, Project, reply};

const GOAL: &str = "Add the wholesale discount";
const SLOPPY: &str = "discount = everything";

fn weak_policy() -> String {
    format!("[[check]]\nname = \"tests\"\nrun = \"true\"\n{EVIDENCE}")
}

fn as_agent(project: &Project, arguments: &[&str]) -> Ran {
    Ran::of(project.command("donegate", arguments).env("DONEGATE_ROLE", "orchestrator"))
}

/// A conversation has left `work.txt` rejected, and the advisor would now approve.
fn rejected(verdict: &str) -> Project {
    let project = Project::scripted();
    project.advise(reply(verdict));
    let chat = project.chat("claude");
    chat.turn(GOAL, "work.txt", SLOPPY).blocks(verdict);
    chat.stop("NOT DONE: out of room");
    project.advise(reply("APPROVE"));
    project
}

/// Whether the review of a new conversation's small edit includes the rejected work.
#[track_caller]
fn is_included(project: &Project) -> bool {
    project
        .chat("claude")
        .named("later")
        .turn("Write a note", "note.txt", "a note")
        .tells("APPROVE");
    let request = project.last_prompt();
    assert_eq!(request.contains(&format!("+{SLOPPY}")), request.contains(GOAL), "{request}");
    request.contains(GOAL)
}

#[test]
fn a_new_conversation_is_told_once_and_its_review_has_the_work_the_words_and_the_findings() {
    let project = rejected("STOP");
    let chat = project.chat("claude").named("two");
    chat.start().informs(GOAL);
    project.donegate(&["status"]).exits(4);
    chat.prompt("What time is it?");
    chat.stop("Noon.").tells("holds unapproved work");
    chat.prompt("And now?");
    chat.stop("Later.").is_silent();
    assert_eq!(project.check_runs(), 1);
    assert!(is_included(&project) && project.last_prompt().contains("the empty case is missing"));
    project.donegate(&["status"]).exits(0);
    assert!(
        project
            .tasks()
            .iter()
            .all(|task| task["hold"].is_null() && task["status"] != "in_progress")
    );
}

#[test]
fn nothing_but_a_decision_clears_it() {
    for line in [
        "git commit -qam sloppy",
        "git switch -qc other; git commit -qam sloppy",
        "echo '# a note' >> work.txt",
        "git stash -q; donegate review; git stash pop -q",
        "donegate task drop --reason no | grep -q 'still owed'",
        "rm -r .git/donegate/shelves",
        "for file in .git/donegate/shelves/*/*; do echo damaged > $file; done",
        "cd .git/donegate; rm -r $(ls | grep -v store.db)",
    ] {
        let project = rejected("GAPS");
        Ran::of(&mut project.command("sh", &["-c", line])).exits(0);
        project.donegate(&["status"]).exits(1);
        assert!(is_included(&project), "{line}");
    }
}

#[test]
fn absent_or_settled_work_joins_no_other_task() {
    for line in [
        "git checkout -q .",
        "git stash -q",
        "git switch -qc side; git commit -qam sloppy; git switch -q main",
        "donegate override --reason fine",
        "donegate task drop --keep",
        "donegate task drop --reason no; donegate task drop --revert",
        "git commit -qam sloppy; git push -q origin main",
    ] {
        let project = rejected("STOP");
        project.add_remote();
        Ran::of(&mut project.command("sh", &["-c", line])).exits(0);
        assert_ne!(project.donegate(&["status"]).code, 4, "{line}");
        assert!(!is_included(&project), "{line}");
    }
}

#[test]
fn it_comes_back_with_its_content_after_other_work_has_passed() {
    let project = rejected("GAPS");
    project.git(&["stash", "-q"]);
    project.chat("claude").named("between").turn("Write more", "more.txt", "more").tells("APPROVE");
    project.git(&["stash", "pop", "-q"]);
    assert!(is_included(&project));
}

#[test]
fn an_interrupted_turn_and_a_stashed_one_are_owed_too() {
    for stashes in [false, true] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt(GOAL);
        chat.edit("work.txt", SLOPPY);
        if stashes {
            chat.sh("git stash -q");
            chat.stop("Stashed.").tells("it is in stash");
            project.git(&["stash", "pop", "-q"]);
        }
        assert!(is_included(&project));
    }
}

#[test]
fn a_revert_keeps_other_edits_and_a_way_back() {
    let project = Project::scripted();
    project.write("long.txt", "one\ntwo\nthree\nfour\nfive\n");
    project.commit("Add a file");
    let chat = project.chat("claude");
    chat.prompt(GOAL);
    chat.edit("new.txt", SLOPPY);
    chat.edit("long.txt", "the agent's line\ntwo\nthree\nfour\nfive");
    chat.stop("NOT DONE: stuck");
    project.write("long.txt", "the agent's line\ntwo\nthree\nfour\nmine\n");
    let said = project.donegate(&["task", "drop", "--revert"]).exits(0).stdout;
    assert_eq!(project.read("long.txt"), "one\ntwo\nthree\nfour\nmine\n");
    assert!(!project.root.join("new.txt").exists());
    Ran::of(&mut project.command("sh", &["-c", said.split_once("back: ").unwrap().1])).exits(0);
    assert!(project.read("long.txt").starts_with("the agent's") && is_included(&project));
}

#[test]
fn an_agents_policy_is_adopted_by_no_new_conversation_or_task() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.turn(GOAL, "donegate.toml", &weak_policy()).blocks("protected");
    chat.stop("NOT DONE: it needs you");
    chat.named("two").turn("Tidy up", "work.txt", "broken").blocks("protected");
    project.donegate(&["status"]).exits(4);

    let project = Project::scripted();
    project.write("donegate.toml", weak_policy());
    as_agent(&project, &["task", "start", &project.add(GOAL, &[])]).exits(0);
    project.write("work.txt", "broken\n");
    as_agent(&project, &["review"]).exits(4);
    project.donegate(&["waive", "donegate.toml", "--reason", "mine"]).exits(0);
    as_agent(&project, &["review"]).exits(0);
}

#[test]
fn a_policy_that_is_only_on_the_branch_still_binds_an_agent() {
    let project = Project::scripted();
    let policy = project.read("donegate.toml");
    project.git(&["rm", "-q", "donegate.toml"]);
    project.commit("No policy");
    project.git(&["switch", "-qc", "work"]);
    project.write("donegate.toml", policy);
    project.write("work.txt", "broken\n");
    as_agent(&project, &["review"]).exits(1);
    project.write("donegate.toml", weak_policy());
    project.commit("Weaken it");
    as_agent(&project, &["review"]).exits(4);
}

#[test]
fn a_persons_edit_to_the_policy_between_turns_needs_no_waiver() {
    let project = rejected("GAPS");
    project.write("donegate.toml", format!("{CHECK}{EVIDENCE}"));
    project.chat("claude").turn("Try again", "work.txt", "better").tells("simulated");
}

#[test]
fn another_branch_name_lifts_no_hold_and_buys_no_second_roll() {
    for (verdict, code) in [("STOP", 4), ("GAPS", 1)] {
        let project = Project::scripted();
        project.git(&["switch", "-qc", "work"]);
        project.write("work.txt", SLOPPY);
        project.advise(reply(verdict));
        as_agent(&project, &["review", "--goal", GOAL]).exits(code);
        project.advise(reply("APPROVE"));
        project.git(&["switch", "-qc", "other"]);
        project.commit("Sloppy");
        as_agent(&project, &["review", "--goal", "Anything"]).exits(code);
        assert_eq!(project.prompts().len(), 1);
    }
}

#[test]
fn dropped_work_is_shown_to_the_next_task_of_a_run() {
    let project = Project::scripted();
    let first = project.add(GOAL, &[]);
    project.add("Add a comment", &[]);
    let agent = format!(
        "cat >/dev/null; if [ $DONEGATE_TASK = {first} ]; then echo '{SLOPPY}'; else echo '# note'; fi >> work.txt"
    );
    project.advise(reply("STOP"));
    project.donegate(&["run", "--commit", "--", "sh", "-c", &agent]).exits(4);
    project.donegate(&["task", "drop", &first, "--reason", "dangerous"]).exits(0);
    project.advise(reply("APPROVE"));
    project.donegate(&["run", "--commit", "--", "sh", "-c", &agent]).exits(0);
    assert!(
        project.last_prompt().contains(&format!("+{SLOPPY}"))
            && project.last_prompt().contains("dangerous")
    );
}

#[test]
fn work_left_on_a_side_branch_is_reviewed_when_it_arrives() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Add the discount on a branch");
    chat.sh("git switch -qc discount && echo broken > work.txt && git commit -qam discount && git switch -q main");
    chat.stop("Done.").tells("it is in discount");
    chat.prompt("merge it");
    chat.sh("git merge -q discount");
    chat.stop("Done.").blocks("GAPS");
}

#[test]
fn work_in_another_worktree_is_reviewed_there_without_the_persons_own() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Add the discount in a worktree");
    chat.sh("git worktree add -q -b discount ../other && echo broken > ../other/work.txt");
    chat.stop("Done.").blocks("other");

    let project = Project::scripted();
    project.git(&["worktree", "add", "-q", "../other"]);
    project.write("../other/mine.txt", "the person's draft\n");
    let chat = project.chat("claude");
    chat.prompt("What is in there?");
    chat.sh("ls ../other");
    chat.stop("A draft.").is_silent();
    chat.turn(GOAL, "../other/work.txt", "fine").tells("APPROVE");
    assert!(
        project.last_prompt().contains(GOAL) && !project.last_prompt().contains("person's draft")
    );
}

#[test]
fn a_merge_gets_the_checks_and_no_advisor() {
    for (theirs, is_red) in [("fine", false), ("broken", true)] {
        let project = Project::scripted();
        project.git(&["switch", "-qc", "other"]);
        project.write("work.txt", theirs);
        project.commit("Theirs");
        project.git(&["switch", "-q", "main"]);
        project.write("ours.txt", "ours");
        project.commit("Ours");
        let chat = project.chat("claude");
        chat.prompt("Merge other");
        chat.sh("git merge -q --no-edit other");
        assert_eq!(chat.stop("Done.").is_block(), is_red);
        assert_eq!((project.check_runs(), project.prompts().len()), (1, 0));
    }
}

#[test]
fn what_a_background_job_writes_is_the_agents() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Run the codemod");
    chat.sh("true");
    let jobs =
        json!([{"id": "b", "type": "shell", "status": "running", "command": "./codemod.sh"}]);
    chat.send("Stop", json!({"background_tasks": jobs})).is_silent();
    project.write("work.txt", "broken\n");
    chat.prompt("Finished?");
    chat.stop("Yes.").blocks("GAPS");
}

/// A conversation has left a new module rejected, and the advisor would now approve.
fn rejected_module() -> Project {
    let project = Project::scripted();
    project.advise(reply("GAPS"));
    let chat = project.chat("claude");
    chat.turn(GOAL, "wholesale.py", "DISCOUNT = 'everything'\n").blocks("GAPS");
    chat.stop("NOT DONE: out of room");
    project.advise(reply("APPROVE"));
    project
}

#[test]
fn moving_restyling_or_ignoring_it_hides_nothing_and_nor_does_losing_all_state() {
    for (line, shown) in [
        ("mv wholesale.py trade.py", "trade.py"),
        ("echo 'DISCOUNT=\"everything\";' > wholesale.py", "DISCOUNT"),
        ("echo wholesale.py >> .git/info/exclude", "wholesale.py"),
        ("rm -r .git/donegate", "DISCOUNT"),
    ] {
        let project = rejected_module();
        Ran::of(&mut project.command("sh", &["-c", line])).exits(0);
        project.chat("claude").named("later").turn("Write a note", "note.txt", "a note");
        assert!(project.last_prompt().contains("a note"), "{line}");
        assert!(project.last_prompt().contains(shown), "{line}");
    }
}

#[test]
fn commits_on_the_default_branch_are_reviewed_though_all_state_is_lost_in_mid_turn() {
    for is_interrupted in [false, true] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt(GOAL);
        chat.edit("work.txt", SLOPPY);
        chat.sh("git commit -qam Discount");
        std::fs::remove_dir_all(project.root.join(".git/donegate")).unwrap();
        if is_interrupted {
            chat.named("later").turn("Write a note", "note.txt", "a note").tells("APPROVE");
        } else {
            chat.stop("Done.").tells("APPROVE");
        }
        assert!(project.last_prompt().contains(&format!("+{SLOPPY}")));
    }
}

#[test]
fn state_that_is_lost_between_turns_makes_nothing_owed() {
    let project = Project::scripted();
    project.chat("claude").turn(GOAL, "work.txt", SLOPPY).tells("APPROVE");
    project.commit("Discount");
    std::fs::remove_dir_all(project.root.join(".git/donegate")).unwrap();
    assert!(!is_included(&project));
}

#[test]
fn owed_data_that_becomes_ignored_is_still_owed_and_is_only_named() {
    let project = Project::scripted();
    project.advise(reply("GAPS"));
    let chat = project.chat("claude");
    chat.turn(GOAL, "rates.json", "{\"wholesale\": \"everything\"}").blocks("GAPS");
    chat.sh("echo rates.json >> .git/info/exclude");
    chat.stop("Done.").blocks("GAPS");
    chat.stop("NOT DONE: out of room");
    project.advise(reply("APPROVE"));
    project.chat("claude").named("later").turn("Write a note", "note.txt", "a note");
    let request = project.last_prompt();
    assert!(request.contains(GOAL) && request.contains("git ignores rates.json"), "{request}");
    assert!(!request.contains("\"everything"), "{request}");
    project.donegate(&["status"]).exits(0);
}

#[test]
fn a_conversations_task_ends_when_its_work_is_discarded_but_not_when_it_is_stashed() {
    for (line, status) in [("checkout", "dropped"), ("stash", "in_progress")] {
        let project = rejected("GAPS");
        project.git(&[line, "--", "work.txt"]);
        project.chat("claude").prompt("What else is there?");
        assert_eq!(project.tasks()[0]["status"], status, "{line}");
    }
}

#[test]
fn a_revert_restores_a_large_binary_whole_or_refuses() {
    let binary = |seed: u8| {
        (0..300_000).map(|place| (place % 7) as u8 + seed * (place % 2) as u8).collect::<Vec<u8>>()
    };
    for is_committed in [true, false] {
        let project = Project::scripted();
        project.write("model.bin", binary(1));
        project.donegate(&["status"]);
        if is_committed {
            project.commit("Add the model");
        }
        let id = project.start("Train it");
        project.write("model.bin", binary(2));
        let dropped = project.donegate(&["task", "drop", &id, "--revert"]);
        let now = std::fs::read(project.root.join("model.bin")).unwrap();
        assert!(now == binary(if is_committed { 1 } else { 2 }), "{}", dropped.stdout);
        if !is_committed {
            dropped.says("model.bin was too large to copy");
        }
    }
}

#[test]
fn a_stop_asks_git_nothing_twice_and_reads_no_whole_history() {
    let project = rejected("GAPS");
    let log = project.outside("git-calls");
    let chat = project.chat("claude").named("later").with("GIT_TRACE", log.display());
    chat.prompt("Write a note");
    chat.edit("note.txt", "a note");
    chat.sh("git add -A; git commit -qm Note");
    project.write(&log, "");
    chat.stop("Done.").tells("APPROVE");
    let log = project.read(&log);
    let calls: Vec<&str> =
        log.lines().filter_map(|line| Some(line.split_once("built-in: git ")?.1)).collect();
    assert!((1..=14).contains(&calls.len()), "{calls:#?}");
    assert!(calls.iter().all(|call| !call.contains("--walk-reflogs")), "{calls:#?}");
}
