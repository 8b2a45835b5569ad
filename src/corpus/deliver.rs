//! The last step for every format: handing a record to the mapper, or accounting for why not.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;

use memchr::memmem;

use super::document::{Documents, LONGEST_ID, too_long};
use super::open::Corpus;
use crate::io::format::{Format, Parser};
use crate::io::{At, Entry, Record, Sink, Whole};
use crate::{Error, Result};

/// Finding the line of an offset means reading all before it. An error can afford that; a warning,
/// which each task locates anew, can up to here.
const LINES_COUNTED: u64 = 16 << 20;

const NOT_UTF8: &str = "records with bytes that are not UTF-8; \
                        if the files have another encoding, give it with --encoding";
const UNDECODED: &str = "records with bytes that their encoding does not have; check --encoding";

/// Delivers the records of one file.
pub(super) struct Delivery<'a, S> {
    /// `None` for a format that leaves no choice of an id and a text.
    documents: Option<Documents>,
    to: Destination<'a, S>,
}

struct Destination<'a, S> {
    corpus: &'a Corpus,
    entry: &'a Entry,
    format: Format,
    file: Cow<'a, str>,
    sink: &'a mut S,
    /// The id of the next record.
    id: Vec<u8>,
    id_is_made_up: bool,
}

impl<'a, S: Sink> Delivery<'a, S> {
    pub fn new(corpus: &'a Corpus, entry: &'a Entry, parser: &dyn Parser, sink: &'a mut S) -> Self {
        let (format, file) = (Format::of_entry(entry), String::from_utf8_lossy(entry.name()));
        let documents =
            format.spec().has_fields.then(|| Documents::new(&corpus.options.wanted, parser));
        let id = Vec::new();
        Self {
            documents,
            to: Destination { corpus, entry, format, file, sink, id, id_is_made_up: false },
        }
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
        let to = &mut self.to;
        let wanted = &to.corpus.options.wanted;
        let plain = parser.document(raw);
        let (None, Some(documents)) = (plain, &mut self.documents) else {
            let (id, text) = plain.unwrap_or_default();
            if let Some(id) = id.filter(|id| id.len() > LONGEST_ID && wanted.needs_id) {
                return to.malformed(at, too_long(id.len()));
            }
            id.filter(|_| wanted.needs_id).unwrap_or_default().clone_into(&mut to.id);
            return match to.identify(id.is_some(), Some(number)) {
                Ok(()) => to.map(Some((raw, parser)), text, at, false, false),
                Err(why) => to.malformed(at, why),
            };
        };
        documents.repaired = false;
        let found = documents.id(parser, raw, &mut to.id).and_then(|has_id| {
            let in_place = documents.choose(parser, raw)?;
            to.identify(has_id, to.entry.layout.numbered.then_some(number))?;
            let has_text = documents.has_text();
            Ok(in_place && has_text && to.format.spec().joins_in_place && !wanted.keeps_records())
        });
        if let (Ok(_), Some(name)) = (&found, &documents.lacking) {
            to.warn(at, &format!("records without the field {name:?}"));
        }
        match found {
            Ok(true) => {
                let text = documents.text_in_place(raw);
                to.map(None, text, at, documents.repaired, false)
            }
            Ok(false) => match documents.text(parser, raw) {
                Ok((text, repaired)) => to.map(Some((raw, parser)), text, at, repaired, false),
                Err(why) => to.malformed(at, why),
            },
            Err(why) => to.malformed(at, why),
        }
    }

    /// Maps a piece of a long text, which `continues` unless it is the last.
    pub fn piece(&mut self, text: &[u8], at: At, continues: bool) -> Result<()> {
        self.to.entry.name().clone_into(&mut self.to.id);
        let identified = self.to.identify(matches!(at, At::File), Some(at.offset()));
        identified.map_err(|why| self.error(at, why))?;
        self.to.map(None, text, at, false, continues)
    }

    /// Refuses the record that `text` starts with for its size, or counts it as skipped.
    pub fn refuse(&mut self, text: impl Read, at: At) -> Result<()> {
        let Destination { corpus, entry, .. } = self.to;
        let line = match at {
            _ if corpus.options.skip_errors => return self.oversized(at),
            At::Offset(offset, line) => line.or_else(|| entry.line_at(&corpus.files.disk, offset)),
            _ => None,
        };
        Err(corpus.files.refuse(text, entry, line))
    }

    pub fn error(&self, at: At, why: impl Display) -> Error {
        self.to.error(at, why)
    }

    /// Fails, or counts the record as skipped.
    pub fn malformed(&mut self, at: At, why: impl Display) -> Result<()> {
        self.to.malformed(at, why)
    }

