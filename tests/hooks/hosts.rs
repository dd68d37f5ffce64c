//! What differs from host to host, and what no host may be left out of.

use donegate_hosts::setups;
use donegate_sandbox::Ran;
use serde_json::{Value, json};

use super::setup::{problems, settings};
use crate::support::chat::captured;
use crate::support::project::{Project, SCRIPTED, reply};

/// Sends a captured payload to the hook line of `line`, which may be another host's.
fn send(project: &Project, line: &'static str, host: &str, name: &str, changes: Value) -> Value {
    let mut payload = captured(host)[name].take();
    payload["cwd"] = json!(project.root);
    payload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    project.chat(line).feed_any(payload.to_string())
}

#[test]
fn copilot_and_qwen_send_red_work_back_and_let_the_fix_go() {
    for host in ["copilot", "qwen"] {
        let project = Project::scripted();
        let event = |name, time: u8| send(&project, host, host, name, json!({"timestamp": time}));
        assert!(event("SessionStart", 1).to_string().contains("completion gate"));
        for name in ["UserPromptSubmit", "PreToolUse.edit", "SubagentStart", "SubagentStop"] {
            assert_eq!(event(name, 2), json!({}));
        }
        project.write("work.txt", "broken\n");
        assert_eq!(event("Stop", 3)["decision"], "block");
        project.write("work.txt", "mended\n");
        assert!(event("Stop", 4)["systemMessage"].as_str().unwrap().contains("APPROVE"));
        assert!(project.prompts()[0].contains("Create hello.txt."));
        project.donegate(&["status"]).exits(0);
    }
}

#[test]
fn copilot_runs_the_hooks_of_three_files_and_each_event_counts_once() {
    let project = Project::scripted();
    let thrice = |name, changes: Value| {
        let [first, rest @ ..] = ["copilot", "claude", "claude"]
            .map(|line| send(&project, line, "copilot", name, changes.clone()));
        assert_eq!(rest, [json!({}), json!({})]);
        first
    };
    thrice("SessionStart", json!({}));
    thrice("UserPromptSubmit", json!({}));
    project.write("work.txt", "broken\n");
    let blocks =
        [1, 2, 3].map(|time| thrice("Stop", json!({"timestamp": time}))["decision"] == "block");
    assert_eq!(blocks, [true, true, false]);
    for _ in 0..2 {
        let waiving = json!({"tool_input": {"command": "donegate waive x"}});
        assert_eq!(
            send(&project, "copilot", "copilot", "PreToolUse.shell", waiving)["permissionDecision"],
            "deny"
        );
    }
}

#[test]
fn init_and_doctor_know_copilot_and_qwen() {
    let project = Project::scripted();
    project.write("QWEN.md", "");
    project.commit("Conventions");
    project.write("../home/.copilot/config.json", "{}");
    project.donegate(&["init"]).exits(0);
    assert_eq!(settings(&project, ".github/hooks/donegate.json")["version"], 1);
    assert!(problems(&project).starts_with("\"copilot trust\""));
    let trusted = json!({"trustedFolders": [project.root]});
    project.write("../home/.copilot/config.json", format!("// Managed.\n{trusted}"));
    assert_eq!(problems(&project), "");

    let qwens = project.read(".qwen/settings.json");
    let off = json!({"disableAllHooks": true}).to_string();
    for (file, content, words) in [
        (".github/copilot/settings.local.json", off.clone(), "turned off"),
        ("../home/.copilot/settings.json", off.clone(), "turned off"),
        ("../home/.qwen/settings.json", off, "turned off"),
        (
            "../home/.qwen/settings.json",
            json!({"security": {"folderTrust": {"enabled": true}}}).to_string(),
            "qwen trust",
        ),
        (".qwen/settings.json", qwens.replace("3600000", "3600"), "timeout is 3 s"),
    ] {
        project.write(file, content);
        assert!(problems(&project).contains(words), "{file}");
        std::fs::remove_file(project.root.join(file)).unwrap();
    }
    project.write(".qwen/settings.json", qwens);
    project.donegate(&["init", "--remove"]).exits(0);
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn gemini_is_asked_for_the_gates_variables_and_an_unfilled_one_is_none() {
    let project = Project::scripted();
    project.donegate(&["init", "--host", "gemini"]).exits(0);
    project.commit("Gate");
    let hooks = settings(&project, ".gemini/settings.json")["hooks"].take();
    let role = hooks["AfterAgent"][0]["hooks"][0]["env"]["DONEGATE_ROLE"].as_str().unwrap();
    assert_eq!(role, "${DONEGATE_ROLE:-}");
    project
        .chat("gemini")
        .with("DONEGATE_ROLE", role)
        .turn("Do it.", "work.txt", "broken")
        .blocks("broken");
}

#[test]
fn the_briefing_is_given_once() {
    let project = Project::scripted();
    let claude = project.chat("claude");
    let resume = || claude.send("SessionStart", json!({"source": "resume"}));
    resume().informs("completion gate");
    claude.prompt("Hello.");
    resume().is_silent();

    let gemini = project.chat("gemini").named("two");
    gemini.send("SessionStart", json!({})).is_silent();
    gemini.send("BeforeAgent", json!({})).informs("completion gate");
    gemini.stop("Hello.").is_silent();
    gemini.send("BeforeAgent", json!({})).is_silent();
}

/// Other crates list hosts' folders, variables and conventions, and cannot depend on this list.
#[test]
fn every_host_is_known_to_the_snapshot_the_checks_and_the_request() {
    let check = "[[check]]\nname = \"tests\"\nrun = \"env > ../variables\"\n";
    let project = Project::with_policy(&format!("{check}{SCRIPTED}"));
    project.advise(reply("APPROVE"));
    setups().for_each(|host| {
        project.write(host.conventions_file, format!("A rule for {}.", host.name))
    });
    project.commit("Conventions");
    project.start("Work");
    project.write("work.txt", "done\n");
    // `.github` is no host's own: any file there is work.
    for host in setups().filter(|host| host.folder() != ".github") {
        project.write(format!("{}/state/turns.json", host.folder()), "a hook's state");
    }
    let mut review = project.command("donegate", &["review"]);
    Ran::of(review.envs(setups().map(|host| (host.shell_variable, "a marker")))).exits(0);

    let [request] = project.prompts().try_into().unwrap();
    assert!(!request.contains("a hook's state"));
    assert!(setups().all(|host| request.contains(&format!("A rule for {}.", host.name))));
    let variables = project.read("../variables");
    assert!(variables.contains("PATH=") && !variables.contains("a marker"), "{variables}");
}
