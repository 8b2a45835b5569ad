//! One term, scored a block at a time.

use super::protocol::{Candidate, Matches, Role, Scorer, Window, apply_batches};
use crate::Result;
use crate::index::format::BLOCK;
use crate::index::segment::{END, FieldReader, Postings, Term};
use crate::platform::simd;
use crate::search::bits::Bits;
use crate::search::bm25::{self, Bm25};

/// What turns a clause's frequencies into scores.
#[derive(Clone, Copy)]
pub(super) struct Weight<'a> {
    pub field: FieldReader<'a>,
    pub bm25: &'a Bm25,
    pub value: f32,
}

impl Weight<'_> {
    /// No posting of one occurrence scores more.
    #[inline]
    fn bound_of_one(&self) -> f32 {
        bm25::bound(self.value, self.bm25.inverse(1))
    }

    /// Scores many postings at once: the norms' cache misses overlap, and the divisions vectorize.
    #[inline(always)]
    pub fn score_all(&self, docs: &[u32], freqs: &[u32], scores: &mut [f32]) -> Result<()> {
        self.field.gather_norms(docs, scores, |norm| self.bm25.inverse(norm))?;
        for (score, &freq) in scores[..docs.len()].iter_mut().zip(freqs) {
            // No frequency reaches 2^31, and a signed one is converted in one instruction.
            *score = bm25::saturate(self.value, (freq & i32::MAX as u32) as i32 as f32 * *score);
        }
        Ok(())
    }
}

pub(super) struct TermScorer<'a> {
    pub postings: Postings<'a>,
    pub weight: Weight<'a>,
    df: u32,
}

impl<'a> TermScorer<'a> {
    /// With the candidates of one block.
    pub const MEMORY: usize = size_of::<Self>() + Postings::HEAP + BLOCK * size_of::<Candidate>();

    #[inline]
    pub fn new(term: &Term<'a>, bm25: &'a Bm25, weight: f32) -> Result<Self> {
        let weight = Weight { field: term.field, bm25, value: weight };
        Ok(TermScorer { postings: term.postings()?, weight, df: term.df() })
    }

    /// Appends one block's matches from `from` on, and gives the document to go on from. Blocks that
    /// cannot reach the floor are passed over without being decoded.
    pub fn collect_block(
        &mut self,
        from: u32,
        window: Window,
        floor: f64,
        out: &mut Vec<Candidate>,
    ) -> Result<u32> {
        // Rounding a floor to the nearest score lets through all that reach it.
        let (floor, weight) = (floor as f32, self.weight);
        simd::widest(
            #[inline(always)]
            || {
                let Some((last, len)) = self.next_block(from, window, floor)? else {
                    return Ok(END);
                };
                let (mut docs, mut freqs) = self.postings.rest_of_block()?;
                docs = &docs[..len];
                // Norms are slow to fetch, so the postings that cannot count are left out first.
                let mut kept;
                if window.filter.is_some() || weight.bound_of_one() < floor {
                    kept = [[0; BLOCK]; 2];
                    let least = 1 + u32::from(weight.bound_of_one() < floor);
                    let count = keep(window.filter, least, docs, freqs, &mut kept);
                    (docs, freqs) = (&kept[0][..count], &kept[1]);
                }
                let mut scores = [f32::NAN; BLOCK];
                weight.score_all(docs, freqs, &mut scores)?;
                append_reaching(floor, docs, &scores, out);
                Ok(last + 1)
            },
        )
    }

    /// Like [`collect_block`](Self::collect_block) with no floor, and every score 0.
    pub fn list_block(
        &mut self,
        from: u32,
        window: Window,
        out: &mut Vec<Candidate>,
    ) -> Result<u32> {
        let Some((last, len)) = self.next_block(from, window, 0.0)? else { return Ok(END) };
        out.extend(self.postings.rest_of_docs()[..len].iter().map(|&doc| Candidate::new(doc, 0.0)));
        Ok(last + 1)
    }

    /// Moves to the window's next posting whose block may reach the floor. It gives the block's last
    /// document, and how many of its postings from there on are in the window.
    #[inline(always)]
    fn next_block(
        &mut self,
        from: u32,
        window: Window,
        floor: f32,
    ) -> Result<Option<(u32, usize)>> {
        let Some(from) = self.skip_blocks(from, window, floor)? else { return Ok(None) };
        if self.postings.seek(from)? > window.last {
            return Ok(None);
        }
        let docs = self.postings.rest_of_docs();
        let last = docs[docs.len() - 1];
        let len = if last <= window.last {
            docs.len()
        } else {
            docs.partition_point(|&doc| doc <= window.last)
        };
        Ok(Some((last, len)))
    }

