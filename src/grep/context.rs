//! Reads the lines around a hit.

use std::io::BufRead;
use std::ops::Range;

use super::hits::Hit;
use super::pattern::without_line_feed;
use super::reserved::ReservedVec;
use super::scope::Scope;
use super::spans::Span;
use super::tasks::DocumentPlace;
use crate::index::Text;
use crate::index::format::line_runs::file_of_line;
use crate::index::segment::{Documents, LineNumbers};
use crate::{Budget, Result};

/// Takes a line's place, its document's id and its text.
type EachLine<'a> = dyn FnMut(Hit, &[u8], &[u8]) -> Result<()> + 'a;

pub(super) struct ContextReader<'a> {
    scope: &'a Scope<'a>,
    cursors: Option<SpanCursors<'a>>,
    /// The line that the open text of a document has come to.
    next: Option<Hit>,
    line: ReservedVec<u8>,
}

struct SpanCursors<'a> {
    span: usize,
    texts: Text<'a>,
    documents: Documents<'a>,
    line_numbers: LineNumbers<'a>,
}

impl<'a> SpanCursors<'a> {
    fn of<'c>(cursors: &'c mut Option<Self>, spans: &'a [Span<'a>], span: usize) -> &'c mut Self {
        cursors.take_if(|cursors| cursors.span != span);
        let segment = spans[span].segment;
        cursors.get_or_insert_with(|| SpanCursors {
            span,
            texts: Text::new(segment),
            documents: segment.documents(),
            line_numbers: segment.line_numbers(),
        })
    }
}

impl<'a> ContextReader<'a> {
    pub fn new(scope: &'a Scope<'a>, budget: &Budget) -> Result<Self> {
        Ok(Self {
            scope,
            cursors: None,
            next: None,
            line: ReservedVec::new(budget, "a long line")?,
        })
    }

    /// Hands out the lines with these `numbers` of the text that has `hit`, and is called `label`.
    /// Within one text, each call must ask for later lines than the last.
    pub fn read(
        &mut self,
        hit: Hit,
        label: &[u8],
        numbers: Range<u64>,
        each: &mut EachLine,
    ) -> Result<()> {
        match hit.is_log {
            _ if numbers.is_empty() => Ok(()),
            true => self.read_log(hit, label, numbers, each),
            false => self.read_document(hit, numbers, each),
        }
    }

    /// Appends to `ids` those of the `count` lines of a log that follow `at`, with a NUL after each.
    pub fn read_later_ids(
        &mut self,
        mut at: Hit,
        file: &[u8],
        count: usize,
        ids: &mut ReservedVec<u8>,
    ) -> Result<()> {
        for _ in 0..count {
            let Some(later) = self.neighbour(at, file, true)? else { break };
            let cursors = SpanCursors::of(&mut self.cursors, self.scope.spans, later.place.0);
            ids.extend(&cursors.documents.get(later.place.1)?.id)?;
            ids.push(0)?;
            at = later;
        }
        Ok(())
    }

    fn read_document(&mut self, hit: Hit, numbers: Range<u64>, each: &mut EachLine) -> Result<()> {
        let (span, doc) = hit.place;
        let SpanCursors { texts, documents, .. } =
            SpanCursors::of(&mut self.cursors, self.scope.spans, span);
        let next = match &mut self.next {
            Some(next) if (next.place, next.field) == (hit.place, hit.field) => next,
            other => {
                texts.open(doc, hit.field.into()..usize::from(hit.field) + 1)?;
                other.insert(Hit { number: 1, offset: 0, ..hit })
            }
        };
        let text = texts;
        while next.number < numbers.end && !text.fill_buf()?.is_empty() {
            let length = if next.number < numbers.start {
                text.skip_until(b'\n')?
            } else {
                self.line.clear();
                self.line.read_lines(text, 0)?;
                let hit = Hit { is_ended: self.line.ends_with(b"\n"), ..*next };
                each(hit, &documents.get(doc)?.id, without_line_feed(&self.line))?;
                self.line.len()
            };
            (next.number, next.offset) = (next.number + 1, next.offset + length as u64);
        }
        Ok(())
    }

    fn read_log(
        &mut self,
        mut at: Hit,
        file: &[u8],
        numbers: Range<u64>,
        each: &mut EachLine,
    ) -> Result<()> {
        self.next = None;
        while at.number > numbers.start
            && let Some(earlier) = self.neighbour(at, file, false)?
        {
            at = earlier;
        }
        while at.number < numbers.end {
            let ((span, doc), field) = (at.place, usize::from(at.field));
            if at.number >= numbers.start && self.scope.has(self.scope.spans[span].segment, doc)? {
                let cursors = SpanCursors::of(&mut self.cursors, self.scope.spans, span);
                self.line.clear();
                cursors.texts.open(doc, field..field + 1)?;
                self.line.make_room(cursors.texts.len() as usize)?;
                self.line.read_lines(&mut cursors.texts, usize::MAX)?;
                each(at, &cursors.documents.get(doc)?.id, &self.line)?;
            }
            let Some(later) = self.neighbour(at, file, true)? else { break };
            at = later;
        }
        Ok(())
    }

    /// The nearest line of the same `file` that the index has, after `from` or before it.
    fn neighbour(&mut self, from: Hit, file: &[u8], is_after: bool) -> Result<Option<Hit>> {
        let mut place = from.place;
        while let Some(next @ (span, doc)) = self.step(place, is_after) {
            place = next;
            if self.scope.spans[span]
                .segment
                .deletions()?
                .is_some_and(|deleted| deleted.contains(doc))
            {
                continue;
            }
            let cursors = SpanCursors::of(&mut self.cursors, self.scope.spans, span);
            let is_in_order =
                |&number: &u64| if is_after { number > from.number } else { number < from.number };
            let number = cursors.line_numbers.get(doc)?.filter(is_in_order);
            let is_same_file = file_of_line(&cursors.documents.get(doc)?.id) == file;
            return Ok(number.filter(|_| is_same_file).map(|number| Hit { place, number, ..from }));
        }
        Ok(None)
    }

    /// The next document in the order of the search, or the one before.
    fn step(&self, (span, doc): DocumentPlace, forward: bool) -> Option<DocumentPlace> {
        let docs = &self.scope.spans[span].docs;
        match forward {
            true if doc + 1 < docs.end => Some((span, doc + 1)),
            true => self.scope.spans.get(span + 1).map(|next| (span + 1, next.docs.start)),
            false if doc > docs.start => Some((span, doc - 1)),
            false => span.checked_sub(1).map(|span| (span, self.scope.spans[span].docs.end - 1)),
        }
    }
}
