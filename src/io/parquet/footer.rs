//! A file's footer: its schema, its metadata, and where its column chunks are.
//!
//! The numbers of fields are those of `parquet.thrift`, in the format's specification.

use super::thrift::Thrift;
use crate::disk::File;
use crate::{Error, Result};

/// A file's first and last bytes.
pub(super) const MAGIC: &[u8; 4] = b"PAR1";

/// What our own files give as their writer.
pub(super) const WRITER: &str = "extsort-mr";

/// The bytes of a `FileMetaData`, which have been checked to be a whole struct.
pub(super) struct Footer {
    bytes: Vec<u8>,
    /// Where each `RowGroup` starts, and where the list of keys and values is.
    groups: Vec<u32>,
    metadata: Option<u32>,
    /// Whether its writer is known to use the reference Snappy compressor, or a port of it.
    pub has_short_copies: bool,
}

/// A `RowGroup` of a footer.
#[derive(Clone, Copy)]
pub(super) struct RowGroup<'a>(Thrift<'a>);

/// Where one leaf's pages are, in one row group.
#[derive(Clone, Copy)]
pub(super) struct ColumnChunk<'a> {
    pub codec: u8,
    /// The offset of the first page.
    pub start: u64,
    /// How many levels the data pages hold, nulls included.
    pub entries: u64,
    metadata: Thrift<'a>,
}

impl Footer {
    /// Reads the footer of a file of `size` bytes, if `afford` agrees to its length.
    pub fn read(file: &File, size: u64, afford: impl Fn(usize) -> Result<()>) -> Result<Self> {
        let mut tail = [0; 8];
        if size >= 12 {
            file.read_exact_at(&mut tail, size - 8)?;
        }
        let len = bytemuck::pod_read_unaligned::<u32>(&tail[..4]).to_le();
        if !tail.ends_with(MAGIC) || u64::from(len) > size - 12 {
            let why = "it does not end as a Parquet file does; it may be cut short or encrypted";
            return Err(Error::input(file.path().display(), why));
        }
        afford(len as usize)?;
        let mut bytes = vec![0; len as usize];
        file.read_exact_at(&mut bytes, size - 8 - u64::from(len))?;
        let (mut groups, mut metadata, mut writer) = (None, None, &[][..]);
        let place = |value: Thrift<'_>| (bytes.len() - value.distance_to_end()) as u32;
        let is_whole = Thrift::structure(&bytes).for_each_field(|id, field| match id {
            4 => groups = Some(field.items().map(place).collect()),
            5 => metadata = field.is_list().then(|| place(field)),
            6 => writer = field.as_binary().unwrap_or_default(),
            _ => {}
        });
        let groups = is_whole.and(groups);
        let groups =
            groups.ok_or_else(|| Error::damaged(file.path(), "its footer is malformed"))?;
        let known = ["DuckDB", "parquet-cpp", "parquet-mr", "parquet-rs", "Polars", WRITER];
        let has_short_copies = known.iter().any(|name| writer.starts_with(name.as_bytes()));
        Ok(Self { bytes, groups, metadata, has_short_copies })
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// What it takes, with a reader's note of each row group's first row.
    pub fn memory(&self) -> usize {
        self.bytes.len() + 24 * self.groups.len()
    }

    /// The `SchemaElement`s: the tree of columns, each group before its children.
    pub fn schema(&self) -> impl Iterator<Item = Thrift<'_>> {
        Thrift::structure(&self.bytes).structs(2)
    }

    /// The keys and values that the file's writer left for its own readers.
    pub fn metadata(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let list = self.metadata.map(|at| Thrift::list(&self.bytes[at as usize..]));
        let pairs = list.into_iter().flat_map(Thrift::items);
        pairs.filter_map(|pair| Some((pair.binary(1)?, pair.binary(2).unwrap_or_default())))
    }

    pub fn value_of(&self, key: &[u8]) -> Option<&[u8]> {
        self.metadata().find(|(found, _)| *found == key).map(|(_, value)| value)
    }

    pub fn row_groups(&self) -> usize {
        self.groups.len()
    }

    pub fn row_group(&self, number: usize) -> RowGroup<'_> {
        RowGroup(Thrift::structure(&self.bytes[self.groups[number] as usize..]))
    }
}

impl<'a> RowGroup<'a> {
    pub fn rows(self) -> Option<u64> {
        self.0.int(3)
    }

    /// A chunk for each leaf, or `None` for one that is encrypted, elsewhere or malformed.
    pub fn chunks(self) -> impl Iterator<Item = Option<ColumnChunk<'a>>> {
        self.0.structs(1).map(|chunk| {
            let is_here = chunk.binary(1).is_none_or(<[u8]>::is_empty) && chunk.field(8).is_none();
            let metadata = chunk.field(3).filter(|_| is_here)?;
            // Some writers give 0 as the offset of a dictionary that is not there.
            let offsets = [metadata.int(9), metadata.int(11)].into_iter().flatten();
            let start = offsets.filter(|&offset| offset > 0).min().unwrap_or(0);
            Some(ColumnChunk {
                codec: metadata.int(4)?,
                start,
                entries: metadata.int(5)?,
                metadata,
            })
        })
    }
}

impl<'a> ColumnChunk<'a> {
    /// The least and the greatest value, and whether there may be nulls, if the writer has noted them.
    pub fn bounds(self) -> Option<([&'a [u8]; 2], bool)> {
        let statistics = self.metadata.field(12)?;
        Some(([statistics.binary(6)?, statistics.binary(5)?], statistics.int(3) != Some(0)))
    }
}
