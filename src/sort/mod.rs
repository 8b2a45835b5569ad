//! External sorting of binary records: a bounded buffer, sorted runs, and their merge.
//!
//! [`Sorter`] is all of it behind two calls. MapReduce is built from the same parts.
//! Everywhere, records with equal keys stay in the order in which they came.

mod buffer;
mod code;
mod combine;
mod entry;
mod keys;
mod merge;
mod passes;
mod record;
mod records;
mod run;
mod sample;
mod scan;
mod sorter;
mod spill;
mod split;
mod walk;

#[cfg(feature = "jobs")]
pub(crate) use code::common_prefix;
use keys::Comparator;
pub(crate) use keys::{Keys, too_large};
pub(crate) use merge::Merge;
pub(crate) use passes::{Capacity, Merged, merge_down, merge_group};
pub(crate) use records::Records;
pub(crate) use run::{Run, RunWriter};
pub(crate) use scan::{Scan, for_each_in_block, piece};
pub use sorter::{IntoIter, Sorted, Sorter, SorterBuilder};
pub(crate) use spill::Spiller;
pub(crate) use split::{Cuts, Seeker, Splitter};
