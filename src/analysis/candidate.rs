//! One candidate into its words, by each analyzer's rules.

use std::ops::Range;

use super::analyzer::{Analysis, Analyzer};
use super::sink::Sink;
use super::token::Token;
use super::{MAX_WORD_BYTES, cjk, fold, segment, words};

/// The word, if any, of the plain candidate `text[span]`, which is given with its head.
#[inline(always)]
pub(super) fn ascii<E>(
    analysis: Analysis,
    text: &[u8],
    span: Range<usize>,
    (word, head): (&[u8], u128),
    buffer: &mut String,
    sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
) -> Result<(), E> {
    if analysis.analyzer.follows_lucene() && word.iter().all(|&byte| byte == b'_') {
        // Underscores join words, but are none by themselves.
        Ok(())
    } else if analysis.analyzer == Analyzer::Cjk {
        sink.word(word, span)
    } else if fold::has_turkish_capital(&text[span.clone()], analysis) {
        unicode(analysis, text, span, buffer, sink)
    } else {
        sink.ascii_word(word, head, span)
    }
}

/// The words of `text[span]` by the analyzer's full rules.
#[inline(never)]
pub(super) fn unicode<E>(
    analysis: Analysis,
    text: &[u8],
    span: Range<usize>,
    buffer: &mut String,
    sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
) -> Result<(), E> {
    if analysis.analyzer == Analyzer::Whitespace {
        // A candidate that outgrew the window comes with the space that ended it.
        let ended = matches!(text[span.end - 1], b'\t'..=b'\r' | b' ');
        let span = span.start..span.end - usize::from(ended);
        let word = &text[span.clone()];
        sink.count_invalid(word);
        return match word.len() {
            ..=MAX_WORD_BYTES => sink.word(word, span),
            _ => sink.long_word(word, span),
        };
    }
    sink.valid_text(text, span, |sink, valid, offset| match analysis.analyzer {
        Analyzer::Cjk => cjk::analyze(analysis, valid, offset, buffer, sink),
        Analyzer::English => segment::words(valid).try_for_each(|span| {
            buffer.clear();
            buffer.extend(segment::fold(&valid[span.clone()], analysis));
            sink.word(buffer.as_bytes(), offset + span.start..offset + span.end)
        }),
        _ => words::analyze(analysis, valid, offset, buffer, sink),
    })
}
