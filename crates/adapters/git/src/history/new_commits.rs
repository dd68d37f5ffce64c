//! Work that a turn may have left elsewhere than in the worktree: on a branch, in the stash, in another worktree.

use std::fs;
use std::path::{Path, PathBuf};

use donegate_domain::conversation::Bearings;
use donegate_domain::task::Start;
use donegate_domain::{CommitId, Result, TreeId};
use donegate_ports::{Commits, NewCommits};

use super::provenance::{self, Commit};
use crate::repository::Repository;
use crate::{GitWorkspace, jobs};

/// Of the branches that have moved since a pin, the newest this many are looked at.
const MAX_BRANCHES: usize = 16;

pub fn stamp(repository: &Repository) -> String {
    let stamp = |path: &Path| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let places = [repository.git_dir.join("logs/HEAD"), repository.common_dir.join("refs/heads")];
    format!("{:?}", places.map(|path| stamp(&path)))
}

pub fn other_worktrees(repository: &Repository) -> Vec<PathBuf> {
    // The work in a job's worktree is its own task's, and no conversation's.
    let linked = repository.linked().filter(|(git_dir, _)| !jobs::is_job(git_dir));
    let linked = linked.map(|(_, dot_git)| dot_git);
    let dot_gits =
        linked.chain([repository.common_dir.clone()]).filter(|dot_git| dot_git.ends_with(".git"));
    let roots = dot_gits.filter_map(|dot_git| crate::repository::real_path(dot_git.parent()?).ok());
    roots.filter(|root| *root != repository.root).collect()
}

pub fn bearings(repository: &Repository) -> Bearings {
    let last_push = |name: &str| {
        let log = fs::read(repository.common_dir.join("logs").join(name)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        log.lines().rfind(|line| line.ends_with("update by push")).unwrap_or_default().to_owned()
    };
    let head = fs::read_to_string(repository.common_dir.join("refs/remotes/origin/HEAD"))
        .unwrap_or_default();
    let defaults =
        crate::repository::REMOTE_DEFAULTS.into_iter().chain(head.trim().strip_prefix("ref: "));
    Bearings {
        last_push: defaults.map(last_push).collect(),
        history: stamp(repository),
        worktrees: other_worktrees(repository),
        tips: Vec::new(),
    }
}

impl GitWorkspace {
    pub(crate) async fn commits_made_since(&self, start: &Start) -> Result<Vec<NewCommits>> {
        let refs = self.repository.git("for-each-ref --sort=-creatordate");
        let refs = refs.args([
            "--format=%(objectname) %(refname:short) %(worktreepath)",
            "refs/heads",
            "refs/stash",
        ]);
        let refs = refs.text().await?;
        let moved = refs.lines().filter_map(|line| {
            let mut fields = line.splitn(3, ' ');
            let tip = CommitId::new(fields.next()?);
            let name = fields.next()?;
            let is_ours = fields
                .next()
                .is_none_or(|root| root.is_empty() || Path::new(root) == self.repository.root);
            (is_ours && !start.known.contains(&tip)).then_some((tip, name))
        });
        let mut found = Vec::new();
        for (tip, name) in moved.take(MAX_BRANCHES) {
            let own = self.own_commits(start, tip.as_str()).await?;
            let Some(last) = own.last().filter(|last| last.id == tip.as_str()) else { continue };
            // A stash is one change, though git writes it as several commits.
            let first = if name == "stash" { last } else { &own[0] };
            let base = match first.parents.first() {
                Some(parent) => self.tree_of(parent).await?,
                None => self.empty_tree().await?,
            };
            found.push(NewCommits { name: name.into(), base, tree: TreeId::new(&last.tree), tip });
        }
        Ok(found)
    }

    /// The commits up to `tip` that were made here since the start, parents first.
    pub(crate) async fn own_commits(&self, start: &Start, tip: &str) -> Result<Vec<Commit>> {
        let mut arrivals = provenance::arrivals(&self.repository, start, &[tip.to_owned()]).await?;
        arrivals.commits.retain(|commit| !arrivals.foreign.contains(&commit.id));
        Ok(arrivals.commits)
    }
}
