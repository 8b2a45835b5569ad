//! The inverted index: one file of immutable segments, read through a memory map.
//!
//! [`Index`] looks up terms, walks their postings and positions, and gives back documents' ids,
//! text and records. [`jobs`](crate::jobs) builds and changes one. `docs/index-format.md` describes
//! the bytes.

mod date;
mod export;
mod file;
pub(crate) mod format;
mod info;
mod merge;
mod number;
mod reader;
mod replace;
mod schema;
pub(crate) mod segment;
mod source;
mod terms;
mod text;
mod update;
mod write;
pub(crate) mod written;

#[cfg(any(test, fuzzing))]
pub(crate) mod model;
#[cfg(test)]
mod tests;

pub(crate) use date::date_key;
pub use export::{Export, escape_id, unescape_id};
pub(crate) use file::Loading;
pub(crate) use format::impacts::norm;
pub use format::layout::Statistics;
pub(crate) use format::{MAX_DOCUMENTS, MAX_ID_BYTES};
pub use info::Info;
pub(crate) use merge::Merge;
pub use number::number_key;
pub use reader::Index;
pub(crate) use replace::check_replaceable;
pub(crate) use schema::MAX_FIELDS;
pub use schema::{Detail, Field, FieldKind, Schema};
pub use segment::Document;
pub(crate) use source::{Extent, SourceFile};
pub(crate) use terms::MergedTerms;
pub use terms::{Postings, Term, Terms};
pub use text::Text;
pub(crate) use update::{Update, lock_replaced};
pub(crate) use write::{
    FileWriter, FragmentWriter, SEGMENT_WRITER_MEMORY, SegmentWriter, TextPacker,
    too_many_documents,
};
