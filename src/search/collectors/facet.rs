//! Counts the values that a query's matches have in one field.
//!
//! Each segment numbers its values in its own way, so counting is by ordinal, and the segments'
//! counts are then merged by value. If the counters of all the values do not fit in memory, the
//! values are cut into ranges, and the query is run once for each. The counts are always exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Range;

use super::protocol::{Batch, Collector, Needs};
use crate::index::Index;
use crate::index::segment::{FieldReader, Terms};
use crate::search::query::value_field;
use crate::{Budget, Reservation, Result};

/// How many values a facet has unless it asks for another number.
const DEFAULT_LIMIT: usize = 10;

/// A counter, and its share of the list of those that are in use.
const COUNTER_BYTES: usize = 5;

/// What one of the commonest values takes beside its bytes.
const VALUE_BYTES: usize = 160;

/// One value of a field, and how many matches have it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FacetCount {
    /// A keyword as it is, or a number or date as text.
    pub value: Vec<u8>,
    /// The number of documents.
    pub count: u64,
}

/// Collects the commonest values of a field. [`Searcher::facet`](crate::search::Searcher::facet)
/// makes one, and [`Searcher::facet_counts`](crate::search::Searcher::facet_counts) gives its result.
pub struct Facet<'a> {
    index: &'a Index,
    field: usize,
    /// The most counters in one pass.
    room: u64,
    /// For each segment, those of the current range of values.
    counters: Vec<Counters<'a>>,
    commonest: Commonest,
    _memory: Reservation,
}

impl<'a> Facet<'a> {
    /// Reads `FIELD` or `FIELD:N`.
    pub(in crate::search) fn new(index: &'a Index, budget: &Budget, text: &str) -> Result<Self> {
        let limited = text.rsplit_once(':').filter(|_| index.schema().field(text).is_none());
        let limited = limited.and_then(|(name, limit)| Some((name, limit.parse().ok()?)));
        let (name, limit) = limited.unwrap_or((text, DEFAULT_LIMIT));
        let field = value_field(index.schema(), name)?;
        // Each segment gets at least one counter, so that every range has a value.
        let room = (budget.available() / 4 / COUNTER_BYTES) as u64;
        let room = index.statistics(field).terms.min(if cfg!(test) { 700 } else { room });
        let bytes =
            room as usize * COUNTER_BYTES + index.segments().len() * 2 * size_of::<Counters>();
        let counters =
            index.segments().iter().map(|segment| Counters::new(segment.field(field), 0..0));
        let memory = budget.reserve("a facet's values", 0)?;
        let mut facet = Facet {
            index,
            field,
            room,
            counters: counters.collect(),
            commonest: Commonest { limit, values: BinaryHeap::new(), bytes: 0, memory },
            _memory: budget.reserve("a facet's counters", bytes)?,
        };
        facet.next_range().map(|_| facet)
    }

    /// The name of its field.
    pub fn field(&self) -> &'a str {
        &self.index.schema().fields[self.field].name
    }

    /// Ends a pass over the matches, and tells whether it needs another.
    pub(in crate::search) fn end_pass(&mut self) -> Result<bool> {
        self.counters.iter_mut().for_each(|counters| counters.used.sort_unstable());
        let used = self.counters.iter().filter(|counters| !counters.used.is_empty());
        match &Vec::from_iter(used)[..] {
            // Without a merge, only the values that enter the result need be read.
            [only] => {
                let mut terms = only.reader.terms_in(0..u64::MAX)?;
                for (ordinal, count) in only.in_order() {
                    if self.commonest.wants(count) {
                        self.commonest.push(count, terms.skip_to(ordinal)?.0.to_vec())?;
                    }
                }
            }
            several => merge(several, &mut self.commonest)?,
        }
        self.next_range()
    }

    /// The commonest values, once the last pass has ended. Ties go by value.
    pub(in crate::search) fn finish(self) -> Result<Vec<FacetCount>> {
        let counts = self.commonest.values.into_sorted_vec().into_iter().map(|(count, key)| {
            let value = self.index.segments()[0].value_text(self.field, &key)?;
            Ok(FacetCount { value, count: count.0 })
        });
        counts.collect()
    }

    /// Chooses the values for the next pass, and tells whether there are any. The range ends at
    /// the same value in every segment, before any has used up its share of the room.
    fn next_range(&mut self) -> Result<bool> {
        let all = self.index.statistics(self.field).terms.max(1);
        let mut end = None::<Vec<u8>>;
        for Counters { reader, ordinals, .. } in &self.counters {
            let terms = reader.statistics().terms;
            let share = (u128::from(self.room) * u128::from(terms) / u128::from(all)) as u64;
            if ordinals.end + share.max(1) < terms {
                let first_beyond = reader.term_at(ordinals.end + share.max(1))?;
                end = end.into_iter().chain([first_beyond]).min();
            }
        }
        for counters in &mut self.counters {
            let start = counters.ordinals.end;
            let before_end = (Unbounded, end.as_deref().map_or(Unbounded, Excluded));
            let end = counters.reader.ordinals(before_end)?.end;
            if end < start {
                return Err(counters.reader.malformed());
            }
            *counters = Counters::new(counters.reader, start..end);
        }
        Ok(self.counters.iter().any(|counters| !counters.ordinals.is_empty()))
    }
}

