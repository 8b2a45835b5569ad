//! The sort as MapReduce: an identity job in total order.

use super::cutoff::{Cutoff, SharedHistogram};
use super::key_room::KeyRoom;
use super::open::Sort;
use super::order::{KeyEncoder, Order, first_hash};
use super::style::Duplicates;
use super::top_k::TopK;
use crate::mapreduce::{
    CHUNK_BYTES, Emitter, Key, Mapper, Output, Record, Reducer, Shuffle, Target, Values,
};
use crate::memory::Share;
use crate::size::Size;
use crate::{Error, Result};

impl Sort<'_> {
    /// Writes all the records in order.
    ///
    /// [Parts](Target::parts) are of about equal size. Each has any header, and no key is in two of
    /// them. They cannot be used with a limit.
    pub fn write<'t>(mut self, out: impl Into<Target<'t>>) -> Result<()> {
        let mut out = out.into().create(self.engine)?;
        if out.dir().is_some() {
            if self.style.limit.is_some() {
                return Err(Error::invalid("--limit cannot be used with --partitions"));
            }
            self.order.keep_keys();
        }
        let (sort, shuffle) = (&self, map(&self, out.partitions())?);
        match (sort.style.limit, sort.style.duplicates) {
            (Some(left), _) => shuffle.reduce(|| Limited { groups: Groups::new(sort), left }, out),
            (None, Duplicates::Keep) => shuffle.reduce(|| AllRecords(sort), out),
            (None, _) => shuffle.reduce(|| Groups::new(sort), out),
        }
    }
}

fn map(sort: &Sort, parts: usize) -> Result<Shuffle> {
    let Sort { engine, files, order, style, job } = sort;
    let largest_record = Share::RECORD.of(engine.budget().cap());
    let room = &KeyRoom::new(engine.budget(), 0);
    let mut job = job
        .clone()
        .total_order(parts)
        .record_copies(if order.is_plain() { 0 } else { room.copies })
        .mapper_share(if style.limit.is_some() { 0.5 } else { 0.0 })
        .selective(style.limit.is_some())
        .setting("the seed from --random-source", order.seed());
    // A reducer that counts holds the group's first record meanwhile.
    let holds_record = style.duplicates == Duplicates::Count && order.has_keys();
    if style.duplicates == Duplicates::Keep && order.has_keys() && parts > 1 {
        let order = order.clone();
        job = job.group_by_prefix(move |key| order.keys_len(key));
    }
    if order.starts_random() && parts > 1 {
        job = job.total_order_at(parts, move |part| first_hash(part, parts).into());
    }
    let (fits, encoder) = (job.fits(files), || KeyEncoder::new(order));
    let histogram = SharedHistogram::default();
    job.map(files, |bytes| {
        let grouped = style.duplicates != Duplicates::Keep;
        let cutoff = style.limit.map(|limit| histogram.cutoff(limit, grouped, bytes / 8));
        Ok(KeyMapper {
            sort,
            encoder: encoder(),
            room,
            top_bytes: bytes / 8 * 7,
            top: None,
            cutoff,
        })
    })
    .map(|shuffle| shuffle.reducer_memory(if holds_record { largest_record } else { 0 }))
    .map_err(|error| if fits { room.raise(error, order.most_copies()) } else { error })
}

struct KeyMapper<'a> {
    sort: &'a Sort<'a>,
    encoder: KeyEncoder<'a>,
    room: &'a KeyRoom,
    top_bytes: usize,
    /// Under a limit, until it has proved too large to hold.
    top: Option<TopK>,
    cutoff: Option<Cutoff<'a>>,
}

impl KeyMapper<'_> {
    #[cold]
    fn check_room(&self, record: Record<'_>) -> Result<()> {
        let needed = self.sort.order.memory(record.data);
        if needed <= self.room.bytes {
            return Ok(());
        }
        let Record { file, offset, data, .. } = record;
        let size = Size(data.len() as u64);
        let what = format!("{file}, byte {offset}: a record of {size} with these keys");
        Err(self.room.refuse(Error::memory(what, self.room.cap_for(needed))))
    }
}

