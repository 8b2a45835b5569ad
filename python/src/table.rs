//! The hash table in which a combiner's values meet.
//!
//! A look-up that misses the processor's cache costs more than sorting the pair would. So the table
//! stays small: when it is full, the keys that have come only once since the last sweep leave it. It
//! grows only if most keys have come again.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

/// What a number takes as a Python object.
const NUMBER_BYTES: usize = 32;

/// The entries at which the first sweep is due. With their keys, they take about a megabyte.
const FIRST_SWEEP: usize = 14_000;

/// A value for each encoded key. Keys are bytes in one buffer, so a look-up touches no Python object.
pub struct CombinerTable<V> {
    entries: HashTable<Entry<V>>,
    /// For each entry, the key's bytes and then those of the key as an object.
    keys: Vec<u8>,
    /// An estimate of what the values take, since Python does not tell.
    value_bytes: usize,
    most_entries: usize,
    most_bytes: usize,
}

struct Entry<V> {
    start: usize,
    key_length: u32,
    object_length: u32,
    value: V,
    value_bytes: usize,
    has_come_again: bool,
}

impl<V> Entry<V> {
    fn key<'a>(&self, keys: &'a [u8]) -> &'a [u8] {
        &keys[self.start..][..self.key_length as usize]
    }
}

impl<V> CombinerTable<V> {
    /// A table that is full at about `most_bytes`, at the latest.
    pub fn new(most_bytes: usize) -> Self {
        let (entries, keys) = (HashTable::new(), Vec::new());
        Self { entries, keys, value_bytes: 0, most_entries: FIRST_SWEEP, most_bytes }
    }

    /// Whether a [`sweep`](Self::sweep) is due.
    pub fn is_full(&self) -> bool {
        self.entries.len() >= self.most_entries || self.is_too_large()
    }

    /// While it grows or is swept, the table briefly has a second copy.
    fn is_too_large(&self) -> bool {
        let slots = self.entries.capacity() * size_of::<Entry<V>>();
        2 * (slots + self.keys.len()) + self.value_bytes > self.most_bytes
    }

    /// The value of `key`, which is about to take in `bytes` more.
    pub fn get_mut(&mut self, key: &[u8], bytes: usize) -> Option<&mut V> {
        let entry = self.entries.find_mut(xxh3_64(key), |entry| entry.key(&self.keys) == key)?;
        entry.has_come_again = true;
        entry.value_bytes += bytes;
        self.value_bytes += bytes;
        Some(&mut entry.value)
    }

    /// Adds a key that the table does not have, with a value that takes `bytes` beyond a number's.
    pub fn insert(&mut self, key: &[u8], key_object: &[u8], value: V, bytes: usize) {
        let entry = Entry {
            start: self.keys.len(),
            key_length: key.len() as u32,
            object_length: key_object.len() as u32,
            value,
            value_bytes: NUMBER_BYTES + bytes,
            has_come_again: false,
        };
        self.value_bytes += entry.value_bytes;
        self.keys.extend(key);
        self.keys.extend(key_object);
        self.entries.insert_unique(xxh3_64(key), entry, |entry| xxh3_64(entry.key(&self.keys)));
    }

    /// Calls `leave(key, key_object, value)` for each entry that is not worth keeping, or for `all`.
    pub fn sweep<E>(
        &mut self,
        all: bool,
        mut leave: impl FnMut(&[u8], &[u8], V) -> Result<(), E>,
    ) -> Result<(), E> {
        let all = all || self.is_too_large();
        let Self { entries, keys, most_entries, .. } =
            std::mem::replace(self, Self::new(self.most_bytes));
        if !all {
            self.entries = HashTable::with_capacity(entries.len());
        }
        for entry in entries {
            let (key, rest) = keys[entry.start..].split_at(entry.key_length as usize);
            let key_object = &rest[..entry.object_length as usize];
            if entry.has_come_again && !all {
                self.insert(key, key_object, entry.value, entry.value_bytes - NUMBER_BYTES);
            } else {
                leave(key, key_object, entry.value)?;
            }
        }
        let is_crowded = self.entries.len() > most_entries / 2;
        self.most_entries = if is_crowded { 2 * most_entries } else { most_entries };
        Ok(())
    }
}
