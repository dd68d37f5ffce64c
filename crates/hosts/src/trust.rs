//! Whether the user has let a host run a project's hooks.

use std::path::Path;

use donegate_domain::text;
use serde_json::{Map, Value};

use crate::host::Setup;
use crate::site::Site;

pub(crate) enum Trust {
    Given,
    /// With the reason.
    Lacking(String),
    /// The host asks for none, or runs nothing at all without it.
    NotNeeded,
}

impl Trust {
    pub fn of_folder(is_trusted: bool) -> Self {
        if is_trusted { Self::Given } else { Self::Lacking("the folder is not trusted".into()) }
    }
}

/// What `trustedFolders.json` says, in Gemini CLI and its forks. The rule for the nearest folder decides.
pub(crate) fn by_folder_rules(site: &Site<'_>, host: &'static Setup) -> Trust {
    let file = format!("{}/trustedFolders.json", host.folder());
    let rules = site.user_file(host, &file).unwrap_or_default();
    let rules: Map<String, Value> = serde_json::from_str(&text::decode(&rules)).unwrap_or_default();
    let applying = rules.iter().filter(|(folder, rule)| {
        let folder = Path::new(folder);
        let covered = folder.parent().filter(|_| *rule == "TRUST_PARENT").unwrap_or(folder);
        site.workspace.root().starts_with(covered)
    });
    let nearest = applying.max_by_key(|(folder, _)| folder.len());
    Trust::of_folder(nearest.is_some_and(|(_, rule)| *rule != "DO_NOT_TRUST"))
}

/// The user's own setting for such rules. None where they left it to the host.
pub(crate) fn has_folder_rules(site: &Site<'_>, host: &'static Setup) -> Option<bool> {
    site.user_settings(host)?.value()["security"]["folderTrust"]["enabled"].as_bool()
}
