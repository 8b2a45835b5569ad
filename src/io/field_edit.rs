//! Changing one value of a record, in each of the output's fields that holds it.
//!
//! A field has many names: `text`, `Text` and `2` may be one column, and `m` holds `m.t`. So fields
//! are matched by their [paths](super::format::Parser::path_to).

use std::io::{self, Write};

use super::field::Field;
use super::record::Record;
use super::whole::Whole;
use crate::value::json::syntax::Members;
use crate::value::{Value, write_string};
use crate::{Error, Result};

/// A field of one record that gets a new value.
pub(crate) struct FieldEdit<'r, 'a> {
    record: &'r Record<'a>,
    field: &'a Field,
    path: Vec<usize>,
}

impl<'r, 'a> FieldEdit<'r, 'a> {
    /// `None` if `field` is not one value of the record.
    pub fn new(record: &'r Record<'a>, field: &'a Field) -> Result<Option<Self>> {
        let (raw, parser) = Whole::parsed(record.whole)?;
        Ok(parser.path_to(raw, field)?.map(|path| Self { record, field, path }))
    }

    /// The field that [`Record::with_field`] has replaced, and its new value.
    pub fn of(record: &'r Record<'a>) -> Result<Option<(Self, &'a Value<'a>)>> {
        let Some((field, new)) = record.edit().filter(|(it, _)| !record.rules().adds(it)) else {
            return Ok(None);
        };
        let edit = Self::new(record, field)?.ok_or_else(|| not_one_value(record, field))?;
        Ok(Some((edit, new)))
    }

    pub fn field(&self) -> &'a Field {
        self.field
    }

    /// Whether the output's field at `member` is the edited one, holds it or is a part of it.
    pub fn touches(&self, member: &[usize]) -> bool {
        self.path.starts_with(member) || member.starts_with(&self.path)
    }

    /// What becomes of `value`, which lies at a `member` that the edit [touches](Self::touches).
    pub fn apply(
        &self,
        member: &[usize],
        value: Value<'a>,
        change: impl for<'v> FnOnce(Value<'v>) -> Result<Value<'v>>,
    ) -> Result<Value<'a>> {
        match self.path.strip_prefix(member) {
            Some([]) => change(value),
            _ => self.inside(member, &value, |old, raw, out| {
                Ok(write_exactly(&change(Value::of_json(old))?, raw, out)?)
            }),
        }
    }

    /// The same where the edited field becomes `new`, whatever it was.
    pub fn replace(
        &self,
        member: &[usize],
        value: &Value<'_>,
        new: &'a Value<'a>,
    ) -> Result<Value<'a>> {
        match self.path == member {
            true => Ok(new.clone()),
            false => self.inside(member, value, |_, raw, out| Ok(write_exactly(new, raw, out)?)),
        }
    }

    /// The `object` at `member`, with what `write` makes of the edited field's JSON.
    fn inside(
        &self,
        member: &[usize],
        object: &Value<'_>,
        write: impl FnOnce(&[u8], &[u8], &mut Vec<u8>) -> Result<()>,
    ) -> Result<Value<'static>> {
        let refusal = || {
            let name = self.field.name();
            let why = format_args!("{name:?} is changed, and a selected field overlaps it");
            self.record.error(why).hint(format_args!("give --select {name}"))
        };
        let (Some(steps), Value::Object(json)) = (self.path.strip_prefix(member), object) else {
            return Err(refusal());
        };
        let place = steps.iter().try_fold(0..json.len(), |outer, &step| {
            let (_, inner) = Members::new(&json[outer.clone()]).nth(step)?;
            Some(outer.start + inner.start..outer.start + inner.end)
        });
        let (place, mut edited) = (place.ok_or_else(refusal)?, Vec::with_capacity(json.len()));
        edited.extend_from_slice(&json[..place.start]);
        write(&json[place.clone()], self.record.raw(), &mut edited)?;
        edited.extend_from_slice(&json[place.end..]);
        Ok(Value::Object(edited.into()))
    }
}

pub(super) fn not_one_value(record: &Record<'_>, field: &Field) -> Error {
    record.error(format_args!("{:?} is not one value, so it cannot be changed", field.name()))
}

/// Writes a `value` that was made from the JSON record `raw`. Stray bytes in a text go back as they
/// came: as bytes if the record has such, and else as the halves of surrogate pairs that they were.
pub(crate) fn write_exactly(value: &Value<'_>, raw: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let Value::Text(text) = value else { return value.write_json(out) };
    if is_utf8(text) {
        return write_string(text, out);
    }
    let (mut rest, has_stray_bytes) = (&text[..], !is_utf8(raw));
    out.write_all(b"\"")?;
    while let Some(chunk) = rest.utf8_chunks().next() {
        let quoted = serde_json::to_vec(chunk.valid())?;
        out.write_all(&quoted[1..quoted.len() - 1])?;
        rest = &rest[chunk.valid().len()..];
        rest = match *rest {
            [0xED, high @ 0xA0..=0xBF, low @ 0x80..=0xBF, ref rest @ ..] => {
                let unit = 0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F);
                write!(out, "\\u{unit:04x}").map(|()| rest)?
            }
            [byte, ref rest @ ..] if has_stray_bytes => out.write_all(&[byte]).map(|()| rest)?,
            [byte, ref rest @ ..] => write!(out, "\\udc{byte:02x}").map(|()| rest)?,
            [] => rest,
        };
    }
    out.write_all(b"\"")
}

#[inline]
pub(crate) fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}
