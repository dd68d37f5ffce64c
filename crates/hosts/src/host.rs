//! What the gate must know of an agent host. Nothing here has a default, so the compiler lists what a new host lacks.

use std::path::PathBuf;
use std::time::Duration;

use donegate_domain::Result;
use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use donegate_domain::policy::Policy;
use serde_json::Value;

use crate::harmless::Shape;
use crate::line::Shells;
use crate::payload::Payload;
use crate::site::{Site, User, Variables};
use crate::tools::Tool;
use crate::trust::Trust;

pub(crate) trait Host: Sync {
    /// What `init` writes for it. None for a host that only runs Claude Code's hooks.
    fn setup(&self) -> Option<&'static Setup>;

    /// Whether this host sent a payload that came through Claude Code's hook line.
    fn sent_as_claude(&self, payload: &Payload<'_>) -> bool;

    /// The agent that runs this process, if the variables are those of this host's shell.
    fn actor(&self, variable: Variables<'_>) -> Option<Actor>;

    /// The variable that names the conversation in its shell, if it sets one.
    fn conversation_variable(&self) -> Option<&'static str>;

    /// How the texts begin that it puts through the prompt event on its own.
    fn machine_prompts(&self) -> &'static [&'static str];

    /// What its tool of this name does.
    fn tool(&self, name: &str) -> Option<Tool>;

    /// Whether it may run several hooks of the gate with this payload, and never sends the same for another event.
    fn may_repeat(&self, payload: &Payload<'_>) -> bool;

    /// What happened, in order. Nothing for an event that the gate has no use for.
    fn read(&self, payload: &Payload<'_>) -> Vec<HookEvent>;

    /// The gate's answer in its JSON.
    fn phrase(&self, payload: &Payload<'_>, answer: &Answer) -> Value;
}

/// A host's files in a project, and how it runs the hooks in them.
pub struct Setup {
    /// Its word on the command line, and the name of its program.
    pub name: &'static str,
    pub title: &'static str,
    /// Files and folders that show a project to use it.
    pub(crate) signs: &'static [&'static str],
    /// Where a project tells its agent how to work.
    pub conventions_file: &'static str,
    /// The variable by which a test runner would notice its agent.
    pub shell_variable: &'static str,
    /// The shared file for its hooks.
    pub settings_file: &'static str,
    /// A second file for them, which is the user's own and stays out of git.
    pub local_settings_file: Option<&'static str>,
    /// Further files in which its hooks can be turned off.
    pub(crate) switch_files: &'static [&'static str],
    /// What a new file for its hooks holds besides them.
    pub(crate) blank_settings: &'static str,
    pub(crate) skill_file: &'static str,
    pub(crate) agents_folder: &'static str,
    pub(crate) agent_extension: &'static str,
    /// The definition of a reviewer of this name, whose tools only read.
    pub(crate) reviewer: fn(&str) -> String,
    /// The folder of the user's own settings.
    pub(crate) user_folder: fn(&User<'_>) -> Option<PathBuf>,
    pub(crate) reads_comments: bool,
    pub(crate) reads_byte_order_mark: bool,
    /// Whether these settings turn the gate's hooks off.
    pub(crate) disables_hooks: fn(&Value) -> bool,
    /// The settings, by dotted path, that an agent may change without a waiver.
    pub(crate) harmless_settings: &'static [(&'static str, Shape)],
    /// The events that the gate needs every call of. Any tool may write, so the before-tool event is among them.
    pub(crate) events: &'static [&'static str],
    /// The event after a tool, and the only tools that the gate needs it for.
    pub(crate) after_tool: (&'static str, &'static [&'static str]),
    pub(crate) before_tool_event: &'static str,
    pub(crate) stop_event: &'static str,
    pub(crate) shells: Shells,
    /// The gate's variables that it may withhold from a hook that does not ask for them.
    pub(crate) withheld_variables: &'static [&'static str],
    /// The answer that shows these words to the user.
    pub(crate) notice: fn(&str) -> Value,
    /// The key and text that it shows for an event's hook, in place of the whole command.
    pub(crate) label: fn(&str) -> Option<(&'static str, &'static str)>,
    pub(crate) timeout_unit: TimeoutUnit,
    pub(crate) default_timeout: Duration,
    /// What the user still has to do in the host.
    pub trust_step: &'static str,
    /// Whether it would skip the hooks in silence.
    pub(crate) trust: fn(&Site<'_>) -> Result<Trust>,
    /// What else its user should know.
    pub advice: fn(&Policy) -> Option<&'static str>,
}

/// What the number in a hook's `timeout` means.
#[derive(Clone, Copy)]
pub(crate) enum TimeoutUnit {
    Seconds,
    Milliseconds,
    /// Seconds below 1,000, and milliseconds from there on.
    BySize,
}

impl TimeoutUnit {
    pub fn read(self, number: f64) -> Option<Duration> {
        let seconds = match self {
            Self::Seconds => number,
            Self::BySize if number < 1_000.0 => number,
            Self::Milliseconds | Self::BySize => number / 1_000.0,
        };
        Duration::try_from_secs_f64(seconds).ok()
    }

    pub fn write(self, timeout: Duration) -> String {
        match self {
            Self::Seconds => timeout.as_secs().to_string(),
            Self::Milliseconds | Self::BySize => timeout.as_millis().to_string(),
        }
    }
}

impl Setup {
    pub(crate) fn all_events(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.events.iter().copied().chain([self.after_tool.0])
    }

    pub(crate) fn settings_files(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.settings_file].into_iter().chain(self.local_settings_file)
    }

    /// The project's folder for this host, such as `.claude`.
    pub fn folder(&self) -> &'static str {
        self.settings_file.split('/').next().unwrap_or_default()
    }

    /// The file for the hooks of a local trial.
    pub fn own_settings_file(&self) -> &'static str {
        self.local_settings_file.unwrap_or(self.settings_file)
    }

    /// Where it defines the subagent of this name.
    pub(crate) fn agent_file(&self, name: &str) -> String {
        format!("{}/{name}.{}", self.agents_folder, self.agent_extension)
    }

    /// The reviewer's name and file, unless the name is no plain file name, as that of a plugin's agent.
    pub(crate) fn reviewer_of<'a>(&self, policy: &'a Policy) -> Option<(&'a str, String)> {
        let name = policy.reviewer_agent()?;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        (is_plain && !name.is_empty()).then(|| (name, self.agent_file(name)))
    }
}
