//! The trait through which a search hands out its matches.

use crate::Result;
use crate::index::segment::Segment;
use crate::search::bm25::SLACK;
use crate::search::query::value_field;
use crate::search::scorer::Candidate;

/// Takes the matches of a query, a batch at a time, and makes a result of them: the best hits, a
/// count, or anything else. Deleted documents and those that fail the filter never reach it.
///
/// [`Searcher::collect`](crate::search::Searcher::collect) gives the same pass over the index to
/// any number of collectors. This one adds up the scores, beside a [`Count`]:
///
/// ```
/// use extsort_mr::index::Index;
/// use extsort_mr::search::{Batch, Collector, Count, Needs, Query, Searcher};
///
/// struct ScoreSum(f32);
///
/// impl Collector for ScoreSum {
///     fn needs(&self) -> Needs {
///         Needs::Scores
///     }
///
///     fn collect(&mut self, batch: &Batch) -> extsort_mr::Result<()> {
///         self.0 += batch.matches().map(|(_doc, score)| score).sum::<f32>();
///         Ok(())
///     }
/// }
///
/// let index = Index::open("fixtures/v1/words.idx")?;
/// let (searcher, query) = (Searcher::new(&index), Query::words("what", &index)?);
/// let (mut sum, mut count) = (ScoreSum(0.0), Count::default());
/// searcher.collect(&query, &mut [&mut sum, &mut count])?;
/// let mean = sum.0 / count.matches as f32;
/// assert!(0.0 < mean && mean <= searcher.top(&query, 1)?[0].score);
/// # Ok::<(), extsort_mr::Error>(())
/// ```
pub trait Collector {
    /// What it must be given. The less that is, the less a search reads.
    fn needs(&self) -> Needs;

    /// Under [`Needs::BestScores`], the least score that is still of use. It may only rise.
    fn threshold(&self) -> f32 {
        0.0
    }

    /// Takes the next matches.
    fn collect(&mut self, batch: &Batch) -> Result<()>;
}

/// What a [`Collector`] must be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Every match, in ascending order of document. The scores may be left unfinished.
    Documents,
    /// Every match, in the same order, with its score.
    Scores,
    /// The matches that reach the [threshold](Collector::threshold), in any order. Some others
    /// come too.
    BestScores,
}

/// Some matches from one segment of the index, in ascending order of document.
pub struct Batch<'a> {
    pub(in crate::search) segment: &'a Segment,
    /// The segment's place in the index.
    pub(in crate::search) number: usize,
    pub(in crate::search) candidates: &'a [Candidate],
}

impl Batch<'_> {
    /// Each match's [number](super::Hit::doc) and its score.
    pub fn matches(&self) -> impl ExactSizeIterator<Item = (u64, f32)> {
        let base = self.segment.base();
        self.candidates.iter().map(move |it| (base + u64::from(it.doc), it.score as f32))
    }

    /// Calls `each` with every value that the matches have in a keyword, number or date field,
    /// after the place of its match in the batch. A value comes as its text.
    pub fn values(&self, field: &str, mut each: impl FnMut(usize, &[u8])) -> Result<()> {
        let field = value_field(self.segment.schema(), field)?;
        let reader = self.segment.field(field);
        for (place, found) in self.candidates.iter().enumerate() {
            for ordinal in reader.column().values(found.doc)? {
                each(place, &self.segment.value_text(field, &reader.term_at(ordinal)?)?);
            }
        }
        Ok(())
    }
}

/// The least sum of scores that may be rounded up to the collector's threshold.
pub(in crate::search) fn floor(collector: &dyn Collector) -> f64 {
    f64::from(collector.threshold() * (1.0 - SLACK))
}

/// Several collectors as one, which needs all that any of them does.
impl Collector for &mut [&mut dyn Collector] {
    fn needs(&self) -> Needs {
        let needs = self.iter().map(|collector| collector.needs());
        needs.reduce(|a, b| if a == b { a } else { Needs::Scores }).unwrap_or(Needs::Documents)
    }

    fn threshold(&self) -> f32 {
        let threshold = |collector: &&mut dyn Collector| match collector.needs() {
            Needs::BestScores => collector.threshold(),
            _ => 0.0,
        };
        self.iter().map(threshold).reduce(f32::min).unwrap_or(0.0)
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        self.iter_mut().try_for_each(|collector| collector.collect(batch))
    }
}

/// Counts the matches.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Count {
    /// How many it has been given.
    pub matches: u64,
}

impl Collector for Count {
    fn needs(&self) -> Needs {
        Needs::Documents
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        self.matches += batch.candidates.len() as u64;
        Ok(())
    }
}
