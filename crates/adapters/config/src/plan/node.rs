//! JSON and TOML as one tree, which keeps the order of fields and any that are repeated.

use donegate_domain::{Error, Result};
use jsonc_parser::ast::Value as Json;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use toml::de::{DeTable, DeValue};

/// Bounds the number of values, and so the memory that parsing takes, before any is spent.
const MAX_PUNCTUATION: usize = 3_000_000;

pub enum Node {
    Null,
    /// Also a number or a truth value.
    Text(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
}

pub enum Syntax {
    Json,
    JsonLines,
    Toml,
    Prose,
}

impl Syntax {
    pub fn of(text: &str) -> Self {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        if is_json(text) {
            let is_record = |line: &str| line.starts_with('{') && line.ends_with('}');
            let has_records = lines.next().is_some_and(is_record) && lines.any(is_record);
            return if has_records { Self::JsonLines } else { Self::Json };
        }
        // A comment in TOML looks like a heading in Markdown, so the first other line decides.
        let is_name = |name: &str| {
            let name = name.trim();
            name.starts_with(['"', '\'']) && name.ends_with(['"', '\''])
                || name.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
        };
        let is_toml = |line: &str| {
            let code = line.split('#').next().unwrap_or_default().trim_end();
            code.starts_with('[') && code.ends_with(']')
                || code.split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
        };
        match lines.find(|line| !line.starts_with('#')).is_none_or(is_toml) {
            true => Self::Toml,
            false => Self::Prose,
        }
    }
}

fn unreadable(format: &str, detail: String) -> Error {
    Error::usage(format!("the plan is not valid {format}: {detail}")).next("correct it there")
}

fn check_size(text: &str) -> Result<()> {
    if text.bytes().filter(|byte| b",.[{=".contains(byte)).count() > MAX_PUNCTUATION {
        return Err(Error::usage("the plan has too many values").next("import it in parts"));
    }
    Ok(())
}

fn parse_json(text: &str) -> std::result::Result<Node, ParseError> {
    // A missing comma may be a missing quote, so that alone is not forgiven.
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = parse_to_ast(text, &CollectOptions::default(), &options)?;
    Ok(parsed.value.map_or(Node::Null, Node::from))
}

impl Node {
    pub fn from_json(text: &str) -> Result<Self> {
        check_size(text)?;
        parse_json(text).map_err(|error| unreadable("JSON", error.to_string()))
    }

    pub fn from_json_lines(text: &str) -> Result<Self> {
        check_size(text)?;
        let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
        let records = lines.map(|(line, number)| {
            parse_json(line).map_err(|error| {
                unreadable("JSON Lines", format!("{} on line {number}", error.kind()))
            })
        });
        records.collect::<Result<_>>().map(Self::List)
    }

    pub fn from_toml(text: &str) -> Result<Self> {
        check_size(text)?;
        let table = DeTable::parse(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            unreadable(
                "TOML",
                format!("{} at line {}", error.message(), before.split('\n').count()),
            )
        })?;
        Ok(DeValue::Table(table.into_inner()).into())
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Text(text) if text.trim().is_empty())
    }

    /// None unless this is a list.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// None unless this is a table.
    pub fn fields(&self) -> &[(String, Self)] {
        if let Self::Table(fields) = self { fields } else { &[] }
    }

    /// The values under these normalized names, in the names' order, without blank ones.
    pub fn all<'a>(&'a self, names: &[&str]) -> impl Iterator<Item = &'a Self> + use<'a> {
        let under = |wanted| self.fields().iter().filter(move |(name, _)| is_named(name, wanted));
        let named = names.chunks(1).flat_map(under);
        let values = named.map(|(_, value)| value).filter(|value| !value.is_blank());
        values.collect::<Vec<_>>().into_iter()
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.all(names).next().is_some()
    }

    /// The first value under any of these names, or empty text.
    pub fn text(&self, names: &[&str]) -> String {
        self.all(names).next().map(Self::flat).unwrap_or_default()
    }

    /// The same in lower case.
    pub fn word(&self, names: &[&str]) -> String {
        self.text(names).to_lowercase()
    }

    /// The items of a list as text, or this value alone.
    pub fn texts(&self) -> Vec<String> {
        let values =
            if let Self::List(items) = self { &items[..] } else { std::slice::from_ref(self) };
        values.iter().map(Self::flat).filter(|text| !text.is_empty()).collect()
    }

    /// Any value as text.
    pub fn flat(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Text(text) => text.trim().replace("\r\n", "\n"),
            Self::List(_) => self.texts().join(", "),
            Self::Table(fields) => {
                let fields = fields.iter().map(|(name, value)| format!("{name}: {}", value.flat()));
                fields.collect::<Vec<_>>().join("; ")
            }
        }
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|letter| !"_- $".contains(*letter)).flat_map(char::to_lowercase)
}

/// `depends_on`, `dependsOn` and `Depends-On` are one name.
pub fn normalized(name: &str) -> String {
    letters(name).collect()
}

pub fn is_named(name: &str, normalized: &[&str]) -> bool {
    normalized.iter().any(|wanted| letters(name).eq(wanted.chars()))
}

/// The inside of a plan that was copied from a chat with its code fence. Line numbers stay the same.
pub fn strip_code_fence(text: &str) -> &str {
    let inside = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inside.map_or(text, |inside| inside.trim_start_matches(char::is_alphabetic))
}

/// TOML may open with `[` too, but then a table's name follows.
fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let first_item = text.strip_prefix('[').map(str::trim_start);
    text.starts_with(['{', '/'])
        || first_item.is_some_and(|item| {
            item.starts_with(|first: char| "{\"]/".contains(first) || first.is_ascii_digit())
        })
}

impl From<DeValue<'_>> for Node {
    fn from(value: DeValue<'_>) -> Self {
        match value {
            DeValue::String(text) => Self::Text(text.into_owned()),
            DeValue::Integer(number) => Self::Text(number.to_string()),
            DeValue::Float(number) => Self::Text(number.to_string()),
            DeValue::Boolean(truth) => Self::Text(truth.to_string()),
            DeValue::Datetime(time) => Self::Text(time.to_string()),
            DeValue::Array(items) => {
                Self::List(items.into_iter().map(|item| item.into_inner().into()).collect())
            }
            DeValue::Table(table) => {
                let mut fields: Vec<_> = table.into_iter().collect();
                fields.sort_by_key(|(name, _)| name.span().start);
                let fields = fields.into_iter().map(|(name, value)| {
                    (name.into_inner().into_owned(), value.into_inner().into())
                });
                Self::Table(fields.collect())
            }
        }
    }
}

impl From<Json<'_>> for Node {
    fn from(value: Json<'_>) -> Self {
        match value {
            Json::NullKeyword(_) => Self::Null,
            Json::StringLit(text) => Self::Text(text.value.into_owned()),
            Json::NumberLit(number) => Self::Text(number.value.into()),
            Json::BooleanLit(truth) => Self::Text(truth.value.to_string()),
            Json::Array(items) => Self::List(items.elements.into_iter().map(Self::from).collect()),
            Json::Object(object) => Self::Table(
                object
                    .properties
                    .into_iter()
                    .map(|field| (field.name.into_string(), field.value.into()))
                    .collect(),
            ),
        }
    }
}
