//! Finds files on disk, ignored ones too, with no git process.
//!
//! The last snapshot's record says which folders are the project's. Those are read whole. Of any other, only so much
//! is read, nearest first, and nothing if it holds dependencies, caches or build output.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::sync::OnceLock;

use donegate_domain::file_name::folded;
use donegate_domain::ignored::{FOREIGN_FOLDER_MARKS, is_foreign_folder, is_source};
use donegate_domain::secrets::holds_credentials;
use donegate_ports::Search;

use super::last_record;
use super::record::{Layout, Record};
use super::root::{Root, in_parallel};
use crate::object::{Oid, TREE};
use crate::objects::scratch::Scratch;
use crate::{files, paths};

const FOLDERS_PER_THREAD: usize = 100;

/// How many names are read in each ignored folder with all below it, and in all of them together.
fn limits(search: Search) -> (usize, usize) {
    match search {
        Search::Quick => (200, 2_000),
        Search::Thorough => (10_000, 100_000),
    }
}

pub struct Disk<'a> {
    root: &'a Path,
    record: Option<Record>,
    /// The record's paths, where the disk takes other spellings for them.
    folded_paths: OnceLock<HashSet<String>>,
}

#[derive(Default)]
struct Contents {
    wanted: Vec<String>,
    subfolders: Vec<Vec<u8>>,
    names_read: usize,
}

impl<'a> Disk<'a> {
    pub fn new(root: &'a Path, scratch: &Scratch) -> Self {
        Self { root, record: last_record(scratch), folded_paths: OnceLock::new() }
    }

    /// The tree of the last snapshot.
    pub fn tree(&self) -> Option<Oid> {
        self.record.as_ref().map(|record| record.tree)
    }

    /// The files of `tree`, if that is the last snapshot and no submodule is open in it.
    pub fn files_of(&self, tree: &str) -> Option<Vec<String>> {
        let record = self.record.as_ref().filter(|record| Oid::parse(tree) == Some(record.tree))?;
        let held =
            record.layout.entries.iter().filter_map(|entry| Some((&entry.path, entry.content?)));
        let files = held.filter(|(_, content)| !content.is_gitlink());
        files.map(|(path, content)| (content.mode != TREE).then(|| paths::to_text(path))).collect()
    }

    /// The paths of the credential files, sorted.
    pub fn credentials(&self, search: Search) -> Vec<String> {
        self.find(search, |layout| &layout.credentials, holds_credentials)
    }

    /// The paths of the source files that the last snapshot left out and that are recent, sorted.
    pub fn ignored_sources(&self, is_recent: impl Fn(&str) -> bool) -> Vec<String> {
        let mut paths = self.find(Search::Thorough, |layout| &layout.ignored_sources, is_source);
        // Most are old, which one look tells. The other tests look into each folder above the file.
        paths.retain(|path| {
            is_recent(path) && self.is_ignored(path) && !self.is_in_foreign_folder(path)
        });
        paths
    }

    /// Adds to the `recorded` files. Of the project's folders, only those that changed are read again.
    fn find(
        &self,
        search: Search,
        recorded: fn(&Layout) -> &Vec<Vec<u8>>,
        is_wanted: fn(&str) -> bool,
    ) -> Vec<String> {
        let (Some(record), Ok(root)) = (&self.record, Root::open(self.root)) else {
            return self.walk(Contents::default(), &self.own_folders(), search, is_wanted);
        };
        let layout = &record.layout;
        let stats = root.stat_all(&layout.folders, |folder| &folder.path);
        let folders = layout.folders.iter().zip(stats);
        let changed = folders.filter(|(folder, stat)| !stat.matches(folder.stamp));
        let changed: Vec<&[u8]> = changed.map(|(folder, _)| &folder.path[..]).collect();
        let known = Contents {
            wanted: recorded(layout).iter().map(|path| paths::to_text(path)).collect(),
            subfolders: layout.other_folders.clone(),
            names_read: 0,
        };
        self.walk(known, &changed, search, is_wanted)
    }

    fn own_folders(&self) -> Vec<&[u8]> {
        match &self.record {
            Some(record) => record.layout.folders.iter().map(|folder| &folder.path[..]).collect(),
            None => vec![b""],
        }
    }

