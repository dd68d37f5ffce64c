//! Another tool's plan with everything still in it, and what of that becomes tasks.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use donegate_domain::task::Draft;
use donegate_domain::task::plan::{Entry, MAX_TASKS};
use donegate_domain::{Error, Result, text};

use super::order::Order;
use super::{Format, LeftOut, Omission, Plan};

/// Lower than for donegate's own plans, since each task repeats what its parents say.
const MAX_OPEN_TASKS: usize = 20_000;
/// As in beads.
const MAX_DEPTH: usize = 50;
/// How much of its parents' words a task carries.
const MAX_CONTEXT_CHARS: usize = 4000;

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// What the reader has left out already.
    pub left_out: Vec<LeftOut>,
}

pub struct Item {
    /// Empty if the file gives none.
    pub key: String,
    /// Its `after` holds keys, in any letter case.
    pub draft: Draft,
    pub role: Role,
    /// It waits for whatever its parent waits for, and the parent is not done before it.
    pub parent: Option<usize>,
    /// It waits for the stage before its own.
    pub stage: Option<usize>,
    /// Neither its parent nor the next stage waits for it.
    pub is_aside: bool,
    /// Unless a dependency explains this, it waits for something outside the plan.
    pub is_marked_blocked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Task,
    /// An epic or a heading, with no work of its own.
    Group,
    LeftOut(Omission),
}

impl Item {
    pub fn new(key: String, draft: Draft) -> Self {
        Self {
            key,
            draft,
            role: Role::Task,
            parent: None,
            stage: None,
            is_aside: false,
            is_marked_blocked: false,
        }
    }

    /// Adds a line or a paragraph to the description.
    pub fn describe(&mut self, words: &str) {
        let description = self.draft.description.get_or_insert_default();
        if !description.is_empty() && !words.is_empty() {
            description.push('\n');
        }
        description.push_str(words);
    }

    /// Whether anything can wait for it.
    pub fn is_unfinished(&self) -> bool {
        !matches!(self.role, Role::LeftOut(Omission::Finished | Omission::NotWork))
    }
}

/// An item's parent, that one's parent, and so on.
pub fn ancestors(items: &[Item], index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(items[index].parent, move |index| items[*index].parent)
}

pub fn too_many(what: &str, limit: usize) -> Error {
    Error::usage(format!("the plan has more than {limit} {what}")).next("import it in parts")
}

impl Outline {
    pub fn into_plan(mut self, format: Format, file: Option<&Path>) -> Result<Plan> {
        self.check_size()?;
        let keys = self.distinct_keys();
        let needs = self.dependencies(&keys)?;
        for (item, needs) in self.items.iter_mut().zip(&needs) {
            if item.is_marked_blocked && item.role == Role::Task && needs.is_empty() {
                item.role = Role::LeftOut(Omission::Postponed);
            }
        }
        let order = Order::of(&self.items, &needs).map_err(|cycle| {
            let names = text::list(cycle.iter().map(|index| text::headline(&keys[*index])), 12);
            Error::usage(format!("these items would wait for each other in a cycle: {names}"))
                .next("remove one of those dependencies from the plan")
        })?;
        let mut entries = Vec::new();
        let mut left_out = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            let reason = match item.role {
                Role::LeftOut(reason) => reason,
                Role::Group if item.key.is_empty() => continue,
                Role::Group => Omission::Group,
                Role::Task if order.is_postponed(index) => Omission::WaitsForPostponed,
                Role::Task => {
                    let mut draft = item.draft.clone();
                    draft.description = self.description(index, file);
                    draft.after = order.after[index].iter().map(|it| keys[*it].clone()).collect();
                    for group in order.closes[index].iter().map(|it| &self.items[*it].draft) {
                        draft.criteria.extend(group.criteria.iter().cloned());
                    }
                    entries.push(Entry { key: Some(keys[index].clone()), draft });
                    continue;
                }
            };
            let title = item.draft.title.clone();
            left_out.push(LeftOut { key: keys[index].clone(), title, reason });
        }
        left_out.append(&mut self.left_out);
        Ok(Plan::new(format, entries, left_out))
    }

    fn check_size(&self) -> Result<()> {
        let items = &self.items;
        if items.len() > MAX_TASKS {
            return Err(too_many("items", MAX_TASKS));
        }
        if items.iter().filter(|item| item.role == Role::Task).count() > MAX_OPEN_TASKS {
            return Err(too_many("unfinished items", MAX_OPEN_TASKS));
        }
        match (0..items.len()).find(|index| ancestors(items, *index).nth(MAX_DEPTH).is_some()) {
            None => Ok(()),
            Some(index) => Err(Error::usage(format!(
                "the parents of `{}` form a cycle, or are more than {MAX_DEPTH} deep",
                text::headline(&items[index].key)
            ))
            .next("give it or one of them another parent")),
        }
    }

    /// Each item's key. One that is missing or repeated gets a number, such as `#3` or `T010#2`.
    fn distinct_keys(&self) -> Vec<String> {
        let mut uses: HashMap<String, usize> = HashMap::new();
        let keys = self.items.iter().map(|item| {
            if item.role == Role::Group && item.key.is_empty() {
                return format!("\"{}\"", text::headline(&item.draft.title));
            }
            let uses = uses.entry(item.key.to_lowercase()).or_default();
            *uses += 1;
            match *uses {
                1 if !item.key.is_empty() => item.key.clone(),
                number => format!("{}#{number}", item.key),
            }
        });
        keys.collect()
    }

    /// The unfinished items that each one names. Parents and children have their order already.
    fn dependencies(&self, keys: &[String]) -> Result<Vec<Vec<usize>>> {
        let items = &self.items;
        let places: HashMap<String, usize> =
            keys.iter().map(|key| key.to_lowercase()).zip(0..).collect();
        let mut needs = vec![Vec::new(); items.len()];
        for (index, item) in items.iter().enumerate() {
            if matches!(item.role, Role::LeftOut(_)) {
                continue;
            }
            let line: HashSet<usize> = ancestors(items, index).chain([index]).collect();
            for name in &item.draft.after {
                let other = *places.get(&name.to_lowercase()).ok_or_else(|| {
                    let (key, name) = (text::headline(&keys[index]), text::headline(name));
                    Error::usage(format!("`{key}` depends on `{name}`, which is not in the plan"))
                        .next("correct or remove that dependency")
                })?;
                let is_kin = line.contains(&other) || ancestors(items, other).any(|it| it == index);
                if items[other].is_unfinished() && !is_kin {
                    needs[index].push(other);
                }
            }
        }
        Ok(needs)
    }

    /// An item's own words, then what it is a part of, and where to read the rest.
    fn description(&self, index: usize, file: Option<&Path>) -> Option<String> {
        let words = |index: usize| self.items[index].draft.description.as_deref().unwrap_or("");
        let context = ancestors(&self.items, index).flat_map(|parent| {
            let gap = if words(parent).is_empty() { "" } else { "\n" };
            ["\n- ", self.items[parent].draft.title.as_str(), gap, words(parent)]
        });
        let context: String = context.flat_map(str::chars).take(MAX_CONTEXT_CHARS + 1).collect();
        let mut parts = vec![words(index).trim().to_owned()];
        if !context.is_empty() {
            let context = text::shorten(&context, MAX_CONTEXT_CHARS);
            parts.push(format!("For context only, this task is one part of:{context}"));
        }
        parts.extend(file.map(|file| format!("From the plan {}.", file.display())));
        parts.retain(|part| !part.is_empty());
        Some(parts.join("\n\n")).filter(|description| !description.is_empty())
    }
}
