//! What can come between an approval and the branch: hooks, ignored files, nested repositories and a moving base.

use super::jobs::{MEET, RUN, with_plan};
use crate::support::project::{CHECK, Project, SCRIPTED};

fn one_task(agent: &str) -> Project {
    with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a"]"#, agent)
}

#[test]
fn work_that_is_green_only_by_an_ignored_file_goes_back() {
    let check = "[[check]]\nname = \"tests\"\nrun = \"[ -e a.gen ]\"\n";
    let agent =
        r#"touch a a.gen; case "$briefing" in *"files that git ignores"*) git add -f a.gen;; esac"#;
    let project = with_plan(&format!("{check}{SCRIPTED}"), r#"["a"]"#, agent);
    project.write(".gitignore", "*.gen\n");
    project.commit("Ignore");
    project.donegate(RUN).exits(0);
    assert!(project.root.join("a.gen").exists() && project.calls().len() == 2);
}

#[test]
fn caches_cost_no_second_run_of_the_checks() {
    let project = one_task(
        "mkdir -p target tests/__pycache__; touch tests/a target/x tests/__pycache__/x.pyc",
    );
    project.write(".gitignore", "target\n__pycache__\n");
    project.commit("Ignore");
    project.donegate(RUN).exits(0);
    assert_eq!(project.check_runs(), 1);
}

#[test]
fn work_that_breaks_setup_goes_back() {
    let policy = format!("{CHECK}{SCRIPTED}[run]\nsetup = \"! grep -s bad *.json\"\n");
    let agent = r#"case "$briefing" in *"cannot be installed"*) echo good;; *) echo bad;; esac > package.json"#;
    let project = with_plan(&policy, r#"["a"]"#, agent);
    project.donegate(RUN).exits(0);
    assert_eq!(project.read("package.json"), "good\n");
}

#[test]
fn a_commit_that_only_the_worktree_has_is_neither_landed_nor_deleted() {
    let project = one_task("git init -q app; cd app; touch main.py; git add .; git commit -qm own");
    let id = &project.column("list", "id")[0];
    let folder = project.outside(&format!("project.donegate-{}", &id[..12]));
    project
        .donegate(RUN)
        .exits(1)
        .says("app is a repository of its own")
        .says(folder.to_str().unwrap());
    assert!(project.landed().is_empty() && folder.join("app/main.py").exists());
    std::fs::remove_dir_all(folder).unwrap();
    project.agent("touch a");
    project.donegate(&["resolve", "--reason", "no repository of its own"]).exits(0);
    project.donegate(RUN).exits(0);
    project.assert_no_worktree_is_left();
}

#[test]
fn the_agent_can_reach_its_own_side_of_a_binary_conflict() {
    let agent = format!(
        r#"{MEET}; own=$(echo "$briefing" | sed -n 's/.*your version is in commit \([0-9a-f]*\).*/\1/p')
        if [ "$own" ]; then git show $own:logo >> logo; else printf '\0%s' $title > logo; fi"#
    );
    let project = with_plan(&format!("{CHECK}{SCRIPTED}"), r#"["a", "b"]"#, &agent);
    project.donegate(RUN).exits(0);
    assert!(["\0a\0b", "\0b\0a"].contains(&project.read("logo").as_str()));
}

#[test]
fn what_an_agent_merges_from_the_branch_is_not_its_work() {
    let agent = "(cd ../project; echo '# mine' >> donegate.toml; git commit -qam mine)
        touch a; git add a; git commit -qm own; git rebase -q main";
    let project = one_task(agent);
    project.donegate(RUN).exits(0);
    assert_eq!(project.git(&["show", "--format=%s", "--name-only"]), "a\n\na");
}

#[test]
fn a_hook_that_refuses_goes_to_the_agent_and_one_that_formats_does_not() {
    let project = one_task(
        r#"echo raw > a; case "$briefing" in *"wants feat:"*) echo "COMMIT: feat: add a";; esac"#,
    );
    project.script(".git/hooks/pre-commit", "! grep -q raw a || { echo neat > a; exit 1; }");
    project.script(".git/hooks/commit-msg", "grep -q ^feat: $1 || { echo wants feat:; exit 1; }");
    project.donegate(RUN).exits(0);
    assert_eq!(
        (project.landed(), project.read("a")),
        (vec!["feat: add a".into()], "neat\n".into())
    );
    assert_eq!(project.calls().len(), 2);
}

#[test]
fn a_dependency_that_is_added_later_comes_first_and_is_in_the_worktree() {
    let project =
        one_task("touch $title; [ $title = b ] || [ -e b ] || echo 'NOT DONE: b is missing'");
    let first = project.column("list", "id").remove(0);
    project.donegate(RUN).exits(4);
    project.donegate(&["task", "extend", &first, "--after", &project.add("b", &[])]).exits(0);
    project.donegate(RUN).exits(0);
    assert_eq!(project.git(&["log", "--format=%s"]), "a\nb\nStart");
}

#[test]
fn halted_work_waits_for_its_own_branch_or_for_a_person_to_take_it_over() {
    let project = one_task("touch a; echo 'NOT DONE: is this right?'");
    let id = project.column("list", "id").remove(0);
    project.donegate(RUN).exits(4);
    project.donegate(&["resolve", "--reason", "yes"]).exits(0);
    project.git(&["switch", "-qc", "other"]);
    project.donegate(RUN).exits(1).says("git switch main");
    project.donegate(&["task", "start", &id, "--take-over"]).exits(0);
    project.donegate(RUN).exits(1).says("unfinished in this worktree itself");
    project.git(&["cherry-pick", "--no-commit", &format!("donegate/work/{}", &id[..12])]);
    project.donegate(&["review"]).exits(0);
    project.donegate(&["task", "done"]).exits(0);
}

#[test]
fn a_missing_identity_or_an_uncommitted_policy_is_found_before_any_work() {
    let project = one_task("touch a");
    project.git(&["rm", "-q", "--cached", "donegate.toml"]);
    project.git(&["commit", "-qm", "Keep it local"]);
    project.donegate(RUN).exits(2).says("has no donegate.toml");
    project.commit("Share it");
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    project.donegate(RUN).exits(2).says("git config user.name");
    assert_eq!(project.calls().len(), 0);
}

#[test]
fn a_folder_that_the_agent_cut_off_from_the_repository_is_not_deleted() {
    let project = one_task("echo precious > a; rm .git; git init -q; echo 'NOT DONE: and now?'");
    let id = &project.column("list", "id")[0];
    project.donegate(RUN);
    project.donegate(&["resolve", id, "--reason", "go on"]).exits(0);
    project.donegate(RUN).exits(3).says("no longer a git worktree");
    assert_eq!(project.read(format!("../project.donegate-{}/a", &id[..12])), "precious\n");
}
