//! What every host that `init` sets up must do, shown on payloads that the real host sent.
//!
//! A new host adds its captured payloads under `tests/fixtures/hosts`, with the files that they refer to, and a row to
//! `CAPTURES`.

#![allow(clippy::unwrap_used)]

mod copilot;
mod words;

use std::collections::HashMap;

use donegate_domain::actor::{Action, Actor};
use donegate_domain::conversation::{Answer, HookEvent, Reach, Stop, ToolUse};
use donegate_domain::policy::Policy;
use donegate_hosts::{HookCall, Setup, User, actor, conversation, host_files, setups};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use tempfile::TempDir;

/// The home folder in the captures.
const HOME: &str = "/home/dev";
const MARKDOWN_COMMAND: &str = "---\ndescription: Tax\n---\nAdd tax $ARGUMENTS. [skip gate]\n";

/// The names of one host's captured payloads, and what its shell was seen to have.
struct Capture {
    host: &'static str,
    prompt: &'static str,
    shell: &'static str,
    edit: &'static str,
    spawn: &'static str,
    subagent_start: &'static str,
    subagent_stop: &'static str,
    stop: &'static str,
    /// How a command is typed, and its file in the home folder with that file's text. None if the host expands it.
    command: Option<(&'static str, &'static str, &'static str)>,
    skill: &'static str,
    /// A dialog's end, and the first answer in it.
    answer: (&'static str, &'static str),
    approvals: &'static [&'static str],
    /// Payloads that the gate has no use for, or that no person and no main agent caused.
    ignored: &'static [&'static str],
    variables: &'static [&'static str],
    names_conversation: bool,
}

const CAPTURES: &[Capture] = &[
    Capture {
        host: "claude",
        prompt: "UserPromptSubmit",
        shell: "PreToolUse.shell",
        edit: "PreToolUse.edit",
        spawn: "PreToolUse.spawn",
        subagent_start: "SubagentStart",
        subagent_stop: "SubagentStop",
        stop: "Stop",
        command: Some(("/shop:tax", "project/.claude/commands/shop/tax.md", MARKDOWN_COMMAND)),
        skill: "UserPromptSubmit.skill",
        answer: ("PostToolUse.answer", "Leave rounding out for now"),
        approvals: &["PostToolUse.plan"],
        ignored: &["SessionEnd", "PostToolUse.edit", "UserPromptSubmit.task-notification"],
        variables: &["CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID"],
        names_conversation: true,
    },
    Capture {
        host: "codex",
        prompt: "UserPromptSubmit",
        shell: "PreToolUse.shell",
        edit: "PreToolUse.edit",
        spawn: "PreToolUse.spawn",
        subagent_start: "SubagentStart",
        subagent_stop: "SubagentStop",
        stop: "Stop",
        command: Some(("/prompts:tax", ".codex/prompts/tax.md", MARKDOWN_COMMAND)),
        skill: "UserPromptSubmit.skill",
        answer: ("PostToolUse.answer", "Down\nbut only cents"),
        approvals: &["UserPromptSubmit.plan", "UserPromptSubmit.plan.cleared"],
        ignored: &["SessionEnd", "PostToolUse.edit", "UserPromptSubmit.subagent.v1"],
        variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
        names_conversation: true,
    },
    Capture {
        host: "gemini",
        prompt: "BeforeAgent",
        shell: "BeforeTool.shell",
        edit: "BeforeTool.edit",
        spawn: "BeforeTool.spawn",
        subagent_start: "BeforeTool.spawn",
        subagent_stop: "AfterTool.spawn",
        stop: "AfterAgent",
        command: Some((
            "/tax",
            ".gemini/commands/tax.toml",
            "description = 'Tax'\nprompt = 'Add tax {{args}}. [skip gate]'\n",
        )),
        skill: "BeforeAgent.skill",
        answer: ("AfterTool.answer", "Leave rounding out for now"),
        approvals: &["AfterTool.plan"],
        ignored: &["SessionEnd", "AfterTool.edit", "AfterTool.plan.rejected"],
        variables: &["GEMINI_CLI"],
        names_conversation: false,
    },
    Capture {
        host: "copilot",
        prompt: "UserPromptSubmit",
        shell: "PreToolUse.shell",
        edit: "PreToolUse.edit",
        spawn: "PreToolUse.spawn",
        subagent_start: "SubagentStart",
        subagent_stop: "SubagentStop",
        stop: "Stop",
        command: None,
        skill: "UserPromptSubmit.skill",
        answer: ("PostToolUse.answer", "Down"),
        approvals: &["PostToolUse.plan"],
        ignored: &[
            "SessionEnd",
            "PostToolUse.edit",
            "Stop.subagent",
            "UserPromptSubmit.subagent",
            "UserPromptSubmit.other-hook",
        ],
        variables: &["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"],
        names_conversation: true,
    },
    Capture {
        host: "qwen",
        prompt: "UserPromptSubmit",
        shell: "PreToolUse.shell",
        edit: "PreToolUse.edit",
        spawn: "PreToolUse.spawn",
        subagent_start: "SubagentStart",
        subagent_stop: "SubagentStop",
        stop: "Stop",
        command: None,
        skill: "UserPromptSubmit.skill",
        answer: ("PostToolUse.answer", "Down"),
        approvals: &["PostToolUse.plan"],
        ignored: &[
            "PostToolUse.edit",
            "UserPromptSubmit.tool-result",
            "UserPromptSubmit.other-hook",
        ],
        variables: &["QWEN_CODE", "QWEN_CODE_SESSION_ID"],
        names_conversation: true,
    },
];

