//! One file of whole records.

use std::io::{self, Write};

use super::layout::OutputLayout;
use crate::Result;
use crate::disk::Scratch;
use crate::io::output::dir::Part;
use crate::io::output::file::OutputFile;
use crate::io::parquet;

/// Takes what a [`RecordEncoder`](super::RecordEncoder) writes, in pieces of any size.
pub(crate) enum RecordFile<W> {
    Lines(W),
    /// The objects of a JSON array, and what has to come before the next one's first byte.
    Array {
        out: W,
        before: &'static str,
    },
    Parquet(Box<parquet::ParquetWriter<W>>),
}

const OPEN: &str = "[\n";

impl<W: Write> RecordFile<W> {
    /// Starts a file, in the memory that [`OutputLayout::writer_memory`] gives.
    pub fn start(mut out: W, layout: &OutputLayout, scratch: &Scratch) -> Result<Self> {
        Ok(match layout {
            OutputLayout::Table(table) if !table.header.is_empty() => {
                out.write_all(&table.header)?;
                out.write_all(table.ending.as_bytes())?;
                Self::Lines(out)
            }
            OutputLayout::Json { is_array: true, .. } => Self::Array { out, before: OPEN },
            OutputLayout::Verbatim(_) | OutputLayout::Table(_) | OutputLayout::Json { .. } => {
                Self::Lines(out)
            }
            OutputLayout::Parquet(plan) => {
                Self::Parquet(Box::new(parquet::ParquetWriter::new(out, plan.clone(), scratch)?))
            }
        })
    }

    /// Writes the file's end, and gives the output back.
    pub fn finish(self) -> Result<W> {
        match self {
            Self::Lines(out) => Ok(out),
            Self::Array { mut out, before } => {
                out.write_all(if before == OPEN { b"[]\n" } else { b"\n]\n" })?;
                Ok(out)
            }
            Self::Parquet(writer) => writer.finish(),
        }
    }
}

impl Part for RecordFile<OutputFile> {
    fn finish(self: Box<Self>) -> Result<()> {
        Self::finish(*self)?.finish()
    }
}

impl<W: Write> Write for RecordFile<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Lines(out) => out.write_all(bytes)?,
            Self::Array { out, before } => {
                for line in bytes.split_inclusive(|&byte| byte == b'\n') {
                    let object = line.strip_suffix(b"\n");
                    out.write_all(before.as_bytes())?;
                    out.write_all(object.unwrap_or(line))?;
                    *before = if object.is_some() { ",\n" } else { "" };
                }
            }
            Self::Parquet(writer) => writer.write(bytes)?,
        }
        Ok(bytes.len())
    }

    /// Does nothing: whoever owns the output flushes it, after [`finish`](Self::finish).
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
