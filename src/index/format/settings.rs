//! The manifest's named settings, through which a feature is added without a new format.
//!
//! ```text
//! settings = count | (name | value)*
//! ```
//!
//! A setting at its default is left out. So an index that does not use a feature is readable by a
//! release that does not know it, and one that does is refused as too new.

use std::collections::BTreeMap;

use super::bytes::Bytes;
use crate::codec::{Decode, Encode, decode, encode, varint};

/// Encoded values, by name.
#[derive(Default)]
pub(super) struct NamedSettings(BTreeMap<String, Vec<u8>>);

impl NamedSettings {
    /// Adds a setting, unless it has its default value.
    pub fn put<T: Encode + Default + PartialEq>(&mut self, name: &str, value: &T) {
        if *value != T::default() {
            self.0.insert(name.into(), encode(value));
        }
    }

    /// Removes a setting, and gives its value or the default. `None` means that it is malformed.
    pub fn take<T: Decode + Default>(&mut self, name: &str) -> Option<T> {
        self.0.remove(name).map_or(Some(T::default()), |value| decode(&value).ok())
    }

    /// The name of a setting that nothing has taken.
    pub fn unknown(&self) -> Option<&str> {
        self.0.keys().next().map(String::as_str)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        varint::push(out, self.0.len() as u64);
        for (name, value) in &self.0 {
            varint::push_bytes(out, name.as_bytes());
            varint::push_bytes(out, value);
        }
    }

    pub fn read(bytes: &mut Bytes) -> Option<Self> {
        let pairs = (0..bytes.varint()?).map(|_| Some((bytes.text()?, bytes.string()?.to_vec())));
        pairs.collect::<Option<_>>().map(Self)
    }
}
