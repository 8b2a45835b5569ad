//! Finding the fields of a record, without changing its bytes.

use std::io::Write;

use super::written::{Escaping, Written};
use crate::io::field::{Field, LISTED, same_name};
use crate::io::parquet::RowSource;
use crate::value::{List, Value, write_string};
use crate::{Error, Result};

/// What a parser makes of the bytes between two ends of records.
#[derive(Debug, PartialEq)]
pub(crate) enum Parsed {
    Record,
    /// They hold no record, as the tags after the last TREC document do not.
    Nothing,
    RepeatedHeader,
    /// Why they are no record. The next one is not affected.
    Malformed(String),
    /// Why the file is not in this format, so that its other records may be false too.
    Misread(String),
}

pub(crate) type Visit<'v, 'a> = &'v mut dyn FnMut(Value<'a>) -> Result<()>;
pub(crate) type VisitNamed<'v, 'a> = &'v mut dyn FnMut(&[u8], Value<'a>) -> Result<()>;
pub(crate) type VisitWritten<'v> = &'v mut dyn FnMut(Written<'_>) -> Result<()>;

/// Reads the records of one file. All methods but `parse` are given the record that was parsed last.
///
/// A format must have `members`. It replaces the others where it has a quicker way, or nested fields.
pub(crate) trait Parser: Send + Sync {
    /// Checks a record, which has no final LF, and notes where its fields are.
    fn parse(&mut self, _raw: &[u8]) -> Parsed {
        Parsed::Record
    }

    /// Calls `visit` with the name and the value of each top-level field, in order.
    fn members<'a>(&'a self, raw: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()>;

    /// Calls `visit` with the value of `field`, if the record has it. If the path goes through a
    /// list, there is a call for each value that it leads to, and the result is `true`.
    fn find<'a>(&'a self, raw: &'a [u8], field: &Field, visit: Visit<'_, 'a>) -> Result<bool> {
        let mut offer =
            |name: &[u8], value| if same_name(name, field.name()) { visit(value) } else { Ok(()) };
        self.members(raw, &mut offer).map(|()| false)
    }

    /// The same, with each value as it is written.
    fn written(&self, raw: &[u8], field: &Field, visit: VisitWritten<'_>) -> Result<bool> {
        self.find(raw, field, &mut |value| {
            let is_json = matches!(value, Value::List(_) | Value::Object(_));
            let escaping = if is_json { Escaping::Json } else { Escaping::None };
            visit(Written { bytes: &value.text(), escaping })
        })
    }

    /// The value of `field`. All that a path through lists leads to is one list.
    #[inline]
    fn get<'a>(&'a self, raw: &'a [u8], field: &Field) -> Result<Value<'a>> {
        let mut found = Value::Missing;
        let mut keep = |value| {
            found = value;
            Ok(())
        };
        if !self.find(raw, field, &mut keep)? {
            return Ok(found);
        }
        let mut json = vec![b'['];
        self.written(raw, field, &mut |item| {
            json.extend((json.len() > 1).then_some(b','));
            Ok(match item.escaping {
                Escaping::Json => json.write_all(item.bytes),
                _ => write_string(item.bytes, &mut json),
            }?)
        })?;
        json.push(b']');
        Ok(Value::List(List(json.into())))
    }

    /// Calls `visit` with what [`get`](Self::get) gives. A value that is made in its place is
    /// several times cheaper than one that is handed up through calls.
    fn lend(
        &self,
        raw: &[u8],
        field: &Field,
        visit: &mut dyn FnMut(&Value<'_>) -> Result<()>,
    ) -> Result<()> {
        visit(&self.get(raw, field)?)
    }

    /// Where `field` is: its place among the [`members`](Self::members), and then among those of
    /// each object on the way. `None` if the record lacks it, or it lies in a list.
    fn path_to(&self, raw: &[u8], field: &Field) -> Result<Option<Vec<usize>>> {
        let (mut at, mut path) = (0, None);
        self.members(raw, &mut |name, _| {
            if field.is_called(name) {
                path = Some(vec![at]);
            }
            at += 1;
            Ok(())
        })?;
        Ok(path)
    }

    /// A table's row without its ending, or any empty cells beyond its columns.
    fn without_padding<'a>(&self, raw: &'a [u8]) -> &'a [u8] {
        raw
    }

    /// Whether any record of the file could have `field`.
    fn may_have(&self, _: &Field) -> bool {
        true
    }

    /// The names of the record's first fields, for a message.
    fn names(&self, raw: &[u8]) -> Vec<String> {
        let mut names = Vec::new();
        let _ = self.members(raw, &mut |name, _| {
            names.extend((names.len() <= LISTED).then(|| String::from_utf8_lossy(name).into()));
            Ok(())
        });
        names
    }

    /// Writes all the fields as a JSON object on one line. A table's cells are all strings.
    fn write_json(&self, raw: &[u8], out: &mut dyn Write) -> Result<()> {
        let mut object = ObjectWriter::new(out)?;
        self.members(raw, &mut |name, value| {
            let value = if let Value::Null = value { Value::Text(b"".into()) } else { value };
            Ok(value.write_json(object.member(name)?)?)
        })?;
        object.finish()
    }

    /// The start of a record's JSON with a [note](crate::value::note) of its types, if it needs one.
    fn noted_opening(&self) -> Option<&[u8]> {
        None
    }

    /// The id, if there is one, and the text, where there is nothing to choose or decode.
    fn document<'a>(&'a self, _raw: &'a [u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
        None
    }

    /// How its records become the rows of a Parquet output, if they are Parquet's.
    fn parquet_rows(&self) -> Option<&RowSource> {
        None
    }

    /// Whether an empty line is a record, as a null in a table of one column is.
    fn takes_empty_lines(&self) -> bool {
        false
    }

    /// A guess about the file that the user should hear of.
    fn doubt(&self) -> Option<&'static str> {
        None
    }
}

