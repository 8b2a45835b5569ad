//! A list of stop words that replaces an analyzer's own.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_64;

use crate::lock::lock;

/// Stop words, folded as the words of a text are. [`Analysis::with_stop_words`](super::Analysis::with_stop_words)
/// makes them.
///
/// Each distinct list is kept until the process ends, which lets an analysis be copied freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StopWords(&'static [Box<str>]);

impl StopWords {
    /// No stop words at all.
    pub const NONE: StopWords = StopWords(&[]);

    /// Takes words that are already folded.
    pub(crate) fn new(words: impl IntoIterator<Item = impl Into<Box<str>>>) -> StopWords {
        static LISTS: Mutex<BTreeSet<&'static [Box<str>]>> = Mutex::new(BTreeSet::new());
        let words = Vec::from_iter(BTreeSet::from_iter(words.into_iter().map(Into::into)));
        let mut lists = lock(&LISTS);
        let list = lists.get(&words[..]).copied().unwrap_or_else(|| words.leak());
        lists.insert(list);
        StopWords(list)
    }

    /// The words, in byte order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'static str> {
        self.0.iter().map(|word| &**word)
    }

    pub(super) fn contains(self, word: &[u8]) -> bool {
        self.0.binary_search_by(|known| known.as_bytes().cmp(word)).is_ok()
    }
}

/// Tells one list from another in a message, without showing it all.
impl fmt::Display for StopWords {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 => f.write_str("none"),
            words => write!(f, "{words} words ({:016x})", xxh3_64(self.0.join("\n").as_bytes())),
        }
    }
}
