//! The stages of `--spans` in order, and the cuts that they leave for the last reading.

use std::ops::Range;

use super::minimizers::gram_len;
use super::stretch::{Extent, Stretch};
use super::{alignment, sketch};
use crate::Result;
use crate::codec::{Compact, Decode};
use crate::jobs::dedup::context::Dedup;
use crate::jobs::dedup::document::{Doc, Side};
use crate::jobs::dedup::text::{Cutter, Joiner};
use crate::mapreduce::{Cursor, Dataset, Job, Position, Shuffle};

/// The repeated bytes of the input's texts, in order. Those of one text do not touch.
type Cuts = Dataset<Doc, Extent>;

pub(in crate::jobs::dedup) fn find(dedup: &Dedup<'_>, n: usize) -> Result<Cuts> {
    let cutting = dedup.job.clone().emits().sort_values();
    let verdicts = sketch::verdicts(dedup, n)?;
    let undecided = dedup.job.clone().emits::<Doc, (Extent, Compact)>().sort_values();
    let undecided =
        Dedup::in_order(undecided.map_fn(&verdicts, |((doc, bytes), offset), out| {
            offset.map_or(Ok(()), |offset| out.emit(&doc, &(bytes, offset)))
        })?)?;
    let mut cuts = cuts_among(&cutting, verdicts)?;

    let mut next_round = Some(alignment::read_flanks(dedup, undecided, n)?);
    let mut slack = n - gram_len(n);
    while let Some(by_core) = next_round.take() {
        let outcomes;
        (outcomes, next_round) = alignment::compare(dedup, by_core, n, slack)?;
        cuts = cuts.union(cuts_among(&cutting, outcomes)?)?;
        slack /= 2;
    }
    cuts.collect_fn(|doc, cuts, out| {
        let (doc, mut joiner) = (doc.decode()?, Joiner::default());
        let mut emit = |cut: Range<usize>| out.emit(&doc, &Extent::from(cut));
        while let Some(cut) = cuts.next_as::<Extent>()? {
            joiner.add(cut.bytes()).map_or(Ok(()), &mut emit)?;
        }
        joiner.finish().map_or(Ok(()), emit)
    })
}

/// The input's stretches that have `None`, which a stage has found to be repeats.
fn cuts_among<T: Decode>(
    job: &Job<Doc, Extent>,
    stretches: Dataset<Stretch, Option<T>>,
) -> Result<Shuffle<Doc, Extent>> {
    job.map_fn(&stretches, |((doc, bytes), undecided), out| match undecided {
        None if doc.is_input => out.emit(&doc, &bytes),
        _ => Ok(()),
    })
}

pub(in crate::jobs::dedup) struct SpanCutter<'a>(pub Cursor<'a, Doc, Extent>);

impl Cutter for SpanCutter<'_> {
    #[inline]
    fn cut(
        &mut self,
        text: &[u8],
        at: Position,
        mut each: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        self.0.for_each_value(&Doc::new(Side::Input, at), |cut: Extent| {
            let Range { start, end } = cut.bytes();
            let start = character_around(text, start).map_or(start, |it| it.end);
            let end = character_around(text, end).map_or(end, |it| it.start);
            if start < end {
                each(start..end)?;
            }
            Ok(())
        })
    }
}

/// The character that has bytes on both sides of the offset `at`. A stray byte is a character by
/// itself, and the three bytes that stand for half a surrogate pair are one.
fn character_around(text: &[u8], at: usize) -> Option<Range<usize>> {
    let continues = |byte: &u8| byte & 0xc0 == 0x80;
    text.get(at).filter(|byte| continues(byte))?;
    let start = (at.saturating_sub(3)..at).rfind(|&it| !continues(&text[it]))?;
    let character = start..start + text[start].leading_ones() as usize;
    let bytes = text.get(character.clone()).filter(|_| character.contains(&at))?;
    let is_surrogate = matches!(bytes, [0xed, 0xa0..=0xbf, 0x80..=0xbf]);
    (is_surrogate || str::from_utf8(bytes).is_ok()).then_some(character)
}
