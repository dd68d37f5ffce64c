//! The worktree's content as a git tree.
//!
//! A record of the last snapshot holds a stamp of every file, folder, ignore file and setting that went into it. While
//! they all match, the answer is the same and no process starts. Otherwise git lists the paths again if those may have
//! changed, and reads only the files that did.

mod blobs;
mod disk;
mod layout;
mod listing;
mod record;
mod root;
mod settings;
mod stamp;
mod trees;
pub mod words;

use std::pin::Pin;

use blobs::BlobWriter;
pub use disk::Disk;
use donegate_domain::{Error, Result, TreeId};
pub use listing::UNTRACKED;
use record::{Entry, Layout, Record, Settings};
use root::Root;
use stamp::{DISTRUSTED, Moment, digest};
pub use stamp::{Kind, Stat};
use trees::Trees;

use crate::cli::unexpected;
use crate::litter::Litter;
use crate::object::{EXECUTABLE, FILE, GITLINK, Object, Oid, SYMLINK, TREE};
use crate::objects::scratch::{Lease, Scratch};
use crate::repository::Repository;
use crate::{GitWorkspace, files, paths};

const MAX_NESTING: usize = 16;

pub async fn take(workspace: &GitWorkspace) -> Result<TreeId> {
    // A file that is cut short or removed while git reads it fails the first try.
    match Snapshot::run(workspace, Records::Trusted).await {
        Err(_) => Snapshot::run(workspace, Records::Trusted).await,
        tree => tree,
    }
}

/// Believes no record, and so writes again any object that has gone missing.
pub async fn take_afresh(workspace: &GitWorkspace) -> Result<TreeId> {
    Snapshot::run(workspace, Records::Ignored).await
}

fn record_name(place: &[u8]) -> String {
    format!("snapshot-{:x}", digest(place))
}

/// Of the outermost worktree.
fn last_record(scratch: &Scratch) -> Option<Record> {
    Record::decode(&scratch.read(&record_name(b""))?)
}

/// Whether what earlier snapshots recorded may spare this one work.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Records {
    Trusted,
    Ignored,
}

struct Snapshot<'a> {
    scratch: &'a Scratch,
    litter: &'a Litter,
    records: Records,
    /// Taken when it first turns out that something changed.
    lease: Option<(Lease, Moment)>,
}

impl<'a> Snapshot<'a> {
    async fn run(workspace: &'a GitWorkspace, records: Records) -> Result<TreeId> {
        let GitWorkspace { repository, scratch, litter, .. } = workspace;
        let mut snapshot = Self { scratch, litter, records, lease: None };
        let mut tree = snapshot.tree(repository, b"", 0).await?;
        if snapshot.lease.as_ref().is_some_and(|(lease, _)| lease.emptied)
            && records == Records::Trusted
        {
            snapshot.records = Records::Ignored;
            tree = snapshot.tree(repository, b"", 0).await?;
        }
        Ok(TreeId::new(tree.to_string()))
    }

    /// Waits for the right to write, and returns a moment before anything that is read from now on.
    async fn begin_writing(&mut self) -> Result<&(Lease, Moment)> {
        let held = match self.lease.take() {
            Some(held) => held,
            None => {
                let lease = self.scratch.lease().await?;
                let moment =
                    Moment::now(lease.work.path()).map_err(files::unwritable(lease.work.path()))?;
                (lease, moment)
            }
        };
        Ok(self.lease.insert(held))
    }

    /// The tree of the repository at `place` in the outermost worktree.
    async fn tree(&mut self, repository: &Repository, place: &[u8], depth: usize) -> Result<Oid> {
        let root = Root::open(&repository.root).map_err(files::unreadable(&repository.root))?;
        let name = record_name(place);
        let record = self
            .scratch
            .read(&name)
            .filter(|_| self.records == Records::Trusted)
            .and_then(|bytes| Record::decode(&bytes));
        let (tree, written, layout) = match record {
            Some(record) => (Some(record.tree), record.subtrees, Some(record.layout)),
            None => (None, Vec::new(), None),
        };
        let (mut layout, mut changed) = self.layout(repository, &root, place, layout).await?;
        let stats = root.stat_all(&layout.entries, |entry| &entry.path);
        let mut stale = Vec::new();
        for (number, (entry, stat)) in layout.entries.iter_mut().zip(&stats).enumerate() {
            let content = match (mode(stat.kind, entry, &layout.settings), entry.content) {
                (Some(mode), Some(known)) if stat.matches(entry.stamp) => {
                    Some(Object { mode, ..known })
                }
                (Some(_), _) => {
                    stale.push(number);
                    continue;
                }
                (None, _) => {
                    entry.stamp = DISTRUSTED;
                    self.other_content(repository, entry, stat, place, depth).await?
                }
            };
            changed |= std::mem::replace(&mut entry.content, content) != content;
        }
        if let Some(tree) = tree.filter(|_| !changed && stale.is_empty()) {
            return Ok(tree);
        }

        let bytes = self.read_files(repository, &mut layout, &stats, &stale).await?;
        let trees = Trees::of(&layout.entries, &written, layout.settings.sha256);
        let bytes = bytes + trees.write(&self.scratch.objects()?)?;
        if tree.is_some_and(|tree| tree != trees.root) {
            self.scratch.note_growth(bytes)?;
        }
        self.scratch
            .write(&name, &Record { tree: trees.root, subtrees: trees.all, layout }.encode())?;
        Ok(trees.root)
    }

