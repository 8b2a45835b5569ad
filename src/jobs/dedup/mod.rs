//! Removes duplicate records, or cuts repeated passages out of them, and keeps the input's order.
//!
//! The first reading turns records into hashes, and those are sorted with the records' positions.
//! The last reading has the result beside it, in input order:
//!
//! ```text
//! exact     record → hash ──────────────────────────→ groups ─┐
//! near      record → band keys → edges → components → groups ─┼→ losers → marks → filter
//! overlap   record → n-grams that the reference may have ─────┘
//! lines     record → a hash for each line or paragraph → firsts → marks ─┬→ cut
//! spans     record → super-windows → alignment ─────────────────→ cuts ──┘
//! ```
//!
//! ```
//! use extsort_mr::corpus::{self, Corpus};
//! use extsort_mr::jobs::dedup;
//! use extsort_mr::mapreduce::Engine;
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("birds.txt");
//! # std::fs::write(&path, "wren\nowl\nwren\n")?;
//! let (engine, options, mut kept) = (Engine::new(64 << 20)?, dedup::Options::default(), Vec::new());
//! let birds = Corpus::open(&engine, [path], &options.reading(corpus::Options::default()))?;
//! let summary = dedup::run(&engine, &birds, None, &options, &mut kept, None)?;
//! assert_eq!((&kept[..], summary.removed), (&b"wren\nowl\n"[..], 1));
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod bloom;
mod components;
mod context;
mod cut;
mod delay;
mod document;
mod exact;
mod filter;
mod firsts;
mod groups;
mod ids;
mod job;
mod join;
mod keys;
mod lines;
mod marks;
mod minhash;
mod near;
mod ngrams;
mod options;
mod overlap;
mod rank;
mod reach;
mod reference;
mod report;
mod shingles;
mod spans;
mod text;

pub use job::{SideOutputs, Summary, run};
pub use options::{Keep, Options, Repeats};
