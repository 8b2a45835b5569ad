//! The table of splits. There may be millions of files, so all but the first few hundred wait in
//! scratch space.

use std::ops::Range;
use std::sync::Arc;

use super::chunk::CHUNK_BYTES;
use super::entry::{Entry, Unit};
use super::framing::Framing;
use super::host::Host;
use crate::disk::Store;
use crate::{Reservation, Result};

const RESIDENT: usize = 64 << 10;

/// So few bytes are not reserved, as no other small structure is.
const SLACK: usize = 4 << 10;

/// A group's entries take at most this many bytes, and one entry more.
const GROUP_ENTRIES: usize = 32 << 10;

const MANY_SPLITS: u64 = 8;

/// A group's first split, and where its entries start and end.
type Row = [u64; 3];

/// A sequence of *groups*. A group is one file of records, which is one split or is cut by offset
/// into many; or it is some files that are taken whole, which are one split.
pub(super) struct Listing {
    entries: Arc<Store>,
    rows: Arc<Store>,
    gathered: FileGroup,
    /// The bytes of a split, in a file that is cut by offset.
    step: u64,
    pub splits: u64,
    /// The splits whose length is not known in advance.
    pub streams: u64,
    /// The other splits that are Parquet's row groups.
    pub row_splits: u64,
    memory: Reservation,
}

#[derive(Default)]
struct FileGroup {
    entries: Vec<u8>,
    /// The size of its files.
    bytes: u64,
    is_stream: bool,
}

impl Listing {
    pub fn new(host: &dyn Host, step: usize) -> Result<Self> {
        Ok(Self {
            memory: host.budget().reserve("the list of files", 2 * (RESIDENT + GROUP_ENTRIES))?,
            entries: host.scratch().store(RESIDENT)?,
            rows: host.scratch().store(RESIDENT)?,
            gathered: FileGroup::default(),
            step: step as u64,
            splits: 0,
            streams: 0,
            row_splits: 0,
        })
    }

    pub fn push(&mut self, entry: &Entry) -> Result<()> {
        if let Unit::Rows { splits } = entry.layout.unit {
            self.end_group(1)?;
            entry.pack(&mut self.gathered.entries);
            // Workers get even shares of many splits. They take turns with a few, as with streams.
            *(if splits < MANY_SPLITS { &mut self.streams } else { &mut self.row_splits }) +=
                splits;
            return self.end_group(splits);
        } else if let Unit::Framed(_) = entry.layout.unit {
            self.end_group(1)?;
            entry.pack(&mut self.gathered.entries);
            let len = entry.seekable_body().map(|body| body.end - body.start);
            self.gathered.is_stream = len.is_none();
            return self.end_group(len.map_or(1, |len| len.div_ceil(self.step(entry)).max(1)));
        }
        let (size, listed) = (entry.size().unwrap_or(0), self.gathered.entries.len());
        if listed > GROUP_ENTRIES || listed as u64 + self.gathered.bytes + size > CHUNK_BYTES as u64
        {
            self.end_group(1)?;
        }
        self.gathered.bytes += size;
        self.gathered.is_stream |= entry.layout.unit == Unit::File && entry.plain_size().is_none();
        entry.pack(&mut self.gathered.entries);
        Ok(())
    }

    /// The listing is whole only after this.
    pub fn finish(&mut self) -> Result<()> {
        self.end_group(1)?;
        let resident = |store: &Store| store.len().min(RESIDENT as u64) as usize;
        self.memory.resize((resident(&self.entries) + resident(&self.rows)).saturating_sub(SLACK))
    }

    /// Ends the group that is being gathered, if there is one, as so many `splits`.
    fn end_group(&mut self, splits: u64) -> Result<()> {
        let FileGroup { entries, is_stream, .. } = std::mem::take(&mut self.gathered);
        if entries.is_empty() {
            return Ok(());
        }
        let start = self.entries.len();
        self.entries.append(&entries)?;
        self.rows.append(bytemuck::bytes_of::<Row>(&[self.splits, start, self.entries.len()]))?;
        self.splits += splits;
        self.streams += u64::from(is_stream);
        Ok(())
    }

    /// The bytes in a split of `entry`.
    fn step(&self, entry: &Entry) -> u64 {
        match entry.framing() {
            Some(Framing::Fixed { size }) => (self.step / size as u64).max(1) * size as u64,
            _ => self.step,
        }
    }

    pub fn groups(&self) -> u64 {
        self.rows.len() / size_of::<Row>() as u64
    }

    fn row(&self, group: u64) -> Result<Row> {
        let (mut row, offset) = (Row::default(), group * size_of::<Row>() as u64);
        self.rows.read_exact_at(bytemuck::bytes_of_mut(&mut row), offset)?;
        Ok(row)
    }

    pub fn group(&self, group: u64) -> Result<Vec<Entry>> {
        let [_, start, end] = self.row(group)?;
        let mut bytes = vec![0; (end - start) as usize];
        self.entries.read_exact_at(&mut bytes, start)?;
        let mut rest = &bytes[..];
        std::iter::from_fn(|| (!rest.is_empty()).then(|| Entry::unpack(&mut rest))).collect()
    }

    /// The files of `split`. If its one file is cut by offset, the split's records start in the
    /// range that comes too. For Parquet, the range is of the file's own splits.
    pub fn split(&self, split: u64) -> Result<(Vec<Entry>, Option<Range<u64>>)> {
        let (mut low, mut high, mut first_split) = (0, self.groups(), 0);
        while high - low > 1 {
            let middle = low.midpoint(high);
            match self.row(middle)? {
                [first, ..] if first <= split => (low, first_split) = (middle, first),
                _ => high = middle,
            }
        }
        let entries = self.group(low)?;
        let range = entries.first().and_then(|entry| {
            if let Unit::Rows { .. } = entry.layout.unit {
                return Some(split - first_split..split - first_split + 1);
            }
            let (body, step) = (entry.seekable_body()?, self.step(entry));
            let start = body.start + (split - first_split) * step;
            Some(start..body.end.min(start.saturating_add(step)))
        });
        Ok((entries, range))
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
        (0..self.groups()).try_for_each(|group| self.group(group)?.iter().try_for_each(&mut visit))
    }
}
