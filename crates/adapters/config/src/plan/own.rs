//! donegate's own plan: forgiving about its shape, and strict about anything that would be lost.

use donegate_domain::task::plan::{Entry, MAX_TASKS};
use donegate_domain::{Error, Result, text};

use super::node::{Node, normalized};
use super::{FORMATS, Format, Plan};

/// What a plan may say of itself. It is not stored.
const METADATA_FIELDS: &[&str] = &["schema", "name", "title", "description", "version"];
const FIELDS: &str = "key, title, description, criteria, after, priority, behaviors, scenarios, platforms, \
                      hardware, live_environment";

type Setter = fn(&mut Entry, Node) -> Result<()>;

/// Each field's names, as `normalized` gives them.
const SETTERS: &[(&[&str], Setter)] = &[
    (&["key", "id"], |entry, value| as_text(value).map(|key| entry.key = Some(key))),
    (&["title", "name"], |entry, value| as_text(value).map(|title| entry.draft.title = title)),
    (&["description"], |entry, value| {
        as_text(value).map(|more| entry.draft.description = Some(more))
    }),
    (&["criteria", "criterion", "acceptancecriteria"], |entry, value| {
        as_list(value).map(|all| entry.draft.criteria = all)
    }),
    (&["after", "dependson", "dependencies", "deps", "needs"], |entry, value| {
        as_list(value).map(|all| entry.draft.after = all)
    }),
    (&["priority"], |entry, value| {
        let word = as_text(value)?.to_lowercase().replace("medium", "normal");
        word.parse().map(|priority| entry.draft.priority = priority)
    }),
    (&["behaviors", "behaviours"], |entry, value| {
        as_number(value).map(|n| entry.draft.declared.behaviors = n)
    }),
    (&["scenarios"], |entry, value| as_number(value).map(|n| entry.draft.declared.scenarios = n)),
    (&["platforms"], |entry, value| as_number(value).map(|n| entry.draft.declared.platforms = n)),
    (&["hardware"], |entry, value| as_bool(value).map(|is| entry.draft.declared.hardware = is)),
    (&["liveenvironment"], |entry, value| {
        as_bool(value).map(|is| entry.draft.declared.live_environment = is)
    }),
];

/// The entries of a JSON or TOML plan, in the order written, up to one more than a plan may have.
pub fn read(plan: Node) -> Result<Plan> {
    let items: Vec<(Option<String>, Node)> = match task_list(plan)? {
        Node::List(items) => items.into_iter().map(|item| (None, item)).collect(),
        // A lone `[task]`, as against tables named by their keys.
        Node::Table(fields)
            if fields.iter().any(|(name, value)| {
                normalized(name) == "title" && matches!(value, Node::Text(_))
            }) =>
        {
            vec![(None, Node::Table(fields))]
        }
        Node::Table(fields) => fields.into_iter().map(|(key, item)| (Some(key), item)).collect(),
        Node::Null | Node::Text(_) => Vec::new(),
    };
    let entries = items.into_iter().take(MAX_TASKS + 1).enumerate().map(|(index, (key, item))| {
        let mut entry = Entry { key, ..Entry::default() };
        read_entry(&mut entry, item).map_err(|error| entry.blame(index, error))?;
        Ok(entry)
    });
    Ok(Plan::new(Format::Donegate, entries.collect::<Result<_>>()?, Vec::new()))
}

fn task_list(plan: Node) -> Result<Node> {
    let Node::Table(fields) = plan else { return Ok(plan) };
    let mut list = None;
    for (name, value) in fields {
        let problem = match normalized(&name).as_str() {
            "tasks" | "task" if list.is_some() => "is a second list of tasks",
            "tasks" | "task" => {
                list = Some(value);
                continue;
            }
            about if METADATA_FIELDS.contains(&about) => continue,
            _ => "is no field of a plan",
        };
        return Err(Error::usage(format!("`{}` {problem}", text::headline(&name))).next(FORMATS));
    }
    Ok(list.unwrap_or(Node::Null))
}

/// Reads every field even after a fault, so that the fault can name the entry.
fn read_entry(entry: &mut Entry, item: Node) -> Result<()> {
    let fields = match item {
        Node::Table(fields) => fields,
        Node::Text(_) => vec![("title".into(), item)],
        Node::Null | Node::List(_) => {
            return Err(Error::usage("this is not a task").next("give it a `title`"));
        }
    };
    let mut is_set = [false; SETTERS.len()];
    let mut outcome = Ok(());
    for (name, value) in fields {
        let plain = normalized(&name);
        let set = match SETTERS.iter().position(|(names, _)| names.contains(&plain.as_str())) {
            None => Err(Error::usage("unknown field").next(format!("use: {FIELDS}"))),
            Some(_) if value.is_blank() => Ok(()),
            Some(field) if std::mem::replace(&mut is_set[field], true) => {
                Err(Error::usage("given twice, perhaps by another name").next("keep one of them"))
            }
            Some(field) => SETTERS[field].1(entry, value),
        };
        outcome = outcome.and(set.map_err(|error| Error {
            cause: format!("`{}`: {}", text::headline(&name), error.cause),
            ..error
        }));
    }
    outcome
}

