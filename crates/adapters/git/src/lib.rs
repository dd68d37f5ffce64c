//! The [`Worktree`], [`Snapshots`], [`Trees`] and [`Commits`] ports, on the `git` program.
//!
//! Nothing is written to the user's index, refs or objects. Snapshots go to a scratch object folder that is emptied
//! when it grows, and kept trees to packs that all worktrees share. Git knows of neither, so no `gc` or `push` sees them.

mod cli;
mod diff;
mod files;
mod history;
mod jobs;
mod litter;
mod memo;
mod object;
mod objects;
mod paths;
mod repository;
mod snapshot;
mod worktree;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use donegate_domain::conversation::Bearings;
use donegate_domain::task::Start;
use donegate_domain::{CommitId, Digest, Error, Result, Timestamp, TreeId, WorktreeId};
use donegate_fs::Kind;
use donegate_ports::{
    Bookmark, BranchBase, ChangedFile, Commits, FileOnDisk, FilePatch, Head, NewCommits,
    PolicyReader, Search, Snapshots, TemporaryFolder, Trees, Uncommitted, Worktree,
};

use crate::cli::Git;
use crate::history::{identity, provenance};
pub use crate::jobs::GitJobs;
use crate::litter::Litter;
use crate::memo::Memo;
use crate::objects::reader;
use crate::objects::scratch::Scratch;
use crate::repository::Repository;

const MAX_SCRIPT_BYTES: u64 = 1 << 20;
const MAX_READ_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub struct GitWorkspace {
    repository: Repository,
    scratch: Scratch,
    litter: Litter,
    reader: reader::Reader,
    comparisons: Memo<[String; 2], Vec<diff::Delta>>,
    moved_bases: Memo<history::base::Situation, TreeId>,
    merge_bases: Memo<[String; 2], CommitId>,
}

impl GitWorkspace {
    /// The worktree that holds this folder. It starts no process, and inherited `GIT_*` variables play no part.
    pub fn discover(folder: &Path) -> Result<Self> {
        let repository = Repository::discover(folder)?;
        Ok(Self {
            scratch: Scratch::new(&repository),
            litter: Litter::new(&repository),
            repository,
            reader: Default::default(),
            comparisons: Memo::default(),
            moved_bases: Memo::default(),
            merge_bases: Memo::default(),
        })
    }

    /// Lets snapshots leave out what the policy's `ignore` names.
    pub fn with_policy_reader(mut self, reader: Arc<dyn PolicyReader>) -> Self {
        self.litter.reader = Some(reader);
        self
    }

    /// For this worktree's own state. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.repository.state_dir()
    }

    /// For what all worktrees of the repository share. It may not exist yet.
    pub fn shared_dir(&self) -> PathBuf {
        self.repository.shared_dir()
    }

    /// For a linked worktree, the one that has the user's installed dependencies: its job's home, or the main one.
    pub fn main_worktree(&self) -> Option<PathBuf> {
        let Repository { git_dir, common_dir, .. } = &self.repository;
        let main =
            common_dir.parent().filter(|_| git_dir != common_dir && common_dir.ends_with(".git"));
        jobs::home_of(&self.repository).or(main.map(Path::to_owned))
    }

    /// The roots of the repository's other worktrees.
    pub fn other_worktrees(&self) -> Vec<PathBuf> {
        history::new_commits::other_worktrees(&self.repository)
    }

    /// Beside the state folder, not in it.
    fn bookmark_file(&self, bookmark: Bookmark) -> PathBuf {
        match bookmark {
            Bookmark::Owed => self.repository.common_dir.join("DONEGATE_OWED"),
            Bookmark::Turn => self.repository.git_dir.join("DONEGATE_TURN"),
        }
    }

    /// A git command that sees snapshots and kept trees, and writes only to the scratch folder.
    fn git(&self, line: &str) -> Result<Git> {
        self.scratch.git(&self.repository, line)
    }

    /// A snapshot borrows objects that `git gc` may prune. If reading fails, they are written again for one more try.
    async fn mending<Value, Attempt>(&self, attempt: impl Fn() -> Attempt) -> Result<Value>
    where
        Attempt: Future<Output = Result<Value>>,
    {
        match attempt().await {
            Err(error) if cli::lacks_object(&error) => {
                snapshot::take_afresh(self).await?;
                attempt().await
            }
            result => result,
        }
    }
}

