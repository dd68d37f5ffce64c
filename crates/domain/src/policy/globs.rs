//! The policy's patterns for files.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::file_name::folded;

/// One for the path itself, and one for the files under it.
const GLOBS_PER_PATTERN: usize = 2;

/// Paths in the manner of `.gitignore`: a pattern with no `/` matches at any depth, and a folder covers its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs(Paths);

impl Globs {
    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern matches any of these files, however they are spelled.
    pub fn match_any(&self, paths: &[&str]) -> bool {
        !self.is_empty() && paths.iter().any(|path| self.0.may_include(path))
    }

    /// For globs that make the gate see less: a set too large to build matches nothing.
    pub fn surely_match(&self, path: &str) -> bool {
        self.0.set().is_some_and(|set| set.is_match(path))
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Error> {
        match patterns.iter().find(|pattern| leaves_out(pattern)) {
            Some(pattern) => Err(Error::usage(format!(
                "`{pattern}`: list the paths to include. Only a check's `paths` may use `!`"
            ))),
            None => Paths::try_from(patterns).map(Self),
        }
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Self {
        globs.0.into()
    }
}

/// The files that a check is about, as globs. One that starts with `!` leaves files out, and the last match wins.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Paths {
    patterns: Vec<String>,
    globs: Vec<Glob>,
    /// Built on first use, because most commands read a policy and match nothing.
    set: OnceLock<Option<GlobSet>>,
    /// The same patterns, folded. None if that makes one invalid, as it does the range `[Z-a]`.
    folded: OnceLock<Option<Box<Paths>>>,
}

impl Paths {
    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether a `!` leaves this file out, as against no pattern naming it.
    pub fn excuses(&self, path: &str) -> bool {
        let set = self.set.get_or_init(|| GlobSet::new(&self.globs).ok());
        let last = set.as_ref().and_then(|set| set.matches(path).into_iter().max());
        last.is_some_and(|last| leaves_out(&self.patterns[last / GLOBS_PER_PATTERN]))
    }

    /// A list that is empty, or that begins by leaving files out, starts from every file.
    pub fn includes(&self, path: &str) -> bool {
        // A set too large to build includes everything, which makes the gate stricter.
        let Some(set) = self.set() else {
            return true;
        };
        match set.matches(path).into_iter().max() {
            Some(last) => !leaves_out(&self.patterns[last / GLOBS_PER_PATTERN]),
            None => self.patterns.first().is_none_or(|first| leaves_out(first)),
        }
    }

    /// Whether it includes the file as it is spelled, or on a disk that takes `Src/a` for `src/a`.
    pub fn may_include(&self, path: &str) -> bool {
        let fold = || {
            let patterns: Vec<_> = self.patterns.iter().map(|pattern| folded(pattern)).collect();
            Self::try_from(patterns).ok().map(Box::new)
        };
        self.includes(path)
            || self.folded.get_or_init(fold).as_ref().is_some_and(|it| it.includes(&folded(path)))
    }

    fn set(&self) -> Option<&GlobSet> {
        self.set.get_or_init(|| GlobSet::new(&self.globs).ok()).as_ref()
    }
}

impl TryFrom<Vec<String>> for Paths {
    type Error = Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Error> {
        let mut globs = Vec::new();
        for pattern in &patterns {
            globs.extend(compile(pattern)?);
        }
        Ok(Self { patterns, globs, set: OnceLock::new(), folded: OnceLock::new() })
    }
}

impl From<Paths> for Vec<String> {
    fn from(paths: Paths) -> Self {
        paths.patterns
    }
}

fn leaves_out(pattern: &str) -> bool {
    pattern.starts_with('!')
}

fn compile(pattern: &str) -> Result<[Glob; GLOBS_PER_PATTERN], Error> {
    if pattern.contains('\\') {
        return Err(Error::usage(format!("`{pattern}`: write `/` between folders")));
    }
    if pattern.trim_end() == "!" {
        return Err(Error::usage("`!` names nothing to leave out: write it as in \"!*.md\""));
    }
    let trimmed = pattern.strip_prefix('!').unwrap_or(pattern).trim_end_matches('/');
    let rooted = match trimmed.strip_prefix("./").or_else(|| trimmed.strip_prefix('/')) {
        Some(rooted) => rooted.to_owned(),
        None if trimmed.is_empty() || trimmed == "." => "**".to_owned(),
        None if trimmed.contains('/') => trimmed.to_owned(),
        None => format!("**/{trimmed}"),
    };
    let build = |glob: &str| {
        let built = GlobBuilder::new(glob).literal_separator(true).build();
        built.map_err(|error| Error::usage(format!("`{pattern}` is not a glob: {}", error.kind())))
    };
    Ok([build(&format!("{rooted}/**"))?, build(&rooted)?])
}
