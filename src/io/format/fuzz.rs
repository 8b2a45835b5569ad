//! The fuzz targets for the formats of text.

use super::parser::{Parsed, Parser};
use super::registry::Format;
use super::spec::{Head, Reading};
use super::wanted::Wanted;
use crate::io::entry::{Access, Entry};
use crate::io::field::Field;
use crate::io::framing::{Framer, Framing};

/// Reads `bytes` as TREC's SGML.
pub fn trec(bytes: &[u8]) {
    read(Format::Trec, bytes);
}

/// Reads `bytes` as a web archive.
pub fn warc(bytes: &[u8]) {
    read(Format::Warc, bytes);
}

/// Reads `bytes` as JSON.
pub fn json(bytes: &[u8]) {
    read(Format::Json, bytes);
}

/// Reads `bytes` as CSV and as TSV.
pub fn tables(bytes: &[u8]) {
    read(Format::Csv, bytes);
    read(Format::Tsv, bytes);
}

/// Records end at the same places however the bytes arrive, and each has sound fields.
fn read(format: Format, bytes: &[u8]) {
    let Reading::Text { layout, parser } = format.spec().reading else { return };
    for needs_text in [true, false] {
        let wanted = Wanted { needs_text, whole: true, ..Wanted::default() };
        let head =
            Head { bytes, is_all: true, name: "a.json", wanted: &wanted, is_asked_for: false };
        let Ok(layout) = layout(&head) else { continue };
        let entry = Entry { layout, ..Entry::new("fuzz".as_ref(), Access::Held(0)) };
        let Some(framing) = entry.framing() else { continue };
        let body = &bytes[entry.layout.body as usize..];
        assert_eq!(ends(framing, body, body.len().max(1)), ends(framing, body, 1 + body.len() % 7));
        let mut parser = parser(&entry, &wanted);
        for raw in framing.split(body).map(|record| framing.strip(record)) {
            let raw = if matches!(format, Format::Json | Format::Warc) {
                &raw[framing.lead_in(raw)..]
            } else {
                raw
            };
            if parser.parse(raw) == Parsed::Record {
                check_fields(&*parser, raw);
            }
        }
    }
}

/// The record's JSON is one line and an object, and every way to a field's text ends.
fn check_fields(parser: &dyn Parser, raw: &[u8]) {
    let mut json = Vec::new();
    parser.write_json(raw, &mut json).unwrap();
    assert!(!json.contains(&b'\n'));
    super::json::Objects::default().check(&json).unwrap();
    for field in parser.names(raw).into_iter().take(8).chain(["a.b.c".into()]).map(Field::new) {
        let (mut spare, mut appended) = (Vec::new(), Vec::new());
        let value = parser.get(raw, &field).unwrap();
        value.write_key(&mut Vec::new());
        crate::value::Census::default().add(&value.text());
        if let Ok(text) = parser.text(raw, &field, &mut spare) {
            assert_eq!(text.is_some(), !matches!(value, crate::value::Value::Missing));
            parser.append_text(raw, &field, &mut appended).unwrap();
            assert_eq!(text.unwrap_or_default(), appended);
        }
    }
}

fn ends(framing: Framing, bytes: &[u8], piece: usize) -> Vec<usize> {
    let (mut framer, mut ends, mut at) = (Framer::new(framing), Vec::new(), 0);
    while at < bytes.len() {
        let piece = &bytes[at..bytes.len().min(at + piece)];
        let end = framer.next_end(piece);
        at += end.unwrap_or(piece.len());
        ends.extend(end.map(|_| at));
    }
    ends
}
