//! Texts into sorted runs of postings.

use super::distinct::count_distinct;
use super::inverter::Inverter;
use super::piece;
use super::span::SPAN;
use super::tag::Tag;
use super::written::CountEmitter;
use crate::analysis::{Analysis, MAX_TERM_BYTES, Terms, Tokenizer};
use crate::corpus::Field;
use crate::index::{Detail, Schema, norm};
use crate::jobs::terms::{place, report_dropped};
use crate::mapreduce::{Emitter, Record};
use crate::{Error, Result};

/// One text field of one document.
pub(super) struct Text<'a> {
    pub bytes: &'a [u8],
    pub field: usize,
    /// The record's field, if it is a list whose items `bytes` joins.
    pub list: Option<&'a Field>,
    /// The document's number within the task.
    pub doc: u32,
    pub record: &'a Record<'a>,
}

/// Feeds the inverter, and spills it when it is full.
pub(super) struct Postings {
    inverter: Inverter,
    words: CountEmitter,
    analysis: Analysis,
    detail: Detail,
    /// With several text fields, the inverter's terms start with their field's tag.
    is_tagged: bool,
    /// The text's next position.
    position: u32,
    /// The text's length, if a spill has needed it before the text's end.
    early_length: Option<u32>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Postings {
    const BUFFERS: usize = 1 + MAX_TERM_BYTES + piece::MAX_BYTES;
    pub const LEAST_BYTES: usize = Self::BUFFERS + Inverter::LEAST_BYTES;

    pub fn new(schema: &Schema, bytes: usize) -> Result<Self> {
        Ok(Postings {
            words: CountEmitter::new(schema),
            inverter: Inverter::new(bytes - Self::BUFFERS, schema.counts_distinct_terms())?,
            analysis: schema.analysis,
            detail: schema.detail,
            is_tagged: schema.text_fields().len() > 1,
            position: 0,
            early_length: None,
            key: Vec::with_capacity(1 + MAX_TERM_BYTES),
            value: Vec::with_capacity(piece::MAX_BYTES),
        })
    }

    /// How much of its room is used, from 0 to 1.
    pub fn fullness(&self) -> f32 {
        self.inverter.fullness()
    }

    /// Adds a text's terms, and gives its length.
    pub fn invert(
        &mut self,
        tokenizer: &mut Tokenizer,
        text: &Text,
        out: &mut Emitter,
    ) -> Result<u32> {
        (self.position, self.early_length) = (0, None);
        tokenizer.start_document(text.doc);
        let (mut tokens, mut has_gaps) = (0, false);
        let mut add_item = |item: &[u8]| {
            if self.position > 0 {
                self.leave_gap(text, out)?;
            }
            let counts = tokenizer.batches(item, &mut |terms| self.push(terms, text, out))?;
            report_dropped(counts, text.record, out);
            (tokens, has_gaps) =
                (tokens + counts.tokens as u32, has_gaps || counts.positions > counts.tokens);
            Ok(())
        };
        match text.list {
            Some(field) => _ = text.record.for_each_text(field, add_item)?,
            None => add_item(text.bytes)?,
        }
        if !self.position.is_multiple_of(SPAN) {
            self.inverter.end_span(text.doc, self.position / SPAN * SPAN)?;
        }
        // Empty positions count as one more distinct term.
        let distinct = || Some(self.inverter.distinct()? - u32::from(has_gaps));
        let length = self.early_length.or_else(distinct).unwrap_or(tokens);
        self.inverter.end_text(norm(length));
        if self.inverter.fullness() >= 1.0 {
            self.spill(out)?;
        }
        Ok(length)
    }

    /// Emits all that it holds, at the end of a task.
    pub fn finish(&mut self, tokenizer: &mut Tokenizer, out: &mut Emitter) -> Result<()> {
        tokenizer.drain_counts(|word, count| self.words.emit(word, count, out))?;
        self.spill(out)
    }

    /// Writes all that the inverter holds as one run.
    fn spill(&mut self, out: &mut Emitter) -> Result<()> {
        let task = out.task();
        out.sorted(|run| {
            self.inverter.drain(|term, piece| {
                piece.encode(task, self.detail == Detail::Positions, &mut self.value);
                let key =
                    if self.is_tagged { term } else { Tag::Field(0).key(term, &mut self.key) };
                run.push(key, &self.value[..])
            })
        })
    }

    #[inline]
    fn push(&mut self, mut terms: Terms<'_>, text: &Text, out: &mut Emitter) -> Result<()> {
        let tag = self.is_tagged.then(|| Tag::Field(text.field).byte());
        for (word, count) in terms.evicted.iter() {
            self.words.emit(word, count, out)?;
        }
        while let Some(some) = terms.take((SPAN - self.position % SPAN) as usize) {
            self.inverter.push(some, tag)?;
            self.position += some.len() as u32;
            if self.position.is_multiple_of(SPAN) {
                self.end_span(text, out)?;
            }
        }
        Ok(())
    }

    /// Skips at least a [`SPAN`] of positions before a list's next item, so that no phrase reaches it.
    fn leave_gap(&mut self, text: &Text, out: &mut Emitter) -> Result<()> {
        if !self.position.is_multiple_of(SPAN) {
            self.position = self.position.next_multiple_of(SPAN);
            self.end_span(text, out)?;
        }
        self.position = self.position.saturating_add(SPAN).min(1 << 31);
        Ok(())
    }

    /// Ends a span in the middle of a text.
    #[inline(never)]
    fn end_span(&mut self, text: &Text, out: &mut Emitter) -> Result<()> {
        if self.position > i32::MAX as u32 {
            let why = "a document has more than 2^31 positions";
            return Err(Error::input(place(text.record), why).hint("split it"));
        }
        self.inverter.end_span(text.doc, self.position - SPAN)?;
        if self.inverter.fullness() < 1.0 {
            return Ok(());
        }
        // Each posting carries its text's length, which only reading to the end can tell.
        let length = *self.early_length.get_or_insert_with(|| match self.inverter.distinct() {
            Some(_) => count_distinct(self.analysis, text.bytes, self.inverter.spare()),
            None => self.analysis.analyze(text.bytes, |_| {}).tokens as u32,
        });
        self.inverter.end_text(norm(length));
        self.spill(out)
    }
}
