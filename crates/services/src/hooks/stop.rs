//! The agent wants to end its turn.

use donegate_domain::conversation::{self, Answer, Conversation, Ending, Phase, Stop, Turn};
use donegate_domain::escalation::{Audience, EscalationKind};
use donegate_domain::review::{GateReport, Outcome, claim};
use donegate_domain::task::{Gate, Start, Status, Task};
use donegate_domain::{Result, Timestamp, TreeId, text};
use donegate_render::feedback::{self, Deferral};

use super::Hooks;
use crate::policies::no_policy;

/// One stop, as it is being judged.
struct Stopping<'a> {
    conversation: &'a mut Conversation,
    tree: TreeId,
    message: String,
    /// Why the host says that the work is not to be judged yet.
    checkpoint: Option<Ending>,
    /// The tree shows no change, but there is work in files that git ignores.
    has_hidden_work: bool,
}

enum Reviewed {
    Finished(Answer),
    /// The tree is the task's start.
    Untouched,
    Unfinished(Answer),
}

impl Hooks {
    pub(super) async fn on_stop(&self, id: &str, stop: &Stop) -> Result<Answer> {
        let known = self.conversations.get_at_stop(id, stop)?;
        let mut conversation = match known.clone() {
            Some(known) => known,
            None => self.unheard_conversation(id).await?,
        };
        let tree = self.snapshots.snapshot().await?;
        conversation.overhear(stop, |prompt| self.secrets.nearby().mask(prompt));
        conversation.note_stop(stop);
        let message = conversation.turn.new_message(stop).to_owned();
        let may_pause = conversation::honest_exit(&message).is_none();
        match stop.has_subagents {
            Some(true) if may_pause => return Ok(Answer::Allow),
            // The turn stays open even with no change yet, or what they write next would count as the person's.
            None if may_pause && self.conversations.has_subagents(&conversation)? => {
                // Such a host may exit without another stop.
                let notice = feedback::not_reviewed(&Deferral::SubagentsRunning);
                return Ok(if tree == conversation.start.tree { Answer::Allow } else { notice });
            }
            _ => {}
        }

        let began = conversation.turn.began_at;
        let is_waiting = stop.has_background_job && !stop.wake_ups.is_empty();
        let checkpoint =
            stop.is_planning.then_some(Ending::Planning).or(is_waiting.then_some(Ending::Waiting));
        let mut stopping = Stopping {
            conversation: &mut conversation,
            tree,
            message,
            checkpoint,
            has_hidden_work: false,
        };
        let mut answer = self.judge_stop(&mut stopping).await;
        if matches!(answer, Ok(Answer::Allow)) {
            answer = self.tell_of_ignored_edits(began.max(stopping.conversation.start.at));
        }
        if matches!(answer, Ok(Answer::Allow)) {
            answer = self.tell_of_owed_work(&mut stopping).await;
        }
        let Stopping { tree, message, .. } = stopping;
        if answer.is_err() {
            conversation.phase = Phase::NotDone;
        }
        if !matches!(answer, Ok(Answer::Block { .. })) {
            conversation.turn.end(self.clock.now(), tree);
            conversation.keep_message(&message, |words| self.secrets.remembered().mask(words));
        }
        // After a failure nothing has noted the work, so the turn stays unended.
        let is_over = !matches!(answer, Err(_) | Ok(Answer::Block { .. }))
            && !conversation.has_background_job;
        if known.as_ref() == Some(&conversation) && is_over {
            let _ = self.conversations.note_ended(id);
        } else if known.as_ref() != Some(&conversation) {
            let was_prompted_meanwhile = known.is_some()
                && self.conversations.get(id)?.is_some_and(|now| now.turn.began_at != began);
            let saved = if was_prompted_meanwhile {
                Ok(())
            } else {
                let saved = self.conversations.save(&conversation);
                saved.and_then(|()| {
                    if is_over {
                        self.conversations.note_ended(id)
                    } else {
                        self.conversations.note_begun(&conversation)
                    }
                })
            };
            // A block that is not counted could go on for ever.
            if matches!(answer, Ok(Answer::Block { .. })) {
                saved?;
            }
        }
        answer
    }

    /// A conversation that has changed nothing is told of owed work once, and is not blocked.
    async fn tell_of_owed_work(&self, stopping: &mut Stopping<'_>) -> Result<Answer> {
        let (told_on, told_of) = &mut stopping.conversation.told_of;
        if *told_on == stopping.tree
            || stopping.conversation.is_stored
            || self.owed.is_known_empty()?
        {
            return Ok(Answer::Allow);
        }
        let owed = self.owed.in_tree(&stopping.tree).await?;
        let untold =
            self.owed.tasks_of(&owed.only(|work, _| !told_of.contains(&work.task))).await?;
        *told_on = stopping.tree.clone();
        *told_of = owed.tasks().into_iter().cloned().collect();
        Ok(feedback::owed(&untold))
    }

