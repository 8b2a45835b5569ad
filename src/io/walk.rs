//! The files of a directory, in byte order of path.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::{DirEntry, WalkDir};

use super::host::Host;
use crate::sort::Sorter;
use crate::{Error, Result};

/// Deeper trees than this are walked too, with the rest of their upper directories in memory.
const OPEN_DIRECTORIES: usize = 16;

/// Room for some 50,000 paths. More go through scratch space.
const SORTER_MEMORY: usize = 4 << 20;

/// What Hadoop, Spark and their table formats leave beside their results.
const BOOKKEEPING: [&str; 6] =
    ["_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_spark_metadata", "_$folder$"];

/// The same, with the number of a transaction after it.
const MARKERS: [&str; 2] = ["_started_", "_committed_"];

/// What a walk makes of a directory's entry.
#[derive(PartialEq)]
enum Admission {
    Take,
    LeaveOut,
    /// It is left out only because its name starts with a dot.
    Hidden,
}

/// The hidden files and directories that a walk left out.
#[derive(Default)]
pub(crate) struct Hidden {
    pub count: u64,
    /// The first in byte order.
    pub first: Option<PathBuf>,
}

/// Calls `file` with the path below `root` of everything there that is neither a directory nor
/// left out, and counts in `hidden` what is hidden.
pub(crate) fn walk(
    host: &dyn Host,
    root: &Path,
    filter: &PathFilter,
    hidden: &mut Hidden,
    mut file: impl FnMut(&Path) -> Result<()>,
) -> Result<()> {
    // One directory may have millions of files.
    let memory = (host.budget().available() / 8).min(SORTER_MEMORY);
    let sorter = Sorter::builder().memory(memory).budget(host.budget());
    let mut paths = sorter.scratch(host.scratch().clone()).build()?;
    let below = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
    let admits = |entry: &DirEntry| {
        let verdict = if entry.depth() == 0 {
            Admission::Take
        } else {
            filter.judge(entry, &below(entry.path()))
        };
        if verdict == Admission::Hidden {
            hidden.count += 1;
            hidden.first = hidden.first.take().into_iter().chain([entry.path().into()]).min();
        }
        verdict == Admission::Take
    };
    for entry in WalkDir::new(root).max_open(OPEN_DIRECTORIES).into_iter().filter_entry(admits) {
        host.check_cancelled()?;
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(root).to_owned();
            let cause = error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into());
            Error::io("list", path, cause)
        })?;
        if entry.depth() > 0 && !entry.file_type().is_dir() {
            paths.push(below(entry.path()).as_os_str().as_bytes(), &())?;
        }
    }
    let mut paths = paths.finish()?;
    while let Some((path, _)) = paths.next()? {
        host.check_cancelled()?;
        file(Path::new(OsStr::from_bytes(path)))?;
    }
    Ok(())
}

/// Which entries of a directory are taken.
pub(crate) struct PathFilter {
    wanted: GlobSet,
    unwanted: GlobSet,
    /// The parts of the wanted patterns that start with a dot or an underscore, and so can bring in
    /// what is left out by default.
    named: GlobSet,
    /// The name, device and inode of each output and scratch directory.
    left_out: Vec<(PathBuf, (u64, u64))>,
    /// Whether a file's name shows it to be one of the engine's own.
    is_own: fn(&str) -> bool,
}

impl PathFilter {
    /// Takes what matches `globs`, less the files and directories at `left_out`.
    pub fn new<'a>(
        globs: &[String],
        left_out: impl Iterator<Item = &'a PathBuf>,
        is_own: fn(&str) -> bool,
    ) -> Result<Self> {
        let [mut wanted, mut unwanted, mut named] = [(); 3].map(|()| GlobSetBuilder::new());
        let invalid = |error| Error::invalid(format!("--glob: {error}"));
        let glob = |pattern: &str| GlobBuilder::new(pattern).literal_separator(true).build();
        for pattern in globs {
            let (set, pattern) = match pattern.strip_prefix('!') {
                Some(pattern) => (&mut unwanted, pattern.trim_end_matches('/')),
                None => {
                    let parts = pattern.split(['/', '{', ',', '}']);
                    for part in parts.filter(|part| part.starts_with(['.', '_'])).flat_map(glob) {
                        named.add(part);
                    }
                    (&mut wanted, pattern.as_str())
                }
            };
            let pattern = match pattern.contains('/') {
                true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
                false => format!("**/{pattern}"),
            };
            set.add(glob(&pattern).map_err(invalid)?);
        }
        let left_out =
            left_out.filter_map(|path| Some((path.canonicalize().ok()?, identity(path)?)));
        Ok(Self {
            wanted: wanted.build().map_err(invalid)?,
            unwanted: unwanted.build().map_err(invalid)?,
            named: named.build().map_err(invalid)?,
            left_out: left_out.collect(),
            is_own,
        })
    }

    fn judge(&self, entry: &DirEntry, below: &Path) -> Admission {
        let name = entry.file_name().to_string_lossy();
        // Comparing names first saves a system call for each file.
        let is_left_out = |(path, id): &(PathBuf, _)| {
            (path.file_name() == Some(entry.file_name()) || entry.path_is_symlink())
                && identity(entry.path()) == Some(*id)
        };
        let is_bookkeeping = BOOKKEEPING.contains(&&*name)
            || MARKERS
                .iter()
                .filter_map(|it| name.strip_prefix(it))
                .any(|it| it.parse::<u64>().is_ok());
        // Hadoop hides a checksum beside each file.
        let is_checksum = name.starts_with('.') && name.ends_with(".crc");
        let is_wanted =
            entry.file_type().is_dir() || self.wanted.is_empty() || self.wanted.is_match(below);
        if !is_wanted
            || (self.is_own)(&name)
            || self.unwanted.is_match(below)
            || self.left_out.iter().any(is_left_out)
        {
            Admission::LeaveOut
        } else if self.named.is_match(entry.file_name()) {
            Admission::Take
        } else if is_bookkeeping || is_checksum {
            Admission::LeaveOut
        } else if name.starts_with('.') {
            Admission::Hidden
        } else {
            Admission::Take
        }
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}
