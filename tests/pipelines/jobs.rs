//! `donegate run --jobs`: a worktree for each task, and landing behind the checks.

use std::process::Stdio;

use donegate_sandbox::{Ran, StoreKind};
use serde_json::json;

use super::run::wait_until;
use crate::support::project::{CHECK, EVIDENCE, Project, SCRIPTED, reply};

pub const RUN: &[&str] = &["run", "--jobs", "3", "--timeout", "1m", "--", "../agent"];
/// The agent goes on once two have been called, so that both start from the same commit.
pub const MEET: &str = "until [ $(wc -l < ../calls) -ge 2 ]; do sleep 0.02; done";
const NOT_BOTH: &str =
    "[[check]]\nname = \"tests\"\nrun = \"! { [ -e left ] && [ -e right ]; } || [ -e glue ]\"\n";

impl Project {
    /// The titles of the commits on this branch, sorted, without the first.
    pub fn landed(&self) -> Vec<String> {
        let log = self.git(&["log", "--format=%s"]);
        let mut titles: Vec<String> = log.lines().map(str::to_owned).collect();
        titles.pop();
        titles.sort();
        titles
    }

    #[track_caller]
    pub fn assert_no_worktree_is_left(&self) {
        assert_eq!(self.git(&["worktree", "list"]).lines().count(), 1);
        let beside =
            std::fs::read_dir(self.outside("")).unwrap().map(|entry| entry.unwrap().file_name());
        assert!(!beside.into_iter().any(|name| name.to_string_lossy().contains(".donegate-")));
    }
}

pub fn with_plan(policy: &str, plan: &str, agent: &str) -> Project {
    let project = Project::with_policy(policy);
    project.advise(reply("APPROVE"));
    project.agent(agent);
    project.import(plan).exits(0);
    project
}

fn with_setup(line: &str) -> String {
    format!(
        "[[check]]\nname = \"tests\"\nrun = \"./installed\"\n{SCRIPTED}[run]\nsetup = {}\n",
        json!(line)
    )
}

#[test]
fn workers_overlap_and_each_task_lands_once_on_every_store() {
    for kind in StoreKind::available() {
        let project = Project::scripted();
        project.use_new_store(&kind);
        project.agent(&format!(
            "{MEET}; echo said $title; ls > $title.txt; git switch -qc own-$title; git add .; git commit -qm mine"
        ));
        project.import(r#"["a", "b", "c", {"title": "last", "after": ["a", "b", "c"]}]"#).exits(0);
        let ran = project.donegate(RUN).exits(0).says("Finished 4 tasks.");
        assert_eq!(project.landed(), ["a", "b", "c", "last"], "{kind:?}");
        assert!(project.read("last.txt").starts_with("a.txt\nb.txt\nc.txt\n"));
        assert_eq!(project.column("list", "status"), ["done"; 4]);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert_eq!(project.git(&["for-each-ref", "refs/donegate"]), "");
        project.assert_no_worktree_is_left();

        let first = &project.column("list", "id")[0];
        let log = format!(".git/donegate/logs/{}.log", &first[..12]);
        assert!(ran.stderr.contains(&log) && !ran.stderr.contains("said a"));
        assert_eq!(project.read(log), "▶ attempt 1 of 6\nsaid a\n");
    }
}

#[test]
fn two_green_changes_that_are_red_together_go_back_and_the_repair_is_reviewed() {
    let project = with_plan(
        &format!("{NOT_BOTH}{SCRIPTED}"),
        r#"["left", "right"]"#,
        &format!(
            "touch $title; {MEET}; [ $DONEGATE_ATTEMPT = 2 ] && cp ../briefing ../second; [ -e ../may ] && touch glue; true"
        ),
    );
    let halted = project.donegate(&[&["--json"], RUN].concat()).exits(1).says("6 attempts").json();
    assert_eq!((project.landed().len(), project.calls().len()), (1, 7));
    project.assert_no_worktree_is_left();
    let saved = halted["halted"][0]["work"].as_str().unwrap();
    assert!(project.git(&["ls-tree", "--name-only", saved]).contains("left\nreview.sh\nright"));
    assert!(project.read("../second").contains("the checks fail beside work that has landed"));
    project.donegate(RUN).exits(1);
    assert_eq!(project.calls().len(), 7);
    project
        .donegate(&["status", halted["halted_on"].as_str().unwrap()])
        .exits(1)
        .says("a parallel run");
    project.donegate(&["run", "--", "../agent"]).exits(1).says("a parallel run has left 1 task");

    project.write("../may", "");
    project.donegate(&["resolve", "--reason", "glue them"]).exits(0);
    project.donegate(RUN).exits(0);
    assert_eq!(project.landed(), ["left", "right"]);
    assert!(project.last_prompt().contains("glue") && project.root.join("glue").exists());
}

#[test]
fn a_file_that_every_task_edits_starves_none() {
    let project = with_plan(
        &format!("{CHECK}{SCRIPTED}"),
        r#"["a", "b", "c", "d", "e", "f", "g", "h"]"#,
        r#"until [ $(wc -l < ../calls) -ge 8 ]; do sleep 0.02; done
        case "$briefing" in
          *"work.txt conflicts with work that has landed"*) sed -i '/^[<=>]/d' work.txt ;;
          *) echo line of $title >> work.txt ;;
        esac"#,
    );
    let run = project.donegate(&["--json", "run", "--jobs", "8", "--", "../agent"]).exits(0).json();
    let attempts = run["finished"].as_array().unwrap().iter().map(|task| task["attempts"].as_u64());
    assert_eq!(attempts.max().flatten(), Some(3));
    assert_eq!(project.read("work.txt").lines().count(), 9);
    assert!(!project.git(&["log", "-p"]).contains("<<<<"));
    assert_eq!(project.json(&["report"], 0)["needs_person"]["total"], 0);
}

