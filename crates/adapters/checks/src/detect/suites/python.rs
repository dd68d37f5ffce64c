//! pytest, unittest and Django, and the environments that Python tools run in.

use donegate_test_runners::Runner;
use serde_json::Value;

use super::Suite;
use crate::detect::declared::Declared;
use crate::detect::invocation::{is_unresolved, spell, split_targets};
use crate::detect::project::{Folder, entries, file_name, strings};

const REPORT: &str = "--junitxml=$DONEGATE_REPORT";
const SETTINGS: &[&str] = &["pyproject.toml", "setup.cfg", "tox.ini"];
/// The tools that a missing module's complaint is known for.
const MODULES: &[&str] = &["mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort"];

fn is_test_file(path: &&str) -> bool {
    let name = file_name(path);
    name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
}

fn is_requirement(line: &str, package: &str) -> bool {
    let rest = line.trim().strip_prefix(package);
    rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c)))
}

/// The tables of named lists of development dependencies, each with uv's option that installs one.
fn groups(manifest: &Value) -> [(&'static str, &Value); 2] {
    [
        ("--group", &manifest["dependency-groups"]),
        ("--extra", &manifest["project"]["optional-dependencies"]),
    ]
}

/// uv's option that installs this package, with a blank after it.
fn group_of(manifest: &Value, package: &str) -> Option<String> {
    let tables = groups(manifest);
    let all = tables.iter().flat_map(|(option, table)| entries(table).map(move |g| (option, g)));
    let fitting = all.filter(|(_, (name, list))| {
        *name == package || strings(list).iter().any(|line| is_requirement(line, package))
    });
    let (option, (name, _)) =
        fitting.min_by_key(|(_, (name, _))| (*name != "dev", !name.starts_with("test")))?;
    Some(match (*option, name.as_str()) {
        ("--group", "dev") => String::new(),
        _ => format!("{option} {} ", spell([name])),
    })
}

/// Whether the project names this package among what it needs for development.
pub fn requires(folder: Folder<'_>, package: &str) -> bool {
    let mut lists = folder.names().filter(|name| name.contains("requirements"));
    group_of(&folder.settings("pyproject.toml"), package).is_some()
        || lists.any(|name| folder.text(name).lines().any(|line| is_requirement(line, package)))
}

pub fn mypy_has_files(folder: Folder<'_>) -> bool {
    let table = &folder.settings("pyproject.toml")["tool"]["mypy"];
    let in_ini = pattern!(r"^\[mypy\]\n(?:(?:[^\[\n].*)?\n)*?(files|packages|modules) *=");
    ["files", "packages", "modules"].iter().any(|key| !table[key].is_null())
        || ["mypy.ini", ".mypy.ini", "setup.cfg"]
            .iter()
            .any(|ini| in_ini.is_match(&folder.text(ini)))
}

/// Lines that start a program through the project's manager and `directly`, the one that the user is in first.
fn environments(folder: Folder<'_>, program: &str, directly: &[String]) -> Vec<String> {
    let manifest = folder.settings("pyproject.toml");
    let top = folder.project.top();
    let is_workspace = !top.settings("pyproject.toml")["tool"]["uv"]["workspace"].is_null();
    let uv = format!(
        "uv run --frozen {}{}",
        if is_workspace { "--all-packages " } else { "" },
        group_of(&manifest, program).unwrap_or_default()
    );
    let managers = [
        (folder.has(&["uv.lock"]) || (is_workspace && top.has(&["uv.lock"])), uv),
        (folder.has(&["poetry.lock"]), "poetry run ".into()),
        (folder.has(&["pdm.lock"]), "pdm run ".into()),
    ];
    let managed = managers.into_iter().filter(|(is_used, _)| *is_used);
    let managed = managed.map(|(_, launcher)| launcher);
    let places = [(folder, String::new()), (top, folder.way_up())];
    let venv = places.iter().find_map(|(place, up)| {
        let name = [".venv", "venv"]
            .into_iter()
            .find(|name| place.has(&[&format!("{name}/bin"), &format!("{name}/Scripts")]))?;
        // The policy says `bin` on every system. On Windows the check looks in `Scripts`.
        Some(format!("PATH=\"$PWD/{up}{name}/bin:$PATH\" "))
    });
    let direct = directly.iter().map(|start| format!("{}{start}", venv.as_deref().unwrap_or("")));
    match folder.project.has_virtualenv && venv.is_none() {
        true => direct.chain(managed).collect(),
        false => managed.chain(direct).collect(),
    }
}

/// What may stand before a tool's name.
pub fn tool_launchers(folder: Folder<'_>, program: &str) -> Vec<String> {
    let as_module = MODULES.contains(&program).then(|| "python3 -m ".into());
    environments(folder, program, &Vec::from_iter([String::new()].into_iter().chain(as_module)))
}

/// Otherwise the tests would import an installed copy, and pass whatever this tree holds.
fn import_path(start: Folder<'_>, packages: &[Folder<'_>]) -> String {
    let source = |package: &Folder<'_>| {
        let has_src = package.has(&["src"]) && !package.has(&["src/__init__.py", "Cargo.toml"]);
        let folder = if has_src { package.join("src") } else { package.path.into() };
        let below = folder.strip_prefix(&start.join("")).filter(|below| !below.is_empty());
        below.map(|below| format!("$PWD/{below}"))
    };
    match Vec::from_iter(packages.iter().filter_map(source)).join(":") {
        none if none.is_empty() => none,
        folders => format!("PYTHONPATH=\"{folders}\" "),
    }
}

