use std::path::PathBuf;

use clap::Args;
use donegate_domain::Result;
use donegate_domain::review::{GateReport, NextStep, ReviewTarget};
use donegate_domain::task::Declared;
use donegate_services::{Preparation, ReviewRequest, Reviews};
use serde_json::json;

use super::Global;
use super::status::Shown;
use crate::exit::Exit;
use crate::input;
use crate::output::style;
use crate::wiring::jobs::Home;

#[derive(Args)]
pub struct Review {
    /// The task to review; by default, the one started in this worktree
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// With no task: review the branch against its merge base with REV, under REV's policy
    #[arg(long, value_name = "REV", conflicts_with = "task")]
    base: Option<String>,
    /// Review this commit or branch in a temporary worktree, and leave yours alone
    #[arg(long, value_name = "REV", conflicts_with = "task")]
    head: Option<String>,
    /// With no task: what the change is meant to do
    #[arg(long, value_name = "TEXT", conflicts_with = "task", allow_hyphen_values = true)]
    goal: Option<String>,
    /// The author's account of the work, as text or Markdown; `-` reads stdin
    #[arg(long, value_name = "FILE")]
    claim: Option<PathBuf>,
    /// Run the checks, then print the advisor's request without sending it
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub shown: Shown,
    #[command(flatten)]
    size: Size,
}

#[derive(Args)]
#[command(next_help_heading = "Size of the task (can raise its tier, never lower it)")]
pub struct Size {
    /// Distinct behaviours changed
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    behaviors: u32,
    /// QA scenarios needed
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    scenarios: u32,
    /// Platforms to verify on
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    platforms: u32,
    /// Verifying it needs real hardware
    #[arg(long)]
    hardware: bool,
    /// Verifying it needs a live environment of several services
    #[arg(long)]
    live_environment: bool,
}

impl Size {
    pub fn declared(&self) -> Declared {
        let Self { behaviors, scenarios, platforms, hardware, live_environment } = *self;
        Declared { behaviors, scenarios, platforms, hardware, live_environment }
    }
}

impl Review {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let request = ReviewRequest {
            task: self.task.clone(),
            base: self.base.clone(),
            goal: self.goal.clone(),
            head: self.head.clone(),
            claim: match &self.claim {
                Some(path) => Some(input::read(path, "claim", input::MIB).await?),
                None => None,
            },
            declared: self.size.declared(),
        };
        let (home, progress) = Home::with_progress(global)?;
        if self.dry_run {
            let text = self.there(&home, request, Reviews::review_request).await?;
            drop(progress);
            return Ok(global.show(&json!({"request": text}), |_| style::plain(&text)));
        }
        let mut gate_report = self.there(&home, request, Reviews::review).await?;
        drop(progress);
        self.name_head(&mut gate_report);
        Ok(self.shown.print(global, &gate_report))
    }

    /// Does the job in the worktree that has what is to be reviewed.
    async fn there<Value>(
        &self,
        home: &Home,
        mut request: ReviewRequest,
        job: impl AsyncFnOnce(&Reviews, &ReviewRequest) -> Result<Value>,
    ) -> Result<Value> {
        let Some(head) = &self.head else {
            let job = async |reviews: Reviews| job(&reviews, &request).await;
            return home.at_task(self.task.as_deref(), Preparation::Checks, job).await;
        };
        let (visit, base) = home.jobs().visit_commit(head, self.base.as_deref()).await?;
        request.base = Some(base);
        home.during(visit, async |reviews: Reviews| job(&reviews, &request).await).await
    }

    /// Without `--head`, the command in the next step would review the user's own worktree.
    fn name_head(&self, report: &mut GateReport) {
        if let Some(head) = &self.head
            && let Some(
                NextStep::Review(target)
                | NextStep::ReviewAgain(target)
                | NextStep::Fix(target)
                | NextStep::Correct(target),
            ) = &mut report.next
        {
            *target = ReviewTarget::Commit { head: head.clone(), base: self.base.clone() };
        }
    }
}