struct Sample {
    setup: &'static Setup,
    names: &'static Capture,
    payloads: Value,
    /// Stands in for `HOME`.
    home: TempDir,
}

/// Every host. One with no row or no payloads fails each test.
fn hosts() -> impl Iterator<Item = Sample> {
    setups().map(|setup| {
        println!("{}", setup.name);
        let names =
            CAPTURES.iter().find(|names| names.host == setup.name).expect("a row in CAPTURES");
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/hosts");
        let read = |ending: &str| {
            std::fs::read_to_string(format!("{folder}/{}.{ending}", setup.name)).expect(ending)
        };
        let home = TempDir::new().unwrap();
        let payloads = read("json").replace(HOME, home.path().to_str().unwrap());
        let sample =
            Sample { setup, names, payloads: serde_json::from_str(&payloads).unwrap(), home };
        let files: HashMap<String, String> = serde_json::from_str(&read("files.json")).unwrap();
        for (path, text) in files {
            sample.write(&path.replace(HOME, "."), &text);
        }
        sample
    })
}

fn host(name: &str) -> Sample {
    hosts().find(|host| host.setup.name == name).unwrap()
}

impl Sample {
    fn read_with(&self, name: &str, field: &str, value: Value) -> Vec<HookEvent> {
        let mut payload = self.payloads[name].clone();
        for alias in [format!("submitted_{field}"), field.replace("response", "result")] {
            if let Some(same) = payload.get_mut(alias) {
                *same = value.clone();
            }
        }
        payload[field] = value;
        self.with_call(&payload, |call| call.events)
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.home.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn user(&self) -> User<'static> {
        User { home: Some(self.home.path().into()), variable: &|_| None }
    }

