//! Committing a worktree's files as its user would, with their hooks and signature.

use donegate_domain::{CommitId, Error, Result, text};
use donegate_fs::Kind;

use crate::cli::Git;
use crate::{GitWorkspace, files, jobs, paths};

const SHOWN_OUTPUT: usize = 4_000;

impl GitWorkspace {
    pub(crate) async fn commit_except(
        &self,
        message: &str,
        except: &[String],
    ) -> Result<Option<CommitId>> {
        self.stage_except(except).await?;
        // With paths, a commit also leaves out what the user has staged in the others.
        let dry_run = self.git_except("commit --dry-run", except)?.output(&[0, 1]).await?;
        if !dry_run.success() {
            return Ok(None);
        }
        let commit = self.git_except("commit --quiet --cleanup=whitespace", except)?;
        // Git's own failures have another code.
        let committed = commit.arg(format!("--message={message}")).output(&[0, 1]).await?;
        if !committed.success() {
            return Err(Error::refused(text::shorten(
                committed.stderr.text().trim(),
                SHOWN_OUTPUT,
            )));
        }
        Ok(self.repository.head().await?.commit)
    }

    /// Stages all but these paths and litter.
    pub(crate) async fn stage_except(&self, except: &[String]) -> Result<()> {
        let left_out = [except, &self.litter_paths().await?].concat();
        self.git_except("add --all --sparse", &left_out)?.bytes().await.map(drop)
    }

    fn git_except(&self, line: &str, left_out: &[String]) -> Result<Git> {
        let git = jobs::changing(&self.repository, line)?;
        if left_out.is_empty() {
            return Ok(git);
        }
        let exclusion =
            |path: &String| [b":(exclude,literal)", &*paths::from_text(path), b"\0"].concat();
        let pathspecs: Vec<u8> = left_out.iter().flat_map(exclusion).collect();
        // Not on stdin: if we were killed before writing them, git would read no path, and so take every file.
        let file = self.state_dir().join("pathspecs");
        donegate_fs::replace(&file, &[b".\0", &*pathspecs].concat(), Kind::Cache)
            .map_err(files::unwritable(&file))?;
        Ok(git.args(["--pathspec-file-nul", "--pathspec-from-file"]).arg(file))
    }
}
