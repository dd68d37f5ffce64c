//! Hands files to a line as arguments, in as many runs as it takes.

use std::ffi::OsString;

use donegate_domain::check::CheckRun;
use donegate_domain::file_name;

/// npm and its kin join their arguments into one, which Linux limits to 128 KiB. On Windows they go through
/// `cmd.exe`, which limits a whole line to 8,191 characters.
const MAX_BATCH_BYTES: usize = if cfg!(windows) { 6 << 10 } else { 96 << 10 };
/// Each argument also costs a pointer, and its end or its quotes.
const OVERHEAD_BYTES: usize = 12;

/// At least one, which is empty where there are no files.
pub fn split(files: &[String]) -> Vec<Vec<OsString>> {
    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut bytes = 0;
    for argument in files.iter().map(|file| argument(file)) {
        let size = argument.len() + OVERHEAD_BYTES;
        if bytes + size > MAX_BATCH_BYTES && !batch.is_empty() {
            batches.push(std::mem::take(&mut batch));
            bytes = 0;
        }
        bytes += size;
        batch.push(argument);
    }
    batches.push(batch);
    batches
}

/// Programs read a leading `-` or `+` as an option, and `@` as a file of options.
fn argument(file: &str) -> OsString {
    let mut argument = OsString::from(if file.starts_with(['-', '+', '@']) { "./" } else { "" });
    argument.push(file_name::to_system(&file_name::from_text(file)));
    argument
}

/// Two green runs as one.
pub fn join(earlier: CheckRun, later: CheckRun) -> CheckRun {
    fn both<Item>(one: Option<Vec<Item>>, other: Option<Vec<Item>>) -> Option<Vec<Item>> {
        one.into_iter().chain(other).reduce(|mut all, more| {
            all.extend(more);
            all
        })
    }
    CheckRun {
        tests: both(earlier.tests, later.tests),
        retried: both(earlier.retried, later.retried),
        executed: earlier.executed.zip(later.executed).map(|(one, other)| one + other),
        millis: earlier.millis + later.millis,
        ..later
    }
}
