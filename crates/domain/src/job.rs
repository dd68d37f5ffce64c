//! Work in a temporary worktree: a task of a parallel run, or the review of a commit.

use crate::{CommitId, Digest, TaskId, WorktreeId};

const DIGITS: usize = 12;
const REVIEW: &str = "review-";

/// Names a job's folder, its saved work and its log. It is safe in a path and in a git reference.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobName(String);

impl JobName {
    /// The start of the task's id. Another tool's id may be any text, so it is hashed.
    pub fn of_task(id: &TaskId) -> Self {
        let id = id.as_str();
        let is_ours = id.len() == TaskId::DIGITS && is_hex(id);
        Self(if is_ours { id[..DIGITS].into() } else { format!("{:.DIGITS$}", Digest::of([id])) })
    }

    /// The job that reviews this commit.
    pub fn of_review(commit: &CommitId) -> Self {
        Self(format!("{REVIEW}{commit:.DIGITS$}"))
    }

    /// None for text that names no job.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(REVIEW).unwrap_or(text);
        (digits.len() == DIGITS && is_hex(digits)).then(|| Self(text.into()))
    }

    /// The abbreviated id of the commit that it reviews. None for a task's job.
    pub fn reviewed_commit(&self) -> Option<&str> {
        self.0.strip_prefix(REVIEW)
    }

    /// The id of the job's worktree. It is the same each time that `home` makes it, so a claim outlives the folder.
    pub fn worktree(&self, home: &WorktreeId) -> WorktreeId {
        WorktreeId::new(format!("{home}+{self}"))
    }

    /// The job of `home` whose worktree this is.
    pub fn of_worktree(worktree: &WorktreeId, home: &WorktreeId) -> Option<Self> {
        Self::parse(worktree.as_str().strip_prefix(home.as_str())?.strip_prefix('+')?)
    }

    /// The git revision that holds the job's work while it has no worktree.
    pub fn saved_work(&self) -> String {
        format!("donegate/work/{self}")
    }
}

impl std::fmt::Display for JobName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&self.0)
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_task_has_a_safe_name_that_only_its_home_reads_back() {
        let home = WorktreeId::new("home");
        for id in ["0123456789abcdef0123456789abcdef", "../task 1", "../task 2", ""] {
            let name = JobName::of_task(&TaskId::new(id));
            assert_eq!(JobName::of_worktree(&name.worktree(&home), &home), Some(name.clone()));
            assert_eq!(JobName::of_worktree(&name.worktree(&home), &WorktreeId::new("ho")), None);
        }
        assert_eq!(JobName::of_worktree(&WorktreeId::new("home+../../abcdef"), &home), None);
    }
}
