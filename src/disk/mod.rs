//! Files: the one seam for file access, scratch space, checksummed blocks and atomic outputs.

mod append;
mod block;
mod draft;
mod output;
mod output_dir;
mod scratch;
mod seam;
mod spool;

pub(crate) use block::{BlockReader, Blocks, BlocksWriter};
pub(crate) use draft::{Draft, is_draft};
pub use output::OutputFile;
pub(crate) use output_dir::OutputDir;
pub(crate) use scratch::{START_OVER, Scratch, Store, default_scratch_dir};

pub(crate) use seam::{Disk, File, Op, Temporary};
pub(crate) use spool::Spool;
pub use spool::Stored;
