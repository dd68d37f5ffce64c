//! The tools. Their doc comments are what the agent reads.

use donegate_domain::check::CheckResult;
use donegate_domain::review::{GateReport, Note};
use donegate_domain::task::Trigger;
use donegate_render::report::{self, Reader};
use donegate_services::{Question, ReviewRequest};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Holds, Server};

type Context = RequestContext<RoleServer>;

/// Results fill the caller's context, so long lists are cut.
const SHOWN_FINDINGS: usize = 20;
const SHOWN_TASKS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Status {
    /// A task's id or unique id prefix. By default, the worktree as it is now.
    task: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    /// The checks to run, whatever has changed. By default, those that a review would run.
    #[serde(default)]
    names: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    /// A task's id or unique id prefix. By default, the task started in this worktree.
    task: Option<String>,
    /// Only where no task is started: what the user asked for, in their own words.
    goal: Option<String>,
    /// What you did, which tests show it, and anything uncertain or skipped.
    claim: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Consult {
    /// The decision you need.
    question: String,
    #[schemars(with = "String", extend("enum" = Trigger::ALL))]
    /// Why it is worth asking. `risk` is security, data loss, a migration or a destructive operation.
    trigger: Trigger,
    /// A task's id or unique id prefix. By default, the task started in this worktree.
    task: Option<String>,
    /// Where the work stands.
    status: Option<String>,
    /// What the answer must respect.
    #[serde(default)]
    constraints: Vec<String>,
    /// The courses you are weighing.
    #[serde(default)]
    options: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ready {
    /// At most this many tasks; 50 by default.
    limit: Option<usize>,
}

#[tool_router(vis = "pub(crate)")]
impl Server {
    /// Shows the gate and the reason, without running anything. Work is done only if `gate` is `passed`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn status(&self, Parameters(Status { task }): Parameters<Status>) -> CallToolResult {
        self.read(|gate| async move { gate.statuses.status(task.as_deref()).await.map(shown) })
            .await
    }

    /// Runs the project's tests and linters on the worktree as it is now, with no advisor. Use it in place of the test
    /// command. A `result` of `passed` approves nothing.
    #[tool(annotations(destructive_hint = false))]
    async fn check(
        &self,
        Parameters(Check { names }): Parameters<Check>,
        context: Context,
    ) -> CallToolResult {
        let key = json!(["check", names]);
        self.run(&context, key, Holds::UntilAnEdit, |gate| async move {
            let mut report = gate.checks.check(&names).await?;
            report.findings.truncate(SHOWN_FINDINGS);
            drop_bulk(&mut report.checks);
            Ok(json!(report))
        })
        .await
    }

    /// Runs the project's checks and has an independent advisor judge the worktree as it is now. Call it before you
    /// say that work is done. If the result says `still_running`, call it again. An unchanged tree gets the same verdict again.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true))]
    async fn review(
        &self,
        Parameters(Review { task, goal, claim }): Parameters<Review>,
        context: Context,
    ) -> CallToolResult {
        // An agent that calls again may well word its claim anew.
        let key = json!(["review", task, goal]);
        let request = ReviewRequest { task, goal, claim, ..ReviewRequest::default() };
        self.run(&context, key, Holds::UntilAnEdit, |gate| async move {
            gate.reviews.review(&request).await.map(shown)
        })
        .await
    }

    /// Puts a hard question to the advisor in the middle of a task. The guidance approves nothing, and asking a
    /// fourth time holds the task for a person. Not for routine edits.
    #[tool(annotations(destructive_hint = false))]
    async fn consult(
        &self,
        Parameters(asked): Parameters<Consult>,
        context: Context,
    ) -> CallToolResult {
        let Consult { question: decision, trigger, task, status, constraints, options } = asked;
        let key = json!(["consult", task, decision]);
        let question = Question { task, trigger, decision, status, constraints, options };
        self.run(&context, key, Holds::Always, |gate| async move {
            Ok(without_raw_reply(json!(gate.consultations.consult(&question).await?)))
        })
        .await
    }

    /// Lists the tasks that can start now, highest priority first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn ready_tasks(&self, Parameters(Ready { limit }): Parameters<Ready>) -> CallToolResult {
        self.read(|gate| async move {
            let ready = gate.lifecycle.ready_tasks(None).await?;
            let tasks = ready.iter().take(limit.unwrap_or(SHOWN_TASKS)).map(|listed| &listed.summary).map(|task| {
                json!({"id": task.id, "title": task.title, "status": task.status, "gate": task.gate, "priority": task.priority})
            });
            Ok(json!({"tasks": tasks.collect::<Vec<_>>(), "total": ready.len()}))
        })
        .await
    }
}

/// The object that `--json` prints, less the bulk that the findings already tell.
fn shown(mut report: GateReport) -> Value {
    if let more @ 1.. = report.findings.len().saturating_sub(SHOWN_FINDINGS) {
        report.findings.truncate(SHOWN_FINDINGS);
        report.notes.push(Note::MoreFindings(more));
    }
    drop_bulk(&mut report.checks);
    without_raw_reply(report::json(&report, Reader::Mcp))
}

fn drop_bulk(checks: &mut [CheckResult]) {
    for check in checks {
        check.output.clear();
        check.failures.clear();
    }
}

fn without_raw_reply(mut result: Value) -> Value {
    if let Some(advisor) = result["advisor"].as_object_mut() {
        advisor.shift_remove("raw_reply");
        advisor.shift_remove("earlier_replies");
    }
    result
}
