//! A search: its patterns, its documents, and the threads that run it.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, thread};

use super::hits::Hits;
use super::line::{Count, Line};
use super::needles::{NeedleFinder, Needles, Role};
use super::options::Options;
use super::pattern::{Pattern, check_pattern_bytes};
use super::report::{CountReport, LineReport, TextTracker};
use super::required::Required;
use super::reserved::ReservedVec;
use super::scan::{Scanner, Selector, Wanted};
use super::scope::Scope;
use super::spans::{Span, spans};
use super::tasks::{DocumentPlace, Tasks};
use crate::index::format::MAX_TEXT_BLOCK;
use crate::index::{FieldKind, Index};
use crate::io::same_name;
use crate::lock::lock;
use crate::search::{Query, Searcher, field_of, ordered};
use crate::{Budget, Error, Result};

/// The most blocks in a task. That is about a millisecond of work.
const MOST_TASK_BLOCKS: usize = 24;
/// Up to this many patterns are counted by a search each, which is faster than one pass for all.
const FEW_PATTERNS: usize = 8;

/// A search of an index's stored text for some patterns. A line is selected if any of them matches.
pub struct Grep<'a> {
    index: &'a Index,
    patterns: Vec<&'a str>,
    options: Options,
    budget: Budget,
    threads: usize,
    fields: Range<usize>,
    filter: Option<ReservedVec<u64>>,
}

/// What one pass over the text looks for.
struct Pass<'a> {
    required: &'a Required,
    spans_lines: bool,
    selector: &'a (dyn Fn() -> Selector<'a> + Sync),
    spans: &'a [Span<'a>],
    skip_to: &'a Cell<DocumentPlace>,
}

impl<'a> Grep<'a> {
    /// A search for these patterns, in ripgrep's syntax. They are compiled when it runs.
    pub fn new(
        index: &'a Index,
        patterns: &'a [impl AsRef<str>],
        options: &Options,
    ) -> Result<Self> {
        index.require_text()?;
        let patterns: Vec<_> = patterns.iter().map(AsRef::as_ref).collect();
        check_pattern_bytes(patterns.iter().map(|pattern| pattern.len() + 1).sum())?;
        let fields = match &options.field {
            Some(name) => {
                field_of(index.schema(), name, &[FieldKind::Text]).map(|it| it..it + 1)?
            }
            None => index.schema().text_fields(),
        };
        let budget = options.budget.clone().unwrap_or_else(|| Budget::new(usize::MAX / 2));
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        // A small cap means fewer threads.
        let threads = options
            .threads
            .unwrap_or_else(cores)
            .min(budget.available() / (8 * Scanner::MEMORY))
            .max(1);
        Ok(Self {
            index,
            patterns,
            options: options.clone(),
            budget,
            threads,
            fields,
            filter: None,
        })
    }

    /// Searches only the documents that match `filter`, and any filter set before. It takes a bit
    /// for each document. See [`Searcher::filter`].
    pub fn filter(mut self, filter: Query) -> Result<Self> {
        let info = self.index.info();
        let words = (info.documents + info.deleted).div_ceil(64) as usize;
        let mut bits = ReservedVec::new(&self.budget, "the filter")?;
        bits.make_room(words)?;
        (0..words).try_for_each(|_| bits.push(0))?;
        let searcher = Searcher::new(self.index).budget(self.budget.clone()).filter(filter);
        searcher.for_each_match(&Query::all(), |doc| {
            let word = (doc / 64) as usize;
            let earlier = self.filter.as_ref().map_or(u64::MAX, |earlier| earlier[word]);
            bits.as_mut_slice()[word] |= earlier & 1 << (doc % 64);
            Ok(())
        })?;
        self.filter = Some(bits);
        Ok(self)
    }

    /// Compiles the patterns, to find out without a search whether they would be refused.
    pub fn check(&self) -> Result<()> {
        self.compile(&self.patterns).map(drop)
    }

    /// Calls `each` with every selected line and line of context, in the order of the documents. An
    /// error from it ends the search, and is returned.
    pub fn for_each_line(&self, each: impl FnMut(&Line) -> Result<()>) -> Result<()> {
        let (options, pattern) = (&self.options, &self.compile(&self.patterns)?);
        let (spans, skip_to) = (&self.spans(pattern.matcher.spans_lines)?, &Cell::default());
        let texts = TextTracker::new(spans, options.max_count, skip_to);
        let (scope, matcher) = (&self.scope(spans), &pattern.matcher);
        let mut report = LineReport::new(texts, scope, options, matcher, &self.budget, each)?;
        let wanted = Wanted { lines: true, matches: !options.skip_matches };
        self.search(pattern, wanted, spans, skip_to, |hits| {
            hits.iter().try_for_each(|hit| report.push(hit))
        })?;
        report.end_context(u64::MAX)
    }

    /// Calls `each` for every document or file of lines in which something is selected. Under
    /// [`skip_matches`](Options::skip_matches), each line counts as one match.
    pub fn for_each_count(&self, each: impl FnMut(Count) -> Result<()>) -> Result<()> {
        self.count(&self.patterns, !self.options.skip_matches, each)
    }

