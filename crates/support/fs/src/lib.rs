//! The one way to write a whole file, and to lock one.

mod lock;
mod path;
mod write;

use std::io::{self, ErrorKind};

pub use lock::{Lock, LockMode};
pub use path::{real_path, set_modified};
pub use write::{Kind, create, replace, sync_parent};

/// Turns "no such file" into `None`.
pub fn if_present<Value>(result: io::Result<Value>) -> io::Result<Option<Value>> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
