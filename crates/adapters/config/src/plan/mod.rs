//! Reads a plan of tasks: donegate's own, or the one that another tool keeps. The content says which.

mod beads;
mod checklist;
mod fields;
mod node;
mod order;
mod outline;
mod own;
mod ralph;
mod task_master;
#[cfg(test)]
mod tests;

use std::path::Path;

use donegate_domain::task::plan::Entry;
use donegate_domain::{Error, Result};
use node::{Node, Syntax};
use serde::Serialize;

const FORMATS: &str = "import task-master's tasks.json, beads' issues.jsonl, Ralph's prd.json, a Markdown \
                       checklist (`- [ ] …`), or a list of tasks: [[task]] in TOML, \"tasks\" in JSON";

/// A plan as it was read.
#[derive(Debug, PartialEq, Eq)]
pub struct Plan {
    pub format: Format,
    /// The tag that was read, in task-master's file.
    pub tag: Option<String>,
    /// The file's other tags that have work left.
    pub other_tags: Vec<String>,
    pub entries: Vec<Entry>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Donegate,
    TaskMaster,
    Beads,
    Ralph,
    Checklist,
}

/// An item of the file that becomes no task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    pub key: String,
    pub title: String,
    pub reason: Omission,
}

/// Why an item becomes no task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// Done or cancelled. What depended on it can start.
    Finished,
    /// Put off, or waiting for something outside the plan.
    Postponed,
    WaitsForPostponed,
    /// Its parts are the tasks.
    Group,
    /// A note, a message or a checkpoint.
    NotWork,
}

/// `file` is where the text came from, and `tag` picks one of task-master's lists.
pub fn read_plan(text: &str, file: Option<&Path>, tag: Option<&str>) -> Result<Plan> {
    let text = node::strip_code_fence(text);
    let plan = match Syntax::of(text) {
        Syntax::Prose => checklist::read(text)?.into_plan(Format::Checklist, file)?,
        Syntax::Toml => own::read(Node::from_toml(text)?)?,
        Syntax::Json => read_json(Node::from_json(text)?, file, tag)?,
        Syntax::JsonLines => read_json(Node::from_json_lines(text)?, file, tag)?,
    };
    if tag.is_some() && plan.tag.is_none() {
        return Err(Error::usage("this plan has no tags").next("leave out `--tag`"));
    }
    Ok(plan)
}

fn read_json(plan: Node, file: Option<&Path>, tag: Option<&str>) -> Result<Plan> {
    if let Some(stories) = ralph::stories(&plan) {
        ralph::read(&stories).into_plan(Format::Ralph, file)
    } else if let Some(records) = beads::records(&plan) {
        beads::read(records).into_plan(Format::Beads, file)
    } else if let Some(tags) = task_master::tags(&plan) {
        task_master::read(&tags, file, tag)
    } else {
        own::read(plan)
    }
}

impl Plan {
    fn new(format: Format, entries: Vec<Entry>, left_out: Vec<LeftOut>) -> Self {
        Self { format, tag: None, other_tags: Vec::new(), entries, left_out }
    }
}
