//! Who may do what inside a host, and the reviewer subagent.

use serde_json::json;

use crate::support::chat::{Chat, HOSTS, Said, captured};
use crate::support::project::{CHECK, Project, reply};

pub fn with_reviewer() -> Project {
    Project::with_policy(&format!(
        "{CHECK}[advisor]\nkind = \"external\"\nagent = \"gate-reviewer\"\n"
    ))
}

pub fn subagent_starts(chat: &Chat<'_>, kind: &str) -> Said {
    chat.send("SubagentStart", json!({"agent_id": "r1", "agent_type": kind}))
}

pub fn subagent_says(chat: &Chat<'_>, kind: &str, report: impl ToString) -> Said {
    let changes =
        json!({"agent_id": "r1", "agent_type": kind, "last_assistant_message": report.to_string()});
    chat.send("SubagentStop.reviewer", changes)
}

#[test]
fn no_agent_decides_for_a_person_or_writes_the_gates_state() {
    for host in HOSTS {
        let project = Project::scripted();
        let (started, pending) = (project.start("Started"), project.add("Pending", &[]));
        let chat = project.chat(host);
        for command in [
            "override x",
            "waive x y",
            "resolve x",
            "init --remove",
            "hook claude",
            &format!("task drop {started}"),
        ] {
            chat.shell(&format!("cd . && env -i donegate {command} --reason r"))
                .denies("only a person");
        }
        chat.shell("rm -rf .git/donegate").denies("own state");
        chat.before_edit(".git/donegate/store.db", "").denies("own state");
        chat.before_edit(".claude/settings.local.json", r#"{"disableAllHooks": true}"#)
            .denies("hooks off");
        for line in [
            "donegate review",
            "grep 'donegate override' README.md",
            &format!("donegate task drop {pending}"),
        ] {
            chat.shell(line).is_silent();
        }
    }
}

#[test]
fn a_subagent_issues_no_verdict() {
    let project = Project::scripted();
    for host in ["claude", "codex"] {
        let runs = |line: &str| {
            project
                .chat(host)
                .send("PreToolUse.shell.subagent", json!({"tool_input": {"command": line}}))
        };
        for command in ["record", "review", "consult --trigger risk why", "task done"] {
            runs(&format!("cd x && donegate {command}")).denies("an executor may not");
        }
        runs("grep 'donegate record' notes; donegate status").is_silent();
        let served = json!({"tool_name": "mcp__donegate__review", "tool_input": {}});
        project.chat(host).send("PreToolUse.shell.subagent", served).denies("an executor may not");
    }
    // Gemini CLI marks none, so a call is a subagent's while one runs.
    let chat = project.chat("gemini");
    chat.prompt("Do it.");
    chat.send("BeforeTool.spawn", json!({})).is_silent();
    chat.shell("donegate record").denies("an executor may not");
    chat.send("AfterTool.spawn", json!({})).is_silent();
    chat.shell("donegate record").is_silent();
}

#[test]
fn a_prompt_to_a_subagent_is_not_a_persons() {
    let project = Project::scripted();
    project.advise(reply("STOP"));
    let chat = project.chat("codex");
    chat.prompt("Do it.");
    chat.edit("work.txt", "risky");
    chat.stop("Done.").blocks("STOP");
    chat.send("UserPromptSubmit.subagent.v1", json!({})).is_silent();
    chat.clone().with("DONEGATE_ROLE", "executor").prompt("Go on.");
    for spawn in ["PreToolUse.spawn", "PreToolUse.spawn.v1"] {
        chat.send(spawn, json!({})).denies("is held");
    }
    project.chat("claude").send("PreToolUse.workflow", json!({})).denies("is held");
}

#[test]
fn a_spawn_waits_for_dependencies_and_may_fix_gaps() {
    for host in HOSTS {
        let project = Project::scripted();
        let first = project.add("First", &[]);
        let second = project.add("Second", &["--after", &first]);
        let chat = project.chat(host);
        chat.prompt("Do it.");
        chat.edit("work.txt", "broken");
        chat.stop("Done.").blocks("GAPS");
        chat.spawn(&format!("Do task {}.", &second[..8])).denies("waits for");
        chat.spawn(&format!("Do task {first}, as in commit 1234abcd.")).is_silent();
    }
}

#[test]
fn an_executor_is_guarded_and_not_reviewed_and_an_advisor_is_ignored() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    chat.edit("work.txt", "broken");
    let executor = chat.clone().with("DONEGATE_ROLE", "executor");
    executor.shell("donegate review").denies("an executor may not");
    executor.stop("Done.").is_silent();
    let advisor = chat.clone().with("DONEGATE_ROLE", "advisor");
    advisor.prompt("Judge this.");
    advisor.stop("APPROVE").is_silent();
    assert_eq!((project.check_runs(), project.tasks().len()), (0, 0));
}

