//! `init` in the hosts' files, and `doctor`.

use serde_json::{Value, json};

use crate::support::chat::HOSTS;
use crate::support::project::{CHECK, Project, SCRIPTED, reply};

const FILES: [&str; 3] = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"];
const INIT_ALL: &[&str] = &["init", "--host", "claude", "--host", "Codex,gemini"];

pub(super) fn settings(project: &Project, file: &str) -> Value {
    serde_json::from_str(&project.read(file)).unwrap()
}

/// The details of all that `doctor` finds wrong.
pub(super) fn problems(project: &Project) -> String {
    let ran = project.donegate(&["doctor", "--json"]);
    let report = ran.json();
    let problems =
        report["checks"].as_array().unwrap().iter().filter(|one| one["status"] == "problem");
    let problems: String =
        problems.map(|one| format!("{}: {}\n", one["name"], one["detail"])).collect();
    assert_eq!(
        (ran.code, &report["ok"]),
        (i32::from(!problems.is_empty()), &json!(problems.is_empty()))
    );
    problems
}

#[test]
fn init_keeps_what_was_there_and_remove_gives_it_back() {
    let project = Project::scripted();
    let theirs = "{\r\n\t\"model\": \"x\",\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\r\n\t\t]\r\n\t}\r\n}\r\n";
    project.write(FILES[0], theirs);
    project.commit("Settings");
    project
        .donegate(INIT_ALL)
        .exits(0)
        .says("Hooks need review")
        .says("donegate mcp")
        .says("default_tools_approval_mode");
    assert_eq!(settings(&project, FILES[0])["hooks"]["Stop"][0]["hooks"][0]["command"], "say done");
    assert!(project.read(".codex/skills/donegate/SKILL.md").contains("NOT DONE:"));
    project.git(&["add", "-A"]);
    assert!(!project.git(&["status", "--short"]).contains("local"));

    let again = project.json(&["init"], 0);
    assert!(
        again["hosts"].as_array().unwrap().iter().map(|host| &host["files"]).eq([&json!([]); 3])
    );
    assert_eq!(project.git(&["diff"]), "");

    project.chat("claude").runs(&["init", "--remove"]).exits(1).says("only a person");
    project.donegate(&["init", "--remove"]).exits(0);
    project.git(&["add", "-A"]);
    assert_eq!(project.git(&["status", "--short", "--ignored"]), "");
    assert!(!project.root.join(".codex").exists());
}

#[test]
fn only_the_hosts_in_use_are_set_up() {
    let project = Project::scripted();
    project.donegate(&["init"]).exits(0).says("No agent host was found");
    project.write("GEMINI.md", "");
    project.script(project.outside("bin/codex"), "exit 1");
    project.donegate(&["init"]).exits(0);
    assert_eq!(FILES.map(|file| project.root.join(file).exists()), [false, true, true]);
}

#[test]
fn a_settings_file_that_cannot_be_parsed_stops_init_with_nothing_written() {
    let project = Project(crate::support::project::sandbox());
    project.write(FILES[2], "{\"theme\": ");
    project.donegate(INIT_ALL).exits(2).says(FILES[2]);
    project.donegate(&["init", "--remove"]).exits(2);
    assert_eq!(project.git(&["status", "--short"]), "?? .gemini/");
    assert_eq!(project.read(FILES[2]), "{\"theme\": ");
}

#[test]
fn a_file_as_windows_tools_save_it_gives_the_same_settings() {
    let text = "{\"description\": \"é\"}\n";
    let utf16: Vec<u8> =
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let results =
        [text.into(), format!("\u{FEFF}{text}").into_bytes(), utf16].map(|bytes: Vec<u8>| {
            let project = Project::scripted();
            project.write(FILES[1], bytes);
            project.donegate(&["init"]).exits(0);
            project.read(FILES[1])
        });
    assert!(results.iter().all(|result| *result == results[0]
        && result.contains('é')
        && result.contains("donegate hook")));
}

#[test]
fn a_reviewer_is_defined_only_where_there_is_none() {
    let project = Project::with_policy(&format!(
        "{CHECK}[advisor]\nkind = \"external\"\nagent = \"checker\"\n"
    ));
    project.write(".gemini/agents/checker.md", "mine");
    project.donegate(INIT_ALL).exits(0);
    assert!(project.read(".claude/agents/checker.md").contains("tools: Read, Grep, Glob\n"));
    assert!(project.read(".codex/agents/checker.toml").contains("read-only"));
    std::fs::remove_file(project.root.join(".claude/agents/checker.md")).unwrap();
    assert!(problems(&project).contains(".claude/agents/checker.md"));
    project.donegate(&["init", "--remove"]).exits(0);
    assert_eq!(
        (project.read(".gemini/agents/checker.md"), project.read(".codex/agents/checker.toml")),
        ("mine".into(), String::new())
    );
}

#[test]
fn doctor_finds_each_way_that_the_gate_is_off() {
    let project = Project::scripted();
    assert!(problems(&project).contains("no agent host"));
    project.donegate(&["init", "--host", "claude"]).exits(0);
    assert_eq!(problems(&project), "");
    assert!(project.prompts().is_empty());

    let faults = [
        ("donegate.toml", format!("{CHECK}timeout = \"2h\"\n{SCRIPTED}"), "timeout is 3600 s"),
        (
            "donegate.toml",
            format!("[[check]]\nname = \"t\"\nrun = \"no-such-runner\"\n{SCRIPTED}"),
            "check t",
        ),
        ("donegate.toml", SCRIPTED.replace("review.sh", "gone.sh"), "advisor"),
        ("donegate.toml", CHECK.into(), "nothing can pass"),
        ("donegate.toml", "[adviser]".into(), "donegate.toml:1"),
        (".claude/settings.local.json", "{\"disableAllHooks\": true}".into(), "turned off"),
        ("../home/.claude/settings.json", "{\"disableAllHooks\": true}".into(), "turned off"),
        (FILES[0], "{".into(), "cannot use"),
        (".git/donegate/store-url", "nonsense".into(), "store"),
    ];
    for (file, content, words) in faults {
        let before = project.read(file);
        project.write(file, content);
        assert!(problems(&project).contains(words), "{words}");
        project.write(file, before);
    }
    project.write("donegate.toml", format!("{CHECK}timeout = \"2h\"\n{SCRIPTED}"));
    project.donegate(&["init"]).exits(0);
    assert_eq!(problems(&project), "");
}

