//! Whose words count, shown on the same conversation in each host.

use donegate_domain::conversation::{HookEvent, Stop};
use serde_json::json;

use crate::{Sample, host, hosts};

const PLAN: &str = "1. Add the prices.\n2. Refuse negative ones.";
const SKIP: &str = "[skip gate]";

impl Sample {
    fn typed(&self, words: &str) -> String {
        prompt(self.read_with(self.names.prompt, "prompt", json!(words)))
    }

    fn stop(&self, name: &str) -> Stop {
        match self.read(name).pop() {
            Some(HookEvent::Stop(stop)) => stop,
            other => panic!("a stop is read as {other:?}"),
        }
    }
}

#[track_caller]
fn prompt(events: Vec<HookEvent>) -> String {
    let ([HookEvent::Prompt(words)] | [HookEvent::Resume, HookEvent::Prompt(words)]) = &events[..]
    else {
        panic!("{events:?}")
    };
    words.clone()
}

#[test]
fn a_command_is_what_was_typed_and_its_text() {
    for host in hosts() {
        let Some((name, file, text)) = host.names.command else {
            assert!(
                prompt(host.read("UserPromptSubmit.command")).contains("\nAdd tax for books.\n")
            );
            continue;
        };
        host.write(file, &format!("\u{FEFF}{}", text.replace('\n', "\r\n")));
        let words = host.typed(&format!("{name} for books"));
        assert!(words.starts_with(&format!("{name} for books\n")), "{words}");
        assert!(words.contains("\nAdd tax for books. [skip gate]\n"), "{words}");
        assert!(!words.contains("description") && !words.ends_with(SKIP), "{words}");

        let words = host.typed(&format!("{name} now [Skip Gate] "));
        assert!(words.contains("Add tax") && words.ends_with("[Skip Gate]"), "{words}");
        let words = host.typed(&format!("{SKIP} {name}"));
        assert!(words.contains("Add tax") && words.starts_with(SKIP), "{words}");
    }
    let words = prompt(host("claude").read("UserPromptSubmit.command"));
    assert!(words.contains("add the prices: in cents") && words.ends_with(SKIP), "{words}");
}

#[test]
fn a_command_with_no_file_is_named_and_other_text_is_left_alone() {
    for host in hosts().filter(|host| host.names.command.is_some()) {
        assert!(host.typed("/unknown now").contains("command /unknown could not be resolved"));
        for words in
            ["/var/log/x shows it", "/..:..:x", "// A comment", "It costs $5 in $HOME", "é"]
        {
            assert_eq!(host.typed(words), words);
        }
    }
}

#[test]
fn a_skill_is_its_text() {
    for host in hosts() {
        let words = prompt(host.read(host.names.skill));
        assert!(words.contains("\nTidy the imports.\n") && !words.contains("Tidies"), "{words}");
    }
}

#[test]
fn an_answer_is_kept_apart_from_the_agents_question() {
    for host in hosts() {
        let (name, expected) = host.names.answer;
        let events = host.read(name);
        let HookEvent::Answered { question: Some(question), words } = &events[0] else {
            panic!("{events:?}")
        };
        assert!(question.starts_with("Which rounding?"), "{question}");
        assert_eq!(words, expected);
        assert_eq!(host.read_with(name, "tool_response", json!({})), []);
    }
    assert_eq!(host("claude").read("PostToolUse.answer").len(), 2);
}

#[test]
fn an_approved_plan_is_the_persons() {
    for host in hosts() {
        for name in host.names.approvals {
            let events = host.read(name);
            let Some(HookEvent::Answered { question: None, words }) = events.last() else {
                panic!("{events:?}")
            };
            assert!(words.contains(PLAN), "{words}");
        }
    }
    let claude = host("claude");
    assert!(claude.stop("Stop.cleared").prompt.unwrap().contains(PLAN));
    assert_eq!(claude.stop("Stop").prompt, None);
}

#[test]
fn a_plan_that_no_person_approved_is_not() {
    assert_eq!(host("claude").read_with("PostToolUse.plan", "agent_id", json!("a1")), []);
    let gemini = host("gemini");
    let mut response = gemini.payloads["AfterTool.plan"]["tool_response"].clone();
    response["llmContent"] =
        json!("Plan approved. Switching to YOLO mode (all tool calls auto-approved).");
    assert_eq!(gemini.read_with("AfterTool.plan", "tool_response", response), []);
}

#[test]
fn another_agents_message_is_no_prompt() {
    let message = "<agent-message from=\"a1\">\nCarry on.\n</agent-message>";
    for host in hosts() {
        assert_eq!(host.read_with(host.names.prompt, "prompt", json!(message)), []);
        assert!(host.typed(&format!("Why did this come?\n{message}")).starts_with("Why"));
    }
}

