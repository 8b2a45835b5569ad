//! Documents as JSON lines, which is how an iterable reaches the command.
//!
//! A record that an index will store starts with a note of the types that JSON loses, if there are any.
//! `extsort_mr::value::note` describes it.

use extsort_mr::value::note;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde_json::{Map, Value as Json};

use crate::batches::{Batches, check_limits};

/// Writes a line for each of `items`: a dict as it is, and a text or an `(id, text)` pair as a
/// record with the fields named. `as_record(item, position)` makes a dict of any other item, or raises.
#[pyfunction]
pub fn json_lines<'py>(
    items: &Bound<'py, PyAny>,
    id_field: &Bound<'py, PyAny>,
    text_field: Option<&Bound<'py, PyAny>>,
    notes_types: bool,
    as_record: &Bound<'py, PyAny>,
    as_json: Bound<'py, PyAny>,
    sink: Bound<'py, PyAny>,
) -> PyResult<()> {
    let (mut batches, writer) = (Batches::new(sink), Writer { as_json, notes_types });
    for item in items.try_iter()? {
        let (item, out) = (item?, &mut batches.bytes);
        let pair = item.cast_exact::<PyTuple>().ok().filter(|tuple| tuple.len() == 2);
        let start = out.len();
        let types = match (text_field, pair) {
            _ if item.is_exact_instance_of::<PyDict>() => writer.value(&item, 0, out)?,
            (Some(name), _) if item.is_instance_of::<PyString>() => {
                writer.object([(name.clone(), item)], 0, out)?
            }
            (Some(name), Some(pair)) if pair.get_item(1)?.is_instance_of::<PyString>() => {
                let (id, text) = (pair.get_item(0)?, pair.get_item(1)?);
                writer.object([(id_field.clone(), id), (name.clone(), text)], 0, out)?
            }
            _ => writer.value(&as_record.call1((item, batches.items))?, 0, out)?,
        };
        if let Some(types) = types {
            out.splice(start..=start, note::opening(&types));
        }
        out.push(b'\n');
        batches.items += 1;
        batches.tick()?;
    }
    batches.flush()
}

struct Writer<'py> {
    /// `as_json` of `_values.py`, for a value that JSON has no form for.
    as_json: Bound<'py, PyAny>,
    notes_types: bool,
}

/// The note for a value, unless JSON has the types of all of it.
type Types = Option<Json>;

impl<'py> Writer<'py> {
    fn value(&self, value: &Bound<'py, PyAny>, depth: usize, out: &mut Vec<u8>) -> PyResult<Types> {
        check_limits(depth, out.len())?;
        if let Ok(text) = value.cast::<PyString>() {
            string(text, out)?;
        } else if value.is_none() {
            out.extend(b"null");
        } else if let Ok(truth) = value.cast::<PyBool>() {
            out.extend(if truth.is_true() { "true" } else { "false" }.bytes());
        } else if value.is_exact_instance_of::<PyInt>() {
            out.extend(value.repr()?.to_str()?.bytes());
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            match number.value() {
                // This is how a data frame says that a value is missing.
                it if it.is_nan() => out.extend(b"null"),
                f64::INFINITY => out.extend(b"Infinity"),
                f64::NEG_INFINITY => out.extend(b"-Infinity"),
                _ => out.extend(value.repr()?.to_str()?.bytes()),
            }
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            // `as_json` may run any code, which could change the dict under its iterator.
            return self.object(Vec::from_iter(dict), depth, out);
        } else if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>()
        {
            return self.list(value, depth, out);
        } else {
            let (simple, kind): (Bound<'py, PyAny>, Bound<'py, PyAny>) =
                self.as_json.call1((value,))?.extract()?;
            let inner = match simple.cast::<PyBytes>() {
                Ok(number) => {
                    out.extend(number.as_bytes());
                    None
                }
                Err(_) => self.value(&simple, depth + 1, out)?,
            };
            let is_noted = self.notes_types && !kind.is_none();
            return Ok(if is_noted { Some(kind.extract::<&str>()?.into()) } else { inner });
        }
        Ok(None)
    }

    fn list(&self, items: &Bound<'py, PyAny>, depth: usize, out: &mut Vec<u8>) -> PyResult<Types> {
        let (mut noted, mut length) = (Vec::new(), 0);
        out.push(b'[');
        for item in items.try_iter()? {
            out.extend((length > 0).then_some(b','));
            noted.extend(self.value(&item?, depth + 1, out)?.map(|types| (length, types)));
            length += 1;
        }
        out.push(b']');
        Ok(match noted.first() {
            None => None,
            Some((_, first))
                if noted.len() == length && noted.iter().all(|(_, it)| it == first) =>
            {
                Some(Json::Array(vec![first.clone()]))
            }
            Some(_) => Some(noted.into_iter().map(|(at, types)| (at.to_string(), types)).collect()),
        })
    }

    fn object(
        &self,
        fields: impl IntoIterator<Item = (Bound<'py, PyAny>, Bound<'py, PyAny>)>,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<Types> {
        let mut noted = Map::new();
        out.push(b'{');
        for (number, (name, value)) in fields.into_iter().enumerate() {
            out.extend((number > 0).then_some(b','));
            let name = name.cast_into().or_else(|it| it.into_inner().str())?;
            match name.to_str() {
                // Names repeat, so Python may as well keep their UTF-8, and most are ASCII and need no copy.
                Ok(name) => quoted(name.as_bytes(), out),
                Err(_) => string(&name, out)?,
            }
            out.push(b':');
            if let Some(types) = self.value(&value, depth + 1, out)? {
                noted.insert(name.to_string_lossy().into(), types);
            }
        }
        out.push(b'}');
        Ok((!noted.is_empty()).then_some(noted.into()))
    }
}

fn string(value: &Bound<'_, PyString>, out: &mut Vec<u8>) -> PyResult<()> {
    match value.encode_utf8() {
        Ok(utf8) => {
            check_limits(0, out.len() + utf8.as_bytes().len())?;
            quoted(utf8.as_bytes(), out);
        }
        // Only an escape can stand for a lone surrogate.
        Err(_) => {
            check_limits(0, out.len() + value.len()?)?;
            let escaped = value.py().import("json")?.call_method1("dumps", (value,))?;
            out.extend(escaped.extract::<&str>()?.bytes());
        }
    }
    Ok(())
}

/// Writes UTF-8 as a JSON string, with the escapes that `serde_json` would choose.
fn quoted(mut text: &[u8], out: &mut Vec<u8>) {
    let needs_escape = |byte: &u8| (*byte < 0x20) | (*byte == b'"') | (*byte == b'\\');
    // With no branch for each byte, the compiler tests a whole block at once.
    let is_plain = |block: &&[u8; 16]| !block.iter().fold(false, |any, it| any | needs_escape(it));
    out.push(b'"');
    loop {
        let skipped = 16 * text.as_chunks().0.iter().take_while(is_plain).count();
        let Some(at) = text[skipped..].iter().position(needs_escape) else { break };
        let (plain, rest) = text.split_at(skipped + at);
        out.extend_from_slice(plain);
        match b"\"\\\x08\x0c\n\r\t".iter().position(|&it| it == rest[0]) {
            Some(place) => out.extend([b'\\', br#""\bfnrt"#[place]]),
            None => out.extend(format!("\\u{:04x}", rest[0]).bytes()),
        }
        text = &rest[1..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}
