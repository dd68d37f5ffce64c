//! The workers of a parallel run: each has its own agent process, log and live line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use donegate_agent::ProgramAgent;
use donegate_domain::job::JobName;
use donegate_domain::{Result, Summary, TaskId, text};
use donegate_render::report::reason_after;
use donegate_services::{Crew, MAX_ATTEMPTS, Ports, Stage, Watcher, Worker};

use super::deliver;
use crate::output::agent_log::{self, AgentLog};
use crate::output::board::{Board, Line};
use crate::output::style;
use crate::wiring::{self, jobs};

/// How often the store is asked what other machines have finished.
const POLL: Duration = Duration::from_millis(500);

pub struct ProgramCrew<'a> {
    home: &'a Ports,
    agent: &'a ProgramAgent,
    /// Where in the repository the user started the run. Each agent runs in its own copy of that folder.
    within: PathBuf,
    logs: PathBuf,
    board: Board,
    awaited: Mutex<HashMap<TaskId, Line>>,
}

impl<'a> ProgramCrew<'a> {
    pub fn new(home: &'a Ports, agent: &'a ProgramAgent) -> Result<Self> {
        let here = wiring::current_folder()?;
        let within =
            here.strip_prefix(home.worktree.root()).map(Path::to_owned).unwrap_or_default();
        let logs = wiring::workspace()?.shared_dir().join("logs");
        agent_log::remove_old(&logs);
        Ok(Self { home, agent, within, logs, board: Board::default(), awaited: Mutex::default() })
    }

    fn show_awaited(&self, tasks: &[Summary]) {
        let mut lines = self.awaited.lock().unwrap_or_else(PoisonError::into_inner);
        lines.retain(|id, _| tasks.iter().any(|task| task.id == *id));
        for task in tasks {
            lines.entry(task.id.clone()).or_insert_with(|| {
                let line = self.board.line(task);
                line.tell("waiting for another machine to land it");
                line.set("on another machine");
                line
            });
        }
    }
}

#[async_trait::async_trait]
impl Crew for ProgramCrew<'_> {
    fn worker(&self, task: &Summary, folder: &Path) -> Result<Worker> {
        self.show_awaited(&[]);
        let log = Arc::new(AgentLog::open(&self.logs, &JobName::of_task(&task.id))?);
        let line = Arc::new(self.board.line(task));
        line.set("making its worktree");
        let ports = Ports { progress: line.clone(), ..self.home.clone() };
        let output = log.clone();
        let agent = ProgramAgent {
            folder: Some(folder.join(&self.within).components().collect()),
            show: Arc::new(move |text| output.write_line(text)),
            ..self.agent.clone()
        };
        Ok(Worker {
            wire_in: jobs::wire_in(ports.clone()),
            agent: Box::new(agent),
            watcher: Box::new(JobWatcher { home: ports, folder: folder.into(), line, log }),
        })
    }

    async fn pause(&self, awaited: &[Summary]) {
        self.show_awaited(awaited);
        tokio::time::sleep(POLL).await;
    }
}

/// Tells each stage of one task, and delivers its escalations while its worktree is there.
struct JobWatcher {
    home: Ports,
    folder: PathBuf,
    line: Arc<Line>,
    log: Arc<AgentLog>,
}

impl JobWatcher {
    fn log_name(&self) -> String {
        let here = wiring::current_folder().unwrap_or_default();
        let path = self.log.path.strip_prefix(here).unwrap_or(&self.log.path);
        style::faint(&format!("({})", path.display()))
    }
}

#[async_trait::async_trait]
impl Watcher for JobWatcher {
    async fn hear(&self, stage: Stage<'_>) {
        let Self { line, log, .. } = self;
        match stage {
            Stage::Working { attempt, .. } => {
                let state = format!("attempt {attempt} of {MAX_ATTEMPTS}");
                log.write_line(&format!("▶ {state}"));
                line.set(&format!("the agent is at work, {state}"));
                if !line.is_live() {
                    line.tell(&format!("{state} {}", self.log_name()));
                }
            }
            Stage::AgentFailed(ending) => {
                line.tell(&style::caution(&format!(
                    "the agent {ending}; what it changed is reviewed"
                )));
            }
            Stage::Reviewed(report) => {
                let word = report.verdict.map_or("no verdict", |verdict| verdict.as_str());
                let reason = text::headline(&reason_after(word, report));
                line.tell(&format!(
                    "{} {}",
                    style::for_gate(report.gate)(word),
                    style::plain(&reason)
                ));
            }
            Stage::Landing => line.set("landing"),
            Stage::Halted(error) => {
                let cause = style::plain(&text::headline(&error.cause));
                line.tell(&format!("{} {cause} {}", style::bad("halted"), self.log_name()));
            }
            Stage::Finished(task) => {
                let landed =
                    task.commit.as_ref().map(|commit| format!("landed as {}", commit.short()));
                line.tell(&style::good(landed.as_deref().unwrap_or("done, with nothing to land")));
            }
        }
        if matches!(stage, Stage::Reviewed(_) | Stage::Halted(_))
            && let Ok(ports) = jobs::ports_in(&self.home, &self.folder)
        {
            deliver::if_due(&ports).await;
        }
    }
}
