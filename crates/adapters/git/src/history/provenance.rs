//! Which commits are a task's own, and which predate it, were fetched, or were landed by a parallel run.
//!
//! Dates prove little: they count whole seconds, and anyone can set them. So a commit predates the task if a tip noted
//! at the pin reaches it, and was fetched only if a fetch brought it and no reflog shows it being made here.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use donegate_domain::task::Start;
use donegate_domain::{CommitId, Result, Timestamp, text};

use crate::cli::unexpected;
use crate::jobs;
use crate::object::Oid;
use crate::repository::Repository;

/// How many tips a start notes: local branches first, then the newest of the others.
const MAX_TIPS: usize = 64;
/// The end of a reflog, with a few hundred entries.
const RECENT_LOG_BYTES: u64 = 64 << 10;

pub struct Commit {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    /// A rebase or an amend keeps this.
    pub authored: i64,
    committed: i64,
}

/// The commits that HEAD has gained since a pin.
#[derive(Default)]
pub struct Arrivals {
    /// Parents first.
    pub commits: Vec<Commit>,
    /// Those of them that are not the task's work.
    pub foreign: HashSet<String>,
    /// The task's commits that HEAD does not hold, not even rewritten.
    pub left_behind: Vec<String>,
    /// The task's other commits of which a foreign one may be a copy, children first.
    pub maybe_copied: Vec<Commit>,
}

pub async fn recent_tips(
    repository: &Repository,
    head: Option<&CommitId>,
) -> Result<Vec<CommitId>> {
    let refs = "for-each-ref --sort=-creatordate --format=%(objectname):%(refname) refs/heads refs/stash refs/remotes refs/tags";
    let refs = repository.git(refs).text().await?;
    let mut refs: Vec<(&str, &str)> =
        refs.lines().filter_map(|line| line.split_once(':')).collect();
    refs.sort_by_key(|(_, name)| !name.starts_with("refs/heads/"));
    let mut seen = HashSet::new();
    let tips = head.map(CommitId::as_str).into_iter().chain(refs.into_iter().map(|(tip, _)| tip));
    Ok(tips.filter(|tip| seen.insert(*tip)).take(MAX_TIPS).map(CommitId::new).collect())
}

pub async fn arrivals(
    repository: &Repository,
    start: &Start,
    heads: &[String],
) -> Result<Arrivals> {
    let known = start.known.iter().chain(&start.head).filter_map(|tip| Oid::parse(tip.as_str()));
    let known: Vec<String> = known.map(|tip| format!("^{tip}")).collect();
    let commits = walk(repository, heads, &known).await?;
    // Nearly always the commits were just made here, and no more of the repository's history need be read.
    let just_made = made_lately(&repository.git_dir).unwrap_or_default();
    if commits.iter().all(|commit| just_made.contains(&commit.id)) {
        return Ok(Arrivals { commits, ..Arrivals::default() });
    }
    let mut reflogs = Reflogs::read(repository).await?;
    reflogs.claim_pushed(&commits);
    let Reflogs { made_here, made_in_worktree, fetched_tips, head_is_logged, .. } = reflogs;
    let reached = async |tips: &[String]| -> Result<HashSet<String>> {
        Ok(walk(repository, tips, &known).await?.into_iter().map(|commit| commit.id).collect())
    };
    let mut fetched = reached(&fetched_tips).await?;
    // A start with no tips is a branch's base. A branch under review is its own work, even if it was fetched.
    if start.known.is_empty() && !fetched.is_empty() {
        let default = repository.remote_default().await?;
        fetched = &fetched & &reached(default.as_slice()).await?;
    }
    // Without a reflog, a commit that was backdated looks like an old one.
    let horizon = if head_is_logged { horizon(repository, start).await? } else { i64::MIN };
    let landed = if start.known.is_empty() { Vec::new() } else { jobs::landed(repository) };
    let landed: HashSet<String> = landed.into_iter().collect();
    let is_foreign = |commit: &&Commit| {
        landed.contains(&commit.id)
            || !made_here.contains(&commit.id)
                && (fetched.contains(&commit.id) || commit.committed < horizon)
    };
    let (theirs, own): (Vec<&Commit>, Vec<&Commit>) = commits.iter().partition(is_foreign);
    let foreign: HashSet<String> = theirs.iter().map(|commit| commit.id.clone()).collect();
    let Some(newest) = theirs.iter().map(|commit| commit.committed).max() else {
        return Ok(Arrivals { commits, ..Arrivals::default() });
    };
    let held: HashSet<&String> = own.iter().map(|commit| &commit.id).collect();
    let authored: HashSet<i64> = own.iter().map(|commit| commit.authored).collect();
    let made: Vec<String> =
        made_in_worktree.iter().map(|(id, _)| id).chain(heads).cloned().collect();
    let mut left_behind = Vec::new();
    let mut maybe_copied = Vec::new();
    let made_since = made_since(&made_in_worktree, start);
    for commit in walk(repository, &made, &known).await?.into_iter().rev() {
        let is_recent = made_since.contains(commit.id.as_str());
        if is_recent && !authored.contains(&commit.authored) {
            left_behind.push(commit.id);
        } else if (is_recent || held.contains(&commit.id))
            && commit.committed <= newest
            && commit.parents.len() == 1
        {
            maybe_copied.push(commit);
        }
    }
    Ok(Arrivals { commits, foreign, left_behind, maybe_copied })
}

