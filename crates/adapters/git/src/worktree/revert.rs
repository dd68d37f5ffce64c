//! Taking work out of the worktree at a person's request, with a way back that needs only git.

use std::fs;

use donegate_domain::{Error, Result, TreeId, text};
use donegate_ports::{Trees, Worktree};

use crate::object::TREE;
use crate::{GitWorkspace, files, object, paths};

impl GitWorkspace {
    pub(crate) async fn revert(
        &self,
        source: &TreeId,
        reverted: &[String],
        way_back: &str,
    ) -> Result<()> {
        let uncopied = self.committed_large_files(source, reverted).await?;
        // The reference is written first, so that nothing is lost if restoring fails halfway.
        let saved = self.save(reverted).await?;
        self.commit_as(way_back, &saved, None).await?;
        let mut restored = Vec::new();
        for (path, id) in reverted.iter().zip(self.ids(source, reverted).await?) {
            let file = paths::inside(self.root(), path)?;
            donegate_fs::if_present(fs::remove_file(&file)).map_err(files::unwritable(&file))?;
            restored.extend(id.map(|_| path.clone()));
        }
        self.check_out(source, &restored, self.root()).await?;
        if !uncopied.is_empty() {
            let work = self.scratch.work()?;
            let git = |line| self.repository.git(line).index(&work.path().join("index"));
            git("update-index -z --index-info").stdin(uncopied).bytes().await?;
            git("checkout-index --all --force").bytes().await?;
        }
        let parent = self.commit_as(way_back, &self.save(reverted).await?, None).await?;
        self.commit_as(way_back, &saved, Some(&parent)).await.map(drop)
    }

    /// The index lines of those files of which `source` has only a stand-in. The repository itself must have each.
    async fn committed_large_files(&self, source: &TreeId, wanted: &[String]) -> Result<Vec<u8>> {
        let wanted: Vec<Vec<u8>> = wanted.iter().map(|path| paths::from_text(path)).collect();
        let mut files = self.look_up(&object::checked(source)?, &wanted).await?;
        files.retain(|_, file| file.mode != TREE && !file.is_gitlink());
        let mut lines = Vec::new();
        let mut lost = Vec::new();
        for (path, file) in files {
            if !self.is_stand_in(file.id).await? {
                continue;
            }
            match self.repository.git("cat-file -e").arg(file.id.to_string()).answer().await? {
                Some(_) => file.write_line(&path, &mut lines),
                None => lost.push(paths::to_text(&path)),
            }
        }
        if lost.is_empty() {
            return Ok(lines);
        }
        lost.sort();
        let lost = text::list(lost, 5);
        Err(Error::refused(format!(
            "nothing was reverted: {lost} was too large to copy and never committed, so the gate cannot restore it"
        ))
        .next("put the earlier file back yourself and revert again, or take the work as it is with `--keep`"))
    }

    /// A tree of only these files, among the repository's own objects.
    async fn save(&self, saved: &[String]) -> Result<String> {
        let work = self.scratch.work()?;
        let git = |line| self.repository.git(line).index(&work.path().join("index"));
        let names = saved.iter().flat_map(|path| [paths::from_text(path), vec![0]].concat());
        git("update-index --add --remove -z --stdin")
            .stdin(names.collect::<Vec<u8>>())
            .bytes()
            .await?;
        git("write-tree").text().await
    }

    async fn commit_as(&self, reference: &str, tree: &str, parent: Option<&str>) -> Result<String> {
        let git = self.repository.git("commit-tree --no-gpg-sign -m Reverted");
        let git = git.settings(&["user.name=donegate", "user.email=donegate@localhost"]);
        let parents = parent.into_iter().flat_map(|parent| ["-p", parent]);
        let commit = git.args(parents).arg(object::checked(&TreeId::new(tree))?).text().await?;
        self.repository
            .git("update-ref --create-reflog")
            .args([reference, &commit])
            .bytes()
            .await?;
        Ok(commit)
    }
}
