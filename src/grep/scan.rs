//! One thread's part of a search: decoding a task's text, and finding the selected lines in it.

use std::io;
use std::ops::Range;

use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use memchr::memchr_iter;

use super::hits::{Hit, Hits};
use super::needles::NeedleFinder;
use super::options::Options;
use super::pattern::{LineMatcher, without_line_feed};
use super::reserved::ReservedVec;
use super::scope::Scope;
use super::spans::Span;
use super::tasks::Task;
use crate::index::Text;
use crate::index::segment::{StoredPart, TextBlock};
use crate::{Budget, Result};

/// A long document is searched in pieces of about this size, if no match can span lines.
const PIECE: usize = 64 << 10;

/// What the caller needs of each selected line.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// Its text and its number.
    pub lines: bool,
    /// Its matches: their places if the text is wanted, and else their number.
    pub matches: bool,
}

/// What selects lines, and what is noted of each.
pub(super) enum Selector<'a> {
    Pattern {
        matcher: LineMatcher,
        wanted: Wanted,
    },
    /// Takes each occurrence of a needle for a line, and notes only its pattern.
    Needles(NeedleFinder<'a>),
}

pub(super) struct Scanner<'a> {
    finder: Finder<'a>,
    scope: &'a Scope<'a>,
    budget: &'a Budget,
    block: TextBlock,
    /// Text that does not lie in one block.
    text: ReservedVec<u8>,
}

/// The part of a [`Scanner`] that reads text, kept apart so that it can borrow the buffers.
struct Finder<'a> {
    searcher: Searcher,
    selector: Selector<'a>,
}

/// A selected line of some text, and the means to note it.
struct Selected<'s> {
    range: Range<usize>,
    wants_number: bool,
    note: &'s mut dyn FnMut(Hit, &[u8]) -> Result<()>,
}

impl<'a> Scanner<'a> {
    /// Ripgrep's buffers, a block, a piece, and a stack.
    pub const MEMORY: usize = (80 << 10) + TextBlock::MEMORY + 2 * PIECE + (64 << 10);

    pub fn new(
        selector: Selector<'a>,
        options: &Options,
        scope: &'a Scope<'a>,
        budget: &'a Budget,
    ) -> Result<Self> {
        let spans_lines = selector.spans_lines();
        let searcher = SearcherBuilder::new()
            .line_number(false)
            .bom_sniffing(false)
            .invert_match(options.invert)
            .multi_line(spans_lines)
            // Otherwise a text may be cut among tasks, and only the caller's thread can count.
            .max_matches(options.max_count.filter(|_| spans_lines))
            .build();
        let text =
            ReservedVec::new(budget, if spans_lines { "a text under -U" } else { "a long line" })?;
        Ok(Self {
            finder: Finder { searcher, selector },
            scope,
            budget,
            block: TextBlock::default(),
            text,
        })
    }

    pub fn scan(&mut self, task: &Task) -> Result<Hits> {
        let mut hits = Hits::new(self.budget)?;
        let scanned = match task {
            Task::Blocks { span, units } => self.scan_blocks(*span, units, &mut hits),
            Task::Documents { span, docs } => self.scan_documents(*span, docs.clone(), &mut hits),
            Task::Log { spans } => self.scan_log(spans.clone(), &mut hits),
        };
        self.text.shrink_to(4 * PIECE).and(scanned).map(|()| hits)
    }