/// The commits that the end of HEAD's reflog shows being made. None where that is no file, as with reftables.
fn made_lately(git_dir: &Path) -> Option<HashSet<String>> {
    let mut log = File::open(git_dir.join("logs/HEAD")).ok()?;
    let start = log.metadata().ok()?.len().saturating_sub(RECENT_LOG_BYTES);
    let mut end = Vec::new();
    log.seek(SeekFrom::Start(start)).and_then(|_| log.read_to_end(&mut end)).ok()?;
    let made = |line: &str| {
        let (entry, message) = line.split_once('\t')?;
        entry.split(' ').nth(1).filter(|_| makes_a_commit(message)).map(str::to_owned)
    };
    let cut_lines = usize::from(start > 0);
    Some(String::from_utf8_lossy(&end).lines().skip(cut_lines).filter_map(made).collect())
}

/// The commits that were made in this worktree after the pin.
///
/// Dates tell only while the clock has not been set back. Otherwise all count that follow the pinned commit in the reflog.
fn made_since<'a>(last_first: &'a [(String, i64)], start: &Start) -> HashSet<&'a str> {
    let pinned = start.head.as_ref().map(CommitId::as_str);
    let is_after_pinned = |(id, _): &&(String, i64)| Some(id.as_str()) != pinned;
    let after_pinned: Vec<&(String, i64)> = last_first.iter().take_while(is_after_pinned).collect();
    let times = last_first.iter().take(after_pinned.len() + 1).map(|(_, time)| time);
    let was_set_back = start.at > Timestamp::now() || !times.rev().is_sorted();
    let is_since = |(_, time): &&(String, i64)| was_set_back || *time >= start.at.as_second();
    after_pinned.into_iter().filter(is_since).map(|(id, _)| id.as_str()).collect()
}

/// Commits dated before this, and not made here, belong to branches too old to have been noted.
async fn horizon(repository: &Repository, start: &Start) -> Result<i64> {
    let oldest = start.known.get(MAX_TIPS - 1).and_then(|tip| Oid::parse(tip.as_str()));
    let Some(oldest) = oldest else { return Ok(i64::MIN) };
    let date =
        repository.git("rev-list -1 --no-commit-header --format=%ct").arg(oldest.to_string());
    let date = date.answer().await?.and_then(|date| date.parse::<i64>().ok());
    Ok(date.map_or(i64::MIN, |date| date.min(start.at.as_second())))
}

/// What `tips` reach and `excluded` do not, parents first. Tips that were pruned are passed over.
async fn walk(
    repository: &Repository,
    tips: &[String],
    excluded: &[String],
) -> Result<Vec<Commit>> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let git = repository
        .git("rev-list --topo-order --reverse --no-commit-header --ignore-missing --stdin");
    let log =
        git.arg("--format=%H %T %at %ct %P").lines(tips.iter().chain(excluded)).text().await?;
    let commit = |line: &str| {
        let mut fields = line.split_ascii_whitespace().map(str::to_owned);
        let id = fields.next()?;
        let tree = fields.next()?;
        let authored = fields.next()?.parse().ok()?;
        let committed = fields.next()?.parse().ok()?;
        Some(Commit { id, tree, authored, committed, parents: fields.collect() })
    };
    log.lines().map(commit).collect::<Option<_>>().ok_or_else(|| unexpected("rev-list"))
}