#[async_trait]
impl Worktree for GitWorkspace {
    fn bearings(&self) -> Bearings {
        history::new_commits::bearings(&self.repository)
    }

    fn history_stamp(&self) -> String {
        history::new_commits::stamp(&self.repository)
    }

    fn narrow_search(&self, paths: Vec<String>, words: &[String]) -> Vec<String> {
        snapshot::words::narrow(&self.repository, &self.scratch, paths, words)
    }

    async fn restore_files(&self, source: &TreeId, paths: &[String], way_back: &str) -> Result<()> {
        self.revert(source, paths, way_back).await
    }

    fn root(&self) -> &Path {
        &self.repository.root
    }

    fn id(&self) -> Result<WorktreeId> {
        let path = self.state_dir().join("id");
        let read = || fs::read_to_string(&path).ok().filter(|id| !id.trim().is_empty());
        let id = read().or_else(|| {
            // Of two first runs one wins, and both read its id.
            let _ =
                donegate_fs::create(&path, uuid::Uuid::new_v4().simple().to_string().as_bytes());
            read()
        });
        // Where nothing can be written, nothing was started either.
        let id = id.unwrap_or_else(|| format!("{:.32}", Digest::of([self.place()])));
        Ok(WorktreeId::new(id.trim()))
    }

    fn place(&self) -> String {
        #[cfg(target_os = "macos")]
        let machine = rustix::system::uname().nodename().to_str().ok().map(str::to_owned);
        #[cfg(all(unix, not(target_os = "macos")))]
        let machine = fs::read_to_string("/proc/sys/kernel/hostname").ok();
        #[cfg(not(unix))]
        let machine = std::env::var("COMPUTERNAME").ok();
        match machine.or_else(|| std::env::var("HOSTNAME").ok()) {
            Some(machine) => format!("{}:{}", machine.trim(), self.root().display()),
            None => self.root().display().to_string(),
        }
    }

    fn name(&self) -> String {
        identity::name(&self.repository)
    }

    async fn marks(&self) -> Result<Vec<String>> {
        identity::marks(&self.repository).await
    }

    async fn uncommitted(&self) -> Result<Uncommitted> {
        let status = "status --porcelain -z --untracked-files=all --no-renames";
        let status = Git::as_user(&self.repository.root, status).env("GIT_OPTIONAL_LOCKS", "0");
        let mut files = Uncommitted::default();
        for entry in status.bytes().await?.split(|byte| *byte == 0) {
            let Some((state, path)) = entry.split_at_checked(3) else { continue };
            let kind = if state == b"?? " { &mut files.untracked } else { &mut files.edited };
            kind.insert(paths::to_text(path));
        }
        Ok(files)
    }

    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let path = paths::inside(self.root(), path)?;
        if path.metadata().is_ok_and(|file| file.len() > MAX_READ_BYTES) {
            let cause = format!("{} is over {} MiB", path.display(), MAX_READ_BYTES >> 20);
            return Err(Error::usage(cause).next("check that it is the right file"));
        }
        match fs::read(&path) {
            Err(cause) if files::is_absent(&cause) => Ok(None),
            read => read.map(Some).map_err(files::unreadable(&path)),
        }
    }

    fn read_script(&self, path: &str) -> Option<String> {
        let path = self.root().join(path);
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SCRIPT_BYTES)?;
        fs::read_to_string(path).ok()
    }

    async fn copy_with(
        &self,
        source: &TreeId,
        restored: &[String],
        command: &[String],
    ) -> Result<TemporaryFolder> {
        Ok(Box::new(self.copy_restoring(source, restored, command).await?))
    }

    fn credential_files(&self, search: Search) -> Vec<FileOnDisk> {
        let mut files = self.find_credential_files(search);
        // A job's worktree lacks the ignored files of its home, whose values its work may still quote.
        let home = jobs::home_of(&self.repository).and_then(|home| Self::discover(&home).ok());
        files.extend(home.iter().flat_map(|home| home.find_credential_files(Search::Quick)));
        files
    }

    fn ignored_sources(&self, since: Timestamp) -> Vec<FileOnDisk> {
        self.find_ignored_sources(since)
    }

    fn ignored_among(&self, paths: &[String], since: Timestamp) -> Vec<FileOnDisk> {
        self.select_ignored(paths, since)
    }

    fn write_file(&self, path: &str, text: &str) -> Result<()> {
        let path = paths::inside(self.root(), path)?;
        let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
        let real = existing.and_then(|part| repository::real_path(part).ok());
        if !real.is_some_and(|real| real.starts_with(self.root())) {
            let cause = format!("{} leads out of the worktree through a link", path.display());
            return Err(Error::usage(cause).next("replace the link with a real file or folder"));
        }
        donegate_fs::replace(&path, text.as_bytes(), Kind::Document)
            .map(drop)
            .map_err(files::unwritable(&path))
    }
}

