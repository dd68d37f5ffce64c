//! Passes an agent's output on, a masked line at a time.

use std::io::{self, Write};

use donegate_domain::secrets::{LineMasker, Secrets};

use crate::Show;

/// A line that grows past this is passed on in pieces.
const LONGEST_LINE: usize = 1 << 20;

pub struct Relay<'a> {
    masker: LineMasker,
    show: &'a Show,
    line: Vec<u8>,
}

impl<'a> Relay<'a> {
    pub fn new(secrets: &Secrets, show: &'a Show) -> Self {
        Self { masker: LineMasker::new(secrets.clone()), show, line: Vec::new() }
    }

    fn pass_on(&mut self, length: usize) {
        let line: Vec<u8> = self.line.drain(..length).collect();
        let line = String::from_utf8_lossy(&line);
        // A job's log starts a new line at a carriage return too.
        for piece in line.trim_end_matches(['\r', '\n']).split('\r') {
            (self.show)(&self.masker.mask(piece));
        }
    }
}

impl Write for Relay<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece);
            if piece.ends_with(b"\n") {
                self.pass_on(self.line.len());
            } else if self.line.len() > LONGEST_LINE {
                // Cut between words, so that no secret is in two pieces.
                let gap = self.line.iter().rposition(u8::is_ascii_whitespace);
                self.pass_on(gap.map_or(self.line.len(), |gap| gap + 1));
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Relay<'_> {
    fn drop(&mut self) {
        if !self.line.is_empty() {
            self.pass_on(self.line.len());
        }
    }
}
