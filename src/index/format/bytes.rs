//! Front-coded strings, and a checked cursor over bytes.

use crate::codec::varint;

/// A length of this or more leaves its nibble for a varint.
const LONG: usize = 15;

/// Appends what `text` adds to `previous`, and makes it the previous string.
#[inline]
pub(crate) fn put_front_coded(out: &mut Vec<u8>, previous: &mut Vec<u8>, text: &[u8]) {
    let shared = previous.iter().zip(text).take_while(|(a, b)| a == b).count();
    let suffix = &text[shared..];
    out.push((shared.min(LONG) << 4 | suffix.len().min(LONG)) as u8);
    for length in [shared, suffix.len()] {
        if length >= LONG {
            varint::push(out, (length - LONG) as u64);
        }
    }
    out.extend_from_slice(suffix);
    previous.truncate(shared);
    previous.extend_from_slice(suffix);
}

/// The bytes that are still to be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    #[inline]
    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub fn varint(&mut self) -> Option<u64> {
        match *self.0 {
            [byte @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Some(byte.into())
            }
            _ => varint::take(&mut self.0),
        }
    }

    #[inline(always)]
    pub fn varint32(&mut self) -> Option<u32> {
        self.varint()?.try_into().ok()
    }

    pub fn varints<const N: usize>(&mut self) -> Option<[u64; N]> {
        let mut numbers = [0; N];
        numbers.iter_mut().try_for_each(|number| self.varint().map(|read| *number = read))?;
        Some(numbers)
    }

    #[inline]
    pub fn string(&mut self) -> Option<&'a [u8]> {
        varint::take_bytes(&mut self.0)
    }

    /// A string that must be UTF-8.
    pub fn text(&mut self) -> Option<String> {
        String::from_utf8(self.string()?.to_vec()).ok()
    }

    /// Turns `previous` into the next front-coded string, and gives how many bytes the two share.
    #[inline(always)]
    pub fn front_coded(&mut self, previous: &mut Vec<u8>) -> Option<usize> {
        let nibbles = usize::from(self.u8()?);
        let mut length = |nibble| match nibble {
            LONG => LONG.checked_add(self.varint32()? as usize),
            short => Some(short),
        };
        let (shared, suffix) = (length(nibbles >> 4)?, length(nibbles & 15)?);
        previous.get(..shared)?;
        previous.truncate(shared);
        match self.0.first_chunk::<16>() {
            // A copy of fixed size needs no call.
            Some(more) if suffix <= more.len() => previous.extend_from_slice(more),
            _ => previous.extend_from_slice(self.0.get(..suffix)?),
        }
        previous.truncate(shared + suffix);
        self.take(suffix).map(|_| shared)
    }
}
