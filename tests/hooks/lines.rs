//! The hooks' command lines, in the shells that hosts give them to.

use std::path::Path;

use donegate_hosts::{Setup, setups};
use donegate_sandbox::Ran;
use serde_json::{Value, json};

use super::setup::{problems, settings};
use crate::support::project::Project;

const OLDER_LINE: &str = "command -v donegate >/dev/null && exec donegate hook claude || true";

fn init_all(project: &Project) {
    let names: Vec<&str> = setups().map(|host| host.name).collect();
    project.donegate(&["init", "--host", &names.join(",")]).exits(0);
}

fn lines(project: &Project, host: &Setup) -> Vec<(String, String)> {
    let hooks = settings(project, host.settings_file)["hooks"].take();
    let line = |(event, groups): (&String, &Value)| {
        (event.clone(), groups[0]["hooks"][0]["command"].as_str().unwrap().to_owned())
    };
    hooks.as_object().unwrap().iter().map(line).collect()
}

fn is_stop(event: &str) -> bool {
    ["Stop", "AfterAgent"].contains(&event)
}

/// What each way of running a line prints. PowerShell is tried where it is installed.
fn outputs(project: &Project, host: &Setup, line: &str, payload: &str) -> Vec<String> {
    let shells = ["sh", "bash", "zsh", "pwsh"].into_iter();
    let shells: Vec<&str> = shells
        .filter(|shell| project.outside("bin").join(shell).exists() || project.allow(shell))
        .collect();
    // Qwen Code gives its line to `cmd` on Windows.
    let used = shells.iter().filter(|shell| **shell != "pwsh" || host.name != "qwen");
    let mut ways: Vec<_> = used.map(|shell| (*shell, line.to_owned(), payload)).collect();
    if host.name == "claude" {
        // Cursor puts the payload into the line itself.
        ways.push(("sh", format!("{line} <<'END'\n{payload}\nEND"), ""));
        ways.extend(
            shells.contains(&"pwsh").then(|| ("pwsh", format!("@'\n{payload}\n'@ | & {line}"), "")),
        );
    }
    let run = |(shell, line, input): (&str, String, &str)| {
        Ran::fed(&mut project.command(shell, &["-c", &line]), input)
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    };
    ways.into_iter().map(run).collect()
}

/// Every host's stop hook must start a program that prints its arguments and its input.
fn assert_reach_program(project: &Project) {
    let payload = json!({"prompt": "it's $HOME"}).to_string();
    for host in setups() {
        let (_, line) = lines(project, host).into_iter().find(|(event, _)| is_stop(event)).unwrap();
        for output in outputs(project, host, &line, &payload) {
            assert_eq!(output, format!("hook {} {payload}", host.name));
        }
    }
}

fn put_stand_in(project: &Project, path: &Path) {
    project.script(path, r#"echo "$* $(cat)""#);
}

#[test]
fn a_line_gives_the_program_its_event_and_without_one_says_so_once() {
    let project = Project::scripted();
    init_all(&project);
    let program = project.outside("bin/donegate");
    std::fs::remove_file(&program).unwrap();
    for host in setups() {
        for (event, line) in lines(&project, host) {
            for output in outputs(&project, host, &line, "{}") {
                match is_stop(&event) {
                    true => assert!(output.contains("donegate is not on the PATH"), "{output}"),
                    false => assert_eq!(output, "{}"),
                }
            }
        }
    }
    put_stand_in(&project, &program);
    assert_reach_program(&project);
}

#[test]
fn a_projects_own_copy_is_found_and_stays_in_the_line() {
    for copies in [
        ["node_modules/donegate/bin/donegate", "node_modules/donegate/bin/donegate.exe"],
        [".venv/bin/donegate", ".venv/Scripts/donegate.exe"],
    ] {
        let project = Project::scripted();
        init_all(&project);
        copies.iter().for_each(|copy| put_stand_in(&project, &project.root.join(copy)));
        let installed = project.outside("elsewhere");
        std::fs::rename(project.outside("bin/donegate"), &installed).unwrap();
        let run = |command| project.run_in(&project.root, installed.to_str().unwrap(), &[command]);
        run("doctor").says("points them to the project's own copy");
        run("init").exits(0);
        run("doctor").says("the hooks run the project's own copy");
        assert_reach_program(&project);

        let written = project.read(".claude/settings.json");
        copies.iter().for_each(|copy| std::fs::remove_file(project.root.join(copy)).unwrap());
        run("init").exits(0);
        assert_eq!(project.read(".claude/settings.json"), written);
    }
}

#[test]
fn init_renews_its_older_lines_and_keeps_a_persons_commands() {
    let project = Project::scripted();
    let file = ".claude/settings.json";
    project.donegate(&["init", "--host", "claude"]).exits(0);
    let current = settings(&project, file);
    let mut older = current.clone();
    let own = "/opt/donegate hook claude || true";
    for (event, line) in [
        ("PreToolUse", OLDER_LINE),
        ("Stop", &format!("{{ {OLDER_LINE}; }}")),
        ("SubagentStop", own),
    ] {
        older["hooks"][event][0]["hooks"][0]["command"] = json!(line);
    }
    project.write(file, older.to_string());
    project.donegate(&["doctor"]).exits(0).says("does not work in every shell");
    project.donegate(&["init"]).exits(0);
    let mut expected = current;
    expected["hooks"]["SubagentStop"][0]["hooks"][0]["command"] = json!(format!("{{ {own}; }}"));
    assert_eq!(settings(&project, file), expected);
    assert_eq!(problems(&project), "");
}
