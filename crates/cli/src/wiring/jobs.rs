//! Wiring for the temporary worktrees of `run --jobs` and `review --head`.

use std::path::Path;

use donegate_domain::Result;
use donegate_git::{GitJobs, GitWorkspace};
use donegate_services::{Jobs, Ports, Preparation, Runs, Visit, WireIn, Wired};

use crate::commands::deliver;
use crate::global::Global;
use crate::output::progress::Showing;

/// The worktree that the user is in, with all that its jobs need.
pub struct Home {
    pub ports: Ports,
    runs: Runs,
    git: GitJobs,
    wire_in: Box<WireIn<'static>>,
}

/// The ports of the worktree in a folder, with the store and the progress lines of `home`.
pub fn ports_in(home: &Ports, folder: &Path) -> Result<Ports> {
    let ports = super::assemble(home.store.clone(), GitWorkspace::discover(folder)?);
    Ok(Ports { progress: home.progress.clone(), ..ports })
}

pub fn wire_in(home: Ports) -> Box<WireIn<'static>> {
    Box::new(move |folder| Ok(Runs::wire(&ports_in(&home, folder)?)))
}

impl Home {
    pub fn new(ports: Ports) -> Result<Self> {
        let git = GitJobs::new(super::workspace()?.with_policy_reader(super::policy_reader()));
        Ok(Self { runs: Runs::wire(&ports), wire_in: wire_in(ports.clone()), git, ports })
    }

    /// With live progress lines, which stay until dropped.
    pub fn with_progress(global: &Global) -> Result<(Self, Showing)> {
        let showing = Showing::start();
        Ok((Self::new(Ports { progress: showing.port(), ..super::ports(global)? })?, showing))
    }

    pub fn jobs(&self) -> Jobs<'_> {
        Jobs {
            home: &self.runs,
            checkouts: &self.git,
            branches: &self.git,
            wire_in: self.wire_in.as_ref(),
        }
    }

    /// Runs a use case where the named task's work is: here, or in its job's worktree.
    pub async fn at_task<UseCase: Wired, Value>(
        &self,
        id: Option<&str>,
        preparation: Preparation,
        work: impl AsyncFnOnce(UseCase) -> Result<Value>,
    ) -> Result<Value> {
        let visit = match id {
            Some(id) => self.jobs().visit_task(id, preparation).await?,
            None => None,
        };
        match visit {
            Some(visit) => self.during(visit, work).await,
            None => work(UseCase::wire(&self.ports)).await,
        }
    }

    /// Runs a use case in a job's worktree, and closes that whatever comes of it.
    pub async fn during<UseCase: Wired, Value>(
        &self,
        visit: Visit,
        work: impl AsyncFnOnce(UseCase) -> Result<Value>,
    ) -> Result<Value> {
        let result = async {
            let ports = ports_in(&self.ports, &visit.folder)?;
            let value = work(UseCase::wire(&ports)).await;
            deliver::in_passing(&ports, false).await;
            value
        };
        let result = result.await;
        let left = self.jobs().leave(visit).await;
        result.and_then(|value| left.map(|()| value))
    }
}
