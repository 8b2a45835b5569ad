//! The caller's thread takes the hits in order, and does all that depends on earlier ones: `-m`,
//! counts, and context.
//!
//! A *text* here is what ripgrep would call a file: a document with all its fields, or all the
//! documents that are the lines of one log.

use std::cell::Cell;
use std::ops::Range;

use grep_matcher::Matcher;

use super::context::ContextReader;
use super::hits::{FullHit, Hit};
use super::line::{Count, Line};
use super::options::Options;
use super::pattern::LineMatcher;
use super::reserved::ReservedVec;
use super::scope::Scope;
use super::spans::Span;
use super::tasks::DocumentPlace;
use crate::index::format::line_runs::file_of_line;
use crate::{Budget, Result};

/// Follows which text the hits are in, and how many it has had.
pub(super) struct TextTracker<'a> {
    spans: &'a [Span<'a>],
    max_count: u64,
    skip_to: &'a Cell<DocumentPlace>,
    /// The text's last hit that was taken.
    last: Option<Hit>,
    label: Vec<u8>,
    /// If the text is a log, the place after its last line. The next log may have the same name.
    log_end: DocumentPlace,
    taken: u64,
}

impl<'a> TextTracker<'a> {
    pub fn new(
        spans: &'a [Span<'a>],
        max_count: Option<u64>,
        skip_to: &'a Cell<DocumentPlace>,
    ) -> Self {
        let max_count = max_count.unwrap_or(u64::MAX);
        Self { spans, max_count, skip_to, last: None, label: Vec::new(), log_end: (0, 0), taken: 0 }
    }

    /// Whether a hit is in the same text as the last.
    #[inline]
    fn continues(&self, FullHit { hit, .. }: &FullHit) -> bool {
        self.last.is_some_and(|last| match (last.is_log, hit.is_log) {
            (true, true) => last.number < hit.number && hit.place < self.log_end,
            _ => last.place == hit.place,
        })
    }

    fn end_of_log(&self, (span, doc): DocumentPlace) -> Result<DocumentPlace> {
        let Span { segment, log, .. } = &self.spans[span];
        Ok(match log {
            Some(_) => {
                (span + self.spans[span..].iter().take_while(|it| it.log == *log).count(), 0)
            }
            None => (span, segment.end_of_file(doc)?),
        })
    }

    fn is_full(&self) -> bool {
        self.taken >= self.max_count
    }

    #[inline]
    fn take(&mut self, FullHit { hit, id, .. }: &FullHit, continues: bool) -> Result<()> {
        if !continues {
            if hit.is_log { file_of_line(id) } else { id }.clone_into(&mut self.label);
            self.taken = 0;
            if hit.is_log {
                self.log_end = self.end_of_log(hit.place)?;
            }
        }
        (self.last, self.taken) = (Some(*hit), self.taken + 1);
        if self.is_full() && hit.is_log {
            let (span, doc) = hit.place;
            let Span { segment, docs, .. } = &self.spans[span];
            self.skip_to.set((span, segment.line_numbers().run_end(doc)?.min(docs.end)));
        }
        Ok(())
    }
}

/// Sums up each text's hits.
pub(super) struct CountReport<'a, F> {
    pub texts: TextTracker<'a>,
    /// Whether a hit counts as its matches, as in ripgrep when they may span lines.
    pub spans_lines: bool,
    pub matches: u64,
    pub each: F,
}

impl<F: FnMut(Count) -> Result<()>> CountReport<'_, F> {
    #[inline]
    pub fn push(&mut self, found: FullHit) -> Result<()> {
        let continues = self.texts.continues(&found);
        if !continues {
            self.end_text()?;
        } else if self.texts.is_full() {
            return Ok(());
        }
        self.matches += found.count.max(1);
        self.texts.take(&found, continues)
    }

    pub fn end_text(&mut self) -> Result<()> {
        let (label, matches) = (&self.texts.label, std::mem::take(&mut self.matches));
        let lines = if self.spans_lines { matches } else { self.texts.taken };
        if matches > 0 { (self.each)(Count { label, lines, matches }) } else { Ok(()) }
    }
}

/// Turns hits into lines, with their context.
pub(super) struct LineReport<'a, F> {
    texts: TextTracker<'a>,
    options: &'a Options,
    matcher: &'a LineMatcher,
    context: ContextReader<'a>,
    /// The matches in a line of context.
    matches: ReservedVec<Range<usize>>,
    /// See [`Line::later_ids`].
    later_ids: ReservedVec<u8>,
    /// The line after the last hit, while its context is still to come.
    after_hit: Option<u64>,
    out: LineOutput<'a, F>,
}

