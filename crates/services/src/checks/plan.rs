//! What one run of the checks is asked to do.

use donegate_domain::check::{CheckResult, CheckState};
use donegate_domain::policy::Check;
use donegate_domain::review::Review;
use donegate_domain::scope::ChangedFile;
use donegate_domain::secrets::Secrets;
use donegate_domain::task::{Task, Waiver};
use donegate_domain::{Timestamp, TreeId};

use crate::review::context::ReviewContext;

pub(super) struct Plan<'a> {
    pub checks: &'a [Check],
    /// For each check, why the change does not call for it.
    pub skips: Vec<Option<String>>,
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
        let skip = |check: &Check| {
            if task.requirements.waives(&Waiver::Check { name: check.name.clone() }) {
                return Some("waived by a person".into());
            }
            if context.is_prose_tested && paths.iter().any(|path| check.paths.excuses(path)) {
                let for_any_path = Check { paths: Default::default(), ..check.clone() };
                return for_any_path.skip_reason(context.tier, context.qa_required, &paths);
            }
            check.skip_reason(context.tier, context.qa_required, &paths)
        };
        let last_round = task.reviews().next_back();
        Self {
            checks: &context.policy.checks,
            skips: context.policy.checks.iter().map(skip).collect(),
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
        self.checks[index].files_of(self.changes)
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
