//! Writing a file in one step: a reader, a full disk or a kill finds the old content or the new.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

use crate::if_present;

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;
/// On Windows a virus scanner or an editor may hold a file for a moment, and nothing can replace it meanwhile.
const RENAME_RETRIES: usize = if cfg!(windows) { 50 } else { 0 };
const RENAME_PAUSE: Duration = Duration::from_millis(20);

/// What a file is, which decides who may read it and whether it must outlive a power cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A user's file. It is synced, and keeps its mode, its owner and the symbolic link that leads to it.
    Document,
    /// Synced, and readable by its owner only.
    Private,
    /// Readable by its owner only, and not synced, since hooks write these on every turn.
    Cache,
}

/// Writes the file, and any folder that it lacks.
pub fn replace(path: &Path, content: &[u8], kind: Kind) -> io::Result<File> {
    let path = if kind == Kind::Document { link_target(path)? } else { path.to_owned() };
    // On Windows tempfile's own rename fails while anyone reads the old file. The standard library's does not.
    let (file, draft) = draft(&path, content, kind)?.keep()?;
    rename(&draft, &path).inspect_err(|_| drop(fs::remove_file(&draft)))?;
    if kind != Kind::Cache {
        sync_parent(&path)?;
    }
    Ok(file)
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    std::iter::repeat_n(RENAME_PAUSE, RENAME_RETRIES).fold(fs::rename(from, to), |result, pause| {
        result.or_else(|_| {
            std::thread::sleep(pause);
            fs::rename(from, to)
        })
    })
}

/// Writes a private file, unless it exists. Of two racing writers one wins.
pub fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    draft(path, content, Kind::Private)?.persist_noclobber(path)?;
    Ok(())
}

/// Makes the creation, renaming or removal of `path` outlive a power cut.
pub fn sync_parent(path: &Path) -> io::Result<()> {
    match std::path::absolute(path)?.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

/// The content under a hidden name beside `path`. Dropping it removes it.
fn draft(path: &Path, content: &[u8], kind: Kind) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut draft = match kind {
        Kind::Document => document_draft(path, folder)?,
        Kind::Private | Kind::Cache => NamedTempFile::new_in(folder)?,
    };
    draft.as_file_mut().write_all(content)?;
    if kind != Kind::Cache {
        draft.as_file().sync_all()?;
    }
    Ok(draft)
}

fn document_draft(path: &Path, folder: &Path) -> io::Result<NamedTempFile> {
    // A rename would replace a read-only file too, so the system is asked first whether it may be written.
    let Some(old) = if_present(File::options().write(true).open(path))? else {
        return tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft));
    };
    let old = old.metadata()?;
    let draft = NamedTempFile::new_in(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Anyone else keeps at least its group.
        let _ = fchown(&draft, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(&draft, None, Some(old.gid())));
    }
    draft.as_file().set_permissions(old.permissions())?;
    Ok(draft)
}

/// Where a chain of symbolic links ends. That file need not exist.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_document_keeps_its_links_and_its_mode() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        symlink("real/file", at("inner")).unwrap();
        symlink(at("inner"), at("outer")).unwrap();
        replace(&at("outer"), b"first", Kind::Document).unwrap();
        fs::set_permissions(at("real/file"), fs::Permissions::from_mode(0o764)).unwrap();
        replace(&at("outer"), b"second", Kind::Document).unwrap();
        assert!(at("outer").is_symlink() && at("inner").is_symlink());
        assert_eq!(fs::read(at("real/file")).unwrap(), b"second");
        assert_eq!(mode(&at("real/file")), 0o764);
        assert_eq!(fs::read_dir(at("real")).unwrap().count(), 1);

        symlink("loop", at("loop")).unwrap();
        assert!(replace(&at("loop"), b"", Kind::Document).is_err());
    }

    #[test]
    fn a_new_document_has_the_usual_mode_and_other_files_are_private() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::write(at("usual"), "").unwrap();
        replace(&at("new"), b"", Kind::Document).unwrap();
        assert_eq!(mode(&at("new")), mode(&at("usual")));
        replace(&at("usual"), b"password", Kind::Private).unwrap();
        assert_eq!(mode(&at("usual")), 0o600);
    }

    #[test]
    fn creating_leaves_an_existing_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("id");
        create(&path, b"first").unwrap();
        assert!(create(&path, b"second").is_err());
        assert_eq!(fs::read(&path).unwrap(), b"first");
    }
}
