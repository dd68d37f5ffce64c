//! The few lines of a log that someone fixing it needs.

use std::path::{MAIN_SEPARATOR, Path};

use donegate_domain::secrets::{Secrets, without_private_keys};
use donegate_domain::text;

const MAX_LINE_CHARS: usize = 300;
const FAILURE_BYTES: usize = 4000;
const TAIL_BYTES: usize = 1000;
const MESSAGE_BYTES: usize = 1200;
/// Lines shown after one that names an error.
const CONTEXT_LINES: usize = 8;

/// The text as a terminal would leave it, with the worktree's paths made relative.
pub fn plain(raw: &str, root: &Path) -> String {
    let mut text = std::borrow::Cow::Borrowed(raw);
    // XML cannot hold the escape character, so pytest spells it `#x1B` in its reports.
    if raw.contains('\x1b') || raw.contains("#x1B") {
        let escape =
            pattern!(r"(\x1b|#x1B)(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])");
        text = escape.replace_all(raw, "");
    }
    // On Windows some tools print `\` between folders, and some `/`.
    let native = root.join("").display().to_string();
    let folder = native.replace(MAIN_SEPARATOR, "/");
    let url = format!("file:///{}", folder.trim_start_matches('/'));
    let mut plain = String::with_capacity(text.len());
    for line in text.lines() {
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        if line.contains(&folder) || cfg!(windows) && line.contains(&native) {
            plain.push_str(&line.replace(&url, "").replace(&folder, "").replace(&native, ""));
        } else {
            plain.push_str(line);
        }
        plain.push('\n');
    }
    plain
}

/// The closing lines, where runners put their totals.
pub fn of_success(log: &str, secrets: &Secrets) -> String {
    let log = without_private_keys(log);
    let mut lines = take(log.lines().rev().filter(|line| !line.is_empty()), TAIL_BYTES, secrets);
    lines.reverse();
    lines.join("\n")
}

pub fn of_failure(log: &str, secrets: &Secrets) -> String {
    select(log, FAILURE_BYTES, secrets)
}

/// What one test printed as it failed, with the cause first.
pub fn of_test(detail: &str, secrets: &Secrets) -> Option<String> {
    // Node says no more than this of a file that did not load: the cause is in the run's output.
    if detail.contains("'test failed'") {
        return None;
    }
    // pytest shows the test's whole source, and marks the cause with `E` and the failing lines with `>`.
    let marked = |mark: &'static str| {
        detail.lines().filter_map(move |line| line.strip_prefix(mark)).map(str::trim)
    };
    let lines: Vec<&str> = match marked("E   ").next() {
        Some(_) => marked("E   ").chain(marked(">   ")).collect(),
        None => detail.lines().filter(|line| !is_noise(line)).collect(),
    };
    let margin = lines.first().map_or("", |first| &first[..first.len() - first.trim_start().len()]);
    let lines: Vec<&str> = lines.iter().map(|l| l.strip_prefix(margin).unwrap_or(l)).collect();
    Some(select(&lines.join("\n"), MESSAGE_BYTES, secrets)).filter(|message| !message.is_empty())
}

/// Everything but noise if that fits; else the first errors, each with what follows it, and the end.
fn select(log: &str, bytes: usize, secrets: &Secrets) -> String {
    let log = without_private_keys(log);
    let lines = || log.lines().filter(|line| !is_noise(line));
    let whole = take(lines(), bytes, secrets);
    if lines().nth(whole.len()).is_none() {
        return whole.join("\n");
    }
    let mut tail = take(lines().rev(), (bytes / 4).max(MAX_LINE_CHARS), secrets);
    tail.reverse();
    let body = || lines().take(lines().count() - tail.len());
    let mut since_error = CONTEXT_LINES + 1;
    let near_errors = body().filter_map(|line| {
        since_error = if names_error(line) { 0 } else { since_error + 1 };
        if since_error == CONTEXT_LINES + 1 {
            Some("…")
        } else {
            (since_error <= CONTEXT_LINES).then_some(line)
        }
    });
    let mut shown = take(near_errors, bytes * 3 / 4, secrets);
    if shown.is_empty() {
        shown = take(body(), bytes / 4, secrets);
    }
    shown.pop_if(|last| last == "…");
    [shown, vec!["…".into()], tail].concat().join("\n")
}

fn take<'a>(
    lines: impl Iterator<Item = &'a str>,
    mut bytes: usize,
    secrets: &Secrets,
) -> Vec<String> {
    lines
        .map(|line| text::printable(&secrets.shorten(line, MAX_LINE_CHARS)).into_owned())
        .take_while(|line| bytes.checked_sub(line.len() + 1).map(|left| bytes = left).is_some())
        .collect()
}

fn names_error(line: &str) -> bool {
    pattern!(
        r"(?-u:\b)(error|ERROR|FAIL|FAILED|FAILURE|fatal|panic|panicked|Traceback)(?-u:\b)",
        r"|[a-z](Error|Exception)(?-u:\b)|^(E|>)  |^ *(not ok|[●✖✕×]) |^___+ |^ +[0-9]+\) ",
    )
    .is_match(line)
}

/// Blank lines, progress, passing tests, and stack frames in other people's code.
fn is_noise(line: &str) -> bool {
    line.trim().is_empty()
        || pattern!(
            r"^ +(Compiling|Downloading|Downloaded|Checking) |^test .* \.\.\. ok$|^=== (RUN|PAUSE|CONT) ",
            r"|^ *(--- PASS:|[✓✔]|ok [0-9]+ -|# Subtest:|duration_ms:) | PASSED +\[",
            r"|^\[(INFO|WARNING)\]|^> Task [^ ]+( [NUS].*)?$|^(To honour the JVM|Daemon will be)",
            r"|^[ \t]+(at|❯) .*(node:|node_modules/|/rustc/|<anonymous>\))",
            r"|^\tat (org\.(junit|apache\.maven|gradle)|java\.base|jdk\.|worker\.org)",
            r"|^ +[0-9]+: <?(core::|std::|__rustc::|fn\(\))|^note: .*RUST_BACKTRACE|^stack backtrace:",
        )
        .is_match(line)
}