/// The tests that the project's own calls of pytest choose, if they all choose the same.
fn selection(folder: Folder<'_>, declared: &Declared) -> String {
    let calls = declared.commands().map(|(_, command)| command);
    let calls =
        calls.filter(|one| one.runner == Some(Runner::Pytest) && one.folder == folder.on_disk());
    let choose = |words: &[String]| {
        let start = words.iter().position(|word| word.ends_with("pytest")).map_or(0, |at| at + 1);
        let (options, targets) =
            split_targets(&words[start..], folder, |path| path.ends_with(".py"));
        let mut chosen = Vec::new();
        let mut options = options.into_iter();
        let mut targets = targets;
        while let Some(option) = options.next() {
            match option {
                "-m" | "--ignore" => chosen.extend([option, options.next().unwrap_or_default()]),
                _ if option.starts_with("--ignore=") || option.starts_with("--doctest-") => {
                    chosen.push(option);
                }
                // In `--cov src`, the folder is what is measured.
                "--cov" => targets
                    .retain(|path| !words.windows(2).any(|w| w[0] == "--cov" && w[1] == *path)),
                _ => {}
            }
        }
        chosen.extend(targets);
        if chosen.iter().any(|word| is_unresolved(word)) { String::new() } else { spell(chosen) }
    };
    let mut choices: Vec<String> = calls.map(|command| choose(&command.words)).collect();
    choices.dedup();
    match choices.as_slice() {
        [only] if !only.is_empty() => format!(" {only}"),
        _ => String::new(),
    }
}

/// pytest from `start`, with each of these endings, on the `tested` folder's tests.
pub fn pytest(
    start: Folder<'_>,
    tested: Folder<'_>,
    imported: &[Folder<'_>],
    endings: &[String],
) -> Suite {
    let direct = ["python3 -m ", "python -m ", ""].map(String::from);
    let imports = import_path(start, imported);
    let mut ways = Vec::new();
    for launcher in environments(start, "pytest", &direct) {
        let pytest = format!("{imports}{launcher}pytest -q");
        for ending in endings {
            // What the whole run leaves out by a marker, `quick` must leave out too.
            let marker = pattern!(r" -m ('[^']*'|\S+)| --import-mode=\S+").find(ending);
            let marker = marker.map_or("", |marker| marker.as_str());
            // A part of the suite cannot meet a coverage threshold.
            let quicks = [" --no-cov", ""].map(|cover| format!("{pytest}{marker}{cover} \"$@\""));
            let measures =
                SETTINGS.iter().chain(&["pytest.ini"]).any(|f| start.text(f).contains("--cov"));
            ways.push((
                format!("{pytest} {REPORT}{ending}"),
                quicks[usize::from(!measures)..].to_vec(),
            ));
        }
    }
    Suite::of(start, ways).tried_on(tested, tested.files().filter(is_test_file))
}

pub fn has_tests(folder: Folder<'_>) -> bool {
    folder.files().any(|path| is_test_file(&path))
}

pub fn suite(folder: Folder<'_>, declared: &Declared) -> Option<Suite> {
    let configured = folder.has(&["pytest.ini", "conftest.py", "tests/conftest.py"])
        || SETTINGS.iter().any(|name| folder.text(name).contains("pytest"))
        || requires(folder, "pytest");
    if !configured && folder.text("manage.py").contains("django") {
        let launchers = environments(folder, "django", &[String::new()]);
        let lines =
            launchers.iter().map(|start| format!("{start}python3 manage.py test --noinput -v 2"));
        return Some(Suite::plain(folder, lines));
    }
    let test_file = ["tests", "test", "", "tests/unit"].into_iter().find_map(|place| {
        let path = folder.join(place);
        let inner = Folder { path: path.trim_end_matches('/'), ..folder };
        let name = inner.names().find(is_test_file)?;
        Some((if place.is_empty() { "." } else { place }, inner.text(name)))
    });
    let is_package = folder.has(&["pyproject.toml", "setup.py"]) && has_tests(folder);
    if !configured && test_file.is_none() && !is_package {
        return None;
    }
    let mut suite = pytest(folder, folder, &[folder], &[selection(folder, declared)]);
    if let Some((place, _)) = test_file.filter(|(_, text)| !configured && text.contains("TestCase"))
    {
        let imports = import_path(folder, &[folder]);
        let launchers = environments(folder, "unittest", &[String::new()]);
        let ways = launchers.iter().map(|launcher| {
            let unittest = format!("{imports}{launcher}python3 -m unittest");
            (format!("{unittest} discover -v -s {place}"), vec![format!("{unittest} -v \"$@\"")])
        });
        suite.ways.extend(Suite::of(folder, ways).ways);
    }
    Some(suite)
}
