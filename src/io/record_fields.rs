//! A record's fields, its bytes and its file.

use std::fmt::Display;
use std::io::Write;

use super::entry::InputFile;
use super::field::Field;
use super::field_edit::{FieldEdit, not_one_value};
use super::field_rules::{FieldRules, NO_RULES};
use super::format::{Escaping, Format, Objects};
use super::record::Record;
use super::whole::{TextSource, Whole};
use crate::value::Value;
use crate::value::note::Noted;
use crate::{Error, Result};

/// A record's bytes around those of a field that gets a `new` value.
pub(crate) struct Splice<'a> {
    pub before: &'a [u8],
    pub old: &'a [u8],
    pub after: &'a [u8],
    pub new: &'a Value<'a>,
}

/// Fields are there for the records of a [`Corpus`](crate::corpus::Corpus) that was opened with
/// [`field`](crate::corpus::Options::field) or
/// [`whole_records`](crate::corpus::Options::whole_records). Text with escapes or quotes in it is
/// copied, so a job that asks for such text of any length should say so with
/// [`Job::record_copies`](crate::mapreduce::Job::record_copies).
impl<'a> Record<'a> {
    /// The value of `field`. A table's cell is text, unless its column has been given a
    /// [type](crate::corpus::Options::field_type) or is [compared](crate::corpus::Options::compared_field).
    #[inline]
    pub fn get(&self, field: &Field) -> Result<Value<'a>> {
        let (raw, parser) = Whole::parsed(self.whole)?;
        self.typed(field, parser.get(raw, field)?)
    }

    /// Calls `visit` with what [`get`](Self::get) gives, which is quicker for Parquet.
    #[inline]
    pub(crate) fn lend(
        &self,
        field: &Field,
        mut visit: impl FnMut(&Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let (raw, parser) = Whole::parsed(self.whole)?;
        match self.has_cells() || !self.rules().given.is_empty() {
            true => visit(&self.get(field)?),
            false => parser.lend(raw, field, &mut visit),
        }
    }

    /// Calls `visit` with the value of `field`, or with each if it is a list, and says whether the
    /// record has the field.
    #[inline]
    pub fn for_each_value(
        &self,
        field: &Field,
        mut visit: impl FnMut(Value<'_>) -> Result<()>,
    ) -> Result<bool> {
        let ((raw, parser), mut found) = (Whole::parsed(self.whole)?, false);
        let through_list = parser.find(raw, field, &mut |value| {
            found = true;
            value.for_each(|value| visit(self.typed(field, value)?))
        })?;
        Ok(found || through_list)
    }

    /// The same with the [text](Value::text) of each value that is not null. An object is an error.
    pub fn for_each_text(
        &self,
        field: &Field,
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<bool> {
        self.for_each_value(field, |value| match value {
            Value::Object(_) => Err(self.error(field.holds_objects())),
            Value::Text(text) => visit(&text),
            value if value.is_nothing() => Ok(()),
            value => visit(&value.text()),
        })
    }

    /// The text of `field` as `--text-field` takes it, with a line for each item of a list, or
    /// `None` if there is no such field. It is put together in `spare` unless it can be borrowed.
    pub fn text_of<'s>(&self, field: &Field, spare: &'s mut Vec<u8>) -> Result<Option<&'s [u8]>>
    where
        'a: 's,
    {
        let (raw, parser) = Whole::parsed(self.whole)?;
        parser.text(raw, field, spare).map_err(|why| self.error(why))
    }

    /// Whether `field` is a list, or lies inside one. No text is decoded to tell.
    pub(crate) fn is_list(&self, field: &Field) -> Result<bool> {
        let ((raw, parser), mut is_list) = (Whole::parsed(self.whole)?, false);
        let through_list = parser.written(raw, field, &mut |value| {
            is_list = value.escaping == Escaping::Json && value.bytes.starts_with(b"[");
            Ok(())
        })?;
        Ok(is_list || through_list)
    }

    /// Calls `visit` with the name and the value of each field that an output gets: the top-level
    /// or the [selected](crate::corpus::Options::select) ones, after any [edit](Self::with_field).
    pub fn for_each_field(
        &self,
        mut visit: impl FnMut(&[u8], Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let (rules, is_cell) = (self.rules(), self.has_cells());
        let typed = rules.given.iter().filter_map(|(it, _)| FieldEdit::new(self, it).transpose());
        let typed: Vec<_> = typed.collect::<Result<_>>()?;
        self.for_each_member(!typed.is_empty(), |path, name, mut value| {
            let mut is_typed = false;
            for edit in &typed {
                if let Some(path) = path.filter(|path| edit.touches(path)) {
                    value = edit.apply(path, value, |it| self.typed(edit.field(), it))?;
                    is_typed = true;
                }
            }
            if !is_typed {
                value = rules.read_member(name, value, is_cell).map_err(|why| self.error(why))?;
            }
            visit(name, value)
        })
    }

    /// The same with text left as it is written.
    pub(crate) fn for_each_untyped(
        &self,
        mut visit: impl FnMut(&[u8], Value<'a>) -> Result<()>,
    ) -> Result<()> {
        self.for_each_member(false, |_, name, value| visit(name, value))
    }

    /// The same with each field's path first, if it has one and the caller `needs_paths`.
    fn for_each_member(
        &self,
        needs_paths: bool,
        mut visit: impl FnMut(Option<&[usize]>, &[u8], Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let (raw, parser) = Whole::parsed(self.whole)?;
        let (rules, edit) = (self.rules(), FieldEdit::of(self)?);
        let mut offer = |path: Option<&[usize]>, name: &[u8], value: Value<'a>| match edit
            .as_ref()
            .zip(path)
            .filter(|((edit, _), path)| edit.touches(path))
        {
            Some(((edit, new), at)) => {
                let edited = edit.replace(at, &value, new)?;
                drop(value);
                visit(path, name, edited)
            }
            None => visit(path, name, value),
        };
        if rules.select.is_empty() {
            let mut count = 0;
            parser.members(raw, &mut |name, value| {
                count += 1;
                offer(Some(&[count - 1]), name, value)
            })?;
        }
        for field in &rules.select {
            let path =
                if needs_paths || edit.is_some() { parser.path_to(raw, field)? } else { None };
            match parser.get(raw, field)? {
                Value::Missing => {}
                value => offer(path.as_deref(), field.name().as_bytes(), value)?,
            }
        }
        let added = self.edit().filter(|(field, _)| rules.adds(field));
        added.map_or(Ok(()), |(field, value)| visit(None, field.name().as_bytes(), value.clone()))
    }

    /// Calls `then` with the same record, but for `value` in `field` once it is written out. The
    /// record must have that field, unless it is the one that the job [adds](crate::corpus::Options::added_field).
    #[inline]
    pub fn with_field<T>(
        &self,
        field: &Field,
        value: &Value<'_>,
        then: impl FnOnce(&Record<'_>) -> T,
    ) -> T {
        let whole = self.whole.map(|whole| Whole { edit: Some((field, value)), ..*whole });
        then(&Record { whole: whole.as_ref(), ..*self })
    }

    /// What [`with_field`](Self::with_field) has changed.
    #[inline]
    pub(crate) fn edit(&self) -> Option<(&'a Field, &'a Value<'a>)> {
        self.whole?.edit
    }

    /// Where the edit lies in the record's bytes, if it replaces a field.
    pub(crate) fn splice(&self) -> Result<Option<Splice<'a>>> {
        let Some((field, new)) = self.edit().filter(|(field, _)| !self.rules().adds(field)) else {
            return Ok(None);
        };
        let ((raw, parser), mut place) = (Whole::parsed(self.whole)?, None);
        let through_list = parser.written(raw, field, &mut |old| {
            place = old.place_in(raw);
            Ok(())
        })?;
        let place = place.filter(|_| !through_list).ok_or_else(|| not_one_value(self, field))?;
        Ok(Some(Splice {
            before: &raw[..place.start],
            after: &raw[place.end..],
            old: &raw[place],
            new,
        }))
    }

    /// Whether an output gets all the record's fields, with the values that its file has.
    #[inline]
    pub(crate) fn is_as_given(&self) -> bool {
        self.edit().is_none() && self.rules().select.is_empty() && self.rules().given.is_empty()
    }

    #[inline]
    pub(crate) fn rules(&self) -> &'a FieldRules {
        self.whole.map_or(&NO_RULES, |whole| whole.rules)
    }

    /// Whether the record has `field`, if only as null.
    pub(crate) fn has(&self, field: &Field) -> Result<bool> {
        let ((raw, parser), mut found) = (Whole::parsed(self.whole)?, false);
        let through_list = parser.written(raw, field, &mut |_| {
            found = true;
            Ok(())
        })?;
        Ok(found || through_list)
    }

    /// The field that `data` is the text of, unless that is empty, a list, or joined from several.
    #[inline]
    pub fn text_field(&self) -> Option<&'a Field> {
        if let TextSource::Field(field) = self.whole?.text_source { Some(field) } else { None }
    }

    /// Whether the record has a field for its text, which only
    /// [`optional_text`](crate::corpus::Options::optional_text) lets it lack.
    #[inline]
    pub fn has_text_field(&self) -> bool {
        self.whole.is_none_or(|whole| !matches!(whole.text_source, TextSource::Absent))
    }

    #[inline]
    fn typed<'v>(&self, field: &Field, value: Value<'v>) -> Result<Value<'v>> {
        let rules = self.rules();
        rules.read(field, value, self.has_cells()).map_err(|why| self.error(why))
    }

    /// Whether any record of this one's file could have `field`.
    pub(crate) fn may_have(&self, field: &Field) -> bool {
        Whole::parsed(self.whole).is_ok_and(|(_, parser)| parser.may_have(field))
    }

    /// Whether the fields are a table's cells.
    #[inline]
    pub(crate) fn has_cells(&self) -> bool {
        self.format().is_some_and(Format::is_table)
    }

    /// The names of the record's first fields, for a message.
    pub fn field_names(&self) -> Vec<String> {
        Whole::parsed(self.whole).map(|(raw, parser)| parser.names(raw)).unwrap_or_default()
    }

    /// Writes all the fields as a JSON object on one line, with no line ending.
    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        let (raw, parser) = Whole::parsed(self.whole)?;
        parser.write_json(raw, out)
    }

    /// The same, with a [note](crate::value::note) of any types that JSON lacks.
    #[doc(hidden)]
    pub fn write_noted_json(&self, out: &mut dyn Write) -> Result<()> {
        let (raw, parser) = Whole::parsed(self.whole)?;
        parser.write_json(raw, &mut Noted { opening: parser.noted_opening(), out })
    }

    /// The record as its file has it, in UTF-8, less a final LF. Without fields, it is `data`.
    #[inline]
    pub fn raw(&self) -> &'a [u8] {
        self.whole.and_then(|whole| whole.parsed).map_or(self.data, |(raw, _)| raw)
    }

    /// The format of the record's file, if it is a corpus's.
    pub fn format(&self) -> Option<Format> {
        self.whole.map(|whole| whole.format)
    }

    /// Whether the id was made from the file's name, for want of an id field.
    pub fn id_is_made_up(&self) -> bool {
        self.whole.is_some_and(|whole| whole.id_is_made_up)
    }

    /// The record's file, if it is a corpus's.
    pub fn source(&self) -> Option<InputFile<'a>> {
        self.whole?.place.map(|(_, entry, _)| entry.as_input_file())
    }

    /// The number, from 1, of the line that the record is, if its format is `lines` and that is known.
    pub(crate) fn line_number(&self) -> Option<u64> {
        match self.whole.filter(|whole| whole.format == Format::Lines)?.place? {
            (_, _, super::At::Offset(_, line)) => line,
            _ => None,
        }
    }

    /// An error that says where the record is, and `why` it will not do.
    pub fn error(&self, why: impl Display) -> Error {
        match self.whole.and_then(|whole| whole.place) {
            Some((disk, entry, at)) => Error::input(at.locate(disk, entry, u64::MAX), why),
            None => Error::input(format_args!("{}, at {}", self.file, self.offset), why),
        }
    }

    /// Calls `then` with the same record, which has the fields of the object `json`. This is how
    /// an [`Input`](super::Input) of your own gives its records fields.
    pub fn with_json<T>(
        self,
        json: &[u8],
        then: impl FnOnce(Record<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut objects = Objects::default();
        objects.check(json).map_err(|why| self.error(why))?;
        let whole = Whole {
            format: Format::Json,
            parsed: Some((json, &objects)),
            rules: &NO_RULES,
            edit: None,
            text_source: TextSource::Other,
            place: None,
            id_is_made_up: false,
            continues: false,
        };
        then(Record { whole: Some(&whole), ..self })
    }
}
