//! The last step for every format: handing a record to the mapper, or accounting for why not.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;
use std::sync::LazyLock;

use memchr::memmem;

use super::filter::{FilteredRecord, RecordFilter};
use super::open::Corpus;
use super::view::{View, check_len};
use crate::io::format::{Format, Parser};
use crate::io::{At, Entry, Field, Framing, Record, Sink, TextSource, Whole};
use crate::{Error, ErrorKind, Result};

/// Finding the line of an offset means reading all before it. An error can afford that; a warning,
/// which each task locates anew, can up to here.
const LINES_COUNTED: u64 = 16 << 20;

const NOT_UTF8: &str = "records with bytes that are not UTF-8; \
                        if the files have another encoding, give it with --encoding";
const UNDECODED: &str = "records with bytes that their encoding does not have; check --encoding";

/// The field of the text in the formats that leave no choice of one.
static TEXT: LazyLock<Field> = LazyLock::new(|| Field::new("text"));

/// Delivers the records of one file.
pub(super) struct Delivery<'a, S> {
    corpus: &'a Corpus,
    entry: &'a Entry,
    format: Format,
    file: Cow<'a, str>,
    sink: &'a mut S,
    /// `None` if the job needs no id and no text, or the format leaves no choice of them.
    view: Option<Box<View<'a>>>,
    /// The id of the next record.
    id: Vec<u8>,
    id_is_made_up: bool,
    /// Whether the record is a piece of a long text, and not the last.
    continues: bool,
}

impl<'a, S: Sink> Delivery<'a, S> {
    pub fn new(corpus: &'a Corpus, entry: &'a Entry, parser: &dyn Parser, sink: &'a mut S) -> Self {
        let (format, file) = (Format::of_entry(entry), String::from_utf8_lossy(entry.name()));
        let wanted = &corpus.options.wanted;
        let has_view = format.spec().has_fields && (wanted.needs_id || wanted.needs_text);
        let view = has_view.then(|| Box::new(View::new(wanted, parser)));
        Self {
            corpus,
            entry,
            format,
            file,
            sink,
            view,
            id: Vec::new(),
            id_is_made_up: false,
            continues: false,
        }
    }

    /// With `ids_and_texts`, a record of several fields gets neither.
    pub fn skipping(mut self, ids_and_texts: bool) -> Self {
        self.view.take_if(|_| ids_and_texts);
        self
    }

    /// Maps the record that `parser` has just seen. If it has no id, it is called `name#number`.
    #[inline]
    pub fn record(
        &mut self,
        parser: &dyn Parser,
        raw: &mut [u8],
        at: At,
        number: u64,
    ) -> Result<()> {
        let options = &self.corpus.options;
        if (options.skip_errors || !options.filters.is_empty())
            && !self.admits((raw, parser), at)?
        {
            return Ok(());
        }
        if let Some((id, text)) = parser.document(raw) {
            let source = if self.format == Format::Trec {
                TextSource::Other
            } else {
                TextSource::Field(&TEXT)
            };
            return match self.set_id(id).and_then(|has_id| self.identify(has_id, Some(number))) {
                Ok(()) => self.map(Some((raw, parser)), (text, source), at),
                Err(why) => self.malformed(at, why),
            };
        }
        let Some(mut view) = self.view.take() else {
            return self.map(Some((raw, parser)), (&[], TextSource::Absent), at);
        };
        let outcome = match self.look(&mut view, parser, raw, at, number) {
            Ok(()) if view.can_decode_in_place() && !self.corpus.options.wanted.keeps_records() => {
                self.map(None, (view.text_in_place(raw), TextSource::Other), at)
            }
            Ok(()) => {
                view.text(parser, raw).and_then(|text| self.map(Some((raw, parser)), text, at))
            }
            Err(why) => self.malformed(at, why),
        };
        self.view = Some(view);
        outcome
    }

    /// Maps a Parquet row. Most jobs want only its fields, and then there is nothing to check.
    #[inline(always)]
    pub fn row(&mut self, parser: &dyn Parser, raw: &mut [u8], number: u64) -> Result<()> {
        let options = &self.corpus.options;
        if self.view.is_some() || options.skip_errors || !options.wanted.keeps_records() {
            return self.record(parser, raw, At::Row(number), number);
        } else if !options.filters.is_empty() && !self.admits((raw, parser), At::Row(number))? {
            return Ok(());
        }
        let whole = self.whole(Some((raw, parser)), TextSource::Absent, At::Row(number));
        self.sink.record(Record { whole: Some(&whole), ..Record::new(&self.file, number, &[]) })
    }

