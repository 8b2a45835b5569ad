//! The languages beside English: Snowball's stemmers, and their stop words.
//!
//! The crates are pinned, since an index must keep the terms that it was built with.
//! `fixtures/stems.tsv` notices if they change.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::OnceLock;

use frostem::{Algorithm, Stemmer};

use super::analyzer::{Analysis, Analyzer};
use super::{accents, fold};

#[derive(Clone, Copy)]
pub(super) struct Language {
    analyzer: Analyzer,
    stemmer: Stemmer,
    /// NLTK's list, as `build.rs` wrote it, if the revision is one that used it.
    old_stop_words: Option<&'static str>,
}

impl Language {
    pub fn of(Analysis { analyzer, revision, .. }: Analysis) -> Option<Language> {
        macro_rules! languages {
            ($($name:ident $code:literal)*) => {
                match analyzer {
                    $(Analyzer::$name => (
                        Algorithm::$name,
                        include_str!(concat!(env!("OUT_DIR"), "/", $code, ".stop")),
                    ),)*
                    _ => return None,
                }
            };
        }
        let (algorithm, nltk) = languages! {
            Arabic "ar" Danish "da" Dutch "nl" Finnish "fi" French "fr" German "de" Greek "el"
            Hungarian "hu" Italian "it" Norwegian "no" Portuguese "pt" Romanian "ro" Russian "ru"
            Spanish "es" Swedish "sv" Turkish "tr"
        };
        let old_stop_words = (revision < 3).then_some(nltk);
        Some(Language { analyzer, stemmer: Stemmer::new(algorithm), old_stop_words })
    }

    /// The stem of a folded word.
    pub fn stem<'a>(&self, word: &'a str) -> Cow<'a, str> {
        self.stemmer.stem(word)
    }

    pub fn is_stop_word(&self, word: &str) -> bool {
        self.stop_words().contains(&*self.plain_spelling(word))
    }

    /// Whether any stop word starts so.
    pub fn starts_stop_word(&self, start: &str) -> bool {
        let start = self.plain_spelling(start);
        self.stop_words().iter().any(|word| word.starts_with(&*start))
    }

    /// The list, folded as a text's words are.
    pub fn stop_words(&self) -> &'static HashSet<String> {
        static SETS: [[OnceLock<HashSet<String>>; 2]; Analyzer::ALL.len()] =
            [const { [const { OnceLock::new() }; 2] }; _];
        let set = &SETS[self.analyzer as usize][usize::from(self.old_stop_words.is_some())];
        set.get_or_init(|| {
            let words: Vec<_> = match self.old_stop_words {
                Some(list) => list.lines().map(str::trim).collect(),
                None => {
                    let mut lines = include_str!("stop_words.tsv").lines();
                    let list = lines.find_map(|line| line.strip_prefix(self.analyzer.name()));
                    list.unwrap_or_default().split_whitespace().collect()
                }
            };
            let fold = |word| String::from_iter(fold::fold(word, self.analyzer.into()));
            words.into_iter().map(|word| self.plain_spelling(&fold(word)).into()).collect()
        })
    }

    /// Three of the lists spell their words otherwise than many texts do.
    fn plain_spelling<'a>(&self, word: &'a str) -> Cow<'a, str> {
        match self.analyzer {
            Analyzer::Greek => accents::remove(word.chars()).collect(),
            Analyzer::Romanian if !word.is_ascii() => {
                word.replace('ș', "ş").replace('ț', "ţ").into()
            }
            Analyzer::Russian if word.contains('ё') => word.replace('ё', "е").into(),
            _ => word.into(),
        }
    }
}
