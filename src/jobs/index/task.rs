//! What the mappers and reducers of one segment are told.

use std::path::Path;

use crate::index::Schema;

#[derive(Clone, Copy)]
pub(in crate::jobs) struct Task<'a> {
    pub schema: &'a Schema,
    /// The directory that the index is in, from which it knows the way to its files.
    pub home: &'a Path,
    pub purpose: Purpose,
    /// Its number, if it is one of the parts of a new index.
    pub part: Option<usize>,
}

/// Which command a segment is for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::jobs) enum Purpose {
    Build,
    /// Of several documents with one id, only the last will stay.
    Add,
    Sync,
}
