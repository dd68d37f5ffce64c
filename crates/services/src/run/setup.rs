//! `[run] setup`: making a job's new worktree fit to run the checks in.

use std::time::Duration;

use donegate_domain::check::{CheckState, Ending};
use donegate_domain::job::JobName;
use donegate_domain::policy::{Check, FILE, Timeout};
use donegate_domain::task::{EventKind, Task};
use donegate_domain::{CommitId, Error, ErrorKind, Result, Timestamp, text};
use donegate_ports::{Step, Work};

use super::Runs;
use super::jobs::Jobs;
use crate::advice::lock_files::is_lock_file;

const TIMEOUT: Duration = Duration::from_secs(3600);
const SHOWN_OUTPUT: usize = 2_000;
/// With lock files, these say what is installed.
const MANIFESTS: &[&str] = &[
    FILE,
    ".gitmodules",
    "Gemfile",
    "composer.json",
    "go.mod",
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
];

pub(super) const HOW_TO_INSTALL: &str = "a new worktree has only the committed files: in donegate.toml, give `[run] setup` a \
    line that installs what the checks need; commit that, and run again";

/// Whether the task has halted with this error because a check could not start.
pub(super) fn is_lacking(task: &Task, error: &Error) -> bool {
    let Some(EventKind::Unjudged(outage)) = task.last_judgement().map(|event| &event.kind) else {
        return false;
    };
    error.kind == ErrorKind::Unavailable
        && outage.checks.iter().any(|check| check.status == CheckState::Unavailable)
}

/// Whether a task that changes this file may break `line`, or have installed by hand what `line` does not.
pub(super) fn depends_on(line: &str, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    is_lock_file(path)
        || path.contains("requirements")
        || MANIFESTS.contains(&name)
        || line.contains(name)
}

impl Jobs<'_> {
    /// A policy that `init --local` wrote is in no commit, and so in no new worktree.
    pub(super) async fn require_policy_in(&self, commit: &CommitId) -> Result<()> {
        let tree = self.home.commits.tree_of(commit.as_str()).await?;
        self.home.policies.text_in(&tree).await?.map(drop).ok_or_else(|| {
            Error::usage(format!(
                "commit {} has no {FILE}, so a worktree of it has no policy",
                commit.short()
            ))
            .next("commit one; after `donegate init --local`, `donegate init` lets git see it")
        })
    }

    /// The line in the policy of this commit, which must be one that a person or the gate has accepted.
    pub(super) async fn setup_in(&self, commit: &CommitId) -> Result<Option<String>> {
        let tree = self.home.commits.tree_of(commit.as_str()).await?;
        let policy = self.home.policies.in_tree(&tree).await?;
        Ok(policy.and_then(|policy| policy.run.setup).filter(|line| !line.trim().is_empty()))
    }

    /// Gives the job a new worktree with this work checked out, and runs `setup` there.
    ///
    /// If it fails only with the work, the worktree is set up without, and its failure comes with it.
    pub(super) async fn make(
        &self,
        job: &JobName,
        work: &Work,
        setup: Option<&str>,
    ) -> Result<(Runs, Option<Error>)> {
        match self.make_at(job, &work.commit, setup).await {
            Err(error) if setup.is_some() && work.commit != work.base => {
                let runs = self.make_at(job, &work.base, setup).await?;
                self.checkouts.switch(job, &work.commit).await.map(|()| (runs, Some(error)))
            }
            made => made.map(|runs| (runs, None)),
        }
    }

    async fn make_at(&self, job: &JobName, commit: &CommitId, setup: Option<&str>) -> Result<Runs> {
        self.checkouts.make(job, commit).await?;
        let runs = self.wire(job)?;
        let Some(line) = setup else { return Ok(runs) };
        self.run_setup(&runs, line).await?;
        self.checkouts.leave_out_untracked(job).await?;
        let changed = runs.uncommitted(commit).await?;
        if !changed.is_empty() {
            let cause =
                format!("`setup` changed the project's own files: {}", text::list(changed, 5));
            return Err(Error::usage(cause).next(format!(
                "in {FILE}, give `[run] setup` a line that leaves them alone, such as `npm ci`; commit that, and run again"
            )));
        }
        runs.ignored.note_built(Timestamp::MIN)?;
        Ok(runs)
    }

    async fn run_setup(&self, runs: &Runs, line: &str) -> Result<()> {
        let check = Check {
            name: "setup".into(),
            run: line.into(),
            timeout: Timeout(TIMEOUT),
            ..Check::default()
        };
        runs.progress.step(Step::CheckStarted { name: &check.name });
        let secrets = self.home.secrets.current();
        let ran = runs.checks.run(&check, &[], &secrets).await;
        if ran.ending == Ending::Exited(0) {
            return Ok(());
        }
        let output = secrets.mask(ran.output.trim());
        let cause = format!(
            "`setup` {} in a new worktree\n{}",
            ran.ending,
            text::shorten(&output, SHOWN_OUTPUT)
        );
        Err(Error::unavailable(cause.trim_end()).next(format!(
            "mend the cause, or correct `[run] setup` in {FILE} and commit it; then run again. No attempt was spent"
        )))
    }
}
