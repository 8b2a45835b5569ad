//! Opening the reference corpus.

use std::path::Path;

use super::options::Options;
use crate::corpus::{self, Corpus};
use crate::mapreduce::Engine;
use crate::{Error, Result};

impl Options {
    /// Opens the reference at `paths` for a job whose input is read with `reading`, and copies any
    /// pipes to scratch space.
    ///
    /// A path without a byte in it is refused, even beside others. It may be a disk that is not
    /// mounted or a download that failed, and the input would pass as clean.
    pub fn open_reference(
        &self,
        engine: &Engine,
        paths: &[impl AsRef<Path>],
        reading: corpus::Options,
    ) -> Result<Corpus> {
        let mut empty = Vec::from_iter(paths.iter().map(AsRef::as_ref));
        let reading = self.reading_reference(reading);
        let reference = Corpus::open_chosen(engine, paths, &reading, |file| {
            if file.size != Some(0) {
                empty.retain(|path| !file.path.starts_with(path));
            }
            Ok(true)
        })?;
        if let Some(path) = empty.first() {
            let path = path.display();
            return Err(Error::invalid(format_args!(
                "the reference is empty: --against {path} has no documents"
            )));
        }
        reference.spool_pipes().map(|()| reference)
    }
}
