//! What the standard library does with a path, as it should be done on Windows too.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The absolute path, with links followed and each name spelled as the disk has it.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    Ok(real.to_str().and_then(without_verbatim_prefix).map_or(real, PathBuf::from))
}

/// Windows gives real paths as `\\?\C:\a`, which git and shells do not read and no other program prints.
fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => rest.get(1..)?.starts_with(':').then(|| rest.into()),
    }
}

/// Dates a file or a folder.
pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;

        use windows_sys::Win32::Storage::FileSystem::{
            FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_ATTRIBUTES,
        };
        options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    }
    options.read(true).open(path)?.set_modified(time)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn drives_and_shares_lose_the_verbatim_prefix() {
        for (path, plain) in [
            (r"\\?\C:\a b", Some(r"C:\a b")),
            (r"\\?\UNC\server\share\a", Some(r"\\server\share\a")),
            (r"\\?\Volume{1}\a", None),
            ("/home/a", None),
        ] {
            assert_eq!(without_verbatim_prefix(path).as_deref(), plain);
        }
    }

    #[test]
    fn a_folder_can_be_dated() {
        let folder = tempfile::tempdir().unwrap();
        let time = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        set_modified(&real_path(folder.path()).unwrap(), time).unwrap();
        assert_eq!(folder.path().metadata().unwrap().modified().unwrap(), time);
    }
}
