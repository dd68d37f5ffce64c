//! Work that no review has seen: of an interrupted turn, a paused one, or one that left it on another branch.

use std::sync::Arc;

use donegate_domain::conversation::{Conversation, Phase};
use donegate_domain::task::{EventKind, Gate, Start, Task};
use donegate_domain::{Result, TreeId};
use donegate_ports::{Clock, Commits, Snapshots, Trees, Worktree};

use super::OwedList;
use crate::conversations::Conversations;
use crate::finder::TaskFinder;
use crate::policies::Policies;
use crate::review::context::Contexts;
use crate::tasks::store::TaskStore;

/// The conversation of a turn whose own id was lost.
const LOST: &str = "lost";

use_case! {
    /// Puts such work on the list of owed work.
    pub(crate) struct Unreviewed {
        contexts: Contexts,
        conversations: Conversations,
        finder: TaskFinder,
        owed: OwedList,
        policies: Policies,
        tasks: TaskStore,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        snapshots: Arc<dyn Snapshots>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Unreviewed {
    /// Notes that a stored task's change is owed, unless this tree has passed.
    pub async fn leave(&self, task: &mut Task, tree: &TreeId) -> Result<()> {
        let Ok(start) = task.require_started_in(&self.worktree.id()?) else { return Ok(()) };
        if task.gate(tree) == Gate::Passed {
            return Ok(());
        }
        let base = self.contexts.base_of(task, start).await?;
        let work = self.owed.work(task, &base, tree, |_| true).await?;
        let is_news = !work.files.is_empty()
            && task.unapproved_change().is_none_or(|(_, known)| known != tree);
        self.owed.note(work).await?;
        if is_news { self.log(task, &base, tree).await } else { Ok(()) }
    }

    async fn log(&self, task: &mut Task, base: &TreeId, tree: &TreeId) -> Result<()> {
        let left = EventKind::LeftUnreviewed { base: base.clone(), tree: tree.clone() };
        self.tasks.add_event(task, self.clock.now(), left).await
    }

    /// Notes the work of turns that no stop has ended, before anyone takes the tree on trust.
    pub async fn collect(&self, except: Option<&str>) -> Result<()> {
        if let Some(start) = self.start_of_lost_turn().await? {
            let mut lost = Conversation::new(LOST, start);
            lost.phase = Phase::NotDone;
            self.conversations.save(&lost)?;
            self.conversations.note_begun(&lost)?;
        }
        self.owed.note_unseen_push().await?;
        for mut conversation in self.conversations.unended()? {
            let is_skipped = self.conversations.is_skipped(&conversation)?;
            if except == Some(&conversation.id) && !is_skipped {
                continue;
            }
            let tree = self.snapshots.snapshot().await?;
            let known = conversation.clone();
            if is_skipped {
                self.skip(&mut conversation, &tree).await?;
            } else if self.snapshots.has(&conversation.start.tree).await? {
                self.leave_elsewhere(&mut conversation, &tree).await?;
                let changed = self.contexts.changed_since(&conversation.start, &tree).await?;
                if !changed.is_empty()
                    && !self.conversations.is_bystander(&conversation, &changed)?
                {
                    self.leave(&mut self.stored_task(&mut conversation).await?, &tree).await?;
                }
            }
            if conversation != known {
                self.conversations.save(&conversation)?;
            }
            self.conversations.note_ended(&conversation.id)?;
        }
        Ok(())
    }

    /// Where a turn began whose state was lost. On the default branch, nothing else tells its commits from older ones.
    pub async fn start_of_lost_turn(&self) -> Result<Option<Start>> {
        let Some(commit) = self.conversations.lost_turn()? else { return Ok(None) };
        let Ok(tree) = self.commits.tree_of(commit.as_str()).await else { return Ok(None) };
        let at = self.clock.now();
        Ok(Some(Start { policy: tree.clone(), tree, head: Some(commit), at, known: Vec::new() }))
    }

    /// The task that the conversation works on, in the store with all that the person has said.
    pub async fn stored_task(&self, conversation: &mut Conversation) -> Result<Task> {
        let planned = self.conversations.planned_task().await?.filter(|task| task.start.is_some());
        let mut task = match planned {
            Some(task) => task,
            None => self.conversations.own_task(conversation).await?,
        };
        if !task.status.is_closed() {
            self.finder.enter(conversation, &mut task).await?;
        }
        Ok(task)
    }

    /// Notes what the turn committed or stashed that the worktree does not hold. Gives the branches that have it.
    pub async fn leave_elsewhere(
        &self,
        conversation: &mut Conversation,
        tree: &TreeId,
    ) -> Result<Vec<String>> {
        let history = self.worktree.history_stamp();
        if conversation.bearings.history == history
            || conversation.bearings.tips.is_empty()
            || self.conversations.is_bystander(conversation, &[])?
        {
            return Ok(Vec::new());
        }
        let mut names = Vec::new();
        let turn = Start {
            known: conversation.bearings.tips.clone(),
            at: conversation.turn.began_at,
            ..conversation.start.clone()
        };
        for commits in self.commits.new_commits(&turn).await? {
            // What the start had was approved or the person's, and what the worktree has is reviewed there.
            let mut paths = self.contexts.paths_between(&commits.base, &commits.tree).await?;
            for known in [&conversation.start.tree, tree] {
                let ids = self
                    .trees
                    .ids(known, &paths)
                    .await?
                    .into_iter()
                    .zip(self.trees.ids(&commits.tree, &paths).await?);
                paths = paths
                    .into_iter()
                    .zip(ids)
                    .filter(|(_, (known, new))| known != new)
                    .map(|(path, _)| path)
                    .collect();
            }
            if paths.is_empty() {
                continue;
            }
            let mut task = self.stored_task(conversation).await?;
            let mut work = self
                .owed
                .work(&task, &commits.base, &commits.tree, |path| {
                    paths.binary_search_by(|one| one.as_str().cmp(path)).is_ok()
                })
                .await?;
            work.head = Some(commits.tip);
            let known = self.owed.in_tree(&commits.tree).await?;
            if known.pieces().iter().any(|known| known.tree == work.tree) {
                continue;
            }
            self.owed.change(|all| all.add(work)).await?;
            self.log(&mut task, &commits.base, &commits.tree).await?;
            // An earlier commit of what the worktree has gone on with is not somewhere else.
            if self.owed.in_tree(tree).await?.pieces().iter().all(|held| held.tree != commits.tree)
            {
                names.push(commits.name);
            }
        }
        conversation.bearings.history = history;
        Ok(names)
    }

    /// Logs a turn that a pause covers, and makes its work the person's. Gives the protected files, which stay owed.
    ///
    /// None if it changed nothing.
    pub async fn skip(
        &self,
        conversation: &mut Conversation,
        tree: &TreeId,
    ) -> Result<Option<Vec<String>>> {
        let from = conversation.turn.handed_over.clone();
        let files = self.contexts.paths_between(&from, tree).await?;
        if files.is_empty() {
            return Ok(None);
        }
        let has_earlier_work = conversation.is_stored || conversation.start.tree != from;
        let mut task = self.stored_task(conversation).await?;
        if conversation.paused_edits.is_empty() && from != conversation.start.tree {
            self.leave(&mut task, &from).await?;
        }
        self.tasks
            .add_event(&mut task, self.clock.now(), EventKind::Skipped { files: files.clone() })
            .await?;
        let protected = self.leave_protected(&mut task, &from, tree).await?;
        conversation.turn.end(self.clock.now(), tree.clone());
        if has_earlier_work || !conversation.owns(&task) {
            conversation
                .paused_edits
                .extend(files.into_iter().filter(|file| !protected.contains(file)));
            conversation.phase = if has_earlier_work { Phase::NotDone } else { Phase::Answered };
        } else {
            self.tasks
                .add_event(&mut task, self.clock.now(), EventKind::Dropped { reason: None })
                .await?;
            conversation.close(self.snapshots.pin(self.clock.now()).await?);
        }
        Ok(Some(protected))
    }

    /// Notes only the changes to protected files, which no pause and no new start makes a person's.
    pub async fn leave_protected(
        &self,
        task: &mut Task,
        base: &TreeId,
        tree: &TreeId,
    ) -> Result<Vec<String>> {
        let Ok(Some(policy)) = self.policies.in_tree(&self.owed.taken_out_of(base).await?).await
        else {
            return Ok(Vec::new());
        };
        let work =
            self.owed.work(task, base, tree, |path| self.policies.protects(&policy, path)).await?;
        let paths: Vec<String> = work.files.iter().map(|file| file.path.clone()).collect();
        if !paths.is_empty() {
            self.owed.change(|all| all.add(work)).await?;
            self.log(task, base, tree).await?;
        }
        Ok(paths)
    }
}
