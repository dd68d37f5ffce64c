use std::sync::Arc;
use std::time::Duration;

use donegate_domain::Result;
use donegate_domain::actor::Actor;
use donegate_mcp::{UseCases, Wiring};
use donegate_ports::Progress;
use donegate_services::{Ports, Wired};

use super::{Global, deliver};
use crate::exit::Exit;
use crate::wiring;

#[derive(clap::Args)]
pub struct Mcp {
    /// Answer "still running" after this long; keep it below the client's timeout for a tool
    #[arg(long, value_name = "SECONDS", default_value_t = 45)]
    wait: u32,
}

impl Mcp {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let wait = Duration::from_secs(self.wait.into());
        donegate_mcp::serve(Arc::new(global.clone()), wait).await.map(|()| Exit::Fine)
    }
}

impl Wiring for Global {
    fn use_cases(&self, progress: Arc<dyn Progress>) -> Result<UseCases> {
        let ports = wiring::ports(self)?;
        let ports = Ports { actor: ports.actor.max(Actor::Orchestrator), progress, ..ports };
        Ok(UseCases {
            statuses: Wired::wire(&ports),
            checks: Wired::wire(&ports),
            reviews: Wired::wire(&ports),
            consultations: Wired::wire(&ports),
            lifecycle: Wired::wire(&ports),
            snapshots: Wired::wire(&ports),
        })
    }

    fn after_call(&self) {
        if let Ok(ports) = wiring::ports(self) {
            deliver::in_background(&ports, self);
        }
    }
}
