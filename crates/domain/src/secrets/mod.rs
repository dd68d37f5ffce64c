//! Masks secrets before text is sent, stored or logged. It hides values only, never the code around them.

mod entries;
mod files;
mod fingerprint;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
pub use entries::{changed_keys, keys_alone};
pub use files::{CREDENTIAL_FILES, NOT_CREDENTIAL_FILES, holds_credentials};
pub use fingerprint::Fingerprint;
use shapes::Marker;
pub use shapes::may_hold_key_lines;

use crate::text;

const MASK: &str = "[masked]";
/// A shorter value would mask ordinary words.
const SHORTEST_VALUE: usize = 8;
/// A value shorter than this is masked only where it is not part of a longer word.
const SHORTEST_IN_A_WORD: usize = 12;
/// How we, and test runners, mark the place where text was cut.
const ELLIPSES: [&str; 2] = ["…", "..."];
/// What is left of a value beside a cut is masked, if it is this long.
const CUT_PIECE: Range<usize> = 6..256;
/// How far past a cut to look for the end of a secret.
const LONGEST_VALUE: usize = 16 << 10;

/// The secrets that are known by value. Those that are known by their form are masked by any of these.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Text to look for, with the offset in it at which the secret starts. None holds a line break.
    values: BTreeMap<String, usize>,
    /// Values that are no longer in any file.
    gone: Vec<Fingerprint>,
    searcher: OnceLock<Searcher>,
}

#[derive(Clone)]
struct Searcher {
    whole: AhoCorasick,
    /// For each value. Their encoded forms follow in `whole`, and have none.
    offsets: Vec<usize>,
    /// The values, sorted, and the same with the bytes of each reversed.
    forwards: Vec<Vec<u8>>,
    backwards: Vec<Vec<u8>>,
}

impl Secrets {
    /// Values that are secret whatever they look like.
    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        Self::default()
            .with(values.into_iter().filter(|value| value.trim().len() >= SHORTEST_VALUE))
    }

    /// Adds the values of the variables that are named like secrets, and the passwords in any that hold a URL.
    pub fn with_variables(self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        self.with(
            variables.into_iter().flat_map(|(name, value)| values::of_variable(&name, &value)),
        )
    }

    /// Adds, for each path and text, the values of a credential file or the private keys of any other.
    pub fn with_files(
        mut self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        for (path, text) in files {
            let path = path.as_ref();
            let text = text.as_ref();
            let key_lines =
                shapes::private_keys(text).into_iter().map(|line| text[line].to_owned());
            self = self.with(key_lines.filter(|line| line.len() >= SHORTEST_VALUE));
            if !holds_credentials(path) {
                continue;
            }
            for entry in entries::read(path, text) {
                let found = values::of_entry(&entry.key, &entry.value);
                // A password too common to mask everywhere is still masked where the file is printed.
                if found.is_empty()
                    && values::names_a_secret(&entry.key)
                    && values::is_word(&entry.value)
                {
                    self.values
                        .insert(format!("{}={}", entry.key, entry.value), entry.key.len() + 1);
                }
                self = self.with(found);
            }
        }
        self
    }

    /// Adds values that were seen earlier.
    pub fn with_fingerprints(mut self, earlier: Vec<Fingerprint>) -> Self {
        let present = self.fingerprints();
        self.gone.extend(earlier.into_iter().filter(|one| !present.contains(one)));
        self
    }

    /// What may be stored of the values, shortest first, so that a key's many lines come last.
    pub fn fingerprints(&self) -> Vec<Fingerprint> {
        let mut values: Vec<&String> = self.bare_values().collect();
        values.sort_by_key(|value| value.len());
        values.into_iter().take(Fingerprint::KEPT).map(|value| Fingerprint::of(value)).collect()
    }

    /// Both sets of secrets.
    pub fn and(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        self.gone.extend(other.gone);
        self.with([])
    }

    fn with(mut self, values: impl IntoIterator<Item = String>) -> Self {
        for value in values {
            let lines: Vec<&str> = value.trim().lines().map(str::trim).collect();
            // The braces and short words of a value with many lines are no secret.
            let is_telling = |line: &&&str| {
                lines.len() == 1 || !values::is_plain(line) && line.len() >= SHORTEST_VALUE
            };
            for line in lines.iter().filter(is_telling) {
                let quoted = serde_json::Value::from(*line).to_string();
                self.values.insert(quoted[1..quoted.len() - 1].to_owned(), 0);
                self.values.insert((*line).to_owned(), 0);
            }
        }
        Self { searcher: OnceLock::new(), ..self }
    }

    fn bare_values(&self) -> impl Iterator<Item = &String> {
        self.values.iter().filter(|(_, offset)| **offset == 0).map(|(value, _)| value)
    }

    /// The text with each secret replaced. It keeps its lines.
    pub fn mask(&self, text: &str) -> String {
        let mut spans = self.whole_secrets(text);
        spans.extend(self.searcher().into_iter().flat_map(|searcher| searcher.cut_values(text)));
        replace(text, spans)
    }

    /// As [`text::shorten`], but no part is left of a secret that the cut goes through. Text that fits is not masked.
    pub fn shorten<'a>(&self, text: &'a str, limit: usize) -> Cow<'a, str> {
        let Cow::Owned(mut kept) = text::shorten(text, limit) else { return text.into() };
        let ellipsis = kept.pop();
        let end = kept.len();
        let spans = self.whole_secrets(&text[..text.floor_char_boundary(end + LONGEST_VALUE)]);
        let shown = spans.into_iter().filter(|span| span.start < end);
        let mut masked = replace(&kept, shown.map(|span| span.start..span.end.min(end)).collect());
        masked.extend(ellipsis);
        masked.into()
    }

    fn whole_secrets(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = shapes::private_keys(text);
        spans.extend(shapes::tokens(text).chain(shapes::url_secrets(text)));
        spans.extend(fingerprint::find(&self.gone, text));
        spans.extend(self.searcher().into_iter().flat_map(|searcher| searcher.whole_values(text)));
        spans
    }

    fn searcher(&self) -> Option<&Searcher> {
        (!self.values.is_empty()).then(|| self.searcher.get_or_init(|| Searcher::new(self)))
    }

    /// Masks each text in place.
    pub fn hide<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            *text = self.mask(text);
        }
    }
}

