use std::collections::BTreeSet;
use std::path::Path;

use async_trait::async_trait;
use donegate_domain::conversation::Bearings;
pub use donegate_domain::scope::ChangedFile;
use donegate_domain::task::Start;
use donegate_domain::{CommitId, Result, Timestamp, TreeId, WorktreeId};

/// What is checked out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// None before the first commit.
    pub commit: Option<CommitId>,
    /// None when detached.
    pub branch: Option<String>,
}

/// Where work that has no task of its own began.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BranchBase {
    /// The start for that work.
    pub start: Start,
    /// For people: "the merge base with main", "HEAD".
    pub description: String,
    /// The oldest commit between the base and HEAD.
    pub first_commit: Option<CommitId>,
    /// The messages of the newest commits between the base and HEAD, oldest first.
    pub messages: Vec<String>,
}

/// One file's part of a change, as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FilePatch {
    /// As in `ChangedFile`.
    pub path: String,
    /// The whole unified diff of this file, headers included.
    pub patch: String,
    /// The content is not text, so `patch` has only headers.
    pub binary: bool,
    /// `patch` is a sentence that stands in for the diff.
    pub withheld: bool,
}

/// The files that `git status` would name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uncommitted {
    /// Tracked files that differ from HEAD.
    pub edited: BTreeSet<String>,
    /// Files that are neither tracked nor ignored.
    pub untracked: BTreeSet<String>,
}

/// Commits or a stash that were made in this repository since a pin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewCommits {
    /// The branch that has them, or `stash`.
    pub name: String,
    /// The last of them.
    pub tip: CommitId,
    /// The tree before the first of them.
    pub base: TreeId,
    /// The tree of the last.
    pub tree: TreeId,
}

/// A folder that is removed when this is dropped.
pub type TemporaryFolder = Box<dyn AsRef<Path> + Send + Sync>;

/// A regular file of at most 1 MiB, as it is in the worktree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileOnDisk {
    /// Relative to the root, with `/`.
    pub path: String,
    /// Its content.
    pub text: String,
    /// When it was last written.
    pub written: Timestamp,
    /// When it was made. Where the system does not say, when it was last written.
    pub created: Timestamp,
}

/// How far to look into ignored folders. Those of dependencies, caches and build output are never entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    /// A few hundred names in each.
    Quick,
    /// Deeper than `Quick`, for a review.
    Thorough,
}

/// A commit that is remembered in case all other local state is lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bookmark {
    /// Where the repository's oldest owed work began.
    Owed,
    /// Where this worktree's oldest unended turn began.
    Turn,
}

/// One git worktree's identity, and its files as they are on disk.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait Worktree: Send + Sync {
    /// The worktree's top folder.
    fn root(&self) -> &Path;

    /// Stays the same when the folder moves, and differs between clones.
    fn id(&self) -> Result<WorktreeId>;

    /// The machine and folder, for people.
    fn place(&self) -> String;

    /// The name of the main worktree's folder. Renaming the folder later does not change it.
    fn name(&self) -> String;

    /// The repository's [marks](donegate_domain::project): at least one, and none that an unrelated repository has.
    async fn marks(&self) -> Result<Vec<String>>;

    /// Cheaper than a snapshot where a large build folder is not ignored, and not exact enough to judge by.
    async fn uncommitted(&self) -> Result<Uncommitted>;

    /// A file of the worktree as it is on disk.
    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>>;

    /// The text of a script that a command names, inside the worktree or not. None for anything else.
    fn read_script(&self, path: &str) -> Option<String>;

    /// A copy of the worktree to run a program in, with the `restored` paths as they are in `source`.
    ///
    /// It lies beside the worktree where it can, so that paths which lead out of it still hold. Installed dependencies,
    /// and ignored folders that `command` names, are linked into it.
    async fn copy_with(
        &self,
        source: &TreeId,
        restored: &[String],
        command: &[String],
    ) -> Result<TemporaryFolder>;

    /// The credential files that can be read, ignored ones too. It starts no process.
    fn credential_files(&self, search: Search) -> Vec<FileOnDisk>;

    /// The source files that the last snapshot left out, and that were written at or after `since`.
    fn ignored_sources(&self, since: Timestamp) -> Vec<FileOnDisk>;

    /// As `ignored_sources`, among these paths, wherever they are. It looks into no folder.
    fn ignored_among(&self, paths: &[String], since: Timestamp) -> Vec<FileOnDisk>;

    /// The paths without those that surely hold none of these whole words, as the last snapshot found them.
    fn narrow_search(&self, paths: Vec<String>, words: &[String]) -> Vec<String>;

    /// The history and the other worktrees as they are now. It starts no process.
    fn bearings(&self) -> Bearings;

    /// Only the `history` of the bearings, which takes no longer in a large repository.
    fn history_stamp(&self) -> String;

    /// Puts these files as they are in `source`, because a person asked for it. First it saves them as a commit under
    /// the git reference `way_back`, whose change is what was undone.
    async fn restore_files(&self, source: &TreeId, paths: &[String], way_back: &str) -> Result<()>;

    /// Writes a file into the worktree, because a person asked for it.
    fn write_file(&self, path: &str, text: &str) -> Result<()>;
}

