//! What tells one input file, and one version of it, from another.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use crate::corpus::InputFile;
use crate::io::ReadSettings;
use crate::{Error, Result};

/// The directory, without links, that the index at `path` is or will be in.
pub(in crate::jobs) fn home_of(path: &Path) -> Result<PathBuf> {
    let path = path.canonicalize().unwrap_or_else(|_| Path::new(".").join(path));
    let home = path.parent().unwrap_or(&path).canonicalize();
    home.map_err(|error| Error::io("create", &path, error))
}

/// Identifies the files of a corpus.
pub(in crate::jobs) struct Sources {
    home: PathBuf,
    /// A hash of the options that the files are read with.
    settings: u64,
    /// The directory of the last file.
    folder: Option<Folder>,
    name: Vec<u8>,
    path: PathBuf,
}

struct Folder {
    given: PathBuf,
    /// Its absolute path, without links.
    real: PathBuf,
    /// A hash of the way to it from the index's directory.
    hash: u64,
}

impl Sources {
    /// For an index in the directory `home`.
    pub fn new(home: &Path, settings: &ReadSettings) -> Self {
        // Globs choose among files, and have no say in one file's documents.
        let flags: Vec<_> = settings.flags.iter().filter(|(flag, _)| flag != "--glob").collect();
        let (home, settings) = (home.into(), xxh3_64(format!("{flags:?}").as_bytes()));
        Self { home, settings, folder: None, name: Vec::new(), path: PathBuf::new() }
    }

    /// The file's [name](crate::index::SourceFile) in the index, and the one that format 2 gave it.
    /// A pipe or a descriptor has none, as it is another file each time.
    pub fn names(&mut self, file: &InputFile) -> Result<Option<[&[u8]; 2]>> {
        let name =
            file.path.file_name().filter(|_| file.size.is_some() && file.path != Path::new("-"));
        let Some((dir, name)) = file.path.parent().zip(name) else { return Ok(None) };
        let Folder { real, hash, .. } = match &self.folder {
            Some(folder) if folder.given == dir => folder,
            _ => self.folder.insert(Folder::new(dir, &self.home)?),
        };
        let is_descriptor =
            real.starts_with("/proc") || ["/dev", "/dev/fd"].map(Path::new).contains(&&**real);
        self.name = [&hash.to_le_bytes()[..], b"/", name.as_encoded_bytes()].concat();
        self.path = real.join(name);
        Ok((!is_descriptor).then(|| [&self.name, self.path.as_os_str().as_encoded_bytes()]))
    }

    /// A hash of all that decides the file's documents, beside its bytes.
    pub fn reading(&self, file: &InputFile) -> u64 {
        xxh3_64_with_seed(file.name, self.settings)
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

impl Folder {
    fn new(given: &Path, home: &Path) -> Result<Self> {
        let real = Path::new(".").join(given).canonicalize();
        let real = real.map_err(|error| Error::io("open", given, error))?;
        // The way goes so many levels up from `home`, and then down.
        let (up, down) = (0..)
            .zip(home.ancestors())
            .find_map(|(up, above)| Some((up, real.strip_prefix(above).ok()?)))
            .unwrap_or((0, &real));
        let hash = xxh3_64_with_seed(down.as_os_str().as_encoded_bytes(), up);
        Ok(Self { given: given.into(), real, hash })
    }
}
