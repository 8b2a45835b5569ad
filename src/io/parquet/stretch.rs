//! Making many rows at once from leaves outside any list.
//!
//! A *stretch* is some consecutive rows that a column has decoded. The rows are first measured, which
//! gives each its place in the chunk. Then each column copies its values to those places in one loop.

use std::ops::Range;

/// The most rows in a stretch.
pub(super) const LONGEST_STRETCH: usize = 1024;

/// One column's next rows.
pub(super) struct Stretch<'a> {
    /// The definition level of a row with a value. If it is 0, rows have no level.
    pub defined: u8,
    /// Each row's definition level, or `None` if every row has a value.
    pub definitions: Option<&'a [u8]>,
    pub values: StretchValues<'a>,
}

/// The values of a stretch's rows that are not null.
pub(super) enum StretchValues<'a> {
    Fixed {
        bytes: &'a [u8],
        width: usize,
    },
    /// Strings in `bytes`. If that is a dictionary, `indexes` has their numbers.
    Strings {
        bytes: &'a [u8],
        places: &'a [Range<usize>],
        indexes: &'a [u32],
    },
}

impl Stretch<'_> {
    /// Adds to `lens` what this column takes in each of `rows`, which ascend.
    pub fn measure(&self, rows: &[u16], lens: &mut [usize]) {
        let level = usize::from(self.defined > 0);
        match self.values {
            StretchValues::Fixed { width, .. } => self.for_each(rows, lens, |len, _, value| {
                *len += level + value.map_or(0, |_| width);
            }),
            StretchValues::Strings { places, .. } => self.for_each(rows, lens, |len, _, value| {
                *len += level + value.map_or(0, |at| 4 + (places[at].end - places[at].start));
            }),
        }
    }

    /// Writes this column's section of each of `rows` at its cursor in `out`, and moves the cursor on.
    pub fn copy(&self, rows: &[u16], cursors: &mut [usize], out: &mut [u8]) {
        match self.values {
            // With a constant width, a copy is one instruction.
            StretchValues::Fixed { bytes, width: 4 } => {
                self.copy_with(rows, cursors, out, |at, out| {
                    put(&bytes.as_chunks::<4>().0[at], out)
                })
            }
            StretchValues::Fixed { bytes, width: 8 } => {
                self.copy_with(rows, cursors, out, |at, out| {
                    put(&bytes.as_chunks::<8>().0[at], out)
                })
            }
            StretchValues::Fixed { bytes, width } => {
                self.copy_with(rows, cursors, out, |at, out| {
                    put(&bytes[at * width..][..width], out)
                })
            }
            StretchValues::Strings { bytes, places, .. } => self.copy_with(
                rows,
                cursors,
                out,
                #[inline(always)]
                |at, out| {
                    let string = &bytes[places[at].clone()];
                    put(&(string.len() as u32).to_le_bytes(), out) + put(string, &mut out[4..])
                },
            ),
        }
    }

    /// The same, where `put_value` writes the value with a given number and returns its length.
    #[inline(always)]
    fn copy_with(
        &self,
        rows: &[u16],
        cursors: &mut [usize],
        out: &mut [u8],
        put_value: impl Fn(usize, &mut [u8]) -> usize,
    ) {
        let has_level = self.defined > 0;
        self.for_each(
            rows,
            cursors,
            #[inline(always)]
            |cursor, level, value| {
                let mut end = *cursor;
                if has_level {
                    end += put(&[level], &mut out[end..]);
                }
                *cursor = end + value.map_or(0, |at| put_value(at, &mut out[end..]));
            },
        );
    }

    /// Visits each of `rows` with its item of `others`, its level, and the number of its value if any.
    #[inline(always)]
    fn for_each(
        &self,
        rows: &[u16],
        others: &mut [usize],
        mut visit: impl FnMut(&mut usize, u8, Option<usize>),
    ) {
        let (rows, defined) = (rows.iter().map(|&row| usize::from(row)).zip(others), self.defined);
        let Some(definitions) = self.definitions else {
            return rows.for_each(|(row, other)| visit(other, defined, Some(row)));
        };
        let (mut counted, mut values) = (0, 0);
        for (row, other) in rows {
            while counted < row {
                values += usize::from(definitions[counted] == defined);
                counted += 1;
            }
            visit(other, definitions[row], (definitions[row] == defined).then_some(values));
        }
    }
}

/// Copies `bytes` to the start of `out`, and returns their length.
#[inline(always)]
pub(super) fn put(bytes: &[u8], out: &mut [u8]) -> usize {
    out[..bytes.len()].copy_from_slice(bytes);
    bytes.len()
}
