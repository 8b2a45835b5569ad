//! Whole records in and out: `sort --by`, `shuffle`, and the writer that they share.

mod convert;
mod dedup;
mod edits;
mod formats;
mod join;
mod overlap;
mod parquet_files;
mod parquet_pages;
mod parquet_schemas;
mod repeats;
mod shuffle;
mod sort_by;
mod support;
