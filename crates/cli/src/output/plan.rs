//! How a plan was read.

use std::collections::BTreeMap;
use std::fmt::Write;

use donegate_config::{Format, LeftOut, Omission};
use donegate_domain::text;
use donegate_services::Previewed;
use serde::Serialize;

use super::style;

const SHOWN_NAMES: usize = 8;

/// What `task import --dry-run` prints.
#[derive(Serialize)]
pub struct Reading {
    pub format: Format,
    pub tag: Option<String>,
    pub other_tags: Vec<String>,
    pub tasks: Vec<Previewed>,
    pub left_out: Vec<LeftOut>,
}

impl Reading {
    pub fn screen(&self) -> String {
        let format = match self.format {
            Format::Donegate => "a list of tasks",
            Format::TaskMaster => "task-master's tasks.json",
            Format::Beads => "beads' issues",
            Format::Ralph => "Ralph's prd.json",
            Format::Checklist => "a checklist",
        };
        let tag = self.tag.as_ref().map(|tag| format!(", tag {}", text::headline(tag)));
        let count = text::count(self.tasks.len(), "task");
        let mut screen = format!("Read as {format}{}: {count}\n\n", tag.unwrap_or_default());
        for task in &self.tasks {
            let key = task.key.as_deref().unwrap_or("-");
            let _ = writeln!(screen, "{key}  {}", task.title);
            let order = match task.after.as_slice() {
                [] => "can start at once".into(),
                after => format!("after {}", text::list(after, SHOWN_NAMES)),
            };
            let _ = writeln!(screen, "    {} priority, {order}", task.priority);
            for criterion in &task.criteria {
                let _ = writeln!(screen, "    - {}", text::headline(criterion));
            }
        }
        for note in self.notes() {
            let _ = write!(screen, "\n{note}");
        }
        style::plain(&format!("{screen}\nNothing was stored. Leave out --dry-run to import it."))
    }

    /// What the file holds besides the tasks, a line for each reason.
    pub fn notes(&self) -> Vec<String> {
        let mut keys: BTreeMap<Omission, Vec<String>> = BTreeMap::new();
        for item in &self.left_out {
            keys.entry(item.reason).or_default().push(match item.key.starts_with('#') {
                true => format!("\"{}\"", text::headline(&item.title)),
                false => text::headline(&item.key),
            });
        }
        let notes = keys.iter().map(|(reason, keys)| {
            let reason = match reason {
                Omission::Finished => "finished",
                Omission::Postponed => "postponed, or blocked from outside the plan",
                Omission::WaitsForPostponed => "waiting for what is postponed",
                Omission::Group => "groups, whose parts are the tasks",
                Omission::NotWork => "notes or checkpoints",
            };
            format!("Left out as {reason}: {}", text::list(keys, SHOWN_NAMES))
        });
        let tags = Some(&self.other_tags).filter(|tags| !tags.is_empty()).map(|tags| {
            format!("Other tags have work left, for `--tag`: {}", text::list(tags, SHOWN_NAMES))
        });
        notes.chain(tags).collect()
    }
}
