//! Alternatives of which only the best counts, as for the completions or spellings of one word.
//! Lucene calls this a disjunction max.

use super::group::unite;
use super::protocol::{Candidate, Role, Scorer, Window, apply_each, window_end};
use crate::Result;
use crate::index::segment::END;
use crate::search::bm25::SLACK;

pub(super) struct Alternative<'a> {
    pub scorer: Box<dyn Scorer + 'a>,
    /// What is added to each of its scores.
    pub bonus: f32,
    /// No score is higher, with the bonus.
    pub ceiling: f32,
}

pub(super) struct Best<'a> {
    alternatives: Vec<Alternative<'a>>,
    /// The matches so far, one alternative's, and room for their union.
    lists: [Vec<Candidate>; 3],
}

impl<'a> Best<'a> {
    pub fn new(alternatives: Vec<Alternative<'a>>) -> Self {
        Best { alternatives, lists: Default::default() }
    }

    /// Gives each match's best score. `find` appends one alternative's matches, and is told the
    /// floor without the bonus. An alternative that cannot reach the floor is not asked.
    fn matches(
        &mut self,
        floor: f64,
        mut find: impl FnMut(&mut dyn Scorer, f64, &mut Vec<Candidate>) -> Result<()>,
    ) -> Result<&[Candidate]> {
        let ([best, more, both], floor) = (&mut self.lists, floor - floor.abs() * f64::from(SLACK));
        best.clear();
        for it in self.alternatives.iter_mut().filter(|it| f64::from(it.ceiling) >= floor) {
            more.clear();
            find(&mut *it.scorer, floor - f64::from(it.bonus), more)?;
            if more.is_empty() {
                continue;
            }
            more.iter_mut().for_each(|found| found.score = (found.score as f32 + it.bonus).into());
            both.clear();
            unite(best, more, f64::max, both);
            std::mem::swap(best, both);
        }
        Ok(best)
    }

    fn least(&mut self, ask: impl Fn(&mut dyn Scorer) -> Result<u32>) -> Result<u32> {
        self.alternatives.iter_mut().try_fold(END, |least, it| Ok(least.min(ask(&mut *it.scorer)?)))
    }
}

impl Scorer for Best<'_> {
    fn cost(&self) -> u64 {
        self.alternatives.iter().map(|it| it.scorer.cost()).sum()
    }

    fn next(&mut self, target: u32) -> Result<u32> {
        self.least(|scorer| scorer.next(target))
    }

    fn rewind(&mut self) {
        self.alternatives.iter_mut().for_each(|it| it.scorer.rewind());
    }

    fn bound(&mut self, first: u32, last: u32) -> Result<f32> {
        let mut bound = 0f32;
        for it in &mut self.alternatives {
            if it.ceiling > bound {
                bound = bound.max((it.scorer.bound(first, last)? + it.bonus) * (1.0 + SLACK));
            }
        }
        Ok(bound)
    }

    fn blocks_end(&mut self, target: u32, blocks: usize) -> Result<u32> {
        let blocks = blocks.div_ceil(self.alternatives.len());
        Ok(self.least(|scorer| scorer.blocks_end(target, blocks))?.max(window_end(target)))
    }

    fn collect(&mut self, window: Window, floor: f64, out: &mut Vec<Candidate>) -> Result<()> {
        let matches =
            self.matches(floor, |scorer, floor, more| scorer.collect(window, floor, more))?;
        out.extend_from_slice(matches);
        Ok(())
    }

    fn apply(&mut self, role: Role, floor: f64, candidates: &mut Vec<Candidate>) -> Result<()> {
        let matches = self.matches(f64::NEG_INFINITY, |scorer, floor, more| {
            more.extend(candidates.iter().map(|found| Candidate::new(found.doc, 0.0)));
            scorer.apply(Role::Required, floor, more)
        })?;
        let mut matches = matches.iter().peekable();
        apply_each(role, floor, candidates, |doc| {
            Ok(matches.next_if(|found| found.doc == doc).map(|found| found.score as f32))
        })
    }
}
