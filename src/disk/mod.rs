//! Files: the virtual file system, scratch space, checksummed blocks and atomic outputs.

mod append;
mod atomic_dir;
mod atomic_file;
mod block;
mod cache;
mod copy_over;
mod hints;
mod locked;
mod mapping;
mod outputs;
mod path;
mod pending;
mod scratch;
mod scratch_dirs;
mod shared_dir;
mod spool;
mod stripes;
mod vfs;

pub(crate) use atomic_dir::{AtomicDir, is_pending_dir};
pub(crate) use atomic_file::AtomicFile;
pub(crate) use block::{BlockReader, Blocks, BlocksWriter};
#[cfg(test)]
pub(crate) use cache::PageCache;
pub(crate) use locked::LockedFile;
pub(crate) use mapping::{Mapping, ResidentSet};
pub(crate) use outputs::Unfinished;
pub use outputs::{Outputs, Replaces};
pub(crate) use pending::{PendingFile, is_pending};
pub(crate) use scratch::{START_OVER, Scratch, Store};
pub(crate) use scratch_dirs::ScratchDirs;

pub(crate) use shared_dir::SharedDir;
pub(crate) use spool::Spool;
pub(crate) use spool::Stored;
pub(crate) use vfs::{Disk, File, Op, Temporary};
