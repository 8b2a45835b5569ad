//! The headers of a column chunk's pages.

use super::footer::ColumnChunk;
use super::thrift::Thrift;
use crate::disk::File;
use crate::{Error, Result};

/// A header may hold statistics, which some writers do not shorten.
const LONGEST_HEADER: usize = 1 << 20;

/// What a `PageHeader` says.
pub(super) struct PageInfo {
    pub kind: PageKind,
    /// The number of levels, or of a dictionary's values.
    pub entries: u32,
    pub encoding: u8,
    /// Where the bytes after the header are, how many, and how many once decompressed.
    pub start: u64,
    pub stored_len: usize,
    pub plain_len: usize,
    pub checksum: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PageKind {
    Dictionary,
    /// The levels are compressed with the values, in these encodings.
    Data {
        repetition_encoding: u8,
        definition_encoding: u8,
    },
    /// The levels take this many bytes, and are never compressed.
    DataV2 {
        repetition_len: usize,
        definition_len: usize,
        is_compressed: bool,
    },
    Other,
}

/// A walk over one chunk. It ends by the count of entries, since some writers got the size wrong.
pub(super) struct PageWalk {
    next: u64,
    entries_left: u64,
    file_size: u64,
}

impl PageWalk {
    pub fn new(chunk: ColumnChunk<'_>, file_size: u64) -> Self {
        Self { next: chunk.start, entries_left: chunk.entries, file_size }
    }

    /// The next dictionary, or data page that is not empty.
    pub fn next(&mut self, file: &File) -> Result<Option<PageInfo>> {
        while self.entries_left > 0 {
            let page = self.header(file)?;
            self.next = page.start + page.stored_len as u64;
            if self.next > self.file_size {
                return Err(Error::damaged(file.path(), "it refers to bytes past its end"));
            } else if page.kind == PageKind::Dictionary {
                return Ok(Some(page));
            } else if page.entries > 0 {
                self.entries_left = self.entries_left.saturating_sub(page.entries.into());
                return Ok(Some(page));
            }
        }
        Ok(None)
    }

    fn header(&self, file: &File) -> Result<PageInfo> {
        let malformed = || Error::damaged(file.path(), "a page's header is malformed");
        let most = self.file_size.saturating_sub(self.next).min(LONGEST_HEADER as u64) as usize;
        let mut len = most.min(256);
        loop {
            let mut bytes = vec![0; len];
            file.read_exact_at(&mut bytes, self.next)?;
            let header = Thrift::structure(&bytes);
            match header.raw() {
                Some(raw) => {
                    return parse(header, self.next + raw.len() as u64).ok_or_else(malformed);
                }
                None if len == most => return Err(malformed()),
                None => len = most.min(16 * len),
            }
        }
    }
}

fn parse(header: Thrift<'_>, start: u64) -> Option<PageInfo> {
    let len = |of: Thrift<'_>, id| of.int::<i32>(id)?.try_into().ok();
    let (plain_len, stored_len): (usize, usize) = (len(header, 2)?, len(header, 3)?);
    let (kind, entries, encoding) = match header.int(1)? {
        0 => {
            let data = header.field(5)?;
            let (definition_encoding, repetition_encoding) = (data.int(3)?, data.int(4)?);
            (
                PageKind::Data { repetition_encoding, definition_encoding },
                data.int(1)?,
                data.int(2)?,
            )
        }
        2 => (PageKind::Dictionary, header.field(7)?.int(1)?, header.field(7)?.int(2)?),
        3 => {
            let data = header.field(8)?;
            let (definition_len, repetition_len) = (len(data, 5)?, len(data, 6)?);
            if definition_len + repetition_len > plain_len.min(stored_len) {
                return None;
            }
            let is_compressed = data.flag(7).unwrap_or(true);
            let kind = PageKind::DataV2 { repetition_len, definition_len, is_compressed };
            (kind, data.int(1)?, data.int(4)?)
        }
        _ => (PageKind::Other, 0, 0),
    };
    let checksum = header.int::<i64>(4).map(|crc| crc as u32);
    Some(PageInfo { kind, entries, encoding, start, stored_len, plain_len, checksum })
}
