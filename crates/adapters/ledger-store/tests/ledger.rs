#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::PathBuf;

use donegate_domain::review::Verdict;
use donegate_domain::task::{Gate, Task};
use donegate_domain::{ErrorKind, TaskId};
use donegate_ledger_store::LedgerStore;
use donegate_ports::conformance::sample::{found, judge, restore, save, task};
use donegate_ports::{Query, Store};
use tempfile::TempDir;

async fn fresh() -> Option<impl Fn() -> LedgerStore> {
    let folder = tempfile::tempdir().unwrap();
    Some(move || LedgerStore::new(folder.path().join("new folder/ledger")))
}

donegate_ports::store_conformance!(fresh);

const ID: &str = "a0000000000000000000000000000000";
const FILE: &str = "tasks/a/a0000000000000000000000000000000.jsonl";

/// A ledger with one task, which was rejected once.
struct Rig {
    folder: TempDir,
    store: LedgerStore,
    task: Task,
}

impl Rig {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (store, mut task) = (LedgerStore::new(folder.path().to_owned()), task(ID));
        judge(&mut task, 1, Verdict::Gaps);
        save(&store, [&mut task]).await.unwrap();
        Self { folder, store, task }
    }

    /// With enough other tasks to be given an index.
    async fn large() -> Self {
        let rig = Self::new().await;
        let mut others: Vec<Task> =
            (0..100).map(|number| task(&format!("{number:032x}"))).collect();
        save(&rig.store, &mut others).await.unwrap();
        rig
    }

    /// As another process would find it.
    fn reopened(&mut self) -> &Self {
        self.store = LedgerStore::new(self.path(""));
        self
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path(FILE)).unwrap()
    }

    async fn approve(&mut self) {
        self.task = restore(&self.store, ID).await.unwrap();
        judge(&mut self.task, 2, Verdict::Approve);
        save(&self.store, [&mut self.task]).await.unwrap();
    }

    async fn gate(&self) -> Gate {
        let gate = restore(&self.store, ID).await.unwrap().last_gate();
        assert_eq!(found(&self.store, Query { gate: Some(gate), ..Query::default() }).await, [ID]);
        gate
    }
}

#[tokio::test]
async fn a_torn_last_line_is_ignored_and_then_written_over() {
    let mut rig = Rig::new().await;
    let before = rig.text().len();
    rig.approve().await;
    let whole = rig.text();
    for end in (before..whole.len() - 1).step_by(37) {
        fs::write(rig.path(FILE), &whole[..end]).unwrap();
        assert_eq!(rig.gate().await, Gate::Failed);
        rig.approve().await;
        assert_eq!(rig.text(), whole);
    }
}

#[tokio::test]
async fn a_file_as_editors_save_it_reads_the_same_and_can_grow() {
    let mut rig = Rig::new().await;
    let saved = format!("\u{FEFF}{}", rig.text().trim_end().replace('\n', "\r\n\r\n"));
    fs::write(rig.path(FILE), saved).unwrap();
    fs::write(rig.path(&format!("{FILE}~")), "a backup").unwrap();
    assert_eq!(rig.gate().await, Gate::Failed);
    rig.approve().await;
    assert_eq!(restore(&rig.store, ID).await.unwrap().history.len(), 3);
}

