//! The record of an engine's work.

use std::collections::BTreeMap;

use crate::io::Warning;

/// What an engine has done, over all its stages.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The records that the first stage's mappers were given.
    pub records: u64,
    /// The bytes that the first stage read.
    pub input_bytes: u64,
    /// The bytes of input whose tasks were found finished in the checkpoint.
    pub resumed_input_bytes: u64,
    /// The sorted runs that the mappers made.
    pub runs: u64,
    /// The most times that a record was merged: 1 if each stage merged all its runs at once.
    pub merge_passes: u32,
    /// The bytes written to scratch space or the checkpoint.
    pub spilled_bytes: u64,
    /// The most bytes that were there at one time.
    pub peak_scratch_bytes: u64,
    /// The bytes that each partition of the last stage wrote.
    pub partition_bytes: Vec<u64>,
    /// The counters of inputs, mappers and reducers.
    pub counters: BTreeMap<String, u64>,
    /// What was skipped or repaired.
    pub warnings: Vec<Warning>,
}
