//! Running cargo on this workspace.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Result;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

pub fn command(arguments: &[&str]) -> Command {
    let mut command = in_workspace(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(arguments);
    command
}

/// Cargo, or a program that starts it.
pub fn in_workspace(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // `cargo run` describes xtask's own package in these, and build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result {
    let words: Vec<_> =
        command.get_args().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let line = format!(
        "{} {}",
        Path::new(command.get_program()).file_name().unwrap_or_default().display(),
        words.join(" ")
    );
    eprintln!("$ {line}");
    if command.status()?.success() { Ok(()) } else { Err(format!("`{line}` failed").into()) }
}

/// What a cargo command that must succeed prints.
pub fn output(arguments: &[&str]) -> Result<String> {
    let output = command(arguments).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("`cargo {}` failed", arguments.join(" ")).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

pub fn metadata() -> Result<Value> {
    Ok(serde_json::from_str(&output(&["metadata", "--format-version", "1", "--no-deps"])?)?)
}

pub fn target_folder() -> Result<PathBuf> {
    Ok(metadata()?["target_directory"].as_str().ok_or("cargo names no target folder")?.into())
}

/// Builds `donegate` in the `dev` or `release` profile and gives its path.
pub fn binary(profile: &str) -> Result<PathBuf> {
    build(&["donegate"], profile)
}

/// Builds the program that fills stores. With `donegate` beside it, both use one build of their dependencies.
#[cfg(unix)]
pub fn filler() -> Result<PathBuf> {
    build(&["xtask-fill", "donegate"], "release")
}

/// Gives the path of the first package's program.
fn build(packages: &[&str], profile: &str) -> Result<PathBuf> {
    run(command(&["build", "--profile", profile])
        .args(packages.iter().flat_map(|name| ["--package", name])))?;
    Ok(target_folder()?.join(if profile == "dev" { "debug" } else { profile }).join(packages[0]))
}
