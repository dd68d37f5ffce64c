//! The command line. Each command parses its arguments, calls one service and prints the result.

mod check;
mod consult;
mod decide;
pub mod deliver;
mod doctor;
mod generated;
pub mod hook;
mod init;
mod init_hosts;
mod init_local;
mod mcp;
mod pause;
mod record;
mod report;
mod review;
mod run;
mod run_crew;
mod scan;
mod scan_sarif;
mod scan_text;
mod serve;
mod status;
mod store;
mod task;

use clap::{Parser, Subcommand};
use donegate_domain::{Error, Result};

use crate::exit::{self, Exit};
use crate::global::Global;
use crate::output;

const EXIT_CODES: &str = "Exit codes: 0 passed or fine; 1 not passed or refused; 2 wrong usage or configuration; \
                          3 could not judge; 4 needs a person.";

/// A task is done only when the project's checks pass and an independent advisor approves that exact tree.
#[derive(Parser)]
#[command(name = "donegate", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Find the checks and an advisor, try the checks once, and write donegate.toml
    Init(init::Init),
    /// Run the checks on the worktree as it is now, with no advisor
    Check(check::Check),
    /// Run the checks and ask the advisor about the worktree as it is now
    Review(review::Review),
    /// Show the gate and the reason; exit 0 only if it is passed
    Status(status::Status),
    /// Record an outside review
    Record(record::Record),
    /// Put a hard question to the advisor in the middle of a task
    Consult(consult::Consult),
    /// Look for shortcuts in a change; exit 1 on a high-confidence finding
    Scan(scan::Scan),
    /// Add, start, finish and list tasks
    #[command(subcommand)]
    Task(task::Task),
    /// Work through the ready tasks with an agent, one at a time or in parallel
    Run(run::Run),
    /// Show a task's history
    Log(status::Log),
    /// Show what waits for a person, what keeps failing, and figures across tasks
    Report(report::Report),
    /// Show tasks, verdicts and diffs on a read-only web page, on this machine only
    Serve(serve::Serve),
    /// Answer a held task, as a person
    Resolve(decide::Resolve),
    /// Excuse one finding, check or protected file for one task, as a person
    Waive(decide::Waive),
    /// Pass the tree as it is now without the advisor, as a person
    Override(decide::Override),
    /// Review no stop in this worktree for a while, as a person
    Pause(pause::Pause),
    /// End a pause, as a person
    Resume,
    /// Deliver waiting escalations now, with more patience than other commands have
    Deliver(deliver::Deliver),
    /// Choose, copy and check the history
    #[command(subcommand)]
    Store(store::Store),
    /// Serve status, check, review, consult and the ready tasks to an MCP client on stdio
    Mcp(mcp::Mcp),
    /// Check that the gate is really on: hooks, trust, checks, advisor and store
    Doctor,
    /// Answer one event of an agent host; `init` has the host run this
    Hook(hook::Hook),
    /// Print a completion script for a shell
    Completions(generated::Completions),
    /// Print the JSON Schema of donegate.toml
    Schema,
}

impl Cli {
    pub async fn run(&self) -> Result<Exit> {
        let global = &self.global;
        match &self.command {
            Command::Init(command) => command.run(global).await,
            Command::Check(command) => command.run(global).await,
            Command::Review(command) => command.run(global).await,
            Command::Status(command) => command.run(global).await,
            Command::Record(command) => command.run(global).await,
            Command::Consult(command) => command.run(global).await,
            Command::Scan(command) => command.run(global).await,
            Command::Task(command) => command.run(global).await,
            Command::Store(command) => command.run(global).await,
            Command::Deliver(command) => command.run(global).await,
            Command::Run(command) => command.run(global).await,
            Command::Mcp(command) => command.run(global).await,
            Command::Doctor => doctor::run(global).await,
            Command::Hook(_) => Ok(Exit::Fine),
            Command::Log(command) => command.run(global).await,
            Command::Report(command) => command.run(global).await,
            Command::Serve(command) => command.run(global).await,
            Command::Completions(command) => Ok(command.run(global)),
            Command::Schema => Ok(generated::schema()),
            Command::Resolve(command) => command.run(global).await,
            Command::Waive(command) => command.run(global).await,
            Command::Override(command) => command.run(global).await,
            Command::Pause(command) => command.run(global).await,
            Command::Resume => pause::resume(global).await,
        }
    }

    /// Tries waiting escalations once the result is printed. Nothing that happens here changes the result.
    pub async fn deliver_notices(&self) {
        let reviews = match self.command {
            Command::Review(_) | Command::Record(_) | Command::Consult(_) | Command::Run(_) => true,
            Command::Status(_) | Command::Log(_) | Command::Task(_) => false,
            Command::Resolve(_) | Command::Waive(_) | Command::Override(_) => false,
            _ => return,
        };
        if let Ok(ports) = crate::wiring::ports(&self.global) {
            deliver::in_passing(&ports, reviews).await;
        }
    }

    /// The host, if this is a hook, which `run` leaves to `hook::run`.
    pub fn hook_host(&self) -> Option<&str> {
        if let Command::Hook(hook) = &self.command { Some(&hook.host) } else { None }
    }

    /// Prints an error in the form that the command was asked for.
    pub fn fail(&self, error: &Error) -> Exit {
        if self.global.verbose {
            donegate_services::trace_sources(error, &crate::wiring::secrets());
        }
        match self.shown() {
            Some(shown) => shown.print_failure(&self.global, error, exit::outcome(error)),
            None if self.global.json => output::json(&serde_json::json!({"error": error})),
            None => {}
        }
        exit::explain(error)
    }

    /// How the command prints its standing, if it has one.
    fn shown(&self) -> Option<&status::Shown> {
        match &self.command {
            Command::Review(review::Review { shown, .. })
            | Command::Status(status::Status { shown, .. })
            | Command::Record(record::Record { shown, .. }) => Some(shown),
            _ => None,
        }
    }
}
