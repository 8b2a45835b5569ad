//! An open file, and the rows of one of its splits in chunks.

use std::ops::Range;
use std::sync::Arc;

use super::arrow::{self, ARROW_SCHEMA};
use super::assemble::Projection;
use super::column::ColumnReader;
use super::footer::{ColumnChunk, Footer};
use super::implied::{self, FolderColumns};
use super::prefilter::LeafFilter;
use super::row::{LARGEST_ROW, RowBuilder};
use super::schema::{LeafOrigin, MOST_NODES, Node, Schema};
use crate::disk::{Disk, File};
use crate::io::chunk::{CHUNK_BYTES, Chunk};
use crate::io::entry::Entry;
use crate::{Error, Result};

/// How many rows the filters are asked about at a time.
const TESTED: usize = 4096;

/// A file whose footer has been read.
pub(crate) struct ParquetFile {
    pub(super) file: File,
    size: u64,
    pub(super) footer: Footer,
    schema: Arc<Schema>,
    /// The number of each row group's first row, and then the number of rows.
    first_rows: Vec<u64>,
    /// The memory that all this takes.
    footprint: usize,
}

impl ParquetFile {
    /// Reads the footer, unless `afford` refuses the memory that it is about to take.
    pub fn open(
        disk: &Disk,
        entry: &Entry,
        folders: &FolderColumns,
        afford: impl Fn(usize) -> Result<()>,
    ) -> Result<Self> {
        let why = "Parquet is read from its end, so it must be a plain file; save it as one";
        let size = entry.plain_size().ok_or_else(|| Error::input(entry.shown(), why))?;
        let file = disk.open(&entry.path)?;
        let footer = Footer::read(&file, size, &afford)?;
        let lens = footer.schema().map(|element| element.raw().map_or(0, <[u8]>::len));
        let (nodes, bytes) = lens.fold((0, 0), |(nodes, bytes), len| (nodes + 1, bytes + len));
        if nodes > MOST_NODES {
            let why = format!("a schema may have at most {MOST_NODES} columns and groups");
            return Err(Error::input(file.path().display(), why));
        }
        let arrow = footer.value_of(ARROW_SCHEMA).unwrap_or_default();
        let footprint = footer.memory() + bytes + nodes * Schema::NODE_MEMORY + 3 * arrow.len();
        afford(footprint)?;
        let mut first_rows = vec![0u64];
        for group in 0..footer.row_groups() {
            let end =
                footer.row_group(group).rows().and_then(|it| first_rows[group].checked_add(it));
            first_rows.push(
                end.ok_or_else(|| {
                    Error::damaged(file.path(), "a row group has no number of rows")
                })?,
            );
        }
        let (mut columns, rows) =
            (Node::parse_columns(file.path(), footer.schema())?, first_rows[footer.row_groups()]);
        arrow::attach(arrow, &mut columns);
        implied::add_columns(&mut columns, (&footer, rows), (folders, entry.name()));
        let schema = Arc::new(Schema::new(file.path(), columns));
        if rows > 0 && !schema.leaves.iter().any(|leaf| matches!(leaf.origin, LeafOrigin::Stored)) {
            return Err(Error::input(file.path().display(), "it has rows but no columns"));
        }
        Ok(Self { file, size, footer, schema, first_rows, footprint })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn rows(&self) -> u64 {
        self.first_rows[self.footer.row_groups()]
    }

    /// How many splits its row groups make. Each split reads the footer again, so it is far longer.
    pub fn splits(&self) -> u64 {
        let least = (64 * self.footer.len() as u64).max(CHUNK_BYTES as u64);
        (self.size / least).min(self.footer.row_groups() as u64).max(1)
    }

    /// The most memory that reading these leaves takes. Only page headers are read to find out.
    pub fn memory(&self, projection: &Projection, filters: &[LeafFilter]) -> Result<usize> {
        let (mut most_held, mut decompressor) = (0, 0);
        for group in 0..self.footer.row_groups() {
            let (chunks, mut held) = (self.chunks(group), 0);
            for &leaf in projection.numbers().iter().chain(filters.iter().map(|it| &it.leaf)) {
                let Some(column) = self.column(&chunks, leaf)? else { continue };
                let memory = column.memory(&self.file)?;
                held += memory.held;
                decompressor = decompressor.max(memory.decompressor);
            }
            most_held = most_held.max(held);
        }
        Ok(self.footprint + most_held + decompressor)
    }

    /// Starts reading one of the [`splits`](Self::splits). Rows that fail a filter may be left out.
    pub fn read(
        self: Arc<Self>,
        split: u64,
        projection: Arc<Projection>,
        filters: Vec<LeafFilter>,
    ) -> Rows {
        let start = |split| (split * self.footer.row_groups() as u64 / self.splits()) as usize;
        let groups = start(split)..start(split + 1);
        let (row, splits) = (self.first_rows[groups.start], self.splits());
        let share = |split| (u128::from(self.size) * u128::from(split) / u128::from(splits)) as u64;
        Rows {
            unreported: (share(split + 1) - share(split), self.first_rows[groups.end] - row),
            file: self,
            projection,
            filters,
            groups,
            sources: Vec::new(),
            tested: Vec::new(),
            rows: row..row,
            columns_at: row,
            picked: Vec::new(),
        }
    }

    pub(super) fn chunks(&self, group: usize) -> Vec<Option<ColumnChunk<'_>>> {
        self.footer.row_group(group).chunks().take(self.schema.leaves.len()).collect()
    }

