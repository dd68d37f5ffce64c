//! The main job: judge the worktree as it is now.

pub mod context;
mod failing_test;
pub mod ignored;
mod obstacle;
pub mod record;
pub mod verdicts;

use std::sync::Arc;

use donegate_domain::actor::{Action, Actor};
use donegate_domain::policy::{EVIDENCE, EXTERNAL};
use donegate_domain::review::{
    AdvisorRecord, Finding, GateReport, Judge, NextStep, Note, Opinion, Outcome, Reason, judge,
};
use donegate_domain::scan::ScanReport;
use donegate_domain::task::{Declared, Gate, Task, Waiver};
use donegate_domain::{Error, Result, Timestamp, TreeId, owed, text};
use donegate_ports::{Clock, Lock, Progress, Scanner, Snapshots, Step, Trees};
use futures_util::future::try_join;

use crate::advice::Advice;
use crate::checks::{CheckSuite, Checked};
use crate::conversations::Conversations;
use crate::finder::TaskFinder;
use crate::finder::branch::has_no_goal;
use crate::local::Local;
use crate::owed::OwedList;
use crate::owed::turns::Unreviewed;
use crate::review::context::{Contexts, ReviewContext};
use crate::review::ignored::IgnoredWork;
use crate::review::verdicts::Verdicts;
use crate::secrets::SecretFinder;
use crate::tasks::store::TaskStore;

#[derive(Clone, Debug, Default)]
pub struct ReviewRequest {
    pub task: Option<String>,
    /// With `goal`, only for work that has no task.
    pub base: Option<String>,
    pub goal: Option<String>,
    /// What the user calls the commit, where it is checked out only to be reviewed.
    pub head: Option<String>,
    /// What the author says was done.
    pub claim: Option<String>,
    pub declared: Declared,
}

/// What the gate saw for itself on one tree.
pub(crate) struct Evidence {
    pub context: ReviewContext,
    pub checked: Checked,
    /// Without the findings that a person waived.
    pub scan: ScanReport,
    pub began: Timestamp,
}

/// Who gave an opinion, once the rubric is applied to it.
pub(crate) struct Judged {
    pub judge: Judge,
    pub opinion: Opinion,
    pub advisor: Option<AdvisorRecord>,
    pub replayed: bool,
}

/// The evidence for a judgement, or the standing that made one needless or impossible.
pub(crate) enum Examined {
    Ready(Box<Evidence>),
    Settled(Box<GateReport>),
}

use_case! {
    /// Reviews a task, or records an outside review of it.
    pub struct Reviews {
        actor: Actor,
        advice: Advice,
        contexts: Contexts,
        conversations: Conversations,
        finder: TaskFinder,
        owed: OwedList,
        unreviewed: Unreviewed,
        ignored: IgnoredWork,
        local: Local,
        secrets: SecretFinder,
        suite: CheckSuite,
        tasks: TaskStore,
        verdicts: Verdicts,
        clock: Arc<dyn Clock>,
        progress: Arc<dyn Progress>,
        scanner: Arc<dyn Scanner>,
        snapshots: Arc<dyn Snapshots>,
        trees: Arc<dyn Trees>,
    }
}

impl Reviews {
    pub async fn review(&self, request: &ReviewRequest) -> Result<GateReport> {
        self.actor.may(Action::Review)?;
        self.collect_for(request).await?;
        let (mut task, claim, note) = self.finder.task_to_review(request, Action::Review).await?;
        self.finder.save_for_review(&mut task).await?;
        let mut report = self.review_task(task, claim.as_deref()).await?;
        report.notes.extend(note.map(Note::Stated));
        Ok(report)
    }

    /// The request that the advisor would get, after running the checks. Nothing is stored.
    pub async fn review_request(&self, request: &ReviewRequest) -> Result<String> {
        self.collect_for(request).await?;
        let (task, claim, _) = self.finder.task_to_review(request, Action::Review).await?;
        let context = self.contexts.of(&task, self.snapshots.snapshot().await?).await?;
        self.note_asked(&task, &context).await?;
        let evidence = self.gather(&task, context).await?;
        self.advice.render_request(&task, &evidence, claim.as_deref()).await
    }

    /// Notes the work of unended turns, other than the one that is about to be reviewed for itself.
    async fn collect_for(&self, request: &ReviewRequest) -> Result<()> {
        let is_of_branch =
            self.actor == Actor::Person && (request.base.is_some() || request.goal.is_some());
        let current = self.conversations.current()?.filter(|_| !is_of_branch);
        self.unreviewed.collect(current.as_ref().map(|current| current.id.as_str())).await
    }

    /// Runs the checks on a tree that a merge or a rebase made. None if they pass, since there is no work to approve.
    pub(crate) async fn check_merge(
        &self,
        task: &mut Task,
        tree: &TreeId,
    ) -> Result<Option<GateReport>> {
        let mut context = self.contexts.of(task, tree.clone()).await?;
        let start = task.start.as_ref().map_or(&context.base, |start| &start.tree);
        context.changes = self.trees.changes(start, tree).await?;
        let began = self.clock.now();
        let checked = self.suite.run_checks(task, &context).await?;
        let Some(opinion) = judge::by_checks(&checked.results, &[])? else { return Ok(None) };
        self.finder.save_for_review(task).await?;
        let evidence = Evidence { context, checked, scan: ScanReport::default(), began };
        let judged = Judged { judge: Judge::Checks, opinion, advisor: None, replayed: false };
        self.verdicts.conclude(task, &evidence, judged).await.map(Some)
    }