impl Mapper for KeyMapper<'_> {
    fn setup(&mut self, _: &mut Emitter) -> Result<()> {
        let grouped = self.sort.style.duplicates != Duplicates::Keep;
        self.top = self.sort.style.limit.map(|limit| TopK::new(limit, grouped, self.top_bytes));
        Ok(())
    }

    #[inline(always)]
    fn map(&mut self, record: Record<'_>, out: &mut Emitter) -> Result<()> {
        if record.data.len() > Order::SHORT_RECORD {
            self.check_room(record)?;
        }
        let (key, value) = self.encoder.encode(record.data);
        if self.cutoff.as_mut().is_some_and(|cutoff| !cutoff.admits(key)) {
            return Ok(());
        }
        if let Some(top) = &mut self.top {
            if top.offer(key, value) {
                return Ok(());
            }
            release(self.sort, self.top.take(), out)?;
        }
        out.emit(key, value)
    }

    fn end_chunk(&mut self, _: &mut Emitter) -> Result<bool> {
        self.encoder.shrink_to(CHUNK_BYTES);
        Ok(false)
    }

    fn cleanup(&mut self, out: &mut Emitter) -> Result<()> {
        release(self.sort, self.top.take(), out)
    }
}

/// Emits what a limit has kept.
fn release(sort: &Sort, top: Option<TopK>, out: &mut Emitter) -> Result<()> {
    for (key, value, count) in top.into_iter().flat_map(TopK::into_records) {
        out.emit(&key[..], &value[..])?;
        if sort.style.duplicates == Duplicates::Count {
            (1..count).try_for_each(|_| out.emit(&key[..], &[0u8; 0]))?;
        }
    }
    Ok(())
}

impl Sort<'_> {
    fn write_header(&self, out: &mut Output<'_>) -> Result<()> {
        if out.starts_partition() {
            self.files.header.write(out)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn write_record(
        &self,
        count: u64,
        key: &[u8],
        value: &[u8],
        out: &mut Output<'_>,
    ) -> Result<()> {
        Ok(self.style.write(count, out, |out| self.order.decode(key, value, out))?)
    }
}

/// Writes every record.
struct AllRecords<'a>(&'a Sort<'a>);

impl Reducer for AllRecords<'_> {
    const INDEPENDENT: bool = true;
    const UNGROUPED: bool = true;

    fn setup(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.0.write_header(out)
    }

    fn reduce(&mut self, _: Key<'_>, records: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        while let Some((key, value)) = records.next_pair()? {
            self.0.write_record(1, key, value, out)?;
        }
        Ok(())
    }
}

/// Writes the first record of each key.
struct Groups<'a> {
    sort: &'a Sort<'a>,
    first: Vec<u8>,
}

impl<'a> Groups<'a> {
    fn new(sort: &'a Sort<'a>) -> Self {
        Self { sort, first: Vec::new() }
    }
}

impl Reducer for Groups<'_> {
    const INDEPENDENT: bool = true;

    fn setup(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.sort.write_header(out)
    }

    #[inline]
    fn reduce(
        &mut self,
        key: Key<'_>,
        values: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let first = values.next()?.unwrap_or_default();
        if self.sort.style.duplicates != Duplicates::Count {
            return self.sort.write_record(1, &key, first, out);
        }
        first.clone_into(&mut self.first);
        let mut count = 1;
        while values.next()?.is_some() {
            count += 1;
        }
        self.sort.write_record(count, &key, &self.first, out)
    }
}

/// Stops writing at the limit.
struct Limited<'a> {
    groups: Groups<'a>,
    left: u64,
}

impl Reducer for Limited<'_> {
    fn setup(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.groups.setup(out)
    }

    fn reduce(
        &mut self,
        key: Key<'_>,
        values: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let sort = self.groups.sort;
        if sort.style.duplicates != Duplicates::Keep && self.left > 0 {
            self.left -= 1;
            return self.groups.reduce(key, values, out);
        }
        while self.left > 0
            && let Some(value) = values.next()?
        {
            self.left -= 1;
            sort.write_record(1, &key, value, out)?;
        }
        Ok(())
    }
}
