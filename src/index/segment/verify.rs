//! Checks every checksum and invariant of a segment, in constant memory.

use std::panic::resume_unwind;
use std::{io, thread};

use xxhash_rust::xxh3::xxh3_64;

use super::block::END;
use super::dictionary::Term;
use super::field::FieldReader;
use super::positions::GapBuffer;
use super::reader::Segment;
use super::stored::TextBlock;
use crate::Result;
use crate::index::format::TERMS_PER_BLOCK;
use crate::index::format::entries::{GroupEntry, term_prefix};
use crate::index::format::grams::STRIPE;
use crate::index::format::impacts::{MANY, norm};
use crate::index::format::layout::{Section, Statistics};
use crate::index::schema::{Detail, FieldKind};

/// What one field adds up to, by one of two ways of reading it: by document, or by term.
#[derive(Clone, Default)]
struct Totals {
    statistics: Statistics,
    /// The sum over documents of a count times a hash of the document's number. It compares each
    /// document's length with its frequencies, or its column with its terms, without a table.
    fingerprint: u64,
}

impl Totals {
    #[inline]
    fn add(&mut self, doc: u32, count: u64) {
        let weighted = xxh3_64(&doc.to_le_bytes()).wrapping_mul(count);
        self.fingerprint = self.fingerprint.wrapping_add(weighted);
    }
}

/// The work of one of so many threads. Each reads the whole dictionary, and its share of the rest.
#[derive(Clone, Copy)]
struct Share {
    number: u64,
    of: u64,
}

impl Share {
    /// Whether the piece with this number is its own.
    fn has(self, piece: u64) -> bool {
        piece % self.of == self.number
    }
}

/// Lists are shared out by where they start, in stretches of this size.
const STRETCH: u64 = 16 << 10;

impl Segment {
    /// Reads the whole segment on up to so many `threads`, and reports a checksum or an invariant
    /// that does not hold.
    pub fn verify(&self, threads: usize) -> Result<()> {
        self.checked_bytes().map(drop)?;
        let shared = self.pages.size(Section::Postings) + self.pages.size(Section::Grams);
        let of = (shared / STRETCH).clamp(1, threads.max(1) as u64);
        thread::scope(|scope| {
            let spawn = |number| {
                let verify = move || self.verify_share(Share { number, of });
                thread::Builder::new().spawn_scoped(scope, verify)
            };
            let shares = (0..of).map(spawn).collect::<io::Result<Vec<_>>>()?;
            let mut by_document = vec![Totals::default(); self.fields.len()];
            let text_bytes = self.verify_documents(&mut by_document)?;
            let ends = (text_bytes, self.pages.size(Section::Text));
            self.check(self.text_ends(self.text_blocks())? == ends, "the text has the wrong size")?;
            self.verify_sorted_ids()?;
            self.line_runs().try_for_each(|run| run.map(drop))?;
            for number in self.schema.value_fields() {
                self.verify_column(self.field(number), &mut by_document[number])?;
            }
            let mut by_term = vec![Totals::default(); self.fields.len()];
            for share in shares {
                let found = share.join().unwrap_or_else(|panic| resume_unwind(panic))?;
                for (sum, Totals { statistics, fingerprint }) in by_term.iter_mut().zip(found) {
                    let fingerprint = fingerprint.wrapping_add(sum.fingerprint);
                    *sum = Totals { statistics, fingerprint };
                }
            }
            self.compare(&by_document, &by_term)
        })
    }

    /// Gives each field's totals by term. The fingerprints cover only the share's own lists.
    fn verify_share(&self, share: Share) -> Result<Vec<Totals>> {
        let (blocks, mut text) = (self.text_blocks(), TextBlock::default());
        if self.schema.substrings {
            let mut stripes = (0..blocks.div_ceil(STRIPE)).filter(|&stripe| share.has(stripe));
            stripes.try_for_each(|stripe| self.verify_stripe(stripe))?;
        } else {
            let mut blocks = (0..blocks).filter(|&block| share.has(block));
            blocks.try_for_each(|block| self.text_block(block, &mut text).map(drop))?;
        }
        // Where the next list and its groups must start.
        let mut ends = (0, 0);
        let mut fields = vec![Totals::default(); self.fields.len()];
        for (number, totals) in fields.iter_mut().enumerate().rev() {
            let kind = self.schema.fields.get(number).map(|it| it.kind);
            *totals = self.verify_terms(self.field(number), kind, share, &mut ends)?;
        }
        self.pages.expect_size(Section::Postings, ends.0)?;
        self.pages.expect_size(Section::Groups, ends.1 * GroupEntry::BYTES as u64).map(|()| fields)
    }

    fn compare(&self, by_document: &[Totals], by_term: &[Totals]) -> Result<()> {
        for (number, (by_document, by_term)) in by_document.iter().zip(by_term).enumerate() {
            let kind = self.schema.fields.get(number).map(|it| it.kind);
            let Statistics { documents, length, .. } = by_document.statistics;
            // A hidden field has no column to count its documents by.
            let documents =
                kind.map_or(by_term.statistics.postings.min(self.len().into()), |_| documents);
            let counted = Statistics { documents, length, ..by_term.statistics };
            self.check(
                counted == *self.field(number).statistics(),
                "a field does not add up to the footer's counts",
            )?;
            let has_lost_repeats =
                self.schema.detail == Detail::Docs && !self.schema.counts_distinct_terms();
            let comparable = kind.is_some_and(|kind| kind != FieldKind::Text || !has_lost_repeats);
            let agree = !comparable || by_term.fingerprint == by_document.fingerprint;
            self.check(agree, "the postings do not add up to their documents' lengths or values")?;
        }
        Ok(())
    }

