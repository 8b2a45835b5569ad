//! Listing the files of a corpus.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::layout;
use super::options::Options;
use super::sample::FirstRecords;
use crate::disk::is_pending_dir;
use crate::io::field_rules::FieldRules;
use crate::io::format::{Format, parquet};
use crate::io::walk::{Hidden, PathFilter, walk};
use crate::io::{Access, Decompress, Entry, Field, Files, Framing, InputFile, Probe, Rules, Unit};
use crate::mapreduce::{Engine, Workers, is_checkpoint_file};
use crate::memory::Share;
use crate::{Error, Result, platform};

/// The documents of some files and directories, in any [`Format`], compression and encoding.
///
/// A record's data is UTF-8, except for stray bytes, which are left as they are and counted in a
/// warning. The offset of a Parquet row is its number.
pub struct Corpus {
    pub(super) options: Options,
    pub(super) rules: FieldRules,
    pub(super) files: Files,
    pub(super) last_parquet: parquet::LastFile,
    /// How many files have each format, and how many of those have no ids.
    pub(super) formats: BTreeMap<Format, (u64, u64)>,
    pub(super) is_one_file: bool,
    /// Whether any input is a regular file or a directory, and not a pipe.
    pub(super) has_files: bool,
    binary_files: u64,
    /// The first input directory in which no file of text passed the globs.
    pub(super) empty_directory: Option<PathBuf>,
}

/// Says what is to be read of each file, as the files are listed.
pub(crate) trait Chooser {
    /// Whether to open the file at all.
    fn opens(&mut self, file: &InputFile<'_>) -> Result<bool>;

    /// The start of the first line to read, in an opened file that [may grow](may_grow).
    fn resumes_at(&mut self, _file: &InputFile<'_>) -> Result<u64> {
        Ok(0)
    }
}

impl<F: FnMut(&InputFile<'_>) -> Result<bool>> Chooser for F {
    fn opens(&mut self, file: &InputFile<'_>) -> Result<bool> {
        self(file)
    }
}

/// Whether lines can be appended to a file without changing the records that it has. That holds for
/// plain lines and JSON lines, but more rows could change how a table's header or types are read.
pub(super) fn may_grow(entry: &Entry) -> bool {
    matches!(Format::of_entry(entry), Format::Lines | Format::Json)
        && entry.framing() == Some(Framing::LINES)
        && entry.plain_size().is_some()
}

/// A corpus that is being listed.
struct Lister<'a> {
    corpus: Corpus,
    engine: &'a Engine,
    chooser: &'a mut dyn Chooser,
    hidden: Hidden,
    sample: FirstRecords,
    /// How many files have passed the globs.
    listed: u64,
    /// Files of a directory that are one document each, and have not been opened yet.
    waiting: Vec<(Entry, Format)>,
}

/// Opening a folder's files one by one would take a third as long as indexing them on two cores.
/// So this many wait, and are opened on a thread for each [`FILES_PER_THREAD`].
const MOST_WAITING: usize = 512;
const FILES_PER_THREAD: usize = 64;
const FILES_AT_ONCE: usize = 32;

impl Corpus {
    /// Lists the files. Also returns the required fields that their first records did not show.
    pub(crate) fn list(
        engine: &Engine,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &Options,
        chooser: &mut dyn Chooser,
    ) -> Result<(Self, Vec<Field>)> {
        let (skip_oversized, long_lines) =
            (options.skip_errors, options.long_text && options.filters.is_empty());
        let line_numbers = options.line_numbers;
        let files = Files::new(
            engine,
            Rules { skip_oversized, long_lines, line_numbers, ..Rules::default() },
        )?;
        let mut corpus = Self {
            options: options.clone(),
            rules: options.rules(),
            files,
            last_parquet: Default::default(),
            formats: BTreeMap::new(),
            is_one_file: false,
            has_files: false,
            binary_files: 0,
            empty_directory: None,
        };
        corpus.options.wanted.largest_record = Share::RECORD.of(engine.budget().cap());
        let bounds = options.filters.iter().flat_map(|filter| filter.bounds());
        let is_as_stored = |field: &str| corpus.rules.given_type(field.as_bytes()).is_none();
        corpus.options.wanted.bounds.extend(bounds.filter(|bound| is_as_stored(&bound.field)));
        let (hidden, sample) = (Hidden::default(), FirstRecords::new(options));
        let mut lister =
            Lister { corpus, engine, chooser, hidden, sample, listed: 0, waiting: Vec::new() };
        let (mut paths, mut is_first, mut has_directory) =
            (paths.into_iter().peekable(), true, false);
        while let Some(path) = paths.next() {
            let (path, is_alone) = (path.as_ref(), is_first && paths.peek().is_none());
            is_first = false;
            if path != Path::new("-") && path.is_dir() {
                (has_directory, lister.corpus.has_files) = (true, true);
                let before = lister.listed - lister.corpus.binary_files;
                lister.add_directory(path, is_alone)?;
                if lister.listed - lister.corpus.binary_files == before {
                    lister.corpus.empty_directory.get_or_insert_with(|| path.into());
                }
            } else {
                lister.corpus.is_one_file = is_alone;
                lister.corpus.options.wanted.folders.are_ignored = is_alone;
                let entry = Entry::stat(path)?;
                lister.corpus.has_files |= !entry.is_unopened();
                lister.add_file(entry, format_of_named(path, options)?, false)?;
            }
        }
        if !has_directory && !options.globs.is_empty() && !options.inherits("--glob") {
            return Err(Error::invalid("--glob chooses files in a directory, and no input is one"));
        }
        lister.finish()
    }

