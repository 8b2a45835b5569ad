//! One leaf of one row group: from its pages to the entries of each row.
//!
//! Levels and values are decoded in runs of a bounded length, and rows are copied out of those.
//! A page is held whole, except a long one of plain strings: that slides through a window.

use std::ops::Range;

use super::decompress::{PageReader, SNAPPY, UNCOMPRESSED, resize};
use super::encoding::{
    Decoder, Dictionary, Hybrid, PLAIN, RLE, ValueRun, bit_width, decoder_memory, plain_string,
};
use super::footer::ColumnChunk;
use super::page::{PageInfo, PageKind, PageWalk};
use super::row::{LONGEST_RUN, RowBuilder};
use super::schema::{Leaf, Levels};
use super::snappy::{HISTORY, SnappyDecoder};
use super::stretch::{Stretch, StretchValues};
use super::types::Physical;
use crate::disk::File;
use crate::{Error, Result};

/// How much of a long page's values is in memory.
const WINDOW: usize = 512 << 10;

/// A place in a column chunk. It holds the dictionary and one page.
pub(super) struct ColumnReader {
    physical: Physical,
    /// The leaf's highest levels.
    most: Levels,
    pages: PageWalk,
    codec: u8,
    may_slide: bool,
    pub dictionary: Dictionary,
    page: Vec<u8>,
    /// For a page that slides: the source of its next bytes, and where the window starts.
    sliding: Option<Box<(PageReader, usize)>>,
    /// The number of the next row in the row group.
    row: u64,
    /// The page's entries whose levels have not been decoded, and the decoders.
    left_in_page: usize,
    level_decoders: [Hybrid; 2],
    decoder: Decoder,
    /// The most entries that are decoded at a time.
    run_len: usize,
    /// The decoded levels, and the next of them.
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
    entry: usize,
    has_nulls: bool,
    /// The decoded values, the next of them, and how many more the decoded levels call for.
    values: ValueRun,
    value: usize,
    owed: usize,
}

/// What a [`ColumnReader`] holds at most, and what its decompressor needs beside that.
pub(super) struct ColumnMemory {
    pub held: usize,
    pub decompressor: usize,
}

impl ColumnReader {
    /// What each entry of a run takes, in vectors that may be twice as long as they need.
    pub const ENTRY_MEMORY: usize = 2 * (2 + ValueRun::VALUE_MEMORY);

    /// `has_short_copies` says that Snappy's copies reach back at most [`HISTORY`] bytes.
    pub fn new(
        leaf: &Leaf,
        chunk: ColumnChunk<'_>,
        file_size: u64,
        has_short_copies: bool,
        run_len: usize,
    ) -> Self {
        let may_slide = chunk.codec == UNCOMPRESSED || (chunk.codec == SNAPPY && has_short_copies);
        Self {
            physical: leaf.physical,
            most: leaf.levels,
            pages: PageWalk::new(chunk, file_size),
            codec: chunk.codec,
            may_slide: may_slide && leaf.physical == Physical::Bytes,
            dictionary: Dictionary::default(),
            page: Vec::new(),
            sliding: None,
            row: 0,
            left_in_page: 0,
            level_decoders: [(); 2].map(|()| Hybrid::new(0..0, 0)),
            decoder: Decoder::Missing,
            run_len,
            repetitions: Vec::new(),
            definitions: Vec::new(),
            entry: 0,
            has_nulls: false,
            values: ValueRun::default(),
            value: 0,
            owed: 0,
        }
    }

