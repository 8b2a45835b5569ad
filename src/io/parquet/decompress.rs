//! From a page as it is stored to its plain bytes, which never outgrow what its header declares.
//!
//! A large page is decompressed while it is read, so that it is in memory once and not twice.

use std::io::{self, Read};

use byteorder::{BigEndian, ReadBytesExt};

use super::page::{PageInfo, PageKind};
use super::snappy::SnappyDecoder;
use crate::disk::File;
use crate::{Error, Result};

pub(super) const UNCOMPRESSED: u8 = 0;
pub(super) const SNAPPY: u8 = 1;
pub(super) const GZIP: u8 = 2;
pub(super) const BROTLI: u8 = 4;
const LZ4_HADOOP: u8 = 5;
pub(super) const ZSTD: u8 = 6;
const LZ4_RAW: u8 = 7;

/// The most stored bytes that are read in one piece, where there is a choice.
const SMALL: usize = 1 << 20;
const BUFFER: usize = 64 << 10;
/// A decompressor's tables and buffers.
const STATE: usize = 256 << 10;

/// A page on its way from the file to its plain bytes.
pub(super) struct PageReader {
    codec: u8,
    /// How many of the first bytes the codec does not apply to.
    levels: usize,
    stored: StoredPage,
    checksum: Option<u32>,
    snappy: SnappyDecoder,
    /// The plain bytes that are still to come.
    pub left: usize,
}

impl PageReader {
    /// The memory that `page` takes while it is read, beside its plain bytes.
    pub fn memory(file: &File, codec: u8, page: &PageInfo) -> Result<usize> {
        let Self { codec, levels, .. } = Self::new(codec, page);
        let work = match codec {
            UNCOMPRESSED | GZIP | SNAPPY => 0,
            ZSTD if page.stored_len - levels <= SMALL => page.stored_len,
            ZSTD => {
                let mut head = [0; 6];
                file.read_exact_at(&mut head, page.start + levels as u64)?;
                // RFC 8878, 3.1.1.1: a frame of one segment is its own window.
                let base = 1usize << (10 + (head[5] >> 3));
                let window = base + base / 8 * usize::from(head[5] & 7);
                SMALL + page.plain_len.min(if head[4] & 0x20 == 0 { window } else { usize::MAX })
            }
            BROTLI => STATE + (2 * page.plain_len).min(16 << 20),
            LZ4_HADOOP | LZ4_RAW => page.stored_len,
            _ => {
                let name = if codec == 3 { "LZO".into() } else { format!("codec {codec}") };
                let why = format!("its pages are compressed with {name}, which is not supported");
                return Err(Error::input(file.path().display(), why));
            }
        };
        Ok(STATE + work)
    }

    pub fn new(codec: u8, page: &PageInfo) -> Self {
        let (codec, levels) = match page.kind {
            PageKind::DataV2 { is_compressed: false, .. } => (UNCOMPRESSED, 0),
            PageKind::DataV2 { repetition_len, definition_len, .. } => {
                (codec, repetition_len + definition_len)
            }
            _ => (codec, 0),
        };
        let hasher = page.checksum.map(|_| crc32fast::Hasher::new());
        let stored = StoredPage { at: page.start, left: page.stored_len, hasher };
        let snappy = SnappyDecoder::new(page.stored_len);
        Self { codec, levels, stored, checksum: page.checksum, snappy, left: page.plain_len }
    }

    /// Fills `plain[start..]` with the next bytes, and checks any checksum after the last. Only a
    /// page that is Snappy or not compressed can be read in more than one piece.
    pub fn read(&mut self, file: &File, plain: &mut [u8], start: usize) -> Result<()> {
        self.left -= plain.len() - start;
        let done = self.decompress(file, plain, start);
        if (self.left == 0 || done.is_err()) && self.checksum.is_some() {
            io::copy(&mut StoredReader(file, &mut self.stored), &mut io::sink())?;
            if self.stored.hasher.take().map(crc32fast::Hasher::finalize) != self.checksum {
                return Err(Error::damaged(file.path(), "a page fails its checksum"));
            }
        }
        done.map_err(|error| {
            error.downcast().unwrap_or_else(|error| {
                Error::damaged(file.path(), format_args!("a page does not decompress ({error})"))
            })
        })
    }