    /// Searches blocks as they are, whatever documents they hold, and looks up only those with a hit.
    fn scan_blocks(&mut self, span: usize, units: &[Range<u64>], hits: &mut Hits) -> Result<()> {
        let Self { finder, scope, block, text, .. } = self;
        let Span { segment, docs, .. } = &scope.spans[span];
        let (mut parts, mut line_numbers) = (segment.part_finder(), segment.line_numbers());
        for unit in units {
            let (start, end) = (segment.text_place(unit.start)?, segment.text_place(unit.end)?);
            if !scope.has_all(segment) {
                let docs = parts.find(start)?.doc..parts.find(end.saturating_sub(1))?.doc + 1;
                if !scope.has_any(segment, docs)? {
                    continue;
                }
            }
            text.clear();
            for number in unit.clone() {
                segment.text_block(number, block)?;
                if unit.end - unit.start > 1 {
                    text.make_room(end.saturating_sub(start + text.len() as u64) as usize)?;
                    text.extend(block)?;
                }
            }
            let text: &[u8] = if text.is_empty() { block } else { text };
            // The part of the last hit, and a place in it whose line is known.
            let mut last: Option<(StoredPart, usize, u64)> = None;
            finder.search(text, hits, |Selected { range, wants_number, note }| {
                let place = start + range.start as u64;
                let (part, counted, number) = match &mut last {
                    Some(last) if place <= last.0.bytes.end => last,
                    _ => last.insert(match parts.find(place)? {
                        part if part.bytes.start < start => {
                            (part, 0, segment.block_start(unit.start)?.lines + 1)
                        }
                        part => (part.clone(), (part.bytes.start - start) as usize, 1),
                    }),
                };
                let (doc, log_line) = (part.doc, line_numbers.get(part.doc)?);
                // The line feed after a part makes a line only of a blank line of a log.
                let is_line = match log_line {
                    Some(_) => part.number == scope.log_field,
                    None => place < part.bytes.end,
                };
                if !(is_line
                    && scope.fields.contains(&part.number)
                    && docs.contains(&doc)
                    && scope.has(segment, doc)?)
                {
                    return Ok(());
                }
                if wants_number {
                    *number += count_lines(text, counted, range.start);
                }
                let (number, offset) = (log_line.unwrap_or(*number), place - part.bytes.start);
                let hit = Hit {
                    place: (span, doc),
                    field: part.number as u8,
                    is_log: log_line.is_some(),
                    is_ended: log_line.is_some() || start + range.end as u64 <= part.bytes.end,
                    number,
                    offset,
                };
                note(hit, &parts.document(doc)?.id)
            })?;
        }
        Ok(())
    }

    fn scan_documents(&mut self, span: usize, docs: Range<u32>, hits: &mut Hits) -> Result<()> {
        let Self { finder, scope, text, .. } = self;
        let segment = scope.spans[span].segment;
        let (mut texts, mut line_numbers) = (Text::new(segment), segment.line_numbers());
        let (mut documents, spans_lines) = (segment.documents(), finder.selector.spans_lines());
        for doc in docs {
            if !scope.has(segment, doc)? {
                continue;
            }
            let log_line = line_numbers.get(doc)?;
            for field in scope.fields.clone() {
                text.clear();
                texts.open(doc, field..field + 1)?;
                if spans_lines {
                    text.make_room(texts.len() as usize)?;
                }
                let (mut offset, mut number) = (0, log_line.unwrap_or(1));
                loop {
                    text.read_lines(&mut texts, if spans_lines { usize::MAX } else { PIECE })?;
                    let mut counted = 0;
                    finder.search(text, hits, |Selected { range, wants_number, note }| {
                        if wants_number {
                            number += count_lines(text, &mut counted, range.start);
                        }
                        let (offset, is_log) = (offset + range.start as u64, log_line.is_some());
                        let is_ended = is_log || text[range].ends_with(b"\n");
                        let hit = Hit {
                            place: (span, doc),
                            field: field as u8,
                            is_log,
                            is_ended,
                            number,
                            offset,
                        };
                        note(hit, &documents.get(doc)?.id)
                    })?;
                    if text.len() < PIECE {
                        break;
                    }
                    number += count_lines(text, &mut counted, text.len());
                    offset += text.len() as u64;
                    text.clear();
                }
            }
        }
        Ok(())
    }

