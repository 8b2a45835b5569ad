//! A query's clauses in one segment, and how a window's candidates pass through them.
//!
//! The *leaders'* matches are the candidates. Each other clause then adds its score to those that
//! can still reach the top, so a frequent term is read only around the few that remain.

use super::bits::Bits;
use super::collectors::{Batch, Collector, Needs, floor};
use super::scorer::{Candidate, Group, Role, Scorer, WINDOW, Window, unite};
use crate::Result;
use crate::index::segment::{Deletions, END, Segment};

/// The sums of a window, and its lists of candidates.
pub(super) const MEMORY: usize = WINDOW * (size_of::<f64>() + 4 * size_of::<Candidate>());

pub(super) struct Clause<'a> {
    pub scorer: Box<dyn Scorer + 'a>,
    pub role: Role,
    cost: f64,
    /// In the current stretch: its own bound, and the sum of those of the clauses after it.
    bound: f64,
    later: f64,
}

impl Clause<'_> {
    /// The most that a document scores if it lacks all the clauses before this one.
    pub fn bound_from_here(&self) -> f64 {
        self.bound + self.later
    }
}

/// A filter, in one segment.
pub(super) enum Restriction<'a> {
    None,
    /// Its documents. The leaders skip the others without scoring them.
    Bits(Bits<'a>),
    /// A clause that is asked about the leaders' candidates.
    Clause(Box<dyn Scorer + 'a>),
}

/// What the segments of one query use in turn.
#[derive(Default)]
pub(super) struct Buffers {
    candidates: Vec<Candidate>,
    /// Several leaders add up their scores here. All are 0 between windows.
    sums: Vec<f64>,
    /// Or their matches are merged: the next leader's, and the union.
    lists: [Vec<Candidate>; 2],
}

pub(super) struct Pipeline<'a> {
    pub segment: &'a Segment,
    /// The segment's place in the index.
    number: usize,
    /// The leaders come first.
    pub clauses: Vec<Clause<'a>>,
    pub leaders: usize,
    /// Whether their matches are merged as lists, which suits a stretch of any length.
    pub merges: bool,
    excluded: Vec<Box<dyn Scorer + 'a>>,
    restriction: Restriction<'a>,
    deletions: Option<Deletions<'a>>,
    candidates: &'a mut Vec<Candidate>,
    sums: &'a mut Vec<f64>,
    lists: &'a mut [Vec<Candidate>; 2],
}

