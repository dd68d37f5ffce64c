//! Where a repository's folders are, and what HEAD is, read without starting git.

use std::fs;
use std::path::{Path, PathBuf};

use donegate_domain::{CommitId, Error, Result};
pub use donegate_fs::real_path;
use donegate_ports::Head;

use crate::cli::Git;
use crate::object::Oid;
use crate::paths;

pub const REMOTE_DEFAULTS: [&str; 3] =
    ["refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"];

#[derive(Clone, Debug)]
pub struct Repository {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
}

impl Repository {
    pub fn discover(folder: &Path) -> Result<Self> {
        let real = real_path(folder).map_err(|cause| {
            Error::usage(format!("cannot open {}: {cause}", folder.display()))
                .next("run donegate in a folder that exists")
                .because(cause)
        })?;
        for root in real.ancestors() {
            if let Some(repository) = Self::at(root) {
                return Ok(repository);
            }
            if root.join(".git").is_file() {
                let cause = format!("{} points to no git repository", root.join(".git").display());
                return Err(
                    Error::usage(cause).next("run `git worktree repair` in the main worktree")
                );
            }
        }
        Err(Error::usage(format!("{} is not in a git repository", real.display()))
            .next("change to your project's folder, or run `git init` here"))
    }

    /// The repository whose root is exactly this folder.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.is_dir() { dot_git } else { follow(root, ".git", b"gitdir: ")? };
        let common_dir = follow(&git_dir, "commondir", b"").unwrap_or_else(|| git_dir.clone());
        let whole =
            git_dir.join("HEAD").symlink_metadata().is_ok() && common_dir.join("objects").is_dir();
        whole.then(|| Self { root: root.to_owned(), git_dir, common_dir })
    }

    pub fn nested(&self, path: &[u8]) -> Option<Self> {
        Self::at(&self.root.join(paths::to_system(path)))
    }

    pub fn is_sibling_of(&self, other: &Self) -> bool {
        self.common_dir == other.common_dir && self.git_dir != other.git_dir
    }

    /// For each linked worktree, git's folder for it, and where its `.git` file was when git last knew.
    pub fn linked(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> + use<> {
        crate::files::entries(&self.common_dir.join("worktrees")).filter_map(|entry| {
            let pointer = fs::read(entry.path().join("gitdir")).ok()?;
            Some((entry.path(), entry.path().join(paths::to_system(pointer.trim_ascii_end()))))
        })
    }

    pub fn index(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.git_dir.join("donegate")
    }

    pub fn shared_dir(&self) -> PathBuf {
        self.common_dir.join("donegate")
    }

    pub fn kept_objects(&self) -> PathBuf {
        self.shared_dir().join("kept/objects")
    }

    pub fn folder_name(&self) -> String {
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let common = name(&self.common_dir);
        if self.git_dir == self.common_dir {
            name(&self.root)
        } else if common.starts_with('.') {
            name(self.common_dir.parent().unwrap_or(&self.root))
        } else {
            common.trim_end_matches(".git").to_owned()
        }
    }

    pub fn git(&self, line: &str) -> Git {
        Git::new(&self.root, line)
    }

    pub async fn head(&self) -> Result<Head> {
        if let Some(head) = self.head_from_files() {
            return Ok(head);
        }
        let (commit, branch) = tokio::try_join!(
            self.git("rev-parse --quiet --verify HEAD").answer(),
            self.git("symbolic-ref --quiet HEAD").answer(),
        )?;
        let branch =
            branch.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
        Ok(Head { commit: commit.map(CommitId::new), branch })
    }

    /// None where only git can tell: before the first commit, with reftables, or through a chain of symbolic refs.
    fn head_from_files(&self) -> Option<Head> {
        let commit =
            |text: &str| Oid::parse(text.trim_end()).map(|id| CommitId::new(id.to_string()));
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let Some(name) = head.trim_end().strip_prefix("ref: ") else {
            return Some(Head { commit: Some(commit(&head)?), branch: None });
        };
        let branch = name.strip_prefix("refs/heads/")?.to_owned();
        Some(Head { commit: Some(commit(&self.read_ref(name)?)?), branch: Some(branch) })
    }

    /// What a ref's file holds, or else its line among the packed ones.
    fn read_ref(&self, name: &str) -> Option<String> {
        let loose = fs::read_to_string(self.common_dir.join(name));
        loose.map(|text| text.trim_end().to_owned()).ok().or_else(|| {
            let packed = fs::read_to_string(self.common_dir.join("packed-refs")).ok()?;
            let mut refs = packed.lines().filter_map(|line| line.split_once(' '));
            refs.find(|(_, packed)| *packed == name).map(|(id, _)| id.to_owned())
        })
    }

    /// The tip of the remote's default branch.
    pub async fn remote_default(&self) -> Result<Option<String>> {
        if self.common_dir.join("reftable").exists() {
            let tips = self.git("for-each-ref --count=1 --format=%(objectname)");
            return Ok(Some(tips.args(REMOTE_DEFAULTS).text().await?).filter(|tip| !tip.is_empty()));
        }
        let tip = |name| {
            let text = self.read_ref(name)?;
            let id = text.strip_prefix("ref: ").map_or(Some(text.clone()), |to| self.read_ref(to));
            id.filter(|id| Oid::parse(id).is_some())
        };
        Ok(REMOTE_DEFAULTS.into_iter().find_map(tip))
    }
}

/// Where a file such as `.git` or `commondir` points.
fn follow(folder: &Path, file: &str, prefix: &[u8]) -> Option<PathBuf> {
    let content = fs::read(folder.join(file)).ok()?;
    let target = content.strip_prefix(prefix)?.trim_ascii_end();
    real_path(&folder.join(paths::to_system(target))).ok()
}
