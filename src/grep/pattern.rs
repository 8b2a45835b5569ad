//! Patterns, compiled as ripgrep compiles them.

use std::ops::Range;

use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher, NoCaptures, NoError};
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;

use super::class_run::ClassRun;
use super::options::Options;
use super::required::Required;
use crate::size::Size;
use crate::{Budget, Error, Reservation, Result};

/// The most bytes of all the patterns of a search.
const MOST_PATTERN_BYTES: usize = 16 << 20;
/// The largest automaton, as in ripgrep.
const MOST_COMPILED_BYTES: usize = 100 << 20;
const SMALL_COMPILED_BYTES: usize = 64 << 10;
/// The most that one thread's lazy DFA takes. Beyond that it starts again, or a slower engine takes over.
const MOST_CACHE_BYTES: usize = 64 << 20;
/// How far past its lines a match under `-U` is looked at again, as in ripgrep.
const LOOK_AHEAD: usize = 128;

const RESERVATION: &str = "the patterns";

/// The alternation of a search's patterns.
pub(super) struct Pattern {
    pub matcher: LineMatcher,
    pub required: Required,
    _memory: Reservation,
}

/// Ripgrep's matcher, with a prefilter of ours. Each thread has a clone, and so a cache of its own.
#[derive(Clone, Debug)]
pub(super) struct LineMatcher {
    regex: RegexMatcher,
    class_run: Option<ClassRun>,
    /// Whether a match may span lines. Even under `-U`, other patterns are searched line by line.
    pub spans_lines: bool,
}

impl Pattern {
    pub fn new(
        patterns: &[&str],
        options: &Options,
        budget: &Budget,
        threads: usize,
    ) -> Result<Self> {
        let sources = patterns.iter().map(|pattern| parsing_memory(pattern, options)).sum();
        let mut memory = budget.reserve(RESERVATION, sources)?;
        // The engine makes up to four automata, and holds each twice while it is made.
        let most = (budget.available() / 12).min(MOST_COMPILED_BYTES);
        let cache = (budget.available() / 16 / (threads + 1)).min(MOST_CACHE_BYTES);

        let (required, hir) = analyze(patterns, options);
        let mut builder = RegexMatcherBuilder::new();
        builder
            .multi_line(true)
            .fixed_strings(options.fixed && !patterns.is_empty())
            .case_insensitive(options.ignore_case)
            .case_smart(options.smart_case)
            .word(options.whole_word)
            .whole_line(options.whole_line)
            .line_terminator((!options.multiline).then_some(b'\n'))
            .dfa_size_limit(cache);
        // Without any pattern nothing matches, as nothing is in this class.
        let patterns = if patterns.is_empty() { &["[a&&b]"] } else { patterns };
        // The matcher does not tell its size. Most fit a small limit, and then only that is reserved.
        let small = (sources + SMALL_COMPILED_BYTES).min(most);
        let mut build =
            |limit| builder.size_limit(limit).build_many(patterns).map(|it| (it, limit));
        let built = build(small).or_else(|error| match small < most && is_too_large(&error) {
            true => build(most),
            false => Err(error),
        });
        let (regex, compiled) = built.map_err(|error| refusal(&error, most, budget))?;
        memory.resize(sources + 3 * compiled + 2 * cache * (threads + 1))?;

        let has_no_line_feed = regex.non_matching_bytes().is_some_and(|it| it.contains(b'\n'));
        let class_run =
            hir.as_ref().filter(|_| required == Required::NOTHING).and_then(ClassRun::of);
        let spans_lines = options.multiline && !has_no_line_feed;
        let required = if options.invert { Required::NOTHING } else { required };
        Ok(Pattern {
            matcher: LineMatcher { regex, class_run, spans_lines },
            required,
            _memory: memory,
        })
    }
}

/// Refuses patterns of this many bytes, with a line feed after each, if that is over the limit.
#[doc(hidden)]
pub fn check_pattern_bytes(bytes: usize) -> Result<()> {
    if bytes <= MOST_PATTERN_BYTES {
        return Ok(());
    }
    let why = format!("the patterns are over the limit of {}", Size(MOST_PATTERN_BYTES as u64));
    Err(Error::invalid(why).hint("search for some of them at a time"))
}

/// Whether a pattern matches just its own bytes.
pub(super) fn is_plain(pattern: &str, options: &Options) -> bool {
    let has_syntax = !options.fixed && pattern.contains(regex_syntax::is_meta_character);
    !(has_syntax || options.ignore_case || options.smart_case)
}

