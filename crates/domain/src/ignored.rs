//! Source code in paths that git ignores. The checks can run it, but no diff shows it and no commit will hold it.

use std::collections::HashSet;

use crate::review::{Confidence, Finding, Source};
use crate::secrets::holds_credentials;
use crate::{Digest, text};

const RULE: &str = "ignored-source";
/// A folder that holds one of these is a cache or a virtual environment, whatever its name.
pub const FOREIGN_FOLDER_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

#[rustfmt::skip]
const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules", "bower_components", "jspm_packages", "site-packages", "__pypackages__", "Pods", ".venv", ".tox", ".nox",
];
#[rustfmt::skip]
const OUTPUT_FOLDERS: &[&str] = &[
    "vendor", "deps", "_deps",
    "build", "_build", "dist", "out", "target", "obj", "generated", "__generated__", "storybook-static",
    "__pycache__", "coverage", "htmlcov", "playwright-report", "cache", ".cache", ".gradle", ".next", ".nuxt",
    ".yarn", ".pnpm-store", ".turbo", ".terraform",
];
const SCRIPT_EXTENSIONS: &[&str] =
    &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "vue", "svelte"];
#[rustfmt::skip]
const OTHER_EXTENSIONS: &[&str] = &[
    "py", "go", "rs", "java", "kt", "scala", "rb", "php", "cs", "swift", "c", "h", "cc", "cpp", "hpp", "ex", "exs", "dart", "lua", "sh",
];
/// Tools say so in the first lines of what they write.
const GENERATED_MARKS: &[&str] = &["generated", "do not edit"];
const HEADER_LINES: usize = 5;
const LONGEST_WRITTEN_LINE: usize = 2_000;
/// These run without any file naming them.
const SELF_LOADING: &[&str] =
    &["conftest.py", "sitecustomize.py", "usercustomize.py", "build.rs", ".go"];
/// These are imported by the name of their folder.
const FOLDER_MODULES: &[&str] = &["__init__", "index", "mod"];
const QUOTED_CHARS: usize = 400;

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    name(path).trim_start_matches('.').split('.').next().unwrap_or_default()
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Whether the path is that of program code.
pub fn is_source(path: &str) -> bool {
    has_extension(path, SCRIPT_EXTENSIONS) || has_extension(path, OTHER_EXTENSIONS)
}

/// Whether an ignored folder holds dependencies, caches or build output, by its name.
pub fn is_foreign_folder(path: &str) -> bool {
    DEPENDENCY_FOLDERS.contains(&name(path)) || OUTPUT_FOLDERS.contains(&name(path))
}

fn lies_in(path: &str, folders: &[&str]) -> bool {
    path.split('/').rev().skip(1).any(|folder| folders.contains(&folder))
}

/// Whether a package manager put the file there, by its path.
pub fn is_dependency(path: &str) -> bool {
    lies_in(path, DEPENDENCY_FOLDERS)
}

/// Whether the path is that of a tool's output. Projects use such folder names too, so a test is never taken for it.
pub fn is_build_output(path: &str) -> bool {
    let is_test = |part: &str| part.contains("test") || part.contains("spec");
    lies_in(path, OUTPUT_FOLDERS) && !is_test(&path.to_lowercase())
}

/// Whether ignoring the file may hide work. It is the right end for dependencies, credentials and built data.
pub fn may_be_work(path: &str) -> bool {
    !is_dependency(path) && (is_source(path) || !is_build_output(path) && !holds_credentials(path))
}

/// What the project's own files tell of its build output.
pub struct Project<'a> {
    script_stems: HashSet<&'a str>,
}

impl<'a> Project<'a> {
    /// From the paths of the project's files.
    pub fn of(files: &'a [String]) -> Self {
        let scripts = files.iter().filter(|path| has_extension(path, SCRIPT_EXTENSIONS));
        Self { script_stems: scripts.map(|path| stem(path)).collect() }
    }

    /// Whether a tool wrote this ignored file: it says so, is minified, lies in a hidden folder, or is compiled from
    /// one of the project's scripts.
    pub fn is_tool_output(&self, path: &str, text: &str) -> bool {
        let says_so =
            |line: &str| GENERATED_MARKS.iter().any(|mark| line.to_lowercase().contains(mark));
        let is_compiled = |line: &str| {
            line.len() > LONGEST_WRITTEN_LINE || line.starts_with("//# sourceMappingURL=")
        };
        path.split('/').rev().skip(1).any(|folder| folder.starts_with('.'))
            || text.lines().take(HEADER_LINES).any(says_so)
            || text.lines().any(is_compiled)
            || path.ends_with(".d.ts")
            || has_extension(path, &["js", "cjs", "mjs"]) && self.script_stems.contains(stem(path))
    }
}

/// Whether a file that names a module may be loading it: code and settings may, prose and ignore rules do not.
pub fn may_load_code(path: &str) -> bool {
    !has_extension(path, &["md", "rst", "txt", "lock"]) && !path.ends_with("ignore")
}

/// The word by which other code would import the file. None where it runs without being named.
pub fn import_name(path: &str) -> Option<&str> {
    let folder = path.rsplit('/').nth(1).filter(|_| FOLDER_MODULES.contains(&stem(path)));
    let is_test = stem(path).starts_with("test_") || name(path).contains(".test.");
    let loads_itself = is_test || SELF_LOADING.iter().any(|ending| path.ends_with(ending));
    (!loads_itself).then(|| folder.unwrap_or(stem(path)))
}

/// The word by which the project would load an ignored file: a module's name, or a data file's.
pub fn loading_name(path: &str) -> Option<&str> {
    if is_source(path) { import_name(path) } else { Some(name(path)) }
}

/// The finding on the listed files, whose `text` is masked. The digest keeps a waiver from covering a later edit.
pub fn finding(listed: &str, text: &str, confidence: Confidence) -> Finding {
    let words: Vec<&str> = text.split_whitespace().take(QUOTED_CHARS).collect();
    let evidence =
        format!("{} [{:.8}]", text::shorten(&words.join(" "), QUOTED_CHARS), Digest::of([text]));
    let problem = format!(
        "git ignores {listed}, written for this task: the checks can use it, but no commit will hold it"
    );
    Finding {
        rule: Some(RULE.into()),
        confidence: Some(confidence),
        line: Some(1),
        fix: Some(
            "move it to a path that git does not ignore, correct the ignore rule, or delete it"
                .into(),
        ),
        evidence: Some(evidence),
        ..Finding::new(Source::Scan, problem)
    }
}
