//! The hash table in which a combiner's values meet.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

/// What a number takes as a Python object.
const NUMBER_BYTES: usize = 32;

/// A value for each encoded key. Keys are bytes in one buffer, so a look-up touches no Python object.
pub struct CombinerTable<V> {
    entries: HashTable<Entry<V>>,
    /// For each entry, the key's bytes and then those of the key as an object.
    keys: Vec<u8>,
    /// An estimate of what the values take, since Python does not tell.
    value_bytes: usize,
}

struct Entry<V> {
    start: usize,
    key_length: u32,
    object_length: u32,
    value: V,
}

impl<V> Entry<V> {
    fn key<'a>(&self, keys: &'a [u8]) -> &'a [u8] {
        &keys[self.start..][..self.key_length as usize]
    }
}

impl<V> Default for CombinerTable<V> {
    fn default() -> Self {
        Self { entries: HashTable::new(), keys: Vec::new(), value_bytes: 0 }
    }
}

impl<V> CombinerTable<V> {
    /// The memory that it takes. A growing buffer briefly has an old copy of half its size too.
    pub fn bytes(&self) -> usize {
        let slots = self.entries.capacity() * size_of::<Entry<V>>();
        2 * (slots + self.keys.len()) + self.value_bytes
    }

    /// Counts `bytes` more for the values.
    pub fn charge(&mut self, bytes: usize) {
        self.value_bytes += bytes;
    }

    pub fn get_mut(&mut self, key: &[u8]) -> Option<&mut V> {
        let entry = self.entries.find_mut(xxh3_64(key), |entry| entry.key(&self.keys) == key)?;
        Some(&mut entry.value)
    }

    /// Adds a key that the table does not have.
    pub fn insert(&mut self, key: &[u8], key_object: &[u8], value: V) {
        let (key_length, object_length) = (key.len() as u32, key_object.len() as u32);
        let entry = Entry { start: self.keys.len(), key_length, object_length, value };
        self.keys.extend(key);
        self.keys.extend(key_object);
        self.entries.insert_unique(xxh3_64(key), entry, |entry| xxh3_64(entry.key(&self.keys)));
        self.charge(NUMBER_BYTES);
    }

    /// Calls `visit(key, key_object, value)` for each entry.
    pub fn try_for_each<E>(
        self,
        mut visit: impl FnMut(&[u8], &[u8], V) -> Result<(), E>,
    ) -> Result<(), E> {
        self.entries.into_iter().try_for_each(|entry| {
            let (key, rest) = self.keys[entry.start..].split_at(entry.key_length as usize);
            visit(key, &rest[..entry.object_length as usize], entry.value)
        })
    }
}
