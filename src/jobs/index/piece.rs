//! A piece of one term's postings, as it crosses the shuffle.
//!
//! ```text
//! | task | first document | postings | positions | document gaps | freqs | position gaps | norms |
//! |            four varints                      |           three columns             | bytes |
//! ```
//!
//! In a column, each full block of 128 numbers is a width in bits and then the numbers, bit-packed.
//! The rest is a width of 1, 2 or 4 and then numbers of that many bytes. Both sides convert either
//! form with vector instructions. Documents are numbered within their task.

use std::array::from_fn;

use bitpacking::{BitPacker, BitPacker4x};

use crate::codec::varint;

const BLOCK: usize = BitPacker4x::BLOCK_LEN;

/// The most occurrences in a piece.
pub(super) const CAPACITY: usize = 1024;

/// Columns are converted so many numbers at a time, with junk after the last. Most pieces are
/// short, so their loops then run once, and no branch has to guess their length.
pub(super) const LANES: usize = 16;

/// The most bytes that an encoded piece takes, with such junk.
pub(super) const MAX_BYTES: usize =
    13 * CAPACITY + 3 * (CAPACITY / BLOCK) + 4 * varint::MAX_LEN + 4 * LANES;

/// At least one posting, in columns that go on for [`LANES`] past their ends. The first posting may
/// continue the last of the piece before.
pub(super) struct Piece<'a> {
    pub first_doc: u32,
    pub postings: usize,
    pub positions: usize,
    /// From each document to the next.
    pub doc_gaps: &'a [u32],
    pub freqs: &'a [u32],
    pub norms: &'a [u8],
    /// For each posting its first position, and then each position less the one before.
    pub gaps: &'a [u32],
}

impl Piece<'_> {
    #[inline(always)]
    pub fn encode<'a>(&self, task: u64, out: &'a mut [u8; MAX_BYTES]) -> &'a [u8] {
        let header = [task, self.first_doc.into(), self.postings as u64, self.positions as u64];
        let mut at = header.into_iter().fold(0, |at, number| varint::put(out, at, number));
        at += put_column(self.doc_gaps, self.postings - 1, &mut out[at..]);
        at += put_column(self.freqs, self.postings, &mut out[at..]);
        at += put_column(self.gaps, self.positions, &mut out[at..]);
        at += convert(self.norms, self.postings, &mut out[at..], |norm| norm);
        &out[..at]
    }
}

/// A piece as the index's writer takes it.
pub(super) struct Decoded {
    pub postings: usize,
    pub positions: usize,
    pub docs: [u32; CAPACITY + LANES],
    pub freqs: [u32; CAPACITY + LANES],
    pub norms: [u8; CAPACITY + LANES],
    pub gaps: [u32; CAPACITY + LANES],
    /// A copy of the bytes, after which junk can be read.
    padded: [u8; MAX_BYTES],
}

impl Decoded {
    pub fn new() -> Box<Self> {
        let (docs, freqs, norms, gaps) = ([0; _], [0; _], [0; _], [0; _]);
        Box::new(Self { postings: 0, positions: 0, docs, freqs, norms, gaps, padded: [0; _] })
    }

    /// Reads a piece, and numbers its documents from `first_of(task)`.
    #[inline]
    pub fn decode(&mut self, mut bytes: &[u8], first_of: impl FnOnce(u64) -> u32) -> Option<()> {
        let header = &mut bytes;
        let mut doc = first_of(varint::take(header)?).wrapping_add(varint::take(header)? as u32);
        let (postings, positions) =
            (varint::take(header)? as usize, varint::take(header)? as usize);
        if !(1..=CAPACITY).contains(&postings) || positions > CAPACITY {
            return None;
        }
        (self.postings, self.positions, self.docs[0]) = (postings, positions, doc);
        self.padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
        let mut at = take_column(&self.padded, postings - 1, &mut self.docs[1..]);
        for gap in &mut self.docs[1..postings] {
            doc = doc.wrapping_add(*gap);
            *gap = doc;
        }
        at += take_column(&self.padded[at..], postings, &mut self.freqs);
        at += take_column(&self.padded[at..], positions, &mut self.gaps);
        at += convert(&self.padded[at..], postings, &mut self.norms, |norm| norm);
        (at == bytes.len()).then_some(())
    }
}

