//! Work that passes between worktrees: what a task leaves for its dependants, and a task that is taken over.

use std::collections::HashSet;
use std::sync::Arc;

use donegate_domain::scope::paths;
use donegate_domain::task::handover::{LARGEST_FILE, MOST_FILES, Trace, WorkFingerprint};
use donegate_domain::task::{Instruction, Start, Status, Task};
use donegate_domain::{Result, TreeId, project};
use donegate_ports::{
    ChangedFile, Clock, Commits, Head, Order, Query, Snapshots, Store, Trees, Worktree,
};

use crate::policies::Policies;
use crate::review::context::Contexts;
use crate::tasks::store::TaskStore;

/// How many of the project's latest finished tasks a branch's words are looked for in.
const RECENT_FINISHED: usize = 64;

/// A task's change, set against what is committed.
pub(crate) struct Change {
    pub base: TreeId,
    pub files: Vec<ChangedFile>,
    pub is_committed: bool,
    /// Uncommitted paths that are not the task's.
    pub strays: Vec<String>,
}

use_case! {
    /// Follows finished work from one worktree to another.
    pub(crate) struct Handover {
        contexts: Contexts,
        policies: Policies,
        tasks: TaskStore,
        store: Arc<dyn Store>,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        snapshots: Arc<dyn Snapshots>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Handover {
    pub(crate) async fn change_of(
        &self,
        task: &Task,
        tree: &TreeId,
        head: &Head,
    ) -> Result<Change> {
        let base =
            self.contexts.base_of(task, task.require_started_in(&self.worktree.id()?)?).await?;
        let files = self.trees.changes(&base, tree).await?;
        let uncommitted = match &head.commit {
            Some(commit) => {
                let changes =
                    self.trees.changes(&self.commits.tree_of(commit.as_str()).await?, tree).await?;
                paths(&changes).into_iter().map(str::to_owned).collect()
            }
            None => self.trees.list(tree, "").await?,
        };
        let own: HashSet<&str> = paths(&files).into_iter().collect();
        let (pending, strays): (Vec<String>, _) =
            uncommitted.into_iter().partition(|path| own.contains(path.as_str()));
        Ok(Change { base, is_committed: pending.is_empty(), strays, files })
    }

    pub(crate) async fn work_of(
        &self,
        task: &Task,
        tree: &TreeId,
        head: &Head,
    ) -> Result<WorkFingerprint> {
        self.fingerprint(&self.change_of(task, tree, head).await?, tree, head).await
    }

    pub(crate) async fn fingerprint(
        &self,
        change: &Change,
        tree: &TreeId,
        head: &Head,
    ) -> Result<WorkFingerprint> {
        let spacing = change.files.len().div_ceil(MOST_FILES).max(1);
        let sample: Vec<&ChangedFile> = change.files.iter().step_by(spacing).collect();
        let paths: Vec<String> = sample.iter().map(|file| file.path.clone()).collect();
        let before = self.trees.read(&change.base, &paths, LARGEST_FILE).await?;
        let after = self.trees.read(tree, &paths, LARGEST_FILE).await?;
        // A huge file, a submodule or a new mode leaves nothing to recognise.
        let readable =
            sample.into_iter().zip(before.iter().zip(&after)).filter(|(file, (before, after))| {
                before != after && after.is_some() == file.after.is_some()
            });
        let files = readable.map(|(file, (before, after))| {
            Trace::new(file.path.clone(), file.after.clone(), before.as_deref(), after.as_deref())
        });
        Ok(WorkFingerprint {
            committed: change.is_committed,
            branch: head.branch.clone(),
            files: files.collect(),
        })
    }

    /// Where a task that is taken over is measured from. Its abandoned work may have come along, even by a fetch, so
    /// everything since its start counts, except what other tasks have had approved here.
    pub(crate) async fn start_for_take_over(&self, earlier: Start) -> Result<Start> {
        let now = self.snapshots.pin(self.clock.now()).await?;
        let last_done = self.tasks.task_here(&[Status::Done], |_| true).await?;
        let approved = last_done.filter(|task| {
            task.summary().updated_at > earlier.at || task.finished_tree.as_ref() == Some(&now.tree)
        });
        let commit = match &earlier.head {
            Some(commit) if self.commits.has_merged(commit).await? => Some(commit),
            _ => now.head.as_ref(),
        };
        let tree = match (approved.and_then(|task| task.finished_tree.clone()), commit) {
            _ if now.tree == earlier.tree => earlier.tree,
            (Some(tree), _) if self.snapshots.has(&tree).await? => tree,
            (_, Some(commit)) => self.commits.tree_of(commit.as_str()).await?,
            (_, None) => now.tree.clone(),
        };
        self.snapshots.keep(&tree).await?;
        let policy =
            if self.snapshots.has(&earlier.policy).await? { earlier.policy } else { tree.clone() };
        Ok(Start { tree, policy, ..now })
    }

    /// Refuses, saying what to fetch, if the work of a dependency in the same project is not in this worktree.
    pub(crate) async fn require_dependency_work(&self, task: &Task) -> Result<()> {
        if task.after.is_empty() {
            return Ok(());
        }
        let tree = self.snapshots.snapshot().await?;
        for id in &task.after {
            let dependency = self.tasks.load(id).await?;
            if project::is_same(&dependency.project, &task.project)
                && !self.holds_work(&dependency, &tree).await?
            {
                return Err(dependency.not_here_for(task));
            }
        }
        Ok(())
    }

    /// What was asked in the finished tasks whose work `tree` holds and `base` does not, oldest first.
    pub(crate) async fn words_between(
        &self,
        base: &TreeId,
        tree: &TreeId,
    ) -> Result<Vec<Instruction>> {
        let query = Query {
            project: self.policies.project().await.ok(),
            statuses: vec![Status::Done],
            order: Order::Recent,
            limit: Some(RECENT_FINISHED),
            ..Query::default()
        };
        let finished = if base == tree { Vec::new() } else { self.store.query(&query).await? };
        let changes =
            if finished.is_empty() { Vec::new() } else { self.trees.changes(base, tree).await? };
        let changed: HashSet<&str> = paths(&changes).into_iter().collect();
        let mut asked = Vec::new();
        for summary in finished.iter().rev() {
            let task = self.tasks.load(&summary.id).await?;
            let Some((work, _)) = task.work() else { continue };
            let traces = || work.files.iter().filter(|trace| changed.contains(trace.path.as_str()));
            let paths: Vec<String> = traces().map(|trace| trace.path.clone()).collect();
            if paths.is_empty() {
                continue;
            }
            let before = self.trees.read(base, &paths, LARGEST_FILE).await?;
            let after = self.trees.read(tree, &paths, LARGEST_FILE).await?;
            let mut files = traces().zip(before).zip(after);
            if files.any(|((trace, before), after)| {
                trace.shows_in(after.as_deref()) && !trace.shows_in(before.as_deref())
            }) {
                let texts = task
                    .requirements
                    .words
                    .iter()
                    .map(|words| &words.text)
                    .chain(&task.requirements.stated_criteria);
                let remark =
                    format!("Asked in task {}, whose work is on this branch.", task.id.short());
                asked.extend(texts.map(|text| Instruction {
                    remark: Some(remark.clone()),
                    ..Instruction::new(text)
                }));
            }
        }
        Ok(asked)
    }

    async fn holds_work(&self, finished: &Task, tree: &TreeId) -> Result<bool> {
        let Some((work, head)) =
            finished.work().filter(|_| finished.finished_tree.as_ref() != Some(tree))
        else {
            return Ok(true);
        };
        if let Some(commit) = head.filter(|_| work.committed)
            && self.commits.has_merged(commit).await?
        {
            return Ok(true);
        }
        let paths: Vec<String> = work.files.iter().map(|trace| trace.path.clone()).collect();
        let files = self.trees.read(tree, &paths, LARGEST_FILE * 4).await?;
        // Where the work was done, later tasks may have rewritten it without a commit in between.
        let was_done_here = finished.is_claimed_by(&self.worktree.id()?);
        let (found, unseen): (Vec<_>, Vec<_>) =
            work.files.iter().zip(&files).partition(|(trace, file)| {
                trace.shows_in(file.as_deref())
                    || (was_done_here && !trace.is_undone_in(file.as_deref()))
            });
        let mut found = found.len();
        for (trace, _) in unseen {
            if let Some(content) = trace.content.as_ref().filter(|_| !work.is_shown_by(found)) {
                found += usize::from(self.commits.has_held(&trace.path, content).await?);
            }
        }
        Ok(work.is_shown_by(found))
    }
}
