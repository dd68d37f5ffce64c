//! Runs a project's checks and reads what their test runners report.

/// A regular expression, compiled on first use. `^` and `$` match at each line.
macro_rules! pattern {
    ($($part:literal),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!("(?m)", $($part),+)).expect("a valid pattern")
        });
        &*PATTERN
    }};
}

mod batches;
mod detect;
mod excerpt;
mod files;
mod interpret;
mod junit;
mod log;
mod main_worktree;
mod missing_tool;
mod raw_test;
mod reports;
mod scratch;
mod shell_line;
mod virtualenv;

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::{Duration, Instant};

use async_trait::async_trait;
pub use detect::{Survey, detect};
use donegate_domain::check::{CheckResult, CheckRun, Ending, SettingsFile, TestCase};
use donegate_domain::policy::Check;
use donegate_domain::secrets::Secrets;
use donegate_ports::CheckRunner;
use donegate_process::Streams;
use interpret::interpret;
use main_worktree::MainWorktree;
use reports::Reports;
use scratch::Scratch;
use shell_line::ShellLine;
pub use virtualenv::Virtualenv;

const REPORT_VARIABLE: &str = "DONEGATE_REPORT";
/// Output beyond this is dropped from the middle as it arrives.
const MAX_LOG_BYTES: usize = 16 << 20;
/// Our own variables, and those by which a git hook would point a check's scratch repositories at the user's.
const WITHHELD_VARIABLES: &[&str] = &[
    "DONEGATE_TASK",
    "DONEGATE_ROLE",
    "DONEGATE_STORE",
    "GEMINI_CLI_DONEGATE_ROLE",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
    // Under a parent make, the check's own make would speak as a sub-make.
    "MAKELEVEL",
    // Jest and Vitest name no passing test to what they take for an agent.
    "AI_AGENT",
    "AUGMENT_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
    "QWEN_CODE",
];

pub struct ShellChecks {
    root: PathBuf,
    virtualenv: Option<Virtualenv>,
    main_worktree: Option<MainWorktree>,
}

#[async_trait]
impl CheckRunner for ShellChecks {
    async fn run(&self, check: &Check, files: &[String], secrets: &Secrets) -> CheckRun {
        self.run_in(&self.root, check, files, secrets).await
    }

    async fn run_in(
        &self,
        copy: &Path,
        check: &Check,
        files: &[String],
        secrets: &Secrets,
    ) -> CheckRun {
        self.run_in_batches(copy, check, files, secrets).await.unwrap_or_else(|error| {
            CheckRun::bare(Ending::Unstartable(format!("could not start: {error}")))
        })
    }

    fn settings_files(&self, check: &Check) -> Vec<SettingsFile> {
        detect::settings_files(&ShellLine::read(&check.run, &self.root), &self.root)
    }

    fn dependents(&self, files: &[String], changed: &[String]) -> Vec<String> {
        detect::dependents(&self.root, files, changed)
    }
}

impl ShellChecks {
    pub fn new(root: PathBuf) -> Self {
        Self { root, virtualenv: None, main_worktree: None }
    }

    /// For a linked worktree, names the one in which the user installed their tools.
    pub fn beside(self, main_worktree: Option<PathBuf>) -> Self {
        Self { main_worktree: main_worktree.map(MainWorktree::new), ..self }
    }

    /// Runs each check in the Python environment that `init` remembered, if it did.
    pub fn within(self, virtualenv: Virtualenv) -> Self {
        Self { virtualenv: Some(virtualenv), ..self }
    }

    /// The batches share the check's timeout.
    async fn run_in_batches(
        &self,
        folder: &Path,
        check: &Check,
        files: &[String],
        secrets: &Secrets,
    ) -> std::io::Result<CheckRun> {
        let began = Instant::now();
        let time_left = || check.timeout.0.saturating_sub(began.elapsed());
        let is_green = |run: &CheckRun| CheckResult::assess(check, run).is_green();
        let mut batches = batches::split(files).into_iter();
        let mut all = self
            .attempt(folder, check, batches.next().unwrap_or_default(), time_left(), secrets)
            .await?;
        for batch in batches {
            if !is_green(&all) {
                break;
            }
            let run = self.attempt(folder, check, batch, time_left(), secrets).await?;
            // Joined, one batch's known failure would excuse another's exit code.
            all = match is_green(&run) {
                true => batches::join(all, run),
                false => CheckRun { millis: all.millis + run.millis, ..run },
            };
        }
        Ok(all)
    }

    async fn attempt(
        &self,
        folder: &Path,
        check: &Check,
        files: Vec<OsString>,
        timeout: Duration,
        secrets: &Secrets,
    ) -> std::io::Result<CheckRun> {
        let root = donegate_fs::real_path(folder)?;
        let scratch = Scratch::new(&root)?;
        let line = ShellLine::read(&check.run, &root);
        let reports = Reports::before_run(scratch.report(), &line, &root);
        let mut process =
            self.virtualenv.iter().fold(line.process(), |line, venv| venv.activate(line));
        if let Some(main) = &self.main_worktree {
            process = main.introduce(process, &self.root, self.virtualenv.as_ref()).await;
        }
        let output = process
            // The shell takes its first argument as its own name.
            .arg("sh")
            .args(files)
            .dir(folder)
            .without(WITHHELD_VARIABLES)
            // With `/`, which Windows takes too, since a shell that the check starts would drop each `\`.
            .env(REPORT_VARIABLE, scratch.report().to_string_lossy().replace(MAIN_SEPARATOR, "/"))
            .env("PYTHONPYCACHEPREFIX", scratch.bytecode())
            // Python holds back what tests print until after its runner's summary, which must come last.
            .env("PYTHONUNBUFFERED", "1")
            .streams(Streams::Merged)
            .cap(MAX_LOG_BYTES)
            .timeout(timeout)
            .run()
            .await?;
        Ok(interpret(output, reports.read(), &line, &root, secrets))
    }
}

/// Reads one JUnit report of the worktree at `root`. The error says what is wrong with it.
pub fn read_junit(bytes: &[u8], root: &Path) -> Result<Vec<TestCase>, String> {
    junit::read(bytes).map(|cases| raw_test::finish(cases, root, None, &Secrets::default()))
}
