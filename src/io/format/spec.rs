//! What each format has to provide.

use memchr::{memchr, memrchr2};

use super::parser::Parser;
use super::wanted::Wanted;
use crate::io::entry::{Entry, Layout};
use crate::io::framing::{Framer, Framing, without_bom};

pub(crate) struct Spec {
    /// The name that `--format` takes.
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    /// What a summary calls its records and its files: "each row of", "tsv".
    pub described: (&'static str, &'static str),
    /// Whether a file's first bytes show this format, with ids of its own.
    pub starts: fn(&[u8]) -> bool,
    /// Whether documents have ids and text in fields that the user may choose.
    pub has_fields: bool,
    /// How many copies of a record its parser holds.
    pub copies: usize,
    pub reading: Reading,
}

/// Makes the parser for a file's records.
type NewParser = fn(&Entry, &Wanted) -> Box<dyn Parser>;

pub(crate) enum Reading {
    /// Each file is one record, of text.
    Files { parser: NewParser },
    /// A file is text, which `layout` says how to cut into records.
    Text { layout: fn(&Head) -> Result<Layout, String>, parser: NewParser },
    /// A file is Parquet's row groups.
    Rows,
}

/// The start of a file's text.
pub(crate) struct Head<'a> {
    pub bytes: &'a [u8],
    /// Whether that is all of the file.
    pub is_all: bool,
    /// The file's name in lower case, less any suffix of compression.
    pub name: &'a str,
    pub wanted: &'a Wanted,
    /// Whether the user has named the format, rather than the file's name.
    pub is_asked_for: bool,
}

impl Head<'_> {
    /// How much text is looked at: enough for a wide header or a first object.
    pub const BYTES: usize = 256 << 10;

    /// The bytes up to the end of the last whole line.
    pub fn whole_lines(&self) -> &[u8] {
        let end = memrchr2(b'\n', b'\r', self.bytes).map_or(0, |at| at + 1);
        if self.is_all { self.bytes } else { &self.bytes[..end] }
    }

    /// The whole records from the offset `body` on that are not blank, as a parser takes them.
    pub fn records(&self, framing: Framing, body: u64) -> impl Iterator<Item = &[u8]> {
        let (mut framer, mut rest) = (Framer::new(framing), &self.bytes[body as usize..]);
        let framed = std::iter::from_fn(move || {
            let last = (self.is_all && !rest.is_empty()).then_some(rest.len());
            rest.split_off(..framer.next_end(rest).or(last)?)
        });
        let records = framed.map(move |record| framing.strip(without_bom(record)));
        records.filter(move |record| !framing.is_blank(record)).map(move |it| {
            if matches!(framing, Framing::Json | Framing::Warc) {
                &it[framing.lead_in(it)..]
            } else {
                it
            }
        })
    }

    /// Lines end in LF, unless the file has only CRs, as Excel's for the Macintosh do.
    pub fn lines(&self) -> Framing {
        let text = without_bom(self.bytes);
        let only_cr = memchr(b'\n', text.trim_ascii_end()).is_none()
            && memchr(b'\r', text.trim_ascii_end()).is_some();
        Framing::Lines { terminator: if only_cr { b'\r' } else { b'\n' } }
    }
}
