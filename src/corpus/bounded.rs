//! A corpus for a job that learns, as it goes, which records it can do without.

use super::input::Origin;
use super::open::Corpus;
use super::parse::Skip;
use crate::Result;
use crate::io::parquet::Bound;
use crate::io::{Fingerprint, Input, Needs, Sink, Source};

/// The records of a corpus, less any Parquet rows that are found to be outside a bound.
///
/// If the bound tightens during the job, positions still ascend in input order, but differ from
/// one reading to the next. So a job with a checkpoint must give none.
pub(crate) struct Bounded<'a>(pub &'a Corpus, pub Option<Bound>);

impl Input for Bounded<'_> {
    type Origin = Origin;

    fn splits(&self) -> u64 {
        self.0.splits()
    }

    fn bytes(&self) -> Option<u64> {
        self.0.bytes()
    }

    fn needs(&self) -> Needs {
        self.0.needs()
    }

    fn open(&self, split: u64) -> Result<Box<dyn Source<Origin> + '_>> {
        self.0.open_within(split, self.1.as_ref(), Skip::Nothing)
    }

    fn parse(&self, chunk: &mut [u8], origin: &Origin, sink: &mut impl Sink) -> Result<()> {
        self.0.parse(chunk, origin, sink)
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        self.0.fingerprint(fingerprint)
    }
}
