use std::path::Path;

use async_trait::async_trait;
use donegate_domain::check::{CheckRun, SettingsFile};
use donegate_domain::policy::Check;
use donegate_domain::scan::ScanReport;
use donegate_domain::secrets::Secrets;
use donegate_domain::{Result, TreeId};

use crate::{ChangedFile, Trees};

/// Runs the project's checks.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait CheckRunner: Send + Sync {
    /// Runs a check once in the worktree's root, with no input and bounded output.
    ///
    /// `files` are paths from the root, and reach the line as its `"$@"`: never as shell text, nor as options. Too many
    /// for one process are given in batches, up to the first that is red.
    ///
    /// No cut that it makes in the output leaves part of one of `secrets`. Whole ones are the caller's to mask.
    ///
    /// The timeout, or dropping the future, ends every process that the check started.
    async fn run(&self, check: &Check, files: &[String], secrets: &Secrets) -> CheckRun;

    /// The same, in a copy of the worktree.
    async fn run_in(
        &self,
        copy: &Path,
        check: &Check,
        files: &[String],
        secrets: &Secrets,
    ) -> CheckRun;

    /// Where the known linters that a check starts may keep their settings.
    fn settings_files(&self, check: &Check) -> Vec<SettingsFile>;

    /// The folders of the workspace's packages whose manifests say that they need, directly or not, another package
    /// that holds one of the `changed` files. `files` are all of the project's.
    fn dependents(&self, files: &[String], changed: &[String]) -> Vec<String>;
}

/// Searches a change for shortcuts.
#[async_trait]
pub trait Scanner: Send + Sync {
    /// Whether the file is part of the tests, by its path.
    fn is_test_file(&self, path: &str) -> bool;

    /// Finds shortcuts in `changes`, the difference between two trees.
    ///
    /// Findings have a rule, file, line, evidence and confidence. They come high-confidence first, in a stable order,
    /// numbered from `F1`. Every changed file that is not searched is listed as skipped. The runtime's thread is not held up.
    async fn scan(
        &self,
        trees: &dyn Trees,
        base: &TreeId,
        head: &TreeId,
        changes: &[ChangedFile],
    ) -> Result<ScanReport>;
}
