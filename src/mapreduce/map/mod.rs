//! The map phase: from an input to sorted runs.
//!
//! A *task* is a stretch of consecutive chunks that one worker maps between a setup and a cleanup.
//! It ends when the buffer or the mapper is nearly full, so it usually makes one run. The runs of
//! the tasks, in order, hold the records in the order of the input.

mod emitter;
mod forecast;
mod mapper;
mod phase;
mod position;
mod run_list;
mod schedule;
mod worker;

pub use emitter::{Emitter, SortedRun};
pub use mapper::{Mapper, MapperInput, StageInput};
pub(super) use phase::{Mapped, map_phase};
pub use position::Position;
#[cfg(feature = "jobs")]
pub(crate) use position::{join_chunk, split_chunk};
pub(super) use run_list::MapSummary;
pub(super) use schedule::Schedule;
