//! A conversation in an agent host, played from payloads that the real hosts sent.

use donegate_sandbox::Ran;
use serde_json::{Value, json};

use crate::support::project::Project;

pub const HOSTS: [&str; 3] = ["claude", "codex", "gemini"];

pub fn captured(host: &str) -> Value {
    let text = match host {
        "claude" => include_str!("../fixtures/hosts/claude.json"),
        "codex" => include_str!("../fixtures/hosts/codex.json"),
        "copilot" => include_str!("../fixtures/hosts/copilot.json"),
        "qwen" => include_str!("../fixtures/hosts/qwen.json"),
        _ => include_str!("../fixtures/hosts/gemini.json"),
    };
    serde_json::from_str(text).unwrap()
}

#[derive(Clone)]
pub struct Chat<'a> {
    pub project: &'a Project,
    pub host: &'static str,
    pub id: &'static str,
    pub folder: std::path::PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

/// What a hook printed.
#[derive(Debug)]
pub struct Said(pub Value);

impl Project {
    pub fn chat(&self, host: &'static str) -> Chat<'_> {
        Chat { project: self, host, id: "one", folder: self.root.clone(), variables: Vec::new() }
    }

    pub fn tasks(&self) -> Vec<Value> {
        self.json(&["task", "list"], 0).as_array().unwrap().clone()
    }

    /// The id of the task that `status` speaks of.
    pub fn task_id(&self) -> String {
        self.donegate(&["status", "--json"]).json()["task"].as_str().unwrap().to_owned()
    }
}

impl Chat<'_> {
    pub fn named(self, id: &'static str) -> Self {
        Self { id, ..self }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    /// Sends a captured payload, with these fields changed.
    #[track_caller]
    pub fn send(&self, name: &str, changes: Value) -> Said {
        let mut payload = captured(self.host)[name].take();
        assert!(payload.is_object(), "{} has no payload {name}", self.host);
        (payload["session_id"], payload["cwd"]) = (json!(self.id), json!(self.folder));
        payload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.feed(payload.to_string())
    }

    /// Every answer is one JSON object with exit code 0, in keys that all three hosts know.
    #[track_caller]
    pub fn feed(&self, input: impl AsRef<[u8]>) -> Said {
        let answer = self.feed_any(input);
        let known = ["decision", "reason", "systemMessage", "hookSpecificOutput"];
        assert!(
            answer.as_object().unwrap().keys().all(|key| known.contains(&key.as_str())),
            "{answer}"
        );
        Said(answer)
    }

    #[track_caller]
    pub fn feed_any(&self, input: impl AsRef<[u8]>) -> Value {
        let mut hook = self.project.command("donegate", &["hook", self.host]);
        Ran::fed(hook.envs(self.variables.clone()), input).exits(0).json()
    }

    fn pick(&self, usual: &'static str, gemini: &'static str) -> &'static str {
        if self.host == "gemini" { gemini } else { usual }
    }

    /// Gemini CLI is briefed at the first prompt.
    pub fn start(&self) -> Said {
        let said = self.send("SessionStart", json!({}));
        if self.host != "gemini" {
            return said;
        }
        said.is_silent();
        self.send("BeforeAgent", json!({"prompt": ""}))
    }

    #[track_caller]
    pub fn prompt(&self, words: &str) {
        let said =
            self.send(self.pick("UserPromptSubmit", "BeforeAgent"), json!({"prompt": words}));
        if self.host == "gemini" && said.0 != json!({}) {
            said.informs("completion gate");
        } else {
            said.is_silent();
        }
    }

    pub fn shell(&self, line: &str) -> Said {
        self.send(
            self.pick("PreToolUse.shell", "BeforeTool.shell"),
            json!({"tool_input": {"command": line}}),
        )
    }

    pub fn spawn(&self, instructions: &str) -> Said {
        let input = json!({"prompt": instructions, "agent_name": "generalist"});
        self.send(self.pick("PreToolUse.spawn", "BeforeTool.spawn"), json!({"tool_input": input}))
    }

    pub fn before_edit(&self, file: &str, content: &str) -> Said {
        let patch = format!("*** Begin Patch\n*** Add File: {file}\n+{content}\n*** End Patch\n");
        let input = match self.host {
            "codex" => json!({"command": patch}),
            _ => json!({"file_path": self.folder.join(file), "content": content}),
        };
        self.send(self.pick("PreToolUse.edit", "BeforeTool.edit"), json!({"tool_input": input}))
    }

    /// Writes a file with the host's edit tool.
    #[track_caller]
    pub fn edit(&self, file: &str, content: &str) {
        self.before_edit(file, content).is_silent();
        self.project.write(self.folder.join(file), format!("{content}\n"));
    }

    /// Gemini CLI sends a block's reason back as a prompt.
    pub fn stop(&self, message: &str) -> Said {
        let field = self.pick("last_assistant_message", "prompt_response");
        let said = self.send(self.pick("Stop", "AfterAgent"), json!({field: message}));
        if let (Some(reason), "gemini") = (said.0["reason"].as_str(), self.host) {
            self.prompt(reason);
        }
        said
    }

    /// Runs a shell line as the agent, if the hook lets it.
    #[track_caller]
    pub fn sh(&self, line: &str) {
        self.shell(line).is_silent();
        Ran::of(&mut self.project.command("sh", &["-c", line])).exits(0);
    }

    /// A whole turn that writes one file.
    #[track_caller]
    pub fn turn(&self, words: &str, file: &str, content: &str) -> Said {
        self.prompt(words);
        self.edit(file, content);
        self.stop("Done.")
    }

    /// Runs donegate as the agent's shell would.
    pub fn runs(&self, arguments: &[&str]) -> Ran {
        let variables = match self.host {
            "claude" => [("CLAUDECODE", "1"), ("CLAUDE_CODE_SESSION_ID", self.id)],
            "codex" => [("CODEX_SESSION_ID", self.id), ("CODEX_THREAD_ID", self.id)],
            _ => [("GEMINI_CLI", "1"), ("GEMINI_CLI_IN_SHELL", "1")],
        };
        Ran::of(self.project.command("donegate", arguments).envs(variables))
    }
}

impl Said {
    pub fn is_block(&self) -> bool {
        self.0["decision"] == "block"
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!(self.0, json!({}));
    }

    #[track_caller]
    fn has(&self, field: &Value, words: &str) -> String {
        let text = field.as_str().unwrap_or_else(|| panic!("not the expected answer: {}", self.0));
        assert!(text.contains(words), "no {words:?} in {}", self.0);
        text.into()
    }

    #[track_caller]
    pub fn blocks(&self, words: &str) -> String {
        assert!(self.is_block(), "no block: {}", self.0);
        self.has(&self.0["reason"], words)
    }

    /// The turn ends, and the user is told.
    #[track_caller]
    pub fn tells(&self, words: &str) -> String {
        assert!(self.0.get("decision").is_none(), "{}", self.0);
        self.has(&self.0["systemMessage"], words)
    }

    #[track_caller]
    pub fn informs(&self, words: &str) -> String {
        self.has(&self.0["hookSpecificOutput"]["additionalContext"], words)
    }

    #[track_caller]
    pub fn denies(&self, words: &str) {
        if self.0["decision"] == "deny" {
            self.has(&self.0["reason"], words);
        } else {
            let specific = &self.0["hookSpecificOutput"];
            assert_eq!(
                (&specific["hookEventName"], &specific["permissionDecision"]),
                (&json!("PreToolUse"), &json!("deny"))
            );
            self.has(&specific["permissionDecisionReason"], words);
        }
    }
}
