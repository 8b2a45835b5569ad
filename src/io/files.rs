//! The files of an input: their listing, and the way to the text of each.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::bytes_read::BytesRead;
use super::compression::Compression;
use super::cut::Rules;
use super::entry::{Access, Entry, Unit};
use super::fingerprint::Fingerprint;
use super::framing::{Framer, Framing};
use super::host::Host;
use super::input::Needs;
use super::listing::Listing;
use super::numbering::Numbering;
use super::probe::{Decompress, Probe, Replay};
use super::reader::Reader;
use crate::disk::{Disk, File, Scratch, Spool, Stored};
use crate::lock::lock;
use crate::memory::Share;
use crate::{Budget, Error, Result};

/// Some files in order, and the splits that they make.
pub(crate) struct Files {
    pub disk: Disk,
    pub(super) scratch: Scratch,
    budget: Budget,
    pub rules: Rules,
    listing: Listing,
    pub(super) numbering: Numbering,
    pipes: Vec<Mutex<Pipe>>,
    bytes: Option<u64>,
    /// What the largest decoder takes.
    decoder_bytes: usize,
    /// Of the files that the cap is too small for, the refusal that names the largest one.
    refusal: Option<Error>,
}

enum Pipe {
    Open(Replay),
    Taken,
    /// Copied to scratch space, to be read any number of times.
    Spooled(Stored),
}

impl Files {
    pub fn new(host: &dyn Host, rules: Rules) -> Result<Self> {
        Ok(Self {
            disk: host.disk().clone(),
            scratch: host.scratch().clone(),
            budget: host.budget().clone(),
            rules,
            listing: Listing::new(host, rules.step)?,
            numbering: Numbering::default(),
            pipes: Vec::new(),
            bytes: Some(0),
            decoder_bytes: 0,
            refusal: None,
        })
    }

    /// Adds a file whose layout has been decided.
    pub fn push(&mut self, Probe { mut entry, file }: Probe) -> Result<()> {
        if let (Access::Held(number), Some(file)) = (&mut entry.access, file) {
            *number = self.pipes.len();
            self.pipes.push(Mutex::new(Pipe::Open(file.rewind())));
        }
        let body = entry.seekable_body().map(|body| body.end - body.start);
        if let (Some(framing), Some(len)) = (entry.framing(), body) {
            Framer::new(framing).check_len(entry.shown(), len)?;
        }
        let len = if entry.layout.unit == Unit::Special { Some(0) } else { body.or(entry.size()) };
        self.bytes = self.bytes.zip(len).map(|(bytes, len)| bytes + len);
        self.decoder_bytes = self.decoder_bytes.max(entry.memory);
        self.listing.push(&entry)
    }

    /// Adds a file of lines, in any compression, and returns its size.
    pub fn push_lines(&mut self, host: &dyn Host, path: &Path) -> Result<u64> {
        let mut size = 0;
        let added = Probe::unless_pipe(host, path, Decompress::ByBytes).and_then(|mut probe| {
            probe.refuse_foreign(|_| true)?;
            probe.entry.layout.unit = Unit::Framed(Framing::LINES);
            size = probe.entry.size().unwrap_or(0);
            self.push(probe)
        });
        self.defer_refusal(added).map(|()| size)
    }

    /// Takes the outcome of adding a file. A refusal for memory waits for [`finish`](Self::finish),
    /// so that the cap which it names is enough for the later files too.
    pub fn defer_refusal(&mut self, added: Result<()>) -> Result<()> {
        match added {
            Err(error) if error.memory_needed().is_some() => {
                let both = std::iter::once(error).chain(self.refusal.take());
                self.refusal = both.max_by_key(Error::memory_needed);
                Ok(())
            }
            added => added,
        }
    }

    /// Ends the list. Nothing can be read before this.
    pub fn finish(&mut self) -> Result<()> {
        self.refusal.take().map_or_else(|| self.listing.finish(), Err)
    }

    /// Cuts the splits again, by other rules.
    pub fn recut(&mut self, host: &dyn Host, rules: Rules) -> Result<()> {
        let old = std::mem::replace(&mut self.listing, Listing::new(host, rules.step)?);
        self.rules = rules;
        old.for_each(|entry| self.listing.push(entry))?;
        self.finish()
    }

    /// Copies any pipes to scratch space, so that they can be read more than once.
    pub fn spool_pipes(&self) -> Result<()> {
        for mut pipe in self.pipes.iter().map(lock) {
            if let Pipe::Open(file) = &mut *pipe {
                let mut spool = Spool::new(self.scratch.store(0)?);
                io::copy(file, &mut spool)?;
                *pipe = Pipe::Spooled(spool.finish()?);
            }
        }
        Ok(())
    }

    pub fn splits(&self) -> u64 {
        self.listing.splits
    }

    /// The bytes that all the splits will report, if they are known.
    pub fn bytes(&self) -> Option<u64> {
        self.bytes
    }

