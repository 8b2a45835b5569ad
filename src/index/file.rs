//! Finding the committed state of one index file.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use byteorder::{ByteOrder, LE};

use super::format::header::{self, HEADER_BYTES, MAGIC, SIGNATURE_BYTES, VERSION, WHOLE_FILE};
use super::format::manifest::{Ends, Manifest, Unreadable};
use super::format::v1;
use super::segment::{MappedFile, Segment, damaged};
use crate::analysis::Analysis;
use crate::disk::{Mapping, ResidentSet};
use crate::{Error, ErrorKind, Result};

/// One state of a file, which later changes to the file leave as it is.
#[derive(Clone)]
pub(crate) struct IndexFile {
    pub mapped: MappedFile,
    pub manifest: Manifest,
    pub ends: Ends,
    /// What each slot held, unless it failed its checksum.
    pub slots: [Option<u64>; 2],
}

/// How a file's bytes get into memory.
#[derive(Clone, Copy)]
pub(crate) enum Loading<'a> {
    Mapped,
    /// Mapped, with only this set of its pages in the RSS.
    Within(&'a Arc<ResidentSet>),
    Copied,
}

impl IndexFile {
    pub fn open(path: &Path, loading: Loading) -> Result<IndexFile> {
        let failed = |error| Error::io("open", path, error);
        // Asked before opening, which would wait for a pipe's writer.
        if !path.metadata().map_err(failed)?.is_file() {
            return Err(not_an_index(path).hint("an index is one regular file"));
        }
        IndexFile::read(&File::open(path).map_err(failed)?, path, loading)
    }

    /// Reads the header and the footer of `file`, which errors call `path`.
    pub fn read(file: &File, path: &Path, loading: Loading) -> Result<IndexFile> {
        let Head { bytes, file_length } =
            Head::read(file).map_err(|error| Error::io("read", path, error))?;
        let version = LE::read_u32(&bytes[MAGIC.len()..]);
        if bytes[..SIGNATURE_BYTES] != header::signature(version) {
            return Err(unsigned(&map(file, path, file_length, Loading::Mapped)?));
        } else if !(1..=VERSION).contains(&version) {
            return Err(unreadable(path, version.into(), VERSION.into(), "its format is version"));
        }
        let slots = if version == 1 { [Some(WHOLE_FILE); 2] } else { header::read_slots(&bytes) };
        let length = match slots[0].max(slots[1]) {
            Some(WHOLE_FILE) => file_length,
            Some(length) if length <= file_length => length,
            Some(_) => return Err(damaged(path, "it has been cut short")),
            None => return Err(damaged(path, "its header fails its checksum")),
        };
        let mapped = map(file, path, length, loading)?;
        let (manifest, ends) = read_footer(&mapped.map, version).map_err(|why| match why {
            Unreadable::Malformed => damaged(path, "it has been cut short, or its footer changed"),
            Unreadable::Unknown(what) => {
                let why = format!("{} is too new: it has {what}", path.display());
                Error::new(ErrorKind::TooNew, why).hint("upgrade extsort-mr")
            }
        })?;
        mapped.map.drop_all();
        let revision = manifest.schema.analysis.revision;
        if !(1..=Analysis::REVISION).contains(&revision) {
            let what = "its analysis rules are revision";
            return Err(unreadable(path, revision.into(), Analysis::REVISION.into(), what));
        }
        Ok(IndexFile { mapped, manifest, ends, slots })
    }

    /// About how much memory it takes as part of an open index, beside its bytes.
    pub fn memory(&self) -> usize {
        let (fields, segments) = (self.manifest.schema.field_count(), self.manifest.segments.len());
        let paths = 2 * self.mapped.path.as_os_str().len();
        1024 + paths + 96 * fields + segments * (2 * size_of::<Segment>() + 160 * fields)
    }