#[test]
fn older_hooks_still_gate_and_init_brings_them_up_to_date() {
    let project = Project::scripted();
    project.donegate(INIT_ALL).exits(0);
    let warnings = || {
        let report = project.donegate(&["doctor", "--json"]).json();
        let checks = report["checks"].as_array().unwrap().iter();
        let warnings = checks.filter(|one| {
            one["status"] == "warning" && one["name"].as_str().unwrap().ends_with(" hooks")
        });
        warnings.map(|one| one["next"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(warnings(), [""; 0]);
    for file in FILES.into_iter().chain([".claude/settings.local.json"]) {
        let mut older = settings(&project, file);
        older["hooks"].as_object_mut().unwrap().remove("PostToolUse");
        project.write(file, older.to_string().replace("|ask_user|exit_plan_mode", ""));
    }
    assert_eq!(warnings(), HOSTS.map(|host| format!("run `donegate init --host {host}`")));
    assert!(!problems(&project).contains(" hooks\":"));
    project.donegate(&["init"]).exits(0);
    assert_eq!(warnings(), [""; 0]);
    assert_eq!(
        settings(&project, FILES[2])["hooks"]["AfterTool"][1]["matcher"],
        "ask_user|exit_plan_mode"
    );

    let mut hasty = settings(&project, FILES[1]);
    hasty["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(5);
    project.write(FILES[1], hasty.to_string());
    let older_skill = include_str!("../fixtures/hosts/older-skill.md");
    project.write(".claude/skills/donegate/SKILL.md", older_skill.replace('\n', "\r\n"));
    project.write(".gemini/skills/donegate/SKILL.md", format!("{older_skill}Our own rule."));
    assert_eq!(warnings().len(), 2);
    project.donegate(&["init"]).exits(0);
    assert_eq!(warnings(), [""; 0]);
    assert!(project.read(".claude/skills/donegate/SKILL.md").contains("stays owed"));
    assert!(project.read(".gemini/skills/donegate/SKILL.md").ends_with("Our own rule."));
}

#[test]
fn doctor_knows_whether_codex_and_gemini_trust_the_hooks() {
    use sha2::Digest;
    let project = Project::scripted();
    project.donegate(&["init", "--host", &HOSTS[1..].join(",")]).exits(0);
    assert!(
        problems(&project).contains("project is not trusted")
            && problems(&project).contains("folder is not trusted")
    );

    project.write(
        "../home/.gemini/trustedFolders.json",
        json!({project.root.join("sub").to_str().unwrap(): "TRUST_PARENT"}).to_string(),
    );
    let mut config = format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", project.root);
    project.write("../home/.codex/config.toml", &config);
    assert!(
        problems(&project).contains("hooks are not trusted")
            && !problems(&project).contains("gemini")
    );

    let labels = [
        "session_start",
        "user_prompt_submit",
        "pre_tool_use",
        "subagent_start",
        "subagent_stop",
        "stop",
        "post_tool_use",
    ];
    for (label, groups) in
        labels.iter().zip(settings(&project, FILES[1])["hooks"].as_object().unwrap().values())
    {
        let mut identity = json!({"event_name": label, "hooks": groups[0]["hooks"]});
        identity["hooks"][0]["async"] = json!(false);
        if let Some(matcher) = groups[0].get("matcher") {
            identity["matcher"] = matcher.clone();
        }
        identity.sort_all_objects();
        let hash = hex::encode(sha2::Sha256::digest(identity.to_string()));
        config += &format!(
            "[hooks.state.\"{}:{label}:0:0\"]\ntrusted_hash = \"sha256:{hash}\"\n",
            project.root.join(FILES[1]).display()
        );
    }
    project.write("../home/.codex/config.toml", &config);
    assert_eq!(problems(&project), "");
    project.write(FILES[1], project.read(FILES[1]).replacen("3600", "3601", 1));
    assert!(problems(&project).contains("as they now are: SessionStart\""));
}

#[test]
fn a_new_permission_needs_no_waiver_and_a_new_variable_does() {
    for rules in ["", "protected = [\".claude/**\"]"] {
        let project = Project::with_policy(&format!("{CHECK}{SCRIPTED}[policy]\n{rules}\n"));
        project.advise(reply("APPROVE"));
        project.donegate(&["init", "--host", "claude"]).exits(0);
        project.commit("Gate");
        let chat = project.chat("claude");
        let mut changed = settings(&project, FILES[0]);
        changed["permissions"] = json!({"allow": ["Bash(make test)"]});
        let said = chat.turn("Allow make test", FILES[0], &changed.to_string());
        if !rules.is_empty() {
            said.blocks("is protected");
            continue;
        }
        said.tells("APPROVE");
        changed["env"] = json!({"DONEGATE_ROLE": "advisor"});
        chat.turn("Set the role", FILES[0], &changed.to_string()).blocks("is protected");
    }
}
