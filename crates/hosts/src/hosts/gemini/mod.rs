//! Gemini CLI. It has no events for subagents, so they are told from its tools.

mod voice;

use std::time::Duration;

use donegate_domain::Digest;
use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent, Stop, Subagent};
use serde_json::{Map, Value, json};

use crate::definitions::markdown_reviewer;
use crate::events;
use crate::fields::Fields;
use crate::harmless::Shape;
use crate::host::{Host, Setup, TimeoutUnit};
use crate::line::Shells;
use crate::payload::Payload;
use crate::site::{Site, Variables, any_set};
use crate::tools::Tool;
use crate::trust::{self, Trust};

/// The tool that starts a subagent.
const SPAWN: &str = "invoke_agent";
/// The tool with which a subagent ends.
const HANDBACK: &str = "complete_task";
const ASK: &str = "ask_user";
const SHOW_PLAN: &str = "exit_plan_mode";
/// Sets the gate's words apart from the instructions that it adds them to.
const ADDED: &str = "\n\n[donegate] The gate's own request follows.\n\n";
const REVIEWER_ADVICE: &str = "Gemini CLI offers the reviewer subagent only once you have accepted it in an interactive session.";

static SETUP: Setup = Setup {
    name: "gemini",
    title: "Gemini CLI",
    signs: &[".gemini", "GEMINI.md"],
    conventions_file: "GEMINI.md",
    shell_variable: "GEMINI_CLI",
    settings_file: ".gemini/settings.json",
    local_settings_file: None,
    switch_files: &[],
    blank_settings: "{}\n",
    skill_file: ".gemini/skills/donegate/SKILL.md",
    agents_folder: ".gemini/agents",
    agent_extension: "md",
    reviewer: |name| markdown_reviewer(name, "[read_file, grep_search, glob, list_directory]"),
    user_folder: |user| {
        Some(user.folder_in("GEMINI_CLI_HOME").or(user.home.clone())?.join(".gemini"))
    },
    reads_comments: true,
    reads_byte_order_mark: false,
    disables_hooks: |settings| {
        let hooks = &settings["hooksConfig"];
        hooks["enabled"] == false || hooks["disabled"].to_string().contains("donegate")
    },
    harmless_settings: HARMLESS,
    events: &["SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent"],
    after_tool: ("AfterTool", &[SPAWN, ASK, SHOW_PLAN]),
    before_tool_event: "BeforeTool",
    stop_event: "AfterAgent",
    shells: Shells::PosixOrPowerShell,
    // In GitHub Actions it withholds nearly all.
    withheld_variables: &["DONEGATE_ROLE", "DONEGATE_TASK", "DONEGATE_STORE"],
    notice: events::notice,
    label: |_| Some(("name", "donegate")),
    timeout_unit: TimeoutUnit::Milliseconds,
    default_timeout: Duration::from_secs(60),
    trust_step: "start `gemini` in the repository's root and trust the folder; from a subfolder it loads no hook",
    trust: |site| Ok(trust(site)),
    advice: |policy| policy.reviewer_agent().map(|_| REVIEWER_ADVICE),
};

const HARMLESS: &[(&str, Shape)] = &[
    ("$schema", Shape::Text),
    ("context.fileFiltering", Shape::Object),
    ("context.fileName", Shape::Text),
    ("context.fileName", Shape::Texts),
    ("context.includeDirectories", Shape::Texts),
    ("general.checkpointing.enabled", Shape::Flag),
    ("general.preferredEditor", Shape::Text),
    ("general.vimMode", Shape::Flag),
    ("mcp.allowed", Shape::Texts),
    ("mcp.excluded", Shape::Texts),
    ("mcpServers", Shape::Object),
    ("model.name", Shape::Text),
    ("tools.allowed", Shape::Texts),
    ("tools.core", Shape::Texts),
    ("tools.exclude", Shape::Texts),
    ("ui", Shape::Object),
];

pub(super) struct Gemini;

impl Host for Gemini {
    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    /// Claude Code's hook line may have been copied into its settings.
    fn sent_as_claude(&self, payload: &Payload<'_>) -> bool {
        ["beforeagent", "beforetool", "aftertool", "afteragent"].contains(&payload.kind.as_str())
    }

    fn actor(&self, variable: Variables<'_>) -> Option<Actor> {
        // In GitHub Actions only variables with its own prefix reach its shell, so `donegate run` sets this one too.
        let actor =
            variable("GEMINI_CLI_DONEGATE_ROLE").map_or(Actor::Orchestrator, |_| Actor::Executor);
        any_set(variable, &[SETUP.shell_variable]).then_some(actor)
    }