    fn push(&mut self, probe: Probe, format: Format) -> Result<()> {
        if probe.entry.layout.unit == Unit::Binary {
            self.binary_files += 1;
        } else {
            let (files, numbered) = self.formats.entry(format).or_default();
            *files += 1;
            *numbered += u64::from(probe.entry.layout.numbered);
        }
        self.files.push(probe)
    }

    /// Copies any pipes to scratch space, so that more than one job can read the corpus.
    pub fn spool_pipes(&self) -> Result<()> {
        self.files.spool_pipes()
    }
}

fn open(engine: &Engine, listed: &Entry) -> Result<Probe> {
    let mut probe = Probe::open(engine, &listed.path, Decompress::ByBytes)?;
    probe.entry.name_start = listed.name_start;
    Ok(probe)
}

/// If the last of `files` is not in the page cache, asks for the first `len` bytes of all. A disk
/// serves many requests together far faster than it does one after another.
fn read_ahead(files: &[(Entry, Format)], len: usize) {
    if files.last().is_some_and(|(entry, _)| platform::is_uncached(&entry.path)) {
        files.iter().for_each(|(entry, _)| platform::read_ahead(&entry.path, len as u64));
    }
}

/// The format of a file that was named as an input.
fn format_of_named(path: &Path, options: &Options) -> Result<Format> {
    match (options.format, Format::of_name(path)) {
        (Some(built), Some(named))
            if built != named && options.is_addition && options.inherits("--format") =>
        {
            Err(Error::invalid(format_args!(
                "{} is named like a {named} file, but the index was built with --format {built}",
                path.display()
            ))
            .hint(format_args!("give --format {named} or --format {built}")))
        }
        (given, named) => Ok(given.or(named).unwrap_or(Format::Lines)),
    }
}

