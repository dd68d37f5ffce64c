//! Checks in a linked worktree. The user's tools were installed for the main one, and may still point at its code.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use donegate_process::Process;
use tokio::sync::OnceCell;

use crate::Virtualenv;

const VARIABLE: &str = "DONEGATE_MAIN_WORKTREE";
const PYTHON_PATH: &str = "PYTHONPATH";
const PYTHON_PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const PYTHON_TIMEOUT: Duration = Duration::from_secs(30);

pub struct MainWorktree {
    root: PathBuf,
    python_path: OnceCell<Option<OsString>>,
}

impl MainWorktree {
    pub fn new(root: PathBuf) -> Self {
        Self { root, python_path: OnceCell::new() }
    }

    /// Tells a process in the worktree `here` where the main one is, and makes Python import the code that is here.
    pub async fn introduce(
        &self,
        process: Process,
        here: &Path,
        virtualenv: Option<&Virtualenv>,
    ) -> Process {
        let process = process.env(VARIABLE, &self.root);
        match self.python_path.get_or_init(|| self.python_path(here, virtualenv)).await {
            Some(folders) => process.env(PYTHON_PATH, folders),
            None => process,
        }
    }

    /// After `pip install -e .`, tests in any worktree would import the main one's code, and pass on that.
    async fn python_path(&self, here: &Path, virtualenv: Option<&Virtualenv>) -> Option<OsString> {
        let is_python = PYTHON_PROJECT_FILES.iter().any(|file| here.join(file).exists())
            || ["VIRTUAL_ENV", PYTHON_PATH].iter().any(|name| env::var_os(name).is_some())
            || virtualenv.is_some_and(|virtualenv| virtualenv.remembered().is_some());
        if !is_python {
            return None;
        }
        let python = Process::shell("python -c \"$0\" || python3 -c \"$0\"");
        let python = virtualenv.iter().fold(python, |python, venv| venv.activate(python));
        // Outside any project, so that the script imports none of its files.
        let python = python.arg(include_str!("editable.py")).dir(here.ancestors().last()?);
        let printed = python.timeout(PYTHON_TIMEOUT).run().await.ok()?.stdout.bytes;
        let imported: Vec<PathBuf> = serde_json::from_slice(&printed).ok()?;
        let counterpart = |folder: &PathBuf| {
            let folder = folder.canonicalize().ok().filter(|_| folder.is_absolute())?;
            let within = folder.strip_prefix(self.root.canonicalize().ok()?).ok()?;
            Some(here.join(within)).filter(|counterpart| counterpart.is_dir())
        };
        let mut folders: Vec<PathBuf> = imported.iter().filter_map(counterpart).collect();
        folders.first()?;
        folders.extend(env::var_os(PYTHON_PATH).iter().flat_map(env::split_paths));
        env::join_paths(folders).ok()
    }
}
