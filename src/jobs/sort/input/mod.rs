//! The files to sort, as the engine's input and as readers.

mod files;
mod header;
mod progress;
mod screen;

pub(super) use self::files::{Files, Records};
pub(super) use self::header::{HeaderRule, SortHeader};
pub(super) use self::progress::Counter;