    /// Checks what no segment covers: both slots, and the bytes that are no longer in use.
    pub fn verify(&self) -> Result<()> {
        let Ends { header_bytes, footer_bytes, length, body_checksum, .. } = self.ends;
        let body = &self.mapped.map[header_bytes as usize..(length - footer_bytes) as usize];
        if body_checksum.is_some_and(|checksum| checksum != crc32fast::hash(body)) {
            let error = Error::damaged(&*self.mapped.path, "unused bytes fail their checksum");
            return Err(error.hint("no document is lost, and `extsort-mr merge` drops them"));
        } else if self.slots.contains(&None) {
            let error =
                Error::damaged(&*self.mapped.path, "a slot of its header fails its checksum");
            return Err(error.hint("the other is whole, and the next change or merge mends it"));
        }
        Ok(())
    }
}

/// Maps the first `length` bytes of a file.
pub(super) fn map(file: &File, path: &Path, length: u64, loading: Loading) -> Result<MappedFile> {
    let map = match loading {
        Loading::Copied => Mapping::copied(file, length as usize),
        _ => {
            let set = if let Loading::Within(set) = loading { Some(set) } else { None };
            // SAFETY: committed bytes never change, but for the slots, which are not read through the
            // map. `Index::open` tells callers what other changes would do.
            unsafe { Mapping::new(file, length as usize, set) }
        }
    };
    let map = map.map_err(|error| Error::io("open", path, error))?;
    Ok(MappedFile { map, path: Arc::new(path.to_owned()) })
}

/// A file's header, padded with zeros, and the length that the file had with it.
#[derive(PartialEq)]
struct Head {
    bytes: [u8; HEADER_BYTES],
    file_length: u64,
}

impl Head {
    /// A reader takes no lock, so it reads until it has seen the same twice: a slot may be half
    /// written, or a length may be newer than the slots.
    fn read(file: &File) -> std::io::Result<Head> {
        let once = || {
            let (file_length, mut bytes) = (file.metadata()?.len(), [0; HEADER_BYTES]);
            file.read_exact_at(&mut bytes[..file_length.min(HEADER_BYTES as u64) as usize], 0)?;
            Ok::<_, std::io::Error>(Head { bytes, file_length })
        };
        let mut head = once()?;
        loop {
            let again = once()?;
            if again == head {
                return Ok(head);
            }
            head = again;
        }
    }
}

fn read_footer(file: &[u8], version: u32) -> Result<(Manifest, Ends), Unreadable> {
    let length = file.len() as u64;
    if version == 1 {
        let footer_bytes = v1::FOOTER_BYTES as u64;
        let ends = Ends { version, header_bytes: 0, footer_bytes, length, body_checksum: None };
        let fills_file = |it: &Manifest| it.segments[0].meta.bytes() == length - footer_bytes;
        return Ok((v1::read_footer(file).filter(fills_file).ok_or(Unreadable::Malformed)?, ends));
    }
    let footer =
        file.get(HEADER_BYTES..).and_then(Manifest::find_footer).ok_or(Unreadable::Malformed)?;
    let (manifest, checksum) = Manifest::read(footer, version)?;
    let (header_bytes, footer_bytes) = (HEADER_BYTES as u64, footer.len() as u64);
    Ok((
        manifest,
        Ends { version, header_bytes, footer_bytes, length, body_checksum: Some(checksum) },
    ))
}

/// The error for a file without a sound signature: a damaged index, or something else.
fn unsigned(MappedFile { map, path }: &MappedFile) -> Error {
    let starts_right = !map.is_empty() && map.iter().zip(MAGIC).all(|(a, b)| a == b);
    if starts_right || (1..=VERSION).any(|version| read_footer(map, version).is_ok()) {
        damaged(path, "it has been cut short, or its header changed")
    } else {
        not_an_index(path).hint("`extsort-mr index` builds one")
    }
}

fn unreadable(path: &Path, found: u64, latest: u64, what: &str) -> Error {
    let (kind, age, advice) = match found < latest {
        true => (ErrorKind::TooOld, "old", "build it again"),
        false => (ErrorKind::TooNew, "new", "upgrade extsort-mr"),
    };
    Error::new(kind, format_args!("{} is too {age}: {what} {found}, not {latest}", path.display()))
        .hint(advice)
}

pub(super) fn not_an_index(path: &Path) -> Error {
    Error::new(ErrorKind::Damaged, format_args!("{} is not an index", path.display()))
}
