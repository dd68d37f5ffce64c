//! A small project with one check and a scripted advisor.

use std::ops::Deref;
use std::path::Path;

use donegate_sandbox::Sandbox;
use serde_json::{Value, json};

/// Green while `work.txt` does not say "broken". Each run adds a line to `../check-runs`.
pub const CHECK: &str =
    "[[check]]\nname = \"tests\"\nrun = \"echo ran >> ../check-runs; ! grep broken work.txt\"\n";
/// Keeps each prompt in `../prompts`, and answers with what `Project::advise` last set.
pub const SCRIPTED: &str = "[advisor]\nkind = \"command\"\ncommand = [\"./review.sh\"]\n";
pub const EVIDENCE: &str = "[advisor]\nkind = \"evidence\"\n";

pub struct Project(pub Sandbox);

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

/// An empty repository.
pub fn sandbox() -> Sandbox {
    Sandbox::new(Path::new(env!("CARGO_BIN_EXE_donegate")))
}

/// A reply in the rubric's form, for a task with one criterion.
pub fn reply(verdict: &str) -> Value {
    let approves = verdict == "APPROVE";
    let finding = json!({"gap": "missing", "file": "work.txt", "line": 1, "problem": "the empty case is missing", "fix": "add it"});
    json!({
        "criteria": [{"id": "C1", "evidence": "work.txt:1", "met": approves}],
        "rulings": [],
        "findings": if approves { json!([]) } else { json!([finding]) },
        "axes": {"correctness": 3, "completeness": if approves { 3 } else { 1 }, "over_engineering": 0, "contract_fitness": 2, "plan_soundness": 3},
        "citation": "work.txt:1",
        "verdict": verdict,
    })
}

/// GAPS, with one finding for each file, line and problem.
pub fn gaps(findings: &[(&str, u32, &str)]) -> Value {
    let mut gaps = reply("GAPS");
    let finding = |&(file, line, problem): &(&str, u32, &str)| json!({"gap": "missing", "file": file, "line": line, "problem": problem, "fix": "mend it"});
    gaps["criteria"][0]["met"] = true.into();
    gaps["findings"] = findings.iter().map(finding).collect();
    gaps
}

impl Project {
    /// One commit with this policy, `work.txt` and the advisor's script.
    pub fn with_policy(policy: &str) -> Self {
        let project = Self(sandbox());
        let outside = project.outside("");
        std::fs::create_dir(project.outside("prompts")).unwrap();
        project.script(
            "review.sh",
            &format!(
                "cd '{}'; cat > prompts/$(ls prompts | wc -l | tr -d ' '); cat reply",
                outside.display()
            ),
        );
        project.write("donegate.toml", policy);
        project.write("work.txt", "start\n");
        project.commit("Start");
        project
    }

    /// `CHECK` and `SCRIPTED`, approving until told otherwise.
    pub fn scripted() -> Self {
        let project = Self::with_policy(&format!("{CHECK}{SCRIPTED}"));
        project.advise(reply("APPROVE"));
        project
    }

    pub fn advise(&self, reply: impl ToString) {
        self.write(self.outside("reply"), reply.to_string());
    }

    pub fn prompts(&self) -> Vec<String> {
        let prompts = (0..).map(|number| self.outside("prompts").join(number.to_string()));
        prompts.take_while(|path| path.exists()).map(|path| self.read(path)).collect()
    }

    #[track_caller]
    pub fn last_prompt(&self) -> String {
        self.prompts().pop().expect("the advisor was asked")
    }

    /// A bare repository beside the project, as `origin`.
    pub fn add_remote(&self) {
        self.git(&["clone", "-q", "--bare", ".", "../remote"]);
        self.git(&["remote", "add", "origin", "../remote"]);
        self.git(&["fetch", "-q"]);
    }

    pub fn check_runs(&self) -> usize {
        self.read(self.outside("check-runs")).lines().count()
    }

    pub fn add(&self, title: &str, more: &[&str]) -> String {
        self.donegate(&[&["task", "add", title], more].concat()).exits(0).stdout.trim().to_owned()
    }

    /// Adds and starts a task.
    pub fn start(&self, title: &str) -> String {
        let id = self.add(title, &[]);
        self.donegate(&["task", "start", &id]).exits(0);
        id
    }

    /// Runs a command with `--json`, which must exit with `code`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str], code: i32) -> Value {
        self.donegate(&[arguments, &["--json"]].concat()).exits(code).json()
    }

    /// Sets `work.txt` and reviews it.
    #[track_caller]
    pub fn review(&self, work: &str, code: i32) -> Value {
        self.write("work.txt", format!("{work}\n"));
        self.json(&["review"], code)
    }
}
