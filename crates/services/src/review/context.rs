//! The facts of one review: the pinned policy, the change and its tier.

use std::collections::BTreeSet;
use std::sync::Arc;

use donegate_domain::actor::Actor;
use donegate_domain::owed::Owed;
use donegate_domain::policy::{FILE, Policy, Stage};
use donegate_domain::review::{Finding, GateRule, Subject};
use donegate_domain::scope::{self, paths, protected};
use donegate_domain::secrets::Secrets;
use donegate_domain::task::{Origin, Start, Task, Tier, TierFacts, Waiver};
use donegate_domain::{Error, Result, TreeId, ignored};
use donegate_ports::{ChangedFile, Clock, Commits, FileOnDisk, Trees, Worktree};

use crate::owed::OwedList;
use crate::policies::{Policies, no_policy};
use crate::review::ignored::IgnoredWork;
use crate::secrets::{Change, SecretFinder};

const TEST_GLOBS: [&str; 4] = ["**/*[Tt]est*", "**/*[Tt]est*/**", "**/*spec*", "**/spec/**"];

pub(crate) struct ReviewContext {
    pub policy: Policy,
    /// The tree that the policy was read from; none where the start had no policy and the worktree's is used.
    pub pinned_in: Option<TreeId>,
    pub secrets: Secrets,
    /// The tree whose policy and scripts may judge the change. With no pinned policy there is only the worktree.
    pub trusted: TreeId,
    /// Where the change is measured from: the task's own base, without the owed work that this held.
    pub base: TreeId,
    pub own_base: TreeId,
    /// The owed work that the change includes, and the other tasks that it belongs to.
    pub owed: Owed,
    pub earlier: Vec<Task>,
    pub tree: TreeId,
    pub changes: Vec<ChangedFile>,
    /// Source that the work put in ignored paths, which `tree` does not hold.
    pub ignored: Vec<FileOnDisk>,
    /// The project may load one of those, so they are a change by themselves. Known once the evidence is gathered.
    pub loads_ignored: bool,
    /// Only prose has changed, but a test names it, as one may have come to since the policy left it out.
    pub is_prose_tested: bool,
    pub tier: Tier,
    pub qa_required: bool,
    /// What a verdict on this case is about.
    pub subject: Subject,
}

impl ReviewContext {
    /// Every path that the change touches, a renamed file's old one included.
    pub fn paths(&self) -> Vec<&str> {
        paths(&self.changes)
    }

    /// With the ignored files, which can break a check like any other.
    pub fn checked_paths(&self) -> Vec<&str> {
        let ignored = self.ignored.iter().map(|file| file.path.as_str());
        self.paths().into_iter().chain(ignored).collect()
    }
}

pub(crate) fn subject(
    task: &Task,
    base: &TreeId,
    tree: &TreeId,
    policy: &Policy,
    ignored: &[FileOnDisk],
    earlier: &[Task],
) -> Subject {
    let ignored: Vec<_> =
        ignored.iter().map(|file| (file.path.as_str(), file.text.as_str())).collect();
    // A twin of the earlier task asks nothing new, so it gets that task's verdict.
    let requests: Vec<_> = earlier
        .iter()
        .map(|other| &other.requirements)
        .filter(|other| **other != task.requirements)
        .collect();
    Subject::new(&task.requirements, base, tree, policy).with_ignored(&ignored).with_owed(&requests)
}

