//! Installs each package as a user would, with no Rust on the PATH, and uses it.

use std::fs;
use std::path::Path;

use donegate_sandbox::{Ran, Sandbox};

use super::tools::Tools;
use super::{DOCUMENTS, Packer, npm};
use crate::Result;

const CHECK: &str = "! grep broken work.txt";
const GLOBAL: &str = "global/bin/donegate";
const GLOBALLY: &str = "--prefix=../global";

pub fn run(packer: &Packer, tools: &Tools) -> Result {
    let scratch = tempfile::tempdir()?;
    let binary = tools.install_wheel(&packer.out, &scratch.path().join("wheel"))?;
    gate(&Sandbox::new(&binary));

    let name = packer.archive_name();
    let project = Sandbox::new(&scratch.path().join(&name).join("donegate"));
    allow(&project, &["gzip", "tar"])?;
    let mut tar = project.command("tar", &["-xzf"]);
    tar.arg(packer.out.join(format!("{name}.tar.gz"))).current_dir(scratch.path());
    Ran::of(&mut tar).exits(0);
    assert!(DOCUMENTS.iter().all(|document| scratch.path().join(&name).join(document).is_file()));
    gate(&project);

    for scripts in ["--ignore-scripts=false", "--ignore-scripts"] {
        npm_global(packer, scripts)?;
    }
    npm_dev_dependency(packer)?;
    npm_without_the_binary(packer)?;
    super::pre_commit::run(&binary, tools)?;
    println!("Every package works.");
    Ok(())
}

fn allow(project: &Sandbox, tools: &[&str]) -> Result {
    match tools.iter().find(|tool| !project.allow(tool)) {
        Some(tool) => Err(format!("trying the packages needs {tool} on the PATH").into()),
        None => Ok(()),
    }
}

pub fn init(project: &Sandbox) {
    project.write("work.txt", "start\n");
    project.commit("Start");
    let flags = ["init", "--advisor", "evidence", "--host", "claude", "--check", CHECK];
    project.donegate(&flags).exits(0);
    project.commit("Add the gate");
}

fn gate(project: &Sandbox) {
    init(project);
    project.write("work.txt", "broken\n");
    project.donegate(&["review"]).exits(1);
    project.write("work.txt", "mended\n");
    project.donegate(&["review"]).exits(0);
}

/// A project in which `donegate` leads to `command`, once npm has installed these packages.
fn with_npm(packer: &Packer, command: &str, flags: &[&str], names: &[&str]) -> Result<Sandbox> {
    let project = Sandbox::new(Path::new("replaced"));
    fs::remove_file(project.outside("bin/donegate"))?;
    project.link("donegate", &project.outside(command));
    allow(&project, &["node", "npm"])?;
    project.write("package.json", "{}");
    project.write(".gitignore", "node_modules\n");
    let mut npm = project.command("npm", &["install", "--offline", "--no-audit"]);
    npm.args(flags).args(names.iter().map(|name| packer.out.join(npm::tarball(name))));
    Ran::of(&mut npm).exits(0);
    Ok(project)
}

fn npm_global(packer: &Packer, scripts: &str) -> Result {
    let names = ["donegate", &packer.platform.npm_name()];
    let project = with_npm(packer, GLOBAL, &["--global", GLOBALLY, scripts], &names)?;
    if scripts == "--ignore-scripts" {
        project.donegate(&["--no-such-flag"]).exits(2);
    }
    fs::remove_file(project.outside("bin/node"))?;
    gate(&project);
    Ok(())
}

fn npm_dev_dependency(packer: &Packer) -> Result {
    let names = ["donegate", &packer.platform.npm_name()];
    let command = "project/node_modules/donegate/bin/donegate";
    let project = with_npm(packer, command, &["--save-dev", "--ignore-scripts"], &names)?;
    Ran::of(&mut project.command("npm", &["ci", "--offline", "--dry-run"])).exits(0);
    // As pnpm's script does, which must go on working.
    let launcher = ["node_modules/donegate/command/donegate", "--version"];
    for _ in 0..2 {
        Ran::of(&mut project.command("node", &launcher)).exits(0);
    }
    fs::remove_file(project.outside("bin/node"))?;
    gate(&project);
    Ok(())
}

fn npm_without_the_binary(packer: &Packer) -> Result {
    let project = with_npm(packer, GLOBAL, &["--global", GLOBALLY], &["donegate"])?;
    let needed = npm::tarball(&packer.platform.npm_name());
    project.donegate(&["review"]).exits(3).says(&needed);
    project.donegate(&["hook", "claude"]).exits(0).says("systemMessage").says(&needed);
    Ok(())
}
