//! What a check said before the change, for the results that cannot be judged without that.

use std::collections::HashSet;

use donegate_domain::check::{CheckResult, CheckState, Ending};
use donegate_domain::policy::Check;
use donegate_domain::{Result, TreeId, scope, text};
use donegate_ports::TemporaryFolder;

use super::CheckSuite;
use super::plan::Plan;

/// A run's output is an excerpt, so it may take several to name every file with an old fault.
const MAX_RUNS_BEFORE: usize = 5;

impl CheckSuite {
    /// The files that a linter passed before the change. A project may lint only what changes because some of the rest
    /// has old faults.
    pub(super) async fn clean_before(
        &self,
        plan: &Plan<'_>,
        check: &Check,
    ) -> Result<HashSet<String>> {
        let Some(base) = plan.base else { return Ok(HashSet::new()) };
        let mut files = self.trees.list(base, "").await?;
        files.retain(|path| check.paths.includes(path));
        let copy = self.copy_before(plan, base, check).await?;
        for _ in 0..MAX_RUNS_BEFORE {
            if files.is_empty() {
                break;
            }
            let run = self.checks.run_in((*copy).as_ref(), check, &files, plan.secrets).await;
            // A run that timed out or could not start shows no old fault, so it excuses no file.
            let is_red = matches!(run.ending, Ending::Exited(_))
                && CheckResult::assess(check, &run).status == CheckState::Failed;
            if !is_red {
                return Ok(files.into_iter().collect());
            }
            let is_separator = |c: char| !c.is_alphanumeric() && !"._-".contains(c);
            let named: HashSet<&str> = run.output.split(is_separator).collect();
            let count = files.len();
            files.retain(|path| !named.contains(path.rsplit(is_separator).next().unwrap_or(path)));
            if files.len() == count {
                break;
            }
        }
        Ok(HashSet::new())
    }

    /// Makes a green result red if it shows no test, and the script that it starts ran some until the change edited it.
    pub(super) async fn require_tests_as_before(
        &self,
        plan: &Plan<'_>,
        check: &Check,
        result: &mut CheckResult,
    ) -> Result<()> {
        if !result.is_green() || result.executed.is_some() || check.takes_files() {
            return Ok(());
        }
        let Some(base) = plan.base else { return Ok(()) };
        let mut edited = plan.changes.iter().filter(|file| file.before.is_some());
        let Some(script) = edited.find(|file| check.starts(&file.path)) else { return Ok(()) };
        let copy = self.copy_before(plan, base, check).await?;
        let before = self.checks.run_in((*copy).as_ref(), check, &[], plan.secrets).await;
        if let Some(executed @ 1..) = before.executed {
            result.status = CheckState::Failed;
            result.summary = format!(
                "it shows no test, and ran {} before {} changed",
                text::count(executed, "test"),
                script.path
            );
        } else if !matches!(before.ending, Ending::Exited(_)) {
            // A run that was cut short does not show that there was no test to lose.
            result.status = CheckState::Unavailable;
            result.summary = format!(
                "it shows no test, and {} as it was before the change {}",
                script.path, before.ending
            );
        }
        Ok(())
    }

    async fn copy_before(
        &self,
        plan: &Plan<'_>,
        base: &TreeId,
        check: &Check,
    ) -> Result<TemporaryFolder> {
        let changed: Vec<String> = scope::paths(plan.changes).into_iter().map(Into::into).collect();
        self.worktree.copy_with(base, &changed, std::slice::from_ref(&check.run)).await
    }
}
