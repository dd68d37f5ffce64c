//! A project's first policy, and what could be added to a later one.

mod advisors;
pub mod doctor;
mod leftovers;
pub mod local_trial;
mod trial;

use std::sync::Arc;

use donegate_domain::check::{self, CheckResult, CheckRun, CheckState};
use donegate_domain::policy::{AUTO, AdvisorSettings, Check, Paths, Policy};
use donegate_domain::{Error, Result, ignored, text};
use donegate_ports::{
    Advisors, Candidate, CandidateKind, Commits, Detected, LeftOut, Progress, Step, Trees,
    Uncommitted, Worktree,
};
use leftovers::Leftovers;
use serde::Serialize;
use trial::{SLOW_SUITE, Trials, Tried};

use crate::advice::roster::{require_found, roster};
use crate::policies::Policies;
use crate::secrets::SecretFinder;

const SLOW_MILLIS: u64 = 60_000;
const IGNORE_FILE: &str = ".gitignore";
/// Files named in one note.
const NAMED_FILES: usize = 5;

/// What setting up found.
#[derive(Debug, Default, Serialize)]
pub struct Setup {
    /// With the checks that were tried and kept.
    #[serde(skip)]
    pub policy: Policy,
    /// Each check's first run, judged by the new policy.
    pub checks: Vec<CheckResult>,
    /// Whom `auto` would ask on this machine, in order.
    pub advisors_found: Vec<String>,
    pub left_out: Vec<LeftOut>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub leftovers: Leftovers,
}

