//! The sort by fields as MapReduce.

use std::cmp::Ordering;
use std::sync::Arc;

use super::key::{FieldKey, KeyBuffer};
use super::options::Options;
use crate::codec::Encode;
use crate::corpus::{Bounded, Corpus, RecordEncoder, RecordWriter};
use crate::io::no_field;
use crate::io::parquet::Bound;
use crate::jobs::fields::RequiredField;
use crate::jobs::sort::cutoff::{Cutoff, SharedHistogram};
use crate::jobs::sort::key_room::KeyRoom;
use crate::jobs::sort::order::first_hash;
use crate::jobs::sort::top_k::TopK;
use crate::mapreduce::{
    CHUNK_BYTES, Emitter, Engine, Job, Key, Mapper, Output, Record, Reducer, Target, Values,
};
use crate::memory::Share;
use crate::value::Value;
use crate::{Error, Result};

/// A mapper may hold a record as JSON, and a field of it unescaped, filtered and encoded.
const MOST_COPIES: usize = 4;

/// Writes the records of `corpus` in order. A limit cannot be used with parts.
pub fn run<'a>(
    engine: &Engine,
    corpus: &Corpus,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<()> {
    // A conversion reads the records first, and may be the one to refuse a large one.
    let mut writer = RecordWriter::new(engine, corpus, out).map_err(|error| {
        KeyRoom::new(engine.budget(), corpus.source_bytes()).raise(error, MOST_COPIES)
    })?;
    let ((keys, seed), encoder) = (options.parse(engine)?, writer.encoder());
    if options.limit.is_some() && writer.parts() > 1 {
        return Err(Error::invalid("--limit cannot be used with --partitions"));
    }
    let plain = keys.iter().map_while(FieldKey::plain_order);
    let plain = plain.take_while(|(field, _)| !corpus.has_given_type(field));
    writer.sorted_by(plain.clone());
    let histogram = Arc::<SharedHistogram>::default();
    let may_skip =
        options.limit.is_some() && corpus.is_parquet() && engine.config().checkpoint.is_none();
    let bound = plain.take(1).find(|_| may_skip).map(|key| first_key_bound(key, histogram.clone()));
    let room = KeyRoom::new(engine.budget(), corpus.source_bytes());
    let mut job = Job::new(engine)
        .setting("the command", "sort --by")
        .setting("--by", format_args!("{:?}", options.keys))
        .setting("the ordering", &options.ordering)
        .setting("the seed from --random-source", seed)
        .setting("-u", options.unique)
        .setting("--limit", options.limit.map_or("not given".into(), |limit| limit.to_string()))
        .setting("the output's format", &encoder)
        .total_order(writer.parts())
        .record_copies(room.copies)
        .mapper_share(if options.limit.is_some() { 0.5 } else { 0.0 })
        .selective(options.limit.is_some());
    if let (Some(prefix), parts) = (keys[0].hash_prefix(), writer.parts()) {
        job = job
            .total_order_at(parts, move |part| [&[prefix][..], &first_hash(part, parts)].concat());
    }

    let fields = keys.iter().map(|key| RequiredField::new(key.field.name(), "records")).collect();
    let sort = SortByFields { options, keys, fields, seed, encoder: &encoder, room, histogram };
    let fits = job.fits(corpus);
    let sorted = job
        .map(&Bounded(corpus, bound), |bytes| Ok(FieldMapper::new(&sort, bytes)))
        .map_err(|error| if fits { sort.room.raise(error, MOST_COPIES) } else { error })?;
    sort.fields.iter().try_for_each(|field| field.check(engine, sorted.records()))?;

    match (options.limit, options.unique) {
        (None, false) => writer.write(&sorted),
        (None, true) => writer.reduce(&sorted, || {
            |_: Key<'_>, records: &mut Values<'_>, out: &mut Output<'_>| {
                encoder.write(records.next()?.unwrap_or_default(), out)
            }
        }),
        (Some(left), _) => writer.reduce(&sorted, || FirstGroups { encoder: &encoder, left }),
    }
}

/// Under a limit, lets a Parquet reader pass over the rows whose first key is past the cutoff.
fn first_key_bound((field, is_reversed): (&str, bool), histogram: Arc<SharedHistogram>) -> Bound {
    let past = if is_reversed { Ordering::Less } else { Ordering::Greater };
    let place = move |value: &Value<'_>| {
        if histogram.may_admit(&FieldKey::plain_key(value, is_reversed)) {
            Ordering::Equal
        } else {
            past
        }
    };
    Bound { field: field.into(), place: Arc::new(place) }
}

