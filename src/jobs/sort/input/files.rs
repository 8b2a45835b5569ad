//! Opening the files to sort, and reading their records.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::header::{HeaderRule, SortHeader};
use super::progress::Counter;
use super::screen::{Screen, Verdict};
use crate::disk::Spool;
use crate::io::format::{Format, separator_of};
use crate::io::{
    self, BytesRead, Decompress, Entry, Fingerprint, Framing, Input, Needs, Origin, Probe, Reader,
    Record, Rules, Sink, Source, Tally, Unit,
};
use crate::mapreduce::Engine;
use crate::memory::Share;
use crate::{Error, Reservation, Result};

const REPEATED: &str = "repeated headers left out";

/// The records of some files, less their headers.
pub(in crate::jobs::sort) struct Files<'a> {
    engine: &'a Engine,
    pub framing: Framing,
    pub header: SortHeader,
    pub screen: Screen,
    files: io::Files,
    /// Bytes that readers have taken from their files, and that nobody has reported yet.
    progress: BytesRead,
    memory: Reservation,
}

impl<'a> Files<'a> {
    /// Looks at each file, and reads the header from the first that is not empty.
    pub fn open(
        engine: &'a Engine,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        framing: Framing,
        rule: HeaderRule,
        separator: Option<u8>,
        decompress: bool,
    ) -> Result<Self> {
        let mut files = Self {
            engine,
            framing,
            header: SortHeader::new(rule, framing),
            screen: Screen::default(),
            files: io::Files::new(engine, Rules::default())?,
            progress: BytesRead::default(),
            memory: engine.budget().reserve("the header", Reader::MEMORY)?,
        };
        let (mut any_stdin, mut any_csv, mut count) = (false, false, 0);
        for path in paths {
            let path = path.as_ref();
            any_csv |= Format::of_name(path) == Some(Format::Csv);
            // A second `-` would find nothing left.
            if path != Path::new("-") || !std::mem::replace(&mut any_stdin, true) {
                let added = files.add(path, decompress, separator.is_none());
                files.files.defer_refusal(added)?;
                count += 1;
            }
        }
        // `--merge` decompresses two files at once, and the cap that is named has half of one to spare.
        let raise = |cap| if count > 1 { cap / 3 * 4 } else { cap };
        files.files.finish().map_err(|error| error.raise_cap(raise))?;
        let separator = separator.or(any_csv.then_some(b','));
        files.screen = Screen::new(&files.header, separator);
        if files.header.rule.prefix.is_some() {
            files.gather_comments()?;
        }
        Ok(files)
    }

    fn add(&mut self, path: &Path, decompress: bool, finds_separator: bool) -> Result<()> {
        let how = if decompress { Decompress::ByName } else { Decompress::Never };
        let is_first = self.files.len() == 0;
        let reads_twice = self.header.rule.prefix.is_some();
        // A later pipe's header is passed when its turn comes.
        let is_redirected = path == Path::new("-") && is_first && Path::new("/dev/stdin").is_file();
        let mut probe = match is_redirected || self.header.is_sought() && (is_first || reads_twice)
        {
            true => Probe::open(self.engine, path, how)?,
            false => Probe::unless_pipe(self.engine, path, how)?,
        };
        let shows_separator = is_first && self.header.rule.names && !reads_twice;
        if let Framing::Csv { separator, terminator: b'\n' } = &mut self.framing
            && finds_separator
            && shows_separator
        {
            let _decoder = self.engine.budget().reserve("a decompressor", probe.entry.memory)?;
            let head = probe.head(Reader::MEMORY)?;
            *separator = separator_of(&head, head.len() < Reader::MEMORY).unwrap_or(*separator);
            self.header.framing = self.framing;
        }
        probe.entry.layout.unit = Unit::Framed(self.framing);
        if !matches!(self.framing, Framing::Fixed { .. })
            && (probe.entry.size().is_some() || is_redirected)
        {
            // GNU sort takes any bytes as lines. So in its place, a file is refused only if its name
            // agrees with its bytes that it is something else.
            let name = Format::uncompressed_name(path).unwrap_or_default();
            let _decoder = self.engine.budget().reserve("a decompressor", probe.entry.memory)?;
            probe.refuse_foreign(|kind| kind.is_named(name.as_ref()) || decompress)?;
        }
        if self.header.is_sought() && !probe.entry.is_unopened() {
            let _decoder = self.engine.budget().reserve("a decompressor", probe.entry.memory)?;
            let (name, largest) = (probe.entry.shown().to_string(), self.largest_record());
            let mut reader = Reader::new(probe.bytes()?, name, self.framing, largest);
            match reader.peek(1)? {
                [] => return Ok(()),
                _ if is_first => self.header.read(&mut reader, &mut self.memory)?,
                _ => self.header.skip(&mut reader)?,
            }
            let body = reader.offset;
            drop(reader);
            probe.entry.layout.body = body;
        }
        self.files.push(probe)?;
        if reads_twice { self.files.spool_pipes() } else { Ok(()) }
    }

