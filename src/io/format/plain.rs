//! Plain text: a document in each file, or on each line.

use super::parser::{Parser, VisitNamed};
use super::spec::{Head, Reading, Spec};
use crate::Result;
use crate::io::entry::{Layout, Unit};
use crate::io::framing::Framing;
use crate::value::Value;

pub(super) const TEXT: Spec = Spec {
    name: "text",
    extensions: &[],
    described: ("the whole of", "text"),
    starts: |_| false,
    has_fields: false,
    copies: 0,
    reading: Reading::Files {
        parser: |entry, _| {
            Box::new(PlainParser { path: Some(entry.name().into()), keeps_return: true })
        },
    },
};

pub(super) const LINES: Spec = Spec {
    name: "lines",
    described: ("each line of", "text"),
    reading: Reading::Text {
        layout,
        parser: |_, wanted| Box::new(PlainParser { path: None, keeps_return: wanted.returns }),
    },
    ..TEXT
};

fn layout(head: &Head) -> Result<Layout, String> {
    // Where carriage returns are text, as in a log's progress bar, they end no line.
    let framing = if head.wanted.returns { Framing::LINES } else { head.lines() };
    Ok(Layout { unit: Unit::Framed(framing), is_plain_text: true, ..Layout::default() })
}

/// A file has the fields `path` and `text`, and a line has only `text`.
struct PlainParser {
    path: Option<Vec<u8>>,
    /// Whether a carriage return at the end is part of the text.
    keeps_return: bool,
}

impl PlainParser {
    fn text<'a>(&self, raw: &'a [u8]) -> &'a [u8] {
        raw.strip_suffix(b"\r").filter(|_| !self.keeps_return).unwrap_or(raw)
    }
}

impl Parser for PlainParser {
    fn members<'a>(&'a self, raw: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        self.path.iter().try_for_each(|path| visit(b"path", Value::Text(path.into())))?;
        visit(b"text", Value::Text(self.text(raw).into()))
    }

    fn document<'a>(&'a self, raw: &'a [u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
        Some((self.path.as_deref(), self.text(raw)))
    }
}
