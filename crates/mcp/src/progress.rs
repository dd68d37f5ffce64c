//! A job's steps as progress notifications.

use std::convert::Infallible;
use std::time::Duration;

use donegate_ports::{Progress, Step};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::watch;

/// A long step is told again this often, since clients give up on a call that shows no progress.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// The steps of one job so far.
#[derive(Clone, Default)]
pub struct Steps(watch::Sender<Vec<String>>);

impl Progress for Steps {
    fn step(&self, step: Step<'_>) {
        self.0.send_modify(|steps| steps.push(step.to_string()));
    }
}

impl Steps {
    pub fn current(&self) -> String {
        self.0.borrow().last().cloned().unwrap_or_else(|| "working".into())
    }

    /// Sends them on for as long as it is polled, if the client asked for progress. `sent` counts for the whole call.
    pub async fn report(&self, context: &RequestContext<RoleServer>, sent: &mut u32) -> Infallible {
        let mut steps = self.0.subscribe();
        let mut told = steps.borrow().len().saturating_sub(1);
        while let Some(token) = context.meta.get_progress_token() {
            let _ =
                tokio::time::timeout(HEARTBEAT, steps.wait_for(|steps| steps.len() > told)).await;
            let next = steps.borrow().get(told).cloned();
            told += usize::from(next.is_some());
            *sent += 1;
            let notice = ProgressNotificationParam::new(token, f64::from(*sent));
            let _ = context
                .peer
                .notify_progress(notice.with_message(next.unwrap_or_else(|| self.current())))
                .await;
        }
        std::future::pending().await
    }
}