impl<'a> Pipeline<'a> {
    pub fn new(
        segment: &'a Segment,
        number: usize,
        group: Group<'a>,
        restriction: Restriction<'a>,
        Buffers { candidates, sums, lists }: &'a mut Buffers,
    ) -> Result<Pipeline<'a>> {
        let required = group.required.into_iter().map(|scorer| (scorer, Role::Required));
        let optional = group.optional.into_iter().map(|scorer| (scorer, Role::Optional));
        let clause = |(scorer, role): (Box<dyn Scorer>, _)| Clause {
            cost: scorer.cost() as f64,
            scorer,
            role,
            bound: 0.0,
            later: 0.0,
        };
        Ok(Pipeline {
            segment,
            number,
            clauses: required.chain(optional).map(clause).collect(),
            leaders: 1,
            merges: false,
            excluded: group.excluded,
            restriction,
            deletions: segment.deletions()?,
            candidates,
            sums,
            lists,
        })
    }

    /// The first document from `from` on that a filter's bitmap lets through.
    pub fn passing(&self, from: u32) -> u32 {
        self.bitmap().map_or(from, |bits| bits.first_in(from, END).unwrap_or(END))
    }

    /// Bounds each clause in a stretch, and gives the sum.
    pub fn bound(&mut self, first: u32, last: u32) -> Result<f64> {
        for clause in &mut self.clauses {
            clause.bound = clause.scorer.bound(first, last)?.into();
        }
        Ok(self.add_bounds_up())
    }

    /// Puts the best leaders first: those that take the most from the others' bounds for the fewest
    /// postings. All the clauses must be optional.
    pub fn sort(&mut self) {
        let worth = |clause: &Clause| clause.bound / clause.cost;
        self.clauses.sort_unstable_by(|a, b| worth(b).total_cmp(&worth(a)));
        self.add_bounds_up();
    }

    /// Turns the first clause into an excluded one.
    pub fn exclude_first(&mut self) {
        self.excluded.push(self.clauses.remove(0).scorer);
    }

    /// Moves all the scorers back to the first document.
    pub fn rewind(&mut self) {
        self.clauses.iter_mut().for_each(|clause| clause.scorer.rewind());
        self.excluded.iter_mut().for_each(|scorer| scorer.rewind());
        if let Restriction::Clause(filter) = &mut self.restriction {
            filter.rewind();
        }
    }

    /// Hands the matches from `first` to `last` to the collector, less some that it would not want.
    /// The clauses' bounds must hold there.
    pub fn score(&mut self, first: u32, last: u32, collector: &mut dyn Collector) -> Result<()> {
        let is_scored = collector.needs() != Needs::Documents;
        let (window, floor) =
            (Window { first, last, filter: self.bitmap(), is_scored }, floor(collector));
        self.candidates.clear();
        if let [leader] = &mut self.clauses[..self.leaders] {
            leader.scorer.collect(window, floor - leader.later, self.candidates)?;
        } else if self.merges {
            self.merge_leaders(window)?;
        } else {
            self.sum_leaders(window, floor)?;
        }
        match &mut self.restriction {
            Restriction::None => {}
            Restriction::Bits(bits) => self.candidates.retain(|found| bits.contains(found.doc)),
            Restriction::Clause(filter) => filter.apply(Role::Required, 0.0, self.candidates)?,
        }
        let scoring = self.clauses[self.leaders..].iter_mut();
        let scoring = scoring.map(|clause| (&mut clause.scorer, clause.role, floor - clause.later));
        let excluded = self.excluded.iter_mut().map(|scorer| (scorer, Role::Excluded, 0.0));
        for (scorer, role, floor) in scoring.chain(excluded) {
            if self.candidates.is_empty() {
                return Ok(());
            }
            scorer.apply(role, floor, self.candidates)?;
        }
        if let Some(deletions) = self.deletions {
            self.candidates.retain(|found| !deletions.contains(found.doc));
        }
        collector.collect(&Batch {
            segment: self.segment,
            number: self.number,
            candidates: self.candidates,
        })
    }

    fn bitmap(&self) -> Option<Bits<'a>> {
        if let Restriction::Bits(bits) = self.restriction { Some(bits) } else { None }
    }

    fn add_bounds_up(&mut self) -> f64 {
        self.clauses.iter_mut().rev().fold(0.0, |later, clause| {
            clause.later = later;
            clause.bound_from_here()
        })
    }

    fn merge_leaders(&mut self, window: Window) -> Result<()> {
        let [more, both] = &mut *self.lists;
        for leader in &mut self.clauses[..self.leaders] {
            more.clear();
            leader.scorer.collect(window, 0.0, more)?;
            if self.candidates.is_empty() {
                std::mem::swap(self.candidates, more);
            } else if !more.is_empty() {
                both.clear();
                unite(self.candidates, more, |a, b| a + b, both);
                std::mem::swap(self.candidates, both);
            }
        }
        Ok(())
    }

    /// Adds up the leaders' scores in an array, so the stretch must lie within one window.
    fn sum_leaders(&mut self, window: Window, floor: f64) -> Result<()> {
        self.sums.resize(WINDOW, 0.0);
        let mut marks = [0u64; WINDOW / 64];
        let total = self.clauses[0].bound_from_here();
        for leader in &mut self.clauses[..self.leaders] {
            leader.scorer.collect(window, floor - (total - leader.bound), self.candidates)?;
            for Candidate { doc, score, .. } in self.candidates.drain(..) {
                let slot = (doc - window.first) as usize % WINDOW;
                self.sums[slot] += score;
                marks[slot / 64] |= 1 << (slot % 64);
            }
        }
        let floor = floor - self.clauses[self.leaders - 1].later;
        for (word, marks) in marks.iter_mut().enumerate() {
            while *marks != 0 {
                let slot = word * 64 + marks.trailing_zeros() as usize;
                *marks &= *marks - 1;
                let score = std::mem::take(&mut self.sums[slot]);
                if score >= floor {
                    let doc = window.first + slot as u32;
                    self.candidates.push(Candidate { doc, matched: true, score });
                }
            }
        }
        Ok(())
    }
}
