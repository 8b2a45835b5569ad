//! Format 1: one segment with one nameless field, and a footer of fixed size. Its sections and
//! lists are those of the later formats, so this is all the code that it needs.

use super::MAX_DOCUMENTS;
use super::bytes::Bytes;
use super::layout::{Section, SegmentMeta, Statistics};
use super::manifest::{Manifest, SegmentEntry};
use crate::analysis::Analysis;
use crate::index::schema::{Detail, Schema};

pub(crate) const FOOTER_BYTES: usize = 161;

/// Reads the footer that ends `file`, if it passes its checksum.
pub(crate) fn read_footer(file: &[u8]) -> Option<Manifest> {
    let (fields, checksum) = file.last_chunk::<FOOTER_BYTES>()?.split_last_chunk()?;
    if crc32fast::hash(fields) != u32::from_le_bytes(*checksum) {
        return None;
    }
    let mut bytes = Bytes(fields);
    let mut meta = SegmentMeta::default();
    (0..=10).try_for_each(|tag| meta.set_size(tag, bytes.u64()?))?;
    meta.section_bytes[Section::Checksums as usize] = bytes.u64()?;
    bytes.u64().filter(|&size| size == FOOTER_BYTES as u64)?;

    let (terms, tokens, postings) = (bytes.u64()?, bytes.u64()?, bytes.u64()?);
    let documents = bytes.u32().filter(|&documents| documents <= MAX_DOCUMENTS)?;
    let text =
        Statistics { documents: bytes.u32()?.into(), length: tokens, terms, tokens, postings };
    (meta.documents, meta.fields) = (documents, vec![text]);

    let analyzer = str::from_utf8(bytes.take(16)?).ok()?.trim_end_matches('\0').parse().ok()?;
    let analysis = Analysis { revision: 1, ..Analysis::new(analyzer, false) };
    let unicode_version = bytes.array::<3>()?.into();
    let detail = *Detail::ALL.get(usize::from(bytes.u8()?))?;
    let schema = Schema { unicode_version, ..Schema::nameless(analysis, detail, bytes.u8()? != 0) };
    meta.fields.resize(schema.field_count(), Statistics::default());
    let segments = vec![SegmentEntry { offset: 0, meta, deletions: None }];
    Some(Manifest { schema, next_number: None, segments })
}
