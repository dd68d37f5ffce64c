//! A job's worktree, and the reference that holds its work while it has none.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use donegate_domain::job::JobName;
use donegate_domain::{CommitId, Error, Result, ignored};
use donegate_fs::{Kind, Lock, LockMode, if_present};
use donegate_ports::{Checkouts, Work, Worktree};

use super::{BUSY_FILE, GitJobs, HOME_FILE, changing, shared_file};
use crate::cli::{Git, failure};
use crate::repository::Repository;
use crate::{GitWorkspace, files, object, paths};

/// In git's folder for the worktree. While it is there, the files are the job's work, on the commit that it names.
const BASE_FILE: &str = "donegate/base";
/// Beside it, all that the worktree had and git did not track once it was set up.
const AFTER_SETUP_FILE: &str = "donegate/after-setup";
const LONGEST_SETTLING: Duration = Duration::from_secs(60);
const NO_HOOKS: &[&str] =
    &["core.hooksPath=/dev/null", "core.fsmonitor=false", "rerere.enabled=false"];

impl GitJobs {
    /// Beside the home worktree, paths that lead out of the project still hold, and no tool takes one for part of the other.
    fn parent(&self) -> &Path {
        self.parent.get_or_init(|| {
            let root = self.home.root();
            let beside = root.parent().filter(|parent| tempfile::tempfile_in(parent).is_ok());
            beside.map(Path::to_owned).unwrap_or_else(|| {
                let cache = std::env::home_dir().unwrap_or_default().join(".cache/donegate");
                cache.join(self.home.id().unwrap_or_default().as_str())
            })
        })
    }

    fn prefix(&self) -> String {
        format!("{}.donegate-", self.home.root().file_name().unwrap_or_default().to_string_lossy())
    }

    /// The job whose worktree has its `.git` file here.
    fn job_at(&self, dot_git: &Path) -> Option<JobName> {
        JobName::parse(dot_git.parent()?.file_name()?.to_str()?.strip_prefix(&self.prefix())?)
    }

    fn repository(&self, job: &JobName) -> Option<Repository> {
        Repository::at(&self.folder(job)).filter(|found| found.is_sibling_of(&self.home.repository))
    }

    /// The job's worktree, cleared of what an agent that was killed in the middle of a git command leaves.
    fn workspace(&self, job: &JobName) -> Result<GitWorkspace> {
        let folder = self.folder(job);
        let repository = self.repository(job).ok_or_else(|| {
            Error::unavailable(format!("{} is no longer a git worktree", folder.display()))
                .next("copy any work out of that folder, delete it, and run again")
        })?;
        for name in ["index.lock", "HEAD.lock", "MERGE_HEAD"] {
            let file = repository.git_dir.join(name);
            if_present(fs::remove_file(&file)).map_err(files::unwritable(&file))?;
        }
        let mut workspace = GitWorkspace::discover(&folder)?;
        workspace.litter.reader = self.home.litter.reader.clone();
        Ok(workspace)
    }

    fn git(&self, job: &JobName, line: &str) -> Result<Git> {
        Ok(changing(&self.workspace(job)?.repository, line)?.settings(NO_HOOKS))
    }

    fn write(&self, job: &JobName, name: &str, content: &[u8]) -> Result<()> {
        let file = self.workspace(job)?.repository.git_dir.join(name);
        let written = donegate_fs::replace(&file, content, Kind::Cache);
        written.map(drop).map_err(files::unwritable(&file))
    }

    /// The untracked paths, ignored ones too, with a whole folder as one.
    async fn others(&self, job: &JobName) -> Result<Vec<u8>> {
        self.git(job, "ls-files -z --others --directory --no-empty-directory")?.bytes().await
    }

    /// A nested repository goes with the worktree, and with it any commit that was not pushed.
    async fn require_nested_commits_pushed(
        &self,
        repository: &Repository,
        work: &Work,
    ) -> Result<()> {
        let commits = [object::checked(&work.base)?, object::checked(&work.commit)?];
        for delta in self.home.deltas(&commits).await? {
            let Some(link) = delta.after.filter(|after| after.mode == object::GITLINK) else {
                continue;
            };
            let Some(nested) = repository.nested(&delta.path) else { continue };
            let holders = nested.git("for-each-ref --count=1 refs/remotes --contains");
            if holders.arg(link.id.to_string()).answer().await?.is_none_or(|found| found.is_empty())
            {
                let path = paths::to_text(&delta.path);
                return Err(Error::refused(format!(
                    "{path} is a repository of its own, at a commit that has not been pushed"
                )));
            }
        }
        Ok(())
    }