    /// Adds to what is `known` by reading these folders of the project, and then the other folders that were found.
    fn walk(
        &self,
        known: Contents,
        unread: &[&[u8]],
        search: Search,
        is_wanted: fn(&str) -> bool,
    ) -> Vec<String> {
        let Contents { wanted: mut found, subfolders: mut others, .. } = known;
        if !unread.is_empty() {
            let is_own: HashSet<&[u8]> = self.own_folders().into_iter().collect();
            let read = |folder: &&[u8]| self.look_into(folder, usize::MAX, is_wanted);
            for contents in in_parallel(unread, unread.len() / FOLDERS_PER_THREAD, read) {
                found.extend(contents.wanted);
                let subfolders = contents.subfolders.into_iter();
                others.extend(subfolders.filter(|path| !is_own.contains(&path[..])));
            }
        }
        others.sort();
        others.dedup();
        others.sort_by_key(|path| paths::ancestors(path).count());

        let (each, mut left) = limits(search);
        for top in others {
            let floor = left.saturating_sub(each);
            let mut waiting = VecDeque::from([top]);
            while let Some(folder) = waiting.pop_front().filter(|_| left > floor) {
                if !self.is_foreign(&folder) {
                    let contents = self.look_into(&folder, left - floor, is_wanted);
                    left = left.saturating_sub(contents.names_read.max(1));
                    found.extend(contents.wanted);
                    waiting.extend(contents.subfolders);
                }
            }
        }
        found.sort();
        found.dedup();
        found
    }

    /// Whether the last snapshot left this file out, and no repository inside this one answers for it.
    pub fn is_ignored(&self, path: &str) -> bool {
        let path = paths::from_text(path);
        let is_left_out = |record: &Record| {
            record.layout.entries.binary_search_by(|entry| entry.path.cmp(&path)).is_err()
                && !self.holds_by_another_spelling(record, &path)
        };
        let is_repository = |folder| self.root.join(paths::to_system(folder)).join(".git").exists();
        self.record.as_ref().is_some_and(is_left_out) && !paths::ancestors(&path).any(is_repository)
    }

    /// On macOS and Windows git keeps `src/a.py` for a file that is now `Src/a.py`, and macOS may list an accent decomposed.
    fn holds_by_another_spelling(&self, record: &Record, path: &[u8]) -> bool {
        let fold = |path: &[u8]| folded(&paths::to_text(path));
        let all = self.folded_paths.get_or_init(|| {
            let entries =
                if files::ignores_case(self.root) { &record.layout.entries[..] } else { &[] };
            entries.iter().map(|entry| fold(&entry.path)).collect()
        });
        all.contains(&fold(path))
    }

    /// Whether the file lies among dependencies, caches or build output of which the last snapshot holds nothing.
    /// The policy's `ignore` leaves such a folder among the project's own, since git looks into it.
    fn is_in_foreign_folder(&self, path: &str) -> bool {
        let entries = self.record.as_ref().map_or(&[][..], |record| &record.layout.entries);
        let has_no_entry = |folder: &&[u8]| {
            let prefix = paths::join(folder, b"");
            let first = entries.get(entries.partition_point(|entry| entry.path < prefix));
            !first.is_some_and(|entry| entry.path.starts_with(&prefix))
        };
        let path = paths::from_text(path);
        paths::ancestors(&path).take_while(has_no_entry).any(|folder| self.is_foreign(folder))
    }

    fn is_foreign(&self, folder: &[u8]) -> bool {
        let place = self.root.join(paths::to_system(folder));
        is_foreign_folder(&paths::to_text(folder))
            || FOREIGN_FOLDER_MARKS.iter().any(|mark| place.join(mark).exists())
    }

    fn look_into(&self, folder: &[u8], most_names: usize, is_wanted: fn(&str) -> bool) -> Contents {
        let mut contents = Contents::default();
        for entry in files::entries(&self.root.join(paths::to_system(folder))).take(most_names) {
            contents.names_read += 1;
            let name = entry.file_name();
            let path = paths::join(folder, name.as_encoded_bytes());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                contents.subfolders.extend((name != ".git").then_some(path));
            } else if is_wanted(&String::from_utf8_lossy(&path)) {
                contents.wanted.push(paths::to_text(&path));
            }
        }
        contents
    }
}
