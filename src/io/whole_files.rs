//! Reading files that are one record each. A chunk holds, for each of a few files, its entry, its
//! text as a packed field, and a byte that says whether it was too large for that.

use std::io::Read;
use std::sync::Arc;

use super::bytes_read::BytesRead;
use super::chunk::{CHUNK_BYTES, Chunk};
use super::cut;
use super::entry::{Entry, Unit};
use super::files::Files;
use super::oversized::RecordLengths;
use super::packed;
use crate::{Error, Result};

/// Adds some of `entries` to `chunk`, and says whether there were any.
pub(crate) fn read(
    files: &Files,
    entries: &mut impl Iterator<Item = Entry>,
    chunk: &mut Chunk<'_>,
) -> Result<bool> {
    let mut packed_entry = Vec::new();
    while chunk.len() < CHUNK_BYTES
        && let Some(entry) = entries.next()
    {
        packed_entry.clear();
        entry.pack(&mut packed_entry);
        chunk.push(&packed_entry)?;
        chunk.advance(entry.size().unwrap_or(0));
        let oversized = packed::fill(chunk, |chunk| read_one(files, Arc::new(entry), chunk))?;
        chunk.push(&[oversized.into()])?;
        // Under a larger cap this file would end the chunk, so it does here too.
        if oversized {
            break;
        }
    }
    Ok(!chunk.is_empty())
}

/// A file's entry, and its text unless that was too large.
type WholeFile<'a> = (Entry, Option<&'a mut [u8]>);

/// Takes a file from the front of a chunk.
pub(crate) fn take<'a>(chunk: &mut &'a mut [u8]) -> Result<Option<WholeFile<'a>>> {
    if chunk.is_empty() {
        return Ok(None);
    }
    let mut rest = &**chunk;
    let entry = Entry::unpack(&mut rest)?;
    let len = chunk.len() - rest.len();
    *chunk = &mut std::mem::take(chunk)[len..];
    Ok(Some((entry, packed::take_row(chunk).flatten())))
}

/// Adds a file's text to `chunk`, or says that it is too large and is not to be refused.
fn read_one(files: &Files, entry: Arc<Entry>, chunk: &mut Chunk<'_>) -> Result<bool> {
    const STEP: usize = 32 << 10;
    if entry.layout.unit != Unit::File {
        return Ok(false);
    }
    let (start, limit) = (chunk.len(), chunk.largest_record());
    let is_readable_later = files.takes_long(&entry) && entry.size().is_some();
    let (refuses, mut survey) =
        (!files.rules.skip_oversized && !is_readable_later, RecordLengths::new());
    match entry.plain_size() {
        Some(size) if size > limit as u64 => survey.note(size),
        Some(size) => {
            let room = chunk.grow(size as usize)?;
            entry.checked(|| files.disk.open(&entry.path)?.read_exact_at(room, 0))?;
            return Ok(false);
        }
        None => {
            let mut text = files.reader(&entry, BytesRead::default())?;
            while chunk.len() - start <= limit {
                let end = chunk.len();
                let read = cut::fill(&mut text, chunk.grow(STEP)?);
                let read = read.map_err(|error| Error::io("read", &text.name, error))?;
                chunk.keep(0..end + read);
                if read == 0 {
                    return Ok(false);
                }
            }
            let rest = text.take(if refuses { u64::MAX } else { 0 });
            survey.read(rest, None, (chunk.len() - start) as u64);
        }
    }
    chunk.keep(0..start);
    if refuses { Err(files.refusal(survey, &entry, None)) } else { Ok(true) }
}
