//! Small numbers in runs, each repeated or bit-packed: levels, booleans and dictionary indexes.

use std::ops::Range;

use crate::codec::varint;

/// The `width` bits of `bytes` from bit `at` on, low bits first. `width` is at most 64.
#[inline]
pub(super) fn bits(bytes: &[u8], at: usize, width: u8) -> Option<u64> {
    let rest = bytes.get(at / 8..)?;
    let word = match rest.first_chunk() {
        Some(word) => *word,
        None if at % 8 + usize::from(width) > 8 * rest.len() => return None,
        None => std::array::from_fn(|byte| rest.get(byte).copied().unwrap_or(0)),
    };
    Some((u128::from_le_bytes(word) >> (at % 8) & ((1 << width) - 1)) as u64)
}

/// Writes `numbers` of `width` bits to `out`, low bits first, and zeros to up to 8 bytes after them.
#[inline]
pub(super) fn pack(numbers: impl Iterator<Item = u64>, width: usize, out: &mut [u8]) {
    let (mut word, mut used, mut at) = (0, 0, 0);
    for number in numbers {
        (word, used) = (word | number << used, used + width);
        if used >= 64 {
            out[at..at + 8].copy_from_slice(&word.to_le_bytes());
            (at, used) = (at + 8, used - 64);
            word = number >> 1 >> (width - used - 1);
        }
    }
    out[at..at + 8].copy_from_slice(&word.to_le_bytes());
}

/// A position in the "RLE/bit-packing hybrid" encoding.
pub(in crate::io::parquet) struct Hybrid {
    /// The bytes of the page that follow the current run.
    unread: Range<usize>,
    width: u8,
    run: HybridRun,
    left_in_run: usize,
}

enum HybridRun {
    Repeated(u32),
    /// The bit of the page at which the next number is.
    Packed(usize),
    /// The same, in the deprecated `BIT_PACKED` encoding, which has high bits first.
    PackedHighFirst(usize),
}

impl Hybrid {
    /// Numbers of `width` bits, at most 32, in the bytes `unread` of a page.
    pub fn new(unread: Range<usize>, width: u8) -> Self {
        Self { unread, width, run: HybridRun::Repeated(0), left_in_run: 0 }
    }

    /// The same, for the one run of a `BIT_PACKED` encoding.
    pub fn high_bits_first(bytes: Range<usize>, width: u8) -> Self {
        let run = HybridRun::PackedHighFirst(8 * bytes.start);
        Self { unread: bytes.end..bytes.end, width, run, left_in_run: usize::MAX }
    }

    /// Fills `out` with the next numbers, each passed through `cast`.
    #[inline]
    pub fn fill<T: Copy>(
        &mut self,
        page: &[u8],
        mut out: &mut [T],
        cast: impl Fn(u32) -> T,
    ) -> Option<()> {
        while !out.is_empty() {
            while self.left_in_run == 0 {
                self.start_run(page)?;
            }
            let taken = out.split_off_mut(..out.len().min(self.left_in_run))?;
            self.left_in_run -= taken.len();
            let (page, width) = (page.get(..self.unread.end)?, usize::from(self.width));
            match &mut self.run {
                HybridRun::Repeated(number) => taken.fill(cast(*number)),
                HybridRun::Packed(next) => {
                    let (mut at, mask) = (*next, (1u64 << width) - 1);
                    for number in taken {
                        let word = match page.get(at / 8..at / 8 + 8) {
                            Some(word) => u64::from_le_bytes(word.try_into().ok()?) >> (at % 8),
                            None => bits(page, at, self.width)?,
                        };
                        (*number, at) = (cast((word & mask) as u32), at + width);
                    }
                    *next = at;
                }
                HybridRun::PackedHighFirst(at) => {
                    for number in taken {
                        *at += width;
                        *number = cast((*at - width..*at).try_fold(0, |number, bit| {
                            Some(number << 1 | u32::from(page.get(bit / 8)? >> (7 - bit % 8) & 1))
                        })?);
                    }
                }
            }
        }
        Some(())
    }

