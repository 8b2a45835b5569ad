//! `DELTA_BINARY_PACKED`: integers as differences, in blocks of bit-packed miniblocks. It also
//! holds the lengths in the two delta encodings of strings.

use super::hybrid::{bits, pack};
use crate::codec::varint;
use crate::io::parquet::thrift::{push_zigzag, zigzag};

#[derive(Clone)]
pub(in crate::io::parquet) struct Delta {
    miniblocks_in_block: usize,
    miniblock_len: usize,
    left: u64,
    /// The number before, or the first if that has not been taken.
    last: i64,
    is_started: bool,
    /// Where the bytes after the current miniblock start.
    next: usize,
    /// The current block's least difference, and where the widths of its other miniblocks are.
    least: i64,
    widths: std::ops::Range<usize>,
    /// The current miniblock's width, next bit and remaining numbers.
    width: u8,
    bit: usize,
    left_in_miniblock: usize,
}

impl Delta {
    /// Reads the header at `page[start]`.
    pub fn new(page: &[u8], start: usize) -> Option<Self> {
        let mut rest = page.get(start..)?;
        let mut number = || u32::try_from(varint::take(&mut rest)?).ok();
        let (block_len, miniblocks, left) = (number()?, number()?, number()?);
        let last = zigzag(&mut rest)?;
        Some(Self {
            miniblocks_in_block: miniblocks as usize,
            miniblock_len: block_len.checked_div(miniblocks).filter(|&len| len > 0)? as usize,
            left: left.into(),
            last,
            is_started: false,
            next: page.len() - rest.len(),
            least: 0,
            widths: 0..0,
            width: 0,
            bit: 0,
            left_in_miniblock: 0,
        })
    }

    /// The next number. Its low half is right for a column of 32 bits.
    pub fn next(&mut self, page: &[u8]) -> Option<i64> {
        self.left = self.left.checked_sub(1)?;
        if std::mem::replace(&mut self.is_started, true) {
            if self.left_in_miniblock == 0 {
                self.start_miniblock(page)?;
            }
            let above_least = bits(page, self.bit, self.width)?;
            self.last = self.last.wrapping_add(self.least).wrapping_add_unsigned(above_least);
            self.bit += usize::from(self.width);
            self.left_in_miniblock -= 1;
        }
        Some(self.last)
    }

    /// The next number, as a length.
    pub fn next_len(&mut self, page: &[u8]) -> Option<usize> {
        usize::try_from(self.next(page)? as i32).ok()
    }

    /// Where the bytes after all the numbers start. None may have been taken yet.
    pub fn end(&self, page: &[u8]) -> Option<usize> {
        let mut walk = self.clone();
        for _ in 0..self.left.saturating_sub(1).div_ceil(self.miniblock_len as u64) {
            walk.start_miniblock(page)?;
        }
        Some(walk.next)
    }

    fn start_miniblock(&mut self, page: &[u8]) -> Option<()> {
        if self.widths.is_empty() {
            let mut rest = page.get(self.next..)?;
            self.least = zigzag(&mut rest)?;
            let start = page.len() - rest.len();
            self.widths = start..start + self.miniblocks_in_block;
            self.next = self.widths.end;
        }
        self.width = *page.get(self.widths.next()?).filter(|&&width| width <= 64)?;
        (self.bit, self.left_in_miniblock) = (8 * self.next, self.miniblock_len);
        self.next += (self.miniblock_len * usize::from(self.width)).div_ceil(8);
        Some(())
    }
}

/// Encodes the PLAIN integers of `N` bytes in `values`, and hands the bytes to `out` block by block.
pub(in crate::io::parquet) fn write_deltas<const N: usize>(
    values: &[u8],
    mut out: impl FnMut(&[u8]),
) {
    const MINIBLOCK: usize = 32;
    // Differences wrap at the integers' own width, so they never take more bits than those.
    let unused = 64 - 8 * N;
    let integer = |bytes: &[u8; N]| {
        let mut word = [0; 8];
        word[8 - N..].copy_from_slice(bytes);
        i64::from_le_bytes(word)
    };
    let (values, mut bytes) = (values.as_chunks::<N>().0, Vec::new());
    [4 * MINIBLOCK, 4, values.len()].into_iter().for_each(|it| varint::push(&mut bytes, it as u64));
    push_zigzag(&mut bytes, values.first().map_or(0, integer) >> unused);
    out(&bytes);
    let next = values.get(1..).unwrap_or_default();
    for (block, before) in next.chunks(4 * MINIBLOCK).zip(values.chunks(4 * MINIBLOCK)) {
        let mut deltas = [0; 4 * MINIBLOCK];
        for (delta, (value, before)) in deltas.iter_mut().zip(block.iter().zip(before)) {
            *delta = integer(value).wrapping_sub(integer(before)) >> unused;
        }
        let deltas = &deltas[..block.len()];
        let least = deltas.iter().copied().min().unwrap_or(0);
        bytes.clear();
        push_zigzag(&mut bytes, least);
        let (widths, mut end) = (bytes.len(), bytes.len() + 4);
        for (at, miniblock) in deltas.chunks(MINIBLOCK).enumerate() {
            let above_least =
                miniblock.iter().map(|delta| delta.wrapping_sub(least).cast_unsigned());
            let width = (u64::BITS
                - above_least.clone().fold(0, |all, it| all | it).leading_zeros())
                as usize;
            bytes.resize(end + MINIBLOCK * width / 8 + 8, 0);
            pack(above_least, width, &mut bytes[end..]);
            (bytes[widths + at], end) = (width as u8, end + MINIBLOCK * width / 8);
        }
        out(&bytes[..end]);
    }
}