    /// An ignored script that nothing loads starts no review.
    fn tell_of_ignored_edits(&self, since: Timestamp) -> Result<Answer> {
        let files = self.ignored.edited_ignored(since)?;
        let paths = files.iter().map(|file| file.path.clone()).collect();
        Ok(if files.is_empty() {
            Answer::Allow
        } else {
            feedback::not_reviewed(&Deferral::Ignored(paths))
        })
    }

    /// With no pin, the work is that of the conversation's stored task, or else the whole branch's, or that of a
    /// lost turn that began before it.
    pub(super) async fn unheard_conversation(&self, id: &str) -> Result<Conversation> {
        let mut base = self.commits.branch_base(None, self.clock.now()).await?.start;
        if let Some(lost) = self.unreviewed.start_of_lost_turn().await?
            && let (Some(began_on), Some(forked_at)) = (&lost.head, &base.head)
            && self.commits.merge_base_of(began_on.as_str(), forked_at.as_str()).await? == lost.head
        {
            base = lost;
        }
        let fresh = Conversation::new(id, base);
        if !self.has_policy_file()? && self.policies.text_in(&fresh.start.policy).await?.is_none() {
            return Err(no_policy());
        }
        let stored = self.tasks.task_here(&[Status::InProgress], |task| fresh.owns(task)).await?;
        let mut conversation = match stored.and_then(|task| task.start.clone()) {
            Some(start) => {
                let mut recovered = Conversation::new(id, start);
                recovered.is_stored = true;
                recovered
            }
            None => fresh,
        };
        conversation.phase = Phase::Working;
        Ok(conversation)
    }

    async fn judge_stop(&self, stopping: &mut Stopping<'_>) -> Result<Answer> {
        let Stopping { conversation, tree, .. } = stopping;
        self.owed.note_unseen_push().await?;
        if self.conversations.is_skipped(conversation)? {
            return Ok(match self.unreviewed.skip(conversation, tree).await? {
                Some(protected) => feedback::skipped(&protected),
                None => stopping.with_no_work(Answer::Allow),
            });
        }
        conversation.turn.has_moved_history |=
            conversation.bearings.history != self.worktree.history_stamp();
        let elsewhere = self.unreviewed.leave_elsewhere(conversation, tree).await?;
        let answer = self.judge_work(stopping).await?;
        Ok(if elsewhere.is_empty() {
            answer
        } else {
            answer.or(feedback::not_reviewed(&Deferral::Elsewhere(elsewhere)))
        })
    }

    /// Whether the turn only took work back: to a tree that earlier work began on, or to the last commit.
    pub(super) async fn is_undo(
        &self,
        conversation: &Conversation,
        changed: &[String],
        tree: &TreeId,
    ) -> Result<bool> {
        // Taking away nothing but tests, unless into a stash, is how a red check is made green.
        let is_stashed = conversation.turn.has_moved_history;
        if !is_stashed && changed.iter().all(|path| self.scanner.is_test_file(path)) {
            return Ok(false);
        }
        let start = &conversation.start;
        let is_back = conversation.has_started_from(tree)
            || match start.head.as_ref() {
                Some(head) if self.commits.head().await?.commit.as_ref() == Some(head) => {
                    let committed = self.commits.tree_of(head.as_str()).await?;
                    // A stash leaves untracked files where they are.
                    self.trees.ids(&committed, changed).await?
                        == self.trees.ids(tree, changed).await?
                        && self
                            .trees
                            .changes(&committed, tree)
                            .await?
                            .iter()
                            .all(|file| file.before.is_none())
                }
                _ => false,
            };
        Ok(is_back && self.contexts.arrived(start, tree).await?.is_empty())
    }

    /// A merge or a rebase may break what each side passed, so a tree that no commit had before gets the checks.
    async fn check_merge(&self, stopping: &mut Stopping<'_>) -> Result<Option<Answer>> {
        let Stopping { conversation, tree, .. } = stopping;
        let is_new = ![&conversation.start.tree, &conversation.turn.handed_over].contains(&&*tree);
        if !is_new
            || !self.commits.has_combined(&conversation.start).await?
            || stopping.checkpoint.is_some()
            || conversation::honest_exit(&stopping.message).is_some()
        {
            return Ok(None);
        }
        let Stopping { conversation, tree, .. } = stopping;
        let mut task = self.conversations.own_task(conversation).await?;
        self.conversations.expect_checks(&conversation.id)?;
        let Some(report) = self.reviews.check_merge(&mut task, tree).await? else {
            return Ok(Some(stopping.with_no_work(feedback::merged())));
        };
        conversation.is_stored = true;
        Ok(Some(stopping.not_passed(&report)))
    }