    pub fn needs(&self) -> Needs {
        let source_bytes = self.decoder_bytes + Reader::MEMORY;
        let Listing { streams, row_splits, .. } = self.listing;
        Needs { source_bytes, copies: 0, streams, other_sources: row_splits }
    }

    /// The size of the largest record that the cap allows.
    pub fn largest_record(&self) -> usize {
        Share::RECORD.of(self.budget.cap())
    }

    /// The files of `split`. If its one file is cut by offset, the split's records start in the
    /// range that comes too. For Parquet, the range is of the file's own splits.
    pub fn split(&self, split: u64) -> Result<(Vec<Entry>, Option<Range<u64>>)> {
        self.listing.split(split)
    }

    /// The number of files, if none of them is taken whole.
    pub fn len(&self) -> u64 {
        self.listing.groups()
    }

    /// The file with this number, if none is taken whole.
    pub fn entry(&self, number: u64) -> Result<Entry> {
        Ok(self.listing.group(number)?.swap_remove(0))
    }

    pub fn for_each(&self, visit: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
        self.listing.for_each(visit)
    }

    /// Notes each file, or refuses one that cannot be read twice.
    pub fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        self.for_each(|entry| fingerprint.add_path(&entry.path))
    }

    /// Reads a file's text from its first record on, and counts its raw bytes in `progress`.
    pub fn reader(&self, entry: &Arc<Entry>, progress: BytesRead) -> Result<Reader<'static>> {
        let (raw, compression) = self.raw(entry)?;
        let (raw, name) = (progress.watch(raw), entry.shown().to_string());
        let bytes = entry.decompress(raw, compression, &self.disk)?;
        #[cfg(feature = "jobs")]
        let bytes = super::encoding::decode(bytes, entry);
        let framing = entry.framing().unwrap_or(Framing::LINES);
        let mut reader = Reader::new(bytes, name, framing, self.largest_record());
        reader.skip_to(entry.layout.body)?;
        Ok(reader)
    }

    /// Reads some bytes of a regular file.
    pub fn range(
        &self,
        entry: &Arc<Entry>,
        unread: Range<u64>,
    ) -> Result<impl Read + Send + use<>> {
        let file = self.disk.open(&entry.path).or_else(|error| entry.checked(|| Err(error)))?;
        Ok(FileStretch { file, entry: entry.clone(), unread, stays_cached: self.stay_cached() })
    }

    /// Whether the page cache has room for all the files.
    pub fn stay_cached(&self) -> bool {
        self.disk.cache.holds_input(self.bytes.unwrap_or(0))
    }

    /// A file's bytes, and their compression.
    fn raw(&self, entry: &Arc<Entry>) -> Result<(Box<dyn Read + Send>, Option<Compression>)> {
        let raw: Box<dyn Read + Send> = match entry.access {
            Access::File(stamp) => Box::new(self.range(entry, 0..stamp.size)?),
            Access::Unopened { sniff: false } => Box::new(self.disk.open_input(&entry.path)?),
            Access::Unopened { sniff: true } => return self.sniff(entry),
            Access::Held(number) => {
                let mut pipe = lock(&self.pipes[number]);
                if let Pipe::Spooled(stored) = &*pipe {
                    Box::new(stored.reader())
                } else if let Pipe::Open(file) = std::mem::replace(&mut *pipe, Pipe::Taken) {
                    Box::new(file)
                } else {
                    let message = format!("{} cannot be read twice", entry.shown());
                    return Err(Error::invalid(message).hint("save it as a file first"));
                }
            }
        };
        Ok((raw, entry.compression))
    }

    /// Opens a pipe whose decoder has had to be reserved unseen.
    fn sniff(&self, entry: &Entry) -> Result<(Box<dyn Read + Send>, Option<Compression>)> {
        // The running stage holds all of the budget, and these few bytes are within its allowance.
        let mut pipe = Replay::open(&self.disk, &Budget::new(usize::MAX), &entry.path)?;
        let head = pipe.sniff(false)?;
        let compression = Compression::of_bytes(head);
        if let Some(it) = compression.filter(|it| it.decoder_memory(head, 0) > entry.memory) {
            let what = format_args!("{}: {it} data in a pipe", entry.shown());
            let error = Error::memory(what, Compression::cap_for(it.decoder_memory(head, 0)));
            return Err(error.hint("or decompress it into the pipe"));
        }
        Ok((Box::new(pipe.rewind()), compression))
    }
}

/// A part of a file, which fails if the file changes.
struct FileStretch {
    file: File,
    entry: Arc<Entry>,
    unread: Range<u64>,
    stays_cached: bool,
}

impl Read for FileStretch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { file, entry, unread, stays_cached } = self;
        let len = (unread.end - unread.start).min(buffer.len() as u64) as usize;
        entry.checked(|| file.read_exact_at(&mut buffer[..len], unread.start))?;
        if !*stays_cached {
            file.drop_behind(unread.start..unread.start + len as u64, unread.end);
        }
        unread.start += len as u64;
        Ok(len)
    }
}