    fn check(&self, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.pages.damaged(otherwise)) }
    }

    /// Totals the text fields, and gives the size of the stored bytes.
    fn verify_documents(&self, fields: &mut [Totals]) -> Result<u64> {
        let (mut documents, mut text_end) = (self.documents(), 0);
        for doc in 0..self.len() {
            let document = documents.get(doc)?;
            for (field, (totals, &length)) in fields.iter_mut().zip(&document.lengths).enumerate() {
                self.check(
                    self.field(field).norm(doc)? == norm(length),
                    "a norm differs from its length",
                )?;
                totals.add(doc, length.into());
                totals.statistics.length += u64::from(length);
                totals.statistics.documents += u64::from(length > 0);
            }
            self.check(document.stored.start == text_end, "documents' texts do not join up")?;
            text_end = document.stored.end;
        }
        Ok(text_end)
    }

    fn verify_column(&self, field: FieldReader, totals: &mut Totals) -> Result<()> {
        let column = field.column();
        for doc in 0..self.len() {
            let mut last = None;
            for ordinal in column.values(doc)? {
                let in_order = last < Some(ordinal) && ordinal < field.statistics().terms;
                self.check(in_order, "a document's values are out of order")?;
                totals.add(doc, ordinal + 1);
                last = Some(ordinal);
            }
            totals.statistics.documents += u64::from(last.is_some());
        }
        Ok(())
    }

    /// Entries that ascend strictly are distinct, so each document is there once.
    fn verify_sorted_ids(&self) -> Result<()> {
        let mut documents = self.documents();
        let (mut last_id, mut last_doc) = (Vec::new(), None);
        for rank in 0..self.len() {
            let doc = self.sorted_id(rank)?;
            let id = &documents.get(doc)?.id;
            self.check((&last_id, last_doc) < (id, Some(doc)), "the sorted ids are out of order")?;
            last_id.clone_from(id);
            last_doc = Some(doc);
        }
        Ok(())
    }

    fn verify_terms(
        &self,
        field: FieldReader,
        kind: Option<FieldKind>,
        share: Share,
        ends: &mut (u64, u64),
    ) -> Result<Totals> {
        let (mut terms, mut previous, mut totals) =
            (field.terms("")?, Vec::new(), Totals::default());
        while let Some((text, term)) = terms.next_term()? {
            let ordinal = totals.statistics.terms;
            self.check(ordinal == 0 || *previous < *text, "the terms are out of order")?;
            text.clone_into(&mut previous);
            if ordinal % TERMS_PER_BLOCK == 0 {
                let (prefix, _) = field.index_entry(ordinal / TERMS_PER_BLOCK)?;
                self.check(prefix == term_prefix(text), "the dictionary differs from its index")?;
            }
            let readable = kind.is_none_or(|kind| kind.text(text).is_some());
            self.check(readable, "a number or a date is malformed")?;
            self.check((term.list_start, term.first_group) == *ends, "the lists do not join up")?;
            let is_text = kind == Some(FieldKind::Text);
            if share.has(term.list_start / STRETCH) {
                self.verify_list(&term, is_text, |doc, freq| {
                    totals.add(doc, if is_text { freq.into() } else { ordinal + 1 });
                })?;
            }
            *ends = (ends.0 + term.entry.list_bytes, ends.1 + u64::from(term.entry.groups()));
            let counts = &mut totals.statistics;
            counts.terms += 1;
            counts.postings += u64::from(term.df());
            counts.tokens = counts.tokens.saturating_add(term.cf());
        }
        Ok(totals)
    }

    /// The cursor itself checks the order of documents, and the sizes in the skip data.
    fn verify_list(
        &self,
        term: &Term,
        is_text: bool,
        mut each: impl FnMut(u32, u32),
    ) -> Result<()> {
        let (mut postings, detail) = (term.postings()?, term.field.detail());
        let (mut df, mut cf, mut end) = (0, 0, term.entry.list_bytes);
        let (mut first, mut gaps) = (postings.seek(0)?, GapBuffer::new());
        while first != END {
            let mut impacts = Vec::new();
            postings.impacts(first, first, |block| impacts.push(block))?;
            if let Some(skips) = &mut postings.skips {
                skips.positions()?;
                impacts.push(skips.group().impacts);
                end = skips.group().end;
            }
            let len = postings.rest_of_block()?.0.len();
            if detail == Detail::Positions {
                // Only decoding a whole run checks all of it.
                postings.gaps(0..len, &mut gaps, |_| Ok(()))?;
            }
            let mut next = first;
            for _ in 0..len {
                let (doc, freq) = (postings.seek(next)?, postings.freq()?);
                let norm = if is_text { term.field.norm(doc)? } else { 1 };
                let capped = freq.min(MANY.into()) as u8;
                let covered = impacts.iter().all(|impacts| impacts.covers(capped, norm));
                self.check(freq > 0 && norm > 0 && covered, "a posting exceeds its bounds")?;
                self.check(freq == 1 || detail > Detail::Docs, "a list has frequencies")?;
                if detail == Detail::Positions {
                    let mut last = None;
                    while let Some(position) = postings.next_position()? {
                        self.check(last < Some(position), "positions are out of order")?;
                        last = Some(position);
                    }
                }
                each(doc, freq);
                (df, cf, next) = (df + 1, cf + u64::from(freq), doc + 1);
            }
            first = postings.seek(next)?;
        }
        let counted = df == term.df() && (cf == term.cf() || detail == Detail::Docs);
        self.check(counted && end == term.entry.list_bytes, "a list differs from its term's entry")
    }
}
