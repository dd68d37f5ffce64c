//! Which task a command means.

pub mod branch;
mod review;

use std::sync::Arc;

use donegate_domain::actor::Actor;
use donegate_domain::task::{Origin, Start, Status, Task};
use donegate_domain::{Error, Gate, Result, scope, text};
use donegate_ports::{Clock, Commits, Snapshots, Worktree};

use crate::conversations::Conversations;
use crate::owed::OwedList;
use crate::policies::Policies;
use crate::review::context::Contexts;
use crate::secrets::SecretFinder;
use crate::tasks::handover::Handover;
use crate::tasks::store::TaskStore;

use_case! {
    /// Loads the facts that `domain::scope` chooses a task and its start from.
    pub(crate) struct TaskFinder {
        actor: Actor,
        contexts: Contexts,
        conversations: Conversations,
        handover: Handover,
        owed: OwedList,
        policies: Policies,
        secrets: SecretFinder,
        tasks: TaskStore,
        clock: Arc<dyn Clock>,
        commits: Arc<dyn Commits>,
        snapshots: Arc<dyn Snapshots>,
        worktree: Arc<dyn Worktree>,
    }
}

impl TaskFinder {
    /// The task that someone started here, as against one that `review` made for itself.
    ///
    /// In a conversation it is never another's task, and is unsaved while the conversation has only a pin.
    pub async fn started_task(&self) -> Result<Option<Task>> {
        let conversation = self.conversations.current()?;
        let mut unfinished = self.tasks.recent(&[Status::InProgress]).await?;
        // A planned task is here whatever the tree holds, and a branch's is never the started one.
        let is_of_conversation = |task: &Task| matches!(task.origin, Origin::Conversation { .. });
        if conversation.is_none()
            && scope::started(&unfinished, false).is_some_and(is_of_conversation)
        {
            self.owed.retain_here(&mut unfinished, &self.snapshots.snapshot().await?).await?;
        }
        match (scope::started(&unfinished, conversation.is_some()), conversation) {
            (None, Some(mut conversation)) => {
                let own = self.conversations.own_task(&mut conversation).await?;
                Ok(Some(own).filter(|task| !task.status.is_closed()))
            }
            (started, _) => Ok(started.cloned()),
        }
    }

    /// The named task, or else the one being worked on here.
    pub(crate) async fn working_task(&self, id: Option<&str>) -> Result<Task> {
        if let Some(task) = self.tasks.named_task(id).await? {
            return Ok(task);
        }
        if let Some(task) = self.started_task().await? {
            return Ok(task);
        }
        self.tasks.task_here(&[Status::InProgress], |_| true).await?.ok_or_else(no_task_here)
    }

    /// The start of the unfinished task here, unless its work is approved: starting another must launder nothing.
    pub(crate) async fn inherited_start(&self, heir: &Task) -> Result<Option<Start>> {
        let Some(unfinished) = self.started_task().await?.filter(|task| task.id != heir.id) else {
            return Ok(None);
        };
        let tree = self.snapshots.snapshot().await?;
        let start = match unfinished.start.clone() {
            Some(start) if unfinished.origin == Origin::Planned => start,
            Some(start) => self.past_finished(start).await?,
            None => return Ok(None),
        };
        Ok((unfinished.gate(&tree) != Gate::Passed && start.tree != tree).then_some(start))
    }

    /// The task with this id. With none, the only one that a person can mean: unfinished here, or with owed work here.
    pub(crate) async fn meant_task(&self, id: Option<&str>) -> Result<Task> {
        if let Some(task) = self.tasks.named_task(id).await? {
            return Ok(task);
        }
        let tree = self.snapshots.snapshot().await?;
        let mut tasks = self.tasks.recent(&[Status::InProgress]).await?;
        self.owed.retain_here(&mut tasks, &tree).await?;
        // A branch's task stays unfinished after its approval.
        tasks.retain(|task| task.origin == Origin::Planned || task.last_gate() != Gate::Passed);
        let others = self
            .owed
            .in_tree(&tree)
            .await?
            .only(|work, _| tasks.iter().all(|task| task.id != work.task));
        tasks.extend(self.owed.tasks_of(&others).await?);
        if tasks.len() > 1 {
            let named = tasks
                .iter()
                .map(|task| format!("{} \"{}\"", task.id.short(), text::headline(&task.title)));
            return Err(Error::usage(format!(
                "more than one task could be meant: {}",
                text::list(named, 5)
            ))
            .next("give its id"));
        }
        tasks.pop().ok_or_else(no_task_here)
    }

    /// Starts a task whose work was done without `task start`, from the branch's base so that none of it is hidden.
    pub(crate) async fn start_late(&self, task: &mut Task) -> Result<Option<String>> {
        if task.start.is_some() {
            return Ok(None);
        }
        task.require_unfinished()?;
        self.tasks.require_dependencies_done(task).await?;
        let (start, from) = match self.inherited_start(task).await? {
            Some(start) => (start, "the start of the unfinished task in this worktree".into()),
            None => {
                let base = self.commits.branch_base(None, self.clock.now()).await?;
                (base.start, base.description)
            }
        };
        task.claim_for(self.clock.now(), self.worktree.id()?, self.worktree.place(), start)?;
        Ok(Some(format!("The task had not been started, so its change is measured from {from}.")))
    }

    /// A conversation's start, moved past the planned task that has been finished here since.
    pub(crate) async fn past_finished(&self, start: Start) -> Result<Start> {
        let latest = self.tasks.task_here(&[Status::Done], |_| true).await?;
        let planned = latest.filter(|task| task.origin == Origin::Planned);
        let next = planned.and_then(|task| task.start_of_next());
        Ok(next.filter(|next| next.at > start.at).unwrap_or(start))
    }
}

fn no_task_here() -> Error {
    Error::usage("no task is in progress in this worktree")
        .next("name one; `donegate task list` shows them")
}