    /// A reader for a leaf's part of a row group's `chunks`, unless the leaf is implied.
    pub(super) fn column(
        &self,
        chunks: &[Option<ColumnChunk<'_>>],
        number: usize,
    ) -> Result<Option<ColumnReader>> {
        let leaf = &self.schema.leaves[number];
        let LeafOrigin::Stored = leaf.origin else { return Ok(None) };
        let why = "a column's pages are missing, encrypted or in another file";
        let chunk = chunks.get(number).copied().flatten();
        let chunk = chunk.ok_or_else(|| Error::input(self.file.path().display(), why))?;
        // The runs of all the columns should stay in the processor's cache together.
        let run_len = (8192 / self.schema.leaves.len()).clamp(8, 1024);
        Ok(Some(ColumnReader::new(leaf, chunk, self.size, self.footer.has_short_copies, run_len)))
    }
}

/// The rows of one split, in some of its leaves.
pub(crate) struct Rows {
    file: Arc<ParquetFile>,
    projection: Arc<Projection>,
    filters: Vec<LeafFilter>,
    /// The row groups to come.
    groups: Range<usize>,
    /// In the current row group: a column for each stored leaf of the projection, and for each filter
    /// one of its own, with the row at which that stands.
    sources: Vec<ColumnReader>,
    tested: Vec<Option<(ColumnReader, u64)>>,
    /// Its rows that have not been looked at, and the row at which the `sources` stand.
    rows: Range<u64>,
    columns_at: u64,
    /// The rows that have passed the filters and are yet to be read, last first.
    picked: Vec<u64>,
    /// The bytes and the rows of the split that have not been counted as progress.
    unreported: (u64, u64),
}

impl Rows {
    /// Adds the next rows of one row group to `chunk`, and says whether the split had any left.
    pub fn read(&mut self, chunk: &mut Chunk<'_>, skip_oversized: bool) -> Result<bool> {
        let first = self.rows.start;
        if self.rows.is_empty() && self.picked.is_empty() && !self.next_group()? {
            return Ok(false);
        }
        self.filters.iter_mut().for_each(LeafFilter::update);
        let (mut row, mut oversized) = (RowBuilder::new(chunk, skip_oversized), None);
        // Under a larger cap an oversized row would end the chunk, so it does here too.
        while row.len() < CHUNK_BYTES
            && oversized.is_none()
            && let Some(number) = self.next_row()?
        {
            oversized = self.read_row(number, &mut row)?;
        }
        row.flush()?;
        if let Some(len) = oversized.filter(|_| !skip_oversized) {
            let place = format!("{}, row {}", self.file.file.path().display(), self.columns_at);
            return Err(match len {
                ..=LARGEST_ROW => chunk.too_large(place, len as u64),
                _ => Error::input(place, "the row is past the limit of 1 GiB"),
            });
        }
        let ((bytes, rows), passed) = (self.unreported, self.rows.start - first);
        let done = (u128::from(bytes) * u128::from(passed))
            .checked_div(rows.into())
            .map_or(bytes, |it| it as u64);
        self.unreported = (bytes - done, rows - passed);
        chunk.advance(done);
        Ok(true)
    }

