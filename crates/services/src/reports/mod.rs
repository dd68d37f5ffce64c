//! What an operator sees across tasks. It asks the store for summaries, counts and tallies, never for all events.

mod caught;
mod change;
mod detail;
mod graph;
mod overview;
mod report;
mod search;
mod waiting;

use std::sync::Arc;

use donegate_domain::stats::{Measure, Since, Tally};
use donegate_domain::task::Summary;
use donegate_domain::{Error, Result, Timestamp};
use donegate_ports::{
    Clock, Environment, Order, Query, Snapshots, Store, TallyQuery, Trees, Worktree,
};
use serde::Serialize;

use crate::conversations::Conversations;
use crate::owed::OwedList;
use crate::policies::Policies;
use crate::secrets::SecretFinder;
use crate::tasks::lifecycle::Lifecycle;
use crate::tasks::status::Statuses;
use crate::tasks::store::TaskStore;

pub use caught::{Catch, Fixed};
pub use change::{Diff, Excerpt, Spot};
pub use detail::TaskDetail;
pub use graph::{Graph, Link, Node};
pub use overview::{Column, Overview};
pub use report::{Excuse, Report, SharedConcern};
pub use search::Group;
pub use waiting::{Need, Waiting};

/// The first few of `total`.
#[derive(Clone, Debug, Serialize)]
pub struct Listing<Item> {
    pub total: u64,
    pub items: Vec<Item>,
}

impl<Item> Listing<Item> {
    pub fn unlisted(&self) -> u64 {
        self.total.saturating_sub(self.items.len() as u64)
    }
}

impl Reports {
    /// What people call this project.
    pub fn project_name(&self) -> Result<String> {
        self.policies.project_name()
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    async fn survey(&self, since: Option<Since>, limit: usize) -> Result<Survey<'_>> {
        Ok(Survey { reports: self, project: self.policies.project().await?, since, limit })
    }

    /// An error as a page may show it.
    pub fn masked(&self, error: &Error) -> Error {
        Error { cause: self.secrets.current().mask(&error.cause), ..error.clone() }
    }
}

/// One project over one period, and how long each list may be.
struct Survey<'a> {
    reports: &'a Reports,
    project: String,
    since: Option<Since>,
    limit: usize,
}

impl Survey<'_> {
    /// Every task of the project.
    fn query(&self) -> Query {
        Query { project: Some(self.project.clone()), ..Query::default() }
    }

    /// The most recently updated tasks that match.
    async fn tasks(&self, query: Query) -> Result<Listing<Summary>> {
        let query = Query { order: Order::Recent, limit: Some(self.limit), ..query };
        let store = &self.reports.store;
        let mut items = Vec::new();
        let total = store.count(&query).await?;
        if total > 0 {
            items = store.query(&query).await?;
        }
        Ok(Listing { total, items })
    }

    async fn tallies(&self, measure: Measure, by_day: bool) -> Result<Vec<Tally>> {
        let (project, since) = (self.project.clone(), self.since.map(|since| since.0));
        self.reports
            .store
            .tallies(&TallyQuery { project, measure, names: None, since, by_day })
            .await
    }
}

use_case! {
    /// Reads tasks for `report` and the page.
    pub struct Reports {
        conversations: Conversations,
        lifecycle: Lifecycle,
        owed: OwedList,
        policies: Policies,
        secrets: SecretFinder,
        statuses: Statuses,
        tasks: TaskStore,
        clock: Arc<dyn Clock>,
        environment: Arc<dyn Environment>,
        snapshots: Arc<dyn Snapshots>,
        store: Arc<dyn Store>,
        trees: Arc<dyn Trees>,
        worktree: Arc<dyn Worktree>,
    }
}
