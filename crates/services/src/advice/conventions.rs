//! What a project tells the agents that work in it. It is read from the starting tree, so the work cannot rewrite it.

use donegate_domain::secrets::Secrets;
use donegate_domain::{Result, TreeId};

use super::Advice;
use super::codebase::LARGEST_FILE;

const MOST_BYTES: usize = 8 << 10;
/// In less room than this they are left out, and the diff has it all.
const LEAST_ROOM: usize = 2 << 10;
#[rustfmt::skip]
const FILES: &[&str] = &[
    "AGENTS.md", "Agents.md", "agents.md", "CLAUDE.md", "Claude.md", "claude.md", ".claude/CLAUDE.md", "GEMINI.md", "Gemini.md", "gemini.md",
    "QWEN.md", ".github/copilot-instructions.md",
];
const CUT_NOTE: &str = "(The rest is left out.)";

impl Advice {
    /// The text of each such file, masked. Where one repeats another, it is there once.
    pub(super) async fn conventions(&self, start: &TreeId, secrets: &Secrets) -> Result<String> {
        let names: Vec<String> = FILES.iter().map(|name| (*name).to_owned()).collect();
        let mut texts: Vec<String> = Vec::new();
        for (_, text) in self.read_texts(start, &names, LARGEST_FILE).await? {
            let text = match target(&text) {
                Some(path) => {
                    self.read_texts(start, &[path.into()], LARGEST_FILE)
                        .await?
                        .pop()
                        .unwrap_or_default()
                        .1
                }
                None => text,
            };
            let text = text.replace("\r\n", "\n").trim().to_owned();
            if !text.is_empty() && target(&text).is_none() && !texts.contains(&text) {
                texts.push(text);
            }
        }
        Ok(secrets.mask(&texts.join("\n\n")))
    }
}

/// The file that a link, or a lone `@path` import, stands for.
fn target(text: &str) -> Option<&str> {
    let path =
        text.trim().trim_start_matches('@').trim_start_matches("../").trim_start_matches("./");
    (path.ends_with(".md") && !path.contains(char::is_whitespace)).then_some(path)
}

/// Keeps their start, within a quarter of `room` and between lines if that loses little, and says where it cut.
pub fn cut(text: &mut String, room: usize) {
    let most = MOST_BYTES.min(room / 4);
    if room < LEAST_ROOM {
        text.clear();
    } else if text.len() > most {
        let end = text.floor_char_boundary(most);
        let line_end = text[..end].rfind('\n').filter(|newline| *newline >= most / 2);
        text.truncate(line_end.unwrap_or(end));
        *text += &format!("\n{CUT_NOTE}");
    }
}
