//! Turns stages, parents and named dependencies into what each task waits for.
//!
//! They form a graph of moments: each item's start and end, and each stage's end. The end of a task
//! is that task, and any other moment is the set of tasks that lead to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

use super::Omission;
use super::outline::{Item, Role, ancestors};

/// Where more tasks than this wait for more tasks than this, one stands for the rest. Otherwise
/// two stages of a thousand would need a million dependencies.
const WIDEST_JOIN: usize = 16;

pub struct Order {
    /// For each task, the tasks that it waits for.
    pub after: Vec<BTreeSet<usize>>,
    /// For each task, the groups whose criteria it takes, since it is the last of their tasks.
    pub closes: Vec<Vec<usize>>,
    is_postponed: Vec<bool>,
}

fn start(item: usize) -> usize {
    item * 2
}

fn end(item: usize) -> usize {
    item * 2 + 1
}

impl Order {
    /// `needs` holds the items that each item names. The error is the items of a cycle.
    pub fn of(items: &[Item], needs: &[Vec<usize>]) -> Result<Self, Vec<usize>> {
        let waits = graph(items, needs);
        let sorted = sort(&waits).map_err(|cycle| {
            let mut cycle: Vec<usize> = cycle.into_iter().map(|moment| moment / 2).collect();
            cycle.retain(|item| *item < items.len());
            cycle.dedup();
            cycle
        })?;
        let ending = |moment: usize| items.get(moment / 2).filter(|_| moment == end(moment / 2));
        let is_task = |moment: usize| ending(moment).is_some_and(|item| item.role == Role::Task);
        let mut rank = vec![0; waits.len()];
        // How many times each moment's set is copied, as far as that matters.
        let mut copies = vec![0; waits.len()];
        for (place, &moment) in sorted.iter().enumerate().rev() {
            rank[moment] = place;
            let passed_on = if is_task(moment) { 0 } else { copies[moment] };
            // A start only hands its set to its own end.
            let is_start = moment / 2 < items.len() && ending(moment).is_none();
            for &earlier in &waits[moment] {
                let more = passed_on + usize::from(!is_start);
                copies[earlier] = (copies[earlier] + more).min(WIDEST_JOIN + 1);
            }
        }

        let mut order = Self {
            after: vec![BTreeSet::new(); items.len()],
            closes: vec![Vec::new(); items.len()],
            is_postponed: vec![false; waits.len()],
        };
        let mut sets: Vec<Vec<usize>> = vec![Vec::new(); waits.len()];
        for moment in sorted {
            let index = moment / 2;
            let role = items.get(index).map(|item| item.role);
            if role == Some(Role::LeftOut(Omission::Postponed))
                || waits[moment].iter().any(|earlier| order.is_postponed[*earlier])
            {
                order.is_postponed[moment] = true;
                continue;
            }
            let mut tasks: BTreeSet<usize> =
                waits[moment].iter().flat_map(|earlier| sets[*earlier].iter().copied()).collect();
            if is_task(moment) {
                order.after[index] = tasks;
                sets[moment] = vec![index];
                continue;
            }
            let group = ending(moment).filter(|item| item.role == Role::Group);
            if group.is_some() {
                let implied: HashSet<usize> =
                    tasks.iter().flat_map(|task| order.after[*task].iter().copied()).collect();
                tasks.retain(|task| !implied.contains(task));
            }
            let has_criteria = group.is_some_and(|group| !group.draft.criteria.is_empty());
            let is_wide = tasks.len() > WIDEST_JOIN && copies[moment] > WIDEST_JOIN;
            // Nothing else in the set waits for the last, so making it wait closes no cycle.
            let last = tasks.iter().copied().max_by_key(|task| rank[end(*task)]);
            if let Some(last) = last.filter(|_| has_criteria || is_wide) {
                tasks.remove(&last);
                order.after[last].extend(std::mem::replace(&mut tasks, BTreeSet::from([last])));
                order.closes[last].extend(has_criteria.then_some(index));
            }
            sets[moment] = tasks.into_iter().collect();
        }
        Ok(order)
    }

    pub fn is_postponed(&self, item: usize) -> bool {
        self.is_postponed[end(item)]
    }
}

/// For each moment, those that come directly before it.
fn graph(items: &[Item], needs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut has_work = vec![false; items.len()];
    let mut stages: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        if item.is_unfinished() && item.role != Role::Group && !item.is_aside {
            ancestors(items, index).chain([index]).for_each(|index| has_work[index] = true);
            if let Some(stage) = item.stage {
                stages.entry(stage).or_default().push(end(index));
            }
        }
    }
    let mut waits = vec![Vec::new(); items.len() * 2];
    let mut stage_ends = BTreeMap::new();
    for (stage, members) in stages {
        stage_ends.insert(stage, waits.len());
        waits.push(members);
    }
    for (index, item) in items.iter().enumerate().filter(|(_, item)| item.is_unfinished()) {
        let stage_before = item.stage.and_then(|stage| stage_ends.range(..stage).next_back());
        waits[start(index)].extend(stage_before.map(|(_, moment)| *moment));
        waits[start(index)].extend(needs[index].iter().map(|other| end(*other)));
        if item.role == Role::Task {
            waits[end(index)].push(start(index));
        }
        if let Some(parent) = item.parent.filter(|parent| items[*parent].is_unfinished()) {
            waits[start(index)].push(start(parent));
            waits[end(parent)].extend(has_work[index].then_some(end(index)));
        }
    }
    waits
}

/// The moments, each after those that it waits for and otherwise in the plan's order; or a cycle.
fn sort(waits: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut followers = vec![Vec::new(); waits.len()];
    for (moment, earlier) in waits.iter().enumerate() {
        earlier.iter().for_each(|earlier| followers[*earlier].push(moment));
    }
    let mut missing: Vec<usize> = waits.iter().map(Vec::len).collect();
    let mut ready: BinaryHeap<Reverse<usize>> =
        (0..waits.len()).filter(|moment| missing[*moment] == 0).map(Reverse).collect();
    let mut sorted = Vec::new();
    while let Some(Reverse(moment)) = ready.pop() {
        sorted.push(moment);
        for &follower in &followers[moment] {
            missing[follower] -= 1;
            ready.extend((missing[follower] == 0).then_some(Reverse(follower)));
        }
    }
    // Each moment that is left waits for another such, so following them leads into a cycle.
    let mut next = (0..waits.len()).find(|moment| missing[*moment] > 0);
    let mut path = Vec::new();
    let mut places = HashMap::new();
    while let Some(moment) = next {
        if let Some(first) = places.insert(moment, path.len()) {
            return Err(path.split_off(first));
        }
        path.push(moment);
        next = waits[moment].iter().copied().find(|earlier| missing[*earlier] > 0);
    }
    Ok(sorted)
}
