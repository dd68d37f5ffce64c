//! `review --head`: a commit that is not checked out.

use crate::support::project::{CHECK, Project, SCRIPTED, reply};

/// A branch `topic` with this work, and the user back on main with an edit of their own.
fn with_branch(project: &Project, file: &str, content: &str) {
    project.git(&["switch", "-qc", "topic"]);
    project.write(file, content);
    project.commit("Do the work");
    project.git(&["switch", "-q", "main"]);
    project.write("work.txt", "broken, and mine\n");
}

#[test]
fn a_branch_is_judged_and_the_users_worktree_is_left_alone() {
    let project = Project::scripted();
    with_branch(&project, "work.txt", "theirs\n");
    let tree = project.json(&["review", "--head", "topic"], 0)["tree"].clone();
    assert_eq!(tree, project.git(&["rev-parse", "topic^{tree}"]));
    assert!(
        project.last_prompt().contains("+theirs") && !project.last_prompt().contains("and mine")
    );
    assert_eq!(project.git(&["status", "--porcelain", "--branch"]), "## main\n M work.txt");
    project.assert_no_worktree_is_left();
    project.donegate(&["status"]).exits(1);

    project.donegate(&["review", "--head", "topic", "--base", "HEAD"]).exits(0);
    assert_eq!(project.prompts().len(), 1);
}

#[test]
fn a_rejection_names_the_command_and_a_person_can_override_it() {
    let project = Project::scripted();
    with_branch(&project, "work.txt", "theirs\n");
    project.advise(reply("GAPS"));
    let arguments = ["review", "--head", "topic", "--base", "main"];
    let rejected = project.json(&arguments, 1);
    assert!(rejected["next"].as_str().unwrap().contains("review --head topic --base main"));
    project
        .donegate(&["override", rejected["task"].as_str().unwrap(), "--reason", "fine"])
        .exits(0);
    project.donegate(&arguments).exits(0);
    project.assert_no_worktree_is_left();
}

#[test]
fn a_commit_of_the_default_branch_is_measured_from_its_parent() {
    let project = Project::scripted();
    project.donegate(&["review", "--head", "HEAD"]).exits(2).says("has no parent");
    project.donegate(&["review", "--head", "nowhere"]).exits(2).says("is not a revision");
    project.write("work.txt", "broken\n");
    project.commit("Break it");
    project.write("work.txt", "mended\n");
    project.commit("Mend it");
    project.donegate(&["review", "--head", "HEAD"]).exits(0);
    assert!(project.last_prompt().contains("-broken"));
    project.donegate(&["review", "--head", "HEAD~"]).exits(1).says("tests");
    project.assert_no_worktree_is_left();
}

#[test]
fn the_policy_and_its_setup_are_the_bases() {
    let policy = |setup: &str| format!("{CHECK}{SCRIPTED}[run]\nsetup = \"touch ../{setup}\"\n");
    let project = Project::with_policy(&policy("trusted"));
    with_branch(&project, "donegate.toml", &policy("untrusted"));
    project.donegate(&["review", "--head", "topic"]).exits(4).says("donegate.toml is protected");
    assert!(project.outside("trusted").exists() && !project.outside("untrusted").exists());
}

#[test]
fn a_secret_of_the_users_worktree_is_masked() {
    let project = Project::scripted();
    with_branch(&project, "client.py", "connect('q8Zr3xLw0pVt71Kd')\n");
    project.write(".git/info/exclude", ".env\n");
    project.write(".env", "API_TOKEN=q8Zr3xLw0pVt71Kd\n");
    let request = project.donegate(&["review", "--head", "topic", "--dry-run"]).exits(0).stdout;
    assert!(request.contains("+connect(") && !request.contains("q8Zr3xLw0pVt71Kd"));
}

#[test]
fn a_branch_is_held_to_the_default_branchs_newest_policy_and_to_its_setup() {
    let project =
        Project::with_policy(&format!("{CHECK}{SCRIPTED}[run]\nsetup = \"! grep -s bad lock\"\n"));
    with_branch(&project, "lock", "bad\n");
    project.donegate(&["review", "--head", "topic"]).exits(1).says("it works on `main`");
    project.write(
        "donegate.toml",
        format!("[[check]]\nname = \"newer\"\nrun = \"false\"\n{SCRIPTED}"),
    );
    project.commit("Tighten");
    project.donegate(&["review", "--head", "topic"]).exits(1).says("newer").says("Work on topic");
    project
        .donegate(&["review", "--head", "main~", "--base", "main"])
        .exits(2)
        .says("already holds");
    project.assert_no_worktree_is_left();
}
