//! The start of a conversation, and a person's prompt.

use donegate_domain::conversation::{Answer, Bearings, Conversation, Phase};
use donegate_domain::scope::protected::file_waivers;
use donegate_domain::task::{EventKind, Gate, Start, Status, Task, Waiver};
use donegate_domain::{Digest, Result, TreeId, policy};
use donegate_render::feedback;

use super::Hooks;

/// Of the files that a person edited between turns, this many are named to the advisor.
const MAX_EDITED_FILES: usize = 100;

impl Hooks {
    /// Pins too, so that a host that loses the prompt event still has a start.
    pub(super) async fn on_start(&self, id: &str) -> Result<Answer> {
        if !self.has_policy_file()? {
            return Ok(Answer::Allow);
        }
        self.collect_others(id).await;
        let pin = self.snapshots.pin(self.clock.now()).await?;
        if self.conversations.get(id)?.is_none() {
            let mut conversation = Conversation::new(id, pin.clone());
            conversation.bearings = self.bearings(&pin);
            self.conversations.save(&conversation)?;
        }
        Ok(feedback::session_intro(&self.unfinished(&pin.tree).await.unwrap_or_default()))
    }

    pub(super) async fn on_resume(&self, id: &str) -> Result<Answer> {
        match self.conversations.get(id)? {
            Some(known) if known.last_prompt().is_some() => Ok(Answer::Allow),
            _ => self.on_start(id).await,
        }
    }

    /// The tasks with owed work in this tree, and the planned one that is in progress here.
    async fn unfinished(&self, tree: &TreeId) -> Result<Vec<Task>> {
        let mut tasks = self.owed.tasks_of(&self.owed.in_tree(tree).await?).await?;
        let planned = self
            .tasks
            .planned_here()
            .await?
            .filter(|planned| tasks.iter().all(|task| task.id != planned.id));
        tasks.extend(planned);
        Ok(tasks)
    }

    /// While the store is down, those turns stay unended, and more is noted of them later.
    async fn collect_others(&self, id: &str) {
        if let Err(error) = self.unreviewed.collect(Some(id)).await {
            tracing::debug!(%error, "the work of unended turns waits");
        }
    }

    fn bearings(&self, pin: &Start) -> Bearings {
        Bearings { tips: pin.known.clone(), ..self.worktree.bearings() }
    }

    pub(super) fn on_answer(
        &self,
        id: &str,
        question: Option<&str>,
        words: &str,
    ) -> Result<Answer> {
        if let Some(mut conversation) = self.conversations.get(id)? {
            let secrets = self.secrets.nearby();
            let question = question.map(|question| secrets.mask(question));
            conversation.hear_answer(self.clock.now(), question.as_deref(), &secrets.mask(words));
            self.conversations.save(&conversation)?;
        }
        Ok(Answer::Allow)
    }

    pub(super) async fn on_prompt(&self, id: &str, prompt: &str) -> Result<Answer> {
        let known = self.conversations.get(id)?;
        if !Conversation::is_from_person(known.as_ref(), prompt)
            || (known.is_none() && !self.has_policy_file()?)
        {
            return Ok(Answer::Allow);
        }
        // A conversation whose own state is lost is collected like another's.
        self.collect_others(if known.is_some() { id } else { "" }).await;
        let pin = self.snapshots.pin(self.clock.now()).await?;
        let mut conversation =
            self.conversations.get(id)?.unwrap_or_else(|| Conversation::new(id, pin.clone()));
        let is_doubtful = conversation.turn.may_be_continued;
        if is_doubtful {
            self.conversations.keep_before_prompt(&conversation)?;
        }
        let is_persons_turn = conversation.phase != Phase::Working
            && !conversation.has_background_job
            && !self.conversations.is_unended(id)?;
        // The store may be down. The words then wait here, and the start stays.
        let unfinished = self.settle_before_prompt(&mut conversation, &pin.tree).await;
        let mut edited = Vec::new();
        if is_persons_turn
            && (conversation.is_stored || self.conversations.may_have_planned_task()?)
        {
            edited = self.persons_edits(&mut conversation, &pin.tree).await.unwrap_or_default();
        }
        if !self.carries_on(&mut conversation, &pin, is_persons_turn).await? {
            conversation.start_over(pin.clone());
            edited.clear();
        }
        edited.truncate(MAX_EDITED_FILES);
        conversation.bearings = self.bearings(&pin);
        let secrets = self.secrets.nearby();
        conversation.mask(&secrets);
        conversation.hear(pin.at, pin.tree, &secrets.mask(prompt), edited);
        conversation.turn.prompt = Some(Digest::of([prompt]));
        self.conversations.save(&conversation)?;
        self.conversations.note_heard(id)?;
        self.conversations.note_begun(&conversation)?;
        // What a task has heard cannot be taken back, so these words wait for the next review or stop.
        if is_doubtful {
            return Ok(Answer::Allow);
        }
        // A task whose work is elsewhere has no part in these words.
        let is_listening = |task: &Task| conversation.is_stored || !conversation.owns(task);
        for mut task in unfinished.unwrap_or_default().into_iter().filter(is_listening) {
            let told =
                self.tasks.update(&mut task, |task| conversation.instruct(task, self.clock.now()));
            if let Err(error) = told.await {
                tracing::debug!(%error, "the words wait for the next stop");
            }
        }
        Ok(Answer::Allow)
    }

