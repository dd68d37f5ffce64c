//! Task history in SQLite or PostgreSQL. Each query is written once, for both.

mod conditions;
mod connection;
mod failure;
mod read;
mod session;
mod shared;
mod statement;
mod summary;
mod target;
mod write;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use donegate_domain::stats::Tally;
use donegate_domain::task::Summary;
use donegate_domain::{Error, Result, TaskId};
use donegate_ports::{Append, AppendError, Query, Store, StoreFault, Stored, TallyQuery};
use tokio::sync::Mutex;

use crate::failure::Outcome;
use crate::session::Session;
use crate::target::{Access, Target};

/// A command that makes several calls waits for a stuck store once, not once for each.
const TIMEOUT_MEMORY: Duration = Duration::from_secs(1);

pub struct SqlStore {
    target: Target,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Empty while in use and after a failure, so a transaction that was cut short is never continued.
    idle: Option<Session>,
    /// The last wait that ran out, and when.
    timed_out: Option<(Instant, Error)>,
}

impl SqlStore {
    pub fn sqlite(path: PathBuf) -> Self {
        Self { target: Target::Sqlite(path), state: Mutex::default() }
    }

    /// Checks the URL without connecting.
    pub fn postgres(url: &str) -> Result<Self> {
        Ok(Self { target: Target::postgres(url)?, state: Mutex::default() })
    }

    /// Where the store is, without any password.
    pub fn location(&self) -> String {
        self.target.to_string()
    }

    async fn transaction<T>(
        &self,
        access: Access,
        work: impl AsyncFnOnce(&mut Session) -> Outcome<T>,
    ) -> Result<T> {
        let State { idle, timed_out } = &mut *self.state.lock().await;
        if let Some((_, error)) = timed_out.as_ref().filter(|(at, _)| at.elapsed() < TIMEOUT_MEMORY)
        {
            return Err(error.clone());
        }
        let outcome = async {
            let mut session = Session::begin(idle.take(), &self.target, access).await?;
            let value = work(&mut session).await?;
            *idle = session.commit().await?;
            Outcome::Ok(value)
        };
        outcome.await.map_err(|fault| {
            let was_slow = matches!(fault.kind(), StoreFault::Locked | StoreFault::Silent(_));
            let error = fault.explain(&self.target);
            *timed_out = was_slow.then(|| (Instant::now(), error.clone()));
            error
        })
    }
}

#[async_trait]
impl Store for SqlStore {
    async fn append(&self, batch: Vec<Append>) -> Result<(), AppendError> {
        let conflict =
            self.transaction(Access::Write, async |session| session.append(&batch).await);
        conflict.await?.map_or(Ok(()), |id| Err(AppendError::Conflict(id)))
    }

    async fn load(&self, id: &TaskId) -> Result<Stored> {
        self.transaction(Access::Read, async |session| session.load(id).await).await
    }

    async fn query(&self, query: &Query) -> Result<Vec<Summary>> {
        self.transaction(Access::Read, async |session| session.query(query).await).await
    }

    async fn count(&self, query: &Query) -> Result<u64> {
        self.transaction(Access::Read, async |session| session.count(query).await).await
    }

    async fn tallies(&self, query: &TallyQuery) -> Result<Vec<Tally>> {
        self.transaction(Access::Read, async |session| session.tallies(query).await).await
    }

    async fn projects(&self) -> Result<Vec<String>> {
        self.transaction(Access::Read, async |session| session.projects().await).await
    }

    async fn check(&self) -> Result<()> {
        self.transaction(Access::Read, async |session| session.check().await).await
    }
}
