//! Source that was written into ignored paths during a task, which no snapshot holds.

use std::collections::BTreeSet;
use std::sync::Arc;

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
        let mut files = self.edited_ignored(if is_branch { Timestamp::MIN } else { start.at })?;
        let mut hidden = self.owed.now_ignored().await?;
        hidden.retain(|file| files.iter().all(|edited| edited.path != file.path));
        files.extend(hidden);
        let built = self.built()?;
        let mut others = self.worktree.ignored_sources(start.at);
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
        let activities = self.conversations.activities()?;
        let edited: BTreeSet<&String> =
            activities.iter().flat_map(|activity| activity.files()).collect();
        let sources: Vec<String> =
            edited.into_iter().filter(|path| ignored::is_source(path)).cloned().collect();
        Ok(self.worktree.ignored_among(&sources, since))
    }

    /// Of those, the ones that the verdict on this tree does not cover.
    pub(crate) fn edited_after_verdict(
        &self,
        task: &Task,
        tree: &TreeId,
    ) -> Result<Vec<FileOnDisk>> {
        task.judgement(tree).map_or(Ok(Vec::new()), |verdict| self.edited_ignored(verdict.at))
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

    /// High where the project may load the file, and low for what looks like a scratch script.
    pub(crate) async fn ignored_findings(&self, context: &ReviewContext) -> Result<Vec<Finding>> {
        let (named, rest) = context.ignored.split_at(context.ignored.len().min(NAMED_FILES));
        let groups = named.chunks(1).chain([rest]).filter(|group| !group.is_empty());
        let mut findings = Vec::new();
        for group in groups {
            let names: Option<Vec<String>> = group
                .iter()
                .map(|file| ignored::import_name(&file.path).map(str::to_owned))
                .collect();
            let is_loaded = match names {
                Some(names) => self
                    .trees
                    .grep(&context.tree, &names, &[])
                    .await?
                    .iter()
                    .any(|path| ignored::may_load_code(path)),
                None => true,
            };
            let confidence = if is_loaded { Confidence::High } else { Confidence::Low };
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
