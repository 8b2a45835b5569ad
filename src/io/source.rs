//! Reading the splits of files of records into chunks.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use super::bytes_read::BytesRead;
use super::chunk::{Chunk, Source};
use super::cut::{self, Place, StreamCutter};
use super::entry::{Entry, Unit};
use super::files::Files;
use super::framing::{Framer, Framing};
use super::numbering::Counted;
use super::oversized::{MEASURED, RecordLengths};
use super::reader::Reader;
use crate::disk::{Spool, Stored};
use crate::{Error, Result};

/// Where a chunk of a file lies.
pub struct Origin {
    pub(crate) entry: Arc<Entry>,
    pub(crate) place: Place,
    /// The number of the first record, if the layout numbers them.
    pub(crate) number: u64,
    /// Whether it is the file's first chunk.
    pub(crate) is_first: bool,
    /// A record that was too large for the chunk.
    pub(crate) oversized: Option<Place>,
    /// That record, if it is a stream's and is to be read in pieces.
    spooled: Option<Stored>,
}

type Opened<'a> = Box<dyn Source<Origin> + 'a>;

impl Files {
    /// Opens a split of a file of records.
    pub fn source(&self, split: u64) -> Result<Opened<'_>> {
        let (mut entries, range) = self.split(split)?;
        self.source_of(entries.swap_remove(0), range, |_, _| Ok(()))
    }

    /// Opens a split that [`split`](Self::split) has described. If it is a stream, `prepare` may
    /// take something off its top first.
    pub fn source_of(
        &self,
        entry: Entry,
        range: Option<Range<u64>>,
        prepare: impl FnOnce(&Entry, &mut Reader) -> Result<()>,
    ) -> Result<Opened<'_>> {
        let entry = Arc::new(entry);
        if let Some(range) = range {
            let mut unread = Some((entry, range));
            return Ok(Box::new(move |chunk: &mut Chunk<'_>| {
                unread.take().map(|(entry, range)| self.read_range(entry, range, chunk)).transpose()
            }));
        }
        let progress = BytesRead::default();
        let mut reader = self.reader(&entry, progress.clone())?;
        prepare(&entry, &mut reader)?;
        let stream = Some(StreamCutter::new(reader, self.rules.step));
        Ok(Box::new(Streamed { files: self, entry, stream, progress, number: 0, is_first: true }))
    }

    /// Whether a record of `entry` that is too large for a chunk is read in pieces.
    pub fn takes_long(&self, entry: &Entry) -> bool {
        self.rules.long_lines && entry.layout.is_plain_text
    }

    fn read_range(
        &self,
        entry: Arc<Entry>,
        range: Range<u64>,
        chunk: &mut Chunk<'_>,
    ) -> Result<Origin> {
        chunk.advance(range.end - range.start);
        let body = entry.seekable_body().unwrap_or_default();
        let is_first = range.start == entry.layout.body;
        let (mut place, oversized) = entry.checked(|| {
            let file = self.disk.open(&entry.path)?;
            let (stretch, len) = (range.clone(), body.end);
            let cut = if let Some(Framing::Lines { terminator }) = entry.framing() {
                cut::by_offset(&file, body, range, terminator, self.rules.step, chunk)?
            } else {
                file.read_exact_at(chunk.grow((range.end - range.start) as usize)?, range.start)?;
                (Place { offset: range.start, line: None }, None)
            };
            if !self.stay_cached() {
                file.drop_behind(stretch, len);
            }
            Ok(cut)
        })?;
        let before = |counted| {
            let (name, before) =
                (entry.path.as_os_str().as_encoded_bytes(), entry.layout.body..place.offset);
            self.numbering.first(name, counted, before, chunk, |range| self.range(&entry, range))
        };
        let mut number = 0;
        match entry.framing().filter(|_| !chunk.is_empty()) {
            Some(framing) if entry.layout.numbered => number = before(Counted::Records(framing))?,
            Some(framing) if entry.layout.is_plain_text && self.rules.line_numbers => {
                place.line = Some(1 + before(Counted::Lines(framing))?);
            }
            _ => {}
        }
        let origin = Origin { entry, place, number, is_first, oversized, spooled: None };
        match oversized {
            Some(place) if !self.rules.skip_oversized && !self.takes_long(&origin.entry) => {
                let line = origin.entry.line_at(&self.disk, place.offset);
                Err(self.refuse(self.oversized(&origin)?, &origin.entry, line))
            }
            _ => Ok(origin),
        }
    }

    /// Reads from the start of the record that was too large for the chunk at `origin`.
    pub fn oversized(&self, origin: &Origin) -> Result<Box<dyn Read + Send>> {
        if let Some(stored) = &origin.spooled {
            return Ok(Box::new(stored.reader()));
        }
        let offset = origin.oversized.unwrap_or_default().offset;
        Ok(Box::new(self.range(&origin.entry, offset..origin.entry.size().unwrap_or(0))?))
    }

    /// Refuses the first record of `text`, which is on this `line` of `entry`.
    pub fn refuse(&self, text: impl Read, entry: &Entry, line: Option<u64>) -> Error {
        let mut survey = RecordLengths::new();
        survey.read(text, entry.framing().map(Framer::new), 0);
        self.refusal(survey, entry, line)
    }

    /// Refuses the record that `survey` starts with, after a look at all the files for a larger one.
    pub(super) fn refusal(
        &self,
        mut survey: RecordLengths,
        entry: &Entry,
        line: Option<u64>,
    ) -> Error {
        let _ = self.for_each(|other| {
            // The refused stream's decoder is gone by now, so there is room for one like it.
            let is_readable = other.size().is_some() && other.memory <= entry.memory.max(1 << 18);
            match (other.layout.unit, other.plain_size()) {
                _ if self.takes_long(other) => {}
                (Unit::File, Some(size)) => survey.note(size),
                (Unit::File | Unit::Framed(_), _) if is_readable && !survey.is_spent() => {
                    let reader = self.reader(&Arc::new(other.clone()), BytesRead::default())?;
                    survey.read(reader, other.framing().map(Framer::new), 0);
                }
                _ => {}
            }
            Ok(())
        });
        match line {
            Some(line) => survey.refusal(format_args!("{}:{line}", entry.shown())),
            None => survey.refusal(entry.shown()),
        }
    }
}

