//! What a tool call would do. An unknown tool may write anything.

use std::path::Path;

use donegate_domain::actor::Action;
use donegate_domain::conversation::{Reach, Spawn, ToolUse};

use crate::fields::Fields;
use crate::paths::{disables_hooks, resolve};
use crate::payload::Payload;
use crate::places::Places;
use crate::shell;

const PATCH_HEADINGS: &[&str] =
    &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// What the hosts' editors call the new text.
const WRITTEN: &[&str] =
    &["code", "content", "edits", "file_text", "newString", "new_str", "new_string"];

#[derive(Clone, Copy)]
pub(crate) enum Tool {
    Shell,
    /// Writes only the files that its input names.
    Editor,
    /// Starts a subagent, or gives one more work.
    Spawner,
    Reader,
}

pub(crate) fn read(tool: Option<Tool>, payload: &Payload<'_>) -> ToolUse {
    let input = &payload.tool_input;
    let folder = &payload.folder;
    let text = |names: &[&str]| input.text(names).unwrap_or_default();
    match tool {
        Some(Tool::Shell) => {
            let start = shell::Start {
                folder,
                subfolder: &text(&["dir_path", "directory", "workdir", "working_directory"]),
                home: payload.user.home.as_deref(),
            };
            shell::read(&text(&["command"]), &start)
        }
        Some(Tool::Editor) => match input.text(&["file_path", "filePath", "notebook_path", "path"])
        {
            Some(path) => {
                let written = WRITTEN.iter().find_map(|name| input.raw(name));
                edit([path], written.map_or("", |written| written.get()), folder)
            }
            None => edit_several(payload),
        },
        Some(Tool::Spawner) => {
            let parts = ["task_name", "description", "prompt", "message", "script"];
            let parts: Vec<String> = parts.iter().filter_map(|part| input.text(&[part])).collect();
            ToolUse { spawn: Some(Spawn { text: parts.join("\n") }), ..ToolUse::default() }
        }
        Some(Tool::Reader) => ToolUse { reach: Reach::Reads, ..ToolUse::default() },
        None => {
            let command = served(&payload.tool_name).unwrap_or_default();
            let action = command.parse::<Action>().ok();
            let only_calls_gate = shell::GATE_CALLS.contains(&command.as_str());
            ToolUse { actions: Vec::from_iter(action), only_calls_gate, ..ToolUse::default() }
        }
    }
}

/// The command behind a tool of donegate's MCP server, such as `mcp__donegate__review`.
fn served(name: &str) -> Option<String> {
    let tool = name.strip_prefix("mcp")?.trim_start_matches('_').strip_prefix("donegate_")?;
    Some(tool.trim_start_matches('_').replace('_', " "))
}

/// A patch, which may be the whole input, or a list of replacements.
fn edit_several(payload: &Payload<'_>) -> ToolUse {
    let input = &payload.tool_input;
    let patch =
        input.text(&["command", "input", "patch"]).unwrap_or_else(|| payload.text(&["tool_input"]));
    let patched = patch.lines().filter_map(|line| {
        let path = PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading))?;
        Some(path.trim().to_owned())
    });
    let replacements: Vec<Fields<'_>> = input.get("replacements").unwrap_or_default();
    let paths = patched.chain(replacements.iter().filter_map(|one| one.text(&["filePath"])));
    let written = input.raw("replacements").map_or(patch.as_str(), |written| written.get());
    let tool = edit(paths, written, &payload.folder);
    // One that names no file in a way that is known here may write any.
    if tool.paths.is_empty() { ToolUse::default() } else { tool }
}

fn edit(paths: impl IntoIterator<Item = String>, written: &str, folder: &Path) -> ToolUse {
    let paths: Vec<String> = paths.into_iter().map(|path| resolve(folder, &path)).collect();
    let disables_hooks = disables_hooks(&paths, written);
    let mut places = Places::default();
    paths.iter().for_each(|path| places.name(folder, path));
    ToolUse {
        reach: Reach::Edits,
        paths,
        places: places.into_list(),
        disables_hooks,
        ..ToolUse::default()
    }
}
