//! Thrift's compact protocol, in which footers and page headers are written.
//!
//! Values are read where they lie, so a footer takes no more memory than its bytes.

use crate::codec::varint;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
pub(super) const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
pub(super) const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
pub(super) const STRUCT: u8 = 12;
const UUID: u8 = 13;

/// Parquet's own structs nest less than half as deep.
const DEEPEST: u8 = 24;

/// A value at the start of `bytes`. Asking for the wrong type gives `None`, or no items.
#[derive(Clone, Copy)]
pub(super) struct Thrift<'a> {
    kind: u8,
    bytes: &'a [u8],
}

impl<'a> Thrift<'a> {
    /// The struct at the start of `bytes`. It is whole if it has [`raw`](Self::raw) bytes.
    pub fn structure(bytes: &'a [u8]) -> Self {
        Self { kind: STRUCT, bytes }
    }

    /// The list at the start of `bytes`.
    pub fn list(bytes: &'a [u8]) -> Self {
        Self { kind: LIST, bytes }
    }

    pub fn is_list(self) -> bool {
        self.kind == LIST
    }

    /// Visits the id and value of each of a struct's fields. `None` means that it is malformed.
    pub fn for_each_field(self, mut visit: impl FnMut(i64, Self)) -> Option<()> {
        let (mut rest, mut id) = (self.bytes, 0);
        while let Some(kind) = field_header(&mut rest, &mut id)? {
            visit(id, Self { kind, bytes: rest });
            skip(kind, &mut rest, DEEPEST)?;
        }
        Some(())
    }

    /// The value's own bytes, unless they are cut short or malformed.
    pub fn raw(self) -> Option<&'a [u8]> {
        let mut rest = self.bytes;
        skip(self.kind, &mut rest, DEEPEST)?;
        Some(&self.bytes[..self.bytes.len() - rest.len()])
    }

    /// A struct's field.
    pub fn field(self, wanted: i64) -> Option<Self> {
        let (mut rest, mut id) = ((self.kind == STRUCT).then_some(self.bytes)?, 0);
        loop {
            let kind = field_header(&mut rest, &mut id)??;
            if id == wanted {
                return Some(Self { kind, bytes: rest });
            }
            skip(kind, &mut rest, DEEPEST)?;
        }
    }

    /// The id and value of a union's one field.
    pub fn variant(self) -> Option<(i64, Self)> {
        let (mut bytes, mut id) = ((self.kind == STRUCT).then_some(self.bytes)?, 0);
        let kind = field_header(&mut bytes, &mut id)??;
        Some((id, Self { kind, bytes }))
    }

    /// A field that is an integer, and fits a `T`.
    pub fn int<T: TryFrom<i64>>(self, id: i64) -> Option<T> {
        let number = match self.field(id)? {
            Self { kind: BYTE, bytes } => bytes.first()?.cast_signed().into(),
            Self { kind: I16 | I32 | I64, mut bytes } => zigzag(&mut bytes)?,
            _ => return None,
        };
        number.try_into().ok()
    }

    /// A field that is a boolean.
    pub fn flag(self, id: i64) -> Option<bool> {
        self.field(id).map(|field| field.kind == TRUE)
    }

    /// A field that is a string.
    pub fn binary(self, id: i64) -> Option<&'a [u8]> {
        self.field(id)?.as_binary()
    }

    pub fn as_binary(mut self) -> Option<&'a [u8]> {
        varint::take_bytes(&mut self.bytes).filter(|_| self.kind == BINARY)
    }

    /// The items of a field that is a list of structs.
    pub fn structs(self, id: i64) -> impl Iterator<Item = Self> + use<'a> {
        self.field(id).into_iter().flat_map(Self::items)
    }

    /// The items of a list of structs.
    pub fn items(self) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = if self.is_list() { self.bytes } else { &[] };
        let count = list_header(&mut rest).filter(|(kind, _)| *kind == STRUCT);
        (0..count.map_or(0, |(_, count)| count)).map_while(move |_| {
            let item = Self::structure(rest);
            skip(STRUCT, &mut rest, DEEPEST).map(|()| item)
        })
    }

    /// Where the value starts, as the number of bytes from there to the end of the buffer.
    pub fn distance_to_end(self) -> usize {
        self.bytes.len()
    }
}

/// Takes a signed number off the front of `bytes`.
pub(super) fn zigzag(bytes: &mut &[u8]) -> Option<i64> {
    varint::take(bytes).map(|it| (it >> 1).cast_signed() ^ -(it & 1).cast_signed())
}

pub(super) fn push_zigzag(bytes: &mut Vec<u8>, value: i64) {
    varint::push(bytes, (value << 1 ^ value >> 63).cast_unsigned());
}

