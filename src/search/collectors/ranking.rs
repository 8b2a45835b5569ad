//! The best hits by fields, then by score and id, with at most one for each group.
//!
//! Values and ids are slow to read, and most matches are displaced before the end. So matches
//! first *wait* with only their [rank](super::order) and score, and those that `k` others outrank
//! are dropped. Of the rest the best are admitted first, and the others are turned away by a
//! comparison with the worst hit so far, the *bar*.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};
use std::rc::Rc;

use super::order::{MISSING, Ranks, SortField, SortValue};
use super::protocol::{Batch, Collector, Needs};
use super::top::{Hit, Ids};
use crate::Result;
use crate::index::Index;
use crate::search::scorer::Candidate;

/// Between these many matches wait. The number starts low, so that there is soon a bar.
const WAITING: [usize; 2] = if cfg!(test) { [4, 64] } else { [64, 4096] };

/// What a hit takes beside the bytes of its values and its id.
const ENTRY_BYTES: usize = 320;

/// What hits are grouped by.
#[derive(Clone, Copy)]
pub(super) enum Grouping {
    None,
    Id,
    /// The least value in this field. A document without one is a group of its own.
    Field(usize),
}

/// A hit, in the form that sorts the best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    values: Vec<SortValue>,
    /// Scores are never negative, so their bits sort as they do.
    score: Reverse<u32>,
    id: Vec<u8>,
    doc: u64,
    group: Option<Rc<[u8]>>,
}

impl Entry {
    fn bytes(&self) -> usize {
        let values = self.values.iter().map(|value| 64 + value.key().map_or(0, <[u8]>::len));
        ENTRY_BYTES
            + values.sum::<usize>()
            + self.id.len()
            + self.group.as_deref().map_or(0, <[u8]>::len)
    }
}

/// A match of the current segment: its rank in the first field, its score and its document.
type Waiting = (u64, Reverse<u32>, u32);

pub(super) struct Ranking<'a> {
    index: &'a Index,
    k: usize,
    sort: Vec<SortField>,
    grouping: Grouping,
    hits: BTreeSet<Rc<Entry>>,
    groups: BTreeMap<Rc<[u8]>, Rc<Entry>>,
    ids: Ids<'a>,
    /// The number of the current segment, and the sort's fields there.
    segment: usize,
    ranks: Vec<Ranks<'a>>,
    waiting: Vec<Reverse<Waiting>>,
    most_waiting: usize,
    /// Once there are `k` hits: the worst one's ranks in the current segment.
    bar: Option<Vec<u64>>,
    /// Matches whose first rank is less than this have been collected already.
    pub first_new_rank: u64,
    /// And those whose first rank is more than this come after `k` others.
    last_rank: u64,
    /// For some of the current segment's groups, by ordinal: the best match so far.
    group_leaders: HashMap<u64, (u64, Reverse<u32>)>,
}

impl<'a> Ranking<'a> {
    /// What it takes beside its hits.
    pub const MEMORY: usize = WAITING[1] * (2 * size_of::<Waiting>() + 64);

    pub fn new(k: usize, sort: Vec<SortField>, grouping: Grouping, ids: Ids<'a>) -> Self {
        Ranking {
            index: ids.index,
            k,
            sort,
            grouping,
            hits: BTreeSet::new(),
            groups: BTreeMap::new(),
            ids,
            segment: usize::MAX,
            ranks: Vec::new(),
            waiting: Vec::new(),
            most_waiting: WAITING[0],
            bar: None,
            first_new_rank: 0,
            last_rank: MISSING,
            group_leaders: HashMap::new(),
        }
    }

    pub fn finish(mut self) -> Result<Vec<Hit>> {
        self.admit_waiting()?;
        let hit = |it: Rc<Entry>| Hit {
            doc: it.doc,
            id: it.id.clone(),
            score: f32::from_bits(it.score.0),
        };
        Ok(self.hits.into_iter().map(hit).collect())
    }

