//! The k-way merge: a tree of losers over offset-value codes.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::sync::Arc;

use super::code::{self, ENDED, EQUAL, UNKNOWN};
use super::run::{Run, RunReader};
use super::{Comparator, Keys, Records};
use crate::Result;

/// A run's current record in the tournament.
#[derive(Clone, Copy)]
struct Player {
    /// Against the key that beat it; for the winner, against the winner before.
    code: u64,
    run: usize,
}

/// The records of several runs, in order. Of equal keys, the earlier run's come first.
pub(crate) struct Merge {
    readers: Vec<RunReader>,
    /// Node `n` holds the loser of the match between the winners of nodes `2n` and `2n + 1`.
    /// Run `r` enters at node `runs + r`.
    losers: Vec<Player>,
    winner: Player,
    comparator: Option<Arc<Comparator>>,
    /// The number of readers that only mark the end of a range: none, or the first.
    sentinels: usize,
    started: bool,
}

impl Merge {
    /// Merges whole runs.
    pub fn of(runs: &[Run], keys: &Keys) -> Result<Self> {
        debug_assert!(runs.iter().all(|run| run.is_sorted));
        let readers = runs.iter().map(|run| RunReader::new(&run.records, run.records.start));
        Self::new(readers, keys, &[], None)
    }

    /// Merges the keys from `from` up to but not including `to`, reading each run from the block
    /// that a [`Seeker`](super::Seeker) found for `from`. It takes over the buffers of an `earlier`
    /// merge of the same runs, since fresh ones would cost a page fault for every 4 KiB.
    pub fn range(
        runs: &[Run],
        blocks: &[u64],
        (from, to): (&[u8], Option<&[u8]>),
        earlier: Option<Self>,
    ) -> Result<Self> {
        debug_assert!(runs.iter().all(|run| run.is_sorted));
        let mut old = earlier.into_iter().flat_map(|it| it.readers.into_iter().skip(it.sentinels));
        let readers = runs.iter().zip(blocks).map(|(run, &at)| match old.next() {
            Some(reader) => reader.moved_to(&run.records, at),
            None => RunReader::new(&run.records, at),
        });
        Self::new(readers, &Keys::default(), from, to)
    }

    pub(super) fn new(
        readers: impl Iterator<Item = RunReader>,
        keys: &Keys,
        from: &[u8],
        to: Option<&[u8]>,
    ) -> Result<Self> {
        // The end of the range plays as a run of one key. The merge is over when it wins, and no
        // record has to be compared with it.
        let readers: Vec<_> = to.map(RunReader::of_key).into_iter().chain(readers).collect();
        let nobody = Player { code: ENDED, run: 0 };
        let runs = readers.len();
        let mut merge = Self {
            readers,
            losers: vec![nobody; runs],
            winner: nobody,
            comparator: keys.comparator.clone(),
            sentinels: usize::from(to.is_some()),
            started: false,
        };
        let mut winners = vec![nobody; 2 * runs.max(1)];
        for (run, reader) in merge.readers.iter_mut().enumerate() {
            let found = reader.advance_to(if run < merge.sentinels { &[] } else { from })?;
            let code = if keys.comparator.is_some() { UNKNOWN } else { reader.code(0) };
            winners[runs + run] = Player { code: if found { code } else { ENDED }, run };
        }
        for node in (1..runs).rev() {
            (winners[node], merge.losers[node]) =
                merge.play(winners[2 * node], winners[2 * node + 1]);
        }
        merge.winner = winners[1];
        Ok(merge)
    }

    /// The winner and the loser of a match.
    #[inline(always)]
    fn play(&self, a: Player, b: Player) -> (Player, Player) {
        if a.code == b.code {
            let (early, late) = (a.run.min(b.run), a.run.max(b.run));
            let (early, late) = (Player { run: early, ..a }, Player { run: late, ..a });
            return match code::is_whole(a.code) {
                true => (early, Player { code: EQUAL, ..late }),
                false => self.break_tie(early, late),
            };
        }
        // Either is as likely, so a branch would be mispredicted half the time.
        let pick = |a: Player, b: Player, first| Player {
            code: select_unpredictable(first, a.code, b.code),
            run: select_unpredictable(first, a.run, b.run),
        };
        (pick(a, b, a.code < b.code), pick(b, a, a.code < b.code))
    }

    /// Plays a match of equal codes by the keys. `early` is of the earlier run.
    #[inline(never)]
    fn break_tie(&self, early: Player, late: Player) -> (Player, Player) {
        if early.code == ENDED {
            return (early, late);
        }
        let (first, second) = (self.readers[early.run].key(), self.readers[late.run].key());
        if let Some(compare) = &self.comparator {
            return if compare(first, second).is_le() { (early, late) } else { (late, early) };
        }
        let known = code::offset(early.code, first.len());
        let [a, b] = [early, late].map(|player| self.readers[player.run].padded_key(known));
        let shared = known + code::common_padded(a, b, first.len().min(second.len()) - known);
        let (winner, loser) = match first.get(shared).cmp(&second.get(shared)) {
            Ordering::Greater => (late, early),
            _ => (early, late),
        };
        (winner, Player { code: self.readers[loser.run].code(shared), ..loser })
    }

    #[inline(always)]
    fn is_live(&self) -> bool {
        self.winner.code != ENDED && self.winner.run >= self.sentinels
    }
}

impl Records for Merge {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        if !std::mem::replace(&mut self.started, true) || !self.is_live() {
            return Ok(self.is_live());
        }
        let run = self.winner.run;
        let reader = &mut self.readers[run];
        let code = match reader.advance()? {
            false => ENDED,
            true if self.comparator.is_some() => UNKNOWN,
            true => reader.code(reader.shared()),
        };
        let mut winner = Player { code, run };
        // A duplicate would win all the same matches again.
        let mut node = if code == EQUAL { 0 } else { (self.readers.len() + run) / 2 };
        while node > 0 {
            (winner, self.losers[node]) = self.play(winner, self.losers[node]);
            node /= 2;
        }
        self.winner = winner;
        Ok(self.is_live())
    }

    #[inline(always)]
    fn current(&self) -> (&[u8], &[u8]) {
        self.readers[self.winner.run].current()
    }

    #[inline(always)]
    fn shared(&self) -> usize {
        match self.comparator {
            Some(_) => 0,
            None => code::offset(self.winner.code, self.readers[self.winner.run].key().len()),
        }
    }
}
