//! The records at the top of a file that are not sorted.

use std::io::Write;

use crate::disk::Stored;
use crate::io::{BYTE_ORDER_MARK, Framing, Reader, csv};
use crate::{Error, Reservation, Result};

/// Which records make a header.
#[derive(Clone, Debug)]
pub(in crate::jobs::sort) struct HeaderRule {
    /// Comments: the records that start with these bytes.
    pub prefix: Option<Vec<u8>>,
    /// Whether the first record after any comments has the columns' names.
    pub names: bool,
}

/// The first file's header.
pub(in crate::jobs::sort) struct SortHeader {
    pub rule: HeaderRule,
    pub framing: Framing,
    /// Whether a byte-order mark came before it.
    marked: bool,
    /// The records, each with its terminator.
    text: Vec<u8>,
    /// Where in `text` the comments end.
    comments_end: usize,
    /// The comments from further down, which are written after those.
    pub later_comments: Option<Stored>,
    /// The name of the file.
    source: String,
}

impl SortHeader {
    pub fn new(rule: HeaderRule, framing: Framing) -> Self {
        let (text, source) = Default::default();
        Self { rule, framing, marked: false, text, comments_end: 0, later_comments: None, source }
    }

    /// Whether the top of a file needs a look. A plain sort, like GNU's, takes every byte as data.
    pub fn is_sought(&self) -> bool {
        self.rule.names || self.rule.prefix.is_some() || matches!(self.framing, Framing::Csv { .. })
    }

    /// Writes what comes first in the output.
    pub fn write(&self, out: &mut (impl Write + ?Sized)) -> Result<()> {
        out.write_all(if self.marked { BYTE_ORDER_MARK } else { &[] })?;
        out.write_all(&self.text[..self.comments_end])?;
        self.later_comments.iter().try_for_each(|comments| comments.copy_to(out))?;
        Ok(out.write_all(&self.text[self.comments_end..])?)
    }

    /// The most that [`skip`](Self::skip) holds: a record that may differ only in its ending.
    pub fn skip_memory(&self) -> usize {
        2 * (self.records().map(<[u8]>::len).max().unwrap_or(0) + 1)
    }

    /// Takes the header off the top of `reader`.
    pub fn read(&mut self, reader: &mut Reader, memory: &mut Reservation) -> Result<()> {
        self.source.clone_from(&reader.name);
        self.marked = self.skip_mark(reader)?;
        let mut admit = |more| memory.resize(memory.bytes() + more);
        let mut has_names = false;
        while self.continues(reader, &mut has_names)? {
            reader.read_record(&mut self.text, &mut admit)?;
            self.text.reserve_exact(1);
            self.text.extend_from_slice(self.framing.terminator());
            self.comments_end = if has_names { self.comments_end } else { self.text.len() };
        }
        if let Framing::Csv { separator, .. } = self.framing
            && self.records().last().is_some_and(|last| csv::ends_in_quotes(last, separator))
        {
            let why = "a quote in the header is never closed; close it, or sort without --csv";
            return Err(Error::input(format_args!("{}:1", self.source), why));
        }
        self.text.shrink_to_fit();
        Ok(())
    }

    /// Passes the header of another file, which must say the same if it has one.
    pub fn skip(&self, reader: &mut Reader) -> Result<()> {
        if !self.is_sought() {
            return Ok(());
        }
        self.skip_mark(reader)?;
        let (mut expected, mut record) = (self.records(), Vec::new());
        let (name, mut room) = (reader.name.clone(), self.skip_memory());
        let differs = |line| {
            let why = format!("the header differs from the one in {}", self.source);
            Error::input(format_args!("{name}:{line}"), why)
                .hint("give all the files the same header")
        };
        let mut has_names = false;
        while self.continues(reader, &mut has_names)? {
            let line = reader.line;
            record.clear();
            reader.read_record(&mut record, |more| {
                room = room.checked_sub(more).ok_or_else(|| differs(line))?;
                Ok(())
            })?;
            if expected.next().map(without_cr) != Some(without_cr(&record)) {
                return Err(differs(line));
            }
        }
        if reader.line > 1 && expected.next().is_some() {
            Err(differs(reader.line))
        } else {
            Ok(())
        }
    }

    /// The names in a CSV header's last record.
    pub fn columns(&self) -> Option<impl Iterator<Item = Vec<u8>> + Clone> {
        let Framing::Csv { separator, .. } = self.framing else { return None };
        Some(csv::cells(without_cr(self.records().last()?), separator).map(|field| {
            let mut name = Vec::new();
            csv::unquote(field, &mut name);
            name
        }))
    }

    /// The comments at the top.
    pub fn comments(&self) -> impl Iterator<Item = &[u8]> {
        self.framing.split(&self.text[..self.comments_end]).map(|record| self.framing.strip(record))
    }

    /// The record with the columns' names.
    pub fn names(&self) -> Option<&[u8]> {
        Some(&self.text[self.comments_end..])
            .filter(|it| !it.is_empty())
            .map(|it| self.framing.strip(it))
    }

    fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.comments().chain(self.names())
    }

    /// Whether the next record of `reader` belongs to its header, which ends once it `has_names`.
    fn continues(&self, reader: &mut Reader, has_names: &mut bool) -> Result<bool> {
        if *has_names || reader.peek(1)?.is_empty() {
            return Ok(false);
        }
        let prefix = self.rule.prefix.as_deref();
        let top = reader.peek(prefix.map_or(0, <[u8]>::len))?;
        let is_comment = prefix.is_some_and(|prefix| top.starts_with(prefix));
        *has_names = !is_comment && self.rule.names;
        Ok(is_comment || *has_names)
    }

    /// Passes a byte-order mark, and refuses text whose records would not be found.
    fn skip_mark(&self, reader: &mut Reader) -> Result<bool> {
        if self.framing.terminator().is_empty() {
            return Ok(false);
        }
        let top = reader.peek(4 << 10)?;
        let marked = top.starts_with(BYTE_ORDER_MARK);
        let why = if matches!(top, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            "it is UTF-16; convert it with iconv -f UTF-16 -t UTF-8"
        } else if self.framing == Framing::LINES
            && !top.contains(&b'\n')
            && without_cr(top).contains(&b'\r')
        {
            "its lines end in CR alone; convert it with tr '\\r' '\\n'"
        } else {
            reader.skip(if marked { BYTE_ORDER_MARK.len() } else { 0 });
            return Ok(marked);
        };
        Err(Error::input(&reader.name, why))
    }
}

#[inline]
pub(super) fn without_cr(record: &[u8]) -> &[u8] {
    record.strip_suffix(b"\r").unwrap_or(record)
}
