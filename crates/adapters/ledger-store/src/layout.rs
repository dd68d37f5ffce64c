//! Where things are in a ledger's folder.

use std::fs::{self, DirEntry};
use std::path::PathBuf;

use donegate_domain::{Digest, TaskId};
use donegate_fs::if_present;

use crate::Outcome;

/// Holds tasks whose ids another tool made, which may not be fit for a file name.
const OTHER: &str = "other";

#[derive(Clone)]
pub struct Layout {
    pub dir: PathBuf,
}

/// A task's file, from `tasks/`. Sixteen folders keep the search for a prefix short.
pub fn file_of(id: &TaskId) -> String {
    let text = id.as_str();
    if text.len() == 32 && is_hex(text) {
        format!("{}/{text}.jsonl", &text[..1])
    } else {
        format!("{OTHER}/{}.jsonl", Digest::of([text]))
    }
}

/// The folders of `tasks/`.
pub fn shards() -> impl Iterator<Item = String> {
    (0..16).map(|digit| format!("{digit:x}")).chain([OTHER.to_owned()])
}

/// Whether `file_of` could have given this.
pub fn is_task_file(file: &str) -> bool {
    let parts = file.strip_suffix(".jsonl").and_then(|file| file.split_once('/'));
    parts.is_some_and(|(shard, stem)| {
        (shard == OTHER || (shard.len() == 1 && is_hex(shard))) && is_hex(stem)
    })
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

impl Layout {
    pub fn format(&self) -> PathBuf {
        self.dir.join("ledger.json")
    }

    pub fn tasks(&self) -> PathBuf {
        self.dir.join("tasks")
    }

    /// What belongs to this copy of the ledger alone, and stays out of git.
    pub fn local(&self) -> PathBuf {
        self.dir.join(".local")
    }

    pub fn lock(&self) -> PathBuf {
        self.local().join("lock")
    }

    pub fn unfinished(&self) -> PathBuf {
        self.local().join("unfinished-batch")
    }

    pub fn index(&self) -> PathBuf {
        self.local().join("index")
    }

    pub fn writes(&self) -> PathBuf {
        self.local().join("writes")
    }

    /// Calls `visit` with every task's file.
    pub fn each_file(&self, mut visit: impl FnMut(String, DirEntry) -> Outcome<()>) -> Outcome<()> {
        shards().try_for_each(|shard| self.each_in(&shard, "", &mut visit))
    }

    /// Every file that may hold a task whose id starts so.
    pub fn files_for_prefix(&self, prefix: &str) -> Outcome<Vec<String>> {
        let mut files = Vec::new();
        let mut keep = |file, _| {
            files.push(file);
            Ok(())
        };
        if prefix.is_empty() {
            self.each_file(keep)?;
        } else {
            self.each_in(OTHER, "", &mut keep)?;
            if is_hex(prefix) {
                self.each_in(&prefix[..1], prefix, &mut keep)?;
            }
        }
        Ok(files)
    }

    fn each_in(
        &self,
        shard: &str,
        prefix: &str,
        visit: &mut impl FnMut(String, DirEntry) -> Outcome<()>,
    ) -> Outcome<()> {
        for entry in if_present(fs::read_dir(self.tasks().join(shard)))?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let file = name.starts_with(prefix).then(|| format!("{shard}/{name}"));
            // Editors and file managers leave other files beside a task's.
            if let Some(file) = file.filter(|file| is_task_file(file)) {
                visit(file, entry)?;
            }
        }
        Ok(())
    }
}
