//! Where a job's result goes.

use std::io::Write;
use std::path::Path;

use crate::io::output::OutputDir;
use crate::mapreduce::Engine;
use crate::{Error, OutputFile, Result};

/// Takes a job's result. It converts from a borrowed writer, which is flushed at the end, and from
/// an [`OutputFile`], which is finished. Or it is a directory of [`parts`](Self::parts).
///
/// With a checkpoint on the same file system, giving the file is faster than lending it: what the
/// checkpoint keeps of one partition's result becomes the file, without a copy.
pub struct Target<'a>(pub(super) Kind<'a>);

pub(super) enum Kind<'a> {
    Writer(Box<dyn Write + Send + 'a>),
    File(Box<OutputFile>),
    Parts(Box<OutputDir>, usize),
}

/// What an output will ask of the stage that writes it.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// How many parts it has, if it is a directory.
    pub parts: Option<usize>,
    /// What it reserves when the writing starts.
    pub memory: usize,
}

impl Target<'_> {
    /// A new directory with a file for each of the job's partitions, of which there should be `parts`.
    /// It appears at the end, with `_SUCCESS`. The files' names end in `suffix`, and they are
    /// compressed if that ends in `.gz` or `.zst`.
    pub fn parts(
        engine: &Engine,
        dir: impl AsRef<Path>,
        parts: usize,
        suffix: &str,
    ) -> Result<Self> {
        let dir = engine.create_dir(dir.as_ref())?.suffix(suffix)?;
        Ok(Self(Kind::Parts(Box::new(dir), parts)))
    }

    /// The number of partitions that the job should have.
    pub fn partitions(&self) -> usize {
        if let Kind::Parts(_, parts) = self.0 { parts } else { 1 }
    }

    pub(crate) fn demand(&self) -> Demand {
        match &self.0 {
            Kind::Writer(_) => Demand { parts: None, memory: 0 },
            Kind::File(file) => Demand { parts: None, memory: file.memory_to_reserve() },
            Kind::Parts(_, parts) => Demand { parts: Some(*parts), memory: 0 },
        }
    }

    /// Whether it is a file that can grow in the checkpoint of `engine`.
    pub(in crate::mapreduce) fn is_resumable(&self, engine: &Engine) -> bool {
        matches!(self.0, Kind::File(_)) && engine.checkpoint().is_some_and(|it| it.role.is_none())
    }

    /// The directory, if it is one.
    pub(crate) fn dir(&mut self) -> Option<&mut OutputDir> {
        if let Kind::Parts(dir, _) = &mut self.0 { Some(dir) } else { None }
    }

    /// Has `write` write all of the result, and completes it.
    pub(crate) fn fill(
        self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        match self.0 {
            Kind::Writer(mut out) => write(&mut out).and_then(|()| Ok(out.flush()?)),
            Kind::File(mut file) => {
                file.reserve()?;
                write(&mut file).and_then(|()| file.finish())
            }
            Kind::Parts(..) => Err(Error::invalid("this result cannot be written in parts")),
        }
    }
}

impl From<OutputFile> for Target<'_> {
    fn from(mut file: OutputFile) -> Self {
        file.release();
        Self(Kind::File(Box::new(file)))
    }
}

impl<'a, W: Write + Send + ?Sized> From<&'a mut W> for Target<'a> {
    fn from(out: &'a mut W) -> Self {
        Self(Kind::Writer(Box::new(out)))
    }
}
