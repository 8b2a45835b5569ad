//! A fragment is a sequence of frames: a kind, a 32-bit length, and that many bytes.

use std::io::{self, Write};

use crate::Error;
use crate::index::format::MAX_ID_BYTES;
use crate::index::schema::MAX_FIELDS;

pub(super) const HEADER_BYTES: usize = 5;
/// A frame is sent once it holds this much.
pub(super) const FULL: usize = 60 << 10;
/// The largest frame of records: one that was nearly full, and then got the longest record.
pub(super) const MAX_RECORD_BYTES: usize = FULL + MAX_ID_BYTES + 16 * (MAX_FIELDS + 2);
/// Marks the first document of a term, in a frame of [`Kind::Values`].
pub(super) const FIRST_OF_TERM: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Bytes of the postings section, cut anywhere.
    Postings,
    /// Bytes of the group table.
    Groups,
    /// One block of stored text.
    Text,
    /// Records: id, length of each text field, and with stored text each part's size and a line number.
    Documents,
    /// Records: a document's number.
    SortedIds,
    /// Records: field, term, dictionary entry.
    Terms,
    /// Records: a document of a keyword's or a number's list, for the field's column.
    Values,
}

pub(super) fn write(kind: Kind, payload: &[u8], out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    if payload.is_empty() {
        return Ok(());
    }
    let [a, b, c, d] = (payload.len() as u32).to_le_bytes();
    out.write_all(&[kind as u8, a, b, c, d])?;
    out.write_all(payload)
}

pub(super) fn read_header([kind, length @ ..]: [u8; HEADER_BYTES]) -> Option<(Kind, usize)> {
    use Kind::*;
    let kind =
        *[Postings, Groups, Text, Documents, SortedIds, Terms, Values].get(usize::from(kind))?;
    let length = u32::from_le_bytes(length) as usize;
    (kind == Postings || length <= MAX_RECORD_BYTES).then_some((kind, length))
}

/// Fragments come through checksummed scratch space, so this is a fault of the job that made them.
#[cold]
pub(super) fn malformed() -> Error {
    Error::invalid("the fragments of the index do not fit together")
}
