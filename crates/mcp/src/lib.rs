//! The gate as an MCP server on stdio, for agents that have no hooks or whose shell is sandboxed.
//!
//! Its caller is never a person, so no tool waives, overrides, resolves or records.

mod input;
mod jobs;
mod progress;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use donegate_domain::{Error, Result, TreeId};
use donegate_ports::{Progress, Snapshots};
use donegate_services::{Checks, Consultations, Lifecycle, Reviews, Statuses};
use rmcp::model::{
    CallToolResult, CancelledNotificationParam, Implementation, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool_handler};
use serde_json::{Value, json};

use crate::jobs::{Job, Jobs, Outcome};
use crate::progress::Steps;

const INSTRUCTIONS: &str = "A task here is done only when donegate's gate is `passed`. Call `review` before you say that \
    work is done, fix its findings, and call it again; any later edit voids a pass. If `hold` is set, stop and put the \
    reason to the user. Call `check` in place of the test command, and `consult` for a hard decision in the middle of a task. \
    If a result says `still_running`, call the same tool again.";
/// The protocol has no field for why a call is cancelled. The official clients put one of these into a timeout's reason.
const TIMED_OUT: &[&str] = &["-32001", "timed out", "timeout"];

/// What the tools call. Their actor is never a person.
pub struct UseCases {
    pub statuses: Statuses,
    pub checks: Checks,
    pub reviews: Reviews,
    pub consultations: Consultations,
    pub lifecycle: Lifecycle,
    pub snapshots: Arc<dyn Snapshots>,
}

/// What the program lends the server.
pub trait Wiring: Send + Sync + 'static {
    /// Called for each tool call, so that a fault in the set-up reaches the agent and a new store is noticed.
    fn use_cases(&self, progress: Arc<dyn Progress>) -> Result<UseCases>;

    /// Called after each tool call. It must not wait.
    fn after_call(&self);
}

struct Server {
    wiring: Arc<dyn Wiring>,
    jobs: Jobs,
    wait: Duration,
}

/// For how long a job's result holds, when a later call fetches it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Always,
    /// While the worktree is as the job found it.
    UntilAnEdit,
    /// While it is as the job left it. For a second try, since checks that write files would void every result.
    UntilALaterEdit,
}

/// Serves one client until it closes stdin. A call waits for at most `wait`, and its work then goes on.
pub async fn serve(wiring: Arc<dyn Wiring>, wait: Duration) -> Result<()> {
    let failed = |error: Box<dyn std::error::Error + Send + Sync>| {
        Error::usage(format!("the MCP session failed: {error}"))
            .next("have an MCP client start `donegate mcp`")
            .because(error)
    };
    let server = Server { wiring, jobs: Jobs::default(), wait };
    match server.serve((input::mended_stdin(), tokio::io::stdout())).await {
        Ok(session) => session.waiting().await.map(drop).map_err(|error| failed(error.into())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(failed(error.into())),
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("donegate", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    /// A client that only tired of waiting will call again, so then the work goes on.
    async fn on_cancelled(
        &self,
        notice: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        let reason = notice.reason.unwrap_or_default().to_lowercase();
        if let Some(call) =
            notice.request_id.filter(|_| !TIMED_OUT.iter().any(|words| reason.contains(words)))
        {
            self.jobs.cancel(&call);
        }
    }
}

impl Server {
    /// Runs a use case that only reads.
    async fn read<Work>(&self, work: impl FnOnce(UseCases) -> Work) -> CallToolResult
    where
        Work: Future<Output = Result<Value>>,
    {
        let result = async { work(self.wiring.use_cases(Arc::new(Steps::default()))?).await }.await;
        self.wiring.after_call();
        reply(result.map_err(failure))
    }

    /// Runs a use case that may take long, or goes on waiting for the one that an earlier call with this key began.
    async fn run<Work>(
        &self,
        context: &RequestContext<RoleServer>,
        key: Value,
        mut holds: Holds,
        work: impl FnOnce(UseCases) -> Work,
    ) -> CallToolResult
    where
        Work: Future<Output = Result<Value>> + Send + 'static,
    {
        let mut waiting =
            Waiting { context, until: tokio::time::Instant::now() + self.wait, notices: 0 };
        let result = async {
            if let Some(job) = self.jobs.join(&key, &context.id) {
                let Some(outcome) = self.wait_for(&job, &mut waiting).await? else {
                    return Ok(Ok(still_running(&job)));
                };
                let snapshots = self.wiring.use_cases(Arc::new(Steps::default()))?.snapshots;
                // A pass for the tree of minutes ago must not be read as one for this tree.
                if holds == Holds::Always || outcome.tree == Some(snapshots.snapshot().await?) {
                    return Ok(outcome.result);
                }
                holds = Holds::UntilALaterEdit;
            }
            let job = self.jobs.add(self.start(key, holds, work)?, &context.id);
            let outcome = self.wait_for(&job, &mut waiting).await?;
            Ok(outcome.map_or_else(|| Ok(still_running(&job)), |outcome| outcome.result))
        };
        reply(result.await.unwrap_or_else(|error| Err(failure(error))))
    }

    fn start<Work>(
        &self,
        key: Value,
        holds: Holds,
        work: impl FnOnce(UseCases) -> Work,
    ) -> Result<Job>
    where
        Work: Future<Output = Result<Value>> + Send + 'static,
    {
        let steps = Steps::default();
        let use_cases = self.wiring.use_cases(Arc::new(steps.clone()))?;
        let snapshots = use_cases.snapshots.clone();
        let wiring = self.wiring.clone();
        let work = work(use_cases);
        Ok(Job::start(key, steps, async move {
            let tree_if = |wanted| {
                let snapshots = snapshots.clone();
                async move { if holds == wanted { snapshots.snapshot().await.ok() } else { None } }
            };
            let found = tree_if(Holds::UntilAnEdit).await;
            let result = work.await.map_err(failure);
            wiring.after_call();
            // An edit may have come while the advisor read, so a pass holds only for the tree that it names.
            let passed = result.as_ref().ok().filter(|report| report["gate"] == "passed");
            let passed = passed.and_then(|report| report["tree"].as_str()).map(TreeId::new);
            let tree = passed.or(found).or(tree_if(Holds::UntilALaterEdit).await);
            Outcome { result, tree }
        }))
    }

    /// None if the call's time is up first.
    async fn wait_for(&self, job: &Arc<Job>, waiting: &mut Waiting<'_>) -> Result<Option<Outcome>> {
        tokio::select! {
            biased;
            () = waiting.context.ct.cancelled() => Err(Error::unavailable("the call was cancelled")),
            never = job.steps.report(waiting.context, &mut waiting.notices) => match never {},
            outcome = job.outcome() => {
                self.jobs.forget(job);
                outcome.map(Some)
            }
            () = tokio::time::sleep_until(waiting.until) => Ok(None),
        }
    }
}

/// One call, as it waits for jobs.
struct Waiting<'a> {
    context: &'a RequestContext<RoleServer>,
    until: tokio::time::Instant,
    notices: u32,
}

fn still_running(job: &Job) -> Value {
    json!({
        "still_running": true,
        "step": job.steps.current(),
        "next": "there is no result yet: change no file, and call this tool again with the same arguments",
    })
}

fn failure(error: Error) -> Value {
    json!({"error": error})
}

fn reply(result: Result<Value, Value>) -> CallToolResult {
    result.map_or_else(CallToolResult::structured_error, CallToolResult::structured)
}
