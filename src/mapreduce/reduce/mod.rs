//! The reduce phase: from sorted runs to output.
//!
//! The keys are cut into *ranges*, each within one partition. A worker merges a range from all the
//! runs into a reducer, whose bytes are the range's *fragment*. The fragments reach the destination
//! in order, while later ranges are still being merged.

mod collect;
mod destination;
mod output;
mod parts;
mod phase;
mod ranges;
mod reclaim;
mod reducer;
mod reorder;
mod resumable;
mod shuffle;
mod shuffled;
mod target;
mod write;

pub(super) use destination::Joined;
pub use output::Output;
pub use reducer::{Reducer, ReducerOutput, Values};
pub(super) use reorder::{Fragment, ReorderBuffer};
pub use shuffle::Shuffle;
pub(crate) use target::Demand;
pub use target::Target;
pub(crate) use target::TargetKind;
