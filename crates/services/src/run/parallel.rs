//! `run --jobs`: which tasks to work on at once, and when to stop.

use std::collections::HashSet;
use std::future::poll_fn;
use std::path::Path;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use donegate_domain::job::JobName;
use donegate_domain::task::{Status, Summary};
use donegate_domain::{Error, ErrorKind, Result, TaskId};
use donegate_ports::{Agent, Query};
use futures_util::StreamExt;
use futures_util::future::select;
use futures_util::stream::FuturesUnordered;

use super::jobs::{Jobs, WireIn};
use super::landing::{Job, is_moving};
use super::target::Target;
use super::{Finished, Halt, Run, Stage, Watcher};

/// After this many outages with no landing between, the fault is not one task's, and no further task is started.
const MAX_OUTAGES: usize = 3;

/// What works on one task.
pub struct Worker {
    pub wire_in: Box<WireIn<'static>>,
    pub agent: Box<dyn Agent>,
    pub watcher: Box<dyn Watcher>,
}

#[async_trait::async_trait]
pub trait Crew {
    /// For a task whose worktree will be in `folder`.
    fn worker(&self, task: &Summary, folder: &Path) -> Result<Worker>;

    /// Returns after a moment. `awaited` are the tasks on other machines for which the run has nothing to do but wait.
    async fn pause(&self, awaited: &[Summary]);
}

pub struct ParallelRun<'a> {
    pub jobs: Jobs<'a>,
    pub crew: &'a dyn Crew,
    /// Only asked whether it can start. Each worker has its own.
    pub agent: &'a dyn Agent,
    /// How many tasks are worked on at once.
    pub workers: usize,
    pub remote: Option<&'a str>,
    /// The time that an attempt may take.
    pub timeout: Duration,
}

enum Ended {
    Finished(Finished),
    Halted(Halt),
    /// Another worktree has the task.
    Taken,
}

