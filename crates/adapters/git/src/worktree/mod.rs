//! The files on disk, apart from snapshots.

mod commit;
mod copy;
mod ignore;
mod on_disk;
mod revert;
