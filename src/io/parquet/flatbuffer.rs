//! As much of FlatBuffers as an Arrow schema needs: tables of numbers, strings, tables and lists.
//!
//! A table starts with the distance back to its *vtable*, which has the offset of each field in
//! the table, or 0. A string, a table or a list lies further on, and its field has the distance.

/// A table that is being read. Whatever lies outside the buffer is `None`, as an absent field is.
#[derive(Clone, Copy)]
pub(super) struct FlatTable<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> FlatTable<'a> {
    pub fn root(bytes: &'a [u8]) -> Option<Self> {
        Self { bytes, at: 0 }.follow(0)
    }

    /// A field of `width` bytes.
    pub fn number(self, slot: usize, width: usize) -> Option<i32> {
        self.number_at(self.field(slot)?, width)
    }

    pub fn table(self, slot: usize) -> Option<Self> {
        self.follow(self.field(slot)?)
    }

    pub fn string(self, slot: usize) -> Option<&'a [u8]> {
        let start = self.table(slot)?.at;
        self.bytes.get(start + 4..)?.get(..self.number_at(start, 4)? as usize)
    }

    pub fn tables(self, slot: usize) -> impl Iterator<Item = Self> + use<'a> {
        let list = self.table(slot).and_then(|list| Some((list.at, self.number_at(list.at, 4)?)));
        let (start, len) = list.unwrap_or_default();
        (1..=len as usize).map_while(move |item| self.follow(start + 4 * item))
    }

    fn field(self, slot: usize) -> Option<usize> {
        let vtable = self.at.checked_add_signed(-(self.number_at(self.at, 4)? as isize))?;
        let entry = Some(4 + 2 * slot).filter(|&at| Some(at as i32) < self.number_at(vtable, 2))?;
        Some(self.at + self.number_at(vtable + entry, 2).filter(|&offset| offset > 0)? as usize)
    }

    fn follow(self, at: usize) -> Option<Self> {
        Some(Self { at: at + self.number_at(at, 4)? as u32 as usize, ..self })
    }

    fn number_at(self, at: usize, width: usize) -> Option<i32> {
        let bytes = self.bytes.get(at..)?.get(..width)?;
        Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | i32::from(byte)))
    }
}

/// A value that is to be written.
pub(super) enum FlatValue<'a> {
    Absent,
    Number(i32),
    String(&'a [u8]),
    Table(Vec<Self>),
    List(Vec<Self>),
}

impl FlatValue<'_> {
    /// A buffer with this table as its root.
    pub fn finish(&self) -> Vec<u8> {
        let mut out = vec![0; 4];
        self.write(&mut out, 0);
        out.resize(out.len().next_multiple_of(8), 0);
        out
    }

    /// Appends the value, and makes the field at `out[field]` refer to it.
    fn write(&self, out: &mut Vec<u8>, field: usize) {
        let start = |out: &mut Vec<u8>, first: usize, len: usize| {
            let at = out.len().next_multiple_of(8);
            out[field..field + 4].copy_from_slice(&((at - field) as u32).to_le_bytes());
            out.resize(at + 4 + len, 0);
            out[at..at + 4].copy_from_slice(&(first as u32).to_le_bytes());
            at
        };
        match self {
            Self::Absent => {}
            Self::Number(number) => out[field..field + 4].copy_from_slice(&number.to_le_bytes()),
            Self::String(bytes) => {
                start(out, bytes.len(), 0);
                out.extend(bytes.iter().chain(&[0]));
            }
            Self::List(items) => {
                let at = start(out, items.len(), 4 * items.len());
                (1..).zip(items).for_each(|(number, item)| item.write(out, at + 4 * number));
            }
            // Each field gets 8 bytes, so a number is right whatever width its reader expects.
            Self::Table(fields) => {
                out.resize(out.len().next_multiple_of(8), 0);
                let (vtable, len) = (out.len(), fields.len() as u16);
                let offset =
                    |(slot, it): (u16, &Self)| if let Self::Absent = it { 0 } else { 8 * slot };
                let offsets =
                    [4 + 2 * len, 8 + 8 * len].into_iter().chain((1..).zip(fields).map(offset));
                out.extend(offsets.flat_map(u16::to_le_bytes));
                let at = start(out, out.len().next_multiple_of(8) - vtable, 4 + 8 * fields.len());
                (1..).zip(fields).for_each(|(slot, field)| field.write(out, at + 8 * slot));
            }
        }
    }
}
