//! `get`: stored text or records by id.

use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use extsort_mr::Result;
use extsort_mr::index::{Index, Text, unescape_id};
use serde_json::json;

use crate::session::Session;
use crate::terminal::EscapeControls;
use crate::{Answer, arguments, report};

/// Print documents, from an index built with --store or --store-records
#[derive(clap::Args)]
pub struct Get {
    /// The index, or a directory of them
    index: PathBuf,
    /// The documents' ids, as they are or as search prints them
    #[arg(required = true, value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<OsString>,
    /// Print a line for each document: its record, or else its id and text
    #[arg(long)]
    json: bool,
}

impl Get {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let index = Index::open_within(&self.index, session.engine.budget())?;
        index.require_text()?;
        let mut out = EscapeControls::new(session.results(None)?, None);
        let mut answer = Answer::Yes;
        for id in arguments::expand(&self.ids) {
            let typed = id.as_encoded_bytes();
            let found = self.print_all(&index, typed, &mut out)?
                || unescape_id(typed)
                    .map_or(Ok(false), |id| self.print_all(&index, &id, &mut out))?;
            if !found {
                out.flush()?;
                report::say(format_args!("extsort-mr: the index has no id {id:?}"));
                answer = Answer::No;
            }
        }
        out.into_inner().finish().map(|()| answer)
    }

    /// Prints the documents with this id, and tells whether there are any.
    fn print_all(&self, index: &Index, id: &[u8], out: &mut impl Write) -> Result<bool> {
        let mut found = false;
        for doc in index.find(id)? {
            match (self.json, index.schema().records) {
                (false, _) => print(index.text(doc?)?, out)?,
                (true, true) => print(index.record(doc?)?, out)?,
                (true, false) => print_json(id, index.text(doc?)?, out)?,
            }
            found = true;
        }
        Ok(found)
    }
}

/// Copies the text, and ends its last line if it does not.
fn print(mut text: Text, out: &mut impl Write) -> Result<()> {
    let mut line_ended = false;
    while let piece @ [.., last] = text.fill_buf()? {
        out.write_all(piece)?;
        line_ended = *last == b'\n';
        let length = piece.len();
        text.consume(length);
    }
    Ok(out.write_all(if line_ended { b"" } else { b"\n" })?)
}

/// Escapes the text a piece at a time, since it may be larger than the cap.
fn print_json(id: &[u8], mut text: Text, out: &mut impl Write) -> io::Result<()> {
    write!(out, r#"{{"id":{},"text":""#, json!(String::from_utf8_lossy(id)))?;
    let (mut piece, mut more) = (Vec::new(), true);
    while more {
        more = text.by_ref().take(64 << 10).read_to_end(&mut piece)? > 0;
        // The piece may end inside a character.
        let unfinished =
            piece.utf8_chunks().last().filter(|_| more).map_or(0, |last| last.invalid().len());
        let whole = piece.len() - unfinished;
        let quoted = json!(String::from_utf8_lossy(&piece[..whole])).to_string();
        out.write_all(&quoted.as_bytes()[1..quoted.len() - 1])?;
        piece.drain(..whole);
    }
    out.write_all(b"\"}\n")
}