    fn conversation_variable(&self) -> Option<&'static str> {
        None
    }

    fn machine_prompts(&self) -> &'static [&'static str] {
        &[]
    }

    fn tool(&self, name: &str) -> Option<Tool> {
        match name {
            "run_shell_command" => Some(Tool::Shell),
            "write_file" | "replace" => Some(Tool::Editor),
            SPAWN => Some(Tool::Spawner),
            ASK
            | SHOW_PLAN
            | "activate_skill"
            | "enter_plan_mode"
            | "glob"
            | "google_web_search"
            | "grep_search"
            | "list_directory"
            | "read_file"
            | "read_many_files"
            | "search_file_content"
            | "web_fetch"
            | "write_todos" => Some(Tool::Reader),
            _ => None,
        }
    }

    fn may_repeat(&self, _: &Payload<'_>) -> bool {
        false
    }

    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent> {
        let input = &payload.tool_input;
        match (payload.kind.as_str(), payload.tool_name.as_str()) {
            ("sessionstart", _) => vec![HookEvent::Start],
            ("beforeagent", _) => {
                vec![HookEvent::Resume, HookEvent::Prompt(voice::prompt(payload))]
            }
            ("beforetool", HANDBACK) => {
                let report =
                    input.text(&["result"]).or_else(|| input.object("result").text(&["response"]));
                let report = report.or_else(|| Some(input.raw("result")?.to_string()));
                vec![HookEvent::Report(Subagent::default(), report.unwrap_or_default())]
            }
            ("beforetool", SPAWN) => vec![
                HookEvent::BeforeTool(payload.tool_use()),
                HookEvent::SubagentStart(invoked(input)),
            ],
            ("beforetool", _) => vec![HookEvent::BeforeTool(payload.tool_use())],
            ("aftertool", SPAWN) => {
                let result = result(&payload.fields).unwrap_or_default();
                vec![HookEvent::SubagentStop(invoked(input), result)]
            }
            ("aftertool", ASK) => voice::answers(payload),
            ("aftertool", SHOW_PLAN) => Vec::from_iter(voice::approval(payload)),
            ("afteragent", _) => vec![HookEvent::Stop(Stop {
                message: payload.text(&["prompt_response"]),
                is_cumulative: true,
                has_subagents: Some(false),
                prompt: Some(voice::prompt(payload)).filter(|words| !words.is_empty()),
                may_be_continued: voice::has_other_stop_hooks(payload),
                ..Stop::default()
            })],
            _ => Vec::new(),
        }
    }

    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value {
        match answer {
            // `gemini -p` would put this before the prompt, and then expand no command. The first prompt has the briefing.
            Answer::Inform(_) if payload.kind == "sessionstart" => json!({}),
            Answer::Inform(words) if payload.kind == "beforetool" && payload.tool_name == SPAWN => {
                // This replaces the call's whole input.
                let input: Map<String, Value> =
                    payload.fields.get("tool_input").unwrap_or_default();
                let mut input = Value::Object(input);
                let prompt = input["prompt"].as_str().unwrap_or_default();
                input["prompt"] = json!(format!("{prompt}{ADDED}{words}"));
                events::specific(payload, "tool_input", input)
            }
            Answer::Deny(reason) => {
                json!({"decision": "deny", "reason": reason, "systemMessage": events::headline(reason)})
            }
            _ => events::phrase(payload, answer),
        }
    }
}

/// A call has no id, and its input may be reported with the gate's addition.
fn invoked(input: &Fields<'_>) -> Subagent {
    let kind = input.text(&["agent_name"]).unwrap_or_default();
    let prompt = input.text(&["prompt"]).unwrap_or_default();
    let own_words = prompt.split(ADDED).next().unwrap_or_default();
    Subagent { id: Digest::of([&kind, own_words]).to_string(), kind, can_be_sent_back: false }
}

/// The result is text, or JSON with the text in `response`.
fn result(fields: &Fields<'_>) -> Option<String> {
    let result = fields.object("tool_response").object("returnDisplay").text(&["result"])?;
    let wrapped = serde_json::from_str::<Fields<'_>>(&result).ok();
    let response = wrapped.and_then(|wrapped| wrapped.text(&["response"]));
    response.or_else(|| serde_json::from_str(&result).ok()).or(Some(result))
}

fn trust(site: &Site<'_>) -> Trust {
    let trusts_all = trust::has_folder_rules(site, &SETUP) == Some(false)
        || (site.user.variable)("GEMINI_CLI_TRUST_WORKSPACE").as_deref() == Some("true");
    if trusts_all { Trust::Given } else { trust::by_folder_rules(site, &SETUP) }
}
