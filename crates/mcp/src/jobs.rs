//! Work that outlasts a call. Clients give up after about a minute, and a review may take many.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use donegate_domain::{Error, Result, TreeId};
use rmcp::model::RequestId;
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use crate::progress::Steps;

/// Beyond this many jobs whose result nobody has fetched, the oldest is ended.
const MAX_JOBS: usize = 16;

#[derive(Clone)]
pub struct Outcome {
    pub result: Result<Value, Value>,
    /// The worktree for which the result holds, if it is about one.
    pub tree: Option<TreeId>,
}

/// One piece of work. It ends, with its checks and its advisor, when it is dropped.
pub struct Job {
    /// The tool and the arguments that say what it is about. A call with the same waits for this job.
    key: Value,
    pub steps: Steps,
    outcome: watch::Receiver<Option<Outcome>>,
    task: AbortHandle,
}

impl Job {
    pub fn start(
        key: Value,
        steps: Steps,
        work: impl Future<Output = Outcome> + Send + 'static,
    ) -> Self {
        let (finished, outcome) = watch::channel(None);
        let task = tokio::spawn(async move { finished.send_replace(Some(work.await)) });
        Self { key, steps, outcome, task: task.abort_handle() }
    }

    pub async fn outcome(&self) -> Result<Outcome> {
        let mut outcome = self.outcome.clone();
        let ended = outcome.wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        ended.ok_or_else(|| {
            Error::unavailable("the work ended with no result").next("call the tool again")
        })
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// The jobs whose result no call has returned, each with the last call that waited for it.
#[derive(Default)]
pub struct Jobs(Mutex<VecDeque<(RequestId, Arc<Job>)>>);

impl Jobs {
    fn all(&self) -> MutexGuard<'_, VecDeque<(RequestId, Arc<Job>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The job that an earlier call left under this key, which is now this call's.
    pub fn join(&self, key: &Value, call: &RequestId) -> Option<Arc<Job>> {
        let mut all = self.all();
        let (waiter, job) = all.iter_mut().find(|(_, job)| job.key == *key)?;
        *waiter = call.clone();
        Some(job.clone())
    }

    pub fn add(&self, job: Job, call: &RequestId) -> Arc<Job> {
        let job = Arc::new(job);
        let mut all = self.all();
        all.push_front((call.clone(), job.clone()));
        all.truncate(MAX_JOBS);
        job
    }

    pub fn forget(&self, job: &Arc<Job>) {
        self.all().retain(|(_, other)| !Arc::ptr_eq(job, other));
    }

    pub fn cancel(&self, call: &RequestId) {
        self.all().retain(|(waiter, _)| waiter != call);
    }
}
