//! Grouping items by a word's number, once each word's items have been counted.

use crate::platform::prefetch;

/// Turns each word's count into the place where its items start, with the words in this `order`.
/// Returns the number of items.
pub(in crate::jobs) fn to_cursors(counts: &mut [u32], order: impl Iterator<Item = u32>) -> u32 {
    order.fold(0, |start, word| start + std::mem::replace(&mut counts[word as usize], start))
}

/// Writes the value of each `[word, value]` at that word's cursor.
///
/// A store whose address waits on a cache miss can hold up every load behind it. So each batch takes
/// its places first, and asks for their cache lines, before it stores to any.
#[inline(always)]
pub(in crate::jobs) fn scatter(
    mut items: impl Iterator<Item = [u32; 2]>,
    cursors: &mut [u32],
    out: &mut [u32],
) {
    let (mut batch, mut len) = ([[0; 2]; 128], 128);
    while len == batch.len() {
        len = 0;
        for (slot, [word, value]) in batch.iter_mut().zip(&mut items) {
            let cursor = &mut cursors[word as usize];
            *slot = [*cursor, value];
            prefetch(out.as_ptr().wrapping_add(*cursor as usize));
            *cursor += 1;
            len += 1;
        }
        batch[..len].iter().for_each(|&[place, value]| out[place as usize] = value);
    }
}
