//! The `english` analyzer's filters: possessives, stop words and stemming.

use super::porter;

/// Lucene's English stop words, in byte order.
#[rustfmt::skip]
pub(super) const STOP_WORDS: [&str; 33] = [
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it",
    "no", "not", "of", "on", "or", "such", "that", "the", "their", "then", "there", "these", "they",
    "this", "to", "was", "will", "with",
];

pub(super) fn is_stop_word(word: &[u8]) -> bool {
    word.len() <= 5 && STOP_WORDS.iter().any(|stop| stop.as_bytes() == word)
}

/// The stop words of Lucene's `CJKAnalyzer`, which are English ones too.
pub(super) fn is_cjk_stop_word(word: &[u8]) -> bool {
    matches!(word, b"s" | b"t" | b"www") || word != b"an" && is_stop_word(word)
}

/// A word in lower case, less any final `'s`.
pub(super) fn without_possessive(word: &str) -> &str {
    word.strip_suffix('s').and_then(|word| word.strip_suffix(['\'', '’', '＇'])).unwrap_or(word)
}

/// Appends the stem of a word in lower case.
pub(super) fn stem(word: &str, term: &mut Vec<u8>) {
    if word.is_ascii() {
        let start = term.len();
        term.extend_from_slice(word.as_bytes());
        let len = porter::stem(&mut term[start..]);
        return term.truncate(start + len);
    }
    // Lucene stems UTF-16 units, and the rules count them.
    let mut units: Vec<_> = word.encode_utf16().collect();
    let len = porter::stem(&mut units);
    term.extend_from_slice(String::from_utf16_lossy(&units[..len]).as_bytes());
}
