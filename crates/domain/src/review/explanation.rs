//! Why a gate stands as it does and what to do next, as data. `donegate-render` words it for each reader.

use crate::review::Route;
use crate::task::{Gate, Hold};
use crate::{TaskId, text};

/// Why the gate stands as it does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// Nothing has judged this tree.
    #[default]
    Unreviewed,
    /// The task has not started.
    NotStarted,
    /// Another tool marked the task done, and no review backs that.
    Imported,
    /// This tree was judged, but against other requirements.
    TaskChanged,
    /// Only other trees were judged.
    TreeChanged,
    /// The task was dropped.
    Dropped,
    /// A person passed this tree, with this reason.
    Overridden(String),
    /// The checks are green, and an outside reviewer has yet to answer.
    AwaitingReviewer,
    /// These files, which git ignores, were edited after the approval.
    IgnoredSourceEdited(Vec<String>),
    /// The work is as far along as the person asked. This is what is left.
    Checkpoint(String),
    /// The tree holds unapproved work of a task that is over, or that another worktree has.
    Owed,
    /// Words that come with an event or an error.
    Stated(String),
}

/// What moves the task on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextStep {
    /// Start the task.
    Start(TaskId),
    /// Review a tree that has no verdict.
    Review(ReviewTarget),
    /// Review a rejected tree against requirements that have changed since.
    ReviewAgain(ReviewTarget),
    /// Make the advisor's correction, then review.
    Correct(ReviewTarget),
    /// Fix the findings, then review.
    Fix(ReviewTarget),
    /// Spawn the subagent of this name, which the policy has as its reviewer.
    SpawnReviewer(String),
    /// Have someone outside review the work, and record their report.
    RecordReview,
    /// Lift the task's hold.
    Lift(Hold, TaskId),
    /// Finish the approved task.
    Finish(TaskId),
    /// Review this task's owed work, or have a person revert or keep it.
    Settle(TaskId),
    /// Words that come with an event or an error.
    Stated(String),
}

/// Something worth knowing beside the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// A person may waive the task's shortcut that has this finding id.
    Waivable(TaskId, String),
    /// The advisor thinks that the work needs another approach.
    Route(Route),
    /// These checks were red on an earlier tree too.
    RepeatedlyRed(Vec<String>),
    /// The task's start has no policy, so the worktree's was used.
    UnpinnedPolicy,
    /// An outside review was not recorded, since the tree has a verdict.
    VerdictStands,
    /// The task is in progress in the worktree of this name, with this gate when it was last judged.
    Elsewhere(String, Gate),
    /// This many findings were left out of the report.
    MoreFindings(usize),
    /// The tree also holds unapproved work of the task with this id and title.
    IncludesOwed(TaskId, String),
    /// A person has paused the gate.
    Paused(crate::conversation::Pause),
    /// Words that every reader gets as they are.
    Stated(String),
}

/// What a review must be told in order to judge one task, and not another of the worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReviewTarget {
    /// Nothing: the task is the one that a review finds by itself.
    Worktree,
    /// The id of a planned task.
    Task(TaskId),
    /// The base that this branch task is measured from.
    Base(TaskId, String),
    /// A revision that is not checked out.
    Commit {
        /// The revision.
        head: String,
        /// What it is measured from, if the user said so.
        base: Option<String>,
    },
}

impl ReviewTarget {
    /// The command line of that review.
    pub fn command(&self) -> String {
        match self {
            Self::Worktree => "donegate review".into(),
            Self::Task(id) => format!("donegate review --task {}", id.short()),
            Self::Base(_, base) => format!("donegate review --base {}", text::shell_word(base)),
            Self::Commit { head, base } => {
                let base = base.iter().map(|base| format!(" --base {}", text::shell_word(base)));
                format!(
                    "donegate review --head {}{}",
                    text::shell_word(head),
                    String::from_iter(base)
                )
            }
        }
    }
}
