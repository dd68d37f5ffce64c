//! `deliver`, and the same job on the way out of other commands.

use std::process::{Command, Stdio};

use clap::Args;
use donegate_domain::{Error, Result, text};
use donegate_services::{Delivery, DeliveryMode, Dispatcher, Ports, Wired};

use super::Global;
use crate::exit::Exit;
use crate::output::{self, style};
use crate::wiring::{self, deliveries};

#[derive(Args)]
pub struct Deliver {
    /// How a hook hands delivery on
    #[arg(long, hide = true)]
    background: bool,
}

impl Deliver {
    pub async fn run(&self, global: &Global) -> Result<Exit> {
        let ports = wiring::ports(global)?;
        ports.actor.may(donegate_domain::actor::Action::Deliver)?;
        let mode = if self.background { DeliveryMode::Background } else { DeliveryMode::Requested };
        let delivery = deliveries::deliver(&ports, mode).await?;
        global.show(&delivery, |delivery| {
            let mut lines = vec![format!(
                "{} delivered, {} waiting.",
                text::count(delivery.delivered, "notice"),
                delivery.waiting
            )];
            lines.extend(delivery.failures.iter().map(explained));
            if delivery.waiting > 0 && delivery.failures.is_empty() {
                lines.push("No [[notify]] table in donegate.toml takes them any more.".into());
            }
            style::plain(&lines.join("\n"))
        });
        Ok(if delivery.waiting == 0 { Exit::Fine } else { Exit::CouldNotJudge })
    }
}

/// Tries once, briefly, and only warns. Unless the command `reviews`, the store is asked only if something waits.
pub async fn in_passing(ports: &Ports, reviews: bool) {
    let dispatcher = Dispatcher::wire(ports);
    if !(dispatcher.has_notices_waiting() || (reviews && dispatcher.has_routes())) {
        return;
    }
    let delivery = deliveries::deliver(ports, DeliveryMode::InPassing);
    let failures =
        delivery.await.map_or_else(|error| vec![error], |Delivery { failures, .. }| failures);
    for failure in &failures {
        output::warn(&format!("not delivered, and kept for later: {}", explained(failure)));
    }
}

/// For a command that goes on for long, and so comes here again and again.
pub async fn if_due(ports: &Ports) {
    if Dispatcher::wire(ports).has_notices_due() {
        in_passing(ports, false).await;
    }
}

/// Hands notices that are due to a process of its own, so that no notifier can slow the caller.
pub fn in_background(ports: &Ports, global: &Global) {
    if !Dispatcher::wire(ports).has_notices_due() {
        return;
    }
    let Ok(program) = std::env::current_exe() else { return };
    let mut command = Command::new(program);
    command.args(["deliver", "--background"]).current_dir(ports.worktree.root());
    command.env("DONEGATE_ROLE", "orchestrator").envs(wiring::store::handed_on(global));
    // A host waits for every holder of the hook's pipes, and may end the hook's process group.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    donegate_process::detach(&mut command);
    // What is not handed on now is tried again later.
    if let Ok(mut delivery) = command.spawn() {
        // A server that lives on would otherwise collect zombies.
        let _ = std::thread::Builder::new().spawn(move || delivery.wait());
    }
}

fn explained(failure: &Error) -> String {
    failure.next.iter().fold(failure.cause.clone(), |cause, next| format!("{cause}; {next}"))
}
