//! The entries of the dictionary and of the group table.

use super::bytes::Bytes;
use super::impacts::Impacts;
use super::{BLOCK, GROUP};
use crate::codec::varint;

/// What the dictionary says of a term. It holds lengths, never offsets.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TermEntry {
    /// Documents that hold the term.
    pub df: u32,
    /// Occurrences in all.
    pub cf: u64,
    /// The length of the list.
    pub list_bytes: u64,
    /// A list of one block has no skip data; this much at its end is the block.
    pub block_bytes: u32,
}

impl TermEntry {
    /// The list's entries in the group table.
    #[inline]
    pub fn groups(&self) -> u32 {
        if self.df as usize <= BLOCK { 0 } else { self.df.div_ceil((BLOCK * GROUP) as u32) }
    }

    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        let repeats = self.cf - u64::from(self.df);
        varint::push(out, u64::from(self.df) << 1 | u64::from(repeats > 0));
        if repeats > 0 {
            varint::push(out, repeats);
        }
        varint::push(out, self.list_bytes);
        if self.groups() == 0 {
            varint::push(out, self.block_bytes.into());
        }
    }

    #[inline(always)]
    pub fn read(bytes: &mut Bytes) -> Option<TermEntry> {
        // Most terms are rare, so each of their numbers is one byte. Whether one has repeats is too
        // random to branch on, so a missing count of them is shifted in as 0.
        if let Some(&four @ [flagged @ 2..0x80, ..]) = bytes.0.first_chunk::<4>() {
            let has_repeats = flagged & 1;
            let rest = u32::from_le_bytes(four) >> 8 << (8 - 8 * has_repeats);
            if rest & 0x80_8080 == 0 {
                let ([repeats, list, block, _], df) = (rest.to_le_bytes(), flagged >> 1);
                bytes.take(3 + usize::from(has_repeats))?;
                let (df, cf) = (df.into(), (df + repeats).into());
                return Some(TermEntry {
                    df,
                    cf,
                    list_bytes: list.into(),
                    block_bytes: block.into(),
                });
            }
        }
        let flagged = bytes.varint32()?;
        let df = Some(flagged >> 1).filter(|&df| df > 0)?;
        let repeats = if flagged & 1 == 1 { bytes.varint()? } else { 0 };
        let cf = repeats.checked_add(df.into())?;
        let mut entry = TermEntry { df, cf, list_bytes: bytes.varint()?, block_bytes: 0 };
        if entry.groups() == 0 {
            entry.block_bytes = bytes.varint32()?;
        }
        Some(entry)
    }
}

/// A term's first eight bytes, padded with zeros. The dictionary's index keeps one for each block.
pub(crate) fn term_prefix(term: &[u8]) -> [u8; 8] {
    std::array::from_fn(|i| term.get(i).copied().unwrap_or(0))
}

/// The upper level of a list's skip data: one entry for each group of blocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupEntry {
    pub last_doc: u32,
    /// Where the group ends, counted from the start of its list.
    pub end: u64,
    /// This much at the group's end is the skip data of its blocks.
    pub skip_bytes: u16,
    pub impacts: Impacts,
}

impl GroupEntry {
    pub const BYTES: usize = 14 + Impacts::BYTES;

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.last_doc.to_le_bytes());
        out.extend(self.end.to_le_bytes());
        out.extend(self.skip_bytes.to_le_bytes());
        out.extend(self.impacts.as_bytes());
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> GroupEntry {
        fn field<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
            std::array::from_fn(|i| bytes[start + i])
        }
        GroupEntry {
            last_doc: u32::from_le_bytes(field(bytes, 0)),
            end: u64::from_le_bytes(field(bytes, 4)),
            skip_bytes: u16::from_le_bytes(field(bytes, 12)),
            impacts: Impacts::from_bytes(field(bytes, 14)),
        }
    }
}
