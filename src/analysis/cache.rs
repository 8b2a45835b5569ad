//! The terms of recent words. Stemming a word takes ten times as long as indexing it.

use bytemuck::Pod;

use crate::memory::Array;
use crate::platform::prefetch;

/// Up to `16 * N` bytes, none of them zero, as little-endian numbers padded with zeros.
pub(super) type Packed<const N: usize> = [u128; N];

/// `bytes` as numbers, if they fit.
#[inline]
pub(super) fn pack<const N: usize>(bytes: &[u8]) -> Option<Packed<N>> {
    let mut padded = [[0; 16]; N];
    padded.as_flattened_mut().get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(padded.map(u128::from_le_bytes))
}

/// Appends the bytes that were packed.
#[inline]
pub(super) fn unpack<const N: usize>(packed: Packed<N>, bytes: &mut Vec<u8>) {
    for part in packed {
        let end = bytes.len() + 16 - part.leading_zeros() as usize / 8;
        bytes.extend_from_slice(&part.to_le_bytes());
        bytes.truncate(end);
    }
}

/// A word's place among so many `buckets`.
#[inline(always)]
pub(super) fn place<const N: usize>(word: Packed<N>, buckets: usize) -> usize {
    let mix = |hash: u64, part: &u128| {
        let folded = *part as u64 ^ ((part >> 64) as u64).rotate_left(29);
        (hash ^ folded).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    (((word.iter().fold(0, mix) >> 32) * buckets as u64) >> 32) as usize
}

/// A hash table of fixed size from words to terms, with two entries in each bucket.
///
/// A new word takes the second entry, and moves to the first when it is seen again. So words that
/// occur once displace only each other.
pub(super) struct Cache<const N: usize> {
    /// Each entry is a word and its term. As an array, it is aligned and can have huge pages.
    buckets: Option<Array<Bucket<N>>>,
}

type Bucket<const N: usize> = [[Packed<N>; 2]; 2];

impl<const N: usize> Cache<N>
where
    Packed<N>: Pod,
{
    /// A cache of at most `bytes`. If that is too few, or the system refuses them, it keeps nothing.
    pub fn new(bytes: usize) -> Self {
        let buckets = (bytes / size_of::<Bucket<N>>()).min(u32::MAX as usize);
        Self { buckets: (buckets > 0).then(|| Array::new(buckets).ok()).flatten() }
    }

    #[inline(always)]
    pub fn get(&mut self, word: Packed<N>) -> Option<Packed<N>> {
        let bucket = self.bucket(word)?;
        if bucket[0][0] != word {
            if bucket[1][0] != word {
                return None;
            }
            bucket.swap(0, 1);
        }
        Some(bucket[0][1])
    }

    #[inline(always)]
    pub fn prefetch(&mut self, word: Packed<N>) {
        self.bucket(word).into_iter().for_each(|bucket| prefetch(bucket));
    }

    pub fn insert(&mut self, word: Packed<N>, term: Packed<N>) {
        if let Some(bucket) = self.bucket(word) {
            bucket[1] = [word, term];
        }
    }

    #[inline(always)]
    fn bucket(&mut self, word: Packed<N>) -> Option<&mut Bucket<N>> {
        let buckets = &mut **self.buckets.as_mut()?;
        buckets.get_mut(place(word, buckets.len()))
    }
}