/// What the mappers share.
struct SortByFields<'a> {
    options: &'a Options,
    keys: Vec<FieldKey>,
    /// The field of each key.
    fields: Vec<RequiredField>,
    seed: u64,
    encoder: &'a RecordEncoder,
    /// For one record's keys and JSON.
    room: KeyRoom,
    histogram: Arc<SharedHistogram>,
}

struct FieldMapper<'a> {
    sort: &'a SortByFields<'a>,
    key: KeyBuffer,
    spare: Vec<u8>,
    /// For each key, how many of the task's records have its field.
    found: Vec<u64>,
    /// Under a limit, the task's first records, until they have outgrown `top_bytes`.
    top: Option<TopK>,
    top_bytes: usize,
    cutoff: Option<Cutoff<'a>>,
}

impl<'a> FieldMapper<'a> {
    fn new(sort: &'a SortByFields<'a>, bytes: usize) -> Self {
        let cap_per_byte = Share::RECORD.cap_for(1) / sort.room.copies;
        let key = KeyBuffer { bytes: Vec::new(), seed: sort.seed, room: 0, cap_per_byte };
        let Options { limit, unique, .. } = *sort.options;
        let cutoff = limit.map(|limit| sort.histogram.cutoff(limit, unique, bytes / 8));
        let (found, top_bytes) = (vec![0; sort.keys.len()], bytes / 8 * 7);
        Self { sort, key, spare: Vec::new(), found, top: None, top_bytes, cutoff }
    }
}

impl Mapper for FieldMapper<'_> {
    fn setup(&mut self, _: &mut Emitter) -> Result<()> {
        self.top = self.sort.options.limit.map(|limit| TopK::new(limit, true, self.top_bytes));
        Ok(())
    }

    #[inline]
    fn map(&mut self, record: Record<'_>, out: &mut Emitter) -> Result<()> {
        let Self { sort, key, .. } = self;
        self.spare.clear();
        let encoded = sort.encoder.encode(&record, &mut self.spare)?;
        key.bytes.clear();
        key.room = sort.room.bytes - sort.encoder.copies() * encoded.len();
        for (at, field_key) in sort.keys.iter().enumerate() {
            if field_key.encode(&record, key).map_err(|error| sort.room.refuse(error))? {
                self.found[at] += 1;
            } else if !record.may_have(&field_key.field) && sort.encoder.has_one_header() {
                return Err(record.error(no_field(field_key.field.name(), &record.field_names())));
            } else {
                sort.fields[at].note_absent(&record);
            }
        }
        // The engine is stable anyway. But it cuts only between distinct keys, and a field may have
        // too few values for even parts, or to keep all the threads busy.
        if !sort.options.unique {
            out.position().encode(&mut key.bytes);
        }
        if self.cutoff.as_mut().is_some_and(|cutoff| !cutoff.admits(&key.bytes))
            || self.top.as_mut().is_some_and(|top| top.offer(&key.bytes, encoded))
        {
            return Ok(());
        }
        release(self.top.take(), out)?;
        out.emit(&key.bytes[..], encoded)
    }

    fn end_chunk(&mut self, _: &mut Emitter) -> Result<bool> {
        for buffer in [&mut self.key.bytes, &mut self.spare] {
            buffer.clear();
            buffer.shrink_to(CHUNK_BYTES);
        }
        Ok(false)
    }

    fn cleanup(&mut self, out: &mut Emitter) -> Result<()> {
        for (field, found) in self.sort.fields.iter().zip(&mut self.found) {
            field.count(std::mem::take(found), out.tally());
        }
        release(self.top.take(), out)
    }
}

/// Emits what a limit has kept.
#[inline]
fn release(top: Option<TopK>, out: &mut Emitter) -> Result<()> {
    let Some(top) = top else { return Ok(()) };
    top.into_records().try_for_each(|(key, record, _)| out.emit(&key[..], &record[..]))
}

/// Writes the first record of each key, up to a limit.
struct FirstGroups<'a> {
    encoder: &'a RecordEncoder,
    left: u64,
}

impl Reducer for FirstGroups<'_> {
    fn reduce(&mut self, _: Key<'_>, records: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(()) };
        self.left = left;
        self.encoder.write(records.next()?.unwrap_or_default(), out)
    }
}