    /// Reviews a stored task that was started in this worktree.
    #[tracing::instrument(name = "review", skip_all, fields(task = task.id.short()))]
    pub async fn review_task(&self, mut task: Task, claim: Option<&str>) -> Result<GateReport> {
        let seen = task.last_judgement().cloned();
        let _lock = self.lock_task(&mut task).await?;
        let tree = self.snapshots.snapshot().await?;
        self.tasks.require_dependencies_done(&task).await?;
        let judged_meanwhile = task.last_judgement() != seen.as_ref()
            && task.judgement(&tree) == task.last_judgement();
        let is_approved = task.gate(&tree) == Gate::Passed
            && !self.ignored.has_unjudged_ignored_work(&task, &tree).await?
            && self.owed.in_tree(&tree).await?.is_empty();
        if judged_meanwhile || is_approved {
            let report = GateReport { replayed: true, ..GateReport::of(&task, Some(&tree)) };
            let unjudged = report.gate == Gate::Open && report.hold.is_none();
            return Ok(if unjudged {
                GateReport { outcome: Outcome::CouldNotJudge, ..report }
            } else {
                report
            });
        }
        let evidence = match self.examine(&mut task, tree, claim).await? {
            Examined::Ready(evidence) => evidence,
            Examined::Settled(report) => return Ok(*report),
        };
        match self.opinion(&task, &evidence, claim).await {
            Ok(Some(judged)) => self.verdicts.conclude(&mut task, &evidence, judged).await,
            Ok(None) => {
                self.note_asked(&task, &evidence.context).await?;
                self.verdicts.note_owed(&task, &evidence.context).await?;
                Ok(awaiting_reviewer(&task, &evidence))
            }
            Err(error) => self.verdicts.give_up(&mut task, &evidence, error, true).await,
        }
    }

    /// One review of a task runs at a time. The task is loaded again, since another may just have ended.
    pub(crate) async fn lock_task(&self, task: &mut Task) -> Result<Lock> {
        let name = format!("review {}", task.id);
        let lock = match self.local.try_lock(&name)? {
            Some(lock) => lock,
            None => {
                self.progress.step(Step::Waiting);
                self.local.lock(&name).await?
            }
        };
        *task = self.tasks.load(&task.id).await?;
        Ok(lock)
    }

    /// Everything before the advisor: holds, protected files, checks and the scan, on a tree that holds still.
    pub(crate) async fn examine(
        &self,
        task: &mut Task,
        mut tree: TreeId,
        claim: Option<&str>,
    ) -> Result<Examined> {
        let settled = |report| Ok(Examined::Settled(Box::new(report)));
        if task.hold.is_some() {
            return settled(GateReport::of(task, Some(&tree)));
        }
        let mut may_start_over = true;
        loop {
            let mut context = self.contexts.of(task, tree).await?;
            if let Some(blocker) = self.blocker(task, &context)? {
                self.verdicts.note_owed(task, &context).await?;
                return settled(GateReport::of(blocker, Some(&context.tree)));
            }
            let revision = task.revision;
            let inherit = |task: &mut Task| {
                task.inherit_waivers(self.clock.now(), &context.earlier);
                Ok(())
            };
            self.tasks.update(task, inherit).await?;
            if task.revision != revision {
                context = self.contexts.of(task, context.tree).await?;
            }
            self.contexts.require_current_advisor(task, &context).await?;
            let referrals = self.contexts.referrals(task, &context).await?;
            if !referrals.is_empty() {
                return settled(self.verdicts.refer(task, &context, referrals).await?);
            }
            let evidence = self.gather(task, context).await?;
            tree = self.snapshots.snapshot().await?;
            if tree != evidence.context.tree {
                if std::mem::take(&mut may_start_over) {
                    continue;
                }
                let files = self.files_changed(&evidence.context, &tree).await?;
                let error = Error::unavailable(format!("the tree keeps changing while the checks run: {files}"))
                    .next("add files that the checks write to .gitignore, or wait until the edits are finished");
                return settled(self.verdicts.give_up(task, &evidence, error, false).await?);
            }
            let rejection = judge::by_checks(&evidence.checked.results, &evidence.scan.findings)
                .map(|by_checks| by_checks.or_else(|| evidence.scan.conflict_rejection()));
            return match rejection {
                Ok(None) => Ok(Examined::Ready(Box::new(evidence))),
                Ok(Some(opinion)) => {
                    let advisor = self.failing_test_approval(task, &evidence, claim).await?;
                    let judged = Judged { judge: Judge::Checks, opinion, advisor, replayed: false };
                    settled(self.verdicts.conclude(task, &evidence, judged).await?)
                }
                Err(error) => settled(self.verdicts.give_up(task, &evidence, error, false).await?),
            };
        }
    }

