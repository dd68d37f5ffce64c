//! What the last snapshot saw, and its form on disk.

use super::stamp::{DISTRUSTED, Stamp};
use crate::object::{Object, Oid};

/// At both ends of a record. A record of another version, or a cut one, is not used.
const MARK: &[u8] = b"donegate snapshot 5";

pub struct Record {
    pub tree: Oid,
    /// Every tree that `tree` is made of. They need not be written again.
    pub subtrees: Vec<Oid>,
    pub layout: Layout,
}

/// Which paths belong in a snapshot, and everything that decides it.
pub struct Layout {
    pub settings: Settings,
    /// A hash of the settings and attributes by which git converts a file.
    pub conversion: u64,
    /// Whether an attribute may have git change more of a file than its line endings.
    pub may_filter: bool,
    /// The user's index.
    pub index: Watch,
    /// By absolute path: ignore and attribute files, the policy, files that are litter only while they are empty, and
    /// the `HEAD` that makes a folder a nested repository.
    pub rules: Vec<Watch>,
    /// Every folder in which a new file would count.
    pub folders: Vec<Watch>,
    /// The credential files in those folders, ignored ones too.
    pub credentials: Vec<Vec<u8>>,
    /// The source files in those folders that are no entries.
    pub ignored_sources: Vec<Vec<u8>>,
    /// The folders in those folders that are not among them, apart from those named like dependencies or build output.
    pub other_folders: Vec<Vec<u8>>,
    /// Sorted by path.
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub struct Settings {
    /// A hash of the variables by which git finds its configuration.
    pub environment: u64,
    /// The configuration files, by absolute path, whether they exist or not.
    pub sources: Vec<Watch>,
    pub ignore_file: Vec<u8>,
    pub attributes_file: Vec<u8>,
    pub conversion: u64,
    pub file_mode: bool,
    pub symlinks: bool,
    pub sparse: bool,
    pub sha256: bool,
}

#[derive(Clone)]
pub struct Watch {
    pub path: Vec<u8>,
    pub stamp: Stamp,
}

#[derive(Default)]
pub struct Entry {
    pub path: Vec<u8>,
    /// The stamp that the file had when `content` was read.
    pub stamp: Stamp,
    pub content: Option<Object>,
    /// What the user's index has.
    pub staged: Option<Object>,
    /// A sparse checkout leaves it out, so it is not deleted when it is absent.
    pub sparse: bool,
}

impl Entry {
    /// Notes what the user's index has now. That decides whether git converts the file's line endings.
    pub fn stage(&mut self, staged: Option<Object>) {
        if staged != self.staged && staged != self.content {
            self.stamp = DISTRUSTED;
        }
        self.staged = staged;
    }
}

impl Record {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = MARK.to_vec();
        self.put(&mut bytes);
        bytes.extend(MARK);
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes.strip_prefix(MARK)?;
        Self::take(&mut rest).filter(|_| rest == MARK)
    }
}

/// Every hook reads a record of every file, so this copies bytes where serde would visit each one.
pub trait Stored: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! stored_numbers {
    ($($number:ty),+) => {$(
        impl Stored for $number {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(bytes.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )+};
}
stored_numbers!(u32, u64);

macro_rules! stored_structs {
    ($($name:ident { $($field:ident),+ })+) => {$(
        impl Stored for $name {
            fn put(&self, bytes: &mut Vec<u8>) {
                $(self.$field.put(bytes);)+
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Stored::take(bytes)?),+ })
            }
        }
    )+};
}
stored_structs! {
    Record { tree, subtrees, layout }
    Layout { settings, conversion, may_filter, index, rules, folders, credentials, ignored_sources, other_folders, entries }
    Settings { environment, sources, ignore_file, attributes_file, conversion, file_mode, symlinks, sparse, sha256 }
    Watch { path, stamp }
    Entry { path, stamp, content, staged, sparse }
    Object { mode, id }
}

impl Stored for bool {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(*bytes.split_off_first()? != 0)
    }
}

impl Stored for Oid {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.as_bytes().len() as u8);
        bytes.extend(self.as_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = usize::from(*bytes.split_off_first()?);
        Self::from_bytes(bytes.split_off(..length)?)
    }
}

impl Stored for Vec<u8> {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).put(bytes);
        bytes.extend(self);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length = u32::take(bytes)? as usize;
        Some(bytes.split_off(..length)?.to_vec())
    }
}

impl<Item: Stored> Stored for Vec<Item> {
    fn put(&self, bytes: &mut Vec<u8>) {
        (self.len() as u32).put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let count = u32::take(bytes)? as usize;
        let mut items = Vec::with_capacity(count.min(bytes.len()));
        for _ in 0..count {
            items.push(Item::take(bytes)?);
        }
        Some(items)
    }
}

impl<Item: Stored> Stored for Option<Item> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.is_some().put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if bool::take(bytes)? { Item::take(bytes).map(Some) } else { Some(None) }
    }
}
