//! Block-max MaxScore (Turtle and Flood, "Query Evaluation: Strategies and Optimizations", 1995).
//!
//! The *leaders* are the clauses whose matches are read in full; the paper calls them essential.
//! The others are only asked about the leaders' documents. If a query has required clauses, the
//! rarest is the only leader. Otherwise a clause must lead only if a document could reach the top
//! without matching any earlier leader. Up to [`FEW`] clauses lead one after the other, each over
//! the whole segment. More than that lead together, a window of documents at a time.
//! If the collector wants every match, nothing can be skipped, and all the optional clauses lead.

use super::collectors::{Collector, Needs, floor};
use super::pipeline::Pipeline;
use super::scorer::{Role, Scorer, window_end};
use crate::Result;
use crate::index::segment::END;

/// Up to this many optional clauses take turns. The work of that grows with their square.
const FEW: usize = if cfg!(test) { 4 } else { 16 };

/// Up to this many lists are merged. For more, or where few matches count, an array of sums is faster.
const MOST_MERGED: usize = 3;

/// The most blocks that a leader scores before the other clauses are asked.
const MOST_BLOCKS: usize = if cfg!(test) { 2 } else { 8 };

impl Pipeline<'_> {
    /// Hands all the matches that it may want to the collector. Under `rereads`, the scorers are of
    /// kinds that start again at little cost.
    pub fn run(mut self, rereads: bool, collector: &mut dyn Collector) -> Result<()> {
        let (clauses, skips) = (self.clauses.len(), collector.needs() == Needs::BestScores);
        if self.clauses[0].role == Role::Required || clauses == 1 {
            self.follow_leaders(collector)
        } else if skips && rereads && clauses <= FEW {
            self.lead_in_turns(collector)
        } else if !skips && clauses <= MOST_MERGED {
            (self.leaders, self.merges) = (clauses, true);
            self.follow_leaders(collector)
        } else {
            self.lead_side_by_side(collector)
        }
    }

    /// Goes through the matches of the leaders, a few blocks at a time.
    fn follow_leaders(&mut self, collector: &mut dyn Collector) -> Result<()> {
        let (mut first, mut blocks, end) = (self.passing(0), 1, self.segment.len());
        while first < end {
            let last = self.over_leaders(|scorer| scorer.blocks_end(first, blocks))?.min(end - 1);
            if self.merges || self.bound(first, last)? >= floor(collector) {
                self.score(first, last, collector)?;
            }
            // The floor rises fast at first, and later it pays to take more at once.
            (first, blocks) = (self.passing(last + 1), MOST_BLOCKS.min(2 * blocks));
        }
        Ok(())
    }

    /// Lets each clause lead over the documents that the earlier ones lack. The best documents tend
    /// to have the rarest, so the floor is near its last value before a long list is opened.
    fn lead_in_turns(&mut self, collector: &mut dyn Collector) -> Result<()> {
        self.bound(0, self.segment.len() - 1)?;
        self.sort();
        let bounds: Vec<_> = self.clauses.iter().map(|clause| clause.bound_from_here()).collect();
        for bound in bounds {
            if bound < floor(collector) {
                break;
            }
            self.rewind();
            self.follow_leaders(collector)?;
            self.exclude_first();
        }
        Ok(())
    }

    /// Chooses the leaders again for each stretch of documents.
    fn lead_side_by_side(&mut self, collector: &mut dyn Collector) -> Result<()> {
        let mut first = self.passing(0);
        while first < self.segment.len() {
            let last = self.plan(first, floor(collector))?;
            while first <= last {
                let start = self.over_leaders(|scorer| scorer.next(first))?;
                if start > last {
                    first = self.passing(last + 1);
                    break;
                }
                // One leader needs no array of sums, so a rare one can cover a wide window.
                let end = match self.leaders {
                    1 => last.min(self.stretch_end(start)?),
                    _ => last.min(window_end(start)),
                };
                self.score(start, end, collector)?;
                first = self.passing(end + 1);
            }
        }
        Ok(())
    }

    /// Chooses a stretch from `first` on and its leaders, and gives its last document.
    ///
    /// A stretch lasts as long as the leaders' blocks. The last stretch's leaders make a first guess.
    fn plan(&mut self, first: u32, floor: f64) -> Result<u32> {
        self.leaders = self.leaders.max(1);
        let guess = self.stretch_end(first)?;
        self.choose_leaders(first, guess, floor)?;
        let last = self.stretch_end(first)?.min(guess);
        if last < guess {
            self.choose_leaders(first, last, floor)?;
        }
        Ok(last)
    }

    fn stretch_end(&mut self, first: u32) -> Result<u32> {
        let end = self.over_leaders(|scorer| scorer.blocks_end(first, 1))?;
        Ok(end.max(window_end(first)).min(self.segment.len() - 1))
    }

    /// The least of the leaders' answers.
    fn over_leaders(&mut self, ask: impl Fn(&mut dyn Scorer) -> Result<u32>) -> Result<u32> {
        let mut leaders = self.clauses[..self.leaders].iter_mut();
        leaders.try_fold(END, |least, clause| Ok(least.min(ask(&mut *clause.scorer)?)))
    }

    fn choose_leaders(&mut self, first: u32, last: u32, floor: f64) -> Result<()> {
        self.bound(first, last)?;
        self.sort();
        self.leaders = self.clauses.iter().take_while(|it| it.bound_from_here() >= floor).count();
        Ok(())
    }
}