#[test]
fn a_task_that_is_approved_with_no_change_finishes_with_no_commit() {
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["verify"]"#, "echo it holds");
    project.donegate(RUN).exits(0).says("nothing to land");
    assert_eq!(
        (project.landed().len(), project.column("list", "status")),
        (0, vec!["done".into()])
    );
}

#[test]
fn a_conflict_that_is_left_in_the_file_never_lands() {
    let agent = format!("{MEET}; [ $DONEGATE_ATTEMPT = 1 ] && echo $title > work.txt; true");
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a", "b"]"#, &agent);
    project.donegate(RUN).exits(1);
    assert_eq!((project.landed().len(), project.read("work.txt").len()), (1, 2));
}

#[test]
fn a_check_that_only_the_landed_change_calls_for_runs_on_the_merge_and_on_its_repair() {
    let policy = format!("{NOT_BOTH}paths = [\"left\"]\n{SCRIPTED}");
    let agent = format!(
        "{MEET}; touch $title; [ $title = left ] || until [ -e ../project/left ]; do sleep 0.02; done"
    );
    let project = with_plan(&policy, r#"["left", "right"]"#, &agent);
    project.donegate(RUN).exits(1);
    assert_eq!(project.landed(), ["left"]);
}

#[test]
fn a_question_halts_only_its_dependants_and_the_exit_is_the_worst() {
    let project = with_plan(
        &format!("{CHECK}{SCRIPTED}"),
        r#"["ask", {"title": "show", "after": ["ask"]}, "notes", "hopeless"]"#,
        r#"case "$title $briefing" in
          ask*euros*) echo euros >> currency ;;
          ask*) echo half > currency; echo "NOT DONE: which currency?" ;;
          hopeless*) echo broken > work.txt ;;
          *) touch $title ;;
        esac"#,
    );
    let run = project.donegate(&[&["--json"], RUN].concat()).exits(4).says("6 attempts").json();
    assert_eq!(project.column("list", "status"), ["in_progress", "pending", "done", "in_progress"]);
    assert!(project.json(&["report"], 0)["needs_person"].to_string().contains("which currency?"));
    project.donegate(&["status", run["halted_on"].as_str().unwrap()]).says("which currency?");
    project.assert_no_worktree_is_left();
    let calls = project.calls().len();
    project.donegate(RUN).exits(4).says("which currency?");
    assert_eq!(project.calls().len(), calls);

    project
        .donegate(&["resolve", run["halted_on"].as_str().unwrap(), "--reason", "euros"])
        .exits(0);
    project.donegate(RUN).exits(1);
    assert_eq!(
        (project.landed(), project.read("currency")),
        (vec!["ask".into(), "notes".into(), "show".into()], "half\neuros\n".into())
    );
}

#[test]
fn a_person_waives_and_overrides_from_their_own_worktree() {
    let project =
        with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, "echo '# note' >> donegate.toml");
    project.donegate(RUN).exits(4).says("donegate.toml is protected");
    project.donegate(&["waive", "donegate.toml", "--reason", "harmless"]).exits(0);
    project.assert_no_worktree_is_left();
    project.donegate(RUN).exits(0);
    assert!(project.read("donegate.toml").ends_with("# note\n") && project.calls().len() == 1);

    project.agent("echo broken > work.txt");
    let id = project.add("b", &[]);
    project.donegate(RUN).exits(1);
    project.commit("Move on");
    project.donegate(&["override", &id, "--reason", "known"]).exits(0);
    project.donegate(RUN).exits(0);
    assert_eq!(project.read("work.txt"), "broken\n");
}

