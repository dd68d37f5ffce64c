#![allow(clippy::unwrap_used)]

#[cfg(unix)]
#[cfg(unix)]
mod pgbouncer;
mod postgres;
mod shared_table;
mod sqlite;
