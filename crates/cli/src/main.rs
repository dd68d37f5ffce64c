//! The `donegate` binary: arguments, output, and the only wiring.

mod commands;
mod exit;
mod global;
mod input;
mod output;
mod wiring;

use std::process::ExitCode;

use clap::Parser;
use commands::Cli;
use donegate_domain::{Error, ErrorKind};
use exit::Exit;

fn main() -> ExitCode {
    if commands::hook::intercept() {
        return ExitCode::SUCCESS;
    }
    let cli = Cli::parse();
    if cli.global.verbose {
        trace_to_stderr();
    }
    if let Some(host) = cli.hook_host() {
        commands::hook::run(host, &cli.global);
        return ExitCode::SUCCESS;
    }
    block_on(run(&cli)).unwrap_or_else(|error| cli.fail(&error)).into()
}

fn block_on<Value>(work: impl Future<Output = Value>) -> Result<Value, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime
        .map_err(|error| Error::unavailable(format!("cannot start: {error}")).because(error))?;
    let value = runtime.block_on(work);
    runtime.shutdown_background();
    Ok(value)
}

async fn run(cli: &Cli) -> Exit {
    let mut exit = Exit::Interrupted;
    let work = async {
        let result = cli.run().await;
        // Delivery would only wait for the same store again.
        let is_outage = matches!(&result, Err(error) if error.kind == ErrorKind::Unavailable);
        exit = result.unwrap_or_else(|error| {
            cli.fail(&donegate_hosts::explain_sandbox(error, &wiring::variable))
        });
        if !is_outage {
            cli.deliver_notices().await;
        }
    };
    // Dropping the work ends every process that it started.
    tokio::select! {
        biased;
        () = interruption() => {}
        () = work => {}
    }
    exit
}

fn trace_to_stderr() {
    use tracing_subscriber::prelude::*;
    // Other crates log queries and URLs, which are not masked.
    let ours =
        tracing_subscriber::filter::Targets::new().with_target("donegate", tracing::Level::TRACE);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines.with_timer(tracing_subscriber::fmt::time::uptime()))
        .with(ours)
        .init();
}

#[cfg(unix)]
async fn interruption() {
    use tokio::signal::unix::{SignalKind, signal};
    let (Ok(mut interrupt), Ok(mut terminate)) =
        (signal(SignalKind::interrupt()), signal(SignalKind::terminate()))
    else {
        return std::future::pending().await;
    };
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    output::warn("interrupted; nothing more was judged");
}

#[cfg(not(unix))]
async fn interruption() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending::<()>().await;
    }
    output::warn("interrupted; nothing more was judged");
}
