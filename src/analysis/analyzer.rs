//! The settings that decide which terms a text has.

use std::fmt;

use super::stop_words::StopWords;
use crate::{Error, Result};

/// A way of turning text into terms.
///
/// A language other than English is [`Words`](Self::Words), less its stop words, with the stems of
/// its Snowball stemmer.
///
/// ```
/// use extsort_mr::analysis::Analyzer;
///
/// let mut terms = Vec::new();
/// Analyzer::English.analyze(b"The cat's whiskers", |token| {
///     terms.push((token.position, token.term.to_vec()));
/// });
/// assert_eq!(terms, [(1, b"cat".to_vec()), (2, b"whisker".to_vec())]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "a language's name says it all")]
pub enum Analyzer {
    /// Runs of Unicode letters, digits and marks, NFKC-normalised and case-folded. In scripts that
    /// are written without spaces, each letter is a term of its own.
    #[default]
    Words,
    /// Runs of anything but ASCII white space, unchanged.
    Whitespace,
    /// Anserini's default: Unicode word breaks, no possessives, lower case, stop words, Porter.
    English,
    /// Lucene's `CJKAnalyzer`: bigrams of Han, kana and Hangul, and other words in lower case.
    Cjk,
    Arabic,
    Danish,
    Dutch,
    Finnish,
    French,
    German,
    Greek,
    Hungarian,
    Italian,
    Norwegian,
    Portuguese,
    Romanian,
    Russian,
    Spanish,
    Swedish,
    Turkish,
}

impl Analyzer {
    /// Every analyzer.
    #[rustfmt::skip]
    pub const ALL: &[Self] = &[
        Self::Words, Self::Whitespace, Self::English, Self::Cjk,
        Self::Arabic, Self::Danish, Self::Dutch, Self::Finnish, Self::French, Self::German,
        Self::Greek, Self::Hungarian, Self::Italian, Self::Norwegian, Self::Portuguese,
        Self::Romanian, Self::Russian, Self::Spanish, Self::Swedish, Self::Turkish,
    ];

    /// The name on the command line and in an index.
    pub fn name(self) -> &'static str {
        match self {
            Self::Words => "words",
            Self::Whitespace => "whitespace",
            Self::English => "english",
            Self::Cjk => "cjk",
            Self::Arabic => "arabic",
            Self::Danish => "danish",
            Self::Dutch => "dutch",
            Self::Finnish => "finnish",
            Self::French => "french",
            Self::German => "german",
            Self::Greek => "greek",
            Self::Hungarian => "hungarian",
            Self::Italian => "italian",
            Self::Norwegian => "norwegian",
            Self::Portuguese => "portuguese",
            Self::Romanian => "romanian",
            Self::Russian => "russian",
            Self::Spanish => "spanish",
            Self::Swedish => "swedish",
            Self::Turkish => "turkish",
        }
    }

    /// Whether its terms are stems.
    pub(crate) fn stems(self) -> bool {
        !matches!(self, Self::Words | Self::Whitespace | Self::Cjk)
    }

    /// Whether it finds words as Lucene does, by Unicode's word breaks.
    pub(crate) fn follows_lucene(self) -> bool {
        matches!(self, Self::English | Self::Cjk)
    }
}

impl std::str::FromStr for Analyzer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        // If LLVM can unroll this search, it spends minutes on the result.
        let all = std::hint::black_box(Self::ALL);
        all.iter().copied().find(|analyzer| analyzer.name() == name).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|analyzer| analyzer.name()).collect();
            Error::invalid(format_args!("expected one of {}", names.join(", ")))
        })
    }
}

impl fmt::Display for Analyzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// All that decides which terms a text has. An index records it, and analyzes its queries and its
/// new documents by it.
///
/// ```
/// use extsort_mr::analysis::{Analysis, Analyzer};
///
/// let mut terms = Vec::new();
/// Analysis::new(Analyzer::French, true).analyze("Les élèves".as_bytes(), |token| {
///     terms.push(token.term.to_vec());
/// });
/// assert_eq!(terms, [b"elev"]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Analysis {
    /// How words are found, and which language's stop words and stems apply.
    pub analyzer: Analyzer,
    /// Whether accents are removed.
    pub fold_accents: bool,
    /// The revision of the rules, from 1 to [`REVISION`](Self::REVISION).
    pub revision: u8,
    /// What replaces the analyzer's own stop words.
    pub stop_words: Option<StopWords>,
}

impl Analysis {
    /// The revision that new indexes get. Any change to the terms of any text raises it.
    ///
    /// Under revision 1, invisible characters such as the soft hyphen count, and `words` leaves a
    /// run of Thai, Lao, Khmer or Burmese whole. Under revisions 1 and 2, stop words are NLTK's,
    /// accents are removed only after stemming, and Arabic and Turkish have no rules of their own.
    pub const REVISION: u8 = 3;

    /// The analyzer under the newest rules.
    pub fn new(analyzer: Analyzer, fold_accents: bool) -> Self {
        Self { analyzer, fold_accents, revision: Self::REVISION, stop_words: None }
    }

    /// The same analysis, in which every word has a term.
    pub fn without_stop_words(self) -> Analysis {
        Analysis { stop_words: Some(StopWords::NONE), ..self }
    }

    /// Whether both give every text the same terms, so that their indexes can be joined.
    pub fn same_terms(self, other: Self) -> bool {
        // The first revision whose rules for this analyzer are those of today.
        let settled = match self.analyzer {
            Analyzer::Whitespace => 1,
            Analyzer::Words | Analyzer::Cjk => 2,
            _ => 3,
        };
        let rules = |it: Self| Self { revision: it.revision.min(settled), ..it };
        rules(self) == rules(other)
    }

    /// Whether an apostrophe between letters is part of the word. In Turkish it joins a name to
    /// its ending, which the stemmer then removes.
    pub(super) fn keeps_apostrophes(self) -> bool {
        self.analyzer == Analyzer::Turkish && self.revision >= 3
    }
}

impl Default for Analysis {
    fn default() -> Self {
        Analyzer::default().into()
    }
}

impl From<Analyzer> for Analysis {
    fn from(analyzer: Analyzer) -> Self {
        Self::new(analyzer, false)
    }
}

/// As it follows `--analyzer` on a command line, and then any older revision.
impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.analyzer, if self.fold_accents { " --fold-accents" } else { "" })?;
        if let Some(list) = self.stop_words {
            write!(f, " --stop-words {list}")?;
        }
        if self.revision != Self::REVISION {
            write!(f, " (revision {})", self.revision)?;
        }
        Ok(())
    }
}
