//! The terms that a query's `prefix*` stands for.
//!
//! The user means the words that start with it, but an index holds their terms. A stem may be
//! shorter than the prefix, as `congest` is for `congestion*`, or spelled otherwise, as `haus` is
//! for `häus*`. And what was typed may be several words, as `copy_int*` is.
//!
//! An index of revision 3 or later lists its words, and the search adds their stems to a prefix.
//! For an older one, they are guessed here.

use super::analyzer::{Analysis, Analyzer};
use super::filter::{Filter, remove_accents};
use super::snowball::Language;
use super::typed::Word;

/// The endings that Porter's stemmer removes or changes, as they stand in words.
const ENGLISH_ENDINGS: &str = "ies ied eed ed ing ational tional ency ancy izer bly ally ently ely \
    ously ization ation ator alism iveness fulness ousness ality ivity bility logy icate ative \
    alize icity ical ful ness al ance ence er ic able ible ant ement ment ent sion tion ism ate ity \
    ous ive ize";

/// Some whole words, and the start of one more.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Prefix {
    /// The terms of the whole words, with their positions.
    pub before: Vec<(Vec<u8>, u32)>,
    /// The last word's position.
    pub position: u32,
    /// Its term starts with one of these, or is one of `stems`.
    pub starts: Vec<Vec<u8>>,
    pub stems: Vec<Vec<u8>>,
    /// Terms that are left out, since another clause has them.
    pub except: Vec<Vec<u8>>,
}

impl Prefix {
    /// Analyzes the text before the `*`.
    pub fn new(text: &str, analysis: Analysis) -> Prefix {
        let mut filter = Filter::new(analysis, 0);
        let (mut words, mut prefix) = (analysis.words(text), Prefix::default());
        let Some(Word { folded: last, term, position, span }) = words.pop() else {
            prefix.starts.push(analysis.fold(text));
            return prefix.finish(analysis);
        };
        let terms = words.iter().filter(|word| !word.term.is_empty());
        prefix.before = terms.map(|word| (word.term.clone(), word.position)).collect();
        prefix.position = position;
        prefix.stems.push(term);
        if span.end < text.len() {
            // The last word has ended, unless it goes on as `u.s.` does in `u.s.a`.
            prefix.starts.extend(words.is_empty().then(|| analysis.fold(text)));
            return prefix.finish(analysis);
        }
        if analysis.revision < 3 && analysis.analyzer == Analyzer::English {
            for ending in ENGLISH_ENDINGS.split(' ').map(str::as_bytes) {
                for typed in (1..ending.len()).filter(|&typed| last.ends_with(&ending[..typed])) {
                    prefix.stems.push(filter.term(&[&last, &ending[typed..]].concat()).to_vec());
                }
            }
        } else if let Some(language) = Language::of(analysis).filter(|_| analysis.revision < 3) {
            // No word ends so, which leaves the stemmer only its changes of spelling.
            let word = format!("{}qq", String::from_utf8_lossy(&last));
            prefix.starts.extend(language.stem(&word).strip_suffix("qq").map(Vec::from));
        }
        prefix.starts.push(last);
        prefix.finish(analysis)
    }

    /// Whether the last word may have this term.
    #[cfg(test)]
    pub fn ends_with(&self, term: &[u8]) -> bool {
        self.starts.iter().any(|start| term.starts_with(start))
            || self.stems.iter().any(|stem| stem == term)
    }

    /// Leaves each term in the lists once.
    fn finish(mut self, analysis: Analysis) -> Prefix {
        if analysis.fold_accents {
            self.starts.iter_mut().for_each(|start| remove_accents(&std::mem::take(start), start));
        }
        for list in [&mut self.starts, &mut self.stems] {
            list.retain(|text| !text.is_empty());
            list.sort();
            list.dedup();
        }
        self.starts.dedup_by(|longer, start| longer.starts_with(start));
        self.stems.retain(|stem| !self.starts.iter().any(|start| stem.starts_with(start)));
        self
    }
}
