//! The Python tools of packaging, in a virtualenv of their own.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::program;
use crate::{Result, cargo};

const MATURIN: &str = "maturin==1.17.3";
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub struct Tools {
    virtualenv: PathBuf,
}

impl Tools {
    pub fn install(virtualenv: PathBuf) -> Result<Self> {
        cargo::run(Command::new(PYTHON).args(["-m", "venv"]).arg(&virtualenv)).map_err(
            |error| format!("{error}: install Python 3 with its venv module, as `{PYTHON}`"),
        )?;
        let tools = Self { virtualenv };
        cargo::run(tools.pip_install().arg(MATURIN))?;
        Ok(tools)
    }

    pub fn path(&self, tool: &str) -> PathBuf {
        self.virtualenv.join(PROGRAMS).join(tool)
    }

    pub fn command(&self, tool: &str) -> Command {
        cargo::in_workspace(self.path(tool))
    }

    pub fn pip_install(&self) -> Command {
        let mut pip = self.command("python");
        pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
        pip
    }

    /// Installs the wheel that is in `wheels` into `folder`, and gives the binary's path.
    pub fn install_wheel(&self, wheels: &Path, folder: &Path) -> Result<PathBuf> {
        let mut pip = self.pip_install();
        pip.args(["--no-index", "--only-binary=:all:", "--ignore-installed", "--find-links"]);
        pip.arg(wheels).arg("--no-warn-script-location").arg("--prefix").arg(folder);
        cargo::run(pip.arg("donegate"))?;
        Ok(folder.join(PROGRAMS).join(program()))
    }
}
