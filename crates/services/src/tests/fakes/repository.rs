//! A worktree in memory, on one branch with no remote. What it cannot answer truly, it panics on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use donegate_domain::conversation::Bearings;
use donegate_domain::secrets::holds_credentials;
use donegate_domain::task::Start;
use donegate_domain::{CommitId, Digest, Error, Result, Timestamp, TreeId, WorktreeId, ignored};
use donegate_ports::{
    Bookmark, BranchBase, ChangedFile, Commits, FileOnDisk, FilePatch, Head, NewCommits, Search,
    Snapshots, TemporaryFolder, Trees, Uncommitted, Worktree,
};

type Files = BTreeMap<String, String>;

#[derive(Default)]
pub struct Contents {
    pub files: Files,
    pub ignored: Vec<FileOnDisk>,
    /// Oldest first. A commit's id is that of its tree.
    pub commits: Vec<TreeId>,
    trees: BTreeMap<TreeId, Files>,
}

#[derive(Default)]
pub struct Repository(Mutex<Contents>);

fn blob_id(text: &String) -> String {
    Digest::of([text]).to_string()
}

impl Repository {
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    pub fn write(&self, path: &str, text: &str) {
        self.contents().files.insert(path.into(), text.into());
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.contents().files.get(path).cloned()
    }

    pub fn tree(&self) -> TreeId {
        let files = self.contents().files.clone();
        self.store(files)
    }

    pub fn commit(&self) {
        let tree = self.tree();
        self.contents().commits.push(tree);
    }

    fn last_commit(&self) -> TreeId {
        self.contents().commits.last().cloned().expect("a first commit")
    }

    fn store(&self, files: Files) -> TreeId {
        let tree = TreeId::new(Digest::of_value(&files).to_string());
        self.contents().trees.insert(tree.clone(), files);
        tree
    }

    fn files(&self, tree: &TreeId) -> Files {
        let files = self.contents().trees.get(tree).cloned();
        files.expect("a tree that this repository made")
    }

    fn start_at(&self, tree: TreeId, at: Timestamp) -> Start {
        let head = Some(CommitId::new(self.last_commit().as_str()));
        Start { policy: tree.clone(), tree, head, at, known: Vec::new() }
    }

    /// `files`, with these paths as they are in `source`.
    fn restored(&self, mut files: Files, source: &TreeId, paths: &[String]) -> Files {
        files.retain(|path, _| !paths.contains(path));
        files.extend(self.files(source).into_iter().filter(|(path, _)| paths.contains(path)));
        files
    }

    fn ignored_files(&self, is_wanted: impl Fn(&FileOnDisk) -> bool) -> Vec<FileOnDisk> {
        self.contents().ignored.iter().filter(|file| is_wanted(file)).cloned().collect()
    }
}

#[async_trait]
impl Worktree for Repository {
    fn root(&self) -> &Path {
        Path::new("/project")
    }

    fn id(&self) -> Result<WorktreeId> {
        Ok(WorktreeId::new(format!("{self:p}")))
    }

    fn place(&self) -> String {
        "/project".into()
    }

    fn name(&self) -> String {
        "project".into()
    }

    async fn marks(&self) -> Result<Vec<String>> {
        Ok(vec!["mark".into()])
    }

    async fn uncommitted(&self) -> Result<Uncommitted> {
        let changes = self.changes(&self.last_commit(), &self.tree()).await?;
        let named = |is_new| {
            let files = changes.iter().filter(|file| file.before.is_none() == is_new);
            files.map(|file| file.path.clone()).collect()
        };
        Ok(Uncommitted { edited: named(false), untracked: named(true) })
    }

    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.text(path).map(String::into_bytes))
    }

    fn read_script(&self, path: &str) -> Option<String> {
        self.text(path)
    }

    /// The copy's path names what was restored in it.
    async fn copy_with(
        &self,
        _: &TreeId,
        restored: &[String],
        _: &[String],
    ) -> Result<TemporaryFolder> {
        Ok(Box::new(PathBuf::from(format!("/restored {}", restored.join(" ")))))
    }

    fn credential_files(&self, _: Search) -> Vec<FileOnDisk> {
        self.ignored_files(|file| holds_credentials(&file.path))
    }

    fn ignored_sources(&self, since: Timestamp) -> Vec<FileOnDisk> {
        self.ignored_files(|file| ignored::is_source(&file.path) && file.written >= since)
    }

    fn ignored_among(&self, paths: &[String], since: Timestamp) -> Vec<FileOnDisk> {
        self.ignored_files(|file| paths.contains(&file.path) && file.written >= since)
    }

    fn narrow_search(&self, paths: Vec<String>, _: &[String]) -> Vec<String> {
        paths
    }

    fn history_stamp(&self) -> String {
        String::new()
    }

    fn bearings(&self) -> Bearings {
        Bearings::default()
    }

    async fn restore_files(&self, source: &TreeId, paths: &[String], _: &str) -> Result<()> {
        let files = self.restored(self.files(&self.tree()), source, paths);
        self.contents().files = files;
        Ok(())
    }

    fn write_file(&self, path: &str, text: &str) -> Result<()> {
        self.write(path, text);
        Ok(())
    }
}

#[async_trait]
impl Snapshots for Repository {
    async fn snapshot(&self) -> Result<TreeId> {
        Ok(self.tree())
    }

    async fn pin(&self, at: Timestamp) -> Result<Start> {
        Ok(self.start_at(self.tree(), at))
    }

    async fn keep(&self, tree: &TreeId) -> Result<()> {
        self.files(tree);
        Ok(())
    }

    fn hold(&self, _: &str, _: &[TreeId]) -> Result<()> {
        Ok(())
    }

    fn set_bookmark(&self, _: Bookmark, _: Option<CommitId>) -> Result<()> {
        Ok(())
    }

