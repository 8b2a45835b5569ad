//! The formats of records: how each is recognised, and how its fields are found.
//!
//! A new format is one file here that defines a [`Spec`], and one line in the table of `registry`.

pub(crate) mod charset;
mod first_row;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod header;
mod html;
mod json;
mod markup;
pub(crate) mod parquet;
mod parser;
mod plain;
mod registry;
mod sgml;
mod shared;
mod spec;
mod table;
mod table_shape;
mod tagged;
mod top_rows;
mod trec;
pub(crate) mod wanted;
mod warc;
mod written;

pub(crate) use first_row::{is_plain_header, is_value};
pub(crate) use json::Objects;
pub(crate) use parser::{ObjectWriter, Parsed, Parser};
pub use registry::Format;
pub(crate) use shared::Header;
pub(crate) use spec::{Head, Reading};
pub(crate) use table_shape::{Further, MAX_COLUMNS, values as cell_texts};
pub(crate) use top_rows::separator_of;
pub(crate) use wanted::{ID_NAMES, Wanted};
pub(crate) use written::Escaping;
