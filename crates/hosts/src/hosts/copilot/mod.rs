//! GitHub Copilot: its CLI, and the agent in VS Code. Both run its own hooks and Claude Code's.
//!
//! Their payloads cannot be told apart, and each ignores the keys of the other, so every answer is in both forms.

mod voice;

use std::time::Duration;

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use donegate_domain::{Error, Result};
use serde_json::{Value, json};

use crate::definitions::markdown_reviewer;
use crate::events::{self, Habits};
use crate::host::{Host, Setup, TimeoutUnit};
use crate::line::Shells;
use crate::payload::Payload;
use crate::settings::Settings;
use crate::site::{Site, Variables, any_set};
use crate::tools::Tool;
use crate::trust::Trust;

/// The project's shared settings, which can turn every hook off.
pub(super) const SETTINGS: &str = ".github/copilot/settings.json";
const ASK: &str = "AskUserQuestion";
const SHOW_PLAN: &str = "exit_plan_mode";

static SETUP: Setup = Setup {
    name: "copilot",
    title: "Copilot CLI",
    signs: &[".github/copilot", ".github/copilot-instructions.md", ".github/hooks"],
    conventions_file: ".github/copilot-instructions.md",
    shell_variable: "COPILOT_CLI",
    settings_file: ".github/hooks/donegate.json",
    local_settings_file: None,
    switch_files: &[
        SETTINGS,
        ".github/copilot/settings.local.json",
        ".claude/settings.json",
        ".claude/settings.local.json",
    ],
    blank_settings: "{\n  \"version\": 1\n}\n",
    skill_file: ".github/skills/donegate/SKILL.md",
    agents_folder: ".github/agents",
    agent_extension: "agent.md",
    reviewer: |name| markdown_reviewer(name, "[read, search]"),
    user_folder: |user| user.folder_in("COPILOT_HOME").or_else(|| user.at_home(".copilot")),
    reads_comments: false,
    reads_byte_order_mark: false,
    disables_hooks,
    // The file holds nothing but hooks.
    harmless_settings: &[],
    events: events::NEEDED,
    after_tool: ("PostToolUse", &[ASK, "ask_user", SHOW_PLAN]),
    before_tool_event: "PreToolUse",
    stop_event: "Stop",
    shells: Shells::PosixOrPowerShell,
    withheld_variables: &[],
    notice,
    label: |_| None,
    timeout_unit: TimeoutUnit::Seconds,
    default_timeout: Duration::from_secs(30),
    trust_step: "start `copilot` here, and have it remember that you trust the folder; until then `copilot -p` runs no hook",
    trust,
    advice: |_| None,
};

pub(super) struct Copilot;

impl Host for Copilot {
    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    /// Claude Code sends no time, and Copilot no permission mode.
    fn sent_as_claude(&self, payload: &Payload<'_>) -> bool {
        payload.fields.has("timestamp") && !payload.fields.has("permission_mode")
    }

    fn actor(&self, variable: Variables<'_>) -> Option<Actor> {
        any_set(variable, &["COPILOT_CLI", "COPILOT_AGENT"]).then_some(Actor::Orchestrator)
    }

    fn conversation_variable(&self) -> Option<&'static str> {
        Some("COPILOT_AGENT_SESSION_ID")
    }

    fn machine_prompts(&self) -> &'static [&'static str] {
        &["<system_notification", "You have not yet marked the task as complete"]
    }

    /// The CLI gives most of its tools Claude Code's names.
    fn tool(&self, name: &str) -> Option<Tool> {
        match name {
            "bash" | "powershell" | "run_in_terminal" => Some(Tool::Shell),
            "create"
            | "create_file"
            | "edit_notebook_file"
            | "insert_edit_into_file"
            | "multi_replace_string_in_file"
            | "replace_string_in_file" => Some(Tool::Editor),
            "runSubagent" | "task" | "write_agent" => Some(Tool::Spawner),
            "fetch_webpage" | "file_search" | "get_errors" | "list_agents" | "list_dir"
            | "manage_todo_list" | "read_agent" | "semantic_search" | "skill" | "sql"
            | "task_complete" | "view" => Some(Tool::Reader),
            _ => None,
        }
    }

    /// It runs the hooks of every file, with one time stamp.
    fn may_repeat(&self, payload: &Payload<'_>) -> bool {
        payload.fields.has("timestamp")
    }

    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent> {
        let habits = Habits {
            sends_subagents_back: true,
            lists_subagents: false,
            keeps_briefing: false,
            expand: voice::typed,
        };
        let mut events = match (payload.kind.as_str(), payload.tool_name.as_str()) {
            ("userpromptsubmit", _) if voice::is_hooks_feedback(payload) => Vec::new(),
            ("posttooluse", ASK | "ask_user") => Vec::from_iter(voice::answer(payload)),
            ("posttooluse", SHOW_PLAN) => Vec::from_iter(voice::approval(payload)),
            _ => events::read(payload, habits),
        };
        if let [HookEvent::Stop(stop)] = events.as_mut_slice() {
            voice::wait_for_turn(payload);
            stop.is_planning = voice::is_planning(payload);
            if stop.message.is_empty() {
                stop.message = voice::last_message(payload).unwrap_or_default();
            }
        }
        events
    }

    /// The CLI reads these keys at the top, and VS Code in `hookSpecificOutput`.
    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value {
        let (mut both, shown) = match answer {
            Answer::Allow => return json!({}),
            Answer::Tell(message) => return notice(message),
            Answer::Inform(words) => (json!({"additionalContext": words}), None),
            Answer::Deny(reason) => {
                (json!({"permissionDecision": "deny", "permissionDecisionReason": reason}), None)
            }
            Answer::Block { feedback, notice } => {
                (json!({"decision": "block", "reason": feedback}), Some(notice))
            }
        };
        let mut specific = both.clone();
        specific["hookEventName"] = json!(payload.event);
        both["hookSpecificOutput"] = specific;
        if let Some(shown) = shown {
            both["systemMessage"] = json!(shown);
        }
        both
    }
}

/// The CLI shows only a line of progress, and VS Code only a system message.
fn notice(words: &str) -> Value {
    json!({"type": "progress", "message": words, "systemMessage": words})
}

fn disables_hooks(settings: &Value) -> bool {
    settings["disableAllHooks"] == true
}

fn trust(site: &Site<'_>) -> Result<Trust> {
    // A project may have these hooks for VS Code alone.
    if !site.is_on_machine(&SETUP) {
        return Ok(Trust::NotNeeded);
    }
    let own = |file| Settings::value_of(&SETUP, &site.user_file(&SETUP, file).unwrap_or_default());
    let config = own("config.json");
    if disables_hooks(&config) || disables_hooks(&own("settings.json")) {
        return Err(Error::usage("hooks are turned off in your own settings of Copilot CLI")
            .next("remove `disableAllHooks` there"));
    }
    let lists = ["trustedFolders", "trusted_folders"].map(|key| config[key].as_array());
    let mut folders = lists.into_iter().flatten().flatten().filter_map(Value::as_str);
    let is_listed = folders.any(|folder| site.workspace.root().starts_with(folder));
    let is_forced =
        (site.user.variable)("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS").as_deref() == Some("true");
    Ok(Trust::of_folder(is_listed || is_forced))
}
