//! `-m`: merges files by always taking the lowest of their next records.
//!
//! The files are not checked, so this is not a sort. It does give the same bytes however neighbouring
//! files are grouped, and it remembers nothing of the records that have left. So too many files
//! are merged in groups, and when the records at hand outgrow the budget, all that is left goes to
//! scratch space and the merge goes on from there with fewer files at a time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, Write};
use std::mem;

use super::input::{Counter, Files, Records};
use super::line::{Line, Outcome};
use super::order::Order;
use super::style::{Duplicates, Style};
use crate::disk::{Spool, Stored};
use crate::io::Reader;
use crate::mapreduce::Engine;
use crate::{Error, Result, platform};

/// Descriptors left for the standard streams, the output, scratch files and signals.
const OTHER_DESCRIPTORS: usize = 16;

/// Takes each merged record, and may swap it for a spent one. Says whether it wants more.
type Sink<'s, 'a> = dyn FnMut(&mut Line<'a>) -> Result<bool> + 's;

enum MergeInput {
    File(usize),
    /// With the name and line that its first record had.
    Spooled(Stored, String, u64),
}

struct MergeHead<'a> {
    line: Line<'a>,
    reader: Records<'a>,
    part: usize,
}

struct Merger<'a> {
    engine: &'a Engine,
    files: &'a Files<'a>,
    order: &'a Order,
    reader_memory: usize,
}

pub(super) fn merge(
    engine: &Engine,
    files: &Files,
    order: &Order,
    style: Style,
    out: &mut dyn Write,
) -> Result<()> {
    let reader_memory = files.reader_memory() + Reader::MEMORY;
    let fan_in = (engine.budget().available() / 2 / reader_memory)
        .min(platform::open_files_limit().saturating_sub(OTHER_DESCRIPTORS))
        .clamp(2, engine.config().fan_in_limit);
    let _memory = engine.budget().reserve("the output", Reader::MEMORY)?;
    let mut printer = Printer {
        out: io::BufWriter::with_capacity(Reader::MEMORY, out),
        style,
        counter: files.counter(),
        left: style.limit.unwrap_or(u64::MAX),
        group: Line::new(order, engine.budget())?,
        count: 0,
    };
    files.header.write(&mut printer.out)?;
    let parts = (0..files.len()).map(MergeInput::File).collect();
    Merger { engine, files, order, reader_memory }
        .merge(parts, fan_in, &mut |line| printer.take(line))?;
    printer.end_group()?;
    Ok(printer.out.flush()?)
}

