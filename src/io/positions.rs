//! Finding the short lines of a chunk quickly.

use memchr::memchr_iter;

use crate::platform;

/// The lines of a chunk without their terminators, each after its offset in the chunk.
pub(crate) fn lines(chunk: &[u8], terminator: u8) -> impl Iterator<Item = (usize, &[u8])> {
    let (mut ends, mut next) = (BytePlaces::new(chunk, terminator), 0);
    std::iter::from_fn(move || {
        let end = ends.next().or((next < chunk.len()).then_some(chunk.len()))?;
        let start = std::mem::replace(&mut next, end + 1);
        Some((start, &chunk[start..end]))
    })
}

/// The places of a byte, found 64 bytes at a time. A line is too short for `memchr` to get going.
struct BytePlaces<'a> {
    bytes: &'a [u8],
    wanted: u8,
    /// A bit for each place not yet given among the 64 bytes that end at `searched`.
    found: u64,
    searched: usize,
}

impl<'a> BytePlaces<'a> {
    fn new(bytes: &'a [u8], wanted: u8) -> Self {
        Self { bytes, wanted, found: 0, searched: 0 }
    }
}

impl Iterator for BytePlaces<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let rest = self.bytes.get(self.searched..)?;
            self.found = match rest.first_chunk() {
                Some(block) => platform::matches(block, self.wanted),
                None => memchr_iter(self.wanted, rest).fold(0, |found, at| found | 1 << at),
            };
            self.searched += 64;
        }
        let at = self.searched - 64 + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}