    /// The first document of the window, from `from` on, that passes the filter and whose block may
    /// reach the floor.
    #[inline(always)]
    fn skip_blocks(&mut self, mut from: u32, window: Window, floor: f32) -> Result<Option<u32>> {
        while from <= window.last {
            if let Some(filter) = window.filter {
                let Some(first) = filter.first_in(from, window.last) else { break };
                from = first;
            }
            let Some((last, impacts)) = self.postings.peek(from)? else { break };
            if bm25::bound(self.weight.value, self.weight.bm25.peak(impacts)) >= floor {
                return Ok(Some(from));
            }
            from = last + 1;
        }
        Ok(None)
    }
}

/// Copies the documents that pass the filter and have at least this frequency, and their
/// frequencies, and counts them.
#[inline(always)]
fn keep(
    filter: Option<Bits>,
    least: u32,
    docs: &[u32],
    freqs: &[u32],
    kept: &mut [[u32; BLOCK]; 2],
) -> usize {
    let mut count = 0;
    for (docs, freqs) in docs.chunks(64).zip(freqs.chunks(64)) {
        let mut flags = [0; 64];
        let enough = flags.iter_mut().zip(&freqs[..docs.len()]);
        enough.for_each(|(flag, &freq)| *flag = u8::from(freq >= least));
        let mut mask = simd::matches(&flags, 1);
        if let Some(filter) = filter {
            mask &= docs.iter().rfold(0, |bits, &doc| 2 * bits + u64::from(filter.contains(doc)));
        }
        for i in simd::ones(mask) {
            (kept[0][count % BLOCK], kept[1][count % BLOCK]) = (docs[i], freqs[i]);
            count += 1;
        }
    }
    count
}

/// The scores past those of `docs` must be NaN.
#[inline(always)]
fn append_reaching(floor: f32, docs: &[u32], scores: &[f32; BLOCK], out: &mut Vec<Candidate>) {
    if floor <= 0.0 {
        return out
            .extend(docs.iter().zip(scores).map(|(&doc, &score)| Candidate::new(doc, score)));
    }
    for (docs, scores) in docs.chunks(64).zip(scores.as_chunks::<64>().0) {
        let mut flags = [0; 64];
        flags.iter_mut().zip(scores).for_each(|(flag, &score)| *flag = u8::from(score >= floor));
        let reaching = simd::ones(simd::matches(&flags, 1));
        out.extend(reaching.map(|i| Candidate::new(docs[i], scores[i])));
    }
}

impl Scorer for TermScorer<'_> {
    fn cost(&self) -> u64 {
        self.df.into()
    }

    #[inline]
    fn next(&mut self, target: u32) -> Result<u32> {
        self.postings.seek(target)
    }

    fn rewind(&mut self) {
        self.postings.rewind();
    }

    #[inline]
    fn bound(&mut self, first: u32, last: u32) -> Result<f32> {
        let (Weight { bm25, value, .. }, mut peak) = (self.weight, 0.0);
        self.postings
            .impacts(first, last, |impacts| peak = bm25::higher(peak, bm25.peak(impacts)))?;
        Ok(bm25::bound(value, peak))
    }

    fn blocks_end(&mut self, target: u32, blocks: usize) -> Result<u32> {
        self.postings.blocks_end(target, blocks)
    }

    fn collect(&mut self, window: Window, floor: f64, out: &mut Vec<Candidate>) -> Result<()> {
        let mut from = window.first;
        while from <= window.last {
            from = match window.is_scored {
                true => self.collect_block(from, window, floor, out)?,
                false => self.list_block(from, window, out)?,
            };
        }
        Ok(())
    }

    fn apply(&mut self, role: Role, floor: f64, candidates: &mut Vec<Candidate>) -> Result<()> {
        let (mut found_docs, mut freqs) = ([0; BLOCK], [0; BLOCK]);
        apply_batches(role, floor, candidates, |docs, _, matches: &mut Matches| {
            let mut count = 0;
            self.postings.find_freqs(docs, |i, freq| {
                let at = count % BLOCK;
                (matches.places[at], found_docs[at], freqs[at]) = (i as u8, docs[i], freq);
                count += 1;
            })?;
            simd::widest(
                #[inline(always)]
                || self.weight.score_all(&found_docs[..count], &freqs, &mut matches.scores),
            )?;
            Ok(count)
        })
    }
}