impl dyn Parser + '_ {
    /// Appends the text of `field` to `out`, after a line break if both have any, and says whether
    /// the record has the field.
    pub fn append_text(&self, raw: &[u8], field: &Field, out: &mut Vec<u8>) -> Result<bool> {
        let mut found = false;
        let through_list = self.written(raw, field, &mut |text| {
            found = true;
            text.check(field).map_err(Error::invalid)?;
            if !text.is_empty() {
                // Room for the whole record at once, since a vector that grows holds two copies.
                if out.capacity() - out.len() <= text.bytes.len() {
                    out.reserve_exact(raw.len().max(text.bytes.len()) + 1);
                }
                out.extend((!out.is_empty()).then_some(b'\n'));
                text.append_to(out);
            }
            Ok(())
        })?;
        Ok(through_list || found)
    }

    /// The text of `field`, borrowed if it can be and otherwise put together in `spare`.
    pub fn text<'a>(
        &self,
        raw: &'a [u8],
        field: &Field,
        spare: &'a mut Vec<u8>,
    ) -> Result<Option<&'a [u8]>> {
        let mut place = None;
        let through_list = self.written(raw, field, &mut |text| {
            place = text.verbatim().and_then(|text| text.place_in(raw));
            Ok(())
        })?;
        if let Some(place) = place.filter(|_| !through_list) {
            return Ok(Some(&raw[place]));
        }
        spare.clear();
        Ok(self.append_text(raw, field, spare)?.then_some(spare))
    }
}

/// Writes the braces, names and commas of a JSON object.
pub(crate) struct ObjectWriter<'a> {
    out: &'a mut dyn Write,
    comma: &'static [u8],
}

impl<'a> ObjectWriter<'a> {
    pub fn new(out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(b"{")?;
        Ok(Self { out, comma: b"" })
    }

    /// Starts a member, and returns where its value goes.
    pub fn member(&mut self, name: &[u8]) -> Result<&mut dyn Write> {
        self.out.write_all(std::mem::replace(&mut self.comma, b","))?;
        write_string(name, self.out)?;
        self.out.write_all(b":")?;
        Ok(self.out)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.out.write_all(b"}")?)
    }
}
