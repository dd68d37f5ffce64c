//! Telling that a file is untouched without reading it.

#[cfg(windows)]
mod windows;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::files;

const SECOND: i64 = 1_000_000_000;
/// A day in 1982, which every file system can hold.
const LONG_AGO: Duration = Duration::from_secs(400_000_000);

/// A hash of inode, size, and the times of the last write and the last change. Tools that restore or fake the first move the last.
pub type Stamp = u64;
/// Matches no file.
pub const DISTRUSTED: Stamp = 0;
const ABSENT: Stamp = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "no file there is executable or special"))]
pub enum Kind {
    Absent,
    File,
    Executable,
    Symlink,
    Folder,
    /// A pipe, socket or device, which git cannot hold.
    Special,
    /// Its folder may not be searched.
    Denied,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: Kind,
    pub stamp: Stamp,
    pub size: u64,
    /// In nanoseconds.
    pub changed: i64,
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Of the 32 low bits of each, as in git's index: seconds and nanoseconds of the change and of the write, inode, size.
pub fn stamp_of(fields: [u32; 6]) -> Stamp {
    digest(fields).max(ABSENT + 1)
}

impl Stat {
    /// Follows links.
    #[cfg(unix)]
    pub fn of(path: &Path) -> Self {
        Self::from_system(rustix::fs::stat(path))
    }

    #[cfg(unix)]
    #[allow(clippy::unnecessary_cast, reason = "the field types differ between systems")]
    pub fn from_system(stat: rustix::io::Result<rustix::fs::Stat>) -> Self {
        use rustix::fs::FileType;
        let stat = match stat {
            Ok(stat) => stat,
            Err(rustix::io::Errno::LOOP) => return Self::failed(&io::ErrorKind::NotFound.into()),
            Err(cause) => return Self::failed(&cause.into()),
        };
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile if stat.st_mode & 0o100 != 0 => Kind::Executable,
            FileType::RegularFile => Kind::File,
            FileType::Symlink => Kind::Symlink,
            FileType::Directory => Kind::Folder,
            _ => Kind::Special,
        };
        let stamp = stamp_of([
            stat.st_ctime as u32,
            stat.st_ctime_nsec as u32,
            stat.st_mtime as u32,
            stat.st_mtime_nsec as u32,
            stat.st_ino as u32,
            stat.st_size as u32,
        ]);
        let changed = nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
        Self { kind, stamp, size: stat.st_size as u64, changed }
    }

    fn failed(cause: &io::Error) -> Self {
        let (kind, stamp) = if files::is_absent(cause) {
            (Kind::Absent, ABSENT)
        } else {
            (Kind::Denied, ABSENT + 1)
        };
        Self { kind, stamp, size: 0, changed: 0 }
    }

    pub fn matches(&self, stamp: Stamp) -> bool {
        stamp != DISTRUSTED && self.stamp == stamp
    }
}

/// Whether any edit made from `moment` on would change a file's stamp. One in the same tick of the clock would not.
pub fn is_settled(changed: i64, moment: i64) -> bool {
    let coarse_clock = changed % (SECOND / 100) == 0;
    changed.saturating_add(if coarse_clock { 2 * SECOND } else { 0 }) < moment
}

pub fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add(fraction)
}

/// The moment before a snapshot began to read, by the file system's own clock.
#[derive(Clone, Copy)]
pub struct Moment {
    time: i64,
    /// Some shared and FUSE file systems do not date a folder when a file is made in it.
    folders_are_dated: bool,
}

impl Moment {
    pub fn now(empty_folder: &Path) -> io::Result<Self> {
        let long_ago = UNIX_EPOCH + LONG_AGO;
        let backdated = donegate_fs::set_modified(empty_folder, long_ago);
        let probe = empty_folder.join("now");
        std::fs::write(&probe, "")?;
        // FAT and exFAT keep no time of change, and give that of the write. This moment then lies before every file.
        let _ = donegate_fs::set_modified(&probe, long_ago);
        let folders_are_dated =
            backdated.is_ok() && empty_folder.metadata()?.modified()? != long_ago;
        Ok(Self { time: Stat::of(&probe).changed, folders_are_dated })
    }

    /// The stamp to remember for something that was read after this moment.
    pub fn trust(&self, stat: &Stat) -> Stamp {
        let dated = stat.kind != Kind::Folder || self.folders_are_dated;
        if dated && is_settled(stat.changed, self.time) { stat.stamp } else { DISTRUSTED }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::snapshot::root::Root;

    /// The stamp, once the disk's clock has moved on far enough to trust it.
    fn settled(path: &Path) -> Stamp {
        let stamps = (0..500).map(|_| {
            std::thread::sleep(Duration::from_millis(10));
            Moment::now(tempfile::tempdir().unwrap().path()).unwrap().trust(&Stat::of(path))
        });
        stamps.into_iter().find(|stamp| *stamp != DISTRUSTED).expect("a stamp to trust")
    }

    #[test]
    fn a_stamp_holds_until_an_edit_though_that_keeps_the_size_and_date() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a");
        fs::write(&file, "1").unwrap();
        let written = file.metadata().unwrap().modified().unwrap();
        let stamp = settled(&file);
        fs::read(&file).unwrap();
        assert!(Root::open(folder.path()).unwrap().stat(b"a").matches(stamp));
        fs::write(&file, "2").unwrap();
        donegate_fs::set_modified(&file, written).unwrap();
        assert!(!Stat::of(&file).matches(stamp));
    }

    #[test]
    fn a_folders_stamp_holds_until_it_gains_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::open(folder.path()).unwrap();
        let stamp = settled(folder.path());
        assert!(root.stat(b"").matches(stamp));
        fs::write(folder.path().join("a"), "").unwrap();
        assert!(!root.stat(b"").matches(stamp));
        let kinds = [&b""[..], b"a", b"b", b"a/b"].map(|path| root.stat(path).kind);
        assert_eq!(kinds, [Kind::Folder, Kind::File, Kind::Absent, Kind::Absent]);
    }
}
