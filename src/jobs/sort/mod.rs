//! The total-order sort: GNU sort's orderings in the C locale, with headers, CSV and binary records.
//!
//! Mappers turn each record into a key whose bytes are in the order asked for, the engine sorts
//! those, and reducers turn them back.
//!
//! ```
//! use extsort_mr::jobs::sort::{Options, Sort};
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! let files = [dir.path().join("prices.txt")];
//! std::fs::write(&files[0], "pear 10\nfig 9\n")?;
//! let mut options = Options::default();
//! options.keys.push("2,2n".into());
//!
//! let (engine, mut sorted) = (Engine::new(64 << 20)?, Vec::new());
//! Sort::open(&engine, &files, &options)?.write(&mut sorted)?;
//! assert_eq!(sorted, b"fig 9\npear 10\n");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

pub mod by;
mod check;
mod cutoff;
mod fields;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod input;
mod job;
mod key;
mod key_room;
mod line;
mod merge;
mod open;
mod options;
mod order;
mod style;
mod top_k;

pub use self::check::Disorder;
pub use self::open::Sort;
pub use self::options::Options;
