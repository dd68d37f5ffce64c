//! The files that are litter in any project.
//!
//! No review sees them, so nothing here may match code, a test, or settings that a check or an agent's host would load.

use donegate_domain::ignored;

#[rustfmt::skip]
const CACHE_FOLDERS: &[&str] = &[
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".nyc_output", ".parcel-cache", ".sass-cache",
    ".phpunit.cache",
];
const CACHE_FILES: &[&str] = &[
    ".DS_Store",
    "Thumbs.db",
    ".coverage",
    ".eslintcache",
    ".stylelintcache",
    ".phpunit.result.cache",
];

const HOST_FOLDERS: &[&str] = &[".claude", ".codex", ".gemini", ".qwen", ".cursor"];
/// A host loads what is in these folders of its own, under any name.
const LOADED_FOLDERS: &[&str] =
    &["agents", "commands", "extensions", "plugins", "policies", "rules", "skills", "worktrees"];
const STATE_WORDS: &[&str] = &["state", "log", "logs", "lock", "pid", "cache", "tmp"];
const STATE_EXTENSIONS: &[&str] = &["json", "jsonl", "txt", "log", "lock", "pid", "state", "tmp"];
/// The counter of the loop plugin that Claude Code offers. Other `.local.md` files are plugins' settings.
const LOOP_STATE: &str = "ralph-loop.local.md";

/// To forbid a path that does not exist, a sandbox on Linux mounts over an empty file, and may leave it behind.
#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    ".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc", ".gitconfig", ".gitmodules", ".ripgreprc", ".mcp.json",
    ".idea", ".vscode", ".env", ".agents", ".claude", ".codex", ".geminiignore",
    ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/skills", ".claude/settings.json",
    ".claude/settings.local.json",
];
/// Gemini CLI's sandbox makes this. Further down, an empty one is there to keep its folder.
const ROOT_PLACEHOLDER: &str = ".gitignore";
/// Claude Code forbids the parts of a bare repository too. A project may have files of these names.
const READ_ONLY_PLACEHOLDERS: &[&str] = &["HEAD", "config", "hooks", "objects", "refs"];

/// What must be true of a file, besides its name, for it to be litter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    Empty,
    EmptyAndReadOnly,
}

/// None where an untracked file at this path is work, whatever it holds.
pub fn condition(path: &str) -> Option<Condition> {
    let parts: Vec<&str> = path.split('/').collect();
    let (name, folders) = parts.split_last()?;
    let is_at = |place: &&str| {
        path.strip_suffix(place).is_some_and(|above| above.is_empty() || above.ends_with('/'))
    };
    if ignored::is_source(path) {
        None
    } else if is_cache(folders, name) || is_hook_state(folders, name) {
        Some(Condition::Always)
    } else if path == ROOT_PLACEHOLDER || PLACEHOLDERS.iter().any(is_at) {
        Some(Condition::Empty)
    } else {
        READ_ONLY_PLACEHOLDERS.contains(name).then_some(Condition::EmptyAndReadOnly)
    }
}

fn is_cache(folders: &[&str], name: &str) -> bool {
    let dots = name.matches('.').count();
    // Python imports `cart.pyc` with no source, but never `cart.cpython-313.pyc`.
    let is_bytecode = folders.last() == Some(&"__pycache__") && name.ends_with(".pyc") && dots > 1;
    // Each process of a parallel run writes `.coverage.HOST.PID.RANDOM`.
    let is_partial_coverage = name.starts_with(".coverage.") && dots > 3;
    let is_editors = name.starts_with('.') && name.ends_with(".swp");
    is_bytecode
        || is_partial_coverage
        || is_editors
        || name.ends_with(".tsbuildinfo")
        || CACHE_FILES.contains(&name)
        || folders.iter().any(|folder| CACHE_FOLDERS.contains(folder))
}

fn is_hook_state(folders: &[&str], name: &str) -> bool {
    let Some(host) = folders.iter().position(|folder| HOST_FOLDERS.contains(folder)) else {
        return false;
    };
    let inner = &folders[host + 1..];
    if inner.iter().any(|folder| LOADED_FOLDERS.contains(folder)) {
        return false;
    }
    let says_state = |part: &&str| {
        part.split(|letter: char| !letter.is_alphanumeric()).any(|word| STATE_WORDS.contains(&word))
    };
    let is_settings = name.starts_with(".env")
        || name.starts_with(".git")
        || name.ends_with("ignore")
        || name.ends_with("rc");
    match name.trim_start_matches('.').rsplit_once('.') {
        _ if is_settings => false,
        Some((_, extension)) if STATE_EXTENSIONS.contains(&extension) => {
            says_state(&name) || inner.iter().any(says_state)
        }
        Some(_) => name == LOOP_STATE,
        // `hooks/log` may be a script.
        None => name.starts_with('.') || inner.iter().any(says_state),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_all(paths: &str, expected: Option<Condition>) {
        for path in paths.split_whitespace() {
            assert_eq!(condition(path), expected, "{path}");
        }
    }

    #[test]
    fn caches_and_the_state_of_hooks_are_litter() {
        let paths = "a/__pycache__/cart.cpython-313.pyc .pytest_cache/v/cache/lastfailed web/.DS_Store .coverage
            .coverage.host.12.Xab .cart.py.swp tsconfig.tsbuildinfo .claude/.loop-state .claude/scheduled_tasks.lock
            app/.claude/hooks/state/turns.json .gemini/logs/stop.jsonl .codex/state/count .claude/ralph-loop.local.md";
        assert_all(paths, Some(Condition::Always));
    }

    #[test]
    fn placeholders_are_litter_only_while_empty() {
        assert_all(
            ".bashrc app/.mcp.json .codex .gitignore .claude/settings.json",
            Some(Condition::Empty),
        );
        assert_all("HEAD app/config", Some(Condition::EmptyAndReadOnly));
    }

    #[test]
    fn nothing_that_would_be_loaded_is_litter() {
        let paths = "cart.pyc __pycache__/cart.pyc __pycache__/cart.py .pytest_cache/conftest.py .coveragerc .coverage.toml
            pytest.ini __init__.py package.json logs/.gitignore my.bashrc state.json app.log node_modules/a/index.js
            .claude/CLAUDE.md .claude/hooks/log .claude/hooks/state.sh .claude/hooks/state.ps1 .claude/commands/state.txt
            .claude/statement.json .claude/lint.local.md .claude/.gitignore .gemini/.env.local .gemini/settings.json
            .codex/config.toml .codex/hooks.json .codex/rules/log.rules .cursor/mcp.json";
        assert_all(paths, None);
    }
}
