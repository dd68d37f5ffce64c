//! task-master's tasks.json: a list of tasks for each tag.
//!
//! A task is reviewed whole, with its subtasks as criteria. Many a subtask changes no file, or has
//! its tests in the next one, and so could not pass a gate alone.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use donegate_domain::{Error, Result, text};

use super::node::Node;
use super::outline::{Item, Outline, Role};
use super::{Format, LeftOut, Omission, Plan, fields};

const DEFAULT_TAG: &str = "master";
const SHOWN_TAGS: usize = 20;

type Tag<'a> = (&'a str, &'a [Node]);

/// Each tag with its tasks. A file from before tags has only the default one.
pub fn tags(plan: &Node) -> Option<Vec<Tag<'_>>> {
    let is_ours = |task: &Node| {
        task.has(&["teststrategy", "subtasks"])
            || task.has(&["status"]) && task.has(&["details", "dependencies"])
    };
    if let Some(tasks) = tasks(plan) {
        return tasks.iter().any(is_ours).then(|| vec![(DEFAULT_TAG, tasks)]);
    }
    let tags = plan.fields().iter().filter_map(|(name, tag)| Some((name.as_str(), tasks(tag)?)));
    Some(tags.collect::<Vec<_>>()).filter(|tags| !tags.is_empty())
}

fn tasks(tag: &Node) -> Option<&[Node]> {
    tag.all(&["tasks"]).next().map(Node::items)
}

pub fn read(tags: &[Tag], file: Option<&Path>, asked: Option<&str>) -> Result<Plan> {
    let has_work = |tag: &&Tag| tag.1.iter().any(|task| fields::omission(task).is_none());
    let with_work: Vec<&Tag> = tags.iter().filter(has_work).collect();
    let named = |name: &str| {
        let in_any_case = || tags.iter().find(|tag| tag.0.eq_ignore_ascii_case(name));
        tags.iter().find(|tag| tag.0 == name).or_else(in_any_case)
    };
    let choose = |cause: String| {
        let names = text::list(tags.iter().map(|tag| text::headline(tag.0)), SHOWN_TAGS);
        Error::usage(cause).next(format!("name one with `--tag`: {names}"))
    };
    let current = file.and_then(current_tag).and_then(|name| named(&name));
    let usual = current.or(named(DEFAULT_TAG)).filter(has_work);
    let (tag, tasks) = match (asked, usual, &with_work[..]) {
        (Some(asked), ..) => named(asked)
            .ok_or_else(|| choose(format!("the plan has no tag `{}`", text::headline(asked))))?,
        (None, Some(usual), _) => usual,
        (None, None, []) => &tags[0],
        (None, None, [only]) => *only,
        (None, None, _) => return Err(choose("several of the plan's tags have work left".into())),
    };
    let other_tags = with_work.iter().filter(|other| other.0 != *tag).map(|other| other.0.into());
    let plan = outline(tasks).into_plan(Format::TaskMaster, file)?;
    Ok(Plan { tag: Some((*tag).to_owned()), other_tags: other_tags.collect(), ..plan })
}

/// What `task-master use-tag` last chose. It is kept one folder above `.taskmaster/tasks/tasks.json`.
fn current_tag(file: &Path) -> Option<String> {
    let state = std::fs::read(file.parent()?.join("../state.json")).ok()?;
    Some(Node::from_json(&text::decode(&state)).ok()?.text(&["currenttag"]))
}

fn subtasks(task: &Node) -> impl Iterator<Item = &Node> {
    task.all(&["subtasks"]).flat_map(Node::items)
}

/// "3.1" for subtask 1 of task 3.
fn full_id(task: &str, subtask: &str) -> String {
    if subtask.contains('.') { subtask.into() } else { format!("{task}.{subtask}") }
}

fn outline(tasks: &[Node]) -> Outline {
    // The task that must be done for each subtask to be; none for a finished one.
    let mut owners: HashMap<String, Option<String>> = HashMap::new();
    for task in tasks {
        let id = task.text(fields::ID);
        for subtask in subtasks(task) {
            let is_open = fields::omission(subtask) != Some(Omission::Finished);
            owners.insert(full_id(&id, &subtask.text(fields::ID)), is_open.then(|| id.clone()));
        }
    }
    let ids: HashSet<String> = tasks.iter().map(|task| task.text(fields::ID)).collect();
    let mut outline = Outline::default();
    for task in tasks {
        let id = task.text(fields::ID);
        let mut item = Item::new(id.clone(), fields::draft(task, &["description", "details"]));
        item.draft.priority = fields::priority(&task.text(&["priority"]));
        item.role = fields::omission(task).map_or(Role::Task, Role::LeftOut);
        item.is_marked_blocked = fields::is_marked_blocked(task);
        let mut after: Vec<String> = task.all(fields::AFTER).flat_map(Node::texts).collect();
        let is_open = item.role == Role::Task;
        for subtask in subtasks(task).filter(|_| is_open) {
            let key = full_id(&id, &subtask.text(fields::ID));
            if let Some(reason) = fields::omission(subtask) {
                outline.left_out.push(LeftOut { key, title: subtask.text(fields::TITLE), reason });
                continue;
            }
            // A bare number is a sibling if there is one, and otherwise a task.
            let needs = subtask.all(fields::AFTER).flat_map(Node::texts).map(|name| {
                Some(full_id(&id, &name)).filter(|full| owners.contains_key(full)).unwrap_or(name)
            });
            let needs: Vec<String> =
                needs.filter(|name| owners.contains_key(name) || ids.contains(name)).collect();
            add_subtask(&mut item, &key, subtask, &needs);
            after.extend(needs);
        }
        let owner = |name: String| match owners.get(&name) {
            Some(owner) if !ids.contains(&name) => owner.clone(),
            _ => Some(name),
        };
        item.draft.after = after.into_iter().filter_map(owner).collect();
        outline.items.push(item);
    }
    outline
}

fn add_subtask(task: &mut Item, key: &str, subtask: &Node, needs: &[String]) {
    let draft = fields::draft(subtask, &["description", "details"]);
    let title = if let Node::Text(title) = subtask { title } else { &draft.title };
    let order = match needs {
        [] => String::new(),
        needs => format!(" (after {})", needs.join(", ")),
    };
    task.describe(&format!("Subtask {key}{order}: {title}"));
    task.describe(&draft.description.unwrap_or_default());
    task.draft.criteria.push(format!("{key} {title}"));
    task.draft.criteria.extend(draft.criteria.iter().map(|test| format!("{key}: {test}")));
}
