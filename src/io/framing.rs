//! Where records end.

use std::fmt::Display;

use memchr::{memchr, memchr_iter, memchr2, memrchr};

use super::csv::Quoting;
use crate::{Error, Result};

/// What UTF-8 text may start with.
pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// `bytes` less a UTF-8 byte-order mark. Files that were concatenated have one in the middle.
#[inline]
pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

/// A kind of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    Lines {
        terminator: u8,
    },
    Csv {
        separator: u8,
        terminator: u8,
    },
    Fixed {
        size: usize,
    },
    /// Objects in any layout.
    Json,
    /// Up to each `</DOC>`.
    Trec,
    /// WARC's headers, and then as many bytes as they say.
    Warc,
}

impl Framing {
    /// Lines that end in LF.
    pub const LINES: Self = Self::Lines { terminator: b'\n' };

    /// The separator of a table with CSV's quoting.
    pub fn separator(self) -> Option<u8> {
        if let Self::Csv { separator, .. } = self { Some(separator) } else { None }
    }

    /// What follows each record.
    #[inline]
    pub fn terminator(&self) -> &[u8] {
        match self {
            Self::Lines { terminator } | Self::Csv { terminator, .. } => {
                std::slice::from_ref(terminator)
            }
            _ => &[],
        }
    }

    /// `record` less its terminator, if it has one.
    #[inline]
    pub fn strip<'a>(&self, record: &'a [u8]) -> &'a [u8] {
        match (record, self.terminator()) {
            ([rest @ .., last], [terminator]) if last == terminator => rest,
            _ => record,
        }
    }

    /// How many lines end in `bytes`.
    pub fn count_lines(&self, bytes: &[u8]) -> u64 {
        memchr_iter(*self.terminator().first().unwrap_or(&b'\n'), bytes).count() as u64
    }

    /// Whether `record` is only what lies between records: white space, or a row of empty cells.
    #[inline]
    pub fn is_blank(&self, record: &[u8]) -> bool {
        self.lead_in(record) == record.len()
    }

    /// How many of the first bytes of `record` could lie between records.
    #[inline]
    pub fn lead_in(&self, record: &[u8]) -> usize {
        let is_filler = |byte: u8| match *self {
            Self::Csv { separator, .. } => byte == separator || byte == b'"',
            Self::Json => matches!(byte, b'[' | b',' | b']'),
            _ => false,
        };
        record.iter().take_while(|&&byte| byte.is_ascii_whitespace() || is_filler(byte)).count()
    }

    /// The records of `bytes`, each with its terminator. The last may have none.
    pub fn split(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
        let mut framer = Framer::new(self);
        std::iter::from_fn(move || {
            let len = framer.next_end(bytes).unwrap_or(bytes.len());
            bytes.split_off(..len).filter(|record| !record.is_empty())
        })
    }
}

/// Finds the ends of records in a stream that arrives in pieces.
#[derive(Clone, Debug)]
pub(crate) struct Framer {
    pub framing: Framing,
    quoting: Quoting,
    nesting: Nesting,
    warc: WarcState,
    /// How many bytes of a fixed-width record, or of `</doc>`, have gone by.
    passed: usize,
}

#[derive(Clone, Debug, Default)]
struct Nesting {
    objects: u64,
    /// The open arrays outside any object.
    arrays: u64,
    in_string: bool,
    escaped: bool,
}

#[derive(Clone, Debug, Default)]
struct WarcState {
    /// The start of the header line at hand.
    line: Vec<u8>,
    has_headers: bool,
    is_in_content: bool,
    /// The bytes of content that are still to come.
    left: u64,
}

impl Framer {
    pub fn new(framing: Framing) -> Self {
        let (quoting, nesting, warc) = Default::default();
        Self { framing, quoting, nesting, warc, passed: 0 }
    }

    /// Passes the bytes up to the next record's end, and returns their number; or passes all.
    /// The number is 0 if the record turns out to have ended with the piece before.
    #[inline]
    pub fn next_end(&mut self, bytes: &[u8]) -> Option<usize> {
        match self.framing {
            Framing::Lines { terminator } => Some(memchr(terminator, bytes)? + 1),
            Framing::Csv { separator, terminator } => {
                self.quoting.next_end(bytes, separator, terminator)
            }
            Framing::Fixed { size } => {
                let missing = size - self.passed;
                self.passed = if missing <= bytes.len() { 0 } else { self.passed + bytes.len() };
                (missing <= bytes.len()).then_some(missing)
            }
            Framing::Json => Some(self.nesting.end(bytes)? + 1),
            Framing::Trec => Some(trec_end(bytes, &mut self.passed)? + 1),
            Framing::Warc => self.warc.end(bytes),
        }
    }

    /// Passes all of `bytes`, and returns the positions just past the first and the last record
    /// that end in them.
    pub fn ends(&mut self, bytes: &[u8]) -> Option<(usize, usize)> {
        let first = self.next_end(bytes)?;
        if let Framing::Lines { terminator } = self.framing {
            return Some((first, memrchr(terminator, bytes)? + 1));
        }
        let mut last = first;
        while let Some(len) = self.next_end(&bytes[last..]) {
            last += len;
        }
        Some((first, last))
    }