    fn start_run(&mut self, page: &[u8]) -> Option<()> {
        let mut rest = page.get(self.unread.clone())?;
        let header = varint::take(&mut rest)?;
        let (start, count) =
            (self.unread.end - rest.len(), u32::try_from(header >> 1).ok()? as usize);
        let len = if header & 1 == 0 {
            let len = self.width.div_ceil(8);
            (self.run, self.left_in_run) =
                (HybridRun::Repeated(bits(rest, 0, 8 * len)? as u32), count);
            len.into()
        } else {
            (self.run, self.left_in_run) = (HybridRun::Packed(8 * start), 8 * count);
            count * usize::from(self.width)
        };
        self.unread.start = start + len;
        Some(())
    }
}

/// Encodes numbers as [`Hybrid`] decodes them, and hands the bytes to `out` in short pieces.
pub(in crate::io::parquet) struct HybridWriter<F> {
    width: u8,
    out: F,
    /// The numbers that wait to be bit-packed, and the run of equal ones that follows them.
    packed: [u32; MOST_PACKED],
    waiting: usize,
    run: (u32, usize),
}

/// The numbers in a bit-packed run whose header is one byte.
const MOST_PACKED: usize = 63 * 8;

impl<F: FnMut(&[u8])> HybridWriter<F> {
    pub fn new(width: u8, out: F) -> Self {
        Self { width, out, packed: [0; MOST_PACKED], waiting: 0, run: (0, 0) }
    }

    /// Adds `count` copies of `number`.
    #[inline]
    pub fn repeat(&mut self, number: u32, count: usize) {
        if count == 0 {
            return;
        } else if number != self.run.0 {
            self.end_run();
        }
        self.run = (number, self.run.1 + count);
    }

    /// Adds `numbers`, in which it looks only for long runs.
    pub fn extend(&mut self, numbers: &[u32]) {
        for block in numbers.chunks(64) {
            if block.iter().all(|&number| number == block[0]) {
                self.repeat(block[0], block.len());
            } else {
                self.end_run();
                self.pack(block);
            }
        }
    }

    pub fn finish(mut self) {
        self.end_run();
        self.write_packed();
    }

    fn end_run(&mut self) {
        let (number, count) = std::mem::take(&mut self.run);
        if count < 16 {
            return self.pack(&[number; 16][..count]);
        }
        // Only the last bit-packed run may be padded, so this run completes a group of 8.
        let lent = self.waiting.wrapping_neg() % 8;
        self.pack(&[number; 8][..lent]);
        self.write_packed();
        let mut header = [0; varint::MAX_LEN];
        let len = varint::put(&mut header, 0, ((count - lent) as u64) << 1);
        (self.out)(&header[..len]);
        (self.out)(&number.to_le_bytes()[..self.width.div_ceil(8).into()]);
    }

    fn pack(&mut self, mut numbers: &[u32]) {
        while !numbers.is_empty() {
            let taken;
            (taken, numbers) = numbers.split_at(numbers.len().min(MOST_PACKED - self.waiting));
            self.packed[self.waiting..][..taken.len()].copy_from_slice(taken);
            self.waiting += taken.len();
            if self.waiting == MOST_PACKED {
                self.write_packed();
            }
        }
    }

    fn write_packed(&mut self) {
        let (groups, width) = (self.waiting.div_ceil(8), usize::from(self.width));
        let mut bytes = [0; 1 + 4 * MOST_PACKED + 8];
        let numbers = &self.packed[..std::mem::take(&mut self.waiting)];
        pack(numbers.iter().map(|&number| number.into()), width, &mut bytes[1..]);
        if groups > 0 {
            bytes[0] = (groups as u8) << 1 | 1;
            (self.out)(&bytes[..1 + groups * width]);
        }
    }
}

/// The bits that numbers up to `most` take.
pub(in crate::io::parquet) fn bit_width(most: u32) -> u8 {
    (u32::BITS - most.leading_zeros()) as u8
}
