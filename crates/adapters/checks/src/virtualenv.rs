//! The Python environment that was active at `init`. An agent's host is seldom started from inside it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use donegate_fs::Kind;
use donegate_process::Process;

const FILE: &str = "virtualenv";
const VIRTUAL_ENV: &str = "VIRTUAL_ENV";

/// Where one clone remembers it. Its path is this machine's, so it stays out of the policy.
pub struct Virtualenv {
    file: PathBuf,
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute() && folder.is_dir())
}

/// A line that was written for Unix, so that one policy serves a whole team. On Windows a virtual environment keeps its
/// programs in `Scripts`, and has no `python3`.
pub fn as_on_windows(line: &str) -> String {
    let line = pattern!(r"\bvenv/bin\b").replace_all(line, "venv/Scripts");
    let line = line.replace("Scripts/python3", "Scripts/python");
    format!(r#"python3() {{ python "$@"; }}; {line}"#)
}

impl Virtualenv {
    pub fn new(state_folder: &Path) -> Self {
        Self { file: state_folder.join(FILE) }
    }

    /// Remembers the environment that is active now, and gives it if there is one. Otherwise forgets one that is gone.
    pub fn remember(&self) -> io::Result<Option<PathBuf>> {
        let active = folder_in(VIRTUAL_ENV).or_else(|| folder_in("CONDA_PREFIX"));
        match active.as_ref().and_then(|folder| folder.to_str()) {
            Some(folder) => {
                drop(donegate_fs::replace(&self.file, folder.as_bytes(), Kind::Document)?)
            }
            None if self.remembered().is_some_and(|old| !old.is_dir()) => {
                fs::remove_file(&self.file)?
            }
            None => {}
        }
        Ok(active)
    }

    pub fn remembered(&self) -> Option<PathBuf> {
        fs::read_to_string(&self.file).ok().map(PathBuf::from)
    }

    /// Activates it for a process, unless the user has activated another.
    pub(crate) fn activate(&self, process: Process) -> Process {
        let is_unrivalled =
            |folder: &PathBuf| folder_in(VIRTUAL_ENV).is_none_or(|active| active == *folder);
        let Some(folder) = self.remembered().filter(is_unrivalled) else {
            return process;
        };
        let usual = env::var_os("PATH").unwrap_or_default();
        let programs = folder.join(if cfg!(windows) { "Scripts" } else { "bin" });
        // On Windows conda keeps `python` at the top.
        let top = cfg!(windows).then(|| folder.clone());
        let search =
            env::join_paths([programs].into_iter().chain(top).chain(env::split_paths(&usual)));
        let process = process.env("PATH", search.as_ref().unwrap_or(&usual));
        if folder.join("pyvenv.cfg").is_file() { process.env(VIRTUAL_ENV, folder) } else { process }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[tokio::test]
    async fn a_line_for_unix_finds_python_where_windows_keeps_it() {
        let project = tempfile::tempdir().unwrap();
        let python = project.path().join(".venv/Scripts/python");
        fs::create_dir_all(python.parent().unwrap()).unwrap();
        fs::write(&python, "#!/bin/sh\necho \"$A $*\"").unwrap();
        fs::set_permissions(python, fs::Permissions::from_mode(0o755)).unwrap();
        for line in [
            r#"A=1 PATH="$PWD/.venv/bin:$PATH" python3 -m "$@""#,
            r#"A=1 .venv/bin/python3 -m "$@""#,
        ] {
            let process = Process::shell(&as_on_windows(line)).args(["sh", "pytest"]);
            let output = process.dir(project.path()).run().await.unwrap();
            assert_eq!(output.stdout.text(), "1 -m pytest\n", "{line}");
        }
    }
}
