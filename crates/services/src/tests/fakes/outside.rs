//! The clock, the environment, and the programs that a review starts.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use donegate_domain::check::{CheckRun, Ending};
use donegate_domain::policy::{AdvisorSettings, Check, Policy};
use donegate_domain::review::{Confidence, Finding, Source};
use donegate_domain::scan::ScanReport;
use donegate_domain::secrets::Secrets;
use donegate_domain::{Digest, Error, Result, TaskId, Timestamp, TreeId};
use donegate_ports::{
    Advisor, Advisors, Answer, ChangedFile, CheckRunner, Clock, Environment, Mentions, Outline,
    PolicyReader, Prompt, Purpose, Scanner, SourceText, Syntax, Trees, Worktree,
};

use super::Repository;

/// The value of `API_TOKEN`, which is the only variable.
pub const SECRET: &str = "0f3a9c1e77b24d6f8a5b";
/// An advisor of this kind cannot be reached.
pub const DOWN: &str = "down";

/// Its clock moves on by a millisecond whenever it is read. It reads policies as JSON.
#[derive(Default)]
pub struct System(AtomicI64);

impl System {
    pub fn wait_minutes(&self, minutes: i64) {
        self.0.fetch_add(minutes * 60_000, Ordering::Relaxed);
    }
}

impl Clock for System {
    fn now(&self) -> Timestamp {
        const BEGAN: i64 = 1_700_000_000_000;
        Timestamp::from_millisecond(BEGAN + self.0.fetch_add(1, Ordering::Relaxed)).unwrap()
    }
}

impl Environment for System {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables().into_iter().find(|(one, _)| one == name).map(|(_, value)| value)
    }

    fn variables(&self) -> Vec<(String, String)> {
        vec![("API_TOKEN".into(), SECRET.into())]
    }

    fn new_task_id(&self) -> TaskId {
        TaskId::new(format!("{:.32}", Digest::of_value(&self.now())))
    }
}

impl PolicyReader for System {
    fn parse(&self, bytes: &[u8]) -> Result<Policy> {
        serde_json::from_slice(bytes).map_err(|error| Error::usage(error.to_string()))
    }
}

/// A check prints the file that its `run` names. It fails if that says "broken", and cannot start if there is none.
pub struct Shell {
    pub repository: Arc<Repository>,
    /// The names of the checks that ran.
    pub ran: Mutex<Vec<String>>,
}

#[async_trait]
impl CheckRunner for Shell {
    async fn run(&self, check: &Check, _: &[String], _: &Secrets) -> CheckRun {
        self.ran.lock().unwrap().push(check.name.clone());
        let Some(output) = self.repository.text(&check.run) else {
            return CheckRun::bare(Ending::Unstartable(format!("{} not found", check.run)));
        };
        let ending = Ending::Exited(output.contains("broken").into());
        CheckRun { output, executed: Some(1), ..CheckRun::bare(ending) }
    }

    async fn run_in(&self, _: &std::path::Path, _: &Check, _: &[String], _: &Secrets) -> CheckRun {
        CheckRun::bare(Ending::Unstartable("this repository has no copies".into()))
    }

    fn settings_files(&self, _: &Check) -> Vec<donegate_domain::check::SettingsFile> {
        Vec::new()
    }

    fn dependents(&self, _: &[String], _: &[String]) -> Vec<String> {
        Vec::new()
    }
}

/// Finds each changed file that says "TODO".
pub struct StubFinder;

#[async_trait]
impl Scanner for StubFinder {
    fn is_test_file(&self, path: &str) -> bool {
        path.starts_with("test")
    }

    async fn scan(
        &self,
        trees: &dyn Trees,
        _: &TreeId,
        head: &TreeId,
        changes: &[ChangedFile],
    ) -> Result<ScanReport> {
        let paths: Vec<String> = changes.iter().map(|file| file.path.clone()).collect();
        let files = paths.iter().zip(crate::secrets::texts(trees, head, &paths).await?);
        let finding = |(path, text): (&String, String)| Finding {
            rule: Some("stub".into()),
            file: Some(path.clone()),
            confidence: Some(Confidence::High),
            evidence: Some(text),
            ..Finding::new(Source::Scan, "a stub")
        };
        let findings = files.filter(|(_, text)| text.contains("TODO")).map(finding).collect();
        Ok(ScanReport { findings, ..ScanReport::default() })
    }
}

/// Knows no language.
pub struct PlainText;

#[async_trait]
impl Syntax for PlainText {
    fn purpose(&self, _: &str, _: &str) -> Purpose {
        Purpose::Text
    }

    fn family(&self, _: &str) -> Option<&'static str> {
        None
    }

    fn name_defined_by(&self, _: &str) -> Option<String> {
        None
    }

    async fn outlines(&self, files: Vec<SourceText>, _: usize) -> Vec<Outline> {
        vec![Outline::default(); files.len()]
    }

    async fn search(&self, _: Arc<dyn Worktree>, _: Vec<String>, _: Vec<String>) -> Vec<Mentions> {
        Vec::new()
    }
}

/// Gives the queued replies in order. A call for which none is queued fails the test.
#[derive(Clone, Default)]
pub struct Model {
    pub replies: Arc<Mutex<VecDeque<String>>>,
    pub requests: Arc<Mutex<Vec<String>>>,
    is_down: bool,
}

impl Advisors for Model {
    fn make(&self, settings: &AdvisorSettings, _: &Path) -> Result<Box<dyn Advisor>> {
        Ok(Box::new(Self { is_down: settings.kind == DOWN, ..self.clone() }))
    }

    fn find(&self, _: &AdvisorSettings) -> Vec<AdvisorSettings> {
        Vec::new()
    }
}

#[async_trait]
impl Advisor for Model {
    async fn ask(&self, prompt: &Prompt) -> Result<Answer> {
        self.probe().await?;
        self.requests.lock().unwrap().push(prompt.request.clone());
        let text = self.replies.lock().unwrap().pop_front();
        Ok(Answer { text: text.expect("no call to the advisor was expected"), ..Answer::default() })
    }

    async fn probe(&self) -> Result<()> {
        if self.is_down { Err(Error::unavailable("the advisor is down")) } else { Ok(()) }
    }

    fn may_answer_in_prose(&self) -> bool {
        true
    }
}
