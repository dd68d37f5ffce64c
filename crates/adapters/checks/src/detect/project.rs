//! A project's files, and how its programs are started.

use std::path::{Path, PathBuf};

use donegate_domain::ignored;
use serde_json::Value;

use super::Survey;
use crate::files::read_text;

/// Makes the files in `"$@"` hold after a `cd`.
const ABSOLUTE_FILES: &str = r#"for f in "$@"; do set -- "$@" "$PWD/$f"; shift; done; "#;
/// Source beyond this is not searched.
const MAX_SOURCE_BYTES: u64 = 256 << 20;
const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", "site-packages", ".venv", "vendor", "target"];

pub struct Project<'a> {
    pub root: &'a Path,
    /// Sorted, and without installed dependencies.
    pub files: Vec<&'a str>,
    pub has_virtualenv: bool,
}

/// A folder of the project. Its path is plain text to a shell and in a glob.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub project: &'a Project<'a>,
    /// Empty for the root.
    pub path: &'a str,
}

pub fn is_plain(path: &str) -> bool {
    path.split('/').all(|part| {
        !part.starts_with('-')
            && part != ".."
            && part.chars().all(|c| c.is_alphanumeric() || "._-@+".contains(c))
    })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether it is the folder, or below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A string, or each string of a list.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

impl<'a> Project<'a> {
    pub fn new(root: &'a Path, survey: &Survey<'a>) -> Self {
        let is_own = |path: &&str| !path.split('/').any(|part| DEPENDENCY_FOLDERS.contains(&part));
        let mut files: Vec<&str> = survey.files.iter().map(String::as_str).filter(is_own).collect();
        files.sort_unstable();
        Self { root, files, has_virtualenv: survey.has_virtualenv }
    }

    pub fn top(&self) -> Folder<'_> {
        Folder { project: self, path: "" }
    }

    pub fn folder<'b>(&'b self, path: &'b str) -> Option<Folder<'b>> {
        is_plain(path).then_some(Folder { project: self, path })
    }

    /// The folder at an absolute path.
    pub fn folder_at<'b>(&'b self, path: &'b Path) -> Option<Folder<'b>> {
        let inside = path.strip_prefix(self.root).ok()?.to_str()?;
        // On Windows only the list of files has it with `/` between its parts.
        let mut listed = self.files.iter().filter_map(|file| file.get(..inside.len()));
        self.folder(inside).or_else(|| self.folder(listed.find(|it| Path::new(it) == inside)?))
    }

    /// The folders that hold a file of this name.
    pub fn folders_with(&self, name: &str) -> Vec<Folder<'_>> {
        let paths = self.files.iter().filter_map(|path| path.rsplit_once('/'));
        paths.filter(|(_, file)| *file == name).filter_map(|(path, _)| self.folder(path)).collect()
    }

    /// Each source file with its text. None where there is too much to search.
    pub fn sources(&self) -> Option<impl Iterator<Item = (&str, String)>> {
        let paths = self.files.iter().copied().filter(|path| ignored::is_source(path));
        let sizes = paths.clone().filter_map(|path| self.root.join(path).metadata().ok());
        (sizes.map(|file| file.len()).sum::<u64>() <= MAX_SOURCE_BYTES)
            .then(|| paths.map(|path| (path, self.top().text(path))))
    }
}

impl<'a> Folder<'a> {
    pub fn on_disk(self) -> PathBuf {
        self.project.root.join(self.path)
    }

    /// The path from the root to something in it.
    pub fn join(self, name: &str) -> String {
        match self.path {
            "" => name.into(),
            path => format!("{path}/{name}"),
        }
    }

    pub fn has(self, any_of: &[&str]) -> bool {
        any_of.iter().any(|name| self.on_disk().join(name).exists())
    }

    /// Empty where there is no such file.
    pub fn text(self, name: &str) -> String {
        read_text(&self.on_disk().join(name)).unwrap_or_default().replace("\r\n", "\n")
    }

    /// A TOML, YAML or JSON file. Null where it is absent or cannot be read.
    pub fn settings(self, name: &str) -> Value {
        let text = self.text(name);
        match name.rsplit('.').next() {
            Some("toml") => toml::from_str(&text).unwrap_or_default(),
            Some("yml" | "yaml") => serde_norway::from_str(&text).unwrap_or_default(),
            _ => serde_json::from_str(&text).unwrap_or_default(),
        }
    }

    /// The project's files in and below it, by their paths from the root.
    pub fn files(self) -> impl Iterator<Item = &'a str> + Clone {
        let files = &self.project.files;
        let prefix = self.join("");
        let first = files.partition_point(|path| *path < prefix.as_str());
        files[first..].iter().copied().take_while(move |path| path.starts_with(&prefix))
    }

    /// The names of the project's files directly in it.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        let prefix = self.join("").len();
        self.files().map(move |path| &path[prefix..]).filter(|name| !name.contains('/'))
    }

    /// The way back to the root, ending in `/` unless it is the root.
    pub fn way_up(self) -> String {
        "../".repeat(self.path.split_terminator('/').count())
    }

    /// A line that runs this one here.
    pub fn enter(self, line: &str) -> String {
        match self.path {
            "" => line.into(),
            path if line.contains("\"$@\"") => format!("{ABSOLUTE_FILES}cd {path}; {line}"),
            path if line.contains("; ") => format!("cd {path}; {line}"),
            path => format!("cd {path} && {line}"),
        }
    }

    /// A check's name, told apart from its like in other folders.
    pub fn name(self, check: &str) -> String {
        match file_name(self.path) {
            "" => check.into(),
            folder => format!("{check}-{}", donegate_domain::text::shorten(folder, 60)),
        }
    }
}