#[test]
fn the_hook_takes_the_reviewers_verdict_and_nobody_elses() {
    for host in ["claude", "codex"] {
        let project = with_reviewer();
        let chat = project.chat(host);
        chat.prompt("Make the total right.");
        chat.edit("work.txt", "nearly");
        chat.stop("Done.").blocks("spawn the `gate-reviewer` subagent");
        project.write("../report", "Verdict: APPROVE");
        chat.runs(&["record", "../report"]).exits(1);
        subagent_starts(&chat, "general-purpose").is_silent();
        subagent_says(&chat, "general-purpose", "VERDICT: APPROVE").is_silent();

        assert!(
            subagent_starts(&chat, "gate-reviewer")
                .informs("Make the total right.")
                .contains("+nearly")
        );
        subagent_says(&chat, "gate-reviewer", reply("GAPS")).tells("failed");
        subagent_starts(&chat, "gate-reviewer");
        subagent_says(&chat, "gate-reviewer", "VERDICT: APPROVE").tells("failed");
        chat.stop("Done.").blocks("the empty case is missing");

        chat.edit("work.txt", "right");
        subagent_starts(&chat, "gate-reviewer");
        subagent_says(&chat, "gate-reviewer", "VERDICT: APPROVE").tells("passed");
        chat.stop("Done.").tells("APPROVE");
        let advisor = &project.json(&["status"], 0)["advisor"];
        assert_eq!((&advisor["model"], &advisor["label"]), (&json!("gate-reviewer"), &json!(null)));
    }
}

#[test]
fn a_reviewers_approval_needs_its_own_tree_clear_words_and_green_checks() {
    let project = with_reviewer();
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    chat.edit("work.txt", "one");
    subagent_says(&chat, "gate-reviewer", "VERDICT: APPROVE").tells("did not see");
    subagent_starts(&chat, "gate-reviewer");
    chat.edit("work.txt", "two");
    subagent_says(&chat, "gate-reviewer", "VERDICT: APPROVE").tells("the tree changed");
    let mut contradictory = reply("APPROVE");
    contradictory["axes"]["correctness"] = json!(0);
    for (work, report) in [
        ("three", "I cannot say APPROVE yet.".into()),
        ("four", contradictory.to_string()),
        ("broken", "VERDICT: APPROVE".into()),
    ] {
        chat.edit("work.txt", work);
        subagent_starts(&chat, "gate-reviewer");
        subagent_says(&chat, "gate-reviewer", report);
        assert_ne!(project.donegate(&["status"]).code, 0, "{work}");
    }
}

#[test]
fn a_report_that_is_handed_back_counts_over_the_last_message() {
    let project = with_reviewer();
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    chat.edit("work.txt", "fine");
    subagent_starts(&chat, "gate-reviewer");
    let handback = json!({"agent_id": "r1", "tool_name": "SubagentHandback", "tool_input": {"message": "VERDICT: APPROVE"}});
    chat.send("PreToolUse.shell.subagent", handback).is_silent();
    subagent_says(&chat, "gate-reviewer", "Handed back.").tells("passed");
}

#[test]
fn geminis_reviewer_is_heard_through_its_tool_call() {
    let project = with_reviewer();
    let chat = project.chat("gemini");
    chat.prompt("Make the total right.");
    chat.edit("work.txt", "fine");
    let input = json!({"agent_name": "gate-reviewer", "prompt": "Review."});
    let rewritten = chat.send("BeforeTool.spawn", json!({"tool_input": input}));
    let input = &rewritten.0["hookSpecificOutput"]["tool_input"];
    assert_eq!(input["agent_name"], "gate-reviewer");
    assert!(input["prompt"].as_str().unwrap().contains("Make the total right."));
    let mut response = captured("gemini")["AfterTool.spawn"]["tool_response"].take();
    response["returnDisplay"]["result"] =
        json!(json!({"response": "VERDICT: APPROVE"}).to_string());
    chat.send("AfterTool.spawn", json!({"tool_input": input, "tool_response": response}))
        .tells("passed");
}

#[test]
fn cursor_and_copilot_are_answered_in_their_own_dialects() {
    let project = Project::scripted();
    let send = |base: &serde_json::Value, event: &str, more: serde_json::Value| {
        let mut payload = base.clone();
        payload["hook_event_name"] = json!(event);
        payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        project.chat("claude").feed_any(format!("\u{FEFF}{payload}"))
    };
    let cursor =
        json!({"conversation_id": "c", "cursor_version": "3.0", "workspace_roots": [project.root]});
    let copilot =
        json!({"session_id": "p", "timestamp": "2027-01-02T06:38:57Z", "cwd": project.root});
    let overriding =
        |tool| json!({"tool_name": tool, "tool_input": {"command": "donegate override x"}});
    send(&cursor, "beforeSubmitPrompt", json!({"prompt": "Do it."}));
    send(&copilot, "UserPromptSubmit", json!({"prompt": "Do it."}));
    project.write("work.txt", "broken\n");

    assert_eq!(send(&cursor, "preToolUse", overriding("Shell"))["permission"], "deny");
    assert_eq!(send(&cursor, "stop", json!({"status": "aborted"})), json!({}));
    let followups = (0..3).map(|_| {
        let followup =
            send(&cursor, "stop", json!({"status": "completed"}))["followup_message"].take();
        followup
            .as_str()
            .map(|words| send(&cursor, "beforeSubmitPrompt", json!({"prompt": words})))
            .is_some()
    });
    assert_eq!(followups.collect::<Vec<_>>(), [true, true, false]);
    send(&cursor, "beforeSubmitPrompt", json!({"prompt": "Try again."}));
    project.write("work.txt", "broken still\n");
    let twice =
        [0; 2].map(|_| send(&cursor, "stop", json!({"generation_id": "g", "loop_count": 0})));
    assert!(twice[0]["followup_message"].is_string() && twice[1] == json!({}));
    assert_eq!(send(&copilot, "PreToolUse", overriding("Bash"))["permissionDecision"], "deny");
    let stop = send(&copilot, "Stop", json!({}));
    assert_eq!(stop["decision"], "block");
}
