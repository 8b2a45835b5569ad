//! The sizes of blocks, the most that a segment holds, and other constants.

use super::packed::RUN;

/// Postings in a block, the unit of decoding and of score bounds.
pub(crate) const BLOCK: usize = RUN;
/// Blocks in a group, which bounds what the writer of a list holds.
pub(crate) const GROUP: usize = RUN;
/// Terms in a block of the dictionary.
pub(crate) const TERMS_PER_BLOCK: u64 = 32;
/// Documents in a block of ids.
pub(crate) const DOCUMENTS_PER_BLOCK: u32 = 16;
/// The most text that one compressed block holds.
pub(crate) const MAX_TEXT_BLOCK: usize = 32 << 10;
/// The text that is put in one, except in an index with substrings. Each hit that is shown costs a whole block's decoding.
pub(crate) const TEXT_BLOCK: usize = 8 << 10;

/// The most documents in a segment, as in Lucene and CIFF.
pub(crate) const MAX_DOCUMENTS: u32 = i32::MAX as u32;
/// The longest document id, and the longest keyword.
pub(crate) const MAX_ID_BYTES: usize = 64 << 10;

/// Beside a record, a stored text of this byte, which is not UTF-8, stands for its field `text`.
pub(crate) const SEE_TEXT_FIELD: &[u8] = &[0xff];
/// And this one for no text, since an empty one is looked for in the record.
pub(crate) const NO_TEXT: &[u8] = &[0xfe];
