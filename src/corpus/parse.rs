//! Chunks into records.

use super::deliver::Delivery;
use super::long_text;
use super::open::{Corpus, may_grow};
use crate::Result;
use crate::io::format::{Format, Parsed, Parser, Reading};
use crate::io::{
    At, BytesRead, Entry, Framer, Framing, Origin, Record, Sink, Unit, encoding, lines, parquet,
    whole_files, without_bom,
};

/// What a reading can do without: the parsing of some records, the texts of all, or some columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Skip {
    Nothing,
    /// Those of [`Format::Lines`], of which none can be malformed.
    Lines,
    /// JSON lines too, which an earlier reading has found to be sound.
    LinesAndJson,
    /// Records are parsed, but get no id and no text, so no copy of their text is made.
    Text,
    /// A Parquet row has only the columns that the job has named. More such rows fit in a chunk, so
    /// their positions are not those of another reading.
    OtherColumns,
}

impl Skip {
    /// If malformed records are skipped, their ids and texts are needed to tell which those are.
    pub(super) fn skips_text(self, corpus: &Corpus) -> bool {
        self == Skip::Text && !corpus.options.skip_errors
    }
}

fn parser_of(corpus: &Corpus, entry: &Entry) -> Option<Box<dyn Parser>> {
    match Format::of_entry(entry).spec().reading {
        Reading::Text { parser, .. } | Reading::Files { parser } => {
            Some(parser(entry, &corpus.options.wanted))
        }
        Reading::Rows => None,
    }
}

/// Delivers the records of a stretch of a file's text.
pub(super) fn records(
    corpus: &Corpus,
    skip: Skip,
    mut chunk: &mut [u8],
    origin: &Origin,
    sink: &mut impl Sink,
) -> Result<()> {
    let (entry, wanted) = (&*origin.entry, &corpus.options.wanted);
    let Some((framing, mut parser)) = entry.framing().zip(parser_of(corpus, entry)) else {
        return Ok(());
    };
    let is_skipped = match Format::of_entry(entry) {
        Format::Lines => matches!(skip, Skip::Lines | Skip::LinesAndJson) && wanted.blanks,
        Format::Json => skip == Skip::LinesAndJson && !corpus.options.skip_errors,
        _ => false,
    };
    if is_skipped
        && corpus.options.filters.is_empty()
        && origin.oversized.is_none()
        && framing == (Framing::Lines { terminator: b'\n' })
        && entry.encoding.is_empty()
    {
        return unparsed_lines(chunk, origin, sink);
    }
    if may_grow(entry) {
        sink.raw_lines(entry.as_input_file(), origin.place.offset, chunk)?;
    }
    let mut out = Delivery::new(corpus, entry, &*parser, sink).skipping(skip.skips_text(corpus));
    if let Some(doubt) = parser.doubt().filter(|_| origin.is_first) {
        out.warn(At::Offset(0, Some(1)), doubt);
    }
    let oversized = |out: &mut Delivery<'_, _>, is_before: bool| match origin.oversized {
        Some(place) if (place.offset < origin.place.offset) == is_before => {
            let at = At::Offset(place.offset, place.line);
            match corpus.files.takes_long(entry) {
                true => long_text::deliver(|| corpus.files.oversized(origin), entry, at, out),
                false => out.oversized(at),
            }
        }
        _ => Ok(()),
    };
    oversized(&mut out, true)?;
    let is_plain = entry.layout.is_plain_text;
    let has_offsets = is_plain && !entry.encoding.is_empty();
    let keeps_blank =
        wanted.blanks && (is_plain || (Format::of_entry(entry).is_table() && !wanted.needs_id));
    let (mut framer, mut place, mut number) = (Framer::new(framing), origin.place, origin.number);
    while !chunk.is_empty() {
        let (len, mut offset) = (framer.next_end(chunk).unwrap_or(chunk.len()), place.offset);
        let record;
        (record, chunk) = chunk.split_at_mut(len);
        let mut start = 0;
        if has_offsets {
            (offset, start) = encoding::take_offset(record).unwrap_or_default();
        }
        // Files that were joined have byte-order marks in the middle. They are dropped, except from a
        // plain line that is written out again, which must keep its bytes.
        if !(is_plain && wanted.blanks && place.offset > 0) {
            start = len - without_bom(&record[start..]).len();
        }
        let end = framing.strip(record).len().max(start);
        let lead_in = start + framing.lead_in(&record[start..end]);
        let at = At::Offset(
            offset,
            place.line.map(|line| line + framing.count_lines(&record[..lead_in])),
        );
        // Lines are counted before any text is decoded over the record.
        let is_line = matches!(framing, Framing::Lines { .. });
        place.line =
            place.line.map(|line| line + if is_line { 1 } else { framing.count_lines(record) });
        place.offset += len as u64;
        let is_blank = lead_in == end;
        if is_blank
            && !(keeps_blank
                && (is_plain
                    || parser.takes_empty_lines()
                    || !matches!(record[start..end], [] | [b'\r'])))
        {
            continue;
        }
        let raw = &mut record
            [if matches!(framing, Framing::Json | Framing::Warc) { lead_in } else { start }..end];
        match parser.parse(raw) {
            Parsed::Record => {
                out.record(&*parser, raw, at, if is_plain { offset } else { number })?
            }
            Parsed::Nothing => {}
            Parsed::RepeatedHeader => out.warn(at, "repeated headers skipped"),
            Parsed::Malformed(_) if is_blank => {}
            Parsed::Malformed(why) => out.malformed(at, why)?,
            Parsed::Misread(why) => return Err(out.error(at, why)),
        }
        number += 1;
    }
    oversized(&mut out, false)
}

