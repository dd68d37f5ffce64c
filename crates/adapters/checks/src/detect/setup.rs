//! The `[run] setup` line: what a new worktree lacks that this one has installed.

use super::project::{Folder, Project};

/// A lock file, the folder that shows that the user has installed from it, and the line that does so and edits no file.
const JAVASCRIPT_INSTALLS: &[(&str, &str, &str)] = &[
    ("pnpm-lock.yaml", "node_modules", "pnpm install --frozen-lockfile"),
    ("yarn.lock", ".yarnrc.yml", "yarn install --immutable"),
    ("yarn.lock", "node_modules", "yarn install --frozen-lockfile"),
    ("bun.lock", "node_modules", "bun install --frozen-lockfile"),
    ("package-lock.json", "node_modules", "npm ci"),
    ("package.json", "node_modules", "npm install --no-package-lock"),
];
const OTHER_INSTALLS: &[(&str, &str, &str)] = &[
    ("composer.lock", "vendor", "composer install --no-interaction"),
    // It keeps an environment for each folder, outside the project.
    ("poetry.lock", "poetry.lock", "poetry install --no-interaction"),
    ("pdm.lock", "pdm.lock", "pdm sync"),
];
const PYTHON_LOCK_FILES: &[&str] = &["uv.lock", "poetry.lock", "pdm.lock"];

/// None where the checks fetch what they need, as Cargo, Go and uv do.
pub fn line(project: &Project<'_>) -> Option<String> {
    let top = project.top();
    let submodules =
        top.has(&[".gitmodules"]).then(|| "git submodule update --init --recursive".into());
    let is_there = |folder: Folder<'_>, (lock, sign, _): &(&str, &str, &str)| {
        folder.names().any(|name| name == *lock) && folder.has(&[sign])
    };
    let install = |folder: Folder<'_>| {
        let (.., line) = JAVASCRIPT_INSTALLS.iter().find(|install| is_there(folder, install))?;
        Some(if folder.path.is_empty() {
            (*line).into()
        } else {
            format!("({})", folder.enter(line))
        })
    };
    // A workspace's members have no lock file, and are installed from its root.
    let packages = project.folders_with("package.json").into_iter().filter(|package| {
        !top.has(&["node_modules"])
            || package.has(&["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"])
    });
    let others = OTHER_INSTALLS.iter().filter(|install| is_there(top, install));
    let steps: Vec<String> = submodules
        .into_iter()
        .chain([top].into_iter().chain(packages).filter_map(install))
        .chain(others.map(|(.., line)| (*line).into()))
        .chain(link_to_virtualenv(top))
        .collect();
    (!steps.is_empty()).then(|| steps.join(" && "))
}

/// Nothing says how to make it again. A manager's own is not linked, since its next run would point it at the new worktree.
fn link_to_virtualenv(top: Folder<'_>) -> Option<String> {
    let name =
        [".venv", "venv"].into_iter().find(|name| top.has(&[&format!("{name}/pyvenv.cfg")]))?;
    (!top.has(PYTHON_LOCK_FILES))
        .then(|| format!("ln -s \"$DONEGATE_MAIN_WORKTREE/{name}\" {name}"))
}