    async fn judge_work(&self, stopping: &mut Stopping<'_>) -> Result<Answer> {
        let changed =
            self.contexts.changed_since(&stopping.conversation.start, &stopping.tree).await?;
        let is_bystander = || self.conversations.is_bystander(stopping.conversation, &changed);
        if changed.is_empty()
            && stopping.tree != stopping.conversation.start.tree
            && !is_bystander()?
            && let Some(answer) = self.check_merge(stopping).await?
        {
            return Ok(answer);
        }
        if changed.is_empty() {
            let hidden = self.ignored.hidden_work(stopping.conversation, &stopping.tree).await?;
            stopping.has_hidden_work = !hidden.is_empty()
                && !self.conversations.is_bystander(stopping.conversation, &hidden)?;
        }
        let has_work = !changed.is_empty() || stopping.has_hidden_work;
        let is_idle = !has_work && !stopping.conversation.is_stored;
        let is_planned = self.conversations.may_have_planned_task()?;
        if is_idle && !is_planned {
            return Ok(stopping.with_no_work(Answer::Allow));
        }
        if self.conversations.is_bystander(stopping.conversation, &changed)? {
            let notice = feedback::not_reviewed(&Deferral::Bystander);
            return Ok(stopping.with_no_work(if is_idle { Answer::Allow } else { notice }));
        }
        if !changed.is_empty()
            && !is_planned
            && self.is_undo(stopping.conversation, &changed, &stopping.tree).await?
        {
            return Ok(stopping.with_no_work(feedback::undone()));
        }

        if has_work {
            stopping.conversation.mask(&self.secrets.nearby());
        }
        let mut answer = Answer::Allow;
        if let Some(mut task) = self.conversations.planned_task().await? {
            match self.review_at_stop(stopping, &mut task).await? {
                Reviewed::Unfinished(answer) => return Ok(answer),
                Reviewed::Finished(approval) => answer = approval,
                Reviewed::Untouched => {}
            }
        }
        if self.close_if_covered(stopping.conversation, &stopping.tree).await? {
            return Ok(answer);
        }
        let was_stored = stopping.conversation.is_stored;
        let mut task = self.conversations.own_task(stopping.conversation).await?;
        Ok(match self.review_at_stop(stopping, &mut task).await? {
            Reviewed::Unfinished(answer) => answer,
            Reviewed::Finished(approval) => {
                let next = task.start_of_next();
                let start = match next {
                    Some(start) => start,
                    None => self.snapshots.pin(self.clock.now()).await?,
                };
                stopping.conversation.close(start);
                stopping.conversation.told_of.0 = stopping.tree.clone();
                answer.or(approval)
            }
            Reviewed::Untouched if was_stored && !task.is_stored() => {
                // The agent has finished the task itself.
                stopping.conversation.close(stopping.conversation.start.clone());
                answer
            }
            Reviewed::Untouched
                if answer == Answer::Allow
                    && stopping.conversation.turn.undid_rejected_work(&task, &stopping.tree) =>
            {
                stopping.conversation.phase = Phase::NotDone;
                feedback::not_done(&Ending::Undone, None)
            }
            Reviewed::Untouched => stopping.with_no_work(answer),
        })
    }

    /// Closes a conversation whose work another task's approval of this very tree answers for.
    pub(super) async fn close_if_covered(
        &self,
        conversation: &mut Conversation,
        tree: &TreeId,
    ) -> Result<bool> {
        if conversation.is_stored {
            return Ok(false);
        }
        let covers =
            |task: &Task| task.gate(tree) == Gate::Passed && conversation.is_covered_by(task);
        if self.tasks.latest_task().await?.filter(covers).is_none() {
            return Ok(false);
        }
        let pin = self.snapshots.pin(self.clock.now()).await?;
        conversation.close(Start { tree: tree.clone(), policy: tree.clone(), ..pin });
        Ok(true)
    }