    /// Joins a log's lines, and searches each stretch that has none missing.
    fn scan_log(&mut self, spans: Range<usize>, hits: &mut Hits) -> Result<()> {
        let (scope, field) = (self.scope, self.scope.log_field);
        if !scope.fields.contains(&field) {
            return Ok(());
        }
        let mut lines = ReservedVec::new(self.budget, "a text under -U")?;
        let (mut bytes, mut count) = (0, 0);
        for Span { segment, docs, .. } in &scope.spans[spans.clone()] {
            let mut documents = segment.documents();
            let end = documents.get(docs.end - 1)?.stored.end;
            bytes +=
                end.saturating_sub(documents.get(docs.start)?.stored.start).min(1 << 40) as usize;
            count += docs.len();
        }
        // Asked for at once, so that a refusal names a cap that has room for both.
        self.text.check_room(bytes + count * (1 + size_of::<Hit>()))?;
        self.text.make_room(bytes + count)?;
        lines.make_room(count)?;
        for span in spans {
            let Span { segment, docs, .. } = &scope.spans[span];
            let (mut texts, mut line_numbers) = (Text::new(segment), segment.line_numbers());
            for doc in docs.clone() {
                let Some(number) = line_numbers.get(doc)? else { continue };
                if !scope.has(segment, doc)? {
                    continue;
                } else if lines.last().is_some_and(|last: &Hit| last.number + 1 != number) {
                    self.search_lines(&mut lines, hits)?;
                }
                lines.push(Hit {
                    place: (span, doc),
                    field: field as u8,
                    is_log: true,
                    is_ended: true,
                    number,
                    offset: 0,
                })?;
                texts.open(doc, field..field + 1)?;
                self.text.read_lines(&mut texts, usize::MAX)?;
                self.text.push(b'\n')?;
            }
        }
        self.search_lines(&mut lines, hits)
    }

    /// Searches the text that has been gathered from these `lines`, and empties both.
    fn search_lines(&mut self, lines: &mut ReservedVec<Hit>, hits: &mut Hits) -> Result<()> {
        let (Self { finder, scope, text, .. }, mut counted, mut line) = (self, 0, 0);
        finder.search(text, hits, |Selected { range, note, .. }| {
            line += count_lines(text, &mut counted, range.start) as usize;
            let Some(&hit @ Hit { place: (span, doc), .. }) = lines.get(line) else {
                return Ok(());
            };
            note(hit, &scope.spans[span].segment.documents().get(doc)?.id)
        })?;
        lines.clear();
        text.clear();
        Ok(())
    }
}

/// The line feeds from `counted` up to `end`, to which it moves.
fn count_lines(text: &[u8], counted: &mut usize, end: usize) -> u64 {
    let passed = text.get(std::mem::replace(counted, end)..end).unwrap_or_default();
    memchr_iter(b'\n', passed).count() as u64
}

impl Selector<'_> {
    fn spans_lines(&self) -> bool {
        matches!(self, Selector::Pattern { matcher, .. } if matcher.spans_lines)
    }
}

impl Finder<'_> {
    /// Calls `each` with every selected line of `text`. It says where the line is, or leaves it out.
    fn search(
        &mut self,
        text: &[u8],
        hits: &mut Hits,
        mut each: impl FnMut(Selected) -> Result<()>,
    ) -> Result<()> {
        match &mut self.selector {
            Selector::Needles(needles) => needles.search(text, |number, found| match found {
                Some(range) => {
                    let note = &mut |_, _: &[u8]| hits.patterns.push(number);
                    each(Selected { range, wants_number: false, note })
                }
                None => hits.patterns.push(number),
            }),
            &mut Selector::Pattern { ref matcher, wanted } => {
                let wants_matches = wanted.matches && !self.searcher.invert_match();
                let sink = RangeSink(&mut |range: Range<usize>| {
                    let note = &mut |hit: Hit, id: &[u8]| {
                        let mut count = 0;
                        if wants_matches {
                            matcher.for_each_match(text, range.clone(), hit.is_ended, |found| {
                                count += 1;
                                if wanted.lines { hits.matches.push(found) } else { Ok(()) }
                            })?;
                        }
                        let line = if wanted.lines {
                            without_line_feed(&text[range.clone()])
                        } else {
                            &[]
                        };
                        hits.push(hit, id, line, count)
                    };
                    each(Selected { range: range.clone(), wants_number: wanted.lines, note })
                });
                Ok(self.searcher.search_slice(matcher, text, sink)?)
            }
        }
    }
}

/// Hands on where each selected line lies in the slice that is searched.
struct RangeSink<'a>(&'a mut dyn FnMut(Range<usize>) -> Result<()>);

impl Sink for RangeSink<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, lines: &SinkMatch<'_>) -> io::Result<bool> {
        self.0(lines.bytes_range_in_buffer())?;
        Ok(true)
    }
}
