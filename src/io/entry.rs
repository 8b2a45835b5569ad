//! What is known of an input file once its first bytes have been seen.

use std::ffi::OsStr;
use std::io::Read;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::compression::Compression;
use super::framing::Framing;
use super::packed;
use super::stamp::Stamp;
use crate::disk::Disk;
use crate::{Error, Result};

/// An append sets a file's times just before its size. This is how long the size is waited for.
const APPEND_TIME: Duration = Duration::from_millis(50);

/// One file of an input.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub path: PathBuf,
    /// Where in the path the part below the input directory starts.
    pub name_start: usize,
    pub access: Access,
    pub compression: Option<Compression>,
    /// The memory that its decoder or its Parquet reader takes.
    pub memory: usize,
    /// The name of its encoding, or nothing for UTF-8.
    pub encoding: String,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    /// A regular file, as it was when it was listed.
    File(Stamp),
    /// The pipe with this number, which has been looked at and is held open.
    Held(usize),
    /// A pipe that is opened when its turn comes, since its writer may be waiting for that.
    /// With `sniff`, its first bytes then tell its compression.
    Unopened { sniff: bool },
}

/// How the records lie in a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub unit: Unit,
    /// The offset of the first record, after any header. For Parquet, the number of rows.
    pub body: u64,
    /// Where reading starts in a file that has grown, if its earlier records are not wanted.
    pub resume: u64,
    /// Whether the file may get longer while it is read. Every read ends at its listed size.
    pub allows_growth: bool,
    /// Whether records are numbered, for want of ids.
    pub numbered: bool,
    /// Whether a record is its text and nothing else. If such lines are decoded from another
    /// encoding, each comes after its offset in the file and a space.
    pub is_plain_text: bool,
    /// The file's row in the table of formats, and what that format's parser needs to know.
    pub format: u8,
    pub detail: Vec<u8>,
    /// The header row without its LF, or whatever else files must share to be written as one.
    pub header: Vec<u8>,
}

/// What a record of a file is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Unit {
    /// A stretch of its text.
    Framed(Framing),
    /// A row of Parquet. The file's row groups make so many splits.
    Rows { splits: u64 },
    /// All of it.
    File,
    /// It has none.
    #[default]
    Empty,
    /// It is left out, because it is not text.
    Binary,
    /// It is left out, because it is neither a file nor a link to one.
    Special,
}

/// A file of a corpus, as it was when it was listed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct InputFile<'a> {
    /// The path by which it is opened.
    pub path: &'a Path,
    /// The name that made-up ids start with.
    pub name: &'a [u8],
    /// Its bytes, before any decompression, unless it is a pipe.
    pub size: Option<u64>,
    /// The time of the last write, in nanoseconds since 1970.
    pub modified: i128,
    /// The time of the inode's last change, which unlike `modified` cannot be set back.
    pub changed: i128,
    /// Whether it is read as lines only because nothing says otherwise.
    pub(crate) is_lines_by_default: bool,
    /// Whether its records are known to have no ids of their own.
    pub(crate) lacks_ids: bool,
}

impl Entry {
    /// A file of which nothing is known yet.
    pub fn new(path: &Path, access: Access) -> Self {
        let (path, encoding, layout) = (path.to_owned(), String::new(), Layout::default());
        Self { path, name_start: 0, access, compression: None, memory: 0, encoding, layout }
    }

    /// The file at `path` as it is now, without opening it.
    pub fn stat(path: &Path) -> Result<Self> {
        let unopened = Access::Unopened { sniff: false };
        if path == Path::new("-") {
            return Ok(Self::new(path, unopened));
        }
        let metadata = path.metadata().map_err(|error| Error::io("read", path, error))?;
        if metadata.is_dir() {
            return Err(Error::io("read", path, std::io::ErrorKind::IsADirectory.into()));
        }
        Ok(if metadata.is_file() {
            Self::of_file(path, &metadata)
        } else {
            Self::new(path, unopened)
        })
    }

    /// The regular file that has this `metadata`.
    pub fn of_file(path: &Path, metadata: &std::fs::Metadata) -> Self {
        Self::new(path, Access::File(Stamp::of(metadata)))
    }

    /// The path below the input directory, or as the user gave it.
    pub fn name(&self) -> &[u8] {
        &self.path.as_os_str().as_bytes()[self.name_start..]
    }

