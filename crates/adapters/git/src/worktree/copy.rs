//! A copy of the worktree in which some files are as an earlier tree had them.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use donegate_domain::{Result, TreeId};
use donegate_ports::{Snapshots, Trees, Worktree};
use tempfile::TempDir;

use crate::{GitWorkspace, files, object, paths};

/// Other ignored folders hold build output, which a build of the older files must not overwrite.
const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", ".venv", "venv", "vendor", ".yarn"];

impl GitWorkspace {
    pub(crate) async fn copy_restoring(
        &self,
        source: &TreeId,
        restored: &[String],
        command: &[String],
    ) -> Result<TempDir> {
        let root = self.root();
        let mut builder = tempfile::Builder::new();
        builder.prefix(".donegate-");
        let beside = builder.tempdir_in(root.parent().unwrap_or(root));
        let copy = beside.or_else(|_| builder.tempdir()).map_err(files::unwritable(root))?;
        files::private_folder(copy.path()).map_err(files::unwritable(copy.path()))?;

        let restored: HashSet<&String> = restored.iter().collect();
        let mut earlier = self.list(source, "").await?;
        earlier.retain(|path| restored.contains(path));
        self.check_out(source, &earlier, copy.path()).await?;

        let mut current = self.list(&self.snapshot().await?, "").await?;
        current.retain(|path| !restored.contains(path));
        let mut ignored = self.ignored_to_link(command).await?;
        ignored
            .extend(self.litter_paths().await?.into_iter().filter(|path| !path.ends_with(".pyc")));
        ignored.retain(|path| !restored.contains(path));
        let place =
            |path: &String, how: fn(&Path, &Path) -> io::Result<()>| {
                let path = paths::to_system(&paths::from_text(path));
                let to = copy.path().join(&path);
                // Where the disk ignores letter case, a new `Review.sh` must not overwrite the restored `review.sh`.
                if to.symlink_metadata().is_ok() {
                    return Ok(());
                }
                fs::create_dir_all(to.parent().unwrap_or(copy.path()))
                    .and_then(|()| how(&root.join(&path), &to))
                    .or_else(|cause| {
                        if files::is_absent(&cause) || to.exists() { Ok(()) } else { Err(cause) }
                    })
                    .map_err(files::unwritable(&to))
            };
        current.iter().try_for_each(|path| place(path, duplicate))?;
        ignored.iter().try_for_each(|path| place(path, link))?;

        let pointer = [b"gitdir: ", &*paths::from_system(&self.repository.git_dir)].concat();
        fs::write(copy.path().join(".git"), pointer).map_err(files::unwritable(copy.path()))?;
        Ok(copy)
    }

    pub(crate) async fn check_out(
        &self,
        tree: &TreeId,
        files: &[String],
        folder: &Path,
    ) -> Result<()> {
        let work = self.scratch.work()?;
        let git = |line| self.git(line).map(|git| git.index(&work.path().join("index")));
        git("read-tree")?.arg(object::checked(tree)?).bytes().await?;
        let names = files.iter().flat_map(|path| [paths::from_text(path), vec![0]].concat());
        let check_out = git("checkout-index -z --stdin --prefix")?.arg(folder.join(""));
        check_out.stdin(names.collect::<Vec<u8>>()).bytes().await.map(drop)
    }

    async fn ignored_to_link(&self, command: &[String]) -> Result<Vec<String>> {
        let ignored =
            self.repository.git("ls-files -z --others --ignored --exclude-standard --directory");
        let is_wanted = |folder: &&str| {
            DEPENDENCY_FOLDERS.iter().any(|name| Path::new(folder).ends_with(name))
                || command.iter().any(|argument| argument.contains(&format!("{folder}/")))
        };
        let wanted = |path: String| match path.strip_suffix('/') {
            Some(folder) => Some(folder).filter(is_wanted).map(str::to_owned),
            None => Some(path).filter(|file| !file.ends_with(".pyc")),
        };
        Ok(object::records(&ignored.bytes().await?)
            .map(paths::to_text)
            .filter_map(wanted)
            .collect())
    }
}

/// A link to a file would lead Python and Node back to the worktree, since they look for imports beside its target.
fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    match fs::read_link(from) {
        Ok(target) => link(&target, to),
        // A submodule.
        Err(_) if from.is_dir() => link(from, to),
        Err(_) => fs::copy(from, to).map(drop),
    }
}

fn link(target: &Path, at: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, at);
    // Only an administrator, or anyone in Developer Mode, may make a symbolic link.
    #[cfg(windows)]
    return match target.is_dir() {
        true => {
            std::os::windows::fs::symlink_dir(target, at).or_else(|_| junction::create(target, at))
        }
        false => std::os::windows::fs::symlink_file(target, at)
            .or_else(|_| fs::copy(target, at).map(drop)),
    };
}
