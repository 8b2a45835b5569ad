//! Reading one file's records in order, where no mapper runs: headers, `sort -m`, topics.

use std::io::{self, Read};
use std::ops::Range;

use memchr::memchr2;

use super::framing::{Framer, Framing};
use super::oversized::RecordLengths;
use crate::{Error, Reservation, Result};

const BUFFER: usize = 64 << 10;

/// A stream of records. As a [`Read`] it gives the bytes that are left.
pub(crate) struct Reader<'a> {
    pub name: String,
    /// The line that the next record starts on, from 1.
    pub line: u64,
    /// The bytes before the next record.
    pub offset: u64,
    stream: Box<dyn Read + Send + 'a>,
    framer: Framer,
    largest_record: usize,
    buffer: Box<[u8]>,
    unread: Range<usize>,
    /// A terminal says only once that it has no more.
    drained: bool,
    /// Whether the last line ended at a CR, to which an LF may belong.
    after_cr: bool,
    /// For the decoder behind `stream`, unless the owner has reserved that.
    pub(super) decoder_memory: Option<Reservation>,
}

impl<'a> Reader<'a> {
    pub const MEMORY: usize = BUFFER;

    /// Messages call the stream `name`.
    pub fn new(
        stream: Box<dyn Read + Send + 'a>,
        name: String,
        framing: Framing,
        largest_record: usize,
    ) -> Self {
        Self {
            name,
            line: 1,
            offset: 0,
            stream,
            framer: Framer::new(framing),
            largest_record,
            buffer: Box::default(),
            unread: 0..0,
            drained: false,
            after_cr: false,
            decoder_memory: None,
        }
    }

    pub fn framing(&self) -> Framing {
        self.framer.framing
    }

    /// The bytes that come next: at least `len` of them, unless the stream or the buffer ends first.
    #[inline]
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        while self.unread.len() < len.min(BUFFER) && !self.drained {
            self.refill().map_err(|error| Error::io("read", &self.name, error))?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    /// Passes bytes that [`peek`](Self::peek) has shown.
    pub fn skip(&mut self, len: usize) {
        self.unread.start += len;
        self.offset += len as u64;
    }

    /// Passes the records before `offset`.
    pub fn skip_to(&mut self, offset: u64) -> Result<()> {
        while self.offset < offset && !self.peek(1)?.is_empty() {
            let len = (offset - self.offset).min(self.unread.len() as u64) as usize;
            self.line += self.framing().count_lines(&self.buffer[self.unread.start..][..len]);
            self.skip(len);
        }
        Ok(())
    }

    /// Appends the next record to `record`, without its terminator, and says whether there was one.
    ///
    /// `admit` is asked before `record` takes more memory. If it refuses, what has been appended
    /// and what is left to [`Read`] still make up the rest of the stream.
    #[inline]
    pub fn read_record(
        &mut self,
        record: &mut Vec<u8>,
        mut admit: impl FnMut(usize) -> Result<()>,
    ) -> Result<bool> {
        let start = record.len();
        while !self.peek(1)?.is_empty() {
            let bytes = &self.buffer[self.unread.clone()];
            let end = self.framer.next_end(bytes);
            let piece = end.map_or(bytes, |end| self.framer.framing.strip(&bytes[..end]));
            let needed = record.len() + piece.len();
            if needed - start > self.largest_record {
                return Err(self.too_large(needed - start, end));
            }
            if needed > record.capacity() {
                let capacity = (2 * record.capacity()).min(start + self.largest_record).max(needed);
                admit(capacity - record.capacity())?;
                record.reserve_exact(capacity - record.len());
            }
            record.extend_from_slice(piece);
            self.skip(end.unwrap_or(self.unread.len()));
            if end.is_some() {
                self.count_lines(&record[start..]);
                return Ok(true);
            }
        }
        self.framer.check_end(&self.name)?;
        self.count_lines(&record[start..]);
        Ok(record.len() > start)
    }

    /// Makes `line` the next line of text, without its LF, CRLF or CR, and says whether there was
    /// one. It waits for nothing past the line's end. A line is cut after `longest + 1` bytes, so
    /// that the caller can refuse it.
    pub fn read_line(&mut self, line: &mut Vec<u8>, longest: usize) -> Result<bool> {
        line.clear();
        if std::mem::take(&mut self.after_cr) && self.peek(1)?.starts_with(b"\n") {
            self.skip(1);
        }
        let exists = !self.peek(1)?.is_empty();
        while line.len() <= longest && !self.peek(1)?.is_empty() {
            let bytes = &self.buffer[self.unread.clone()];
            let bytes = &bytes[..bytes.len().min((longest - line.len()).saturating_add(1))];
            let end = memchr2(b'\n', b'\r', bytes);
            line.extend_from_slice(&bytes[..end.unwrap_or(bytes.len())]);
            self.after_cr = end.is_some_and(|end| bytes[end] == b'\r');
            self.skip(end.map_or(bytes.len(), |end| end + 1));
            if end.is_some() {
                break;
            }
        }
        self.line += u64::from(exists);
        Ok(exists)
    }

    /// Whether [`read_line`](Self::read_line) has a whole line to give without reading.
    #[cfg(feature = "jobs")]
    pub fn has_line(&self) -> bool {
        let bytes = &self.buffer[self.unread.clone()];
        let bytes = bytes.strip_prefix(b"\n").filter(|_| self.after_cr).unwrap_or(bytes);
        memchr2(b'\n', b'\r', bytes).is_some()
    }

    #[inline]
    fn count_lines(&mut self, record: &[u8]) {
        self.line += 1;
        if let Framing::Csv { .. } = self.framer.framing {
            self.line += self.framer.framing.count_lines(record);
        }
    }

    /// Refuses a record of which `len` bytes have been seen, and perhaps its `end`.
    #[cold]
    fn too_large(&mut self, len: usize, end: Option<usize>) -> Error {
        let (mut survey, framer) = (RecordLengths::new(), self.framer.clone());
        self.skip(end.unwrap_or(self.unread.len()));
        end.inspect(|_| survey.note(len as u64));
        survey.read(&mut *self, Some(framer), if end.is_some() { 0 } else { len as u64 });
        survey.refusal(format_args!("{}:{}", self.name, self.line))
    }

    fn refill(&mut self) -> io::Result<()> {
        if self.buffer.is_empty() {
            self.buffer = vec![0; BUFFER].into();
        }
        self.buffer.copy_within(self.unread.clone(), 0);
        self.unread = 0..self.unread.len();
        match self.stream.read(&mut self.buffer[self.unread.end..]) {
            Ok(0) => self.drained = true,
            Ok(len) => self.unread.end += len,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

impl Read for Reader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && !self.drained {
            let len = self.stream.read(out)?;
            self.drained = len == 0 && !out.is_empty();
            return Ok(len);
        }
        let len = (&self.buffer[self.unread.clone()]).read(out)?;
        self.skip(len);
        Ok(len)
    }
}
