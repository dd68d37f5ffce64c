//! git's aliases, read from its settings files, since the hook before a tool starts no git.

use std::path::{Path, PathBuf};

use super::push::GitCall;
use super::scripts::read;

/// An alias cannot replace one of git's own commands, so the usual ones need no look-up.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "", "add", "apply", "branch", "checkout", "cherry-pick", "commit", "config", "diff", "fetch", "log", "merge", "mv", "pull",
    "push", "rebase", "remote", "reset", "restore", "rev-parse", "rm", "stash", "status", "switch", "tag", "worktree",
];
const MAX_INCLUDE_DEPTH: usize = 2;

/// What the call's subcommand stands for, if it is an alias.
pub(super) fn meaning(call: &GitCall<'_>, folder: &Path, home: Option<&Path>) -> Option<String> {
    if BUILT_IN.contains(&call.subcommand) {
        return None;
    }
    let key = format!("alias.{}=", call.subcommand);
    let given = call.options.iter().rev().find_map(|option| option.strip_prefix(&key));
    let users = home
        .into_iter()
        .flat_map(|home| [home.join(".gitconfig"), home.join(".config/git/config")]);
    let mut files = own_settings(folder).into_iter().chain(users);
    given
        .map(Into::into)
        .or_else(|| files.find_map(|file| find(call.subcommand, &file, home, MAX_INCLUDE_DEPTH)))
}

fn own_settings(folder: &Path) -> Option<PathBuf> {
    let root = folder.ancestors().find(|root| root.join(".git").exists())?;
    let pointer = read(&root.join(".git"));
    let git_dir = root
        .join(pointer.as_deref().map_or(".git", |text| text.trim_start_matches("gitdir:").trim()));
    let common = read(&git_dir.join("commondir")).unwrap_or_default();
    Some(git_dir.join(common.trim()).join("config"))
}

fn find(name: &str, file: &Path, home: Option<&Path>, depth: usize) -> Option<String> {
    let mut section = String::new();
    let mut found = None;
    for line in read(file)?.replace("\\\n", "").lines().map(str::trim) {
        if let Some(heading) = line.strip_prefix('[') {
            section = heading.to_lowercase();
        }
        let Some((key, value)) = line.split_once('=') else { continue };
        if section.starts_with("alias]") && key.trim().eq_ignore_ascii_case(name) {
            found = Some(unquoted(value));
        } else if section.starts_with("include") && key.trim() == "path" && depth > 0 {
            let path = unquoted(value);
            let in_home = home.zip(path.strip_prefix("~/")).map(|(home, rest)| home.join(rest));
            let included = in_home.unwrap_or_else(|| file.with_file_name("").join(&path));
            found = find(name, &included, home, depth - 1).or(found);
        }
    }
    found
}

/// A value without its double quotes, but for those that a backslash keeps.
fn unquoted(value: &str) -> String {
    let parts: Vec<String> = value.trim().split("\\\"").map(|part| part.replace('"', "")).collect();
    parts.join("\"")
}