    /// Maps a piece of a long text, which `continues` unless it is the last.
    pub fn piece(&mut self, text: &[u8], at: At, continues: bool) -> Result<()> {
        let id = matches!(at, At::File).then(|| self.entry.name());
        let has_id = self.set_id(id)?;
        self.identify(has_id, Some(at.offset()))?;
        self.continues = continues;
        self.map(None, (text, TextSource::Other), at)
    }

    /// Whether the record has the types that the user gave, and matches the filter.
    fn admits(&mut self, (raw, parser): (&[u8], &dyn Parser), at: At) -> Result<bool> {
        let Corpus { options, rules, .. } = self.corpus;
        let fields = FilteredRecord { raw, parser, rules, is_table: self.format.is_table() };
        let passes = |all, filter: &RecordFilter| Ok(all && filter.matches(&fields)?);
        let matches = options.filters.iter().try_fold(true, passes).and_then(|matches| {
            // Unless errors are skipped, a value of the wrong type is one when a mapper asks for it.
            for field in rules.typed_fields().filter(|_| matches && options.skip_errors) {
                rules.for_each(raw, parser, field, fields.is_table, |_| Ok(()))?;
            }
            Ok::<_, Error>(matches)
        });
        match matches {
            Err(why) if why.kind() == ErrorKind::Invalid => self.malformed(at, why).map(|()| false),
            matches => matches,
        }
    }

    /// Finds the record's id, and has `view` choose its text.
    #[inline]
    fn look(
        &mut self,
        view: &mut View,
        parser: &dyn Parser,
        raw: &[u8],
        at: At,
        number: u64,
    ) -> Result<()> {
        let has_id = view.id(parser, raw, &mut self.id)?;
        // Spaces around a cell are a table's layout.
        if self.format.is_table() {
            self.id.truncate(self.id.trim_ascii_end().len());
            self.id.drain(..self.id.len() - self.id.trim_ascii_start().len());
        }
        let lacking = view.choose(parser, raw)?;
        self.identify(has_id, self.entry.layout.numbered.then_some(number))?;
        if let Some(field) = lacking {
            self.warn(at, &format!("records without the field {:?}", field.name()));
        }
        Ok(())
    }

    /// Copies the record's `id` if the job needs it, and says whether there is one.
    #[inline]
    fn set_id(&mut self, id: Option<&[u8]>) -> Result<bool> {
        if let Some(id) = id.filter(|_| self.corpus.options.wanted.needs_id) {
            check_len(id.len())?;
            id.clone_into(&mut self.id);
        }
        Ok(id.is_some())
    }

    /// Checks the id that has been found, or makes one up with `number` if there is none.
    #[inline]
    fn identify(&mut self, has_id: bool, number: Option<u64>) -> Result<()> {
        self.id_is_made_up = !has_id || self.format.is_whole_file();
        match (has_id, number) {
            _ if !self.corpus.options.wanted.needs_id => {}
            (true, _) if self.id.is_empty() => return Err(Error::invalid("the id is empty")),
            (true, _) => check_len(self.id.len())?,
            (false, Some(number)) if let Some(first) = self.corpus.options.first_number => {
                let number = u128::from(first) + u128::from(number);
                // An index keeps track of its highest number only up to this length.
                if number >= 10u128.pow(18) {
                    return Err(Error::invalid(
                        "the next number has more than 18 digits; give each item an id",
                    ));
                }
                itoa::Buffer::new().format(number).as_bytes().clone_into(&mut self.id);
                self.id_is_made_up = false;
            }
            (false, Some(number)) => {
                self.entry.name().clone_into(&mut self.id);
                self.id.push(b'#');
                self.id.extend(itoa::Buffer::new().format(number).as_bytes());
            }
            (false, None) => {
                return Err(Error::invalid(
                    "the object has no id, though the file's first has one",
                ));
            }
        }
        Ok(())
    }

