//! Parquet, in and out, in memory that is known before the work starts.
//!
//! A file is *row groups*; a row group is a *column chunk* for each leaf of the schema; a chunk is
//! compressed *pages* of encoded levels and values. A few bytes of a page can stand for gigabytes,
//! and libraries decode at least a whole row, or a page's lengths, at once. So the decoders here
//! give one value at a time, and hold nothing but the page and the chunk's dictionary.
//!
//! | File | Its job |
//! |---|---|
//! | `thrift`, `footer`, `schema` | What a file says about itself |
//! | `implied` | Columns that only a folder's name or pandas' metadata has |
//! | `page`, `decompress`, `snappy`, `encoding`, `column` | From a column chunk to its levels and values |
//! | `read`, `row` | Rows as bytes, which can cross a shuffle |
//! | `field`, `scalar`, `assemble` | From those bytes to a field's value, or to JSON |
//! | `write` | From those bytes to a file with the same schema |

mod assemble;
mod column;
mod decompress;
mod encoding;
mod field;
mod footer;
mod implied;
mod page;
mod read;
mod row;
mod scalar;
mod schema;
mod snappy;
mod thrift;
mod write;

pub(crate) use assemble::Projection;
pub(crate) use field::Field;
pub(crate) use read::{ParquetFile, Rows};
pub(crate) use row::frame;
pub(crate) use schema::Schema;
pub(crate) use write::{Template, Writer};
