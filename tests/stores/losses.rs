//! Settings, tasks and hook input that must not get lost.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use donegate_sandbox::Ran;
use serde_json::{Value, json};

use crate::support::chat::{Said, captured};
use crate::support::project::{CHECK, Project, SCRIPTED, reply, sandbox};

const SETTINGS: &str = ".claude/settings.json";

/// Runs a shell line beside the repository, with a store that all repositories there share.
#[track_caller]
fn sh(project: &Project, line: &str) -> Ran {
    let mut shell = project.command("sh", &["-ec", line]);
    let store = format!("sqlite:{}", project.outside("shared.db").display());
    Ran::of(shell.current_dir(project.outside("")).env("DONEGATE_STORE", store)).exits(0)
}

/// The titles of the tasks that a folder lists in the shared store.
#[track_caller]
fn titles(project: &Project, folder: &str) -> Vec<String> {
    let tasks = sh(project, &format!("cd {folder}; donegate task list --json")).json();
    let titles =
        tasks.as_array().unwrap().iter().map(|task| task["title"].as_str().unwrap().into());
    titles.collect()
}

fn rename(project: &mut Project, name: &str) {
    let renamed = project.root.with_file_name(name);
    std::fs::rename(&project.root, &renamed).unwrap();
    project.0.root = renamed;
}

/// Begins a turn that breaks the work, and gives the payload of its stop.
fn stop_of_broken_work(project: &Project) -> String {
    let chat = project.chat("claude");
    chat.prompt("Fix the total.");
    chat.edit("work.txt", "broken");
    let mut payload = captured("claude")["Stop"].take();
    payload["session_id"] = json!(chat.id);
    payload["cwd"] = json!(project.root);
    payload.to_string()
}

#[test]
fn a_failed_write_leaves_the_settings_whole() {
    let project = Project::scripted();
    let allowed: Vec<String> = (0..300).map(|number| format!("Bash(tool{number})")).collect();
    let settings = json!({"permissions": {"allow": allowed}}).to_string();
    project.write(SETTINGS, &settings);
    let full_disk = "trap '' XFSZ; ulimit -f 3; donegate init --host claude";
    Ran::of(&mut project.command("sh", &["-c", full_disk])).exits(3).says("settings.json");
    assert_eq!(project.read(SETTINGS), settings);
    assert_eq!(std::fs::read_dir(project.root.join(".claude")).unwrap().count(), 1);
}

