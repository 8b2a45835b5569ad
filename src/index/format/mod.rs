//! The bytes of an index, shared by its writer and its reader. `docs/index-format.md` is the map.
//!
//! Decoders here trust nothing: they answer `None` where the bytes make no sense.

pub(crate) mod bytes;
mod constants;
pub(crate) mod deletions;
pub(crate) mod entries;
pub(crate) mod grams;
pub(crate) mod header;
pub(crate) mod impacts;
pub(crate) mod layout;
pub(crate) mod line_runs;
pub(crate) mod lz4;
pub(crate) mod manifest;
pub(crate) mod packed;
pub(crate) mod run;
mod settings;
mod unary;
pub(crate) mod v1;

pub(crate) use constants::*;
