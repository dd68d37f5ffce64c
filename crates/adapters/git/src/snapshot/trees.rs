//! Building a snapshot's trees from its files.

use std::collections::HashSet;
use std::path::Path;

use donegate_domain::Result;

use super::record::Entry;
use crate::object::{Object, Oid, TREE};
use crate::objects::loose;
use crate::paths;

pub struct Trees {
    pub root: Oid,
    pub all: Vec<Oid>,
    known: HashSet<Oid>,
    sha256: bool,
    unwritten: Vec<(Oid, Vec<u8>)>,
}

impl Trees {
    pub fn of(entries: &[Entry], written: &[Oid], sha256: bool) -> Self {
        let mut files: Vec<(&[u8], Object)> =
            entries.iter().filter_map(|entry| Some((&entry.path[..], entry.content?))).collect();
        // Git sorts a folder as if its name ended in a slash.
        if files.iter().any(|(_, object)| object.mode == TREE) {
            files.sort_by_cached_key(|(path, object)| {
                if object.mode == TREE { paths::join(path, b"") } else { path.to_vec() }
            });
        }
        let empty = Oid::of("tree", b"", sha256);
        let known = written.iter().copied().chain([empty]).collect();
        let mut trees = Self { root: empty, all: Vec::new(), known, sha256, unwritten: Vec::new() };
        trees.root = trees.build(&files, 0);
        trees
    }

    /// The tree of files whose paths share their first `depth` bytes.
    fn build(&mut self, mut files: &[(&[u8], Object)], depth: usize) -> Oid {
        let mut body = Vec::new();
        while let Some(&(path, object)) = files.first() {
            let (name, object, count) = match path[depth..].iter().position(|&byte| byte == b'/') {
                None => (&path[depth..], object, 1),
                Some(length) => {
                    let folder = &path[..=depth + length];
                    let count = files.partition_point(|(path, _)| path.starts_with(folder));
                    let id = self.build(&files[..count], folder.len());
                    (&path[depth..depth + length], Object { mode: TREE, id }, count)
                }
            };
            files = &files[count..];
            object.write_entry(name, &mut body);
        }
        let id = Oid::of("tree", &body, self.sha256);
        self.all.push(id);
        if self.known.insert(id) {
            self.unwritten.push((id, body));
        }
        id
    }

    /// Stores the new ones, and returns roughly how many bytes that added.
    pub fn write(&self, objects: &Path) -> Result<u64> {
        self.unwritten.iter().map(|(id, body)| loose::write(objects, *id, "tree", body)).sum()
    }
}
