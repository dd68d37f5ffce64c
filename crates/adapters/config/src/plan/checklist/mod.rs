//! A Markdown checklist, as spec-kit and Kiro write it, or as a person does.

mod lines;
mod stages;

use std::collections::{HashMap, HashSet};

use donegate_domain::task::plan::MAX_TASKS;
use donegate_domain::task::{Draft, Priority};
use donegate_domain::{Error, Result};
use lines::{Checkbox, Line, Pattern, pattern, split_key};

use super::node::Node;
use super::outline::{Item, Outline, Role, too_many};
use super::{FORMATS, Omission, fields};

/// spec-kit's `[P]` and `[US1]`, and the `(P)` of Kiro's imitators.
static MARKS: Pattern =
    Pattern::new(|| pattern(r"(?i)^(?:[*`]*(?:\[P\]|\(P\)|\[US[0-9]+\])[*`:]*[ \t]*)+"));
static STORY_TEST: Pattern =
    Pattern::new(|| pattern(r"(?i)^\*\*Independent Test[a-z ]*:?\*\*:?[ \t]*(.*)"));
static STORY_PRIORITY: Pattern = Pattern::new(|| pattern(r"(?i)(?:\(|priority: *)P([0-9])\)"));
/// In Kiro, a pause to run the tests. It changes nothing, and the gate runs them after every task.
static CHECKPOINT: Pattern =
    Pattern::new(|| pattern(r"(?i)^\**(?:final )?checkpoint\**(?:$|:| +[-–—] )"));

pub fn read(text: &str) -> Result<Outline> {
    let mut reader = Reader::default();
    // Text that was copied from a web page has no-break spaces.
    let text = text.replace('\u{A0}', " ");
    for (indent, line) in lines::read(&text)? {
        reader.take(indent, line);
        if reader.items.len() > MAX_TASKS {
            return Err(too_many("items", MAX_TASKS));
        }
    }
    if reader.steps.is_empty() {
        return Err(
            Error::usage("the plan is not JSON or TOML, and has no checklist").next(FORMATS)
        );
    }
    reader.finish_heading_task();
    reader.leave_out_other_lists();
    stages::assign(&mut reader.items, &reader.steps, reader.waves.as_ref());
    Ok(Outline { items: reader.items, ..Outline::default() })
}

/// An item that is not a mere heading.
struct Step {
    index: usize,
    /// Steps with no heading or label between them have the same one.
    block: usize,
    is_parallel: bool,
}

#[derive(Default)]
struct Reader {
    items: Vec<Item>,
    steps: Vec<Step>,
    block: usize,
    /// The level and item of each heading that the line is under.
    headings: Vec<(usize, usize)>,
    /// The indentation and item of each step that the line is under.
    open: Vec<(usize, usize)>,
    /// The latest step with each key.
    keys: HashMap<String, usize>,
    /// The indentation and item of the criterion that a deeper line continues.
    criterion: Option<(usize, usize)>,
    heading_task: Option<HeadingTask>,
    /// Whether the bullets that follow are a story's test.
    is_in_story_test: bool,
    waves: Option<Node>,
}

/// A task written as `### T001 Title`, whose boxes are its criteria.
struct HeadingTask {
    level: usize,
    index: usize,
    ticked: usize,
    unticked: usize,
}

impl Reader {
    fn take(&mut self, indent: usize, line: Line) {
        match line {
            Line::Heading { level, text } => self.heading(level, text),
            Line::Checkbox(checkbox) => self.checkbox(indent, checkbox),
            Line::Bullet(text) => self.bullet(indent, text),
            Line::Text(text) => self.text(indent, text),
            Line::Rule => self.open.clear(),
            Line::Code(code) => match (Node::from_json(&code), self.owner(usize::MAX)) {
                (Ok(graph), _) if graph.has(&["waves"]) => self.waves = Some(graph),
                (_, Some(owner)) => self.items[owner].describe(&format!("```\n{code}\n```")),
                _ => {}
            },
        }
    }

