//! Stating work ahead of time: one task, a whole plan, or more criteria and dependencies.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use donegate_domain::actor::{Action, Actor};
use donegate_domain::task::plan::{self, Entry, Link};
use donegate_domain::task::{Draft, NewTask, Priority, Status, Task, stated_criteria};
use donegate_domain::{Error, ErrorKind, Result, TaskId, text};
use donegate_ports::{Append, AppendError, Clock, Environment, Query, Store};
use serde::Serialize;

use crate::local::Local;
use crate::policies::Policies;
use crate::secrets::SecretFinder;
use crate::tasks::store::TaskStore;

/// In a plan, anything shorter is a mistyped key, even if some task's id happens to start with it.
const SHORTEST_PREFIX: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Imported {
    pub id: TaskId,
    pub key: Option<String>,
    pub title: String,
}

/// A task as a plan would add it.
#[derive(Clone, Debug, Serialize)]
pub struct Previewed {
    pub key: Option<String>,
    pub title: String,
    pub description: Option<String>,
    pub criteria: Vec<String>,
    /// Keys; the title of an entry that has none; the id of a task that exists.
    pub after: Vec<String>,
    pub priority: Priority,
}

use_case! {
    /// Adds and extends tasks.
    pub struct Planning {
        actor: Actor,
        local: Local,
        policies: Policies,
        secrets: SecretFinder,
        tasks: TaskStore,
        clock: Arc<dyn Clock>,
        environment: Arc<dyn Environment>,
        store: Arc<dyn Store>,
    }
}

impl Planning {
    pub async fn add_task(&self, draft: Draft) -> Result<Task> {
        let policy = self.policies.current()?;
        let project = self.policies.project_of(policy.as_ref()).await?;
        let secrets = self.secrets.under(policy.as_ref());
        let after = self.find_ids(&draft.after).await?;
        let new = draft.into_task(&project, after, &secrets)?;
        let mut task = Task::create(self.environment.new_task_id(), self.clock.now(), new);
        self.store_new(Append::take_from(&mut task).into_iter().collect()).await?;
        Ok(task)
    }

    /// Adds every task of a plan, or none.
    pub async fn import_tasks(&self, entries: Vec<Entry>) -> Result<Vec<Imported>> {
        let mut batch = Vec::new();
        let mut imported = Vec::new();
        let mut at = self.clock.now();
        for (id, key, new) in self.prepare(entries).await? {
            // Lists are ordered by age, so this keeps the plan's order.
            at += Duration::from_nanos(1);
            let mut task = Task::create(id, at, new);
            batch.extend(Append::take_from(&mut task));
            imported.push(Imported { id: task.id.clone(), key, title: task.title.clone() });
        }
        self.store_new(batch).await?;
        Ok(imported)
    }

    /// The tasks that importing would add, or the fault that it would find.
    pub async fn preview_tasks(&self, entries: Vec<Entry>) -> Result<Vec<Previewed>> {
        let secrets = self.secrets.current();
        let descriptions: Vec<Option<String>> = entries
            .iter()
            .map(|entry| entry.draft.description.as_ref().map(|words| secrets.mask(words)))
            .collect();
        let tasks = self.prepare(entries).await?;
        let names: HashMap<TaskId, String> = tasks
            .iter()
            .map(|(id, key, new)| (id.clone(), key.as_ref().unwrap_or(&new.title).clone()))
            .collect();
        let name = |id: &TaskId| names.get(id).cloned().unwrap_or_else(|| id.to_string());
        let tasks =
            tasks.into_iter().zip(descriptions).map(|((_, key, new), description)| Previewed {
                key,
                title: new.title,
                description,
                criteria: new.criteria,
                after: new.after.iter().map(name).collect(),
                priority: new.priority,
            });
        Ok(tasks.collect())
    }

