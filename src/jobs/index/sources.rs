//! What tells one input file, and one version of it, from another.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::corpus::InputFile;
use crate::io::ReadSettings;
use crate::{Error, Result};

/// Identifies the files of a corpus.
#[derive(Default)]
pub(in crate::jobs) struct Sources {
    /// A hash of the options that the files are read with.
    settings: u64,
    /// The last file's directory, as it was given and without links.
    dir: Option<(PathBuf, PathBuf)>,
    path: PathBuf,
}

impl Sources {
    pub fn new(settings: &ReadSettings) -> Self {
        // Globs choose among files, and have no say in one file's documents.
        let flags: Vec<_> = settings.flags.iter().filter(|(flag, _)| flag != "--glob").collect();
        let settings = xxh3_64(format!("{flags:?}").as_bytes());
        Self { settings, ..Self::default() }
    }

    /// The file's path from anywhere. A pipe or a descriptor has none, as it is another file each time.
    pub fn path(&mut self, file: &InputFile) -> Result<Option<&[u8]>> {
        let name =
            file.path.file_name().filter(|_| file.size.is_some() && file.path != Path::new("-"));
        let Some((dir, name)) = file.path.parent().zip(name) else { return Ok(None) };
        let real = match &self.dir {
            Some((given, real)) if given == dir => real,
            _ => {
                let real = Path::new(".").join(dir).canonicalize();
                &self
                    .dir
                    .insert((dir.into(), real.map_err(|error| Error::io("open", dir, error))?))
                    .1
            }
        };
        let is_descriptor =
            real.starts_with("/proc") || ["/dev", "/dev/fd"].map(Path::new).contains(&&**real);
        self.path = real.join(name);
        Ok((!is_descriptor).then(|| self.path.as_os_str().as_encoded_bytes()))
    }

    /// A hash that changes whenever the file's documents may have.
    pub fn stamp(&self, file: &InputFile) -> u64 {
        let mut hash = Xxh3::with_seed(self.settings);
        for number in [file.size.unwrap_or(0).into(), file.modified, file.changed] {
            hash.update(&number.to_le_bytes());
        }
        hash.update(file.name);
        hash.digest()
    }
}