    async fn head(&self, job: &JobName) -> Result<CommitId> {
        Ok(self.workspace(job)?.repository.head().await?.commit.unwrap_or_default())
    }
}

#[async_trait]
impl Checkouts for GitJobs {
    fn folder(&self, job: &JobName) -> PathBuf {
        self.parent().join(format!("{}{job}", self.prefix()))
    }

    fn list(&self) -> Vec<JobName> {
        let known = self.home.repository.linked().map(|(_, dot_git)| dot_git);
        let jobs: BTreeSet<JobName> = known.filter_map(|dot_git| self.job_at(&dot_git)).collect();
        jobs.into_iter().collect()
    }

    async fn settle(&self) -> Result<()> {
        let path = shared_file(&self.home.repository, BUSY_FILE)?;
        match tokio::time::timeout(LONGEST_SETTLING, Lock::take(&path, LockMode::Exclusive)).await {
            Ok(lock) => lock.map(drop).map_err(files::unwritable(&path)),
            Err(_) => Err(Error::unavailable("a git command of an earlier run is still running")
                .next("wait for it or end it, then run again")),
        }
    }

    async fn make(&self, job: &JobName, commit: &CommitId) -> Result<()> {
        self.remove(job).await?;
        let add = "worktree add --quiet --detach --no-checkout";
        let turn = self.take_turn().await?;
        let add = changing(&self.home.repository, add)?.settings(NO_HOOKS);
        add.arg(self.folder(job)).arg(object::checked(commit)?).bytes().await?;
        drop(turn);
        self.write(job, HOME_FILE, &paths::from_system(self.home.root()))?;
        self.write(job, "donegate/id", job.worktree(&self.home.id()?).as_str().as_bytes())?;
        self.git(job, "reset --quiet --hard --no-recurse-submodules")?.bytes().await.map(drop)
    }

    async fn leave_out_untracked(&self, job: &JobName) -> Result<()> {
        self.write(job, AFTER_SETUP_FILE, &self.others(job).await?)?;
        self.workspace(job)?.take_untracked_for_litter().await
    }

    async fn has_new_ignored_files(&self, job: &JobName) -> Result<bool> {
        let workspace = self.workspace(job)?;
        let earlier =
            fs::read(workspace.repository.git_dir.join(AFTER_SETUP_FILE)).unwrap_or_default();
        let earlier: BTreeSet<&[u8]> = object::records(&earlier).collect();
        let others = self.others(job).await?;
        let rules = workspace.litter.rules();
        let is_of_a_tool = |path: &[u8]| {
            let Some(folder) = path.strip_suffix(b"/") else { return rules.cover(path) };
            let folder = workspace.root().join(paths::to_system(folder));
            let file_in_it = format!("{}/file", folder.file_name().unwrap_or_default().display());
            ignored::is_dependency(&file_in_it)
                || ignored::is_build_output(&file_in_it)
                || ignored::FOREIGN_FOLDER_MARKS.iter().any(|mark| folder.join(mark).exists())
        };
        Ok(object::records(&others).any(|path| !earlier.contains(path) && !is_of_a_tool(path)))
    }

    async fn switch(&self, job: &JobName, commit: &CommitId) -> Result<()> {
        let switch = self.git(job, "checkout --quiet --force --detach --no-recurse-submodules")?;
        switch.arg(object::checked(commit)?).bytes().await.map(drop)
    }

    async fn rebase(
        &self,
        job: &JobName,
        work: &Work,
        onto: &CommitId,
    ) -> Result<(Work, Vec<String>)> {
        self.switch(job, onto).await?;
        let mut conflicts = Vec::new();
        if work.commit != work.base {
            let pick = self.git(job, "cherry-pick --keep-redundant-commits --cleanup=verbatim")?;
            let picked = pick.arg(object::checked(&work.commit)?).output(&[0, 1]).await?;
            if !picked.success() {
                let unmerged = self.git(job, "diff-files -z --name-only --diff-filter=U")?;
                conflicts.extend(object::records(&unmerged.bytes().await?).map(paths::to_text));
                if conflicts.is_empty() {
                    return Err(failure("cherry-pick", &picked));
                }
                let commit = "commit --quiet --all --no-edit --no-gpg-sign --allow-empty";
                self.git(job, commit)?.bytes().await?;
            }
        }
        Ok((Work { base: onto.clone(), commit: self.head(job).await? }, conflicts))
    }

