//! The second sort: different super-windows of one minimizer are compared byte by byte.
//!
//! They are aligned on the bytes that all of them have, the *core*, which is at first the minimizer.
//! The bytes on either side are the *flanks*. A window is the core and `slack` more bytes, so two
//! super-windows have a window in common just when their flanks agree for that many in all:
//!
//! ```text
//! earlier    x y c d | core | e f g h        2 + 3 bytes agree. With a slack of 5 or less,
//! later        b c d | core | e f g z        "c d core e f g" is a repeat.
//! ```
//!
//! Each is compared with all the earlier ones, which takes quadratic time. So a large group is divided
//! instead. Every window has at least half of the slack on one side, and so each super-window goes on
//! to two groups of a further round, with that much of one flank added to its core. The slack halves
//! in each round, and when none is left, all the members of a group are equal.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::minimizers::gram_len;
use super::stretch::{Extent, Stretch};
use crate::Result;
use crate::codec::{Compact, Decode, Encode, mismatch};
use crate::jobs::dedup::context::Dedup;
use crate::jobs::dedup::document::{Doc, Hash, shorten};
use crate::mapreduce::{Dataset, Emitter, Job, Key, Record, Reducer, Reread, Shuffle, Values};
use crate::sort::common_prefix;

/// The most super-windows of a group that are held, and the most bytes that their flanks may take.
const MOST_HELD: usize = 32;
const HELD_BYTES: usize = 256 << 10;

/// The counter of the groups that were too large for one round.
const DIVIDED: &str = "divided_groups";

/// Super-windows by the hashes of their cores, in input order. A value is [`Flanks`], encoded.
pub(super) type ByCore = Shuffle<Hash, Vec<u8>>;

/// What a round leaves of a stretch: `None` for a cut, or else the next round's core and flanks.
type Outcome = Option<(Hash, Vec<u8>)>;

/// A super-window without the bytes of its core.
#[derive(Clone, Copy)]
struct Flanks<'a> {
    doc: Doc,
    /// Where the core starts in the text.
    core: usize,
    left: &'a [u8],
    right: &'a [u8],
}

impl<'a> Flanks<'a> {
    fn place(&self) -> Stretch {
        (self.doc, (self.core - self.left.len()..self.core).into())
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        self.place().encode(out);
        out.extend_from_slice(self.left);
        out.extend_from_slice(self.right);
    }

    #[inline]
    fn read(mut bytes: &'a [u8]) -> Result<Self> {
        let (doc, place) = Stretch::decode(&mut bytes)?;
        let (left, right) =
            bytes.split_at_checked(place.bytes().len()).ok_or_else(mismatch::<Self>)?;
        Ok(Self { doc, core: place.bytes().end, left, right })
    }
}

fn job(dedup: &Dedup<'_>) -> Job<Hash, Vec<u8>> {
    dedup.job.clone().emits()
}

/// Reads the corpora again for the bytes of the `undecided` super-windows, which are in order and
/// have the offsets of their minimizers.
pub(super) fn read_flanks(
    dedup: &Dedup<'_>,
    undecided: Dataset<Doc, (Extent, Compact)>,
    n: usize,
) -> Result<ByCore> {
    let (job, k) = (job(dedup).beside(&undecided).mapper_memory(4 * n), gram_len(n));
    dedup.reread_both(|corpus, side| {
        job.map(&Reread(corpus), |_| {
            let (mut undecided, mut value) = (undecided.read()?, Vec::new());
            Ok(move |record: Record<'_>, out: &mut Emitter<Hash, Vec<u8>>| {
                let doc = Doc::new(side, out.position());
                undecided.for_each_value(&doc, |(extent, Compact(offset)): (Extent, _)| {
                    let bytes = extent.bytes();
                    let core = bytes.start + offset as usize;
                    let (left, rest) = record.data[bytes].split_at(offset as usize);
                    let (minimizer, right) = rest.split_at(k);
                    value.clear();
                    Flanks { doc, core, left, right }.write(&mut value);
                    out.emit(&shorten(xxh3_128(minimizer)), &value)
                })
            })
        })
    })
}

/// One round, in which a window of `n` bytes is a core and `slack` more. Gives the next round's
/// groups too, if any was divided.
pub(super) fn compare(
    dedup: &Dedup<'_>,
    by_core: ByCore,
    n: usize,
    slack: usize,
) -> Result<(Dataset<Stretch, Outcome>, Option<ByCore>)> {
    let before = dedup.counter(DIVIDED);
    let by_core = by_core.reducer_memory(4 * HELD_BYTES);
    let outcomes = by_core.collect(|| Aligner { n, slack, bytes: Vec::new(), held: Vec::new() })?;
    drop(by_core);
    let next = (dedup.counter(DIVIDED) > before).then(|| {
        job(dedup).mapper_memory(4 * n).map_fn(&outcomes, |(_, outcome), out| {
            outcome.map_or(Ok(()), |(core, flanks)| out.emit(&core, &flanks))
        })
    });
    Ok((outcomes, next.transpose()?))
}