    /// The layout now, and whether it differs from the recorded one.
    async fn layout(
        &mut self,
        repository: &Repository,
        root: &Root,
        place: &[u8],
        mut recorded: Option<Layout>,
    ) -> Result<(Layout, bool)> {
        if let Some(mut layout) = recorded.take_if(|layout| layout.is_current(repository, root)) {
            let restaged = !layout.index.file_is_unchanged();
            if !restaged || layout.restage(repository, self.begin_writing().await?.1).await? {
                return Ok((layout, restaged));
            }
            recorded = Some(layout);
        }
        let moment = self.begin_writing().await?.1;
        Ok((Layout::read(repository, root, place, self.litter, moment, recorded).await?, true))
    }

    /// Stores the stale entries, and returns roughly how many bytes that added.
    async fn read_files(
        &mut self,
        repository: &Repository,
        layout: &mut Layout,
        stats: &[Stat],
        stale: &[usize],
    ) -> Result<u64> {
        let scratch = self.scratch;
        let (lease, moment) = self.begin_writing().await?;
        if stale.is_empty() {
            return Ok(0);
        }
        let work = lease.work.path().join(uuid::Uuid::new_v4().to_string());
        let writer = BlobWriter { repository, scratch, layout, work };
        let files: Vec<_> =
            stale.iter().map(|&number| (&layout.entries[number], &stats[number])).collect();
        let stored = writer.write(files).await?;
        let mut bytes = 0;
        for &number in stale {
            let entry = &mut layout.entries[number];
            let stat = &stats[number];
            let stored = stored.get(&entry.path);
            let content = mode(stat.kind, entry, &layout.settings).zip(stored);
            let content = content.map(|(mode, stored)| Object { mode, id: stored.id });
            if content != entry.content && content != entry.staged {
                bytes += stored.map_or(0, |stored| stored.bytes);
            }
            entry.stamp = moment.trust(stat);
            entry.content = content;
        }
        Ok(bytes)
    }

    /// What a tree holds for a path that is no file or link.
    async fn other_content(
        &mut self,
        repository: &Repository,
        entry: &Entry,
        stat: &Stat,
        place: &[u8],
        depth: usize,
    ) -> Result<Option<Object>> {
        let path = || repository.root.join(paths::to_system(&entry.path));
        match stat.kind {
            Kind::Absent if entry.sparse => Ok(entry.staged),
            Kind::Denied => {
                Err(files::unreadable(&path())(std::io::ErrorKind::PermissionDenied.into()))
            }
            Kind::Folder => match repository.nested(&entry.path) {
                // Another worktree of this repository is other work, with a gate of its own.
                Some(nested) if entry.staged.is_none() && nested.is_sibling_of(repository) => {
                    Ok(None)
                }
                Some(nested) => {
                    self.nested(&nested, &paths::join(place, &entry.path), depth + 1).await
                }
                // A submodule that is not checked out.
                None => Ok(entry.staged.filter(Object::is_gitlink)),
            },
            _ => Ok(None),
        }
    }

    /// A clean repository is its commit, as git has it. Any other is a folder of its files.
    fn nested<'call>(
        &'call mut self,
        nested: &'call Repository,
        place: &'call [u8],
        depth: usize,
    ) -> Pin<Box<dyn Future<Output = Result<Option<Object>>> + Send + 'call>> {
        Box::pin(async move {
            if depth > MAX_NESTING {
                let cause = format!(
                    "{} is inside more than {MAX_NESTING} repositories",
                    nested.root.display()
                );
                return Err(Error::unavailable(cause).next("list it in .gitignore"));
            }
            self.scratch.borrow_from(nested);
            let tree = self.tree(nested, place, depth).await?;
            if let Some(commit) = nested.head().await?.commit.and_then(|id| Oid::parse(id.as_str()))
                && self.committed_tree(nested, commit).await? == tree
            {
                return Ok(Some(Object { mode: GITLINK, id: commit }));
            }
            let is_empty = tree == Oid::of("tree", b"", matches!(tree, Oid::Sha256(_)));
            Ok((!is_empty).then_some(Object { mode: TREE, id: tree }))
        })
    }

    async fn committed_tree(&self, repository: &Repository, commit: Oid) -> Result<Oid> {
        let name = format!("tree-of-{commit}");
        if let Some(tree) = self.scratch.read(&name).and_then(|bytes| Oid::from_bytes(&bytes)) {
            return Ok(tree);
        }
        let tree =
            repository.git("rev-parse --verify").arg(format!("{commit}^{{tree}}")).text().await?;
        let tree = Oid::parse(tree).ok_or_else(|| unexpected("rev-parse"))?;
        self.scratch.write(&name, tree.as_bytes())?;
        Ok(tree)
    }
}

/// The mode that git gives a file or link; none for anything else.
fn mode(kind: Kind, entry: &Entry, settings: &Settings) -> Option<u32> {
    let staged = entry.staged.map(|staged| staged.mode);
    Some(match kind {
        Kind::Symlink => SYMLINK,
        Kind::File | Kind::Executable if !settings.symlinks && staged == Some(SYMLINK) => SYMLINK,
        Kind::File | Kind::Executable if !settings.file_mode => {
            staged.filter(|&mode| mode == EXECUTABLE).unwrap_or(FILE)
        }
        Kind::File => FILE,
        Kind::Executable => EXECUTABLE,
        _ => return None,
    })
}
