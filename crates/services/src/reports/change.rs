//! The change between two of a task's trees, and the lines that its findings are about.

use std::collections::{BTreeSet, HashMap};

use donegate_domain::review::Finding;
use donegate_domain::secrets::Secrets;
use donegate_domain::task::Task;
use donegate_domain::{Error, Result, TreeId};
use donegate_ports::{ChangedFile, FilePatch};

use super::Reports;
use crate::secrets::{Change, in_environment, is_withheld, old_path, texts};

const SHOWN_FILES: usize = 100;
const PLACED_FINDINGS: usize = 100;
/// On each side of a finding's line.
const CONTEXT_LINES: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Diff {
    pub base: TreeId,
    pub tree: TreeId,
    /// With secrets masked. Files with findings come first, and one that did not change has an empty patch.
    pub files: Vec<FilePatch>,
    pub unlisted: usize,
    /// For each finding, where it is. None where it names no file of either tree.
    pub spots: Vec<Option<Spot>>,
}

#[derive(Clone, Debug, Default)]
pub struct Spot {
    /// As the tree spells it.
    pub path: String,
    /// None where the finding has no line, or the file has no such line to show.
    pub excerpt: Option<Excerpt>,
}

/// The masked lines around a finding's.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    pub first_line: u32,
    pub lines: Vec<String>,
}

impl Reports {
    /// The secrets of today, and of the task's own policy, which may name a key that today's no longer does.
    pub(super) async fn secrets_of(&self, task: &Task) -> Secrets {
        let pinned = match &task.start {
            Some(start) => self.policies.in_tree(&start.policy).await.ok().flatten(),
            None => None,
        };
        in_environment(self.environment.as_ref(), pinned.as_ref()).and(self.secrets.current())
    }

    pub(super) async fn diff(
        &self,
        task: &Task,
        [base, tree]: [&TreeId; 2],
        findings: &[Finding],
        secrets: &Secrets,
    ) -> Result<Diff> {
        if !(self.snapshots.has(base).await? && self.snapshots.has(tree).await?) {
            let place = task.claim.as_ref().map_or("the task's worktree", |(_, place)| place);
            return Err(Error::unavailable("the files that this round judged are not in this repository")
                .next(format!("a store shares verdicts, not code: fetch the work, or run `donegate serve` in {place}")));
        }
        let changes = self.trees.changes(base, tree).await?;
        let change = Change {
            trees: self.trees.as_ref(),
            worktree: self.worktree.as_ref(),
            from: base,
            to: tree,
            files: &changes,
        };
        let mut files = change.patches(secrets).await?;
        let secrets = secrets.clone().and(change.secrets().await?);
        let findings = &findings[..findings.len().min(PLACED_FINDINGS)];
        let spots = self.spots(findings, tree, &changes, &secrets).await?;
        let named: BTreeSet<&String> = spots.iter().flatten().map(|spot| &spot.path).collect();
        let unchanged = named.iter().filter(|path| changes.iter().all(|file| file.path != ***path));
        files.extend(
            unchanged.map(|path| FilePatch { path: (*path).clone(), ..FilePatch::default() }),
        );
        files.sort_by_key(|file| !named.contains(&file.path));
        let unlisted = files.len().saturating_sub(SHOWN_FILES);
        files.truncate(SHOWN_FILES);
        Ok(Diff { base: base.clone(), tree: tree.clone(), files, unlisted, spots })
    }

