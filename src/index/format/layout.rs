//! The file as a whole: header, sections, page checksums and footer.

use byteorder::{ByteOrder, LE};

use super::bytes::Bytes;
use crate::index::{Detail, Info};

/// The format version that this code writes and reads. A new analyzer or [`Detail`] raises it too.
pub(crate) const VERSION: u32 = 1;
pub(crate) const MAGIC: &[u8; 8] = b"\x89XSMRIDX";
pub(crate) const HEADER_BYTES: usize = 16;
/// Each page of this size, up to the checksums themselves, has a CRC-32.
pub(crate) const PAGE: usize = 4096;
/// The room for the analyzer's name.
const NAME_BYTES: usize = 16;
pub(crate) const FOOTER_BYTES: usize = 8 * SECTIONS + 32 + NAME_BYTES + 3 + 2 + 4;

/// The parts of the file, in order and without gaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Section {
    Header,
    Text,
    Postings,
    Groups,
    Dictionary,
    DictionaryIndex,
    Documents,
    DocumentsIndex,
    Norms,
    SortedIds,
    TextIndex,
    Checksums,
    Footer,
}

pub(crate) const SECTIONS: usize = Section::Footer as usize + 1;
pub(crate) const SECTION_NAMES: [&str; SECTIONS] = [
    "header",
    "text",
    "postings",
    "groups",
    "dictionary",
    "dictionary_index",
    "documents",
    "documents_index",
    "norms",
    "sorted_ids",
    "text_index",
    "checksums",
    "footer",
];

/// The header has a checksum of its own, so that damage is never taken for another version.
pub(crate) fn header(version: u32) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    header[..8].copy_from_slice(MAGIC);
    LE::write_u32(&mut header[8..], version);
    let checksum = crc32fast::hash(&header[..12]);
    LE::write_u32(&mut header[12..], checksum);
    header
}

pub(crate) fn footer(info: &Info) -> Vec<u8> {
    let mut footer = Vec::with_capacity(FOOTER_BYTES);
    for count in info.section_bytes.iter().chain(&[info.terms, info.tokens, info.postings]) {
        footer.extend(count.to_le_bytes());
    }
    footer.extend(info.documents.to_le_bytes());
    footer.extend(info.documents_with_terms.to_le_bytes());
    footer.extend(info.analyzer.name().bytes().chain(std::iter::repeat(0)).take(NAME_BYTES));
    footer.extend(<[u8; 3]>::from(info.unicode_version));
    footer.extend([info.detail as u8, info.stored.into()]);
    footer.extend(crc32fast::hash(&footer).to_le_bytes());
    footer
}

pub(crate) fn read_footer(footer: &[u8; FOOTER_BYTES]) -> Option<Info> {
    let (fields, checksum) = footer.split_last_chunk()?;
    if crc32fast::hash(fields) != u32::from_le_bytes(*checksum) {
        return None;
    }
    let mut fields = Bytes(fields);
    let mut section_bytes = [0; SECTIONS];
    LE::read_u64_into(fields.take(8 * SECTIONS)?, &mut section_bytes);
    Some(Info {
        format_version: VERSION,
        bytes: section_bytes.iter().try_fold(0u64, |sum, &bytes| sum.checked_add(bytes))?,
        section_bytes,
        terms: fields.u64()?,
        tokens: fields.u64()?,
        postings: fields.u64()?,
        documents: fields.u32()?,
        documents_with_terms: fields.u32()?,
        analyzer: str::from_utf8(fields.take(NAME_BYTES)?)
            .ok()?
            .trim_end_matches('\0')
            .parse()
            .ok()?,
        unicode_version: fields.array::<3>()?.into(),
        detail: *Detail::ALL.get(usize::from(fields.u8()?))?,
        stored: fields.u8()? != 0,
    })
}