    /// Each entry checked and masked, with a new id and its key.
    async fn prepare(&self, entries: Vec<Entry>) -> Result<Vec<(TaskId, Option<String>, NewTask)>> {
        let policy = self.policies.current()?;
        let project = self.policies.project_of(policy.as_ref()).await?;
        let secrets = self.secrets.under(policy.as_ref());
        let links = plan::link(&entries)?;
        let existing = self.existing_dependencies(&entries, &links).await?;
        let ids: Vec<TaskId> = entries.iter().map(|_| self.environment.new_task_id()).collect();
        let tasks = entries.into_iter().zip(&links).enumerate().map(|(index, (entry, links))| {
            let after = links.iter().map(|link| match link {
                Link::Entry(other) => ids[*other].clone(),
                Link::Outside(name) => existing[name.as_str()].clone(),
            });
            let new = entry.draft.clone().into_task(&project, after.collect(), &secrets);
            let new = new.map_err(|error| entry.blame(index, error))?;
            Ok((ids[index].clone(), entry.key, new))
        });
        tasks.collect()
    }

    /// Adds criteria and dependencies to an unfinished task, which voids any approval it has.
    pub async fn extend_task(
        &self,
        id: &str,
        criteria: &[String],
        after: &[String],
    ) -> Result<Task> {
        self.actor.may(Action::Extend)?;
        let criteria = stated_criteria(criteria, &self.secrets.current())?;
        // Two changes that are each harmless could close a cycle together.
        let _lock = self.local.lock("dependencies").await?;
        let (mut task, after) = (self.tasks.find(id).await?, self.find_ids(after).await?);
        let statuses = vec![Status::Pending, Status::InProgress, Status::Dropped];
        let others = if after.is_empty() {
            Vec::new()
        } else {
            self.store.query(&Query { statuses, ..Query::default() }).await?
        };
        self.tasks
            .update(&mut task, |task| {
                task.extend(self.clock.now(), criteria.clone(), after.clone())?;
                task.require_no_cycle(&others)
            })
            .await?;
        Ok(task)
    }

    async fn find_ids(&self, prefixes: &[String]) -> Result<Vec<TaskId>> {
        let mut ids = Vec::new();
        for prefix in prefixes {
            ids.push(self.tasks.find(prefix).await?.id.clone());
        }
        Ok(ids)
    }

    /// The task that each name from outside the plan stands for.
    async fn existing_dependencies<'a>(
        &self,
        entries: &[Entry],
        links: &'a [Vec<Link>],
    ) -> Result<HashMap<&'a str, TaskId>> {
        let outside = links.iter().enumerate().flat_map(|(index, links)| {
            links.iter().filter_map(move |link| match link {
                Link::Outside(name) => Some((index, name.as_str())),
                Link::Entry(_) => None,
            })
        });
        let outside: Vec<(usize, &str)> = outside.collect();
        let whole: BTreeSet<TaskId> = outside.iter().map(|(_, name)| TaskId::new(*name)).collect();
        let whole = self.tasks.summaries(whole.into_iter().collect()).await?;
        let whole: BTreeSet<&str> = whole.iter().map(|task| task.id.as_str()).collect();
        let mut found = HashMap::new();
        for (index, name) in outside {
            if whole.contains(name) {
                found.insert(name, TaskId::new(name));
            } else if !found.contains_key(name) {
                let id = self.dependency_by_prefix(name).await;
                found.insert(name, id.map_err(|error| entries[index].blame(index, error))?);
            }
        }
        Ok(found)
    }

    async fn dependency_by_prefix(&self, name: &str) -> Result<TaskId> {
        if name.len() >= SHORTEST_PREFIX {
            match self.tasks.find(name).await {
                Err(error) if error.kind == ErrorKind::Usage => {}
                found => return Ok(found?.id.clone()),
            }
        }
        Err(Error::usage(format!("unknown dependency `{}`", text::headline(name))).next(format!(
            "name a key of the plan, or one task by its id or a unique prefix of {SHORTEST_PREFIX} characters or more"
        )))
    }

    async fn store_new(&self, batch: Vec<Append>) -> Result<()> {
        self.store.append(batch).await.map_err(|error| match error {
            AppendError::Conflict(_) => {
                Error::unavailable("a new task's id is taken").next("try again")
            }
            AppendError::Failed(error) => error,
        })
    }
}
