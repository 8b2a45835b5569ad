//! Text into terms.
//!
//! An [`Analyzer`] takes bytes, which need not be valid UTF-8, and hands out terms one at a time.
//! Its memory does not depend on the text, and its terms do not depend on the processor. An
//! [`Analysis`] adds the other two things that decide the terms: whether accents are removed, and
//! the revision of the rules.
//!
//! All analyzers share one shape. `scan` finds candidate words 64 bytes at a time. A word of plain
//! ASCII needs nothing more, and any other goes to the analyzer's full Unicode rules. Then `filter`
//! drops stop words, stems and removes accents.

mod accents;
mod analyzer;
mod batch;
mod batcher;
mod cache;
mod candidate;
mod cjk;
mod english;
mod filter;
mod fold;
mod porter;
mod prefix;
mod scan;
mod segment;
mod sink;
mod snowball;
mod spelling;
mod stop_words;
mod token;
mod tokenizer;
mod typed;
mod words;
mod written;

#[cfg(test)]
mod tests;

pub use analyzer::{Analysis, Analyzer};
pub(crate) use batch::Terms;
pub(crate) use prefix::Prefix;
pub use stop_words::StopWords;
pub(crate) use token::head;
pub use token::{Counts, Token};
pub use tokenizer::Tokenizer;
pub(crate) use typed::{Stemmer, Word};
pub(crate) use written::{FIRST_DOCUMENTS, WordCount};

/// The version of Unicode whose letters, normal forms and word breaks the analyzers follow.
pub const UNICODE_VERSION: (u8, u8, u8) = unicode_normalization::UNICODE_VERSION;

/// No term is longer than this: Lucene's 255 UTF-16 units, at three bytes each.
pub(crate) const MAX_TERM_BYTES: usize = 3 * segment::MAX_UNITS;

/// All analyzers but [`Analyzer::English`] and [`Analyzer::Cjk`] drop a word of more bytes than this.
pub const MAX_WORD_BYTES: usize = 255;