#[test]
fn plan_mode_is_known_where_the_host_tells() {
    for host in ["claude", "codex", "copilot", "qwen"].map(host) {
        assert!(host.stop("Stop.plan").is_planning && !host.stop("Stop").is_planning);
    }
    let later = host("codex").read_with("Stop.plan", "turn_id", json!("a later one"));
    assert!(matches!(later[..], [HookEvent::Stop(Stop { is_planning: false, .. })]));
}

#[test]
fn claudes_wake_up_reads_as_its_prompt_will() {
    let claude = host("claude");
    let stop = claude.stop("Stop.wake-up");
    assert!(stop.has_background_job && !claude.stop("Stop").has_background_job);
    assert_eq!(stop.wake_ups, [prompt(claude.read("UserPromptSubmit.wake-up"))]);

    let scheduled = json!([{"prompt": "/fix-cart"}]);
    let events = claude.read_with("Stop", "session_crons", scheduled);
    let [HookEvent::Stop(stop)] = &events[..] else { panic!("{events:?}") };
    assert_eq!(stop.wake_ups, [claude.typed("/fix-cart")]);
}

#[test]
fn codexs_late_answer_is_an_answer_and_may_begin_a_turn() {
    let codex = host("codex");
    let name = "UserPromptSubmit.answer";
    let answer =
        HookEvent::Answered { question: Some("Which currency?".into()), words: "EUR".into() };
    assert_eq!(codex.read(name), std::slice::from_ref(&answer));

    let transcript = codex.payloads[name]["transcript_path"].as_str().unwrap();
    let text = std::fs::read_to_string(transcript).unwrap();
    let long_turn = format!("{}\n{}", text.lines().next().unwrap(), "{}\n".repeat(100_000));
    std::fs::write(transcript, long_turn).unwrap();
    assert_eq!(codex.read(name), [HookEvent::Prompt(String::new()), answer]);
}

#[test]
fn geminis_additions_are_told_from_what_was_typed() {
    let gemini = host("gemini");
    let words = prompt(gemini.read("BeforeAgent.briefed"));
    assert!(words.starts_with("/fix-cart") && !words.contains("briefing"), "{words}");
    assert_eq!(gemini.stop("AfterAgent.briefed").prompt, Some(words));

    let words = prompt(gemini.read("BeforeAgent.files"));
    assert!(words.contains("scratch") && words.ends_with(SKIP), "{words}");

    let session = &gemini.payloads["BeforeAgent.command"]["session_id"];
    let log = json!([{"sessionId": session, "message": "/fix-cart"}, {"sessionId": "other", "message": "/tidy"}]);
    gemini.write(".gemini/tmp/project/logs.json", &format!("{log:#}"));
    let words =
        prompt(gemini.read_with("BeforeAgent.command", "prompt", json!("Fix it. [skip gate]")));
    assert!(
        words.starts_with("/fix-cart") && words.contains("Fix it.") && !words.ends_with(SKIP),
        "{words}"
    );
}

#[test]
fn geminis_stop_tells_another_hooks_feedback_from_the_persons_words() {
    let gemini = host("gemini");
    let feedback = prompt(gemini.read("BeforeAgent.other-hook"));
    assert_ne!(gemini.stop("AfterAgent.other-hook").prompt, Some(feedback));
    for (command, is_another) in [("donegate hook gemini", false), ("lint", true)] {
        let settings = json!({"hooks": {"AfterAgent": [{"hooks": [{"command": command}]}]}});
        gemini.write("project/.gemini/settings.json", &settings.to_string());
        assert_eq!(gemini.stop("AfterAgent").may_be_continued, is_another);
    }
}

#[test]
fn qwens_prompt_is_a_persons_when_it_begins_a_turn() {
    let qwen = host("qwen");
    let recalled = qwen.read_with("UserPromptSubmit.other-hook", "prompt_id", json!("the next"));
    assert_eq!(prompt(recalled), "REASON1");
    let words = prompt(qwen.read("UserPromptSubmit.files"));
    assert!(words.contains("scratch") && words.ends_with(SKIP), "{words}");
}

#[test]
fn copilots_log_gives_the_last_message_and_its_plan_request_is_left_out() {
    let copilot = host("copilot");
    assert_eq!(prompt(copilot.read("UserPromptSubmit.plan")), "Plan it");
    assert_eq!(copilot.stop("Stop").message, "All done.");

    let log = copilot.payloads["Stop"]["transcript_path"].as_str().unwrap();
    let later = json!({"type": "user.message", "data": {"content": "And now?"}});
    std::fs::write(log, format!("{}{later}\n", std::fs::read_to_string(log).unwrap())).unwrap();
    assert_eq!(copilot.stop("Stop").message, "");
}
