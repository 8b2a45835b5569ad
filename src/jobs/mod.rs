//! The built-in jobs, each written on the [`mapreduce`](crate::mapreduce) API.

pub mod add;
pub mod change;
pub mod convert;
pub mod cooccur;
pub mod count;
pub mod dedup;
pub mod delete;
mod fields;
pub mod index;
pub mod merge;
pub mod shuffle;
pub mod sort;
pub mod stream;
mod terms;