#[tokio::test]
async fn a_batch_whose_writer_died_never_happened() {
    const NEW: &str = "b/b0000000000000000000000000000000.jsonl";
    let mut rig = Rig::new().await;
    let before = rig.text();
    rig.approve().await;
    save(&rig.store, [&mut task(&NEW[2..34])]).await.unwrap();
    let note = format!(r#"{{"{}": {}, "{NEW}": 0, "c/c.jsonl": 0}}"#, &FILE[6..], before.len());
    fs::write(rig.path(".local/unfinished-batch"), note).unwrap();

    assert_eq!(rig.gate().await, Gate::Failed);
    assert_eq!(found(&rig.store, Query::default()).await, [ID]);
    rig.store.append(Vec::new()).await.unwrap();
    assert_eq!(rig.text(), before);
    assert!(!rig.path("tasks").join(NEW).exists() && !rig.path(".local/unfinished-batch").exists());
}

#[tokio::test]
async fn damage_is_named_and_left_alone() {
    let mut rig = Rig::new().await;
    let whole = rig.text();
    judge(&mut rig.task, 2, Verdict::Approve);
    for (damaged, cause) in [
        (format!("<<<<<<< HEAD\n{whole}"), "line 1 of tasks/a/a000"),
        (whole.replace("\"task\":\"a", "\"task\":\"b"), "belongs to another task"),
    ] {
        fs::write(rig.path(FILE), &damaged).unwrap();
        let error = rig.store.load(&TaskId::new(ID)).await.unwrap_err();
        assert!(error.kind == ErrorKind::Unavailable && error.cause.contains(cause), "{error}");
        assert!(save(&rig.store, [&mut rig.task.clone()]).await.is_err());
        assert_eq!(rig.text(), damaged);
    }
    fs::write(rig.path(FILE), whole.replace("GAPS", "APPROVE")).unwrap();
    let error = rig.store.query(&Query::default()).await.unwrap_err();
    assert!(error.cause.contains("damaged at event 2"), "{error}");
}

#[tokio::test]
async fn a_newer_format_is_refused_unchanged() {
    let rig = Rig::new().await;
    fs::write(rig.path("ledger.json"), r#"{"format": 2}"#).unwrap();
    fs::remove_dir_all(rig.path(".local")).unwrap();
    let error = rig.store.query(&Query::default()).await.unwrap_err();
    assert_eq!(error.next.as_deref(), Some("upgrade donegate"));
    assert!(save(&rig.store, [&mut task("b")]).await.is_err());
    assert!(!rig.path(".local").exists() && !rig.path("tasks/other").exists());
}

#[tokio::test]
async fn the_index_follows_the_files_and_may_be_lost() {
    let mut rig = Rig::large().await;
    let rejected = rig.text();
    rig.approve().await;
    assert_eq!(rig.gate().await, Gate::Passed);
    assert!(rig.path(".local/index").exists());

    fs::write(rig.path(FILE), rejected).unwrap();
    assert_eq!(rig.reopened().gate().await, Gate::Failed);
    fs::write(rig.path(".local/index"), "nonsense").unwrap();
    assert_eq!(rig.reopened().gate().await, Gate::Failed);
    fs::remove_dir_all(rig.path(".local")).unwrap();
    assert_eq!(rig.reopened().gate().await, Gate::Failed);
}

#[tokio::test]
async fn an_index_in_memory_sees_other_writers_and_pulled_files_at_once() {
    let mut rig = Rig::large().await;
    let watcher = LedgerStore::new(rig.path(""));
    let passed = || found(&watcher, Query { gate: Some(Gate::Passed), ..Query::default() });
    let rejected = rig.text();
    // Folders' times are coarse, and these were written a moment ago.
    fs::File::open(rig.path("tasks/a")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(passed().await.is_empty());
    rig.approve().await;
    assert_eq!(passed().await, [ID]);

    // As git replaces a file.
    fs::remove_file(rig.path(FILE)).unwrap();
    fs::write(rig.path(FILE), rejected).unwrap();
    assert!(passed().await.is_empty());
}

#[tokio::test]
async fn a_list_reads_no_file_that_is_unchanged() {
    let mut rig = Rig::large().await;
    assert_eq!(rig.gate().await, Gate::Failed);
    // Whoever read this file again would find it damaged.
    let written = rig.path(FILE).metadata().unwrap().modified().unwrap();
    fs::write(rig.path(FILE), rig.text().replace("GAPS", "STOP")).unwrap();
    fs::File::open(rig.path(FILE)).unwrap().set_modified(written).unwrap();
    save(&rig.store, [&mut task("new")]).await.unwrap();
    assert_eq!(rig.store.count(&Query::default()).await.unwrap(), 102);
    assert_eq!(rig.reopened().store.count(&Query::default()).await.unwrap(), 102);
    assert!(rig.store.check().await.is_err());
}

#[tokio::test]
async fn a_lock_that_is_never_released_is_reported() {
    let rig = Rig::new().await;
    let lock = fs::File::open(rig.path(".local/lock")).unwrap();
    lock.lock().unwrap();
    let error = rig.store.load(&TaskId::new(ID)).await.unwrap_err();
    assert!(error.cause.contains("locked by another process"), "{error}");
}
