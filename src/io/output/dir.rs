//! A directory of parts.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::compression::OutputCompression;
use super::file::OutputFile;
use crate::disk::{AtomicDir, SharedDir};
use crate::{Budget, Error, Result};

/// A directory that appears, with all its parts and `_SUCCESS`, on [`finish`](Self::finish).
pub(crate) struct OutputDir {
    pub path: PathBuf,
    dir: Dir,
    suffix: String,
    compression: Option<OutputCompression>,
    format: Option<Box<StartPart>>,
    budget: Budget,
    threads: usize,
}

pub(crate) enum Dir {
    Own(AtomicDir),
    /// A cluster's.
    Shared(SharedDir),
}

/// A part that is being written.
pub(crate) trait Part: Write + Send {
    /// Writes its end, and gives it its name in the directory.
    fn finish(self: Box<Self>) -> Result<()>;
}

impl Part for OutputFile {
    fn finish(self: Box<Self>) -> Result<()> {
        Self::finish(*self)
    }
}

type StartPart = dyn Fn(OutputFile) -> Result<Box<dyn Part>> + Send + Sync;

impl OutputDir {
    pub fn new(path: &Path, dir: Dir, budget: &Budget, threads: usize) -> Self {
        let (suffix, budget) = (String::new(), budget.clone());
        Self { path: path.into(), dir, suffix, compression: None, format: None, budget, threads }
    }

    /// Ends each part's name with `suffix`, and compresses it as that says. The format is the
    /// caller's business.
    pub fn suffix(self, suffix: &str) -> Result<Self> {
        if suffix.contains(['/', '\0']) {
            return Err(Error::invalid(format_args!("{suffix:?} cannot end a file's name")));
        }
        let suffix = with_dot(suffix);
        let name = format!("part-00000{suffix}");
        let mut compression =
            OutputCompression::of_name(Path::new(&name), &self.budget, self.threads)?;
        compression.iter_mut().for_each(OutputCompression::release);
        Ok(Self { suffix, compression, ..self })
    }

    /// Has it synced before it appears, as a cluster's always is.
    pub fn synced(mut self) -> Self {
        if let Dir::Own(dir) = &mut self.dir {
            dir.sync = true;
        }
        self
    }

    /// Has `start` put a format, with its header and footer, around each part's bytes.
    pub fn set_format(
        &mut self,
        start: impl Fn(OutputFile) -> Result<Box<dyn Part>> + Send + Sync + 'static,
    ) {
        self.format = Some(Box::new(start));
    }

    /// Whether only one part may be open at a time, as there is memory for one compressor, which
    /// has all the threads, and for one writer of a format.
    pub fn takes_turns(&self) -> bool {
        self.compression.is_some() || self.format.is_some()
    }

    /// Lets the compressor take its share of the budget, before a stage takes all that is left.
    /// It must come before the first part.
    pub fn reserve(&mut self) -> Result<()> {
        self.compression.iter_mut().try_for_each(OutputCompression::grow)
    }

    /// On a cluster, says whose parts these are. It must come before the first of them.
    pub fn join(&mut self, job: u64) -> Result<()> {
        match &mut self.dir {
            Dir::Own(_) => Ok(()),
            Dir::Shared(dir) => dir.join(job),
        }
    }

    pub fn part(&self, number: usize) -> Result<Box<dyn Part>> {
        let file = match &self.dir {
            Dir::Own(dir) => dir.file(&self.name(number))?,
            Dir::Shared(dir) => dir.file(&self.name(number))?,
        };
        let compressor = self.compression.as_ref().map(OutputCompression::start).transpose()?;
        let file = OutputFile::raw(file).compressed(compressor);
        match &self.format {
            Some(start) => start(file),
            None => Ok(Box::new(file)),
        }
    }

    /// Where a finished part waits.
    pub fn part_path(&self, number: usize) -> PathBuf {
        match &self.dir {
            Dir::Own(dir) => dir.path(&self.name(number)),
            Dir::Shared(dir) => dir.path(&self.name(number)),
        }
    }

    /// The bytes of a finished part.
    pub fn part_len(&self, number: usize) -> Result<u64> {
        let path = self.part_path(number);
        Ok(path.metadata().map_err(|error| Error::io("find", &path, error))?.len())
    }

    pub fn finish(self) -> Result<()> {
        match self.dir {
            Dir::Own(dir) => dir.finish(),
            Dir::Shared(dir) => dir.finish(),
        }
    }

    fn name(&self, number: usize) -> String {
        format!("part-{number:05}{}", self.suffix)
    }
}

/// The ending that `suffix` stands for: `.jsonl` for `jsonl`.
pub(crate) fn with_dot(suffix: &str) -> String {
    let is_bare = suffix.starts_with(|first: char| first.is_alphanumeric());
    format!("{}{suffix}", if is_bare { "." } else { "" })
}
