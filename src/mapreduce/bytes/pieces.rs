//! A mapper's bytes as a dataset.

use std::io::{self, Write};

use super::mapper::ByteMapper;
use crate::Result;
use crate::mapreduce::{Emitter, Engine, Mapper, Position, Record};

/// The most bytes in one value.
pub(super) const PIECE_BYTES: usize = 16 << 10;

/// Emits what `mapper` writes in pieces. Neighbouring records share a key, the first one's position.
pub(super) struct Pieces<'a, M> {
    mapper: M,
    group: PieceGroup<'a>,
    /// The next record starts a group once the last one has this many bytes.
    group_bytes: usize,
}

/// The bytes under one key.
struct PieceGroup<'a> {
    engine: &'a Engine,
    key: Position,
    len: usize,
    /// Those that have not been emitted.
    piece: Vec<u8>,
}

impl<'a, M> Pieces<'a, M> {
    pub fn new(engine: &'a Engine, mapper: M, group_bytes: usize) -> Self {
        let piece = Vec::with_capacity(PIECE_BYTES);
        Self {
            mapper,
            group: PieceGroup { engine, key: Position::default(), len: 0, piece },
            group_bytes,
        }
    }
}

impl<M: ByteMapper> Mapper<Position, Vec<u8>> for Pieces<'_, M> {
    #[inline]
    fn map(&mut self, record: Record<'_>, out: &mut Emitter<Position, Vec<u8>>) -> Result<()> {
        let position = out.position();
        if self.group.len >= self.group_bytes {
            self.group.end(out)?;
        }
        if self.group.len == 0 {
            self.group.key = position;
        }
        self.mapper.map(record, position, &mut PieceWriter(&mut self.group, out))
    }

    fn end_chunk(&mut self, out: &mut Emitter<Position, Vec<u8>>) -> Result<bool> {
        self.mapper.end_chunk(out.position().record, out.tally());
        self.group.end(out).map(|()| false)
    }
}

impl PieceGroup<'_> {
    fn end(&mut self, out: &mut Emitter<Position, Vec<u8>>) -> Result<()> {
        self.len = 0;
        if self.piece.is_empty() { Ok(()) } else { self.emit(out) }
    }

    fn emit(&mut self, out: &mut Emitter<Position, Vec<u8>>) -> Result<()> {
        // One record's bytes may be of any length.
        self.engine.check_cancelled()?;
        out.emit(&self.key, &self.piece).map(|()| self.piece.clear())
    }
}

struct PieceWriter<'a, 'e>(&'a mut PieceGroup<'e>, &'a mut Emitter<Position, Vec<u8>>);

impl Write for PieceWriter<'_, '_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(group, out) = self;
        if group.piece.len() == PIECE_BYTES {
            group.emit(out)?;
        }
        let len = bytes.len().min(PIECE_BYTES - group.piece.len());
        group.piece.extend_from_slice(&bytes[..len]);
        group.len += len;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
