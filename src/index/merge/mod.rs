//! Joining segments into one, without their deleted documents.
//!
//! The work is cut into parts, each of which reads a range of documents, ids or terms from every
//! segment and writes the same fragments that a build's reducers do. So parts run in parallel, and
//! the one [`SegmentWriter`](super::SegmentWriter) makes the result.

mod documents;
mod inputs;
mod lists;
mod parts;

pub(crate) use parts::Merge;
