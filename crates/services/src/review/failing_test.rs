//! "Only write the failing test": red checks that may be just what the person asked for.

use donegate_domain::Result;
use donegate_domain::policy::{EVIDENCE, EXTERNAL};
use donegate_domain::review::AdvisorRecord;
use donegate_domain::review::checkpoint::{self, ChangedTests};
use donegate_domain::task::Task;

use super::{Evidence, Reviews};
use crate::secrets::{old_path, texts};

/// The advisor's answer for each subject, since there is no second roll.
const BUCKET: &str = "failing tests";

impl Reviews {
    /// The advisor's approval, where only tests changed and only those fail. None leaves the checks' GAPS standing.
    pub(super) async fn failing_test_approval(
        &self,
        task: &Task,
        evidence: &Evidence,
        claim: Option<&str>,
    ) -> Result<Option<AdvisorRecord>> {
        let context = &evidence.context;
        let advisor = context
            .policy
            .advisor_for(context.tier)
            .filter(|advisor| ![EVIDENCE, EXTERNAL].contains(&advisor.kind.as_str()));
        let is_tests_only =
            context.checked_paths().iter().all(|path| self.scanner.is_test_file(path));
        let Some(advisor) =
            advisor.filter(|_| is_tests_only && checkpoint::persons_words(task).next().is_some())
        else {
            return Ok(None);
        };
        let old: Vec<String> = context.changes.iter().map(|file| old_path(file).into()).collect();
        let new: Vec<String> = context.changes.iter().map(|file| file.path.clone()).collect();
        let before = texts(self.trees.as_ref(), &context.base, &old).await?;
        let after = texts(self.trees.as_ref(), &context.tree, &new).await?;
        let files = new
            .into_iter()
            .zip(before)
            .zip(after)
            .map(|((path, before), after)| ChangedTests { path, before, after });
        if evidence.scan.conflict_rejection().is_some()
            || !checkpoint::only_own_tests_fail(
                &evidence.checked.results,
                &files.collect::<Vec<_>>(),
            )
        {
            return Ok(None);
        }
        let key = context.subject.key.as_str();
        if let Some(answer) = self.local.get(BUCKET, key)? {
            return Ok(answer);
        }
        let Ok((opinion, record)) = self.advice.ask_advisor(advisor, task, evidence, claim).await
        else {
            return Ok(None);
        };
        let approval = Some(record).filter(|_| opinion.verdict.approves());
        self.local.put(BUCKET, key, &approval)?;
        Ok(approval)
    }
}