#[derive(Default)]
struct Reflogs {
    /// The commits made in any worktree of this repository.
    made_here: HashSet<String>,
    /// Those of this worktree, each with the time of its reflog entry, last made first.
    made_in_worktree: Vec<(String, i64)>,
    fetched_tips: Vec<String>,
    /// When each tip was first fetched, and first pushed.
    fetched_at: HashMap<String, i64>,
    pushed_at: HashMap<String, i64>,
    head_is_logged: bool,
}

impl Reflogs {
    async fn read(repository: &Repository) -> Result<Self> {
        let git = repository
            .git("log --walk-reflogs --all --no-color --date=unix")
            .arg("--format=%H %gD %gs");
        let log = git.answer().await?.unwrap_or_default();
        let mut found = Self { fetched_tips: last_fetch(&repository.git_dir), ..Self::default() };
        for line in log.lines() {
            let mut fields = line.splitn(3, ' ');
            let (Some(id), Some(name)) = (fields.next(), fields.next()) else { continue };
            let message = fields.next().unwrap_or_default();
            let is_head = name.starts_with("HEAD@");
            found.head_is_logged |= is_head;
            let time =
                name.rsplit_once('{').and_then(|(_, time)| time.strip_suffix('}')?.parse().ok());
            if name.starts_with("refs/remotes/") {
                let fetched = message.starts_with("fetch") || message.starts_with("pull");
                found.fetched_tips.extend(fetched.then(|| id.to_owned()));
                if let Some(time) = time.filter(|_| fetched || message == "update by push") {
                    note_first(
                        if fetched { &mut found.fetched_at } else { &mut found.pushed_at },
                        id,
                        time,
                    );
                }
            } else if makes_a_commit(message) {
                found.made_here.insert(id.to_owned());
                found
                    .made_in_worktree
                    .extend(time.filter(|_| is_head).map(|time| (id.to_owned(), time)));
            }
        }
        // Without a reflog, a commit that was pushed and fetched back looks like anyone's.
        if !found.head_is_logged {
            found.fetched_tips.clear();
        }
        Ok(found)
    }

    /// What was pushed before any fetch brought it was made here, even if its branch and worktree are gone.
    fn claim_pushed(&mut self, parents_first: &[Commit]) {
        for commit in parents_first.iter().rev() {
            let Some(&pushed) = self.pushed_at.get(&commit.id) else { continue };
            if self.fetched_at.get(&commit.id).is_none_or(|&fetched| fetched > pushed) {
                self.made_here.insert(commit.id.clone());
                commit
                    .parents
                    .iter()
                    .for_each(|parent| note_first(&mut self.pushed_at, parent, pushed));
            }
        }
    }
}

fn note_first(times: &mut HashMap<String, i64>, id: &str, time: i64) {
    let first = times.entry(id.to_owned()).or_insert(time);
    *first = time.min(*first);
}

/// Whether a reflog message tells of a new commit, not of a move to one that existed.
fn makes_a_commit(message: &str) -> bool {
    let (action, detail) = message.split_once(": ").unwrap_or((message, ""));
    let moves = ["checkout", "reset", "clone", "fetch", "branch", "Branch"];
    let steps = ["(start)", "(finish)", "(abort)", "(reset)"];
    let forwarded =
        !action.starts_with("commit") && detail.to_lowercase().starts_with("fast-forward");
    !(message.is_empty()
        || action == "initial pull"
        || forwarded
        || moves.iter().any(|verb| action.starts_with(verb))
        || steps.iter().any(|step| action.contains(step)))
}

/// A pull from a URL leaves no reflog of a remote, only this file. One from `.` fetched nothing.
fn last_fetch(git_dir: &Path) -> Vec<String> {
    let content = fs::read(git_dir.join("FETCH_HEAD")).unwrap_or_default();
    let content = text::decode(&content);
    let remote = content.lines().filter(|line| !line.ends_with(" of .") && !line.ends_with("\t."));
    remote
        .filter_map(|line| Oid::parse(line.split('\t').next()?))
        .map(|id| id.to_string())
        .collect()
}

/// The commits of a merge that is not concluded yet.
pub fn merging(repository: &Repository) -> Vec<String> {
    let content = fs::read_to_string(repository.git_dir.join("MERGE_HEAD")).unwrap_or_default();
    content.lines().filter_map(Oid::parse).map(|id| id.to_string()).collect()
}