impl Lister<'_> {
    /// Names start below a directory that `is_alone`. Among several, that could give two files one.
    fn add_directory(&mut self, root: &Path, is_alone: bool) -> Result<()> {
        let (engine, options) = (self.engine, &self.corpus.options);
        let (config, given) = (engine.config(), options.format);
        let own = options.left_out.iter().chain(config.tmp.iter()).chain(&config.checkpoint);
        let is_own = |name: &str| is_checkpoint_file(name) || is_pending_dir(name);
        let filter = PathFilter::new(&options.globs, own, is_own)?;
        let mut first: Option<(Format, PathBuf)> = None;
        let mut hidden = std::mem::take(&mut self.hidden);
        walk(engine, root, &filter, &mut hidden, |below| {
            let path = root.join(below);
            let root_len = path.as_os_str().len() - below.as_os_str().len();
            let name_start = if is_alone { root_len } else { 0 };
            let Some(metadata) = path.metadata().ok().filter(Metadata::is_file) else {
                self.probe_waiting()?;
                let mut entry =
                    Entry { name_start, ..Entry::new(&path, Access::Unopened { sniff: false }) };
                entry.layout.unit = Unit::Special;
                return self.corpus.files.push(Probe::unread(entry));
            };
            if !engine.outputs().admit(&path, &metadata, true)? {
                return Ok(());
            }
            let format = given.or(Format::of_name(below)).unwrap_or(Format::Text);
            let (other, example) = first.get_or_insert_with(|| (format, below.to_owned()));
            if format != *other && !(format.is_whole_file() && other.is_whole_file()) {
                let (root, example, below) = (root.display(), example.display(), below.display());
                return Err(Error::invalid(format_args!(
                    "{root} mixes {other} files ({example}) with {format} files ({below}); choose \
                     among them with --glob, or read them all one way with --format"
                )));
            }
            self.add_file(Entry { name_start, ..Entry::of_file(&path, &metadata) }, format, true)
        })?;
        self.hidden = hidden;
        self.probe_waiting()
    }

    fn add_file(&mut self, listed: Entry, format: Format, is_in_directory: bool) -> Result<()> {
        self.listed += 1;
        let options = &mut self.corpus.options;
        if let Some(flag) = options.unused_by(format) {
            return Err(Error::invalid(format_args!(
                "{flag} does not apply to {}, which is read as {format}; \
                 drop it, or give another --format",
                listed.shown()
            )));
        }
        if options.has_inputs_format
            && let Some(named) =
                Format::of_name(&listed.path).filter(|it| *it != format && it.spec().has_fields)
        {
            let why = format!(
                "{} is named like a {named} file, but --format is {format}",
                listed.shown()
            );
            return Err(Error::invalid(why)
                .hint(format_args!("give --against-format {named} or --against-format {format}")));
        }
        if format == Format::Parquet {
            options.wanted.folders.note(listed.name());
        }
        let is_lines_by_default = format == Format::Lines && options.format.is_none();
        if !self.chooser.opens(&InputFile { is_lines_by_default, ..listed.as_input_file() })? {
            return Ok(());
        } else if !(is_in_directory && format.is_whole_file()) {
            return self.probe_file(&listed, format, is_in_directory);
        }
        self.waiting.push((listed, format));
        if self.waiting.len() < MOST_WAITING { Ok(()) } else { self.probe_waiting() }
    }

    fn probe_file(&mut self, listed: &Entry, format: Format, is_in_directory: bool) -> Result<()> {
        let (engine, options) = (self.engine, &self.corpus.options);
        let probe = open(engine, listed).and_then(|mut probe| {
            let sample = Some(&mut self.sample);
            layout::find(engine, &mut probe, options, format, is_in_directory, sample)?;
            if may_grow(&probe.entry) {
                // The runs that share a checkpoint each list the file, and must all cut it alike.
                probe.entry.layout.allows_growth =
                    options.allows_growth && engine.config().checkpoint.is_none();
                probe.entry.layout.resume =
                    self.chooser.resumes_at(&probe.entry.as_input_file())?;
            }
            Ok(probe)
        });
        let added = probe.and_then(|probe| self.corpus.push(probe, format));
        self.corpus.files.defer_refusal(added)
    }

    /// Looks at the waiting files on several threads, and adds them in order. One that is compressed or
    /// cannot be read is looked at again, alone, so that decoders and errors come one at a time.
    fn probe_waiting(&mut self) -> Result<()> {
        let (engine, options) = (self.engine, &self.corpus.options);
        let waiting = std::mem::take(&mut self.waiting);
        let look = |(listed, format): &(Entry, Format)| {
            let mut probe =
                open(engine, listed).ok().filter(|it| it.entry.plain_size().is_some())?;
            layout::find(engine, &mut probe, options, *format, true, None).ok()?;
            Some(probe.entry)
        };
        // If the page cache has room, one request also brings what the job will read later.
        let ahead = if self.corpus.files.stay_cached() { 1 << 20 } else { layout::WHOLE_FILE_HEAD };
        let (entries, next) =
            (Vec::from_iter(waiting.iter().map(|_| OnceLock::new())), AtomicUsize::new(0));
        Workers::run(engine, engine.threads().min(waiting.len() / FILES_PER_THREAD), |_, _| {
            while let start = next.fetch_add(FILES_AT_ONCE, Relaxed)
                && start < waiting.len()
            {
                let files = &waiting[start..waiting.len().min(start + FILES_AT_ONCE)];
                read_ahead(files, ahead);
                for (file, entry) in files.iter().zip(&entries[start..]) {
                    entry.get_or_init(|| look(file));
                }
            }
            Ok(())
        })?;
        waiting.iter().zip(entries).try_for_each(|((listed, format), entry)| {
            match entry.into_inner().flatten() {
                Some(entry) => self.corpus.push(Probe::unread(entry), *format),
                None => self.probe_file(listed, *format, true),
            }
        })
    }

    fn finish(self) -> Result<(Corpus, Vec<Field>)> {
        let Self { mut corpus, engine, hidden, mut sample, listed, .. } = self;
        if listed == 0 && !corpus.options.globs.is_empty() && !corpus.options.inherits("--glob") {
            return Err(Error::invalid("--glob matches no file")
                .hint("a pattern is matched against paths below the directory"));
        }
        if corpus.options.repeats_text {
            engine.warn(
                "a repeated --text-field is taken once; to make a field count for more, \
                 index it with --field and search with --weight",
            );
        }
        if let Some(first) = hidden.first {
            engine.record(|_, tally| {
                let what = "hidden files and directories left out; a --glob that names them brings them in";
                tally.warn(what, hidden.count, || first.display().to_string());
                tally.count("hidden_files", hidden.count);
            });
        }
        corpus.files.finish()?;
        sample.settle(&mut corpus.rules)?;
        Ok((corpus, sample.unseen))
    }
}
