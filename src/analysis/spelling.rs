//! Gives a word's different spellings one form before it is stemmed, so that they share a stem.

use std::borrow::Cow;

use super::accents;
use super::analyzer::{Analysis, Analyzer};

/// The spelling of a folded word that its stemmer is given.
pub(super) fn for_stemmer(word: &str, analysis: Analysis) -> Cow<'_, str> {
    let word = match analysis.analyzer {
        _ if analysis.revision < 3 => return word.into(),
        Analyzer::Arabic => arabic(word).into(),
        Analyzer::Turkish if word.contains('’') => word.replace('’', "'").into(),
        _ => Cow::from(word),
    };
    if analysis.fold_accents {
        restore_endings(accents::remove(word.chars()).collect(), analysis.analyzer).into()
    } else {
        word
    }
}

/// Joins the letters that writers of Arabic use for each other, as Lucene's `ArabicNormalizer` does.
fn arabic(word: &str) -> String {
    let letters = word.chars().filter_map(|c| match c {
        // The tatweel only stretches a word, and most texts leave the vowel marks out.
        '\u{640}' | '\u{64B}'..='\u{652}' => None,
        'آ' | 'أ' | 'إ' | 'ٱ' => Some('ا'),
        'ى' => Some('ي'),
        'ة' => Some('ه'),
        '٠'..='٩' => char::from_digit(u32::from(c) - 0x660, 10),
        _ => Some(c),
    });
    // The stemmer removes a final teh marbuta from every noun, but a heh only from some.
    let word: String = letters.collect();
    word.strip_suffix('ه').map(|rest| format!("{rest}ة")).unwrap_or(word)
}

/// Puts accents back on the common endings that a stemmer only knows with them. Without this,
/// `donnees` and `donner` would have different stems.
///
/// The result depends on the unaccented word alone, so a wrong guess cannot keep a word from being
/// found by its other spelling.
fn restore_endings(word: String, analyzer: Analyzer) -> String {
    let endings = match analyzer {
        Analyzer::French => "ée ées ière ières èrent ité ités âmes âtes",
        Analyzer::Italian => "ità erà irà erò irò",
        Analyzer::Portuguese => "ção ções ável ível ência ências ância ávamos arão erão irão",
        Analyzer::Spanish => "ía ías ían íamos ábamos ió ará erá irá arán erán irán",
        Analyzer::Russian => return restore_short_i(&word),
        Analyzer::Turkish => return restore_dotless_i(&word),
        _ => "",
    };
    let restored = endings.split_whitespace().find_map(|ending| {
        let plain: String = accents::remove(ending.chars()).collect();
        word.strip_suffix(&plain).map(|start| format!("{start}{ending}"))
    });
    restored.unwrap_or(word)
}

/// Russian's `и` right after a vowel is nearly always `й`.
fn restore_short_i(word: &str) -> String {
    let mut after_vowel = false;
    let letters = word.chars().map(|c| {
        let c = if c == 'и' && after_vowel { 'й' } else { c };
        after_vowel = "аеиоуыэюя".contains(c);
        c
    });
    letters.collect()
}

/// By Turkish vowel harmony, an `i` in the syllable after an `a` or an `ı` is an `ı`.
fn restore_dotless_i(word: &str) -> String {
    let mut vowel = 'e';
    let letters = word.chars().map(|c| {
        let c = if c == 'i' && matches!(vowel, 'a' | 'ı') { 'ı' } else { c };
        vowel = if "aeıiou".contains(c) { c } else { vowel };
        c
    });
    letters.collect()
}
