//! Qwen Code: Claude Code's events, with the tools and the trust of Gemini CLI.

mod voice;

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
use crate::trust::{self, Trust};

const ASK: &str = "ask_user_question";
const SHOW_PLAN: &str = "exit_plan_mode";

static SETUP: Setup = Setup {
    name: "qwen",
    title: "Qwen Code",
    signs: &[".qwen", "QWEN.md"],
    conventions_file: "QWEN.md",
    shell_variable: "QWEN_CODE",
    settings_file: ".qwen/settings.json",
    local_settings_file: None,
    switch_files: &[],
    // It would add this to the file at its first start.
    blank_settings: "{\n  \"$version\": 4\n}\n",
    skill_file: ".qwen/skills/donegate/SKILL.md",
    agents_folder: ".qwen/agents",
    agent_extension: "md",
    reviewer,
    user_folder: |user| user.folder_in("QWEN_HOME").or_else(|| user.at_home(".qwen")),
    reads_comments: true,
    reads_byte_order_mark: false,
    disables_hooks: |settings| settings["disableAllHooks"] == true,
    harmless_settings: HARMLESS,
    events: events::NEEDED,
    after_tool: ("PostToolUse", &[ASK, SHOW_PLAN]),
    before_tool_event: "PreToolUse",
    stop_event: "Stop",
    shells: Shells::PosixOrCmd,
    withheld_variables: &[],
    notice: events::notice,
    label: events::label,
    timeout_unit: TimeoutUnit::BySize,
    default_timeout: Duration::from_secs(60),
    trust_step: "start `qwen` anew in the repository's root, and trust the folder if it asks",
    trust: |site| {
        let asks = trust::has_folder_rules(site, &SETUP) == Some(true);
        Ok(if asks { trust::by_folder_rules(site, &SETUP) } else { Trust::NotNeeded })
    },
    advice: |_| None,
};

const HARMLESS: &[(&str, Shape)] = &[
    ("$schema", Shape::Text),
    ("$version", Shape::Count),
    ("mcpServers", Shape::Object),
    ("model.name", Shape::Text),
    ("permissions.allow", Shape::Texts),
    ("permissions.ask", Shape::Texts),
    ("permissions.deny", Shape::Texts),
    ("ui", Shape::Object),
];

pub(super) struct Qwen;

impl Host for Qwen {
    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    fn sent_as_claude(&self, _: &Payload<'_>) -> bool {
        false
    }

    fn actor(&self, variable: Variables<'_>) -> Option<Actor> {
        let actor = variable("QWEN_CODE_AGENT_ID").map_or(Actor::Orchestrator, |_| Actor::Executor);
        any_set(variable, &[SETUP.shell_variable]).then_some(actor)
    }

    fn conversation_variable(&self) -> Option<&'static str> {
        Some("QWEN_CODE_SESSION_ID")
    }

    fn machine_prompts(&self) -> &'static [&'static str] {
        &[]
    }

    fn tool(&self, name: &str) -> Option<Tool> {
        match name {
            "monitor" => Some(Tool::Shell),
            "edit" | "notebook_edit" => Some(Tool::Editor),
            "agent" | "create_sub_session" | "workflow" => Some(Tool::Spawner),
            ASK | "get_goal" | "lsp" | "todo_write" | "tool_search" | "web_search" => {
                Some(Tool::Reader)
            }
            _ => None,
        }
    }

    fn may_repeat(&self, _: &Payload<'_>) -> bool {
        false
    }

    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent> {
        let habits = Habits {
            sends_subagents_back: true,
            lists_subagents: true,
            keeps_briefing: false,
            expand: voice::expand,
        };
        match (payload.kind.as_str(), payload.tool_name.as_str()) {
            ("userpromptsubmit", _) if voice::continues_turn(payload) => Vec::new(),
            ("posttooluse", ASK) => voice::answers(payload),
            ("posttooluse", SHOW_PLAN) => Vec::from_iter(voice::approval(payload)),
            _ => events::read(payload, habits),
        }
    }

    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value {
        events::phrase(payload, answer)
    }
}

/// What a hook says at a subagent's start reaches it only through this placeholder.
fn reviewer(name: &str) -> String {
    markdown_reviewer(name, "[read_file, grep_search, glob]") + "\n${hook_context}\n"
}
