//! Fields that a job is told to use, which some record must have.

use std::sync::OnceLock;

use crate::corpus::{Field, Format};
use crate::io::no_field;
use crate::mapreduce::{Engine, Record, Tally};
use crate::{Error, Result};

/// A record may lack the field, but if all do, its name is probably a slip.
pub(super) struct RequiredField {
    pub field: Field,
    counter: String,
    /// What to say, from a record that lacks it.
    message: OnceLock<String>,
}

impl RequiredField {
    /// The field `name`. The counter `{records}_with_{name}` says how many have it.
    pub fn new(name: &str, records: &str) -> Self {
        Self {
            field: Field::new(name),
            counter: format!("{records}_with_{}", abridged(name)),
            message: OnceLock::new(),
        }
    }

    #[inline]
    pub fn note(&self, is_present: bool, record: &Record<'_>, tally: &mut Tally) {
        match is_present {
            true => self.count(1, tally),
            false => self.note_absent(record),
        }
    }

    /// Notes that so many more `records` have the field.
    #[inline]
    pub fn count(&self, records: u64, tally: &mut Tally) {
        if records > 0 {
            tally.count(&self.counter, records);
        }
    }

    pub fn note_absent(&self, record: &Record<'_>) {
        self.message.get_or_init(|| {
            let why = no_field(self.field.name(), &record.field_names());
            match record.format() {
                Some(Format::Lines) => {
                    format!("{why}; the input is read as lines, so see --format")
                }
                _ => why,
            }
        });
    }

    /// After the map phase: an error if none of so many `records` had the field.
    pub fn check(&self, engine: &Engine, records: u64) -> Result<()> {
        if records == 0 || engine.stats().counters.contains_key(&self.counter) {
            return Ok(());
        }
        let name = self.field.name();
        let why = self.message.get().cloned();
        Err(Error::invalid(why.unwrap_or_else(|| format!("there is no field {name:?}"))))
    }
}

/// A counter's name is short, so a long `name` is cut, and a hash keeps it apart from others.
fn abridged(name: &str) -> String {
    match name.floor_char_boundary(256) {
        len if len == name.len() => name.into(),
        len => format!("{}...{:x}", &name[..len], xxhash_rust::xxh3::xxh3_64(name.as_bytes())),
    }
}
