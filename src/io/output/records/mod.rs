//! Whole records on their way out.
//!
//! A mapper turns a record into bytes that can cross a shuffle, and a reducer writes those to one
//! stream, both through a `RecordEncoder`. A `RecordFile` makes a file of such a stream, with the
//! header or the footer that the `Layout` asks for.

mod encoder;
mod file;
mod json;
mod layout;
mod parquet_row;
mod table;

pub use encoder::RecordEncoder;
pub(crate) use encoder::WARC_ENDING;
pub(crate) use file::RecordFile;
pub(crate) use json::JsonRules;
pub(crate) use layout::{OutputLayout, default_suffix, output_format};
pub(crate) use table::{TableWriter, needs_quotes_in_tsv};