    /// Reads the chunk's page headers, and refuses an encoding or a codec that is not known.
    pub fn memory(mut self, file: &File) -> Result<ColumnMemory> {
        let (mut dictionary, mut largest, mut decoder, mut decompressor) = (0, 0, 0, 0);
        while let Some(page) = self.pages.next(file)? {
            let extra = decoder_memory(&page, self.physical).ok_or_else(|| {
                let why = format!("a page has encoding {}, which is not supported", page.encoding);
                Error::input(file.path().display(), why)
            })?;
            let len = self.held_len(&page);
            if page.kind == PageKind::Dictionary {
                dictionary = dictionary.max(len + extra);
            } else {
                let input = if len < page.plain_len { SnappyDecoder::MEMORY } else { 0 };
                (largest, decoder) = (largest.max(len), decoder.max(extra + input));
            }
            decompressor = decompressor.max(PageReader::memory(file, self.codec, &page)?);
        }
        let runs = self.run_len * Self::ENTRY_MEMORY;
        let held = size_of::<Self>() + runs + dictionary + largest + decoder;
        Ok(ColumnMemory { held, decompressor })
    }

    /// Adds the section of the row with this `number` in the row group to `row`.
    #[inline(always)]
    pub fn read_row(
        &mut self,
        file: &File,
        number: u64,
        row: &mut RowBuilder<'_, '_>,
    ) -> Result<()> {
        self.seek(file, number)?;
        self.row += 1;
        if self.most.repetition > 0 {
            return self.read_list(file, Some(row));
        }
        let definition = self.definitions[self.entry];
        self.entry += 1;
        if self.most.definition > 0 {
            row.put([definition])?;
        }
        if definition == self.most.definition { self.copy_value(file, row) } else { Ok(()) }
    }

    /// Moves forward to `row`, and decodes its first levels.
    #[inline(always)]
    fn seek(&mut self, file: &File, row: u64) -> Result<()> {
        if self.row < row || self.entry == self.definitions.len() {
            self.skip_to(file, row)?;
        }
        Ok(())
    }

    /// Outside lists, it does not read a page that it passes whole.
    fn skip_to(&mut self, file: &File, row: u64) -> Result<()> {
        loop {
            let mut rows = row - self.row;
            if self.entry == self.definitions.len() {
                if self.left_in_page as u64 <= rows && self.most.repetition == 0 {
                    rows -= std::mem::take(&mut self.left_in_page) as u64;
                    self.next_page(file, &mut rows)?;
                    self.row = row - rows;
                }
                if !self.next_levels(file)? {
                    let why = "a column has fewer rows than its row group";
                    return Err(Error::damaged(file.path(), why));
                }
            } else if rows == 0 {
                return Ok(());
            } else if self.most.repetition > 0 {
                self.read_list(file, None)?;
                self.row += 1;
            } else {
                let len = rows.min((self.definitions.len() - self.entry) as u64) as usize;
                let values = if self.has_nulls { self.defined(self.entry, len) } else { len };
                self.skip_values(file, values)?;
                (self.entry, self.row) = (self.entry + len, self.row + len as u64);
            }
        }
    }

    /// Moves to `row` of a leaf outside any list, and returns how many rows from there on are
    /// decoded: at least one.
    pub fn decode_from(&mut self, file: &File, row: u64) -> Result<usize> {
        self.seek(file, row)?;
        if self.value == self.values.len && self.owed > 0 {
            self.next_values(file)?;
        }
        let levels = &self.definitions[self.entry..];
        if self.owed == 0 {
            return Ok(levels.len());
        }
        let mut with_values = (0..levels.len()).filter(|&at| levels[at] == self.most.definition);
        Ok(with_values.nth(self.values.len - self.value).unwrap_or(levels.len()))
    }

