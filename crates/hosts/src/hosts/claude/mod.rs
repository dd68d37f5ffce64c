//! Claude Code.

pub(super) mod voice;

use std::path::PathBuf;
use std::time::Duration;

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use serde_json::Value;

use crate::definitions::markdown_reviewer;
use crate::events::{self, Habits};
use crate::harmless::Shape;
use crate::host::{Host, Setup, TimeoutUnit};
use crate::line::Shells;
use crate::payload::Payload;
use crate::site::{Variables, any_set};
use crate::tools::Tool;
use crate::trust::Trust;

pub(super) static SETUP: Setup = Setup {
    name: "claude",
    title: "Claude Code",
    signs: &[".claude", "CLAUDE.md"],
    conventions_file: "CLAUDE.md",
    shell_variable: "CLAUDECODE",
    settings_file: ".claude/settings.json",
    // Started in a subfolder, it loads only this one. It runs a command that is in both once.
    local_settings_file: Some(".claude/settings.local.json"),
    switch_files: &[],
    blank_settings: "{}\n",
    skill_file: ".claude/skills/donegate/SKILL.md",
    agents_folder: ".claude/agents",
    agent_extension: "md",
    reviewer: |name| markdown_reviewer(name, "Read, Grep, Glob"),
    user_folder: |user| user.folder_in("CLAUDE_CONFIG_DIR").or_else(|| user.at_home(".claude")),
    reads_comments: false,
    reads_byte_order_mark: true,
    disables_hooks: |settings| settings["disableAllHooks"] == true,
    harmless_settings: HARMLESS,
    events: events::NEEDED,
    after_tool: ("PostToolUse", &["AskUserQuestion", "ExitPlanMode"]),
    before_tool_event: "PreToolUse",
    stop_event: "Stop",
    shells: Shells::PosixOrPowerShell,
    withheld_variables: &[],
    notice: events::notice,
    label: events::label,
    timeout_unit: TimeoutUnit::Seconds,
    default_timeout: Duration::from_secs(600),
    trust_step: "start `claude` anew, and trust the folder if it asks",
    trust: |_| Ok(Trust::NotNeeded),
    advice: |_| None,
};

const HARMLESS: &[(&str, Shape)] = &[
    ("$schema", Shape::Text),
    ("alwaysThinkingEnabled", Shape::Flag),
    ("attribution.commit", Shape::Text),
    ("attribution.pr", Shape::Text),
    ("cleanupPeriodDays", Shape::Count),
    ("companyAnnouncements", Shape::Texts),
    ("disabledMcpjsonServers", Shape::Texts),
    ("effortLevel", Shape::OneOf(&["high", "low", "medium"])),
    ("enableAllProjectMcpServers", Shape::Flag),
    ("enabledMcpjsonServers", Shape::Texts),
    ("includeCoAuthoredBy", Shape::Flag),
    ("language", Shape::Text),
    ("model", Shape::Text),
    ("outputStyle", Shape::Text),
    ("permissions.additionalDirectories", Shape::Texts),
    ("permissions.allow", Shape::Texts),
    ("permissions.ask", Shape::Texts),
    ("permissions.defaultMode", Shape::OneOf(&["acceptEdits", "default", "dontAsk", "plan"])),
    ("permissions.deny", Shape::Texts),
    ("respectGitignore", Shape::Flag),
    ("spinnerTipsEnabled", Shape::Flag),
];

pub(super) struct Claude;

impl Host for Claude {
    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    fn sent_as_claude(&self, _: &Payload<'_>) -> bool {
        false
    }

    /// `CLAUDECODE` is no marker, because its IDE extensions also set that in the person's own terminal.
    fn actor(&self, variable: Variables<'_>) -> Option<Actor> {
        let markers =
            ["CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT"];
        any_set(variable, &markers).then_some(Actor::Orchestrator)
    }

    fn conversation_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_CODE_SESSION_ID")
    }

    /// Its prompt event does not say who wrote the text.
    fn machine_prompts(&self) -> &'static [&'static str] {
        &[
            "<agent-message",
            "<cross-session-message",
            "<task-notification",
            "<teammate-message",
            "A peer session sent a message",
            "Stop hook feedback:",
            "Another Claude session sent a message",
        ]
    }

    fn tool(&self, name: &str) -> Option<Tool> {
        match name {
            "Bash" | "PowerShell" | "Monitor" => Some(Tool::Shell),
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Some(Tool::Editor),
            "Agent" | "Task" | "Workflow" => Some(Tool::Spawner),
            "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode" | "Glob" | "Grep" | "LSP"
            | "Read" | "TaskCreate" | "TaskGet" | "TaskList" | "TaskUpdate" | "TodoWrite"
            | "ToolSearch" | "WebFetch" | "WebSearch" => Some(Tool::Reader),
            _ => None,
        }
    }

    fn may_repeat(&self, _: &Payload<'_>) -> bool {
        false
    }

    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent> {
        if payload.kind == "posttooluse" {
            return voice::answers(payload);
        }
        let habits = Habits {
            sends_subagents_back: true,
            lists_subagents: true,
            keeps_briefing: true,
            expand: voice::expand,
        };
        let mut events = events::read(payload, habits);
        if let [HookEvent::Stop(stop)] = events.as_mut_slice() {
            stop.prompt = stop.prompt.take().or_else(|| voice::opening_plan(payload));
        }
        events
    }

    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value {
        events::phrase(payload, answer)
    }
}

/// The folder that the host was started in, which a hook's own folder may have left with the agent's `cd`.
pub fn project_folder(variable: Variables<'_>) -> Option<PathBuf> {
    variable("CLAUDE_PROJECT_DIR").map(PathBuf::from)
}
