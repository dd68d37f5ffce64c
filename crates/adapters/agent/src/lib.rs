//! The [`Agent`] port: any program that reads its task on stdin.

mod relay;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use donegate_domain::check::Ending;
use donegate_domain::secrets::Secrets;
use donegate_domain::{Error, Result};
use donegate_ports::{Agent, Assignment, Attempt};
use donegate_process::{Process, is_installed};
use relay::Relay;

/// Decoded, even bytes that are not text stay within the limit on a claim.
const KEPT_OUTPUT: usize = 16 << 10;

/// Shows one line of an agent's output.
pub type Show = dyn Fn(&str) + Send + Sync;

/// Runs as its command line would from the user's shell.
#[derive(Clone)]
pub struct ProgramAgent {
    /// Where it runs; by default, in the current folder.
    pub folder: Option<PathBuf>,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Tells its own `donegate` commands of the store, if that is not the usual one.
    pub variable: Option<(&'static str, String)>,
    pub timeout: Duration,
    pub show: Arc<Show>,
}

impl ProgramAgent {
    /// A relative path names the copy in the agent's own folder, or else the file that only the user's folder has.
    fn program(&self) -> PathBuf {
        let program = Path::new(&self.program);
        match &self.folder {
            Some(folder) if program.components().count() > 1 => {
                let copy = Some(folder.join(program)).filter(|copy| copy.exists());
                copy.or(std::path::absolute(program).ok()).unwrap_or(program.into())
            }
            _ => program.into(),
        }
    }
}

#[async_trait]
impl Agent for ProgramAgent {
    fn identity(&self) -> String {
        format!("{:?} {:?}", self.program, self.arguments)
    }

    fn probe(&self) -> Result<()> {
        if is_installed(Path::new(&self.program)) {
            return Ok(());
        }
        Err(Error::usage(format!(
            "the agent `{}` is not an executable file, here or on the PATH",
            self.program.display()
        ))
        .next("check the command after `--`; for a shell line, write `-- sh -c 'LINE'`"))
    }

    async fn work(&self, assignment: &Assignment, secrets: &Secrets) -> Attempt {
        let mut process = Process::new(self.program())
            .args(&self.arguments)
            .env("DONEGATE_ROLE", "executor")
            // In GitHub Actions, Gemini CLI lets only variables with its own prefix reach the agent's shell.
            .env("GEMINI_CLI_DONEGATE_ROLE", "executor")
            .env("DONEGATE_TASK", assignment.task.as_str())
            .env("DONEGATE_ATTEMPT", assignment.attempt.to_string())
            .stdin(assignment.briefing.as_str())
            .cap(KEPT_OUTPUT)
            .timeout(self.timeout);
        if let Some((name, value)) = &self.variable {
            process = process.env(name, value);
        }
        if let Some(folder) = &self.folder {
            // Git checks out no empty folder, and the user may have started the run in one.
            let _ = std::fs::create_dir_all(folder);
            process = process.dir(folder).env("PWD", folder);
        }
        match process.run_copying([(); 2].map(|()| Relay::new(secrets, self.show.as_ref()))).await {
            Ok(output) => {
                Attempt { ending: output.exit.into(), account: output.stdout.text().into_owned() }
            }
            Err(error) => {
                Attempt { ending: Ending::Unstartable(error.to_string()), account: String::new() }
            }
        }
    }
}
