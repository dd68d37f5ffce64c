//! Kept trees: packs that all worktrees share, and a marker for each tree with the time of its last use.
//!
//! A tree's pack holds what the tree before it lacks, objects borrowed from the repository included, since an amend
//! and a `gc` can prune those. Now and then the packs are joined, and the trees unused for longest are forgotten,
//! except those that unfinished work holds.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use donegate_domain::{Digest, Result, TreeId};
use donegate_fs::{Kind, Lock, LockMode};
use donegate_ports::Commits;

use crate::object::{self, Oid};
use crate::{GitWorkspace, files};

const MAX_TREES: usize = 2000;
/// The most that trees may add to the first, unless they are among the `MIN_TREES` used last.
const MAX_BYTES: u64 = 256 << 20;
const MIN_TREES: usize = 8;
/// Two or three files make a pack.
const MAX_PACK_FILES: usize = 150;
/// From about 3,000 files, a copy of the checkout costs too much to make of objects that the remote's default branch holds.
const LARGE_INDEX: u64 = 256 << 10;

struct Marker {
    tree: String,
    used: SystemTime,
    /// The size of what keeping it added.
    bytes: u64,
}

impl GitWorkspace {
    pub(crate) async fn keep_tree(&self, tree: &TreeId) -> Result<()> {
        let id = object::checked(tree)?;
        if self.mark_used(tree) {
            return Ok(());
        }
        let folder = self.markers_dir();
        let packs = self.packs_dir();
        let failed = files::unwritable(&folder);
        files::private_folder(&self.shared_dir()).map_err(&failed)?;
        fs::create_dir_all(&folder).and_then(|()| fs::create_dir_all(&packs)).map_err(&failed)?;
        let _lock = Lock::take(&folder.with_file_name("lock"), LockMode::Exclusive)
            .await
            .map_err(&failed)?;

        // The markers are many, so they are read only if the tree that was kept last has been forgotten.
        let last_file = folder.with_file_name("last");
        let last = fs::read(&last_file).ok().and_then(Oid::parse).map(|id| id.to_string());
        let last = last.filter(|last| folder.join(last).exists());
        let last = last.or_else(|| markers(&folder).into_iter().next().map(|marker| marker.tree));
        let safe = match &last {
            Some(last) => Some(last.clone()),
            None => self.published_tree().await?,
        };
        let options = "--revs --missing=allow-promisor";
        let wanted = safe.iter().map(|tree| format!("^{tree}")).chain([id.clone()]);
        let pack = match self.pack(options, wanted).await {
            // An older tree that was damaged must not stop new ones from being kept.
            Err(_) if safe.is_some() => self.pack(options, [&id]).await?,
            pack => pack?,
        };
        let added = pack_files(&packs).filter(|(path, _)| is_of(path, &pack)).map(|(_, size)| size);
        let added: u64 = if last.is_none() { 0 } else { added.sum() };
        donegate_fs::replace(&folder.join(&id), added.to_string().as_bytes(), Kind::Cache)
            .map_err(&failed)?;
        self.mark_used(tree);
        fs::write(last_file, &id).map_err(&failed)?;

        let sizes: Vec<u64> = pack_files(&packs).map(|(_, size)| size).collect();
        let largest = sizes.iter().copied().max().unwrap_or(0);
        let rest = sizes.iter().sum::<u64>() - largest;
        if (sizes.len() > MAX_PACK_FILES || rest > largest.max(MAX_BYTES) / 2)
            && let Err(error) = self.compact().await
        {
            tracing::warn!(%error, "kept trees were not compacted");
        }
        Ok(())
    }

    /// Puts a kept tree last in line to be forgotten. False if it is not kept.
    pub(crate) fn mark_used(&self, tree: &TreeId) -> bool {
        let Ok(marker) = object::checked(tree).map(|id| self.markers_dir().join(id)) else {
            return false;
        };
        donegate_fs::set_modified(&marker, SystemTime::now()).is_ok() || marker.exists()
    }

