//! How closely a query must mean what it says.

use crate::analysis::Analysis;
use crate::syntax::Ending;

/// What a query is for. A search may drop a stop word, since that only changes a ranking a little.
/// In a filter or a deletion it would let documents through that the query does not describe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    Search,
    Filter,
    Deletion,
}

impl Reading {
    /// Why a word or a phrase is refused, if the index's terms cannot express all of it.
    pub fn objection(self, text: &str, ending: Ending, analysis: Analysis) -> Option<String> {
        if self == Reading::Search {
            return None;
        }
        let (text, mut words) = (text.trim(), analysis.words(text.trim()));
        if words.is_empty() {
            return Some("the index has no term for this, so it cannot be matched".into());
        }
        if self == Reading::Deletion {
            let without_outer_signs = |piece: &str| {
                let words = analysis.words(piece);
                Some(piece[words.first()?.span.start..words.last()?.span.end].to_owned())
            };
            let kept = Vec::from_iter(text.split_whitespace().filter_map(without_outer_signs));
            if kept.iter().ne(text.split_whitespace()) {
                let kept = kept.join(" ");
                return Some(format!(
                    "the index cannot tell this from {kept:?}; write that if you mean it"
                ));
            }
        }
        // The start of a word need not be a term.
        words.pop_if(|_| ending == Ending::Star);
        // A filter's phrase keeps the place of a stop word between two others.
        let last = words.len().saturating_sub(usize::from(ending != Ending::Star));
        let counts = |at: usize| self == Reading::Deletion || at == 0 || at == last;
        let (_, lost) =
            words.iter().enumerate().find(|(at, it)| counts(*at) && it.term.is_empty())?;
        let lost = &text[lost.span.clone()];
        Some(format!("the index leaves out the word {lost:?}, so it cannot be matched"))
    }
}