struct LineOutput<'a, F> {
    spans: &'a [Span<'a>],
    /// The number of the line after the last that was reported, unless that was of another text or field.
    next_number: Option<u64>,
    each: F,
}

impl<'a, F: FnMut(&Line) -> Result<()>> LineReport<'a, F> {
    pub fn new(
        texts: TextTracker<'a>,
        scope: &'a Scope<'a>,
        options: &'a Options,
        matcher: &'a LineMatcher,
        budget: &Budget,
        each: F,
    ) -> Result<Self> {
        Ok(Self {
            context: ContextReader::new(scope, budget)?,
            later_ids: ReservedVec::new(budget, "a text under -U")?,
            matches: ReservedVec::new(budget, "a long line")?,
            out: LineOutput { spans: texts.spans, next_number: None, each },
            after_hit: None,
            texts,
            options,
            matcher,
        })
    }

    pub fn push(&mut self, found: FullHit) -> Result<()> {
        let (hit, continues) = (found.hit, self.texts.continues(&found));
        if continues && self.texts.is_full() {
            return Ok(());
        } else if continues && self.texts.last.is_some_and(|last| last.field == hit.field) {
            self.end_context(hit.number)?;
        } else {
            self.end_context(u64::MAX)?;
            self.out.next_number = None;
        }
        self.texts.take(&found, continues)?;
        let first =
            hit.number.saturating_sub(self.options.before).max(self.out.next_number.unwrap_or(1));
        self.report_context(hit, first..hit.number, false)?;
        self.later_ids.clear();
        if hit.is_log && self.matcher.spans_lines && !found.matches.is_empty() {
            let count = memchr::memchr_iter(b'\n', found.text).count();
            self.context.read_later_ids(hit, &self.texts.label, count, &mut self.later_ids)?;
        }
        self.out.report(&found, &self.later_ids, false, self.matcher.spans_lines)?;
        self.after_hit = self.out.next_number;
        if self.texts.is_full() { self.end_context(u64::MAX) } else { Ok(()) }
    }

    /// Reports the context after the last hit, up to the line `end` at most.
    pub fn end_context(&mut self, end: u64) -> Result<()> {
        let Some((hit, first)) = self.texts.last.zip(self.after_hit.take()) else { return Ok(()) };
        let numbers = first..end.min(first.saturating_add(self.options.after));
        // Matches that span lines are what counts for `-m`, and a hit may have several.
        let may_be_full =
            self.matcher.spans_lines && self.options.max_count.is_some() && !self.options.invert;
        self.report_context(hit, numbers, may_be_full || self.texts.is_full())
    }

    /// After the last hit that `-m` allows, a line of context `may_be_selected`. Ripgrep shows it so.
    fn report_context(
        &mut self,
        hit: Hit,
        numbers: Range<u64>,
        may_be_selected: bool,
    ) -> Result<()> {
        let Self { texts, options, matcher, context, matches, out, .. } = self;
        context.read(hit, &texts.label, numbers, &mut |hit, id, text| {
            matches.clear();
            if !options.skip_matches && (options.invert || may_be_selected) {
                matcher.for_each_match(text, 0..text.len(), hit.is_ended, |found| {
                    matches.push(found)
                })?;
            }
            let is_selected = may_be_selected && matcher.is_match(text) == Ok(!options.invert);
            out.report(&FullHit { hit, id, text, matches, count: 0 }, &[], !is_selected, false)
        })
    }
}

impl<F: FnMut(&Line) -> Result<()>> LineOutput<'_, F> {
    fn report(
        &mut self,
        &FullHit { hit, id, text, matches, .. }: &FullHit,
        later_ids: &[u8],
        is_context: bool,
        spans_lines: bool,
    ) -> Result<()> {
        let Hit { place: (span, doc), number, offset, .. } = hit;
        let segment = self.spans[span].segment;
        let field = &*segment.schema().fields[usize::from(hit.field)].name;
        let lines =
            1 + if spans_lines { memchr::memchr_iter(b'\n', text).count() as u64 } else { 0 };
        (self.each)(&Line {
            doc: segment.base() + u64::from(doc),
            id,
            later_ids,
            file: hit.is_log.then(|| file_of_line(id)),
            field: Some(field).filter(|name| !name.is_empty()),
            number,
            offset,
            text,
            matches,
            spans_lines,
            is_context,
            follows_gap: self.next_number.replace(number + lines) != Some(number),
        })
    }
}
