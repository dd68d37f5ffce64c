//! Making trees from other trees, in the scratch folder.

use std::collections::HashMap;

use donegate_domain::Result;

use crate::GitWorkspace;
use crate::cli::unexpected;
use crate::object::{self, Object, Oid, TREE};
use crate::objects::loose;
use crate::objects::reader::Ask;

/// A path and what to put there; nothing removes it.
pub type Graft = (Vec<u8>, Option<Object>);

impl GitWorkspace {
    pub(crate) async fn graft(&self, tree: &str, grafts: &[Graft]) -> Result<String> {
        if grafts.is_empty() {
            return Ok(tree.to_owned());
        }
        let grafts = grafts.iter().map(|(path, object)| (path.as_slice(), *object)).collect();
        let body = self.grafted_body(Some(format!("{tree}^{{tree}}")), grafts).await?;
        Ok(self.write_tree(&body, tree.len() == 64)?.to_string())
    }

    /// Only the folders on the way to a graft are read and written. A folder that ends up empty is left out.
    async fn grafted_body(
        &self,
        tree: Option<String>,
        grafts: Vec<(&[u8], Option<Object>)>,
    ) -> Result<Vec<u8>> {
        let found = self.required(Ask::Contents, tree.as_slice()).await?;
        let children =
            found.first().map_or(Some(Vec::new()), |tree| object::children(tree.id, &tree.content));
        let mut children: HashMap<&[u8], Object> =
            children.ok_or_else(|| unexpected("cat-file"))?.into_iter().collect();
        let mut below: HashMap<&[u8], Vec<_>> = HashMap::new();
        let mut additions = Vec::new();
        for (mut path, object) in grafts {
            if let Some(folder) = object::cut(&mut path, b'/') {
                below.entry(folder).or_default().push((path, object));
                continue;
            }
            if children.get(path).is_some_and(|child| child.mode != TREE) {
                children.remove(path);
            }
            additions.extend(object.map(|object| (path, object)));
        }
        for (name, grafts) in below {
            let folder =
                children.get(name).filter(|child| child.mode == TREE).map(|child| child.id);
            let known = folder.or(grafts.iter().find_map(|(_, object)| Some(object.as_ref()?.id)));
            let Some(known) = known else { continue };
            let body = Box::pin(self.grafted_body(folder.map(|id| id.to_string()), grafts)).await?;
            if !body.is_empty() {
                let id = self.write_tree(&body, matches!(known, Oid::Sha256(_)))?;
                children.insert(name, Object { mode: TREE, id });
            } else if folder.is_some() {
                children.remove(name);
            }
        }
        children.extend(additions);
        let mut children: Vec<_> = children.into_iter().collect();
        // Git sorts a folder as if its name ended in a slash.
        children.sort_by_cached_key(|(name, child)| {
            [*name, if child.mode == TREE { b"/" } else { b"" }].concat()
        });
        let mut body = Vec::new();
        children.iter().for_each(|(name, child)| child.write_entry(name, &mut body));
        Ok(body)
    }

    fn write_tree(&self, body: &[u8], sha256: bool) -> Result<Oid> {
        let id = Oid::of("tree", body, sha256);
        loose::write(&self.scratch.objects()?, id, "tree", body).map(|_| id)
    }

    /// `tree`, with these paths as they are in `source`.
    pub(crate) async fn restore(
        &self,
        tree: &str,
        source: &str,
        paths: Vec<Vec<u8>>,
    ) -> Result<String> {
        if paths.is_empty() {
            return Ok(tree.to_owned());
        }
        let found = self.look_up(source, &paths).await?;
        let grafts = paths
            .iter()
            .map(|path| (path.clone(), found.get(path).copied().filter(|file| file.mode != TREE)));
        self.graft(tree, &grafts.collect::<Vec<_>>()).await
    }

    /// The tree of a merge of two commits. A file in conflict stays as `ours` has it.
    pub(crate) async fn merge(&self, ours: &str, theirs: &str) -> Result<String> {
        let git = self.git(
            "merge-tree --write-tree -z --name-only --no-messages --allow-unrelated-histories",
        )?;
        let output = git.args([ours, theirs]).output(&[0, 1]).await?;
        let mut records = object::records(&output.stdout.bytes);
        let tree = records.next().and_then(Oid::parse).ok_or_else(|| unexpected("merge-tree"))?;
        let conflicts = records.map(<[u8]>::to_vec).collect();
        self.restore(&tree.to_string(), ours, conflicts).await
    }

    /// Applies the change between two trees to `onto`. A file in conflict stays as it is in `onto`.
    pub(crate) async fn replay(&self, from: &str, to: &str, onto: &str) -> Result<String> {
        if from == to || from == onto {
            return Ok(if from == to { onto } else { to }.to_owned());
        }
        // Git 2.39 merges only commits.
        let base = self.commit(from, &[])?;
        self.merge(&self.commit(onto, &[&base])?, &self.commit(to, &[&base])?).await
    }

    /// The same tree and parents always give the same commit, so asking again stores nothing more.
    pub(crate) fn commit(&self, tree: &str, parents: &[&str]) -> Result<String> {
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let who = "donegate <donegate@localhost> 4000000000 +0000";
        let commit = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\nbase\n");
        let id = Oid::of("commit", commit.as_bytes(), tree.len() == 64);
        loose::write(&self.scratch.objects()?, id, "commit", commit.as_bytes())?;
        Ok(id.to_string())
    }
}
