//! Where a query matches in the stored text. The text is analyzed again, in one pass and in
//! constant memory, so an index needs no offsets.

mod matcher;
mod phrases;
mod places;
mod snippet;

use std::io::{BufRead, Write};

pub use snippet::Snippet;

use self::matcher::Matcher;
use self::places::Place;
use super::query::Query;
use crate::Result;
use crate::analysis::Tokenizer;
use crate::index::Index;

/// Where a term, a prefix or a whole phrase matches in a document's stored text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match {
    /// The field whose text it is in, if the index names its text fields.
    pub field: Option<String>,
    /// The line that it starts on, from 1.
    pub line: u64,
    /// The bytes of the text before it.
    pub offset: u64,
    /// Its bytes.
    pub length: u64,
}

/// One query, ready for any number of documents.
pub(super) struct Highlighter<'a> {
    index: &'a Index,
    /// For each text field.
    matchers: Vec<Matcher<'a>>,
    tokenizer: Tokenizer,
}

impl<'a> Highlighter<'a> {
    pub fn new(index: &'a Index, query: &'a Query) -> Result<Self> {
        index.require_text()?;
        let (leaves, schema) = (query.clauses.wanted(), index.schema());
        let matcher = |field| {
            Matcher::new(leaves.iter().copied().filter(|leaf| leaf.fields.contains(&field)))
        };
        let matchers = schema.text_fields().map(matcher).collect();
        Ok(Highlighter { index, matchers, tokenizer: Tokenizer::new(schema.analysis) })
    }

    /// The extract with the most of the query's words. Of two fields' that tie, it is the longer.
    pub fn snippet(&mut self, doc: u64) -> Result<Snippet> {
        let mut best = (0, Snippet::default());
        for (field, matcher) in self.matchers.iter_mut().enumerate() {
            let found =
                snippet::best(self.index.field_text(doc, field)?, matcher, &mut self.tokenizer)?;
            if (found.0, found.1.text.len()) > (best.0, best.1.text.len()) {
                best = found;
            }
        }
        Ok(best.1)
    }

    /// Calls `each` with the document's matches, field by field and in order.
    pub fn matches(&mut self, doc: u64, mut each: impl FnMut(Match) -> Result<()>) -> Result<()> {
        let index = self.index;
        index.schema().text_fields().try_for_each(|field| {
            let name = Some(&index.schema().fields[field].name).filter(|name| !name.is_empty());
            self.places(doc, field, &mut |place| {
                let (line, offset) = (place.first_line, place.start);
                each(Match { field: name.cloned(), line, offset, length: place.end - offset })
            })
        })
    }

    /// Writes each line that has some of a match once, as `label:number:text`. The numbers count
    /// from `first_line`.
    pub fn write_lines(
        &mut self,
        doc: u64,
        label: &[u8],
        first_line: u64,
        out: &mut dyn Write,
    ) -> Result<()> {
        for field in self.index.schema().text_fields() {
            let (mut text, mut line) = (self.index.field_text(doc, field)?, 1);
            self.places(doc, field, &mut |place| {
                while line <= place.last_line {
                    if line < place.first_line {
                        text.skip_until(b'\n')?;
                    } else {
                        out.write_all(label)?;
                        write!(out, ":{}:", first_line + line - 1)?;
                        copy_line(&mut text, out)?;
                    }
                    line += 1;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn places(
        &mut self,
        doc: u64,
        field: usize,
        each: &mut dyn FnMut(Place) -> Result<()>,
    ) -> Result<()> {
        match &mut self.matchers[field] {
            matcher if matcher.slots() == 0 => Ok(()),
            matcher => {
                places::find(self.index.field_text(doc, field)?, matcher, &mut self.tokenizer, each)
            }
        }
    }
}

/// Copies one line, however long, and ends it if the text does not.
fn copy_line(text: &mut impl BufRead, out: &mut dyn Write) -> Result<()> {
    loop {
        let piece = text.fill_buf()?;
        let end = memchr::memchr(b'\n', piece);
        let taken = end.map_or(piece.len(), |end| end + 1);
        out.write_all(&piece[..end.unwrap_or(taken)])?;
        text.consume(taken);
        if end.is_some() || taken == 0 {
            return Ok(out.write_all(b"\n")?);
        }
    }
}
