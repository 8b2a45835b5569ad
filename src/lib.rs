//! Out-of-core MapReduce inside a memory cap that holds.
//!
//! - [`mapreduce`] is the engine, and starts with word count.
//! - [`sort`] has the stand-alone [`Sorter`](sort::Sorter).
//! - [`codec`] turns keys into bytes that sort as they do.
//!
//! The feature `jobs` adds what the `extsort-mr` command is made of: `corpus` and `analysis` turn
//! files into documents and terms, `jobs` indexes, sorts and counts them, and `index`, `search`
//! and `grep` read the result. The default feature, `cli`, adds the command itself.

// The engine has some internal parts that only the built-in jobs use.
#![cfg_attr(not(feature = "jobs"), allow(dead_code, unused_imports))]

#[doc(hidden)]
pub mod cap;
pub mod codec;
mod disk;
mod error;
pub mod io;
mod lock;
pub mod mapreduce;
mod memory;
#[doc(hidden)]
pub mod platform;
mod size;
pub mod sort;
#[cfg(all(test, feature = "jobs"))]
mod sweeps;
#[cfg(feature = "jobs")]
mod syntax;

#[cfg(feature = "jobs")]
pub mod analysis;
#[cfg(feature = "jobs")]
pub mod corpus;
#[cfg(feature = "jobs")]
pub mod grep;
#[cfg(feature = "jobs")]
pub mod index;
#[cfg(feature = "jobs")]
pub mod jobs;
#[cfg(feature = "jobs")]
pub mod search;
#[cfg(feature = "jobs")]
pub mod value;

pub use disk::{Outputs, Replaces};
pub use error::{Error, ErrorKind, Result};
pub use io::output::OutputFile;
pub use memory::{Budget, Reservation};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(feature = "jobs", any(test, fuzzing)))]
pub mod fuzz;
