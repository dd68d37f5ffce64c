//! What the real binary does to a store when it is killed, or the store fails under it.
//!
//! A broken promise is a panic, as in a test.

mod kills;
mod outages;
mod rig;
mod runs;

use std::path::PathBuf;

use clap::Args;
use donegate_sandbox::StoreKind;

use crate::postgres::Server;
use crate::{Result, cargo};

#[derive(Args)]
pub struct Faults {
    /// How many running processes to kill, on each store
    #[arg(long, default_value_t = 1_000)]
    pub kills: u32,
    /// How many parallel runs to kill
    #[arg(long, default_value_t = 200)]
    pub runs: u32,
    /// Decides the moments
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// Use this binary instead of building a release
    #[arg(long)]
    pub binary: Option<PathBuf>,
    /// For this program itself, once it has a mount namespace of its own
    #[arg(long, hide = true)]
    pub in_namespace: bool,
}

impl Faults {
    pub fn run(self) -> Result {
        let binary = self.binary.map_or_else(|| cargo::binary("release"), Ok)?;
        if self.in_namespace {
            return outages::full_disk(&binary);
        }
        runs::run(&binary, self.runs, self.seed)?;
        let server = Server::start()?;
        outages::read_only(&binary)?;
        outages::full_disk_in_namespace(&binary)?;
        outages::server_restarts(&binary, &server)?;
        outages::server_is_lost_in_a_run(&binary, &server)?;
        // Side by side, since much of the time goes to waiting for the disk.
        let (binary, kinds) = (&binary, StoreKind::with(Some(server.kind())));
        std::thread::scope(|scope| {
            for kind in &kinds {
                scope.spawn(move || {
                    kills::run(binary, kind, self.kills, self.seed).expect("the kill test runs")
                });
            }
        });
        Ok(())
    }
}