    async fn spots(
        &self,
        findings: &[Finding],
        tree: &TreeId,
        changes: &[ChangedFile],
        secrets: &Secrets,
    ) -> Result<Vec<Option<Spot>>> {
        if findings.iter().all(|finding| finding.file.is_none()) {
            return Ok(Vec::new());
        }
        let listed = self.trees.list(tree, "").await?;
        let changed: Vec<&str> = changes.iter().map(|file| file.path.as_str()).collect();
        let all: BTreeSet<&str> =
            listed.iter().map(String::as_str).chain(changed.clone()).collect();
        let paths: Vec<Option<&str>> = findings
            .iter()
            .map(|finding| meant_path(finding.file.as_ref()?, &all, &changed))
            .collect();

        let may_show = |path: &&str| {
            let old = changes.iter().find(|file| file.path == *path).map_or(*path, old_path);
            !is_withheld(old, path)
        };
        let shown: BTreeSet<&str> = paths.iter().flatten().copied().filter(may_show).collect();
        let shown: Vec<String> = shown.into_iter().map(String::from).collect();
        let contents = texts(self.trees.as_ref(), tree, &shown).await?;
        let masked: HashMap<&str, String> = shown
            .iter()
            .zip(contents)
            .filter(|(_, text)| !text.contains('\0'))
            .map(|(path, text)| (path.as_str(), secrets.mask(&text)))
            .collect();
        let spot = |(finding, path): (&Finding, Option<&str>)| {
            let lines = masked.get(path?).zip(finding.line);
            let excerpt = lines.and_then(|(text, line)| excerpt(text, line));
            Some(Spot { path: path?.into(), excerpt })
        };
        Ok(findings.iter().zip(paths).map(spot).collect())
    }
}

/// The file that a reviewer means by `./cart.py`, `b/cart.py`, `/work/shop/cart.py` or, for `src/cart.py`, `cart.py`.
fn meant_path<'a>(named: &str, all: &BTreeSet<&'a str>, changed: &[&'a str]) -> Option<&'a str> {
    let slashed = named.trim().replace('\\', "/");
    let relative = slashed.trim_start_matches("./");
    let unprefixed = relative.strip_prefix("a/").or(relative.strip_prefix("b/"));
    let is_absolute = relative.starts_with('/') || relative.get(1..3) == Some(":/");
    let tails = relative.match_indices('/').map(|(at, _)| &relative[at + 1..]);
    let spellings = [named, relative].into_iter().chain(unprefixed);
    let mut spellings = spellings.chain(tails.filter(|_| is_absolute));
    let ending = format!("/{relative}");
    let only = |paths: Vec<&'a str>| {
        let mut ending_so = paths.into_iter().filter(|path| path.ends_with(&ending));
        ending_so.next().filter(|_| ending_so.next().is_none())
    };
    spellings
        .find_map(|spelling| all.get(spelling).copied())
        .or_else(|| only(changed.to_vec()))
        .or_else(|| only(all.iter().copied().collect()))
}

fn excerpt(text: &str, line: u32) -> Option<Excerpt> {
    let index = (line as usize).checked_sub(1)?;
    let skipped = index.saturating_sub(CONTEXT_LINES);
    let lines = text.lines().skip(skipped).take(index - skipped + 1 + CONTEXT_LINES);
    let lines: Vec<String> = lines.map(String::from).collect();
    (skipped + lines.len() > index).then(|| Excerpt { first_line: skipped as u32 + 1, lines })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_found_by_any_usual_spelling_and_never_guessed() {
        let all = ["cart.py", "b/own.py", "own.py", "src/tax.py", "x/mod.rs", "y/mod.rs"].into();
        for (named, meant) in [
            ("./cart.py", Some("cart.py")),
            ("b/cart.py", Some("cart.py")),
            ("b/own.py", Some("b/own.py")),
            ("/work/shop/src/tax.py", Some("src/tax.py")),
            ("C:\\shop\\src\\tax.py", Some("src/tax.py")),
            ("tax.py", Some("src/tax.py")),
            ("mod.rs", None),
            ("tests/cart.py", None),
        ] {
            assert_eq!(meant_path(named, &all, &[]), meant, "{named}");
        }
        assert_eq!(meant_path("mod.rs", &all, &["y/mod.rs"]), Some("y/mod.rs"));
    }

    #[test]
    fn an_excerpt_needs_its_line() {
        let lines = |line| excerpt("1\n2\n3\n4\n5\n6\n7\n", line).map(|found| found.lines.concat());
        assert_eq!(lines(1).as_deref(), Some("12345"));
        assert_eq!(lines(7).as_deref(), Some("34567"));
        assert_eq!((lines(0), lines(8)), (None, None));
    }
}
