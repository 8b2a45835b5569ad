//! Looking at the first bytes of a file, so that what is wrong with it as a whole, and how much
//! memory it takes, are known before the job starts.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;

use super::compression::Compression;
use super::entry::{Access, Entry};
use super::foreign::Foreign;
use super::host::Host;
use super::stamp::Stamp;
use crate::disk::{Disk, File};
use crate::memory::Share;
use crate::size::Size;
use crate::{Budget, Error, Reservation, Result};

/// What tells that a file is compressed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Decompress {
    Never,
    ByName,
    ByBytes,
}

/// A file that is being looked at.
pub(crate) struct Probe {
    pub entry: Entry,
    /// `None` for a pipe that is left unopened.
    pub(super) file: Option<Replay>,
}

impl Probe {
    /// Opens the file at `path`, where `-` is standard input, and finds its compression.
    pub fn open(host: &dyn Host, path: &Path, decompress: Decompress) -> Result<Self> {
        host.check_input(path)?;
        Self::look(host, path, decompress)
    }

    /// The same for a file that no checkpoint has to read again.
    pub(super) fn look(host: &dyn Host, path: &Path, decompress: Decompress) -> Result<Self> {
        host.check_cancelled()?;
        let mut file = Replay::open(host.disk(), host.budget(), path)?;
        let metadata = file.file.metadata()?;
        host.disk().outputs().admit(file.file.path(), &metadata, false)?;
        let is_file = metadata.is_file() && path != Path::new("-");
        let named = Compression::of_name(path).filter(|_| decompress != Decompress::Never);
        let head = file.sniff(is_file || named.is_some())?;
        // A file in `/proc` claims to be empty, and one in `/sys` to fill a page. The size of
        // a short file that is being written may be off too, but it does not stay the same.
        let has_its_size = metadata.len().min(Compression::HEAD as u64) == head.len() as u64;
        let is_written = || path.metadata().is_ok_and(|now| now.len() != metadata.len());
        let is_file = is_file && (has_its_size || is_written());
        let access = if is_file { Access::File(Stamp::of(&metadata)) } else { Access::Held(0) };
        let mut entry = Entry::new(path, access);
        let seen = Compression::of_bytes(head);
        if let Some(compression) = named.filter(|it| seen.is_none() && it.may_start(head)) {
            let why = format_args!("its {compression} data is cut short, at {} bytes", head.len());
            return Err(Error::input(entry.shown(), why));
        }
        entry.compression = if decompress == Decompress::ByBytes { seen } else { named };
        if let Some(compression) = entry.compression {
            entry.memory = compression.decoder_memory(head, host.budget().cap());
            let what = format_args!("{}: its {compression} window", entry.shown());
            afford(host.budget(), entry.memory, what)?;
        }
        Ok(Self { entry, file: Some(file) })
    }

    /// The same for a regular file. A pipe is left unopened until its turn.
    pub fn unless_pipe(host: &dyn Host, path: &Path, decompress: Decompress) -> Result<Self> {
        let mut entry = Entry::stat(path)?;
        if !entry.is_unopened() {
            return Self::open(host, path, decompress);
        }
        host.check_input(path)?;
        let cap = host.budget().cap();
        match decompress {
            Decompress::Never => {}
            Decompress::ByName => {
                entry.compression = Compression::of_name(path);
                entry.memory = entry.compression.map_or(0, |it| it.decoder_memory(&[], cap));
            }
            Decompress::ByBytes => {
                entry.access = Access::Unopened { sniff: true };
                entry.memory = Compression::pipe_memory(cap);
            }
        }
        Ok(Self { entry, file: None })
    }

    /// A file that is not, or no longer, held open.
    pub fn unread(entry: Entry) -> Self {
        Self { entry, file: None }
    }

