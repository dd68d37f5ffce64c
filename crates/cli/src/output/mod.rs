//! What the user sees. Results go to stdout; progress, warnings and errors go to stderr.

pub mod agent_log;
pub mod board;
pub mod gate_report;
pub mod github;
pub mod history;
mod markdown;
pub mod plan;
pub mod progress;
pub mod report;
pub mod setup;
pub mod style;
pub mod summary;

use std::io::Write;

use serde::Serialize;

/// Prints lines whose untrusted parts went through `style`. Colours are dropped when stdout is no terminal.
pub fn print(lines: &str) {
    verbatim(&github::for_log(lines));
}

/// Prints what holds no untrusted text, or is escaped for its reader.
pub fn verbatim(lines: &str) {
    let lines = lines.trim_end_matches('\n');
    // A closed pipe is the reader's choice, and the exit code still tells the result.
    let _ = match anstream::AutoStream::choice(&std::io::stdout()) {
        // Stripped here, since the stream would make a system call for each line.
        anstream::ColorChoice::Never => {
            writeln!(
                std::io::stdout().lock(),
                "{}",
                anstream::adapter::strip_str(lines).collect::<String>()
            )
        }
        _ => writeln!(anstream::stdout().lock(), "{lines}"),
    };
}

pub fn to_stderr(lines: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{}", github::for_log(lines));
}

pub fn warn(message: &str) {
    to_stderr(&format!("{} {}", style::caution("donegate:"), style::plain(message)));
}

pub fn json(value: &impl Serialize) {
    let mut stdout = std::io::BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    if github::is_running() {
        // The job log obeys `##[` anywhere in a line, and JSON has `#` only in strings.
        let text = serde_json::to_string(value).unwrap_or_default();
        let _ = stdout.write_all(text.replace('#', "\\u0023").as_bytes());
    } else {
        let _ = serde_json::to_writer(&mut stdout, value);
    }
    let _ = writeln!(stdout).and_then(|()| stdout.flush());
}