use_case! {
    /// Measures a task's change, and gathers the facts of its review.
    pub(crate) struct Contexts {
        actor: Actor,
        ignored: IgnoredWork,
        owed: OwedList,
        policies: Policies,
        secrets: SecretFinder,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Contexts {
    /// The tree that the task's change is measured from. A pull request's is never moved.
    pub(crate) async fn base_of(&self, task: &Task, start: &Start) -> Result<TreeId> {
        match task.origin {
            Origin::Branch { target: Some(_), .. } => Ok(start.tree.clone()),
            _ => self.commits.base_for(start).await,
        }
    }

    pub(crate) async fn of(&self, task: &Task, tree: TreeId) -> Result<ReviewContext> {
        let start = task.require_started_in(&self.worktree.id()?)?;
        let own_base = self.base_of(task, start).await?;
        let base = self.owed.taken_out_of(&own_base).await?;
        let owed = self.owed.under_review(&own_base, &tree).await?;
        let earlier = self.owed.tasks_of(&owed.only(|work, _| work.task != task.id)).await?;
        let changes = self.trees.changes(&base, &tree).await?;
        let start = &Start {
            policy: self.first_policy(task, start, (&own_base, &base), &owed).await?,
            ..start.clone()
        };
        let pinned_in = scope::policy_tree(task, start, &changes, &tree).clone();
        let (policy, pinned_in) = match self.policies.text_in(&pinned_in).await? {
            Some(bytes) => {
                let parsed = self.policies.parse(&bytes);
                (
                    parsed.map_err(|error| self.broken_at_start(task, &bytes, error))?,
                    Some(pinned_in),
                )
            }
            None => (self.policies.in_tree(&tree).await?.ok_or_else(no_policy)?, None),
        };
        let paths = paths(&changes);
        let has_clock = !task.origin.is_branch();
        let facts = TierFacts {
            files: changes.len(),
            touches_shared_code: policy.rules.shared_code.match_any(&paths),
            declared: task.declared,
            duration: has_clock.then(|| self.clock.now().duration_since(start.at)),
        };
        let tier = facts.tier();
        let qa_required =
            policy.requires_qa(tier, &paths) && !task.requirements.waives(&Waiver::Qa);
        tracing::debug!(%base, %tree, files = changes.len(), %tier, "measured the change");
        let change = Change {
            trees: self.trees.as_ref(),
            worktree: self.worktree.as_ref(),
            from: &base,
            to: &tree,
            files: &changes,
        };
        let secrets = change.secrets().await?.and(self.secrets.under(Some(&policy)));
        let ignored = self.ignored.ignored_work(task, &tree).await?;
        let is_prose_tested =
            policy.needs_no_check_for(&paths) && self.tests_name(&paths, &tree).await?;
        Ok(ReviewContext {
            is_prose_tested,
            subject: subject(task, &base, &tree, &policy, &ignored, &earlier),
            trusted: if pinned_in.is_some() { start.policy.clone() } else { tree.clone() },
            own_base,
            owed,
            earlier,
            ignored,
            loads_ignored: false,
            secrets,
            policy,
            pinned_in,
            base,
            tree,
            changes,
            tier,
            qa_required,
        })
    }

    /// Whether a string in some test ends in the name of one of these files.
    async fn tests_name(&self, paths: &[&str], tree: &TreeId) -> Result<bool> {
        let names = paths.iter().filter_map(|path| path.rsplit('/').next());
        let quoted: Vec<String> =
            names.flat_map(|name| [format!("{name}\""), format!("{name}'")]).collect();
        let tests = self.trees.grep(tree, &quoted, &TEST_GLOBS.map(String::from)).await?;
        Ok(tests.iter().any(|path| ignored::is_source(path)))
    }

    /// The tree that has the policy as a person left it. `bases` are the task's own, and that without owed work.
    async fn first_policy(
        &self,
        task: &Task,
        start: &Start,
        bases: (&TreeId, &TreeId),
        owed: &Owed,
    ) -> Result<TreeId> {
        let (own_base, base) = bases;
        let pinned = if start.policy == *own_base {
            base.clone()
        } else {
            self.owed.taken_out_of(&start.policy).await?
        };
        if self.actor == Actor::Person || self.policies.text_in(&pinned).await?.is_some() {
            return Ok(pinned);
        }
        // The start has no policy. An agent is held to the one that it was first judged by, or else the committed one.
        let judged = task.reviews().next_back().map(|review| review.tree.clone());
        let noted = owed.pieces().iter().rev().map(|work| work.policy.clone());
        for tree in judged.into_iter().chain(noted).chain(self.commits.tree_of("HEAD").await.ok()) {
            if self.policies.text_in(&tree).await.is_ok_and(|text| text.is_some()) {
                return Ok(tree);
            }
        }
        Ok(pinned)
    }

    fn broken_at_start(&self, task: &Task, pinned: &[u8], error: Error) -> Error {
        let still_broken =
            self.worktree.read_file(FILE).is_ok_and(|now| now.as_deref() == Some(pinned));
        match task.origin {
            _ if still_broken => error,
            Origin::Branch { .. } => error.next("this is the policy of the base, which still holds: commit the correction there"),
            _ => error.next(format!(
                "this is the policy that the task started with; a person accepts the correction with \
                 `donegate waive {} {FILE} --reason \"…\"`",
                task.id.short()
            )),
        }
    }

    /// A branch that began before its target changed the advisor's own files would be judged by the old ones.
    pub(crate) async fn require_current_advisor(
        &self,
        task: &Task,
        context: &ReviewContext,
    ) -> Result<()> {
        let (Origin::Branch { target: Some(target), .. }, Some(start)) =
            (&task.origin, &task.start)
        else {
            return Ok(());
        };
        let (since, touched) =
            (self.trees.changes(&context.base, &start.policy).await?, context.paths());
        let mut stale = paths(&since);
        stale.retain(|path| context.policy.judges_with(path) && !touched.contains(path));
        if stale.is_empty() {
            return Ok(());
        }
        let stale = donegate_domain::text::list(stale, 3);
        Err(Error::refused(format!(
            "the advisor uses {stale}, which {target} has changed since this branch began"
        ))
        .next(format!("bring the branch up to date: `git merge {target}`")))
    }

    /// What only a person can clear: changes to protected files, and QA that is required but not configured.
    pub(crate) async fn referrals(
        &self,
        task: &Task,
        context: &ReviewContext,
    ) -> Result<Vec<Finding>> {
        let referral = |id: &str, rule: GateRule, problem: String, otherwise: &str| Finding {
            id: id.into(),
            fix: Some(format!(
                "{otherwise}, or a person accepts it with `donegate waive {} {} --reason \"…\"`",
                task.id.short(),
                donegate_domain::text::shell_word(id)
            )),
            ..Finding::of_gate(rule, problem)
        };
        let mut findings = Vec::new();
        let is_protected = |path: &str| self.policies.protects(&context.policy, path);
        if context.pinned_in.is_some() && context.paths().into_iter().any(is_protected) {
            // A person may have waived one protected file; other edits in that tree still need their own waiver.
            let since_policy = self.trees.changes(&context.trusted, &context.tree).await?;
            let protected = protected::awaiting_waiver(
                &context.changes,
                &since_policy,
                &context.tree,
                &task.requirements,
                is_protected,
            );
            let mut waiting = Vec::new();
            for path in protected {
                let trees = [&context.trusted, &context.tree];
                if !self.policies.is_harmless_change(&context.policy, path, trees).await? {
                    waiting.push(path);
                }
            }
            findings.extend(waiting.into_iter().map(|path| Finding {
                file: Some(path.into()),
                ..referral(
                    path,
                    GateRule::ProtectedFile,
                    format!("{path} is protected and has changed"),
                    "undo the change",
                )
            }));
        }
        if context.qa_required
            && !context.policy.checks.iter().any(|check| check.stage == Stage::Qa)
        {
            let problem =
                "this feature touches an interactive UI, and the policy has no QA check".into();
            findings.push(referral(
                "qa",
                GateRule::QaRequired,
                problem,
                "a person adds a check with `stage = \"qa\"`",
            ));
        }
        Ok(findings)
    }

    /// The files that are work since a start. What a pull or a switch of branch brought is none, nor is taking owed
    /// work back; owed work that has arrived is.
    pub(crate) async fn changed_since(&self, start: &Start, tree: &TreeId) -> Result<Vec<String>> {
        if start.tree == *tree {
            return Ok(Vec::new());
        }
        let base = self.commits.base_for(start).await?;
        let mut changed: BTreeSet<String> =
            self.paths_between(&base, tree).await?.into_iter().collect();
        if !self.owed.is_known_empty()? {
            let without_owed = self.owed.taken_out_of(&base).await?;
            if without_owed != base {
                changed = &changed
                    & &self.paths_between(&without_owed, tree).await?.into_iter().collect();
            }
            changed.extend(self.arrived(start, tree).await?.paths());
        }
        Ok(changed.into_iter().collect())
    }

    /// The owed work that the tree holds and the start did not.
    pub(crate) async fn arrived(&self, start: &Start, tree: &TreeId) -> Result<Owed> {
        Ok(self.owed.in_tree(tree).await?.without(&self.owed.in_tree(&start.tree).await?))
    }

    pub(crate) async fn paths_between(&self, from: &TreeId, to: &TreeId) -> Result<Vec<String>> {
        if from == to {
            return Ok(Vec::new());
        }
        Ok(self.trees.changes(from, to).await?.into_iter().map(|file| file.path).collect())
    }
}
