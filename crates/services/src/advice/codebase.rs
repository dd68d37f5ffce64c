//! The one way in which files of the judged tree reach the advisor: masked whole, and never a file of credentials.

use std::collections::{BTreeSet, HashSet};

use donegate_domain::secrets::holds_credentials;
use donegate_domain::{Result, text};
use donegate_ports::{Mentions, Purpose, SourceText, Syntax};

use super::Advice;
use super::source_file::SourceFile;
use crate::review::context::ReviewContext;
use crate::secrets::{is_withheld, old_path};

pub const LARGEST_FILE: usize = 2 << 20;
/// How many files may end in a name, for it to mean all of them.
const MOST_NAMESAKES: usize = 2;

/// Limits on one reading, which keep a request quick in a project of very large files.
#[derive(Clone, Copy)]
pub struct Effort {
    pub read_bytes: usize,
    pub parsed_bytes: usize,
}

pub struct Codebase<'a> {
    advice: &'a Advice,
    context: &'a ReviewContext,
    pub paths: BTreeSet<String>,
    /// Files of credentials under a new name.
    renamed: HashSet<&'a str>,
    /// What was loaded. A file keeps its place.
    pub files: Vec<SourceFile>,
}

impl<'a> Codebase<'a> {
    pub async fn open(advice: &'a Advice, context: &'a ReviewContext) -> Result<Self> {
        let mut paths = BTreeSet::from_iter(advice.trees.list(&context.tree, "").await?);
        // A listing does not enter submodules.
        let present = context.changes.iter().filter(|file| file.after.is_some());
        paths.extend(present.map(|file| file.path.clone()));
        let moved = context.changes.iter().filter(|file| file.old_path.is_some());
        let renamed = moved.filter(|file| is_withheld(old_path(file), &file.path));
        let renamed = renamed.map(|file| file.path.as_str()).collect();
        Ok(Self { advice, context, paths, renamed, files: Vec::new() })
    }

    pub fn syntax(&self) -> &'a dyn Syntax {
        self.advice.syntax.as_ref()
    }

    pub fn is_withheld(&self, path: &str) -> bool {
        holds_credentials(path) || self.renamed.contains(path)
    }

    pub fn place(&self, path: &str) -> Option<usize> {
        self.files.iter().position(|file| file.path == path)
    }

    /// The files with this path, or whose path ends so. `.md` may be left off.
    pub fn ending_in(&self, name: &str) -> Vec<&String> {
        let ends_so = |path: &&String| {
            let before =
                path.strip_suffix(name).or_else(|| path.strip_suffix(".md")?.strip_suffix(name));
            before.is_some_and(|before| before.is_empty() || before.ends_with('/'))
        };
        self.paths.iter().filter(ends_so).collect()
    }

    /// As `ending_in`, but where many share the name, only the one at the root.
    pub fn named(&self, name: &str) -> Vec<&String> {
        let mut matches = self.ending_in(name);
        if matches.len() > MOST_NAMESAKES {
            matches.retain(|path| *path == name);
        }
        matches
    }

    /// Adds those of the files that are text, in order, while they fit.
    pub async fn load(
        &mut self,
        paths: impl IntoIterator<Item = String>,
        effort: Effort,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        let mut paths: Vec<String> = paths.into_iter().collect();
        paths.retain(|path| self.paths.contains(path) && !self.is_withheld(path));
        paths.retain(|path| self.place(path).is_none() && seen.insert(path.clone()));
        if paths.is_empty() {
            return Ok(());
        }
        let largest = LARGEST_FILE.min(effort.read_bytes);
        let contents = self.advice.trees.read(&self.context.tree, &paths, largest).await?;
        let mut left = effort.read_bytes;
        let mut texts = Vec::new();
        let mut files = Vec::new();
        for (path, bytes) in paths.into_iter().zip(contents) {
            let Some(bytes) = bytes.filter(|bytes| bytes.len() <= left) else { continue };
            let text = text::decode(&bytes);
            if text.contains('\0') {
                continue;
            }
            left -= bytes.len();
            let text = self.context.secrets.mask(&text);
            let purpose = self.syntax().purpose(&path, &text);
            files.push((path.clone(), purpose, text.lines().map(String::from).collect()));
            texts.push(SourceText {
                path,
                text: if purpose == Purpose::Bulk { String::new() } else { text },
            });
        }
        let outlines = self.syntax().outlines(texts, effort.parsed_bytes).await;
        let file =
            |((path, purpose, lines), outline)| SourceFile::new(path, purpose, lines, outline);
        self.files.extend(files.into_iter().zip(outlines).map(file));
        Ok(())
    }

    /// The code files of the wanted families that hold any of the names. Vendored code is passed over.
    pub async fn search(
        &self,
        names: &[String],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<Mentions> {
        if names.is_empty() {
            return Vec::new();
        }
        let syntax = self.syntax();
        let paths = self.paths.iter().filter(|path| syntax.family(path).is_some_and(&is_wanted));
        let worktree = self.advice.worktree.clone();
        let paths = worktree.narrow_search(paths.cloned().collect(), names);
        let mut found = syntax.search(worktree, paths, names.to_vec()).await;
        found.retain(|file| syntax.purpose(&file.path, "") != Purpose::Bulk);
        found
    }
}
