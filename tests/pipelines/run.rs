//! `donegate run`: an agent, the gate and a graph of tasks.

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use donegate_sandbox::{Ran, StoreKind};
use serde_json::json;

use crate::support::project::{CHECK, EVIDENCE, Project, SCRIPTED, reply};

const DIAMOND: &str = r#"
task = [
  { title = "base" },
  { title = "left", after = ["base"] },
  { title = "right", after = ["base"] },
  { title = "join", after = ["left", "right"] },
  { title = "ship", after = ["join"] },
]"#;
const RUN: &[&str] = &["run", "--commit", "--", "../agent"];

impl Project {
    /// An agent that notes each call in `../calls` and `../briefing`, then runs `body` with the task's `$title`.
    pub fn agent(&self, body: &str) {
        let start = "briefing=$(cat); echo \"$briefing\" > ../briefing; title=$(echo \"$briefing\" | sed -n 3p)";
        self.script("../agent", &format!("{start}\necho $title >> ../calls\n{body}"));
    }

    pub fn calls(&self) -> Vec<String> {
        self.read("../calls").lines().map(str::to_owned).collect()
    }

    pub fn worktree(&self, name: &str) -> PathBuf {
        self.git(&["worktree", "add", "-q", "-b", name, &format!("../{name}")]);
        self.outside(name)
    }

    pub fn run_in(&self, folder: &Path, program: &str, arguments: &[&str]) -> Ran {
        Ran::of(self.command(program, arguments).current_dir(folder))
    }

    /// Starts a run, and returns once something in it has made `../reached`.
    fn run_until_reached(&self) -> Child {
        let run = self
            .command("donegate", RUN)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| self.outside("reached").exists());
        run
    }
}

#[track_caller]
pub fn wait_until(holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// One task, "work", and an agent that does it unless `body` says otherwise.
fn one_task(body: &str) -> (Project, String) {
    let project = Project::scripted();
    project.agent(body);
    let id = project.add("work", &[]);
    (project, id)
}

#[test]
fn a_diamond_runs_on_every_store_and_a_stop_holds_its_dependants() {
    for kind in StoreKind::available() {
        let project = Project::scripted();
        project.use_new_store(&kind);
        project.write("../approve", reply("APPROVE").to_string());
        project.write("../stop", reply("STOP").to_string());
        project.agent(
            r#"[ "$DONEGATE_ROLE" = executor ] && donegate status --json | grep -q "$DONEGATE_TASK" || exit 9
            donegate review 2> ../refusal; cp ../approve ../reply; echo $title > $title.txt; echo "I wrote $title.txt"
            case "$title $briefing" in
              left*"grep broken"*) echo mended > work.txt ;;
              left*) echo broken > work.txt ;;
              right*"use the old table"*) echo old table >> right.txt ;;
              right*) cp ../stop ../reply ;;
            esac"#,
        );
        project.import(DIAMOND).exits(0);

        let halted =
            project.donegate(&[&["--json"], RUN].concat()).exits(4).says("is held: STOP").json();
        let right = halted["halted_on"].as_str().unwrap();
        assert_eq!(
            (&halted["finished"][1]["title"], &halted["finished"][1]["attempts"]),
            (&json!("left"), &json!(2))
        );
        assert_eq!(
            project.column("list", "status"),
            ["done", "done", "in_progress", "pending", "pending"],
            "{kind:?}"
        );
        project.donegate(RUN).exits(4);
        project
            .run_in(&project.worktree("other"), "donegate", RUN)
            .exits(4)
            .says("2 tasks cannot start until a person");
        assert_eq!(project.calls(), ["base", "left", "left", "right"]);

        project.donegate(&["resolve", right, "--reason", "use the old table"]).exits(0);
        project.donegate(RUN).exits(0).says("Finished 3 tasks.");
        assert_eq!(project.calls()[4..], ["right", "join", "ship"]);
        assert_eq!(project.git(&["log", "--format=%s"]), "ship\njoin\nright\nleft\nbase\nStart");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert!(project.read("../refusal").contains("an executor may not"));
        assert!(project.prompts()[0].contains("I wrote base.txt"));
        project.donegate(RUN).exits(0).says("No task is left");
    }
}

