//! How to tell that a finished task's work is in a worktree. A store shares verdicts, not code, and commit ids do not
//! survive a squash or a rebase, so the work is known by a few of its lines.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::task::{EventKind, Task};
use crate::{CommitId, Digest, Error, text};

/// Files sampled from a task's change, and the largest that is.
pub const MOST_FILES: usize = 12;
/// In bytes. A larger file is not sampled.
pub const LARGEST_FILE: usize = 1 << 20;
const LINES_A_FILE: usize = 4;

/// What a task left behind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkFingerprint {
    /// Whether the commit that the task finished on holds all of it.
    pub committed: bool,
    /// The branch that it finished on.
    pub branch: Option<String>,
    /// A sample of the files that it changed.
    pub files: Vec<Trace>,
}

/// One changed file, by short hashes that give none of its text away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// Relative to the repository's root.
    pub path: String,
    /// The id of the approved content; none if the file was deleted.
    pub content: Option<String>,
    before: Option<String>,
    added: Vec<String>,
    removed: Vec<String>,
}

impl Trace {
    /// From the file's bytes before and after the change; none where it did not exist.
    pub fn new(
        path: String,
        content: Option<String>,
        before: Option<&[u8]>,
        after: Option<&[u8]>,
    ) -> Self {
        let old = lines(before.unwrap_or_default());
        let new = lines(after.unwrap_or_default());
        Self {
            path,
            content,
            before: before.map(mark),
            added: longest(&new, &old),
            removed: longest(&old, &new),
        }
    }

    /// Whether a file shows this change, perhaps with others on top.
    pub fn shows_in(&self, file: Option<&[u8]>) -> bool {
        let Some(file) = file.filter(|_| self.content.is_some()) else {
            return file.is_none() && self.content.is_none();
        };
        let marks: HashSet<String> = lines(file).into_iter().map(mark).collect();
        let has_any = |wanted: &[String]| wanted.iter().any(|line| marks.contains(line));
        !self.is_undone_in(Some(file))
            && if self.added.is_empty() { !has_any(&self.removed) } else { has_any(&self.added) }
    }

    /// Whether a file is exactly as it was before the change.
    pub fn is_undone_in(&self, file: Option<&[u8]>) -> bool {
        file.map(mark) == self.before
    }
}

fn lines(file: &[u8]) -> HashSet<&[u8]> {
    file.split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
        .collect()
}

/// Long lines are the least likely to turn up by chance.
fn longest(lines: &HashSet<&[u8]>, except: &HashSet<&[u8]>) -> Vec<String> {
    let mut own: Vec<&[u8]> = lines.difference(except).copied().collect();
    own.sort_unstable_by_key(|line| (Reverse(line.len()), *line));
    own.into_iter().take(LINES_A_FILE).map(mark).collect()
}

fn mark(bytes: &[u8]) -> String {
    Digest::of([bytes]).short().to_owned()
}

impl WorkFingerprint {
    /// Later work may have replaced some of the files, so half of them are enough.
    pub fn is_shown_by(&self, files_found: usize) -> bool {
        files_found * 2 >= self.files.len()
    }
}

impl Task {
    /// The commit that the task first started on, wherever it has been moved to since.
    pub fn first_commit(&self) -> Option<&CommitId> {
        self.history.iter().find_map(|event| match &event.kind {
            EventKind::Started { start, .. } => start.head.as_ref(),
            _ => None,
        })
    }

    /// What a finished task left, and the commit it finished on, if that was noted.
    pub fn work(&self) -> Option<(&WorkFingerprint, Option<&CommitId>)> {
        self.history.iter().find_map(|event| match &event.kind {
            EventKind::Finished { work, head, .. } => Some((work.as_ref()?, head.as_ref())),
            _ => None,
        })
    }

    /// Says that this finished task's work is missing where `dependant` is to start, and what to fetch.
    pub fn not_here_for(&self, dependant: &Task) -> Error {
        let place = self.claim.as_ref().map_or("another worktree", |(_, place)| place);
        let (work, head) = self.work().unzip();
        let files = text::list(work.iter().flat_map(|work| &work.files).map(|file| &file.path), 3);
        let branch = work
            .and_then(|work| work.branch.as_deref())
            .map(|branch| format!(" on branch {branch}"))
            .unwrap_or_default();
        let fetch = match head.flatten().filter(|_| work.is_some_and(|work| work.committed)) {
            Some(commit) => format!("fetch commit {commit}{branch} from {place}, and merge it"),
            None => format!(
                "it was approved uncommitted{branch} in {place}: commit it there, then fetch and merge it"
            ),
        };
        let id = dependant.id.short();
        let title = text::headline(&self.title);
        Error::refused(format!("task {id} builds on task {} \"{title}\", whose approved work is not in this worktree ({files})", self.id.short()))
            .next(format!("{fetch}; or, if it is not needed, run `donegate task start {id} --without-dependency-work`"))
    }
}

#[cfg(test)]
mod tests {
    use super::{Trace, WorkFingerprint};

    #[test]
    fn work_is_here_when_half_of_its_files_show() {
        let files = vec![Trace::new("file".into(), None, None, None); 6];
        let work = WorkFingerprint { files, ..WorkFingerprint::default() };
        assert_eq!([0, 2, 3].map(|found| work.is_shown_by(found)), [false, false, true]);
    }

    #[test]
    fn a_change_shows_under_later_edits_and_not_beside_other_ones() {
        let bytes = |text: Option<&'static str>| text.map(str::as_bytes);
        for (before, after, here, shows) in [
            (Some("a\n"), Some("a\nb\n"), Some("c\r\na\r\n  b\r\n"), true),
            (Some("a\n"), Some("a\nb\n"), Some("a\nc\n"), false),
            (Some("a\nb\n"), Some("a\n"), Some("a\nc\n"), true),
            (Some("a\nb\n"), Some("a\n"), Some("a\nb\nc\n"), false),
            (Some("a\nb\n"), Some("b\na\n"), Some("a\nb\n"), false),
            (None, Some(""), Some(""), true),
            (None, Some("a\n"), None, false),
            (Some("a\n"), None, None, true),
            (Some("a\n"), None, Some("b\n"), false),
        ] {
            let trace =
                Trace::new("file".into(), after.map(|_| "id".into()), bytes(before), bytes(after));
            assert_eq!(trace.shows_in(bytes(here)), shows, "{before:?} to {after:?}, in {here:?}");
            assert!(trace.shows_in(bytes(after)));
        }
    }
}
