//! The project's own chores. Run them as `cargo xtask NAME`.

#[cfg(unix)]
mod bench;
mod cargo;
#[cfg(unix)]
mod ci;
mod cross;
#[cfg(unix)]
mod demo;
mod dist;
mod docs;
#[cfg(unix)]
mod exam;
#[cfg(unix)]
mod faults;
mod layers;
#[cfg(unix)]
mod postgres;

use std::process::ExitCode;

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Time the release binary on generated repositories
    #[cfg(unix)]
    Bench(bench::Options),
    /// Run everything that CI checks
    #[cfg(unix)]
    Ci,
    /// Type-check the binary for macOS and Windows
    Cross(cross::Cross),
    /// Take an example project through the gate
    #[cfg(unix)]
    Demo,
    /// Make this machine's wheel, npm packages and archive in target/dist
    Dist(dist::Dist),
    /// Generate the command reference and the schema in docs/
    Docs(docs::Docs),
    /// Score an advisor on changes whose tests are green, half of them wrong
    #[cfg(unix)]
    Eval(exam::Exam),
    /// Kill the binary at seeded moments, and fail each store under it
    #[cfg(unix)]
    Faults(faults::Faults),
    /// Check that dependencies point inward
    Layers,
}

fn main() -> ExitCode {
    let result = match Chore::parse() {
        #[cfg(unix)]
        Chore::Bench(options) => bench::run(options),
        #[cfg(unix)]
        Chore::Ci => ci::run(),
        Chore::Cross(cross) => cross.run(),
        #[cfg(unix)]
        Chore::Demo => demo::run(),
        Chore::Dist(dist) => dist.run(),
        Chore::Docs(docs) => docs.run(),
        #[cfg(unix)]
        Chore::Eval(exam) => exam.run(),
        #[cfg(unix)]
        Chore::Faults(faults) => faults.run(),
        Chore::Layers => layers::check(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error}");
            ExitCode::FAILURE
        }
    }
}
