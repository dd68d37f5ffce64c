//! Everything that must pass before a change lands.

use crate::dist::Dist;
use crate::faults::Faults;
use crate::{Result, cargo, docs, layers, postgres};

pub fn run() -> Result {
    cargo::run(&mut cargo::command(&["fmt", "--all", "--check"]))?;
    layers::check()?;
    cargo::run(&mut cargo::command(&["check", "--workspace"]))?;
    cargo::run(&mut cargo::command(&[
        "clippy",
        "--workspace",
        "--all-targets",
        "--all-features",
        "--",
        "-D",
        "warnings",
    ]))?;
    let server = postgres::Server::start()?;
    // A test that needs a server or a browser skips without one, unless this is set.
    cargo::run(
        cargo::command(&["test", "--workspace"])
            .env("DONEGATE_TEST_REQUIRE_ALL", "1")
            .env("DONEGATE_TEST_POSTGRES", &server.url),
    )?;
    docs::Docs { check: true }.run()?;
    Dist { dev: true, all_platforms: false, check: true }.run()?;
    Faults {
        kills: 16,
        runs: 12,
        seed: 1,
        binary: Some(cargo::binary("dev")?),
        in_namespace: false,
    }
    .run()
}
