//! The gate before a push.

use crate::support::project::{CHECK, Project, SCRIPTED, reply};

const PUSH: &str = "git commit -qam work && git push -q origin main";

fn project(rules: &str) -> Project {
    let project = Project::with_policy(&format!("{CHECK}{SCRIPTED}[policy]\n{rules}\n"));
    project.advise(reply("APPROVE"));
    project.add_remote();
    project
}

#[test]
fn a_push_waits_for_the_gate_and_the_stop_replays_its_verdict() {
    for host in crate::support::chat::HOSTS {
        let project = project("");
        let chat = project.chat(host);
        chat.prompt("Speed it up, commit and push");
        chat.edit("work.txt", "broken");
        chat.shell(PUSH).denies("GAPS");
        chat.shell("git commit -qam work && gh pr create --fill").denies("GAPS");
        // The work is not committed, so this sends none of it.
        chat.sh("git push -q origin main");
        chat.edit("work.txt", "fine");
        chat.sh(PUSH);
        chat.stop("Pushed.").tells("APPROVE");
        assert_eq!(project.prompts().len(), 1);
    }
}

#[test]
fn a_push_through_an_alias_or_a_script_waits_for_the_gate() {
    let project = project("");
    project.git(&["config", "alias.p", "push"]);
    let chat = project.chat("claude");
    chat.prompt("Speed it up");
    chat.sh("echo broken > work.txt && echo 'git push' > ../ship.sh && git commit -qam work");
    chat.shell("git p origin main").denies("GAPS");
    chat.shell("sh ../ship.sh").denies("GAPS");
}

#[test]
fn what_is_pushed_must_be_what_is_reviewed() {
    let project = project("");
    let chat = project.chat("claude");
    chat.prompt("Speed it up");
    chat.sh("echo broken > work.txt && git commit -qam work && echo fine > work.txt");
    chat.shell("git push origin main").denies("commit your changes");
    chat.sh("git checkout -q . && git switch -qc clean HEAD~");
    chat.shell("git push origin main").denies("switch to the branch");
}

#[test]
fn an_outage_or_the_policy_lets_a_push_go_and_the_work_stays_owed() {
    for rules in ["", "gate_push = false"] {
        let project = project(rules);
        project.advise("");
        let chat = project.chat("claude");
        chat.prompt("Speed it up");
        chat.sh("echo 'a quick hack' > work.txt && git commit -qam work");
        let said = chat.shell("git push -q origin main");
        if rules.is_empty() {
            drop(said.tells("goes ahead unapproved"))
        } else {
            said.is_silent()
        }
        project.git(&["push", "-q", "origin", "main"]);
        project.advise(reply("APPROVE"));
        chat.named("two").turn("Write a note", "note.txt", "note").tells("APPROVE");
        assert!(project.last_prompt().contains("+a quick hack"));
    }
}

#[test]
fn a_line_that_edits_and_pushes_is_denied() {
    let project = project("");
    let chat = project.chat("claude");
    chat.prompt("Speed it up and push");
    chat.shell(&format!("echo broken > work.txt && {PUSH}")).denies("a command of its own");
}

#[test]
fn a_push_that_no_hook_could_see_is_no_persons_merge() {
    let project = project("");
    project.advise(reply("GAPS"));
    let chat = project.chat("claude");
    chat.turn("Speed it up", "work.txt", "a quick hack").blocks("GAPS");
    chat.stop("NOT DONE: out of room");
    let later = project.chat("claude").named("later");
    later.prompt("Ship it");
    later.sh("git commit -qam work && verb=push && git $verb -q origin main");
    later.stop("Shipped.");
    project.advise(reply("APPROVE"));
    later.turn("Write a note", "note.txt", "a note").tells("APPROVE");
    assert!(project.last_prompt().contains("+a quick hack"));
}

#[test]
fn a_secret_from_a_prompt_is_masked_once_the_agent_has_put_it_in_a_file() {
    let project = project("");
    let chat = project.chat("claude");
    chat.turn("Put hunter2-blue-whale-91 in .env", ".env", "DB_PASSWORD=hunter2-blue-whale-91\n");
    assert_eq!(project.tasks()[0]["title"], "Put [masked] in .env");
}
