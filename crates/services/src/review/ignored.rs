//! Source and data that were written into ignored paths during a task, which no snapshot holds.

use std::collections::BTreeSet;
use std::slice;
use std::sync::Arc;

use donegate_domain::conversation::Conversation;
use donegate_domain::review::{Confidence, Finding};
use donegate_domain::task::Task;
use donegate_domain::{Result, Timestamp, TreeId, ignored, text};
use donegate_ports::{FileOnDisk, Trees, Worktree};

use crate::conversations::Conversations;
use crate::local::Local;
use crate::owed::OwedList;
use crate::review::context::ReviewContext;

const BUCKET: &str = "ignored";
/// The ignored sources that a check has written.
const BUILT: &str = "built";
/// Each of these gets a finding of its own, and the rest share one.
const NAMED_FILES: usize = 20;
/// Data is often ignored because it is private, so only its name goes to the advisor.
const UNSHOWN_DATA: &str = "(data, which is not shown)";

use_case! {
    /// Finds source that a task wrote where git does not look.
    pub(crate) struct IgnoredWork {
        conversations: Conversations,
        local: Local,
        owed: OwedList,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl IgnoredWork {
    /// The ignored sources of a task's work on `tree`, those that an edit tool wrote first.
    pub(crate) async fn ignored_work(&self, task: &Task, tree: &TreeId) -> Result<Vec<FileOnDisk>> {
        let Some(start) = &task.start else { return Ok(Vec::new()) };
        // A branch's work is older than its task.
        let is_branch = task.origin.is_branch();
        let edited_since = if is_branch { Timestamp::MIN } else { start.at };
        let mut files = self.written(edited_since, start.at, tree).await?;
        let mut owed = self.owed_and_ignored(tree).await?;
        owed.retain(|file| files.iter().all(|written| written.path != file.path));
        files.extend(owed);
        for data in files.iter_mut().filter(|file| !ignored::is_source(&file.path)) {
            data.text = UNSHOWN_DATA.into();
        }
        Ok(files)
    }

    /// The ignored files that make a turn work although its tree shows none: those that it wrote and the project may
    /// load, and those of its own unapproved work.
    pub(crate) async fn hidden_work(
        &self,
        conversation: &Conversation,
        tree: &TreeId,
    ) -> Result<Vec<String>> {
        let mut files = Vec::new();
        if self.conversations.may_have_written(conversation)? {
            let since = conversation.start.at;
            let edited = self.edited(since, is_work)?;
            let mut written = self.written(since, since, tree).await?;
            // A build writes over the source that it generated earlier, and a turn that only builds is no work.
            written.retain(|file| file.created >= since || edited.contains(file));
            for group in groups(&written) {
                if self.may_be_loaded(group, tree).await? {
                    files.extend_from_slice(group);
                }
            }
        }
        if conversation.is_stored {
            files.extend(
                self.owed
                    .ignored_files(&self.owed.in_tree(tree).await?.of(&conversation.task_id())),
            );
        }
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    async fn owed_and_ignored(&self, tree: &TreeId) -> Result<Vec<FileOnDisk>> {
        Ok(self.owed.ignored_files(&self.owed.in_tree(tree).await?))
    }

    /// What edit tools wrote from `edited_since` on, then the source that anything but a build wrote from `since` on.
    async fn written(
        &self,
        edited_since: Timestamp,
        since: Timestamp,
        tree: &TreeId,
    ) -> Result<Vec<FileOnDisk>> {
        let mut files = Vec::new();
        for file in self.edited(edited_since, is_work)? {
            // Notes and scratch data are no work.
            if ignored::is_source(&file.path)
                || self.may_be_loaded(slice::from_ref(&file), tree).await?
            {
                files.push(file);
            }
        }
        let built = self.built()?;
        let mut others = self.worktree.ignored_sources(since);
        others.retain(|file| {
            !built.contains(&file.path) && files.iter().all(|edited| edited.path != file.path)
        });
        if !others.is_empty() {
            let project_files = self.trees.list(tree, "").await?;
            let project = ignored::Project::of(&project_files);
            files.extend(
                others.into_iter().filter(|file| !project.is_tool_output(&file.path, &file.text)),
            );
        }
        Ok(files)
    }

    /// The ignored sources that an agent's edit tool has named, and that were written since. It searches no folder.
    pub(crate) fn edited_ignored(&self, since: Timestamp) -> Result<Vec<FileOnDisk>> {
        self.edited(since, ignored::is_source)
    }

    fn edited(&self, since: Timestamp, is_wanted: fn(&str) -> bool) -> Result<Vec<FileOnDisk>> {
        let activities = self.conversations.activities()?;
        let edited: BTreeSet<&String> =
            activities.iter().flat_map(|activity| activity.files()).collect();
        let wanted: Vec<String> =
            edited.into_iter().filter(|path| is_wanted(path)).cloned().collect();
        Ok(self.worktree.ignored_among(&wanted, since))
    }

    /// Of those, the ones that the verdict on this tree does not cover.
    pub(crate) fn edited_after_verdict(
        &self,
        task: &Task,
        tree: &TreeId,
    ) -> Result<Vec<FileOnDisk>> {
        task.judgement(tree).map_or(Ok(Vec::new()), |verdict| self.edited_ignored(verdict.at))
    }

    /// Whether an edit tool has written ignored source or data since the verdict on this tree. It searches no folder.
    pub(crate) fn has_edits_after_verdict(&self, task: &Task, tree: &TreeId) -> Result<bool> {
        let Some(verdict) = task.judgement(tree) else { return Ok(false) };
        Ok(!self.edited(verdict.at, is_work)?.is_empty())
    }

    /// Whether ignored source was written after the verdict on this tree, which therefore does not cover it.
    pub(crate) async fn has_unjudged_ignored_work(
        &self,
        task: &Task,
        tree: &TreeId,
    ) -> Result<bool> {
        let Some(verdict) = task.judgement(tree) else { return Ok(false) };
        Ok(self.ignored_work(task, tree).await?.iter().any(|file| file.written > verdict.at))
    }

    /// Takes what the checks wrote, from `began` on, out of the case's ignored work: it is build output.
    pub(crate) async fn leave_out_built(
        &self,
        task: &Task,
        context: &mut ReviewContext,
        began: Timestamp,
    ) -> Result<()> {
        if self.note_built(began)? {
            context.ignored = self.ignored_work(task, &context.tree).await?;
            context.subject = crate::review::context::subject(
                task,
                &context.base,
                &context.tree,
                &context.policy,
                &context.ignored,
                &context.earlier,
            );
        }
        Ok(())
    }

    /// Takes the ignored source that was written from `since` on for build output. False if there is none.
    pub(crate) fn note_built(&self, since: Timestamp) -> Result<bool> {
        let written = self.worktree.ignored_sources(since);
        if written.is_empty() {
            return Ok(false);
        }
        let mut built = self.built()?;
        built.extend(written.into_iter().map(|file| file.path));
        self.local.put(BUCKET, BUILT, &built).map(|()| true)
    }

    fn built(&self) -> Result<BTreeSet<String>> {
        Ok(self.local.get(BUCKET, BUILT)?.unwrap_or_default())
    }

    async fn may_be_loaded(&self, files: &[FileOnDisk], tree: &TreeId) -> Result<bool> {
        let names = files.iter().map(|file| ignored::loading_name(&file.path).map(str::to_owned));
        let Some(names) = names.collect::<Option<Vec<String>>>() else { return Ok(true) };
        let users = self.trees.grep(tree, &names, &[]).await?;
        Ok(users.iter().any(|path| ignored::may_load_code(path)))
    }

    /// High for source that the project may load, and low for data or what looks like a scratch script.
    pub(crate) async fn ignored_findings(
        &self,
        context: &mut ReviewContext,
    ) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for group in groups(&context.ignored) {
            let is_loaded = self.may_be_loaded(group, &context.tree).await?;
            context.loads_ignored |= is_loaded;
            let is_code = group.iter().any(|file| ignored::is_source(&file.path));
            let confidence = if is_loaded && is_code { Confidence::High } else { Confidence::Low };
            let paths = text::list(group.iter().map(|file| &file.path), NAMED_FILES);
            let content: String =
                group.iter().map(|file| context.secrets.mask(&file.text)).collect();
            findings.push(Finding {
                file: Some(group[0].path.clone()),
                ..ignored::finding(&paths, &content, confidence)
            });
        }
        Ok(findings)
    }
}

fn is_work(path: &str) -> bool {
    ignored::is_source(path) || ignored::may_be_work(path)
}

fn groups(files: &[FileOnDisk]) -> Vec<&[FileOnDisk]> {
    let (named, rest) = files.split_at(files.len().min(NAMED_FILES));
    named.chunks(1).chain([rest]).filter(|group| !group.is_empty()).collect()
}
