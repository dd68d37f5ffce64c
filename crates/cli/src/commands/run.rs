use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use donegate_agent::ProgramAgent;
use donegate_domain::policy::Timeout;
use donegate_domain::{Result, text};
use donegate_services::{Halt, MAX_ATTEMPTS, ParallelRun, Pipeline, Ports, Stage};

use super::run_crew::ProgramCrew;
use super::{Global, deliver};
use crate::exit::{self, Exit};
use crate::output::{self, gate_report, style};
use crate::wiring::{self, jobs::Home};

const MAX_JOBS: i64 = 64;
const LINGERING: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Run {
    /// Commit the files of each approved task
    #[arg(long)]
    commit: bool,
    /// Work on up to N tasks at once, each in a worktree of its own, and land them on this branch
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=MAX_JOBS))]
    jobs: Option<u8>,
    /// As --jobs, and fetch from this remote before each task and push each landing to it
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// The time that one attempt may take
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = |text: &str| Timeout::try_from(text.to_owned()))]
    timeout: Timeout,
    /// The agent and its arguments. It gets the task on stdin
    #[arg(required = true, trailing_var_arg = true, value_name = "AGENT COMMAND")]
    command: Vec<OsString>,
}

impl Run {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let home = Home::new(wiring::ports(global)?)?;
        let mut words = self.command.iter().cloned();
        let agent = ProgramAgent {
            folder: None,
            program: words.next().unwrap_or_default(),
            arguments: words.collect(),
            variable: wiring::store::handed_on(global),
            timeout: self.timeout.0,
            show: Arc::new(output::to_stderr),
        };
        let jobs = home.jobs();
        // A process that a killed run was just starting holds that run's lock for a moment.
        let _ = tokio::time::timeout(LINGERING, jobs.home.await_other_run()).await;
        let is_parallel = self.jobs.is_some() || self.remote.is_some();
        let run = if is_parallel {
            let parallel = ParallelRun {
                jobs,
                crew: &ProgramCrew::new(&home.ports, &agent)?,
                agent: &agent,
                workers: self.jobs.unwrap_or(1).into(),
                remote: self.remote.as_deref(),
                timeout: self.timeout.0,
            };
            parallel.run().await
        } else {
            let watcher = &Watcher(home.ports.clone());
            Pipeline { runs: jobs.home, agent: &agent, commit: self.commit, watcher }.run().await
        };
        global.show(&run, |run| match (run.finished.len(), &run.error) {
            (0, None) => "No task is left to start.".into(),
            (count, _) => format!("Finished {}.", text::count(count, "task")),
        });
        let mut exit = Exit::Fine;
        for halt in &run.halted {
            if is_parallel {
                output::to_stderr(&heading(halt));
            }
            let own = exit::explain(&halt.error);
            exit = if run.halted_on.as_ref() == Some(&halt.id) { own } else { exit };
        }
        Ok(run.error.as_ref().filter(|_| run.halted_on.is_none()).map_or(exit, exit::explain))
    }
}

fn heading(halt: &Halt) -> String {
    let task = style::strong(&format!("{} {}", halt.id.short(), text::headline(&halt.title)));
    let work = halt.work.iter().map(|work| style::faint(&format!("  (`git show {work}`)")));
    format!("\n{task}{}", String::from_iter(work))
}

/// Tells each stage on stderr, beside the agent's own output, and delivers escalations as they arise.
struct Watcher(Ports);

#[async_trait::async_trait]
impl donegate_services::Watcher for Watcher {
    async fn hear(&self, stage: Stage<'_>) {
        output::to_stderr(&match stage {
            Stage::Working { task, attempt } => style::strong(&format!(
                "▶ {} {} (attempt {attempt} of {MAX_ATTEMPTS})",
                task.id.short(),
                text::headline(&task.title)
            )),
            Stage::AgentFailed(ending) => {
                style::caution(&format!("The agent {ending}. What it changed is reviewed."))
            }
            Stage::Reviewed(result) => {
                gate_report::screen(&donegate_domain::review::GateReport {
                    next: None,
                    ..result.clone()
                }) + "\n"
            }
            Stage::Landing | Stage::Halted(_) => return,
            Stage::Finished(task) => {
                let commit =
                    task.commit.as_ref().map(|commit| format!(", in commit {}", commit.short()));
                style::good(&format!("Finished {}{}", task.id.short(), commit.unwrap_or_default()))
                    + "\n"
            }
        });
        if matches!(stage, Stage::Reviewed(_)) {
            deliver::if_due(&self.0).await;
        }
    }
}
