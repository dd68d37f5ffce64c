//! Ralph's prd.json. Its loop takes one story at a time, so `priority` is an order, lowest first.

use super::node::{Node, is_named};
use super::outline::{Item, Outline, Role};
use super::{Omission, fields};

const PROGRESS: &[&str] = &["priority", "passes", "status"];
const DESCRIPTION: &[&str] = &["description"];
/// What the variants without `acceptanceCriteria` have instead.
const STEPS: &[&str] = &["steps"];

/// The stories of every list that has them, whatever it is called.
pub fn stories(plan: &Node) -> Option<Vec<&Node>> {
    let lists = plan.fields().iter().map(|(name, list)| (name.as_str(), list)).chain([("", plan)]);
    let has_stories = |(name, list): &(&str, &Node)| {
        is_named(name, &["userstories"]) || list.items().iter().any(|story| story.has(&["passes"]))
    };
    let lists: Vec<&Node> = lists.filter(has_stories).map(|(_, list)| list).collect();
    (!lists.is_empty()).then(|| lists.into_iter().flat_map(Node::items).collect())
}

pub fn read(stories: &[&Node]) -> Outline {
    let rank = |story: &Node| {
        let word = story.word(&["priority"]);
        let number = word.trim_start_matches('p').parse::<f64>();
        // Words rank as P0 to P3 do, and a story with no priority comes last.
        match (number, word.is_empty()) {
            (Ok(number), _) => number,
            (_, true) => f64::INFINITY,
            _ => 3.0 - f64::from(fields::priority(&word) as u8),
        }
    };
    let mut ranked: Vec<(f64, Item)> = stories.iter().map(|it| (rank(it), item(it))).collect();
    ranked.sort_by(|(one, _), (other, _)| one.total_cmp(other));
    let mut items: Vec<Item> = ranked.into_iter().map(|(_, item)| item).collect();
    // A file that names dependencies was written for running side by side.
    if items.iter().all(|item| item.draft.after.is_empty()) {
        items.iter_mut().zip(0..).for_each(|(item, stage)| item.stage = Some(stage));
    }
    Outline { items, ..Outline::default() }
}

fn item(story: &Node) -> Item {
    let mut item = Item::new(story.text(fields::ID), fields::draft(story, DESCRIPTION));
    if item.draft.title.is_empty() {
        item.draft.title = item.draft.description.take().unwrap_or_default();
    }
    item.draft.criteria.extend(story.all(STEPS).flat_map(fields::criteria));
    item.draft.after = story.all(fields::AFTER).flat_map(Node::texts).collect();
    if story.word(&["priority"]).chars().all(char::is_alphabetic) {
        item.draft.priority = fields::priority(&story.word(&["priority"]));
    }
    // There is no schema, and people add fields for the agent to read.
    let known =
        [fields::ID, fields::TITLE, fields::AFTER, fields::CRITERIA, DESCRIPTION, STEPS, PROGRESS];
    for (name, value) in story.fields() {
        if !value.is_blank() && !known.iter().any(|names| is_named(name, names)) {
            item.describe(&format!("{name}: {}", value.flat()));
        }
    }
    if story.word(&["passes"]) == "true" || fields::omission(story) == Some(Omission::Finished) {
        item.role = Role::LeftOut(Omission::Finished);
    }
    item
}
