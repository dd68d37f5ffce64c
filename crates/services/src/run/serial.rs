//! A run in the user's own worktree: one task at a time, up to the first gate that stays closed.

use donegate_domain::task::{Origin, Status, Task};
use donegate_domain::{CommitId, Error, ErrorKind, Result, TreeId, text};
use donegate_ports::Agent;

use super::attempts::{Attempts, commit_as};
use super::{Finished, Halt, Run, Runs, Stage, Watcher};
use crate::StartOptions;

pub struct Pipeline<'a> {
    pub runs: &'a Runs,
    pub agent: &'a dyn Agent,
    /// Commit each approved task.
    pub commit: bool,
    pub watcher: &'a dyn Watcher,
}

impl Pipeline<'_> {
    pub async fn run(&self) -> Run {
        let mut run = Run::default();
        if let Err(error) = self.work_through(&mut run).await {
            run.fail(None, error);
        }
        run
    }

    async fn work_through(&self, run: &mut Run) -> Result<()> {
        let _begun = self.runs.begin(self.agent)?;
        while let Some(task) = self.next_task().await? {
            match self.complete(&task).await {
                Ok(finished) => {
                    self.watcher.hear(Stage::Finished(&finished)).await;
                    run.finished.push(finished);
                }
                Err(error) => {
                    let (id, title) = (task.id.clone(), task.title.clone());
                    run.halt(Halt { id, title, error, work: None });
                    return Ok(());
                }
            }
        }
        match self.runs.unfinished_jobs().await?.len() {
            0 => self.runs.require_none_waiting().await,
            count => Err(Error::refused(format!(
                "a parallel run has left {} unfinished",
                text::count(count, "task")
            ))
            .next("go on with `donegate run --jobs N`")),
        }
    }

    /// The task left unfinished here, or else the first ready one that this worktree can claim.
    async fn next_task(&self) -> Result<Option<Task>> {
        let runs = self.runs;
        let is_planned = |task: &Task| task.origin == Origin::Planned;
        if let Some(task) = runs.tasks.task_here(&[Status::InProgress], is_planned).await? {
            return Ok(Some(task));
        }
        let mut refusal = None;
        for ready in runs.lifecycle.ready_tasks(None).await? {
            let id = ready.summary.id;
            match runs.lifecycle.start_task(id.as_str(), StartOptions::default()).await {
                Ok(task) => return Ok(Some(task)),
                // Another worktree was quicker, or has work that this task needs.
                Err(error) if error.kind == ErrorKind::Refused => {
                    if refusal.is_none() && runs.tasks.load(&id).await?.status == Status::Pending {
                        refusal = Some(error);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    async fn complete(&self, task: &Task) -> Result<Finished> {
        let attempts = Attempts { runs: self.runs, agent: self.agent, watcher: self.watcher };
        let commit = async |task: &Task, tree: &TreeId| self.commit(task, tree).await;
        let approved = attempts.until_committed(&task.id, async |_: &Task| Ok(()), commit).await?;
        let task = self.runs.lifecycle.finish_task(Some(task.id.as_str())).await?;
        self.runs.finished(&task, approved.commit)
    }

    /// Commits the task's own files. None if they are committed already, or that was not asked for.
    async fn commit(&self, task: &Task, tree: &TreeId) -> Result<Option<CommitId>> {
        if !self.commit {
            return Ok(None);
        }
        let head = self.runs.commits.head().await?;
        let change = self.runs.handover.change_of(task, tree, &head).await?;
        if change.is_committed {
            return Ok(None);
        }
        commit_as(self.runs, task, &change.strays).await
    }
}
