//! From records to a Parquet file.
//!
//! A `Template` has the output's schema: `unify` makes it from the inputs' own, and `infer` from
//! the values of records that have none. Mappers turn each record into a row of that schema, by
//! `recast` or `shred` unless it is one already.
//!
//! The `Writer` cuts the rows into *batches*, and a batch becomes one page in each column, on a
//! thread of its own. A row group's pages wait until they can be written column by column. Where
//! batches and row groups end depends on the rows alone, so the file's bytes do too.

mod batch;
mod compress;
mod dictionary;
mod infer;
mod metadata;
mod recast;
mod row_group;
mod row_writer;
mod rows;
mod shred;
mod statistics;
mod template;
mod unify;
mod writer;

pub(crate) use infer::Inferred;
pub(crate) use row_writer::RowWriter;
pub(crate) use rows::RowSource;
pub(crate) use template::{RowOrigin, Template, Unifier};
pub(crate) use writer::{ParquetWriter, WriterPlan};
