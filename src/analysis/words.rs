//! The `words` analyzer beyond ASCII.
//!
//! Text is split into runs, each run is folded, and the result is split again, since folding can
//! bring in separators and ideographs: `½` becomes `1⁄2`, and `ゟ` becomes `より`.

use std::ops::Range;
use std::sync::OnceLock;

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, is_nfkc_quick};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

use super::MAX_WORD_BYTES;
use super::analyzer::Analysis;
use super::fold::{fold, has_turkish_capital};
use super::segment::{is_han, is_hiragana, is_invisible, is_katakana, is_south_east_asian};
use super::sink::Sink;
use super::token::Token;

/// Folding shrinks a run to a quarter at most, as when `𝐚` becomes `a`. Longer runs are not
/// folded, which bounds the normaliser's buffer.
const MAX_RUN_BYTES: usize = 4 * MAX_WORD_BYTES;

pub(super) fn analyze<E>(
    analysis: Analysis,
    text: &str,
    offset: usize,
    folded: &mut String,
    sink: &mut Sink<impl FnMut(Token<'_>) -> Result<(), E>>,
) -> Result<(), E> {
    let mut emit = |word: &str, span| match word.len() {
        ..=MAX_WORD_BYTES => sink.word(word.as_bytes(), span),
        _ => sink.long_word(word.as_bytes(), span),
    };
    for run in runs(text, analysis) {
        let span = offset + run.start..offset + run.end;
        let run = &text[run];
        folded.clear();
        if run.len() > MAX_RUN_BYTES {
            emit(run, span)?;
        } else if !has_turkish_capital(run.as_bytes(), analysis)
            && run.chars().all(|c| describe(c).folded.map(|c| folded.push(c)).is_some())
        {
            emit(folded, span)?;
        } else {
            folded.clear();
            folded.extend(fold(run, analysis));
            runs(folded, analysis).try_for_each(|term| emit(&folded[term], span.clone()))?;
        }
    }
    Ok(())
}

/// Each letter that stands alone, with its marks, and each run of other letters, digits and marks.
fn runs(text: &str, analysis: Analysis) -> impl Iterator<Item = Range<usize>> {
    let revised = usize::from(analysis.revision >= 2);
    let is_inside_word = |at: usize, c: char| {
        text[..at].ends_with(char::is_alphanumeric)
            && text[at + c.len_utf8()..].starts_with(char::is_alphanumeric)
    };
    let class = move |(at, c): (usize, char)| match c {
        '\'' | '’' if analysis.keeps_apostrophes() && is_inside_word(at, c) => {
            (at, Class::Letter)
        }
        _ => (at, describe(c).classes[revised]),
    };
    let mut classes = text.char_indices().map(class).peekable();
    std::iter::from_fn(move || {
        let (start, first) =
            classes.find(|&(_, class)| !matches!(class, Class::Separator | Class::Invisible))?;
        let continues = |&(_, class): &(usize, Class)| {
            matches!(class, Class::Mark | Class::Invisible)
                || class == Class::Letter && first != Class::Alone
        };
        while classes.next_if(continues).is_some() {}
        Some(start..classes.peek().map_or(text.len(), |&(at, _)| at))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Separator,
    /// It neither starts a run nor ends one.
    Invisible,
    Letter,
    Mark,
    /// A letter of a script without spaces. Each is a term, so that a phrase finds any substring.
    Alone,
}

#[derive(Clone, Copy)]
struct Description {
    /// Under revision 1, and under the later ones.
    classes: [Class; 2],
    /// What it folds to, if that is one character of the same class whatever stands beside it.
    folded: Option<char>,
}

/// Unicode's tables take several searches for each character, so the answers for the first plane
/// are kept, a page at a time as the text needs them: 512 KiB for the process at the very most.
fn describe(c: char) -> Description {
    static PAGES: [OnceLock<Box<[Description; 256]>>; 256] = [const { OnceLock::new() }; 256];
    let code = c as usize;
    let Some(page) = PAGES.get(code >> 8) else { return look_up(c) };
    let nth = |low| look_up(char::from_u32((code & !0xFF | low) as u32).unwrap_or_default());
    page.get_or_init(|| Box::new(std::array::from_fn(nth)))[code & 0xFF]
}

fn look_up(c: char) -> Description {
    let classes = classify(c);
    let stable = |c| {
        canonical_combining_class(c) == 0 && is_nfkc_quick(std::iter::once(c)) == IsNormalized::Yes
    };
    let mut buffer = [0; 4];
    let mut folded = fold(c.encode_utf8(&mut buffer), Analysis::default());
    let folded = match (folded.next(), folded.next()) {
        (Some(f), None) if stable(c) && stable(f) && classify(f) == classes => Some(f),
        _ => None,
    };
    Description { classes, folded }
}

fn classify(c: char) -> [Class; 2] {
    use GeneralCategoryGroup::{Letter, Mark, Number};
    let first = match c.general_category_group() {
        Mark => Class::Mark,
        // The half-width voicing signs are letters that fold to marks.
        Letter if matches!(c, '\u{FF9E}' | '\u{FF9F}') => Class::Mark,
        Letter | Number if is_han(c) || is_hiragana(c) || is_katakana(c) => Class::Alone,
        Letter | Number => Class::Letter,
        _ => Class::Separator,
    };
    let second = match first {
        _ if is_invisible(c) => Class::Invisible,
        // The Thai and Lao vowel AM folds to a mark and a letter.
        _ if matches!(c, '\u{E33}' | '\u{EB3}') => Class::Mark,
        Class::Letter if is_south_east_asian(c) => Class::Alone,
        class => class,
    };
    [first, second]
}
