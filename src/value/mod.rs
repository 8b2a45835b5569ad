//! The typed values of records' fields.
//!
//! Every format gives its fields as [`Value`]s. Their order and equality (`key`) and their text
//! (`text`) are written once here, so `sort --by`, `dedup`, `--where` and an index's fields agree.
//!
//! ```
//! use extsort_mr::value::Value;
//!
//! // Numbers compare by value, exactly, whatever their width or spelling.
//! assert_eq!(Value::of_json(b"7e-1"), Value::Float32(0.7));
//! assert!(Value::of_json(b"9007199254740993") > Value::Float(9007199254740992.0));
//! assert_ne!(Value::of_json(b"[[1,2],[3]]"), Value::of_json(b"[[1],[2,3]]"));
//! ```

mod census;
mod field_type;
pub(crate) mod json;
mod key;
mod model;
#[doc(hidden)]
pub mod note;
pub(crate) mod number;
#[cfg(test)]
mod tests;
mod text;
mod time;

pub(crate) use census::{Census, Use};
pub use field_type::FieldType;
pub(crate) use field_type::is_marker;
pub(crate) use key::tag;
pub use model::{List, Value, members};
pub(crate) use text::{shown, write_string};
pub use time::time_range;
pub(crate) use time::times_between;
