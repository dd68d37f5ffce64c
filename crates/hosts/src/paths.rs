//! The paths that a tool call names.

use std::path::{Component, Path, PathBuf};

use donegate_domain::file_name::folded;

use crate::hosts::setups;

/// Linux opens no longer path, and every path in a call would repeat it.
pub(crate) const MAX_FOLDER_BYTES: usize = 4_096;

/// A host may reload its local settings at once, and git does not see them. A disk may ignore letter case.
pub(crate) fn disables_hooks(paths: &[String], written: &str) -> bool {
    let switches_off = |rest: &str| {
        !rest.trim_start_matches(['\\', '"', '\'', ':', '=', ' ']).starts_with("false")
    };
    let is_settings = |path: &String| {
        let path = folded(path);
        let mut files = setups()
            .flat_map(|host| host.settings_files().chain(host.switch_files.iter().copied()));
        files.any(|file| path.contains(file))
    };
    written.split("disableAllHooks").skip(1).any(switches_off) && paths.iter().any(is_settings)
}

/// The absolute path, with `/` and no `..`. Links are not followed.
pub(crate) fn resolve(folder: &Path, path: &str) -> String {
    let path = folder.join(if cfg!(windows) { from_git_bash(path) } else { path.into() });
    // On Windows this also drops the dots and blanks that end a name, as opening the file would.
    let path = std::path::absolute(&path).unwrap_or(path);
    normalise(&path).to_string_lossy().replace('\\', "/")
}

/// Git Bash spells `C:/project` as `/c/project`.
fn from_git_bash(path: &str) -> String {
    match path.as_bytes() {
        [b'/', drive] | [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => {
            format!(
                "{}:/{}",
                char::from(drive.to_ascii_uppercase()),
                path[2..].trim_start_matches('/')
            )
        }
        _ => path.into(),
    }
}

pub(crate) fn normalise(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            part => resolved.push(part),
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_drive_is_read_as_git_bash_spells_it() {
        let read = ["/c/p/a", "/d", "/tmp/a", "c/a"].map(super::from_git_bash);
        assert_eq!(read, ["C:/p/a", "D:/", "/tmp/a", "c/a"]);
    }
}
