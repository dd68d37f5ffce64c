//! The gate's hooks in a host's settings file. Edits leave the rest of the text as it was.

use std::time::Duration;

use donegate_domain::{Error, Result, text};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use crate::host::Setup;
use crate::line::{self, OwnCopy};

const MAX_BYTES: usize = 4 << 20;

pub(crate) struct Settings {
    host: &'static Setup,
    file: String,
    root: CstRootNode,
}

/// One of the gate's hooks, as the file has it.
pub(crate) struct Entry {
    /// The positions of its group, and of it in the group.
    pub place: (usize, usize),
    pub matcher: Option<String>,
    pub handler: Value,
    pub timeout: Duration,
    node: CstObject,
    group: CstObject,
}

impl Entry {
    pub fn line(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }
}

/// The tools that none of these after-tool hooks is run for. A matcher is read as a list of names.
pub(crate) fn unmatched_tools(host: &'static Setup, entries: &[Entry]) -> Vec<&'static str> {
    let is_matched = |tool: &str| {
        let mut names =
            entries.iter().flat_map(|entry| entry.matcher.as_deref().unwrap_or("").split('|'));
        names.any(|name| ["", "*", ".*", tool].contains(&name))
    };
    host.after_tool.1.iter().copied().filter(|tool| !is_matched(tool)).collect()
}

fn object(fields: impl IntoIterator<Item = (&'static str, CstInputValue)>) -> CstInputValue {
    CstInputValue::Object(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

impl Settings {
    /// As strict as the host, which would otherwise ignore the file and with it the gate.
    pub fn parse(host: &'static Setup, file: &str, bytes: &[u8]) -> Result<Self> {
        Self::read(host, file, bytes, host.reads_comments)
    }

    /// The value in a further file of the host's, which may have comments. Null if it cannot be read.
    pub fn value_of(host: &'static Setup, bytes: &[u8]) -> Value {
        Self::read(host, "", bytes, true).map(|settings| settings.value()).unwrap_or_default()
    }

    fn read(host: &'static Setup, file: &str, bytes: &[u8], allow_comments: bool) -> Result<Self> {
        let options = ParseOptions {
            allow_comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        };
        let text = text::decode(bytes);
        if bytes.len() > MAX_BYTES || text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(unusable(file, "it is not UTF-8 text of at most 4 MiB"));
        }
        let text = if text.trim().is_empty() { host.blank_settings } else { &text };
        let root = CstRootNode::parse(text, &options).map_err(|error| unusable(file, error))?;
        Ok(Self { host, file: file.into(), root })
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        self.root.to_string()
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    pub fn entries(&self, event: &str) -> Vec<Entry> {
        let groups = self.hooks().and_then(|hooks| hooks.array_value(event));
        let mut entries = Vec::new();
        for (group_index, group) in groups.iter().flat_map(|groups| groups.elements()).enumerate() {
            let Some(group) = group.as_object() else { continue };
            let handlers = group.array_value("hooks").map(|handlers| handlers.elements());
            for (index, node) in handlers.into_iter().flatten().enumerate() {
                entries.extend(
                    node.as_object()
                        .and_then(|node| self.entry((group_index, index), &group, node)),
                );
            }
        }
        entries
    }

    /// Whether the event has a hook that is not the gate's.
    pub fn has_other_hooks(&self, event: &str) -> bool {
        let settings = self.value();
        let groups = settings["hooks"][event].as_array().into_iter().flatten();
        groups.filter_map(|group| group["hooks"].as_array()).flatten().count()
            > self.entries(event).len()
    }

    fn entry(&self, place: (usize, usize), group: &CstObject, node: CstObject) -> Option<Entry> {
        let handler = node.to_serde_value()?;
        let command = handler["command"].as_str()?.replace(['"', '\''], "").replace(".exe", "");
        let timeout =
            handler["timeout"].as_f64().and_then(|number| self.host.timeout_unit.read(number));
        command.contains("donegate hook ").then(|| Entry {
            place,
            matcher: group
                .to_serde_value()
                .and_then(|group| group["matcher"].as_str().map(str::to_owned)),
            timeout: timeout.unwrap_or(self.host.default_timeout),
            handler,
            node,
            group: group.clone(),
        })
    }

    /// Adds the hooks that are missing, with `timeout`, gives it to those that have less than `needed`, and renews older ones.
    pub fn add_hooks(
        &self,
        needed: Duration,
        timeout: Duration,
        own: Option<OwnCopy>,
    ) -> Result<()> {
        let misshapen = |part: &str| {
            unusable(
                &self.file,
                format!("{part} is not of the type that {} expects", self.host.title),
            )
        };
        let top = self.root.object_value_or_create().ok_or_else(|| misshapen("its top level"))?;
        if top
            .properties()
            .iter()
            .filter(|field| field.decoded_name().as_deref() == Some("hooks"))
            .count()
            > 1
        {
            return Err(unusable(&self.file, "it has `hooks` twice"));
        }
        let hooks = top.object_value_or_create("hooks").ok_or_else(|| misshapen("`hooks`"))?;
        let units = || CstInputValue::Number(self.host.timeout_unit.write(timeout));
        let text = |text: &str| CstInputValue::String(text.into());
        for event in self.host.all_events() {
            let entries = self.entries(event);
            for short in entries.iter().filter(|entry| entry.timeout < needed) {
                match short.node.get("timeout") {
                    Some(field) => field.set_value(units()),
                    None => drop(short.node.append("timeout", units())),
                }
            }
            for entry in &entries {
                let line = line::renewed(self.host, event, entry.line(), own);
                if let Some((field, line)) = entry.node.get("command").zip(line) {
                    field.set_value(CstInputValue::String(line));
                }
            }
            let matcher = (event == self.host.after_tool.0)
                .then(|| unmatched_tools(self.host, &entries).join("|"));
            if matcher.as_ref().map_or(entries.is_empty(), |tools| !tools.is_empty()) {
                let command = text(&line::line(self.host, event, own));
                let label = (self.host.label)(event).map(|(key, label)| (key, text(label)));
                let handler =
                    [("type", text("command")), ("command", command), ("timeout", units())];
                let handler = object(handler.into_iter().chain(label));
                let matcher = matcher.map(|matcher| ("matcher", text(&matcher)));
                let groups = hooks
                    .array_value_or_create(event)
                    .ok_or_else(|| misshapen(&format!("`hooks.{event}`")))?;
                groups.append(object(
                    matcher.into_iter().chain([("hooks", CstInputValue::Array(vec![handler]))]),
                ));
            }
            self.entries(event).iter().for_each(|entry| self.ask_for_variables(entry));
        }
        Ok(())
    }

    /// The host fills these in from its own environment.
    fn ask_for_variables(&self, entry: &Entry) {
        for name in self.host.withheld_variables {
            let variables = entry.node.object_value_or_create("env");
            if let Some(variables) = variables.filter(|variables| variables.get(name).is_none()) {
                variables.append(name, CstInputValue::String(format!("${{{name}:-}}")));
            }
        }
    }

    /// Takes out the gate's hooks, and whatever only they filled.
    pub fn remove_hooks(&self) {
        let Some(hooks) = self.hooks() else { return };
        let mut has_removed = false;
        for field in hooks.properties() {
            let entries = self.entries(&field.decoded_name().unwrap_or_default());
            if entries.is_empty() {
                continue;
            }
            for Entry { node, group, .. } in entries {
                node.remove();
                if group.array_value("hooks").is_some_and(|handlers| handlers.elements().is_empty())
                {
                    group.remove();
                }
            }
            if field.array_value().is_some_and(|groups| groups.elements().is_empty()) {
                field.remove();
            }
            has_removed = true;
        }
        if has_removed && hooks.properties().is_empty() {
            self.root
                .object_value()
                .and_then(|top| top.get("hooks"))
                .into_iter()
                .for_each(|field| field.remove());
        }
    }
}

fn unusable(file: &str, why: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot use {file}, and it is left as it is: {why}"))
        .next("correct the file, then run `donegate init`")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::setup_named;

    const HOUR: Duration = Duration::from_secs(3_600);

    fn edited(host: &'static Setup, text: &str, edit: impl Fn(&Settings)) -> String {
        let settings = Settings::parse(host, "settings.json", text.as_bytes()).unwrap();
        edit(&settings);
        settings.text()
    }

    #[test]
    fn adding_twice_is_adding_once_and_removing_restores_the_text() {
        let theirs = "{\n    \"hooks\": {\n        \"AfterAgent\": [\n            {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n        ]\n    }\n}";
        for text in ["{\r\n\t// Mine.\r\n\t\"z\": 1.0e2,\r\n\t\"a\": \"\\u00e9\"\r\n}\r\n", theirs]
        {
            let add = |text| {
                edited(setup_named("gemini").unwrap(), text, |settings| {
                    settings.add_hooks(HOUR, HOUR, None).unwrap()
                })
            };
            let added = add(text);
            assert!(added.contains("donegate hook gemini") && added.contains("3600000"));
            assert_eq!(added.contains('\r'), text.contains('\r'));
            assert_eq!(add(&added), added);
            assert_eq!(
                edited(setup_named("gemini").unwrap(), &added, Settings::remove_hooks),
                text
            );
        }
    }

    #[test]
    fn a_file_that_the_host_would_not_read_is_refused() {
        let deep = "[".repeat(100_000);
        for text in [
            "{",
            "[]",
            "{\"a\": 1,}",
            "{} // no",
            "{\"hooks\": []}",
            "{\"hooks\": {\"Stop\": {}}}",
            "{\"hooks\": {}, \"hooks\": {}}",
            &deep,
        ] {
            let settings =
                Settings::parse(setup_named("codex").unwrap(), "hooks.json", text.as_bytes());
            assert!(
                settings.and_then(|settings| settings.add_hooks(HOUR, HOUR, None)).is_err(),
                "{text:.40}"
            );
        }
    }
}
