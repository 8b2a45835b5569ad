//! From a file's first bytes to the way its records lie, or to the reason why it cannot be read.

use std::borrow::Cow;

use memchr::memchr;

use super::options::Options;
use super::sample::FirstRecords;
use crate::Result;
use crate::io::format::{Format, Head, Reading, charset, parquet};
use crate::io::{Entry, Foreign, Layout, Probe, Unit, encoding, without_bom};
use crate::mapreduce::Engine;

/// How much of a file that is taken whole is looked at, to see whether it is text.
pub(super) const WHOLE_FILE_HEAD: usize = 8 << 10;

/// Sets the encoding and the layout of the file that `probe` has open.
pub(super) fn find(
    engine: &Engine,
    probe: &mut Probe,
    options: &Options,
    format: Format,
    is_in_directory: bool,
    sample: Option<&mut FirstRecords>,
) -> Result<()> {
    if let Reading::Rows = format.spec().reading {
        let file = parquet::probe(engine, &mut probe.entry, &options.wanted)?;
        sample.into_iter().for_each(|sample| sample.look_at_statistics(&file));
        probe.entry.layout.format = format as u8;
        return Ok(());
    }
    let len = if format.is_whole_file() { WHOLE_FILE_HEAD } else { Head::BYTES };
    let raw = probe.head(len)?;
    let declared = || (format == Format::Html).then(|| charset::declared(&raw)).flatten();
    let encoding = encoding::of(&raw, options.encoding.or_else(declared));
    let text: Cow<[u8]> = match encoding {
        Some(encoding) => encoding.decode(&raw).0.into_owned().into_bytes().into(),
        None => raw[..].into(),
    };
    let (wanted, is_asked_for) = (&options.wanted, options.format.is_some());
    let name = Format::uncompressed_name(&probe.entry.path).unwrap_or_default();
    let name = &name.to_string_lossy().to_ascii_lowercase();
    let head = Head { bytes: &text, is_all: raw.len() < len, name, wanted, is_asked_for };
    let is_wide = encoding.is_some_and(|encoding| !encoding.is_ascii_compatible());
    let foreign = Foreign::of(&probe.entry.path, if is_wide { &text } else { &raw });
    // A web archive may start with a picture.
    let foreign = foreign.filter(|_| Format::of_bytes(&raw) != Some(Format::Warc));
    let layout = layout(&probe.entry, &head, format, foreign, is_in_directory);
    let layout = layout.map_err(|why| probe.refuse(why))?;
    if format == Format::Lines && !is_asked_for && wanted.needs_text && has_ids(&head) {
        engine.warn(&format!(
            "{} is read as lines, but they seem to be an id, a tab and a text; \
             give --format tsv, or --format lines if they are not",
            probe.entry.shown()
        ));
    }
    let entry = &mut probe.entry;
    entry.layout = Layout { format: format as u8, ..layout };
    match entry.layout.unit {
        Unit::Binary => (entry.compression, entry.memory) = (None, 0),
        _ => entry.encoding = encoding.map_or("", |encoding| encoding.name()).into(),
    }
    sample.into_iter().for_each(|sample| sample.look(entry, &head));
    Ok(())
}

fn layout(
    entry: &Entry,
    head: &Head,
    format: Format,
    foreign: Option<Foreign>,
    is_in_directory: bool,
) -> Result<Layout, String> {
    let text = without_bom(head.bytes);
    if !head.is_asked_for && matches!(format, Format::Text | Format::Lines) {
        if let Some(seen) = Format::of_bytes(text) {
            let or_glob = if is_in_directory { ", or leave it out with --glob" } else { "" };
            return Err(format!(
                "it starts like a {seen} file, but its name does not say so; give --format {seen} \
                 or --format {format}{or_glob}"
            ));
        }
        if format == Format::Lines && is_xml(entry, text) {
            return Err("it is XML, whose lines are no documents; convert it to JSON lines, \
                        or give --format lines"
                .into());
        }
    }
    // A tree of documents has pictures and the like in it, but what is compressed may be text.
    let may_skip = |it: &Foreign| format.is_whole_file() && is_in_directory && !it.is_compression();
    match (&format.spec().reading, foreign) {
        (_, Some(foreign)) if !may_skip(&foreign) && is_in_directory => {
            Err(format!("{foreign}, or leave it out with --glob"))
        }
        (_, Some(foreign)) if !may_skip(&foreign) => Err(foreign.to_string()),
        (Reading::Text { .. }, _) if encoding::is_wide(text) => {
            Err("it seems to be UTF-16 without a byte-order mark, or UTF-32; \
                 use --encoding utf-16le or utf-16be, or convert it to UTF-8"
                .into())
        }
        (Reading::Text { layout, .. }, _) => layout(head),
        _ if foreign.is_some() || memchr(0, text).is_some() => {
            Ok(Layout { unit: Unit::Binary, ..Layout::default() })
        }
        _ => Ok(Layout {
            unit: Unit::File,
            is_plain_text: format == Format::Text,
            ..Layout::default()
        }),
    }
}

fn is_xml(entry: &Entry, text: &[u8]) -> bool {
    let (text, name) = (text.trim_ascii_start(), entry.name().to_ascii_lowercase());
    let is_named = name.split(|&byte| byte == b'.').skip(1).any(|part| part.starts_with(b"xml"));
    text.starts_with(b"<?xml")
        || text.starts_with(b"<mediawiki")
        || (is_named && text.starts_with(b"<"))
}

/// Whether the first lines each have one word, a tab, and more.
fn has_ids(head: &Head) -> bool {
    let has_id = |line: &[u8]| {
        memchr(b'\t', line).is_some_and(|tab| tab > 0 && !line[..tab].contains(&b' '))
    };
    let mut lines =
        head.lines().split(head.bytes).map(<[u8]>::trim_ascii_end).filter(|it| !it.is_empty());
    lines.next().is_some_and(has_id) && lines.take(20).all(has_id)
}
