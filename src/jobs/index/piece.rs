//! A piece of one term's postings, as it crosses the shuffle.
//!
//! ```text
//! piece  = task | first document | occurrences | (single | many)
//! single = norm | [position]
//! many   = postings | norms | document gaps | [frequencies] | [position gaps]
//! ```
//!
//! Most pieces have a single occurrence. The columns of the others are the index's own
//! [plain runs](crate::index::format::packed), and the frequencies are left out where the two counts
//! tell them. A norm is a byte, and the other numbers are varints. Documents are numbered within their task.

use crate::codec::varint;
use crate::index::format::bytes::Bytes;
use crate::index::format::packed::{FEW, RUN, pack_plain};
use crate::index::format::run::{PADDING, Run};
use crate::mapreduce::{join_chunk, split_chunk};

/// The most occurrences in a piece.
pub(super) const CAPACITY: usize = 1024;

/// The most bytes that an encoded piece takes, with the padding that its last run needs.
pub(super) const MAX_BYTES: usize =
    13 * CAPACITY + 3 * (CAPACITY / RUN + 3) + 5 * varint::MAX_LEN + PADDING;

/// At least one posting. The first may continue the last of the piece before.
pub(super) struct Piece<'a> {
    pub first_doc: u32,
    /// From each document to the next.
    pub doc_gaps: &'a [u32],
    pub freqs: &'a [u32],
    pub norms: &'a [u8],
    /// For each posting its first position, and then each position less the one before.
    pub gaps: &'a [u32],
}

impl Piece<'_> {
    /// Replaces what `out` holds.
    #[inline(always)]
    pub fn encode(&self, task: u64, has_positions: bool, out: &mut Vec<u8>) {
        let (postings, occurrences) = (self.norms.len(), self.gaps.len());
        out.clear();
        for number in split_chunk(task).into_iter().chain([self.first_doc.into()]) {
            varint::push(out, number);
        }
        varint::push(out, occurrences as u64);
        if occurrences == 1 {
            out.push(self.norms[0]);
        } else {
            varint::push_bytes(out, self.norms);
            put_column(self.doc_gaps, out);
            if postings != 1 && postings != occurrences {
                put_column(self.freqs, out);
            }
        }
        if has_positions {
            put_column(self.gaps, out);
        }
    }
}

#[inline(always)]
fn put_column(numbers: &[u32], out: &mut Vec<u8>) {
    numbers.chunks(RUN).for_each(|run| pack_plain(run, out));
}

/// The start of an encoded piece, and the rest of its bytes.
pub(super) struct PieceHeader<'a> {
    pub task: u64,
    pub first_doc: u32,
    occurrences: usize,
    rest: Bytes<'a>,
}

impl<'a> PieceHeader<'a> {
    #[inline(always)]
    pub fn read(piece: &'a [u8]) -> Option<Self> {
        let mut rest = Bytes(piece);
        let task = join_chunk([rest.varint()?, rest.varint()?]);
        let (first_doc, occurrences) = (rest.varint32()?, rest.varint32()? as usize);
        (occurrences <= CAPACITY).then_some(Self { task, first_doc, occurrences, rest })
    }
}

/// Room for a full piece after a batch that is nearly full, and for a whole run after that.
type Column<T> = [T; 2 * CAPACITY + RUN];

/// The postings of consecutive pieces. A short piece would cost the index's writer as much as a long one.
pub(super) struct PostingsBatch {
    has_positions: bool,
    postings: usize,
    occurrences: usize,
    docs: Column<u32>,
    freqs: Column<u32>,
    norms: Column<u8>,
    gaps: Column<u32>,
    /// A copy of a piece's bytes, after which a run's padding can be read.
    padded: [u8; MAX_BYTES],
}

impl PostingsBatch {
    pub fn new(has_positions: bool) -> Box<Self> {
        let (docs, freqs, norms, gaps, padded) = ([0; _], [0; _], [0; _], [0; _], [0; _]);
        let (postings, occurrences) = (0, 0);
        Box::new(Self { has_positions, postings, occurrences, docs, freqs, norms, gaps, padded })
    }

    /// Whether a piece that starts at `doc` must go into another batch: this one is full, or the
    /// piece continues its last posting.
    #[inline(always)]
    pub fn ends_before(&self, doc: u32) -> bool {
        self.occurrences >= CAPACITY || self.docs[..self.postings].last() == Some(&doc)
    }

    /// Adds a piece that starts at `doc` of the segment, or gives `None` if it is malformed.
    #[inline(always)]
    pub fn push(&mut self, piece: PieceHeader<'_>, doc: u32) -> Option<()> {
        let PieceHeader { occurrences, mut rest, .. } = piece;
        self.docs[self.postings] = doc;
        if occurrences == 1 {
            (self.freqs[self.postings], self.norms[self.postings]) = (1, rest.u8()?);
            self.gaps[self.occurrences] = if self.has_positions { rest.varint32()? } else { 0 };
            self.postings += 1;
        } else {
            self.postings += self.push_many(rest.0, occurrences)?;
        }
        self.occurrences += occurrences;
        Some(())
    }

    /// Decodes the columns of a piece, and gives the number of its postings.
    fn push_many(&mut self, columns: &[u8], occurrences: usize) -> Option<usize> {
        self.padded.get_mut(..columns.len())?.copy_from_slice(columns);
        let (first, mut bytes) =
            (self.postings, Bytes(self.padded.get(..columns.len() + PADDING)?));
        let norms = bytes.string().filter(|norms| (1..=occurrences).contains(&norms.len()))?;
        let postings = norms.len();
        self.norms[first..][..postings].copy_from_slice(norms);

        take_column(&mut bytes, postings - 1, &mut self.docs[first + 1..])?;
        self.docs[first..][..postings].iter_mut().fold(0u32, |last, gap| {
            *gap = gap.wrapping_add(last);
            *gap
        });
        match postings {
            1 => self.freqs[first] = occurrences as u32,
            _ if postings == occurrences => self.freqs[first..][..postings].fill(1),
            _ => take_column(&mut bytes, postings, &mut self.freqs[first..])?,
        }
        if self.has_positions {
            take_column(&mut bytes, occurrences, &mut self.gaps[self.occurrences..])?;
        }
        (bytes.0.len() == PADDING).then_some(postings)
    }

    /// Empties the batch, and gives its documents, frequencies, norms and gaps between positions.
    pub fn take(&mut self) -> (&[u32], &[u32], &[u8], &[u32]) {
        let (len, occurrences) = (self.postings, self.occurrences);
        (self.postings, self.occurrences) = (0, 0);
        let gaps = if self.has_positions { &self.gaps[..occurrences] } else { &[] };
        (&self.docs[..len], &self.freqs[..len], &self.norms[..len], gaps)
    }
}

/// Reads `len` numbers into the start of `column`, which has room for a whole run after them.
#[inline(always)]
fn take_column(bytes: &mut Bytes<'_>, len: usize, column: &mut [u32]) -> Option<()> {
    if len < FEW {
        return column[..len].iter_mut().try_for_each(|it| bytes.varint32().map(|read| *it = read));
    }
    let mut runs = (0..len).step_by(RUN).zip(column.as_chunks_mut().0);
    runs.try_for_each(|(start, run)| Run::take(bytes, RUN.min(len - start))?.unpack(run))
}