use_case! {
    /// Works out a first policy.
    pub struct Initializer {
        policies: Policies,
        secrets: SecretFinder,
        trials: Trials,
        advisors: Arc<dyn Advisors>,
        commits: Arc<dyn Commits>,
        progress: Arc<dyn Progress>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl Initializer {
    /// The policy that is already there.
    pub fn existing_policy(&self) -> Result<Option<Policy>> {
        self.policies.current()
    }

    pub fn write_policy(&self, text: &str) -> Result<()> {
        self.worktree.write_file(donegate_domain::policy::FILE, text)
    }

    /// The files that git tracks or would track. A snapshot would read a build folder that is not ignored yet.
    pub async fn project_files(&self) -> Result<Vec<String>> {
        let Uncommitted { edited, untracked } = self.worktree.uncommitted().await?;
        let mut files = match self.commits.head().await?.commit {
            Some(head) => self.trees.list(&self.commits.tree_of(head.as_str()).await?, "").await?,
            None => Vec::new(),
        };
        files.retain(|path| !edited.contains(path));
        let exists = |path: &String| !matches!(self.worktree.read_file(path), Ok(None));
        let is_own = |path: &String| !path.split('/').any(ignored::is_foreign_folder);
        files.extend(edited.into_iter().filter(exists).chain(untracked.into_iter().filter(is_own)));
        files.sort();
        Ok(files)
    }

    /// Tries each candidate that no check holds yet, one at a time, and makes a policy of what it learns.
    pub async fn set_up(
        &self,
        detected: &Detected,
        advisor: Option<AdvisorSettings>,
    ) -> Result<Setup> {
        let before = self.worktree.uncommitted().await?;
        let has_history = self.commits.head().await?.commit.is_some();
        let work = has_history.then_some(&before);
        let files = self.project_files().await?;
        let mut setup =
            Setup { policy: Policy { advisor, ..Policy::default() }, ..Setup::default() };
        setup.policy.run.setup = detected.setup.clone();
        self.find_advisors(&mut setup);
        let mut untested = Vec::new();
        for candidate in detected.candidates.iter().filter(|one| one.held_by.is_none()) {
            self.progress.step(Step::CheckStarted { name: &candidate.name });
            let tried = match candidate.kind {
                CandidateKind::Tool => self.try_tool(candidate, &files, work, &mut setup).await?,
                _ => self.try_suite(candidate, &files, work, &mut setup).await,
            };
            let result = match tried {
                Ok(mut tried) => {
                    setup.checks.push(tried.result());
                    tried.check.allow_time_for(&tried.run);
                    setup.policy.checks.push(tried.check);
                    setup.checks[setup.checks.len() - 1].clone()
                }
                Err(why) => {
                    untested.push(&candidate.kind);
                    setup.left_out.push(LeftOut::new(&candidate.name, &why));
                    CheckResult::skipped(
                        &Check { name: candidate.name.clone(), ..Check::default() },
                        why,
                    )
                }
            };
            self.progress.step(Step::CheckFinished(&result));
        }
        for kind in untested {
            let CandidateKind::Package { folder, whole } = kind else { continue };
            for check in setup.policy.checks.iter_mut().filter(|check| check.name == *whole) {
                check.paths = Paths::try_from(
                    [check.paths.clone().into(), vec![format!("/{folder}")]].concat(),
                )?;
            }
        }
        setup.notes.extend(check::showing_no_test(&setup.checks).filter(|result| {
            let mut candidates = detected.candidates.iter();
            !candidates.any(|one| one.name == result.name && one.kind == CandidateKind::Tool)
        }).map(|result| {
            format!(
                "`{}` shows no recognisable test, so it may pass broken code. See that it fails when the code is wrong.",
                result.name
            )
        }));
        setup.left_out.extend(detected.left_out.iter().cloned());
        let reasons = setup.left_out.iter_mut().flat_map(|one| [&mut one.what, &mut one.why]);
        let outputs = setup.checks.iter_mut().flat_map(|one| [&mut one.output, &mut one.summary]);
        self.secrets.under(Some(&setup.policy)).hide(reasons.chain(outputs));
        setup.leftovers =
            Leftovers::of(&detected.candidates, &before, &self.worktree.uncommitted().await?);
        Ok(setup)
    }

    fn find_advisors(&self, setup: &mut Setup) {
        let auto = setup.policy.advisor.as_ref().filter(|advisor| advisor.kind == AUTO);
        for advisor in auto.into_iter().flat_map(|auto| roster(self.advisors.as_ref(), auto)) {
            match require_found(&advisor) {
                Ok(()) => setup.advisors_found.push(advisor.kind),
                Err(Error { cause, next, .. }) => setup.notes.push(format!(
                    "{cause}. Nothing passes here until you {}.",
                    next.unwrap_or_default()
                )),
            }
        }
    }

    /// The error says why it is left out.
    async fn try_suite(
        &self,
        candidate: &Candidate,
        files: &[String],
        work: Option<&Uncommitted>,
        setup: &mut Setup,
    ) -> Result<Tried, String> {
        let tried = self.trials.suite(candidate, files).await;
        let (Tried { mut check, mut run }, way) = tried.ok_or("there is no way to run it")?;
        if run.found_no_test() && candidate.kind != CandidateKind::Given {
            return Err("it finds no test".into());
        }
        let tests = run.tests.iter_mut().flatten();
        let secrets = self.secrets.under(Some(&setup.policy));
        secrets.hide(tests.flat_map(|test| test.message.iter_mut().chain([&mut test.id])));
        setup.notes.extend(calibrate(&mut check, &run, work));
        if u128::from(run.millis) > SLOW_SUITE.as_millis() {
            check.quick = self.trials.quick(&check, candidate, &way.quicks).await;
        }
        if run.millis > SLOW_MILLIS && check.quick.is_none() {
            setup.notes.push(format!(
                "`{}` is slow, and reviews wait for it. `quick`, `paths` or `tiers` can shorten that.",
                check.name
            ));
        }
        Ok(Tried { check, run })
    }

    async fn try_tool(
        &self,
        candidate: &Candidate,
        files: &[String],
        work: Option<&Uncommitted>,
        setup: &mut Setup,
    ) -> Result<Result<Tried, String>> {
        let before = self.worktree.uncommitted().await?.edited;
        let in_progress = work.iter().flat_map(|work| work.edited.iter().chain(&work.untracked));
        let tried = self.trials.tool(candidate, files, &Vec::from_iter(in_progress)).await;
        let after = self.worktree.uncommitted().await?.edited;
        let rewritten = text::list(after.difference(&before), NAMED_FILES);
        if !rewritten.is_empty() {
            return Ok(Err(format!("{rewritten} changed while it ran")));
        }
        if let Some(red) = tried.as_ref().ok().filter(|tried| !tried.result().is_green()) {
            let name = &red.check.name;
            setup.notes.push(match red.check.takes_files() {
                true => format!("`{name}` finds old faults. It gets only changed files, so those block nobody who leaves them alone."),
                false => format!("`{name}` is red, perhaps from uncommitted work, and blocks reviews until it is fixed."),
            });
        }
        Ok(tried)
    }

    /// For each check that holds a candidate, the `quick` and `paths` that it lacks. Its `run` is left empty.
    pub async fn missing_keys(&self, detected: &Detected, policy: &Policy) -> Vec<Check> {
        let mut additions: Vec<Check> = Vec::new();
        for candidate in detected.candidates.iter().filter(|one| one.kind != CandidateKind::Tool) {
            let holds = |check: &&Check| candidate.held_by.as_ref() == Some(&check.name);
            let (Some(holder), Some(way)) =
                (policy.checks.iter().find(holds), candidate.ways.first())
            else {
                continue;
            };
            let mut keys = Check { name: holder.name.clone(), ..Check::default() };
            let is_unbounded = holder.paths.is_empty() && !holder.takes_files();
            if is_unbounded || !candidate.unwatched_by(holder).is_empty() {
                keys.paths = candidate.check(way).paths;
            }
            if holder.quick.is_none()
                && !candidate.test_files.is_empty()
                && self.trials.is_slow(holder).await
            {
                let lines = candidate.ways.iter().flat_map(|way| &way.quicks);
                keys.quick = self.trials.quick(holder, candidate, lines).await;
            }
            let is_new = additions.iter().all(|other| other.name != keys.name);
            if is_new && (keys.quick.is_some() || !keys.paths.is_empty()) {
                additions.push(keys);
            }
        }
        additions
    }

    /// Has git ignore the usual build folders, and names whatever else the checks left.
    pub fn tidy(&self, setup: &mut Setup) -> Result<()> {
        let Leftovers { build_folders, new_files, edited } = &setup.leftovers;
        let old = self.worktree.read_file(IGNORE_FILE)?.unwrap_or_default();
        if let (Ok(old), false) = (String::from_utf8(old), build_folders.is_empty()) {
            let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
            let lines: Vec<String> =
                build_folders.iter().map(|folder| format!("/{folder}/")).collect();
            self.worktree.write_file(IGNORE_FILE, &format!("{old}{gap}{}\n", lines.join("\n")))?;
            setup.notes.push(format!("Added {} to {IGNORE_FILE}.", text::list(lines, NAMED_FILES)));
        }
        let left = text::list(new_files.iter().chain(edited), NAMED_FILES);
        if !left.is_empty() {
            setup.notes.push(format!(
                "The checks wrote {left}. Commit or ignore what they write, or it counts as part of each change."
            ));
        }
        Ok(())
    }
}

/// Sets the check's known failures from its first run, and says what a person should know of that run.
fn calibrate(
    check: &mut Check,
    run: &CheckRun,
    uncommitted: Option<&Uncommitted>,
) -> Option<String> {
    let name = check.name.clone();
    let result = CheckResult::assess(check, run);
    let in_progress = uncommitted.is_some_and(|work| {
        let mut files = result.failures.iter().filter_map(|test| test.file.as_ref());
        !work.edited.is_empty() || files.any(|file| work.untracked.contains(file))
    });
    let red =
        |why: &str| format!("`{name}` is red ({why}), and blocks every review until it is fixed.");
    match result.status {
        CheckState::Unavailable => {
            Some(format!("`{name}` cannot run here. Install what it needs, or change its `run`."))
        }
        CheckState::Failed if in_progress && !result.failures.is_empty() => {
            Some(red("uncommitted work may be the cause, so nothing is excused"))
        }
        CheckState::Failed => Some(match check.excuse_failures_of(run) {
            Ok(()) => format!(
                "Listed under `known_failures`, so as not to block other work: {}.",
                text::list(&check.known_failures, 3)
            ),
            Err(why) => red(&why),
        }),
        _ => None,
    }
}
