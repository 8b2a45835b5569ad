//! From a batch of rows to one data page for each leaf. The pages are of version 1.

use std::ops::Range;

use super::compress::{OpenPage, PageCompressor, PageHeader};
use super::row_group::{GroupPages, WaitingPage};
use super::statistics::{Bounds, ChunkStatistics};
use crate::io::parquet::encoding::{
    DELTA_BINARY_PACKED, HybridWriter, PLAIN, RLE, RLE_DICTIONARY, bit_width, write_deltas,
};
use crate::io::parquet::row::{frame, take_framed, take_run, take_section};
use crate::io::parquet::schema::{Leaf, Levels};
use crate::io::parquet::thrift::ThriftWriter;
use crate::io::parquet::types::Physical;
use crate::{Error, Result};

/// Consecutive rows of a row group.
#[derive(Default)]
pub(super) struct RowBatch {
    /// Its place in the row group.
    pub number: usize,
    /// The framed rows, and for each where its next section starts.
    pub bytes: Vec<u8>,
    pub cursors: Vec<u32>,
}

/// What one thread needs to encode batches.
pub(super) struct BatchEncoder {
    pub compressor: PageCompressor,
    /// One leaf of the batch: its encoded levels, its PLAIN values, and their numbers in the dictionary.
    levels: [Vec<u8>; 2],
    values: Vec<u8>,
    numbers: Vec<u32>,
    stored: Vec<u8>,
}

impl BatchEncoder {
    /// An encoder for batches of up to `len` bytes, and for longer rows by themselves.
    pub fn new(is_dense: bool, len: usize) -> Result<Self> {
        let (values, numbers) = (vec![0; len + 32], Vec::with_capacity(len / 4));
        let (levels, stored) = (Default::default(), Vec::with_capacity(len + len / 4));
        Ok(Self { compressor: PageCompressor::new(is_dense)?, levels, values, numbers, stored })
    }

    /// Adds the pages of `batch` to `group`.
    pub fn encode(&mut self, batch: &mut RowBatch, group: &GroupPages) -> Result<()> {
        let leaves = group.template.schema.leaves.iter().enumerate();
        // Later batches wait for this one's turn at every leaf, so even a failure takes them all.
        let (mut pages, mut outcome) = (Vec::with_capacity(leaves.len()), Ok(()));
        for (number, leaf) in leaves {
            let long =
                (batch.bytes.len() > self.values.len()).then(|| self.long_section(leaf, batch));
            let page = match long.flatten() {
                Some(section) => {
                    self.encode_long(number, &batch.bytes[section], batch.number, group)
                }
                None => self.encode_leaf(number, batch, group),
            };
            outcome = outcome.and(page.map(|page| pages.push(page)));
        }
        outcome.and_then(|()| group.add_batch(batch.number, &pages))
    }

    fn encode_leaf(
        &mut self,
        number: usize,
        batch: &mut RowBatch,
        group: &GroupPages,
    ) -> Result<WaitingPage> {
        let leaf = &group.template.schema.leaves[number];
        let gathered = self.gather(leaf, batch);
        let (entries, nulls, len) = gathered.unwrap_or_default();
        let values = &self.values[..len];
        let statistics = ChunkStatistics {
            bounds: Bounds::of(leaf, values),
            nulls: nulls as u64,
            entries: entries as u64,
        };
        // Packed differences are smaller than compressed integers, and several times faster to make.
        let is_integer = matches!(leaf.physical, Physical::Int32 | Physical::Int64) && len > 0;
        let (encoding, width) = group.in_turn(number, batch.number, |chunk| {
            let encoding = match chunk.dictionary.number_all(values, &mut self.numbers) {
                true => RLE_DICTIONARY,
                false if is_integer => DELTA_BINARY_PACKED,
                false => PLAIN,
            };
            chunk.add(statistics, encoding);
            (encoding, bit_width(chunk.dictionary.len().max(2) as u32 - 1))
        });
        gathered.ok_or_else(not_a_row)?;

        self.stored.clear();
        let mut store = |bytes: &[u8]| {
            self.stored.extend(bytes);
            Ok(())
        };
        let mut page = self.compressor.start(encoding == PLAIN && leaf.has_numbers(), &mut store);
        for levels in self.levels.iter().filter(|levels| !levels.is_empty()) {
            page.write(&frame(levels));
            page.write(levels);
        }
        match encoding {
            RLE_DICTIONARY => {
                page.write(&[width]);
                let mut writer = HybridWriter::new(width, |bytes: &[u8]| page.write(bytes));
                writer.extend(&self.numbers);
                writer.finish();
            }
            PLAIN => write_plain(leaf, [values].into_iter(), &mut page),
            _ if leaf.physical == Physical::Int32 => write_deltas::<4>(values, |it| page.write(it)),
            _ => write_deltas::<8>(values, |it| page.write(it)),
        }
        let header = finish(page, entries, encoding)?;
        group.add_page(|out| out(&self.stored).map(|()| header))
    }

