//! Text into terms.
//!
//! An [`Analyzer`] takes bytes, which need not be valid UTF-8, and hands out terms one at a time.
//! Its memory does not depend on the text, and its terms do not depend on the processor.
//!
//! All four share one shape: `scan` finds candidate words 64 bytes at a time, a word of plain ASCII
//! becomes a term almost as it is, and any other goes to the analyzer's full Unicode rules.

mod cjk;
mod english;
mod lanes;
mod porter;
mod scan;
mod segment;
mod token;
mod tokenizer;
mod words;

#[cfg(test)]
mod tests;

use std::convert::Infallible;
use std::fmt;

pub(crate) use token::head;
pub use token::{Counts, Token};
pub use tokenizer::Tokenizer;

/// The version of Unicode whose letters, normal forms and word breaks the analyzers follow.
pub const UNICODE_VERSION: (u8, u8, u8) = unicode_normalization::UNICODE_VERSION;

/// No term is longer than this: Lucene's 255 UTF-16 units, at three bytes each.
pub(crate) const MAX_TERM_BYTES: usize = 3 * segment::MAX_UNITS;

/// [`Analyzer::Words`] and [`Analyzer::Whitespace`] drop a term of more bytes than this.
pub const MAX_WORD_BYTES: usize = 255;

/// A way of turning text into terms.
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
pub enum Analyzer {
    /// Runs of Unicode letters, digits and marks, NFKC-normalised and case-folded. Each Han or kana
    /// character is a term of its own.
    #[default]
    Words,
    /// Runs of anything but ASCII white space, unchanged.
    Whitespace,
    /// Anserini's default: Unicode word breaks, no possessives, lower case, stop words, Porter.
    English,
    /// Lucene's `CJKAnalyzer`: bigrams of Han, kana and Hangul, and other words in lower case.
    Cjk,
}

impl Analyzer {
    /// Every analyzer.
    pub const ALL: &[Self] = &[Self::Words, Self::Whitespace, Self::English, Self::Cjk];

    /// The name on the command line and in an index.
    pub fn name(self) -> &'static str {
        match self {
            Self::Words => "words",
            Self::Whitespace => "whitespace",
            Self::English => "english",
            Self::Cjk => "cjk",
        }
    }

    /// Calls `each` for every term of `text`, in order. For many texts a [`Tokenizer`] is faster.
    pub fn analyze(self, text: &[u8], mut each: impl FnMut(Token<'_>)) -> Counts {
        let Ok(tally) = Tokenizer::uncached(self).tokenize(text, |token| {
            each(token);
            Ok::<(), Infallible>(())
        });
        tally
    }

    /// Folds the start of a word as terms are folded, without splitting or stemming it.
    pub(crate) fn fold(self, prefix: &[u8]) -> Vec<u8> {
        let text = String::from_utf8_lossy(prefix);
        let folded: String = match self {
            Self::Whitespace => return prefix.to_vec(),
            Self::Words => words::fold(&text).collect(),
            Self::English => text.chars().map(segment::lower).collect(),
            Self::Cjk => cjk::fold(&text).map(|(c, _)| c).collect(),
        };
        folded.into_bytes()
    }
}

impl std::str::FromStr for Analyzer {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        let found = Self::ALL.iter().copied().find(|analyzer| analyzer.name() == name);
        found.ok_or_else(|| crate::Error::invalid("expected words, whitespace, english or cjk"))
    }
}

impl fmt::Display for Analyzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
