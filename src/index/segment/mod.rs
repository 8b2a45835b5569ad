//! Reading one immutable segment through a memory map. Its documents are numbered from 0.
//!
//! Changed bytes are caught by the page checksums. Bytes forged together with their checksums can
//! give a wrong answer, which `verify` notices, but no panic, hang or large allocation.

mod block;
mod column;
mod dictionary;
mod documents;
mod field;
mod grams;
mod line_runs;
mod pages;
mod parts;
mod positions;
mod postings;
mod probe;
mod reader;
mod skip;
mod sorted;
mod stored;
mod verify;

pub(crate) use super::format::deletions::Deletions;
pub(crate) use block::END;
pub(crate) use column::Column;
pub(crate) use dictionary::{Term, Terms};
pub use documents::Document;
pub(crate) use documents::Documents;
pub(crate) use field::FieldReader;
pub(crate) use line_runs::LineNumbers;
pub(crate) use pages::{MappedFile, damaged};
pub(crate) use parts::StoredPart;
pub(crate) use positions::{GapBuffer, Occurrences, Positions};
pub(crate) use postings::Postings;
pub(crate) use reader::{Segment, lacks_detail};
pub(crate) use stored::{StoredBytes, TextBlock};
