//! Joins the segments of one index or of several, and drops their deleted documents.
//!
//! Every search of the result gives what it would in a fresh build of the live documents.
//!
//! ```
//! use extsort_mr::corpus::Corpus;
//! use extsort_mr::jobs::{index, merge};
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = |name: &str| dir.path().join(name);
//! let engine = Engine::new(64 << 20)?;
//! for (name, text) in [("a.idx", "d1\tone fish\n"), ("b.idx", "d2\ttwo fish\n")] {
//!     std::fs::write(path("fish.tsv"), text)?;
//!     let corpus = Corpus::open(&engine, [path("fish.tsv")], &Default::default())?;
//!     index::run(&engine, &corpus, &Default::default(), path(name))?;
//! }
//! let info = merge::into(&engine, &[path("a.idx"), path("b.idx")], path("both.idx"))?;
//! assert_eq!((info.documents, info.terms, info.segments), (2, 3, 1));
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod policy;
mod stage;
mod whole;

pub(super) use policy::{merge_last, settle};
pub use whole::{in_place, into};