    /// Takes the next section of each row. Returns the numbers of entries and nulls, and the length of the values.
    fn gather(&mut self, leaf: &Leaf, batch: &mut RowBatch) -> Option<(usize, usize, usize)> {
        self.levels.iter_mut().for_each(Vec::clear);
        let ([repetitions, definitions], most) = (&mut self.levels, leaf.levels);
        let mut repetitions =
            HybridWriter::new(bit_width(most.repetition.into()), |it: &[u8]| {
                repetitions.extend(it)
            });
        let mut definitions =
            HybridWriter::new(bit_width(most.definition.into()), |it: &[u8]| {
                definitions.extend(it)
            });
        let (mut entries, mut nulls, mut len, out) = (0, 0, 0, &mut self.values[..]);
        if most.repetition == 0 {
            let null = |before, level: u8| {
                definitions.repeat(most.definition.into(), before);
                definitions.repeat(level.into(), 1);
                nulls += 1;
            };
            let defined = most.definition;
            // With a constant width, each of these is a loop of a few instructions.
            let (values_len, last_values) = match leaf.physical.width() {
                Some(4) => gather_flat(batch, defined, out, null, |_| Some(4)),
                Some(8) => gather_flat(batch, defined, out, null, |_| Some(8)),
                Some(width) => gather_flat(batch, defined, out, null, |_| Some(width)),
                None => gather_flat(batch, defined, out, null, |value| {
                    Some(4 + u32::from_le_bytes(*value.first_chunk()?) as usize)
                }),
            }?;
            definitions.repeat(defined.into(), last_values);
            (entries, len) = (batch.cursors.len(), values_len);
        } else {
            for cursor in &mut batch.cursors {
                let mut rest = batch.bytes.get(*cursor as usize..)?;
                let mut section = take_framed(&mut rest)?;
                while !section.is_empty() {
                    let (levels, count, values) = take_run(leaf, &mut section)?;
                    out.get_mut(len..len + values.len())?.copy_from_slice(values);
                    repetitions.repeat(levels.repetition.into(), count);
                    definitions.repeat(levels.definition.into(), count);
                    nulls += if values.is_empty() { count } else { 0 };
                    (entries, len) = (entries + count, len + values.len());
                }
                *cursor = (batch.bytes.len() - rest.len()) as u32;
            }
        }
        repetitions.finish();
        if most.definition > 0 {
            definitions.finish();
        }
        Some((entries, nulls, len))
    }

    /// Takes the next section of a batch's one row, if it is too long to be gathered.
    fn long_section(&self, leaf: &Leaf, batch: &mut RowBatch) -> Option<Range<usize>> {
        let mut rest = batch.bytes.get(*batch.cursors.first()? as usize..)?;
        let len = take_section(leaf, &mut rest)?.len();
        let end = batch.bytes.len() - rest.len();
        (len + 64 > self.values.len()).then(|| {
            batch.cursors[0] = end as u32;
            end - len..end
        })
    }

