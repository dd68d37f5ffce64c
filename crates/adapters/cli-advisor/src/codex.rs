//! Codex CLI.

use std::io;
use std::path::Path;

use donegate_domain::secrets::CREDENTIAL_FILES;
use donegate_ports::{Answer, read_usage};
use donegate_process::{Output, Process};
use serde_json::Value;

use crate::agent::{AgentCli, Call, json_values, text};

const GLOB_SYNTAX: [char; 6] = ['*', '?', '[', ']', '{', '}'];
/// `git show` would print a denied file, but git finds no repository without these.
const GIT_FILES: [&str; 2] = [".git", ".git/HEAD"];

pub struct Codex;

impl AgentCli for Codex {
    const PROGRAM: &str = "codex";
    const FLAGS: &[&str] = &[
        "exec",
        "--config=default_permissions=donegate",
        // For versions without profiles. The `--sandbox` flag would turn the profile off in the others.
        "--config=sandbox_mode=read-only",
        "--config=approval_policy=never",
        "--disable=hooks",
        // A rule that allows a command runs it outside the sandbox.
        "--ignore-rules",
        "--ephemeral",
        "--skip-git-repo-check",
        "--json",
    ];

    fn prepare(&self, process: Process, call: &Call) -> io::Result<Process> {
        let schema = call.scratch.join("schema.json");
        std::fs::write(&schema, call.prompt.schema.to_string())?;
        let process = process.arg(format!("--config=permissions.donegate={}", profile(call.root)));
        let effort =
            call.settings.effort.map(|effort| format!("--config=model_reasoning_effort={effort}"));
        Ok(process
            .args(effort)
            .args(without_servers(&user_settings().unwrap_or_default()))
            .arg("--output-schema")
            .arg(schema)
            .arg("-")
            .stdin(call.prompt.text()))
    }

    fn answer(&self, output: &Output) -> Result<Answer, Option<String>> {
        let mut reply = None;
        let mut reason = None;
        for event in json_values(&output.stdout.text()) {
            match event["type"].as_str() {
                Some("item.completed") => reply = message(&event).or(reply),
                Some("error") => reason = text(&event["message"]),
                Some("turn.failed") => return Err(text(&event["error"]["message"]).or(reason)),
                Some("turn.completed") => {
                    let usage = read_usage(&event["usage"], &["input_tokens"], &["output_tokens"]);
                    return Ok(Answer { text: reply.ok_or(reason)?, usage, ..Answer::default() });
                }
                _ => {}
            }
        }
        Err(reason)
    }

    fn written(&self, output: &Output) -> Option<String> {
        // Before its reply, which is JSON, it may say what it is about to read.
        let printed = output.stdout.text();
        let messages = json_values(&printed).filter_map(|event| message(&event));
        messages.filter(|message| message.trim_start().starts_with('{')).last()
    }
}

fn user_settings() -> Option<String> {
    let own = std::env::var_os("CODEX_HOME").map(Into::into);
    let home = own.or_else(|| Some(std::env::home_dir()?.join(".codex")))?;
    std::fs::read_to_string(home.join("config.toml")).ok()
}

/// An MCP server's tools run outside the sandbox. Codex merges tables, so each server is turned off by its name.
fn without_servers(settings: &str) -> Option<String> {
    let settings: Value = toml::from_str(settings).unwrap_or_default();
    let names = settings["mcp_servers"].as_object()?.keys();
    let servers: Vec<String> =
        names.map(|name| format!("{}={{enabled=false}}", quoted(name))).collect();
    Some(format!("--config=mcp_servers={{{}}}", servers.join(",")))
}

fn message(event: &Value) -> Option<String> {
    text(&event["item"]["text"]).filter(|_| event["item"]["type"] == "agent_message")
}

/// A permission profile, as inline TOML, that reads anything but credentials and writes nothing.
fn profile(root: &Path) -> String {
    let globs = CREDENTIAL_FILES.iter().flat_map(|glob| [(*glob).to_owned(), in_any_case(glob)]);
    // Codex takes no folder with glob syntax in its name, so such a part of the root goes into each pattern.
    let is_plain = |folder: &&Path| !folder.to_string_lossy().contains(GLOB_SYNTAX);
    let base = root.ancestors().find(is_plain).unwrap_or(root);
    let rest = root.strip_prefix(base).into_iter().flatten();
    let rest: String =
        rest.map(|part| part.to_string_lossy().replace(GLOB_SYNTAX, "?") + "/").collect();
    let globs = globs.chain(GIT_FILES.map(String::from));
    let in_project: Vec<String> = globs.map(|glob| deny(format!("{rest}**/{glob}"))).collect();
    let mut rules = vec![format!("{}={{{}}}", quoted(base), in_project.join(","))];
    // Its commands can read the whole disk. A glob here would search all of the home folder for each of them.
    let in_home = std::env::home_dir()
        .into_iter()
        .flat_map(|home| CREDENTIAL_FILES.iter().chain(&[".ssh"]).map(move |name| home.join(name)));
    let in_home = in_home.filter(|path| path.exists() && !root.starts_with(path));
    rules.extend(in_home.map(deny));
    format!("{{extends=\":read-only\",filesystem={{{}}}}}", rules.join(","))
}

fn in_any_case(glob: &str) -> String {
    let either = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.into(),
    };
    glob.chars().map(either).collect()
}

fn deny(path: impl AsRef<Path>) -> String {
    format!("{}=\"deny\"", quoted(path))
}

/// A JSON string is a TOML string too.
fn quoted(path: impl AsRef<Path>) -> Value {
    path.as_ref().to_string_lossy().into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_of_the_users_servers_is_turned_off() {
        let settings =
            "[mcp_servers.\"a.b\"]\ncommand = \"a\"\n[mcp_servers.files]\ncommand = \"f\"\n";
        assert_eq!(
            super::without_servers(settings).unwrap(),
            r#"--config=mcp_servers={"a.b"={enabled=false},"files"={enabled=false}}"#
        );
        assert_eq!(super::without_servers("model = "), None);
    }
}
