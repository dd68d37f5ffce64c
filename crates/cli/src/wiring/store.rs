//! Which store a command uses. A new adapter is one more variant of `StoreUrl`.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use donegate_domain::{Error, Result, text};
use donegate_git::GitWorkspace;
use donegate_ledger_store::LedgerStore;
use donegate_ports::{Environment, Store};
use donegate_sql_store::SqlStore;

use super::system::System;
use super::whole_projects::WholeProjects;
use crate::global::Global;

const VARIABLE: &str = "DONEGATE_STORE";
const FORMS: &str = "write sqlite:PATH, ledger:DIR or postgres://USER@HOST/DATABASE";

/// Paths are absolute. It has no `Debug`, since a URL may hold a password.
#[derive(Clone, PartialEq, Eq)]
pub enum StoreUrl {
    Sqlite(PathBuf),
    Ledger(PathBuf),
    Postgres(String),
}

pub struct Opened {
    pub store: Arc<dyn Store>,
    /// The URL without any password.
    pub location: String,
}

impl StoreUrl {
    /// No message quotes the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        match scheme.to_ascii_lowercase().as_str() {
            "sqlite" => path_in(rest).map(Self::Sqlite),
            "ledger" => path_in(rest).map(Self::Ledger),
            "postgres" | "postgresql" => Ok(Self::Postgres(text.trim().to_owned())),
            _ => Err(Error::usage("the store's URL is of no known kind").next(FORMS)),
        }
    }

    pub fn default_in(workspace: &GitWorkspace) -> Self {
        Self::Sqlite(workspace.shared_dir().join("store.db"))
    }

    /// Connects to nothing. A store in the worktree is put out of git's sight, or each write would void the verdict it stores.
    pub fn open(&self, workspace: Option<&GitWorkspace>) -> Result<Opened> {
        let ignore =
            |path, endings| workspace.map_or(Ok(()), |workspace| workspace.ignore(path, endings));
        Ok(match self {
            Self::Sqlite(path) => {
                ignore(path, &["", "-journal", "-wal", "-shm"][..])?;
                Opened { store: Arc::new(SqlStore::sqlite(path.clone())), location: self.in_full() }
            }
            Self::Ledger(dir) => {
                ignore(dir, &["/ledger.json", "/tasks/*/*.jsonl"])?;
                Opened { store: Arc::new(LedgerStore::new(dir.clone())), location: self.in_full() }
            }
            Self::Postgres(url) => {
                let store = SqlStore::postgres(url)?;
                Opened { location: store.location(), store: Arc::new(store) }
            }
        })
    }

    /// With the password, if it has one.
    fn in_full(&self) -> String {
        match self {
            Self::Sqlite(path) => format!("sqlite:{}", path.display()),
            Self::Ledger(dir) => format!("ledger:{}", dir.display()),
            Self::Postgres(url) => url.clone(),
        }
    }

    /// Makes this the store of the repository and all its worktrees, in a file that only its owner can read.
    pub fn remember(&self, workspace: &GitWorkspace) -> Result<()> {
        let path = choice_file(workspace);
        // The default is not written out, so that it follows the repository when that moves.
        let url = if *self == Self::default_in(workspace) { String::new() } else { self.in_full() };
        let written = donegate_fs::replace(&path, url.as_bytes(), donegate_fs::Kind::Private);
        written.map(drop).map_err(|error| inaccessible(&path, error))
    }
}

/// The store that `--store` or the variable names, and which of the two it was.
pub fn named(global: &Global) -> Result<Option<(StoreUrl, &'static str)>> {
    let flag = global.store.clone().map(|url| (url, "--store"));
    let named = flag.or_else(|| Some((System.variable(VARIABLE)?, VARIABLE)));
    named.map(|(url, source)| Ok((parse_from(&url, source)?, source))).transpose()
}

/// The variable that tells a child process of the same store from any folder, if one was named.
pub fn handed_on(global: &Global) -> Option<(&'static str, String)> {
    named(global).ok().flatten().map(|(url, _)| (VARIABLE, url.in_full()))
}

/// The named store as a command for a person to paste should name it: whole, but for any password.
pub fn for_commands(global: &Global) -> Option<String> {
    let (named, _) = named(global).ok()??;
    let StoreUrl::Postgres(text) = &named else { return Some(named.in_full()) };
    let mut url = url::Url::parse(text).ok()?;
    // This fails only for a URL with no host, which has no password either.
    let _ = url.set_password(None);
    let options = url.query_pairs().into_owned().filter(|(key, _)| !key.contains("password"));
    let options: Vec<(String, String)> = options.collect();
    url.set_query(None);
    if !options.is_empty() {
        url.query_pairs_mut().extend_pairs(options);
    }
    Some(url.into())
}

/// The store in use, and what chose it.
pub fn choice(global: &Global, workspace: &GitWorkspace) -> Result<(StoreUrl, &'static str)> {
    if let Some(named) = named(global)? {
        return Ok(named);
    }
    let path = choice_file(workspace);
    let saved = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(|error| inaccessible(&path, error))?,
    };
    match text::decode(&saved).trim() {
        "" => Ok((StoreUrl::default_in(workspace), "default")),
        url => Ok((parse_from(url, "`store use`")?, "`store use`")),
    }
}

pub fn chosen(global: &Global, workspace: &GitWorkspace) -> Result<Arc<dyn Store>> {
    let (url, _) = choice(global, workspace)?;
    let store = url.open(Some(workspace))?.store;
    Ok(Arc::new(WholeProjects { store, is_default: url == StoreUrl::default_in(workspace) }))
}

fn parse_from(url: &str, source: &str) -> Result<StoreUrl> {
    StoreUrl::parse(url)
        .map_err(|error| Error { cause: format!("{} (from {source})", error.cause), ..error })
}

fn choice_file(workspace: &GitWorkspace) -> PathBuf {
    workspace.shared_dir().join("store-url")
}

fn inaccessible(path: &Path, error: std::io::Error) -> Error {
    Error::unavailable(format!("cannot use {}, which names the store: {error}", path.display()))
        .next("check its permissions and the disk, or name the store with DONEGATE_STORE")
        .because(error)
}

/// Shells do not expand the `~` in `sqlite:~/…`.
fn path_in(rest: &str) -> Result<PathBuf> {
    let path = rest.strip_prefix("//").unwrap_or(rest);
    // In `sqlite:///C:/a.db` the third slash is no part of the path.
    let on_drive =
        path.strip_prefix('/').filter(|path| cfg!(windows) && Path::new(path).is_absolute());
    let path = Path::new(on_drive.unwrap_or(path));
    let path = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(within), Some(home)) => home.join(within),
        _ => path.to_owned(),
    };
    let absolute = std::path::absolute(path).ok().filter(|_| rest != ":memory:");
    let absolute = absolute
        .ok_or_else(|| Error::usage("the store's URL names no file or folder").next(FORMS))?;
    // Resolved now, so that the path outlives the folder it was typed in.
    let mut resolved = PathBuf::new();
    for part in absolute.components() {
        resolved.push(part);
        if part == Component::ParentDir {
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_to_paste_has_the_options_of_the_store_and_no_password() {
        let store = "postgres://ann:secret@db/shop?sslmode=require&password=secret";
        let named = for_commands(&Global { store: Some(store.into()), ..Global::default() });
        assert_eq!(named.as_deref(), Some("postgres://ann@db/shop?sslmode=require"));
    }
}