    fn decompress(&mut self, file: &File, plain: &mut [u8], start: usize) -> io::Result<()> {
        let (levels, stored_len) = (std::mem::take(&mut self.levels), self.stored.left);
        let mut stored = StoredReader(file, &mut self.stored);
        let short = || io::Error::other("its size is not its header's");
        let (levels, plain) = plain.split_at_mut_checked(levels).ok_or_else(short)?;
        stored.read_exact(levels)?;
        let whole = |mut stored: StoredReader<'_>| {
            let mut bytes = vec![0; stored.1.left];
            stored.read_exact(&mut bytes).map(|()| bytes)
        };
        let len = match self.codec {
            // Some writers store no bytes at all for no values.
            _ if plain.is_empty() => 0,
            UNCOMPRESSED => return stored.read_exact(&mut plain[start..]),
            SNAPPY => return self.snappy.decode(&mut stored, plain, start, self.left == 0),
            GZIP => fill(flate2::read::MultiGzDecoder::new(stored), plain)?,
            BROTLI => fill(brotli_decompressor::Decompressor::new(stored, BUFFER), plain)?,
            ZSTD if stored_len - levels.len() <= SMALL => {
                zstd::bulk::decompress_to_buffer(&whole(stored)?, plain)?
            }
            ZSTD => fill(zstd::Decoder::new(stored)?, plain)?,
            codec => {
                let stored = whole(stored)?;
                // Under Hadoop's number, some writers put a bare block.
                match (codec == LZ4_HADOOP).then(|| hadoop_lz4(&stored, plain)).flatten() {
                    Some(len) => len,
                    None => lz4_flex::decompress_into(&stored, plain).map_err(io::Error::other)?,
                }
            }
        };
        (len == plain.len()).then_some(()).ok_or_else(short)
    }
}

/// Gives `buffer` `len` bytes of any value, without ever holding two allocations.
pub(super) fn resize(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if len > buffer.capacity() {
        *buffer = Vec::new();
        *buffer = vec![0; len];
        if len >= BUFFER {
            crate::platform::populate(buffer);
        }
    }
    buffer.resize(len, 0);
    buffer
}

/// Fills `plain`, and returns its length, or more if the reader has more.
fn fill(mut reader: impl Read, plain: &mut [u8]) -> io::Result<usize> {
    reader.read_exact(plain)?;
    Ok(plain.len() + reader.read(&mut [0])?)
}

/// LZ4 blocks, each after its plain and stored lengths.
fn hadoop_lz4(mut stored: &[u8], plain: &mut [u8]) -> Option<usize> {
    let mut end = 0;
    while !stored.is_empty() {
        let mut len = || stored.read_u32::<BigEndian>().ok().map(|len| len as usize);
        let (plain_len, stored_len) = (len()?, len()?);
        let (block, room) = (stored.split_off(..stored_len)?, plain.get_mut(end..end + plain_len)?);
        end += lz4_flex::decompress_into(block, room).ok().filter(|&len| len == plain_len)?;
    }
    Some(end)
}

/// The bytes of a page that are still to be read from the file.
struct StoredPage {
    at: u64,
    left: usize,
    hasher: Option<crc32fast::Hasher>,
}

struct StoredReader<'a>(&'a File, &'a mut StoredPage);

impl Read for StoredReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(file, page) = self;
        let len = buffer.len().min(page.left);
        file.read_exact_at(&mut buffer[..len], page.at)?;
        page.hasher.iter_mut().for_each(|hasher| hasher.update(&buffer[..len]));
        (page.at, page.left) = (page.at + len as u64, page.left - len);
        Ok(len)
    }
}
