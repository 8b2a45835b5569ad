//! Records with the same text, the same values in some fields, or the same values in all.

use xxhash_rust::xxh3::xxh3_128;

use super::context::Dedup;
use super::document::{Doc, Hash, Losers, Member, Side, row_position, shorten};
use super::firsts::Sightings;
use super::keys::KeyHasher;
use super::rank::Ranker;
use super::{firsts, groups};
use crate::codec::encode;
use crate::corpus::{Format, Skip, Unparsed};
use crate::jobs::fields::RequiredField;
use crate::mapreduce::{Dataset, Emitter, Position, Record, Tally};
use crate::{Error, Result};

/// The counters of the records that have no text field, and so are compared whole.
pub(super) const WHOLE: &str = "records_compared_whole";
const WHOLE_REFERENCES: &str = "reference_records_compared_whole";

/// The records that stay, if that is the first of each group and there is no reference. They are
/// named by their [`row_position`], since only the key's columns are read.
pub(super) fn firsts(dedup: &Dedup<'_>) -> Result<Dataset<Position, ()>> {
    let fields = key_fields(dedup, Side::Input);
    let input =
        Unparsed(dedup.input, if fields.is_empty() { Skip::Lines } else { Skip::OtherColumns });
    let job = firsts::job(&dedup.job).record_copies(fields.len().min(1));
    let by_hash = firsts::map(&job, &input, Side::Input, || {
        let mut hasher = RecordHasher::new(dedup, &fields, Side::Input);
        move |record: &Record<'_>, seen: &mut Sightings<'_>| {
            let position = row_position(record, seen.out.position());
            let hash = hasher.hash(record, seen.out.tally())?;
            // A record with nothing to compare is like no other. No text has an inverted hash.
            seen.add(hash.unwrap_or_else(|| shorten(!xxh3_128(&encode(&position)))), position)
        }
    })?;
    fields.iter().try_for_each(|field| field.check(dedup.engine, by_hash.records()))?;
    firsts::collect(by_hash)
}

pub(super) fn losers(dedup: &Dedup<'_>) -> Result<Losers> {
    let ranker = &Ranker::new(dedup);
    let copies = ranker.copies().max(dedup.options.keys.len().min(1));
    let job = dedup.grouping::<Hash>().record_copies(copies);
    let by_hash = dedup.map_both(|corpus, side| {
        let fields = key_fields(dedup, side);
        let by_hash = job.map(corpus, |_| {
            let mut hasher = RecordHasher::new(dedup, &fields, side);
            Ok(move |record: Record<'_>, out: &mut Emitter<Hash, Member>| {
                let member = ranker.member(Doc::new(side, out.position()), &record, out.tally())?;
                let hash = hasher.hash(&record, out.tally())?;
                side.note(hash.is_some(), out.tally());
                hash.map_or(Ok(()), |hash| out.emit(&hash, &member))
            })
        })?;
        fields.iter().try_for_each(|field| field.check(dedup.engine, by_hash.records()))?;
        ranker.check(dedup.engine, by_hash.records()).map(|()| by_hash)
    })?;
    check_both_have_text(dedup)?;
    groups::losers(dedup, by_hash)
}

fn key_fields(dedup: &Dedup<'_>, side: Side) -> Vec<RequiredField> {
    let what = if side == Side::Input { "records" } else { "reference_records" };
    dedup.options.keys.iter().map(|name| RequiredField::new(name, what)).collect()
}

/// A whole record never equals a text, so such a reference would pass any input as clean.
fn check_both_have_text(dedup: &Dedup<'_>) -> Result<()> {
    let (which, flag) = match (dedup.counter(WHOLE), dedup.counter(WHOLE_REFERENCES)) {
        (0, 1..) if dedup.engine.stats().records > 0 => ("reference", "--against-field"),
        (1.., 0) if dedup.reference.is_some() => ("input", "--text-field"),
        _ => return Ok(()),
    };
    let why = format!("records of the {which} have no field with a usual name for text");
    Err(Error::invalid(why).hint(format!("name one with {flag}")))
}

/// Hashes what records are compared by.
struct RecordHasher<'a> {
    fields: &'a [RequiredField],
    keys: KeyHasher,
    whole_counter: &'static str,
    /// Whether lines are compared as awk does, with any CR. They are unless they must match another
    /// corpus's texts.
    as_awk: bool,
}

impl<'a> RecordHasher<'a> {
    fn new(dedup: &Dedup<'_>, fields: &'a [RequiredField], side: Side) -> Self {
        let has_reference = dedup.reference.is_some();
        let whole_counter = if side == Side::Input { WHOLE } else { WHOLE_REFERENCES };
        Self { fields, keys: KeyHasher::new(has_reference), whole_counter, as_awk: !has_reference }
    }

    /// `None` for a record that has nothing to compare.
    #[inline]
    fn hash(&mut self, record: &Record<'_>, tally: &mut Tally) -> Result<Option<Hash>> {
        let text = match record.format() {
            _ if !self.fields.is_empty() => return self.keys.of_fields(record, self.fields, tally),
            Some(Format::Lines) if self.as_awk => record.raw(),
            None | Some(Format::Lines) => record.data,
            _ if !record.has_text_field() => {
                tally.count(self.whole_counter, 1);
                return self.keys.of_record(record).map(Some);
            }
            _ if record.data.is_empty() => return Ok(None),
            _ => record.data,
        };
        Ok(Some(shorten(xxh3_128(text))))
    }
}
