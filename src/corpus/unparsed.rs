//! A corpus for a reading that needs less than the one that it was opened for.

use super::input::Origin;
use super::open::Corpus;
use super::parse::Skip;
use crate::Result;
use crate::io::{Fingerprint, Input, Needs, Sink, Source};

/// The same records without what [`Skip`] names, and at the same positions unless it says otherwise.
/// A record that is not parsed has no format and no fields, and its `data` is its bytes.
pub(crate) struct Unparsed<'a>(pub &'a Corpus, pub Skip);

impl Input for Unparsed<'_> {
    type Origin = Origin;

    fn splits(&self) -> u64 {
        self.0.splits()
    }

    fn bytes(&self) -> Option<u64> {
        self.0.bytes()
    }

    fn needs(&self) -> Needs {
        self.0.needs_but(self.1)
    }

    fn open(&self, split: u64) -> Result<Box<dyn Source<Origin> + '_>> {
        self.0.open_within(split, None, self.1)
    }

    fn parse(&self, chunk: &mut [u8], origin: &Origin, sink: &mut impl Sink) -> Result<()> {
        self.0.parse_but(self.1, chunk, origin, sink)
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        self.0.fingerprint(fingerprint)
    }
}
