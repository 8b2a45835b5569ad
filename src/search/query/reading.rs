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
        let covered = words.first().zip(words.last()).map(|(a, z)| a.span.start..z.span.end);
        let Some(covered) = covered else {
            return Some("the index has no term for this, so it cannot be matched".into());
        };
        if self == Reading::Deletion && covered != (0..text.len()) {
            let kept = &text[covered];
            return Some(format!(
                "the index cannot tell this from {kept:?}; write that if you mean it"
            ));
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
