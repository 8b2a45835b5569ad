//! The terms of a record that are not analyzed: its keywords and its numbers.

use crate::codec::varint;
use crate::corpus::{Field, Format, Value};
use crate::index::{FieldKind, MAX_ID_BYTES, number_key};
use crate::mapreduce::{Emitter, Record};
use crate::value::is_marker;
use crate::{Error, Result};

/// Hands out the terms of a keyword or number field, and says whether the record has the field.
pub(super) fn for_each_term(
    record: &Record,
    field: &Field,
    kind: FieldKind,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<bool> {
    // Spaces around a cell are a table's layout, as they are around an id.
    let is_table = matches!(record.format(), Some(Format::Csv | Format::Tsv));
    record.for_each_text(field, |text| {
        let text = if is_table { text.trim_ascii() } else { text };
        term(text, field, kind, &mut [0; _])
            .map_err(|why| record.error(why))?
            .map_or(Ok(()), &mut each)
    })
}

/// Says why a record's field cannot be of this kind. Unlike an error, it costs no search for the line.
pub(super) fn check(record: &Record, field: &Field, kind: FieldKind) -> Result<(), String> {
    let checked = record.for_each_value(field, |value| match value {
        Value::Object(_) => {
            Err(Error::invalid(format_args!("the field {:?} is an object", field.name())))
        }
        _ => Ok(()),
    });
    let checked = checked.and_then(|_| match kind {
        FieldKind::Text => Ok(true),
        _ => record.for_each_text(field, |text| {
            term(text, field, kind, &mut [0; _]).map(drop).map_err(Error::invalid)
        }),
    });
    checked.map(drop).map_err(|error| error.to_string())
}

/// The term of one value. An empty value has none, as an empty cell of a table is no value.
#[inline]
fn term<'a>(
    text: &'a [u8],
    field: &Field,
    kind: FieldKind,
    key: &'a mut [u8; 10],
) -> Result<Option<&'a [u8]>, String> {
    let (name, length) = (field.name(), text.len());
    match kind {
        FieldKind::Number if is_marker(text) => Ok(None),
        FieldKind::Number => {
            let start = || String::from_utf8_lossy(&text[..length.min(40)]);
            *key = number_key(text).ok_or_else(|| {
                format!("the field {name:?} must be a number, and is {:?}; see --type", start())
            })?;
            Ok(Some(key))
        }
        _ if length > MAX_ID_BYTES => {
            Err(format!("the keyword {name:?} has {length} bytes, and the limit is {MAX_ID_BYTES}"))
        }
        _ => Ok((length > 0).then_some(text)),
    }
}

/// Says that `count` documents, from this task's `first` on, have the term that is in `key`.
#[inline]
pub(super) fn emit_documents(key: &[u8], first: u32, count: u32, out: &mut Emitter) -> Result<()> {
    let mut value = [0; 3 * varint::MAX_LEN];
    let numbers = [out.task(), first.into(), count.into()];
    let end = numbers.into_iter().fold(0, |at, number| varint::put(&mut value, at, number));
    out.emit(key, &value[..end])
}
