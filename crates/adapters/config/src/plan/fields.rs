//! The fields that other tools' plans have in common, under the names that they give them.

use donegate_domain::task::{Draft, Priority};

use super::Omission;
use super::node::Node;

pub const ID: &[&str] = &["id", "key"];
pub const TITLE: &[&str] = &["title", "name"];
pub const AFTER: &[&str] = &["dependencies", "dependson", "blockedby", "after", "needs"];
pub const CRITERIA: &[&str] = &["acceptancecriteria", "acceptance", "criteria", "teststrategy"];

/// An item's title and criteria, with the fields named in `words` as its description.
pub fn draft(item: &Node, words: &[&str]) -> Draft {
    let words: Vec<String> = item.all(words).map(Node::flat).collect();
    Draft {
        title: item.text(TITLE),
        description: Some(words.join("\n\n")),
        criteria: item.all(CRITERIA).flat_map(criteria).collect(),
        ..Draft::default()
    }
}

/// A list, or one text. A text that is a bulleted list is cut at its outermost bullets.
pub fn criteria(value: &Node) -> Vec<String> {
    let Node::Text(text) = value else { return value.texts() };
    let mut criteria: Vec<String> = Vec::new();
    for line in text.trim().lines().filter(|line| !line.trim().is_empty()) {
        let bullet = ["- [ ] ", "- ", "* "].iter().find_map(|bullet| line.strip_prefix(bullet));
        match (bullet, criteria.last_mut()) {
            (Some(criterion), _) => criteria.push(criterion.into()),
            (None, Some(last)) => last.extend(["\n", line]),
            (None, None) => return value.texts(),
        }
    }
    criteria.retain(|criterion| !criterion.trim().is_empty());
    criteria
}

/// A word, or a rank from 0, the most urgent.
pub fn priority(value: &str) -> Priority {
    match value.to_lowercase().trim_start_matches('p').trim_end_matches(".0") {
        "critical" | "urgent" | "0" => Priority::Critical,
        "high" | "1" => Priority::High,
        "low" | "3" | "4" => Priority::Low,
        _ => Priority::Normal,
    }
}

/// Why an item's status keeps it from being worked on. An unknown status does not.
pub fn omission(item: &Node) -> Option<Omission> {
    match item.word(&["status"]).as_str() {
        // task-master's `review` is work that is complete.
        "done" | "complete" | "completed" | "closed" | "review" | "cancelled" | "canceled"
        | "tombstone" => Some(Omission::Finished),
        "deferred" => Some(Omission::Postponed),
        "pinned" => Some(Omission::NotWork),
        _ => None,
    }
}

pub fn is_marked_blocked(item: &Node) -> bool {
    item.word(&["status"]) == "blocked"
}
