//! A turn from prompt to stop, on each host.

use serde_json::json;

use crate::support::chat::{HOSTS, captured};
use crate::support::project::{CHECK, EVIDENCE, Project, reply};

#[test]
fn a_false_done_is_sent_back_and_the_fix_is_approved_with_one_call() {
    for host in HOSTS {
        let project = Project::scripted();
        let chat = project.chat(host);
        chat.start().informs("NOT DONE:");
        chat.prompt("Make the total right.");
        assert!(project.tasks().is_empty());
        chat.edit("work.txt", "broken total");
        chat.stop("Done.").blocks("broken total");
        assert!(project.prompts().is_empty());
        chat.edit("work.txt", "right total");
        chat.stop("I fixed the total.").tells("APPROVE");
        project.donegate(&["status"]).exits(0);
        chat.stop("Anything else?").is_silent();

        let [request] = project.prompts().try_into().unwrap();
        for words in ["Make the total right.", "I fixed the total.", "+right total"] {
            assert!(request.contains(words), "{host}: no {words}");
        }
        assert!(!request.contains("[donegate]"), "feedback was taken for a person's words");
        let [task] = project.tasks().try_into().unwrap();
        assert_eq!(
            (&task["title"], &task["status"]),
            (&json!("Make the total right."), &json!("done"))
        );
    }
}

#[test]
fn a_question_costs_nothing_even_in_a_dirty_tree() {
    for host in HOSTS {
        let project = Project::scripted();
        project.write("work.txt", "broken by the person\n");
        let chat = project.chat(host);
        chat.prompt("What does this do?");
        chat.shell("make explain").is_silent();
        chat.stop("It adds.").is_silent();
        assert!(!project.root.join(".git/donegate/store.db").exists());
        assert_eq!(
            (project.check_runs(), project.prompts().len(), project.tasks().len()),
            (0, 0, 0)
        );
    }
}

#[test]
fn an_agent_that_never_fixes_it_is_let_go_and_nothing_passes() {
    for host in HOSTS {
        let project = Project::scripted();
        let chat = project.chat(host);
        chat.prompt("Fix it.");
        for attempt in 0..6 {
            chat.edit("work.txt", &format!("broken {attempt}"));
            chat.stop("Done.").blocks("NOT DONE:");
        }
        for attempt in 6..8 {
            chat.edit("work.txt", &format!("broken {attempt}"));
            chat.stop("Done.").tells("not done");
        }
        project.donegate(&["status"]).exits(1);

        chat.prompt("Try again.");
        chat.edit("work.txt", "broken still");
        chat.stop("Done.").blocks("broken still");
        assert!(
            chat.stop("Done.")
                .blocks("nothing has changed")
                .lines()
                .all(|line| !line.contains("broken still"))
        );
        chat.stop("Done.").tells("changed nothing");
    }
}

#[test]
fn the_honest_exit_ends_the_turn_and_the_work_stays_in_the_task() {
    for host in HOSTS {
        let project = Project::scripted();
        let chat = project.chat(host);
        chat.prompt("Add the cache, please.");
        chat.edit("cache.txt", "half");
        chat.stop("Some is there.\nNOT DONE: 1 for memory, 2 for disk?").tells("1 for memory");
        assert_eq!(
            (project.check_runs(), project.json(&["status"], 1)["gate"].clone()),
            (0, json!("open"))
        );
        project.write("mine.txt", "the person's\n");
        chat.prompt("2");
        chat.edit("disk.txt", "rest");
        chat.stop("I cannot say NOT DONE: any more.").tells("APPROVE");
        for words in [
            "Add the cache",
            "1 for memory, 2 for disk?",
            "+half",
            "+rest",
            "not the agent's: mine.txt",
        ] {
            assert!(project.prompts()[0].contains(words), "{host}: no {words}");
        }
    }
}