/// The type of the next field, whose id replaces `id`; `Some(None)` at the end of the struct.
fn field_header(bytes: &mut &[u8], id: &mut i64) -> Option<Option<u8>> {
    let header = *bytes.split_off_first()?;
    *id = match header {
        0 => return Some(None),
        1..16 => zigzag(bytes)?,
        _ => id.checked_add((header >> 4).into())?,
    };
    Some(Some(header & 15))
}

fn list_header(bytes: &mut &[u8]) -> Option<(u8, u64)> {
    let header = *bytes.split_off_first()?;
    Some((header & 15, if header >> 4 == 15 { varint::take(bytes)? } else { (header >> 4).into() }))
}

fn skip(kind: u8, bytes: &mut &[u8], depth: u8) -> Option<()> {
    let depth = depth.checked_sub(1)?;
    // A field's header holds its boolean, but an item's takes a byte.
    let item = |kind: u8| if kind == TRUE || kind == FALSE { BYTE } else { kind };
    match kind {
        TRUE | FALSE => Some(()),
        BYTE => bytes.split_off(..1).map(drop),
        DOUBLE => bytes.split_off(..8).map(drop),
        UUID => bytes.split_off(..16).map(drop),
        I16 | I32 | I64 => varint::take(bytes).map(drop),
        BINARY => varint::take_bytes(bytes).map(drop),
        LIST | SET => {
            let (kind, count) = list_header(bytes)?;
            (0..count).try_for_each(|_| skip(item(kind), bytes, depth))
        }
        MAP => {
            let count = varint::take(bytes)?;
            let kinds = if count == 0 { 0 } else { *bytes.split_off_first()? };
            (0..count).try_for_each(|_| {
                skip(item(kinds >> 4), bytes, depth)?;
                skip(item(kinds & 15), bytes, depth)
            })
        }
        STRUCT => {
            let mut id = 0;
            while let Some(kind) = field_header(bytes, &mut id)? {
                skip(kind, bytes, depth)?;
            }
            Some(())
        }
        _ => None,
    }
}

/// A struct that is being written. Each field's id must be 1 to 15 above the one before.
#[derive(Default)]
pub(super) struct ThriftWriter {
    bytes: Vec<u8>,
    last: u8,
}

impl ThriftWriter {
    pub fn i32(self, id: u8, value: impl Into<i64>) -> Self {
        self.number(id, I32, value.into())
    }

    pub fn i64(self, id: u8, value: u64) -> Self {
        self.number(id, I64, value.cast_signed())
    }

    pub fn binary(mut self, id: u8, value: &[u8]) -> Self {
        self.header(id, BINARY);
        varint::push_bytes(&mut self.bytes, value);
        self
    }

    pub fn byte(mut self, id: u8, value: u8) -> Self {
        self.header(id, BYTE);
        self.bytes.push(value);
        self
    }

    pub fn flag(mut self, id: u8, value: bool) -> Self {
        self.header(id, if value { TRUE } else { FALSE });
        self
    }

    pub fn structure(self, id: u8, value: Self) -> Self {
        self.raw_structure(id, &value.finish())
    }

    /// A struct that is already encoded.
    pub fn raw_structure(mut self, id: u8, value: &[u8]) -> Self {
        self.header(id, STRUCT);
        self.bytes.extend(value);
        self
    }

    /// A list of structs.
    pub fn structs(self, id: u8, items: impl IntoIterator<Item = Self>) -> Self {
        let mut count = 0;
        let items = items.into_iter().inspect(|_| count += 1);
        let bytes: Vec<_> = items.flat_map(Self::finish).collect();
        self.list(id, STRUCT, count, &bytes)
    }

    /// Adds an optional field with `add`, if it has a `value`.
    pub fn maybe<T>(self, value: Option<T>, add: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => add(self, value),
            None => self,
        }
    }

    /// A list of `count` items of a `kind`, which are already encoded.
    pub fn list(mut self, id: u8, kind: u8, count: usize, items: &[u8]) -> Self {
        self.header(id, LIST);
        self.bytes.push((count.min(15) as u8) << 4 | kind);
        if count >= 15 {
            varint::push(&mut self.bytes, count as u64);
        }
        self.bytes.extend(items);
        self
    }

    /// Takes the bytes so far, so that the caller can put a long list's items after them.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.push(0);
        self.bytes
    }

    fn number(mut self, id: u8, kind: u8, value: i64) -> Self {
        self.header(id, kind);
        push_zigzag(&mut self.bytes, value);
        self
    }

    fn header(&mut self, id: u8, kind: u8) {
        debug_assert!((1..16).contains(&(id - self.last)));
        self.bytes.push((id - self.last) << 4 | kind);
        self.last = id;
    }
}