#[async_trait]
impl Snapshots for GitWorkspace {
    async fn snapshot(&self) -> Result<TreeId> {
        snapshot::take(self).await
    }

    async fn pin(&self, at: Timestamp) -> Result<Start> {
        let head = self.repository.head().await?.commit;
        let tips = provenance::recent_tips(&self.repository, head.as_ref());
        let (known, tree) = tokio::try_join!(tips, self.snapshot())?;
        self.keep(&tree).await?;
        Ok(Start { policy: tree.clone(), tree, head, at, known })
    }

    async fn keep(&self, tree: &TreeId) -> Result<()> {
        self.mending(|| self.keep_tree(tree)).await
    }

    fn hold(&self, holder: &str, trees: &[TreeId]) -> Result<()> {
        self.hold_trees(holder, trees)
    }

    fn set_bookmark(&self, bookmark: Bookmark, commit: Option<CommitId>) -> Result<()> {
        let path = self.bookmark_file(bookmark);
        let written = match commit {
            _ if commit == self.bookmark(bookmark) => Ok(()),
            Some(commit) => {
                donegate_fs::replace(&path, commit.as_str().as_bytes(), donegate_fs::Kind::Cache)
                    .map(drop)
            }
            None => fs::remove_file(&path),
        };
        written.map_err(files::unwritable(&path))
    }

    fn bookmark(&self, bookmark: Bookmark) -> Option<CommitId> {
        fs::read_to_string(self.bookmark_file(bookmark)).ok().map(CommitId::new)
    }

    async fn has(&self, tree: &TreeId) -> Result<bool> {
        let Ok(tree) = object::checked(tree) else { return Ok(false) };
        Ok(self.resolve(&tree, "tree").await?.is_some())
    }
}

#[async_trait]
impl Trees for GitWorkspace {
    async fn ids(&self, tree: &TreeId, paths: &[String]) -> Result<Vec<Option<String>>> {
        let tree = object::checked(tree)?;
        let paths: Vec<Vec<u8>> = paths.iter().map(|path| paths::from_text(path)).collect();
        let found = self.mending(|| self.look_up(&tree, &paths)).await?;
        let id = |path| {
            found.get(path).filter(|file| file.mode != object::TREE).map(|file| file.id.to_string())
        };
        Ok(paths.iter().map(id).collect())
    }

    async fn with_files_of(
        &self,
        tree: &TreeId,
        source: &TreeId,
        paths: &[String],
    ) -> Result<TreeId> {
        let paths = paths.iter().map(|path| paths::from_text(path)).collect();
        self.restore(&object::checked(tree)?, &object::checked(source)?, paths)
            .await
            .map(TreeId::new)
    }

    async fn with_change(&self, onto: &TreeId, from: &TreeId, to: &TreeId) -> Result<TreeId> {
        self.replay(&object::checked(from)?, &object::checked(to)?, &object::checked(onto)?)
            .await
            .map(TreeId::new)
    }

