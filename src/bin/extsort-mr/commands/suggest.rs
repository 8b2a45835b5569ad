//! `suggest`: the commonest words that start in some way.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;

use extsort_mr::Result;
use extsort_mr::index::Index;
use extsort_mr::search::Searcher;

use crate::session::Session;
use crate::terminal::EscapeControls;
use crate::{Answer, flags};

/// Print the commonest words that start so, as word<TAB>documents
#[derive(clap::Args)]
pub struct Suggest {
    /// The index, or a directory of them
    index: PathBuf,
    /// The start of a word; of several words, the last is completed
    prefix: String,
    /// Print at most N words
    #[arg(short, value_name = "N", default_value = "10", value_parser = flags::positive)]
    k: NonZero<usize>,
    /// Take the words of this text field only
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
}

impl Suggest {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let index = Index::open_within(&self.index, session.engine.budget())?;
        let searcher = Searcher::new(&index).budget(session.engine.budget().clone());
        let suggestions = searcher.suggest(&self.prefix, self.k.get(), self.field.as_deref())?;
        let mut out = EscapeControls::new(session.results(None)?, None);
        for suggestion in &suggestions {
            out.write_all(&suggestion.word)?;
            writeln!(out, "\t{}", suggestion.documents)?;
        }
        out.into_inner().finish()?;
        Ok(if suggestions.is_empty() { Answer::No } else { Answer::Yes })
    }
}
