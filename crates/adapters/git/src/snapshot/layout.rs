//! Which paths belong in a snapshot. Git decides; this notes everything on which its answer depends.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use donegate_domain::{Result, ignored, secrets, text};

use super::listing::{self, IndexStamps};
use super::record::{Entry, Layout, Settings, Watch};
use super::root::{Root, in_parallel};
use super::stamp::{Kind, Moment, Stat, digest};
use crate::litter::{self, Litter};
use crate::repository::Repository;
use crate::{files, paths};

const ATTRIBUTES: &[u8] = b".gitattributes";
const FILTERING: [&str; 3] = ["filter", "ident", "working-tree-encoding"];
const FOLDERS_PER_THREAD: usize = 20;

impl Layout {
    /// Whether all but the user's index is as it was.
    pub fn is_current(&self, repository: &Repository, root: &Root) -> bool {
        let is_unchanged = |(folder, stat): (&Watch, Stat)| stat.matches(folder.stamp);
        self.settings.are_current(repository)
            && self.rules.iter().all(Watch::file_is_unchanged)
            && self
                .folders
                .iter()
                .zip(root.stat_all(&self.folders, |folder| &folder.path))
                .all(is_unchanged)
    }

    /// Takes in a new index, as after a commit, without a look at any folder. False if that may change which paths count.
    pub async fn restage(&mut self, repository: &Repository, moment: Moment) -> Result<bool> {
        self.index = Watch::of_file(&repository.index(), moment);
        let mut tracked = listing::tracked(repository, self.settings.sparse, IndexStamps::Ignored)
            .await?
            .into_iter()
            .peekable();
        for entry in &mut self.entries {
            let now = tracked.next_if(|now| now.path == entry.path).unwrap_or_default();
            let is_link = |entry: &Entry| entry.staged.is_some_and(|staged| staged.is_gitlink());
            let may_be_ignored = entry.staged.is_some() && now.staged.is_none();
            if may_be_ignored || is_link(entry) != is_link(&now) {
                return Ok(false);
            }
            entry.stage(now.staged);
            entry.sparse = now.sparse;
        }
        Ok(tracked.next().is_none())
    }

    /// Entries keep the content that `previous` or the user's index has for them, with the stamp that vouches for it.
    pub async fn read(
        repository: &Repository,
        root: &Root,
        place: &[u8],
        litter: &Litter,
        moment: Moment,
        previous: Option<Self>,
    ) -> Result<Self> {
        let settings = match previous.as_ref().map(|previous| &previous.settings) {
            Some(settings) if settings.are_current(repository) => settings.clone(),
            _ => Settings::read(repository, moment).await?,
        };
        let mut attributes = vec![
            paths::to_system(&settings.attributes_file),
            repository.common_dir.join("info/attributes"),
        ];
        let outer =
            [repository.common_dir.join("info/exclude"), paths::to_system(&settings.ignore_file)];
        let outer = outer.iter().chain(&attributes).filter(|path| !path.ends_with("dev/null"));
        let mut rules: Vec<Watch> = outer.map(|path| Watch::of_file(path, moment)).collect();

        let index = Watch::of_file(&repository.index(), moment);
        let stamps = if previous.is_none() { IndexStamps::Used } else { IndexStamps::Ignored };
        let mut entries = listing::list(repository, root, settings.sparse, stamps).await?;
        rules.push(Watch::of_file(&litter.policy_file(), moment));
        let litter_rules = litter.rules();
        entries.retain(|entry| {
            if entry.staged.is_some() {
                return true;
            }
            let path = paths::join(place, &entry.path);
            if litter::depends_on_content(&path) {
                rules.push(Watch::of_file(&root.join(&entry.path), moment));
            }
            !litter_rules.cover(&path)
        });
        let mut with_entries = BTreeSet::from([Vec::new()]);
        let mut last_parent: &[u8] = b"";
        for entry in &entries {
            if paths::parent(&entry.path) != last_parent {
                last_parent = paths::parent(&entry.path);
                with_entries.extend(paths::ancestors(&entry.path).map(<[u8]>::to_vec));
            }
        }
        let is_entry =
            |path: &[u8]| entries.binary_search_by(|entry| entry.path.as_slice().cmp(path)).is_ok();
        let survey = Survey::take(repository, root, moment, with_entries, is_entry).await?;
        if !survey.replaced.is_empty() {
            entries.retain(|entry| {
                !paths::ancestors(&entry.path).any(|folder| survey.replaced.contains(folder))
            });
        }
        for path in &survey.rule_files {
            rules.push(Watch::of_file(&root.join(path), moment));
            attributes
                .extend(path.to_ascii_lowercase().ends_with(ATTRIBUTES).then(|| root.join(path)));
        }
        let attributes: Vec<_> =
            attributes.iter().map(|path| (path, fs::read(path).ok())).collect();
        let mut texts =
            attributes.iter().flat_map(|(_, bytes)| bytes).map(|bytes| text::decode(bytes));
        let may_filter = settings.sparse
            || texts.any(|text| FILTERING.iter().any(|attribute| text.contains(attribute)));
        let conversion = digest((settings.conversion, attributes));

        match previous {
            Some(previous) if previous.conversion == conversion => {
                let mut known = previous.entries.into_iter().peekable();
                for entry in &mut entries {
                    while known.next_if(|known| known.path < entry.path).is_some() {}
                    if let Some(mut known) = known.next_if(|known| known.path == entry.path) {
                        known.stage(entry.staged);
                        entry.stamp = known.stamp;
                        entry.content = known.content;
                    }
                }
            }
            Some(_) => {
                return Box::pin(Self::read(repository, root, place, litter, moment, None)).await;
            }
            None => {}
        }
        Ok(Self {
            settings,
            conversion,
            may_filter,
            index,
            rules,
            folders: survey.folders,
            credentials: survey.credentials,
            ignored_sources: survey.ignored_sources,
            other_folders: survey.other_folders,
            entries,
        })
    }
}