    /// Counts a record that its source left out.
    pub fn oversized(&mut self, at: At) -> Result<()> {
        self.warn(at, "oversized records skipped; a record may be an eighth of --mem");
        self.to.sink.tally().count("skipped_records", 1);
        self.to.sink.oversized(self.to.entry.as_input_file())
    }

    /// Counts a file of a directory that is left out.
    pub fn skip_file(&mut self, what: &str) {
        self.warn(At::File, what);
        self.to.sink.tally().count("skipped_files", 1);
    }

    pub fn warn(&mut self, at: At, what: &str) {
        self.to.warn(at, what);
    }
}

impl<S: Sink> Destination<'_, S> {
    /// Checks the id that has been found, or makes one up with `number` if there is none.
    #[inline]
    fn identify(&mut self, has_id: bool, number: Option<u64>) -> Result<(), String> {
        self.id_is_made_up = !has_id || self.format.is_whole_file();
        match (has_id, number) {
            _ if !self.corpus.options.wanted.needs_id => self.id.clear(),
            (true, _) if self.id.is_empty() => return Err("the id is empty".into()),
            (true, _) if self.id.len() > LONGEST_ID => return Err(too_long(self.id.len())),
            (true, _) => {}
            (false, Some(number)) if let Some(first) = self.corpus.options.first_number => {
                let number = u128::from(first) + u128::from(number);
                itoa::Buffer::new().format(number).as_bytes().clone_into(&mut self.id);
                self.id_is_made_up = false;
            }
            (false, Some(number)) => {
                self.entry.name().clone_into(&mut self.id);
                self.id.push(b'#');
                self.id.extend(itoa::Buffer::new().format(number).as_bytes());
            }
            (false, None) => {
                return Err("the object has no id, though the file's first has one".into());
            }
        }
        Ok(())
    }

    /// `repaired` says that some bytes of the text have been replaced.
    #[inline]
    fn map(
        &mut self,
        parsed: Option<(&[u8], &dyn Parser)>,
        text: &[u8],
        at: At,
        repaired: bool,
        continues: bool,
    ) -> Result<()> {
        let Self { corpus, entry, format, id_is_made_up, .. } = *self;
        // Of a record that lacks its text, a job may want to say what it has instead.
        let lacks_text = text.is_empty() && corpus.options.wanted.needs_text;
        let parsed = parsed.filter(|_| corpus.options.wanted.keeps_records() || lacks_text);
        // A mapper that takes its text from fields should hear of stray bytes in those.
        let has_own_text = !corpus.options.wanted.needs_text && entry.framing().is_some();
        let checked = parsed.filter(|_| has_own_text).map_or(text, |(raw, _)| raw);
        // Decoding JSON replaces stray bytes, and says so.
        let is_checked = format == Format::Json && !has_own_text;
        let is_utf8 = |bytes| simdutf8::basic::from_utf8(bytes).is_ok();
        if !entry.encoding.is_empty() && memmem::find(checked, "\u{fffd}".as_bytes()).is_some() {
            self.warn(at, UNDECODED);
        } else if repaired
            || !(is_checked || is_utf8(checked))
            || !(self.id.is_ascii() || is_utf8(&self.id))
        {
            self.warn(at, NOT_UTF8);
        }
        let place = Some((&corpus.files.disk, entry, at));
        let whole = Whole { format, parsed, place, id_is_made_up, continues };
        let record = Record::new(&self.file, at.offset(), text).with_id(&self.id);
        let record = Record { whole: Some(&whole), ..record };
        let check = corpus.options.check.as_ref().filter(|_| corpus.options.skip_errors);
        match check.map_or(Ok(()), |check| check.0(&record)) {
            Ok(()) => self.sink.record(record),
            Err(why) => self.malformed(at, why),
        }
    }

    fn error(&self, at: At, why: impl Display) -> Error {
        Error::input(at.locate(&self.corpus.files.disk, self.entry, u64::MAX), why)
    }

    #[cold]
    fn malformed(&mut self, at: At, why: impl Display) -> Result<()> {
        let Self { corpus, entry, .. } = *self;
        if !corpus.options.skip_errors {
            return Err(self.error(at, why).hint("--on-error skip leaves such records out"));
        }
        let place = || format!("{} ({why})", at.locate(&corpus.files.disk, entry, LINES_COUNTED));
        self.sink.tally().warn("malformed records skipped", 1, place);
        self.sink.tally().count("skipped_records", 1);
        Ok(())
    }

    #[cold]
    fn warn(&mut self, at: At, what: &str) {
        let Self { corpus, entry, .. } = *self;
        self.sink.tally().warn(what, 1, || at.locate(&corpus.files.disk, entry, LINES_COUNTED));
    }
}
