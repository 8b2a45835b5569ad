//! Where a job's result goes.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::io::output::{OutputDir, with_dot};
use crate::mapreduce::Engine;
use crate::{Error, OutputFile, Result};

/// Takes a job's result. It converts from a path, from an [`OutputFile`], which is finished at the
/// end, and from a borrowed writer, which is flushed. Or it is a directory of [`parts`](Self::parts).
///
/// With a checkpoint on the same file system, a path or a file is faster than a writer: what the
/// checkpoint keeps of one partition's result becomes the file, without a copy.
pub struct Target<'a> {
    pub(crate) kind: TargetKind<'a>,
    pub(crate) suffix: Option<String>,
}

pub(crate) enum TargetKind<'a> {
    /// A file that the job is yet to [create](Target::create).
    Path(PathBuf),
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
    /// compressed if that ends in `.gz` or `.zst`. Without a suffix, the parts of an index end in
    /// `.idx`, and those of whole records like the first input.
    pub fn parts(
        engine: &Engine,
        dir: impl AsRef<Path>,
        parts: usize,
        suffix: &str,
    ) -> Result<Self> {
        let target = Self::of(TargetKind::Parts(engine.create_dir(dir.as_ref())?.into(), parts));
        if suffix.is_empty() { Ok(target) } else { target.suffix(suffix) }
    }

    /// Names the format of whole records by an ending such as `.jsonl`, where no path does.
    pub fn suffix(self, suffix: &str) -> Result<Self> {
        let kind = match self.kind {
            TargetKind::Parts(dir, parts) => TargetKind::Parts(dir.suffix(suffix)?.into(), parts),
            TargetKind::Path(_) => {
                let why = "--suffix is for parts; the name after -o says what a file holds";
                return Err(Error::invalid(why));
            }
            kind => kind,
        };
        Ok(Self { kind, suffix: Some(with_dot(suffix)) })
    }

    /// The number of partitions that the job should have.
    pub fn partitions(&self) -> usize {
        self.demand().parts.unwrap_or(1)
    }

    /// Creates the file of a path. A job does so first, so that a bad path wastes no work.
    pub(crate) fn create(self, engine: &Engine) -> Result<Self> {
        match &self.kind {
            TargetKind::Path(path) => engine.create(path).map(Self::from),
            _ => Ok(self),
        }
    }

    pub(crate) fn demand(&self) -> Demand {
        match &self.kind {
            TargetKind::File(file) => Demand { parts: None, memory: file.memory_to_reserve() },
            TargetKind::Parts(_, parts) => Demand { parts: Some(*parts), memory: 0 },
            _ => Demand { parts: None, memory: 0 },
        }
    }

    /// Whether it is a file that can grow in the checkpoint of `engine`.
    pub(in crate::mapreduce) fn is_resumable(&self, engine: &Engine) -> bool {
        matches!(self.kind, TargetKind::File(_))
            && engine.checkpoint().is_some_and(|it| it.role.is_none())
    }

    /// The directory, if it is one.
    pub(crate) fn dir(&mut self) -> Option<&mut OutputDir> {
        if let TargetKind::Parts(dir, _) = &mut self.kind { Some(dir) } else { None }
    }

    /// Has `write` write all of the result to a target that has been created, and completes it.
    pub(crate) fn fill<T>(
        self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> Result<T> {
        match self.kind {
            TargetKind::Writer(mut out) => {
                write(&mut out).and_then(|done| Ok(out.flush().map(|()| done)?))
            }
            TargetKind::File(mut file) => {
                file.reserve()?;
                write(&mut file).and_then(|done| file.finish().map(|()| done))
            }
            _ => Err(Error::invalid("this result cannot be written in parts")),
        }
    }
}

impl<'a> Target<'a> {
    pub(crate) fn of(kind: TargetKind<'a>) -> Self {
        Self { kind, suffix: None }
    }
}

impl From<PathBuf> for Target<'_> {
    fn from(path: PathBuf) -> Self {
        Self::of(TargetKind::Path(path))
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Target<'_> {
    fn from(path: &P) -> Self {
        path.as_ref().to_owned().into()
    }
}

impl From<OutputFile> for Target<'_> {
    fn from(mut file: OutputFile) -> Self {
        file.release();
        Self::of(TargetKind::File(Box::new(file)))
    }
}

impl<'a, W: Write + Send + ?Sized> From<&'a mut W> for Target<'a> {
    fn from(out: &'a mut W) -> Self {
        Self::of(TargetKind::Writer(Box::new(out)))
    }
}
