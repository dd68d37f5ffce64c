//! This machine's wheel, npm packages and archive, from one build of the binary.

mod licences;
mod npm;
#[cfg(unix)]
mod pre_commit;
mod tools;
#[cfg(unix)]
mod trial;

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use self::tools::Tools;
use crate::{Result, cargo};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCUMENTS: &[&str] = &["README.md", "LICENSE-APACHE", "LICENSE-MIT", licences::FILE];

/// One that `.github/workflows/release.yml` builds and `packaging/action/install.sh` knows.
struct Platform {
    target: &'static str,
    /// Node's `process.platform`.
    os: &'static str,
    /// Node's `process.arch`.
    cpu: &'static str,
}

const PLATFORMS: &[Platform] = &[
    Platform { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64" },
    Platform { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64" },
    Platform { target: "aarch64-unknown-linux-gnu", os: "linux", cpu: "arm64" },
    Platform { target: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64" },
    Platform { target: "x86_64-pc-windows-msvc", os: "win32", cpu: "x64" },
];

#[derive(clap::Args)]
pub struct Dist {
    /// Package the dev build, in target/dist-dev, to try a change to the packaging
    #[arg(long)]
    pub dev: bool,
    /// Let the npm package depend on every platform's, for a release that has them all
    #[arg(long)]
    pub all_platforms: bool,
    /// Then install each package in a scratch folder and use it, and run the pre-commit hooks; needs npm
    #[cfg(unix)]
    #[arg(long)]
    pub check: bool,
}

/// Makes packages in `out`, each from a folder under `work`.
struct Packer {
    out: PathBuf,
    work: PathBuf,
    platform: &'static Platform,
}

impl Dist {
    pub fn run(&self) -> Result {
        let target = cargo::target_folder()?;
        let (profile, out) = if self.dev { ("dev", "dist-dev") } else { ("release", "dist") };
        let packer = Packer {
            platform: this_platform()?,
            out: emptied(target.join(out))?,
            work: emptied(target.join("dist-work"))?,
        };
        let tools = Tools::install(target.join("dist-tools"))?;
        licences::write(packer.platform.target)?;

        let mut maturin = tools.command("maturin");
        cargo::run(maturin.args(["build", "--profile", profile, "--out"]).arg(&packer.out))?;
        let binary = tools.install_wheel(&packer.out, &packer.work.join("wheel"))?;
        packer.archive(&binary)?;
        packer.npm_binary(&binary)?;
        // `npm ci` refuses a project in which an optional dependency is nowhere to be had.
        let this_one = std::slice::from_ref(packer.platform);
        packer.npm_launcher(if self.all_platforms { PLATFORMS } else { this_one })?;
        packer.checksums()?;
        fs::remove_dir_all(&packer.work)?;
        #[cfg(unix)]
        if self.check {
            trial::run(&packer, &tools)?;
        }
        Ok(())
    }
}

impl Packer {
    fn archive_name(&self) -> String {
        format!("donegate-{VERSION}-{}", self.platform.target)
    }

    fn archive(&self, binary: &Path) -> Result {
        let name = self.archive_name();
        let folder = self.stage(&name)?;
        fs::copy(binary, folder.join(program()))?;
        self.pack(&name, &format!("{name}.tar.gz"))
    }

    /// A new folder with what every package holds.
    fn stage(&self, name: &str) -> Result<PathBuf> {
        let folder = emptied(self.work.join(name))?;
        for document in DOCUMENTS {
            fs::copy(cargo::root().join(document), folder.join(document))?;
        }
        Ok(folder)
    }

    fn pack(&self, folder: &str, file: &str) -> Result {
        // GNU tar takes `C:` for a host, so it gets only relative paths. The variable keeps macOS's `._` files out.
        let mut tar = Command::new("tar");
        tar.args(["-czf", file, folder]).current_dir(&self.work).env("COPYFILE_DISABLE", "1");
        cargo::run(&mut tar)?;
        Ok(fs::rename(self.work.join(file), self.out.join(file))?)
    }

    /// In the format of `sha256sum`.
    fn checksums(&self) -> Result {
        let mut lines = String::new();
        for file in files_in(&self.out)? {
            let sum = hex::encode(Sha256::digest(fs::read(&file)?));
            lines += &format!("{sum}  {}\n", file.file_name().unwrap_or_default().display());
            println!("{}", file.display());
        }
        Ok(fs::write(self.out.join("SHA256SUMS"), lines)?)
    }
}

fn program() -> String {
    format!("donegate{EXE_SUFFIX}")
}

fn this_platform() -> Result<&'static Platform> {
    let host = Command::new("rustc").args(["--print", "host-tuple"]).output()?.stdout;
    let known = PLATFORMS.iter().find(|platform| platform.target.as_bytes() == host.trim_ascii());
    Ok(known
        .ok_or(format!("there are no packages for this {OS} on {ARCH}: use `cargo install`"))?)
}

fn emptied(folder: PathBuf) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut files = paths.collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::PLATFORMS;

    #[test]
    fn the_action_installs_every_platform_that_is_released() {
        let script = include_str!("../../../packaging/action/install.sh");
        let workflow = include_str!("../../../.github/workflows/release.yml");
        for platform in PLATFORMS {
            assert!(script.contains(&format!("target={} ", platform.target)));
        }
        assert_eq!(workflow.matches("- runner: ").count(), PLATFORMS.len());
    }
}
