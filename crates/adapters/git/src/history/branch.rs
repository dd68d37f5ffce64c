//! Revisions that people name, and where a branch's work began.

use donegate_domain::task::Start;
use donegate_domain::{CommitId, Error, Result, Timestamp, TreeId};
use donegate_ports::{BranchBase, Commits, Snapshots};

use crate::GitWorkspace;
use crate::object::Oid;
use crate::objects::reader::Ask;
use crate::repository::REMOTE_DEFAULTS;

pub const LOCAL_DEFAULTS: [&str; 3] = ["refs/heads/main", "refs/heads/master", "refs/heads/trunk"];
const MAX_MESSAGES: usize = 20;
const UNSHALLOW: &str =
    "run `git fetch --unshallow origin`; in GitHub Actions, check out with `fetch-depth: 0`";

impl GitWorkspace {
    /// The id of the `kind` of object that a revision leads to.
    pub(crate) async fn resolve(&self, revision: &str, kind: &str) -> Result<Option<String>> {
        if Oid::parse(revision.trim_end_matches('^')).is_some() {
            let mut found = self.objects(Ask::Info, &[format!("{revision}^{{{kind}}}")]).await?;
            return Ok(found.pop().flatten().map(|object| object.id.to_string()));
        }
        let parse = async |text: String| {
            self.git("rev-parse --quiet --verify --end-of-options")?.arg(text).answer().await
        };
        if revision.is_empty() || revision.starts_with('^') || revision.contains('\0') {
            return Ok(None);
        }
        // After a colon, a suffix would be read as part of a path or a search.
        let plain = if revision.contains(':') {
            parse(revision.into()).await?
        } else {
            Some(revision.into())
        };
        match plain {
            Some(plain) => parse(format!("{plain}^{{{kind}}}")).await,
            None => Ok(None),
        }
    }

    pub(crate) fn unknown_revision(&self, revision: &str) -> Error {
        let error = Error::usage(format!("`{revision}` is not a revision of this repository"));
        if self.is_shallow() {
            let branch = revision.trim_start_matches("refs/remotes/");
            let branch = branch.strip_prefix("origin/").unwrap_or(branch);
            let fetch =
                format!("git fetch --unshallow origin {branch}:refs/remotes/origin/{branch}");
            return error.next(format!(
                "this clone is shallow: run `{fetch}` and name origin/{branch}; in GitHub Actions, check out with `fetch-depth: 0`"
            ));
        }
        error.next("check its spelling with `git branch --all`, or `git fetch` it first")
    }

    pub(crate) async fn is_ancestor(&self, ancestor: &str, of: &str) -> Result<bool> {
        let git = self.repository.git("merge-base --is-ancestor");
        Ok(git.args([ancestor, of]).answer().await?.is_some())
    }

    pub(crate) async fn empty_tree(&self) -> Result<TreeId> {
        Ok(TreeId::new(self.git("mktree")?.text().await?))
    }

    pub(crate) async fn find_branch_base(
        &self,
        target: Option<&str>,
        at: Timestamp,
    ) -> Result<BranchBase> {
        let head = self.head().await?;
        let (base, policy, description) = match (target, &head.commit) {
            (Some(target), _) => {
                let tip = self.resolve(target, "commit").await?;
                let tip = tip.ok_or_else(|| self.unknown_revision(target))?;
                let base = self.merge_base(&tip).await?.ok_or_else(|| self.unrelated(target))?;
                (base, Some(self.tree_of(&tip).await?), format!("the merge base with {target}"))
            }
            (None, Some(commit)) => match self.default_base(commit).await? {
                Some((base, name)) if base != commit.as_str() => {
                    (base, None, format!("the merge base with {name}"))
                }
                _ => (commit.to_string(), None, "HEAD".to_owned()),
            },
            (None, None) => {
                let tree = self.empty_tree().await?;
                let start = Start { policy: tree.clone(), tree, at, ..Start::default() };
                let description = "the empty tree".to_owned();
                return Ok(BranchBase { start, description, ..BranchBase::default() });
            }
        };
        let tree = self.tree_of(&base).await?;
        let base = CommitId::new(base);
        let (first_commit, messages) = match head.commit.as_ref() == Some(&base) {
            true => (None, Vec::new()),
            false => self.commits_since(&base).await?,
        };
        if first_commit.is_none() {
            // HEAD may be amended and pruned. Where nothing can be kept, no task can be stored either.
            let _ = self.keep(&tree).await;
        }
        let policy = policy.unwrap_or_else(|| tree.clone());
        let start = Start { tree, policy, head: Some(base), at, known: Vec::new() };
        Ok(BranchBase { start, description, first_commit, messages })
    }

    async fn commits_since(&self, base: &CommitId) -> Result<(Option<CommitId>, Vec<String>)> {
        let range = [format!("{base}..HEAD"), "--".to_owned()];
        let ids = self.repository.git("rev-list --topo-order").args(&range).text();
        let log = format!(
            "rev-list --no-merges --reverse --no-commit-header --format=%B%x00 -{MAX_MESSAGES}"
        );
        let (ids, log) = tokio::try_join!(ids, self.repository.git(&log).args(&range).text())?;
        let messages = log.split('\0').map(str::trim).filter(|message| !message.is_empty());
        Ok((ids.lines().last().map(CommitId::new), messages.map(str::to_owned).collect()))
    }

    /// The merge base with the default branch, and that branch's name. None if HEAD is its tip.
    async fn default_base(&self, head: &CommitId) -> Result<Option<(String, String)>> {
        let names = [REMOTE_DEFAULTS, LOCAL_DEFAULTS].concat();
        let refs = self.repository.git("for-each-ref --format=%(refname):%(symref):%(objectname)");
        let refs = refs.args(&names).text().await?;
        let find = |wanted: &str| {
            let fields =
                refs.lines().find_map(|line| line.strip_prefix(wanted)?.strip_prefix(':'))?;
            let (target, tip) = fields.split_once(':')?;
            Some((if target.is_empty() { wanted } else { target }.to_owned(), tip))
        };
        let found = names.into_iter().find_map(find).filter(|(_, tip)| *tip != head.as_str());
        let Some((name, tip)) = found else { return Ok(None) };
        let short = name.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/");
        match self.merge_base(tip).await? {
            None if self.is_shallow() => Err(self.unrelated(short)),
            base => Ok(base.map(|base| (base, short.to_owned()))),
        }
    }

    async fn merge_base(&self, other: &str) -> Result<Option<String>> {
        self.repository.git("merge-base HEAD").arg(other).answer().await
    }

    fn unrelated(&self, target: &str) -> Error {
        if self.is_shallow() {
            let cause = format!("this clone is too shallow to hold the merge base with {target}");
            return Error::usage(cause).next(UNSHALLOW);
        }
        Error::usage(format!("HEAD has no history in common with {target}"))
            .next("name the branch that this work started from")
    }

    fn is_shallow(&self) -> bool {
        self.repository.common_dir.join("shallow").exists()
    }
}
