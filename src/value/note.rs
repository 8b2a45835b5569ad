//! A note of the types that a record loses in JSON, from which Python's objects get theirs back.
//!
//! The note is the object's first member. Its name is NUL, and a tab follows its comma:
//!
//! ```text
//! {"\u0000":{"at":"datetime UTC","days":["date"]},<TAB>"at":"2024-03-01T08:00:00Z","days":["2024-03-01"]}
//! ```
//!
//! It has the shape of the record, but only the parts that need it. An object names the members, or the
//! places in a list, that have a type. A list of one note stands for every item or member. The types are
//! `bytes` (a string with escaped surrogates), `bytes escaped` (with `\xAB`), `date`, `datetime` with any
//! zone, `decimal`, `duration`, `time`, `uuid`, and `numpy` with a dtype.
//!
//! A record with a note is still JSON, so whatever reads its fields needs to know nothing of this.

use std::io::{self, BufRead, Write};

const START: &[u8] = br#"{"\u0000":"#;

/// What takes the place of the opening brace in a record with these `types`.
pub fn opening(types: &serde_json::Value) -> Vec<u8> {
    [START, types.to_string().as_bytes(), b",\t"].concat()
}

/// Reads past a record's note, or else no further than [`START`] is long. It gives what must be put
/// before the rest to make the record without a note.
pub(crate) fn skip(record: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(&mut *record, START.len() as u64), &mut start)?;
    if start == START {
        record.read_until(b'\t', &mut start)?;
        start.truncate(if start.ends_with(b",\t") { 1 } else { start.len() });
    }
    Ok(start)
}

/// Passes a JSON object on to `out`, with an [`opening`] in place of its first byte.
pub(crate) struct Noted<'a> {
    pub opening: Option<&'a [u8]>,
    pub out: &'a mut dyn Write,
}

impl Write for Noted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.opening.take_if(|_| !bytes.is_empty()) {
            Some(opening) => self.out.write_all(opening).map(|()| 1),
            None => self.out.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
