//! Runs a policy's checks: which of them, in what order, and which results still hold.

mod before;
pub mod command;
mod merged;
mod one;
mod order;
mod plan;
mod reuse;
mod widen;

use std::sync::Arc;

use donegate_domain::Result;
use donegate_domain::check::{CheckResult, TestCase, TestStatus};
use donegate_domain::task::Task;
use donegate_ports::{CheckRunner, Progress, Snapshots, Step, Trees, Worktree};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use self::one::Ran;
use self::order::{Order, Turn};
use self::plan::Plan;
use crate::conversations::Conversations;
use crate::local::Local;
use crate::review::context::ReviewContext;

#[derive(Default)]
pub(crate) struct Checked {
    /// In the policy's order.
    pub results: Vec<CheckResult>,
    pub tests: Vec<TestCase>,
    /// The checks whose every executed test is in `tests`.
    pub fully_named: Vec<String>,
}

use_case! {
    /// Runs the checks of a review, or of `donegate check`.
    pub(crate) struct CheckSuite {
        conversations: Conversations,
        local: Local,
        checks: Arc<dyn CheckRunner>,
        progress: Arc<dyn Progress>,
        snapshots: Arc<dyn Snapshots>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}

impl CheckSuite {
    pub(crate) async fn run_checks(&self, task: &Task, context: &ReviewContext) -> Result<Checked> {
        let watch = self.conversations.take_watch()?;
        self.run_plan(&mut Plan { watch, ..Plan::of_review(task, context) }).await
    }

    /// Runs each check as soon as those that it waits for have passed.
    async fn run_plan(&self, plan: &mut Plan<'_>) -> Result<Checked> {
        self.widen(plan).await?;
        let plan = &*plan;
        let mut reusable = self.reusable(plan)?;
        let mut order = Order::new(plan, |index| reusable[index].is_some());
        let mut running = FuturesUnordered::new();
        let mut checked = Checked::default();
        loop {
            let (index, result) = match order.next_turn() {
                Some(Turn::Skip(index, why)) => {
                    (index, CheckResult::skipped(&plan.checks[index], why))
                }
                Some(Turn::Run(index)) => match reusable[index].take() {
                    Some(ran) => (index, checked.take_tests(ran)),
                    None => {
                        running.push(async move { (index, self.run_and_keep(plan, index).await) });
                        continue;
                    }
                },
                None => {
                    let Some((index, ran)) = running.next().await else { break };
                    let ran = ran?;
                    if ran.is_quick_red {
                        // The verdict is known, and a slower check would only hold it up.
                        running.clear();
                        order.stop_for(index);
                    }
                    (index, checked.take_tests(ran))
                }
            };
            tracing::debug!(check = result.name, status = %result.status, millis = result.millis, "check finished");
            self.progress.step(Step::CheckFinished(&result));
            order.finish(index, result);
        }
        Ok(Checked { results: order.into_results(), ..checked })
    }
}

impl Checked {
    fn take_tests(&mut self, ran: Ran) -> CheckResult {
        let named = ran.tests.iter().filter(|test| test.status != TestStatus::Skipped);
        if ran.result.executed.is_some_and(|executed| named.count() >= executed) {
            self.fully_named.push(ran.result.name.clone());
        }
        self.tests.extend(ran.tests);
        ran.result
    }
}
