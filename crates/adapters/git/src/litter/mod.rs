//! Untracked files that are no work: tool caches, a sandbox's placeholders, other hooks' state, what a job's `setup` left,
//! and what the policy ignores.
//!
//! `ignore` is read from the policy on disk. Every snapshot holds that file, and a change to it needs a person's waiver,
//! so no tree passes on an `ignore` that only an agent has set.

mod base;
mod names;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use donegate_domain::Result;
use donegate_domain::policy::{self, Policy};
use donegate_fs::Kind;
use donegate_ports::PolicyReader;
use names::Condition;

use crate::repository::Repository;
use crate::snapshot::UNTRACKED;
use crate::{GitWorkspace, files, object, paths};

/// Where a worktree's rules for litter come from.
pub struct Litter {
    root: PathBuf,
    /// The file that lists what `setup` left in a job's worktree.
    left_by_setup: PathBuf,
    pub reader: Option<Arc<dyn PolicyReader>>,
}

/// The rules as they were when they were read. Paths are from the root of the outermost worktree.
pub struct Rules<'a> {
    root: &'a Path,
    policy: Policy,
    left_by_setup: HashSet<Vec<u8>>,
}

impl fmt::Debug for Litter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Litter")
    }
}

impl Litter {
    pub fn new(repository: &Repository) -> Self {
        let left_by_setup = repository.state_dir().join("left-by-setup");
        Self { root: repository.root.clone(), left_by_setup, reader: None }
    }

    pub fn policy_file(&self) -> PathBuf {
        self.root.join(policy::FILE)
    }

    /// A broken policy ignores nothing. Nor does a link, whose target could change with no change to the tree.
    pub fn rules(&self) -> Rules<'_> {
        let file = self.policy_file();
        let is_regular = file.symlink_metadata().is_ok_and(|file| file.is_file());
        let reader = self.reader.as_ref().filter(|_| is_regular);
        let policy = reader.and_then(|reader| reader.parse(&fs::read(file).ok()?).ok());
        let listed = fs::read(&self.left_by_setup).unwrap_or_default();
        let left_by_setup = entries(&listed).map(<[u8]>::to_vec).collect();
        Rules { root: &self.root, policy: policy.unwrap_or_default(), left_by_setup }
    }
}

/// Whether a write to the file at this path can make it litter, or work.
pub fn depends_on_content(path: &[u8]) -> bool {
    !matches!(names::condition(&paths::to_text(path)), None | Some(Condition::Always))
}

impl Rules<'_> {
    /// Whether the file is litter, given that it is untracked.
    pub fn cover(&self, path: &[u8]) -> bool {
        let text = paths::to_text(path);
        let empty_file = || {
            let file = self.root.join(paths::to_system(path)).symlink_metadata().ok();
            file.filter(|file| file.is_file() && file.len() == 0)
        };
        let is_built_in = names::condition(&text).is_some_and(|condition| match condition {
            Condition::Always => true,
            Condition::Empty => empty_file().is_some(),
            Condition::EmptyAndReadOnly => {
                empty_file().is_some_and(|file| file.permissions().readonly())
            }
        });
        let is_chosen =
            self.left_by_setup.contains(path) || self.policy.rules.ignore.surely_match(&text);
        is_built_in || is_chosen && !self.protect(&text)
    }

    fn protect(&self, path: &str) -> bool {
        self.policy.protects(path)
            || self.policy.judges_with(&self.root.join(path).to_string_lossy())
    }
}

impl GitWorkspace {
    /// The litter that git does not ignore.
    pub(crate) async fn litter_paths(&self) -> Result<Vec<String>> {
        let untracked = self.repository.git(UNTRACKED).bytes().await?;
        let rules = self.litter.rules();
        Ok(entries(&untracked).filter(|path| rules.cover(path)).map(paths::to_text).collect())
    }

    /// Only for a worktree that has no snapshot yet, since none would notice the change.
    pub(crate) async fn take_untracked_for_litter(&self) -> Result<()> {
        let untracked = self.repository.git(UNTRACKED).bytes().await?;
        let file = &self.litter.left_by_setup;
        let written = donegate_fs::replace(file, &untracked, Kind::Cache);
        written.map(drop).map_err(files::unwritable(file))
    }
}

/// The paths in a listing of untracked files, where a nested repository ends in `/`.
fn entries(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    object::records(listing).map(|path| path.strip_suffix(b"/").unwrap_or(path))
}
