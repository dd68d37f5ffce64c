//! The project's policy, as `donegate.toml` states it. The doc comments here are also its JSON Schema.

mod advisor;
mod baseline;
mod globs;
mod loaded;
mod validation;
mod values;

use std::time::Duration;

pub use advisor::{
    AUTO, AdvisorSettings, EVIDENCE, EXTERNAL, Effort, MOST_FOUND_BY_AUTO, MOST_USUAL_REPLY_TOKENS,
};
pub use globs::{Globs, Paths};
pub use loaded::Loaded;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use validation::{Fault, Kinds};
pub use values::Timeout;

use crate::Digest;
use crate::escalation::Audience;
use crate::file_name::folded;
use crate::task::Tier;

/// The policy's file, at the root of the repository.
pub const FILE: &str = "donegate.toml";
/// Files that only people read, unless a test says otherwise.
pub const PROSE_EXTENSIONS: &[&str] = &["md", "rst", "adoc"];
/// For all of a review but its checks and its advisor.
const REVIEW_OVERHEAD: Duration = Duration::from_secs(60);

/// The policy of one project.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The project's name in a shared store. By default, the repository shares tasks with its clones only.
    pub project: Option<String>,
    /// Commands that must pass.
    #[serde(rename = "check")]
    pub checks: Vec<Check>,
    /// Who judges a change once the checks pass.
    pub advisor: Option<AdvisorSettings>,
    /// Which changes get more care, and how many rejections are allowed.
    #[serde(rename = "policy")]
    pub rules: Rules,
    /// Where escalations go.
    pub notify: Vec<Notify>,
    /// How `run --jobs` and `review --head` prepare their worktrees.
    pub run: RunSettings,
    /// Added by whoever reads the policy.
    #[serde(skip)]
    pub host_files: HostFiles,
}

/// The agent hosts' files that bear on a policy. They are no part of its text: whoever reads it adds them.
#[derive(Clone, Debug, Default)]
pub struct HostFiles {
    /// Those that switch the gate on.
    pub hooks: Vec<String>,
    /// Those that may define the policy's reviewer.
    pub reviewer: Vec<String>,
}

/// A command that must pass.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Unique in the policy. `needs` and `waive` take it.
    pub name: String,
    /// A shell line, run in the worktree's root. It may write a JUnit report to `$DONEGATE_REPORT`. Its `"$@"` is
    /// the changed files that exist and match `paths`.
    pub run: String,
    /// A line run before `run`. Its `"$@"` is the test files that failed last round, that changed, or that belong to
    /// changed code. Red fails the check at once, and green proves nothing.
    pub quick: Option<String>,
    /// For one try.
    #[serde(default)]
    pub timeout: Timeout,
    /// Run only when a changed file matches one of these globs. `!` leaves files out, and the last match wins.
    #[serde(default)]
    pub paths: Paths,
    /// Run only for these tiers.
    #[serde(default)]
    pub tiers: Vec<Tier>,
    /// When it runs.
    #[serde(default)]
    pub stage: Stage,
    /// Checks that must pass first.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Further tries after a failure. A later pass is labelled flaky.
    #[serde(default)]
    pub retries: u8,
    /// Tests whose failure does not make the check red.
    #[serde(default)]
    pub known_failures: Vec<String>,
}

crate::worded! {
    /// When a check runs.
    #[derive(Default)]
    Stage {
        /// In every review.
        #[default]
        Check = "check",
        /// After the other checks, when a feature touches an interactive UI.
        Qa = "qa",
    }
}

/// Which changes get more care, and how many rejections are allowed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// A change to these files is always a feature.
    pub shared_code: Globs,
    /// A feature that changes these files needs the QA stage.
    pub interactive_ui: Globs,
    /// A change to these files needs a person's waiver.
    pub protected: Globs,
    /// Untracked files that are no work, such as logs. A tracked or protected file is never left out.
    pub ignore: Globs,
    /// Advisor rejections before the task is held for a person.
    pub max_rounds: std::num::NonZeroU32,
    /// Review an agent's unapproved work before it is pushed, and deny the push unless it passes.
    pub gate_push: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            shared_code: Globs::default(),
            interactive_ui: Globs::default(),
            protected: Globs::default(),
            ignore: Globs::default(),
            gate_push: true,
            max_rounds: const { std::num::NonZeroU32::new(3).expect("three is not zero") },
        }
    }
}

/// How `run --jobs` and `review --head` prepare their worktrees.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// A shell line, run in the root of each new worktree, that installs what the checks need.
    pub setup: Option<String>,
}

/// A route for escalations.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    /// `command` or `webhook`.
    pub kind: String,
    /// The program and its arguments, for `command`. It gets the event as JSON on stdin.
    #[serde(default)]
    pub command: Vec<String>,
    /// The environment variable that holds the webhook's URL.
    pub url_env: Option<String>,
    /// The environment variable that holds the key to sign the webhook's body with.
    pub secret_env: Option<String>,
    /// Whose escalations to deliver. By default, everyone's but the ledger's.
    #[serde(default)]
    pub to: Vec<Audience>,
}

impl Notify {
    /// Whether this route delivers the audience's escalations.
    pub fn wants(&self, audience: Audience) -> bool {
        if self.to.is_empty() { audience != Audience::Ledger } else { self.to.contains(&audience) }
    }

