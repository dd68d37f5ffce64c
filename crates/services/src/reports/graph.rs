//! The part of the dependency graph that is worth drawing: unfinished work, and what is stuck first.

use std::collections::{BTreeSet, HashMap, VecDeque};

use donegate_domain::task::{Status, Summary};
use donegate_domain::{Result, TaskId};
use donegate_ports::{Order, Query};

use super::Survey;

/// The unfinished tasks that are next in line, and as many of their dependencies.
const CONSIDERED: usize = 400;
const DRAWN: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Some tasks were left out.
    pub is_partial: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub task: Summary,
    /// It is on a blocking path.
    pub is_blocked: bool,
    /// Its dependencies, by their place among the nodes.
    pub after: Vec<(usize, Link)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Met,
    Waiting,
    /// On a path from a task that failed, is held or was dropped.
    Blocking,
}

impl Survey<'_> {
    /// `fresher` replaces what the store says of the same tasks.
    pub(super) async fn graph(&self, fresher: Vec<Summary>) -> Result<Graph> {
        let query = Query {
            statuses: vec![Status::Pending, Status::InProgress],
            order: Order::Priority,
            limit: Some(CONSIDERED),
            ..self.query()
        };
        let mut tasks = self.reports.store.query(&query).await?;
        let mut missing: BTreeSet<TaskId> =
            tasks.iter().flat_map(|task| task.after.clone()).collect();
        for task in &tasks {
            missing.remove(&task.id);
        }
        let is_partial = tasks.len() == CONSIDERED || missing.len() > CONSIDERED;
        let missing: Vec<TaskId> = missing.into_iter().take(CONSIDERED).collect();
        tasks.extend(self.reports.tasks.summaries(missing).await?);
        for fresh in fresher {
            if let Some(task) = tasks.iter_mut().find(|task| task.id == fresh.id) {
                *task = fresh;
            }
        }
        let graph = Graph::of(&tasks);
        Ok(Graph { is_partial: is_partial || graph.is_partial, ..graph })
    }
}

/// Who waits for whom, by their places in a list of tasks.
struct Links<'a> {
    places: HashMap<&'a TaskId, usize>,
    before: Vec<Vec<usize>>,
    behind: Vec<Vec<usize>>,
}

impl<'a> Links<'a> {
    fn of(tasks: &'a [Summary]) -> Self {
        let places: HashMap<&TaskId, usize> = tasks.iter().map(|task| &task.id).zip(0..).collect();
        let mut before = vec![Vec::new(); tasks.len()];
        let mut behind = before.clone();
        for (place, task) in tasks.iter().enumerate().filter(|(_, task)| !task.status.is_closed()) {
            for &dependency in task.after.iter().filter_map(|id| places.get(id)) {
                before[place].push(dependency);
                behind[dependency].push(place);
            }
        }
        Self { places, before, behind }
    }

    /// The other tasks that `steps` lead to from this one, nearest first.
    fn reached(&self, id: &TaskId, steps: &[Vec<usize>]) -> impl Iterator<Item = usize> + use<> {
        let mut order = Vec::new();
        if let Some(start) = self.places.get(id) {
            walk(*start, &mut vec![false; steps.len()], &mut order, |place| steps[place].clone());
        }
        order.into_iter().skip(1)
    }
}

/// Those of the tasks that wait for this one, directly or not.
pub(super) fn dependants<'a>(tasks: &'a [Summary], id: &TaskId) -> Vec<&'a Summary> {
    let links = Links::of(tasks);
    links.reached(id, &links.behind).map(|place| &tasks[place]).collect()
}

/// Those of the tasks that are stuck, and that this one waits for, directly or not.
pub(super) fn blockers<'a>(tasks: &'a [Summary], id: &TaskId) -> Vec<&'a Summary> {
    let links = Links::of(tasks);
    let awaited = links.reached(id, &links.before).map(|place| &tasks[place]);
    awaited.filter(|task| task.is_stuck()).collect()
}

