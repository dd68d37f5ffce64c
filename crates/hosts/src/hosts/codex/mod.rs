//! Codex. It drops an answer that has any key it does not know.

mod voice;

use std::path::Path;
use std::time::Duration;

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use donegate_domain::file_name::folded;
use donegate_domain::{Error, ErrorKind, Result, text};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::definitions::{PURPOSE, REVIEWER, WRITTEN_BY};
use crate::events::{self, Habits};
use crate::host::{Host, Setup, TimeoutUnit};
use crate::line::Shells;
use crate::payload::Payload;
use crate::settings::Entry;
use crate::site::{Site, Variables, any_set};
use crate::tools::Tool;
use crate::trust::Trust;

/// The tool with which the agent asks, and waits for the answer.
const ASK: &str = "request_user_input";

static SETUP: Setup = Setup {
    name: "codex",
    title: "Codex",
    signs: &[".codex", "CODEX.md"],
    conventions_file: "AGENTS.md",
    shell_variable: "CODEX_THREAD_ID",
    settings_file: ".codex/hooks.json",
    local_settings_file: None,
    switch_files: &[],
    blank_settings: "{}\n",
    skill_file: ".codex/skills/donegate/SKILL.md",
    agents_folder: ".codex/agents",
    agent_extension: "toml",
    reviewer,
    user_folder: |user| user.folder_in("CODEX_HOME").or_else(|| user.at_home(".codex")),
    reads_comments: false,
    reads_byte_order_mark: false,
    // Its switch is in config.toml, which `trust` reads.
    disables_hooks: |_| false,
    // The file holds nothing but hooks.
    harmless_settings: &[],
    events: events::NEEDED,
    after_tool: ("PostToolUse", &[ASK]),
    before_tool_event: "PreToolUse",
    stop_event: "Stop",
    shells: Shells::PosixOrPowerShell,
    withheld_variables: &[],
    notice: events::notice,
    label: events::label,
    timeout_unit: TimeoutUnit::Seconds,
    default_timeout: Duration::from_secs(600),
    trust_step: "start `codex` here, trust the project, and at \"Hooks need review\" trust the hooks; until then Codex skips them in silence",
    trust,
    advice: |_| Some(SANDBOX_ADVICE),
};
const SANDBOX_ADVICE: &str = "Codex's sandbox keeps the agent from running `donegate consult`. To give it that as a tool, \
    run `codex mcp add donegate -- donegate mcp`, and set \
    `default_tools_approval_mode = \"approve\"` for that server, or `codex exec` refuses `review`. \
    mcp.md in the manual has the settings.";

pub(super) struct Codex;

impl Host for Codex {
    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }

    fn sent_as_claude(&self, _: &Payload<'_>) -> bool {
        false
    }

    fn actor(&self, variable: Variables<'_>) -> Option<Actor> {
        match (variable("CODEX_SESSION_ID"), variable("CODEX_THREAD_ID")) {
            (None, None) => None,
            (Some(session), Some(thread)) if session != thread => Some(Actor::Executor),
            _ => Some(Actor::Orchestrator),
        }
    }

    fn conversation_variable(&self) -> Option<&'static str> {
        Some("CODEX_SESSION_ID")
    }

    fn machine_prompts(&self) -> &'static [&'static str] {
        &["<codex_internal_context", "<hook_prompt", "<subagent_notification"]
    }

    fn tool(&self, name: &str) -> Option<Tool> {
        // It puts a namespace before these.
        let spawners = ["spawn_agent", "followup_task", "resume_agent"];
        match name {
            "Bash" => Some(Tool::Shell),
            "apply_patch" => Some(Tool::Editor),
            ASK | "request_user_input_async" | "update_plan" | "view_image" => Some(Tool::Reader),
            _ => spawners.iter().any(|ending| name.ends_with(ending)).then_some(Tool::Spawner),
        }
    }

    fn may_repeat(&self, _: &Payload<'_>) -> bool {
        false
    }

    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent> {
        let habits = Habits {
            sends_subagents_back: true,
            lists_subagents: false,
            keeps_briefing: true,
            expand: voice::expand,
        };
        let mut events = match payload.kind.as_str() {
            "userpromptsubmit" if !payload.is_from_subagent() => voice::prompt(payload),
            "posttooluse" if payload.tool_name == ASK => voice::answers(payload),
            _ => events::read(payload, habits),
        };
        if let [HookEvent::Stop(stop)] = events.as_mut_slice() {
            stop.is_planning |= voice::is_planning(payload);
        }
        events
    }

    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value {
        events::phrase(payload, answer)
    }
}

