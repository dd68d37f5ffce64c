//! What each line of a checklist is. No Markdown parser knows Kiro's `[-]` and `[ ]*`, and to one
//! an extra blank line or space changes the structure.

use std::sync::LazyLock;

use donegate_domain::{Error, Result};
use regex::Regex;

pub type Pattern = LazyLock<Regex>;

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static HEADING: Pattern = Pattern::new(|| pattern(r"^(#{1,6})[ \t]+(.*)"));
static BULLET: Pattern = Pattern::new(|| pattern(r"^(?:[-*+]|[0-9]{1,9}[.)])[ \t]+(.*)"));
static BOX: Pattern = Pattern::new(|| {
    pattern(
        r"^\[(?:[ \t]*([xX✓✔✅☑⏭🚫])\x{FE0F}?[ \t]*|[^\]0-9A-Za-z]{0,2})\](\\?\*[ \t])?([^(].*)",
    )
});
/// spec-kit's `T001`, and Kiro's `1.` and `1.2`, also in bold or brackets.
static KEY: Pattern = Pattern::new(|| {
    pattern(
        r"(?xi) ^[*`\[]*
          (?: (T-?[0-9]+(?:[.-]?[a-z]|\.[0-9]+)*) | task[\ -]([0-9]+(?:\.[0-9]+)*)
            | ([0-9]+(?:\.[0-9]+)+[a-z]?) | ([0-9]+[a-z]?)\. )
          [*`\].:]* (?:[\ \t]+(?:[-–—:][\ \t]+)?|$)",
    )
});

pub enum Line<'a> {
    Heading {
        level: usize,
        text: &'a str,
    },
    Checkbox(Checkbox<'a>),
    Bullet(&'a str),
    Text(&'a str),
    /// A fenced block, without its fences.
    Code(String),
    Rule,
}

pub struct Checkbox<'a> {
    /// Also if it is marked as skipped, or struck through.
    pub is_ticked: bool,
    pub is_optional: bool,
    pub text: &'a str,
}

impl<'a> Checkbox<'a> {
    pub fn at_start_of(text: &'a str) -> Option<Self> {
        let parts = BOX.captures(text)?;
        let text = parts.get(3)?.as_str().trim();
        Some(Self {
            is_ticked: parts.get(1).is_some() || text.starts_with("~~") && text.ends_with("~~"),
            is_optional: parts.get(2).is_some(),
            text,
        })
    }
}

/// An item's key, and the text after it.
pub fn split_key(text: &str) -> Option<(&str, &str)> {
    let parts = KEY.captures(text)?;
    Some((parts.iter().skip(1).flatten().next()?.as_str(), &text[parts.get(0)?.end()..]))
}

/// Each line with its indentation, without blank lines and comments.
pub fn read(text: &str) -> Result<Vec<(usize, Line<'_>)>> {
    let mut lines = text.lines().zip(1..);
    let mut read = Vec::new();
    while let Some((whole, number)) = lines.next() {
        let line = whole.trim();
        let margin = whole.chars().take_while(|character| character.is_whitespace());
        let indent = margin.map(|character| if character == '\t' { 4 } else { 1 }).sum();
        let fence = &line[..line.len() - line.trim_start_matches(['`', '~']).len()];
        let is_fence = fence.len() >= 3 && !line[fence.len()..].contains('`');
        let is_comment = line.starts_with("<!--");
        if is_fence || is_comment && !line.contains("-->") {
            let closes = |line: &str| match is_comment {
                true => line.contains("-->"),
                false => line.starts_with(fence) && line.trim_matches(['`', '~']).is_empty(),
            };
            let mut inside = Vec::new();
            let is_closed = lines.by_ref().any(|(line, _)| {
                inside.push(line);
                closes(line.trim())
            });
            if is_closed {
                inside.pop();
            } else if inside.iter().any(|line| matches!(kind(line.trim()), Line::Checkbox(_))) {
                return Err(Error::usage(format!(
                    "the code block or comment at line {number} never ends, and hides the items after it"
                ))
                .next("close it"));
            }
            read.extend(is_fence.then(|| (indent, Line::Code(inside.join("\n")))));
        } else if !line.is_empty() && !is_comment {
            read.push((indent, kind(line)));
        }
    }
    Ok(read)
}

fn kind(line: &str) -> Line<'_> {
    if let Some((_, [marks, text])) = HEADING.captures(line).map(|parts| parts.extract()) {
        Line::Heading { level: marks.len(), text }
    } else if let Some((_, [text])) = BULLET.captures(line).map(|parts| parts.extract()) {
        Checkbox::at_start_of(text).map_or(Line::Bullet(text), Line::Checkbox)
    } else if line.len() >= 3 && line.trim_matches(['-', '*', '_']).is_empty() {
        Line::Rule
    } else {
        Line::Text(line)
    }
}
