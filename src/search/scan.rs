//! One pass of a planned query over the segments, through a filter and into a collector.

use std::ops::Range;

use super::collectors::{Collector, Needs};
use super::filter::Filtering;
use super::pipeline::{Buffers, Pipeline, Restriction};
use super::plan::GroupPlan;
use super::scorer::{self, Group};
use crate::Result;
use crate::index::Index;

pub(super) struct Scan<'a> {
    index: &'a Index,
    plan: &'a GroupPlan<'a>,
    filter: Option<Filtering<'a>>,
    buffers: Buffers,
}

impl<'a> Scan<'a> {
    pub fn new(index: &'a Index, plan: &'a GroupPlan<'a>, filter: Option<Filtering<'a>>) -> Self {
        Scan { index, plan, filter, buffers: Buffers::default() }
    }

    pub fn index(&self) -> &'a Index {
        self.index
    }

    /// Collects the matches in every segment.
    pub fn all(&mut self, collector: &mut dyn Collector) -> Result<()> {
        (0..self.index.segments().len()).try_for_each(|number| self.segment(number, collector))
    }

    /// Collects the matches in the segment with this number.
    pub fn segment(&mut self, number: usize, collector: &mut dyn Collector) -> Result<()> {
        let Some(mut group) = self.scorers(number)? else { return Ok(()) };
        if collector.needs() == Needs::Documents && !group.required.is_empty() {
            group.optional.clear();
        }
        self.run(number, group, collector)
    }

    /// Collects those of a segment's matches that have one of these values in a field.
    pub fn within(
        &mut self,
        number: usize,
        field: usize,
        ordinals: Range<u64>,
        collector: &mut dyn Collector,
    ) -> Result<()> {
        let Some(query) = self.scorers(number)? else { return Ok(()) };
        let field = self.index.segments()[number].field(field);
        let mut required = vec![scorer::having(field, ordinals)?, query.into_scorer()];
        required.sort_by_key(|scorer| scorer.cost());
        self.run(number, Group { required, optional: Vec::new(), excluded: Vec::new() }, collector)
    }

    /// About how many of a segment's documents match.
    pub fn estimate(&self, number: usize) -> Result<u64> {
        let documents = self.index.segments()[number].len().into();
        Ok(match self.plan.most_matches_in(number) {
            u64::MAX => self.scorers(number)?.map_or(0, |group| group.into_scorer().cost()),
            matches => matches,
        }
        .min(documents))
    }

    fn scorers(&self, number: usize) -> Result<Option<Group<'a>>> {
        scorer::group(self.plan, &self.index.segments()[number], number)
    }

    fn run(
        &mut self,
        number: usize,
        group: Group<'a>,
        collector: &mut dyn Collector,
    ) -> Result<()> {
        let restriction = match &mut self.filter {
            Some(filter) => filter.restriction(number)?,
            None => Some(Restriction::None),
        };
        let Some(restriction) = restriction else { return Ok(()) };
        let segment = &self.index.segments()[number];
        Pipeline::new(segment, number, group, restriction, &mut self.buffers)?
            .run(self.plan.rereads(), collector)
    }
}
