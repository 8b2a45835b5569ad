//! The terms that an export writes, and what is left of them after deletions.

use crate::Result;
use crate::index::reader::Index;
use crate::index::schema::Detail;
use crate::index::terms::Term;

/// Some terms of one field.
pub(super) struct Selection<'a> {
    pub index: &'a Index,
    pub field: usize,
    /// In order and each once, or `None` for all.
    pub terms: Option<Vec<Vec<u8>>>,
}

/// A term's documents and occurrences, less the deleted.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    pub df: u64,
    pub cf: u64,
}

impl Selection<'_> {
    pub fn detail(&self) -> Detail {
        self.index.schema().detail_of(self.field)
    }

    /// Hands out each term that a live document holds.
    pub fn for_each(&self, mut each: impl FnMut(&[u8], &Term, Counts) -> Result<()>) -> Result<()> {
        let mut if_live = |text: &[u8], term: Term| match live_counts(&term)? {
            Counts { df: 0, .. } => Ok(()),
            counts => each(text, &term, counts),
        };
        if let Some(texts) = &self.terms {
            return texts.iter().try_for_each(|text| {
                self.index.term(self.field, text)?.map_or(Ok(()), |term| if_live(text, term))
            });
        }
        let mut terms = self.index.terms(self.field, "")?;
        while let Some((text, term)) = terms.next_term()? {
            if_live(text, term)?;
        }
        Ok(())
    }
}

/// The counts that a merge would give the term.
fn live_counts(term: &Term) -> Result<Counts> {
    let mut counts = Counts { df: 0, cf: 0 };
    for part in term.parts() {
        let (mut df, mut cf) = (u64::from(part.df()), part.cf());
        if let Some(deletions) = part.field.segment.deletions()? {
            let mut postings = part.postings()?;
            while let Some(doc) = postings.next_doc()? {
                if deletions.contains(doc) {
                    (df, cf) = (df - 1, cf.saturating_sub(postings.freq()?.into()));
                }
            }
        }
        if df > 0 {
            counts = Counts { df: counts.df + df, cf: counts.cf.saturating_add(cf) };
        }
    }
    Ok(counts)
}
