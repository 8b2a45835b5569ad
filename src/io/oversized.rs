//! Refusing a record that is too large, with a cap that will do for the rest of the input too.

use std::fmt::Display;
use std::io::Read;

use super::framing::{Framer, Framing};
use crate::Error;
use crate::memory::Share;
use crate::size::Size;

/// How many bytes a refusal reads on. The input may be endless, and the refusal should be quick.
pub(super) const MEASURED: u64 = 1 << 30;

/// The lengths of the records from one that is too large on.
pub(super) struct RecordLengths {
    first: Option<u64>,
    longest: u64,
    /// How many more bytes may be read.
    left: u64,
    has_quotes: bool,
}

impl RecordLengths {
    pub fn new() -> Self {
        Self { first: None, longest: 0, left: MEASURED, has_quotes: false }
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0
    }

    /// Notes a record of `len` bytes.
    pub fn note(&mut self, len: u64) {
        self.first.get_or_insert(len);
        self.longest = self.longest.max(len);
    }

    /// Notes the records of `reader`, of whose first `framer` has passed `len` bytes already.
    /// An error ends the survey and nothing else, since the job has failed anyway.
    pub fn read(&mut self, mut reader: impl Read, framer: Option<Framer>, mut len: u64) {
        let mut framer = framer;
        self.has_quotes |=
            framer.as_ref().is_some_and(|it| matches!(it.framing, Framing::Csv { .. }));
        let terminator = framer.as_ref().map_or(0, |it| it.framing.terminator().len() as u64);
        let mut buffer = vec![0; 64 << 10];
        while let Ok(read @ 1..) = reader.by_ref().take(self.left).read(&mut buffer) {
            self.left -= read as u64;
            let mut rest = &buffer[..read];
            // The records between a buffer's first and last are smaller than any limit.
            if let Some((first, last)) = framer.as_mut().and_then(|framer| framer.ends(rest)) {
                self.note((len + first as u64).saturating_sub(terminator));
                (rest, len) = (&rest[last..], 0);
            }
            len += rest.len() as u64;
        }
        self.note(len);
    }

    /// The refusal of the first record, which is at `place`.
    pub fn refusal(&self, place: impl Display) -> Error {
        let first = self.first.unwrap_or(0);
        let what = match (Size(first).to_string(), Size(self.longest).to_string()) {
            (first, longest) if first == longest => format!("{place}: a record of {first} or more"),
            (first, longest) => {
                format!("{place}: a record of {first} or more, with another of {longest},")
            }
        };
        let error = Error::memory(what, Share::RECORD.cap_for(self.longest as usize));
        if self.has_quotes { error.hint("or it has a quote that is never closed") } else { error }
    }
}
