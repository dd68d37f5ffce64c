//! Which task a review is about, and getting it ready to be judged.

use donegate_domain::actor::{Action, Actor};
use donegate_domain::conversation::Conversation;
use donegate_domain::review::claim;
use donegate_domain::task::{Origin, Task};
use donegate_domain::{Error, Result, text};

use super::TaskFinder;
use crate::ReviewRequest;

impl TaskFinder {
    /// The task, perhaps with events yet to save, the claim, and a note on where the change is measured from.
    pub(crate) async fn task_to_review(
        &self,
        request: &ReviewRequest,
        purpose: Action,
    ) -> Result<(Task, Option<String>, Option<String>)> {
        if request.claim.as_ref().is_some_and(|claim| claim.len() > claim::MAX_BYTES) {
            return Err(Error::usage(format!("the claim is over {} KiB", claim::MAX_BYTES / 1024))
                .next(
                    "say what was done and which tests show it; the gate reads the diff itself",
                ));
        }
        let mut existing = match self.tasks.named_task(request.task.as_deref()).await? {
            None => self.started_task().await?,
            named => named,
        };
        if let Some(task) = &existing
            && !self.is_meant(task, request, purpose).await?
        {
            existing = None;
        }
        let (mut claim, mut note) = (request.claim.clone(), None);
        let mut task = match existing {
            Some(task) if request.base.is_some() || request.goal.is_some() => {
                let id = task.id.short();
                return Err(Error::usage(format!(
                    "--base and --goal are for work with no task, and task {id} \"{}\" has its own start and words",
                    task.title
                ))
                .next(format!("review without them, or first finish or drop the task: `donegate task drop {id} --reason \"…\"`")));
            }
            Some(mut task) => {
                note = self.start_late(&mut task).await?;
                self.conversations.catch_up(&mut task)?;
                task
            }
            None => {
                let (task, base) = self.branch_task(request).await?;
                if task.start.as_ref().is_some_and(|start| start.tree != base.start.tree) {
                    note = Some("The change includes what was committed since this task began. `--base HEAD` leaves that out.".into());
                }
                let messages = (!base.messages.is_empty())
                    .then(|| format!("Commit messages:\n\n{}", base.messages.join("\n\n")));
                claim = claim.or(messages
                    .map(|messages| text::shorten(&messages, claim::MAX_BYTES / 8).into_owned()));
                task
            }
        };
        task.require_started_in(&self.worktree.id()?)?;
        task.declare(self.clock.now(), request.declared);
        Ok((task, claim, note))
    }

    /// A conversation gives way to the branch for a person's own `--base` or `--goal`, and where there is nothing of its
    /// own or owed to judge.
    async fn is_meant(
        &self,
        task: &Task,
        request: &ReviewRequest,
        purpose: Action,
    ) -> Result<bool> {
        let is_of_branch =
            self.actor == Actor::Person && (request.base.is_some() || request.goal.is_some());
        if is_of_branch
            && matches!(task.origin, Origin::Conversation { .. })
            && request.task.is_none()
        {
            return Ok(false);
        }
        let Some(start) =
            task.start.as_ref().filter(|_| !task.is_stored() && purpose != Action::Consult)
        else {
            return Ok(true);
        };
        let tree = self.snapshots.snapshot().await?;
        let is_plain = request.base.is_none() && request.goal.is_none();
        Ok(!self.contexts.changed_since(start, &tree).await?.is_empty()
            || (is_plain && !self.owed.in_tree(&tree).await?.is_empty()))
    }

    pub(crate) async fn save_for_review(&self, task: &mut Task) -> Result<()> {
        let is_new = !task.is_stored();
        let pinned = task.start.as_ref().filter(|_| is_new).map(|start| &start.policy);
        if let Some(pinned) = pinned
            && !matches!(self.policies.in_tree(pinned).await, Ok(Some(_)))
        {
            // A task that could never be judged is not worth keeping.
            self.contexts.of(task, self.snapshots.snapshot().await?).await?;
        }
        let own = task.unsaved_events().to_vec();
        let seen = task.history.len() - own.len();
        if !self.tasks.try_save(task).await? {
            *task = self.tasks.load(&task.id).await?;
            self.tasks
                .update(task, |task| {
                    task.redo(seen, &own);
                    Ok(())
                })
                .await?;
        }
        self.conversations.note_stored(task);
        if is_new { self.finish_superseded(task).await } else { Ok(()) }
    }

    /// Stores the task with all that the person has said.
    pub(crate) async fn enter(
        &self,
        conversation: &mut Conversation,
        task: &mut Task,
    ) -> Result<()> {
        self.start_late(task).await?;
        task.require_started_in(&self.worktree.id()?)?;
        conversation.instruct(task, self.clock.now())?;
        self.save_for_review(task).await?;
        conversation.is_stored |= conversation.owns(task);
        Ok(())
    }
}