impl ParallelRun<'_> {
    pub async fn run(&self) -> Run {
        let mut run = Run::default();
        if let Err(error) = self.work_through(&mut run).await {
            run.fail(None, error);
        }
        run
    }

    async fn work_through(&self, run: &mut Run) -> Result<()> {
        let Jobs { home, checkouts, .. } = self.jobs;
        let (policy, _lock) = home.begin(self.agent)?;
        checkouts.settle().await?;
        let target = Target::of(self.jobs, self.remote).await?;
        target.catch_up().await?;
        let unfinished = home.unfinished_jobs().await?;
        let patience = self.timeout + policy.review_time();
        let scheduled = self.schedule(run, &target, unfinished, patience).await;
        let halted: HashSet<JobName> =
            run.halted.iter().map(|halt| JobName::of_task(&halt.id)).collect();
        let tidied = self.jobs.tidy(|job| !halted.contains(job)).await;
        scheduled.and(tidied)?;
        target.catch_up().await?;
        if !run.halted.is_empty() {
            return Ok(());
        }
        if let Some(task) = home.tasks.planned_here().await? {
            return Err(Error::refused(format!(
                "task {} is unfinished in this worktree itself",
                task.id.short()
            ))
            .next("finish it by hand, or with `donegate run --commit`"));
        }
        home.require_none_waiting().await
    }

    /// Keeps the workers busy, first with the `unfinished` tasks of earlier runs. Whatever fails, those at work go on to their end.
    async fn schedule(
        &self,
        run: &mut Run,
        target: &Target<'_>,
        mut unfinished: Vec<Summary>,
        patience: Duration,
    ) -> Result<()> {
        let mut running = FuturesUnordered::new();
        let mut ended = Vec::new();
        let mut begun: HashSet<TaskId> = HashSet::new();
        let mut outages = 0;
        let mut result = Ok(());
        loop {
            let may_start = result.is_ok() && outages < MAX_OUTAGES;
            let free = if may_start { self.workers - running.len() } else { 0 };
            let is_idle = running.is_empty();
            let next = self.next_tasks(&mut unfinished, &begun, free, is_idle);
            let next = beside(next, &mut running, &mut ended).await.unwrap_or_else(|error| {
                result = Err(error);
                Vec::new()
            });
            for task in next {
                begun.insert(task.id.clone());
                running.push(self.work_on(task, target));
            }
            // Another machine may make a task ready at any time.
            let is_watching = self.remote.is_some() && may_start && result.is_ok();
            if !ended.is_empty() {
                // They may have made others ready.
            } else if running.is_empty() {
                let awaited =
                    if is_watching { self.awaited(&begun, patience).await? } else { None };
                let Some(awaited) = awaited else { return result };
                self.crew.pause(&awaited).await;
            } else if is_watching && running.len() < self.workers {
                let one = async { ended.extend(running.next().await) };
                select(pin!(one), self.crew.pause(&[])).await;
            } else {
                ended.extend(running.next().await);
            }
            for one in ended.drain(..) {
                match one {
                    Ended::Finished(finished) => {
                        outages = 0;
                        begun.remove(&finished.id);
                        run.finished.push(finished);
                    }
                    Ended::Halted(halt) => {
                        let is_outage =
                            matches!(halt.error.kind, ErrorKind::Unavailable | ErrorKind::Usage);
                        outages += usize::from(is_outage);
                        run.halt(halt);
                    }
                    Ended::Taken => {}
                }
            }
        }
    }

    /// Up to `count` tasks to work on: the unfinished ones that can go on, then ready ones that this run has not begun.
    async fn next_tasks(
        &self,
        unfinished: &mut Vec<Summary>,
        begun: &HashSet<TaskId>,
        count: usize,
        is_idle: bool,
    ) -> Result<Vec<Summary>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let home = self.jobs.home;
        // `task extend` can give a started task a new dependency.
        let needed = unfinished.iter().flat_map(|task| task.after.clone()).collect();
        let needed = home.tasks.summaries(needed).await?.into_iter();
        let undone: HashSet<TaskId> =
            needed.filter(|task| task.status != Status::Done).map(|task| task.id).collect();
        let can_go_on = |task: &mut Summary| !task.after.iter().any(|id| undone.contains(id));
        let mut next: Vec<Summary> = unfinished.extract_if(.., can_go_on).take(count).collect();
        let ready = home.lifecycle.ready_tasks(Some(begun.len() + count)).await?.into_iter();
        let ready = ready.map(|task| task.summary).filter(|task| !begun.contains(&task.id));
        next.extend(ready.take(count - next.len()));
        if next.is_empty() && is_idle {
            // It halts at once, and says what it waits for.
            next.extend(unfinished.pop());
        }
        Ok(next)
    }

    /// The tasks that other machines are at work on, and that pending ones wait for. None if waiting would bring nothing.
    ///
    /// A machine that has been silent for longer than `patience` is taken to be gone.
    async fn awaited(
        &self,
        begun: &HashSet<TaskId>,
        patience: Duration,
    ) -> Result<Option<Vec<Summary>>> {
        let home = self.jobs.home;
        let statuses = vec![Status::Pending, Status::InProgress];
        let open = home.lifecycle.list_tasks(Query { statuses, ..Query::default() }).await?;
        let (pending, started): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|task| task.summary.status == Status::Pending);
        if pending.iter().any(|task| task.waits_for.is_empty() && !begun.contains(&task.summary.id))
        {
            return Ok(Some(Vec::new()));
        }
        let needed: HashSet<&TaskId> = pending.iter().flat_map(|task| &task.waits_for).collect();
        let here = home.worktree.id()?;
        let mut awaited = Vec::new();
        for task in started.into_iter().map(|task| task.summary) {
            let is_ours = [here.clone(), JobName::of_task(&task.id).worktree(&here)]
                .iter()
                .any(|ours| task.worktree.as_ref() == Some(ours));
            let silence = home.clock.now().duration_since(task.updated_at).unsigned_abs();
            if needed.contains(&task.id) && !is_ours && silence < patience {
                let now = home.tasks.load(&task.id).await?;
                if is_moving(&now) || now.status == Status::Done {
                    awaited.push(task);
                }
            }
        }
        Ok(Some(awaited).filter(|awaited| !awaited.is_empty()))
    }

    async fn work_on(&self, task: Summary, target: &Target<'_>) -> Ended {
        let name = JobName::of_task(&task.id);
        match self.work_in_job(&task, name.clone(), target).await {
            Ok(Some(finished)) => Ended::Finished(finished),
            Ok(None) => Ended::Taken,
            Err(error) => {
                let saved = self.jobs.checkouts.saved(&name).await.ok().flatten();
                let work = saved.map(|_| name.saved_work());
                Ended::Halted(Halt { id: task.id, title: task.title, error, work })
            }
        }
    }

    async fn work_in_job(
        &self,
        task: &Summary,
        name: JobName,
        target: &Target<'_>,
    ) -> Result<Option<Finished>> {
        // A person's command may have our own task open for a moment. A pending one is being started by another run.
        let lock = match task.status {
            Status::InProgress => Some(self.jobs.lock(&name).await?),
            _ => self.jobs.try_lock(&name)?,
        };
        let Some(_lock) = lock else { return Ok(None) };
        let worker = self.crew.worker(task, &self.jobs.checkouts.folder(&name))?;
        let jobs = Jobs { wire_in: worker.wire_in.as_ref(), ..self.jobs };
        let job = Job { jobs, target, worker: &worker, task: &task.id, name };
        let completed = Box::pin(job.complete()).await;
        match &completed {
            Ok(Some(finished)) => worker.watcher.hear(Stage::Finished(finished)).await,
            Ok(None) => {}
            Err(error) => {
                // The store may be what has failed.
                let _ = job.record_halt(error).await;
                worker.watcher.hear(Stage::Halted(error)).await;
            }
        }
        let closed = jobs.close(&job.name).await;
        completed.and_then(|finished| closed.map(|()| finished))
    }
}

/// Awaits `work` while the workers go on, since one of them may hold the store's connection.
async fn beside<Value>(
    work: impl Future<Output = Value>,
    running: &mut FuturesUnordered<impl Future<Output = Ended>>,
    ended: &mut Vec<Ended>,
) -> Value {
    let mut work = pin!(work);
    poll_fn(|context| {
        while let Poll::Ready(Some(one)) = running.poll_next_unpin(context) {
            ended.push(one);
        }
        work.as_mut().poll(context)
    })
    .await
}
