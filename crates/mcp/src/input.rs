//! The client's messages, mended where JavaScript cut a string inside a surrogate pair.
//!
//! JSON allows such a half and the parser does not, so the call would get no reply.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};

/// A longer line is passed on in pieces, so memory stays bounded here.
const MAX_PIECE_BYTES: u64 = 8 << 20;
const ESCAPE_BYTES: usize = 6;

pub fn mended_stdin() -> impl AsyncRead + Send + Unpin + 'static {
    let (mended, mut server) = tokio::io::duplex(64 << 10);
    tokio::spawn(async move {
        let mut stdin = BufReader::new(tokio::io::stdin());
        let mut line = Vec::new();
        while let Ok(1..) = (&mut stdin).take(MAX_PIECE_BYTES).read_until(b'\n', &mut line).await {
            mend(&mut line);
            if server.write_all(&line).await.is_err() {
                break;
            }
            line.clear();
        }
    });
    mended
}

/// Turns each lone half into the replacement character.
fn mend(json: &mut [u8]) {
    let mut at = 0;
    while at < json.len() {
        let next = at + ESCAPE_BYTES;
        at = match code_unit(json, at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(json, next), Some(0xDC00..=0xDFFF)) => {
                next + ESCAPE_BYTES
            }
            Some(0xD800..=0xDFFF) => {
                json[at..next].copy_from_slice(br"\uFFFD");
                next
            }
            _ if json[at] == b'\\' => at + 2,
            _ => at + 1,
        };
    }
}

fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_lone_half_is_replaced() {
        let mut json = br#""\ud83d \ud83d\ude00 \\ud83d \ude00\ud83d\u00e9 \ud83d""#.to_vec();
        super::mend(&mut json);
        assert_eq!(
            serde_json::from_slice::<String>(&json).unwrap(),
            "\u{FFFD} 😀 \\ud83d \u{FFFD}\u{FFFD}é \u{FFFD}"
        );
    }
}
