//! Why a store fails, in words that every store shares.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use donegate_domain::Error;

/// How long a store waits for another process's lock.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(8);

/// Why a store cannot be used. A `String` is the detail from the driver or the system.
#[derive(Debug)]
pub enum StoreFault {
    /// Another process held it for longer than `LOCK_TIMEOUT`.
    Locked,
    /// What it holds cannot be read.
    Damaged(String),
    /// It may not be opened or written.
    ReadOnly(String),
    /// Its disk is full.
    Full,
    /// It has this format, which is newer than this version knows.
    Newer(i64),
    /// Its server gave no answer for this long.
    Silent(Duration),
    /// Its server cannot be reached.
    Unreachable(String),
    /// Its server refused the connection.
    Denied(String),
    /// No TLS connection could be made.
    Tls(String),
    /// A history that the domain would not restore, which has said why.
    History(Error),
    /// Anything else.
    Other(String),
    /// One of the others, with the failure of the driver or the system behind it.
    Caused(Box<StoreFault>, Box<dyn std::error::Error + Send + Sync>),
}

impl StoreFault {
    /// Keeps the failure behind this one, as `Error::because` does.
    #[must_use]
    pub fn because(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Caused(Box::new(self), Box::new(source))
    }

    /// The fault without the failure behind it. Match on this to act on a fault.
    pub fn kind(&self) -> &Self {
        match self {
            Self::Caused(fault, _) => fault.kind(),
            bare => bare,
        }
    }

    /// `location` must hold no password.
    pub fn explain(self, location: impl Display) -> Error {
        const REACH: &str =
            "check that the server is running and that the URL names it, then try again";
        let (cause, next) = match self {
            Self::History(error) => return error,
            Self::Caused(fault, source) => return fault.explain(location).because(source),
            Self::Locked => (
                format!("has been locked by another process for {} s", LOCK_TIMEOUT.as_secs()),
                "end the program that holds it, then try again",
            ),
            Self::Damaged(detail) => (
                format!("is damaged: {detail}"),
                "restore it from a copy, or keep it aside and choose another with `donegate store use`",
            ),
            Self::ReadOnly(detail) => (
                format!("is read-only here, or may not be opened: {detail}"),
                "run this outside the sandbox, or as a user who may write the store and its folder",
            ),
            Self::Full => {
                ("has no room left: the disk is full".into(), "free some space, then try again")
            }
            Self::Newer(version) => (
                format!(
                    "was written by a newer donegate (format {version}), and is left unchanged"
                ),
                "upgrade donegate",
            ),
            Self::Silent(limit) => (format!("did not answer within {} s", limit.as_secs()), REACH),
            Self::Unreachable(detail) => (format!("cannot be reached: {detail}"), REACH),
            Self::Denied(detail) => (
                format!("refused the connection: {detail}"),
                "check the user and database in the URL, and the password there, in PGPASSWORD or in ~/.pgpass",
            ),
            Self::Tls(detail) => (
                format!("cannot be reached over TLS: {detail}"),
                "check `sslmode` in the URL, and that `sslrootcert` names the authority of the server's certificate",
            ),
            Self::Other(detail) => (
                format!("cannot be used: {detail}"),
                "check the store's location and its disk, then run `donegate store verify`",
            ),
        };
        Error::unavailable(format!("the store {location} {cause}")).next(next)
    }
}

impl From<io::Error> for StoreFault {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
        let fault = match error.kind() {
            PermissionDenied | ReadOnlyFilesystem => Self::ReadOnly(error.to_string()),
            StorageFull | QuotaExceeded => Self::Full,
            _ => Self::Other(error.to_string()),
        };
        fault.because(error)
    }
}

impl From<serde_json::Error> for StoreFault {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(format!("a stored value cannot be read ({error})")).because(error)
    }
}
