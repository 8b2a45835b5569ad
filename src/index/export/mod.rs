//! An index as text or as CIFF, streamed: terms in byte order, documents in input order.

mod ciff;
mod lines;

use std::io::{BufWriter, Write};

pub use lines::escape_id;

use super::{Detail, Index, Term};
use crate::Result;

/// The forms that an index can be exported in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// `term<TAB>id<TAB>tf<TAB>0,3` for each posting, without the columns that the index lacks.
    Postings,
    /// `term<TAB>id;id;id` for each term.
    Lists,
    /// `term<TAB>id:tf;id:tf` for each term.
    Freqs,
    /// `term<TAB>df<TAB>cf` for each term.
    Terms,
    /// The Common Index File Format, which PISA, Anserini and Terrier load.
    Ciff,
}

/// The terms to export: the whole dictionary, or these.
type Selection<'a> = Option<&'a [(&'a [u8], Term<'a>)]>;

impl Index {
    /// Writes the whole index to `out`, which need not be buffered.
    pub fn export(&self, form: Export, out: &mut impl Write) -> Result<()> {
        self.export_selection(form, None, out)
    }

    /// Writes only these terms, each once, leaving out those that the index lacks.
    pub fn export_terms(
        &self,
        form: Export,
        terms: &[impl AsRef<[u8]>],
        out: &mut impl Write,
    ) -> Result<()> {
        let mut found = Vec::new();
        for text in terms {
            found.extend(self.term(text)?.map(|term| (text.as_ref(), term)));
        }
        found.sort_unstable_by_key(|&(text, _)| text);
        found.dedup_by_key(|&mut (text, _)| text);
        self.export_selection(form, Some(&found), out)
    }

    fn export_selection(
        &self,
        form: Export,
        selection: Selection,
        out: &mut impl Write,
    ) -> Result<()> {
        if matches!(form, Export::Freqs | Export::Ciff) {
            self.require(Detail::Freqs, "this export")?;
        }
        let mut out = BufWriter::with_capacity(128 << 10, out);
        if form == Export::Ciff {
            let lists = selection.map_or(self.info().terms, |terms| terms.len() as u64);
            ciff::header(self.info(), lists, &mut out)?;
            self.each_term(selection, |text, term| ciff::list(text, term, &mut out))?;
            ciff::documents(self, &mut out)?;
        } else {
            let mut lines = lines::Lines::new(self, form, &mut out);
            self.each_term(selection, |text, term| lines.term(text, term))?;
        }
        Ok(out.flush()?)
    }

    fn each_term(
        &self,
        selection: Selection,
        mut each: impl FnMut(&[u8], &Term) -> Result<()>,
    ) -> Result<()> {
        if let Some(terms) = selection {
            return terms.iter().try_for_each(|(text, term)| each(text, term));
        }
        let mut terms = self.terms("")?;
        while let Some((text, term)) = terms.next_term()? {
            each(text, &term)?;
        }
        Ok(())
    }
}