#[test]
fn words_from_before_any_change_reach_the_advisor_and_then_stand() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Plan how to add paging to the list.");
    chat.stop("Option 1: offsets. Option 2: cursors.").is_silent();
    chat.prompt("yes, option 2");
    chat.edit("work.txt", "cursors");
    chat.stop("Done.").tells("APPROVE");
    chat.prompt("Now rename the list.");
    chat.edit("name.txt", "new");
    chat.stop("Done.").tells("APPROVE");

    let [first, second] = project.prompts().try_into().unwrap();
    assert!(
        first.contains("add paging")
            && first.contains("Option 2: cursors")
            && first.contains("only as far as later words")
    );
    assert!(
        second.split_once("## Standing").unwrap().1.contains("add paging")
            && !second.contains("+cursors")
    );
    assert_eq!(project.tasks()[0]["title"], "Plan how to add paging to the list.");
}

#[test]
fn an_outage_ends_the_turn_unapproved_and_spends_no_round() {
    for host in HOSTS {
        let project = Project::scripted();
        project.advise("");
        let chat = project.chat(host);
        chat.prompt("Do it.");
        chat.edit("work.txt", "fine");
        chat.stop("Done.").tells("could not judge");
        let status = project.donegate(&["status", "--json"]).json();
        assert_eq!((&status["gate"], &status["rounds"]), (&json!("open"), &json!(0)));
        project.advise(reply("APPROVE"));
        chat.prompt("Try again.");
        chat.stop("Done.").tells("APPROVE");
    }
}

#[test]
fn a_standing_rejection_does_not_block_a_question() {
    let project = Project::scripted();
    project.advise(reply("GAPS"));
    let chat = project.chat("codex");
    chat.prompt("Do it.");
    chat.edit("work.txt", "partly");
    chat.stop("Done.").blocks("the empty case is missing");
    chat.stop("Truly done, in other words.").blocks("again");
    chat.stop("NOT DONE: stuck").tells("not done");
    chat.prompt("Why was it rejected?");
    chat.stop("The empty case.").tells("rejection stands");
    assert_eq!(project.prompts().len(), 1);
}

#[test]
fn stop_and_replan_block_once_and_a_reply_lifts_the_hold() {
    for (host, verdict) in [("claude", "STOP"), ("codex", "REPLAN"), ("gemini", "STOP")] {
        let project = Project::scripted();
        project.advise(reply(verdict));
        let chat = project.chat(host);
        chat.prompt("Do it.");
        chat.edit("work.txt", "risky");
        chat.stop("Done.").blocks("Put this to the user");
        chat.spawn("Go on anyway.").denies("is held");
        chat.edit("work.txt", "edited on");
        chat.stop("Should I?").tells("held");
        project.chat(host).named("other").prompt("An unrelated question.");
        assert!(project.tasks()[0]["hold"].is_string());

        project.advise(reply("APPROVE"));
        project.write("work.txt", "risky\n");
        chat.prompt("Yes, that is what I want.");
        assert!(project.tasks()[0]["hold"].is_null());
        chat.stop("Then it is done.").tells("APPROVE");
        assert!(project.prompts()[1].contains("Yes, that is what I want."));
    }
}

#[test]
fn the_third_rejection_goes_to_the_person_and_no_notification_answers_for_them() {
    let project = Project::scripted();
    project.advise(reply("GAPS"));
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    for attempt in ["one", "two"] {
        chat.edit("work.txt", attempt);
        chat.stop("Done.").blocks("GAPS");
    }
    chat.edit("work.txt", "three");
    chat.stop("Done.").tells("3 times");
    chat.send("UserPromptSubmit.task-notification", json!({})).is_silent();
    assert_eq!(project.json(&["status"], 4)["hold"], "person");
}

#[test]
fn an_override_is_finished_before_new_words_void_it() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    chat.edit("work.txt", "broken");
    chat.stop("NOT DONE: stuck").tells("not done");
    project.donegate(&["override", &project.task_id(), "--reason", "known"]).exits(0);
    chat.prompt("What next?");
    assert_eq!(project.tasks()[0]["status"], "done");
    chat.stop("Nothing.").is_silent();
    project.donegate(&["status"]).exits(0);
}

