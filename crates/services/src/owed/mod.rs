//! The repository's list of owed work, and which of it a tree holds. See `donegate_domain::owed` for the rules.

mod notes;
pub mod turns;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use donegate_domain::owed::{Files, Owed, OwedFile, Version};
use donegate_domain::task::{Origin, Task};
use donegate_domain::{Result, TaskId, Timestamp, TreeId, ignored};
use donegate_ports::{Clock, Commits, FileOnDisk, Snapshots, Store, Trees, Worktree};

use crate::conversations::Conversations;
use crate::local::Shared;
use crate::policies::Policies;
use crate::tasks::store::TaskStore;

/// A larger file is known by its id alone.
const MAX_TEXT_BYTES: usize = 1 << 20;

use_case! {
    /// Reads and changes the list, which all worktrees of the repository share.
    pub(crate) struct OwedList {
        conversations: Conversations,
        policies: Policies,
        shared: Shared,
        tasks: TaskStore,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        snapshots: Arc<dyn Snapshots>,
        store: Arc<dyn Store>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl OwedList {
    /// The owed work that a tree holds.
    pub async fn in_tree(&self, tree: &TreeId) -> Result<Owed> {
        let all = self.followed_into(tree).await?;
        let files = self.files_with_ignored(&all, tree).await?;
        self.still_owed(all.held_by(&files), &files).await
    }

    /// The owed work that a review of the change from `base` to `tree` covers.
    pub async fn under_review(&self, base: &TreeId, tree: &TreeId) -> Result<Owed> {
        let all = self.followed_into(tree).await?;
        let files = self.files_with_ignored(&all, tree).await?;
        self.still_owed(all.under_review(&self.files_of(&all, base).await?, &files), &files).await
    }

    /// The tree as it would be without the owed work that it holds, so that no start can take that work on trust.
    pub async fn taken_out_of(&self, tree: &TreeId) -> Result<TreeId> {
        let held = self.in_tree(tree).await?;
        let mut without = tree.clone();
        for (source, paths) in held.restorations() {
            let is_kept = self.snapshots.has(source).await?;
            let source = if is_kept {
                source.clone()
            } else {
                self.commits.branch_base(None, self.clock.now()).await?.start.tree
            };
            without = self.trees.with_files_of(&without, &source, &paths).await?;
        }
        Ok(without)
    }

    /// The tasks that this work belongs to, oldest first.
    pub async fn tasks_of(&self, owed: &Owed) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for id in owed.tasks() {
            // Another store may be in use by now. The work is then reviewed without its words.
            tasks.extend(self.tasks.try_load(id).await?);
        }
        Ok(tasks)
    }

    /// Leaves out the unplanned tasks whose work is settled, stashed, discarded or on another branch.
    pub async fn retain_here(&self, tasks: &mut Vec<Task>, tree: &TreeId) -> Result<()> {
        let is_unplanned = |task: &Task| task.origin != Origin::Planned && !task.status.is_closed();
        tasks.retain(|task| !(is_unplanned(task) && task.is_settled()));
        let ids: HashSet<TaskId> =
            tasks.iter().filter(|task| is_unplanned(task)).map(|task| task.id.clone()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let theirs = self.followed_into(tree).await?.only(|work, _| ids.contains(&work.task));
        let files = self.files_with_ignored(&theirs, tree).await?;
        let present = self.still_owed(theirs.held_by(&files), &files).await?;
        let rewritten = theirs.only(|_, file| id_in(&files, file) != file.before.as_ref());
        let head = self.commits.head().await?;
        tasks.retain(|task| {
            let is_on_its_branch =
                matches!(&task.origin, Origin::Branch { branch, .. } if *branch == head.branch);
            // Work that was rewritten where it stood is the same task's next attempt.
            let is_rewritten = rewritten
                .of(&task.id)
                .pieces()
                .iter()
                .any(|work| is_on_its_branch || work.head == head.commit);
            theirs.of(&task.id).is_empty() || !present.of(&task.id).is_empty() || is_rewritten
        });
        Ok(())
    }

    /// Whether the task has owed work, and this tree holds none of it.
    pub async fn is_elsewhere(&self, task: &TaskId, tree: &TreeId) -> Result<bool> {
        Ok(!self.all().await?.of(task).is_empty() && self.in_tree(tree).await?.of(task).is_empty())
    }

    /// Those of the work's files that are still on disk, where git has been told to ignore them.
    pub fn ignored_files(&self, owed: &Owed) -> Vec<FileOnDisk> {
        let mut paths = owed.only(|_, file| file.after.is_some()).paths();
        paths.retain(|path| ignored::may_be_work(path));
        self.worktree.ignored_among(&paths, Timestamp::MIN)
    }

    /// As `files_of`, for a tree of this worktree. A file that left it only by being ignored is as present as before.
    async fn files_with_ignored(&self, owed: &Owed, tree: &TreeId) -> Result<Files> {
        let mut files = self.files_of(owed, tree).await?;
        for file in self.ignored_files(&owed.only(|_, file| !files.contains_key(&file.path))) {
            files.insert(file.path, Version { id: String::new(), text: file.text.into() });
        }
        Ok(files)
    }

    /// The whole list, with the files that this tree has under other names.
    async fn followed_into(&self, tree: &TreeId) -> Result<Owed> {
        let mut all = self.all().await?;
        let in_place = all.in_place().only(|_, file| file.after.is_some());
        let present = self.ids(tree, &in_place.paths()).await?;
        for piece in in_place.only(|_, file| !present.contains_key(&file.path)).pieces() {
            if !self.snapshots.has(&piece.tree).await? {
                continue;
            }
            let changes = self.trees.changes(&piece.tree, tree).await?;
            let known = all.clone();
            all.follow(piece, &changes);
            if all != known {
                // A sandbox may refuse the write.
                let _ = self.change(|all| all.follow(piece, &changes)).await;
            }
        }
        Ok(all)
    }

    /// Without what only looks like the work, and without what a person has merged upstream.
    async fn still_owed(&self, mut held: Owed, files: &Files) -> Result<Owed> {
        if held.is_empty() {
            return Ok(held);
        }
        // On a branch from before a file existed, its absence is nobody's deletion.
        let head = self.commits.head().await?.commit;
        let mut forks = HashMap::new();
        for seen_on in
            held.pieces().iter().filter_map(|work| work.head.clone()).collect::<HashSet<_>>()
        {
            if head.as_ref() != Some(&seen_on)
                && let Some(fork) = self.commits.merge_base_of(seen_on.as_str(), "HEAD").await?
                && fork != seen_on
            {
                forks.insert(
                    Some(seen_on),
                    self.files_of(&held, &self.commits.tree_of(fork.as_str()).await?).await?,
                );
            }
        }
        held = held.only(|work, file| {
            forks.get(&work.head).is_none_or(|fork| id_in(fork, file) != id_in(files, file))
        });

        let merged = self.upstream_part(&held.only(|work, _| !work.is_pushed)).await?;
        if !merged.is_empty() {
            if self.has_agent_pushed()? {
                return Ok(held);
            }
            // A sandbox may refuse the write, and the work is merged all the same.
            let _ = self.note_merged(&merged, &held).await;
        }
        Ok(held.without(&merged))
    }

    async fn upstream_part(&self, owed: &Owed) -> Result<Owed> {
        let upstream = if owed.is_empty() { None } else { self.commits.upstream().await? };
        match upstream {
            Some(upstream) => Ok(owed.held_by(&self.files_of(owed, &upstream).await?)),
            None => Ok(Owed::default()),
        }
    }

    /// The files that this work is in. One that is exactly as the work found or left it is not read.
    async fn files_of(&self, owed: &Owed, tree: &TreeId) -> Result<Files> {
        let mut files = self.ids(tree, &owed.paths()).await?;
        let differing = owed.only(|_, file| {
            files
                .get(&file.path)
                .is_some_and(|now| ![&file.before, &file.after].contains(&&Some(now.id.clone())))
        });
        self.read_into(&mut files, tree, &differing.paths()).await?;
        Ok(files)
    }

    async fn ids(&self, tree: &TreeId, paths: &[String]) -> Result<Files> {
        let ids = if paths.is_empty() { Vec::new() } else { self.trees.ids(tree, paths).await? };
        let file = |(path, id): (&String, Option<String>)| {
            Some((path.clone(), Version { id: id?, text: Vec::new() }))
        };
        Ok(paths.iter().zip(ids).filter_map(file).collect())
    }

    async fn read_into(&self, files: &mut Files, tree: &TreeId, paths: &[String]) -> Result<()> {
        let texts = if paths.is_empty() {
            Vec::new()
        } else {
            self.trees.read(tree, paths, MAX_TEXT_BYTES).await?
        };
        for (path, text) in paths.iter().zip(texts) {
            files.entry(path.clone()).and_modify(|file| file.text = text.unwrap_or_default());
        }
        Ok(())
    }
}

fn id_in<'a>(files: &'a Files, file: &OwedFile) -> Option<&'a String> {
    files.get(&file.path).map(|version| &version.id)
}
