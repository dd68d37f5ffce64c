//! The checks of approved work once it is merged with what has landed since.

use donegate_domain::check::CheckState;
use donegate_domain::policy::{Check, Policy};
use donegate_domain::scope::{self, ChangedFile};
use donegate_domain::secrets::Secrets;
use donegate_domain::task::{EventKind, Task, Tier, Waiver};
use donegate_domain::{Result, TreeId};

use super::plan::{Plan, skip_for_any_path};
use super::{CheckSuite, Checked};

impl CheckSuite {
    /// `changes` hold both the task's and what has landed, since either may break a check of the other.
    pub(crate) async fn run_on_merge(
        &self,
        task: &Task,
        policy: &Policy,
        tree: &TreeId,
        changes: &[ChangedFile],
        secrets: &Secrets,
    ) -> Result<Checked> {
        let paths = scope::paths(changes);
        let review = task.reviews().next_back();
        let tier = review.map_or(Tier::Feature, |review| review.tier);
        let qa_required =
            policy.requires_qa(tier, &paths) && !task.requirements.waives(&Waiver::Qa);
        let is_overridden = task
            .last_judgement()
            .is_some_and(|event| matches!(event.kind, EventKind::Overridden { .. }));
        let is_excused = |check: &Check| {
            let was_red = review
                .iter()
                .flat_map(|review| &review.checks)
                .any(|result| result.name == check.name && result.status == CheckState::Failed);
            let is_waived = task.requirements.waives(&Waiver::Check { name: check.name.clone() });
            is_waived || is_overridden && was_red
        };
        let skip = |check: &Check| {
            if is_excused(check) {
                return Some("excused by a person".into());
            }
            check.skip_reason(tier, qa_required, &paths)
        };
        let goes_by_paths =
            |check| !is_excused(check) && skip_for_any_path(check, tier, qa_required).is_none();
        let mut plan = Plan {
            checks: &policy.checks,
            skips: policy.checks.iter().map(skip).collect(),
            goes_by_paths: policy.checks.iter().map(goes_by_paths).collect(),
            all_files: Default::default(),
            base: None,
            tree,
            changes,
            secrets,
            last_round: None,
            failed_first: false,
            watch: None,
        };
        self.run_plan(&mut plan).await
    }
}
