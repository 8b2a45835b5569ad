//! The `cjk` analyzer's filters: width folding, lower case and bigrams.

use std::ops::Range;

use unicode_normalization::char::{compose, decompose_compatible};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::analyzer::Analysis;
use super::segment::{self, is_han, is_hangul, is_hiragana, is_katakana};
use super::sink::Sink;
use super::token::Token;

pub(super) fn analyze<E>(
    analysis: Analysis,
    text: &str,
    offset: usize,
    term: &mut String,
    sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
) -> Result<(), E> {
    let (mut bigrams, mut at) = (Bigrams::default(), 0);
    while at < text.len() {
        let ideographs = segment::bare_ideographs(&text[at..]);
        if !ideographs.is_empty() {
            bigrams.push_ideographs(ideographs, offset + at, sink)?;
            at += ideographs.len();
            continue;
        }
        let Some(len) = segment::word_len(text, &mut at) else { continue };
        let (found, start) = (&text[at - len..at], offset + at - len);
        if is_cjk(found) {
            for (c, at) in fold(found, analysis) {
                bigrams.push(c, start + at.start..start + at.end, sink)?;
            }
        } else {
            bigrams.finish(sink)?;
            term.clear();
            term.extend(fold(found, analysis).map(|(c, _)| c));
            sink.word(term.as_bytes(), start..start + len)?;
        }
    }
    bigrams.finish(sink)
}

/// Whether a word is all of one CJK script. Hangul joined to Latin letters is an ordinary word,
/// and so are the iteration marks, which UAX 29 counts as letters.
fn is_cjk(word: &str) -> bool {
    let is_han = |c| is_han(c) && !matches!(c, '々' | '〻');
    let extends = |c: char| {
        use GeneralCategoryGroup::{Mark, Other};
        matches!(c, '\u{FF9E}' | '\u{FF9F}') || matches!(c.general_category_group(), Mark | Other)
    };
    [is_han, is_hiragana, is_katakana, is_hangul]
        .iter()
        .any(|script| word.starts_with(script) && word.chars().all(|c| script(c) || extends(c)))
}

/// Full-width ASCII and half-width katakana in their usual width, and all in lower case; each
/// character with the bytes that it came from.
pub(super) fn fold(word: &str, analysis: Analysis) -> impl Iterator<Item = (char, Range<usize>)> {
    let is_ignored = segment::ignored_in(word, analysis);
    let mut chars = word.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, c) = chars.next()?;
        let mut c = usual_width(c);
        if let Some(&(_, sign @ ('\u{FF9E}' | '\u{FF9F}'))) = chars.peek()
            && let Some(voiced) = compose(c, usual_width(sign)).filter(|&c| is_katakana(c))
        {
            c = voiced;
            chars.next();
        }
        while chars.next_if(|&(_, c)| is_ignored(c)).is_some() {}
        Some((segment::lower(c), start..chars.peek().map_or(word.len(), |&(at, _)| at)))
    })
}

fn usual_width(c: char) -> char {
    let mut usual = c;
    if matches!(c, '\u{FF01}'..='\u{FF5E}' | '\u{FF65}'..='\u{FF9F}') {
        decompose_compatible(c, |c| usual = c);
    }
    usual
}

/// Pairs each character with the one before it, if they touch.
#[derive(Default)]
struct Bigrams {
    last: Option<(char, Range<usize>)>,
    paired: bool,
}

impl Bigrams {
    fn push<E>(
        &mut self,
        c: char,
        span: Range<usize>,
        sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
    ) -> Result<(), E> {
        match &self.last {
            Some((first, before)) if before.end == span.start => {
                let mut pair = [0; 8];
                let middle = first.encode_utf8(&mut pair).len();
                let len = middle + c.encode_utf8(&mut pair[middle..]).len();
                sink.word(&pair[..len], before.start..span.end)?;
                self.paired = true;
            }
            _ => self.finish(sink)?,
        }
        self.last = Some((c, span));
        Ok(())
    }

    /// Takes [bare ideographs](segment::bare_ideographs) that start at `offset`. No filter changes
    /// them, so each pair is a term as it stands in the text.
    fn push_ideographs<E>(
        &mut self,
        ideographs: &str,
        offset: usize,
        sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
    ) -> Result<(), E> {
        const WIDTH: usize = segment::IDEOGRAPH_BYTES;
        let mut chars = ideographs.chars();
        chars.next().map_or(Ok(()), |first| self.push(first, offset..offset + WIDTH, sink))?;
        let Some(last) = chars.next_back() else { return Ok(()) };
        for (at, pair) in ideographs.as_bytes().windows(2 * WIDTH).enumerate().step_by(WIDTH) {
            let head = pair.iter().rev().fold(0u64, |head, &byte| head << 8 | u64::from(byte));
            sink.term(pair, head.into(), offset + at..offset + at + 2 * WIDTH)?;
        }
        let end = offset + ideographs.len();
        *self = Self { last: Some((last, end - WIDTH..end)), paired: true };
        Ok(())
    }

    /// Ends a run of characters. One that stood alone is a term by itself.
    fn finish<E>(
        &mut self,
        sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
    ) -> Result<(), E> {
        match std::mem::take(self) {
            Self { last: Some((c, span)), paired: false } => {
                sink.word(c.encode_utf8(&mut [0; 4]).as_bytes(), span)
            }
            _ => Ok(()),
        }
    }
}
