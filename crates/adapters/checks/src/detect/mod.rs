//! Finds what a project runs to check itself. It reads files, and starts nothing.

mod declared;
mod invocation;
mod linters;
mod project;
mod prose;
mod setup;
mod suites;
mod tools;
mod workspace;

use std::collections::HashSet;
use std::path::Path;

use declared::Declared;
use donegate_domain::check::SettingsFile;
use donegate_domain::policy::Check;
use donegate_ports::{Candidate, CandidateKind, Detected, LeftOut};
use invocation::Invocation;
use project::Project;
use prose::Prose;
use workspace::Workspace;

use crate::shell_line::ShellLine;

/// More would not fit in a policy.
const MAX_CANDIDATES: usize = 150;

/// What is known of a project beside the content of its files.
#[derive(Default)]
pub struct Survey<'a> {
    /// Those that git tracks or would track.
    pub files: &'a [String],
    /// Checks will run in a Python environment that the user has chosen.
    pub has_virtualenv: bool,
    /// The checks of the policy, if there is one.
    pub existing: &'a [Check],
}

/// The project's test suites, and then its linters, formatters and type checkers.
pub fn detect(root: &Path, survey: &Survey<'_>) -> Detected {
    let project = Project::new(root, survey);
    let declared = Declared::read(&project);
    let mut found = suites::find(&project, &declared, &Prose::of(&project));
    linters::add(&project, &declared, &mut found);
    found.left_out.extend(declared.left_out);
    let excess = found.candidates.split_off(found.candidates.len().min(MAX_CANDIDATES));
    found.left_out.extend(excess.into_iter().map(|one| LeftOut::new(one.name, "too many checks")));
    let mut names = HashSet::new();
    for candidate in &mut found.candidates {
        let numbered = (2..).map(|number| format!("{}-{number}", candidate.name));
        let mut choices = std::iter::once(candidate.name.clone()).chain(numbered);
        candidate.name = choices.find(|name| names.insert(name.clone())).unwrap_or_default();
        candidate.held_by = holder(candidate, survey.existing, root);
    }
    let mut listed = HashSet::new();
    found.left_out.retain(|one| listed.insert(one.what.clone()));
    Detected { setup: setup::line(&project), ..found }
}

/// Where the known linters that a line starts may keep their settings.
pub fn settings_files(line: &ShellLine, root: &Path) -> Vec<SettingsFile> {
    let mut signs = Vec::new();
    // A linter's own launcher may be a shell script, as those in pnpm's `node_modules/.bin` are.
    for command in line.written().iter().chain(line.commands()) {
        let folder = root.join(&command.folder);
        let Some(Invocation { tool, .. }) = Invocation::of(command) else { continue };
        // `ruff format` reads the settings of `ruff check` too.
        let tools = tools::TOOLS.iter().filter(|other| other.program == tool.program);
        signs.extend(tools.flat_map(|tool| tool.settings).map(|sign| (*sign).to_owned()));
        // As in `.eslintignore` and `.clang-format`.
        signs.extend([format!(".{}", tool.program), ".editorconfig".into()]);
        // As in `--config=lint/rules.toml`.
        let values = command.words[1..].iter().filter_map(|word| word.rsplit('=').next());
        let named = values.filter(|word| !tool.reads(word) && folder.join(word).is_file());
        signs.extend(named.map(|word| project::file_name(word).to_owned()));
    }
    let file = |sign: String| match sign.split_once(':') {
        Some((name, section)) => SettingsFile { name: name.into(), section: Some(section.into()) },
        None => SettingsFile { name: sign, section: None },
    };
    signs.into_iter().map(file).collect()
}

/// The folders of the packages that need another in which a file has changed.
pub fn dependents(root: &Path, files: &[String], changed: &[String]) -> Vec<String> {
    let project = Project::new(root, &Survey { files, ..Survey::default() });
    Workspace::all(&project).flat_map(|workspace| workspace.dependents(changed)).collect()
}

/// The existing check that has the candidate's name, or starts the same programs.
fn holder(candidate: &Candidate, existing: &[Check], root: &Path) -> Option<String> {
    let tools = |line: &ShellLine| -> Vec<&str> {
        line.commands().iter().filter_map(Invocation::of).map(|call| call.tool.name).collect()
    };
    let does_the_same = |check: &&Check| {
        let theirs = ShellLine::read(&check.run, root);
        candidate.ways.iter().any(|way| {
            let ours = ShellLine::read(&way.run, root);
            match candidate.kind {
                _ if way.run == check.run => true,
                CandidateKind::Tests if candidate.name == suites::TESTS => {
                    theirs.runners().next().is_some()
                }
                CandidateKind::Tests => ours.runners().any(|runner| theirs.starts(runner)),
                CandidateKind::Tool => {
                    ours.folder() == theirs.folder()
                        && tools(&ours).iter().any(|tool| tools(&theirs).contains(tool))
                }
                _ => false,
            }
        })
    };
    let named = existing.iter().find(|check| check.name == candidate.name);
    named.or_else(|| existing.iter().find(does_the_same)).map(|check| check.name.clone())
}
