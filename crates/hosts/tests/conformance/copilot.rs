//! Copilot's subagents, and its agent in VS Code, whose payloads are written from VS Code's source and not captured.

use donegate_domain::actor::Action;
use donegate_domain::conversation::{Answer, Reach};
use serde_json::{Value, json};

use crate::host;

fn in_vs_code(event: &str, tool: &str, input: Value) -> Value {
    json!({"timestamp": "2027-01-02T06:38:57Z", "hook_event_name": event, "session_id": "one", "cwd": "/project",
        "tool_name": tool, "tool_input": input})
}

#[test]
fn a_subagents_call_is_known_as_one() {
    for host in ["copilot", "qwen"].map(host) {
        assert_eq!(host.tool(&host.payloads["PreToolUse.subagent"]).by_subagent, Some(true));
        assert_eq!(host.tool(&host.payloads["PreToolUse.shell"]).by_subagent, Some(false));
    }
}

#[test]
fn vs_codes_tools_are_known_through_either_hosts_hooks() {
    let patch = "*** Begin Patch\n*** Update File: a.py\n*** End Patch";
    for host in ["copilot", "claude"].map(host) {
        let call = |tool, input| host.tool(&in_vs_code("PreToolUse", tool, input));
        let waives = call("run_in_terminal", json!({"command": "donegate waive x"}));
        assert_eq!(waives.actions, [Action::Waive]);
        for (tool, input) in [
            ("create_file", json!({"filePath": "a.py"})),
            ("multi_replace_string_in_file", json!({"replacements": [{"filePath": "a.py"}]})),
            ("apply_patch", json!({"input": patch})),
            ("Edit", json!(patch)),
        ] {
            assert_eq!(call(tool, input).paths, ["/project/a.py"], "{tool}");
        }
        assert_eq!(call("Edit", json!({"target": "a.py"})).reach, Reach::Runs);
    }
}

#[test]
fn a_block_and_a_denial_are_in_the_clis_form_and_in_vs_codes() {
    let block = Answer::Block { feedback: "Why".into(), notice: String::new() };
    for host in ["copilot", "claude"].map(host) {
        for (event, answer, key, value) in [
            ("Stop", &block, "decision", "block"),
            ("PreToolUse", &Answer::Deny("Why".into()), "permissionDecision", "deny"),
        ] {
            let said =
                host.with_call(&in_vs_code(event, "", json!({})), |call| call.phrase(answer));
            let specific = &said["hookSpecificOutput"];
            assert_eq!(
                [&said[key], &specific[key], &specific["hookEventName"]],
                [value, value, event]
            );
        }
    }
}
