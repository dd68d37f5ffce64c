//! What to start on Windows for a program's name, so that a command means there what it does on Unix.
//!
//! Windows itself finds only an `.exe` and reads no `#!` line, and its own `bash` leads into another system, WSL.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

/// Those of the usual `PATHEXT` that start without a script host, in its order.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];
const SHELLS: [&str; 2] = ["sh", "bash"];
/// Enough for a `#!` line, or for a whole shim.
const HEAD_BYTES: u64 = 4096;
/// Git's shell cuts a longer argument short, and would run what is left of a line.
const MAX_SHELL_ARGUMENT: usize = 8000;

#[derive(Debug, PartialEq, Eq)]
struct Launch {
    executable: PathBuf,
    /// Goes before the command's own arguments.
    script: Option<PathBuf>,
}

/// The same command, with the file that Windows can start.
#[cfg(windows)]
pub fn command_for(asked: &std::process::Command) -> io::Result<std::process::Command> {
    use std::env;
    use std::os::windows::process::CommandExt;

    let own_path = asked.get_envs().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let path =
        own_path.and_then(|(_, value)| value).map(Into::into).or_else(|| env::var_os("PATH"));
    let search = Search(env::split_paths(&path.unwrap_or_default()).collect());
    let folder = asked.get_current_dir().unwrap_or(Path::new(""));
    let Launch { executable, script } = search.launch(asked.get_program().as_ref(), folder)?;

    let mut command = std::process::Command::new(&executable);
    for argument in script.iter().map(|script| script.as_os_str()).chain(asked.get_args()) {
        match is_shell(&executable) {
            true => command.raw_arg(quoted_for_shell(argument)?),
            false => command.arg(argument),
        };
    }
    for (name, value) in asked.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(folder) = asked.get_current_dir() {
        command.current_dir(folder);
    }
    Ok(command)
}

/// The folders of the PATH.
struct Search(Vec<PathBuf>);

impl Search {
    /// A name with a folder in it is relative to `folder`. No other is looked for there, where an agent can write.
    fn launch(&self, program: &Path, folder: &Path) -> io::Result<Launch> {
        let file = match program.components().count() {
            1 => self.named(program)?,
            _ => program_at(&std::path::absolute(folder.join(program))?)
                .ok_or_else(|| not_found(program))?,
        };
        let file = shimmed(&file).unwrap_or(file);
        Ok(match interpreter(&file) {
            Some(name) => Launch { executable: self.named(name.as_ref())?, script: Some(file) },
            None => Launch { executable: file, script: None },
        })
    }

    fn all<'a>(&'a self, name: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        let folders = self.0.iter().filter(|folder| folder.is_absolute());
        folders.filter_map(move |folder| program_at(&folder.join(name)))
    }

    fn named(&self, name: &Path) -> io::Result<PathBuf> {
        if is_shell(name) {
            return self.shell(name);
        }
        // Python's installer and its virtual environments make no `python3`, and Windows' own only opens a shop.
        let usual = (name == Path::new("python3")).then_some(Path::new("python"));
        let mut found = usual.into_iter().chain([name]).flat_map(|name| self.all(name));
        found.next().ok_or_else(|| not_found(name))
    }

    /// The one in Git's `bin`, which puts `grep`, `sed` and the rest on the PATH. The installer puts none of them there.
    fn shell(&self, name: &Path) -> io::Result<PathBuf> {
        let in_installation = |git: PathBuf| {
            // Git is in `cmd`, `bin` or `mingw64/bin`.
            let mut tops = git.ancestors().skip(2).take(2);
            tops.find_map(|top| program_at(&top.join("bin").join(name)))
        };
        let beside_sh = || program_at(&self.all("sh".as_ref()).next()?.with_file_name(name));
        self.all("git".as_ref()).find_map(in_installation).or_else(beside_sh).ok_or_else(|| {
            let cause = "there is no POSIX shell: install Git for Windows (not MinGit), and put its `git` on PATH";
            io::Error::new(ErrorKind::NotFound, cause)
        })
    }
}

fn not_found(program: &Path) -> io::Error {
    io::Error::new(ErrorKind::NotFound, format!("`{}` was not found", program.display()))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

fn is_shell(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| SHELLS.iter().any(|shell| stem.eq_ignore_ascii_case(shell)))
}

/// With an extension if it lacks one, since npm leaves a shell script `codex` beside `codex.cmd`.
fn program_at(path: &Path) -> Option<PathBuf> {
    let extended = EXTENSIONS.iter().map(|extension| path.with_added_extension(extension));
    let mut candidates = extended.chain([path.to_owned()]).filter(|file| file.is_file());
    candidates.find(|file| has_extension(file, &EXTENSIONS) || interpreter(file).is_some())
}

