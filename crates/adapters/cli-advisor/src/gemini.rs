//! Gemini CLI. It has no flag for a schema or to turn hooks off.

use std::io;

use donegate_ports::{Answer, read_usage};
use donegate_process::{Output, Process};
use serde_json::{Value, json};

use crate::agent::{AgentCli, Call, answering_model, json_values, text};

pub struct Gemini;

impl AgentCli for Gemini {
    const PROGRAM: &str = "gemini";
    // Headless, the default approval mode offers no tool that writes. `plan` is looser.
    const FLAGS: &[&str] = &[
        "--output-format=json",
        "--approval-mode=default",
        "--extensions=none",
        // An empty list would allow all of the user's servers, so it names one that nobody has.
        "--allowed-mcp-server-names=donegate-allows-none",
    ];

    // It obeys every GEMINI.md in a folder that it may read, and no setting turns that off.
    const READS_PROJECT: bool = false;
    const TAKES_EFFORT: bool = false;

    fn prepare(&self, process: Process, call: &Call) -> io::Result<Process> {
        // These load only from a trusted folder. This one is ours, and holds nothing else.
        let settings = json!({
            // Its router would otherwise choose the judge. `--model` and GEMINI_MODEL outrank this.
            "model": {"name": "pro"},
            "hooksConfig": {"enabled": false},
            "tools": {"core": ["list_directory", "read_file", "grep_search", "glob"]},
        });
        let folder = call.scratch.join(".gemini");
        std::fs::create_dir(&folder)?;
        std::fs::write(folder.join("settings.json"), settings.to_string())?;
        #[cfg(unix)]
        link_own_variables(&folder)?;
        // Gemini takes a bare `@word` for a file to attach, and respaces the text around it.
        let closing = format!(
            "One backslash was added before each at sign above; ignore it. Answer with one JSON object in this schema: {}",
            call.prompt.schema
        );
        Ok(process
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
            .args(["--prompt", &closing])
            .stdin(call.prompt.text().replace('@', "\\@")))
    }

    fn answer(&self, output: &Output) -> Result<Answer, Option<String>> {
        let streams = [&output.stdout, &output.stderr];
        let result =
            streams.iter().find_map(|stream| json_values(&stream.text()).last()).ok_or(None)?;
        if !result["error"].is_null() {
            return Err(text(&result["error"]["message"]));
        }
        let models = &result["stats"]["models"];
        let usage_of =
            |model: &Value| read_usage(&model["tokens"], &["prompt"], &["candidates", "thoughts"]);
        let usage = models.as_object().into_iter().flat_map(|models| models.values()).map(usage_of);
        Ok(Answer {
            text: text(&result["response"]).ok_or(None)?,
            model: answering_model(models, |model| usage_of(model).output_tokens),
            usage: usage.reduce(|total, usage| total + usage).unwrap_or_default(),
            ..Answer::default()
        })
    }
}

/// Gemini loads the nearest `.env` above its folder, and anyone may leave one in a shared temporary folder.
#[cfg(unix)]
fn link_own_variables(folder: &std::path::Path) -> io::Result<()> {
    let home = std::env::var_os("GEMINI_CLI_HOME").map(Into::into).or_else(std::env::home_dir);
    let mut usual = home.iter().flat_map(|home| [home.join(".gemini/.env"), home.join(".env")]);
    match usual.find(|file| file.is_file()) {
        Some(own) => std::os::unix::fs::symlink(own, folder.join(".env")),
        None => std::fs::write(folder.join(".env"), ""),
    }
}
