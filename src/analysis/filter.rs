//! Turns words into terms: it drops stop words, stems the others, and removes accents.

use bytemuck::Pod;

use super::analyzer::{Analysis, Analyzer};
use super::cache::{Cache, Packed, pack, unpack};
use super::snowball::Language;
use super::{accents, english, spelling};

/// How one word becomes its term.
struct Rules {
    analysis: Analysis,
    language: Option<Language>,
}

impl Rules {
    fn is_stop_word(&self, word: &[u8]) -> bool {
        match (self.analysis.stop_words, self.analysis.analyzer, self.language) {
            (Some(list), ..) => list.contains(word),
            (_, Analyzer::English, _) => english::is_stop_word(word),
            (_, Analyzer::Cjk, _) => english::is_cjk_stop_word(word),
            (.., Some(language)) => language.is_stop_word(&String::from_utf8_lossy(word)),
            _ => false,
        }
    }

    /// Puts the word's stem in the empty `term`, unless it is a stop word.
    fn stem(&self, word: &[u8], term: &mut Vec<u8>) {
        let word = String::from_utf8_lossy(word);
        let word = if self.language.is_some() { &word } else { english::without_possessive(&word) };
        if self.is_stop_word(word.as_bytes()) {
            return;
        }
        let word = spelling::for_stemmer(word, self.analysis);
        match self.language.map(|language| language.stem(&word)) {
            None => english::stem(&word, term),
            // A word that is all ending must still be found.
            Some(stem) if stem.is_empty() => term.extend_from_slice(word.as_bytes()),
            Some(stem) => term.extend_from_slice(stem.as_bytes()),
        }
        if self.analysis.fold_accents && !term.is_ascii() {
            remove_accents(&std::mem::take(term), term);
        }
    }
}

pub(super) struct Filter {
    rules: Rules,
    /// For words of up to 16 bytes, and of up to 32.
    short: Cache<1>,
    long: Cache<2>,
    term: Vec<u8>,
    /// Whether over-long words and bytes that are not UTF-8 are handed out as terms.
    pub keeps_all: bool,
}

impl Filter {
    /// The filter of `analysis`. If it stems, its caches take at most `cache_bytes`.
    pub fn new(analysis: Analysis, cache_bytes: usize) -> Filter {
        let bytes = if analysis.analyzer.stems() { cache_bytes } else { 0 };
        let [short, long] = by_length(analysis.analyzer, bytes);
        Filter {
            rules: Rules { analysis, language: Language::of(analysis) },
            short: Cache::new(short),
            long: Cache::new(long),
            term: Vec::new(),
            keeps_all: false,
        }
    }

    /// The bytes of cache past which more gains little. English words have few forms.
    pub fn useful_cache(analyzer: Analyzer) -> usize {
        match analyzer {
            Analyzer::English => 8 << 20,
            _ if analyzer.stems() => 32 << 20,
            _ => 0,
        }
    }

    /// Makes it give a term for every word, stop words and over-long ones too.
    pub fn keep_all(&mut self) {
        self.rules.analysis = self.rules.analysis.without_stop_words();
        self.keeps_all = true;
    }

    /// A filter that leaves every word as it is.
    pub fn none() -> Filter {
        Filter::new(Analysis::default(), 0)
    }

    /// Whether each word of ASCII is its own term.
    pub fn keeps_ascii(&self) -> bool {
        let Analysis { analyzer, stop_words, .. } = self.rules.analysis;
        matches!(analyzer, Analyzer::Words | Analyzer::Whitespace)
            && stop_words.is_none_or(|list| list.iter().len() == 0)
    }

    /// The head of the word's term, which is 0 for a stop word, if the word is short and known.
    #[inline(always)]
    pub fn cached(&mut self, word: &[u8], head: u128) -> Option<u128> {
        if word.len() <= 16 { self.short.get([head]).map(|[term]| term) } else { None }
    }

    /// Asks for the cache line that [`cached`](Self::cached) will read.
    #[inline(always)]
    pub fn prefetch(&mut self, head: u128) {
        self.short.prefetch([head]);
    }

    /// The word's term, which is empty for a stop word.
    #[inline]
    pub fn term<'a>(&'a mut self, word: &'a [u8]) -> &'a [u8] {
        let Analysis { analyzer, fold_accents, .. } = self.rules.analysis;
        self.term.clear();
        if analyzer.stems() {
            self.stem(word);
        } else if self.rules.is_stop_word(word) {
            return &[];
        } else if fold_accents && !word.is_ascii() {
            remove_accents(word, &mut self.term);
        } else {
            return word;
        }
        &self.term
    }

    /// [`term`](Self::term) under a stemmer, for a word that the caller will keep the stem of.
    pub fn uncached_stem(&mut self, word: &[u8]) -> &[u8] {
        self.term.clear();
        self.rules.stem(word, &mut self.term);
        &self.term
    }

    fn stem(&mut self, word: &[u8]) {
        let Filter { rules, short, long, term, .. } = self;
        let compute = |term: &mut Vec<u8>| rules.stem(word, term);
        match word.len() {
            ..=16 => through(short, word, term, compute),
            _ => through(long, word, term, compute),
        }
    }
}

/// Divides the `bytes` of a cache between the words of up to 16 bytes and the longer ones.
pub(super) fn by_length(analyzer: Analyzer, bytes: usize) -> [usize; 2] {
    // A letter of these scripts takes two bytes.
    let wide = matches!(analyzer, Analyzer::Arabic | Analyzer::Greek | Analyzer::Russian);
    let long = if wide { bytes / 8 * 5 } else { bytes / 8 };
    [bytes - long, long]
}

/// Appends the word's term from the cache, or else computes it and keeps it there if it fits.
fn through<const N: usize>(
    cache: &mut Cache<N>,
    word: &[u8],
    term: &mut Vec<u8>,
    compute: impl FnOnce(&mut Vec<u8>),
) where
    Packed<N>: Pod,
{
    let word = pack(word);
    if let Some(known) = word.and_then(|word| cache.get(word)) {
        return unpack(known, term);
    }
    compute(term);
    if let (Some(word), Some(term)) = (word, pack(term)) {
        cache.insert(word, term);
    }
}

/// Appends `word` without its accents. Under `whitespace`, it may hold bytes that are not UTF-8.
pub(super) fn remove_accents(word: &[u8], term: &mut Vec<u8>) {
    for chunk in word.utf8_chunks() {
        for c in accents::remove(chunk.valid().chars()) {
            term.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
        term.extend_from_slice(chunk.invalid());
    }
}
