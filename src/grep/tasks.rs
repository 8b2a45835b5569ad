//! Cuts a search into tasks for its threads, and leaves out the text that cannot match.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;

use super::candidates::{Joins, candidate_units};
use super::required::Required;
use super::spans::Span;
use crate::Result;
use crate::index::format::MAX_TEXT_BLOCK;
use crate::index::format::grams::{BlockStart, STRIPE};
use crate::index::segment::Segment;

/// The most documents in a task, however short they are.
const MOST_DOCUMENTS: u32 = 1 << 14;

/// Ranges of blocks.
type Units = Vec<Range<u64>>;

/// A thread's share of the work. A `span` is a number in the list of spans.
pub(super) enum Task {
    /// Ranges of blocks, each of whole lines, in an index with substrings.
    Blocks { span: usize, units: Units },
    /// Documents to be read one by one.
    Documents { span: usize, docs: Range<u32> },
    /// The spans of one file of lines, for a pattern that may span lines.
    Log { spans: Range<usize> },
}

/// A document, by its span's number and its number in that span's segment.
pub(super) type DocumentPlace = (usize, u32);

/// The tasks of a search, in order. They are made as they are needed, a stripe at a time.
pub(super) struct Tasks<'a> {
    spans: &'a [Span<'a>],
    required: &'a Required,
    spans_lines: bool,
    task_blocks: usize,
    /// The first document that has not been dealt with.
    next: DocumentPlace,
    /// The first block of that span that has not.
    next_block: u64,
    /// The reader of the results may raise this, when it needs no hit before some later document.
    skip_to: &'a Cell<DocumentPlace>,
    ready: VecDeque<Task>,
    /// The last stripe's candidates, which many short spans may share, with its segment's base.
    stripe: Option<((u64, u64), Units)>,
}

impl<'a> Tasks<'a> {
    pub fn new(
        spans: &'a [Span<'a>],
        required: &'a Required,
        spans_lines: bool,
        task_blocks: usize,
        skip_to: &'a Cell<DocumentPlace>,
    ) -> Self {
        let (next, next_block, ready, stripe) = Default::default();
        Self { spans, required, spans_lines, task_blocks, next, next_block, skip_to, ready, stripe }
    }

    /// Makes the next few tasks, of which there may be none, and says whether any span is left.
    fn advance(&mut self) -> Result<bool> {
        let (number, doc) = self.next;
        let Some(span) = self.spans.get(number) else { return Ok(false) };
        let docs = doc.max(span.docs.start)..span.docs.end;
        if docs.is_empty() {
            self.go_to((number + 1, 0));
        } else if self.spans_lines && span.log.is_some() {
            let count = self.spans[number..].iter().take_while(|it| it.log == span.log).count();
            self.ready.push_back(Task::Log { spans: number..number + count });
            self.go_to((number + count, 0));
        } else if span.segment.schema().substrings {
            self.plan_stripe(span.segment, docs)?;
        } else {
            self.next.1 = self.plan_documents(span.segment, docs)?;
        }
        Ok(true)
    }

    fn go_to(&mut self, place: DocumentPlace) {
        (self.next, self.next_block) = (place, 0);
    }

    /// Makes a task of the first few of `docs`, and gives the document after them.
    fn plan_documents(&mut self, segment: &Segment, docs: Range<u32>) -> Result<u32> {
        let (mut parts, most) = (segment.part_finder(), docs.end.min(docs.start + MOST_DOCUMENTS));
        let place = parts.document(docs.start)?.stored.start;
        let place = place.saturating_add((self.task_blocks * MAX_TEXT_BLOCK) as u64);
        let end = match place < parts.document(most - 1)?.stored.end {
            true => (parts.find(place)?.doc + 1).clamp(docs.start + 1, most),
            false => most,
        };
        self.ready.push_back(Task::Documents { span: self.next.0, docs: docs.start..end });
        Ok(end)
    }

    /// Makes tasks of the candidates among `docs` that start in the next stripe.
    fn plan_stripe(&mut self, segment: &'a Segment, docs: Range<u32>) -> Result<()> {
        let joins: Joins =
            if self.spans_lines { BlockStart::is_inside_part } else { |it| it.is_inside_line };
        let (span, mut parts) = (self.next.0, segment.part_finder());
        let mut first = segment.block_at(parts.document(docs.start)?.stored.start)?;
        while first > self.next_block && joins(segment.block_start(first)?) {
            first -= 1;
        }
        let first = first.max(self.next_block);
        let last = segment.block_at(parts.document(docs.end - 1)?.stored.end.saturating_sub(1))?;
        if first > last || first >= segment.text_blocks() {
            self.go_to((span + 1, 0));
            return Ok(());
        }
        let key = (segment.base(), first / STRIPE);
        let all = match self.stripe.take().filter(|(cached, _)| *cached == key) {
            Some((_, units)) => units,
            None => candidate_units(segment, key.1, self.required, joins)?,
        };
        let before = |block| all.partition_point(|unit| unit.start < block);
        for units in all[before(first)..before(last + 1)].chunks(self.task_blocks) {
            if !self.spans_lines {
                self.ready.push_back(Task::Blocks { span, units: units.to_vec() });
                continue;
            }
            for adjacent in units.chunk_by(|a, b| a.end == b.start) {
                let [start, end] = [adjacent[0].start, adjacent[adjacent.len() - 1].end];
                // A document with several fields may be in several units.
                let start =
                    parts.find(segment.text_place(start)?)?.doc.max(self.next.1).max(docs.start);
                let end =
                    docs.end.min(parts.find(segment.text_place(end)?.saturating_sub(1))?.doc + 1);
                self.ready
                    .extend((start < end).then_some(Task::Documents { span, docs: start..end }));
                self.next.1 = self.next.1.max(end);
            }
        }
        (self.next_block, self.stripe) = ((key.1 + 1) * STRIPE, Some((key, all)));
        Ok(())
    }

    /// Whether all of a task lies before `skip_to`.
    fn is_skipped(&self, task: &Task) -> Result<bool> {
        let target = self.skip_to.get();
        Ok(match *task {
            Task::Blocks { span, ref units } if span == target.0 && target.1 > 0 => {
                let (segment, end) = (self.spans[span].segment, units[units.len() - 1].end);
                segment.text_place(end)? <= segment.documents().get(target.1 - 1)?.stored.end
            }
            Task::Documents { span, ref docs } => (span, docs.end) <= target,
            Task::Blocks { span, .. } => span < target.0,
            Task::Log { .. } => false,
        })
    }

    fn next_task(&mut self) -> Result<Option<Task>> {
        loop {
            match self.ready.pop_front() {
                Some(task) if self.is_skipped(&task)? => {}
                None if self.advance()? => {}
                task => return Ok(task),
            }
        }
    }
}

impl Iterator for Tasks<'_> {
    type Item = Result<Task>;

    fn next(&mut self) -> Option<Result<Task>> {
        self.next_task().transpose()
    }
}