fn as_text(value: Node) -> Result<String> {
    match value {
        Node::Text(text) => Ok(text.trim().replace("\r\n", "\n")),
        _ => {
            Err(Error::usage("expected text, not a list or table")
                .next("write each value as a string"))
        }
    }
}

fn as_list(value: Node) -> Result<Vec<String>> {
    match value {
        Node::List(items) => {
            items.into_iter().filter(|item| !item.is_blank()).map(as_text).collect()
        }
        value => Ok(vec![as_text(value)?]),
    }
}

fn as_number(value: Node) -> Result<u32> {
    as_text(value)?
        .parse()
        .map_err(|_| Error::usage("expected a whole number").next("write a count, such as 2"))
}

fn as_bool(value: Node) -> Result<bool> {
    as_text(value)?
        .to_lowercase()
        .parse()
        .map_err(|_| Error::usage("expected true or false").next("write one of those"))
}

#[cfg(test)]
mod tests {
    use donegate_domain::task::Priority;

    use super::*;

    fn read_plan(text: &str) -> Result<Vec<Entry>> {
        crate::read_plan(text, None, None).map(|plan| plan.entries)
    }

    #[test]
    fn every_shape_gives_the_same_plan() {
        let expected = read_plan(
            r#"[{"key": "z", "title": "First"},
                {"key": "2", "title": "Second", "after": ["z"], "criteria": ["It works"], "priority": "high"}]"#,
        );
        let second = &expected.as_ref().unwrap()[1].draft;
        assert_eq!(
            (second.priority, &*second.after[0], &*second.criteria[0]),
            (Priority::High, "z", "It works")
        );
        for plan in [
            r#"{"$schema": "x", "Tasks": [{"ID": "z", "name": " First ", "after": null},
                {"id": 2, "title": "Second", "dependsOn": "z", "acceptance_criteria": ["It works", ""], "priority": "HIGH"}]}"#,
            "# a plan\n[[task]]\nkey = 'z'\ntitle = 'First'\n[[task]]\nkey = 2\ntitle = 'Second'\n\
             depends_on = ['z']\ncriteria = 'It works'\npriority = 'High'",
            "[tasks.z]\ntitle = 'First'\n[tasks.2]\ntitle = 'Second'\nafter = 'z'\ncriterion = 'It works'\npriority = 'high'",
        ] {
            assert_eq!(read_plan(plan), expected, "{plan}");
        }
        assert_eq!(
            read_plan("```json\n// a note\n[{\"title\": \"Only\",},]\n```\n"),
            read_plan(r#"["Only"]"#)
        );
        assert_eq!(read_plan("[task]\ntitle = 'Only'"), read_plan(r#"["Only"]"#));
    }

    #[test]
    fn a_fault_names_its_entry_or_line() {
        let deep = format!("[{{\"title\": {}", "[".repeat(100_000));
        for (plan, cause) in [
            (r#"["A", {"afetr": ["A"], "key": "b"}]"#, "entry 2 (`b`): `afetr`: unknown field"),
            (
                r#"[{"title": "A", "after": ["x"], "after": []}]"#,
                "entry 1 (`A`): `after`: given twice",
            ),
            (r#"[{"title": "A", "priority": 1}]"#, "entry 1 (`A`): `priority`: `1` is not one of"),
            (r#"[{"title": "A", "criteria": [{"text": "x"}]}]"#, "`criteria`: expected text"),
            (r#"{"taks": []}"#, "`taks` is no field of a plan"),
            ("[[task]]\ntitle = 'A'\n[[tasks]]\ntitle = 'B'", "`tasks` is a second list"),
            ("[[task]]\ntitle = A", "at line 2"),
            ("```json\n[\"A\" \"B\"]\n```", "on line 2"),
            (&"[1,".repeat(2_000_000), "too many values"),
            (&deep, "nesting depth"),
            (&format!("task = {}", "[".repeat(100_000)), "not valid TOML"),
        ] {
            let error = read_plan(plan).unwrap_err();
            assert!(error.cause.contains(cause), "{error}");
        }
    }
}
