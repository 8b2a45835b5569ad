//! An open file, and the rows of one of its splits in chunks.

use std::ops::Range;
use std::sync::Arc;

use super::arrow::{self, ARROW_SCHEMA};
use super::assemble::Projection;
use super::column::ColumnReader;
use super::footer::{ColumnChunk, Footer};
use super::implied::{self, FolderColumns};
use super::prefilter::LeafFilter;
use super::row::{LARGEST_ROW, ROW_HEADER, RowBuilder, row_header};
use super::schema::{LeafOrigin, MOST_NODES, Node, Schema};
use super::stretch::{LONGEST_STRETCH, put};
use super::types::Logical;
use crate::disk::{Disk, File};
use crate::io::chunk::{CHUNK_BYTES, Chunk};
use crate::io::entry::Entry;
use crate::{Error, Result};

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
            for &leaf in projection.numbers() {
                let Some(column) = self.column(&chunks, leaf, &[])? else { continue };
                let memory = column.memory(&self.file)?;
                held += memory.held;
                decompressor = decompressor.max(memory.decompressor);
            }
            most_held = most_held.max(held);
        }
        // A filter's column has the longest runs, and a job with a limit adds a filter of its own.
        let tested = (filters.len() + 1) * LONGEST_STRETCH * ColumnReader::ENTRY_MEMORY;
        Ok(self.footprint + most_held + tested + decompressor)
    }

    /// The least and the greatest text of `field` in each of the first row groups, where they are noted.
    pub fn text_bounds(&self, field: &str) -> impl Iterator<Item = &[u8]> {
        let leaf = self.schema.find(field).and_then(|field| field.single);
        let leaf = leaf.filter(|&leaf| self.schema.leaves[leaf].logical == Logical::Text);
        let bounds =
            move |group| Some(leaf.and_then(|leaf| *self.chunks(group).get(leaf)?)?.bounds()?.0);
        (0..self.footer.row_groups().min(4)).filter_map(bounds).flatten()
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
            columns: Vec::new(),
            first_row: row,
            rows: 0..0,
            picked: Vec::new(),
            picked_from: 0,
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
        filters: &[LeafFilter],
    ) -> Result<Option<ColumnReader>> {
        let leaf = &self.schema.leaves[number];
        let LeafOrigin::Stored = leaf.origin else { return Ok(None) };
        let why = "a column's pages are missing, encrypted or in another file";
        let chunk = chunks.get(number).copied().flatten();
        let chunk = chunk.ok_or_else(|| Error::input(self.file.path().display(), why))?;
        // The runs of all the columns should stay in the processor's cache together. But a filter's
        // column is often read alone.
        let run_len = match filters.iter().any(|filter| filter.leaf == number) {
            true => LONGEST_STRETCH,
            false => (8192 / self.schema.leaves.len()).clamp(8, LONGEST_STRETCH),
        };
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
    /// In the current row group: a column for each stored leaf of the projection, the number of its
    /// first row in the file, and its rows that have not been looked at, counted from that one.
    columns: Vec<ColumnReader>,
    first_row: u64,
    rows: Range<u64>,
    /// The rows that have passed the filters and are yet to be read, counted from `picked_from`.
    picked: Vec<u16>,
    picked_from: u64,
    /// The bytes and the rows of the split that have not been counted as progress.
    unreported: (u64, u64),
}

impl Rows {
    /// Adds the next rows of one row group to `chunk`, and says whether the split had any left.
    pub fn read(&mut self, chunk: &mut Chunk<'_>, skip_oversized: bool) -> Result<bool> {
        let first = self.first_row + self.rows.start;
        if self.rows.is_empty() && self.picked.is_empty() && !self.next_group()? {
            return Ok(false);
        }
        self.filters.iter_mut().for_each(LeafFilter::update);
        let is_flat = self.projection.leaves().all(|leaf| leaf.levels.repetition == 0);
        let mut is_oversized = false;
        // Under a larger cap an oversized row would end the chunk, so it does here too.
        while chunk.len() < CHUNK_BYTES && !is_oversized {
            match (self.picked.is_empty(), self.rows.is_empty()) {
                (true, true) => break,
                (true, false) => self.pick()?,
                _ if is_flat && self.read_stretch(chunk)? => {}
                _ => is_oversized = self.read_singly(chunk, skip_oversized)?,
            }
        }
        let ((bytes, rows), passed) = (self.unreported, self.first_row + self.rows.start - first);
        let done = (u128::from(bytes) * u128::from(passed))
            .checked_div(rows.into())
            .map_or(bytes, |it| it as u64);
        self.unreported = (bytes - done, rows - passed);
        chunk.advance(done);
        Ok(true)
    }

    /// Moves to the next row group, if there is one. One that its statistics rule out has no rows.
    fn next_group(&mut self) -> Result<bool> {
        self.columns = Vec::new();
        let Some(group) = self.groups.next() else { return Ok(false) };
        let (file, chunks) = (&self.file, self.file.chunks(group));
        let len = file.first_rows[group + 1] - file.first_rows[group];
        (self.first_row, self.rows) = (file.first_rows[group], len..len);
        if self.filters.iter().all(|filter| filter.may_pass(&chunks)) {
            for &leaf in self.projection.numbers() {
                self.columns.extend(file.column(&chunks, leaf, &self.filters)?);
            }
            self.rows.start = 0;
        }
        Ok(true)
    }

