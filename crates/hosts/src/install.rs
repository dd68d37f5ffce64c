//! Puts the gate into a host's project files, and takes it out.

use std::time::Duration;

use donegate_domain::policy::Policy;
use donegate_domain::{Error, Result, text};
use serde::{Serialize, Serializer};

use crate::definitions::{SKILL, WRITTEN_BY, is_older_skill};
use crate::host::Setup;
use crate::settings::Settings;
use crate::site::Site;

/// Generous, so that a change to the policy seldom changes the hooks, which Codex would have to trust again.
const LEAST_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// Whom a set-up is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Everyone who clones the project.
    Shared,
    /// This worktree, with nothing to commit.
    Local,
}

/// What is to change for one host. Nothing is written until every host's files have been read.
#[derive(Serialize)]
pub struct Plan {
    #[serde(serialize_with = "name")]
    pub host: &'static Setup,
    pub files: Vec<Edit>,
}

#[derive(Debug, Serialize)]
pub struct Edit {
    pub path: String,
    /// None to delete the file.
    #[serde(skip)]
    text: Option<String>,
}

fn name<To: Serializer>(host: &&Setup, to: To) -> Result<To::Ok, To::Error> {
    to.serialize_str(host.name)
}

impl Site<'_> {
    pub fn plan_install(
        &self,
        host: &'static Setup,
        policy: &Policy,
        scope: Scope,
    ) -> Result<Plan> {
        let mut files = Vec::new();
        let needed = policy.review_time();
        let is_wanted = |file: &&str| scope == Scope::Shared || *file == host.own_settings_file();
        for file in host.settings_files().filter(is_wanted) {
            let bytes = self.workspace.read_file(file)?.unwrap_or_default();
            let settings = Settings::parse(host, file, &bytes)?;
            settings.add_hooks(needed, LEAST_TIMEOUT.max(needed), self.own_copy())?;
            // A byte order mark goes too: Codex and Gemini CLI cannot read a file that has one.
            let text = Some(settings.text()).filter(|text| text.as_bytes() != bytes);
            files.extend(text.map(|text| Edit { path: file.into(), text: Some(text) }));
        }
        if self.workspace.read_file(host.skill_file)?.is_none_or(|skill| is_older_skill(&skill)) {
            files.push(Edit { path: host.skill_file.into(), text: Some(SKILL.into()) });
        }
        if let Some((name, path)) = host.reviewer_of(policy)
            && !self.defines_agent(host, &path)
        {
            files.push(Edit { path, text: Some((host.reviewer)(name)) });
        }
        Ok(Plan { host, files })
    }

    pub fn plan_removal(&self, host: &'static Setup) -> Result<Plan> {
        let mut files = Vec::new();
        for file in host.settings_files() {
            let Some(settings) = self.settings(host, file)? else { continue };
            let before = settings.text();
            settings.remove_hooks();
            let text = settings.text();
            if text != before {
                let packed = |text: &str| text.split_whitespace().collect::<String>();
                let is_empty = ["{}", host.blank_settings].map(packed).contains(&packed(&text));
                // Removing a link would leave the hooks in the file that it leads to.
                let stays = !is_empty || self.workspace.root().join(file).is_symlink();
                files.push(Edit { path: file.into(), text: stays.then_some(text) });
            }
        }
        let agents = std::fs::read_dir(self.workspace.root().join(host.agents_folder));
        let names = agents
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| file.file_name().into_string().ok());
        for path in names
            .map(|name| format!("{}/{name}", host.agents_folder))
            .chain([host.skill_file.into()])
        {
            let content = self.workspace.read_file(&path).ok().flatten().unwrap_or_default();
            if text::decode(&content).contains(WRITTEN_BY) {
                files.push(Edit { path, text: None });
            }
        }
        Ok(Plan { host, files })
    }

    pub fn apply(&self, plan: &Plan) -> Result<()> {
        let root = self.workspace.root();
        for Edit { path, text } in &plan.files {
            if let Some(text) = text {
                self.workspace.write_file(path, text)?;
                continue;
            }
            let file = root.join(path);
            std::fs::remove_file(&file).map_err(|error| {
                Error::unavailable(format!("cannot remove {path}: {error}"))
                    .next("check its permissions")
                    .because(error)
            })?;
            // Only an empty folder can be removed.
            let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != root);
            let _ = folders.try_for_each(std::fs::remove_dir);
        }
        Ok(())
    }
}
