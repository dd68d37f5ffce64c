use std::path::PathBuf;

use clap::Args;
use donegate_domain::Result;
use donegate_domain::review::{GateReport, Reason};
use donegate_render::report::{Reader, json};
use donegate_services::{OutsideReview, Preparation, Reviews, read_outside_review};

use super::Global;
use super::status::Shown;
use crate::exit::Exit;
use crate::input;
use crate::output::style;
use crate::wiring::jobs::Home;

#[derive(Args)]
pub struct Record {
    /// The review: JSON, a report or prose; by default, stdin
    #[arg(default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// The task that was reviewed; by default, the one started in this worktree
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Who wrote the review
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Only read the verdict: exit 0 for an approval, 1 for a rejection, 3 if it is unclear
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub shown: Shown,
}

impl Record {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let report = input::read(&self.file, "review", 4 * input::MIB).await?;
        if self.dry_run {
            let opinion = read_outside_review(&report)?;
            let mut read = GateReport {
                reason: Reason::Stated("read only; nothing was recorded".into()),
                ..GateReport::default()
            };
            read.tell_opinion(&opinion);
            let findings = opinion
                .findings
                .iter()
                .map(|finding| format!("\n  {}  {}", finding.id, finding.problem));
            global.show(&json(&read, Reader::Shell), |_| {
                style::plain(&format!("{}{}", opinion.verdict, findings.collect::<String>()))
            });
            return Ok(if opinion.verdict.approves() { Exit::Fine } else { Exit::NotPassed });
        }
        let (home, progress) = Home::with_progress(global)?;
        let review = OutsideReview { report, reviewer: self.reviewer.clone(), witnessed_on: None };
        let record = async |reviews: Reviews| reviews.record(self.task.clone(), &review).await;
        let gate_report = home.at_task(self.task.as_deref(), Preparation::Checks, record).await?;
        drop(progress);
        Ok(self.shown.print(global, &gate_report))
    }
}
