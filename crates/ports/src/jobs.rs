//! The temporary worktrees of jobs, and the branch that their work lands on.

use std::path::PathBuf;

use async_trait::async_trait;
use donegate_domain::job::JobName;
use donegate_domain::{CommitId, Result};

/// A job's work as one commit.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Work {
    /// The commit that the work began on.
    pub base: CommitId,
    /// Its child, or `base` itself where there is no work.
    pub commit: CommitId,
}

/// Makes and removes the worktrees of one home worktree's jobs.
///
/// A job's work is in one place at a time, so that a kill at any moment loses none. From `begin_work` until `save` it is
/// the worktree's files. Otherwise it is what was last saved, and the worktree may be in any state.
#[async_trait]
pub trait Checkouts: Send + Sync {
    /// Where the job's worktree is, or would be.
    fn folder(&self, job: &JobName) -> PathBuf;

    /// The jobs that have a worktree, or the remains of one.
    fn list(&self) -> Vec<JobName>;

    /// Waits for the git commands that a killed process left running.
    async fn settle(&self) -> Result<()>;

    /// A new worktree at this commit, on no branch, in place of any that the job had.
    async fn make(&self, job: &JobName, commit: &CommitId) -> Result<()>;

    /// Takes the untracked files that the worktree has now for litter, which no snapshot or commit holds.
    async fn leave_out_untracked(&self, job: &JobName) -> Result<()>;

    /// Whether files have appeared since then that no commit holds, other than dependencies, caches and build output.
    async fn has_new_ignored_files(&self, job: &JobName) -> Result<bool>;

    /// Checks out this commit, whatever the tracked files held.
    async fn switch(&self, job: &JobName, commit: &CommitId) -> Result<()>;

    /// Checks out `work` as a child of `onto`, and gives the paths in conflict. Text files then hold both sides.
    async fn rebase(
        &self,
        job: &JobName,
        work: &Work,
        onto: &CommitId,
    ) -> Result<(Work, Vec<String>)>;

    /// From now on the worktree's files are the job's work. They stay as they are, uncommitted, on `base`.
    async fn begin_work(&self, job: &JobName, base: &CommitId) -> Result<()>;

    /// The base of the work that the worktree's files are. None where they are no work, or there is no worktree.
    fn base(&self, job: &JobName) -> Option<CommitId>;

    /// A commit of the files as they are, made with no hook.
    async fn commit_files(&self, job: &JobName, base: &CommitId) -> Result<Work>;

    /// From now on this is the job's work, under the revision that the job's name gives.
    ///
    /// It refuses work that points to a commit of a nested repository which only the job's worktree has.
    async fn save(&self, job: &JobName, work: &Work) -> Result<()>;

    /// What was last saved, unless that was no work.
    async fn saved(&self, job: &JobName) -> Result<Option<Work>>;

    /// Removes the worktree, or its remains.
    async fn remove(&self, job: &JobName) -> Result<()>;
}

/// Moves the home worktree's branch, and a remote's.
#[async_trait]
pub trait Branches: Send + Sync {
    /// The commit that a revision names in the home worktree. An unknown one is a `Usage` error.
    async fn commit_of(&self, revision: &str) -> Result<CommitId>;

    /// The name of the default branch: the remote's, if there is one.
    async fn default_branch(&self) -> Result<Option<String>>;

    /// Fails where git does not know who commits.
    async fn require_identity(&self) -> Result<()>;

    /// Whether `commit` is, or descends from, `ancestor`. False where that is not here.
    async fn contains(&self, commit: &CommitId, ancestor: &CommitId) -> Result<bool>;

    /// The tip of the remote's branch, fetched now. None if the remote has no such branch.
    async fn fetch(&self, remote: &str, branch: &str) -> Result<Option<CommitId>>;

    /// Never by force.
    async fn push(&self, remote: &str, branch: &str, commit: &CommitId) -> Result<()>;

    /// Notes that the gate made this commit of approved work, so that it is no part of any other task's.
    fn note_landing(&self, commit: &CommitId) -> Result<()>;

    /// Moves the checked-out branch and its files to a descendant, or fails and changes nothing. It overwrites no
    /// uncommitted edit and no ignored file, and runs to its end even if the future is dropped.
    async fn fast_forward(&self, commit: &CommitId) -> Result<()>;
}