/// Writes a column of `len` numbers, and returns its size.
#[inline(always)]
fn put_column(column: &[u32], len: usize, out: &mut [u8]) -> usize {
    let (blocks, rest) = column.split_at(len / BLOCK * BLOCK);
    let at = if blocks.is_empty() { 0 } else { put_blocks(blocks, out) };
    at + put_rest(rest, len % BLOCK, &mut out[at..])
}

#[inline(never)]
fn put_blocks(numbers: &[u32], out: &mut [u8]) -> usize {
    let packer = BitPacker4x::new();
    numbers.chunks_exact(BLOCK).fold(0, |at, block| {
        let width = packer.num_bits(block);
        out[at] = width;
        at + 1 + packer.compress(block, &mut out[at + 1..], width)
    })
}

#[inline(always)]
fn put_rest(column: &[u32], len: usize, out: &mut [u8]) -> usize {
    let mut all = [0; LANES];
    for (group, numbers) in column.as_chunks::<LANES>().0[..len.div_ceil(LANES)].iter().enumerate()
    {
        let left = (len - group * LANES) as i32;
        all = from_fn(|lane| all[lane] | if (lane as i32) < left { numbers[lane] } else { 0 });
    }
    let (width, out) = out.split_first_mut().expect("there is room");
    *width = match all.into_iter().fold(0, |all, number| all | number) {
        0..=0xFF => 1,
        0x100..=0xFFFF => 2,
        _ => 4,
    };
    match width {
        1 => convert(column, len, out, |number| number as u8),
        2 => convert(column, len, out.as_chunks_mut().0, |number| (number as u16).to_le_bytes()),
        _ => convert(column, len, out.as_chunks_mut().0, u32::to_le_bytes),
    };
    1 + len * usize::from(*width)
}

/// Reads a column of `len` numbers, and returns its size.
#[inline(always)]
fn take_column(bytes: &[u8], len: usize, column: &mut [u32]) -> usize {
    let (blocks, rest) = column.split_at_mut(len / BLOCK * BLOCK);
    let at = if blocks.is_empty() { 0 } else { take_blocks(bytes, blocks) };
    at + take_rest(&bytes[at..], len % BLOCK, rest)
}

#[inline(never)]
fn take_blocks(bytes: &[u8], numbers: &mut [u32]) -> usize {
    let packer = BitPacker4x::new();
    numbers
        .chunks_exact_mut(BLOCK)
        .fold(0, |at, block| at + 1 + packer.decompress(&bytes[at + 1..], block, bytes[at].min(32)))
}

#[inline(always)]
fn take_rest(bytes: &[u8], len: usize, column: &mut [u32]) -> usize {
    let rest = &bytes[1..];
    1 + match bytes[0] {
        1 => convert(rest, len, column, u32::from),
        2 => 2 * convert(rest.as_chunks().0, len, column, |two| u16::from_le_bytes(two).into()),
        _ => 4 * convert(rest.as_chunks().0, len, column, u32::from_le_bytes),
    }
}

/// Converts `len` items and the rest of their last [`LANES`], and returns `len`.
#[inline(always)]
fn convert<A: Copy, B>(from: &[A], len: usize, to: &mut [B], each: impl Fn(A) -> B) -> usize {
    let from = &from.as_chunks::<LANES>().0[..len.div_ceil(LANES)];
    for (to, from) in to.as_chunks_mut::<LANES>().0[..from.len()].iter_mut().zip(from) {
        *to = from_fn(|lane| each(from[lane]));
    }
    len
}
