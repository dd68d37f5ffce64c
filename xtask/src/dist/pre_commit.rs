//! Tries `.pre-commit-hooks.yaml` under pre-commit itself, with real commits and pushes.

use std::fs;
use std::path::Path;

use donegate_sandbox::{Ran, Sandbox};

use super::tools::Tools;
use super::trial::init;
use crate::{Result, cargo};

const PRE_COMMIT: &str = "pre-commit==4.7.0";
const TEST: &str = "def test_sum():\n    assert 1 + 1 == 2\n";

pub fn run(binary: &Path, tools: &Tools) -> Result {
    cargo::run(tools.pip_install().arg(PRE_COMMIT))?;
    let hooks = Sandbox::new(binary);
    fs::create_dir(hooks.root.join("packaging"))?;
    for file in [".pre-commit-hooks.yaml", "packaging/pre-commit.sh"] {
        fs::copy(cargo::root().join(file), hooks.root.join(file))?;
    }
    hooks.commit("Hooks");

    let project = Sandbox::new(binary);
    project.link("pre-commit", &tools.path("pre-commit"));
    let config = format!(
        "repos:\n- repo: {}\n  rev: {}\n  hooks: [id: donegate-scan, id: donegate-review]\n",
        hooks.root.display(),
        hooks.git(&["rev-parse", "HEAD"])
    );
    project.write(".pre-commit-config.yaml", config);
    project.write("test_sum.py", TEST);
    let install = ["install", "-t", "pre-commit", "-t", "pre-push"];
    Ran::of(&mut project.command("pre-commit", &install)).exits(0);
    init(&project);
    project.git(&["init", "-q", "--bare", "../remote"]);
    project.git(&["remote", "add", "origin", "../remote"]);
    git(&project, "push origin main~:refs/heads/first").exits(0).says("A first commit");
    git(&project, "push origin main").exits(0);
    scan_hook(&project);
    push_hook(&project);

    fs::remove_file(project.outside("bin/donegate"))?;
    git(&project, "commit --allow-empty -m Without").exits(0).says("nothing was checked");
    Ok(())
}

fn git(project: &Sandbox, words: &str) -> Ran {
    Ran::of(project.command("git", &[]).args(words.split(' ')))
}

fn scan_hook(project: &Sandbox) {
    project.write("test_sum.py", format!("import pytest\n\n@pytest.mark.skip\n{TEST}"));
    git(project, "commit -am Skip").exits(1).says("test-skipped");
    git(project, "commit --allow-empty -m Unstaged").exits(0);
    git(project, "rm -f test_sum.py").exits(0);
    git(project, "commit -m Delete").exits(1).says("test-deleted");
    git(project, "reset --hard origin/main").exits(0);
}

fn push_hook(project: &Sandbox) {
    let commit_on_work = |work: &str| {
        git(project, "switch work").exits(0);
        project.write("work.txt", work);
        project.commit("Work");
        git(project, "switch main").exits(0);
    };
    git(project, "branch work").exits(0);
    commit_on_work("broken\n");
    git(project, "push origin work").exits(1).says("GAPS");
    commit_on_work("mended\n");
    git(project, "push origin work").exits(0).says("APPROVE");

    // A colleague's change to the policy is no part of the rebased branch.
    project.write("donegate.toml", project.read("donegate.toml") + "# A remark.\n");
    project.commit("Policy");
    git(project, "push origin main").exits(1).says("donegate.toml");
    git(project, "push --no-verify origin main").exits(0);
    git(project, "rebase main work").exits(0);
    git(project, "push --force origin work").exits(0).says("APPROVE").says("Work on work");

    // Neither an uncommitted repair nor a started task changes what is judged.
    project.write("work.txt", "broken again\n");
    project.commit("Work");
    project.write("work.txt", "mended again\n");
    git(project, "add work.txt").exits(0);
    git(project, "push origin work").exits(1).says("GAPS");
    project.commit("Work");
    let task = project.donegate(&["task", "add", "More"]).exits(0).stdout;
    project.donegate(&["task", "start", task.trim()]).exits(0);
    git(project, "push origin work").exits(0).says("APPROVE");
}
