//! One check: its `quick` line, then its `run` line, each with its retries.

use donegate_domain::check::{
    CheckResult, CheckState, NearbyTests, QuickRun, TestCase, digest_of_files,
};
use donegate_domain::policy::Check;
use donegate_domain::{Result, scope};
use donegate_ports::Step;
use serde::{Deserialize, Serialize};

use super::CheckSuite;
use super::plan::Plan;
use crate::secrets;

/// A change to more modules than this has no tests that are nearer than the rest, and nor has a word in more files.
const MAX_SEARCHED: usize = 200;

#[derive(Serialize, Deserialize)]
pub(super) struct Ran {
    pub result: CheckResult,
    pub tests: Vec<TestCase>,
    /// The result is that of the `quick` line, and `run` was not started.
    pub is_quick_red: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Quick,
    Run,
}

impl CheckSuite {
    /// A green result is always that of `run`.
    pub(super) async fn run_check(&self, plan: &Plan<'_>, index: usize) -> Result<Ran> {
        let check = &plan.checks[index];
        self.progress.step(Step::CheckStarted { name: &check.name });
        let quick = match self.run_quick(plan, index).await? {
            Some(mut ran) if ran.is_quick_red => {
                ran.result.summary = format!("quick: {}", ran.result.summary);
                return Ok(ran);
            }
            ran => ran.map(|ran| ran.result),
        };
        let mut ran = self.run_line(plan, check, &plan.files(index), Line::Run).await;
        let is_red = ran.result.status == CheckState::Failed;
        if let Some(all) = plan.all_files.get(&index).filter(|_| is_red) {
            let mut must_pass = self.clean_before(plan, check).await?;
            must_pass.extend(check.files_of(plan.changes));
            let files: Vec<String> =
                all.iter().filter(|path| must_pass.contains(*path)).cloned().collect();
            if files.is_empty() {
                let why = "no changed file to give it, and the rest was red before the change";
                ran.result = CheckResult::skipped(check, why);
                return Ok(ran);
            }
            if files.len() < all.len() {
                ran = self.run_line(plan, check, &files, Line::Run).await;
            }
        }
        self.require_tests_as_before(plan, check, &mut ran.result).await?;
        let Some(quick) = quick else { return Ok(ran) };
        let result = &mut ran.result;
        match (quick.status, result.status) {
            (CheckState::Flaky, CheckState::Passed) => {
                result.status = CheckState::Flaky;
                result.summary += &format!("; quick: {}", quick.summary);
            }
            (CheckState::Unavailable, CheckState::Passed) => {
                result.summary += &format!("; `quick` could not run: {}", quick.summary);
            }
            _ => {}
        }
        result.millis += quick.millis;
        let CheckResult { command, files, executed, .. } = quick;
        result.quick = Some(QuickRun { command, files, executed });
        Ok(ran)
    }

    /// None where the check has no `quick` line, or there is no test file to give it.
    async fn run_quick(&self, plan: &Plan<'_>, index: usize) -> Result<Option<Ran>> {
        let Some(quick) = plan.checks[index].quick_form() else { return Ok(None) };
        let mut files = Vec::new();
        if quick.takes_files() {
            files = self.nearby_tests(plan, index).await?;
            if files.is_empty() {
                return Ok(None);
            }
        }
        Ok(Some(self.run_line(plan, &quick, &files, Line::Quick).await))
    }

    async fn nearby_tests(&self, plan: &Plan<'_>, index: usize) -> Result<Vec<String>> {
        let files = self.trees.list(plan.tree, "").await?;
        let changed = scope::paths(plan.changes);
        let failed = self.failed_lately(plan, index)?;
        let mut nearby = NearbyTests::new(&plan.checks[index], &files, &changed, &failed);
        let modules = nearby.unmatched_modules();
        if (1..=MAX_SEARCHED).contains(&modules.len()) {
            let mut tests = self.trees.grep(plan.tree, &modules, &[]).await?;
            tests.retain(|path| nearby.may_add(path));
            if tests.len() <= MAX_SEARCHED {
                let texts = secrets::texts(self.trees.as_ref(), plan.tree, &tests).await?;
                nearby.add_importers(&Vec::from_iter(tests.into_iter().zip(texts)));
            }
        }
        Ok(nearby.into_files())
    }

    async fn run_line(&self, plan: &Plan<'_>, check: &Check, files: &[String], line: Line) -> Ran {
        let mut ran = self.run_once(plan, check, files, line).await;
        for retry in 1..=check.retries {
            let is_red = match line {
                Line::Quick => ran.is_quick_red,
                Line::Run => ran.result.status == CheckState::Failed,
            };
            if !is_red {
                break;
            }
            ran = self.run_once(plan, check, files, line).await;
            if ran.result.is_green() {
                ran.result.status = CheckState::Flaky;
                ran.result.summary += &format!(", flaky: passed on retry {retry}");
            }
        }
        ran
    }

    async fn run_once(&self, plan: &Plan<'_>, check: &Check, files: &[String], line: Line) -> Ran {
        let run = self.checks.run(check, files, plan.secrets).await;
        let mut result = CheckResult::assess(check, &run);
        result.files = digest_of_files(files);
        let is_quick_red = line == Line::Quick && result.refutes(&run);
        let mut tests = run.tests.unwrap_or_default();
        let cases = result.failures.iter_mut().chain(&mut tests);
        plan.secrets.hide(cases.flat_map(|test| test.message.iter_mut().chain([&mut test.id])));
        plan.secrets.hide([&mut result.output, &mut result.summary, &mut result.command]);
        Ran { result, tests, is_quick_red }
    }
}
