//! Type-checks the binary for macOS and Windows from any Unix machine.

use std::path::Path;
use std::process::Command;

use crate::{Result, cargo};

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];
/// Names a `rustc` that has the standard library of both targets, where the usual one cannot get them.
const COMPILER: &str = "DONEGATE_CROSS_RUSTC";

#[derive(clap::Args)]
pub struct Cross {
    /// More for `cargo check`, such as `--workspace --all-targets`
    #[arg(last = true)]
    options: Vec<String>,
}

impl Cross {
    pub fn run(&self) -> Result {
        let compiler = std::env::var_os(COMPILER).unwrap_or_else(|| "rustc".into());
        let sysroot = Command::new(&compiler).args(["--print", "sysroot"]).output()?.stdout;
        let libraries = Path::new(String::from_utf8(sysroot)?.trim_end()).join("lib/rustlib");
        if !TARGETS.iter().all(|target| libraries.join(target).is_dir()) {
            let targets = TARGETS.join(" ");
            return Err(format!("run `rustup target add {targets}`, or set {COMPILER}").into());
        }
        let stub = cargo::root().join("xtask/stub-compiler");
        cargo::run(
            cargo::command(&["check", "--keep-going", "--package", "donegate"])
                // The release workflow runs `dist` on both.
                .args(["--package", "xtask"])
                .args(TARGETS.iter().flat_map(|target| ["--target", target]))
                // A folder of its own, so that it holds up no other build.
                .arg("--target-dir")
                .arg(cargo::target_folder()?.join("cross"))
                .args(&self.options)
                .env("RUSTC", compiler)
                // With `--target` these reach no build script or macro, so both targets share one build of those.
                .env("RUSTFLAGS", "-Dwarnings")
                .env("CARGO_INCREMENTAL", "0")
                .env("TARGET_CC", &stub)
                .env("TARGET_AR", &stub),
        )
    }
}