    /// The step that a line with this indentation belongs to.
    fn owner(&self, indent: usize) -> Option<usize> {
        let outer = self.open.partition_point(|(outer, _)| *outer < indent);
        let step = self.open[..outer].last().map(|(_, index)| *index);
        step.or(self.heading_task.as_ref().map(|task| task.index))
    }

    fn section(&self) -> Option<usize> {
        self.headings.last().map(|(_, index)| *index)
    }

    fn heading(&mut self, level: usize, text: &str) {
        self.open.clear();
        self.criterion = None;
        self.is_in_story_test = false;
        if let Some(task) = self.heading_task.as_ref().filter(|task| level > task.level) {
            return self.items[task.index].describe(text);
        }
        self.finish_heading_task();
        self.headings.retain(|(outer, _)| *outer < level);
        let checkbox = Checkbox::at_start_of(text).unwrap_or(Checkbox {
            is_ticked: text.contains('✅'),
            is_optional: false,
            text: text.trim_start_matches(['✅', ' ']),
        });
        if split_key(checkbox.text).is_some_and(|(key, _)| key.starts_with(['T', 't'])) {
            let index = self.step(None, checkbox);
            self.heading_task = Some(HeadingTask { level, index, ticked: 0, unticked: 0 });
            return;
        }
        let priority = STORY_PRIORITY.captures(text).map(|parts| fields::priority(&parts[1]));
        let mut item = self.child_of(self.section(), "", text);
        item.role = Role::Group;
        item.draft.priority = priority.unwrap_or(item.draft.priority);
        self.headings.push((level, self.items.len()));
        self.items.push(item);
        self.block += 1;
    }

    fn finish_heading_task(&mut self) {
        if let Some(HeadingTask { index, ticked: 1.., unticked: 0, .. }) = self.heading_task.take()
            && self.items[index].role == Role::Task
        {
            self.items[index].role = Role::LeftOut(Omission::Finished);
        }
    }

    fn child_of(&self, parent: Option<usize>, key: &str, title: &str) -> Item {
        let priority = parent.map(|parent| self.items[parent].draft.priority).unwrap_or_default();
        let draft = Draft { title: title.into(), priority, ..Draft::default() };
        Item { parent, ..Item::new(key.into(), draft) }
    }

    fn checkbox(&mut self, indent: usize, checkbox: Checkbox) {
        self.criterion = None;
        self.is_in_story_test = false;
        let owner = self.owner(indent);
        let Some(owner) = owner.filter(|_| split_key(checkbox.text).is_none()) else {
            let index = self.step(owner, checkbox);
            self.open.truncate(self.open.partition_point(|(outer, _)| *outer < indent));
            return self.open.push((indent, index));
        };
        if let Some(task) = self.heading_task.as_mut().filter(|task| task.index == owner) {
            *if checkbox.is_ticked { &mut task.ticked } else { &mut task.unticked } += 1;
        }
        if checkbox.is_ticked {
            self.items[owner].describe(&format!("Done already: {}", checkbox.text));
        } else {
            self.add_criterion(indent, owner, checkbox.text);
        }
    }