fn head(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The program that a script's `#!` line names, without its folder. As in git, its options are dropped.
fn interpreter(file: &Path) -> Option<String> {
    let text = (!has_extension(file, &EXTENSIONS)).then(|| head(file))??;
    let words = text.lines().next()?.strip_prefix("#!")?.split_whitespace();
    let plain = words.filter(|word| !word.starts_with('-') && !word.contains('='));
    plain.filter_map(|word| word.rsplit('/').next()).find(|name| *name != "env").map(Into::into)
}

/// What a shim of npm's runs. The shim itself goes through `cmd.exe`, which takes no line break and at most 8,191 characters.
fn shimmed(file: &Path) -> Option<PathBuf> {
    let text = has_extension(file, &["cmd"]).then(|| head(file))??;
    let call = text.trim_end().strip_suffix("%*")?.trim_end().strip_suffix('"')?;
    let target = call.rsplit_once(r#""%dp0%\"#)?.1;
    program_at(&file.parent()?.join(target.split('\\').collect::<PathBuf>()))
}

/// Git's shell splits its own command line. Outside double quotes it drops a `'`, and expands `{a,b}` and `[id].js`.
fn quoted_for_shell(argument: &OsStr) -> io::Result<String> {
    let text = argument.to_string_lossy();
    if text.chars().count() > MAX_SHELL_ARGUMENT {
        let cause = format!(
            "a shell line on Windows may have {MAX_SHELL_ARGUMENT} characters: move it to a script"
        );
        return Err(io::Error::new(ErrorKind::InvalidInput, cause));
    }
    Ok(format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"")))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const FILES: &[(&str, &str)] = &[
        ("System32/bash.exe", ""),
        ("System32/python3.exe", ""),
        ("Git/cmd/git.exe", ""),
        ("Git/bin/sh.exe", ""),
        ("Git/bin/bash.exe", ""),
        ("apps/node.exe", ""),
        ("apps/python.exe", ""),
        ("apps/mvn", "#!/bin/sh"),
        ("apps/mvn.cmd", "@java %*\r\n"),
        ("apps/notes", "no program"),
        ("apps/codex", "#!/bin/sh"),
        ("apps/codex.cmd", "@ECHO off\r\n\"%_prog%\"  \"%dp0%\\lib\\codex.js\" %*\r\n"),
        ("apps/lib/codex.js", "#!/usr/bin/env -S node --no-warnings\r\n"),
        ("apps/claude.cmd", "@ECHO off\r\n\"%dp0%\\lib\\claude.exe\"   %*\r\n"),
        ("apps/lib/claude.exe", ""),
        ("project/git.exe", ""),
        ("project/review.sh", "#!/bin/bash -e\n"),
        ("project/review.py", "#!/usr/bin/env python3\n"),
    ];

    fn machine() -> tempfile::TempDir {
        let disk = tempfile::tempdir().unwrap();
        for (path, content) in FILES {
            let path = disk.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        disk
    }

    #[test]
    fn a_name_starts_what_it_would_on_unix() {
        let disk = machine();
        let at = |path: &str| disk.path().join(path);
        let search = Search(vec![".".into(), at("System32"), at("Git/cmd"), at("apps")]);
        for (name, executable, script) in [
            ("git", "Git/cmd/git.exe", None),
            ("node.exe", "apps/node.exe", None),
            ("sh", "Git/bin/sh.exe", None),
            ("bash", "Git/bin/bash.exe", None),
            ("mvn", "apps/mvn.cmd", None),
            ("codex", "apps/node.exe", Some("apps/lib/codex.js")),
            ("claude", "apps/lib/claude.exe", None),
            ("./review.sh", "Git/bin/bash.exe", Some("project/review.sh")),
            ("./review.py", "apps/python.exe", Some("project/review.py")),
        ] {
            let launch = search.launch(name.as_ref(), &at("project")).unwrap();
            assert_eq!(launch, Launch { executable: at(executable), script: script.map(at) });
        }
        for name in ["notes", "review.sh", "./absent"] {
            assert!(search.launch(name.as_ref(), &at("project")).is_err(), "{name}");
        }
    }

    #[test]
    fn a_shim_without_node_and_a_shell_without_git_say_what_is_missing() {
        let disk = machine();
        let search = Search(vec![disk.path().join("System32")]);
        for (name, missing) in [("apps/codex", "`node`"), ("bash", "Git for Windows")] {
            let error = search.launch(name.as_ref(), disk.path()).unwrap_err();
            assert!(error.to_string().contains(missing), "{error}");
        }
    }

    #[test]
    fn the_shell_gets_each_argument_whole() {
        for (argument, quoted) in [
            ("it's[id].js", r#""it's[id].js""#),
            (r#"a\\b "$@""#, r#""a\\\\b \"$@\"""#),
            ("", r#""""#),
        ] {
            assert_eq!(quoted_for_shell(argument.as_ref()).unwrap(), quoted);
        }
        assert!(quoted_for_shell("x".repeat(MAX_SHELL_ARGUMENT + 1).as_ref()).is_err());
    }
}