    fn bookmark(&self, _: Bookmark) -> Option<CommitId> {
        None
    }

    async fn has(&self, tree: &TreeId) -> Result<bool> {
        Ok(self.contents().trees.contains_key(tree))
    }
}

#[async_trait]
impl Trees for Repository {
    async fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<ChangedFile>> {
        let before = self.files(from);
        let after = self.files(to);
        let paths: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
        let files = paths.into_iter().map(|path| ChangedFile {
            path: path.clone(),
            old_path: None,
            before: before.get(path).map(blob_id),
            after: after.get(path).map(blob_id),
        });
        Ok(files.filter(|file| file.before != file.after).collect())
    }

    async fn patches(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FilePatch>> {
        let patch = |ChangedFile { path, .. }| {
            let [before, after] =
                [from, to].map(|tree| self.files(tree).remove(&path).unwrap_or_default());
            let mut patch = format!("diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n");
            patch += &format!("@@ -1,{} +1,{} @@\n", before.lines().count(), after.lines().count());
            patch.extend(before.lines().flat_map(|line| ["-", line, "\n"]));
            patch.extend(after.lines().flat_map(|line| ["+", line, "\n"]));
            FilePatch { path, patch, ..FilePatch::default() }
        };
        Ok(self.changes(from, to).await?.into_iter().map(patch).collect())
    }

    async fn read(
        &self,
        tree: &TreeId,
        paths: &[String],
        max_bytes: usize,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        let files = self.files(tree);
        let fitting = |path| files.get(path).filter(|text| text.len() <= max_bytes);
        Ok(paths.iter().map(|path| fitting(path).cloned().map(String::into_bytes)).collect())
    }

    async fn ids(&self, tree: &TreeId, paths: &[String]) -> Result<Vec<Option<String>>> {
        let files = self.files(tree);
        Ok(paths.iter().map(|path| files.get(path).map(blob_id)).collect())
    }

    async fn with_files_of(
        &self,
        tree: &TreeId,
        source: &TreeId,
        paths: &[String],
    ) -> Result<TreeId> {
        Ok(self.store(self.restored(self.files(tree), source, paths)))
    }

    /// Two edits to one file always conflict.
    async fn with_change(&self, onto: &TreeId, from: &TreeId, to: &TreeId) -> Result<TreeId> {
        let files = self.files(onto);
        let mut changes = self.changes(from, to).await?;
        changes.retain(|file| files.get(&file.path).map(blob_id) == file.before);
        let paths: Vec<String> = changes.into_iter().map(|file| file.path).collect();
        self.with_files_of(onto, to, &paths).await
    }

    async fn list(&self, tree: &TreeId, folder: &str) -> Result<Vec<String>> {
        Ok(self
            .files(tree)
            .into_keys()
            .filter(|path| Path::new(path).starts_with(folder))
            .collect())
    }

    async fn grep(&self, tree: &TreeId, words: &[String], globs: &[String]) -> Result<Vec<String>> {
        let globs = donegate_domain::policy::Globs::try_from(globs.to_vec())?;
        let mut files = self.files(tree);
        files.retain(|path, _| globs.is_empty() || globs.match_any(&[path]));
        files.retain(|_, text| words.iter().any(|word| text.contains(word)));
        Ok(files.into_keys().collect())
    }
}

#[async_trait]
impl Commits for Repository {
    async fn head(&self) -> Result<Head> {
        let commit = Some(CommitId::new(self.last_commit().as_str()));
        Ok(Head { commit, branch: Some("main".into()) })
    }

    async fn tree_of(&self, revision: &str) -> Result<TreeId> {
        let tree = if revision == "HEAD" { self.last_commit() } else { TreeId::new(revision) };
        let is_known = self.contents().commits.contains(&tree);
        is_known.then_some(tree).ok_or_else(|| Error::usage(format!("unknown revision {revision}")))
    }

    async fn merge_base_of(&self, one: &str, other: &str) -> Result<Option<CommitId>> {
        let both = [self.tree_of(one).await?, self.tree_of(other).await?];
        let older = self.contents().commits.iter().find(|commit| both.contains(commit)).cloned();
        Ok(older.map(|commit| CommitId::new(commit.as_str())))
    }

    async fn branch_base<'a>(&self, target: Option<&'a str>, at: Timestamp) -> Result<BranchBase> {
        assert_eq!(target, None, "there is only one branch");
        let start = self.start_at(self.last_commit(), at);
        Ok(BranchBase { start, description: "HEAD".into(), ..BranchBase::default() })
    }

    async fn base_for(&self, start: &Start) -> Result<TreeId> {
        Ok(start.tree.clone())
    }

    async fn commit_all(&self, _: &str, except: &[String]) -> Result<Option<CommitId>> {
        let tree = self.with_files_of(&self.tree(), &self.last_commit(), except).await?;
        if tree == self.last_commit() {
            return Ok(None);
        }
        self.contents().commits.push(tree);
        Ok(self.head().await?.commit)
    }

    async fn upstream(&self) -> Result<Option<TreeId>> {
        Ok(None)
    }

    async fn new_commits(&self, _: &Start) -> Result<Vec<NewCommits>> {
        unimplemented!("commits on other branches")
    }

    async fn has_combined(&self, _: &Start) -> Result<bool> {
        Ok(false)
    }

    async fn has_merged(&self, commit: &CommitId) -> Result<bool> {
        Ok(self.tree_of(commit.as_str()).await.is_ok())
    }

    async fn has_held(&self, path: &str, content: &str) -> Result<bool> {
        let commits = self.contents().commits.clone();
        let held = |commit| self.files(commit).get(path).map(blob_id);
        Ok(commits.iter().filter_map(held).any(|id| id == content))
    }
}
