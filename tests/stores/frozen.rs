//! Stores as format 1 wrote them, with every kind of event. Never regenerate them: add a folder for a new format.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use donegate_sandbox::{Ran, Sandbox, StoreKind};
use serde_json::{Value, json};

use crate::support::project::sandbox;

const V1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/stores/v1");

/// Whether `read` has everything in `stored`. Later versions may add fields.
fn covers(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, value)| covers(&read[key], value)),
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len()
                && read.iter().zip(stored).all(|(read, stored)| covers(read, stored))
        }
        _ => read == stored,
    }
}

/// The lines of each task's file.
fn frozen_histories() -> Vec<Vec<Value>> {
    let inside = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = inside(&Path::new(V1).join("ledger/tasks")).flat_map(|shard| inside(&shard));
    let texts = files.map(|file| std::fs::read_to_string(file).unwrap());
    texts
        .map(|text| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
        .collect()
}

fn assert_opens_whole(sandbox: &Sandbox, store: &str) {
    let run = |arguments: &[&str]| {
        sandbox.donegate(&[arguments, &["--json", "--store", store]].concat()).exits(0).json()
    };
    let mut kinds = BTreeSet::new();
    for lines in frozen_histories() {
        let log = run(&["log", lines[0]["task"].as_str().unwrap()]);
        let events = lines.iter().map(|line| line["event"].clone()).collect();
        assert!(covers(&log, &events), "read {log}\nstored {events}");
        kinds.extend(lines.iter().map(|line| line["event"]["event"].to_string()));
    }
    assert_eq!(kinds.len(), 19);
    let tasks = json!([
        {"status": "done", "gate": "passed", "hold": null, "priority": "high", "failures": 1},
        {"status": "in_progress", "gate": "failed", "hold": "person", "waits_for": [], "failures": 3},
        {"status": "done", "gate": "passed", "verifier": "person"},
        {"status": "dropped", "gate": "open", "title": "Résumé export ✓"},
        {"status": "done", "gate": "open", "id": "T-1"},
    ]);
    let listed = run(&["task", "list"]);
    assert!(covers(&listed, &tasks), "{listed}");
    let report = run(&["report"]);
    let lists = json!({"caught": {"total": 1, "items": [{"task": "1".repeat(32)}]}, "needs_person": {"total": 1}});
    assert!(covers(&report, &lists), "{report}");
    run(&["resolve", "2222", "--reason", "it can still be written"]);
    assert!(covers(&run(&["store", "verify"]), &json!({"tasks": 5, "events": 34})));
}

#[test]
fn a_version_1_ledger_opens_whole() {
    let sandbox = sandbox();
    Ran::of(&mut sandbox.command("cp", &["-R", &format!("{V1}/ledger"), "../ledger"])).exits(0);
    assert_opens_whole(&sandbox, "ledger:../ledger");
}

#[test]
fn a_version_1_sqlite_store_opens_whole() {
    let sandbox = sandbox();
    if sandbox.lacks("sqlite3") {
        return;
    }
    let dump = std::fs::read(format!("{V1}/sqlite.sql")).unwrap();
    Ran::fed(&mut sandbox.command("sqlite3", &["-bail", "../store.db"]), dump).exits(0);
    assert_opens_whole(&sandbox, "sqlite:../store.db");
}

#[test]
fn a_version_1_postgres_store_opens_whole() {
    let Some(postgres) = StoreKind::postgres() else { return };
    let sandbox = sandbox();
    let (store, dump) = (sandbox.new_store(&postgres), format!("{V1}/postgres.sql"));
    let mut restore = Command::new("psql");
    restore.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file", &dump, &store]);
    Ran::of(restore.env("PGCLIENTENCODING", "UTF8")).exits(0);
    assert_opens_whole(&sandbox, &store);
}
