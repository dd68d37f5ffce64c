//! Where a store is, and opening it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use donegate_domain::{Error, Result};
use donegate_ports::StoreFault;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use url::Url;

use crate::connection::{Connection, within};
use crate::failure::{Outcome, classify};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// SQLite's own waiting backs off, so newcomers would starve those who have waited longest.
/// It is kept this short, and `Connection` tries again.
const BUSY_TIMEOUT: Duration = Duration::from_millis(8);

/// The driver logs any other parameter with its value, and would ignore a misspelt `sslmode`.
const PARAMETERS: &[&str] = &[
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "application_name",
    "options",
];

/// What providers put in their URLs for libpq, and the driver has no setting for.
const IGNORED_PARAMETERS: &[&str] = &["connect_timeout", "channel_binding"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

pub enum Target {
    Sqlite(PathBuf),
    Postgres { options: Box<PgConnectOptions>, search_path: Option<String> },
}

impl Target {
    /// No message quotes the URL: in a malformed one, any part may be a piece of the password.
    pub fn postgres(url: &str) -> Result<Self> {
        let malformed = |cause: &str| {
            Error::usage(format!("the PostgreSQL URL is not valid: {cause}")).next(
                "write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full, \
                 with any @ / ? # in the password percent-encoded",
            )
        };
        let mut url = Url::parse(url).map_err(|error| malformed(&error.to_string()))?;
        let stray = url.query_pairs().any(|(key, _)| key.contains('@'));
        if stray || url.fragment().is_some() || url.path().contains('@') {
            return Err(malformed("a special character stands unencoded"));
        }
        let mut parameters: Vec<(String, String)> = url.query_pairs().into_owned().collect();
        parameters.retain(|(key, _)| !IGNORED_PARAMETERS.contains(&key.as_str()));
        if parameters.iter().any(|(key, _)| !PARAMETERS.contains(&key.as_str())) {
            return Err(malformed(&format!("its parameters may be {}", PARAMETERS.join(", "))));
        }
        let mut search_path = None;
        for (_, options) in parameters.iter_mut().filter(|(key, _)| key == "options") {
            search_path = take_search_path(options).or(search_path);
        }
        parameters.retain(|(key, value)| key != "options" || !value.is_empty());
        url.query_pairs_mut().clear().extend_pairs(parameters);
        let options = PgConnectOptions::from_url(&url)
            .map_err(|_| malformed("`sslmode`, `port` or `hostaddr` has an unknown value"))?;
        // A pooler such as PgBouncer gives each transaction any of its connections. So it refuses
        // settings for the session, and a named statement would be left there for another client.
        let options = options.extra_float_digits(None).statement_cache_capacity(0);
        Ok(Self::Postgres { options: Box::new(options.disable_statement_logging()), search_path })
    }

    /// The schemas that the URL chose, which each transaction sets for itself.
    pub fn search_path(&self) -> Option<&str> {
        match self {
            Self::Sqlite(_) => None,
            Self::Postgres { search_path, .. } => search_path.as_deref(),
        }
    }

    pub async fn connect(&self, access: Access) -> Outcome<Connection> {
        let options = match (self, access) {
            (Self::Postgres { options, .. }, _) => {
                return Ok(Connection::Postgres(within(CONNECT_TIMEOUT, options.connect()).await?));
            }
            (Self::Sqlite(path), _) if path.is_dir() => {
                return Err(StoreFault::Other("it is a folder, not a file".into()));
            }
            (Self::Sqlite(path), Access::Write) => {
                std::fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
                sqlite_file(path)?.create_if_missing(true)
            }
            (Self::Sqlite(path), Access::Read) if path.try_exists()? => sqlite_file(path)?,
            // An empty database in memory.
            (Self::Sqlite(_), Access::Read) => SqliteConnectOptions::new(),
        };
        connect_sqlite(options).await
    }

    /// In WAL mode even a reader makes files beside the store, which a read-only folder forbids.
    /// While there is no log or journal, the one file is the whole store and can be read as it is.
    pub async fn connect_without_locks(&self) -> Outcome<Option<Connection>> {
        let Self::Sqlite(path) = self else { return Ok(None) };
        let path = donegate_fs::real_path(path)?;
        let is_beside = |suffix: &str| {
            let mut name = path.clone().into_os_string();
            name.push(suffix);
            std::fs::metadata(name).is_ok_and(|file| file.len() > 0)
        };
        if is_beside("-wal") || is_beside("-journal") {
            return Ok(None);
        }
        connect_sqlite(sqlite_file(&path)?.read_only(true).immutable(true)).await.map(Some)
    }
}

/// Removes `search_path` from the server's command-line `options`, and gives its value.
fn take_search_path(options: &mut String) -> Option<String> {
    // A backslash keeps a space inside a word. NUL, which no option can hold, stands in for it.
    let escaped = options.replace("\\ ", "\0");
    let mut words = escaped.split_whitespace();
    let mut others = Vec::new();
    let mut search_path = None;
    while let Some(word) = words.next() {
        let option = match word {
            "-c" => format!("-c{}", words.next().unwrap_or_default()),
            word => word.to_owned(),
        };
        match option.split_once('=') {
            Some(("-csearch_path" | "--search_path" | "--search-path", schemas)) => {
                search_path = Some(schemas.replace('\0', " "));
            }
            _ => others.push(option.replace('\0', "\\ ")),
        }
    }
    *options = others.join(" ");
    search_path
}

fn sqlite_file(path: &Path) -> Outcome<SqliteConnectOptions> {
    // Absolute, or SQLite would read a name that starts with `file:` as a URI.
    Ok(SqliteConnectOptions::new().filename(std::path::absolute(path)?))
}

async fn connect_sqlite(options: SqliteConnectOptions) -> Outcome<Connection> {
    let options = options.busy_timeout(BUSY_TIMEOUT).pragma("temp_store", "MEMORY");
    Ok(Connection::Sqlite(options.disable_statement_logging().connect().await.map_err(classify)?))
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(formatter, "sqlite:{}", path.display()),
            Self::Postgres { options, .. } => {
                let socket = options.get_socket().map(|folder| folder.to_string_lossy());
                let host = socket.as_deref().unwrap_or(options.get_host());
                let user = options.get_username();
                let port = options.get_port();
                let database = options.get_database().unwrap_or(user);
                write!(formatter, "postgres://{user}@{host}:{port}/{database}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_search_path_is_taken_from_the_options() {
        for (options, search_path, left) in [
            ("-csearch_path=gate", Some("gate"), ""),
            (r"-c geqo=off -c search_path=a,\ b", Some("a, b"), "-cgeqo=off"),
            (r"--search_path=gate -crole=a\ b", Some("gate"), r"-crole=a\ b"),
            ("endpoint=quiet-lake", None, "endpoint=quiet-lake"),
        ] {
            let mut options = options.to_owned();
            assert_eq!(super::take_search_path(&mut options).as_deref(), search_path);
            assert_eq!(options, left);
        }
    }
}
