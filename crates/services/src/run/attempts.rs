//! One task of a run: agent, review and feedback until it is approved. Every step can be resumed.

use donegate_domain::check::Ending;
use donegate_domain::conversation::honest_exit;
use donegate_domain::escalation::{Audience, EscalationKind};
use donegate_domain::review::obstacle::{self, Obstacle};
use donegate_domain::review::{GateReport, Opinion, Outcome};
use donegate_domain::task::{Gate, Task};
use donegate_domain::{CommitId, Digest, Error, ErrorKind, Result, TaskId, TreeId, text};
use donegate_ports::{Agent, Assignment, Work};
use donegate_render::executor_prompt;
use donegate_render::report::{Reader, next, reason};
use serde::{Deserialize, Serialize};

use super::{Finished, MAX_ATTEMPTS, Runs, Stage, Watcher};
use crate::checks::Checked;
use crate::conversations::watch;

const BUCKET: &str = "runs";
/// A commit hook that formats may change the files once or twice, and then has no more to do.
const MAX_COMMITS: usize = 3;

/// How far a task has got. If this is lost, the agent gets another turn; no gate depends on it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Bookmark {
    /// The agent and the brief that the attempts count for.
    terms: Digest,
    attempts: u32,
    /// The agent's account of an attempt that has no verdict yet.
    unjudged: Option<String>,
    /// Who wrote it, knowing how many of a person's answers. Another agent or a new answer gets a turn first.
    author: (Digest, usize),
    /// The tree on which the attempts ran out.
    given_up_on: Option<TreeId>,
    /// What the agent asked in its last turn.
    #[serde(default)]
    question: Option<String>,
    /// The subject that the agent has asked its commit to have.
    #[serde(default)]
    subject: Option<String>,
    /// The branch that a parallel run began the task for.
    #[serde(default)]
    pub branch: Option<String>,
    /// The approved tree, and the commit of it that was last sent to the branch.
    #[serde(default)]
    pub landing: Option<(TreeId, Work)>,
}

pub(super) struct Approved {
    pub task: Task,
    pub tree: TreeId,
    pub commit: Option<CommitId>,
}

pub(super) struct Attempts<'a> {
    pub runs: &'a Runs,
    pub agent: &'a dyn Agent,
    pub watcher: &'a dyn Watcher,
}

impl Runs {
    /// Kept in the shared state, which outlives a job's worktree.
    pub(super) fn bookmark(&self, task: &TaskId) -> Result<Bookmark> {
        Ok(self.shared.local().get(BUCKET, task.as_str())?.unwrap_or_default())
    }

    pub(super) fn save_bookmark(&self, task: &TaskId, bookmark: &Bookmark) -> Result<()> {
        self.shared.local().put(BUCKET, task.as_str(), bookmark)
    }

    /// Refuses a task whose agent has asked something that nobody has answered.
    pub(super) fn require_answered(&self, task: &Task, agent: &dyn Agent) -> Result<()> {
        let bookmark = self.bookmark(&task.id)?;
        let is_open = bookmark.terms == terms(agent, task) && task.open_request().is_some();
        match bookmark.question.filter(|_| is_open) {
            Some(question) => Err(Error::needs_person(question).next(answer(task))),
            None => Ok(()),
        }
    }

    /// Forgets how a finished task got there.
    pub(super) fn finished(&self, task: &Task, commit: Option<CommitId>) -> Result<Finished> {
        let attempts = self.bookmark(&task.id)?.attempts;
        self.shared.local().remove(BUCKET, task.id.as_str())?;
        Ok(Finished { id: task.id.clone(), title: task.title.clone(), attempts, commit })
    }

    pub(super) async fn tell_user(
        &self,
        task: &mut Task,
        tree: &TreeId,
        cause: &str,
    ) -> Result<()> {
        let policy = Box::pin(self.contexts.of(task, tree.clone())).await?.policy;
        let now = self.clock.now();
        let escalate = |task: &mut Task| {
            task.escalate(now, EscalationKind::NeedsPerson, Audience::User, cause.into(), &policy);
            Ok(())
        };
        self.tasks.update(task, escalate).await
    }
}

