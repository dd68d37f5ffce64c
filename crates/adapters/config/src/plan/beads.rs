//! beads' issues.jsonl, read as `bd ready` reads it.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::node::Node;
use super::outline::{Item, Outline, Role};
use super::{Omission, fields};

const TYPE: &[&str] = &["issuetype"];

/// The lines of the file, or the list that `bd list --json` prints.
pub fn records(plan: &Node) -> Option<&[Node]> {
    let records = if plan.fields().is_empty() { plan.items() } else { std::slice::from_ref(plan) };
    let is_issue = |record: &Node| {
        let is_ranked = record.text(&["priority"]).parse::<u8>().is_ok();
        record.has(fields::TITLE) && (record.has(TYPE) || is_ranked && record.has(&["status"]))
    };
    records.iter().any(is_issue).then_some(records)
}

pub fn read(records: &[Node]) -> Outline {
    let time = |issue: &Node, field| issue.text(&[field]).parse::<Timestamp>().ok();
    // An export also holds memories.
    let is_issue = |record: &&Node| matches!(record.word(&["type"]).as_str(), "" | "issue");
    let mut issues: Vec<&Node> =
        records.iter().filter(|it| is_issue(it) || it.has(fields::TITLE)).collect();
    // A merge can leave two versions of an issue.
    let mut newest: HashMap<String, &Node> = HashMap::new();
    for &issue in &issues {
        let kept = newest.entry(issue.word(fields::ID)).or_insert(issue);
        if time(issue, "updatedat") >= time(kept, "updatedat") {
            *kept = issue;
        }
    }
    issues.retain(|it| !it.has(fields::ID) || std::ptr::eq(newest[&it.word(fields::ID)], *it));
    // The file is sorted by id, which is a hash. P3 and P4 are both `low`, so P4 goes last.
    issues.sort_by_cached_key(|it| (it.text(&["priority"]) == "4", time(it, "createdat")));

    let places: HashMap<String, usize> =
        issues.iter().map(|issue| issue.word(fields::ID)).zip(0..).collect();
    let now = Timestamp::now();
    let mut items = Vec::new();
    for issue in &issues {
        let mut item = item(issue, &places);
        if item.role == Role::Task && time(issue, "deferuntil") > Some(now) {
            item.role = Role::LeftOut(Omission::Postponed);
        }
        items.push(item);
    }
    let parents: HashSet<usize> = items.iter().filter_map(|item| item.parent).collect();
    for parent in parents {
        let is_epic = matches!(&*issues[parent].word(TYPE), "epic" | "milestone" | "molecule");
        if is_epic && items[parent].role == Role::Task {
            items[parent].role = Role::Group;
        }
    }
    Outline { items, ..Outline::default() }
}

fn item(issue: &Node, places: &HashMap<String, usize>) -> Item {
    let draft = fields::draft(issue, &["description", "design", "notes"]);
    let mut item = Item::new(issue.text(fields::ID), draft);
    item.draft.priority = fields::priority(&issue.text(&["priority"]));
    item.is_marked_blocked = fields::is_marked_blocked(issue);
    for comment in issue.all(&["comments"]).flat_map(Node::items) {
        item.describe(&format!("Comment: {}", comment.text(&["text"])));
    }
    let kind = issue.word(TYPE);
    let mut waits_outside = kind == "gate";
    for dependency in issue.all(&["dependencies"]).flat_map(Node::items) {
        let target = ["dependsonid", "id"].map(|name| dependency.word(&[name]));
        let target = target.into_iter().find(|id| !id.is_empty());
        let target = target.unwrap_or_else(|| dependency.flat().to_lowercase());
        match (dependency.word(&["type", "dependencytype"]).as_str(), places.get(&target)) {
            ("parent-child", Some(parent)) => item.parent = item.parent.or(Some(*parent)),
            ("blocks" | "waits-for" | "", Some(_)) => item.draft.after.push(target),
            // Any other issue that is not in the file was deleted, and blocks nothing.
            ("blocks", None) => waits_outside |= target.starts_with("external:"),
            // It is to be done only if the other fails.
            ("conditional-blocks", Some(_)) => waits_outside = true,
            _ => {}
        }
    }
    let is_note = matches!(kind.as_str(), "message" | "event")
        || ["pinned", "istemplate", "ephemeral"].iter().any(|flag| issue.word(&[flag]) == "true");
    let omission = fields::omission(issue)
        .or(is_note.then_some(Omission::NotWork))
        .or(waits_outside.then_some(Omission::Postponed));
    item.role = omission.map_or(Role::Task, Role::LeftOut);
    item
}
