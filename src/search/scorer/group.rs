//! Required, optional and excluded clauses.
//!
//! That is how a group inside another is scored. The outermost becomes a `Pipeline` instead.

use super::protocol::{Candidate, Role, Scorer, WINDOW, Window, apply_each, window_end};
use crate::Result;
use crate::index::segment::END;
use crate::search::bm25::SLACK;

/// The floor that keeps every match.
const ANY: f64 = f64::NEG_INFINITY;

/// If one list is this many times as long as another, it is copied in stretches and not merged.
const SKEW: usize = 6;

pub(in crate::search) struct Group<'a> {
    /// Rarest first.
    pub required: Vec<Box<dyn Scorer + 'a>>,
    pub optional: Vec<Box<dyn Scorer + 'a>>,
    pub excluded: Vec<Box<dyn Scorer + 'a>>,
}

impl<'a> Group<'a> {
    /// The lists of candidates that it holds during a call.
    pub const MEMORY: usize = 4 * WINDOW * size_of::<Candidate>();

    /// The group, or its only clause.
    pub fn into_scorer(mut self) -> Box<dyn Scorer + 'a> {
        let alone = self.required.len() + self.optional.len() == 1 && self.excluded.is_empty();
        let only = alone.then(|| self.required.pop().or(self.optional.pop())).flatten();
        only.unwrap_or_else(|| Box::new(self))
    }

    /// Every match is a match of one of these.
    fn leaders(&mut self) -> &mut [Box<dyn Scorer + 'a>] {
        self.required.get_mut(..1).unwrap_or(&mut self.optional)
    }

    /// Applies all the clauses but the first `done` of the required and optional ones.
    fn narrow(&mut self, done: usize, candidates: &mut Vec<Candidate>) -> Result<()> {
        let required = self.required.iter_mut().map(|scorer| (scorer, Role::Required));
        let optional = self.optional.iter_mut().map(|scorer| (scorer, Role::Optional));
        for (scorer, role) in required.chain(optional).skip(done) {
            scorer.apply(role, ANY, candidates)?;
        }
        candidates.retain(|candidate| candidate.matched);
        self.excluded
            .iter_mut()
            .try_for_each(|scorer| scorer.apply(Role::Excluded, ANY, candidates))
    }
}

/// Appends the union of two lists, in order of document. A score is `combine` of those in the two
/// lists, in either order, with 0 for a list that lacks the document.
#[inline(always)]
pub(in crate::search) fn unite(
    left: &[Candidate],
    right: &[Candidate],
    combine: impl Fn(f64, f64) -> f64,
    both: &mut Vec<Candidate>,
) {
    let (few, mut many) = if left.len() < right.len() { (left, right) } else { (right, left) };
    if few.len() * SKEW < many.len() {
        for &one in few {
            let (before, rest) = many.split_at(many.partition_point(|it| it.doc < one.doc));
            both.extend_from_slice(before);
            let same = rest.first().filter(|it| it.doc == one.doc);
            both.push(Candidate {
                score: combine(one.score, same.map_or(0.0, |it| it.score)),
                ..one
            });
            many = &rest[usize::from(same.is_some())..];
        }
        return both.extend_from_slice(many);
    }
    let (mut i, mut j) = (0, 0);
    while let (Some(a), Some(b)) = (left.get(i), right.get(j)) {
        let (in_left, in_right) = (a.doc <= b.doc, b.doc <= a.doc);
        let score = combine(
            a.score * f64::from(u8::from(in_left)),
            b.score * f64::from(u8::from(in_right)),
        );
        both.push(Candidate { doc: a.doc.min(b.doc), matched: true, score });
        (i, j) = (i + usize::from(in_left), j + usize::from(in_right));
    }
    both.extend(left[i..].iter().chain(&right[j..]));
}

impl Scorer for Group<'_> {
    fn cost(&self) -> u64 {
        self.required.get(..1).unwrap_or(&self.optional).iter().map(|scorer| scorer.cost()).sum()
    }

    fn next(&mut self, target: u32) -> Result<u32> {
        self.leaders().iter_mut().try_fold(END, |next, scorer| Ok(next.min(scorer.next(target)?)))
    }

    fn rewind(&mut self) {
        let all = self.required.iter_mut().chain(&mut self.optional).chain(&mut self.excluded);
        all.for_each(|scorer| scorer.rewind());
    }

    fn bound(&mut self, first: u32, last: u32) -> Result<f32> {
        let mut sum = 0.0;
        for scorer in self.required.iter_mut().chain(&mut self.optional) {
            sum += f64::from(scorer.bound(first, last)?);
        }
        Ok(sum as f32 * (1.0 + SLACK))
    }

    fn blocks_end(&mut self, target: u32, _blocks: usize) -> Result<u32> {
        let mut leaders = self.leaders().iter_mut();
        let end =
            leaders.try_fold(END, |end, it| it.blocks_end(target, 1).map(|it| end.min(it)))?;
        Ok(end.max(window_end(target)))
    }

    fn collect(&mut self, window: Window, floor: f64, out: &mut Vec<Candidate>) -> Result<()> {
        let (mut matches, mut more, mut both) = (Vec::new(), Vec::new(), Vec::new());
        for leader in self.leaders() {
            leader.collect(window, ANY, &mut more)?;
            if !more.is_empty() {
                unite(&matches, &more, |a, b| a + b, &mut both);
                std::mem::swap(&mut matches, &mut both);
                both.clear();
                more.clear();
            }
        }
        let done = self.leaders().len();
        self.narrow(done, &mut matches)?;
        let rounded = matches.iter().map(|found| Candidate::new(found.doc, found.score as f32));
        out.extend(rounded.filter(|found| found.score >= floor));
        Ok(())
    }

    fn apply(&mut self, role: Role, floor: f64, candidates: &mut Vec<Candidate>) -> Result<()> {
        let unscored =
            |candidate: &Candidate| Candidate { doc: candidate.doc, ..Candidate::default() };
        let mut matches = candidates.iter().map(unscored).collect();
        self.narrow(0, &mut matches)?;
        let mut matches = matches.into_iter().peekable();
        apply_each(role, floor, candidates, |doc| {
            Ok(matches.next_if(|found| found.doc == doc).map(|found| found.score as f32))
        })
    }
}