struct Aligner {
    n: usize,
    slack: usize,
    /// The group's super-windows so far, but for those that are all within an earlier one.
    held: Vec<Held>,
    bytes: Vec<u8>,
}

/// [`Flanks`] that lie in an aligner's `bytes`.
struct Held {
    doc: Doc,
    core: usize,
    left: Range<usize>,
    right: Range<usize>,
}

impl Reducer<Hash, Vec<u8>, (Stretch, Outcome)> for Aligner {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        core: Key<'_, Hash>,
        group: &mut Values<'_, Vec<u8>>,
        out: &mut Emitter<Stretch, Outcome>,
    ) -> Result<()> {
        self.held.clear();
        self.bytes.clear();
        while self.held.len() < MOST_HELD && self.bytes.len() < HELD_BYTES {
            let Some(value) = group.next()? else { return Ok(()) };
            self.take(Flanks::read(value)?, out)?;
        }
        let core = core.decode()?;
        out.tally().count(DIVIDED, 1);
        self.held().try_for_each(|flanks| self.divide(core, flanks, out))?;
        while let Some(value) = group.next()? {
            self.divide(core, Flanks::read(value)?, out)?;
        }
        Ok(())
    }
}

impl Aligner {
    #[inline]
    fn held(&self) -> impl Iterator<Item = Flanks<'_>> {
        self.held.iter().map(|Held { doc, core, left, right }| {
            let [left, right] = [left, right].map(|range| &self.bytes[range.clone()]);
            Flanks { doc: *doc, core: *core, left, right }
        })
    }

    /// Cuts the windows of `new` that a held super-window has too. All contain the core, so they
    /// join up.
    #[inline]
    fn take(&mut self, new: Flanks<'_>, out: &mut Emitter<Stretch, Outcome>) -> Result<()> {
        let (mut reach, mut is_contained) = (None, false);
        for old in self.held() {
            let (left, right) =
                (common_suffix(old.left, new.left), common_prefix(old.right, new.right));
            if left + right >= self.slack {
                reach = Some(reach.map_or((left, right), |(l, r)| (left.max(l), right.max(r))));
                is_contained |= (left, right) == (new.left.len(), new.right.len());
            }
        }
        if let Some((left, right)) = reach {
            let end = new.core + self.n - self.slack + right;
            out.emit(&(new.doc, (new.core - left..end).into()), &None)?;
        }
        if !is_contained {
            let [left, right] = [new.left, new.right].map(|flank| {
                self.bytes.extend_from_slice(flank);
                self.bytes.len() - flank.len()..self.bytes.len()
            });
            self.held.push(Held { doc: new.doc, core: new.core, left, right });
        }
        Ok(())
    }

    /// Passes `flanks` on to the next round, with the core extended to the left and to the right.
    fn divide(
        &self,
        core: Hash,
        flanks: Flanks<'_>,
        out: &mut Emitter<Stretch, Outcome>,
    ) -> Result<()> {
        let (Flanks { left, right, .. }, slack) = (flanks, self.slack / 2);
        let step = self.slack - slack;
        let leftwards = left.len().checked_sub(step).map(|kept| {
            let right = &right[..right.len().min(slack)];
            (
                &left[kept..],
                Flanks { core: flanks.core - step, left: &left[..kept], right, ..flanks },
            )
        });
        let rightwards = right.split_at_checked(step).map(|(added, right)| {
            (added, Flanks { left: &left[left.len().saturating_sub(slack)..], right, ..flanks })
        });
        for (side, longer) in (0..).zip([leftwards, rightwards]) {
            let Some((added, flanks)) = longer else { continue };
            let (high, low) = shorten(xxh3_128_with_seed(added, core.0 ^ side));
            let mut value = Vec::new();
            flanks.write(&mut value);
            out.emit(&flanks.place(), &Some(((high, low ^ core.1), value)))?;
        }
        Ok(())
    }
}

/// How many bytes both end with.
#[inline]
fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let mut len = 0;
    for (a, b) in a.as_rchunks().1.iter().rev().zip(b.as_rchunks().1.iter().rev()) {
        match u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b) {
            0 => len += 8,
            differing => return len + differing.leading_zeros() as usize / 8,
        }
    }
    len + a.iter().rev().zip(b.iter().rev()).skip(len).take_while(|(a, b)| a == b).count()
}
