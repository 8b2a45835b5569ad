//! Parquet, in and out, in memory that is known before the work starts.
//!
//! A file is *row groups*; a row group is a *column chunk* for each leaf of the schema; a chunk is
//! compressed *pages* of encoded levels and values. A few bytes of a page can stand for gigabytes,
//! and libraries decode at least a whole row, or a page's lengths, at once. So the decoders here
//! give runs of a bounded length, and hold nothing else but the page and the chunk's dictionary.
//!
//! | File | Its job |
//! |---|---|
//! | `thrift`, `footer`, `schema`, `types` | What a file says about itself |
//! | `flatbuffer`, `arrow` | What the writer's Arrow schema adds to that |
//! | `implied` | Columns that only a folder's name or pandas' metadata has |
//! | `page`, `decompress`, `snappy`, `encoding`, `column` | From a column chunk to its levels and values |
//! | `order`, `prefilter` | Which row groups and rows need not be read |
//! | `read`, `stretch`, `row` | Rows as bytes, which can cross a shuffle |
//! | `field`, `scalar`, `assemble`, `type_note` | From those bytes to a field's value, or to JSON |
//! | `write` | From those bytes, or from any record, to a file |

mod arrow;
mod assemble;
mod column;
mod decompress;
mod encoding;
mod field;
mod flatbuffer;
mod footer;
mod implied;
mod order;
mod page;
mod prefilter;
mod read;
mod row;
mod scalar;
mod schema;
mod snappy;
mod stretch;
mod thrift;
mod type_note;
mod types;
mod write;

pub(crate) use assemble::Projection;
pub(crate) use field::Field;
pub(crate) use implied::FolderColumns;
pub(crate) use prefilter::{Bound, LeafFilter};
pub(crate) use read::{ParquetFile, Rows};
pub(crate) use row::{frame, take_row};
pub(crate) use schema::Schema;
pub(crate) use write::{
    Inferred, ParquetWriter, RowOrigin, RowSource, RowWriter, Template, Unifier, WriterPlan,
};