/// About the most that parsing a pattern takes. A Unicode class such as `\w` has hundreds of ranges.
pub(super) fn parsing_memory(pattern: &str, options: &Options) -> usize {
    let is_class = |pair: &[u8]| pair[0] == b'\\' && b"pPwWdD".contains(&pair[1]);
    let classes = pattern.as_bytes().windows(2).filter(|it| !options.fixed && is_class(it)).count();
    let per_byte = if is_plain(pattern, options) { 48 } else { 512 };
    256 + per_byte * pattern.len() + classes * (16 << 10)
}

/// What a match requires, and the patterns' syntax tree if it is certain.
///
/// `grep-regex` keeps its own tree private, so this parses the same text again. What does not parse
/// requires nothing, and is left for that crate to report.
pub(super) fn analyze(patterns: &[&str], options: &Options) -> (Required, Option<Hir>) {
    if patterns.iter().all(|pattern| is_plain(pattern, options)) {
        let of_literal = |pattern: &&str| Required::of(&Hir::literal(pattern.as_bytes()));
        return (Required::any(patterns.iter().map(of_literal).collect()), None);
    }
    let group = |pattern: &&str| match options.fixed {
        true => format!("(?:{})", regex_syntax::escape(pattern)),
        false => format!("(?:{pattern})"),
    };
    let joined = Vec::from_iter(patterns.iter().map(group)).join("|");
    let parse = |ignore_case| {
        let mut builder = ParserBuilder::new();
        builder
            .utf8(false)
            .multi_line(true)
            .case_insensitive(ignore_case)
            .build()
            .parse(&joined)
            .ok()
    };
    let required = |hir: &Option<Hir>| hir.as_ref().map_or(Required::NOTHING, Required::of);
    if options.smart_case && !options.ignore_case {
        // That crate decides between the two.
        return (Required::any([false, true].map(|it| required(&parse(it))).into()), None);
    }
    let hir = parse(options.ignore_case);
    (required(&hir), hir)
}

fn is_too_large(error: &grep_regex::Error) -> bool {
    error.to_string().contains("exceeds size limit")
}

fn refusal(error: &grep_regex::Error, limit: usize, budget: &Budget) -> Error {
    let is_too_large = is_too_large(error);
    match error.kind() {
        ErrorKind::NotAllowed(_) => Error::invalid(error).hint("-U lets a match span lines"),
        _ if is_too_large && limit < MOST_COMPILED_BYTES => {
            // The index's pages take a share of a larger cap too.
            let enough = budget.cap() - budget.available() + 15 * MOST_COMPILED_BYTES;
            Error::memory(format_args!("a pattern of over {}", Size(limit as u64)), enough)
        }
        _ if is_too_large => Error::invalid(format_args!(
            "the compiled patterns are over the limit of {}",
            Size(MOST_COMPILED_BYTES as u64)
        )),
        _ => Error::invalid(format_args!("{error}\nto search for the text as it is, add -F")),
    }
}

impl LineMatcher {
    /// Hands out the matches that start in some `lines` of `text`, counted from the start of those.
    /// As in ripgrep, there is no empty match at the end of a last line that is not `ended`.
    pub fn for_each_match(
        &self,
        text: &[u8],
        lines: Range<usize>,
        is_ended: bool,
        mut each: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (text, start, end) = match self.spans_lines {
            true => (&text[..text.len().min(lines.end + LOOK_AHEAD)], lines.start, lines.end),
            false => {
                let line = without_line_feed(&text[lines]);
                (line, 0, line.len() + usize::from(is_ended))
            }
        };
        let found = self.regex.try_find_iter_at(text, start, |found| match found.start() < end {
            true => each(found.start() - start..found.end().min(end) - start).map(|()| true),
            false => Ok(false),
        });
        found.unwrap_or(Ok(()))
    }
}

pub(super) fn without_line_feed(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

impl Matcher for LineMatcher {
    type Captures = NoCaptures;
    type Error = NoError;

    #[inline]
    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, NoError> {
        self.regex.find_at(text, at)
    }

    fn new_captures(&self) -> Result<NoCaptures, NoError> {
        Ok(NoCaptures::new())
    }

    #[inline]
    fn shortest_match_at(&self, text: &[u8], at: usize) -> Result<Option<usize>, NoError> {
        self.regex.shortest_match_at(text, at)
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        self.regex.non_matching_bytes()
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.regex.line_terminator()
    }

    #[inline]
    fn find_candidate_line(&self, text: &[u8]) -> Result<Option<LineMatchKind>, NoError> {
        match &self.class_run {
            Some(run) => Ok(run.find(text).map(LineMatchKind::Candidate)),
            None => self.regex.find_candidate_line(text),
        }
    }
}
