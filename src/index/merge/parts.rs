//! Cutting a merge into parts.

use std::io::Write;
use std::ops::Range;

use super::documents::{write_documents, write_ids, write_stored};
use super::inputs::{Cut, Input};
use super::lists::write_terms;
use crate::Result;
use crate::index::format::layout::Section;
use crate::index::format::{MAX_DOCUMENTS, MAX_ID_BYTES};
use crate::index::segment::{Segment, TextBlock};
use crate::index::write::{FragmentWriter, TextPacker};

/// Parts grow so that there are about this many at most.
const MOST_PARTS: u64 = 2048;

/// The plan of a merge. It depends on the segments alone, and so do the merged bytes.
pub(crate) struct Merge<'a> {
    inputs: Vec<Input<'a>>,
    /// Each with the bytes that it reads, roughly.
    parts: Vec<(Part, u64)>,
}

/// A stretch of the merged segment. Documents have the numbers of their index, and a [`Cut`] is a
/// place in one segment's order of ids or terms.
enum Part {
    Stored(Range<u64>),
    Documents(Range<u64>),
    Ids(Cut),
    Terms { field: usize, cut: Cut },
}

impl<'a> Merge<'a> {
    /// Plans parts of about `part_bytes`, for consecutive segments of one index.
    pub fn new(segments: &'a [Segment], part_bytes: u64) -> Result<Self> {
        debug_assert!(
            segments.iter().map(|it| u64::from(it.entry().live())).sum::<u64>()
                <= MAX_DOCUMENTS.into()
        );
        let mut merge = Merge { inputs: Input::all(segments)?, parts: Vec::new() };
        let (Some(first), Some(last)) = (segments.first(), segments.last()) else {
            return Ok(merge);
        };
        let size = |sections: &[Section]| -> u64 {
            let of = |segment: &Segment| {
                sections
                    .iter()
                    .map(|&it| segment.entry().meta.section_bytes[it as usize])
                    .sum::<u64>()
            };
            segments.iter().map(of).sum()
        };
        let total: u64 = segments.iter().map(|it| it.entry().meta.bytes()).sum();
        let part_bytes = part_bytes.max(total / MOST_PARTS);
        let pieces = |range: Range<u64>, bytes: u64| {
            let step = (range.end - range.start).div_ceil(bytes.div_ceil(part_bytes).max(1)).max(1);
            range
                .clone()
                .step_by(step as usize)
                .map(move |start| start..range.end.min(start + step))
        };

        let docs = first.base()..last.end();
        if first.schema().stored {
            let bytes = size(&[Section::Text]);
            merge.extend(pieces(docs.clone(), bytes).map(Part::Stored), bytes);
        }
        let bytes = size(&[Section::Documents, Section::Norms]);
        merge.extend(pieces(docs, bytes).map(Part::Documents), bytes);

        // Ids and terms are cut evenly in the segment that has the most of them.
        let segment = (0..segments.len()).max_by_key(|&at| segments[at].len()).unwrap_or(0);
        let bytes = size(&[Section::SortedIds]);
        let ranks = pieces(0..segments[segment].len().into(), 16 * bytes);
        merge.extend(ranks.map(|range| Part::Ids(Cut { segment, range })), bytes);

        let postings = |at: usize, field: usize| segments[at].field(field).statistics().postings;
        let of_field = |field| {
            (0..segments.len()).fold(0u64, |sum, at| sum.saturating_add(postings(at, field)))
        };
        let fields = 0..first.schema().field_count();
        let all_postings = fields.clone().map(of_field).fold(1, u64::saturating_add);
        for field in fields.rev() {
            let segment = (0..segments.len()).max_by_key(|&at| postings(at, field)).unwrap_or(0);
            let step = share(part_bytes, postings(segment, field), of_field(field));
            let reader = segments[segment].field(field);
            let mut points = reader.split_points(step)?;
            points.push(reader.statistics().terms);
            let cuts = points.windows(2).map(|ends| Cut { segment, range: ends[0]..ends[1] });
            let bytes = share(
                size(&[Section::Postings, Section::Dictionary]),
                of_field(field),
                all_postings,
            );
            merge.extend(cuts.map(|cut| Part::Terms { field, cut }), bytes);
        }
        Ok(merge)
    }

    /// Adds parts that read `bytes` between them.
    fn extend(&mut self, parts: impl Iterator<Item = Part>, bytes: u64) {
        let parts: Vec<_> = parts.collect();
        let each = bytes / parts.len().max(1) as u64;
        self.parts.extend(parts.into_iter().map(|part| (part, each)));
    }

    /// The bytes that each part reads, roughly.
    pub fn weights(&self) -> impl ExactSizeIterator<Item = u64> {
        self.parts.iter().map(|(_, bytes)| *bytes)
    }

    /// What writing a part holds. For stored text that is a packer and a block. For the rest it is the
    /// writer, the keys at the part's ends, and a cursor for each segment.
    pub fn memory(&self) -> usize {
        let packer = self.inputs.first().map_or(0, |it| TextPacker::memory(it.segment.schema()));
        let others = FragmentWriter::MEMORY + 3 * MAX_ID_BYTES + (self.inputs.len() << 12);
        others.max(packer + TextBlock::MEMORY)
    }

    /// Writes the fragments of the part with this number.
    pub fn write(&self, part: usize, out: &mut dyn Write) -> Result<()> {
        let inputs = &self.inputs[..];
        let writer = &mut FragmentWriter::new(inputs[0].segment.schema().detail);
        match &self.parts[part].0 {
            Part::Stored(docs) => write_stored(inputs, docs, writer, out)?,
            Part::Documents(docs) => write_documents(inputs, docs, writer, out)?,
            Part::Ids(cut) => write_ids(inputs, cut, writer, out)?,
            Part::Terms { field, cut } => write_terms(inputs, *field, cut, writer, out)?,
        }
        Ok(writer.flush(out)?)
    }
}

/// `part / whole` of `bytes`.
fn share(bytes: u64, part: u64, whole: u64) -> u64 {
    (u128::from(bytes) * u128::from(part) / u128::from(whole.max(1))) as u64
}
