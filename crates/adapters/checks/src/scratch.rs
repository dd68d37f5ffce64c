//! Where a check writes things that must stay out of the worktree.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

pub struct Scratch {
    folder: TempDir,
    bytecode: PathBuf,
    /// The part of `bytecode` that mirrors the worktree.
    project_bytecode: PathBuf,
}

impl Scratch {
    pub fn new(root: &Path) -> io::Result<Self> {
        let usual = env::temp_dir();
        let parent = if is_safe_for_reports(&usual, root) { usual } else { shared_temp_dir() };
        let folder = tempfile::Builder::new().prefix("donegate-").tempdir_in(parent)?;
        let cache = env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cache")))
            .filter(|cache| cache.is_absolute() && !cache.starts_with(root));
        let bytecode = cache.unwrap_or_else(|| folder.path().into()).join("donegate/pycache");
        let mut project_bytecode = bytecode.clone();
        project_bytecode.extend(root.components().filter(|c| matches!(c, Component::Normal(_))));
        let scratch = Self { folder, bytecode, project_bytecode };
        scratch.forget_project_bytecode();
        Ok(scratch)
    }

    /// New for each run, so it is never stale. It does not exist yet: the check makes a file or a folder of it.
    pub fn report(&self) -> PathBuf {
        self.folder.path().join("report.xml")
    }

    /// Python trusts a `.pyc` whose source has the same size and second, so one in the worktree could hide an edit.
    /// Here libraries stay compiled between runs, and the project's own files never do.
    pub fn bytecode(&self) -> &Path {
        &self.bytecode
    }

    fn forget_project_bytecode(&self) {
        for entry in fs::read_dir(&self.project_bytecode).into_iter().flatten().flatten() {
            if ![".venv", "venv", ".tox", ".nox"].iter().any(|kept| entry.file_name() == *kept) {
                // A parallel check may be removing the same files.
                let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.forget_project_bytecode();
        // It stays if it holds a virtual environment's files.
        let _ = fs::remove_dir(&self.project_bytecode);
    }
}

/// On Windows the usual one holds the user's name, which often has a blank.
fn shared_temp_dir() -> PathBuf {
    let windows = env::var_os("SystemRoot").filter(|_| cfg!(windows));
    windows.map_or("/tmp".into(), |windows| Path::new(&windows).join("Temp"))
}

/// Whether a path in this folder is outside the worktree and means itself to a shell without quotes.
fn is_safe_for_reports(folder: &Path, root: &Path) -> bool {
    let marks = if cfg!(windows) { r"/._-+:\~" } else { "/._-+" };
    let plain = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
    folder.is_absolute()
        && folder.to_str().is_some_and(|text| text.chars().all(plain))
        && donegate_fs::real_path(folder).is_ok_and(|real| !real.starts_with(root))
}