/// Codex does not enforce the read-only sandbox, so there an edit voids the verdict instead.
fn reviewer(name: &str) -> String {
    format!(
        "# {WRITTEN_BY}\nname = \"{name}\"\ndescription = \"{PURPOSE}\"\nsandbox_mode = \"read-only\"\n\
         developer_instructions = '''\n{REVIEWER}'''\n"
    )
}

/// Codex's sandbox keeps commands from `.git` and the network, but not hooks.
pub fn explain_sandbox(error: Error, variable: Variables<'_>) -> Error {
    let markers = ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID"];
    let is_in_codex = any_set(variable, &markers);
    let is_barred = ["the store", ".git"].iter().any(|part| error.cause.contains(part));
    if !(is_in_codex && is_barred && error.kind == ErrorKind::Unavailable) {
        return error;
    }
    error.next("Codex's sandbox keeps commands from the gate's state. Ending the turn runs the review, outside the sandbox")
}

fn config(bytes: Option<Vec<u8>>) -> Result<Value> {
    toml::from_str(&text::decode(&bytes.unwrap_or_default())).map_err(|error| {
        Error::usage(format!("Codex's config.toml cannot be read: {}", error.message()))
            .next("correct it")
    })
}

/// The trust is kept in Codex's internal format.
fn trust(site: &Site<'_>) -> Result<Trust> {
    const CONFIG: &str = ".codex/config.toml";
    let root = site.workspace.root();
    let file = SETUP.settings_file;
    let user = config(site.user_file(&SETUP, CONFIG))?;
    let configs = [&user, &config(site.workspace.read_file(CONFIG)?)?];
    if configs
        .iter()
        .any(|config| ["hooks", "codex_hooks"].iter().any(|name| config["features"][name] == false))
    {
        return Err(Error::usage("hooks are turned off in Codex's config.toml")
            .next("remove that line under [features]"));
    }
    // A linked worktree has the trust of its main one, whose `.git` it names.
    let link = std::fs::read_to_string(root.join(".git")).unwrap_or_default();
    let main = link
        .trim()
        .strip_prefix("gitdir: ")
        .and_then(|folder| Path::new(folder).ancestors().nth(3));
    let roots = || [root].into_iter().chain(main);
    if !roots()
        .any(|root| at_path(&user["projects"], &root.to_string_lossy())["trust_level"] == "trusted")
    {
        return Ok(Trust::Lacking("the project is not trusted".into()));
    }
    let Some(settings) = site.settings(&SETUP, file)? else { return Ok(Trust::Given) };
    let untrusted = SETUP.all_events().filter(|event| {
        let is_trusted = |entry: &Entry| {
            roots().any(|root| {
                let (group, handler) = entry.place;
                let key = format!(
                    "{}:{}:{group}:{handler}",
                    root.join(file).display(),
                    snake_case(event)
                );
                let state = at_path(&user["hooks"]["state"], &key);
                state["trusted_hash"] == hash(event, entry) && state["enabled"] != false
            })
        };
        !settings.entries(event).iter().all(is_trusted)
    });
    let untrusted = text::list(untrusted, SETUP.all_events().count());
    Ok(match untrusted.is_empty() {
        true => Trust::Given,
        false => {
            Trust::Lacking(format!("these hooks are not trusted as they now are: {untrusted}"))
        }
    })
}

/// The entry under a key that holds a path, which Windows may spell in several ways.
fn at_path<'a>(table: &'a Value, key: &str) -> &'a Value {
    let plain = |key: &str| folded(key.trim_start_matches(r"\\?\"));
    let is_same = |other: &str| other == key || (cfg!(windows) && plain(other) == plain(key));
    let mut entries = table.as_object().into_iter().flatten();
    entries.find(|(other, _)| is_same(other)).map_or(&Value::Null, |(_, entry)| entry)
}

fn snake_case(event: &str) -> String {
    let parts = event.char_indices().flat_map(|(index, c)| {
        (index > 0 && c.is_ascii_uppercase())
            .then_some('_')
            .into_iter()
            .chain([c.to_ascii_lowercase()])
    });
    parts.collect()
}

/// SHA-256 of compact JSON with sorted keys.
fn hash(event: &str, entry: &Entry) -> String {
    let mut handler = json!({"async": false, "timeout": entry.timeout.as_secs()});
    for (name, value) in entry.handler.as_object().into_iter().flatten() {
        handler[name] = value.clone();
    }
    let mut identity = json!({"event_name": snake_case(event), "hooks": [handler]});
    if let Some(matcher) = &entry.matcher {
        identity["matcher"] = json!(matcher);
    }
    identity.sort_all_objects();
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}
