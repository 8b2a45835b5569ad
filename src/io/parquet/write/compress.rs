//! A page's plain bytes on their way through zstd, a piece at a time, so that a large value is never
//! copied whole.

use zstd::stream::raw::{self, CParameter, InBuffer, Operation, OutBuffer};

use crate::io::parquet::thrift::ThriftWriter;
use crate::{Error, Result};

const BUFFER: usize = 32 << 10;

/// Compresses one page after another.
pub(super) struct PageCompressor {
    encoder: raw::Encoder<'static>,
    compressed: Vec<u8>,
    /// Whether every page gets the full search for repeats.
    is_dense: bool,
}

/// A page that is being compressed into `out`. Its first error waits for [`finish`](Self::finish).
pub(super) struct OpenPage<'a> {
    compressor: &'a mut PageCompressor,
    out: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    plain_len: usize,
    stored_len: usize,
    checksum: crc32fast::Hasher,
    outcome: Result<()>,
}

/// What goes before a page's compressed bytes.
pub(super) struct PageHeader {
    pub bytes: Vec<u8>,
    /// The length of the header and the page, if that were not compressed.
    pub plain_len: u32,
}

impl PageCompressor {
    pub const MEMORY: usize = BUFFER + (768 << 10);

    pub fn new(is_dense: bool) -> Result<Self> {
        let mut encoder = raw::Encoder::new(1)?;
        encoder.set_parameter(CParameter::WindowLog(17))?;
        Ok(Self { encoder, compressed: vec![0; BUFFER], is_dense })
    }

    /// Starts a page, which `has_short_repeats` if it holds plain numbers.
    ///
    /// Other pages look only for long repeats, in the smallest table, and leave the rest to Huffman
    /// codes. Text then takes no more room than under Snappy, in a quarter to two thirds of the time.
    pub fn start<'a>(
        &'a mut self,
        has_short_repeats: bool,
        out: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> OpenPage<'a> {
        // Zero stands for the level's own setting.
        let (table, shortest) = if self.is_dense || has_short_repeats { (0, 0) } else { (6, 7) };
        let outcome = [CParameter::HashLog(table), CParameter::MinMatch(shortest)]
            .into_iter()
            .try_for_each(|parameter| Ok(self.encoder.set_parameter(parameter)?));
        let checksum = crc32fast::Hasher::new();
        OpenPage { compressor: self, out, plain_len: 0, stored_len: 0, checksum, outcome }
    }
}

impl OpenPage<'_> {
    pub fn write(&mut self, bytes: &[u8]) {
        self.plain_len += bytes.len();
        let mut input = InBuffer::around(bytes);
        while input.pos() < bytes.len() && self.outcome.is_ok() {
            self.outcome = self.step(Some(&mut input)).map(drop);
        }
    }

    /// Ends a page whose header has this `kind` and, in the field `id`, these `details`.
    pub fn finish(mut self, kind: u8, (id, details): (u8, ThriftWriter)) -> Result<PageHeader> {
        std::mem::replace(&mut self.outcome, Ok(()))?;
        while self.step(None)? > 0 {}
        // A header's sizes have 31 bits, and compression may add a little.
        if self.plain_len > 3 << 29 {
            return Err(Error::invalid("a row's column is too large for a Parquet page"));
        }
        let bytes = ThriftWriter::default()
            .i32(1, kind)
            .i32(2, self.plain_len as i64)
            .i32(3, self.stored_len as i64)
            .i32(4, self.checksum.finalize().cast_signed())
            .structure(id, details)
            .finish();
        Ok(PageHeader { plain_len: (bytes.len() + self.plain_len) as u32, bytes })
    }

    /// Compresses some of `input`. Without any, it ends the frame, and returns how many bytes still wait.
    fn step(&mut self, input: Option<&mut InBuffer<'_>>) -> Result<usize> {
        let PageCompressor { encoder, compressed, .. } = self.compressor;
        let mut output = OutBuffer::around(&mut compressed[..]);
        let waiting = match input {
            Some(input) => encoder.run(input, &mut output)?,
            None => encoder.finish(&mut output, false)?,
        };
        if let bytes @ [_, ..] = output.as_slice() {
            self.checksum.update(bytes);
            self.stored_len += bytes.len();
            (self.out)(bytes)?;
        }
        Ok(waiting)
    }
}
