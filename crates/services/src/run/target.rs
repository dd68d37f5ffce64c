//! The branch that a parallel run lands on, here and on a remote.

use donegate_domain::{CommitId, Error, Result, text};
use donegate_ports::{Branches, Work};
use futures_util::lock::Mutex;

use super::Runs;
use super::jobs::Jobs;

pub(super) struct Target<'a> {
    pub branch: String,
    /// Tasks land one at a time.
    pub turn: Mutex<()>,
    home: &'a Runs,
    branches: &'a dyn Branches,
    remote: Option<&'a str>,
}

impl<'a> Target<'a> {
    /// The branch that the user is on. A task's worktree would lack whatever they have not committed.
    pub async fn of(jobs: Jobs<'a>, remote: Option<&'a str>) -> Result<Self> {
        let Jobs { home, branches, .. } = jobs;
        let head = home.commits.head().await?;
        let (Some(branch), Some(commit)) = (head.branch, head.commit) else {
            return Err(Error::usage(
                "a parallel run lands its work on a branch, and none with a commit is checked out",
            )
            .next("commit, or make a branch with `git switch -c NAME`"));
        };
        jobs.require_policy_in(&commit).await?;
        branches.require_identity().await?;
        let dirty = home.uncommitted(&commit).await?;
        if !dirty.is_empty() {
            let files = text::list(dirty, 5);
            let cause = format!(
                "a parallel run needs a clean worktree, and this one has uncommitted changes: {files}"
            );
            return Err(Error::usage(cause).next("commit or stash them, then run again"));
        }
        Ok(Self { branch, turn: Mutex::new(()), home, branches, remote })
    }

    /// What the next task starts from, and the next landing goes on top of.
    pub async fn tip(&self) -> Result<CommitId> {
        let ours = self.local_tip().await?;
        let Some(remote) = self.remote else { return Ok(ours) };
        let fetched = self.branches.fetch(remote, &self.branch).await;
        let Some(theirs) = fetched.map_err(|error| self.masked(error))? else { return Ok(ours) };
        if self.branches.contains(&theirs, &ours).await? {
            Ok(theirs)
        } else if self.branches.contains(&ours, &theirs).await? {
            Ok(ours)
        } else {
            let branch = &self.branch;
            let pull = ["git pull --rebase", &text::shell_word(remote), &text::shell_word(branch)]
                .join(" ");
            Err(Error::usage(format!(
                "{branch} and {remote}/{branch} each have commits that the other lacks"
            ))
            .next(format!("run `{pull}`, then run again")))
        }
    }

    /// Moves the branch to this work. With a remote, it is landed once it is there.
    pub async fn advance(&self, work: &Work) -> Result<()> {
        if work.commit == work.base {
            return Ok(());
        }
        self.branches.note_landing(&work.commit)?;
        let Some(remote) = self.remote else { return self.follow(&work.commit).await };
        let pushed = self.branches.push(remote, &self.branch, &work.commit).await;
        pushed.map_err(|error| self.masked(error))?;
        // The user's edit may be in the way. `catch_up` says so, if it still is at the end.
        let _ = self.follow(&work.commit).await;
        Ok(())
    }

    /// Brings the user's worktree up to what all machines have landed.
    pub async fn catch_up(&self) -> Result<()> {
        if self.remote.is_some() { self.follow(&self.tip().await?).await } else { Ok(()) }
    }

    async fn follow(&self, commit: &CommitId) -> Result<()> {
        if self.local_tip().await? == *commit {
            return Ok(());
        }
        self.branches.fast_forward(commit).await
    }

    async fn local_tip(&self) -> Result<CommitId> {
        let head = self.home.commits.head().await?;
        head.commit.filter(|_| head.branch.as_ref() == Some(&self.branch)).ok_or_else(|| {
            Error::usage(format!(
                "this worktree has left {}, where the work is to land",
                self.branch
            ))
            .next("switch back to it, then run again")
        })
    }

    /// A server's message may quote a token.
    fn masked(&self, error: Error) -> Error {
        Error { cause: self.home.secrets.current().mask(&error.cause), ..error }
    }
}
