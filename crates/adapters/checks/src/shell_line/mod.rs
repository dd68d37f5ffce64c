//! What a check's shell line will run, as far as its text, `package.json`, the Makefile and the scripts it names can tell.

mod command;
mod exit_codes;
mod makefile;
mod scripts;

use std::path::Path;

pub use command::Command;
use donegate_domain::text;
use donegate_process::{Process, is_installed};
use donegate_shell::Operator;
use donegate_test_runners::Runner;
use exit_codes::{Options, pipes_only_show};
pub use makefile::{Makefile, TEST_TARGETS};

use crate::{REPORT_VARIABLE, virtualenv};

/// Without `-v`, `go test` prints the same when every test skips itself as when all pass. The variable replaces the
/// flags that `go env -w` has set, so they are asked for.
const VERBOSE_GO: &str =
    r#"if go_flags=$(go env GOFLAGS 2>/dev/null); then export GOFLAGS="$go_flags -v"; fi; "#;

pub struct ShellLine {
    text: String,
    options: Options,
    written: Vec<Command>,
    /// With each script replaced by the commands in it.
    expanded: Vec<Command>,
    promises_report: bool,
    /// A test target that it asks of make, and that a file or folder of the same name shadows.
    pub shadowed_target: Option<String>,
}

impl ShellLine {
    pub fn read(line: &str, root: &Path) -> Self {
        let written = command::parse(line);
        let pipefail = pipes_only_show(&written) && is_installed("bash".as_ref());
        let options = Options { errexit: true, pipefail };
        let expanded = scripts::expanded(line, options, root);
        let promises_report = line
            .lines()
            .any(|line| !line.trim_start().starts_with('#') && line.contains(REPORT_VARIABLE));
        let makes = written.iter().filter(|command| command.words[0] == "make");
        let shadowed_target = makes.flat_map(|make| &make.words).find(|word| {
            TEST_TARGETS.contains(&word.as_str())
                && Makefile::read(root).is_some_and(|makefile| makefile.is_shadowed(word, root))
        });
        let shadowed_target = shadowed_target.cloned();
        let text = if cfg!(windows) { virtualenv::as_on_windows(line) } else { line.into() };
        Self { text, options, written, expanded, promises_report, shadowed_target }
    }

    /// A shell that stops at the first command that fails. Debian's `sh` has no `pipefail`, so that takes bash.
    pub fn process(&self) -> Process {
        let is_quiet_go = |command: &Command| {
            command.runner == Some(Runner::Go)
                && command.words[0] == "go"
                && !command.has(&["-v", "-json"])
        };
        let prelude = if self.expanded.iter().any(is_quiet_go) { VERBOSE_GO } else { "" };
        let text = format!("{prelude}{}", self.text);
        match self.options.pipefail {
            true => Process::new("bash").args(["--posix", "-e", "-o", "pipefail", "-c", &text]),
            false => Process::shell(&format!("set -e; {text}")),
        }
    }

    /// Its commands, with each script replaced by the commands in it.
    pub fn commands(&self) -> &[Command] {
        &self.expanded
    }

    pub fn written(&self) -> &[Command] {
        &self.written
    }

    /// The folder that it changes to first.
    pub fn folder(&self) -> Option<&str> {
        let cd = self.written.iter().find(|command| command.words[0] == "cd")?;
        cd.words.get(1).map(String::as_str)
    }

    pub fn promises_report(&self) -> bool {
        self.promises_report
    }

    pub fn starts(&self, runner: Runner) -> bool {
        self.runners().any(|started| started == runner)
    }

    /// Whether it starts a runner that writes its reports into each module's build folder.
    pub fn uses_jvm_build_tool(&self) -> bool {
        self.runners().any(|runner| !runner.habits().report_folders.is_empty())
    }

    /// Whether the line may exit 0 although a test runner that it shows fails.
    pub fn hides_exit_code(&self) -> bool {
        self.expanded.iter().any(|command| command.loses_exit_code && command.runner.is_some())
    }

    /// Whether no test runner can start but those that `runners` gives.
    pub fn shows_all_runners(&self) -> bool {
        !self.expanded.iter().any(Command::may_launch_tests)
    }

    /// Whether a failure of this runner would show in the exit code or in its last summary.
    pub fn last_summary_decides(&self, runner: Runner) -> bool {
        let runs = self.expanded.iter().filter(|command| command.runner == Some(runner));
        self.shows_all_runners()
            && match Vec::from_iter(runs).as_slice() {
                [only] if !only.repeats && !runner.habits().has_many_summaries => true,
                runs => runs.iter().all(|run| !run.loses_exit_code),
            }
    }

    /// Whether this runner's summaries count the tests that the line is there to run.
    pub fn counts_tests_of(&self, runner: Runner) -> bool {
        // After `cargo test | tail`, only the last of several summaries is left.
        let is_cut = self.expanded.windows(2).any(|pair| {
            pair[0].runner == Some(runner)
                && pair[0].then == Operator::Pipe
                && !pair[1].has(&["tee"])
        });
        match runner {
            Runner::Maven | Runner::Gradle if self.only_builds() => false,
            _ => !is_cut || !runner.habits().has_many_summaries,
        }
    }

    /// Whether it has Maven run tests and print nothing of them, so that only their reports can show any.
    pub fn tests_quietly_with_maven(&self) -> bool {
        self.expanded.iter().any(|command| {
            command.runner == Some(Runner::Maven)
                && command.has(&["-q", "--quiet"])
                && command.words.iter().any(|word| word == "test" || word == "verify")
        }) && !self.only_builds()
    }

    /// Whether it uses Maven or Gradle for something other than tests.
    fn only_builds(&self) -> bool {
        let is_test_goal = |word: &String| {
            let goal = word.rsplit(':').next().unwrap_or(word);
            ["test", "verify", "check"].contains(&goal) || goal.ends_with("Test")
        };
        let tests = |command: &Command| {
            command.words.iter().any(is_test_goal)
                && !command.has(&["-DskipTests", "-Dmaven.test.skip", "-x"])
        };
        self.uses_jvm_build_tool()
            && !self.expanded.iter().any(|command| command.runner.is_some() && tests(command))
    }

    /// The test runners that it starts, in order.
    pub fn runners(&self) -> impl Iterator<Item = Runner> {
        self.expanded.iter().filter_map(|command| command.runner)
    }

    /// Whether arguments added to the end of the line would reach its test runner.
    pub fn ends_in_runner(&self) -> bool {
        self.written.last().is_some_and(|command| command.runner.is_some())
    }

    /// What a failing test would stop from running, or whose failure it would hide.
    pub fn step_after_tests(&self) -> Option<String> {
        let later = match self.expanded.iter().position(|command| command.runner.is_some()) {
            Some(at) => {
                if let Some(why) = self.expanded[at].stops_early() {
                    return Some(why.into());
                }
                self.expanded[at + 1..].iter().find(|later| !later.is_inert() || later.fails())
            }
            None if self.expanded.iter().any(Command::stops_at_first_package) => {
                return Some("it stops at the first package that fails".into());
            }
            None => {
                let tests = self.written.iter().position(|command| command.names_report);
                let tests = tests.or_else(|| self.written.iter().position(|c| !c.is_inert()))?;
                self.written[tests + 1..].iter().find(|later| !later.is_inert() && !later.fails())
            }
        };
        let later = text::shorten(&later?.text(), 60).into_owned();
        Some(format!("`{later}` comes after the tests, so give it a check of its own"))
    }
}
