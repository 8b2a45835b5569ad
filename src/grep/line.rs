//! What a search reports.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

/// A selected line, or a line of context.
///
/// Under [`multiline`](super::Options::multiline), it is all the adjacent lines that matches touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line<'a> {
    /// The document's number in the index.
    pub doc: u64,
    /// The document's id. Of several lines of a log, it is the first one's: see [`LineMatch::id`].
    pub id: &'a [u8],
    /// The ids of those other lines, with a NUL after each, if the matches are wanted.
    pub(super) later_ids: &'a [u8],
    /// The name of the file, if the document is one line of it.
    pub file: Option<&'a [u8]>,
    /// The field, if the index names its text fields.
    pub field: Option<&'a str>,
    /// Its number, from 1, in that file or else in the field's text.
    pub number: u64,
    /// The bytes of the field's text before it.
    pub offset: u64,
    /// Its bytes, without the last line feed.
    pub text: &'a [u8],
    /// Where the patterns match in `text`. A match that takes the last line feed ends one byte past it.
    pub matches: &'a [Range<usize>],
    /// Whether it was selected by a pattern that can span lines, so that `text` may be several.
    pub spans_lines: bool,
    /// Whether it is only shown because it is near a selected line.
    pub is_context: bool,
    /// Whether it does not directly follow the line that was reported before it.
    pub follows_gap: bool,
}

/// One match, with the line that it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineMatch<'a> {
    /// The id of the document that it starts in. In a log, each line is one.
    pub id: &'a [u8],
    /// The number of the line that it starts on.
    pub line: u64,
    /// The bytes of that document's field before it.
    pub offset: u64,
    /// The line or lines that it touches, without the last line feed.
    pub text: &'a [u8],
    /// Where it lies in `text`. See [`Line::matches`].
    pub range: Range<usize>,
}

/// How much was selected in one document, or in one file of lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count<'a> {
    /// The document's id, or the file's name.
    pub label: &'a [u8],
    /// What ripgrep's `-c` prints: the selected lines or, if a pattern can span lines, the matches.
    pub lines: u64,
    /// The matches in those lines. Under [`invert`](super::Options::invert) each line counts as one.
    pub matches: u64,
}

impl<'a> Line<'a> {
    /// What to show it by: its file's name, or else its document's id.
    pub fn label(&self) -> &'a [u8] {
        self.file.unwrap_or(self.id)
    }

    /// Each of its matches. A line without any, as under [`invert`](super::Options::invert), counts
    /// as one match.
    pub fn each_match(&self) -> impl Iterator<Item = LineMatch<'a>> + use<'a> {
        let Line { mut id, later_ids, file, text, matches, offset, number: mut line, .. } = *self;
        let mut later_ids = later_ids.split(|&byte| byte == 0);
        let whole = matches.is_empty().then_some(0..text.len());
        // The start of `line`, how far line feeds have been counted, and the end of the last line shown.
        let (mut start, mut counted, mut end) = (0, 0, None);
        matches.iter().cloned().chain(whole).map(move |found| {
            let passed = &text[counted..found.start.min(text.len())];
            let lines = memchr_iter(b'\n', passed).count();
            line += lines as u64;
            if file.is_some() && lines > 0 {
                id = later_ids.nth(lines - 1).unwrap_or_default();
            }
            start = memrchr(b'\n', passed).map_or(start, |at| counted + at + 1);
            counted += passed.len();
            let last = found.end.saturating_sub(1).max(found.start).min(text.len());
            let line_end = || memchr(b'\n', &text[last..]).map_or(text.len(), |at| last + at);
            let end = *end.insert(end.filter(|&end| end >= last).unwrap_or_else(line_end));
            let range = found.start - start..found.end - start;
            let offset = offset + if file.is_some() { range.start } else { found.start } as u64;
            LineMatch { id, line, offset, text: &text[start..end], range }
        })
    }
}