#[test]
fn settings_keep_their_link_and_mode() {
    let project = Project::scripted();
    let real = project.root.join("shared.json");
    project.write(&real, "{}\n");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    std::fs::create_dir(project.root.join(".claude")).unwrap();
    symlink("../shared.json", project.root.join(SETTINGS)).unwrap();
    for (flags, has_hooks) in [(&[][..], true), (&["--remove"], false)] {
        project.donegate(&[&["init", "--host", "claude"], flags].concat()).exits(0);
        assert!(project.root.join(SETTINGS).is_symlink());
        assert_eq!(project.read(&real).contains("donegate hook"), has_hooks);
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn renaming_the_folder_keeps_the_tasks() {
    let mut project = Project::scripted();
    project.add("one", &[]);
    sh(&project, "cd project; donegate task add shared");
    rename(&mut project, "shop");
    project.git(&["commit", "-q", "--amend", "-m", "Another first commit"]);
    project.add("two", &[]);
    assert_eq!(project.tasks().len(), 2);
    assert_eq!(titles(&project, "shop"), ["shared"]);
}

#[test]
fn tasks_stored_under_the_folders_name_stay_listed() {
    let mut project = Project::scripted();
    let policy = project.read("donegate.toml");
    project.write("donegate.toml", format!("project = \"project\"\n{policy}"));
    project.add("old", &[]);
    sh(&project, "cd project; donegate task add old");
    project.write("donegate.toml", policy);
    sh(&project, "cd project; donegate task add new");
    rename(&mut project, "shop");
    assert_eq!(titles(&project, "shop"), ["old", "new"]);

    // The folder was renamed before its name was ever noted.
    std::fs::remove_dir_all(project.root.join(".git/donegate/identity")).unwrap();
    project.add("new", &[]);
    assert_eq!(project.tasks().len(), 2);
}

#[test]
fn unrelated_repositories_share_no_tasks_unless_their_policies_say_so() {
    let project = Project::scripted();
    sh(&project, "cd project; donegate task add ours");
    for (parent, commit) in [("a", "git commit -q --allow-empty -m Other"), ("b", ":"), ("c", ":")]
    {
        let folder = format!("{parent}/project");
        sh(
            &project,
            &format!("git init -q {folder}; cd {folder}; {commit}; donegate task add {parent}"),
        );
        assert_eq!(titles(&project, &folder), [parent]);
    }
    assert_eq!(titles(&project, "project"), ["ours"]);

    let named = format!("project = \"project\"\n{CHECK}{SCRIPTED}");
    project.write("donegate.toml", &named);
    project.write(project.outside("a/project/donegate.toml"), &named);
    sh(&project, "cd a/project; donegate task add both");
    assert_eq!(titles(&project, "project"), ["ours", "both"]);
}

#[test]
fn clones_share_tasks_even_if_shallow_or_empty() {
    let project = Project(sandbox());
    sh(&project, "git clone -q project empty; cd project; donegate task add first");
    project.commit("One");
    project.commit("Two");
    sh(&project, "git clone -q project full; git clone -q --depth 1 file://$PWD/full shallow");
    sh(&project, "cd full; donegate task add second; cd ../shallow; donegate task add third");
    for clone in ["project", "empty", "full", "shallow"] {
        assert_eq!(titles(&project, clone), ["first", "second", "third"], "{clone}");
    }

    sh(
        &project,
        "git clone -q project laptop; git clone -q --depth 1 file://$PWD/project ci
         git -C ci remote set-url origin https://token@example.com/team/shop
         cd laptop; git remote set-url origin git@example.com:team/shop.git; donegate task add fourth",
    );
    assert_eq!(titles(&project, "ci"), ["first", "second", "third", "fourth"]);
}

#[test]
fn an_unfinished_turn_outlasts_a_full_shelf_of_conversations() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    chat.prompt("Round the total to cents.");
    chat.edit("work.txt", "rounded");
    let shelves = std::fs::read_dir(project.root.join(".git/donegate/shelves")).unwrap();
    let is_ours = |shelf: &std::path::PathBuf| shelf.to_string_lossy().contains("/conversations-");
    let shelf = shelves.map(|shelf| shelf.unwrap().path()).find(is_ours).unwrap();
    (0..600).for_each(|number| project.write(shelf.join(format!("other-{number}")), "{}"));
    project.chat("claude").named("two").start();
    assert!(!shelf.join("other-0").exists());

    chat.stop("Done.").tells("APPROVE");
    assert!(project.prompts()[0].contains("Round the total to cents."));
}

#[test]
fn a_start_is_held_until_its_task_is_finished() {
    let project = Project::scripted();
    let held =
        || Ran::of(&mut project.command("sh", &["-c", "cat .git/donegate/kept/holds/*"])).stdout;
    let start = project.git(&["rev-parse", "HEAD^{tree}"]);
    project.start("Round the total");
    assert!(held().contains(&start));
    let chat = project.chat("claude");
    chat.prompt("Go on.");
    chat.edit("work.txt", "rounded");
    chat.stop("Done.").tells("APPROVE");
    assert_eq!(held(), "");
}

#[test]
fn a_persons_answer_lifts_a_hold_after_the_clock_is_set_back() {
    let project = Project::scripted();
    let chat = project.chat("claude");
    let tomorrow = SystemTime::UNIX_EPOCH.elapsed().unwrap() + Duration::from_secs(86_400);
    let reading = format!("{0} {0}", tomorrow.as_nanos());
    project.write(".git/donegate/clock", reading);
    project.advise(reply("STOP"));
    chat.prompt("Drop the table.");
    chat.edit("work.txt", "dropped");
    chat.stop("Done.");
    project.advise(reply("APPROVE"));
    chat.prompt("It has a backup, so go ahead.");
    chat.stop("Done.").tells("APPROVE");

    let today = Ran::of(&mut project.command("date", &["-u", "+%F"])).stdout;
    let log = project.json(&["log"], 0);
    let day = |event: &Value| event["at"].as_str().unwrap()[..10].to_owned();
    assert!(log.as_array().unwrap().iter().all(|event| day(event) != today.trim()), "{log}");
}

#[test]
fn a_late_payload_is_waited_for_on_a_non_blocking_input() {
    let project = Project::scripted();
    let payload = stop_of_broken_work(&project);
    let (mut host, input) = UnixStream::pair().unwrap();
    input.set_nonblocking(true).unwrap();
    let mut hook = project.command("donegate", &["hook", "claude"]);
    let hook = hook.stdin(OwnedFd::from(input)).stdout(Stdio::piped()).spawn().unwrap();
    for part in payload.as_bytes().chunks(payload.len() / 2 + 1) {
        std::thread::sleep(Duration::from_millis(200));
        host.write_all(part).unwrap();
    }
    Said(Ran::from(hook.wait_with_output().unwrap()).json()).blocks("broken");
}

#[test]
fn a_payload_may_be_appended_as_a_heredoc() {
    let project = Project::scripted();
    project.donegate(&["init", "--host", "claude"]).exits(0);
    project.commit("Add the hooks");
    let settings: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    let line = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let line = format!("{line} <<'END'\n{}\nEND", stop_of_broken_work(&project));
    Said(Ran::of(&mut project.command("sh", &["-c", &line])).json()).blocks("broken");
}

#[test]
fn a_person_in_an_ides_terminal_is_a_person() {
    let project = Project::scripted();
    let id = project.start("Round the total");
    let with = |marker: &str| {
        let mut command = project.command("donegate", &["override", &id, "--reason", "urgent"]);
        Ran::of(command.env("CLAUDECODE", "1").env(marker, "1"))
    };
    with("CLAUDE_CODE_CHILD_SESSION").says("person");
    project.donegate(&["status"]).exits(1);
    with("ENABLE_IDE_INTEGRATION").exits(0);
}
