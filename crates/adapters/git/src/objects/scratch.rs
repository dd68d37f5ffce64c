//! One worktree's scratch folder: the objects of its snapshots, and the records that make the next one quick.
//!
//! Everything here can be made again from the worktree, so it is simply emptied when it has grown.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use donegate_domain::Result;
use donegate_fs::{Kind, Lock, LockMode};
use tempfile::TempDir;

use crate::cli::Git;
use crate::repository::Repository;
use crate::{files, paths};

/// How much later snapshots may add to the first before the folder is emptied.
const MAX_GROWTH: u64 = 32 << 20;
const LONGEST_JOB: Duration = Duration::from_secs(3600);

#[derive(Debug)]
pub struct Scratch {
    home: PathBuf,
    /// Stands in for `home` where that is read-only, as in a sandbox.
    stand_in: OnceLock<Option<TempDir>>,
    /// Object folders that are read but never written.
    borrowed: Mutex<BTreeSet<PathBuf>>,
}

/// The right to write snapshots, which one process has at a time.
pub struct Lease {
    /// Whether the folder was just emptied, so that records read earlier are void.
    pub emptied: bool,
    pub work: TempDir,
    _lock: Lock,
}

impl Scratch {
    pub fn new(repository: &Repository) -> Self {
        let home = repository.state_dir().join("scratch");
        let borrowed = [repository.kept_objects(), repository.common_dir.join("objects")];
        Self { home, stand_in: OnceLock::new(), borrowed: Mutex::new(borrowed.into()) }
    }

    /// Lets every later command read the objects of a nested repository.
    pub fn borrow_from(&self, nested: &Repository) {
        let mut borrowed = self.borrowed.lock().unwrap_or_else(PoisonError::into_inner);
        borrowed.insert(nested.common_dir.join("objects"));
    }

    pub fn git(&self, repository: &Repository, line: &str) -> Result<Git> {
        self.git_writing_to(&self.objects()?, repository, line)
    }

    pub fn objects(&self) -> Result<PathBuf> {
        Ok(self.folder()?.join("objects"))
    }

    pub fn git_writing_to(
        &self,
        objects: &Path,
        repository: &Repository,
        line: &str,
    ) -> Result<Git> {
        let mut folders = self.borrowed.lock().unwrap_or_else(PoisonError::into_inner).clone();
        folders.extend([self.home.join("objects"), self.objects()?]);
        let readable = folders.iter().filter(|folder| *folder != objects && folder.is_dir());
        let separator = if cfg!(windows) { b';' } else { b':' };
        let alternates =
            readable.map(|folder| paths::quoted(folder)).collect::<Vec<_>>().join(&separator);
        let git = repository.git(line).env("GIT_OBJECT_DIRECTORY", objects);
        Ok(git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", paths::to_system(&alternates)))
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let stand_in = self.stand_in.get().and_then(Option::as_ref).map(TempDir::path);
        let mut folders = stand_in.into_iter().chain([self.home.as_path()]);
        folders.find_map(|folder| fs::read(folder.join("records").join(name)).ok())
    }

    pub fn write(&self, name: &str, content: &[u8]) -> Result<()> {
        let path = self.folder()?.join("records").join(name);
        // Renaming over a file makes ext4 write it out at once, which a record is not worth.
        let _ = fs::remove_file(&path);
        donegate_fs::replace(&path, content, Kind::Cache)
            .map(drop)
            .map_err(files::unwritable(&path))
    }

    /// A folder for one job's files.
    pub fn work(&self) -> Result<TempDir> {
        let folder = self.folder()?;
        TempDir::with_prefix_in("work-", folder).map_err(files::unwritable(folder))
    }

    pub async fn lease(&self) -> Result<Lease> {
        let folder = self.folder()?;
        let lock = Lock::take(&folder.join("lock"), LockMode::Exclusive).await;
        let lock = lock.map_err(files::unwritable(folder))?;
        let emptied = self.growth() > MAX_GROWTH;
        if emptied {
            let _ = fs::remove_dir_all(folder.join("records"));
            for entry in files::entries(&folder.join("objects")) {
                let _ = fs::remove_dir_all(entry.path());
            }
            self.write("growth", &0_u64.to_le_bytes())?;
        }
        for entry in files::entries(folder).filter(was_left_by_a_kill) {
            let _ = fs::remove_dir_all(entry.path());
        }
        let work = TempDir::with_prefix_in("lease-", folder).map_err(files::unwritable(folder))?;
        Ok(Lease { emptied, work, _lock: lock })
    }

    pub fn note_growth(&self, bytes: u64) -> Result<()> {
        self.write("growth", &self.growth().saturating_add(bytes).to_le_bytes())
    }

    fn growth(&self) -> u64 {
        self.read("growth").and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_le_bytes)
    }

    fn folder(&self) -> Result<&Path> {
        if self.stand_in.get().is_none() {
            let stand_in = match prepare(self.home.parent().unwrap_or(&self.home), &self.home) {
                Ok(()) => None,
                Err(cause) => {
                    let folder = TempDir::with_prefix("donegate-").ok();
                    let folder =
                        folder.filter(|folder| prepare(folder.path(), folder.path()).is_ok());
                    Some(folder.ok_or_else(|| files::unwritable(&self.home)(cause))?)
                }
            };
            let _ = self.stand_in.set(stand_in);
        }
        Ok(self.stand_in.get().and_then(Option::as_ref).map_or(&self.home, TempDir::path))
    }
}

fn prepare(private: &Path, folder: &Path) -> io::Result<()> {
    files::private_folder(private)?;
    fs::create_dir_all(folder.join("objects"))?;
    File::create(folder.join("lock")).map(drop)
}

/// To be asked only while holding the lease.
fn was_left_by_a_kill(entry: &fs::DirEntry) -> bool {
    let name = entry.file_name();
    let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    name.as_encoded_bytes().starts_with(b"lease-")
        || (name.as_encoded_bytes().starts_with(b"work-")
            && age().is_some_and(|age| age > LONGEST_JOB))
}
