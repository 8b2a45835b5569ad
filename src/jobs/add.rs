//! Adds documents to an index, with the index's own settings, all at once and durably.
//!
//! For several additions and deletions in one commit, see [`change`](super::change).
//!
//! ```
//! use extsort_mr::corpus::Corpus;
//! use extsort_mr::jobs::{add, index};
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! # let [old, new, path] = ["old.tsv", "new.tsv", "fish.idx"].map(|name| dir.path().join(name));
//! std::fs::write(&old, "d1\tone fish\nd2\ttwo fish\n")?;
//! std::fs::write(&new, "d2\tred fish\nd3\tblue fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let corpus = Corpus::open(&engine, [old], &Default::default())?;
//! index::run(&engine, &corpus, &Default::default(), &path)?;
//!
//! let changes = add::Adder::open(&engine, &path)?.add_files([new], &Default::default())?;
//! assert_eq!((changes.added, changes.replaced, changes.info.documents), (2, 1, 3));
//! # Ok::<(), extsort_mr::Error>(())
//! ```

use std::path::Path;

pub use super::change::Changes;
use super::change::Writer;
use crate::index::Index;
use crate::mapreduce::{Engine, Input};
use crate::{Result, corpus};

/// An index that is locked for one addition, which each method commits. Dropping it changes nothing.
pub struct Adder(Writer);

impl Adder {
    /// Locks the index at `path`, after waiting for any other writer.
    pub fn open(engine: &Engine, path: impl AsRef<Path>) -> Result<Self> {
        Writer::open(engine, path).map(Self)
    }

    /// The index, as it is before the change.
    pub fn index(&self) -> &Index {
        self.0.index()
    }

    /// Adds the documents of any input, as [`Writer::add_input`] does.
    pub fn add_input(self, documents: &impl Input) -> Result<Changes> {
        self.0.add_input(documents)?.commit()
    }

    /// Adds the corpus at `paths`, as [`Writer::add_files`] does.
    pub fn add_files(
        self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &corpus::Options,
    ) -> Result<Changes> {
        self.0.add_files(paths, options)?.commit()
    }

    /// Makes the index equal to a build from `paths`, as [`Writer::sync`] does.
    pub fn sync(
        self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &corpus::Options,
    ) -> Result<Changes> {
        self.0.sync(paths, options)?.commit()
    }
}