/// Trees made from the worktree. The user's index, refs and files are left alone.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait Snapshots: Send + Sync {
    /// The content of the worktree now: tracked and untracked files, and the state of submodules.
    ///
    /// Ignored files and litter are left out unless tracked; `donegate.toml` never is.
    /// Every edit gives another id, and committing
    /// the same content gives the same one. Unless it is kept, a tree may be lost once the worktree has moved on.
    async fn snapshot(&self) -> Result<TreeId>;

    /// A snapshot with what is needed to tell later which commits predate it. Its tree is kept.
    async fn pin(&self, at: Timestamp) -> Result<Start>;

    /// Makes a tree survive `git gc`, without adding anything that a push would send.
    async fn keep(&self, tree: &TreeId) -> Result<()>;

    /// Kept trees are forgotten when there are many, except those that a `holder` has last named here.
    fn hold(&self, holder: &str, trees: &[TreeId]) -> Result<()>;

    /// Remembers a commit apart from all other local state, so that it tells of that state's loss.
    fn set_bookmark(&self, bookmark: Bookmark, commit: Option<CommitId>) -> Result<()>;

    /// The commit that was last so remembered.
    fn bookmark(&self, bookmark: Bookmark) -> Option<CommitId>;

    /// Whether a tree can be read here.
    async fn has(&self, tree: &TreeId) -> Result<bool>;
}

/// Reads and compares trees.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait Trees: Send + Sync {
    /// With renames found, sorted by path.
    async fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<ChangedFile>>;

    /// The same change as text. No attribute or setting of the repository hides any of it.
    async fn patches(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FilePatch>>;

    /// For each path, its content in the tree; none where there is no such file or it is over `max_bytes`. A large
    /// binary may be none too.
    async fn read(
        &self,
        tree: &TreeId,
        paths: &[String],
        max_bytes: usize,
    ) -> Result<Vec<Option<Vec<u8>>>>;

    /// For each path, the id of its content in the tree; none where there is no such file.
    async fn ids(&self, tree: &TreeId, paths: &[String]) -> Result<Vec<Option<String>>>;

    /// `tree`, with these paths as they are in `source`.
    async fn with_files_of(
        &self,
        tree: &TreeId,
        source: &TreeId,
        paths: &[String],
    ) -> Result<TreeId>;

    /// `onto`, with the change between two other trees. A file in conflict stays as it is in `onto`.
    async fn with_change(&self, onto: &TreeId, from: &TreeId, to: &TreeId) -> Result<TreeId>;

    /// The files under a folder of the tree; `""` is the root.
    async fn list(&self, tree: &TreeId, folder: &str) -> Result<Vec<String>>;

    /// The files that hold any of these words, among those that match any of `globs` (all, if there are none).
    async fn grep(&self, tree: &TreeId, words: &[String], globs: &[String]) -> Result<Vec<String>>;
}

/// The repository's commits and branches. Only `commit_all` changes any.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait Commits: Send + Sync {
    /// What is checked out now.
    async fn head(&self) -> Result<Head>;

    /// The tree of a revision. An unknown one is a `Usage` error.
    async fn tree_of(&self, revision: &str) -> Result<TreeId>;

    /// The merge base of two revisions. None where they share no history or one is no commit.
    async fn merge_base_of(&self, one: &str, other: &str) -> Result<Option<CommitId>>;

    /// With a target: its merge base with HEAD, under the target's own policy; a shallow clone says what to fetch.
    /// With none: the merge base with the default branch, or else HEAD, or else the empty tree.
    async fn branch_base<'a>(&self, target: Option<&'a str>, at: Timestamp) -> Result<BranchBase>;

    /// The start's tree, moved past commits that predate it or were fetched and have since arrived by pull, rebase or
    /// branch switch. Untracked files that the last snapshot left out, and that nobody may be hiding, are not in it.
    /// When unsure, the change stays in the task's work.
    async fn base_for(&self, start: &Start) -> Result<TreeId>;

    /// Stages and commits all but these paths and litter, because a person asked for it. None if there was nothing to commit.
    ///
    /// A hook's objection is a `Refused` error.
    async fn commit_all(&self, message: &str, except: &[String]) -> Result<Option<CommitId>>;

    /// The tree of the remote's default branch, as last fetched.
    async fn upstream(&self) -> Result<Option<TreeId>>;

    /// What was committed or stashed since the start, on any branch that no other worktree has checked out.
    async fn new_commits(&self, start: &Start) -> Result<Vec<NewCommits>>;

    /// Whether a merge or a rebase since the start has made HEAD, or is under way.
    async fn has_combined(&self, start: &Start) -> Result<bool>;

    /// Whether HEAD is, or descends from, this commit. False for one that is not here.
    async fn has_merged(&self, commit: &CommitId) -> Result<bool>;

    /// Whether some commit that HEAD reaches had this content, by its id, at this path.
    async fn has_held(&self, path: &str, content: &str) -> Result<bool>;
}
