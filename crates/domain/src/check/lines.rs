//! A check's two shell lines, and the files that they take as `"$@"`.

use serde::{Deserialize, Serialize};

use super::{CheckResult, CheckRun, CheckState, Ending, TestCase, TestStatus};
use crate::Digest;
use crate::policy::Check;
use crate::scope::ChangedFile;

#[rustfmt::skip]
const INTERPRETERS: &[&str] = &[
    "bash", "bun", "deno", "node", "perl", "php", "pwsh", "py", "python", "ruby", "sh", "ts-node", "tsx", "uv", "zsh",
];

/// What a `quick` line ran, so that a later round can tell whether one of its tests has vanished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuickRun {
    /// Its shell line.
    pub command: String,
    /// Stands for the files that it was given.
    pub files: Option<Digest>,
    /// How many tests were executed, where the runner says.
    pub executed: Option<usize>,
}

impl Check {
    /// Whether `run` uses `"$@"`.
    pub fn takes_files(&self) -> bool {
        donegate_shell::uses_arguments(&self.run)
    }

    /// The `"$@"` of `run`: the changed files that exist and match `paths`. Empty for a line that takes none.
    pub fn files_of(&self, changes: &[ChangedFile]) -> Vec<String> {
        if !self.takes_files() {
            return Vec::new();
        }
        let existing = changes.iter().filter(|file| file.after.is_some()).map(|file| &file.path);
        existing.filter(|path| self.paths.includes(path)).cloned().collect()
    }

    /// Whether `run` starts this file, by itself or through an interpreter.
    pub fn starts(&self, path: &str) -> bool {
        let name = path.rsplit('/').next();
        let is_interpreter = |word: &String| {
            let program = word.rsplit('/').next().unwrap_or(word);
            INTERPRETERS
                .contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        };
        let commands = donegate_shell::commands(&self.run, 0).unwrap_or_default();
        commands.iter().any(|command| {
            let (_, words) = command.split_prefixes();
            let at = words.iter().position(|word| word.rsplit('/').next() == name);
            at.is_some_and(|at| at == 0 || words[..at].iter().any(is_interpreter))
        })
    }

    /// This check with its `quick` line in the place of `run`.
    pub fn quick_form(&self) -> Option<Self> {
        Some(Self { run: self.quick.clone()?, quick: None, ..self.clone() })
    }
}

/// Stands for the files that a line was given, if any.
pub fn digest_of_files(files: &[String]) -> Option<Digest> {
    (!files.is_empty()).then(|| Digest::of(files))
}

impl CheckResult {
    /// For the result of a `quick` line: whether it shows the check to be red, so that `run` is needless.
    ///
    /// A part of a suite may well hold no test that runs, stop at a known failure, or pass and miss a coverage
    /// threshold. Only the whole can judge those.
    pub fn refutes(&self, run: &CheckRun) -> bool {
        let all_skipped =
            |tests: &Vec<TestCase>| tests.iter().all(|test| test.status == TestStatus::Skipped);
        let none_ran = run.executed == Some(0) || run.tests.as_ref().is_some_and(all_skipped);
        let all_passed = run.executed.is_some() && matches!(run.ending, Ending::Exited(1..));
        let is_open = none_ran || all_passed || !self.known_failures.is_empty();
        self.status == CheckState::Failed && (!self.failures.is_empty() || !is_open)
    }
}