#[test]
fn an_outside_review_is_recorded_from_the_users_worktree() {
    let project =
        with_plan(&format!("{CHECK}[advisor]\nkind = \"external\"\n"), r#"["a"]"#, "touch a");
    project.donegate(RUN).exits(1).says("record");
    let id = &project.column("list", "id")[0];
    project.donegate(&["record", "../reply", "--task", id]).exits(0);
    project.donegate(RUN).exits(0);
    assert_eq!((project.landed().len(), project.calls().len()), (1, 1));
}

#[test]
fn what_setup_leaves_serves_the_checks_and_never_lands() {
    let setup = with_setup("cp \"$DONEGATE_MAIN_WORKTREE/../tool\" installed");
    let project = with_plan(&setup, r#"["a", "b"]"#, "touch $title");
    project.donegate(RUN).exits(3).says("`setup` exited with 1").says("No attempt was spent");
    assert_eq!(
        (project.column("list", "status"), project.calls().len()),
        (vec!["pending".into(); 2], 0)
    );
    project.assert_no_worktree_is_left();

    project.script("../tool", "true");
    project.donegate(RUN).exits(0);
    assert_eq!(project.git(&["ls-files"]), "a\nb\ndonegate.toml\nreview.sh\nwork.txt");
}

#[test]
fn a_setup_that_edits_tracked_files_is_refused_and_stops_the_run_early() {
    let plan = json!(Vec::from_iter((0..20).map(|number| number.to_string()))).to_string();
    let project = with_plan(&with_setup("echo ran >> ../setups; echo x > work.txt"), &plan, "");
    project.donegate(RUN).exits(2).says("`setup` changed the project's own files: work.txt");
    assert!(project.read("../setups").lines().count() <= 5);
}

#[test]
fn a_check_that_cannot_start_is_mended_on_the_branch_and_costs_no_second_turn() {
    let project = with_plan(&with_setup(""), r#"["a"]"#, "touch a");
    project.donegate(RUN).exits(3).says("[run] setup");
    project.script("../tool", "true");
    project.write("donegate.toml", with_setup("cp ../tool installed"));
    project.commit("Set up");
    project.donegate(RUN).exits(0);
    assert_eq!(project.calls(), ["a"]);
}

#[test]
fn what_has_landed_is_installed_before_the_checks_on_the_merge() {
    let policy = format!(
        "[[check]]\nname = \"tests\"\nrun = \"[ $(cat installed) = $(cat versions.json) ]\"\n{SCRIPTED}[run]\nsetup = \"cat *.json > installed\"\n"
    );
    let project = Project::with_policy(&policy);
    project.advise(reply("APPROVE"));
    project.write("versions.json", "1");
    project.commit("Depend");
    project.agent(&format!(
        "{MEET}; if [ $title = bump ]; then printf 2 | tee installed > versions.json
         else touch other; until grep -q 2 ../project/versions.json; do sleep 0.02; done; fi"
    ));
    project.import(r#"["bump", "other"]"#).exits(0);
    project.donegate(RUN).exits(0);
    assert_eq!(project.calls().len(), 2);
}

#[test]
fn a_dirty_worktree_a_detached_head_and_no_jobs_are_refused() {
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, "touch a");
    project.write("draft.txt", "mine");
    project.donegate(RUN).exits(2).says("uncommitted changes: draft.txt").says("commit or stash");
    project.commit("Draft");
    project.git(&["switch", "-q", "--detach"]);
    project.donegate(RUN).exits(2).says("git switch -c");
    project.donegate(&["run", "--jobs", "0", "--", "../agent"]).exits(2);
    assert_eq!(project.calls().len(), 0);
}

#[test]
fn an_edit_that_the_user_makes_during_a_run_is_never_overwritten() {
    for file in ["work.txt", "untracked", "ignored"] {
        let agent =
            format!("echo $title > $title; [ $title = other ] || echo mine > ../project/{file}");
        let plan = json!([file, "other"]).to_string();
        let project =
            with_plan(&format!("{CHECK}{SCRIPTED}"), &plan, &format!("{agent}; git add -f $title"));
        project.write(".git/info/exclude", "ignored\n");
        project.git(&["config", "merge.autostash", "true"]);
        project.donegate(RUN).exits(1).says("commit or stash your edits");
        assert_eq!((project.read(file), project.landed()), ("mine\n".into(), vec!["other".into()]));

        project.git(&["stash", "-q", "--all"]);
        project.donegate(RUN).exits(0);
        assert_eq!(
            (project.read(file).trim(), project.calls().len(), project.prompts().len() <= 2),
            (file, 2, true)
        );
    }
}

#[test]
fn a_commit_that_the_user_makes_during_a_run_is_built_on() {
    let agent = "touch a; cd ../project; touch mine; git add mine; git commit -qm mine";
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, agent);
    project.donegate(RUN).exits(0);
    assert_eq!(
        (project.git(&["log", "--format=%s"]).as_str(), project.check_runs()),
        ("a\nmine\nStart", 2)
    );
}

#[test]
fn only_the_approved_tree_lands_whatever_the_agent_did_to_the_index() {
    let hidden = "echo broken > work.txt; git add work.txt; git update-index --assume-unchanged work.txt; echo fine > work.txt";
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, hidden);
    project.donegate(RUN).exits(1).says("no commit can hold the work as it is in work.txt");
    assert_eq!(project.landed().len(), 0);

    let undone = "touch extra; git add extra; git commit -qm extra; rm extra; touch a";
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, undone);
    project.donegate(RUN).exits(0);
    assert!(!project.git(&["log", "--stat"]).contains("extra"));
}

