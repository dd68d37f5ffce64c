//! The [`Checkouts`](donegate_ports::Checkouts) and [`Branches`](donegate_ports::Branches) ports of a home worktree.
//!
//! Unlike the rest of this crate, these write to the repository's own objects and references.

mod branches;
mod checkouts;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use branches::landed;
use donegate_domain::Result;
use donegate_fs::{Lock, LockMode};

use crate::cli::Git;
use crate::repository::Repository;
use crate::{GitWorkspace, files, paths};

/// In git's folder for a job's worktree, the file that names its home.
const HOME_FILE: &str = "donegate/home";
/// In the shared folder. Each git command that changes something holds it, so a later run can wait for them all.
const BUSY_FILE: &str = "git-busy";

#[derive(Debug)]
pub struct GitJobs {
    home: GitWorkspace,
    /// The folder that holds the worktrees.
    parent: OnceLock<PathBuf>,
}

impl GitJobs {
    pub fn new(home: GitWorkspace) -> Self {
        Self { home, parent: OnceLock::new() }
    }

    /// Git fails when a fetch meets a half-made worktree, or a push to the same branch, so these take turns.
    async fn take_turn(&self) -> Result<Lock> {
        let path = shared_file(&self.home.repository, "git-turn")?;
        Lock::take(&path, LockMode::Exclusive).await.map_err(files::unwritable(&path))
    }
}

pub fn is_job(git_dir: &Path) -> bool {
    git_dir.join(HOME_FILE).exists()
}

/// The worktree that made this one for a job.
pub fn home_of(repository: &Repository) -> Option<PathBuf> {
    fs::read(repository.git_dir.join(HOME_FILE)).ok().map(|home| paths::to_system(&home))
}

/// A command with the user's settings and hooks that changes a worktree or a reference.
pub fn changing(repository: &Repository, line: &str) -> Result<Git> {
    let path = shared_file(repository, BUSY_FILE)?;
    let busy = File::options().read(true).append(true).create(true).open(&path);
    let busy = busy.and_then(|file| file.lock_shared().map(|()| file));
    let git = Git::as_user(&repository.root, line).settings(&["maintenance.auto=false"]);
    Ok(git.holding(busy.map_err(files::unwritable(&path))?))
}

fn shared_file(repository: &Repository, name: &str) -> Result<PathBuf> {
    let folder = repository.shared_dir();
    fs::create_dir_all(&folder).map_err(files::unwritable(&folder))?;
    Ok(folder.join(name))
}
