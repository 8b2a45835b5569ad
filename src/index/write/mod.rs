//! Writing a segment, in two halves that each hold a fixed amount of memory, and the file around it.
//!
//! Reducers, in parallel, turn ranges of keys into *fragments* with a [`FragmentWriter`]. That is
//! where postings are compressed. A fragment holds no absolute offset, so the ranges may be cut
//! anywhere between terms. The [`SegmentWriter`] reads the fragments in order and makes the segment:
//! it copies the lists, forms the blocks of terms and ids, and checksums the pages. The
//! [`FileWriter`] puts segments and their deletions between a header and a footer.

mod columns;
mod file;
mod fragment;
mod frame;
mod grams;
mod line_runs;
mod list;
mod pages;
mod segment;
mod tables;
mod text;

pub(crate) use file::FileWriter;
pub(crate) use fragment::FragmentWriter;
pub(crate) use segment::{SEGMENT_WRITER_MEMORY, SegmentWriter};
pub(crate) use tables::too_many_documents;
pub(crate) use text::TextPacker;
