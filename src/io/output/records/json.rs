//! Records as JSON objects, each on one line.

use std::io::{self, Write};

use crate::Result;
use crate::io::field_edit::{FieldEdit, is_utf8, write_exactly};
use crate::io::format::{Format, ObjectWriter};
use crate::io::record::Record;
use crate::io::whole::Whole;
use crate::value::json::syntax;
use crate::value::{Value, write_string};

#[derive(Clone, Copy, Debug)]
pub(crate) struct JsonRules {
    /// Whether some records are not such objects already.
    pub converts: bool,
    /// Whether all are JSON, so that converting them at most joins their lines.
    pub is_from_json: bool,
    pub selects: bool,
    /// Whether a stray byte in another format's text becomes U+FFFD, and is not an error.
    pub repairs: bool,
}

impl JsonRules {
    pub(super) fn write(self, record: &Record<'_>, out: &mut dyn Write) -> Result<()> {
        match record.format() {
            Some(Format::Json) if self.selects => write_selected(record, out),
            Some(Format::Json) => write_spliced(record, out),
            Some(Format::Parquet) if record.is_as_given() => record.write_json(out),
            _ => {
                let mut object = ObjectWriter::new(out)?;
                record.for_each_field(|name, value| {
                    if !self.repairs && matches!(&value, Value::Text(text) if !is_utf8(text)) {
                        return Err(record.error(
                            "it has bytes that are not UTF-8, which JSON cannot hold; name their \
                             --encoding, or give --encoding utf-8 to replace them",
                        ));
                    }
                    Ok(value.write_json(object.member(name)?)?)
                })?;
                object.finish()
            }
        }
    }
}

/// Writes a JSON record with its own bytes, but for its line breaks and any edit.
fn write_spliced(record: &Record<'_>, out: &mut dyn Write) -> Result<()> {
    let raw = record.raw();
    let is_one_line = memchr::memchr(b'\n', raw).is_none();
    let copy = |json, out: &mut dyn Write| {
        if is_one_line { out.write_all(json) } else { write_lines(json, out) }
    };
    if let Some(splice) = record.splice()? {
        copy(splice.before, out)?;
        write_exactly(splice.new, raw, out)?;
        copy(splice.after, out)?;
    } else if let Some((field, value)) = record.edit() {
        let (members, end) = raw.split_at(raw.trim_ascii_end().len() - 1);
        copy(members, out)?;
        out.write_all(if members.trim_ascii() == b"{" { b"" } else { b"," })?;
        write_string(field.name().as_bytes(), out)?;
        out.write_all(b":")?;
        value.write_json(out)?;
        copy(end, out)?;
    } else {
        copy(raw, out)?;
    }
    Ok(())
}

/// Writes the selected fields of a JSON record, each value with its own bytes.
fn write_selected(record: &Record<'_>, out: &mut dyn Write) -> Result<()> {
    let ((raw, parser), mut object) = (Whole::parsed(record.whole)?, ObjectWriter::new(out)?);
    let edit = FieldEdit::of(record)?;
    for field in &record.rules().select {
        let mut place = None;
        let through_list = parser.written(raw, field, &mut |written| {
            place = written.place_in(raw);
            Ok(())
        })?;
        let name = field.name().as_bytes();
        let path = if edit.is_some() { parser.path_to(raw, field)? } else { None };
        match (edit.as_ref().zip(path).filter(|((edit, _), path)| edit.touches(path)), place) {
            (Some(((edit, new), path)), _) => {
                match edit.replace(&path, &parser.get(raw, field)?, new)? {
                    Value::Object(json) => write_lines(&json, object.member(name)?)?,
                    new => write_exactly(&new, raw, object.member(name)?)?,
                }
            }
            _ if through_list => parser.get(raw, field)?.write_json(object.member(name)?)?,
            (None, Some(place)) => write_lines(&raw[place], object.member(name)?)?,
            (None, None) => {}
        }
    }
    if let Some((field, value)) = record.edit().filter(|(field, _)| record.rules().adds(field)) {
        value.write_json(object.member(field.name().as_bytes())?)?;
    }
    object.finish()
}

fn write_lines(json: &[u8], out: &mut dyn Write) -> io::Result<()> {
    syntax::lines(json).try_for_each(|line| out.write_all(line))
}
