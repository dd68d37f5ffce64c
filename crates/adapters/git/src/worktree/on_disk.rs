//! Files that matter to a review though a snapshot may leave them out.

use std::fs;

use donegate_domain::{Timestamp, text};
use donegate_ports::{FileOnDisk, Search};

use crate::snapshot::Disk;
use crate::{GitWorkspace, paths};

const LARGEST_FILE: u64 = 1 << 20;

impl GitWorkspace {
    pub(crate) fn find_credential_files(&self, search: Search) -> Vec<FileOnDisk> {
        let paths = Disk::new(&self.repository.root, &self.scratch).credentials(search);
        paths.into_iter().filter_map(|path| self.file_on_disk(path, Timestamp::MIN)).collect()
    }

    pub(crate) fn find_ignored_sources(&self, since: Timestamp) -> Vec<FileOnDisk> {
        let root = &self.repository.root;
        let is_recent = |path: &str| {
            let file = root.join(paths::to_system(&paths::from_text(path))).metadata();
            let written = file.and_then(|file| file.modified()).map(Timestamp::try_from);
            matches!(written, Ok(Ok(written)) if written >= since)
        };
        let paths = Disk::new(root, &self.scratch).ignored_sources(is_recent);
        paths.into_iter().filter_map(|path| self.file_on_disk(path, since)).collect()
    }

    pub(crate) fn select_ignored(&self, paths: &[String], since: Timestamp) -> Vec<FileOnDisk> {
        let mut files: Vec<_> =
            paths.iter().filter_map(|path| self.file_on_disk(path.clone(), since)).collect();
        if !files.is_empty() {
            let disk = Disk::new(&self.repository.root, &self.scratch);
            files.retain(|file| disk.is_ignored(&file.path));
        }
        files
    }

    /// Only a regular file is opened: a password manager may serve `.env` through a pipe, which would block.
    fn file_on_disk(&self, path: String, since: Timestamp) -> Option<FileOnDisk> {
        let place = paths::inside(&self.repository.root, &path).ok()?;
        let file =
            place.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
        let written =
            Timestamp::try_from(file.modified().ok()?).ok().filter(|written| *written >= since)?;
        let text = text::decode(&fs::read(place).ok()?).into_owned();
        let created = file.created().ok().and_then(|time| Timestamp::try_from(time).ok());
        Some(FileOnDisk { path, text, written, created: created.unwrap_or(written) })
    }
}
