//! `verify`: checks a whole index.

use std::io::Write;
use std::path::PathBuf;

use extsort_mr::Result;
use extsort_mr::index::Index;

use crate::Answer;
use crate::session::Session;

/// What a thread holds: its stack, and a block of stored text.
const THREAD: usize = 1 << 20;

/// Check every checksum and invariant of an index
#[derive(clap::Args)]
pub struct Verify {
    /// The index, or a directory of them
    index: PathBuf,
}

impl Verify {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let threads = session.engine.threads().min(session.engine.budget().available() / THREAD);
        Index::open_within(&self.index, session.engine.budget())?.verify_on(threads)?;
        let mut out = session.results(None)?;
        writeln!(out, "ok")?;
        out.finish().map(|()| Answer::Yes)
    }
}
