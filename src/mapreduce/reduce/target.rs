//! Where a job's result goes.

use std::io::Write;

use crate::{OutputFile, Result};

/// Takes a job's result. Any writer converts into one, and is flushed at the end.
pub struct Target<'a>(pub(super) Kind<'a>);

pub(super) enum Kind<'a> {
    Writer(Box<dyn Write + Send + 'a>),
    File(OutputFile),
}

impl Target<'_> {
    /// A file that the job [finishes](OutputFile::finish).
    ///
    /// With a checkpoint on the same file system, this is faster than lending the file as a writer:
    /// what the checkpoint keeps of one partition's result becomes the file, without a copy.
    pub fn file(file: OutputFile) -> Self {
        Self(Kind::File(file))
    }

    /// Has `write` write all of the result, and completes it.
    pub(crate) fn fill(
        self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        match self.0 {
            Kind::Writer(mut out) => write(&mut out).and_then(|()| Ok(out.flush()?)),
            Kind::File(mut file) => write(&mut file).and_then(|()| file.finish()),
        }
    }
}

impl<'a, W: Write + Send + 'a> From<W> for Target<'a> {
    fn from(out: W) -> Self {
        Self(Kind::Writer(Box::new(out)))
    }
}