    /// Refuses the file `name` if it ends here, inside a fixed-width record or a JSON array.
    /// Whatever else is missing shows when the last record is parsed.
    pub fn check_end(&self, name: impl Display) -> Result<()> {
        let why = match (self.framing, &self.nesting) {
            (Framing::Fixed { size }, _) if self.passed > 0 => {
                let over = self.passed;
                format!("the last record has {over} of its {size} bytes; check --record-size")
            }
            (Framing::Json, Nesting { objects: 0, arrays: 1.., .. }) => {
                "the array is never closed; the file seems to be cut short".into()
            }
            _ => return Ok(()),
        };
        Err(Error::input(name, why))
    }

    /// Refuses a file of `len` bytes as [`check_end`](Self::check_end) would, if its length tells.
    pub fn check_len(mut self, name: impl Display, len: u64) -> Result<()> {
        if let Framing::Fixed { size } = self.framing {
            self.passed = (len % size as u64) as usize;
        }
        self.check_end(name)
    }
}

impl Nesting {
    /// A record ends with its object. Outside objects it ends at a comma or a line break, so that
    /// whatever else is there makes a short record and a quick error.
    fn end(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.in_string && !self.escaped {
                at += memchr2(b'"', b'\\', &bytes[at..])?;
            }
            match *bytes.get(at)? {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'{' => self.objects += 1,
                b'}' if self.objects > 1 => self.objects -= 1,
                b'}' => {
                    self.objects = 0;
                    return Some(at);
                }
                _ if self.objects > 0 => {}
                b'[' => self.arrays += 1,
                b']' => self.arrays = self.arrays.saturating_sub(1),
                b',' | b'\n' => return Some(at),
                _ => {}
            }
            at += 1;
        }
    }
}

impl WarcState {
    fn end(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while !self.is_in_content {
            let end = memchr(b'\n', &bytes[at..]).map(|len| at + len);
            self.line
                .extend(bytes[at..end.unwrap_or(bytes.len())].iter().take(64 - self.line.len()));
            at = end? + 1;
            let is_blank = self.line.trim_ascii().is_empty();
            (self.is_in_content, self.has_headers) = (is_blank && self.has_headers, !is_blank);
            self.left = content_length(&self.line).unwrap_or(self.left);
            self.line.clear();
        }
        let len = self.left.min((bytes.len() - at) as u64);
        self.left -= len;
        self.is_in_content = self.left > 0;
        (self.left == 0).then_some(at + len as usize)
    }
}

/// The number in a header `line`, if it is the `Content-Length`.
pub(crate) fn content_length(line: &[u8]) -> Option<u64> {
    let (name, value) = str::from_utf8(line).ok()?.split_once(':')?;
    name.eq_ignore_ascii_case("content-length").then(|| value.trim().parse().ok())?
}

fn trec_end(bytes: &[u8], matched: &mut usize) -> Option<usize> {
    const END: &[u8] = b"</doc>";
    let mut at = 0;
    loop {
        if *matched == 0 {
            at += memchr(b'<', &bytes[at..])?;
        }
        let byte = bytes.get(at)?.to_ascii_lowercase();
        *matched = if byte == END[*matched] { *matched + 1 } else { usize::from(byte == b'<') };
        if *matched == END.len() {
            *matched = 0;
            return Some(at);
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The records must be found wherever the bytes are cut into pieces.
    fn assert_frames(framing: Framing, records: &[&str]) {
        let bytes = records.concat().into_bytes();
        let expected: Vec<_> = (1..=records.len()).map(|n| records[..n].concat().len()).collect();
        for piece in 1..=bytes.len() {
            let (mut framer, mut at, mut ends) = (Framer::new(framing), 0, Vec::new());
            while at < bytes.len() {
                let piece = &bytes[at..bytes.len().min(at + piece)];
                let end = framer.next_end(piece);
                at += end.unwrap_or(piece.len());
                ends.extend(end.map(|_| at));
            }
            assert_eq!(ends, expected, "in pieces of {piece}");
        }
    }

    #[test]
    fn csv_rows_end_outside_quotes() {
        let rows = ["a;\"b\n\"\"c\"\"\n\";d\n", "5\" disk;x,\"y\r\n", "z\r", "\"\"\"\n\"x\"\n"];
        assert_frames(Framing::Csv { separator: b';', terminator: b'\n' }, &rows);
    }

    #[test]
    fn json_objects_end_outside_strings() {
        let objects = [r#"[{"a":"}\"","b":{"c":[1,2]}}"#, ",", "\n", r#" {"a":"\\"}"#, "]{\n}"];
        assert_frames(Framing::Json, &objects);
    }

    #[test]
    fn warc_records_end_after_their_content() {
        let first = "WARC/1.0\r\nContent-Length: 9\r\n\r\n\r\n\r\nWARC/";
        assert_frames(Framing::Warc, &[first, "\r\n\r\nWARC/1.1\ncontent-length:0\n\n", first]);
    }

    #[test]
    fn trec_documents_end_in_any_letter_case() {
        assert_frames(Framing::Trec, &["<DOC></DOCNO><</DOC>", "\n<doc></do</dOc>"]);
    }
}
