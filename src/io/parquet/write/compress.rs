//! A page's plain bytes on their way through the compressor, a block at a time, so that a large
//! value is never copied whole.

use std::io;

use zstd::stream::raw::{self, CParameter, InBuffer, Operation, OutBuffer};

use crate::codec::varint;
use crate::io::parquet::decompress::ZSTD;
use crate::io::parquet::snappy::HISTORY;
use crate::io::parquet::thrift::ThriftWriter;
use crate::{Error, Result};

/// Snappy compresses this much at a time in any case, so such blocks can be joined.
const BLOCK: usize = HISTORY;

/// Compresses one page after another.
pub(super) struct PageCompressor {
    codec: Codec,
    block: Vec<u8>,
    compressed: Vec<u8>,
}

enum Codec {
    Snappy(Box<snap::raw::Encoder>),
    Zstd(raw::Encoder<'static>),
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
    pub fn memory(codec: u8) -> usize {
        3 * BLOCK + if codec == ZSTD { 768 << 10 } else { 0 }
    }

    pub fn new(codec: u8) -> Result<Self> {
        let codec = if codec == ZSTD {
            let mut encoder = raw::Encoder::new(1)?;
            encoder.set_parameter(CParameter::WindowLog(17))?;
            Codec::Zstd(encoder)
        } else {
            Codec::Snappy(Box::new(snap::raw::Encoder::new()))
        };
        let compressed = vec![0; snap::raw::max_compress_len(BLOCK)];
        Ok(Self { codec, block: Vec::with_capacity(BLOCK), compressed })
    }

    pub fn start<'a>(&'a mut self, out: &'a mut dyn FnMut(&[u8]) -> Result<()>) -> OpenPage<'a> {
        let checksum = crc32fast::Hasher::new();
        OpenPage { compressor: self, out, plain_len: 0, stored_len: 0, checksum, outcome: Ok(()) }
    }
}

impl OpenPage<'_> {
    pub fn write(&mut self, mut bytes: &[u8]) {
        self.plain_len += bytes.len();
        while let Some(fitting) = bytes.split_off(..BLOCK - self.compressor.block.len()) {
            // A whole block is compressed where it lies.
            if fitting.len() < BLOCK {
                self.compressor.block.extend(fitting);
            }
            self.compress((fitting.len() == BLOCK).then_some(fitting), false);
        }
        self.compressor.block.extend(bytes);
    }

    /// Ends a page whose header has this `kind` and, in the field `id`, these `details`.
    pub fn finish(mut self, kind: u8, (id, details): (u8, ThriftWriter)) -> Result<PageHeader> {
        self.compress(None, true);
        self.outcome?;
        // A header's sizes have 31 bits, and compression may add a sixth.
        if self.plain_len > 3 << 29 {
            return Err(Error::invalid("a row's column is too large for a Parquet page"));
        }
        // Snappy has one length in front of all the blocks.
        let (mut preamble, mut checksum) = (Vec::new(), crc32fast::Hasher::new());
        if let Codec::Snappy(_) = self.compressor.codec {
            varint::push(&mut preamble, self.plain_len as u64);
        }
        checksum.update(&preamble);
        checksum.combine(&self.checksum);
        let header = ThriftWriter::default()
            .i32(1, kind)
            .i32(2, self.plain_len as i64)
            .i32(3, (preamble.len() + self.stored_len) as i64)
            .i32(4, checksum.finalize().cast_signed())
            .structure(id, details)
            .finish();
        let plain_len = (header.len() + self.plain_len) as u32;
        Ok(PageHeader { bytes: [header, preamble].concat(), plain_len })
    }

    /// Compresses `whole`, or else the gathered block.
    fn compress(&mut self, whole: Option<&[u8]>, is_last: bool) {
        let PageCompressor { codec, block, compressed } = self.compressor;
        let plain = whole.unwrap_or(block);
        let mut append = |bytes: &[u8]| {
            self.checksum.update(bytes);
            self.stored_len += bytes.len();
            (self.out)(bytes)
        };
        let mut compress = || match codec {
            Codec::Snappy(encoder) => {
                let len = encoder.compress(plain, compressed).map_err(io::Error::from)?;
                let mut elements = &compressed[..len];
                varint::take(&mut elements);
                append(elements)
            }
            Codec::Zstd(encoder) => {
                let (mut input, mut is_ending) = (InBuffer::around(plain), is_last);
                while input.pos() < plain.len() || is_ending {
                    let mut output = OutBuffer::around(&mut compressed[..]);
                    if input.pos() < plain.len() {
                        encoder.run(&mut input, &mut output)?;
                    } else {
                        is_ending = encoder.finish(&mut output, false)? > 0;
                    }
                    append(output.as_slice())?;
                }
                Ok(())
            }
        };
        if self.outcome.is_ok() {
            self.outcome = compress();
        }
        block.clear();
    }
}
