//! BM25 in Lucene's form and order of operations, so that scores agree to the last bit.

use crate::index::Statistics;
use crate::index::format::impacts::{Impacts, MANY, rounded_length};

/// A relative margin, several times the rounding of a 32-bit score, that keeps bounds safe.
pub(super) const SLACK: f32 = 1e-6;

/// How one text field is scored, in all the segments.
#[derive(Clone, Debug)]
pub(super) struct Bm25 {
    /// What all of the field's scores are multiplied by.
    pub weight: f32,
    documents: u64,
    /// For each norm, `1 / (k1 * (1 - b + b * length / average length))`.
    inverses: [f32; 256],
}

impl Bm25 {
    pub fn new(statistics: &Statistics, k1: f32, b: f32, weight: f32) -> Bm25 {
        let documents = statistics.documents;
        let average = (statistics.length.max(1) as f64 / documents.max(1) as f64) as f32;
        let inverse =
            |norm| 1.0 / (k1 * ((1.0 - b) + b * rounded_length(norm as u8) as f32 / average));
        Bm25 { weight, documents, inverses: std::array::from_fn(inverse) }
    }

    pub fn idf(&self, df: u64) -> f32 {
        idf(self.documents, df)
    }

    /// What makes a frequency relative to this length.
    #[inline(always)]
    pub fn inverse(&self, norm: u8) -> f32 {
        self.inverses[usize::from(norm)]
    }

    /// The highest frequency, relative to its length, that these impacts allow.
    #[inline]
    pub fn peak(&self, impacts: Impacts) -> f32 {
        let relative = |[freq, norm]: [u8; 2]| match freq {
            MANY => f32::INFINITY,
            _ => f32::from(freq) * self.inverses[usize::from(norm)],
        };
        impacts.0.map(relative).into_iter().fold(0.0, higher)
    }
}

/// The weight of a term that `df` of these `documents` have.
pub(super) fn idf(documents: u64, df: u64) -> f32 {
    let (documents, df) = (documents as f64, df as f64);
    (1.0 + (documents - df + 0.5) / (df + 0.5)).ln() as f32
}

/// No posting whose [`peak`](Bm25::peak) is at most this scores more.
#[inline]
pub(super) fn bound(weight: f32, peak: f32) -> f32 {
    saturate(weight, peak) + weight * SLACK
}

/// `f32::max` without its care for NaN: one instruction.
#[inline]
pub(super) fn higher(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

/// The score of a frequency times its [`inverse`](Bm25::inverse).
#[inline(always)]
pub(super) fn saturate(weight: f32, relative_freq: f32) -> f32 {
    weight - weight / (1.0 + relative_freq)
}
