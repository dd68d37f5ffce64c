//! A whole project in memory.

mod outside;
mod repository;
mod state;

use std::sync::Arc;

use donegate_domain::actor::Actor;
use donegate_domain::conversation::{Answer, HookEvent, Stop};
use donegate_domain::policy::FILE;
use donegate_domain::review::GateReport;
use donegate_domain::task::{Draft, Gate, Task};
use donegate_domain::{ErrorKind, Result};
use donegate_ports::{Clock, FileOnDisk};
pub use outside::{DOWN, SECRET};
use outside::{Model, PlainText, Shell, StubFinder, System};
pub use repository::Repository;
use serde_json::{Value, json};
use state::MemoryState;
pub use state::MemoryStore;

use crate::tasks::store::TaskStore;
use crate::{
    Lifecycle, Planning, Ports, ReviewRequest, Reviews, SharedState, StartOptions, Statuses, Wired,
};

pub const APPROVE: &str = "Verdict: APPROVE";
pub const GAPS: &str = "Verdict: GAPS\n\n- work: the empty case is missing";

pub struct Project {
    pub ports: Ports,
    pub repository: Arc<Repository>,
    pub store: MemoryStore,
    pub local: Arc<MemoryState>,
    pub system: Arc<System>,
    shell: Arc<Shell>,
    model: Model,
}

/// One check, `tests`, of the file `work`, and an advisor. The keys of `changes` replace these.
pub fn policy(changes: Value) -> String {
    let mut policy =
        json!({"check": [{"name": "tests", "run": "work"}], "advisor": {"kind": "model"}});
    policy.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    policy.to_string()
}

#[track_caller]
pub fn error_kind<Value>(result: Result<Value>) -> ErrorKind {
    result.err().expect("an error").kind
}

impl Project {
    pub fn new() -> Self {
        Self::with_policy(json!({}))
    }

    /// One commit, of `work` and the [`policy`] with these changes. A person runs each use case.
    pub fn with_policy(changes: Value) -> Self {
        let repository = Arc::new(Repository::default());
        repository.write(FILE, &policy(changes));
        repository.write("work", "start");
        repository.commit();
        let store = MemoryStore::default();
        let local = Arc::new(MemoryState::default());
        let system = Arc::new(System::default());
        let shell = Arc::new(Shell { repository: repository.clone(), ran: Default::default() });
        let model = Model::default();
        let ports = Ports {
            actor: Actor::Person,
            store: Arc::new(store.clone()),
            worktree: repository.clone(),
            snapshots: repository.clone(),
            trees: repository.clone(),
            commits: repository.clone(),
            local: local.clone(),
            shared: SharedState(Arc::new(MemoryState::default())),
            policy_reader: system.clone(),
            checks: shell.clone(),
            scanner: Arc::new(StubFinder),
            syntax: Arc::new(PlainText),
            advisors: Arc::new(model.clone()),
            clock: system.clone(),
            environment: system.clone(),
            progress: Arc::new(()),
        };
        Self { ports, repository, store, local, system, shell, model }
    }

    /// Another clone, which shares only the store and the clock.
    pub fn clone_elsewhere(&self) -> Self {
        let mut other = Self::new();
        other.ports.store = self.ports.store.clone();
        other.ports.clock = self.ports.clock.clone();
        other
    }

    pub fn get<UseCase: Wired>(&self) -> UseCase {
        UseCase::wire(&self.ports)
    }

    pub fn as_agent<UseCase: Wired>(&self) -> UseCase {
        UseCase::wire(&Ports { actor: Actor::Orchestrator, ..self.ports.clone() })
    }

    pub fn write(&self, path: &str, text: &str) {
        self.repository.write(path, text);
    }

    pub fn write_ignored(&self, path: &str, text: &str) {
        let written = self.system.now();
        let file = FileOnDisk { path: path.into(), text: text.into(), written, created: written };
        self.repository.contents().ignored.push(file);
    }

    /// Queues the advisor's next reply.
    pub fn advise(&self, reply: &str) {
        self.model.replies.lock().unwrap().push_back(reply.into());
    }

    pub fn requests(&self) -> Vec<String> {
        self.model.requests.lock().unwrap().clone()
    }

    pub fn checks_run(&self) -> Vec<String> {
        self.shell.ran.lock().unwrap().clone()
    }

    pub async fn add(&self, title: &str, after: &[&Task]) -> Task {
        let after = after.iter().map(|task| task.id.to_string()).collect();
        let draft = Draft { title: title.into(), after, ..Draft::default() };
        self.get::<Planning>().add_task(draft).await.unwrap()
    }

    pub async fn try_start(&self, task: &Task) -> Result<Task> {
        self.get::<Lifecycle>().start_task(task.id.as_str(), StartOptions::default()).await
    }

    /// Adds and starts a task.
    pub async fn start(&self) -> Task {
        self.try_start(&self.add("Do the work", &[]).await).await.unwrap()
    }

    pub async fn load(&self, task: &Task) -> Task {
        self.get::<TaskStore>().load(&task.id).await.unwrap()
    }

    /// Sets `work` and reviews it.
    pub async fn review(&self, work: &str) -> GateReport {
        self.write("work", work);
        self.get::<Reviews>().review(&ReviewRequest::default()).await.unwrap()
    }

    /// Sets `work`, and has the advisor approve it.
    pub async fn approve(&self, work: &str) {
        self.advise(APPROVE);
        assert_eq!(self.review(work).await.gate, Gate::Passed);
    }

    pub async fn gate(&self) -> Gate {
        self.get::<Statuses>().status(None).await.unwrap().gate
    }

    pub async fn hook(&self, conversation: &str, event: HookEvent) -> Answer {
        crate::answer_in(&[self.as_agent()], &[], conversation, &[event]).await
    }

    pub async fn prompt(&self, conversation: &str, words: &str) {
        self.hook(conversation, HookEvent::Prompt(words.into())).await;
    }

    pub async fn stop(&self, conversation: &str) -> Answer {
        let message = format!("Done at {}.", self.system.now());
        self.hook(conversation, HookEvent::Stop(Stop { message, ..Stop::default() })).await
    }
}

/// A reply that nobody asked for means that the test did not go the way it says.
impl Drop for Project {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert!(self.model.replies.lock().unwrap().is_empty(), "the advisor was not asked");
        }
    }
}