impl Graph {
    /// Another tool's rows may form a cycle, so every walk visits a task once.
    pub fn of(tasks: &[Summary]) -> Self {
        let Links { before, behind, .. } = Links::of(tasks);
        let awaited = || (0..tasks.len()).filter(|place| !behind[*place].is_empty());

        let (mut order, mut is_blocked) = (Vec::new(), vec![false; tasks.len()]);
        for stuck in awaited().filter(|place| tasks[*place].is_stuck()) {
            walk(stuck, &mut is_blocked, &mut order, |place| behind[place].clone());
        }
        let beside_blocked: Vec<usize> =
            order.iter().flat_map(|place| before[*place].clone()).collect();
        let unfinished = awaited().filter(|place| tasks[*place].status != Status::Done);
        let mut seen = is_blocked.clone();
        for start in beside_blocked.into_iter().chain(unfinished).chain(awaited()) {
            walk(start, &mut seen, &mut order, |place| {
                [&before[place][..], &behind[place]].concat()
            });
        }

        let is_partial = order.len() > DRAWN;
        order.truncate(DRAWN);
        let drawn = order.clone();
        order.retain(|place| {
            before[*place].iter().chain(&behind[*place]).any(|other| drawn.contains(other))
        });
        let link = |dependency: &usize| {
            let link = match tasks[*dependency].status {
                Status::Done => Link::Met,
                _ if is_blocked[*dependency] => Link::Blocking,
                _ => Link::Waiting,
            };
            Some((order.iter().position(|drawn| drawn == dependency)?, link))
        };
        let node = |place: &usize| Node {
            task: tasks[*place].clone(),
            is_blocked: is_blocked[*place],
            after: before[*place].iter().filter_map(link).collect(),
        };
        Self { nodes: order.iter().map(node).collect(), is_partial }
    }
}

/// Adds to `order` what `start` leads to, nearest first.
fn walk(
    start: usize,
    seen: &mut [bool],
    order: &mut Vec<usize>,
    next: impl Fn(usize) -> Vec<usize>,
) {
    let mut queue = VecDeque::from([start]);
    while let Some(place) = queue.pop_front() {
        if !std::mem::replace(&mut seen[place], true) {
            order.push(place);
            queue.extend(next(place));
        }
    }
}

#[cfg(test)]
mod tests {
    use donegate_domain::Timestamp;
    use donegate_domain::task::{Gate, NewTask, Task};

    use super::*;

    fn task(id: &str, after: &[&str]) -> Summary {
        let new = NewTask {
            after: after.iter().copied().map(TaskId::new).collect(),
            ..NewTask::default()
        };
        Task::create(TaskId::new(id), Timestamp::UNIX_EPOCH, new).summary()
    }

    fn links(graph: &Graph) -> BTreeSet<String> {
        let links = graph.nodes.iter().flat_map(|node| {
            node.after.iter().map(|(from, link)| {
                format!("{}{} {link:?}", graph.nodes[*from].task.id, node.task.id)
            })
        });
        links.collect()
    }

    #[test]
    fn only_the_path_from_a_stuck_task_is_blocking() {
        let graph = Graph::of(&[
            Summary { status: Status::Done, ..task("a", &[]) },
            Summary { gate: Gate::Failed, ..task("b", &["a"]) },
            task("c", &["b", "e"]),
            task("d", &["c", "unknown"]),
            task("e", &[]),
            task("alone", &[]),
        ]);
        assert_eq!(
            links(&graph),
            ["ab Met", "bc Blocking", "cd Blocking", "ec Waiting"].map(String::from).into()
        );
        assert_eq!(graph.nodes.len(), 5);
    }

    #[test]
    fn stuck_tasks_that_block_nothing_do_not_crowd_out_one_that_does() {
        let failed = |id: &str| Summary { gate: Gate::Failed, ..task(id, &["done"]) };
        let mut tasks: Vec<Summary> = (0..100).map(|number| failed(&number.to_string())).collect();
        tasks.extend([Summary { status: Status::Done, ..task("done", &[]) }, task("z", &["99"])]);
        assert!(links(&Graph::of(&tasks)).contains("99z Blocking"));
    }

    #[test]
    fn a_large_graph_keeps_what_is_stuck_and_a_cycle_ends() {
        let id = |number: usize| (number % 300).to_string();
        let mut tasks: Vec<Summary> =
            (0..300).map(|number| task(&id(number), &[&id(number + 299)])).collect();
        tasks[250].gate = Gate::Failed;
        let graph = Graph::of(&tasks);
        assert!(
            graph.is_partial
                && graph.nodes.len() == DRAWN
                && links(&graph).contains("250251 Blocking")
        );
    }
}