    /// What messages call the file.
    pub fn shown(&self) -> std::path::Display<'_> {
        if self.path == Path::new("-") { Path::new("standard input") } else { &self.path }.display()
    }

    pub fn as_input_file(&self) -> InputFile<'_> {
        let Stamp { modified, changed, .. } = self.stamp().unwrap_or_default();
        let (path, name, size) = (&self.path, self.name(), self.size());
        let lacks_ids = self.layout.numbered || self.layout.is_plain_text;
        InputFile { path, name, size, modified, changed, is_lines_by_default: false, lacks_ids }
    }

    fn stamp(&self) -> Option<Stamp> {
        if let Access::File(stamp) = self.access { Some(stamp) } else { None }
    }

    /// Whether nothing has been seen of the file yet.
    pub fn is_unopened(&self) -> bool {
        matches!(self.access, Access::Unopened { .. })
    }

    /// The size of the file, unless it is a pipe.
    pub fn size(&self) -> Option<u64> {
        self.stamp().map(|stamp| stamp.size)
    }

    /// The size of the file, if its text is its bytes.
    pub fn plain_size(&self) -> Option<u64> {
        self.size().filter(|_| self.compression.is_none() && self.encoding.is_empty())
    }

    /// How its records end, if they are stretches of its text.
    pub fn framing(&self) -> Option<Framing> {
        if let Unit::Framed(framing) = self.layout.unit { Some(framing) } else { None }
    }

    /// Where its records lie, if each stretch of them can be read without those before.
    pub fn seekable_body(&self) -> Option<Range<u64>> {
        let can_resync = matches!(self.framing()?, Framing::Lines { .. } | Framing::Fixed { .. });
        let size = self.plain_size().filter(|_| can_resync)?;
        Some(self.layout.body.max(self.layout.resume)..size)
    }

    /// Refuses a file that is not what it was when it was listed. Called after a read, this shows
    /// that the read saw the listed file, unless that [may grow](Layout::allows_growth).
    pub fn check_unchanged(&self) -> Result<()> {
        let Some(listed) = self.stamp() else { return Ok(()) };
        let is_as_listed = || {
            self.path.metadata().map(|metadata| Stamp::of(&metadata)).is_ok_and(|now| {
                let has_grown = now.inode == listed.inode && now.size > listed.size;
                now == listed || (has_grown && self.layout.allows_growth)
            })
        };
        let is_after_a_wait = || {
            std::thread::sleep(APPEND_TIME);
            is_as_listed()
        };
        if is_as_listed() || (self.layout.allows_growth && is_after_a_wait()) {
            return Ok(());
        }
        let why = "the file has changed since the job started; run it again, or on a copy";
        Err(Error::input(self.shown(), why))
    }

    /// Runs `read`, and then makes sure that the file has not changed, which would also be the
    /// cause of any failure.
    pub fn checked<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = read();
        self.check_unchanged().and(outcome)
    }

    /// The bytes behind `raw`, which are the file's and have this `compression`.
    pub fn decompress<'a>(
        &self,
        raw: impl Read + Send + 'a,
        compression: Option<Compression>,
        disk: &Disk,
    ) -> Result<Box<dyn Read + Send + 'a>> {
        let Some(compression) = compression else { return Ok(Box::new(raw)) };
        let what =
            format!("{}: a later part of its {compression} data has a larger window", self.shown());
        let (disk, path, memory) =
            (disk.clone(), self.size().map(|_| self.path.clone()), self.memory);
        let refusal = move || match path.as_ref().and_then(|path| disk.open(path).ok()) {
            Some(file) => {
                let cap = Compression::cap_for(compression.greatest_memory(file).max(memory));
                Error::memory(format_args!("{what}, which"), cap)
                    .hint("or decompress it into a pipe")
            }
            None => Error::invalid(&what).hint("decompress it into the pipe"),
        };
        Ok(compression.decoder(raw, memory, refusal)?)
    }

    /// The line, from 1, of the byte at `offset` of a plain file. It reads all that comes before:
    /// use it for messages.
    pub fn line_at(&self, disk: &Disk, offset: u64) -> Option<u64> {
        let (framing, mut buffer) = (self.framing()?, vec![0; 64 << 10]);
        let mut before = disk.open(&self.path).ok()?.take(self.plain_size().and(Some(offset))?);
        let mut line = 1;
        loop {
            match before.read(&mut buffer).ok()? {
                0 => return Some(line),
                len => line += framing.count_lines(&buffer[..len]),
            }
        }
    }

    /// Adds the entry to `bytes`. The numbers have a fixed width: an entry's length has a say in
    /// where chunks end, and must not depend on the cap as `memory` does.
    pub fn pack(&self, bytes: &mut Vec<u8>) {
        let Layout {
            unit,
            body,
            resume,
            allows_growth,
            numbered,
            is_plain_text,
            format,
            detail,
            header,
        } = &self.layout;
        let (access, size) = match self.access {
            Access::File(stamp) => (0, stamp.size),
            Access::Held(number) => (1, number as u64),
            Access::Unopened { sniff } => (2, sniff.into()),
        };
        let (unit, separator, terminator, width) = match *unit {
            Unit::Framed(Framing::Lines { terminator }) => (0, 0, terminator, 0),
            Unit::Framed(Framing::Csv { separator, terminator }) => (1, separator, terminator, 0),
            Unit::Framed(Framing::Fixed { size }) => (2, 0, 0, size as u64),
            Unit::Framed(Framing::Json) => (3, 0, 0, 0),
            Unit::Framed(Framing::Trec) => (4, 0, 0, 0),
            Unit::Rows { splits } => (5, 0, 0, splits),
            Unit::File => (6, 0, 0, 0),
            Unit::Empty => (7, 0, 0, 0),
            Unit::Binary => (8, 0, 0, 0),
            Unit::Special => (9, 0, 0, 0),
            Unit::Framed(Framing::Warc) => (10, 0, 0, 0),
        };
        let Stamp { modified, changed, inode, .. } = self.stamp().unwrap_or_default();
        let compression = self.compression.map_or(0, |compression| compression.0 + 1);
        let flags = u8::from(*numbered) | u8::from(*allows_growth) << 1;
        let is_plain_text = u8::from(*is_plain_text);
        bytes.extend([
            access,
            compression,
            unit,
            separator,
            terminator,
            flags,
            is_plain_text,
            *format,
        ]);
        let words =
            [size, inode, self.name_start as u64, self.memory as u64, *body, *resume, width];
        bytes.extend(bytemuck::bytes_of(&words));
        bytes.extend(bytemuck::bytes_of(&[modified, changed]));
        for field in [self.path.as_os_str().as_bytes(), self.encoding.as_bytes(), detail, header] {
            packed::push(bytes, field);
        }
    }

    /// Takes an entry from the front of `bytes`.
    pub fn unpack(bytes: &mut &[u8]) -> Result<Self> {
        Self::take(bytes)
            .ok_or_else(|| Error::damaged("the list of input files", "an entry does not parse"))
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        fn plain<T: bytemuck::Pod>(bytes: &mut &[u8]) -> Option<T> {
            bytes.split_off(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
        }
        let [access, compression, unit, separator, terminator, flags, is_plain_text, format] =
            plain::<[u8; 8]>(bytes)?;
        let [size, inode, name_start, memory, body, resume, width] = plain::<[u64; 7]>(bytes)?;
        let [modified, changed] = plain::<[i128; 2]>(bytes)?;
        let access = match access {
            0 => Access::File(Stamp { size, modified, changed, inode }),
            1 => Access::Held(size as usize),
            _ => Access::Unopened { sniff: size == 1 },
        };
        let unit = match unit {
            0 => Unit::Framed(Framing::Lines { terminator }),
            1 => Unit::Framed(Framing::Csv { separator, terminator }),
            2 => Unit::Framed(Framing::Fixed { size: width as usize }),
            3 => Unit::Framed(Framing::Json),
            4 => Unit::Framed(Framing::Trec),
            5 => Unit::Rows { splits: width },
            6 => Unit::File,
            7 => Unit::Empty,
            8 => Unit::Binary,
            9 => Unit::Special,
            _ => Unit::Framed(Framing::Warc),
        };
        let path = OsStr::from_bytes(packed::take(bytes)?).into();
        let encoding = str::from_utf8(packed::take(bytes)?).ok()?.into();
        let (detail, header) = (packed::take(bytes)?.into(), packed::take(bytes)?.into());
        let (numbered, allows_growth) = (flags & 1 != 0, flags & 2 != 0);
        let is_plain_text = is_plain_text == 1;
        Some(Self {
            path,
            name_start: name_start as usize,
            access,
            compression: compression.checked_sub(1).map(Compression),
            memory: memory as usize,
            encoding,
            layout: Layout {
                unit,
                body,
                resume,
                allows_growth,
                numbered,
                is_plain_text,
                format,
                detail,
                header,
            },
        })
    }
}
