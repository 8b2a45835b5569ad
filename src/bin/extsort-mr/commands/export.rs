//! `export`: an index as text or CIFF.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use extsort_mr::index::{self, Index};
use extsort_mr::io::output::Content;
use extsort_mr::{Error, Result};

use crate::session::Session;
use crate::terminal::EscapeControls;
use crate::{Answer, report};

/// Write an index as text or CIFF: terms in byte order, documents in input order
#[derive(clap::Args)]
pub struct Export {
    /// The index, or a directory of them
    index: PathBuf,
    /// The form to write
    #[arg(long, value_name = "FORM", default_value = "postings")]
    to: Form,
    /// The field whose terms to write [default: the one text field]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Only this term, as it is in the index; repeatable
    #[arg(long, value_name = "TERM", allow_hyphen_values = true)]
    term: Vec<OsString>,
    /// Write to FILE, compressed if it is named .gz or .zst
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// term, id, frequency and positions, a posting a line
    Postings,
    /// term, then id;id;id
    Lists,
    /// term, then id:tf;id:tf
    Freqs,
    /// term, its documents and its occurrences
    Terms,
    /// The Common Index File Format, for PISA, Anserini and Terrier
    Ciff,
}

impl Export {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let index = Index::open_within(&self.index, session.engine.budget())?;
        let field = index.field_to_export(self.field.as_deref())?;
        let path = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        if self.to == Form::Ciff && path.is_none() && io::stdout().is_terminal() {
            return Err(Error::invalid("CIFF is binary; name a file for it with -o"));
        }
        let content = if self.to == Form::Ciff { Content::Ciff } else { Content::Tsv };
        path.map_or(Ok(()), |path| content.check(path))?;
        let form = match self.to {
            Form::Postings => index::Export::Postings,
            Form::Lists => index::Export::Lists,
            Form::Freqs => index::Export::Freqs,
            Form::Terms => index::Export::Terms,
            Form::Ciff => index::Export::Ciff,
        };
        let terms: Vec<_> = self.term.iter().map(|term| term.as_encoded_bytes()).collect();
        let mut out = EscapeControls::new(session.results(path)?, path);
        index.export_field(field, form, (!terms.is_empty()).then_some(&terms[..]), &mut out)?;
        out.into_inner().finish()?;

        let mut answer = Answer::Yes;
        for term in &self.term {
            if !index.exports_term(field, term.as_encoded_bytes())? {
                let advice = "`extsort-mr analyze` shows the terms of a text";
                report::say(format_args!("extsort-mr: the index has no term {term:?}; {advice}"));
                answer = Answer::No;
            }
        }
        Ok(answer)
    }
}
