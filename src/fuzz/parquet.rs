//! The fuzz target for Parquet.

use std::io::{self, Write};
use std::sync::Arc;

use crate::disk::{Disk, Scratch};
use crate::io::parquet::{
    FolderColumns, ParquetFile, ParquetWriter, Projection, Unifier, WriterPlan, frame, take_row,
};
use crate::io::{Batch, CHUNK_BYTES, Chunk, Entry, OversizeBuffer};
use crate::{Error, Result};

/// The most memory that a file may ask for, and the largest row.
const ROOM: usize = 1 << 20;

/// Reads `bytes` as a Parquet file. If its first rows can be read, they are the same once they have
/// been written and read again.
pub fn parquet(bytes: &[u8]) {
    if let Ok((json, written)) = copy(bytes) {
        assert_eq!(copy(&written).unwrap().0, json);
    }
}

/// The JSON of a file's first chunk of rows, and a file of those rows.
fn copy(bytes: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut named = tempfile::NamedTempFile::new()?;
    named.write_all(bytes)?;
    let afford = |bytes| if bytes <= 4 * ROOM { Ok(()) } else { Err(Error::memory("it", bytes)) };
    let (entry, folders) = (Entry::stat(named.path())?, FolderColumns::default());
    let file = ParquetFile::open(&Disk::default(), &entry, &folders, afford)?;
    let (schema, mut unifier) = (file.schema().clone(), Unifier::default());
    let projection = Arc::new(Projection::new(&schema, None));
    afford(file.memory(&projection, &[])?)?;
    // A schema unifies with itself.
    unifier.admit(&file)?;
    unifier.admit(&file)?.map_or(Ok(()), |why| Err(Error::invalid(why)))?;
    let plan = WriterPlan::new(Arc::new(unifier.finish(None)?), 8 * ROOM, 1);
    let fields: Vec<_> = schema
        .names()
        .iter()
        .filter_map(|name| schema.find(&format!("{name}.a")).or(schema.find(name)))
        .collect();

    let (mut rows, mut memory, oversize) = (
        Arc::new(file).read(0, projection.clone(), Vec::new()),
        vec![0; 2 * CHUNK_BYTES],
        OversizeBuffer::new(ROOM)?,
    );
    let mut batch = Batch::new(&mut memory, 2 * CHUNK_BYTES, &oversize);
    batch.read(&mut |chunk: &mut Chunk<'_>| Ok(rows.read(chunk, false)?.then_some(())), true)?;
    let scratch = Scratch::new(Disk::default(), &[std::env::temp_dir()], false);
    let (mut json, mut writer) = (Vec::new(), ParquetWriter::new(Vec::new(), plan, &scratch)?);
    for (chunk, _) in &mut batch.chunks {
        let mut rest = &mut chunk[..];
        while let Some((_, Some(row))) = take_row(&mut rest).filter(|_| json.len() < ROOM) {
            projection.write_json(row, None, &mut json)?;
            fields
                .iter()
                .try_for_each(|field| projection.write_json(row, Some(field), &mut io::sink()))?;
            writer.write(&frame(row))?;
            writer.write(row)?;
        }
    }
    Ok((json, writer.finish()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_changed_byte_is_a_panic() {
        let nested = include_bytes!("../../fixtures/tables/nested.parquet");
        assert_eq!(
            copy(nested).unwrap().0.len(),
            include_str!("../../fixtures/tables/nested.jsonl").len() - 3
        );
        for bytes in
            [&nested[..], include_bytes!("../../fixtures/parquet/pyarrow-lz4-delta.parquet")]
        {
            for at in (0..bytes.len()).step_by(3) {
                let mut bytes = bytes.to_vec();
                bytes[at] ^= 1 << (at % 8);
                parquet(&bytes);
            }
        }
    }
}
