//! The first sort: super-windows as hashes, grouped by their minimizers.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::minimizers::{Minimizers, SuperWindow, gram_len};
use super::stretch::Stretch;
use crate::Result;
use crate::codec::{Compact, decode};
use crate::jobs::dedup::context::Dedup;
use crate::jobs::dedup::document::{Doc, Hash, Side, shorten};
use crate::jobs::dedup::text::check_cuttable;
use crate::mapreduce::{Dataset, Emitter, Record, Values};

/// The super-windows in which something repeats or may repeat, in no useful order. One that is all
/// repeat has `None`. One that is undecided has the offset of its minimizer.
pub(super) type Verdicts = Dataset<Stretch, Option<Compact>>;

/// The hash of a super-window's bytes, its place, and the offset of its minimizer. A periodic one
/// has no minimizer.
type Sketch = (Hash, (Stretch, Option<Compact>));

pub(super) fn verdicts(dedup: &Dedup<'_>, n: usize) -> Result<Verdicts> {
    let job = dedup.job.clone().emits::<u64, Sketch>().sort_values();
    let (job, k) = (job.mapper_memory(Minimizers::memory(n)), gram_len(n));
    let by_minimizer = dedup.map_both(|corpus, side| {
        job.map(corpus, |_| {
            let mut minimizers = Minimizers::new(n);
            Ok(move |record: Record<'_>, out: &mut Emitter<u64, Sketch>| {
                let (text, doc) = (record.data, Doc::new(side, out.position()));
                side.note(!text.is_empty(), out.tally());
                if side == Side::Input {
                    check_cuttable(&record)?;
                }
                minimizers.for_each(text, |SuperWindow { bytes, minimizer }| {
                    let hash = shorten(xxh3_128(&text[bytes.clone()]));
                    // If two minimizers share a key by chance, their bytes are compared in vain.
                    let key = minimizer.map_or(hash.0, |at| xxh3_64(&text[at..][..k]));
                    let offset = minimizer.map(|at| Compact((at - bytes.start) as u64));
                    out.emit(&key, &(hash, ((doc, bytes.into()), offset)))
                })
            })
        })
    })?;
    by_minimizer.collect_fn(|_, sketches, out| judge(sketches, out))
}

/// Takes the super-windows of one minimizer. Equal ones come together, the earliest first.
#[inline]
fn judge(
    sketches: &mut Values<'_, Sketch>,
    out: &mut Emitter<Stretch, Option<Compact>>,
) -> Result<()> {
    // The first is undecided only if a different one follows.
    let (mut last, mut first) = (None, None);
    while let Some(sketch) = sketches.next()? {
        let (hash, (stretch, offset)): Sketch = decode(sketch)?;
        if offset.is_none() || last == Some(hash) {
            out.emit(&stretch, &None)?;
        } else if last.replace(hash).is_none() {
            first = Some((stretch, offset));
        } else {
            let mut undecided = first.take().into_iter().chain([(stretch, offset)]);
            undecided.try_for_each(|(stretch, offset)| out.emit(&stretch, &offset))?;
        }
    }
    Ok(())
}
