//! The checks that a change can break although none of the files in their `paths` has changed.

use donegate_domain::policy::PROSE_EXTENSIONS;
use donegate_domain::{Result, scope};

use super::CheckSuite;
use super::plan::Plan;
use crate::secrets;

impl CheckSuite {
    pub(super) async fn widen(&self, plan: &mut Plan<'_>) -> Result<()> {
        let mut changed = scope::paths(plan.changes);
        changed.retain(|path| {
            !path.rsplit_once('.').is_some_and(|(_, ending)| PROSE_EXTENSIONS.contains(&ending))
        });
        let checks = plan.checks;
        let mut listed = None;
        for (index, check) in checks.iter().enumerate() {
            let relevant = changed.iter().filter(|path| !check.paths.excuses(path));
            let relevant: Vec<String> = relevant.map(|path| (*path).to_owned()).collect();
            if !plan.goes_by_paths[index] || relevant.is_empty() {
                continue;
            }
            let takes_files = check.takes_files();
            let is_skipped = plan.skips[index].is_some();
            let has_new_settings = (takes_files || is_skipped)
                && self.changes_settings(plan, index, &relevant).await?;
            let may_be_dependent = is_skipped && !takes_files;
            if !has_new_settings && !may_be_dependent {
                continue;
            }
            let files: &Vec<String> = match &mut listed {
                Some(files) => files,
                unlisted => unlisted.insert(self.trees.list(plan.tree, "").await?),
            };
            if takes_files {
                let own = files.iter().filter(|path| check.paths.includes(path));
                plan.all_files.insert(index, own.cloned().collect());
            }
            // A package may have gained a dependency since its `paths` were written.
            let is_dependent = || {
                let dependents = self.checks.dependents(files, &relevant);
                dependents.iter().any(|folder| check.paths.includes(folder))
            };
            if has_new_settings || is_dependent() {
                plan.skips[index] = None;
            }
        }
        Ok(())
    }

    async fn changes_settings(
        &self,
        plan: &Plan<'_>,
        index: usize,
        changed: &[String],
    ) -> Result<bool> {
        let Some(base) = plan.base else { return Ok(false) };
        for settings in self.checks.settings_files(&plan.checks[index]) {
            let paths: Vec<String> =
                changed.iter().filter(|path| settings.fits(path)).cloned().collect();
            let before = secrets::texts(self.trees.as_ref(), base, &paths).await?;
            let after = secrets::texts(self.trees.as_ref(), plan.tree, &paths).await?;
            let mut versions = before.iter().zip(&after);
            if versions.any(|(old, new)| settings.own_lines(old) != settings.own_lines(new)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
