//! `resolve`, `waive` and `override`.

use clap::Args;
use donegate_domain::Result;
use donegate_domain::task::out_of_scope;
use donegate_services::{Decisions, Preparation, Wired};

use super::Global;
use super::task::show_task;
use crate::exit::Exit;
use crate::wiring::{self, jobs::Home};

#[derive(Args)]
struct Decision {
    /// The task's id or unique id prefix; not needed where only one task can be meant
    id: Option<String>,
    /// Why; it stays in the history, and the advisor sees it
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(Args)]
pub struct Resolve {
    #[command(flatten)]
    decision: Decision,
    /// Also record that this concept is not to be built, in .groundwork/out-of-scope
    #[arg(long, value_name = "CONCEPT")]
    out_of_scope: Option<String>,
}

#[derive(Args)]
#[command(override_usage = "donegate waive [OPTIONS] --reason <TEXT> [ID] <WHAT>")]
pub struct Waive {
    /// The task's id, unless only one task can be meant; then a finding's id (F1, A2), a check's name, a protected
    /// file's path, or `qa`
    #[arg(required = true, num_args = 1..=2, value_name = "WHAT")]
    words: Vec<String>,
    /// Why; it stays in the history, and the advisor sees it
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(Args)]
pub struct Override {
    #[command(flatten)]
    decision: Decision,
}

impl Resolve {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let (Decision { id, reason }, concept) = (&self.decision, self.out_of_scope.as_deref());
        let home = Home::new(wiring::ports(global)?)?;
        let id = home.jobs().meant(id.as_deref()).await?;
        let task = Decisions::wire(&home.ports).resolve(id.as_deref(), reason, concept).await?;
        let written =
            concept.map(out_of_scope::path).transpose()?.map(|path| format!(" Wrote {path}."));
        Ok(show_task(
            global,
            &task,
            "Resolved",
            &format!("Work can go on.{}", written.unwrap_or_default()),
        ))
    }
}

impl Waive {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let mut words = self.words.iter().rev();
        let what = words.next().map_or("", String::as_str);
        let home = Home::new(wiring::ports(global)?)?;
        let id = home.jobs().meant(words.next().map(String::as_str)).await?;
        let waive =
            async |decisions: Decisions| decisions.waive(id.as_deref(), what, &self.reason).await;
        let (task, waiver) = home.at_task(id.as_deref(), Preparation::Files, waive).await?;
        let next = match task.hold {
            Some(hold) => hold.how_to_lift(&task.id),
            None => format!("run `{}`", task.review_target().command()),
        };
        Ok(show_task(global, &task, &format!("Waived {waiver} for"), &format!("Next: {next}")))
    }
}

impl Override {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let Decision { id, reason } = &self.decision;
        let home = Home::new(wiring::ports(global)?)?;
        let id = home.jobs().meant(id.as_deref()).await?;
        let pass =
            async |decisions: Decisions| decisions.override_gate(id.as_deref(), reason).await;
        let task = home.at_task(id.as_deref(), Preparation::Files, pass).await?;
        Ok(show_task(global, &task, "Overrode the gate of", "It is passed for this tree only."))
    }
}
