//! What one run of the checks is asked to do.

use std::collections::HashMap;

use donegate_domain::check::{CheckResult, CheckState};
use donegate_domain::policy::Check;
use donegate_domain::review::Review;
use donegate_domain::scope::ChangedFile;
use donegate_domain::secrets::Secrets;
use donegate_domain::task::{Task, Tier, Waiver};
use donegate_domain::{Timestamp, TreeId};

use crate::review::context::ReviewContext;

pub(super) struct Plan<'a> {
    pub checks: &'a [Check],
    /// For each check, why the change does not call for it.
    pub skips: Vec<Option<String>>,
    /// For each check, whether only the changed paths decide if it runs.
    pub goes_by_paths: Vec<bool>,
    /// By their check, all the files of each linter whose settings have changed.
    pub all_files: HashMap<usize, Vec<String>>,
    /// The tree before the change. None for a merge, each side of which was reviewed against its own.
    pub base: Option<&'a TreeId>,
    pub tree: &'a TreeId,
    pub changes: &'a [ChangedFile],
    pub secrets: &'a Secrets,
    /// The task's last review.
    pub last_round: Option<&'a Review>,
    /// What failed on this very tree runs first, and the rest only once it passes.
    pub failed_first: bool,
    /// The hooks' watch that this run is under. With none, no result is reused or kept.
    pub watch: Option<Timestamp>,
}

impl<'a> Plan<'a> {
    pub fn of_review(task: &'a Task, context: &'a ReviewContext) -> Self {
        let paths = context.checked_paths();
        let is_waived =
            |check: &Check| task.requirements.waives(&Waiver::Check { name: check.name.clone() });
        let skip = |check: &Check| {
            if is_waived(check) {
                return Some("waived by a person".into());
            }
            if context.is_prose_tested && paths.iter().any(|path| check.paths.excuses(path)) {
                return skip_for_any_path(check, context.tier, context.qa_required);
            }
            check.skip_reason(context.tier, context.qa_required, &paths)
        };
        let goes_by_paths = |check: &Check| {
            !is_waived(check)
                && skip_for_any_path(check, context.tier, context.qa_required).is_none()
        };
        let last_round = task.reviews().next_back();
        Self {
            checks: &context.policy.checks,
            skips: context.policy.checks.iter().map(skip).collect(),
            goes_by_paths: context.policy.checks.iter().map(goes_by_paths).collect(),
            all_files: HashMap::new(),
            base: Some(&context.base),
            tree: &context.tree,
            changes: &context.changes,
            secrets: &context.secrets,
            last_round,
            failed_first: last_round.is_some_and(|last| last.tree == context.tree),
            watch: None,
        }
    }

    /// The `"$@"` of a check's `run`.
    pub fn files(&self, index: usize) -> Vec<String> {
        let all = self.all_files.get(&index).cloned();
        all.unwrap_or_else(|| self.checks[index].files_of(self.changes))
    }

    /// Why a check does not run, whatever the others do.
    pub fn skip_reason(&self, index: usize) -> Option<String> {
        self.skips[index].clone().or_else(|| {
            let lacks_files = self.checks[index].takes_files() && self.files(index).is_empty();
            lacks_files.then(|| "no changed file to give it".into())
        })
    }

    /// A check's result in the last round, if that was red.
    pub fn last_failure(&self, index: usize) -> Option<&'a CheckResult> {
        self.last_round?.checks.iter().find(|result| {
            result.name == self.checks[index].name && result.status == CheckState::Failed
        })
    }
}

/// Why a check does not run, whichever files have changed.
pub(super) fn skip_for_any_path(check: &Check, tier: Tier, qa_required: bool) -> Option<String> {
    Check { paths: Default::default(), ..check.clone() }.skip_reason(tier, qa_required, &[])
}
