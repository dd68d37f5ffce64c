//! Fetching, pushing and moving the branch that a run lands on.

use std::fs;
use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use donegate_domain::{CommitId, Error, Result, text};
use donegate_fs::Kind;
use donegate_ports::Branches;
use donegate_process::Output;

use super::{GitJobs, changing};
use crate::history::branch::LOCAL_DEFAULTS;
use crate::repository::{REMOTE_DEFAULTS, Repository};
use crate::{files, object};

/// In the shared folder, the latest landings, one commit a line.
const LANDED_FILE: &str = "landed";
const REMEMBERED_LANDINGS: usize = 2_000;
const INDEX_WAIT: Duration = Duration::from_secs(3);
/// The codes with which git refuses, or fails.
const ANY_ENDING: &[i32] = &[0, 1, 128];

/// The commits that parallel runs have made in this repository, oldest first.
pub fn landed(repository: &Repository) -> Vec<String> {
    let listed = fs::read_to_string(repository.shared_dir().join(LANDED_FILE));
    listed.unwrap_or_default().lines().map(str::to_owned).collect()
}

#[async_trait]
impl Branches for GitJobs {
    async fn commit_of(&self, revision: &str) -> Result<CommitId> {
        let commit = self.home.resolve(revision, "commit").await?;
        commit.map(CommitId::new).ok_or_else(|| self.home.unknown_revision(revision))
    }

    async fn default_branch(&self) -> Result<Option<String>> {
        for name in [REMOTE_DEFAULTS, LOCAL_DEFAULTS].concat() {
            let git = self.home.repository.git("rev-parse --quiet --verify --abbrev-ref");
            if let Some(short) = git.arg(name).answer().await? {
                return Ok(Some(short));
            }
        }
        Ok(None)
    }

    async fn require_identity(&self) -> Result<()> {
        let known = self.home.repository.git("var GIT_COMMITTER_IDENT").answer().await?;
        known.map(drop).ok_or_else(|| {
            Error::usage("git does not know who you are, so no work could be committed")
                .next("set `git config user.name` and `user.email`, then run again")
        })
    }

    async fn contains(&self, commit: &CommitId, ancestor: &CommitId) -> Result<bool> {
        Ok(commit == ancestor
            || self
                .home
                .is_ancestor(&object::checked(ancestor)?, &object::checked(commit)?)
                .await?)
    }

    async fn fetch(&self, remote: &str, branch: &str) -> Result<Option<CommitId>> {
        let repository = &self.home.repository;
        let url = repository.git("config --get").arg(format!("remote.{remote}.url"));
        if url.answer().await?.is_none() {
            return Err(Error::usage("--remote names no remote of this repository")
                .next("give a name that `git remote` lists"));
        }
        let tracking = format!("refs/remotes/{remote}/{branch}");
        let fetch = "fetch --quiet --no-tags --no-write-fetch-head --no-recurse-submodules --end-of-options";
        let _turn = self.take_turn().await?;
        let fetch = changing(repository, fetch)?.env("LC_ALL", "C");
        let fetch = fetch.args([remote, &format!("+refs/heads/{branch}:{tracking}")]);
        let fetched = fetch.output(ANY_ENDING).await?;
        if fetched.success() {
            return self.commit_of(&tracking).await.map(Some);
        }
        if said(&fetched).contains("couldn't find remote ref") {
            return Ok(None);
        }
        Err(Error::unavailable(format!("cannot fetch {branch} from {remote}: {}", said(&fetched)))
            .next("check that the remote is up and lets you in, then run again"))
    }

    async fn push(&self, remote: &str, branch: &str, commit: &CommitId) -> Result<()> {
        let refspec = format!("{}:refs/heads/{branch}", object::checked(commit)?);
        let _turn = self.take_turn().await?;
        let push =
            changing(&self.home.repository, "push --quiet --no-follow-tags --end-of-options")?;
        let pushed = push.args([remote, &refspec]).output(ANY_ENDING).await?;
        if pushed.success() {
            return Ok(());
        }
        Err(Error::unavailable(format!("cannot push {branch} to {remote}: {}", said(&pushed))).next(
            "check that the remote is up and lets you push to that branch, then run again; the work stays approved",
        ))
    }

    fn note_landing(&self, commit: &CommitId) -> Result<()> {
        let mut all = landed(&self.home.repository);
        all.push(commit.to_string());
        let latest = all[all.len().saturating_sub(REMEMBERED_LANDINGS)..].join("\n");
        let file = self.home.shared_dir().join(LANDED_FILE);
        let written = donegate_fs::replace(&file, latest.as_bytes(), Kind::Cache);
        written.map(drop).map_err(files::unwritable(&file))
    }

    async fn fast_forward(&self, commit: &CommitId) -> Result<()> {
        // An editor's `git status` takes the index for a moment.
        let index_lock = self.home.repository.git_dir.join("index.lock");
        let began = Instant::now();
        while index_lock.exists() && began.elapsed() < INDEX_WAIT {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let merge = "merge --quiet --ff-only --no-squash --no-autostash --no-overwrite-ignore";
        let merge = changing(&self.home.repository, merge)?.arg(object::checked(commit)?);
        // Dropped at Ctrl-C, git would stop with half of the user's files moved.
        let mut merging = ManuallyDrop::new(Box::pin(merge.output(ANY_ENDING)));
        let merged = merging.as_mut().await;
        drop(ManuallyDrop::into_inner(merging));
        let merged = merged?;
        if merged.success() {
            return Ok(());
        }
        Err(Error::refused(format!("cannot move the branch in this worktree: {}", said(&merged)))
            .next("commit or stash your edits, or mend what else git reports, then run again; the work stays approved"))
    }
}

/// Git's complaint on one line, without its hints.
fn said(output: &Output) -> String {
    let said = output.stderr.text();
    let lines = said.lines().map(str::trim).filter(|line| !line.starts_with("hint:"));
    text::shorten(&lines.collect::<Vec<_>>().join(" "), 600).into_owned()
}
