//! What must hold on every system when two processes use one file.

use std::fs::{self, File};
use std::io::{self, read_to_string};

use donegate_fs::{Kind, Lock, LockMode, replace};

#[test]
fn a_file_is_replaced_under_its_reader() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("value");
    replace(&path, b"old", Kind::Cache)?;
    let reader = File::open(&path)?;
    replace(&path, b"new", Kind::Document)?;
    assert_eq!(read_to_string(reader)?, "old");
    assert_eq!(fs::read_to_string(&path)?, "new");
    Ok(())
}

#[test]
fn a_failed_replacement_leaves_no_draft() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    fs::create_dir_all(folder.path().join("taken/inside"))?;
    assert!(replace(&folder.path().join("taken"), b"new", Kind::Cache).is_err());
    assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    Ok(())
}

#[test]
fn a_lock_keeps_others_out_until_it_is_dropped() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("lock");
    for mode in [LockMode::Exclusive, LockMode::Transient] {
        let held = Lock::try_take(&path, mode)?;
        assert!(held.is_some() && Lock::try_take(&path, mode)?.is_none());
        drop(held);
        assert!(Lock::try_take(&path, mode)?.is_some());
    }
    Ok(())
}

#[cfg(windows)]
#[test]
fn a_replacement_waits_for_a_reader_that_shares_nothing() -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("value");
    replace(&path, b"old", Kind::Cache)?;
    let scanner = File::options().read(true).share_mode(0).open(&path)?;
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        drop(scanner);
    });
    replace(&path, b"new", Kind::Cache)?;
    assert_eq!(fs::read_to_string(&path)?, "new");
    Ok(())
}