    /// Makes a plain page of one `section`, without copying its values or its levels.
    fn encode_long(
        &mut self,
        number: usize,
        section: &[u8],
        batch: usize,
        group: &GroupPages,
    ) -> Result<WaitingPage> {
        let leaf = &group.template.schema.leaves[number];
        let runs = || {
            let mut rest = section;
            std::iter::from_fn(move || take_run(leaf, &mut rest))
        };
        let (mut statistics, mut entries) = (ChunkStatistics::default(), 0);
        for (_, count, values) in runs() {
            let nulls = if values.is_empty() { count as u64 } else { 0 };
            statistics.add(ChunkStatistics {
                bounds: Bounds::of(leaf, values),
                nulls,
                entries: count as u64,
            });
            entries += count;
        }
        group.in_turn(number, batch, |chunk| {
            chunk.add(statistics, PLAIN);
            chunk.dictionary.close();
        });
        group.add_page(|out| {
            let mut page = self.compressor.start(leaf.has_numbers(), out);
            let kinds: [fn(Levels) -> u8; 2] = [|it| it.repetition, |it| it.definition];
            for level in kinds.into_iter().filter(|level| level(leaf.levels) > 0) {
                let encode = |out: &mut dyn FnMut(&[u8])| {
                    let mut writer = HybridWriter::new(bit_width(level(leaf.levels).into()), out);
                    runs()
                        .for_each(|(levels, count, _)| writer.repeat(level(levels).into(), count));
                    writer.finish();
                };
                let mut len = 0;
                encode(&mut |bytes| len += bytes.len() as u32);
                page.write(&len.to_le_bytes());
                encode(&mut |bytes| page.write(bytes));
            }
            write_plain(leaf, runs().map(|(.., values)| values), &mut page);
            finish(page, entries, PLAIN)
        })
    }
}

/// Copies each row's value of a leaf outside any list to `out`. For a row whose level is less than
/// `defined`, it calls `null` with the number of values since the last null, and that level.
/// Returns the length of all the values, and the number of those after the last null.
#[inline(always)]
fn gather_flat(
    batch: &mut RowBatch,
    defined: u8,
    out: &mut [u8],
    mut null: impl FnMut(usize, u8),
    len_of: impl Fn(&[u8]) -> Option<usize>,
) -> Option<(usize, usize)> {
    let (bytes, mut end, mut values) = (&batch.bytes[..], 0, 0);
    for cursor in &mut batch.cursors {
        let mut at = *cursor as usize;
        if defined > 0 {
            let level = *bytes.get(at)?;
            at += 1;
            if level < defined {
                null(std::mem::take(&mut values), level);
                *cursor = at as u32;
                continue;
            }
        }
        let rest = bytes.get(at..)?;
        let len = len_of(rest)?;
        // A short value is moved with the bytes after it, without a call.
        match rest.first_chunk::<32>() {
            Some(short) if len <= 32 => *out.get_mut(end..)?.first_chunk_mut()? = *short,
            _ => out.get_mut(end..end + len)?.copy_from_slice(rest.get(..len)?),
        }
        (*cursor, end, values) = ((at + len) as u32, end + len, values + 1);
    }
    Some((end, values))
}

/// Writes a row's `values` in PLAIN encoding, which they have already unless they are booleans.
fn write_plain<'a>(leaf: &Leaf, values: impl Iterator<Item = &'a [u8]>, page: &mut OpenPage<'_>) {
    if leaf.physical != Physical::Boolean {
        return values.for_each(|values| page.write(values));
    }
    let mut booleans = values.flatten().peekable();
    while booleans.peek().is_some() {
        page.write(&[(0..8)
            .zip(&mut booleans)
            .fold(0, |byte, (bit, value)| byte | (value & 1) << bit)]);
    }
}

fn finish(page: OpenPage<'_>, entries: usize, encoding: u8) -> Result<PageHeader> {
    let entries = i32::try_from(entries)
        .map_err(|_| Error::invalid("a row has too many entries for a Parquet page"))?;
    page.finish(
        0,
        (5, ThriftWriter::default().i32(1, entries).i32(2, encoding).i32(3, RLE).i32(4, RLE)),
    )
}

pub(super) fn not_a_row() -> Error {
    Error::invalid("a Parquet output was given bytes that are not one of its records")
}
