//! One file for each command.

pub mod add;
pub mod analyze;
pub mod binding;
pub mod convert;
pub mod cooccur;
pub mod count;
pub mod dedup;
pub mod delete;
pub mod export;
pub mod get;
pub mod grep;
pub mod index;
pub mod info;
pub mod merge;
pub mod search;
pub mod shuffle;
pub mod sort;
pub mod stream;
pub mod suggest;
pub mod task;
pub mod verify;