    pub(crate) fn hold_trees(&self, holder: &str, trees: &[TreeId]) -> Result<()> {
        let path = self.holds_dir().join(format!("{:.32}", Digest::of([holder])));
        let lines: String = trees.iter().map(|tree| format!("{tree}\n")).collect();
        let written = if fs::read_to_string(&path).unwrap_or_default() == lines {
            Ok(())
        } else if trees.is_empty() {
            donegate_fs::if_present(fs::remove_file(&path)).map(drop)
        } else {
            donegate_fs::replace(&path, lines.as_bytes(), Kind::Cache).map(drop)
        };
        written.map_err(files::unwritable(&path))
    }

    fn held_trees(&self) -> HashSet<String> {
        let holds =
            files::entries(&self.holds_dir()).flat_map(|hold| fs::read_to_string(hold.path()));
        holds.flat_map(|hold| hold.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
    }

    async fn compact(&self) -> Result<()> {
        let folder = self.markers_dir();
        let held = self.held_trees();
        let mut markers = markers(&folder);
        markers.retain(|marker| !held.contains(&marker.tree));
        let mut kept = Vec::new();
        let mut bytes = 0;
        for Marker { tree, bytes: added, .. } in markers {
            bytes += added;
            if kept.len() < MIN_TREES || (kept.len() < MAX_TREES && bytes <= MAX_BYTES) {
                kept.push(tree);
            } else {
                fs::remove_file(folder.join(tree)).map_err(files::unwritable(&folder))?;
            }
        }
        kept.extend(held.into_iter().filter(|tree| Oid::parse(tree).is_some()));
        kept.extend(self.published_tree().await?.map(|tree| format!("^{tree}")));
        let list = self.git("rev-list --objects --missing=allow-any --ignore-missing --stdin")?;
        let objects = list.lines(kept).text().await?;
        let pack = self.pack("--non-empty", objects.lines()).await?;
        for (path, _) in pack_files(&self.packs_dir()).filter(|(path, _)| !is_of(path, &pack)) {
            let _ = fs::remove_file(path);
        }
        Ok(())
    }

    /// Returns the names of the new packs.
    async fn pack(
        &self,
        options: &str,
        input: impl IntoIterator<Item = impl std::fmt::Display>,
    ) -> Result<String> {
        let line = format!("pack-objects --quiet --window=0 --compression=1 {options}");
        let objects = self.repository.kept_objects();
        let git = self.scratch.git_writing_to(&objects, &self.repository, &line)?;
        let git = git.settings(&["pack.writeReverseIndex=false"]);
        git.arg(self.packs_dir().join("pack")).lines(input).text().await
    }

    async fn published_tree(&self) -> Result<Option<String>> {
        let index = self.repository.index().metadata();
        if !index.is_ok_and(|index| index.len() > LARGE_INDEX) {
            return Ok(None);
        }
        Ok(self.upstream().await?.map(|tree| tree.to_string()))
    }

    fn markers_dir(&self) -> PathBuf {
        self.repository.kept_objects().with_file_name("trees")
    }

    fn holds_dir(&self) -> PathBuf {
        self.repository.kept_objects().with_file_name("holds")
    }

    fn packs_dir(&self) -> PathBuf {
        self.repository.kept_objects().join("pack")
    }
}

/// Last used first.
fn markers(folder: &Path) -> Vec<Marker> {
    let marker = |entry: fs::DirEntry| {
        let tree = Oid::parse(entry.file_name().as_encoded_bytes())?.to_string();
        let bytes = fs::read_to_string(entry.path()).ok()?.parse().unwrap_or(0);
        Some(Marker { tree, used: entry.metadata().ok()?.modified().ok()?, bytes })
    };
    let mut markers: Vec<Marker> = files::entries(folder).filter_map(marker).collect();
    markers.sort_by_key(|marker| Reverse(marker.used));
    markers
}

fn pack_files(folder: &Path) -> impl Iterator<Item = (PathBuf, u64)> + use<> {
    files::entries(folder).filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.len())))
}

fn is_of(file: &Path, packs: &str) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    packs.lines().any(|name| stem.ends_with(name))
}
