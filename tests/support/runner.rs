//! Enough of a GitHub runner for `action.yml`: its steps, their expressions, and the cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use donegate_sandbox::{Ran, Sandbox};
use serde_json::Value;

const ACTION: &str = include_str!("../../action.yml");
const TOOLS: &[&str] = &["curl", "gzip", "jq", "sha256sum", "tar"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Saved folders by key, oldest first.
pub type Cache = Vec<(String, PathBuf)>;

/// One run of the action.
pub struct Job<'a> {
    sandbox: &'a Sandbox,
    checkout: PathBuf,
    temp: PathBuf,
    /// The values of expressions, such as `github.event_name`.
    context: BTreeMap<String, String>,
}

/// Makes a release in `../releases`, whose program starts the one under test. False without the tools of a runner.
pub fn release(sandbox: &Sandbox) -> bool {
    if TOOLS.iter().any(|tool| sandbox.lacks(tool)) {
        return false;
    }
    sandbox.allow("shasum");
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let name = format!("donegate-{VERSION}-{}-{system}", std::env::consts::ARCH);
    let folder = sandbox.outside(&format!("releases/v{VERSION}"));
    let start = format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_donegate"));
    sandbox.script(folder.join(&name).join("donegate"), &start);
    let pack = format!("tar -czf {name}.tar.gz {name} && sha256sum {name}.tar.gz > SHA256SUMS");
    Ran::of(sandbox.command("sh", &["-c", &pack]).current_dir(folder)).exits(0);
    true
}

impl<'a> Job<'a> {
    pub fn new(sandbox: &'a Sandbox, checkout: PathBuf) -> Self {
        let temp = checkout.with_extension("temp");
        let id = checkout.file_name().unwrap().display().to_string();
        let _ = fs::remove_dir_all(&temp);
        fs::create_dir(&temp).unwrap();
        let mut job = Self { sandbox, checkout, temp: temp.clone(), context: BTreeMap::new() };
        for (name, input) in action()["inputs"].as_object().unwrap() {
            job = job.with(&format!("inputs.{name}"), input["default"].as_str().unwrap());
        }
        job.with("inputs.releases", &format!("file://{}", sandbox.outside("releases").display()))
            .with("runner.temp", temp.to_str().unwrap())
            .with("github.run_id", &id)
            .with("github.run_attempt", "1")
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.context.insert(name.into(), value.into());
        self
    }

    /// Gives the step that failed, or else the last that ran a script.
    pub fn run(mut self, cache: &mut Cache) -> Ran {
        let mut last: Option<Ran> = None;
        for step in action()["runs"]["steps"].as_array().unwrap() {
            let condition = step["if"].as_str().unwrap_or("'true'");
            let has_failed = last.as_ref().is_some_and(|ran| ran.code != 0);
            let id = step["id"].as_str().unwrap_or_default();
            if (has_failed && !condition.contains("always()")) || self.value(condition).is_empty() {
                self.context.insert(format!("steps.{id}.outcome"), "skipped".into());
                continue;
            }
            let outputs = match step["uses"].as_str().and_then(|uses| uses.split('@').next()) {
                Some("actions/cache/restore") => self.restore(&step["with"], cache),
                Some("actions/cache/save") => self.save(&step["with"], cache),
                Some(other) => panic!("an action that this test does not know: {other}"),
                None => {
                    last = Some(self.script(step));
                    self.sandbox.read(self.temp.join("output"))
                }
            };
            for (name, value) in outputs.lines().filter_map(|line| line.split_once('=')) {
                self.context.insert(format!("steps.{id}.outputs.{name}"), value.into());
            }
        }
        last.unwrap()
    }

    fn script(&self, step: &Value) -> Ran {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "the shell would read a user's text as code: {script}");
        let mut bash = self.sandbox.command("bash", &["-eo", "pipefail", "-c", script]);
        for (name, text) in step["env"].as_object().unwrap() {
            bash.env(name, self.fill(text));
        }
        let added = self.sandbox.read(self.temp.join("path")).replace('\n', ":");
        self.sandbox.write(self.temp.join("output"), "");
        bash.env("PATH", format!("{added}{}", self.sandbox.outside("bin").display()))
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_ACTION_PATH", Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
            .env("GITHUB_OUTPUT", self.temp.join("output"))
            .env("GITHUB_PATH", self.temp.join("path"))
            .env("GITHUB_STEP_SUMMARY", self.sandbox.outside("summary"))
            .env("RUNNER_TEMP", &self.temp);
        Ran::of(bash.current_dir(&self.checkout))
    }

    /// The newest entry under the first prefix that has any.
    fn restore(&self, with: &Value, cache: &Cache) -> String {
        let prefixes = format!("{}\n{}", self.fill(&with["key"]), self.fill(&with["restore-keys"]));
        let newest = |prefix| cache.iter().rfind(|(key, _)| key.starts_with(prefix));
        let Some((key, saved)) = prefixes.lines().find_map(newest) else { return String::new() };
        if with["lookup-only"] != true {
            self.copy(saved, Path::new(&self.fill(&with["path"])));
        }
        format!("cache-matched-key={key}")
    }

    fn save(&self, with: &Value, cache: &mut Cache) -> String {
        let key = self.fill(&with["key"]);
        let folder = PathBuf::from(self.fill(&with["path"]));
        if folder.exists() && cache.iter().all(|(taken, _)| *taken != key) {
            let saved = self.sandbox.outside(&key);
            self.copy(&folder, &saved);
            cache.push((key, saved));
        }
        String::new()
    }

    fn copy(&self, from: &Path, to: &Path) {
        Ran::of(self.sandbox.command("cp", &["-R"]).arg(from).arg(to)).exits(0);
    }

    fn fill(&self, text: &Value) -> String {
        let mut parts = text.as_str().unwrap().split("${{ ");
        let start = parts.next().unwrap().to_owned();
        parts.fold(start, |filled, part| {
            let (expression, rest) = part.split_once(" }}").unwrap();
            filled + &self.value(expression) + rest
        })
    }

    /// Empty for false. It knows the form `a && (b || c == 'd')`.
    fn value(&self, expression: &str) -> String {
        let truth = |is_true: bool| if is_true { "true".to_owned() } else { String::new() };
        let same = |left, right| self.value(left).eq_ignore_ascii_case(&self.value(right));
        if expression == "always()" {
            truth(true)
        } else if expression.contains(" && ") {
            truth(expression.split(" && ").all(|term| !self.value(term).is_empty()))
        } else if expression.contains(" || ") {
            let terms = expression.trim_matches(['(', ')']).split(" || ");
            terms.map(|term| self.value(term)).find(|value| !value.is_empty()).unwrap_or_default()
        } else if let Some((left, right)) = expression.split_once(" == ") {
            truth(same(left, right))
        } else if let Some((left, right)) = expression.split_once(" != ") {
            truth(!same(left, right))
        } else if expression.starts_with('\'') {
            expression.trim_matches('\'').into()
        } else {
            self.context.get(expression).cloned().unwrap_or_default()
        }
    }
}

fn action() -> Value {
    serde_norway::from_str(ACTION).unwrap()
}
