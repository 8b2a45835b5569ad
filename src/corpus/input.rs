//! A corpus as the input of a job.

use std::ops::Range;
use std::sync::Arc;

use super::open::Corpus;
use super::parse::{self, Skip};
use crate::Result;
use crate::io::format::{Format, Parser, parquet};
use crate::io::parquet::Bound;
use crate::io::{self, Chunk, Entry, Fingerprint, Input, Needs, Sink, Source, Unit, whole_files};

/// Where a chunk of a [`Corpus`] comes from.
pub struct Origin(Contents);

enum Contents {
    /// Records as they are in the file.
    Records(io::Origin),
    /// Rows of a Parquet file.
    Rows { entry: Arc<Entry>, parser: Arc<dyn Parser> },
    /// Files that are one record each.
    Files,
}

impl Corpus {
    /// Opens a split. Parquet rows that are not within `bound` may be left out.
    pub(super) fn open_within(
        &self,
        split: u64,
        bound: Option<&Bound>,
        skip: Skip,
    ) -> Result<Box<dyn Source<Origin> + '_>> {
        let (mut entries, range) = self.files.split(split)?;
        let has_records =
            |entry: &mut Entry| matches!(entry.layout.unit, Unit::Framed(_) | Unit::Rows { .. });
        let Some(entry) = entries.pop_if(has_records) else {
            let mut entries = entries.into_iter();
            return Ok(Box::new(move |chunk: &mut Chunk<'_>| {
                let any = whole_files::read(&self.files, &mut entries, chunk)?;
                Ok(any.then_some(Origin(Contents::Files)))
            }));
        };
        let (Unit::Rows { .. }, Some(Range { start: split, .. })) =
            (entry.layout.unit, range.clone())
        else {
            let mut source = self.files.source_of(entry, range, |_, _| Ok(()))?;
            return Ok(Box::new(move |chunk: &mut Chunk<'_>| {
                Ok(source.read(chunk)?.map(|origin| Origin(Contents::Records(origin))))
            }));
        };
        let (wanted, largest) = (&self.options.wanted, self.files.largest_record());
        // If errors are skipped, a row that is too large must be left out of every reading.
        let is_whole = wanted.whole && (skip != Skip::OtherColumns || self.options.skip_errors);
        let (mut rows, parser) = entry.checked(|| {
            parquet::open(
                (&self.files.disk, &entry, split),
                (wanted, is_whole),
                bound,
                largest,
                &self.last_parquet,
            )
        })?;
        let entry = Arc::new(entry);
        Ok(Box::new(move |chunk: &mut Chunk<'_>| {
            let is_read = entry.checked(|| rows.read(chunk, self.options.skip_errors))?;
            let (entry, parser) = (entry.clone(), parser.clone());
            Ok(is_read.then(|| Origin(Contents::Rows { entry, parser })))
        }))
    }

    pub(super) fn needs_but(&self, skip: Skip) -> Needs {
        let wanted = &self.options.wanted;
        let needs_text = wanted.needs_text && !skip.skips_text(self);
        // Text is decoded where it lies, unless the record is kept or a path may go through lists.
        let has_path = wanted.text.iter().any(|name| name.contains('.'));
        let copies = |format: &Format| {
            let spec = format.spec();
            let is_copied = wanted.keeps_records() || (has_path && *format == Format::Json);
            spec.copies + usize::from(spec.has_fields && needs_text && is_copied)
        };
        Needs { copies: self.formats.keys().map(copies).max().unwrap_or(0), ..self.files.needs() }
    }

    pub(super) fn parse_but(
        &self,
        skip: Skip,
        chunk: &mut [u8],
        origin: &Origin,
        sink: &mut impl Sink,
    ) -> Result<()> {
        match &origin.0 {
            Contents::Records(origin) => parse::records(self, skip, chunk, origin, sink),
            Contents::Rows { entry, parser } => {
                parse::rows(self, skip, chunk, entry, &**parser, sink)
            }
            Contents::Files => parse::files(self, chunk, sink),
        }
    }
}

impl Input for Corpus {
    type Origin = Origin;

    fn splits(&self) -> u64 {
        self.files.splits()
    }

    fn bytes(&self) -> Option<u64> {
        self.files.bytes()
    }

    fn needs(&self) -> Needs {
        self.needs_but(Skip::Nothing)
    }

    fn open(&self, split: u64) -> Result<Box<dyn Source<Origin> + '_>> {
        self.open_within(split, None, Skip::Nothing)
    }

    fn parse(&self, chunk: &mut [u8], origin: &Origin, sink: &mut impl Sink) -> Result<()> {
        self.parse_but(Skip::Nothing, chunk, origin, sink)
    }

    fn settings(&self) -> io::ReadSettings {
        let mut settings = self.options.settings();
        // A pipe needs --format for want of a name, which says nothing about the files added later.
        settings.flags.retain(|(flag, _)| self.has_files || flag != "--format");
        settings.alters_lines =
            self.formats.contains_key(&Format::Lines) && !self.options.wanted.returns;
        let empty_directory = self.empty_directory.clone();
        io::ReadSettings { is_one_file: self.is_one_file, empty_directory, ..settings }
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        let options = &self.options;
        fingerprint.add("--format", options.format.map_or("by name", Format::name));
        fingerprint.add("--id-field", options.wanted.id.as_deref().unwrap_or("the usual"));
        fingerprint.add("--text-field", format_args!("{:?}", options.wanted.text));
        fingerprint.add("the other fields", format_args!("{:?}", options.wanted.others));
        fingerprint.add("--encoding", options.encoding.map_or("UTF-8", |encoding| encoding.name()));
        options.filters.iter().for_each(|filter| fingerprint.add("--where", &filter.query));
        fingerprint.add("--type", format_args!("{:?}", options.types));
        fingerprint.add("--select", format_args!("{:?}", options.wanted.select));
        fingerprint.add("--header", format_args!("{:?}", options.wanted.header));
        fingerprint.add("--on-error", if options.skip_errors { "skip" } else { "fail" });
        self.files.for_each(|entry| {
            if entry.layout.unit != Unit::Special {
                fingerprint.add_path(&entry.path)?;
                // The same file has another id when it is reached from another directory.
                let name = entry.name().escape_ascii();
                fingerprint.add(format_args!("the name of {}", entry.shown()), name);
            }
            if entry.layout.resume > 0 {
                fingerprint
                    .add(format_args!("the new lines of {}", entry.shown()), entry.layout.resume);
            }
            Ok(())
        })
    }
}
