//! The project's own chores. Run them as `cargo xtask NAME`.

#[cfg(unix)]
mod bench;
mod cargo;
mod ci;
mod cross;
mod demo;
mod docs;
mod exam;
mod faults;
mod layers;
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
    Ci,
    /// Type-check the binary for macOS and Windows
    Cross(cross::Cross),
    /// Take an example project through the gate
    Demo,
    /// Generate the command reference and the schema in docs/
    Docs(docs::Docs),
    /// Score an advisor on changes whose tests are green, half of them wrong
    Eval(exam::Exam),
    /// Kill the binary at seeded moments, and fail each store under it
    Faults(faults::Faults),
    /// Check that dependencies point inward
    Layers,
}

fn main() -> ExitCode {
    let result = match Chore::parse() {
        #[cfg(unix)]
        Chore::Bench(options) => bench::run(options),
        Chore::Ci => ci::run(),
        Chore::Cross(cross) => cross.run(),
        Chore::Demo => demo::run(),
        Chore::Docs(docs) => docs.run(),
        Chore::Eval(exam) => exam.run(),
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
