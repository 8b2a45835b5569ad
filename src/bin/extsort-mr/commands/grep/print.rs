//! Lines, matches and counts in ripgrep's layout and colours.
//!
//! Its own printer cannot be used here. That takes line numbers from a searcher that has read the
//! text from its start, and skipping text is what an index is for.

use std::io::{self, Write};
use std::ops::Range;

use extsort_mr::OutputFile;
use extsort_mr::grep::Line;
use extsort_mr::index::escape_id;
use serde_json::json;

use crate::terminal::EscapeControls;

const LABEL: &str = "\x1b[0m\x1b[35m";
const NUMBER: &str = "\x1b[0m\x1b[32m";
const MATCH: &str = "\x1b[0m\x1b[1m\x1b[31m";

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Colour {
    /// On a terminal, unless NO_COLOR is set
    #[default]
    Auto,
    Always,
    Never,
}

pub struct Printer {
    out: EscapeControls<OutputFile>,
    has_colour: bool,
}

impl Printer {
    pub fn new(out: EscapeControls<OutputFile>, colour: Colour) -> Self {
        let has_colour = colour == Colour::Always || colour == Colour::Auto && out.shows_colour();
        Self { out, has_colour }
    }

    pub fn has_colour(&self) -> bool {
        self.has_colour
    }

    pub fn out(&mut self) -> &mut impl Write {
        &mut self.out
    }

    pub fn into_inner(self) -> OutputFile {
        self.out.into_inner()
    }

    /// Prints `label:number`, or the label alone.
    pub fn count(&mut self, label: &[u8], number: Option<u64>) -> io::Result<()> {
        self.styled(LABEL, label)?;
        number.map_or(Ok(()), |number| write!(self.out, ":{number}"))?;
        self.end_line()
    }

    /// Prints `label:number:text` for each of its lines.
    pub fn line(&mut self, line: &Line) -> io::Result<()> {
        let mut matches = if self.has_colour { line.matches } else { &[] };
        for (number, Range { mut start, end }) in lines_of(line) {
            self.prefix(line, number)?;
            let mut parts = parts_within(&mut matches, start..end).peekable();
            while let Some(mut part) = parts.next() {
                while let Some(adjacent) = parts.next_if(|next| next.start == part.end) {
                    part.end = adjacent.end;
                }
                self.out.write_all(&line.text[start..part.start])?;
                start = part.end;
                self.styled(MATCH, &line.text[part])?;
            }
            self.out.write_all(&line.text[start..end])?;
            self.end_line()?;
        }
        Ok(())
    }

    /// Prints `label:number:match` for each match, and for each line of one that spans lines.
    pub fn matches(&mut self, line: &Line) -> io::Result<()> {
        let mut matches = line.matches;
        for (number, range) in lines_of(line) {
            let parts: Box<dyn Iterator<Item = _>> = match line.spans_lines {
                true => Box::new(parts_within(&mut matches, range)),
                false => Box::new(matches.iter().cloned()),
            };
            for part in parts {
                self.prefix(line, number)?;
                if !part.is_empty() {
                    self.styled(MATCH, &line.text[part])?;
                }
                self.end_line()?;
            }
        }
        Ok(())
    }

    /// Prints an object for each match.
    pub fn json(&mut self, line: &Line) -> io::Result<()> {
        let string = |bytes| json!(String::from_utf8_lossy(bytes));
        for found in line.each_match() {
            let id = string(found.id);
            let (number, offset, length) = (found.line, found.offset, found.range.len());
            write!(
                self.out,
                r#"{{"id":{id},"line":{number},"offset":{offset},"length":{length},"text":""#
            )?;
            write_json_text(found.text, &mut self.out)?;
            self.out.write_all(b"\"")?;
            line.field.map_or(Ok(()), |field| write!(self.out, r#","field":{}"#, json!(field)))?;
            line.file.map_or(Ok(()), |file| write!(self.out, r#","file":{}"#, string(file)))?;
            self.out.write_all(b"}")?;
            self.end_line()?;
        }
        Ok(())
    }

    fn prefix(&mut self, line: &Line, number: u64) -> io::Result<()> {
        let separator = if line.is_context { b"-" } else { b":" };
        self.styled(LABEL, &escape_id(line.label()))?;
        self.out.write_all(separator)?;
        self.styled(NUMBER, itoa::Buffer::new().format(number).as_bytes())?;
        self.out.write_all(separator)
    }

    fn styled(&mut self, style: &str, text: &[u8]) -> io::Result<()> {
        if self.has_colour { self.out.write_styled(style, text) } else { self.out.write_all(text) }
    }

    /// Someone at a terminal sees each line as soon as it is found.
    fn end_line(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n")?;
        if self.out.escapes() { self.out.flush() } else { Ok(()) }
    }
}

/// The number and the place of each line in the text.
fn lines_of(line: &Line) -> impl Iterator<Item = (u64, Range<usize>)> {
    let searched = if line.spans_lines { line.text } else { &[] };
    let (ends, mut start) = (memchr::memchr_iter(b'\n', searched).chain([line.text.len()]), 0);
    (line.number..).zip(ends.map(move |end| std::mem::replace(&mut start, end + 1)..end))
}

/// The parts of `matches` that lie in a line and are not empty. It drops those that end before the line.
fn parts_within<'a>(
    matches: &mut &'a [Range<usize>],
    line: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    *matches = &matches[matches.partition_point(|it| it.end <= line.start)..];
    let touching = matches.iter().take_while(move |it| it.start < line.end);
    touching
        .map(move |it| it.start.max(line.start)..it.end.min(line.end))
        .filter(|it| !it.is_empty())
}

/// Writes the inside of a JSON string, a piece at a time, so that a long line is not held twice.
fn write_json_text(text: &[u8], out: &mut impl Write) -> io::Result<()> {
    for chunk in text.utf8_chunks() {
        let mut valid = chunk.valid();
        while !valid.is_empty() {
            let piece;
            (piece, valid) = valid.split_at(valid.floor_char_boundary(8 << 10));
            let quoted = serde_json::to_string(piece)?;
            out.write_all(&quoted.as_bytes()[1..quoted.len() - 1])?;
        }
        out.write_all(if chunk.invalid().is_empty() { "" } else { "\u{fffd}" }.as_bytes())?;
    }
    Ok(())
}
