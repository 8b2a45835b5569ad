//! The stretch of a text that best shows why it matched.

use std::io::Read;
use std::ops::Range;

use super::matcher::Matcher;
use super::phrases::Word;
use crate::Result;
use crate::analysis::Tokenizer;

/// About this many bytes of text are shown.
const WIDTH: usize = 160;
/// A long text is searched in pieces of this size, which overlap by about `OVERLAP`.
const PIECE: usize = 16 << 10;
const OVERLAP: usize = 4 * WIDTH;

/// A short extract of a document, on one line and without control characters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snippet {
    /// The extract, with `…` where the document goes on.
    pub text: String,
    /// The parts of `text` that match the query, in order and apart from each other.
    pub matches: Vec<Range<usize>>,
}

/// A word that matches one of the query's terms, phrases or prefixes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    start: usize,
    end: usize,
    /// Which of the query's distinct words it is.
    slot: usize,
}

/// The first extract of `text` that holds the most of the query's words, and their number.
pub(super) fn best(
    mut text: impl Read,
    matcher: &mut Matcher,
    tokenizer: &mut Tokenizer,
) -> Result<(usize, Snippet)> {
    let (mut piece, mut at_start, mut best) = (Vec::new(), true, None::<(usize, Snippet)>);
    loop {
        let at_end = text.by_ref().take(PIECE as u64).read_to_end(&mut piece)? < PIECE;
        let end = if at_end { piece.len() } else { boundary(&piece, piece.len() - OVERLAP / 2) };
        let marks = marks(&piece[..end], matcher, tokenizer);
        let (words, cluster) = best_cluster(&marks, matcher.slots());
        if best.as_ref().is_none_or(|(most, _)| words > *most) {
            best = Some((words, extract(&piece, &marks, cluster, [at_start, at_end])));
        }
        if at_end || words == matcher.slots() {
            return Ok(best.unwrap_or_default());
        }
        piece.drain(..boundary(&piece, end - OVERLAP));
        at_start = false;
    }
}

/// The matching words of `text`, in order. A phrase's words count only where they form the phrase.
fn marks(text: &[u8], matcher: &mut Matcher, tokenizer: &mut Tokenizer) -> Vec<Mark> {
    let mut marks = Vec::new();
    matcher.reset();
    tokenizer.analyze(text, |token| {
        if matcher.may_want(&token) {
            matcher.push(token.term, Word::new(&token, 0, 0, 1), &mut |found| {
                let mark = |word: &Word| Mark {
                    start: word.start as usize,
                    end: word.end as usize,
                    slot: word.slot,
                };
                marks.extend(found.fresh().map(mark));
            });
        }
    });
    marks.sort_unstable();
    marks.dedup();
    marks
}

/// The first stretch of at most `WIDTH` with the most distinct words, and their number.
fn best_cluster(marks: &[Mark], slots: usize) -> (usize, Range<usize>) {
    // How often each word is among `marks[first..next]`, and how many are there at all.
    let (mut counts, mut words, mut next) = (vec![0u32; slots], 0, 0);
    let mut best = (0, 0..0);
    for (first, mark) in marks.iter().enumerate() {
        while next == first || marks.get(next).is_some_and(|next| next.end <= mark.start + WIDTH) {
            words += usize::from(counts[marks[next].slot] == 0);
            counts[marks[next].slot] += 1;
            next += 1;
        }
        if words > best.0 {
            best = (words, first..next);
        }
        counts[mark.slot] -= 1;
        words -= usize::from(counts[mark.slot] == 0);
    }
    let is_new = |mark: &&Mark| std::mem::replace(&mut counts[mark.slot], 1) == 0;
    let cluster = &marks[best.1];
    let end = cluster.iter().filter(is_new).map(|mark| mark.end).max();
    (best.0, cluster.first().zip(end).map_or(0..0, |(first, end)| first.start..end))
}