impl Collector for Facet<'_> {
    fn needs(&self) -> Needs {
        Needs::Documents
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        let counters = &mut self.counters[batch.number];
        let (column, mut docs) =
            (counters.reader.column(), batch.candidates.iter().map(|it| it.doc));
        let Counters { ordinals, counts, used, .. } = counters;
        if counts.is_empty() {
            *counts = vec![0; (ordinals.end - ordinals.start) as usize];
        }
        let (first, most_used, counts) = (ordinals.start, counts.len() / 16, &mut counts[..]);
        let mut add = |ordinal: u64| {
            let at = ordinal.wrapping_sub(first) as usize;
            if let Some(count) = counts.get_mut(at) {
                if *count == 0 && used.len() <= most_used {
                    used.push(at as u32);
                }
                *count += 1;
            }
        };
        if column.has_single_values() {
            column.gather(docs, |_, ordinal| add(ordinal.unwrap_or(u64::MAX)))
        } else {
            docs.try_for_each(|doc| column.values(doc).map(|values| values.for_each(&mut add)))
        }
    }
}

/// One segment's counts for a range of its values.
struct Counters<'a> {
    reader: FieldReader<'a>,
    ordinals: Range<u64>,
    /// Empty until the segment has a match.
    counts: Vec<u32>,
    /// The places of the counts that are not 0, as long as they are at most a sixteenth. So a query
    /// with few matches need not look through millions of zeros.
    used: Vec<u32>,
}

impl<'a> Counters<'a> {
    fn new(reader: FieldReader<'a>, ordinals: Range<u64>) -> Self {
        Counters { reader, ordinals, counts: Vec::new(), used: Vec::new() }
    }

    /// The ordinals whose counts are not 0, with those counts. `used` must be sorted.
    fn in_order(&self) -> impl Iterator<Item = (u64, u64)> {
        let is_listed = self.used.len() <= self.counts.len() / 16;
        let (listed, all) =
            if is_listed { (&self.used[..], 0) } else { (&[][..], self.counts.len()) };
        let places = listed.iter().map(|&at| at as usize).chain(0..all);
        let counts = places.map(|at| (self.ordinals.start + at as u64, self.counts[at].into()));
        counts.filter(|&(_, count)| count > 0)
    }
}

/// Adds up several segments' counts by value.
fn merge(segments: &[&Counters], commonest: &mut Commonest) -> Result<()> {
    let mut cursors = Vec::new();
    for counters in segments {
        cursors.push((counters.in_order(), counters.reader.terms_in(0..u64::MAX)?));
    }
    let mut heads = BinaryHeap::new();
    for (number, (counts, terms)) in cursors.iter_mut().enumerate() {
        heads.extend(head(counts.next(), terms, number)?);
    }
    let mut sum = 0;
    while let Some(Reverse((value, count, number))) = heads.pop() {
        let (counts, terms) = &mut cursors[number];
        heads.extend(head(counts.next(), terms, number)?);
        sum += count;
        if heads.peek().is_none_or(|Reverse((next, ..))| *next != value) {
            let count = std::mem::take(&mut sum);
            if commonest.wants(count) {
                commonest.push(count, value)?;
            }
        }
    }
    Ok(())
}

/// A segment's next value, its count and the segment's number. A heap gives the least value first.
type Head = Reverse<(Vec<u8>, u64, usize)>;

fn head(next: Option<(u64, u64)>, terms: &mut Terms, number: usize) -> Result<Option<Head>> {
    let Some((ordinal, count)) = next else { return Ok(None) };
    Ok(Some(Reverse((terms.skip_to(ordinal)?.0.to_vec(), count, number))))
}

/// The commonest values so far. They are offered in ascending order, so a later one loses a tie.
struct Commonest {
    limit: usize,
    /// The rarest is on top.
    values: BinaryHeap<(Reverse<u64>, Vec<u8>)>,
    bytes: usize,
    memory: Reservation,
}

impl Commonest {
    fn wants(&self, count: u64) -> bool {
        self.values.len() < self.limit
            || self.values.peek().is_some_and(|(least, _)| count > least.0)
    }

    fn push(&mut self, count: u64, value: Vec<u8>) -> Result<()> {
        if self.values.len() == self.limit {
            self.bytes -= self.values.pop().map_or(0, |(_, old)| VALUE_BYTES + 2 * old.len());
        }
        self.bytes += VALUE_BYTES + 2 * value.len();
        if self.bytes > self.memory.bytes() {
            self.memory.resize(self.bytes + (4 << 10))?;
        }
        self.values.push((Reverse(count), value));
        Ok(())
    }
}
