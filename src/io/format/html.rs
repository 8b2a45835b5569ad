//! HTML pages, with the fields `path`, `title` and `text`.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::markup;
use super::parser::{Parsed, Parser, VisitNamed};
use super::spec::{Reading, Spec};
use crate::Result;
use crate::io::compression::Compression;
use crate::io::entry::Entry;
use crate::value::Value;

pub(super) const SPEC: Spec = Spec {
    name: "html",
    extensions: &["html", "htm"],
    described: ("the whole of", "html"),
    starts: |_| false,
    has_fields: false,
    // Decoding entities can lengthen a text, so that of markup is a copy.
    copies: 1,
    reading: Reading::Files { parser: |entry, _| Box::new(HtmlParser::new(entry)) },
};

struct HtmlParser {
    path: Vec<u8>,
    id: Vec<u8>,
    text: Vec<u8>,
    /// Where in the text the title is.
    title: Option<Range<usize>>,
}

impl HtmlParser {
    fn new(entry: &Entry) -> Self {
        let name = Path::new(std::ffi::OsStr::from_bytes(entry.name()));
        let suffixed = Compression::of_name(name).is_some();
        let name = if suffixed { &name.with_extension("") } else { name };
        let id = name.with_extension("").into_os_string().into_encoded_bytes();
        Self { path: entry.name().into(), id, text: Vec::new(), title: None }
    }
}

impl Parser for HtmlParser {
    fn parse(&mut self, raw: &[u8]) -> Parsed {
        self.text = Vec::with_capacity(raw.len());
        self.title = markup::append_page(raw, &mut self.text);
        Parsed::Record
    }

    fn members<'a>(&'a self, _: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        visit(b"path", Value::Text(self.path[..].into()))?;
        if let Some(title) = self.title.clone() {
            visit(b"title", Value::Text(self.text[title].trim_ascii().into()))?;
        }
        visit(b"text", Value::Text(self.text.trim_ascii().into()))
    }

    fn document<'a>(&'a self, _: &'a [u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
        Some((Some(&self.id), self.text.trim_ascii()))
    }
}
