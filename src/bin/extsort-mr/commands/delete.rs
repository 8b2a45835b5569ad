//! `delete`: documents out of an index.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ArgGroup;
use extsort_mr::Result;
use extsort_mr::jobs::delete::Deleter;
use extsort_mr::search::Query;

use crate::session::Session;
use crate::{Answer, arguments};

/// Remove documents from an index, and print how many; exit status 1 if none
#[derive(clap::Args)]
#[command(group = ArgGroup::new("documents").required(true).multiple(true))]
pub struct Delete {
    /// The index to change
    index: PathBuf,
    /// The documents' ids, as they are or as search prints them
    #[arg(value_name = "ID", allow_negative_numbers = true, group = "documents")]
    id: Vec<OsString>,
    /// A file with an id on each line, or - for standard input
    #[arg(long, value_name = "FILE", group = "documents")]
    ids: Option<PathBuf>,
    /// The documents that match this query
    #[arg(long = "where", value_name = "QUERY", group = "documents", allow_hyphen_values = true)]
    query: Option<String>,
}

impl Delete {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let mut deleter = Deleter::open(&session.engine, &self.index)?;
        if let Some(text) = &self.query {
            let query = Query::parse_strict(text, deleter.index())?;
            deleter.matching(&query)?;
        }
        for id in arguments::expand(&self.id) {
            deleter.typed_id(id.as_encoded_bytes())?;
        }
        if let Some(path) = &self.ids {
            deleter.ids_in(path)?;
        }
        let count = deleter.commit()?;
        session.print_change(count);
        Ok(if count > 0 { Answer::Yes } else { Answer::No })
    }
}
