//! The file that keeps one task's agent output, over all its attempts.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use donegate_domain::job::JobName;
use donegate_domain::{Error, Result, text};

const MAX_BYTES: u64 = 64 << 20;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct AgentLog {
    pub path: PathBuf,
    file: File,
}

impl AgentLog {
    pub fn open(folder: &Path, job: &JobName) -> Result<Self> {
        let path = folder.join(format!("{job}.log"));
        // Created by itself, the file would be readable by every user.
        let _ = donegate_fs::create(&path, b"");
        let file = File::options().append(true).open(&path).map_err(|error| {
            Error::unavailable(format!("cannot write to {}: {error}", path.display()))
                .next("make it writable and its disk not full")
                .because(error)
        })?;
        Ok(Self { path, file })
    }

    /// A full disk or a full log stops the log, and not the agent.
    pub fn write_line(&self, line: &str) {
        if self.file.metadata().is_ok_and(|file| file.len() < MAX_BYTES) {
            let _ = (&self.file).write_all(format!("{}\n", text::printable(line)).as_bytes());
        }
    }
}

pub fn remove_old(folder: &Path) {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if age(&entry).is_some_and(|age| age > KEPT_FOR) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