/// Commits all but these paths, under the task's title.
pub(super) async fn commit_as(
    runs: &Runs,
    task: &Task,
    except: &[String],
) -> Result<Option<CommitId>> {
    let subject = runs.bookmark(&task.id)?.subject.unwrap_or_else(|| task.title.clone());
    let message = format!("{}\n\nDonegate-Task: {}\n", text::printable(&subject), task.id);
    runs.commits.commit_all(&message, except).await.map_err(|error| {
        error.next("the work is approved but not committed; mend that, then run again")
    })
}

impl Attempts<'_> {
    /// Works until the tree is approved, and is still that tree after `commit`, whose hooks may edit or refuse it.
    ///
    /// `before_review` may move the task's start.
    pub async fn until_committed(
        &self,
        id: &TaskId,
        before_review: impl AsyncFn(&Task) -> Result<()>,
        commit: impl AsyncFn(&Task, &TreeId) -> Result<Option<CommitId>>,
    ) -> Result<Approved> {
        let mut committed = None;
        let mut edits = 0;
        while edits < MAX_COMMITS {
            let (mut task, tree) = self.until_approved(id, &before_review).await?;
            let result = commit(&task, &tree).await;
            committed = result.clone().ok().flatten().or(committed);
            if self.runs.snapshots.snapshot().await? != tree {
                edits += 1;
                let mut bookmark = self.runs.bookmark(id)?;
                bookmark.unjudged.get_or_insert_default();
                bookmark.author = self.author(&task);
                self.runs.save_bookmark(id, &bookmark)?;
                continue;
            }
            match result {
                Err(error) if error.kind == ErrorKind::Refused => {
                    let said = self.runs.secrets.current().mask(&error.cause);
                    let opinion = obstacle::rejection(&[Obstacle::CommitHook(said)], &[])?;
                    self.send_back(&mut task, opinion.ok_or(error)?, Checked::default()).await?;
                    edits = 0;
                }
                result => return result.map(|_| Approved { task, tree, commit: committed }),
            }
        }
        Err(Error::refused("each commit changes the files again, which voids the approval")
            .next("correct the repository's commit hooks"))
    }

    /// Rejects the tree as it is now, so that the agent has the next turn.
    pub async fn send_back(
        &self,
        task: &mut Task,
        opinion: Opinion,
        checked: Checked,
    ) -> Result<()> {
        let bookmark = Bookmark { unjudged: None, ..self.runs.bookmark(&task.id)? };
        self.runs.save_bookmark(&task.id, &bookmark)?;
        let report = Box::pin(self.runs.reviews.reject(task, opinion, checked)).await?;
        self.watcher.hear(Stage::Reviewed(&report)).await;
        Ok(())
    }

    async fn until_approved(
        &self,
        id: &TaskId,
        before_review: &impl AsyncFn(&Task) -> Result<()>,
    ) -> Result<(Task, TreeId)> {
        let runs = self.runs;
        let mut bookmark = runs.bookmark(id)?;
        loop {
            let mut task = runs.tasks.load(id).await?;
            task.require_started_in(&runs.worktree.id()?)?;
            task.require_unheld()?;
            runs.tasks.require_dependencies_done(&task).await?;
            let tree = runs.snapshots.snapshot().await?;
            if task.gate(&tree) == Gate::Passed {
                return Ok((task, tree));
            }
            let is_own = bookmark.author == self.author(&task);
            let Some(claim) = bookmark.unjudged.as_deref().filter(|_| is_own) else {
                Box::pin(self.attempt(&mut task, &tree, &mut bookmark)).await?;
                runs.save_bookmark(id, &bookmark)?;
                continue;
            };
            let claim = Some(claim).filter(|claim| !claim.trim().is_empty());
            before_review(&task).await?;
            let report = Box::pin(runs.reviews.review_task(task.clone(), claim)).await;
            watch::end(&runs.local)?;
            let report = report?;
            // Where nothing was done there may be nothing to judge, and only another turn can change that.
            let is_idle = report.outcome == Outcome::CouldNotJudge && is_untouched(&task, &tree);
            if report.gate == Gate::Failed || is_idle {
                bookmark.unjudged = None;
                runs.save_bookmark(id, &bookmark)?;
            }
            self.watcher.hear(Stage::Reviewed(&report)).await;
            if !is_idle {
                require_verdict(report)?;
            }
        }
    }

    /// Gives the agent one turn. A turn counts once it has ended with something to review.
    async fn attempt(&self, task: &mut Task, tree: &TreeId, bookmark: &mut Bookmark) -> Result<()> {
        let runs = self.runs;
        let terms = terms(self.agent, task);
        if bookmark.terms != terms || bookmark.given_up_on.as_ref().is_some_and(|old| old != tree) {
            *bookmark = Bookmark { terms, branch: bookmark.branch.take(), ..Bookmark::default() };
        }
        let rejection =
            Some(GateReport::of(task, task.last_tree())).filter(|last| last.gate == Gate::Failed);
        if bookmark.attempts >= MAX_ATTEMPTS {
            let reason = match rejection {
                _ if is_untouched(task, tree) => ": the agent changed nothing".into(),
                rejection => {
                    rejection.map(|last| format!(": {}", reason(&last))).unwrap_or_default()
                }
            };
            let cause = format!(
                "task {} has not passed in {MAX_ATTEMPTS} attempts{reason}",
                task.id.short()
            );
            if bookmark.given_up_on.replace(tree.clone()).is_none() {
                runs.tell_user(task, tree, &cause).await?;
                runs.save_bookmark(&task.id, bookmark)?;
            }
            return Err(Error::refused(cause)
                .next(format!("edit the work, name another agent, or {}", answer(task))));
        }
        // A policy that cannot judge the work is better found before the work.
        let secrets = runs.contexts.of(task, tree.clone()).await?.secrets;
        let attempt = bookmark.attempts + 1;
        self.watcher.hear(Stage::Working { task, attempt }).await;
        let assignment = Assignment {
            task: task.id.clone(),
            attempt,
            briefing: executor_prompt::for_task(task, rejection.as_ref()),
        };
        watch::end(&runs.local)?;
        let ended = self.agent.work(&assignment, &secrets).await;
        let now = runs.snapshots.snapshot().await?;
        let account = secrets.and(runs.secrets.current()).mask(&ended.account);
        if let Some(reason) = honest_exit(&account) {
            let cause = format!(
                "the agent says that task {} is not done: {}",
                task.id.short(),
                text::shorten(reason, 1000)
            );
            runs.tell_user(task, &now, &cause).await?;
            bookmark.question = Some(cause.clone());
            runs.save_bookmark(&task.id, bookmark)?;
            return Err(Error::needs_person(cause).next(answer(task)));
        }
        if ended.ending != Ending::Exited(0) {
            if now == *tree {
                return Err(Error::unavailable(format!("the agent {} and changed nothing in task {}", ended.ending, task.id.short()))
                    .next("read its output, or raise --timeout, then run again; this attempt does not count"));
            }
            self.watcher.hear(Stage::AgentFailed(&ended.ending)).await;
        }
        bookmark.question = None;
        bookmark.subject = obstacle::subject_in(&account).or(bookmark.subject.take());
        bookmark.attempts = attempt;
        bookmark.unjudged = Some(account);
        bookmark.author = self.author(task);
        watch::take_over(&runs.local)
    }

    fn author(&self, task: &Task) -> (Digest, usize) {
        (Digest::of([self.agent.identity()]), task.requirements.resolutions.len())
    }
}

fn terms(agent: &dyn Agent, task: &Task) -> Digest {
    Digest::of_value(&(agent.identity(), &task.requirements, &task.after))
}

fn is_untouched(task: &Task, tree: &TreeId) -> bool {
    task.start.as_ref().is_some_and(|start| start.tree == *tree)
}

fn answer(task: &Task) -> String {
    format!("answer with `donegate resolve {} --reason \"…\"`; then run again", task.id.short())
}

/// Halts on a review that neither passed nor rejected the tree.
fn require_verdict(report: GateReport) -> Result<()> {
    let kind = match report.outcome {
        _ if report.gate != Gate::Open => return Ok(()),
        Outcome::NeedsPerson => ErrorKind::NeedsPerson,
        Outcome::CouldNotJudge => ErrorKind::Unavailable,
        Outcome::Passed | Outcome::NotPassed | Outcome::AwaitingReviewer => ErrorKind::Refused,
    };
    Err(Error {
        kind,
        cause: reason(&report),
        next: next(&report, Reader::Shell).map(|next| format!("{next}; then run again")),
        source: None,
        replies: Vec::new(),
    })
}