#[test]
fn two_worktrees_race_for_200_tasks_and_each_starts_once() {
    for kind in StoreKind::available() {
        let project = Project::scripted();
        project.use_new_store(&kind);
        let count = if matches!(kind, StoreKind::Postgres(_)) { 200 } else { 20 };
        project
            .import(
                json!((0..count).map(|number| number.to_string()).collect::<Vec<_>>()).to_string(),
            )
            .exits(0);
        let (ids, worktrees) =
            (project.column("list", "id"), [project.root.clone(), project.worktree("other")]);
        for id in &ids {
            let start = |folder| project.run_in(folder, "donegate", &["task", "start", id]);
            let mut starts = std::thread::scope(|scope| {
                worktrees
                    .each_ref()
                    .map(|folder| scope.spawn(|| start(folder)))
                    .map(|thread| thread.join().unwrap())
            });
            starts.sort_by_key(|start| start.code);
            let [won, lost] = starts;
            won.exits(0);
            lost.exits(1).says("another worktree");
            assert_eq!(project.json(&["log", id], 0).as_array().unwrap().len(), 2, "{kind:?}");
        }
    }
}

#[test]
fn two_runs_share_out_the_tasks() {
    let project = Project::scripted();
    // Neither agent goes on until both have a task.
    project.agent(
        "until [ $(wc -l < ../calls) -ge 2 ]; do sleep 0.05; done; echo $title > $title.txt",
    );
    project.import(r#"["a", "b", "c", "d", "e", "f"]"#).exits(0);
    let worktrees = [project.root.clone(), project.worktree("other")];
    std::thread::scope(|scope| {
        for folder in &worktrees {
            scope.spawn(|| {
                project
                    .run_in(folder, "donegate", &["run", "--timeout", "1m", "--", "../agent"])
                    .exits(0)
            });
        }
    });
    let mut calls = project.calls();
    calls.sort();
    assert_eq!(calls, ["a", "b", "c", "d", "e", "f"]);
    assert_eq!(project.column("list", "status"), ["done"; 6]);
}

#[test]
fn six_attempts_are_all_a_task_gets_until_something_changes() {
    let (project, id) = one_task("echo broken $DONEGATE_ATTEMPT > work.txt");
    project.add("next", &[]);
    for _ in 0..2 {
        project.donegate(RUN).exits(1).says("has not passed in 6 attempts: tests");
        assert_eq!(project.calls(), ["work"; 6]);
    }
    assert_eq!(project.donegate(&["log", &id]).stdout.matches("6 attempts").count(), 1);
    project.agent("echo $title > work.txt");
    project.donegate(&["resolve", &id, "--reason", "write the title"]).exits(0);
    project.donegate(RUN).exits(0).says("Finished 2 tasks.");
}

#[test]
fn the_third_rejection_halts_a_run_and_so_does_replan() {
    for (verdict, calls, code) in [("GAPS", 3, 4), ("REPLAN", 1, 1)] {
        let (project, _) = one_task("echo $DONEGATE_ATTEMPT > work.txt");
        project.advise(reply(verdict));
        project.donegate(RUN).exits(code).says("is held");
        assert_eq!(project.calls().len(), calls);
        assert_eq!(
            project
                .read("../briefing")
                .contains("the empty case is missing (work.txt:1)\n  Fix: add it"),
            calls > 1
        );
    }
}

#[test]
fn an_agent_that_is_missing_fails_hangs_or_gives_up_passes_nothing() {
    let (project, id) = one_task("exit 7");
    project
        .donegate(&["run", "--", "no-such-agent"])
        .exits(2)
        .says("`no-such-agent` is not an executable");
    assert_eq!(project.column("list", "status"), ["pending"]);
    project.donegate(RUN).exits(3).says("exited with 7 and changed nothing");
    project.agent("sleep 600");
    project.donegate(&["run", "--timeout", "200ms", "--", "../agent"]).exits(3).says("timed out");
    project.agent("echo half > work.txt; echo 'NOT DONE: which table?'");
    project
        .donegate(RUN)
        .exits(4)
        .says("is not done: which table?")
        .says(&format!("donegate resolve {}", &id[..8]));
    assert!(project.prompts().is_empty());
    project.agent("echo whole > work.txt; exit 1");
    project.donegate(RUN).exits(0).says("What it changed is reviewed");
    Ran::of(project.command("donegate", RUN).env("DONEGATE_ROLE", "executor")).exits(1);
}

#[test]
fn an_outage_or_a_waiver_costs_the_agent_no_second_turn() {
    let (project, id) = one_task("echo done > work.txt; echo '# note' >> donegate.toml");
    project.donegate(RUN).exits(4).says("donegate.toml is protected");
    project.donegate(&["waive", &id, "donegate.toml", "--reason", "harmless"]).exits(0);
    project.advise("");
    project.donegate(RUN).exits(3);
    project.advise(reply("APPROVE"));
    project.donegate(RUN).exits(0);
    assert_eq!(project.calls().len(), 1);
}

#[test]
fn a_killed_run_resumes_where_it_was() {
    let pause = |place: &str| {
        format!("if [ -e ../{place} ]; then rm ../{place}; touch ../reached; sleep 1; exit 1; fi")
    };
    for (place, calls) in [("agent-end", 2), ("check", 1), ("pre-commit", 1), ("post-commit", 1)] {
        let project = Project::with_policy(&format!(
            "{}{SCRIPTED}",
            CHECK.replace("echo ran", &format!("{}; echo ran", pause("check")))
        ));
        project.advise(reply("APPROVE"));
        project.agent(&format!(
            "echo made in turn $(wc -l < ../calls) >> work.txt; {}",
            pause("agent-end")
        ));
        for hook in ["pre-commit", "post-commit"] {
            project.script(format!(".git/hooks/{hook}"), &pause(hook));
        }
        project.add("work", &[]);
        project.write(format!("../{place}"), "");

        let mut run = project.run_until_reached();
        run.kill().unwrap();
        run.wait().unwrap();
        project.donegate(RUN).exits(0).says("Finished 1 task.");
        assert_eq!((project.calls().len(), project.prompts().len()), (calls, 1), "{place}");
        assert!(project.prompts()[0].contains("+made in turn 1"), "{place}");
        assert_eq!(project.git(&["log", "--format=%s"]), "work\nStart", "{place}");
    }
}

#[test]
fn one_run_works_in_a_worktree_at_a_time() {
    let (project, _) = one_task("touch ../reached; sleep 600");
    let mut run = project.run_until_reached();
    let second = project.donegate(RUN);
    run.kill().unwrap();
    run.wait().unwrap();
    second.exits(1).says("another `donegate run`");
}

#[test]
fn a_commit_holds_the_tasks_files_and_nobody_elses() {
    let (project, id) = one_task("git mv work.txt moved.txt; echo new > work.txt; echo new > 'a*'");
    project.write("a note", "mine\n");
    project.write("staged", "mine\n");
    project.git(&["add", "staged"]);
    project.donegate(RUN).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "A  staged\n?? \"a note\"");
    assert_eq!(project.git(&["log", "-1", "--format=%B"]), format!("work\n\nDonegate-Task: {id}"));
}

#[test]
fn a_commit_holds_no_litter() {
    let (project, _) = one_task("echo done > work.txt; echo 1 > .coverage; : > .bashrc");
    project.donegate(RUN).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? .bashrc\n?? .coverage");
}

#[test]
fn what_a_commit_hook_edits_is_reviewed_before_the_task_finishes() {
    let (project, _) = one_task("echo done > work.txt");
    project.script(".git/hooks/pre-commit", "echo formatted > work.txt; git add work.txt");
    project.donegate(RUN).exits(0);
    assert!(project.prompts()[1].contains("+formatted") && project.calls().len() == 1);
}

#[test]
fn an_agent_that_does_nothing_gets_six_turns_and_another_agent_gets_its_own() {
    let project = Project::with_policy(&format!("{CHECK}{EVIDENCE}"));
    project.agent("");
    project.add("work", &[]);
    project.donegate(RUN).exits(1).says("6 attempts: the agent changed nothing");
    assert_eq!(project.calls().len(), 6);
    project.donegate(&["run", "--", "sh", "-c", "echo done > work.txt"]).exits(0);
}