    /// The number of matches in the whole index.
    pub fn count_matches(&self) -> Result<u64> {
        self.total(&self.patterns)
    }

    /// For each pattern, what [`count_matches`](Self::count_matches) would give for it alone. Thousands
    /// of plain strings take one pass, and so do other patterns that match nowhere.
    pub fn count_each_pattern(&self) -> Result<Vec<u64>> {
        let mut counts = vec![0; self.patterns.len()];
        let mut roles = vec![Role::Unscreened; self.patterns.len()];
        if self.patterns.len() > FEW_PATTERNS {
            let needles = Needles::new(&self.patterns, &self.options, &self.budget, self.threads)?;
            let (spans, skip_to) = (&self.spans(false)?, &Cell::default());
            let (required, sets) = (&needles.required, needles.sets(&self.patterns));
            let selector = &|| Selector::Needles(NeedleFinder::new(&sets));
            self.run(
                Pass { required, spans_lines: false, selector, spans, skip_to },
                &mut |hits| {
                    hits.patterns.iter().for_each(|&number| counts[number as usize] += 1);
                    Ok(())
                },
            )?;
            roles.clone_from(&needles.roles);
        }
        for ((count, role), pattern) in counts.iter_mut().zip(roles).zip(&self.patterns) {
            if role == Role::Unscreened || (role == Role::Screened && *count > 0) {
                *count = self.total(&[pattern])?;
            }
        }
        Ok(counts)
    }

    fn total(&self, patterns: &[&str]) -> Result<u64> {
        let mut total = 0;
        self.count(patterns, true, |count| {
            total += count.matches;
            Ok(())
        })?;
        Ok(total)
    }

    fn count(
        &self,
        patterns: &[&str],
        matches: bool,
        each: impl FnMut(Count) -> Result<()>,
    ) -> Result<()> {
        let pattern = &self.compile(patterns)?;
        let spans_lines = pattern.matcher.spans_lines;
        let (spans, skip_to) = (&self.spans(spans_lines)?, &Cell::default());
        let texts = TextTracker::new(spans, self.options.max_count, skip_to);
        let mut report = CountReport { texts, spans_lines, matches: 0, each };
        let wanted = Wanted { lines: false, matches: matches || spans_lines };
        self.search(pattern, wanted, spans, skip_to, |hits| {
            hits.iter().try_for_each(|hit| report.push(hit))
        })?;
        report.end_text()
    }

    fn compile(&self, patterns: &[&str]) -> Result<Pattern> {
        Pattern::new(patterns, &self.options, &self.budget, self.threads)
    }

    fn spans(&self, spans_lines: bool) -> Result<ReservedVec<Span<'a>>> {
        spans(self.index, spans_lines, &self.budget)
    }

    fn scope<'s>(&'s self, spans: &'s [Span<'s>]) -> Scope<'s> {
        let schema = self.index.schema();
        let is_text = |&field: &usize| same_name(&schema.fields[field].name, "text");
        let log_field = schema.text_fields().find(is_text).unwrap_or(0);
        Scope { spans, fields: self.fields.clone(), log_field, filter: self.filter.as_ref() }
    }

    fn search(
        &self,
        Pattern { matcher, required, .. }: &Pattern,
        wanted: Wanted,
        spans: &[Span],
        skip_to: &Cell<DocumentPlace>,
        mut take: impl FnMut(&Hits) -> Result<()>,
    ) -> Result<()> {
        let selector = &|| Selector::Pattern { matcher: matcher.clone(), wanted };
        self.run(
            Pass { required, spans_lines: matcher.spans_lines, selector, spans, skip_to },
            &mut take,
        )
    }

    /// Runs a pass on the threads, and hands each task's hits to `take` in order.
    fn run(&self, pass: Pass, take: &mut dyn FnMut(&Hits) -> Result<()>) -> Result<()> {
        let Pass { required, spans_lines, selector, spans, skip_to } = pass;
        let Self { options, budget, threads, .. } = self;
        if options.max_count == Some(0) {
            return Ok(());
        }
        // This thread reads the grams and the context.
        let _memory = budget.reserve("searching", (threads + 1) * Scanner::MEMORY)?;
        // The hits of all the tasks that may be ahead should fit, even if they are every line.
        let room = budget.available() / (4 * ordered::AHEAD * threads);
        let task_blocks = (room / MAX_TEXT_BLOCK).clamp(1, MOST_TASK_BLOCKS);
        let scope = self.scope(spans);
        let scanners = Mutex::new(Vec::new());
        let scan = |task: &_| {
            if options.cancel.as_ref().is_some_and(|cancel| cancel.load(Relaxed)) {
                return Err(Error::invalid("the search was cancelled"));
            }
            let idle = lock(&scanners).pop();
            let mut scanner =
                idle.map_or_else(|| Scanner::new(selector(), options, &scope, budget), Ok)?;
            let hits = scanner.scan(task);
            lock(&scanners).push(scanner);
            hits
        };
        let mut tasks = Tasks::new(spans, required, spans_lines, task_blocks, skip_to);
        ordered::map(&mut tasks, *threads, false, scan, |_, hits, _| take(&hits?))
    }
}

impl fmt::Debug for Grep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Grep").field("patterns", &self.patterns).finish_non_exhaustive()
    }
}
