//! `sort --by`: whole records, in the order of some of their fields.
//!
//! It is one stage. A mapper encodes the fields as a key whose bytes are in the order asked for, and
//! the record is the value.
//!
//! ```
//! use extsort_mr::corpus::{self, Corpus};
//! use extsort_mr::jobs::sort::by;
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("birds.csv");
//! # std::fs::write(&path, "name,grams\nwren,9\nroc,\nheron,1.5e3\n")?;
//! let mut options = by::Options::default();
//! options.keys.push("grams:r".into());
//!
//! let (engine, mut sorted) = (Engine::new(64 << 20)?, Vec::new());
//! let birds = Corpus::open(&engine, [path], &options.reading(corpus::Options::default()))?;
//! by::run(&engine, &birds, &options, &mut sorted)?;
//! assert_eq!(sorted, b"name,grams\nheron,1.5e3\nwren,9\nroc,\n");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod job;
pub(in crate::jobs) mod key;
mod options;

pub use job::run;
pub use options::Options;
