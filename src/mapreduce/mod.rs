//! MapReduce on one machine.
//!
//! ```text
//! chunks → mapper → bounded buffer → sorted runs → split points → k-way merge → reducer → output
//! ```
//!
//! An [`Engine`] holds the cap. A [`Job`] maps an [`Input`] into a [`Shuffle`], which is reduced
//! into any writer. Simple jobs are two closures; a [`Mapper`] or [`Reducer`] can keep state.
//! A stage may also leave a [`Dataset`], which later stages read.
//!
//! ```
//! use std::io::Write;
//! use extsort_mr::mapreduce::{Engine, Job, Lines};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("fish.txt");
//! # std::fs::write(&path, "one fish\ntwo fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let job = Job::new(&engine).combine(|a: u64, b| a + b);
//! let words = job.map_fn(&Lines::open(&engine, [path])?, |line, out| {
//!     line.text().split_whitespace().try_for_each(|word| out.emit(word, &1u64))
//! })?;
//! let mut counts = Vec::new();
//! words.reduce_fn(|word, values, out| {
//!     let mut sum = 0;
//!     while let Some(count) = values.next_as::<u64>()? {
//!         sum += count;
//!     }
//!     Ok(writeln!(out, "{}\t{sum}", word.decode::<String>()?)?)
//! }, &mut counts)?;
//! assert_eq!(counts, b"fish\t2\none\t1\ntwo\t1\n");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod bytes;
mod checkpoint;
mod config;
mod dataset;
mod engine;
mod host;
mod job;
mod key;
mod lines;
mod map;
mod part_tasks;
mod partition;
mod passes;
mod plan;
mod progress;
mod reduce;
mod reread;
mod slices;
mod stage;
mod stats;
mod task;
#[cfg(test)]
mod tests;
mod types;
mod workers;

pub(crate) use bytes::ByteMapper;
pub use checkpoint::Role;
#[cfg(feature = "jobs")]
pub(crate) use checkpoint::is_checkpoint_file;
pub use config::Config;
pub use dataset::{Cursor, Dataset};
pub use engine::Engine;
pub use job::Job;
pub use key::Key;
pub use lines::Lines;
pub use map::{Emitter, Mapper, MapperInput, Position, SortedRun, StageInput};
#[cfg(feature = "jobs")]
pub(crate) use map::{join_chunk, split_chunk};
pub use partition::{HashPartitioner, Partitioner, TotalOrderPartitioner};
pub use progress::{Phase, Progress};
pub(crate) use reduce::Demand;
pub(crate) use reduce::TargetKind;
pub use reduce::{Output, Reducer, ReducerOutput, Shuffle, Target, Values};
pub use reread::Reread;
pub use stats::Stats;
pub use types::{Accepts, Holds, StartsWith, Untyped};

pub(crate) use crate::io::{Batch, LEAST_ROOM, OversizeBuffer};
pub use crate::io::{
    CHUNK_BYTES, Chunk, Fingerprint, Input, Needs, Origin as LinesOrigin, Record, Sink, Source,
    Tally, Warning,
};
#[cfg(feature = "jobs")]
pub(crate) use workers::Workers;