    /// Asks the filters about the next rows. Once none is left, the other filters' pages are not read.
    fn pick(&mut self) -> Result<()> {
        let (start, mut passes) = (self.rows.start, [true; LONGEST_STRETCH]);
        let mut len = (self.rows.end - start).min(LONGEST_STRETCH as u64) as usize;
        for filter in &mut self.filters {
            let at = self.projection.numbers().binary_search(&filter.leaf);
            let Some(column) = at.ok().and_then(|at| self.columns.get_mut(at)) else { continue };
            len = len.min(column.decode_from(&self.file.file, start)?);
            filter.test(&column.stretch(), &mut passes[..len]);
            if !passes[..len].iter().fold(false, |any, &passes| any | passes) {
                self.rows.start += len as u64;
                return Ok(());
            }
        }
        (self.picked_from, self.rows.start) = (start, start + len as u64);
        // Rows pass at random, so this avoids a branch for each.
        let mut count = 0;
        self.picked.resize(len, 0);
        for (at, &passes) in passes[..len].iter().enumerate() {
            self.picked[count] = at as u16;
            count += usize::from(passes);
        }
        self.picked.truncate(count);
        Ok(())
    }

    /// Reads the picked rows that every column has decoded, until the chunk is full. Returns false if
    /// the first cannot be read in this way.
    fn read_stretch(&mut self, chunk: &mut Chunk<'_>) -> Result<bool> {
        // A stretch counts its rows from the one at which the columns stand.
        let skipped = self.picked[0];
        self.picked.iter_mut().for_each(|row| *row -= skipped);
        self.picked_from += u64::from(skipped);
        let mut decoded = LONGEST_STRETCH;
        for column in &mut self.columns {
            decoded = decoded.min(column.decode_from(&self.file.file, self.picked_from)?);
            if column.is_at_lone_string() {
                return Ok(false);
            }
        }
        let rows = &self.picked[..self.picked.partition_point(|&row| usize::from(row) < decoded)];
        let first = self.first_row + self.picked_from;
        let implied = || self.projection.leaves().skip(self.columns.len()).map(|it| &it.origin);
        let implied_len = implied().map(|it| it.section(0, &mut [0; 9]).len()).sum();
        let mut cursors = vec![implied_len; rows.len()];
        self.columns.iter().for_each(|column| column.stretch().measure(rows, &mut cursors));

        let longest = chunk.largest_record().min(LARGEST_ROW);
        let (mut count, mut end, room) = (0, 0, CHUNK_BYTES - chunk.len());
        while count < rows.len() && end < room && cursors[count] <= longest {
            (count, end) = (count + 1, end + ROW_HEADER + cursors[count]);
        }
        let (rows, out, mut start) = (&rows[..count], chunk.grow(end)?, 0);
        for (&row, cursor) in rows.iter().zip(&mut cursors) {
            let len = std::mem::replace(cursor, start + ROW_HEADER);
            start += put(&row_header(first + u64::from(row), len), &mut out[start..]) + len;
        }
        self.columns.iter().for_each(|column| column.stretch().copy(rows, &mut cursors, out));
        for origin in implied() {
            for (&row, cursor) in rows.iter().zip(&mut cursors) {
                let number = first + u64::from(row);
                *cursor += put(origin.section(number, &mut [0; 9]), &mut out[*cursor..]);
            }
        }
        self.picked.drain(..count);
        Ok(count > 0)
    }

    /// Reads the picked rows one by one, until the chunk is full. Rows may have lists and be of any
    /// length. Says whether the last was left out for its size.
    fn read_singly(&mut self, chunk: &mut Chunk<'_>, skip_oversized: bool) -> Result<bool> {
        let (file, mut row) = (&self.file.file, RowBuilder::new(chunk, skip_oversized));
        let (mut count, mut number, mut oversized) = (0, 0, None);
        while count < self.picked.len() && row.len() < CHUNK_BYTES && oversized.is_none() {
            let in_group = self.picked_from + u64::from(self.picked[count]);
            (count, number) = (count + 1, self.first_row + in_group);
            row.start_row(number)?;
            for column in &mut self.columns {
                column.read_row(file, in_group, &mut row)?;
            }
            // The implied leaves follow the stored ones.
            for &leaf in &self.projection.numbers()[self.columns.len()..] {
                let mut spare = [0; 9];
                let section = self.file.schema.leaves[leaf].origin.section(number, &mut spare);
                row.extend(section, section.len())?;
            }
            oversized = row.end_row();
        }
        row.flush()?;
        self.picked.drain(..count);
        let Some(len) = oversized.filter(|_| !skip_oversized) else {
            return Ok(oversized.is_some());
        };
        let place = format!("{}, row {}", file.path().display(), number + 1);
        Err(match len {
            ..=LARGEST_ROW => chunk.too_large(place, len as u64),
            _ => Error::input(place, "the row is past the limit of 1 GiB"),
        })
    }
}
