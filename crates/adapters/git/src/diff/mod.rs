//! The change between two trees, as a list of files and as text.

mod submodules;

use std::fs;

use donegate_domain::{Error, Result, TreeId, text};
use donegate_ports::{ChangedFile, FilePatch};

use crate::cli::{Git, unexpected};
use crate::object::{self, Object};
use crate::objects::large_files::{self, MAX_TEXT_BYTES, SAMPLE_BYTES, as_text};
use crate::{GitWorkspace, files, paths};

const MAX_PATCH_BYTES: usize = 128 << 20;
/// Files that git calls binary are read this many at a time, which bounds memory.
const FILES_AT_ONCE: usize = 16;
const PATCH_OPTIONS: &str =
    "--patch --unified=3 --no-color --no-ext-diff --no-textconv --src-prefix=a/ --dst-prefix=b/";

#[derive(Clone, Debug)]
pub struct Delta {
    pub path: Vec<u8>,
    pub old_path: Option<Vec<u8>>,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

impl GitWorkspace {
    pub(crate) async fn changed_files(
        &self,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<Vec<ChangedFile>> {
        let (_, deltas) = self.compare(from, to).await?;
        let id = |side: Option<Object>| side.map(|object| object.id.to_string());
        let file = |delta: Delta| ChangedFile {
            path: paths::to_text(&delta.path),
            old_path: delta.old_path.as_deref().map(paths::to_text),
            before: id(delta.before),
            after: id(delta.after),
        };
        let mut files: Vec<ChangedFile> = deltas.into_iter().map(file).collect();
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    pub(crate) async fn file_patches(&self, from: &TreeId, to: &TreeId) -> Result<Vec<FilePatch>> {
        let (trees, deltas) = self.compare(from, to).await?;
        if deltas.is_empty() {
            return Ok(Vec::new());
        }
        let output =
            self.diff_tree(PATCH_OPTIONS, &trees)?.cap(MAX_PATCH_BYTES).output(&[0]).await?;
        if output.stdout.is_cut() {
            return Err(too_large("the change", MAX_PATCH_BYTES));
        }
        let sections = sections(&output.stdout.bytes);
        if sections.len() != deltas.len() {
            return Err(unexpected("diff-tree"));
        }
        let mut patches = Vec::new();
        let mut hidden = Vec::new();
        for (number, (delta, section)) in deltas.iter().zip(sections).enumerate() {
            let mut patch = text::decode(section).into_owned();
            let called_binary = patch.lines().any(|line| line.starts_with("Binary files "));
            let binary = called_binary || section.contains(&0);
            if binary {
                let is_header =
                    |line: &&str| !line.starts_with("Binary files ") && !line.starts_with("--- ");
                patch = patch.split_inclusive('\n').take_while(is_header).collect();
                hidden.push((number, delta));
            }
            patches.push(FilePatch {
                path: paths::to_text(&delta.path),
                patch,
                binary,
                withheld: false,
            });
        }
        for batch in hidden.chunks(FILES_AT_ONCE) {
            self.reveal_text(batch, &mut patches).await?;
        }
        for file in patches.iter_mut().filter(|file| file.binary) {
            file.patch.push_str("Binary files differ\n");
        }
        patches.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(patches)
    }

    /// The trees as compared, which is with their submodules opened, and how they differ.
    async fn compare(&self, from: &TreeId, to: &TreeId) -> Result<([String; 2], Vec<Delta>)> {
        let mut trees = [object::checked(from)?, object::checked(to)?];
        while trees[0] != trees[1] {
            let deltas = self.deltas(&trees).await?;
            match self.open_submodules(&trees, &deltas).await? {
                Some(opened) if opened != trees => trees = opened,
                _ => return Ok((trees, deltas)),
            }
        }
        Ok((trees, Vec::new()))
    }

    pub(crate) async fn deltas(&self, trees: &[String; 2]) -> Result<Vec<Delta>> {
        if trees[0] == trees[1] {
            return Ok(Vec::new());
        }
        if let Some(deltas) = self.comparisons.get(trees) {
            return Ok(deltas);
        }
        let output = self.diff_tree("--raw -z --no-abbrev", trees)?.bytes().await?;
        let deltas = parse_raw(&output).ok_or_else(|| unexpected("diff-tree"))?;
        Ok(self.comparisons.put(trees.clone(), deltas))
    }

    fn diff_tree(&self, options: &str, trees: &[String; 2]) -> Result<Git> {
        let line =
            format!("diff-tree -r -M -l1000 --ignore-submodules=none --submodule=short {options}");
        let git = self.git(&line)?.settings(&["diff.suppressBlankEmpty=false"]);
        // Git would load the whole index only to look for attributes.
        Ok(git.index(&self.state_dir().join("no-index")).args(trees).arg("--"))
    }

    /// Git calls text binary for an attribute, for UTF-16, or for one NUL in a comment. Such files get their lines.
    async fn reveal_text(
        &self,
        batch: &[(usize, &Delta)],
        patches: &mut [FilePatch],
    ) -> Result<()> {
        let blob = |side: Option<Object>| {
            side.filter(|object| !object.is_gitlink()).map(|object| object.id)
        };
        let ids = batch.iter().flat_map(|(_, delta)| [delta.before, delta.after]).filter_map(blob);
        let blobs = self.blobs(ids.collect(), MAX_TEXT_BYTES).await?;
        for (number, delta) in batch {
            let file = &mut patches[*number];
            if let Some(id) = blob(delta.after).filter(|id| !blobs.contains_key(id)) {
                let git = self.git("cat-file blob")?.arg(id.to_string());
                let start = git.cap(2 * SAMPLE_BYTES).bytes().await?;
                if as_text(&delta.path, large_files::sample_in(id, &start).unwrap_or(&start))
                    .is_some()
                {
                    return Err(too_large(&file.path, MAX_TEXT_BYTES));
                }
            }
            let content = |side| blob(side).and_then(|id| as_text(&delta.path, blobs.get(&id)?));
            let before = content(delta.before);
            let after = content(delta.after);
            if after.is_none() && (delta.after.is_some() || before.is_none()) {
                continue;
            }
            let name = |side: Option<Object>, prefix: &str, path: &[u8]| match side {
                Some(_) => format!("{prefix}/{}", paths::to_text(path).replace('\n', "\\n")),
                None => "/dev/null".to_owned(),
            };
            let old_name = name(delta.before, "a", delta.old_path.as_ref().unwrap_or(&delta.path));
            let hunks = self.hunks(before.unwrap_or_default(), after.unwrap_or_default()).await?;
            file.patch +=
                &format!("--- {old_name}\n+++ {}\n{hunks}", name(delta.after, "b", &delta.path));
            file.binary = false;
        }
        Ok(())
    }

    async fn hunks(&self, before: String, after: String) -> Result<String> {
        let work = self.scratch.work()?;
        let sides = [work.path().join("before"), work.path().join("after")];
        for (path, content) in sides.iter().zip([before, after]) {
            fs::write(path, content).map_err(files::unwritable(path))?;
        }
        let git = self.repository.git(&format!("diff --no-index --text {PATCH_OPTIONS} --"));
        let git = git.settings(&["diff.suppressBlankEmpty=false", "core.autocrlf=false"]);
        let output = git.args(&sides).output(&[0, 1]).await?;
        Ok(output
            .stdout
            .text()
            .split_inclusive('\n')
            .skip_while(|line| !line.starts_with("@@ "))
            .collect())
    }
}

fn too_large(what: &str, limit: usize) -> Error {
    Error::unavailable(format!(
        "{what} is more than {} MB of text, too much to review",
        limit >> 20
    ))
    .next("list generated files and data in .gitignore, or track them with Git LFS")
}

fn parse_raw(output: &[u8]) -> Option<Vec<Delta>> {
    let mut records = object::records(output);
    let mut deltas = Vec::new();
    while let Some(header) = records.next() {
        let fields: Vec<&str> =
            str::from_utf8(header.strip_prefix(b":")?).ok()?.split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = fields[..] else { return None };
        let old_path = if status.starts_with('R') { Some(records.next()?.to_vec()) } else { None };
        let before = Object::parse(old_mode, old_id);
        let after = Object::parse(new_mode, new_id);
        deltas.push(Delta { path: records.next()?.to_vec(), old_path, before, after });
    }
    Some(deltas)
}

/// One part for each file. A file that became a link is printed twice under the same header, and stays one part.
fn sections(patch: &[u8]) -> Vec<&[u8]> {
    let mut starts = Vec::new();
    let mut offset = 0;
    let mut header = &b""[..];
    for line in patch.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"diff --git ") && line != header {
            starts.push(offset);
            header = line;
        }
        offset += line.len();
    }
    starts.push(patch.len());
    starts.windows(2).map(|part| &patch[part[0]..part[1]]).collect()
}
