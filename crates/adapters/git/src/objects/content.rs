//! Reading, listing and searching the files of a tree.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use donegate_domain::{Result, TreeId};

use crate::cli::{failure, missing_object, unexpected};
use crate::object::{self, Object, Oid, TREE};
use crate::objects::large_files;
use crate::objects::reader::{Ask, Found};
use crate::snapshot::Disk;
use crate::{GitWorkspace, paths};

impl GitWorkspace {
    pub(crate) async fn read_paths(
        &self,
        tree: &TreeId,
        paths: &[String],
        max_bytes: usize,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        let paths: Vec<Vec<u8>> = paths.iter().map(|path| paths::from_text(path)).collect();
        let tree = self.with_submodules_of(object::checked(tree)?, &paths).await?;
        let found = self.look_up(&tree, &paths).await?;
        let blob = |path| found.get(path).filter(|file| file.mode != TREE && !file.is_gitlink());
        let ids = paths.iter().filter_map(blob).map(|blob| blob.id);
        let blobs = self.blobs(ids.collect(), max_bytes).await?;
        Ok(paths.iter().map(|path| blobs.get(&blob(path)?.id).cloned()).collect())
    }

    pub(crate) async fn list_folder(&self, tree: &TreeId, folder: &str) -> Result<Vec<String>> {
        let folder = paths::from_text(folder.trim_end_matches('/'));
        let mut tree = object::checked(tree)?;
        if folder.is_empty() {
            if let Some(files) = Disk::new(&self.repository.root, &self.scratch).files_of(&tree) {
                return Ok(files);
            }
        } else {
            match self.look_up(&tree, std::slice::from_ref(&folder)).await?.get(&folder) {
                Some(found) if found.mode == TREE => tree = found.id.to_string(),
                _ => return Ok(Vec::new()),
            }
        }
        let files =
            self.files_under(&tree).await?.into_iter().filter(|(_, file)| !file.is_gitlink());
        Ok(files.map(|(path, _)| paths::to_text(&paths::join(&folder, &path))).collect())
    }

    pub(crate) async fn search(
        &self,
        tree: &TreeId,
        words: &[String],
        globs: &[String],
    ) -> Result<Vec<String>> {
        let tree = object::checked(tree)?;
        let words: Vec<&String> =
            words.iter().filter(|word| !word.is_empty() && !word.contains(['\n', '\0'])).collect();
        if words.is_empty() {
            return Ok(Vec::new());
        }
        // With `-I`, a `-diff` attribute would hide a text file.
        let git =
            self.git("grep -l -z -F --text --no-color --no-textconv --no-recurse-submodules -f -")?;
        let git = git.args([&tree, "--"]).args(globs.iter().map(|glob| format!(":(glob){glob}")));
        let output = git.lines(words).output(&[0, 1]).await?;
        if output.stderr.text().contains("unable to read") {
            return Err(failure("grep", &output));
        }
        let found =
            object::records(&output.stdout.bytes).filter_map(|hit| hit.get(tree.len() + 1..));
        Ok(found.map(paths::to_text).collect())
    }

    /// What a tree or commit holds at each of these paths.
    pub(crate) async fn look_up(
        &self,
        tree: &str,
        paths: &[Vec<u8>],
    ) -> Result<HashMap<Vec<u8>, Object>> {
        let wanted: HashSet<&Vec<u8>> = paths.iter().collect();
        let above: HashSet<&[u8]> = paths.iter().flat_map(|path| paths::ancestors(path)).collect();
        let mut found = HashMap::new();
        let mut level = vec![(Vec::new(), format!("{tree}^{{tree}}"))];
        while !level.is_empty() {
            let (folders, names): (Vec<_>, Vec<_>) = level.drain(..).unzip();
            for (folder, tree) in folders.iter().zip(self.required(Ask::Contents, &names).await?) {
                let children = object::children(tree.id, &tree.content);
                for (name, child) in children.ok_or_else(|| unexpected("cat-file"))? {
                    let path = paths::join(folder, name);
                    if child.mode == TREE && above.contains(&path[..]) {
                        level.push((path.clone(), child.id.to_string()));
                    }
                    found.extend(wanted.contains(&path).then_some((path, child)));
                }
            }
        }
        Ok(found)
    }

    /// With submodules, which are not opened.
    pub(crate) async fn files_under(&self, tree: &str) -> Result<Vec<(Vec<u8>, Object)>> {
        let output = self.git("ls-tree -z -r")?.arg(tree).bytes().await?;
        let entry = |record| {
            let ([mode, _, id], path) = object::fields_and_path(record)?;
            Some((path.to_vec(), Object::parse(mode, id)?))
        };
        let entries: Option<_> = object::records(&output).map(entry).collect();
        entries.ok_or_else(|| unexpected("ls-tree"))
    }

    /// The content of those blobs that were copied and are no larger than `max_bytes`.
    pub(crate) async fn blobs(
        &self,
        ids: Vec<Oid>,
        max_bytes: usize,
    ) -> Result<HashMap<Oid, Vec<u8>>> {
        let sized = self.required(Ask::Info, &ids).await?.into_iter();
        let small: Vec<Oid> =
            sized.filter(|blob| blob.size <= max_bytes).map(|blob| blob.id).collect();
        let blobs = self.required(Ask::Contents, &small).await?.into_iter();
        let copied = blobs.filter(|blob| large_files::sample_in(blob.id, &blob.content).is_none());
        Ok(copied.map(|blob| (blob.id, blob.content)).collect())
    }

    /// Whether only the start of this blob was copied.
    pub(crate) async fn is_stand_in(&self, id: Oid) -> Result<bool> {
        let most = 2 * large_files::SAMPLE_BYTES;
        let is_small = self.required(Ask::Info, &[id]).await?.iter().all(|blob| blob.size <= most);
        Ok(is_small && self.blobs(vec![id], most).await?.is_empty())
    }

    pub(crate) async fn required(&self, ask: Ask, names: &[impl Display]) -> Result<Vec<Found>> {
        let answers = self.objects(ask, names).await?.into_iter().zip(names);
        answers.map(|(found, name)| found.ok_or_else(|| missing_object(name))).collect()
    }
}
