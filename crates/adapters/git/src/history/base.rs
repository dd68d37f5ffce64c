//! Moving a task's starting tree past commits that are not its work.

use std::collections::{BTreeSet, HashSet};

use donegate_domain::task::Start;
use donegate_domain::{Result, TreeId};
use donegate_ports::{Commits, Snapshots};

use crate::history::provenance::{self, Arrivals, Commit};
use crate::{GitWorkspace, object};

/// The most fetched commits, on top of the task's own, that are taken out one by one. The rest stay in its work.
const MAX_REPLAYS: usize = 200;

/// All that a moved base depends on: the start, the commits checked out, and the stamp of the history.
pub type Situation = (Start, Vec<String>, String);

impl GitWorkspace {
    pub(crate) async fn moved_base(&self, start: &Start) -> Result<TreeId> {
        let head = self.head().await?;
        let merging = provenance::merging(&self.repository);
        let unmoved = head.commit == start.head && merging.is_empty();
        let Some(commit) = head.commit.filter(|_| !unmoved) else {
            return Ok(start.tree.clone());
        };
        let heads: Vec<String> = [commit.to_string()].into_iter().chain(merging).collect();
        let situation = (start.clone(), heads, super::new_commits::stamp(&self.repository));
        if let Some(base) = self.moved_bases.get(&situation) {
            return Ok(base);
        }
        let base = self.move_past_foreign(start, &situation.1, head.branch.as_deref()).await?;
        Ok(self.moved_bases.put(situation, base))
    }

    async fn move_past_foreign(
        &self,
        start: &Start,
        heads: &[String],
        branch: Option<&str>,
    ) -> Result<TreeId> {
        let arrivals = provenance::arrivals(&self.repository, start, heads).await?;
        let (footing, on_top) = footing(&arrivals, heads);
        let pinned = start.head.as_ref().map(object::checked).transpose()?;
        if on_top.is_empty() && footing.iter().all(|commit| Some(*commit) == pinned.as_deref()) {
            return Ok(start.tree.clone());
        }

        let pinned_tree = match &pinned {
            Some(pinned) => self.resolve(pinned, "tree").await?,
            None => Some(self.empty_tree().await?.to_string()),
        };
        // Once the pinned commit is pruned, nothing tells what was uncommitted at the pin.
        let Some(pinned_tree) = pinned_tree else { return Ok(start.tree.clone()) };
        let stands = |commit: &&str| {
            arrivals.foreign.contains(*commit)
                || start.known.iter().any(|tip| tip.as_str() == *commit)
        };
        let mut commits: Vec<&str> = footing.iter().copied().collect();
        if let Some(pinned) = &pinned
            && !(footing.iter().any(stands) && self.was_left(pinned, branch).await?)
        {
            // Dropping or rewriting commits is work, so the base keeps them.
            commits.insert(0, pinned);
        }

        let mut theirs = self.merge_all(&commits).await?.unwrap_or_else(|| pinned_tree.clone());
        for commit in on_top.into_iter().take(MAX_REPLAYS) {
            let parent = self.tree_of(&commit.parents[0]).await?;
            theirs = self.replay(parent.as_str(), &commit.tree, &theirs).await?;
        }
        // The task's own commits may have come back squashed by a server, looking like anyone's.
        let theirs = self.without_copies(&pinned_tree, theirs, &arrivals.maybe_copied).await?;
        let tree = object::checked(&start.tree)?;
        let moved = self.replay(&pinned_tree, &theirs, &tree).await?;
        let touched = self.paths_touched_by(&arrivals.left_behind).await?;
        let base = TreeId::new(self.restore(&moved, &tree, touched).await?);
        // Where nothing can be kept, the scratch copy serves this process.
        let _ = self.keep(&base).await;
        Ok(base)
    }

    /// Reverts these commits in `theirs`, which changes nothing where it holds no copy of them.
    async fn without_copies(
        &self,
        pinned: &str,
        mut theirs: String,
        own: &[Commit],
    ) -> Result<String> {
        let ids: Vec<String> = own.iter().map(|commit| commit.id.clone()).collect();
        let paths = self.paths_touched_by(&ids).await?;
        if self.look_up(pinned, &paths).await? == self.look_up(&theirs, &paths).await? {
            return Ok(theirs);
        }
        if own.len() > MAX_REPLAYS {
            return self.restore(&theirs, pinned, paths).await;
        }
        for commit in own {
            let parent = self.tree_of(&commit.parents[0]).await?;
            theirs = self.replay(&commit.tree, parent.as_str(), &theirs).await?;
        }
        Ok(theirs)
    }

    /// Whether HEAD switched away from a commit: it no longer holds it, and another branch does.
    async fn was_left(&self, commit: &str, branch: Option<&str>) -> Result<bool> {
        if self.is_ancestor(commit, "HEAD").await? {
            return Ok(false);
        }
        let holders =
            self.repository.git("for-each-ref --format=%(refname:lstrip=2) refs/heads --contains");
        Ok(holders.arg(commit).text().await?.lines().any(|holder| Some(holder) != branch))
    }

    /// The tree that holds all these commits. In a conflict the earlier one wins.
    async fn merge_all(&self, commits: &[&str]) -> Result<Option<String>> {
        if commits.is_empty() {
            return Ok(None);
        }
        let tips = self.repository.git("merge-base --independent").args(commits).text().await?;
        let mut tips = commits.iter().filter(|commit| tips.contains(**commit));
        let mut merged = tips.next().unwrap_or(&commits[0]).to_string();
        for tip in tips {
            merged = self.commit(&self.merge(&merged, tip).await?, &[&merged, tip])?;
        }
        Ok(Some(self.tree_of(&merged).await?.to_string()))
    }

    async fn paths_touched_by(&self, commits: &[String]) -> Result<Vec<Vec<u8>>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let git = self
            .repository
            .git("diff-tree --stdin -r -z --root --name-only --no-commit-id --no-renames");
        Ok(object::records(&git.lines(commits).bytes().await?).map(<[u8]>::to_vec).collect())
    }
}

/// The commits that the task's own stand on, and the foreign ones that stand on the task's own, parents first.
fn footing<'a>(
    arrivals: &'a Arrivals,
    heads: &'a [String],
) -> (BTreeSet<&'a str>, Vec<&'a Commit>) {
    let mut above_own: HashSet<&str> = HashSet::new();
    let mut footing = BTreeSet::new();
    let mut on_top = Vec::new();
    for commit in &arrivals.commits {
        let foreign = arrivals.foreign.contains(&commit.id);
        if foreign && !commit.parents.iter().any(|parent| above_own.contains(parent.as_str())) {
            continue;
        }
        above_own.insert(&commit.id);
        footing.extend(commit.parents.iter().map(String::as_str));
        if foreign && commit.parents.len() == 1 {
            on_top.push(commit);
        }
    }
    footing.extend(heads.iter().map(String::as_str));
    footing.retain(|commit| !above_own.contains(commit));
    (footing, on_top)
}
