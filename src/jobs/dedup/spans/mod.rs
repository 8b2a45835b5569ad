//! `--spans N`: the bytes of every *window* of N bytes that also starts at an earlier place.
//!
//! Sorting all windows would take a record for each byte. Instead, neighbouring windows that share a
//! minimizer travel as one *super-window* (`minimizers`). Equal windows have equal minimizers, so
//! they meet when the super-windows are sorted by those.
//!
//! ```text
//! text → super-windows, as hashes → equal to an earlier one ────────────────────────┐
//!                  `sketch`       → alone with its minimizer: nothing repeats       ├→ cuts
//!                                 → any other: read again, and compared `alignment` ┘
//! ```

mod alignment;
mod cuts;
mod gram_hashes;
mod minimizers;
mod sketch;
mod stretch;

pub(super) use cuts::{SpanCutter, find};