    /// Reads all the files once for the comments below their headers, which go on top too.
    fn gather_comments(&mut self) -> Result<()> {
        let budget = self.engine.budget();
        let _memory = budget.reserve("a reader", self.reader_memory() + Spool::MEMORY)?;
        let (mut record, mut memory) = (Vec::new(), budget.reserve("a record", 0)?);
        let mut comments = None;
        self.files.for_each(|entry| {
            let mut reader = self.files.reader(&Arc::new(entry.clone()), BytesRead::default())?;
            while reader.read_record(&mut record, |more| memory.resize(memory.bytes() + more))? {
                self.engine.check_cancelled()?;
                if self.screen.sort_of(&record) == Verdict::Comment {
                    let spool = match &mut comments {
                        Some(spool) => spool,
                        None => comments.insert(Spool::new(self.engine.scratch().store(0)?)),
                    };
                    spool.write_all(io::without_bom(&record))?;
                    spool.write_all(self.framing.terminator())?;
                }
                record.clear();
            }
            Ok(())
        })?;
        self.header.later_comments = comments.map(Spool::finish).transpose()?;
        Ok(())
    }

    fn largest_record(&self) -> usize {
        Share::RECORD.of(self.engine.budget().cap())
    }

    pub fn len(&self) -> usize {
        self.files.len() as usize
    }

    /// The most that one [`reader`](Self::reader) holds.
    pub fn reader_memory(&self) -> usize {
        self.files.needs().source_bytes + if self.len() > 1 { self.header.skip_memory() } else { 0 }
    }

    /// Reads a file from after its header.
    pub fn reader(&self, file: usize) -> Result<Records<'_>> {
        let entry = Arc::new(self.files.entry(file as u64)?);
        let mut reader = self.files.reader(&entry, self.progress.clone())?;
        self.pass_header(&entry, &mut reader)?;
        Ok(Records { reader, files: self })
    }

    /// Reads records of these files that have been put aside in `stream`.
    pub fn reader_of(
        &self,
        stream: impl std::io::Read + Send + 'static,
        name: String,
    ) -> Records<'_> {
        let reader = Reader::new(Box::new(stream), name, self.framing, self.largest_record());
        Records { reader, files: self }
    }

    fn pass_header(&self, entry: &Entry, reader: &mut Reader) -> Result<()> {
        if entry.is_unopened() { self.header.skip(reader) } else { Ok(()) }
    }

    /// Starts the account of a pass that uses readers rather than mappers.
    pub fn counter(&self) -> Counter<'_> {
        Counter::start(self.engine, self.progress.clone(), self.bytes())
    }

    /// Whether `record`, which is at `place`, is to be sorted.
    #[inline]
    fn admits(
        &self,
        record: &[u8],
        place: impl Fn() -> String,
        tally: impl FnOnce(&mut dyn FnMut(&mut Tally)),
    ) -> Result<bool> {
        let verdict = self.screen.judge(record).map_err(|why| Error::input(place(), why))?;
        if verdict == Verdict::Repeat {
            tally(&mut |tally| tally.warn(REPEATED, 1, &place));
        }
        Ok(verdict == Verdict::Data)
    }
}

/// One file's records, in order.
pub(in crate::jobs::sort) struct Records<'a> {
    pub reader: Reader<'static>,
    files: &'a Files<'a>,
}

impl Records<'_> {
    /// Makes `record` the next, as [`Reader::read_record`] does, and returns its line.
    #[inline]
    pub fn read(
        &mut self,
        record: &mut Vec<u8>,
        mut admit: impl FnMut(usize) -> Result<()>,
    ) -> Result<Option<u64>> {
        let Self { reader, files } = self;
        loop {
            record.clear();
            let line = reader.line;
            if !reader.read_record(record, &mut admit)? {
                return Ok(None);
            }
            let place = || format!("{}:{line}", reader.name);
            if files.screen.is_idle()
                || files
                    .admits(record, place, |count| files.engine.record(|_, tally| count(tally)))?
            {
                return Ok(Some(line));
            }
        }
    }
}

impl Input for Files<'_> {
    type Origin = Origin;

    fn splits(&self) -> u64 {
        self.files.splits()
    }

    fn bytes(&self) -> Option<u64> {
        self.files.bytes()
    }

    fn needs(&self) -> Needs {
        Needs { source_bytes: self.reader_memory(), ..self.files.needs() }
    }

    fn open(&self, split: u64) -> Result<Box<dyn Source<Origin> + '_>> {
        let (mut entries, range) = self.files.split(split)?;
        let prepare = |entry: &Entry, reader: &mut Reader| self.pass_header(entry, reader);
        self.files.source_of(entries.swap_remove(0), range, prepare)
    }

    #[inline]
    fn parse(&self, chunk: &mut [u8], origin: &Origin, sink: &mut impl Sink) -> Result<()> {
        let (Origin { entry, place, .. }, framing) = (origin, self.framing);
        let name = entry.shown().to_string();
        let record = |at: usize, data| Record::new(&name, place.offset + at as u64, data);
        if let (Framing::Lines { terminator }, true) = (framing, self.screen.is_idle()) {
            for (at, line) in io::lines(chunk, terminator) {
                sink.record(record(at, line))?;
            }
            return Ok(());
        }
        let mut at = 0;
        for framed in framing.split(chunk) {
            let data = framing.strip(framed);
            let locate = || {
                let line = place.line.map(|line| line + framing.count_lines(&chunk[..at]));
                io::At::Offset(place.offset + at as u64, line).locate(
                    &self.files.disk,
                    entry,
                    1 << 30,
                )
            };
            let is_cut_short = matches!(framing, Framing::Fixed { size } if data.len() < size);
            // The source refuses a record that is cut short, once it sees that nothing follows.
            if !is_cut_short && self.admits(data, locate, |count| count(sink.tally()))? {
                sink.record(record(at, data))?;
            }
            at += framed.len();
        }
        Ok(())
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        self.files.fingerprint(fingerprint)
    }
}