    /// The earlier task whose hold, or whose rejection of this very tree, answers for this review too.
    fn blocker<'a>(&self, task: &Task, context: &'a ReviewContext) -> Result<Option<&'a Task>> {
        let heard_at = self.conversations.heard_at(task)?;
        let rejected = owed::tasks::rejected(&context.earlier, &context.tree, heard_at);
        Ok(owed::tasks::held(&context.earlier, heard_at)
            .or(rejected.filter(|_| self.actor != Actor::Person)))
    }

    pub(crate) async fn gather(&self, task: &Task, mut context: ReviewContext) -> Result<Evidence> {
        let began = self.clock.now();
        let scan =
            self.scanner.scan(self.trees.as_ref(), &context.base, &context.tree, &context.changes);
        let (checked, mut scan) = try_join(self.suite.run_checks(task, &context), scan).await?;
        let Checked { results, tests, fully_named } = &checked;
        let silenced = task.silenced_tests(results, tests, fully_named, &scan);
        scan.findings.splice(0..0, silenced);
        self.ignored.leave_out_built(task, &mut context, began).await?;
        scan.findings.extend(self.ignored.ignored_findings(&mut context).await?);
        scan.findings.sort_by_key(|finding| !finding.needs_ruling());
        crate::secrets::hide_in_scan(&mut scan, &context.secrets);
        scan.findings.retain(|finding| {
            !task.requirements.waives(&Waiver::Finding { finding: Box::new(finding.clone()) })
        });
        Finding::number(&mut scan.findings, 'F');
        Ok(Evidence { context, checked, scan, began })
    }

    /// The stored verdict, or a fresh one. None where an outside reviewer has yet to give it.
    async fn opinion(
        &self,
        task: &Task,
        evidence: &Evidence,
        claim: Option<&str>,
    ) -> Result<Option<Judged>> {
        if let Some(stored) = self.verdicts.stored_verdict(task, &evidence.context).await? {
            return Ok(Some(stored));
        }
        let Some(settings) = evidence.context.policy.advisor_for(evidence.context.tier) else {
            return Err(Error::unavailable("the policy names no advisor").next(
                "add one to donegate.toml: under [advisor], `kind = \"auto\"`, or `kind = \"evidence\"` to pass on checks alone",
            ));
        };
        match settings.kind.as_str() {
            EXTERNAL => Ok(None),
            EVIDENCE => {
                let advisor = AdvisorRecord::simulated(
                    "the policy chose checks and scan only, so no model read the change",
                );
                Ok(Some(Judged {
                    judge: Judge::Evidence,
                    opinion: evidence.alone()?,
                    advisor: Some(advisor),
                    replayed: false,
                }))
            }
            _ if evidence.context.changes.is_empty() && has_no_goal(task) => {
                Err(judge::nothing_to_judge())
            }
            _ => {
                let (opinion, advisor) =
                    self.advice.ask_advisor(settings, task, evidence, claim).await?;
                let tree = self.snapshots.snapshot().await?;
                if tree != evidence.context.tree {
                    let files = self.files_changed(&evidence.context, &tree).await?;
                    return Err(Error::unavailable(format!("the tree changed while the advisor read it, which voids its verdict: {files}"))
                        .next("review again once the edits are finished; an advisor must not write to the worktree"));
                }
                Ok(Some(Judged {
                    judge: Judge::Advisor,
                    opinion,
                    advisor: Some(advisor),
                    replayed: false,
                }))
            }
        }
    }

    pub(crate) async fn files_changed(
        &self,
        context: &ReviewContext,
        now: &TreeId,
    ) -> Result<String> {
        Ok(text::list(
            self.trees.changes(&context.tree, now).await?.iter().map(|file| &file.path),
            8,
        ))
    }
}

impl Evidence {
    /// What the checks and the scan say with no advisor.
    pub fn alone(&self) -> Result<Opinion> {
        let (checks, scan) = (&self.checked.results, &self.scan.findings);
        let is_prose = self.context.policy.needs_no_check_for(&self.context.checked_paths());
        let changed = self.context.changes.len() + usize::from(self.context.loads_ignored);
        let opinion = match is_prose && !checks.iter().any(|check| check.is_green()) {
            true => judge::by_scan(scan)?,
            false => judge::by_evidence(checks, scan, changed)?,
        };
        if opinion.verdict.approves() {
            self.scan.require_no_blind_spot()?;
        }
        Ok(opinion)
    }
}

fn awaiting_reviewer(task: &Task, evidence: &Evidence) -> GateReport {
    let agent = evidence.context.policy.advisor.as_ref().and_then(|advisor| advisor.agent.as_ref());
    let next = agent.cloned().map_or(NextStep::RecordReview, NextStep::SpawnReviewer);
    GateReport {
        verdict: None,
        outcome: Outcome::AwaitingReviewer,
        reason: Reason::AwaitingReviewer,
        next: Some(next),
        tier: Some(evidence.context.tier),
        findings: evidence.scan.findings.clone(),
        checks: evidence.checked.results.clone(),
        ..GateReport::of(task, Some(&evidence.context.tree))
    }
}
