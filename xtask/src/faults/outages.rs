//! A read-only store, a full disk, and a server that goes down in the middle of writes.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use donegate_sandbox::{Ran, StoreKind};

use super::rig::{COMMAND_ADVISOR, Rig};
use crate::postgres::{NOBODY, Server};
use crate::{Result, cargo};

const PAGE: u64 = 4096;
const RESTARTS: usize = 3;

pub fn read_only(binary: &Path) -> Result {
    // Root may write anything, so it has another user try, who needs a binary within reach.
    let reachable = tempfile::tempdir()?;
    let copy = reachable.path().join("donegate");
    fs::copy(binary, &copy)?;
    let is_root = copy.metadata()?.uid() == 0;
    let chmod = |mode: &str, path: &Path| {
        Ran::of(Command::new("chmod").args(["-R", mode]).arg(path)).exits(0)
    };
    chmod("a+rX", reachable.path());
    for (kind, is_wal) in
        [(StoreKind::Sqlite, false), (StoreKind::Sqlite, true), (StoreKind::Ledger, false)]
    {
        let rig = Rig::new(&copy, COMMAND_ADVISOR);
        let store = rig.use_new_store(&kind);
        let id = rig.begin_task(true);
        rig.donegate(&["review"]).exits(0);
        rig.donegate(&["task", "done"]).exits(0);
        if is_wal {
            Ran::of(
                Command::new("sqlite3")
                    .args([&store["sqlite:".len()..], "PRAGMA journal_mode = WAL"]),
            )
            .exits(0);
        }
        let restricted = |arguments: &[&str]| {
            let mut command = rig.command("donegate", arguments);
            Ran::of(if is_root { command.uid(NOBODY).gid(NOBODY) } else { &mut command })
        };
        chmod("a=rX", &rig.outside(""));
        restricted(&["status", &id]).exits(0);
        restricted(&["store", "verify"]).exits(0).says("1 task ");
        restricted(&["task", "add", "More"]).exits(3).says("read-only");
        chmod("u+w", &rig.outside(""));
        assert_eq!(rig.verify(&store), 1);
        println!(
            "{}{}: read-only, it is read and refuses writes",
            kind.name(),
            if is_wal { " in WAL mode" } else { "" }
        );
    }
    Ok(())
}

/// A small disk of its own takes a mount namespace, which some containers forbid.
pub fn full_disk_in_namespace(binary: &Path) -> Result {
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount"]);
        command
    };
    if !unshare().arg("true").output().is_ok_and(|output| output.status.success()) {
        println!("NOT RUN: the full disk, because `unshare --map-root-user --mount` fails here");
        return Ok(());
    }
    cargo::run(
        unshare()
            .arg(std::env::current_exe()?)
            .args(["faults", "--in-namespace", "--binary"])
            .arg(binary),
    )
}

/// Gives the disk back a page at a time, so that writes fail at each of their steps.
pub fn full_disk(binary: &Path) -> Result {
    for kind in StoreKind::with(None) {
        let rig = Rig::new(binary, COMMAND_ADVISOR);
        let disk = rig.outside("stores");
        fs::create_dir(&disk)?;
        Ran::of(Command::new("mount").args(["-t", "tmpfs", "-o", "size=2m", "small"]).arg(&disk))
            .exits(0);
        let store = rig.use_new_store(&kind);
        let id = rig.begin_task(true);
        rig.write_plan("plan", 20);
        let mut refusals = 0;
        for command in [&["review"][..], &["task", "import", "../plan.json"]] {
            let before = (rig.gate(&id), rig.verify(&store));
            let mut ballast = File::create(disk.join("ballast"))?;
            std::io::copy(&mut std::io::repeat(0), &mut ballast).expect_err("the disk fills");
            while let ran = rig.donegate(command)
                && ran.code != 0
            {
                ran.exits(3).says("the disk is full");
                assert_eq!((rig.gate(&id), rig.verify(&store)), before);
                ballast.set_len(
                    ballast.metadata()?.len().checked_sub(PAGE).ok_or("no room is enough")?,
                )?;
                refusals += 1;
            }
        }
        assert!(refusals >= 2, "the disk was never full");
        assert_eq!((rig.gate(&id).as_str(), rig.verify(&store)), ("passed", 21));
        Ran::of(Command::new("umount").arg(&disk)).exits(0);
        println!("{}: a full disk refused {refusals} writes, and none left a trace", kind.name());
    }
    Ok(())
}

pub fn server_restarts(binary: &Path, server: &Server) -> Result {
    let rig = Rig::new(binary, COMMAND_ADVISOR);
    let (store, is_over) = (rig.use_new_store(&server.kind()), AtomicBool::new(false));
    let write = || {
        let attempts =
            std::iter::repeat_with(|| rig.donegate(&["task", "add", "During a restart"]));
        attempts.take_while(|_| !is_over.load(Ordering::Relaxed)).collect::<Vec<Ran>>()
    };
    let (restarted, attempts) = std::thread::scope(|scope| {
        let writers = [(); 4].map(|()| scope.spawn(write));
        let restarted = (0..RESTARTS).try_for_each(|_| {
            std::thread::sleep(Duration::from_millis(700));
            server.control("restart")
        });
        is_over.store(true, Ordering::Relaxed);
        (restarted, writers.map(|writer| writer.join().expect("a writer ends")))
    });
    restarted?;
    rig.verify(&store);
    rig.donegate(&["task", "add", "After the restarts"]).exits(0);
    let listed = rig.donegate(&["task", "list", "--json"]).exits(0).stdout;
    let (stored, refused): (Vec<Ran>, Vec<Ran>) =
        attempts.into_iter().flatten().partition(|ran| ran.code == 0);
    assert!(
        stored.iter().all(|ran| listed.contains(ran.stdout.trim())),
        "an acknowledged task is lost"
    );
    let refused: Vec<Ran> =
        refused.into_iter().map(|ran| ran.exits(3).says("cannot be reached")).collect();
    println!(
        "PostgreSQL: {RESTARTS} crashes lost none of {} acknowledged writes; {} were refused",
        stored.len(),
        refused.len()
    );
    Ok(())
}

/// The server is lost while an agent works. Its work must land, with no second turn, once the server is back.
pub fn server_is_lost_in_a_run(binary: &Path, server: &Server) -> Result {
    let rig = Rig::new(binary, COMMAND_ADVISOR);
    rig.use_new_store(&server.kind());
    rig.write("../reply", "VERDICT: APPROVE");
    rig.donegate(&["task", "add", "Do the work"]).exits(0);
    let agent =
        "echo turn >> work.txt; touch ../working; until [ -e ../lost ]; do sleep 0.02; done";
    let run = || rig.donegate(&["run", "--jobs", "2", "--timeout", "1m", "--", "sh", "-c", agent]);
    let (stopped, halted) = std::thread::scope(|scope| {
        let run = scope.spawn(run);
        while !rig.outside("working").exists() && !run.is_finished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let stopped = server.control("stop");
        rig.write("../lost", "");
        (stopped, run.join().expect("the run ends"))
    });
    stopped.and_then(|()| server.control("start"))?;
    halted.exits(3).says("cannot be reached").says("next:");
    run().exits(0).says("Finished 1 task.");
    assert_eq!(rig.git(&["show", "HEAD:work.txt"]), "turn");
    println!("PostgreSQL: a run that lost its server kept the work, and the next one landed it");
    Ok(())
}
