//! Git's paths are bytes, the system's are `OsStr`, and the gate's are text.

use std::fmt::Write;
use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

const ESCAPE: char = char::REPLACEMENT_CHARACTER;

/// A byte that is not UTF-8 becomes U+FFFD and two hex digits, so that different names stay different.
pub fn to_text(path: &[u8]) -> String {
    let mut text = String::with_capacity(path.len());
    for chunk in path.utf8_chunks() {
        text.push_str(&chunk.valid().replace(ESCAPE, "\u{FFFD}EF\u{FFFD}BF\u{FFFD}BD"));
        for byte in chunk.invalid() {
            let _ = write!(text, "{ESCAPE}{byte:02X}");
        }
    }
    text
}

/// Undoes [`to_text`].
pub fn from_text(text: &str) -> Vec<u8> {
    let mut parts = text.split(ESCAPE);
    let mut path = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => path.extend([byte].iter().chain(&part.as_bytes()[2..])),
            None => path.extend(format!("{ESCAPE}{part}").bytes()),
        }
    }
    path
}

/// The path as the system takes it.
pub fn to_system(path: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(path).into_owned().into();
}

/// One spelling for all those that may open the same file: macOS and Windows ignore letter case, macOS ignores how an
/// accent is composed, and Windows takes `\` for `/`. Rules that guard a file compare this on every system, because
/// what passes on Linux is then checked out on the others.
pub fn folded(path: &str) -> String {
    let folded = match path.is_ascii() {
        true => path.to_ascii_lowercase(),
        // By way of upper case, since `ſ` and `ß` are lower case already and still open `s` and `ss`.
        false => {
            let upper = path.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
            upper.flat_map(char::to_lowercase).nfc().collect()
        }
    };
    folded.replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_fold_alike() {
        for (one, other) in [
            ("CI\\Run.SH", "ci/run.sh"),
            ("cafe\u{301}", "CAFÉ"),
            ("ſettings", "settings"),
            ("hoo\u{212A}s", "hooks"),
            ("STRAẞE", "strasse"),
            ("ΟΔΟΣ", "οδος"),
        ] {
            assert_eq!(folded(one), folded(other));
        }
        assert_ne!(folded("café"), folded("cafe"));
    }

    #[test]
    fn any_name_survives_as_text() {
        for name in [&b"plain/a b"[..], b"caf\xE9", b"\xFF\xFE41", "é\u{FFFD}E9".as_bytes()] {
            assert_eq!(from_text(&to_text(name)), name);
        }
    }
}