    async fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<ChangedFile>> {
        self.mending(|| self.changed_files(from, to)).await
    }

    async fn patches(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FilePatch>> {
        self.mending(|| self.file_patches(from, to)).await
    }

    async fn read(
        &self,
        tree: &TreeId,
        paths: &[String],
        max_bytes: usize,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        self.mending(|| self.read_paths(tree, paths, max_bytes)).await
    }

    async fn list(&self, tree: &TreeId, folder: &str) -> Result<Vec<String>> {
        self.mending(|| self.list_folder(tree, folder)).await
    }

    async fn grep(&self, tree: &TreeId, words: &[String], globs: &[String]) -> Result<Vec<String>> {
        self.mending(|| self.search(tree, words, globs)).await
    }
}

#[async_trait]
impl Commits for GitWorkspace {
    async fn upstream(&self) -> Result<Option<TreeId>> {
        let Some(tip) = self.repository.remote_default().await? else { return Ok(None) };
        Ok(self.resolve(&tip, "tree").await?.map(TreeId::new))
    }

    async fn new_commits(&self, start: &Start) -> Result<Vec<NewCommits>> {
        self.commits_made_since(start).await
    }

    async fn has_combined(&self, start: &Start) -> Result<bool> {
        let Some(head) = self.head().await?.commit else { return Ok(false) };
        let is_merging = !history::provenance::merging(&self.repository).is_empty();
        Ok(is_merging || !self.own_commits(start, head.as_str()).await?.is_empty())
    }

    async fn head(&self) -> Result<Head> {
        self.repository.head().await
    }

    async fn tree_of(&self, revision: &str) -> Result<TreeId> {
        match self.resolve(revision, "tree").await? {
            Some(tree) => Ok(TreeId::new(tree)),
            None => Err(self.unknown_revision(revision)),
        }
    }

    async fn merge_base_of(&self, one: &str, other: &str) -> Result<Option<CommitId>> {
        let head = self.head().await?.commit.filter(|_| other == "HEAD");
        let pair = [one, head.as_ref().map_or(other, CommitId::as_str)].map(str::to_owned);
        if let Some(known) = self.merge_bases.get(&pair) {
            return Ok(Some(known));
        }
        let git = self.repository.git("merge-base --end-of-options").args(&pair);
        // git fails alike for a tree and for an unknown name; resolving the name tells them apart.
        let base = git.answer().await.unwrap_or_default().map(CommitId::new);
        // A branch's name may mean another commit next time.
        let is_lasting = pair.iter().all(|revision| object::Oid::parse(revision).is_some());
        Ok(base.map(|base| if is_lasting { self.merge_bases.put(pair, base) } else { base }))
    }

    async fn branch_base<'a>(&self, target: Option<&'a str>, at: Timestamp) -> Result<BranchBase> {
        self.with_local_policy(self.find_branch_base(target, at).await?).await
    }

    async fn base_for(&self, start: &Start) -> Result<TreeId> {
        self.mark_used(&start.tree);
        let base = self.moved_base(start).await?;
        // When unsure, the change stays in the task's work.
        Ok(self.without_left_out(start, &base).await.unwrap_or(base))
    }

    async fn commit_all(&self, message: &str, except: &[String]) -> Result<Option<CommitId>> {
        self.commit_except(message, except).await
    }

    async fn has_held(&self, path: &str, content: &str) -> Result<bool> {
        let Some(content) = object::Oid::parse(content) else { return Ok(false) };
        let log = self.repository.git("log -1 --full-history -m --no-patch --format=%H HEAD");
        let log = log.arg(format!("--find-object={content}")).paths([paths::from_text(path)]);
        Ok(log.answer().await?.is_some_and(|commit| !commit.is_empty()))
    }

    async fn has_merged(&self, commit: &CommitId) -> Result<bool> {
        let Ok(commit) = object::checked(commit) else { return Ok(false) };
        self.is_ancestor(&commit, "HEAD").await
    }
}
