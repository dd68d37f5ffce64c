//! Appending a batch: all of it, or none.
//!
//! A writer first notes how long each file is, and removes that note once every line is on disk.
//! A note that is still there tells readers what to ignore, and the next writer what to cut off.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use donegate_domain::TaskId;
use donegate_fs::{Kind, if_present};
use donegate_ports::Append;

use crate::disk;
use crate::ledger::Ledger;
use crate::{Outcome, layout, task_file};

struct Addition {
    end: u64,
    version: u64,
    lines: Vec<u8>,
}

impl Ledger {
    /// Returns the task that is not at its expected version, if any, having written nothing.
    pub fn append(&mut self, batch: &[Append]) -> Outcome<Option<TaskId>> {
        let mut additions = BTreeMap::new();
        for Append { expected_version, records, summary, .. } in batch {
            let addition = match additions.entry(layout::file_of(&summary.id)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let task = self.read(entry.key())?;
                    let lines = if task.lacks_line_feed { b"\n".to_vec() } else { Vec::new() };
                    entry.insert(Addition {
                        end: task.end,
                        version: task.records.len() as u64,
                        lines,
                    })
                }
            };
            if addition.version != *expected_version {
                return Ok(Some(summary.id.clone()));
            }
            addition.version += records.len() as u64;
            for record in records {
                task_file::write_line(&mut addition.lines, &summary.id, record)?;
            }
        }
        self.count_write()?;
        self.unfinished =
            additions.iter().map(|(file, addition)| (file.clone(), addition.end)).collect();
        // One line needs no note: it is whole or torn, and a torn line is ignored.
        if batch.iter().map(|append| append.records.len()).sum::<usize>() > 1 {
            let note = serde_json::to_vec(&self.unfinished)?;
            donegate_fs::replace(&self.layout.unfinished(), &note, Kind::Document)?;
        }
        if let Err(error) = self.write_lines(&additions).and_then(|()| self.finish()) {
            // Frees the room at once. Should this fail too, the note still stands.
            let _ = self.undo_unfinished();
            return Err(error.into());
        }
        Ok(None)
    }

    fn write_lines(&self, additions: &BTreeMap<String, Addition>) -> io::Result<()> {
        let tasks = self.layout.tasks();
        disk::create_folder(&tasks)?;
        for (file, addition) in additions {
            let path = tasks.join(file);
            disk::create_folder(path.parent().unwrap_or(&tasks))?;
            if fs::metadata(&path).is_ok_and(|metadata| metadata.len() > addition.end) {
                self.cut(file, addition.end)?;
            }
            File::options().append(true).create(true).open(path)?.write_all(&addition.lines)?;
        }
        Ok(())
    }

    pub fn undo_unfinished(&mut self) -> io::Result<()> {
        if self.unfinished.is_empty() {
            return Ok(());
        }
        for (file, end) in &self.unfinished {
            if_present(self.cut(file, *end))?;
        }
        self.finish()
    }

    fn cut(&self, file: &str, end: u64) -> io::Result<()> {
        let path = self.layout.tasks().join(file);
        match end {
            0 => fs::remove_file(path),
            _ if fs::metadata(&path)?.len() <= end => Ok(()),
            _ => File::options().write(true).open(path)?.set_len(end),
        }
    }

    /// Syncs the files, and only then removes the note.
    fn finish(&mut self) -> io::Result<()> {
        let tasks = self.layout.tasks();
        let files: Vec<PathBuf> = self.unfinished.keys().map(|file| tasks.join(file)).collect();
        disk::sync_files(&self.layout.dir, &files)?;
        let removed = if_present(fs::remove_file(self.layout.unfinished()))?;
        self.unfinished.clear();
        removed.map_or(Ok(()), |()| donegate_fs::sync_parent(&self.layout.unfinished()))
    }
}