    /// Adds a step. `owner` is the one that it is written under.
    fn step(&mut self, owner: Option<usize>, checkbox: Checkbox) -> usize {
        let (key, text) = split_key(checkbox.text).unwrap_or(("", checkbox.text));
        let marks = MARKS.find(text).map_or("", |marks| marks.as_str());
        let title = Some(&text[marks.len()..]).filter(|title| !title.is_empty()).unwrap_or(key);
        // Kiro does not always indent 2.1 under 2.
        let numbered = key.rsplit_once('.').and_then(|(up, _)| self.keys.get(&up.to_lowercase()));
        let owner = owner.or(numbered.copied());
        let mut item = self.child_of(owner.or(self.section()), key, title);
        if let Some(owner) = owner.map(|owner| &mut self.items[owner]) {
            if !owner.is_unfinished() {
                owner.draft.criteria.clear();
            }
            owner.role = Role::Group;
            item.is_aside = owner.is_aside;
        }
        if checkbox.is_optional {
            item.is_aside = true;
            item.draft.priority = Priority::Low;
        }
        if checkbox.is_ticked {
            item.role = Role::LeftOut(Omission::Finished);
        } else if CHECKPOINT.is_match(title) {
            item.role = Role::LeftOut(Omission::NotWork);
        }
        let index = self.items.len();
        let is_parallel =
            marks.contains(['P', 'p']) || title.ends_with("[P]") || title.ends_with("(P)");
        self.steps.push(Step { index, block: self.block, is_parallel });
        self.keys.insert(key.to_lowercase(), index);
        self.items.push(item);
        index
    }

    fn add_criterion(&mut self, indent: usize, owner: usize, text: &str) {
        self.items[owner].draft.criteria.push(text.into());
        self.criterion = Some((indent, owner));
    }

    /// Adds a deeper line to the criterion above it, if there is one.
    fn continue_criterion(&mut self, indent: usize, line: [&str; 2]) -> bool {
        self.criterion = self.criterion.filter(|(outer, _)| *outer < indent);
        let criteria = self.criterion.map(|(_, owner)| &mut self.items[owner].draft.criteria);
        criteria.and_then(|criteria| criteria.last_mut()).map(|last| last.extend(line)).is_some()
    }

    fn bullet(&mut self, indent: usize, text: &str) {
        if self.continue_criterion(indent, ["\n- ", text]) {
            return;
        }
        // Such as `_Requirements: 1.2_`, which says where to look and not what must hold.
        let is_reference = text.starts_with(['_', '*']) && text.ends_with(['_', '*'])
            || stages::is_dependency_note(text);
        match (self.owner(indent), self.section().filter(|_| self.is_in_story_test)) {
            (Some(owner), _) if !is_reference => self.add_criterion(indent, owner, text),
            (None, Some(section)) => self.add_criterion(indent, section, text),
            _ => self.text(indent, text),
        }
    }

    fn text(&mut self, indent: usize, text: &str) {
        if self.continue_criterion(indent, [" ", text]) {
            return;
        }
        if let Some(owner) = self.owner(indent) {
            return self.items[owner].describe(text);
        }
        self.block += 1;
        let story_test = STORY_TEST.captures(text).map(|parts| parts.extract::<1>().1[0]);
        self.is_in_story_test = story_test.is_some();
        if CHECKPOINT.is_match(text) {
            return self.open.clear();
        }
        match (story_test, self.owner(usize::MAX), self.section()) {
            (Some(""), ..) => {}
            (Some(test), _, Some(section)) => self.add_criterion(indent, section, test),
            (None, Some(step), _) => self.items[step].describe(text),
            // A phase's labelled lines, such as its goal, are context for its tasks.
            (None, None, Some(section)) if text.starts_with("**") => {
                self.items[section].describe(text);
            }
            _ => {}
        }
    }

    /// A numbered plan often has a section of other boxes, such as a checklist for the plan itself.
    fn leave_out_other_lists(&mut self) {
        let is_numbered = |step: &&Step| !self.items[step.index].key.is_empty();
        let numbered: Vec<&Step> = self.steps.iter().filter(is_numbered).collect();
        let starts_numbered = self.steps.first().is_some_and(|step| is_numbered(&step));
        if !starts_numbered && numbered.len() * 2 < self.steps.len() {
            return;
        }
        let sections: HashSet<Option<usize>> =
            numbered.iter().map(|step| self.items[step.index].parent).collect();
        for step in &self.steps {
            let item = &mut self.items[step.index];
            if item.role == Role::Task && !sections.contains(&item.parent) {
                item.role = Role::LeftOut(Omission::NotWork);
            }
        }
    }
}