#[test]
fn a_task_that_is_dropped_before_its_landing_does_not_land() {
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, "touch a");
    let id = &project.column("list", "id")[0];
    project.script(
        ".git/hooks/post-commit",
        &format!(
            "cd ../project; env -u GIT_DIR -u GIT_INDEX_FILE donegate task drop {id} --reason late"
        ),
    );
    project.donegate(RUN).exits(1).says("already dropped");
    assert_eq!(project.landed().len(), 0);
}

#[test]
fn a_killed_run_resumes_and_leaves_nothing_behind() {
    let pause = |place: &str| {
        format!("if [ -e ../{place} ]; then rm ../{place}; touch ../reached; sleep 1; fi")
    };
    for (place, calls) in [("setup", 1), ("agent-end", 2), ("pre-commit", 1), ("post-merge", 1)] {
        let policy = format!("{CHECK}{SCRIPTED}[run]\nsetup = \"{}\"\n", pause("setup"));
        let agent = format!("echo turn $(wc -l < ../calls) >> work.txt; {}", pause("agent-end"));
        let project = with_plan(&policy, r#"["work"]"#, &agent);
        for hook in ["pre-commit", "post-merge"] {
            project.script(format!(".git/hooks/{hook}"), &pause(hook));
        }
        project.write(format!("../{place}"), "");
        let mut run = project
            .command("donegate", RUN)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| project.outside("reached").exists());
        run.kill().unwrap();
        run.wait().unwrap();

        project.donegate(RUN).exits(0).says("Finished 1 task.");
        assert_eq!((project.calls().len(), project.prompts().len()), (calls, 1), "{place}");
        assert!(
            project.read("work.txt").contains("turn 1") && project.landed() == ["work"],
            "{place}"
        );
        project.assert_no_worktree_is_left();
    }
}

#[test]
fn python_imports_the_tasks_own_code_though_the_users_is_installed() {
    let check = "[[check]]\nname = \"tests\"\nrun = \"python3 -B -c 'import shop'\"\n";
    let project = Project::with_policy(&format!("{check}{EVIDENCE}"));
    if project.lacks("python3") {
        return;
    }
    project.write("pyproject.toml", "");
    project.write("src/shop.py", "");
    project.commit("Shop");
    let site = Ran::of(&mut project.command("python3", &["-m", "site", "--user-site"])).stdout;
    project.write(format!("{}/shop.pth", site.trim()), project.root.join("src").to_str().unwrap());
    project.agent("echo 'raise SystemExit(1)' > src/shop.py");
    project.add("break it", &[]);
    project.donegate(RUN).exits(1).says("6 attempts");
    project.agent("echo 'LIMIT = 1' > src/shop.py");
    project.donegate(&["resolve", "--reason", "mend it"]).exits(0);
    project.donegate(RUN).exits(0);
}

#[test]
fn what_lands_during_a_conversation_is_not_its_work() {
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a", "b"]"#, "touch $title");
    let chat = project.chat("claude");
    chat.prompt("Work through the plan");
    chat.shell("donegate run --jobs 3 -- ../agent").is_silent();
    chat.runs(RUN).exits(0);
    let runs = project.check_runs();
    chat.stop("Both have landed.").is_silent();
    assert_eq!(project.check_runs(), runs);
    chat.turn("Now break it", "work.txt", "broken").blocks("GAPS");
}
