//! Summaries and tallies, derived from the task files.
//!
//! The index only saves reading them again. An entry is used while its file has the same size and
//! time, so files that arrive by `git pull` or `cp` are seen, and the index may be deleted at will.
//!
//! A page or a run asks many questions in a row, so a process keeps the index in memory. It looks at
//! the files' sizes and times again when someone has written, a folder has changed, or a moment has passed.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::time::{Duration, Instant, UNIX_EPOCH};

use donegate_domain::Error;
use donegate_domain::stats::Tally;
use donegate_domain::task::{Summary, Task};
use donegate_fs::if_present;
use donegate_ports::StoreFault;
use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::ledger::Ledger;

/// Reading this many task files costs about as much as using, or rewriting, the index.
pub const FEW_FILES: usize = 64;
/// How long a file that another program rewrote in place may go unseen in a list. Loading a task always reads its file.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

/// Another version may derive other summaries.
const HEADER: &str = concat!("donegate ", env!("CARGO_PKG_VERSION"), ", index 2\n");

#[derive(Serialize, Deserialize)]
pub struct Entry {
    file: String,
    stamp: Stamp,
    pub summary: Summary,
    pub tallies: Vec<Tally>,
}

/// A file's size, and its time in nanoseconds.
type Stamp = (u64, u64);

/// The index as one process holds it.
#[derive(Default)]
pub struct Index {
    entries: Vec<Entry>,
    /// When the entries were last compared with the files, and what the ledger looked like then.
    compared: Option<(Instant, Outline)>,
    /// How many entries the index on disk lacks.
    unsaved: usize,
}

/// Differs after any write of donegate's, and once a file has been added, removed or replaced.
#[derive(PartialEq)]
struct Outline {
    writes: u64,
    folders: Vec<Option<Stamp>>,
}

impl Index {
    /// An entry for every task.
    pub fn entries(&mut self, ledger: &Ledger) -> Outcome<&[Entry]> {
        let outline = ledger.outline()?;
        let is_current = self
            .compared
            .as_ref()
            .is_some_and(|(at, seen)| *seen == outline && at.elapsed() < TRUSTED_FOR);
        if !is_current || self.entries.len() <= FEW_FILES {
            // A failure leaves it empty, and not half compared.
            *self = std::mem::take(self).compared_with(ledger, outline)?;
        }
        Ok(&self.entries)
    }

    fn compared_with(self, ledger: &Ledger, outline: Outline) -> Outcome<Self> {
        let known = match self.compared {
            Some(_) => self.entries,
            None => ledger.read_index().unwrap_or_default(),
        };
        let mut known: HashMap<String, Entry> =
            known.into_iter().map(|entry| (entry.file.clone(), entry)).collect();
        let mut entries = Vec::with_capacity(known.len());
        let mut unsaved = self.unsaved;
        ledger.layout.each_file(|file, listed| {
            let mut stamp = stamp(&listed.metadata()?)?;
            if let Some(length) = ledger.unfinished.get(&file) {
                stamp = (*length, 0);
            }
            if let Some(entry) = known.remove(&file).filter(|entry| entry.stamp == stamp) {
                entries.push(entry);
            } else if let Some(task) = ledger.task_in(&file)? {
                let tallies = task.tallies(0);
                entries.push(Entry { file, stamp, summary: task.summary(), tallies });
                unsaved += 1;
            }
            Ok(())
        })?;
        if unsaved > FEW_FILES {
            // A read-only ledger is merely slower.
            let _ = ledger.write_index(&entries);
            unsaved = 0;
        }
        Ok(Self { entries, compared: Some((Instant::now(), outline)), unsaved })
    }
}

impl Ledger {
    /// The summaries of the tasks in these files, read without the index.
    pub fn summaries_in(&self, mut files: Vec<String>) -> Outcome<Vec<Summary>> {
        files.sort_unstable();
        files.dedup();
        let tasks = files.iter().filter_map(|file| self.task_in(file).transpose());
        tasks.map(|task| Ok(task?.summary())).collect()
    }

    /// Tells every process that holds the index in memory that a write follows.
    pub fn count_write(&self) -> io::Result<()> {
        let count = self.writes()?.wrapping_add(1);
        open_in_place(&self.layout.writes())?.write_all(&count.to_le_bytes())
    }

    fn writes(&self) -> io::Result<u64> {
        let bytes = if_present(fs::read(self.layout.writes()))?.unwrap_or_default();
        Ok(bytes.first_chunk().copied().map_or(0, u64::from_le_bytes))
    }

    fn outline(&self) -> io::Result<Outline> {
        let folder = |shard: String| {
            let metadata = if_present(fs::metadata(self.layout.tasks().join(shard)))?;
            metadata.as_ref().map(stamp).transpose()
        };
        let folders = crate::layout::shards().map(folder).collect::<io::Result<_>>()?;
        Ok(Outline { writes: self.writes()?, folders })
    }

    fn task_in(&self, file: &str) -> Outcome<Option<Task>> {
        let task = self.read(file)?;
        let Some(id) = task.id else { return Ok(None) };
        Task::restore(id, &task.records, None).map_err(|error| {
            StoreFault::History(Error {
                cause: format!("{error} (in the ledger's tasks/{file})"),
                ..error
            })
        })
    }

    fn read_index(&self) -> Option<Vec<Entry>> {
        let text = fs::read_to_string(self.layout.index()).ok()?;
        serde_json::from_str(text.strip_prefix(HEADER)?).ok()
    }

    /// Readers do this, so one at a time, and in place: one that meets half an index does without.
    fn write_index(&self, entries: &[Entry]) -> io::Result<()> {
        let mut file = open_in_place(&self.layout.index())?;
        file.try_lock()?;
        file.set_len(0)?;
        file.write_all(&[HEADER.as_bytes(), &serde_json::to_vec(entries)?].concat())
    }
}

fn open_in_place(path: &std::path::Path) -> io::Result<fs::File> {
    fs::File::options().write(true).create(true).truncate(false).open(path)
}

fn stamp(metadata: &Metadata) -> io::Result<Stamp> {
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok((metadata.len(), modified.as_nanos() as u64))
}
