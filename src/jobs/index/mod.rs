//! Builds the inverted index of a corpus.
//!
//! The textbook job emits one record for each posting and lets the shuffle sort them. This one
//! combines in the mapper: it inverts a stretch of documents in memory and emits, already in order,
//! pieces of each term's postings. Equal keys reach a reducer in input order, so it only has to
//! compress one piece after another. The rest of the index crosses the same shuffle under `Tag`s.
//!
//! ```
//! use extsort_mr::corpus::{self, Corpus};
//! use extsort_mr::jobs::index;
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! # let (source, target) = (dir.path().join("fish.tsv"), dir.path().join("fish.idx"));
//! std::fs::write(&source, "d1\tone fish\nd2\ttwo fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let corpus = Corpus::open(&engine, [source], &corpus::Options::default())?;
//! let info = index::run(&engine, &corpus, &index::Options::default(), target)?;
//! assert_eq!((info.documents, info.terms), (2, 3));
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod build;
mod census;
mod columns;
mod distinct;
mod inverter;
mod mapper;
mod options;
mod piece;
mod postings;
mod reducer;
mod source_runs;
mod sources;
mod span;
mod store;
mod tag;
mod task;
mod values;
mod written;

pub use build::run;
pub(super) use build::{map, reduce};
pub use options::Options;
pub(super) use options::reading;
pub(super) use sources::{Sources, home_of};
pub(super) use task::{Purpose, Task};