    #[inline]
    fn map(
        &mut self,
        parsed: Option<(&[u8], &dyn Parser)>,
        (text, text_source): (&[u8], TextSource),
        at: At,
    ) -> Result<()> {
        let Self { corpus, entry, .. } = *self;
        let wanted = &corpus.options.wanted;
        // Of a record that lacks its text, a job may want to say what it has instead.
        let parsed =
            parsed.filter(|_| wanted.keeps_records() || (text.is_empty() && wanted.needs_text));
        // A mapper that takes its text from fields should hear of stray bytes in those.
        let has_own_text =
            !wanted.needs_text && entry.framing().is_some_and(|it| it != Framing::Warc);
        let checked = parsed.filter(|_| has_own_text).map_or(text, |(raw, _)| raw);
        let is_utf8 = |bytes: &[u8]| bytes.is_empty() || simdutf8::basic::from_utf8(bytes).is_ok();
        if !entry.encoding.is_empty() && memmem::find(checked, "\u{fffd}".as_bytes()).is_some() {
            // Outside Unicode's own encodings, that character can only stand for bytes that were lost.
            if wanted.whole && !entry.encoding.starts_with("UTF-16") && entry.encoding != "gb18030"
            {
                let why =
                    format_args!("it has bytes that {} lacks; check --encoding", entry.encoding);
                return self.malformed(at, why);
            }
            self.warn(at, UNDECODED);
        } else if !is_utf8(checked) || !(self.id.is_ascii() || is_utf8(&self.id)) {
            self.warn(at, NOT_UTF8);
        }
        let whole = self.whole(parsed, text_source, at);
        let record = Record::new(&self.file, at.offset(), text).with_id(&self.id);
        let record = Record { whole: Some(&whole), ..record };
        let check = corpus.options.check.as_ref().filter(|_| corpus.options.skip_errors);
        match check.map_or(Ok(()), |check| check.0(&record)) {
            Ok(()) => self.sink.record(record),
            Err(why) => self.malformed(at, why),
        }
    }

    #[inline(always)]
    fn whole<'r>(
        &self,
        parsed: Option<(&'r [u8], &'r dyn Parser)>,
        text_source: TextSource<'r>,
        at: At,
    ) -> Whole<'r>
    where
        'a: 'r,
    {
        let Self { corpus, entry, format, id_is_made_up, continues, .. } = *self;
        let (rules, place) = (&corpus.rules, Some((&corpus.files.disk, entry, at)));
        Whole { format, parsed, rules, edit: None, text_source, place, id_is_made_up, continues }
    }

    /// Refuses the record that `text` starts with for its size, or counts it as skipped.
    pub fn refuse(&mut self, text: impl Read, at: At) -> Result<()> {
        let Self { corpus, entry, .. } = *self;
        let line = match at {
            _ if corpus.options.skip_errors => return self.oversized(at),
            At::Offset(offset, line) => line.or_else(|| entry.line_at(&corpus.files.disk, offset)),
            _ => None,
        };
        Err(corpus.files.refuse(text, entry, line))
    }

    pub fn error(&self, at: At, why: impl Display) -> Error {
        Error::input(at.locate(&self.corpus.files.disk, self.entry, u64::MAX), why)
    }

    /// Fails, or counts the record as skipped.
    #[cold]
    pub fn malformed(&mut self, at: At, why: impl Display) -> Result<()> {
        let Self { corpus, entry, .. } = *self;
        if !corpus.options.skip_errors {
            return Err(self.error(at, why).hint("--on-error skip leaves such records out"));
        }
        let place = || format!("{} ({why})", at.locate(&corpus.files.disk, entry, LINES_COUNTED));
        self.sink.tally().warn("malformed records skipped", 1, place);
        self.sink.tally().count("skipped_records", 1);
        Ok(())
    }

    /// Counts a record that its source left out.
    pub fn oversized(&mut self, at: At) -> Result<()> {
        self.warn(at, "oversized records skipped; a record may be an eighth of --mem");
        self.sink.tally().count("skipped_records", 1);
        self.sink.oversized(self.entry.as_input_file())
    }

    /// Counts a file of a directory that is left out.
    pub fn skip_file(&mut self, what: &str) {
        self.warn(At::File, what);
        self.sink.tally().count("skipped_files", 1);
    }

    #[cold]
    pub fn warn(&mut self, at: At, what: &str) {
        let Self { corpus, entry, .. } = *self;
        self.sink.tally().warn(what, 1, || at.locate(&corpus.files.disk, entry, LINES_COUNTED));
    }
}
