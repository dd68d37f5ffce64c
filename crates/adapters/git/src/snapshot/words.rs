//! Which files may hold a word, so that a search for callers need not read a whole large project at each review.
//!
//! Each content has a Bloom filter of its words, kept by its id in one file that all worktrees share.

use std::collections::HashMap;
use std::fs;

use super::last_record;
use super::record::{Entry, Stored};
use super::root::{Root, in_parallel};
use super::stamp::{DISTRUSTED, Kind};
use crate::object::Oid;
use crate::objects::scratch::Scratch;
use crate::paths;
use crate::repository::Repository;

/// At both ends of the file. One of another version, or a cut one, is not used.
const MARK: &[u8] = b"donegate words 1";
/// Fewer files than this are read sooner than their filters are made and saved.
const MIN_FILES: usize = 200;
/// In ordinary code this gives each distinct word a dozen bits, so about one file in a hundred is read in vain.
const TEXT_BYTES_PER_FILTER_BYTE: usize = 16;
const MIN_FILTER_BYTES: usize = 16;
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The paths without those that surely hold none of the words.
pub fn narrow(
    repository: &Repository,
    scratch: &Scratch,
    mut paths: Vec<String>,
    words: &[String],
) -> Vec<String> {
    let record = (paths.len() >= MIN_FILES).then(|| last_record(scratch)).flatten();
    let (Some(record), Ok(root)) = (record, Root::open(&repository.root)) else { return paths };
    let entries = &record.layout.entries;
    let content_of = |path: &String| {
        let path = paths::from_text(path);
        let entry = &entries[entries.binary_search_by(|entry| entry.path.cmp(&path)).ok()?];
        Some((entry, entry.content.filter(|_| entry.stamp != DISTRUSTED)?.id))
    };
    let contents: Vec<Option<(&Entry, Oid)>> = paths.iter().map(content_of).collect();

    let file = repository.shared_dir().join("words");
    let mut filters = fs::read(&file).ok().and_then(|bytes| decode(&bytes)).unwrap_or_default();
    let new: Vec<_> =
        contents.iter().flatten().filter(|(_, id)| !filters.contains_key(id)).collect();
    if new.len() >= MIN_FILES {
        let read = |(entry, id): &&(&Entry, Oid)| Some((*id, filter_of_file(&root, entry)?));
        filters.extend(in_parallel(&new, new.len() / MIN_FILES, read).into_iter().flatten());
        // A sandbox may refuse the write, and the filters serve this search all the same.
        let _ = donegate_fs::replace(&file, &encode(&filters, entries), donegate_fs::Kind::Cache);
    }

    let words: Vec<Vec<u64>> = words.iter().map(|word| hashes(word.as_bytes()).collect()).collect();
    let may_hold_any = |filter: &Vec<u8>| {
        let has = |hash: &u64| bits(*hash, filter.len()).all(|(byte, bit)| filter[byte] & bit != 0);
        words.iter().any(|parts| parts.iter().all(has))
    };
    let mut filters = contents.iter().map(|content| filters.get(&content.as_ref()?.1));
    paths.retain(|_| filters.next().flatten().is_none_or(may_hold_any));
    paths
}

/// None if the file no longer has the content that the snapshot found.
fn filter_of_file(root: &Root, entry: &Entry) -> Option<Vec<u8>> {
    let stat = root.stat(&entry.path);
    if !matches!(stat.kind, Kind::File | Kind::Executable) || stat.size > MAX_FILE_BYTES {
        return Some(vec![u8::MAX]);
    }
    let text = fs::read(root.join(&entry.path)).ok()?;
    let mut filter = vec![0; MIN_FILTER_BYTES.max(text.len() / TEXT_BYTES_PER_FILTER_BYTE)];
    for hash in hashes(&text) {
        bits(hash, filter.len()).for_each(|(byte, bit)| filter[byte] |= bit);
    }
    root.stat(&entry.path).matches(entry.stamp).then_some(filter)
}

/// Of each run of ASCII letters, digits and underscores: FNV-1a, mixed so that its high bits count too.
fn hashes(text: &[u8]) -> impl Iterator<Item = u64> {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let runs = text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    let hashes = runs
        .filter(|run| !run.is_empty())
        .map(move |run| run.iter().fold(0xcbf2_9ce4_8422_2325, step));
    hashes.map(|hash| (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// The three bits that stand for a word in a filter of this size, each as its byte and its mask.
fn bits(hash: u64, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    [0, 21, 42].into_iter().map(move |turn| {
        let place = ((hash.rotate_left(turn) >> 32) * (bytes as u64 * 8)) >> 32;
        (place as usize / 8, 1 << (place % 8))
    })
}

/// Only the filters of these entries, so that the file is bounded by the project's size.
fn encode(filters: &HashMap<Oid, Vec<u8>>, entries: &[Entry]) -> Vec<u8> {
    let mut bytes = MARK.to_vec();
    let contents = entries.iter().filter_map(|entry| entry.content);
    for (id, filter) in contents.filter_map(|content| filters.get_key_value(&content.id)) {
        id.put(&mut bytes);
        filter.put(&mut bytes);
    }
    bytes.extend(MARK);
    bytes
}

fn decode(bytes: &[u8]) -> Option<HashMap<Oid, Vec<u8>>> {
    let mut rest = bytes.strip_prefix(MARK)?.strip_suffix(MARK)?;
    let mut filters = HashMap::new();
    while !rest.is_empty() {
        let id = Oid::take(&mut rest)?;
        filters.insert(id, <Vec<u8>>::take(&mut rest).filter(|filter| !filter.is_empty())?);
    }
    Some(filters)
}
