//! Where the gate stands, without running anything.

use std::sync::Arc;

use donegate_domain::job::JobName;
use donegate_domain::review::{GateReport, NextStep, Note, Reason};
use donegate_domain::task::{Gate, Status, Task};
use donegate_domain::{Error, Result, TreeId, scope};
use donegate_ports::{Snapshots, Store, Worktree};
use futures_util::future::try_join;

use crate::Logged;
use crate::conversations::Conversations;
use crate::finder::TaskFinder;
use crate::owed::OwedList;
use crate::review::ignored::IgnoredWork;
use crate::tasks::store::TaskStore;

use_case! {
    /// Answers `status` and `log`.
    pub struct Statuses {
        conversations: Conversations,
        finder: TaskFinder,
        ignored: IgnoredWork,
        owed: OwedList,
        tasks: TaskStore,
        snapshots: Arc<dyn Snapshots>,
        store: Arc<dyn Store>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Statuses {
    /// With an id, that task's gate. With none, the gate of the tree as it is now.
    pub async fn status(&self, id: Option<&str>) -> Result<GateReport> {
        let mut report = self.gate(id).await?;
        report.notes.extend(self.conversations.pause()?.map(Note::Paused));
        Ok(report)
    }

    async fn gate(&self, id: Option<&str>) -> Result<GateReport> {
        // `DONEGATE_TASK` may outlive its task, whose frozen approval says nothing of later edits.
        let named = self.tasks.named_task(id).await?;
        if let Some(task) = named.filter(|task| id.is_some() || task.status != Status::Done) {
            let mut report = self.report_on(&task).await?;
            let request = task.open_request().filter(|_| report.hold.is_none());
            report.notes.extend(
                request.map(|asked| Note::Stated(format!("It waits for a person: {asked}"))),
            );
            return Ok(report);
        }
        // The store is asked first, so that it works while the worktree is read.
        let (latest, tree) = try_join(self.tasks.latest_task(), self.snapshots.snapshot()).await?;
        if let Some(task) = self.conversations_task(latest.as_ref(), &tree).await? {
            return self.with_owed(self.report_here(&task, &tree)?, &tree).await;
        }
        // Finished tasks are many, and matter only if the latest says nothing of this tree.
        let mut recent = Vec::from_iter(latest.filter(|latest| scope::speaks_for(latest, &tree)));
        self.owed.retain_here(&mut recent, &tree).await?;
        match recent.first().map(|latest| latest.status) {
            Some(Status::InProgress) => {}
            Some(_) => recent.extend(self.tasks.recent(&[Status::InProgress]).await?),
            None => {
                recent = self.tasks.recent(&[Status::InProgress, Status::Done]).await?;
                self.owed.retain_here(&mut recent, &tree).await?;
            }
        }
        let report = match scope::speaker(&recent, &tree) {
            Some(task) => self.report_here(task, &tree)?,
            None => GateReport::unreviewed(Some(tree.clone())),
        };
        self.with_owed(report, &tree).await
    }

    /// No tree passes while it holds owed work of another task than the one that has passed it.
    async fn with_owed(&self, mut report: GateReport, tree: &TreeId) -> Result<GateReport> {
        let owed =
            self.owed.in_tree(tree).await?.only(|work, _| report.task.as_ref() != Some(&work.task));
        let mut others = self.owed.tasks_of(&owed).await?;
        if let Some(newest) =
            owed.tasks().pop().filter(|_| report.gate == Gate::Passed || report.task.is_none())
        {
            let task = others.pop_if(|task| task.id == *newest);
            report = match task {
                Some(task) if !task.status.is_closed() && task.gate(tree) != Gate::Passed => {
                    GateReport::of(&task, Some(tree))
                }
                task => GateReport {
                    task: Some(newest.clone()),
                    title: task.as_ref().map(|task| task.title.clone()),
                    status: task.map(|task| task.status),
                    reason: Reason::Owed,
                    next: Some(NextStep::Settle(newest.clone())),
                    ..GateReport::unreviewed(Some(tree.clone()))
                },
            };
        }
        report.notes.extend(
            others.iter().map(|other| Note::IncludesOwed(other.id.clone(), other.title.clone())),
        );
        Ok(report)
    }

    /// The standing on this worktree's own tree, where an approval covers no later edit to ignored source.
    fn report_here(&self, task: &Task, tree: &TreeId) -> Result<GateReport> {
        let report = GateReport::of(task, Some(tree));
        if report.gate != Gate::Passed {
            return Ok(report);
        }
        let edited = self.ignored.edited_after_verdict(task, tree)?;
        if edited.is_empty() {
            return Ok(report);
        }
        let paths = edited.into_iter().map(|file| file.path).collect();
        Ok(GateReport {
            task: report.task,
            title: report.title,
            status: report.status,
            reason: Reason::IgnoredSourceEdited(paths),
            ..GateReport::unreviewed(report.tree)
        })
    }

    /// In a conversation, its own work comes first. A mere pin speaks only of a change that nothing has passed.
    async fn conversations_task(
        &self,
        latest: Option<&Task>,
        tree: &TreeId,
    ) -> Result<Option<Task>> {
        if self.conversations.current()?.is_none() {
            return Ok(None);
        }
        Ok(self.finder.started_task().await?.filter(|task| {
            let has_change = task.start.as_ref().is_some_and(|start| start.tree != *tree);
            task.is_stored()
                || (has_change && latest.is_none_or(|latest| latest.gate(tree) != Gate::Passed))
        }))
    }

    pub async fn report_on(&self, task: &Task) -> Result<GateReport> {
        let Some((_, place)) = task.claim.as_ref().filter(|_| task.status == Status::InProgress)
        else {
            return Ok(GateReport::of(task, task.last_tree()));
        };
        if task.is_claimed_by(&self.worktree.id()?) {
            return self.report_here(task, &self.snapshots.snapshot().await?);
        }
        // That worktree may have been edited since, so its approval holds here only for the very same tree.
        let tree: Option<TreeId> = match task.last_gate() {
            Gate::Passed => Some(self.snapshots.snapshot().await?),
            _ => task.last_tree().cloned(),
        };
        let mut report = GateReport::of(task, tree.as_ref());
        let job = JobName::of_task(&task.id).worktree(&self.worktree.id()?);
        let place = if task.is_claimed_by(&job) {
            "a parallel run (`donegate run --jobs N`)"
        } else {
            place
        };
        report.notes.push(Note::Elsewhere(place.into(), task.last_gate()));
        Ok(report)
    }

    /// A task's history; with no id, that of the task that `status` speaks of.
    pub async fn log(&self, id: Option<&str>) -> Result<Vec<Logged>> {
        let mut task = match self.tasks.named_task(id).await? {
            Some(task) => task,
            None => self.tasks.latest_task().await?.ok_or_else(|| {
                Error::usage("no task has been started in this worktree")
                    .next("name one; `donegate task list` shows them")
            })?,
        };
        // A row that another tool added has only the event that stands for it.
        let mut records = task.take_unsaved();
        if records.is_empty() {
            records = self.store.load(&task.id).await?.records;
        }
        let logged = records.into_iter().zip(task.history.clone()).map(|(record, event)| Logged {
            task: task.id.clone(),
            seq: record.seq,
            hash: record.hash,
            event,
        });
        Ok(logged.collect())
    }
}
