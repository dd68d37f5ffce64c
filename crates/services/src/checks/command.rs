//! `donegate check`: the checks alone. It stores nothing in a task, and works where no state can be written.

use std::sync::Arc;

use donegate_domain::actor::{Action, Actor};
use donegate_domain::check::{CheckResult, CheckState};
use donegate_domain::policy::{Check, FILE, Stage};
use donegate_domain::review::Finding;
use donegate_domain::task::{Task, Tier};
use donegate_domain::{Error, Result, TreeId, scope, text};
use donegate_ports::{Clock, Commits, Snapshots, Trees};
use serde::Serialize;

use super::CheckSuite;
use super::order::with_awaited;
use super::plan::{Plan, skip_for_any_path};
use crate::ReviewRequest;
use crate::conversations::Conversations;
use crate::finder::TaskFinder;
use crate::policies::{Policies, no_policy};
use crate::review::context::{Contexts, ReviewContext};
use crate::review::ignored::IgnoredWork;
use crate::secrets::SecretFinder;

/// What the checks said of one tree. It is no verdict.
#[derive(Clone, Debug, Serialize)]
pub struct CheckReport {
    /// `failed` or else `unavailable` if any check is, `skipped` if all are, and otherwise `passed`.
    pub result: CheckState,
    pub tree: TreeId,
    pub checks: Vec<CheckResult>,
    pub findings: Vec<Finding>,
}

use_case! {
    /// Runs checks on the tree as it is, for anyone.
    pub struct Checks {
        actor: Actor,
        contexts: Contexts,
        conversations: Conversations,
        finder: TaskFinder,
        ignored: IgnoredWork,
        policies: Policies,
        secrets: SecretFinder,
        suite: CheckSuite,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        snapshots: Arc<dyn Snapshots>,
        trees: Arc<dyn Trees>,
    }
}

impl Checks {
    /// Runs the named checks and those that they wait for. With no name, runs those that a review would.
    pub async fn check(&self, names: &[String]) -> Result<CheckReport> {
        let tree = self.snapshots.snapshot().await?;
        let (task, mut context) = match self.review_of(&tree).await {
            Ok(review) => review,
            Err(error) => {
                tracing::debug!(kind = ?error.kind, "measuring the change with no task");
                return self.check_with_no_task(names, &tree).await;
            }
        };
        // An agent wants to know what its review will say. A person may be trying out an edit to the policy.
        if self.actor == Actor::Person
            && let Some(current) = self.policies.current()?
        {
            context.policy = current;
        }
        let began = self.clock.now();
        let report = self.run(Plan::of_review(&task, &context), names).await?;
        // A review that reuses these results would otherwise take what the checks built for hidden work.
        // Where that cannot be noted, no result was kept either.
        let _ = self.ignored.leave_out_built(&task, &mut context, began).await;
        Ok(report)
    }

    async fn review_of(&self, tree: &TreeId) -> Result<(Task, ReviewContext)> {
        let request = ReviewRequest::default();
        let (task, ..) = self.finder.task_to_review(&request, Action::Review).await?;
        let context = self.contexts.of(&task, tree.clone()).await?;
        Ok((task, context))
    }

    /// For a sandbox that cannot reach the store. The change is the conversation's, or else the branch's.
    async fn check_with_no_task(&self, names: &[String], tree: &TreeId) -> Result<CheckReport> {
        let policy = self.policies.current()?.ok_or_else(no_policy)?;
        let start = match self.conversations.current()? {
            Some(conversation) => conversation.start,
            None => self.commits.branch_base(None, self.clock.now()).await?.start,
        };
        let base = self.commits.base_for(&start).await?;
        let changes = self.trees.changes(&base, tree).await?;
        let paths = scope::paths(&changes);
        let qa_required = policy.requires_qa(Tier::Feature, &paths);
        let skip = |check: &Check| check.skip_reason(Tier::Feature, qa_required, &paths);
        let goes_by_paths = |check| skip_for_any_path(check, Tier::Feature, qa_required).is_none();
        let plan = Plan {
            checks: &policy.checks,
            skips: policy.checks.iter().map(skip).collect(),
            goes_by_paths: policy.checks.iter().map(goes_by_paths).collect(),
            all_files: Default::default(),
            base: Some(&base),
            tree,
            changes: &changes,
            secrets: &self.secrets.under(Some(&policy)),
            last_round: None,
            failed_first: false,
            watch: None,
        };
        self.run(plan, names).await
    }

    async fn run(&self, mut plan: Plan<'_>, names: &[String]) -> Result<CheckReport> {
        let is_wanted = select(&mut plan, names)?;
        plan.failed_first = false;
        // A result that a sandbox handed out could be forged, so none is kept there.
        plan.watch = self.conversations.take_watch().unwrap_or_default();
        let results = self.suite.run_plan(&mut plan).await?.results;
        let wanted = results.into_iter().zip(is_wanted).filter(|(_, is_wanted)| *is_wanted);
        let checks: Vec<CheckResult> = wanted.map(|(result, _)| result).collect();
        let any = |state| checks.iter().any(|check| check.status == state);
        let result = match () {
            () if any(CheckState::Failed) => CheckState::Failed,
            () if any(CheckState::Unavailable) => CheckState::Unavailable,
            () if checks.iter().any(CheckResult::is_green) => CheckState::Passed,
            () => CheckState::Skipped,
        };
        let findings = checks.iter().flat_map(CheckResult::findings).collect();
        Ok(CheckReport { result, tree: plan.tree.clone(), checks, findings })
    }
}

/// Sets the plan to run what was asked for, and says of each check whether it was.
fn select(plan: &mut Plan<'_>, names: &[String]) -> Result<Vec<bool>> {
    let checks = plan.checks;
    if checks.is_empty() {
        return Err(Error::usage(format!("{FILE} has no checks"))
            .next("add a [[check]], or run `donegate init`"));
    }
    if names.is_empty() {
        // With no change to go by, whoever asks wants to know how the project stands.
        if plan.changes.is_empty() {
            for (skip, check) in plan.skips.iter_mut().zip(checks) {
                skip.take_if(|_| check.stage == Stage::Check);
            }
        }
        return Ok(vec![true; checks.len()]);
    }
    let named: Vec<usize> = names.iter().map(|name| find(checks, name)).collect::<Result<_>>()?;
    let is_wanted = with_awaited(checks, named.clone());
    let needed = |index: usize| {
        let mut wanted = checks.iter().zip(&is_wanted).filter(|(_, is_wanted)| **is_wanted);
        wanted.any(|(check, _)| check.needs.contains(&checks[index].name))
    };
    for (index, skip) in plan.skips.iter_mut().enumerate() {
        if !is_wanted[index] {
            *skip = Some("not asked for".into());
            plan.goes_by_paths[index] = false;
        } else if named.contains(&index) || (plan.changes.is_empty() && needed(index)) {
            *skip = None;
        }
    }
    Ok(is_wanted)
}

fn find(checks: &[Check], name: &str) -> Result<usize> {
    let exact = checks.iter().position(|check| check.name == name);
    let found =
        exact.or_else(|| checks.iter().position(|check| check.name.eq_ignore_ascii_case(name)));
    found.ok_or_else(|| {
        let names = text::list(checks.iter().map(|check| &check.name), 20);
        Error::usage(format!("the policy has no check named `{}`", text::shorten(name, 100)))
            .next(format!("name one of: {names}"))
    })
}
