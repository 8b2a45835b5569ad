//! The one way in and the one way out.
//!
//! ```text
//! paths → files → splits → decompress, decode → frame → Record
//!   walk   probe   listing   compression, encoding   cut    format
//! ```
//!
//! `Files` is the middle of that line, and every built-in input is made of it. An input looks at
//! each of its files with a `Probe`, says how the records lie there, and adds the `Entry`.
//! `Files` then cuts the splits and reads them as chunks, or reads a file in order with a `Reader`.

mod bytes_read;
#[cfg(feature = "jobs")]
pub(crate) mod capped;
mod chunk;
mod compression;
pub(crate) mod csv;
pub(crate) mod cut;
#[cfg(feature = "jobs")]
pub(crate) mod encoding;
mod entry;
#[cfg(feature = "jobs")]
pub(crate) mod field;
#[cfg(feature = "jobs")]
mod field_edit;
#[cfg(feature = "jobs")]
pub(crate) mod field_rules;
mod files;
mod fingerprint;
mod foreign;
#[cfg(feature = "jobs")]
pub(crate) mod format;
mod framing;
mod host;
mod input;
mod listing;
mod numbering;
pub mod output;
mod oversized;
pub(crate) mod packed;
#[cfg(feature = "jobs")]
pub(crate) mod parquet;
mod positions;
mod probe;
mod reader;
mod record;
#[cfg(feature = "jobs")]
mod record_fields;
mod source;
mod stamp;
mod tally;
#[cfg(feature = "jobs")]
pub(crate) mod walk;
#[cfg(feature = "jobs")]
mod whole;
#[cfg(feature = "jobs")]
pub(crate) mod whole_files;

#[cfg(feature = "jobs")]
pub use crate::value::{List, Value};
pub(crate) use bytes_read::BytesRead;
pub(crate) use chunk::{Batch, LEAST_ROOM, OversizeBuffer};
pub use chunk::{CHUNK_BYTES, Chunk, Source};
pub(crate) use cut::Rules;
pub use entry::InputFile;
pub(crate) use entry::{Access, Entry, Layout, Unit};
#[cfg(feature = "jobs")]
pub use field::Field;
#[cfg(feature = "jobs")]
pub(crate) use field::{column_number, list as found_fields, no_field, same_name};
pub(crate) use files::Files;
pub use fingerprint::Fingerprint;
pub(crate) use fingerprint::rereadable;
pub(crate) use foreign::Foreign;
pub(crate) use framing::{BYTE_ORDER_MARK, Framer, Framing, without_bom};
pub(crate) use host::Host;
pub use input::{Input, Needs, ReadSettings, Sink};
pub(crate) use positions::lines;
pub(crate) use probe::{Decompress, Probe};
pub(crate) use reader::Reader;
pub use record::Record;
pub use source::Origin;
pub use tally::{Tally, Warning};
#[cfg(feature = "jobs")]
pub(crate) use whole::{At, TextSource, Whole};
