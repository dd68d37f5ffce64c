//! Stamps on Windows. NTFS and ReFS keep a time of change and a file number, which the standard library does not give.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_TAG_INFO, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_ID_INFO, FILE_INFO_BY_HANDLE_CLASS, FILE_READ_ATTRIBUTES,
    FileAttributeTagInfo, FileBasicInfo, FileIdInfo, GetFileInformationByHandleEx,
};
use windows_sys::Win32::System::SystemServices::IO_REPARSE_TAG_MOUNT_POINT;

use super::{ABSENT, DISTRUSTED, Kind, Stat, digest};

/// Windows counts tenths of a microsecond since 1601.
const NANOSECONDS_PER_TICK: i64 = 100;
const TICKS_UNTIL_1970: i64 = 116_444_736_000_000_000;

impl Stat {
    /// Follows links.
    pub fn of(path: &Path) -> Self {
        Self::read(path, 0).unwrap_or_else(|cause| Self::failed(&cause))
    }

    /// Follows no link but a junction, which git takes for the folder that it leads to.
    pub fn of_entry(path: &Path) -> Self {
        Self::read(path, FILE_FLAG_OPEN_REPARSE_POINT).unwrap_or_else(|cause| Self::failed(&cause))
    }

    /// Asks the file itself, because the copy of its times in its folder's listing may be stale.
    fn read(path: &Path, flags: u32) -> io::Result<Self> {
        let file = File::options()
            .access_mode(FILE_READ_ATTRIBUTES)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags)
            .open(path)?;
        let metadata = file.metadata()?;
        let kind = match metadata.file_type() {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_file() => Kind::File,
            _ if flags != 0 && is_junction(&file) => return Self::read(path, 0),
            _ => Kind::Symlink,
        };
        let size = metadata.len();
        let times = ask::<FILE_BASIC_INFO>(&file, FileBasicInfo).filter(|it| it.ChangeTime > 0);
        let Some((times, id)) = times.zip(ask::<FILE_ID_INFO>(&file, FileIdInfo)) else {
            return Ok(Self { kind, stamp: DISTRUSTED, size, changed: 0 });
        };
        let stamp = digest((times.ChangeTime, times.LastWriteTime, id.FileId.Identifier, size));
        let changed = (times.ChangeTime - TICKS_UNTIL_1970).saturating_mul(NANOSECONDS_PER_TICK);
        Ok(Self { kind, stamp: stamp.max(ABSENT + 1), size, changed })
    }
}

fn is_junction(file: &File) -> bool {
    ask::<FILE_ATTRIBUTE_TAG_INFO>(file, FileAttributeTagInfo)
        .is_some_and(|answer| answer.ReparseTag == IO_REPARSE_TAG_MOUNT_POINT)
}

/// None where the file system cannot say. `Answer` is the struct of integers that Windows documents for `class`.
#[allow(unsafe_code)]
fn ask<Answer: Default>(file: &File, class: FILE_INFO_BY_HANDLE_CLASS) -> Option<Answer> {
    let mut answer = Answer::default();
    let place = (&raw mut answer).cast();
    let size = size_of::<Answer>() as u32;
    // SAFETY: the handle is open, at most `size` bytes are written, and any bytes are a valid `Answer`.
    let is_known =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), class, place, size) };
    (is_known != 0).then_some(answer)
}
