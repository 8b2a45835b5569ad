//! Words as Lucene's `StandardTokenizer` finds them: UAX 29 word breaks, with emoji as words and
//! runs of South-East Asian script left whole.

use std::ops::Range;

use unicode_properties::{GeneralCategory, UnicodeEmoji, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

use super::analyzer::Analysis;

/// Lucene looks no further than this many UTF-16 units, so a longer word comes out in pieces.
pub(super) const MAX_UNITS: usize = 255;

pub(super) fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while at < text.len() {
            if let Some(len) = word_len(text, &mut at) {
                return Some(at - len..at);
            }
        }
        None
    })
}

/// Moves `at` past the word or the separator that starts there. Gives its length if it is a word.
pub(super) fn word_len(text: &str, at: &mut usize) -> Option<usize> {
    let first = text[*at..].chars().next()?;
    if is_cjk_punctuation(first)
        || !(is_wordlike(first) || is_connector(first) || is_pictograph(first))
    {
        *at += first.len_utf8();
        return None;
    }
    let word = first_word(&text[*at..], first);
    *at += word.len();
    (word.chars().any(is_wordlike) || is_emoji(word, first)).then_some(word.len())
}

/// The bytes in each of the [`bare_ideographs`].
pub(super) const IDEOGRAPH_BYTES: usize = 3;

/// The common ideographs, U+4E00 to U+9FFF, that `text` starts with. Each is a word by itself. The
/// last is left out if what follows might be a mark that belongs to it.
pub(super) fn bare_ideographs(text: &str) -> &str {
    let is_common =
        |bytes: &&[u8; 3]| (0xE4B8..=0xE9BF).contains(&u16::from_be_bytes([bytes[0], bytes[1]]));
    let len = IDEOGRAPH_BYTES * text.as_bytes().as_chunks().0.iter().take_while(is_common).count();
    let is_last_bare = !text[len..].starts_with(|c: char| !c.is_ascii() && !is_cjk_punctuation(c));
    &text[..if is_last_bare { len } else { len.saturating_sub(IDEOGRAPH_BYTES) }]
}

/// The usual punctuation of Chinese and Japanese, which is known without Unicode's tables.
fn is_cjk_punctuation(c: char) -> bool {
    matches!(
        c,
        '、' | '。' | '〈'..='】' | '“' | '”' | '！' | '（' | '）' | '，' | '：' | '；' | '？'
    )
}

fn first_word(text: &str, first: char) -> &str {
    let word = |end: usize| {
        let text = &text[..end];
        if is_south_east_asian(first) {
            text.split(|c| !is_south_east_asian(c) && !matches!(c, '\u{200C}' | '\u{200D}')).next()
        } else {
            text.split_word_bounds().next()
        }
        .unwrap_or(text)
    };
    let found = word(text.floor_char_boundary(3 * MAX_UNITS));
    if found.len() <= MAX_UNITS {
        return found;
    }
    let mut units = 0;
    let too_long = |c: char| {
        units += c.len_utf16();
        units > MAX_UNITS
    };
    found.find(too_long).map_or(found, word)
}

/// A letter or digit, as opposed to what only joins or decorates one.
fn is_wordlike(c: char) -> bool {
    use GeneralCategory::*;
    if c.is_ascii() {
        return c.is_ascii_alphanumeric();
    }
    match c.general_category() {
        _ if c == '〆' => false,
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | OtherLetter => true,
        DecimalNumber | LetterNumber => true,
        ModifierLetter => !matches!(c, '\u{FF9E}' | '\u{FF9F}'),
        OtherSymbol => c.is_alphabetic() || is_han(c) || is_katakana(c),
        _ => is_katakana(c) || is_south_east_asian(c),
    }
}

fn is_connector(c: char) -> bool {
    c == '\u{202F}' || c.general_category() == GeneralCategory::ConnectorPunctuation
}

/// `#` and `*` are emoji only on a keycap, and a regional indicator only as half of a flag.
fn is_emoji(word: &str, first: char) -> bool {
    let regional = unicode_properties::emoji::is_regional_indicator;
    match first {
        '#' | '*' => word.contains('\u{20E3}'),
        _ if regional(first) => word.chars().filter(|&c| regional(c)).count() == 2,
        _ => is_pictograph(first),
    }
}

/// An emoji, or one of the stars, suits and dingbats that Lucene's older tables take for one.
fn is_pictograph(c: char) -> bool {
    c.is_emoji_char()
        || matches!(u32::from(c),
            0x2605 | 0x2607..=0x2612 | 0x2614..=0x2685 | 0x2690..=0x2705 | 0x2708..=0x2712
            | 0x2765..=0x2767)
}

/// A character that only steers line breaks, joining or direction, as the soft hyphen does. The
/// zero-width space is not one: it stands between words.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(u32::from(c),
        0xAD | 0x34F | 0x61C | 0x17B4..=0x17B5 | 0x180E | 0x200C..=0x200F | 0x202A..=0x202E
        | 0x2060..=0x206F | 0xFEFF)
}

/// A test for the characters to leave out of `word`. An emoji keeps its joiners.
pub(super) fn ignored_in(word: &str, analysis: Analysis) -> impl Fn(char) -> bool {
    move |c| is_invisible(c) && analysis.revision >= 2 && word.chars().any(is_wordlike)
}

/// The word in lower case, without what is ignored.
pub(super) fn fold(word: &str, analysis: Analysis) -> impl Iterator<Item = char> {
    let is_ignored = ignored_in(word, analysis);
    word.chars().filter(move |&c| !is_ignored(c)).map(lower)
}

/// Java's lower case, which maps one character to one.
pub(super) fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

pub(super) fn is_han(c: char) -> bool {
    matches!(u32::from(c),
        0x2E80..=0x2FD5 | 0x3005 | 0x3007 | 0x3021..=0x3029 | 0x3038..=0x303B | 0x3400..=0x4DBF
        | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x2_0000..=0x3_FFFF)
}

pub(super) fn is_hiragana(c: char) -> bool {
    matches!(u32::from(c), 0x3041..=0x3096 | 0x309D..=0x309F | 0x1_B001..=0x1_B11F)
}

pub(super) fn is_katakana(c: char) -> bool {
    matches!(u32::from(c),
        0x3031..=0x3035 | 0x309B..=0x309C | 0x30A0..=0x30FA | 0x30FC..=0x30FF | 0x31F0..=0x31FF
        | 0x32D0..=0x32FE | 0x3300..=0x3357 | 0xFF66..=0xFF9D | 0x1_AFF0..=0x1_B000 | 0x1_B120..=0x1_B167)
}

pub(super) fn is_hangul(c: char) -> bool {
    matches!(u32::from(c),
        0x1100..=0x11FF | 0x3131..=0x318E | 0xA960..=0xA97C | 0xAC00..=0xD7FB | 0xFFA0..=0xFFDC)
}

/// The letters and marks of Thai, Lao, Myanmar, Khmer and the Tai scripts, which are written
/// without spaces.
pub(super) fn is_south_east_asian(c: char) -> bool {
    use unicode_properties::GeneralCategoryGroup::{Letter, Mark};
    matches!(u32::from(c),
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x1950..=0x19DF | 0x1A20..=0x1AAF
        | 0xA9E0..=0xA9FF | 0xAA60..=0xAADF)
        && matches!(c.general_category_group(), Letter | Mark)
}
