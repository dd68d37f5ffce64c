//! The git settings that decide what a snapshot holds, and the files they come from.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use donegate_domain::Result;

use super::record::{Settings, Watch};
use super::stamp::{Moment, Stat, digest};
use crate::repository::Repository;
use crate::{object, paths};

impl Watch {
    pub fn of_file(path: &Path, moment: Moment) -> Self {
        Self { path: paths::from_system(path), stamp: moment.trust(&Stat::of(path)) }
    }

    pub fn file_is_unchanged(&self) -> bool {
        Stat::of(&paths::to_system(&self.path)).matches(self.stamp)
    }
}

impl Settings {
    pub fn are_current(&self, repository: &Repository) -> bool {
        self.environment == environment(repository)
            && self.sources.iter().all(Watch::file_is_unchanged)
    }

    pub async fn read(repository: &Repository, moment: Moment) -> Result<Self> {
        let listing = repository.git("config -z --list --show-origin").bytes().await?;
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = variable("HOME").or_else(env::home_dir).unwrap_or_default();
        let user = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("git");
        let expand = |base: &Path, path: &[u8]| match path.strip_prefix(b"~/") {
            Some(path) => home.join(paths::to_system(path)),
            None => base.join(paths::to_system(path)),
        };

        let mut sources = BTreeSet::from([
            variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()),
            variable("GIT_CONFIG_GLOBAL").unwrap_or_else(|| home.join(".gitconfig")),
            user.join("config"),
            repository.common_dir.join("config"),
            repository.git_dir.join("config.worktree"),
        ]);
        // Its time changes with every write to it, by any process.
        sources.remove(Path::new("/dev/null"));
        let mut values: BTreeMap<&[u8], &[u8]> = BTreeMap::new();
        let mut records = object::records(&listing);
        while let Some((origin, setting)) = records.next().zip(records.next()) {
            let mut parts = setting.splitn(2, |&byte| byte == b'\n');
            let key = parts.next().unwrap_or_default();
            let value = parts.next().unwrap_or(b"true");
            values.insert(key, value);
            let Some(file) = origin.strip_prefix(b"file:") else { continue };
            let file = repository.root.join(paths::to_system(file));
            if key.starts_with(b"include") && key.ends_with(b".path") {
                sources.insert(expand(file.parent().unwrap_or(&file), value));
            }
            if key.starts_with(b"includeif.onbranch:") {
                sources.insert(repository.git_dir.join("HEAD"));
            }
            sources.insert(file);
        }

        let value = |key: &str| values.get(key.as_bytes()).copied();
        let flag = |key, default| {
            let is_off = |value: &[u8]| {
                matches!(&value.to_ascii_lowercase()[..], b"false" | b"no" | b"off" | b"0" | b"")
            };
            value(key).map_or(default, |value| !is_off(value))
        };
        let file = |key, default| {
            let path = value(key)
                .map_or_else(|| user.join(default), |path| expand(&repository.root, path));
            paths::from_system(&path)
        };
        let filters: Vec<_> =
            values.iter().filter(|(key, _)| key.starts_with(b"filter.")).collect();
        Ok(Self {
            environment: environment(repository),
            sources: sources.iter().map(|path| Watch::of_file(path, moment)).collect(),
            ignore_file: file("core.excludesfile", "ignore"),
            attributes_file: file("core.attributesfile", "attributes"),
            conversion: digest((value("core.autocrlf"), value("core.eol"), filters)),
            file_mode: flag("core.filemode", true),
            symlinks: flag("core.symlinks", true),
            sparse: flag("core.sparsecheckout", false),
            sha256: value("extensions.objectformat") == Some(b"sha256"),
        })
    }
}

/// With the repository's place, because watched paths are absolute and a copy must not watch the original. With
/// the program's version, because another may know other litter and credential files.
fn environment(repository: &Repository) -> u64 {
    let chooses_settings = |name: &[u8]| {
        name.starts_with(b"GIT_CONFIG_") || name == b"HOME" || name == b"XDG_CONFIG_HOME"
    };
    let variables: BTreeMap<_, _> =
        env::vars_os().filter(|(name, _)| chooses_settings(name.as_encoded_bytes())).collect();
    digest((variables, &repository.root, &repository.git_dir, env!("CARGO_PKG_VERSION")))
}