    /// The rows that [`decode_from`](Self::decode_from) has counted. The column stays where it is.
    pub fn stretch(&self) -> Stretch<'_> {
        let ValueRun { fixed, strings, indexes, .. } = &self.values;
        let values = match self.physical.width() {
            Some(width) => StretchValues::Fixed { bytes: &fixed[self.value * width..], width },
            None => StretchValues::Strings {
                bytes: self.strings(),
                places: &strings[self.value..],
                indexes: indexes.get(self.value..).unwrap_or_default(),
            },
        };
        let definitions = self.has_nulls.then(|| &self.definitions[self.entry..]);
        Stretch { defined: self.most.definition, definitions, values }
    }

    /// Whether the next value is a run by itself: a string that overwrites the one before, or one
    /// that is only partly in its page's window.
    pub fn is_at_lone_string(&self) -> bool {
        matches!(self.decoder, Decoder::Strings { prefixes: Some(_), .. })
            || self.values.strings.get(self.value).is_some_and(|it| it.end > self.strings().len())
    }

    /// Reads the chunk's dictionary, if it has one.
    pub fn read_dictionary(&mut self, file: &File) -> Result<()> {
        let page = self.pages.next(file)?.filter(|page| page.kind == PageKind::Dictionary);
        page.map_or(Ok(()), |page| self.read_page(file, &page))
    }

    /// Reads the entries of one row of a leaf inside a list, which may go on over several pages.
    fn read_list(&mut self, file: &File, mut row: Option<&mut RowBuilder<'_, '_>>) -> Result<()> {
        if self.repetitions[self.entry] != 0 {
            return Err(damaged(file));
        }
        let start = row.as_mut().map_or(Ok(0), |row| row.put([0; 4]).map(|()| row.len()))?;
        loop {
            let (repetition, definition) =
                (self.repetitions[self.entry], self.definitions[self.entry]);
            let most = if repetition == 0 { 1 } else { LONGEST_RUN };
            let next = self.entry..self.definitions.len().min(self.entry + most);
            let len = equal_prefix(&self.repetitions[next.clone()], repetition)
                .min(equal_prefix(&self.definitions[next], definition));
            let values = if definition == self.most.definition { len } else { 0 };
            self.entry += len;
            match &mut row {
                Some(row) => {
                    row.put([repetition, definition, len as u8])?;
                    self.copy_values(file, values, row)?;
                }
                None => self.skip_values(file, values)?,
            }
            let has_more = self.entry < self.definitions.len() || self.next_levels(file)?;
            let is_wanted = row.as_ref().is_none_or(|row| row.is_open());
            if !has_more || !is_wanted || self.repetitions[self.entry] == 0 {
                row.into_iter().for_each(|row| row.set_length(start, (row.len() - start) as u32));
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn copy_value(&mut self, file: &File, row: &mut RowBuilder<'_, '_>) -> Result<()> {
        let at = self.take_values(file, 1)?.start;
        if let Some(width) = self.physical.width() {
            return row.extend(&self.values.fixed[at * width..], width);
        }
        let (place, bytes) = (self.values.strings[at].clone(), self.strings());
        row.put((place.len() as u32).to_le_bytes())?;
        if place.end <= bytes.len() {
            return row.extend(&bytes[place.start..], place.len());
        }
        self.pass_long_string(file, place, |piece| row.extend(piece, piece.len()))
    }

    fn copy_values(
        &mut self,
        file: &File,
        mut count: usize,
        row: &mut RowBuilder<'_, '_>,
    ) -> Result<()> {
        let Some(width) = self.physical.width() else {
            return (0..count).try_for_each(|_| self.copy_value(file, row));
        };
        while count > 0 {
            let taken = self.take_values(file, count)?;
            row.extend(&self.values.fixed[taken.start * width..], taken.len() * width)?;
            count -= taken.len();
        }
        Ok(())
    }

    #[inline]
    fn skip_values(&mut self, file: &File, mut count: usize) -> Result<()> {
        while count > 0 {
            count -= self.take_values(file, count)?.len();
        }
        Ok(())
    }

    /// Takes at least one and at most `most` values, and returns their places in `values`.
    #[inline(always)]
    fn take_values(&mut self, file: &File, most: usize) -> Result<Range<usize>> {
        if self.value == self.values.len {
            self.next_values(file)?;
        }
        let start = self.value;
        self.value = self.values.len.min(start + most);
        Ok(start..self.value)
    }

    /// The bytes in which the decoded strings lie.
    #[inline(always)]
    fn strings(&self) -> &[u8] {
        if self.values.indexes.is_empty() { &self.page } else { &self.dictionary.page }
    }

    /// How many of `len` decoded entries from `start` on have a value.
    fn defined(&self, start: usize, len: usize) -> usize {
        let is_defined = |&level: &u8| u16::from(level == self.most.definition);
        self.definitions[start..start + len].iter().map(is_defined).sum::<u16>().into()
    }

    /// Decodes the next run of levels, and says whether there was one.
    fn next_levels(&mut self, file: &File) -> Result<bool> {
        if self.left_in_page == 0 {
            self.next_page(file, &mut 0)?;
        }
        // Outside lists, runs end at the same rows in all the columns, which makes for long stretches.
        let late = if self.most.repetition == 0 { self.row % self.run_len as u64 } else { 0 };
        let len = self.left_in_page.min(self.run_len - late as usize);
        let levels = [
            (&mut self.repetitions, self.most.repetition),
            (&mut self.definitions, self.most.definition),
        ];
        for ((levels, most), decoder) in levels.into_iter().zip(&mut self.level_decoders) {
            levels.resize(len, 0);
            // A level that can only be 0 is not stored.
            if most > 0 {
                let is_sound = decoder.fill(&self.page, levels, |level| level as u8).is_some()
                    && levels.iter().fold(0, |highest, &level| level.max(highest)) <= most;
                is_sound.then_some(()).ok_or_else(|| damaged(file))?;
            }
        }
        (self.left_in_page, self.entry, self.owed) =
            (self.left_in_page - len, 0, self.defined(0, len));
        self.has_nulls = self.owed < len;
        Ok(len > 0)
    }

    #[inline(never)]
    fn next_values(&mut self, file: &File) -> Result<()> {
        let is_long = self.sliding.is_some() && self.slide_to_next_string(file)?;
        if !is_long {
            let (bytes, run) = ((&mut self.page[..], &self.dictionary), &mut self.values);
            self.decoder
                .decode(bytes, self.physical, self.owed, run)
                .ok_or_else(|| damaged(file))?;
            // Bytes after the last value let it be copied as fast as the others.
            run.fixed.extend([0; 32]);
        }
        (self.value, self.owed) = (0, self.owed - self.values.len);
        Ok(())
    }

    /// Moves to the next data page, if there is one. Pages within the first `skipped` entries are
    /// not read, and are taken off that number.
    fn next_page(&mut self, file: &File, skipped: &mut u64) -> Result<()> {
        while let Some(page) = self.pages.next(file)? {
            match skipped.checked_sub(page.entries.into()) {
                _ if page.kind == PageKind::Dictionary => self.read_page(file, &page)?,
                Some(left) => *skipped = left,
                None => return self.read_page(file, &page),
            }
        }
        Ok(())
    }

    fn read_page(&mut self, file: &File, page: &PageInfo) -> Result<()> {
        let (mut reader, len) = (PageReader::new(self.codec, page), self.held_len(page));
        let is_sound = if page.kind == PageKind::Dictionary {
            reader.read(file, resize(&mut self.dictionary.page, len), 0)?;
            self.dictionary.index(page.entries, self.physical)
        } else {
            self.sliding = None;
            reader.read(file, resize(&mut self.page, len), 0)?;
            self.start_page(page, reader)
        };
        is_sound.ok_or_else(|| Error::damaged(file.path(), "a page is shorter than its contents"))
    }

    /// How much of `page` is in memory at a time: all, or room for any levels and a window.
    fn held_len(&self, page: &PageInfo) -> usize {
        let slides = self.may_slide && page.kind != PageKind::Dictionary && page.encoding == PLAIN;
        let window = 4 * page.entries as usize + WINDOW;
        if slides && page.plain_len > 2 * window { window } else { page.plain_len }
    }

    fn start_page(&mut self, page: &PageInfo, reader: PageReader) -> Option<()> {
        let mut at = 0;
        // Version 1 says how the levels are encoded, and version 2 how long they are.
        let mut levels = |most: u8, encoding: u8, len: Option<usize>| {
            let width = bit_width(most.into());
            let len = match len {
                Some(len) => len,
                None if most == 0 => 0,
                None if encoding == RLE => {
                    at += 4;
                    plain_string(&self.page, at - 4)?.len()
                }
                None => (page.entries as usize * usize::from(width)).div_ceil(8),
            };
            at += len;
            let decoder = if encoding == RLE { Hybrid::new } else { Hybrid::high_bits_first };
            Some(decoder(at - len..at, width))
        };
        let Levels { repetition, definition } = self.most;
        self.level_decoders = match page.kind {
            PageKind::Data { repetition_encoding, definition_encoding } => [
                levels(repetition, repetition_encoding, None)?,
                levels(definition, definition_encoding, None)?,
            ],
            PageKind::DataV2 { repetition_len, definition_len, .. } => [
                levels(repetition, RLE, Some(repetition_len))?,
                levels(definition, RLE, Some(definition_len))?,
            ],
            PageKind::Dictionary | PageKind::Other => return None,
        };
        if reader.left > 0 {
            self.sliding =
                Some((at + 2 * HISTORY <= self.page.len()).then(|| Box::new((reader, at)))?);
        }
        let decoder = Decoder::new(page.encoding, self.physical, &self.page, at);
        (self.decoder, self.left_in_page) =
            (decoder.unwrap_or(Decoder::Missing), page.entries as usize);
        Some(())
    }

    /// Slides the window until it holds the next string. One that is longer than the window becomes
    /// a run by itself, whose place reaches past the window's end, and then the result is true.
    fn slide_to_next_string(&mut self, file: &File) -> Result<bool> {
        let Decoder::Plain { mut at } = self.decoder else { return Ok(false) };
        let long = |page: &[u8], at| plain_string(page, at).filter(|it| it.end > page.len());
        if at + 4 > self.page.len() || long(&self.page, at).is_some() {
            // The string before may have been a long one that nobody asked for.
            self.pass_long_string(file, at.min(self.page.len())..at, |_| Ok(()))?;
            let Decoder::Plain { at: passed } = self.decoder else { return Ok(false) };
            at = passed - self.slide(file, passed)?;
        }
        let long = long(&self.page, at);
        self.decoder = Decoder::Plain { at: long.as_ref().map_or(at, |it| it.end) };
        let Some(place) = long else { return Ok(false) };
        self.values = ValueRun { len: 1, strings: vec![place], ..ValueRun::default() };
        Ok(true)
    }

    /// Slides the window to the end of the string at `place`, and gives `visit` its pieces.
    #[cold]
    fn pass_long_string(
        &mut self,
        file: &File,
        mut place: Range<usize>,
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        while place.end > self.page.len() {
            visit(&self.page[place.start..])?;
            let end = self.page.len();
            let moved =
                Some(self.slide(file, end)?).filter(|&it| it > 0).ok_or_else(|| damaged(file))?;
            place = end - moved..place.end - moved;
        }
        self.decoder = Decoder::Plain { at: place.end };
        visit(&self.page[place])
    }

    /// Drops what it can of the window before `kept`, reads as much more, and returns how much that was.
    fn slide(&mut self, file: &File, kept: usize) -> Result<usize> {
        let Some((reader, start)) = self.sliding.as_deref_mut() else { return Ok(0) };
        let end = self.page.len();
        let moved = (kept.min(end - HISTORY) - *start).min(reader.left);
        if moved > 0 {
            self.page.copy_within(*start + moved.., *start);
            reader.read(file, &mut self.page[*start..], end - moved - *start)?;
        }
        Ok(moved)
    }
}

fn damaged(file: &File) -> Error {
    Error::damaged(file.path(), "its pages contradict their headers")
}

/// How many of the first `levels` are this `level`.
#[inline]
fn equal_prefix(levels: &[u8], level: u8) -> usize {
    let whole = 16 * levels.as_chunks::<16>().0.iter().take_while(|it| **it == [level; 16]).count();
    whole + levels[whole..].iter().take_while(|&&it| it == level).count()
}
