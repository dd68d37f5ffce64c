//! `donegate run --remote`: several clones on one plan.

use donegate_sandbox::StoreKind;
use serde_json::json;

use crate::support::project::{Project, reply};

const RUN: &[&str] =
    &["run", "--jobs", "2", "--remote", "origin", "--timeout", "1m", "--", "../agent"];

fn one_task() -> Project {
    let project = Project::scripted();
    project.add_remote();
    project.agent("touch $title");
    project.add("work", &[]);
    project
}

fn remote_log(project: &Project) -> String {
    project.git(&["-C", "../remote", "log", "--format=%s", "main"])
}

#[test]
fn two_clones_finish_a_plan_of_diamonds_with_a_conflict_and_each_task_lands_once() {
    // Without a server, a file serves two clones on one machine.
    let kind = StoreKind::available().pop().unwrap();
    let project = Project::scripted();
    project.advise(reply("APPROVE"));
    project.add_remote();
    project.git(&["clone", "-q", "../remote", "../clone"]);
    let store = project.use_new_store(&kind);
    let clones = [project.root.clone(), project.outside("clone")];
    project.run_in(&clones[1], "donegate", &["store", "use", &store]).exits(0);
    let diamond = |number: usize| {
        let [top, left, right, join] =
            ["top", "left", "right", "join"].map(|part| format!("{part}{number}"));
        let before = Vec::from_iter((number >= 3).then(|| format!("join{}", number - 3)));
        [
            json!({"title": top, "after": before}),
            json!({"title": left, "after": [top]}),
            json!({"title": right, "after": [top]}),
            json!({"title": join, "after": [left, right]}),
        ]
    };
    project.import(json!(Vec::from_iter((0..5).flat_map(diamond))).to_string()).exits(0);
    // Three tasks are ready at first, so both clones get one. All three edit one line.
    project.agent(
        r#"echo $DONEGATE_MAIN_WORKTREE $PWD >> ../places; until [ $(wc -l < ../calls) -ge 3 ]; do sleep 0.02; done
        case "$title $briefing" in
          *"conflicts with work"*) sed -i '/^[<=>]/d' work.txt ;;
          top[012]*) echo line of $title >> work.txt ;;
          join*) cat left${title#join} right${title#join} || echo broken > work.txt ;;
        esac; echo $title > $title"#,
    );
    std::thread::scope(|scope| {
        for clone in &clones {
            scope.spawn(|| project.run_in(clone, "donegate", RUN).exits(0));
        }
    });
    let mut landed: Vec<String> = remote_log(&project).lines().map(str::to_owned).collect();
    assert_eq!(landed.len(), 21);
    landed.sort();
    landed.dedup();
    assert_eq!((landed.len(), project.column("list", "status")), (21, vec!["done".into(); 20]));
    let merged = project.git(&["-C", "../remote", "show", "main:work.txt"]);
    assert!(merged.matches("line of").count() == 3 && project.calls().len() > 20, "{merged}");
    assert!(
        project.read("../places").contains("/clone.")
            && project.read("../places").contains("/project.")
    );
    project.assert_no_worktree_is_left();
}

#[test]
fn a_rejected_push_lands_nothing_and_costs_no_second_review() {
    let project = one_task();
    project.script("../remote/hooks/pre-receive", "echo main is protected; exit 1");
    project.donegate(RUN).exits(3).says("cannot push main to origin").says("main is protected");
    assert_eq!(
        (project.landed().len(), project.column("list", "status")),
        (0, vec!["in_progress".into()])
    );
    assert!(project.json(&["report"], 0)["needs_person"].to_string().contains("cannot push"));

    std::fs::remove_file(project.outside("remote/hooks/pre-receive")).unwrap();
    project.donegate(RUN).exits(0);
    assert_eq!((remote_log(&project).as_str(), project.prompts().len()), ("work\nStart", 1));
    assert_eq!(project.landed(), ["work"]);
}

#[test]
fn a_push_that_loses_a_race_is_merged_and_checked_again() {
    let project = one_task();
    project.git(&["clone", "-q", "../remote", "../rival"]);
    let rival = "cd ../rival; unset GIT_DIR; [ -e theirs ] || { touch theirs; git add .; git commit -qm theirs; git push -q; }";
    project.script(".git/hooks/pre-push", rival);
    project.donegate(RUN).exits(0);
    assert_eq!((remote_log(&project).as_str(), project.check_runs()), ("work\ntheirs\nStart", 2));
}

#[test]
fn an_unknown_lost_or_diverged_remote_says_what_to_do() {
    let project = one_task();
    project.donegate(&["run", "--remote", "nowhere", "--", "../agent"]).exits(2).says("git remote");
    project.git(&["commit", "-q", "--amend", "-m", "Rewritten"]);
    project.donegate(RUN).exits(2).says("git pull --rebase origin main");
    std::fs::remove_dir_all(project.outside("remote")).unwrap();
    project.donegate(RUN).exits(3).says("cannot fetch main from origin");
    assert_eq!(project.calls().len(), 0);
}

#[test]
fn a_branch_that_the_remote_lacks_is_made_there() {
    let project = one_task();
    project.git(&["switch", "-qc", "topic"]);
    project.donegate(RUN).exits(0);
    assert_eq!(project.git(&["-C", "../remote", "log", "--format=%s", "topic"]), "work\nStart");
}
