//! Changing the list of owed work, and making it again from the store where it is lost.

use donegate_domain::conversation::Phase;
use donegate_domain::owed::tasks::Settlement;
use donegate_domain::owed::{Owed, OwedWork};
use donegate_domain::task::{EventKind, NewTask, Origin, Status, Task};
use donegate_domain::{Result, TaskId, TreeId, scope};
use donegate_ports::{Bookmark, Order, Query};

use super::OwedList;

const BUCKET: &str = "owed";
const NAME: &str = "list";
/// Of a larger change, the other files are known by their ids alone.
const MAX_READ_FILES: usize = 1_000;
/// How many of the project's latest unfinished tasks a lost list is made from.
const RECOVERED_TASKS: usize = 64;

impl OwedList {
    /// Whether nothing at all is owed, as far as that is known without the store or git.
    pub fn is_known_empty(&self) -> Result<bool> {
        Ok(self.shared.local().get::<Owed>(BUCKET, NAME)?.is_none_or(|all| all.is_empty()))
    }

    pub(super) async fn all(&self) -> Result<Owed> {
        if let Some(all) = self.shared.local().get(BUCKET, NAME)? {
            return Ok(all);
        }
        let recovered = self.recover().await?;
        // A sandbox may refuse the write. Another process may also have written a newer list meanwhile.
        if let Ok(Some(_lock)) = self.shared.local().try_lock(BUCKET)
            && self.shared.local().get::<Owed>(BUCKET, NAME)?.is_none()
        {
            let _ = self.save(&recovered);
        }
        Ok(recovered)
    }

    pub async fn change(&self, change: impl FnOnce(&mut Owed)) -> Result<()> {
        let _lock = self.shared.local().lock(BUCKET).await?;
        let mut all = self.all().await?;
        change(&mut all);
        self.save(&all)
    }

    fn save(&self, all: &Owed) -> Result<()> {
        let trees = all.pieces().iter().flat_map(|work| [&work.base, &work.tree, &work.policy]);
        self.snapshots.hold(BUCKET, &trees.cloned().collect::<Vec<_>>())?;
        let in_place = all.in_place();
        self.snapshots.set_bookmark(
            Bookmark::Owed,
            in_place.pieces().iter().find_map(|work| work.began_on.clone()),
        )?;
        self.shared.local().put_lasting(BUCKET, NAME, all)
    }

