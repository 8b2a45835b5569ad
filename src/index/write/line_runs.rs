//! Finds the runs among the documents' line numbers.

use std::io::Write;

use crate::Result;
use crate::disk::Spool;
use crate::index::format::line_runs::{RunStart, file_of_line};

pub(super) struct LineRunsWriter {
    pub spool: Spool,
    /// The last document's line, or 0 if it was not one, and that line's file.
    line: u64,
    file: Vec<u8>,
}

impl LineRunsWriter {
    pub fn new(spool: Spool) -> Self {
        Self { spool, line: 0, file: Vec::new() }
    }

    /// Takes the next document, which is this `line` of a file unless that is 0.
    #[inline]
    pub fn push(&mut self, doc: u32, id: &[u8], line: u64) -> Result<()> {
        let last = std::mem::replace(&mut self.line, line);
        if (last, line) == (0, 0) {
            return Ok(());
        }
        let is_same_file = 0 < last && last < line && file_of_line(id) == self.file;
        if !is_same_file {
            file_of_line(id).clone_into(&mut self.file);
        }
        if !is_same_file || line > last + 1 {
            self.spool.write_all(&RunStart { doc, line, is_same_file }.to_bytes())?;
        }
        Ok(())
    }
}
