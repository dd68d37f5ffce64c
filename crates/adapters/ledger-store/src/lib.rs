//! Task history as one JSON Lines file a task.

mod disk;
mod index;
mod layout;
mod ledger;
mod task_file;
mod write;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use donegate_domain::stats::Tally;
use donegate_domain::task::{Status, Summary};
use donegate_domain::{Result, TaskId};
use donegate_ports::{Append, AppendError, Query, Store, StoreFault, Stored, TallyQuery};

use crate::index::{FEW_FILES, Index};
use crate::layout::Layout;
use crate::ledger::Ledger;

type Outcome<T> = Result<T, StoreFault>;

pub struct LedgerStore {
    layout: Layout,
    index: Arc<Mutex<Index>>,
}

impl LedgerStore {
    pub fn new(dir: PathBuf) -> Self {
        Self { layout: Layout { dir }, index: Arc::default() }
    }

    /// Waits for the ledger's lock, then works on another thread, since the disk must not stall the executor.
    async fn with<Opened: Send + 'static, T: Send + 'static>(
        &self,
        opening: impl Future<Output = Outcome<Opened>>,
        work: impl FnOnce(Opened) -> Outcome<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = async {
            let opened = opening.await?;
            let done = tokio::task::spawn_blocking(move || work(opened)).await;
            done.unwrap_or_else(|error| Err(StoreFault::Other(error.to_string())))
        };
        outcome
            .await
            .map_err(|fault| fault.explain(format_args!("ledger:{}", self.layout.dir.display())))
    }

    async fn reading<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger) -> Outcome<T> + Send + 'static,
    ) -> Result<T> {
        let opening = Ledger::for_reading(self.layout.clone());
        self.with(opening, |ledger| ledger.as_ref().map_or(Ok(T::default()), work)).await
    }

    async fn indexed<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger, &mut Index) -> Outcome<T> + Send + 'static,
    ) -> Result<T> {
        let index = self.index.clone();
        self.reading(move |ledger| {
            work(ledger, &mut index.lock().unwrap_or_else(PoisonError::into_inner))
        })
        .await
    }

    /// Gives `answer` the summaries that match, in no order.
    async fn matching<T: Default + Send + 'static>(
        &self,
        query: &Query,
        answer: fn(&Query, Vec<&Summary>) -> T,
    ) -> Result<T> {
        let query = query.clone();
        self.indexed(move |ledger, index| {
            let few = few_files(ledger, &query)?.map(|files| ledger.summaries_in(files));
            let few = few.transpose()?;
            let mut tasks: Vec<&Summary> = match &few {
                Some(few) => few.iter().collect(),
                None => index.entries(ledger)?.iter().map(|entry| &entry.summary).collect(),
            };
            if query.ready {
                let done = tasks.iter().copied().filter(|task| task.status == Status::Done);
                let done: HashSet<&TaskId> = done.map(|task| &task.id).collect();
                tasks.retain(|task| task.after.iter().all(|id| done.contains(id)));
            }
            query.filter(&mut tasks);
            Ok(answer(&query, tasks))
        })
        .await
    }
}

/// The files that hold every task that the query needs, where it names only a few.
fn few_files(ledger: &Ledger, query: &Query) -> Outcome<Option<Vec<String>>> {
    let files: Vec<String> = match (&query.ids, &query.id_prefix) {
        _ if query.ready => return Ok(None),
        (Some(ids), _) => ids.iter().take(FEW_FILES + 1).map(layout::file_of).collect(),
        (_, Some(prefix)) => ledger.layout.files_for_prefix(prefix)?,
        _ => return Ok(None),
    };
    Ok((files.len() <= FEW_FILES).then_some(files))
}

#[async_trait]
impl Store for LedgerStore {
    async fn append(&self, batch: Vec<Append>) -> Result<(), AppendError> {
        let opening = Ledger::for_writing(self.layout.clone());
        let conflict = self.with(opening, move |mut ledger| ledger.append(&batch));
        conflict.await?.map_or(Ok(()), |id| Err(AppendError::Conflict(id)))
    }

    async fn load(&self, id: &TaskId) -> Result<Stored> {
        let file = layout::file_of(id);
        let task = self.reading(move |ledger| ledger.read(&file)).await?;
        Ok(Stored { records: task.records, row: None })
    }

    async fn query(&self, query: &Query) -> Result<Vec<Summary>> {
        self.matching(query, |query, mut tasks| {
            query.arrange(&mut tasks);
            tasks.into_iter().cloned().collect()
        })
        .await
    }

    async fn count(&self, query: &Query) -> Result<u64> {
        self.matching(query, |_, tasks| tasks.len() as u64).await
    }

    async fn tallies(&self, query: &TallyQuery) -> Result<Vec<Tally>> {
        let query = query.clone();
        self.indexed(move |ledger, index| {
            let entries = index.entries(ledger)?.iter();
            let entries = entries.filter(|entry| entry.summary.project == query.project);
            let tallies = entries.flat_map(|entry| &entry.tallies);
            Ok(query.sum(tallies.filter(|tally| tally.measure == query.measure).cloned()))
        })
        .await
    }

    async fn projects(&self) -> Result<Vec<String>> {
        self.matching(&Query::default(), |_, tasks| {
            let mut projects = BTreeSet::new();
            projects.extend(tasks.into_iter().map(|task| &task.project));
            projects.into_iter().cloned().collect()
        })
        .await
    }

    /// Drops the index where it can, so that what follows is read from the task files.
    async fn check(&self) -> Result<()> {
        self.indexed(|ledger, index| {
            let _ = std::fs::remove_file(ledger.layout.index());
            *index = Index::default();
            index.entries(ledger).map(drop)
        })
        .await
    }
}