    /// The task's change between two trees, in the paths that are `wanted`.
    pub async fn work(
        &self,
        task: &Task,
        base: &TreeId,
        tree: &TreeId,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<OwedWork> {
        let changes = self.trees.changes(base, tree).await?;
        let paths: Vec<String> = scope::paths(&changes)
            .into_iter()
            .filter(|path| wanted(path))
            .map(Into::into)
            .collect();
        let mut sides = [self.ids(base, &paths).await?, self.ids(tree, &paths).await?];
        for (files, tree) in sides.iter_mut().zip([base, tree]) {
            self.read_into(files, tree, &paths[..paths.len().min(MAX_READ_FILES)]).await?;
            self.snapshots.keep(tree).await?;
        }
        let mut work = OwedWork {
            task: task.id.clone(),
            policy: task.start.as_ref().map_or(base, |start| &start.policy).clone(),
            base: base.clone(),
            tree: tree.clone(),
            began_on: task.start.as_ref().and_then(|start| start.head.clone()),
            head: self.commits.head().await?.commit,
            files: OwedWork::files_between(&paths, &sides[0], &sides[1]),
            ..OwedWork::default()
        };
        work.is_pushed = !self.upstream_part(&work.clone().into()).await?.is_empty();
        Ok(work)
    }

    /// Notes a task's work as the worktree now has it, in place of its earlier attempts.
    pub async fn note(&self, work: OwedWork) -> Result<()> {
        let present = self.in_tree(&work.tree).await?;
        self.change(|all| all.note(work, &present)).await
    }

    /// Takes out the work that passed with `task`, and closes the unplanned tasks that it came from.
    pub async fn settle(&self, task: &Task, passed: &Owed) -> Result<()> {
        if self.is_known_empty()? {
            return Ok(());
        }
        for mut other in
            self.tasks_of(passed).await?.into_iter().filter(|other| other.id != task.id)
        {
            let closes = match &other.origin {
                Origin::Planned => false,
                Origin::Branch { .. } => true,
                // An agent that is still at work has its own request reviewed when it stops.
                Origin::Conversation { id } => {
                    self.conversations.get(id)?.is_none_or(|known| known.phase != Phase::Working)
                }
            };
            let settle = |other: &mut Task| {
                other.settle(
                    self.clock.now(),
                    Settlement::PassedWith { task: task.id.clone() },
                    closes,
                );
                Ok(())
            };
            self.tasks.update(&mut other, settle).await?;
        }
        self.change(|all| all.settle(passed)).await
    }

    /// Whether something was pushed during a turn that is still running. A script can push unseen by the hooks.
    pub(super) fn has_agent_pushed(&self) -> Result<bool> {
        let last_push = self.worktree.bearings().last_push;
        Ok(self.conversations.unended()?.iter().any(|turn| turn.bearings.last_push != last_push))
    }

    /// Before such a turn ends, so that its push is never taken for a person's merge.
    pub async fn note_unseen_push(&self) -> Result<()> {
        if self.is_known_empty()? || !self.has_agent_pushed()? {
            return Ok(());
        }
        let pushed = self.upstream_part(&self.all().await?).await?;
        self.change(|all| all.note_pushed(&pushed)).await
    }

    /// Takes out what a person has merged upstream, of the work that a tree holds.
    pub(super) async fn note_merged(&self, merged: &Owed, held: &Owed) -> Result<()> {
        let rest = held.without(merged);
        for mut task in
            self.tasks_of(merged).await?.into_iter().filter(|task| rest.of(&task.id).is_empty())
        {
            self.tasks
                .add_event(&mut task, self.clock.now(), EventKind::Settled(Settlement::Merged))
                .await?;
        }
        self.change(|all| *all = all.without(merged)).await
    }

    /// What this folder's tasks were last seen to owe.
    async fn recover(&self) -> Result<Owed> {
        let query = Query {
            project: self.policies.project().await.ok(),
            statuses: vec![Status::InProgress, Status::Dropped],
            order: Order::Recent,
            limit: Some(RECOVERED_TASKS),
            ..Query::default()
        };
        let worktree = self.worktree.id()?;
        let mut found = Vec::new();
        let summaries = self.store.query(&query).await?;
        for summary in summaries.iter().filter(|summary| summary.worktree.is_some()) {
            let task = self.tasks.load(&summary.id).await?;
            let is_ours = task
                .claim
                .as_ref()
                .is_some_and(|(id, place)| *id == worktree || *place == self.worktree.place());
            let Some((base, tree)) = task.unapproved_change().filter(|_| is_ours) else { continue };
            if self.snapshots.has(base).await? && self.snapshots.has(tree).await? {
                found.push(self.work(&task, base, tree, |_| true).await?);
            } else if let Some(commit) = task.start.as_ref().and_then(|start| start.head.as_ref())
                && found.is_empty()
                && let Ok(base) = self.commits.tree_of(commit.as_str()).await
            {
                // The kept trees are lost too, so all that has changed since the latest task's commit may be its work.
                found.push(
                    self.work(&task, &base, &self.snapshots.snapshot().await?, |_| true).await?,
                );
            }
        }
        if found.is_empty()
            && let Some(commit) = self.snapshots.bookmark(Bookmark::Owed)
            && let Ok(base) = self.commits.tree_of(commit.as_str()).await
        {
            // The store is lost too, so the work has no task and no words.
            let tree = self.snapshots.snapshot().await?;
            let unknown =
                Task::create(TaskId::new(tree.as_str()), self.clock.now(), NewTask::default());
            let work = self.work(&unknown, &base, &tree, |_| true).await?;
            found.push(OwedWork { began_on: Some(commit), ..work });
        }
        let mut all = Owed::default();
        found.into_iter().rev().for_each(|work| all.add(work));
        Ok(all)
    }
}
