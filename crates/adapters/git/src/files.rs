//! Listing a folder, and the errors of reading and writing.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use donegate_domain::Error;

pub const MAKE_READABLE: &str =
    "make it readable, or list it in .gitignore if it is no part of the project";

pub fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether the disk of the worktree at `root` takes `A` for `a`.
pub fn ignores_case(root: &Path) -> bool {
    root.join(".GIT").exists()
}

pub fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        Error::unavailable(format!("cannot read {}: {cause}", path.display()))
            .next(MAKE_READABLE)
            .because(cause)
    }
}

pub fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        Error::unavailable(format!("cannot write to {}: {cause}", path.display()))
            .next("make it writable and its disk not full, or run this outside the sandbox")
            .because(cause)
    }
}

/// The entries of a folder; none if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Makes the folder, or finds it, and lets only its owner in. It will hold copies of files that others may not read.
pub fn private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = folder.metadata()?.permissions().mode();
        if mode & 0o077 != 0 {
            // Only its owner may, and only on a file system that has modes.
            let _ = fs::set_permissions(folder, fs::Permissions::from_mode(mode & !0o077));
        }
    }
    Ok(())
}
