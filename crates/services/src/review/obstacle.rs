//! Storing that approved work cannot be committed or land, as a rejection that its agent is shown.

use donegate_domain::Result;
use donegate_domain::review::{GateReport, Judge, Opinion};
use donegate_domain::scan::ScanReport;
use donegate_domain::task::Task;

use super::{Evidence, Judged, Reviews};
use crate::checks::Checked;

impl Reviews {
    /// Rejects the tree as it is now.
    pub(crate) async fn reject(
        &self,
        task: &mut Task,
        opinion: Opinion,
        checked: Checked,
    ) -> Result<GateReport> {
        let context = self.contexts.of(task, self.snapshots.snapshot().await?).await?;
        let evidence =
            Evidence { context, checked, scan: ScanReport::default(), began: self.clock.now() };
        let judged = Judged { judge: Judge::Checks, opinion, advisor: None, replayed: false };
        self.verdicts.conclude(task, &evidence, judged).await
    }
}
