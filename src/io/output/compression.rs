//! Which compression a name asks for, and how much of the cap it gets.

use std::io;
use std::path::Path;

use super::compressor::{CompressionMethod, Compressor, Limits};
use crate::{Budget, Error, Reservation, Result};

const METHODS: &[CompressionMethod] = &[
    #[cfg(feature = "jobs")]
    super::gzip::METHOD,
    #[cfg(feature = "jobs")]
    super::zstd::METHOD,
];

/// The endings of compressed files and archives, whether or not they can be written here.
const SUFFIXES: [&str; 20] = [
    "gz", "gzip", "bgz", "bzip2", "zst", "zstd", "bz2", "xz", "lz4", "lzma", "lz", "lzo", "br",
    "snappy", "deflate", "zip", "7z", "rar", "tar", "tgz",
];

/// A compressor that starts takes at most this fraction of the memory that is free.
const SHARE: usize = 6;

/// The last ending of `name`, in lower case.
pub(super) fn suffix(name: &Path) -> String {
    name.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether `name` says that its file is compressed.
pub fn is_compressed(name: &Path) -> bool {
    // Only a capital Z is the ending of Unix `compress`.
    SUFFIXES.contains(&suffix(name).as_str()) || name.extension().is_some_and(|it| it == "Z")
}

/// A compression, with the memory for one compressor at a time.
///
/// An output is created before the map phase, which has better uses for memory. So this takes its
/// share only when the writing begins. Until then it holds the least that will do, in case a stage
/// has all the rest by that time, or nothing if it is sure to be asked first.
pub(super) struct OutputCompression {
    method: &'static CompressionMethod,
    threads: usize,
    budget: Budget,
    memory: Reservation,
}

impl OutputCompression {
    /// `None` if `name` is a plain file's.
    pub fn of_name(name: &Path, budget: &Budget, threads: usize) -> Result<Option<Self>> {
        if !is_compressed(name) {
            return Ok(None);
        }
        let suffix = suffix(name);
        let Some(method) = METHODS.iter().find(|it| it.suffixes.contains(&suffix.as_str())) else {
            let advice = match METHODS {
                [] => "compression needs the feature `jobs`",
                _ if suffix == "bgz" => {
                    "tabix and htslib take .bgz for BGZF; pipe the result through bgzip, or name it .gz"
                }
                _ => "name the result .gz or .zst, or pipe it through another compressor",
            };
            return Err(Error::invalid(format_args!("cannot write {}: {advice}", name.display())));
        };
        let least = (method.memory)(Limits { bytes: 0, threads });
        let memory = budget.reserve("compressing the result", least)?;
        Ok(Some(Self { method, threads, budget: budget.clone(), memory }))
    }

    /// Gives back what it holds, for an owner that will call [`grow`](Self::grow) before any stage
    /// writes.
    pub fn release(&mut self) {
        self.memory.resize(0).expect("less always fits");
    }

    /// Takes its share of the memory that is free now.
    pub fn grow(&mut self) -> Result<()> {
        self.memory.resize(self.memory.bytes() + self.shortfall())
    }

    /// What it lacks of that share.
    pub fn shortfall(&self) -> usize {
        let bytes = (self.budget.available() + self.memory.bytes()) / SHARE;
        let wanted = (self.method.memory)(Limits { bytes, threads: self.threads });
        wanted.saturating_sub(self.memory.bytes())
    }

    pub fn start(&self) -> io::Result<Box<dyn Compressor>> {
        (self.method.start)(Limits { bytes: self.memory.bytes(), threads: self.threads })
    }
}
