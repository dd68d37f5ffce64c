//! The habits of test runners, for those who run them, read their output or look for changes to their commands.

pub mod files;
pub mod id;
pub mod options;

/// A runner whose output donegate reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Pytest,
    Unittest,
    Jest,
    Vitest,
    Mocha,
    Node,
    /// `cargo test` and nextest.
    Cargo,
    /// `go test` and gotestsum.
    Go,
    Maven,
    Gradle,
    Ctest,
    Rspec,
    /// Minitest and test-unit.
    Minitest,
    Phpunit,
    Dotnet,
    Ava,
}

/// How one runner is started, and how it behaves.
pub struct Habits {
    pub runner: Runner,
    /// Programs that do nothing but run tests.
    pub programs: &'static [&'static str],
    /// Programs that run tests among other things.
    pub tools: &'static [&'static str],
    /// The words that make one of `tools` run tests. With none, nearly any use of it does.
    pub tasks: &'static [&'static str],
    /// Its own options that end the run at the first failure, besides the usual ones.
    pub fail_fast: &'static [&'static str],
    /// It prints a summary for each package or test binary, and none for the whole run.
    pub has_many_summaries: bool,
    /// Where in each module it writes JUnit reports, if the command line cannot say.
    pub report_folders: &'static [&'static str],
    /// Environment variables by which code can tell that it is under test.
    pub variables: &'static [&'static str],
}

#[rustfmt::skip]
pub const RUNNERS: &[Habits] = &[
    Habits { programs: &["pytest", "py.test"], variables: &["PYTEST_CURRENT_TEST"], ..plain(Runner::Pytest) },
    Habits { programs: &["unittest"], fail_fast: &["-f"], ..plain(Runner::Unittest) },
    Habits { programs: &["jest", "jest.js"], variables: &["JEST_WORKER_ID"], ..plain(Runner::Jest) },
    Habits { programs: &["vitest"], ..plain(Runner::Vitest) },
    Habits { programs: &["mocha"], fail_fast: &["-b"], ..plain(Runner::Mocha) },
    Habits { tools: &["node", "tsx"], tasks: &["--test"], variables: &["NODE_TEST_CONTEXT"], ..plain(Runner::Node) },
    Habits { programs: &["nextest"], tools: &["cargo"], tasks: &["test", "nextest"], has_many_summaries: true, ..plain(Runner::Cargo) },
    Habits { programs: &["gotestsum"], tools: &["go"], tasks: &["test"], has_many_summaries: true, ..plain(Runner::Go) },
    Habits { tools: &["mvn", "mvnw"], has_many_summaries: true, report_folders: &["target/surefire-reports", "target/failsafe-reports"], ..plain(Runner::Maven) },
    Habits { tools: &["gradle", "gradlew"], has_many_summaries: true, report_folders: &["build/test-results"], ..plain(Runner::Gradle) },
    Habits { programs: &["ctest"], fail_fast: &["--stop-on-failure"], ..plain(Runner::Ctest) },
    Habits { programs: &["rspec"], ..plain(Runner::Rspec) },
    Habits { tools: &["rake", "rails"], tasks: &["test"], has_many_summaries: true, ..plain(Runner::Minitest) },
    Habits { programs: &["phpunit", "simple-phpunit", "paratest", "pest"], fail_fast: &["--stop-on-failure", "--stop-on-error", "--stop-on-defect"], ..plain(Runner::Phpunit) },
    Habits { tools: &["dotnet"], tasks: &["test"], has_many_summaries: true, ..plain(Runner::Dotnet) },
    Habits { programs: &["ava"], ..plain(Runner::Ava) },
];
/// Programs that do nothing but run tests, and whose output donegate does not read.
const UNREAD_PROGRAMS: &[&str] = &["bats", "jasmine", "karma", "nosetests", "nox", "tap", "tox"];
/// Programs that run a project's own tasks by name, one of which may run its tests.
#[rustfmt::skip]
const TASK_RUNNERS: &[&str] = &[
    "bun", "coverage", "deno", "hatch", "just", "make", "manage.py", "npm", "playwright", "pnpm", "task", "yarn",
];
const USUAL_FAIL_FAST: &[&str] = &["--bail", "--fail-fast", "--failfast", "-failfast"];

const fn plain(runner: Runner) -> Habits {
    Habits {
        runner,
        programs: &[],
        tools: &[],
        tasks: &[],
        fail_fast: &[],
        has_many_summaries: false,
        report_folders: &[],
        variables: &[],
    }
}

impl Runner {
    /// The runner that a command starts, wherever in it the program stands: `uv run pytest` is pytest.
    pub fn of_command(words: &[String]) -> Option<Self> {
        let has_task = |habits: &Habits| {
            habits.tasks.is_empty()
                || words.iter().any(|word| habits.tasks.contains(&word.as_str()))
        };
        let found = words.iter().map(|word| program_name(word)).find_map(|name| {
            RUNNERS.iter().find(|habits| {
                habits.programs.contains(&name)
                    || (habits.tools.contains(&name) && has_task(habits))
            })
        });
        found.map(|habits| habits.runner)
    }

    pub fn habits(self) -> &'static Habits {
        &RUNNERS[self as usize]
    }

    /// Whether this option ends its run at the first failure.
    pub fn fails_fast_with(self, option: &str) -> bool {
        USUAL_FAIL_FAST.contains(&option) || self.habits().fail_fast.contains(&option)
    }
}

/// Without its folder, or the extension that it has on Windows.
fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    [".exe", ".cmd", ".bat"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}

/// Whether this program does nothing but run tests.
pub fn is_test_program(name: &str) -> bool {
    UNREAD_PROGRAMS.contains(&name) || RUNNERS.iter().any(|habits| habits.programs.contains(&name))
}

/// Whether this program runs tests or linters when given a task of that name.
pub fn is_task_runner(name: &str) -> bool {
    TASK_RUNNERS.contains(&name) || RUNNERS.iter().any(|habits| habits.tools.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_enum() {
        for habits in RUNNERS {
            assert_eq!(habits.runner.habits().runner, habits.runner);
        }
    }

    #[test]
    fn a_tool_is_a_runner_only_with_its_test_task() {
        for (line, runner) in [
            ("uv run .venv/bin/pytest -q", Some(Runner::Pytest)),
            (".venv/Scripts/pytest.exe -q", Some(Runner::Pytest)),
            ("cargo +nightly test", Some(Runner::Cargo)),
            ("./gradlew check", Some(Runner::Gradle)),
            ("cargo clippy", None),
            ("node build.js", None),
        ] {
            let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(Runner::of_command(&words), runner, "{line}");
        }
    }
}