    pub(super) fn has_policy_file(&self) -> Result<bool> {
        Ok(self.worktree.read_file(policy::FILE)?.is_some())
    }

    /// Finishes what is passed for this tree, before new words void that. Gives the tasks that must hear them now.
    async fn settle_before_prompt(
        &self,
        conversation: &mut Conversation,
        tree: &TreeId,
    ) -> Result<Vec<Task>> {
        let mut listening = Vec::new();
        if self.conversations.may_have_planned_task()? {
            if let Some(mut task) = self.conversations.planned_task().await? {
                if task.gate(tree) == Gate::Passed {
                    self.lifecycle.finish_at(&mut task, tree).await?;
                } else if task.hold.is_some() || task.open_request().is_some() {
                    listening.push(task);
                }
            }
            self.close_if_covered(conversation, tree).await?;
        }
        if conversation.is_stored {
            let mut task = self.conversations.own_task(conversation).await?;
            if task.status == Status::InProgress && task.gate(tree) == Gate::Passed {
                self.lifecycle.finish_at(&mut task, tree).await?;
            }
            // Looking for its work is what notices a merge upstream.
            let is_settled = task.is_stored()
                && conversation.phase != Phase::Working
                && self.owed.in_tree(tree).await?.of(&task.id).is_empty()
                && self.tasks.load(&task.id).await?.is_settled();
            if task.status.is_closed()
                || is_settled
                || (!task.is_stored() && conversation.start.tree == *tree)
            {
                conversation.close(conversation.start.clone());
            } else if task.is_stored() {
                listening.push(task);
            }
        }
        Ok(listening)
    }

    /// Whether the conversation has unfinished work here, and so keeps its start.
    async fn carries_on(
        &self,
        conversation: &mut Conversation,
        pin: &Start,
        is_persons_turn: bool,
    ) -> Result<bool> {
        if conversation.is_stored {
            let is_elsewhere = is_persons_turn
                && self
                    .owed
                    .is_elsewhere(&conversation.task_id(), &pin.tree)
                    .await
                    .unwrap_or(false);
            if is_elsewhere {
                conversation.phase = Phase::Answered;
                if let Err(error) = self.drop_if_discarded(conversation).await {
                    tracing::debug!(%error, "the discarded task stays in progress");
                }
            }
            return Ok(!is_elsewhere);
        }
        if (is_persons_turn && !conversation.may_have_work())
            || !self.has_own_change(conversation, &pin.tree).await
        {
            return Ok(false);
        }
        // No task can be stored under a broken policy, so there is none whose waiver could accept its repair.
        if self.policies.in_tree(&conversation.start.policy).await.is_err() {
            conversation.start.policy = pin.policy.clone();
        }
        Ok(true)
    }

    /// Ends the task whose work has left the worktree, unless a commit or a stash may bring that back.
    async fn drop_if_discarded(&self, conversation: &Conversation) -> Result<()> {
        let mut task = self.tasks.load(&conversation.task_id()).await?;
        if task.status.is_closed()
            || !self.commits.new_commits(&conversation.start).await?.is_empty()
        {
            return Ok(());
        }
        let dropped = EventKind::Dropped { reason: Some("its work was discarded".into()) };
        self.tasks.add_event(&mut task, self.clock.now(), dropped).await
    }

    /// The files that the person has edited since the last stop. A protected one needs no waiver from them, unless it
    /// holds an agent's edit too.
    async fn persons_edits(
        &self,
        conversation: &mut Conversation,
        tree: &TreeId,
    ) -> Result<Vec<String>> {
        if conversation.turn.handed_over == *tree {
            return Ok(Vec::new());
        }
        let changes = self.trees.changes(&conversation.turn.handed_over, tree).await?;
        let owed = self.owed.in_tree(tree).await?.paths();
        let mut theirs: Vec<(&str, Waiver)> = file_waivers(&changes, tree)
            .filter(|(path, _)| !owed.iter().any(|owed| owed == path))
            .collect();
        // The agent of a `run` in this worktree edits between the turns too.
        let policy = self
            .policies
            .in_tree(tree)
            .await
            .ok()
            .flatten()
            .filter(|_| self.local.try_lock("run").is_ok_and(|lock| lock.is_some()));
        theirs.retain(|(path, _)| {
            policy.as_ref().is_some_and(|policy| self.policies.protects(policy, path))
        });
        if !theirs.is_empty() {
            let own = if conversation.is_stored {
                Some(self.conversations.own_task(conversation).await?)
            } else {
                None
            };
            for mut task in self.conversations.planned_task().await?.into_iter().chain(own) {
                let accept = |task: &mut Task| {
                    theirs.iter().try_for_each(|(_, waiver)| {
                        task.waive(
                            self.clock.now(),
                            waiver.clone(),
                            "the person's own edit, between turns",
                        )
                    })
                };
                self.tasks.update(&mut task, accept).await?;
            }
        }
        Ok(changes.iter().map(|file| file.path.clone()).collect())
    }

    /// A start that can no longer be read could never be judged, so it holds no work.
    async fn has_own_change(&self, conversation: &Conversation, tree: &TreeId) -> bool {
        match self.contexts.changed_since(&conversation.start, tree).await {
            Ok(changed) => {
                !changed.is_empty()
                    && !self.conversations.is_bystander(conversation, &changed).unwrap_or(false)
            }
            Err(_) => self.snapshots.has(&conversation.start.tree).await.unwrap_or(true),
        }
    }
}
