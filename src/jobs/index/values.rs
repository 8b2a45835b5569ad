//! The terms of a record that are not analyzed: its keywords, numbers and dates.

use crate::codec::varint;
use crate::corpus::{Field, Format, Value};
use crate::index::{FieldKind, MAX_ID_BYTES, date_key, number_key};
use crate::mapreduce::{Emitter, Record};
use crate::value::{is_marker, shown};
use crate::{Error, Result};

/// Hands out the terms of a keyword, number or date field, and says whether the record has the field.
pub(super) fn for_each_term(
    record: &Record,
    field: &Field,
    kind: FieldKind,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<bool> {
    // Spaces around a cell are a table's layout, as they are around an id.
    let is_table = matches!(record.format(), Some(Format::Csv | Format::Tsv));
    record.for_each_value(field, |value| {
        with_term(&value, field, kind, is_table, &mut each).map_err(|why| record.error(why))?
    })
}

/// Says why a record's field cannot be of this kind. Unlike an error, it costs no search for the line.
pub(super) fn check(record: &Record, field: &Field, kind: FieldKind) -> Result<(), String> {
    let checked = record.for_each_value(field, |value| {
        with_term(&value, field, kind, false, |_| Ok(())).map_err(Error::invalid)?
    });
    checked.map(drop).map_err(|error| error.to_string())
}

/// Calls `then` with the term of one value, or says why the value is not of this kind. An empty
/// value has no term, as an empty cell of a table is no value.
#[inline]
fn with_term(
    value: &Value,
    field: &Field,
    kind: FieldKind,
    trims: bool,
    then: impl FnOnce(&[u8]) -> Result<()>,
) -> Result<Result<()>, String> {
    let name = field.name();
    match (value, kind) {
        (Value::Object(_), _) => return Err(format!("the field {name:?} is an object")),
        (_, FieldKind::Text) => return Ok(Ok(())),
        (_, FieldKind::Date) if let Some(nanos) = value.as_instant() => {
            return Ok(then(&date_key(nanos)));
        }
        _ => {}
    }
    let text = value.text();
    let text = if trims { text.trim_ascii() } else { &text };
    let unfit =
        |what| format!("the field {name:?} must be {what}, and is {}; see --type", shown(text));
    Ok(match kind {
        FieldKind::Number | FieldKind::Date if is_marker(text) => Ok(()),
        FieldKind::Number => then(&number_key(text).ok_or_else(|| unfit("a number"))?),
        FieldKind::Date => {
            then(&kind.term(text.trim_ascii()).ok_or_else(|| unfit("a time in ISO 8601"))?)
        }
        _ if text.is_empty() => Ok(()),
        _ if text.len() > MAX_ID_BYTES => {
            let bytes = text.len();
            return Err(format!(
                "the keyword {name:?} has {bytes} bytes, and the limit is {MAX_ID_BYTES}"
            ));
        }
        _ => then(text),
    })
}

/// Says that `count` documents, from this task's `first` on, have the term that is in `key`.
#[inline]
pub(super) fn emit_documents(key: &[u8], first: u32, count: u32, out: &mut Emitter) -> Result<()> {
    let mut value = [0; 3 * varint::MAX_LEN];
    let numbers = [out.task(), first.into(), count.into()];
    let end = numbers.into_iter().fold(0, |at, number| varint::put(&mut value, at, number));
    out.emit(key, &value[..end])
}