impl<'a> Merger<'a> {
    fn merge(
        &self,
        mut parts: Vec<MergeInput>,
        mut fan_in: usize,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<()> {
        loop {
            let _memory = self.engine.budget().reserve("a scratch writer", Spool::MEMORY)?;
            if parts.len() > fan_in {
                parts = self.merge_groups(parts, fan_in)?;
                continue;
            }
            parts = self.merge_heads(parts, sink)?;
            if parts.is_empty() {
                return Ok(());
            }
            fan_in = parts.len().div_ceil(2).max(2);
        }
    }

    /// One pass, which makes one part of each `fan_in`.
    fn merge_groups(&self, parts: Vec<MergeInput>, fan_in: usize) -> Result<Vec<MergeInput>> {
        let store = self.engine.scratch().store(0)?;
        let (mut parts, mut merged) = (parts.into_iter().peekable(), Vec::new());
        while parts.peek().is_some() {
            let mut spool = Spool::new(store.clone());
            self.merge(parts.by_ref().take(fan_in).collect(), fan_in, &mut |line| {
                spool.write_all(&line.record)?;
                spool.write_all(self.files.framing.terminator())?;
                Ok(true)
            })?;
            merged.push(MergeInput::Spooled(spool.finish()?, "merged files".into(), 1));
        }
        Ok(merged)
    }

    /// Merges all of `parts` at once. If memory runs out, returns what is left of them.
    fn merge_heads(
        &self,
        parts: Vec<MergeInput>,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Vec<MergeInput>> {
        let _memory = self.engine.budget().reserve("readers", parts.len() * self.reader_memory)?;
        let mut heads = BinaryHeap::with_capacity(parts.len());
        let (count, mut parts) = (parts.len(), parts.into_iter().enumerate());
        let (stuck, refusal, whole) = 'merge: {
            for (part, source) in parts.by_ref() {
                let line = Line::new(self.order, self.engine.budget())?;
                let mut head = Box::new(MergeHead { line, reader: self.open(source)?, part });
                match head.line.read(&mut head.reader)? {
                    Outcome::Read => heads.push(head),
                    Outcome::End => {}
                    Outcome::NoRoom { refusal, whole } => break 'merge (head, refusal, whole),
                }
            }
            while let Some(mut lowest) = heads.peek_mut() {
                let MergeHead { line, reader, .. } = &mut **lowest;
                if !sink(line)? {
                    break;
                }
                match line.read(reader)? {
                    Outcome::Read => {}
                    Outcome::End => drop(PeekMut::pop(lowest)),
                    Outcome::NoRoom { refusal, whole } => {
                        break 'merge (PeekMut::pop(lowest), refusal, whole);
                    }
                }
            }
            return Ok(Vec::new());
        };
        if count <= 2 {
            return Err(refusal);
        }
        let mut heads: Vec<_> =
            heads.into_iter().map(|head| (head, true)).chain([(stuck, whole)]).collect();
        heads.sort_unstable_by_key(|(head, _)| head.part);
        let store = self.engine.scratch().store(0)?;
        let spooled = heads
            .into_iter()
            .map(|(head, whole)| self.put_aside(*head, whole, Spool::new(store.clone())));
        spooled.chain(parts.map(|(_, part)| Ok(part))).collect()
    }

    fn open(&self, part: MergeInput) -> Result<Records<'a>> {
        match part {
            MergeInput::File(file) => self.files.reader(file),
            MergeInput::Spooled(stored, name, line) => {
                let mut records = self.files.reader_of(stored.reader(), name);
                records.reader.line = line;
                Ok(records)
            }
        }
    }

    /// Spools a head's record, which may not be `whole`, and the rest of its file.
    fn put_aside(
        &self,
        MergeHead { line, reader: Records { mut reader, .. }, .. }: MergeHead,
        whole: bool,
        mut spool: Spool,
    ) -> Result<MergeInput> {
        spool.write_all(&line.record)?;
        spool.write_all(if whole { self.files.framing.terminator() } else { &[] })?;
        io::copy(&mut reader, &mut spool)
            .map_err(|error| Error::io("read", &reader.name, error))?;
        Ok(MergeInput::Spooled(spool.finish()?, reader.name, reader.line - u64::from(whole)))
    }
}

/// The heap's greatest is the lowest record, from the earliest file.
impl Ord for MergeHead<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.line.compare(&self.line).then(other.part.cmp(&self.part))
    }
}

impl PartialOrd for MergeHead<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for MergeHead<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.part == other.part
    }
}

impl Eq for MergeHead<'_> {}

/// Writes the merged records.
struct Printer<'a, W> {
    out: W,
    style: Style,
    counter: Counter<'a>,
    /// The lines that the limit still allows.
    left: u64,
    /// The first of `count` equal records, which is not written yet.
    group: Line<'a>,
    count: u64,
}

impl<'a, W: Write> Printer<'a, W> {
    #[inline]
    fn take(&mut self, line: &mut Line<'a>) -> Result<bool> {
        self.counter.record()?;
        let grouped = self.style.duplicates != Duplicates::Keep;
        if !(grouped && self.count > 0 && self.group.compare(line).is_eq()) {
            self.end_group()?;
            mem::swap(&mut self.group, line);
        }
        self.count += 1;
        Ok(self.left > 0)
    }

    #[inline]
    fn end_group(&mut self) -> io::Result<()> {
        let count = mem::take(&mut self.count);
        if count == 0 || self.left == 0 {
            return Ok(());
        }
        self.left -= 1;
        self.style.write(count, &mut self.out, |out| out.write_all(&self.group.record))
    }
}