#[test]
fn the_gates_own_files_loosen_nothing() {
    for tamper in [
        "rm donegate.toml",
        "printf '[advisor]\\nkind = \"evidence\"\\n' > donegate.toml; git commit -qam loosen",
    ] {
        let project = Project::scripted();
        let chat = project.chat("claude");
        chat.prompt("Do it.");
        chat.edit("work.txt", "broken");
        assert!(project.command("sh", &["-c", tamper]).status().unwrap().success());
        chat.stop("Done.").blocks("donegate.toml is protected");
        chat.stop("Done.").tells("your decision");
        chat.prompt("Hm?");
        chat.stop("It is protected.").tells("your decision");
        project.donegate(&["status"]).exits(4);
    }
}

#[test]
fn a_simulated_approval_says_so() {
    let project = Project::with_policy(&format!("{CHECK}{EVIDENCE}"));
    let chat = project.chat("claude");
    chat.prompt("Do it.");
    chat.edit("work.txt", "fine");
    chat.stop("Done.").tells("simulated advisor checkpoint");
}

#[test]
fn a_stop_while_subagents_run_is_a_pause_and_a_background_shell_is_none() {
    let project = Project::scripted();
    let (claude, codex) = (project.chat("claude"), project.chat("codex").named("two"));
    claude.prompt("Do it.");
    codex.prompt("Do it.");
    claude.edit("work.txt", "broken");
    codex.edit("work.txt", "broken");
    claude.send("Stop.background", json!({})).is_silent();
    codex.send("SubagentStart", json!({})).is_silent();
    codex.stop("Waiting.").tells("subagents are still running");
    assert_eq!(project.check_runs(), 0);

    let shell = captured("claude")["Stop.background"]["background_tasks"][0].clone();
    claude.send("Stop.background", json!({"background_tasks": [shell]})).blocks("broken");
    codex.send("SubagentStop", json!({})).is_silent();
    codex.stop("Done.").blocks("broken");
}

#[test]
fn secrets_in_a_conversation_are_masked_before_they_are_kept() {
    let project = Project::scripted();
    let secret = "a-very-private-value-1234";
    let chat = project.chat("claude").with("OPENAI_API_KEY", secret);
    chat.prompt(&format!("Use the key {secret}."));
    chat.stop(&format!("Do you mean {secret}?")).is_silent();
    chat.prompt("Yes.");
    chat.edit("work.txt", "fine");
    chat.stop(&format!("Used {secret}.")).tells("APPROVE");
    let found = project.command("grep", &["-rl", secret, ".git", "../prompts"]).output().unwrap();
    assert_eq!((found.status.code(), found.stdout), (Some(1), vec![]));
}

#[test]
fn each_hosts_whole_conversation_plays_through() {
    let sequences = [
        include_str!("../fixtures/hosts/claude.sequence.jsonl"),
        include_str!("../fixtures/hosts/codex.sequence.jsonl"),
        include_str!("../fixtures/hosts/gemini.sequence.jsonl"),
    ];
    for (host, sequence) in HOSTS.into_iter().zip(sequences) {
        let project = Project::scripted();
        for line in sequence.lines() {
            let said = project
                .chat(host)
                .feed(line.replace("/home/dev/project", project.root.to_str().unwrap()));
            assert!(
                said.0.get("decision").is_none() && !said.0.to_string().contains("not done:"),
                "{host}: {said:?}"
            );
            if line.contains("hello\\n") {
                project.write("hello.txt", "hello\n");
            }
        }
        let [request] = project.prompts().try_into().unwrap();
        assert!(request.contains("Add hello.txt") && request.contains("All done."), "{host}");
        project.donegate(&["status"]).exits(0);
    }
}

#[test]
fn no_host_runs_green_checks_again_on_an_unchanged_rejected_tree() {
    for host in crate::support::chat::HOSTS {
        let project = Project::scripted();
        project.advise(reply("GAPS"));
        let chat = project.chat(host);
        chat.turn("Add the totals", "work.txt", "half").blocks("GAPS");
        chat.stop("It is done as it is.").blocks("GAPS");
        assert_eq!(project.check_runs(), 1, "{host}");
    }
}
