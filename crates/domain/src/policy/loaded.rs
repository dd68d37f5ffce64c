//! Which files of a repository a command may load: its scripts, what they import, and its runner's settings.
//!
//! This errs towards yes. A file that is wrongly included is only seen as it was at the task's start.

use std::collections::HashSet;

use crate::file_name::folded;

/// What a program reads from the folder that it runs in without being told to, by the ends of the files' names.
const RUNNERS: &[(&[&str], &[&str])] = &[
    (&["make", "gmake"], &["Makefile", ".mk"]),
    (
        &["npm", "npx", "pnpm", "yarn", "bun", "bunx", "node", "deno", "tsx"],
        &["package.json", ".npmrc", ".yarnrc.yml", "bunfig.toml", "deno.json", "tsconfig.json"],
    ),
    (
        &["uv", "uvx", "poetry", "pdm", "hatch", "pipenv", "tox", "nox"],
        &["pyproject.toml", "uv.toml", "Pipfile", "tox.ini", "noxfile.py"],
    ),
    (&["python", "python3"], &["sitecustomize.py", "usercustomize.py"]),
    (&["just"], &["justfile", ".just"]),
    (&["task"], &["Taskfile.yml", "Taskfile.yaml"]),
    (&["mise"], &["mise.toml"]),
    (&["rake", "bundle"], &["Rakefile", ".rake", "Gemfile"]),
    (&["composer"], &["composer.json"]),
    (&["cargo"], &["Cargo.toml", ".cargo/config.toml", ".rs"]),
    (&["go run", "go tool"], &["go.mod", ".go"]),
    (&["mvn", "mvnw", "gradle", "gradlew"], &["pom.xml", ".gradle", ".kts", ".java", ".kt"]),
    (&["dotnet"], &[".csproj", ".props", ".cs"]),
];
/// An import leaves these out of a file's path.
const UNSPOKEN: &[&str] = &[
    "py", "js", "mjs", "cjs", "ts", "mts", "json", "rb", "pl", "pm", "php", "lua", "__init__",
    "__main__", "index", "src", "lib",
];
/// Prose may name any file, and loads none.
const PROSE: &[&str] = &[".md", ".txt", ".rst"];

/// A command and the scripts that it has been found to reach.
pub struct Loaded {
    scripts: Vec<Script>,
}

/// Its names and words are folded, since `Package.json` is `package.json` to some disks.
struct Script {
    folder: String,
    extension: Option<String>,
    words: HashSet<String>,
    /// The ends of the names of files that the runners which it starts read.
    settings: Vec<String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn extension(path: &str) -> Option<&str> {
    std::path::Path::new(path).extension()?.to_str()
}

impl Loaded {
    /// What the command's own words reach.
    pub fn by(command: &[String]) -> Self {
        let mut loaded = Self { scripts: Vec::new() };
        loaded.follow("", &command.join(" "));
        loaded
    }

    /// Adds what this script reaches.
    pub fn follow(&mut self, path: &str, text: &str) {
        let path = &folded(path);
        let text = &folded(text);
        if PROSE.iter().any(|end| path.ends_with(end)) {
            return;
        }
        let spaced = format!(" {} ", words(text).collect::<Vec<_>>().join(" "));
        let is_started = |program: &&str| spaced.contains(&format!(" {program} "));
        let runners = RUNNERS.iter().filter(|(programs, _)| programs.iter().any(is_started));
        self.scripts.push(Script {
            folder: folder(path).into(),
            extension: extension(path).map(Into::into),
            words: words(text).map(Into::into).collect(),
            settings: runners
                .flat_map(|(_, settings)| settings.iter().map(|end| folded(end)))
                .collect(),
        });
    }

    /// Whether a script names this file, or starts a runner that reads it. Its own words then need following.
    pub fn names(&self, path: &str) -> bool {
        let path = folded(path);
        self.scripts.iter().any(|script| script.names(&path))
    }

    /// Whether the command may load this file. One beside a script may be taken in by a wildcard, and a new one in
    /// the root may shadow a library.
    pub fn includes(&self, path: &str, is_new: bool) -> bool {
        let path = &folded(path);
        let is_beside = |script: &Script| {
            let is_below =
                path.strip_prefix(&script.folder).is_some_and(|rest| rest.starts_with('/'));
            let may_shadow =
                is_new && folder(path).is_empty() && script.extension.as_deref() == extension(path);
            is_below || (may_shadow && script.extension.is_some())
        };
        self.names(path) || self.scripts.iter().any(is_beside)
    }
}

impl Script {
    /// Every part of the path must be a word of the script, however it joins them: `a.b`, `from a import b`, `$dir/b`.
    fn names(&self, path: &str) -> bool {
        let is_implied =
            |word: &str| UNSPOKEN.contains(&word) || words(&self.folder).any(|own| own == word);
        let is_spoken = |word: &str| self.words.contains(word);
        let is_named = words(path).all(|word| is_spoken(word) || is_implied(word))
            && words(path).any(|word| is_spoken(word) && Some(word) != extension(path));
        is_named || self.settings.iter().any(|end| path.ends_with(end))
    }
}

#[cfg(test)]
mod tests {
    use super::Loaded;

    #[test]
    fn a_command_reaches_files_however_it_spells_them() {
        for (command, script, reached, other) in [
            ("python3 -m tools.review", None, "tools/review.py", "cart.py"),
            ("python3 -m reviewer", None, "src/reviewer/__main__.py", "src/shop/__main__.py"),
            ("make review", None, "GNUmakefile", "cart.c"),
            ("npm run review", None, "package.json", "cart.js"),
            ("npm run review", None, ".NPMRC", "cart.js"),
            ("sh ci/review.sh", None, "CI/Review.sh", "cart.js"),
            ("go run ./cmd/review", None, "internal/rules.go", "README.md"),
            ("/home/me/shop/review.sh", None, "review.sh", "work.txt"),
            (
                "x",
                Some(("a/b/review.py", "from checks import rules")),
                "checks/rules.py",
                "checks/b.py.txt",
            ),
            (
                "x",
                Some(("a/b/review.js", "require('../shared')")),
                "a/shared/index.js",
                "c/shared.js",
            ),
            ("x", Some(("ci/review.sh", "for f in $here/steps/*")), "ci/steps/one", "cinema.sh"),
        ] {
            let mut loaded = Loaded::by(&[command.into()]);
            script.into_iter().for_each(|(path, text)| loaded.follow(path, text));
            assert!(loaded.includes(reached, false), "{command} and {reached}");
            assert!(!loaded.includes(other, false), "{command} and {other}");
        }
    }

    #[test]
    fn a_new_module_may_shadow_a_library() {
        let mut loaded = Loaded::by(&[]);
        loaded.follow("tools/review.py", "import argparse");
        assert!(loaded.includes("gettext.py", true));
        assert!(!loaded.includes("cart.py", false) && !loaded.includes("cart.js", true));
    }
}