    /// The same for routes that reach the same receiver.
    pub fn key(&self) -> Digest {
        Digest::of_value(&(&self.kind, &self.command, &self.url_env))
    }

    /// Whether its command names this file of the repository.
    pub fn runs(&self, path: &str) -> bool {
        self.command.iter().any(|argument| names(argument, path))
    }
}

/// Whether an argument is this path, or a shell line with the path as one of its words.
fn names(argument: &str, path: &str) -> bool {
    let argument = &folded(argument);
    let path = folded(path);
    let is_path = |word: &str| word.trim_matches(['"', '\'']).trim_start_matches("./") == path;
    is_path(argument) || argument.split_whitespace().any(is_path)
}

/// Whether some disk takes the path for one of these files.
fn is_among(files: &[impl AsRef<str>], path: &str) -> bool {
    let path = folded(path);
    files.iter().any(|file| folded(file.as_ref()) == path)
}

impl Check {
    /// Why this check does not run for a change, if it does not.
    pub fn skip_reason(&self, tier: Tier, qa_required: bool, changed: &[&str]) -> Option<String> {
        if self.stage == Stage::Qa && !qa_required {
            Some("QA is for features that touch an interactive UI".into())
        } else if !self.tiers.is_empty() && !self.tiers.contains(&tier) {
            Some(format!("not for the {tier} tier"))
        } else if !self.paths.is_empty() && !changed.iter().any(|path| self.paths.may_include(path))
        {
            Some("none of its paths changed".into())
        } else {
            None
        }
    }
}

impl Policy {
    /// None if the policy names no advisor.
    pub fn advisor_kind(&self) -> Option<&str> {
        self.advisor.as_ref().map(|advisor| advisor.kind.as_str())
    }

    /// Whether all of these files are prose that a check's `paths` leave out on purpose.
    pub fn needs_no_check_for(&self, changed: &[&str]) -> bool {
        let is_excused = |path: &&str| {
            path.rsplit_once('.')
                .is_some_and(|(_, extension)| PROSE_EXTENSIONS.contains(&extension))
                && self.checks.iter().any(|check| check.paths.excuses(path))
        };
        !changed.is_empty() && changed.iter().all(is_excused)
    }

    /// Who judges a change of this tier.
    pub fn advisor_for(&self, tier: Tier) -> Option<&AdvisorSettings> {
        self.advisor.as_ref().map(|advisor| advisor.tier.get(&tier).unwrap_or(advisor))
    }

    /// Every advisor that the policy names: the main one, the tiers' and the fallbacks.
    pub fn advisors(&self) -> impl Iterator<Item = &AdvisorSettings> {
        let leading =
            self.advisor.iter().flat_map(|main| [main].into_iter().chain(main.tier.values()));
        leading.flat_map(AdvisorSettings::in_order)
    }

    /// The subagent whose verdict the hook records.
    pub fn reviewer_agent(&self) -> Option<&str> {
        self.advisor.as_ref().filter(|advisor| advisor.kind == EXTERNAL)?.agent.as_deref()
    }

    /// The time to allow for one review: the checks, a call to the advisor and to each fallback, and a minute for the rest.
    pub fn review_time(&self) -> Duration {
        let times = self.checks.iter().map(|check| {
            let lines = 1 + u32::from(check.quick.is_some());
            check.timeout.0 * lines * (u32::from(check.retries) + 1)
        });
        let in_order =
            self.checks.iter().any(|check| check.stage == Stage::Qa || !check.needs.is_empty());
        let checks = if in_order { times.sum() } else { times.max().unwrap_or_default() };
        let advisors = Tier::ALL.iter().filter_map(|tier| self.advisor_for(*tier));
        let asking = advisors.map(AdvisorSettings::time_allowed).max().unwrap_or_default();
        checks + asking + REVIEW_OVERHEAD
    }

    /// Whether any route delivers the audience's escalations.
    pub fn notifies(&self, audience: Audience) -> bool {
        self.notify.iter().any(|notify| notify.wants(audience))
    }

    /// Whether the change is a feature that touches an interactive UI.
    pub fn requires_qa(&self, tier: Tier, changed: &[&str]) -> bool {
        tier == Tier::Feature && self.rules.interactive_ui.match_any(changed)
    }

    /// Whether a change to this file needs a person: the policy, the hooks, and whatever judges or reports.
    pub fn protects(&self, path: &str) -> bool {
        is_among(&[FILE], path)
            || is_among(&self.host_files.hooks, path)
            || self.judges_with(path)
            || self.rules.protected.match_any(&[path])
            || self.notify.iter().any(|notify| notify.runs(path))
    }

    /// Whether this file is part of an advisor: its script, its guidance or its subagent's definition.
    pub fn judges_with(&self, path: &str) -> bool {
        let mut arguments =
            self.advisors().flat_map(|advisor| advisor.command.iter().chain(&advisor.guidance));
        is_among(&self.host_files.reviewer, path) || arguments.any(|argument| names(argument, path))
    }

    /// The environment variables whose values are secrets.
    pub fn secret_variables(&self) -> impl Iterator<Item = &str> {
        let notify =
            self.notify.iter().flat_map(|notify| notify.url_env.iter().chain(&notify.secret_env));
        self.advisors().flat_map(|advisor| &advisor.api_key_env).chain(notify).map(String::as_str)
    }
}
