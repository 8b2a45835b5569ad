//! Whole records in a random order, or a random sample of them.
//!
//! The order is a permutation of the records' numbers, so it depends on nothing but the seed and
//! how many there are. A first stage counts each chunk's records, which tells the second where each
//! chunk starts. That one emits each record under its place in the result.
//!
//! ```
//! use extsort_mr::corpus::{self, Corpus};
//! use extsort_mr::jobs::shuffle;
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("birds.csv");
//! # std::fs::write(&path, "name\nowl\nwren\nlark\n")?;
//! let mut options = shuffle::Options::default();
//! options.limit = Some(2);
//!
//! let (engine, mut sample) = (Engine::new(64 << 20)?, Vec::new());
//! let birds = Corpus::open(&engine, [path], &options.reading(corpus::Options::default()))?;
//! shuffle::run(&engine, &birds, &options, &mut sample)?;
//! assert_eq!(sample.iter().filter(|&&byte| byte == b'\n').count(), 1 + 2);
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod job;
mod permutation;

pub use job::{Options, run};