/// The cluster with some context. `ends` tells whether the piece starts and ends the document.
fn extract(piece: &[u8], marks: &[Mark], cluster: Range<usize>, ends: [bool; 2]) -> Snippet {
    let lead = WIDTH.saturating_sub(cluster.len()) / 3;
    let start = cluster.start.saturating_sub(lead).min(piece.len().saturating_sub(WIDTH));
    let start = boundary(piece, start).min(cluster.start);
    let end = boundary(piece, start + WIDTH).max(cluster.end);

    let mut snippet = Snippet { text: String::with_capacity(end - start + 8), matches: Vec::new() };
    if !ends[0] || !piece[..start].trim_ascii().is_empty() {
        snippet.text.push('…');
    }
    let mut done = start;
    for mark in marks.iter().filter(|mark| mark.start >= start && mark.end <= end) {
        snippet.append(&piece[done..mark.start.max(done)]);
        // Neighbours and overlapping bigrams make one match.
        let joined = snippet.matches.pop_if(|last| last.end == snippet.text.len());
        let from = joined.map_or(snippet.text.len(), |last| last.start);
        snippet.append(&piece[mark.start.max(done)..mark.end.max(done)]);
        snippet.matches.push(from..snippet.text.trim_end_matches(' ').len().max(from));
        done = done.max(mark.end);
    }
    snippet.append(&piece[done..end]);
    let kept = snippet.matches.last().map_or(0, |last| last.end);
    snippet.text.truncate(snippet.text.trim_end_matches(' ').len().max(kept));
    if !ends[1] || !piece[end..].trim_ascii().is_empty() {
        snippet.text.push('…');
    }
    snippet
}

impl Snippet {
    /// The extract as HTML: escaped, so that it is safe in an element or a quoted attribute, and
    /// with `<mark>` around each match.
    pub fn html(&self) -> String {
        let (mut html, mut done) = (String::with_capacity(2 * self.text.len()), 0);
        for found in &self.matches {
            escape_html(&self.text[done..found.start], &mut html);
            html.push_str("<mark>");
            escape_html(&self.text[found.clone()], &mut html);
            html.push_str("</mark>");
            done = found.end;
        }
        escape_html(&self.text[done..], &mut html);
        html
    }

    /// Appends text, with one space for each run of white space and control characters.
    fn append(&mut self, text: &[u8]) {
        let takes_space = |text: &str| !matches!(text, "" | "…") && !text.ends_with(' ');
        if let Some(text) = tidy(text) {
            let has_spare_space = text.starts_with(' ') && !takes_space(&self.text);
            return self.text.push_str(&text[usize::from(has_spare_space)..]);
        }
        for c in String::from_utf8_lossy(text).chars() {
            if !c.is_whitespace() && !c.is_control() {
                self.text.push(c);
            } else if takes_space(&self.text) {
                self.text.push(' ');
            }
        }
    }
}

/// The text, if it is only visible ASCII and single spaces. Both loops run in vectors.
fn tidy(text: &[u8]) -> Option<&str> {
    let is_visible = text.iter().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    let pairs = text.iter().zip(text.get(1..)?);
    let has_gap = pairs.fold(false, |any, (&a, &b)| any | ((a == b' ') & (b == b' ')));
    str::from_utf8(text).ok().filter(|_| is_visible && !has_gap)
}

fn escape_html(mut text: &str, html: &mut String) {
    while let Some(at) =
        text.bytes().position(|byte| matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\''))
    {
        html.push_str(&text[..at]);
        html.push_str(match text.as_bytes()[at] {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'"' => "&quot;",
            _ => "&#x27;",
        });
        text = &text[at + 1..];
    }
    html.push_str(text);
}

/// A place to cut at `at` or soon after: between words if possible, else between characters.
fn boundary(text: &[u8], at: usize) -> usize {
    let Some(rest) = text.get(at..).filter(|_| at > 0) else { return at.min(text.len()) };
    let space = rest.iter().take(32).position(u8::is_ascii_whitespace);
    let character = || rest.iter().take(3).take_while(|&&byte| byte & 0xc0 == 0x80).count();
    at + space.or((rest.len() < 32).then_some(rest.len())).unwrap_or_else(character)
}