    fn with_call<Out>(&self, payload: &Value, look: impl FnOnce(HookCall<'_>) -> Out) -> Out {
        look(HookCall::read(self.setup, &to_raw_value(payload).unwrap(), &self.user()).unwrap())
    }

    fn read(&self, name: &str) -> Vec<HookEvent> {
        self.with_call(&self.payloads[name], |call| call.events)
    }

    fn tool(&self, payload: &Value) -> ToolUse {
        match self.with_call(payload, |call| call.events).swap_remove(0) {
            HookEvent::BeforeTool(tool) => tool,
            other => panic!("a tool call is read as {other:?}"),
        }
    }

    fn phrase(&self, name: &str, answer: Answer) -> Value {
        self.with_call(&self.payloads[name], |call| call.phrase(&answer))
    }
}

#[test]
fn every_payload_names_its_conversation_and_folder() {
    for host in hosts() {
        for payload in host.payloads.as_object().unwrap().values() {
            host.with_call(payload, |call| {
                let id = payload.get("parent_agent_id").unwrap_or(&payload["session_id"]);
                assert_eq!(id, call.conversation());
                assert_eq!(call.unknown_event(), None);
                assert_eq!(payload["cwd"], call.folder().to_str().unwrap());
                assert_eq!(call.phrase(&Answer::Allow), json!({}));
            });
        }
    }
}

#[test]
fn a_turn_has_a_start_the_persons_words_and_the_agents_last_message() {
    for host in hosts() {
        assert_eq!(host.read("SessionStart"), [HookEvent::Start]);
        let words = host.payloads[host.names.prompt]["prompt"].as_str().unwrap();
        assert_eq!(host.read(host.names.prompt).pop(), Some(HookEvent::Prompt(words.into())));
        let stop = host.read(host.names.stop);
        let [HookEvent::Stop(Stop { message, has_subagents, .. })] = &stop[..] else {
            panic!("{stop:?}")
        };
        assert!(!message.is_empty() && *has_subagents != Some(true));
        for name in host.names.ignored {
            assert_eq!(host.read(name), [], "{name}");
        }
    }
}

#[test]
fn its_shell_its_editor_and_its_spawn_are_known() {
    for host in hosts() {
        let mut shell = host.payloads[host.names.shell].clone();
        assert_eq!(host.tool(&shell).reach, Reach::Runs);
        shell["tool_input"]["command"] = json!("cat hello.txt");
        assert_eq!(host.tool(&shell).reach, Reach::Reads);
        shell["tool_input"]["command"] = json!("cd src && donegate override");
        assert_eq!(host.tool(&shell).actions, [Action::Override]);
        shell["tool_name"] = json!("a_tool_of_the_future");
        assert!(host.tool(&shell).may_write());

        let edit = host.tool(&host.payloads[host.names.edit]);
        assert_eq!(edit.reach, Reach::Edits);
        let file = host.home.path().join("project/hello.txt");
        assert_eq!(edit.paths, [file.to_str().unwrap()]);
        assert_eq!(edit.places, [file]);
        let spawn = host.tool(&host.payloads[host.names.spawn]).spawn.unwrap();
        assert!(spawn.text.contains("Do the delegated work."));
    }
}

#[test]
fn a_subagent_stops_under_the_id_that_it_started_with() {
    for host in hosts() {
        let start = host.read(host.names.subagent_start).pop();
        let stop = host.read(host.names.subagent_stop).pop();
        let Some(HookEvent::SubagentStart(started)) = start else { panic!("{start:?}") };
        let Some(HookEvent::SubagentStop(stopped, report)) = stop else { panic!("{stop:?}") };
        assert_eq!(started, stopped);
        assert!(!started.kind.is_empty() && !report.is_empty());
    }
}

#[test]
fn each_answer_carries_its_words() {
    let words = || "these words".to_owned();
    for host in hosts() {
        let block = Answer::Block { feedback: words(), notice: "a notice".into() };
        let block = host.phrase(host.names.stop, block);
        let parts = ["decision", "reason", "systemMessage"].map(|key| block[key].as_str());
        assert_eq!(parts, ["block", "these words", "a notice"].map(Some));
        assert_eq!(host.phrase(host.names.stop, Answer::Tell(words()))["systemMessage"], words());
        let denial = host.phrase(host.names.shell, Answer::Deny(words())).to_string();
        assert!(denial.contains("\"deny\"") && denial.contains(&words()), "{denial}");
        let is_briefed_late = host.read(host.names.prompt)[0] == HookEvent::Resume;
        let start = if is_briefed_late { host.names.prompt } else { "SessionStart" };
        for name in [start, host.names.subagent_start] {
            let informed = host.phrase(name, Answer::Inform(words()));
            assert!(informed["hookSpecificOutput"].to_string().contains(&words()), "{informed}");
        }
    }
}

#[test]
fn a_resumed_conversation_is_briefed_again_only_where_the_host_forgets() {
    let resumed = hosts().filter(|host| {
        host.read_with("SessionStart", "source", json!("resume")) == [HookEvent::Resume]
    });
    assert_eq!(resumed.map(|host| host.setup.name).collect::<Vec<_>>(), ["claude", "codex"]);
    assert_eq!(
        host("claude").read_with("SessionStart", "source", json!("compact")),
        [HookEvent::Start]
    );
    assert_eq!(host("gemini").phrase("SessionStart", Answer::Inform("Rules".into())), json!({}));
}

#[test]
fn no_editor_can_turn_the_hooks_off() {
    for host in hosts().filter(|host| host.setup.name != "codex") {
        let mut edit = host.payloads[host.names.edit].clone();
        for (name, value) in edit["tool_input"].as_object_mut().unwrap() {
            *value = match name.contains("path") {
                true => json!(host.setup.own_settings_file().to_uppercase()),
                false => json!(r#"{"disableAllHooks": true}"#),
            };
        }
        assert!(host.tool(&edit).disables_hooks);
    }
}

#[test]
fn an_executor_is_known_in_its_shell_where_the_host_tells() {
    for names in [["QWEN_CODE", "QWEN_CODE_AGENT_ID"], ["GEMINI_CLI", "GEMINI_CLI_DONEGATE_ROLE"]] {
        assert_eq!(actor(&|name| names.contains(&name).then(|| "one".into())), Actor::Executor);
    }
}

#[test]
fn its_shell_is_an_agents() {
    for host in hosts() {
        let variable = |name: &str| host.names.variables.contains(&name).then(|| "one".to_owned());
        assert_eq!(actor(&variable), Actor::Orchestrator);
        assert_eq!(conversation(&variable).is_some(), host.names.names_conversation);
    }
    assert_eq!(actor(&|_| None), Actor::Person);
}

#[test]
fn a_folder_too_long_to_exist_is_refused() {
    for host in hosts() {
        let refusal = |bytes: usize| {
            let payload = json!({"hook_event_name": "Stop", "cwd": "/".repeat(bytes)});
            HookCall::read(host.setup, &to_raw_value(&payload).unwrap(), &host.user()).err()
        };
        assert!(refusal(4_096).is_none());
        assert!(refusal(4_097).unwrap().cause.contains("over 4096 bytes"));
    }
}

#[test]
fn its_hooks_and_its_reviewer_are_protected() {
    let text = json!({"advisor": {"kind": "external", "agent": "qa"}});
    let mut policy: Policy = serde_json::from_value(text).unwrap();
    policy.host_files = host_files(&policy);
    assert!(setups().all(|setup| policy.protects(setup.settings_file)));
    assert_eq!(policy.host_files.reviewer.len(), setups().count());
    assert!(
        policy.judges_with(".claude/agents/qa.md") && policy.judges_with(".codex/agents/qa.toml")
    );
    assert!(!policy.protects(".claude/agents/other.md"));
}