    /// Moves to the next row group, if there is one. One that its statistics rule out has no rows.
    fn next_group(&mut self) -> Result<bool> {
        (self.sources, self.tested) = Default::default();
        let Some(group) = self.groups.next() else { return Ok(false) };
        let (file, chunks) = (&self.file, self.file.chunks(group));
        let (start, end) = (file.first_rows[group], file.first_rows[group + 1]);
        if !self.filters.iter().all(|filter| filter.may_pass(&chunks)) {
            self.rows = end..end;
            return Ok(true);
        }
        for &leaf in self.projection.numbers() {
            self.sources.extend(file.column(&chunks, leaf)?);
        }
        for filter in &self.filters {
            self.tested.push(file.column(&chunks, filter.leaf)?.map(|column| (column, start)));
        }
        (self.rows, self.columns_at) = (start..end, start);
        Ok(true)
    }

    #[inline]
    fn next_row(&mut self) -> Result<Option<u64>> {
        if self.filters.is_empty() {
            return Ok(self.rows.next());
        }
        while self.picked.is_empty() && !self.rows.is_empty() {
            self.pick()?;
        }
        Ok(self.picked.pop())
    }

    /// Asks the filters about the next rows. Once none is left, the other filters' pages are not read.
    fn pick(&mut self) -> Result<()> {
        let (start, file) = (self.rows.start, &self.file.file);
        let mut passes = [true; TESTED];
        let passes = &mut passes[..(self.rows.end - start).min(TESTED as u64) as usize];
        self.rows.start += passes.len() as u64;
        for (filter, tested) in self.filters.iter().zip(&mut self.tested) {
            let Some((column, at)) = tested else { continue };
            column.skip(file, start - std::mem::replace(at, self.rows.start))?;
            filter.test(column, file, passes)?;
            if !passes.iter().fold(false, |any, &passes| any | passes) {
                return Ok(());
            }
        }
        // Rows pass at random, so this avoids a branch for each.
        let mut len = 0;
        self.picked.resize(passes.len(), 0);
        for (at, &passes) in passes.iter().enumerate().rev() {
            self.picked[len] = start + at as u64;
            len += usize::from(passes);
        }
        self.picked.truncate(len);
        Ok(())
    }

    /// Returns the row's size if it is too large.
    #[inline]
    fn read_row(&mut self, number: u64, row: &mut RowBuilder<'_, '_>) -> Result<Option<usize>> {
        let (file, skipped) = (&self.file.file, number - self.columns_at);
        self.columns_at = number + 1;
        row.start_row(number)?;
        for column in &mut self.sources {
            if skipped > 0 {
                column.skip(file, skipped)?;
            }
            column.read_row(file, row)?;
        }
        // The implied leaves follow the stored ones.
        for &leaf in &self.projection.numbers()[self.sources.len()..] {
            match &self.file.schema.leaves[leaf].origin {
                LeafOrigin::Stored => {}
                LeafOrigin::Folder(section) => row.extend(section, section.len())?,
                LeafOrigin::Counter { start, step } => {
                    row.put([1])?;
                    row.put(start.wrapping_add(step.wrapping_mul(number as i64)).to_le_bytes())?;
                }
            }
        }
        Ok(row.end_row())
    }
}
