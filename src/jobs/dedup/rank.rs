//! `--keep`: each record's claim to stay, as bytes of which the least win.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::context::Dedup;
use super::document::{Doc, Member};
use super::options::Keep;
use crate::Result;
use crate::codec::{Compact, Desc, encode};
use crate::jobs::fields::RequiredField;
use crate::jobs::sort::by::key::{FieldKey, KeyBuffer};
use crate::mapreduce::{Engine, Record, Tally};
use crate::memory::Share;

/// A rank may take this many times its record's bytes, as that of a list of digits does.
const MOST_EXPANSION: usize = 4;

/// The cap to name for a refusal that needs `cap` by itself. A record that was too large to read
/// has a rank that nobody has measured, so this leaves room for the largest that it could have.
pub(super) fn cap_with_ranks(dedup: &Dedup<'_>, cap: usize) -> usize {
    let is_unmeasured =
        dedup.options.keep.field().is_some() && !dedup.has_refused_rank.load(Relaxed);
    if is_unmeasured { cap.saturating_mul(MOST_EXPANSION) } else { cap }
}

pub(super) struct Ranker<'a> {
    keep: &'a Keep,
    field: Option<(FieldKey, RequiredField)>,
    largest: usize,
    has_refused: &'a AtomicBool,
}

impl<'a> Ranker<'a> {
    pub fn new(dedup: &'a Dedup<'_>) -> Self {
        let (engine, keep) = (dedup.engine, &dedup.options.keep);
        let is_reversed = matches!(keep, Keep::Max(_));
        let key =
            |name| (FieldKey::by_value(name, is_reversed), RequiredField::new(name, "records"));
        Self {
            keep,
            field: keep.field().map(key),
            largest: Share::RECORD.of(engine.budget().cap()),
            has_refused: &dedup.has_refused_rank,
        }
    }

    /// Whether a rank depends on more than the record's position.
    pub fn reads_records(&self) -> bool {
        !matches!(self.keep, Keep::First | Keep::Last)
    }

    /// How many copies of a record ranking it may take.
    pub fn copies(&self) -> usize {
        usize::from(self.field.is_some())
    }

    /// The member for a reference document, or for any if ranks do not read records.
    #[inline]
    pub fn by_position(&self, doc: Doc) -> Member {
        let is_last = doc.is_input && *self.keep == Keep::Last;
        Member::new(doc, if is_last { encode(&Desc(doc.position)) } else { Vec::new() })
    }

    #[inline]
    pub fn member(&self, doc: Doc, record: &Record<'_>, tally: &mut Tally) -> Result<Member> {
        if !doc.is_input || !self.reads_records() {
            return Ok(self.by_position(doc));
        }
        let Some((key, required)) = &self.field else {
            return Ok(Member::new(doc, encode(&Desc(Compact(record.data.len() as u64)))));
        };
        let cap_per_byte = Share::RECORD.cap_for(1);
        let mut rank = KeyBuffer { bytes: Vec::new(), seed: 0, room: self.largest, cap_per_byte };
        let is_present =
            key.encode(record, &mut rank).inspect_err(|_| self.has_refused.store(true, Relaxed))?;
        required.note(is_present, record, tally);
        Ok(Member::new(doc, rank.bytes))
    }

    /// Refuses a field that none of so many `records` had.
    pub fn check(&self, engine: &Engine, records: u64) -> Result<()> {
        self.field.iter().try_for_each(|(_, required)| required.check(engine, records))
    }
}
