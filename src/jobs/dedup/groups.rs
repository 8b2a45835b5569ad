//! From groups of duplicates to their losers.

use super::context::Dedup;
use super::document::{Doc, Losers, Member};
use super::join::collect_beside;
use super::options::Keep;
use crate::Result;
use crate::codec::Decode;
use crate::mapreduce::{Dataset, Emitter, Job, Key, Position, Reducer, Shuffle, Values};

/// The counter of the most documents in one group.
pub(super) const LARGEST_GROUP: &str = "largest_group";

impl Dedup<'_> {
    /// A stage whose reducers meet each group's least member first. Values come in input order
    /// anyway, so for `--keep first` they need no sorting.
    pub fn grouping<K: Decode>(&self) -> Job<K, Member> {
        let job = self.job.clone().emits();
        if self.options.keep == Keep::First { job } else { job.sort_values() }
    }
}

/// Every member but the first of its group, in no useful order.
pub(super) fn losers<K>(dedup: &Dedup<'_>, groups: Shuffle<K, Member>) -> Result<Losers> {
    let lists_reference = dedup.options.mark.is_some();
    groups.collect(|| FirstWins { lists_reference, largest: 0 })
}

/// It holds one member at a time, so a group of any size costs no more memory than a pair.
struct FirstWins {
    lists_reference: bool,
    largest: u64,
}

impl<K> Reducer<K, Member, (Doc, Doc)> for FirstWins {
    const INDEPENDENT: bool = true;

    #[inline]
    fn reduce(
        &mut self,
        _: Key<'_, K>,
        members: &mut Values<'_, Member>,
        out: &mut Emitter<Doc, Doc>,
    ) -> Result<()> {
        let Some(winner) = members.next_as()?.map(|first| first.doc()) else { return Ok(()) };
        let (mut last, mut size) = (winner, 1);
        while let Some(member) = members.next_as()? {
            (last, size) = (member.doc(), size + 1);
            if last.is_input || self.lists_reference {
                out.emit(&last, &winner)?;
            }
        }
        // The input's members come last, and a group without any is not the input's.
        if last.is_input {
            self.largest = self.largest.max(size);
        }
        Ok(())
    }

    fn cleanup(&mut self, out: &mut Emitter<Doc, Doc>) -> Result<()> {
        out.tally().note_maximum(LARGEST_GROUP, self.largest);
        Ok(())
    }
}

/// The size of each input record's group, in order, unless the record is alone.
pub(super) fn sizes(dedup: &Dedup<'_>, losers: &Losers) -> Result<Dataset<Position, u64>> {
    let job = dedup.job.clone().emits::<Doc, Doc>().beside(losers).reduces(2);
    let by_winner = job.map_fn(losers, |(loser, winner), out| out.emit(&winner, &loser))?;
    let sizes: Dataset<Doc, u64> = by_winner.collect_fn(|winner, losers, out| {
        out.emit(&winner.decode()?, &losers.iter().try_fold(1, |size, it| it.map(|_| size + 1))?)
    })?;
    let members = collect_beside(&by_winner, &sizes, |winner, losers, sizes, out| {
        let size: u64 = sizes.get(&winner)?.unwrap_or(1);
        std::iter::once(Ok(winner)).chain(losers.iter()).try_for_each(|member| {
            let Doc { is_input, position } = member?;
            if is_input { out.emit(&position, &size) } else { Ok(()) }
        })
    })?;
    drop((by_winner, sizes));
    dedup.sorted(members)
}