    async fn begin_work(&self, job: &JobName, base: &CommitId) -> Result<()> {
        let head = self.workspace(job)?.repository.head().await?;
        if head.branch.is_some() || head.commit.as_ref() != Some(base) {
            let detach = self.git(job, "update-ref --no-deref -m reset HEAD")?;
            detach.arg(object::checked(base)?).bytes().await?;
        }
        self.write(job, BASE_FILE, base.as_str().as_bytes())
    }

    fn base(&self, job: &JobName) -> Option<CommitId> {
        fs::read_to_string(self.repository(job)?.git_dir.join(BASE_FILE)).ok().map(CommitId::new)
    }

    async fn commit_files(&self, job: &JobName, base: &CommitId) -> Result<Work> {
        let workspace = self.workspace(job)?;
        workspace.stage_except(&[]).await?;
        let tree = self.git(job, "write-tree")?.text().await?;
        let parent = object::checked(base)?;
        if workspace.resolve(&parent, "tree").await?.as_ref() == Some(&tree) {
            return Ok(Work { base: base.clone(), commit: base.clone() });
        }
        let commit = self.git(job, "commit-tree --no-gpg-sign")?;
        let commit = commit.settings(&["user.name=donegate", "user.email=donegate@localhost"]);
        let commit = commit.args(["-m", "Unfinished work", "-p", &parent, &tree]).text().await?;
        Ok(Work { base: base.clone(), commit: CommitId::new(commit) })
    }

    async fn save(&self, job: &JobName, work: &Work) -> Result<()> {
        let repository = self.repository(job);
        if let Some(repository) = &repository {
            self.require_nested_commits_pushed(repository, work).await?;
        }
        let reference = format!("refs/{}", job.saved_work());
        let update = changing(&self.home.repository, "update-ref")?.settings(NO_HOOKS);
        let update = match work.commit == work.base {
            true => update.args(["-d", &reference]),
            false => update.args([reference, object::checked(&work.commit)?]),
        };
        update.bytes().await?;
        let Some(repository) = repository else { return Ok(()) };
        let file = repository.git_dir.join(BASE_FILE);
        if_present(fs::remove_file(&file)).map(drop).map_err(files::unwritable(&file))
    }

    async fn saved(&self, job: &JobName) -> Result<Option<Work>> {
        let git = self.home.repository.git("for-each-ref --format=%(parent):%(objectname)");
        let found = git.arg(format!("refs/{}", job.saved_work())).text().await?;
        let work =
            |(base, commit)| Work { base: CommitId::new(base), commit: CommitId::new(commit) };
        Ok(found.split_once(':').map(work))
    }

    async fn remove(&self, job: &JobName) -> Result<()> {
        let linked = self.home.repository.linked();
        let ours = linked.filter(|(_, dot_git)| self.job_at(dot_git).as_ref() == Some(job));
        let git_dirs: Vec<PathBuf> = ours.map(|(git_dir, _)| git_dir).collect();
        if self.folder(job).exists() && git_dirs.iter().any(|one| one.join(BASE_FILE).exists()) {
            // An agent may have replaced `.git`, and then its work could not be saved.
            self.workspace(job)?;
        }
        // Git's record goes last, so that what a kill leaves is still listed.
        remove_folder(&self.folder(job)).await?;
        for git_dir in git_dirs {
            let _turn = self.take_turn().await?;
            // Moved in one step, since other git commands fail on a half-deleted record.
            let aside = shared_file(&self.home.repository, "removed-worktree")?;
            remove_folder(&aside).await?;
            fs::rename(&git_dir, &aside).map_err(files::unwritable(&git_dir))?;
            remove_folder(&aside).await?;
        }
        Ok(())
    }
}

/// Off the runtime's thread, since installed dependencies take seconds to delete.
async fn remove_folder(folder: &Path) -> Result<()> {
    if_present(tokio::fs::remove_dir_all(folder).await).map(drop).map_err(files::unwritable(folder))
}