/// A file that is read in order.
struct Streamed<'a> {
    files: &'a Files,
    entry: Arc<Entry>,
    /// `None` once it has failed.
    stream: Option<StreamCutter<'static>>,
    progress: BytesRead,
    number: u64,
    is_first: bool,
}

impl Source<Origin> for Streamed<'_> {
    fn read(&mut self, chunk: &mut Chunk<'_>) -> Result<Option<Origin>> {
        let Some(mut stream) = self.stream.take() else { return Ok(None) };
        let (files, entry) = (self.files, &self.entry);
        let (start, is_long) = (stream.place(), files.takes_long(entry));
        let refuses = !is_long && !files.rules.skip_oversized;
        let mut overflow =
            Overflow { files, keeps: is_long, spool: None, len: 0, last: None, refuses };
        let cut = stream.read(chunk, &mut overflow);
        chunk.advance(self.progress.take());
        if refuses && overflow.len > 0 {
            let mut survey = RecordLengths::new();
            survey.note(
                overflow.len
                    - u64::from(overflow.last.as_slice() == stream.framer.framing.terminator()),
            );
            if cut.is_ok() {
                survey.read(stream.reader, Some(stream.framer), stream.carry.len() as u64);
            } else {
                drop(stream);
            }
            return Err(files.refusal(survey, entry, start.line));
        }
        let Some((place, oversized)) = cut? else {
            return stream.framer.check_end(entry.shown()).map(|()| None);
        };
        let number = self.number + u64::from(oversized.is_some());
        if let Some(framing) = entry.framing().filter(|_| entry.layout.numbered) {
            self.number = number + Counted::Records(framing).within(chunk);
        }
        let spooled = overflow.spool.map(Spool::finish).transpose()?;
        let (entry, is_first) = (entry.clone(), std::mem::take(&mut self.is_first));
        self.stream = Some(stream);
        Ok(Some(Origin { entry, place, number, is_first, oversized, spooled }))
    }
}

/// Takes the bytes of a stream's record that is too large for a chunk.
struct Overflow<'a> {
    files: &'a Files,
    keeps: bool,
    spool: Option<Spool>,
    len: u64,
    last: Option<u8>,
    /// Whether the record will be refused, and so is only being measured.
    refuses: bool,
}

impl Write for Overflow<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.len += bytes.len() as u64;
        self.last = bytes.last().copied().or(self.last);
        if self.refuses && self.len > MEASURED {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if self.keeps && self.spool.is_none() {
            self.spool = Some(Spool::small(self.files.scratch.store(0)?));
        }
        self.spool.as_mut().map_or(Ok(()), |spool| spool.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
