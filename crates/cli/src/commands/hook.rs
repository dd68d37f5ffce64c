//! `hook`: one event of an agent host. It always exits 0 with one JSON value, since hosts read a failure as anything
//! from "allow" to "block for ever".

use std::io::IsTerminal;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent};
use donegate_domain::{Error, Result, policy};
use donegate_git::GitWorkspace;
use donegate_hosts::{HookCall, Role, Setup, harmless_answer, setup_named};
use donegate_ports::Worktree;
use donegate_render::feedback;
use donegate_services::{Hooks, Ports, Repeats, ToolWatch, Wired};
use serde_json::value::RawValue;

use super::{Cli, Global};
use crate::output;
use crate::wiring::{self, variable};

/// How long a host may take to send its event.
const INPUT_PATIENCE: Duration = Duration::from_secs(5);
/// The host's timeout is looked up only by a hook that has run this long.
const QUICK: Duration = Duration::from_millis(500);
/// Time to end the checks and answer, before the host would kill the hook and let the turn end in silence.
const MARGIN: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Hook {
    /// claude, codex, gemini, copilot or qwen. Cursor runs Claude Code's hooks
    pub host: String,
}

/// Answers if the arguments ask for a hook, before anything else is set up. Wrong ones must not exit 2, which blocks.
pub fn intercept() -> bool {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect();
    match words.as_slice() {
        ["hook", host] if !host.starts_with('-') => run(host, &Global::default()),
        _ if words.iter().find(|word| !word.starts_with('-')) == Some(&"hook") => {
            match Cli::try_parse() {
                Err(error) if error.use_stderr() => {
                    let error = too_old(&format!("the command `donegate {}`", words.join(" ")));
                    output::json(&harmless_answer(&feedback::not_judged(&error)));
                }
                _ => return false,
            }
        }
        _ => return false,
    }
    true
}

/// The hooks are committed, so a teammate's newer donegate may have written them.
fn too_old(unknown: &str) -> Error {
    Error::usage(format!("donegate {} does not know {unknown}", env!("CARGO_PKG_VERSION")))
        .next("upgrade donegate, since the hooks may be newer; or correct that hook in the host's settings")
}

pub fn run(host: &str, global: &Global) {
    let setup = || setup_named(host).map_err(|_| too_old(&format!("the host `{host}`")));
    let input = guarded(|| Ok((setup()?, input()?)));
    if donegate_hosts::role(&variable) == Some(Role::Advisor) {
        return output::json(&harmless_answer(&Answer::Allow));
    }
    let phrased = guarded(|| {
        let (host, payload) = input?;
        let user = wiring::user();
        let call = HookCall::read(host, &payload, &user)?;
        let answer = guarded(|| answer(host, &call, global));
        Ok(call.phrase(&answer.unwrap_or_else(|error| feedback::not_judged(&error))))
    });
    output::json(&phrased.unwrap_or_else(|error| harmless_answer(&feedback::not_judged(&error))));
}

fn guarded<Value>(work: impl FnOnce() -> Result<Value>) -> Result<Value> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::unavailable("donegate crashed").next("run `donegate review`, and report this"))
    })
}

fn input() -> Result<Box<RawValue>> {
    let silent = || {
        Error::usage("no whole event arrived on stdin")
            .next("an agent host runs this command; `donegate init` sets that up")
    };
    if std::io::stdin().is_terminal() {
        return Err(silent());
    }
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(donegate_hosts::read_payload(crate::input::Stdin)));
    receiver.recv_timeout(INPUT_PATIENCE).map_err(|_| silent())?
}

