//! Ending a tree of processes, on any system. This test program plays each process.

#![allow(clippy::unwrap_used)]

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use donegate_process::{Exit, Process, Streams};

const PLAY: [&str; 4] = ["--ignored", "--exact", "--nocapture", "play"];
/// The parts left to play, each started by the one before.
const PARTS: &str = "PARTS";
const LONG: Duration = Duration::from_secs(60);

fn process(parts: &str, folder: &Path) -> Process {
    Process::new(env::current_exe().unwrap()).args(PLAY).env(PARTS, parts).dir(folder)
}

fn command(parts: &str, folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(PLAY).env(PARTS, parts).current_dir(folder);
    command
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..1500).any(|_| {
        holds() || {
            thread::sleep(Duration::from_millis(20));
            false
        }
    })
}

fn has_begun(folder: &Path) -> bool {
    folder.join("begun").exists()
}

/// Whether the last part ran and has ended, which frees its lock.
fn has_ended(folder: &Path) -> bool {
    has_begun(folder) && eventually(|| File::open(folder.join("lock")).unwrap().try_lock().is_ok())
}

#[tokio::test]
#[ignore = "the other tests start it"]
#[allow(clippy::zombie_processes)]
async fn play() {
    let Ok(parts) = env::var(PARTS) else { return };
    let (part, rest) = parts.split_once(' ').unwrap_or((&parts, ""));
    let here = Path::new(".");
    match part {
        "supervises" => drop(process(rest, here).run().await),
        "waits" => drop(command(rest, here).status()),
        "leaves" => {
            command(rest, here).spawn().unwrap();
            assert!(eventually(|| has_begun(here)));
        }
        "talks" => {
            println!("<{}", std::io::read_to_string(std::io::stdin()).unwrap());
            eprintln!(">");
            std::process::exit(3);
        }
        _ => {
            let lock = File::create("lock").unwrap();
            lock.lock().unwrap();
            File::create("begun").unwrap();
            thread::sleep(LONG);
        }
    }
}

#[tokio::test]
async fn input_output_and_the_exit_code_arrive() {
    let talk = process("talks", Path::new(".")).stdin("é").streams(Streams::Merged);
    let output = talk.run().await.unwrap();
    assert_eq!(output.exit, Exit::Code(3));
    assert!(output.stdout.text().ends_with("<é\n>\n"), "{}", output.stdout.text());
}

#[tokio::test]
async fn an_orphan_ends_with_the_run() {
    let folder = tempfile::tempdir().unwrap();
    assert!(process("leaves stays", folder.path()).run().await.unwrap().success());
    assert!(has_ended(folder.path()));
}

#[tokio::test]
async fn a_deadline_ends_grandchildren() {
    let folder = tempfile::tempdir().unwrap();
    let run = process("waits stays", folder.path()).timeout(Duration::from_millis(50));
    // The deadline is looked at only while the run is polled, so a slow machine has time to start both.
    let begun = async { assert!(eventually(|| has_begun(folder.path()))) };
    let (output, ()) = tokio::join!(biased; run.run(), begun);
    assert_eq!(output.unwrap().exit, Exit::TimedOut);
    assert!(has_ended(folder.path()));
}

#[test]
fn the_tree_ends_when_we_are_killed() {
    let folder = tempfile::tempdir().unwrap();
    let mut supervisor = command("supervises waits stays", folder.path()).spawn().unwrap();
    assert!(eventually(|| has_begun(folder.path())));
    supervisor.kill().unwrap();
    supervisor.wait().unwrap();
    assert!(has_ended(folder.path()));
}
