//! The task that `review` makes for work that has none.

use donegate_domain::actor::Actor;
use donegate_domain::task::{
    EventKind, Gate, Instruction, NewTask, OnHold, Origin, Start, Status, Task,
};
use donegate_domain::{Digest, Error, Result, TaskId, TreeId, project, scope, text};
use donegate_ports::BranchBase;

use super::TaskFinder;
use crate::ReviewRequest;
use crate::policies::no_policy;

const NO_GOAL: &str = "No goal was stated. The change should be complete and correct for what it evidently sets out to do.";

/// Whether the task has only its change to go by.
pub(crate) fn has_no_goal(task: &Task) -> bool {
    task.requirements.words.iter().all(|words| words.text == NO_GOAL)
}

impl TaskFinder {
    /// The branch's task, not yet saved if it is new, and where a new one would start.
    ///
    /// An earlier one goes on until its work is approved and committed, so that committing hides nothing.
    pub(crate) async fn branch_task(&self, request: &ReviewRequest) -> Result<(Task, BranchBase)> {
        let target = request.base.as_deref();
        let now = self.clock.now();
        let base = self.commits.branch_base(target, now).await?;
        let branch = self.commits.head().await?.branch;
        let origin = Origin::Branch { branch: branch.clone(), target: target.map(str::to_owned) };
        let goal = request
            .goal
            .as_deref()
            .map(|goal| self.secrets.current().mask(goal.trim()))
            .filter(|goal| !goal.is_empty());
        let tree = self.snapshots.snapshot().await?;
        let mut earlier = self.tasks.recent(&[Status::InProgress]).await?;
        earlier.retain(|task| task.origin == origin);
        self.owed.retain_here(&mut earlier, &tree).await?;
        let earlier = match earlier.into_iter().next() {
            Some(task) => {
                self.continued(task, &base.start, target.is_some(), branch.is_some()).await?
            }
            None => None,
        };
        let asked = self.handover.words_between(&base.start.tree, &tree).await?;
        let mut task = match earlier {
            Some(task) => task,
            None => {
                let words = asked.first().cloned().or(goal.clone().map(Instruction::new));
                let name =
                    request.head.as_deref().or(branch.as_deref()).unwrap_or("a detached HEAD");
                let title = text::headline(goal.as_ref().unwrap_or(&format!("Work on {name}")));
                self.task_of_base(&base, origin, title, words, &tree).await?
            }
        };
        // A pull request is measured from its target as that is now, under the policy that is there.
        let trees = |start: &Start| (start.tree.clone(), start.policy.clone());
        if target.is_some() && task.start.as_ref().map(trees) != Some(trees(&base.start)) {
            let (worktree, place) = (self.worktree.id()?, self.worktree.place());
            task.push(now, EventKind::Started { worktree, place, start: base.start.clone() });
        }
        for words in asked {
            if !task.requirements.words.contains(&words) {
                task.instruct(now, words, OnHold::Keep)?;
            }
        }
        if let Some(goal) = goal {
            let words = Instruction::new(goal);
            // Later words supersede earlier ones, so they would buy a second roll on an easier task.
            if self.actor != Actor::Person
                && task.rounds > 0
                && task.requirements.words.iter().rfind(|said| said.remark.is_none())
                    != Some(&words)
            {
                return Err(Error::refused("an agent may not change the goal of rejected work")
                    .next(format!(
                        "fix the findings, then run `{}`",
                        task.review_target().command()
                    )));
            }
            task.instruct(now, words, OnHold::Keep)?;
        }
        Ok((task, base))
    }

    async fn continued(
        &self,
        mut task: Task,
        fresh: &Start,
        has_target: bool,
        on_branch: bool,
    ) -> Result<Option<Task>> {
        let Some(start) = task.start.clone() else { return Ok(None) };
        if has_target {
            // A detached HEAD may be another pull request by now.
            let same = on_branch
                && start.head == fresh.head
                && self.same_policy(&start.policy, &fresh.policy).await?;
            return Ok(same.then_some(task));
        }
        if start.tree == fresh.tree {
            return Ok(Some(task));
        }
        if !scope::goes_on(&task, fresh, &self.snapshots.snapshot().await?) {
            return Ok(None);
        }
        // The policy was committed after the task began. From now on it is pinned like any other.
        if self.policies.text_in(&start.policy).await?.is_none()
            && self.policies.text_in(&fresh.policy).await?.is_some()
        {
            let start = Start { policy: fresh.policy.clone(), ..start };
            let (worktree, place) = (self.worktree.id()?, self.worktree.place());
            task.push(self.clock.now(), EventKind::Started { worktree, place, start });
        }
        Ok(Some(task))
    }

    async fn same_policy(&self, one: &TreeId, other: &TreeId) -> Result<bool> {
        Ok(one == other
            || self.policies.text_in(one).await? == self.policies.text_in(other).await?)
    }

    /// The id comes from the base and the first commit on it, so a fresh clone finds the same task in a kept store.
    async fn task_of_base(
        &self,
        base: &BranchBase,
        origin: Origin,
        title: String,
        words: Option<Instruction>,
        tree: &TreeId,
    ) -> Result<Task> {
        let (now, worktree) = (self.clock.now(), self.worktree.id()?);
        let pinned = self.policies.text_in(&base.start.policy).await?;
        let project = match &pinned {
            Some(bytes) => {
                self.policies.project_of(self.policies.parse(bytes).ok().as_ref()).await?
            }
            None => {
                self.policies
                    .project_of(Some(&self.policies.current()?.ok_or_else(no_policy)?))
                    .await?
            }
        };
        let has_target = matches!(origin, Origin::Branch { target: Some(_), .. });
        let work = base.first_commit.as_ref().map_or(worktree.as_str(), |commit| commit.as_str());
        // A pull request stays one task when its target moves on, and whatever the clone's folder is called.
        let is_pull_request = has_target && base.first_commit.is_some();
        let footing = (!is_pull_request).then_some((project::name(&project), &base.start.tree));
        let mut identity = Digest::of_value(&(footing, Digest::of(&pinned), work, has_target));
        let mut task = loop {
            let id = TaskId::from(identity.clone());
            let Some(known) = self.tasks.try_load(&id).await? else {
                let words = words.unwrap_or_else(|| Instruction::new(NO_GOAL));
                break Task::create(
                    id,
                    now,
                    NewTask { project, title, words, origin, ..NewTask::default() },
                );
            };
            let mut known = vec![known];
            self.owed.retain_here(&mut known, tree).await?;
            match known.pop().filter(|task| !task.status.is_closed()) {
                Some(task) => break task,
                None => identity = Digest::of([identity.as_str()]),
            }
        };
        if !task.is_claimed_by(&worktree) {
            let start = task.start.clone().unwrap_or_else(|| base.start.clone());
            task.claim_for(now, worktree, self.worktree.place(), start)?;
        }
        Ok(task)
    }

    /// Finishes the branch's earlier task, whose approved work a newer task has left behind.
    pub(crate) async fn finish_superseded(&self, newer: &Task) -> Result<()> {
        let superseded = |task: &Task| {
            task.origin == newer.origin && task.id != newer.id && task.last_gate() == Gate::Passed
        };
        let Some(mut task) = self.tasks.task_here(&[Status::InProgress], superseded).await? else {
            return Ok(());
        };
        let (now, tree) = (self.clock.now(), task.last_tree().cloned().unwrap_or_default());
        task.finish(now, tree, None)?;
        self.tasks.try_save(&mut task).await.map(drop)
    }
}
