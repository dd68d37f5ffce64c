//! Tells a tool that is not installed, or cannot reach its registry, from code that is broken.

/// The shell's exit code for a program that it cannot find.
const NOT_FOUND: i32 = 127;
const NOT_EXECUTABLE: i32 = 126;
/// A launcher gives up at once, so its complaint is among the last lines.
const LINES_SEARCHED: usize = 15;

/// Why the check could not run, if that is what happened. An import error in the project's own code is not that.
pub fn cause(code: i32, log: &str) -> Option<&str> {
    if code == 0 {
        return None;
    }
    let last_lines = || log.lines().rev().take(LINES_SEARCHED);
    let complaint = match code {
        NOT_FOUND => last_lines()
            .find(|line| line.contains("not found") || line.contains("No such file"))
            .or(Some("a program was not found")),
        NOT_EXECUTABLE => last_lines().find(|line| line.ends_with("Permission denied")),
        // Bundler follows its complaint with a long backtrace.
        _ => last_lines().find(|line| names_missing_tool(line)).or_else(|| {
            let gem = pattern!(r"Could not find .*\(Bundler::GemNotFound\)$");
            log.contains("GemNotFound").then(|| Some(gem.find(log)?.as_str()))?
        }),
    };
    complaint.map(str::trim)
}

/// Why a tool that ran no test could not get the project's dependencies. A package that does not exist is not that.
pub fn failed_fetch(log: &str) -> Option<String> {
    let gave_up = pattern!(
        r"^error: failed to (download|get|fetch|load source|query replaced source) .*",
        r"|^ *(error:|×) Failed to (fetch|download|resolve|prepare|build).*|^error: Request failed after .*",
        r"|^ERROR: (Could not find a version|Could not install packages).*",
        r"|^npm (error|ERR!) (network|code|errno) .*|ERR_PNPM_(META_)?FETCH.*|^error (Error: |An unexpected error).*",
        r"|Error when performing the request to .*",
        r#"|^(go: |[^ \n]+\.go:[0-9:]+ ).*Get "https?://.*"#,
        r"|Could not transfer (artifact|metadata) .*|Could not (GET|HEAD) '.*|error NU1301: .*",
        r"|^Could not (fetch specs from|reach host) .*|curl error [0-9]+ while downloading .*",
        r"|Failed to clone repository: .*|Each download failed!",
    );
    let is_offline = pattern!(
        r"(?i)could(n't| not) (resolve (host|proxy)|connect|reach host|fetch specs)|failed to (connect|lookup address)",
        r"|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|ENOTCACHED|dial tcp|dns error",
        r"|connection (refused|reset|timed out)|connect timed out|operation timed out|network is unreachable",
        r"|name or service not known|failure in name resolution|unknown ?host|nodename nor servname|NU1301",
        r"|spurious network error|--offline was specified|network (connectivity is|was) disabled",
        r"|service unavailable|bad gateway|gateway time-?out|too many requests",
    );
    let line = gave_up.find(log).filter(|_| is_offline.is_match(log))?.as_str();
    Some(format!("it could not fetch its dependencies: {}", line.trim()))
}

fn names_missing_tool(line: &str) -> bool {
    pattern!(
        r"^([A-Za-z]:[^:]*|[^ ]*)python[0-9.]*(\.exe)?: No module named '?",
        r"(pytest|coverage|tox|nox|mypy|pyright|ruff|flake8|pylint|black|isort)'?$",
        r"|^Python was not found; |^'[^']+' is not recognized as an internal or external command",
        r"|^xcode-select: (note: |error: )?[Nn]o developer tools|^xcrun: error: invalid active developer path",
        r"|^error: no such (sub)?command: |is not installed for the toolchain",
        r"|^error: rustup could not choose a version|^error: toolchain '.*' is not installed",
        r"|^g?make(\[[0-9]+\])?: \*\*\* \[.*\] Error 127$",
        r"|^npm (error|ERR!) could not determine executable to run",
        r#"|ERR_PNPM_.* Command ".*" not found|^error Command ".*" not found"#,
        r"|^npm (error|ERR!) npx canceled due to missing packages",
        r"|^Could not find (gem )?.* in (locally installed gems|any of the)|^Run `bundle install` to ",
        r"|^Could not open input file: vendor/|^No \.NET SDKs were found|^No CMAKE_[A-Z]+_COMPILER could be found",
        r"|^error: Failed to spawn: |^Command not found: ",
        r"|^(ERROR: |Error: |The )JAVA_HOME .*(not set|not defined|invalid directory)",
    )
    .is_match(line)
}