    async fn review_at_stop(
        &self,
        stopping: &mut Stopping<'_>,
        task: &mut Task,
    ) -> Result<Reviewed> {
        if task.status.is_closed() {
            return Ok(Reviewed::Finished(feedback::not_done(&Ending::Dropped, None)));
        }
        let exit = conversation::honest_exit(&stopping.message);
        let mut report = GateReport::of(task, Some(&stopping.tree));
        let is_rewritten = (stopping.has_hidden_work
            || self.ignored.has_edits_after_verdict(task, &stopping.tree)?)
            && self.ignored.has_unjudged_ignored_work(task, &stopping.tree).await?;
        let is_approved = report.outcome == Outcome::Passed
            && !is_rewritten
            && self.ignored.edited_after_verdict(task, &stopping.tree)?.is_empty();
        if !is_approved || exit.is_some() {
            self.finder.start_late(task).await?;
            let start = task.require_started_in(&self.worktree.id()?)?;
            if task.hold.is_none()
                && !stopping.has_hidden_work
                && self.contexts.changed_since(start, &stopping.tree).await?.is_empty()
            {
                if let Some(reason) = exit.filter(|_| task.is_stored()) {
                    self.note_question(&mut stopping.conversation.turn, task, reason).await;
                }
                return Ok(Reviewed::Untouched);
            }
            let turn = &stopping.conversation.turn;
            let may_settle = turn.may_settle(task, &stopping.tree);
            // A question asked beside someone's rejected task is no part of that task.
            let is_aside = !stopping.conversation.owns(task)
                && task.hold.is_none()
                && !may_settle
                && turn.needs_no_review(task, &stopping.tree).is_some();
            if !is_aside {
                self.finder.enter(stopping.conversation, task).await?;
            }
            let turn = &mut stopping.conversation.turn;
            let stands = match turn.needs_no_review(task, &stopping.tree) {
                _ if is_rewritten && task.hold.is_none() => None,
                Some(Ending::Checkpoint) if may_settle => None,
                Some(Ending::RejectionStands) if may_settle => {
                    turn.look_again();
                    None
                }
                ending => ending,
            };
            let taken_exit = exit.map(|reason| self.exit_reason(reason));
            if let Some(ending) = taken_exit.or(stopping.checkpoint.clone()).or(stands) {
                if task.unapproved_change().is_none_or(|(_, noted)| *noted != stopping.tree) {
                    self.unreviewed.leave(task, &stopping.tree).await?;
                }
                if let Some(reason) = exit.filter(|_| !is_aside) {
                    self.note_question(&mut stopping.conversation.turn, task, reason).await;
                }
                stopping.conversation.phase = Phase::NotDone;
                let report = GateReport::of(task, Some(&stopping.tree));
                return Ok(Reviewed::Unfinished(feedback::not_done(&ending, Some(&report))));
            }
            // A character takes four bytes at most.
            let claim = text::shorten(stopping.message.trim(), claim::MAX_BYTES / 4);
            let claim = Some(claim.as_ref()).filter(|claim| !claim.is_empty());
            self.conversations.expect_checks(&stopping.conversation.id)?;
            report = self.reviews.review_task(task.clone(), claim).await?;
            stopping.tree = report.tree.clone().unwrap_or_else(|| stopping.tree.clone());
        }
        if report.outcome == Outcome::Passed {
            *task = self.tasks.load(&task.id).await?;
            // A host may run one hook twice.
            if task.finished_tree.as_ref() != Some(&stopping.tree) {
                self.lifecycle.finish_at(task, &stopping.tree).await?;
            }
            return Ok(Reviewed::Finished(feedback::approved(&report)));
        }
        Ok(Reviewed::Unfinished(stopping.not_passed(&report)))
    }

    /// Lets `report`, the page and the notifiers show why the agent stopped. The exit stays open if that fails.
    async fn note_question(&self, turn: &mut Turn, task: &mut Task, reason: &str) {
        let Some(pinned) = &task.policy_tree else { return };
        let Ok(Some(policy)) = self.policies.in_tree(pinned).await else { return };
        let text = feedback::question(&self.secrets.under(Some(&policy)).mask(reason));
        let ask = |task: &mut Task| {
            // A held task already waits for the person.
            if task.hold.is_none() && task.open_request() != Some(&text) {
                let kind = EscalationKind::NeedsPerson;
                task.escalate(self.clock.now(), kind, Audience::User, text.clone(), &policy);
            }
            Ok(())
        };
        turn.has_asked_in_task = self.tasks.update(task, ask).await.is_ok();
    }

    fn exit_reason(&self, reason: &str) -> Ending {
        Ending::AgentExit(self.secrets.current().mask(reason))
    }
}

impl Stopping<'_> {
    fn not_passed(&mut self, report: &GateReport) -> Answer {
        let answer = feedback::not_passed(&self.conversation.turn.answer(report), report);
        self.conversation.phase =
            if matches!(answer, Answer::Block { .. }) { Phase::Working } else { Phase::NotDone };
        answer
    }

    /// Ends a turn that left nothing to review.
    fn with_no_work(&mut self, answer: Answer) -> Answer {
        if conversation::honest_exit(&self.message).is_some() {
            self.conversation.phase = Phase::NotDone;
            return feedback::not_done(&Ending::AgentExitWithNoChange, None);
        }
        if self.conversation.phase != Phase::Closed {
            self.conversation.phase = Phase::Answered;
        }
        answer
    }
}
