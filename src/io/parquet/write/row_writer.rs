//! Making a row that is not the input's own.

use std::io::{self, Write};

use crate::io::parquet::row::frame;
use crate::io::parquet::schema::{Leaf, Levels};
use crate::io::parquet::types::{Physical, integer_of};
use crate::value::Value;

/// Writes sections of a row. Past a limit it only counts their bytes, so that a refusal can name the size.
pub(crate) struct RowWriter<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    limit: usize,
    /// How many bytes have been counted and not kept.
    pub(super) dropped: usize,
    /// Where the header of the section's last run is.
    run: Option<usize>,
}

impl<'a> RowWriter<'a> {
    /// Replaces the contents of `bytes`.
    pub fn new(bytes: &'a mut Vec<u8>, limit: usize) -> Self {
        bytes.clear();
        Self { bytes, limit, dropped: 0, run: None }
    }

    /// The row, or its size if that is over the limit.
    pub fn finish(self) -> Result<&'a [u8], usize> {
        if self.dropped == 0 { Ok(self.bytes) } else { Err(self.bytes.len() + self.dropped) }
    }

    #[inline]
    pub(super) fn put(&mut self, bytes: &[u8]) {
        let len = self.bytes.len() + bytes.len();
        if len + self.dropped > self.limit {
            return self.dropped += bytes.len();
        } else if len > self.bytes.capacity().max(64 << 10) {
            // A vector that grows holds two copies, so a large one grows only once.
            self.bytes.reserve_exact(self.limit - self.bytes.len());
        }
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub(super) fn start_section(&mut self, leaf: &Leaf) -> usize {
        if leaf.levels.repetition > 0 {
            self.run = None;
            self.put(&[0; 4]);
        }
        self.bytes.len()
    }

    #[inline]
    pub(super) fn end_section(&mut self, leaf: &Leaf, start: usize) {
        if leaf.levels.repetition > 0 {
            self.set_length(start);
        }
    }

    /// Puts the length of the bytes from `start` on before them.
    fn set_length(&mut self, start: usize) {
        if self.dropped == 0 {
            let len = frame(&self.bytes[start..]);
            self.bytes[start - 4..start].copy_from_slice(&len);
        }
    }

    /// Starts an entry, whose value follows unless it is null.
    #[inline]
    pub(super) fn entry(&mut self, leaf: &Leaf, Levels { repetition, definition }: Levels) {
        if leaf.levels.repetition == 0 {
            return self.put(&[definition][..usize::from(leaf.levels.definition > 0)]);
        }
        match self.run.and_then(|at| self.bytes.get_mut(at..at + 3)) {
            Some([a, b, count]) if [*a, *b] == [repetition, definition] && *count < u8::MAX => {
                *count += 1
            }
            _ => {
                self.run = Some(self.bytes.len());
                self.put(&[repetition, definition, 1]);
            }
        }
    }

    #[inline]
    pub(super) fn value(&mut self, leaf: &Leaf, value: &[u8]) {
        if leaf.physical == Physical::Bytes {
            self.put(&frame(value));
        }
        self.put(value);
    }

    /// Writes the JSON of `value` as a string.
    pub(super) fn json(&mut self, value: &Value<'_>) -> Option<()> {
        self.put(&[0; 4]);
        let start = self.bytes.len();
        value.write_json(self).ok().map(|()| self.set_length(start))
    }

    /// Writes an integer as a value of `leaf`, if it fits.
    #[inline]
    pub(super) fn integer(&mut self, leaf: &Leaf, integer: i128) -> Option<()> {
        let (little, big) = (integer.to_le_bytes(), integer.to_be_bytes());
        let sign = if integer < 0 { 0xFF } else { 0 };
        let wide = [[sign; 16], big];
        let bytes = match leaf.physical {
            Physical::Int32 => &little[..4],
            Physical::Int64 => &little[..8],
            Physical::Fixed(width) => {
                &wide.as_flattened()[32usize.checked_sub(width as usize)?..]
            }
            _ => &big,
        };
        let fits =
            bytes.len() >= 16 || integer_of(leaf.physical, leaf.logical, bytes) == Some(integer);
        fits.then(|| self.value(leaf, bytes))
    }
}

impl Write for RowWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