    /// Goes on to the segment with this number, and gives the sort's first field there.
    pub fn enter(&mut self, segment: usize) -> Result<Option<Ranks<'a>>> {
        if segment != self.segment {
            self.admit_waiting()?;
            let entered = &self.index.segments()[segment];
            self.ranks = self.sort.iter().map(|field| field.in_segment(entered)).collect();
            (self.segment, self.first_new_rank, self.last_rank) = (segment, 0, MISSING);
            self.group_leaders.clear();
            self.set_bar()?;
        }
        Ok(self.ranks.first().copied())
    }

    /// The highest rank in the first field with which a match could still be a hit.
    pub fn last_useful_rank(&mut self) -> Result<u64> {
        self.admit_waiting()?;
        Ok(self.last_rank)
    }

    fn set_bar(&mut self) -> Result<()> {
        let Some(worst) = self.hits.last().filter(|_| self.hits.len() == self.k) else {
            return Ok(());
        };
        let segment = &self.index.segments()[self.segment];
        let rank = |(ranks, value): (&Ranks, _)| match worst.doc.checked_sub(segment.base()) {
            Some(doc) if doc < segment.len().into() => ranks.of_document(doc as u32),
            _ => ranks.of_value(value),
        };
        let bar: Vec<_> = self.ranks.iter().zip(&worst.values).map(rank).collect::<Result<_>>()?;
        self.last_rank = bar.first().map_or(MISSING, |&rank| rank.min(self.last_rank));
        self.bar = Some(bar);
        Ok(())
    }

    /// How a match compares with the worst hit by its fields and score. Less is better.
    fn compare(&self, (_, score, doc): Waiting) -> Result<Ordering> {
        let (Some(bar), Some(worst)) = (&self.bar, self.hits.last()) else {
            return Ok(Ordering::Less);
        };
        for (ranks, bar) in self.ranks.iter().zip(bar) {
            match ranks.of_document(doc)?.cmp(bar) {
                Ordering::Equal => {}
                order => return Ok(order),
            }
        }
        Ok(score.cmp(&worst.score))
    }

    /// Makes room among the waiting matches, if it can without reading a value or an id.
    fn thin_waiting(&mut self) -> Result<()> {
        if matches!(self.grouping, Grouping::None) && self.waiting.len() > self.k {
            let (_, kth, _) = self.waiting.select_nth_unstable_by_key(self.k - 1, |it| it.0.0);
            self.last_rank = self.last_rank.min(kth.0.0);
            self.waiting.retain(|Reverse((rank, ..))| *rank <= self.last_rank);
        }
        if self.waiting.len() < self.most_waiting / 2 {
            return Ok(());
        }
        self.most_waiting = WAITING[1].min(2 * self.most_waiting);
        self.admit_waiting()
    }

    fn admit_waiting(&mut self) -> Result<()> {
        let mut waiting = BinaryHeap::from(std::mem::take(&mut self.waiting));
        while let Some(Reverse(found)) = waiting.pop() {
            if found.0 > self.last_rank {
                break;
            }
            self.admit(found)?;
        }
        waiting.clear();
        self.waiting = waiting.into_vec();
        Ok(())
    }

    fn admit(&mut self, found @ (rank, score, local): Waiting) -> Result<()> {
        let segment = &self.index.segments()[self.segment];
        let doc = segment.base() + u64::from(local);
        match (self.compare(found)?, self.hits.last()) {
            (Ordering::Greater, _) => return Ok(()),
            (Ordering::Equal, Some(worst))
                if (self.ids.get(doc)?, doc) > (&*worst.id, worst.doc) =>
            {
                return Ok(());
            }
            _ => {}
        }
        let group = match self.grouping {
            Grouping::None => None,
            Grouping::Id => Some(self.ids.get(doc)?.into()),
            Grouping::Field(field) => match segment.field(field).column().values(local)?.next() {
                Some(ordinal) if self.trails_its_group(ordinal, rank, score) => return Ok(()),
                Some(ordinal) => Some(segment.field(field).term_at(ordinal)?.into()),
                None => None,
            },
        };
        let values = self.ranks.iter().map(|ranks| ranks.value(ranks.of_document(local)?));
        let (values, id) = (values.collect::<Result<_>>()?, self.ids.get(doc)?.to_vec());
        self.insert(Rc::new(Entry { values, score, id, doc, group }))
    }

    /// Whether an earlier match of the same group is known to be better. This spares a look-up for
    /// each match when there are fewer groups than hits, and so no bar.
    fn trails_its_group(&mut self, ordinal: u64, rank: u64, score: Reverse<u32>) -> bool {
        // After several fields, the score says nothing without the ranks in the others.
        let key = (rank, if self.sort.len() > 1 { Reverse(0) } else { score });
        if self.group_leaders.len() == WAITING[1] {
            self.group_leaders.clear();
        }
        let leader = self.group_leaders.entry(ordinal).or_insert(key);
        *leader = key.min(*leader);
        *leader < key
    }

    fn insert(&mut self, entry: Rc<Entry>) -> Result<()> {
        if let Some(group) = &entry.group {
            match self.groups.get(group).cloned() {
                Some(leader) if leader < entry => return Ok(()),
                Some(leader) => self.remove(&leader),
                None => {}
            }
            self.groups.insert(group.clone(), entry.clone());
        }
        self.ids.keep(entry.bytes())?;
        self.hits.insert(entry);
        if let Some(worst) = self.hits.last().filter(|_| self.hits.len() > self.k).cloned() {
            self.remove(&worst);
        }
        self.set_bar()
    }

    fn remove(&mut self, entry: &Rc<Entry>) {
        self.hits.remove(entry);
        if let Some(group) = &entry.group {
            self.groups.remove(group);
        }
        self.ids.release(entry.bytes());
    }
}

impl Collector for Ranking<'_> {
    fn needs(&self) -> Needs {
        if self.sort.is_empty() { Needs::BestScores } else { Needs::Scores }
    }

    fn threshold(&self) -> f32 {
        let worst = self.hits.last().filter(|_| self.sort.is_empty() && self.bar.is_some());
        worst.map_or(0.0, |worst| f32::from_bits(worst.score.0))
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        let first = self.enter(batch.number)?;
        let (threshold, low, high) = (self.threshold(), self.first_new_rank, self.last_rank);
        let waiting = &mut self.waiting;
        let mut offer = |place: usize, rank: u64| {
            if rank <= high && rank >= low {
                let Candidate { doc, score, .. } = batch.candidates[place];
                if score as f32 >= threshold {
                    waiting.push(Reverse((rank, Reverse((score as f32).to_bits()), doc)));
                }
            }
        };
        let docs = || batch.candidates.iter().map(|found| found.doc);
        match first {
            None => (0..batch.candidates.len()).for_each(|place| offer(place, 0)),
            Some(ranks) if ranks.column.has_single_values() => {
                ranks.column.gather(docs(), |place, ordinal| {
                    offer(place, ordinal.map_or(MISSING, |it| ranks.of_ordinal(it)))
                })?
            }
            Some(ranks) => {
                for (place, doc) in docs().enumerate() {
                    offer(place, ranks.of_document(doc)?);
                }
            }
        }
        if self.waiting.len() < self.most_waiting { Ok(()) } else { self.thin_waiting() }
    }
}
