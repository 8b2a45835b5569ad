//! The names by which a record's fields are asked for.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many names a message lists, and how many characters of each.
pub(crate) const LISTED: usize = 40;

/// A field to ask records for. Make it once, before the job.
///
/// Names match in any letter case, and a space or hyphen matches `_`. Dots reach nested fields,
/// through lists too. In a table, a number is a column, from 1.
#[derive(Debug)]
pub struct Field {
    name: String,
    /// Its column under the headers seen lately: each the high bits of a header's hash, and then
    /// the column's number from 1, or 0 for none.
    columns: [AtomicU64; 8],
}

impl Field {
    /// The field called `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), columns: Default::default() }
    }

    /// The name as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `name` is this field's, however it is spelled.
    pub(crate) fn is_called(&self, name: &[u8]) -> bool {
        same_name(name, &self.name)
    }

    /// The message for a value that is an object, or a list of them, where only text will do.
    pub(crate) fn holds_objects(&self) -> String {
        format!(
            "the field {0:?} holds an object; name one of its fields, as in {0}.NAME",
            self.name
        )
    }

    /// The field's column, from 0, under the header with this `hash`. `find` is asked only once.
    #[inline]
    pub(crate) fn column(&self, hash: u64, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
        const COLUMN: u64 = (1 << 20) - 1;
        let (slot, key) = (&self.columns[hash as usize % 8], hash & !COLUMN | 1 << 63);
        let mut known = slot.load(Relaxed);
        if known & !COLUMN != key {
            known = key | find().map_or(0, |column| column as u64 + 1);
            slot.store(known, Relaxed);
        }
        ((known & COLUMN) as usize).checked_sub(1)
    }
}

impl Clone for Field {
    fn clone(&self) -> Self {
        Self::new(&self.name)
    }
}

/// The column, from 0, that a name such as `2` stands for.
pub(crate) fn column_number(name: &str) -> Option<usize> {
    name.parse::<usize>().ok()?.checked_sub(1)
}

/// Whether `found` is `wanted` as somebody might type it: `Doc ID` for `doc_id`.
#[inline]
pub(crate) fn same_name(found: impl AsRef<[u8]>, wanted: impl AsRef<[u8]>) -> bool {
    let fold =
        |byte: &u8| if matches!(byte, b' ' | b'-') { b'_' } else { byte.to_ascii_lowercase() };
    let (found, wanted) = (found.as_ref().trim_ascii(), wanted.as_ref().trim_ascii());
    found.len() == wanted.len() && found.iter().map(fold).eq(wanted.iter().map(fold))
}

/// The message for a field that is not among those `found`.
pub(crate) fn no_field(name: &str, found: &[String]) -> String {
    format!("there is no field {name:?}; {}", list(found))
}

/// Says which fields were `found`.
pub(crate) fn list(found: &[String]) -> String {
    let quoted = |name: &String| format!("{:?}", name.chars().take(LISTED).collect::<String>());
    let names: Vec<_> = found.iter().take(LISTED).map(quoted).collect();
    match found.len() {
        0 => "no fields were found".into(),
        1..=LISTED => format!("the fields found are {}", names.join(", ")),
        _ => format!("the fields found are {} and more", names.join(", ")),
    }
}