/// Masks the private keys of a text from which lines are about to be picked, since only its markers give a key away.
pub fn without_private_keys(text: &str) -> Cow<'_, str> {
    let spans = shapes::private_keys(text);
    if spans.is_empty() { text.into() } else { replace(text, spans).into() }
}

fn replace(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        if span.start >= copied {
            masked.push_str(&text[copied..span.start]);
            masked.push_str(MASK);
        }
        copied = copied.max(span.end);
    }
    masked + &text[copied..]
}

impl Searcher {
    fn new(secrets: &Secrets) -> Self {
        let forwards: Vec<Vec<u8>> =
            secrets.bare_values().map(|value| value.clone().into()).collect();
        let mut backwards = forwards.clone();
        backwards.iter_mut().for_each(|value| value.reverse());
        backwards.sort();
        let encoded: BTreeSet<String> =
            forwards.iter().flat_map(|value| in_base64(value)).collect();
        let whole = AhoCorasick::builder()
            .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
            .build(secrets.values.keys().chain(&encoded));
        Self {
            whole: whole.expect("credential files are far smaller than the searcher's limit"),
            offsets: secrets.values.values().copied().collect(),
            forwards,
            backwards,
        }
    }

    fn whole_values(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let found = self.whole.find_overlapping_iter(text);
        found.filter_map(|found| {
            let offset = self.offsets.get(found.pattern().as_usize());
            let span = found.start() + offset.unwrap_or(&0)..found.end();
            let is_telling = offset.is_none() || span.len() >= SHORTEST_IN_A_WORD;
            (is_telling || stands_alone(text, &span)).then_some(span)
        })
    }

    /// Test runners shorten what they print, and so do we where no secret is known, so a value may have lost either end.
    fn cut_values(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let begins = |sorted: &[Vec<u8>], piece: &[u8]| {
            let next = sorted.partition_point(|value| value.as_slice() < piece);
            sorted.get(next).is_some_and(|value| value.starts_with(piece))
        };
        let cuts = ELLIPSES.into_iter().flat_map(|ellipsis| text.match_indices(ellipsis));
        cuts.flat_map(move |(cut, ellipsis)| {
            let heads = CUT_PIECE.rev().filter_map(|length| Some(cut.checked_sub(length)?..cut));
            let head = heads
                .filter(|head| text.is_char_boundary(head.start))
                .find(|head| begins(&self.forwards, text[head.clone()].as_bytes()));
            let resumed = cut + ellipsis.len();
            let mut after: Vec<u8> = text[resumed..].bytes().take(CUT_PIECE.end).collect();
            after.reverse();
            let mut tails = (CUT_PIECE.start..=after.len())
                .rev()
                .filter(|length| text.is_char_boundary(resumed + length));
            let tail = tails.find(|length| begins(&self.backwards, &after[after.len() - length..]));
            head.into_iter().chain(tail.map(|length| resumed..resumed + length))
        })
    }
}

/// What base64 makes of a value, as in a header `Authorization: Basic …`. That depends on how many bytes precede it,
/// and a character that the value shares with a neighbour is left off.
fn in_base64(value: &[u8]) -> impl Iterator<Item = String> {
    let at = move |before: usize| {
        let bytes = [&[0, 0][..before], value].concat();
        let own = (before * 4).div_ceil(3)..bytes.len() * 4 / 3;
        [STANDARD_NO_PAD, URL_SAFE_NO_PAD]
            .map(|engine| engine.encode(&bytes).get(own.clone()).map(String::from))
    };
    (0..3).flat_map(at).flatten().filter(|encoded| encoded.len() >= SHORTEST_VALUE)
}

fn stands_alone(text: &str, span: &Range<usize>) -> bool {
    starts_a_word(text, span.start) && !text[span.end..].starts_with(char::is_alphanumeric)
}

/// An escape such as `\n` in a string literal ends the word before.
fn starts_a_word(text: &str, index: usize) -> bool {
    match text.as_bytes()[..index] {
        [.., b'\\', b'n' | b'r' | b't'] | [] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

/// Masks output as it arrives, when the rest of it is not in view.
pub struct LineMasker {
    secrets: Secrets,
    last_marker: Marker,
}

impl LineMasker {
    /// For a stream that has not begun.
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, last_marker: Marker::End }
    }

    /// Masks the next line.
    pub fn mask(&mut self, line: &str) -> String {
        const OPENING: &str = "-----BEGIN PRIVATE KEY-----\n";
        const CLOSING: &str = "\n-----END PRIVATE KEY-----";
        let masked = match self.last_marker {
            Marker::End => self.secrets.mask(line),
            Marker::Begin => {
                let block = self.secrets.mask(&format!("{OPENING}{line}{CLOSING}"));
                block.trim_start_matches(OPENING).trim_end_matches(CLOSING).to_owned()
            }
        };
        self.last_marker =
            shapes::key_markers(line).last().map_or(self.last_marker, |(marker, _)| marker);
        masked
    }
}
