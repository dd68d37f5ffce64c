//! `report` and the web pages on a large SQLite store and a large ledger. The size of a row is its number of tasks.

use std::time::{Duration, Instant};

use donegate_sandbox::{Sandbox, Server, StoreKind};

use super::measure::median;
use super::stores::fill;
use super::{Bench, Job, Row, Target};
use crate::{Result, cargo};

/// When worked, these have just over 500,000 events.
const TASKS: usize = 101_000;
const LEDGER_TASKS: usize = 10_000;

pub fn run(bench: &Bench) -> Result {
    let (filler, sandbox) = (cargo::filler()?, &Sandbox::new(&bench.binary));
    for (name, kind, shape, tasks, proof, page_millis) in [
        ("worked", StoreKind::Sqlite, "worked", TASKS, "101 tasks need a person", 200.0),
        ("chain", StoreKind::Sqlite, "chain", TASKS, "100,999", 200.0),
        ("ledger", StoreKind::Ledger, "worked", LEDGER_TASKS, "10 tasks need a person", 300.0),
    ] {
        let (store, _) = fill(&filler, sandbox.new_store(&kind), shape, tasks);
        let report = Job::new(sandbox, "donegate", &["report", "--store", &store])
            .checked(|ran| drop(ran.exits(0).says("on average; 2 at most")));
        Row::new(&format!("{name}: report"), tasks, bench.runs, report)
            .beside(
                "start-up",
                Job::new(sandbox, "donegate", &["--version"]),
                Target::Milliseconds(1_000.0),
            )
            .print();
        let server = sandbox.serve(&["--store", &store]);
        for (what, path) in [("front page", "/"), ("front page, 90 days", "/?days=90")] {
            let millis = median((0..bench.runs).map(|_| {
                // A tab asks every few seconds, by when a ledger looks at its files again.
                std::thread::sleep(Duration::from_millis(if kind == StoreKind::Ledger {
                    1_100
                } else {
                    0
                }));
                let started = Instant::now();
                server.get(path).is(200).says(proof);
                started.elapsed().as_secs_f64() * 1000.0
            }));
            let (peak, verdict) = (
                peak_megabytes(&server),
                Target::Milliseconds(page_millis).verdict(millis, millis),
            );
            println!(
                "| {name}: {what} | {tasks} | {millis:.1} | {} | | | | {verdict} |",
                peak.unwrap_or_default()
            );
        }
    }
    Ok(())
}

/// None where there is no `/proc`.
fn peak_megabytes(server: &Server) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).ok()?;
    let kilobytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some((kilobytes / 1024).to_string())
}