/// The folders that git looks into.
#[derive(Default)]
struct Survey {
    folders: Vec<Watch>,
    credentials: Vec<Vec<u8>>,
    ignored_sources: Vec<Vec<u8>>,
    other_folders: Vec<Vec<u8>>,
    rule_files: BTreeSet<Vec<u8>>,
    /// Folders of the index in whose place there is now a file or a link.
    replaced: HashSet<Vec<u8>>,
}

#[derive(Default)]
struct Contents {
    subfolders: Vec<Vec<u8>>,
    rule_files: Vec<Vec<u8>>,
    credentials: Vec<Vec<u8>>,
    sources: Vec<Vec<u8>>,
}

impl Survey {
    /// Starts from the folders that hold an entry, and adds those that are empty or hold only ignored files.
    async fn take(
        repository: &Repository,
        root: &Root,
        moment: Moment,
        with_entries: BTreeSet<Vec<u8>>,
        is_entry: impl Fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let mut survey = Self::default();
        let mut level: Vec<Vec<u8>> = with_entries.iter().cloned().collect();
        while !level.is_empty() {
            let mut others = Vec::new();
            let found =
                in_parallel(&level, level.len() / FOLDERS_PER_THREAD, |path| look_into(root, path));
            for (path, (stat, contents)) in level.into_iter().zip(found) {
                if paths::ancestors(&path).any(|folder| survey.replaced.contains(folder)) {
                    continue;
                }
                match stat.kind {
                    Kind::Folder => survey.folders.push(Watch { path, stamp: moment.trust(&stat) }),
                    Kind::Absent | Kind::Denied => {}
                    _ => drop(survey.replaced.insert(path)),
                }
                survey.rule_files.extend(contents.rule_files);
                survey.credentials.extend(contents.credentials);
                survey
                    .ignored_sources
                    .extend(contents.sources.into_iter().filter(|path| !is_entry(path)));
                for path in
                    contents.subfolders.into_iter().filter(|path| !with_entries.contains(path))
                {
                    if !is_entry(&path) {
                        others.push(path);
                        continue;
                    }
                    survey
                        .folders
                        .push(Watch { stamp: moment.trust(&root.stat(&path)), path: path.clone() });
                    // A nested repository watches its own folders, for as long as it is one.
                    match repository.nested(&path) {
                        Some(nested) => {
                            survey
                                .rule_files
                                .insert(paths::from_system(&nested.git_dir.join("HEAD")));
                            let (_, inside) = look_into(root, &path);
                            survey.credentials.extend(inside.credentials);
                            survey.other_folders.extend(inside.subfolders);
                        }
                        None => others.push(path),
                    }
                }
            }
            let ignored = ignored_among(repository, &others).await?;
            others.retain(|path| !ignored.contains(path));
            survey.other_folders.extend(ignored);
            level = others;
        }
        survey.other_folders.retain(|path| !ignored::is_foreign_folder(&paths::to_text(path)));
        Ok(survey)
    }
}

/// Where the disk ignores letter case, git obeys `.GitIgnore` too.
fn is_rule_file(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b".gitignore") || name.eq_ignore_ascii_case(ATTRIBUTES)
}

fn look_into(root: &Root, folder: &[u8]) -> (Stat, Contents) {
    let mut contents = Contents::default();
    let stat = root.stat(folder);
    if stat.kind != Kind::Folder {
        return (stat, contents);
    }
    for entry in files::entries(&root.join(folder)) {
        let name = entry.file_name();
        let path = paths::join(folder, name.as_encoded_bytes());
        let list = match name.as_encoded_bytes() {
            b".git" => continue,
            _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => &mut contents.subfolders,
            name if is_rule_file(name) => &mut contents.rule_files,
            _ if secrets::holds_credentials(&String::from_utf8_lossy(&path)) => {
                &mut contents.credentials
            }
            name if ignored::is_source(&String::from_utf8_lossy(name)) => &mut contents.sources,
            _ => continue,
        };
        list.push(path);
    }
    (stat, contents)
}

async fn ignored_among(repository: &Repository, folders: &[Vec<u8>]) -> Result<BTreeSet<Vec<u8>>> {
    let rules = repository.ignore_rules(folders).await?;
    Ok(rules.into_iter().map(|rule| rule.path).collect())
}
