//! Any number of additions to an index and deletions from it, as one atomic and durable commit.
//!
//! New documents become a segment, by the [job](super::index) that builds an index. The old ones that
//! they replace are marked as deleted, and the commit merges the last segments if they are of like size.
//!
//! ```
//! use extsort_mr::corpus::Corpus;
//! use extsort_mr::jobs::{change::Writer, index};
//! use extsort_mr::mapreduce::Engine;
//! use extsort_mr::search::Query;
//!
//! # let dir = tempfile::tempdir()?;
//! # let [old, new, path] = ["old.tsv", "new.tsv", "fish.idx"].map(|name| dir.path().join(name));
//! std::fs::write(&old, "d1\tone fish\nd2\ttwo fish\n")?;
//! std::fs::write(&new, "d3\tblue fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let corpus = Corpus::open(&engine, [old], &Default::default())?;
//! index::run(&engine, &corpus, &Default::default(), &path)?;
//!
//! let mut writer = Writer::open(&engine, &path)?;
//! writer.delete_matching(&Query::parse_strict("fish", writer.index())?)?;
//! let changes = writer.add_files([new], &Default::default())?.commit()?;
//! assert_eq!((changes.added, changes.deleted, changes.info.documents), (1, 2, 1));
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod doc_set;
mod reading;
mod replace;
#[doc(hidden)]
pub mod request;
mod sync;
mod versions;
mod writer;

pub use writer::{Changes, Writer};
