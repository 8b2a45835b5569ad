//! The order in which documents are searched.
//!
//! That is their own order, with one exception. A log that has grown has its later lines further on
//! in the index, perhaps after other files. They are searched right after its earlier lines, so that
//! it is one file to `-c`, `-l`, `-m`, `-U` and the context.

use std::collections::HashMap;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_128;

use super::reserved::ReservedVec;
use crate::index::Index;
use crate::index::format::line_runs::file_of_line;
use crate::index::segment::Segment;
use crate::{Budget, Result};

const RESERVATION: &str = "the list of the index's files of lines";

/// Consecutive documents of one segment. There is at least one.
#[derive(Clone)]
pub(super) struct Span<'a> {
    pub segment: &'a Segment,
    pub docs: Range<u32>,
    /// If all are lines of one file: a number that the file's other spans have too.
    pub log: Option<usize>,
}

/// All the documents, in the order of a search. If `logs_apart`, each file of lines is in spans of
/// its own. Otherwise a span may be a whole segment with many such files.
pub(super) fn spans<'a>(
    index: &'a Index,
    logs_apart: bool,
    budget: &Budget,
) -> Result<ReservedVec<Span<'a>>> {
    let mut spans = ReservedVec::new(budget, RESERVATION)?;
    let segments = index.segments().iter().filter(|segment| segment.entry().live() > 0);
    if !logs_apart && !has_resumed_log(index)? {
        for segment in segments {
            spans.push(Span { segment, docs: 0..segment.len(), log: None })?;
        }
        return Ok(spans);
    }
    // For each file's name, by its hash, the last span that started at its first line.
    let (mut heads, mut memory) = (HashMap::new(), budget.reserve(RESERVATION, 0)?);
    let mut order = ReservedVec::new(budget, RESERVATION)?;
    for segment in segments {
        let mut documents = segment.documents();
        for run in segment.line_runs() {
            let (run, number) = (run?, order.len());
            if let Some((_, Span { docs, .. })) = order.as_mut_slice().last_mut()
                && run.is_same_file
                && docs.end == run.docs.start
            {
                docs.end = run.docs.end;
                continue;
            } else if run.docs.is_empty() {
                continue;
            }
            let mut log = None;
            if let Some(line) = run.first_line {
                memory.resize(128 * (heads.len() + 1))?;
                let name = xxh3_128(file_of_line(&documents.get(run.docs.start)?.id));
                let head = heads.entry(name).or_insert(number);
                *head = if line == 1 { number } else { *head };
                log = Some(*head);
            }
            order.push(((log.unwrap_or(number), number), Span { segment, docs: run.docs, log }))?;
        }
    }
    order.as_mut_slice().sort_unstable_by_key(|(place, _)| *place);
    order.iter().try_for_each(|(_, span)| spans.push(span.clone()))?;
    Ok(spans)
}

/// Whether some lines of a file may lie apart from its earlier ones.
fn has_resumed_log(index: &Index) -> Result<bool> {
    for run in index.segments().iter().flat_map(Segment::line_runs) {
        if run.map(|run| run.first_line > Some(1) && !run.is_same_file)? {
            return Ok(true);
        }
    }
    Ok(false)
}