/// Gives the mapper the lines that [`records`] would, with none of the work for each.
fn unparsed_lines(chunk: &[u8], origin: &Origin, sink: &mut impl Sink) -> Result<()> {
    let is_plain = origin.entry.layout.is_plain_text;
    lines(chunk, b'\n').try_for_each(|(at, line)| {
        let offset = origin.place.offset + at as u64;
        let line = if is_plain && offset > 0 { line } else { without_bom(line) };
        match is_plain || !line.trim_ascii_start().is_empty() {
            true => sink.record(Record::new("", offset, line)),
            false => Ok(()),
        }
    })
}

/// Delivers the rows of a Parquet file.
pub(super) fn rows(
    corpus: &Corpus,
    skip: Skip,
    mut chunk: &mut [u8],
    entry: &Entry,
    parser: &dyn Parser,
    sink: &mut impl Sink,
) -> Result<()> {
    let mut out = Delivery::new(corpus, entry, parser, sink).skipping(skip.skips_text(corpus));
    while let Some((number, row)) = parquet::take_row(&mut chunk) {
        match row {
            Some(row) => out.row(parser, row, number)?,
            None => out.oversized(At::Row(number))?,
        }
    }
    Ok(())
}

/// Delivers files that are one record each.
pub(super) fn files(corpus: &Corpus, mut chunk: &mut [u8], sink: &mut impl Sink) -> Result<()> {
    while let Some((entry, text)) = whole_files::take(&mut chunk)? {
        let Some(mut parser) = parser_of(corpus, &entry) else { continue };
        let mut out = Delivery::new(corpus, &entry, &*parser, sink);
        match (entry.layout.unit, text) {
            (Unit::Binary, _) => out.skip_file(
                "binary files skipped; text in UTF-16 needs a byte-order mark or --encoding",
            ),
            (Unit::Special, _) => {
                out.skip_file("links to directories, broken links and special files skipped")
            }
            (Unit::File, Some(text)) => {
                let mark = text.len() - without_bom(text).len();
                parser.parse(&text[mark..]);
                out.record(&*parser, &mut text[mark..], At::File, 0)?;
            }
            (Unit::File, None) if corpus.files.takes_long(&entry) && entry.size().is_some() => {
                let text = || corpus.files.reader(&entry.clone().into(), BytesRead::default());
                long_text::deliver(text, &entry, At::File, &mut out)?;
            }
            (Unit::File, None) => out.oversized(At::File)?,
            _ => {}
        }
    }
    Ok(())
}
