//! Lines in, lines out: through a child, or unchanged.

use super::child::Child;
use super::command::CommandLine;
use super::lines::{Assembler, STEP};
use super::task::StreamTask;
use crate::Result;

pub(super) struct Filter<'a> {
    task: StreamTask<'a>,
    child: Option<Child<'a>>,
    lines: Assembler<'a>,
    /// Keys and values that wait to be fed.
    pending: Vec<u8>,
}

impl<'a> Filter<'a> {
    /// Without a `command`, the filter is the identity.
    pub fn start(task: StreamTask<'a>, command: Option<&'a CommandLine>) -> Result<Self> {
        let child = command.map(|command| Child::start(task, command)).transpose()?;
        let writer =
            command.map_or_else(|| task.to_string(), |command| format!("{command} on {task}"));
        Ok(Self {
            task,
            child,
            lines: Assembler::new(&task.context.long_lines, writer),
            pending: Vec::new(),
        })
    }

    /// Feeds `bytes`, and calls `line` with the lines that come out meanwhile.
    /// Says whether the filter is still reading.
    pub fn feed(
        &mut self,
        bytes: &[u8],
        line: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let mut output = |bytes: &[u8]| self.lines.push(bytes, line);
        match &mut self.child {
            Some(child) => child.feed(bytes, &mut output),
            None => {
                self.task.context.check()?;
                bytes.chunks(STEP).try_for_each(output).map(|()| true)
            }
        }
    }

    /// Feeds a key and a value as a reducer reads them, now or later.
    #[inline]
    pub fn feed_pair(
        &mut self,
        key: &[u8],
        value: &[u8],
        line: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        let pieces = [key, &self.task.context.plan.reduce_input_separator, value, b"\n"];
        let len: usize = pieces.iter().map(|piece| piece.len()).sum();
        if self.pending.len() + len > STEP && !self.flush(line)? {
            return Ok(false);
        }
        if len > STEP {
            return pieces.iter().try_fold(true, |_, piece| self.feed(piece, line));
        }
        pieces.iter().for_each(|piece| self.pending.extend_from_slice(piece));
        Ok(true)
    }

    fn flush(&mut self, line: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let pending = std::mem::take(&mut self.pending);
        let reading = self.feed(&pending, line);
        self.pending = pending;
        self.pending.clear();
        reading
    }

    /// Ends the input, and calls `line` with the rest of the lines.
    pub fn finish(mut self, line: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.flush(line)?;
        if let Some(child) = self.child {
            child.finish(&mut |bytes: &[u8]| self.lines.push(bytes, line))?;
        }
        self.lines.finish(line)
    }
}
