//! The merges that end each change, so that an index stays quick to search and near its least size.

use super::stage::append_merged;
use crate::Result;
use crate::index::format::manifest::SegmentEntry;
use crate::index::{Index, Info, MAX_DOCUMENTS, Update};
use crate::mapreduce::Engine;

/// So few dead bytes are never worth a new file.
const NEGLIGIBLE: u64 = 4 << 10;

/// Commits a change. If it has `added` a segment, it first merges the last segments as far back as
/// one is no larger than all after it. Each then outweighs those after it, so there are O(log n) of
/// them, and a document is merged O(log n) times. If dead bytes would outweigh live ones, it makes
/// a new file.
pub(in crate::jobs) fn settle(engine: &Engine, mut update: Update, added: bool) -> Result<Info> {
    let index = update.index()?;
    let entries: Vec<_> = index.segments().iter().map(|segment| segment.entry()).collect();
    let (kept, merged) =
        index.segments().split_at(if added { first_to_merge(&entries) } else { entries.len() });
    let live: u64 = entries.iter().copied().map(live_bytes).sum();
    let growth: u64 = entries[kept.len()..].iter().copied().map(live_bytes).sum();

    if index.info().bytes + growth > 2 * live + NEGLIGIBLE && update.can_rewrite() {
        let file = update.rewrite(&index)?;
        for segment in kept {
            // Copying is many times faster, but keeps the deleted documents.
            match segment.entry().deleted() > segment.len() / 5 {
                true => append_merged(engine, std::slice::from_ref(segment), file)?,
                false => file.copy_segment(segment)?,
            }
        }
        append_merged(engine, merged, file)?;
    } else {
        merge_from(engine, &mut update, &index, kept.len())?;
    }
    update.commit()
}

/// Merges the last segments by the same rule, in the middle of a change that has added many.
pub(in crate::jobs) fn merge_last(engine: &Engine, update: &mut Update) -> Result<()> {
    let index = update.index()?;
    let entries: Vec<_> = index.segments().iter().map(|segment| segment.entry()).collect();
    merge_from(engine, update, &index, first_to_merge(&entries))
}

/// Replaces the segments from `first` on by one, and drops those without a live document.
fn merge_from(engine: &Engine, update: &mut Update, index: &Index, first: usize) -> Result<()> {
    let file = update.writer()?;
    file.manifest.segments.truncate(first);
    file.manifest.segments.retain(|segment| segment.live() > 0);
    append_merged(engine, &index.segments()[first..], file)
}

/// The first segment that is no larger than all after it, and fits in one segment with them.
fn first_to_merge(segments: &[&SegmentEntry]) -> usize {
    let (mut first, mut bytes, mut documents) = (segments.len(), 0, 0);
    for (number, segment) in segments.iter().enumerate().rev() {
        documents += u64::from(segment.live());
        if segment.live() > 0 && live_bytes(segment) <= bytes && documents <= MAX_DOCUMENTS.into() {
            first = number;
        }
        bytes += live_bytes(segment);
    }
    first
}

/// A segment's size, less the share of its deleted documents.
fn live_bytes(segment: &SegmentEntry) -> u64 {
    let bytes = u128::from(segment.meta.bytes()) * u128::from(segment.live());
    (bytes / u128::from(segment.meta.documents.max(1))) as u64
}
