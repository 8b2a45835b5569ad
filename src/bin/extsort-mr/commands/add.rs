//! `add`: more documents into an index.

use std::path::PathBuf;

use extsort_mr::Result;
use extsort_mr::jobs::add::{Adder, Changes};

use super::info::summarize;
use crate::corpus_flags::CorpusFlags;
use crate::session::Session;
use crate::{Answer, report};

/// Add documents to an index; each replaces those with its id
///
/// The index keeps its own analyzer and fields, and reads the inputs with the corpus flags of its
/// build, unless others are given.
#[derive(clap::Args)]
pub struct Add {
    /// The index to change
    index: PathBuf,
    /// Make the index equal to a build from these inputs: read only new and changed files, and drop
    /// every other document
    #[arg(long)]
    sync: bool,
    #[command(flatten)]
    corpus: CorpusFlags,
}

impl Add {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let (inputs, options) = (self.corpus.inputs(), self.corpus.options()?);
        let adder = Adder::open(&session.engine, &self.index)?;
        let Changes { added, replaced, deleted, info, .. } = match self.sync {
            true => adder.sync(inputs, &options)?,
            false => adder.add_files(inputs, &options)?,
        };
        if added == 0 && (!self.sync || info.documents == 0) {
            report::warn("the corpus has no documents");
        }
        summarize(session, &self.index, &info);
        let dropped = if self.sync { format!(", {deleted} deleted") } else { String::new() };
        session.print_change(format_args!("{added} added, {replaced} replaced{dropped}"));
        Ok(Answer::Yes)
    }
}