fn answer(host: &'static Setup, call: &HookCall<'_>, global: &Global) -> Result<Answer> {
    if let Some(event) = call.unknown_event() {
        return Ok(feedback::ignored(&too_old(&format!("the event `{event}`"))));
    }
    if call.events.is_empty() {
        return Ok(Answer::Allow);
    }
    let is_stop = matches!(call.events.as_slice(), [HookEvent::Stop(_)]);
    // Outside a repository, once a turn is often enough to say so.
    let worktrees =
        worktrees(call).or_else(|error| if is_stop { Err(error) } else { Ok(Vec::new()) })?;
    let is_executor = donegate_hosts::role(&variable) == Some(Role::Executor);
    let actor = if is_executor { Actor::Executor } else { Actor::Orchestrator };
    let ports = |worktree| Ports { actor, ..wiring::lazy_ports(worktree, global) };
    let others = other_worktrees(&worktrees, &call.events);
    let others: Vec<Hooks> = others.into_iter().map(|other| Hooks::wire(&ports(other))).collect();
    let all: Vec<Ports> = worktrees.into_iter().map(ports).collect();
    if let Some((identity, home)) = call.identity.clone().zip(all.first())
        && Repeats::wire(home).has_seen(identity)
    {
        return Ok(Answer::Allow);
    }
    if let ([HookEvent::BeforeTool(tool)], []) = (call.events.as_slice(), others.as_slice()) {
        let locally = |ports| ToolWatch::wire(ports).answer(call.conversation(), tool);
        if let Some(answers) = all.iter().map(locally).collect::<Option<Vec<_>>>() {
            return Ok(answers.into_iter().fold(Answer::Allow, Answer::or));
        }
    }
    let hooks: Vec<Hooks> = all.iter().map(Hooks::wire).collect();
    let answer = crate::block_on(async {
        // Dropping the work ends every process that it started.
        tokio::select! {
            biased;
            () = crate::interruption() => Err(Error::unavailable("the hook was interrupted")),
            answer = donegate_services::answer_in(&hooks, &others, call.conversation(), &call.events) => Ok(answer),
            error = deadline(host, &call.events[0], &all) => Err(error),
        }
    });
    if is_stop || matches!(call.events[0], HookEvent::SubagentStop(..)) {
        all.iter().for_each(|ports| super::deliver::in_background(ports, global));
    }
    answer?
}

/// The worktree of the payload's folder, and the one that the host was started in if the agent has left it.
fn worktrees(call: &HookCall<'_>) -> Result<Vec<GitWorkspace>> {
    let here = GitWorkspace::discover(call.folder());
    let is_elsewhere = |folder: &Path| !here.as_ref().is_ok_and(|here| here.root() == folder);
    let project = donegate_hosts::project_folder(&variable).filter(|folder| is_elsewhere(folder));
    let home = project.and_then(|folder| GitWorkspace::discover(&folder).ok());
    Ok(match (home.filter(|home| is_elsewhere(home.root())), here) {
        (None, here) => vec![here?],
        (Some(home), Ok(here)) if here.root().join(policy::FILE).exists() => vec![home, here],
        (Some(home), _) => vec![home],
    })
}

/// The repository's further worktrees that a tool call names or, at a stop, all of them.
fn other_worktrees(known: &[GitWorkspace], events: &[HookEvent]) -> Vec<GitWorkspace> {
    let places = match events {
        [HookEvent::Stop(_)] => None,
        [HookEvent::BeforeTool(tool)] if !tool.places.is_empty() => Some(&tool.places),
        _ => return Vec::new(),
    };
    let Some(first) = known.first() else { return Vec::new() };
    let roots = first.other_worktrees();
    // One worktree may lie inside another.
    let root_of = |place: &PathBuf| {
        let around = roots
            .iter()
            .map(PathBuf::as_path)
            .chain([first.root()])
            .filter(|root| place.starts_with(root));
        around.max_by_key(|root| root.as_os_str().len())
    };
    let is_wanted = |root: &&PathBuf| {
        known.iter().all(|known| known.root() != *root)
            && places.is_none_or(|places| places.iter().any(|place| root_of(place) == Some(root)))
    };
    roots.iter().filter(is_wanted).filter_map(|root| GitWorkspace::discover(root).ok()).collect()
}

async fn deadline(host: &'static Setup, event: &HookEvent, all: &[Ports]) -> Error {
    let began = tokio::time::Instant::now();
    tokio::time::sleep(QUICK).await;
    let timeout = |ports: &Ports| {
        let site = wiring::site(ports.worktree.as_ref());
        match event {
            HookEvent::BeforeTool(_) => site.tool_timeout(host),
            _ => site.stop_timeout(host),
        }
    };
    let Some(timeout) = all.iter().find_map(timeout) else {
        return std::future::pending().await;
    };
    tokio::time::sleep(timeout.saturating_sub(MARGIN.min(timeout / 5) + began.elapsed())).await;
    Error::unavailable(format!(
        "the host gives its hook {} s, and the review needs longer",
        timeout.as_secs()
    ))
    .next("run `donegate review`; `donegate init` raises the hook's timeout")
}