    /// The file's bytes from their start, behind any compression. There are none if it is unopened.
    pub fn bytes(&mut self) -> Result<Box<dyn Read + Send + '_>> {
        let Some(file) = &mut self.file else { return Ok(Box::new(io::empty())) };
        file.at = 0;
        let disk = file.disk.clone();
        self.entry.decompress(file, self.entry.compression, &disk)
    }

    /// The same bytes, for whoever reads the file once and in order.
    pub(super) fn into_bytes(self) -> Result<Box<dyn Read + Send>> {
        let Some(file) = self.file.map(Replay::rewind) else { return Ok(Box::new(io::empty())) };
        let disk = file.disk.clone();
        self.entry.decompress(file, self.entry.compression, &disk)
    }

    /// The first `len` of those bytes, or as many as there are.
    pub fn head(&mut self, len: usize) -> Result<Vec<u8>> {
        let size = self.entry.plain_size().unwrap_or(u64::MAX);
        let mut head = Vec::with_capacity(size.min(len as u64) as usize);
        let read = self.bytes()?.take(size.min(len as u64)).read_to_end(&mut head);
        read.map_err(|error| Error::io("read", self.entry.shown().to_string(), error))?;
        Ok(head)
    }

    /// Refuses a file that is known not to be text, if `applies` says so of its kind.
    pub fn refuse_foreign(&mut self, applies: impl Fn(&Foreign) -> bool) -> Result<()> {
        let head = self.head(Foreign::SAMPLE)?;
        let foreign = Foreign::of(&self.entry.path, &head).filter(Foreign::is_known);
        foreign.filter(applies).map_or(Ok(()), |foreign| Err(self.refuse(foreign)))
    }

    /// The error for a file that cannot be read as it was asked to be.
    pub fn refuse(&self, why: impl Display) -> Error {
        Error::input(self.entry.shown(), why)
    }
}

/// A file that keeps what is read while it is looked at, because a pipe cannot give it again.
pub(super) struct Replay {
    file: File,
    disk: Disk,
    kept: Vec<u8>,
    /// The next byte of `kept` to give.
    at: usize,
    keeping: bool,
    /// A terminal says only once that it has no more.
    drained: bool,
    memory: Reservation,
}

impl Replay {
    pub fn open(disk: &Disk, budget: &Budget, path: &Path) -> Result<Self> {
        let (file, memory) =
            (disk.open_input(path)?, budget.reserve("the first bytes of files", 0)?);
        Ok(Self {
            file,
            disk: disk.clone(),
            kept: Vec::new(),
            at: 0,
            keeping: true,
            drained: false,
            memory,
        })
    }

    /// The first bytes: enough to tell the compression and its memory. Unless `all` of that many
    /// are asked for, it waits for no more of a pipe than it must.
    pub fn sniff(&mut self, all: bool) -> Result<&[u8]> {
        let is_open = |head: &[u8]| {
            all || Compression::any_may_start(head) || Compression::of_bytes(head).is_some()
        };
        let mut buffer = [0; Compression::HEAD];
        while self.kept.len() < buffer.len() && !self.drained && is_open(&self.kept) {
            let room = &mut buffer[self.kept.len()..];
            match self.read(room) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                    return Err(error.into());
                }
                _ => {}
            }
        }
        Ok(&self.kept)
    }

    /// Starts again from the first byte, for the last time.
    pub fn rewind(self) -> Self {
        Self { at: 0, keeping: false, ..self }
    }
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at < self.kept.len() || self.drained {
            let len = (&self.kept[self.at..]).read(buffer)?;
            self.at += len;
            return Ok(len);
        }
        let len = self.file.read(buffer)?;
        self.drained = len == 0 && !buffer.is_empty();
        if self.keeping {
            self.at += len;
            if self.at > self.kept.capacity() {
                let capacity = self.at + self.kept.capacity() / 4;
                self.memory.resize(capacity)?;
                self.kept.reserve_exact(capacity - self.kept.len());
            }
            self.kept.extend_from_slice(&buffer[..len]);
        }
        Ok(len)
    }
}

/// Refuses `what` unless its `bytes` leave the job room to work.
pub(crate) fn afford(budget: &Budget, bytes: usize, what: impl Display) -> Result<()> {
    // Beside them, the map phase needs the oversize buffer and room for one worker.
    const WORKER: usize = 2 << 20;
    let (cap, available) = (budget.cap(), budget.available());
    if bytes + Share::RECORD.of(cap) + WORKER <= available {
        return Ok(());
    }
    let needed = (cap - available + bytes + 3 * WORKER) / 2 * 3;
    Err(Error::memory(format_args!("{what} ({})", Size(bytes as u64)), needed))
}
