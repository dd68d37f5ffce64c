//! Looking at many files of a worktree quickly. This is nearly all that a hook does on an unchanged tree.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::stamp::Stat;
use crate::paths;

/// With fewer files than this for each, another thread costs more than it saves.
const FILES_PER_THREAD: usize = 400;
const MAX_THREADS: usize = 16;
/// For this many files of one folder, opening it is quicker than walking down to each.
const WORTH_OPENING: usize = 6;
/// The most files that a thread takes at a time.
const MAX_RUN: usize = 256;

/// A worktree, opened once so that each path is looked up from there.
pub struct Root {
    path: PathBuf,
    #[cfg(unix)]
    handle: std::fs::File,
}

impl Root {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            #[cfg(unix)]
            handle: std::fs::File::open(path)?,
        })
    }

    pub fn join(&self, path: &[u8]) -> PathBuf {
        self.path.join(paths::to_system(path))
    }

    /// Does not follow a link. `""` is the root itself.
    pub fn stat(&self, path: &[u8]) -> Stat {
        let path = if path.is_empty() { b"." } else { path };
        #[cfg(unix)]
        return Stat::from_system(rustix::fs::statat(
            &self.handle,
            path,
            rustix::fs::AtFlags::SYMLINK_NOFOLLOW,
        ));
        #[cfg(windows)]
        return Stat::of_entry(&self.join(path));
    }

    /// In order, on all cores.
    pub fn stat_all<Item: Sync>(
        &self,
        items: &[Item],
        path: impl Fn(&Item) -> &[u8] + Sync,
    ) -> Vec<Stat> {
        let siblings =
            items.chunk_by(|one, next| paths::parent(path(one)) == paths::parent(path(next)));
        let runs: Vec<&[Item]> = siblings.flat_map(|siblings| siblings.chunks(MAX_RUN)).collect();
        let stat_run = |run: &&[Item]| -> Vec<Stat> {
            let parent = paths::parent(path(&run[0]));
            let opened =
                (run.len() >= WORTH_OPENING && !parent.is_empty()).then(|| self.folder(parent));
            match opened.flatten() {
                Some(folder) => {
                    run.iter().map(|item| folder.stat(&path(item)[parent.len() + 1..])).collect()
                }
                None => run.iter().map(|item| self.stat(path(item))).collect(),
            }
        };
        in_parallel(&runs, items.len() / FILES_PER_THREAD, stat_run).concat()
    }

    fn folder(&self, path: &[u8]) -> Option<Self> {
        #[cfg(unix)]
        use rustix::fs::{Mode, OFlags, openat};
        Some(Self {
            path: self.join(path),
            #[cfg(unix)]
            handle: openat(&self.handle, path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
                .ok()?
                .into(),
        })
    }
}

/// Maps in order. Threads take one item at a time, so a core that is busy elsewhere holds nothing up.
pub fn in_parallel<Item: Sync, Answer: Send + Sync>(
    items: &[Item],
    worthwhile_threads: usize,
    work: impl Fn(&Item) -> Answer + Sync,
) -> Vec<Answer> {
    if worthwhile_threads < 2 {
        return items.iter().map(work).collect();
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let answers: Vec<OnceLock<Answer>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let drain = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for number in numbers.take_while(|&number| number < items.len()) {
            answers[number].get_or_init(|| work(&items[number]));
        }
    };
    thread::scope(|scope| {
        for _ in 1..worthwhile_threads.min(cores).min(MAX_THREADS) {
            // Where no thread can start, this one does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
    answers.into_iter().filter_map(OnceLock::into_inner).collect()
}
