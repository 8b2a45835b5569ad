//! A row group: its pages, from when they are encoded until they are in the file.

use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::compress::{PageCompressor, PageHeader};
use super::dictionary::DictionaryBuilder;
use super::statistics::{ChunkStatistics, LONGEST_BOUND};
use super::template::Template;
use crate::Result;
use crate::codec::varint;
use crate::disk::Store;
use crate::io::parquet::decompress::ZSTD;
use crate::io::parquet::encoding::{PLAIN, RLE, RLE_DICTIONARY};
use crate::io::parquet::thrift::{self, ThriftWriter};
use crate::lock::lock;

/// What the dictionaries of all the leaves may take. It is fixed, since the file's bytes depend on it.
const DICTIONARIES: usize = 1 << 20;

const COPY_BUFFER: usize = 64 << 10;

/// A page whose compressed bytes wait in the store: their offset, their length, a checksum, the
/// page's plain length, the length of its header, and the header. Each batch's are a table in the
/// store too, so a row group's memory does not grow with its pages.
pub(super) type WaitingPage = [u32; 16];

/// The threads that encode a row group's batches share it.
pub(super) struct GroupPages {
    pub template: Arc<Template>,
    chunks: Vec<(Mutex<OpenChunk>, Condvar)>,
    /// The pages, and the offset of each batch's table of them.
    store: Mutex<(Arc<Store>, Vec<u64>)>,
}

/// What the pages of one leaf have in common.
pub(super) struct OpenChunk {
    pub dictionary: DictionaryBuilder,
    /// A bit for the number of each encoding that a page has.
    encodings: u16,
    statistics: ChunkStatistics,
    next_batch: usize,
}

impl OpenChunk {
    /// Notes a page.
    pub fn add(&mut self, statistics: ChunkStatistics, encoding: u8) {
        self.statistics.add(statistics);
        self.encodings |= 1 << encoding;
    }

    fn uses(&self, encoding: u8) -> bool {
        self.encodings >> encoding & 1 == 1
    }
}

impl GroupPages {
    pub fn memory(template: &Template) -> usize {
        let leaves = 0..template.schema.leaves.len();
        let each = |leaf| {
            size_of::<OpenChunk>()
                + 2 * LONGEST_BOUND
                + 128
                + DictionaryBuilder::seed_memory(template.categories(leaf))
        };
        DICTIONARIES + COPY_BUFFER + leaves.map(each).sum::<usize>()
    }

    pub fn new(template: Arc<Template>, store: Arc<Store>) -> Self {
        let leaves = &template.schema.leaves;
        let chunks = leaves.iter().enumerate().map(|(number, leaf)| {
            let (width, seed) = (leaf.physical.width(), template.categories(number));
            let mut dictionary = DictionaryBuilder::new(width, seed, DICTIONARIES / leaves.len());
            // The numbers of such short values would save little.
            if width.is_some_and(|width| width < 4) {
                dictionary.close();
            }
            let encodings = 1 << PLAIN | 1 << RLE | u16::from(!seed.is_empty()) << RLE_DICTIONARY;
            let statistics = ChunkStatistics::default();
            (
                Mutex::new(OpenChunk { dictionary, encodings, statistics, next_batch: 0 }),
                Condvar::new(),
            )
        });
        let (chunks, store) = (chunks.collect(), Mutex::new((store, Vec::new())));
        Self { template, chunks, store }
    }

    /// Runs `work` once all earlier batches have had their turn with the leaf, so that its
    /// dictionary does not depend on the threads' timing.
    pub fn in_turn<T>(
        &self,
        leaf: usize,
        batch: usize,
        work: impl FnOnce(&mut OpenChunk) -> T,
    ) -> T {
        let (chunk, turn_ended) = &self.chunks[leaf];
        let waited = turn_ended.wait_while(lock(chunk), |chunk| chunk.next_batch < batch);
        let mut chunk = waited.unwrap_or_else(PoisonError::into_inner);
        let outcome = work(&mut chunk);
        chunk.next_batch += 1;
        turn_ended.notify_all();
        outcome
    }

    /// Stores the compressed bytes that `write` hands over.
    pub fn add_page(
        &self,
        write: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<PageHeader>,
    ) -> Result<WaitingPage> {
        let (store, _) = &*lock(&self.store);
        let (start, mut checksum) = (store.len(), crc32fast::Hasher::new());
        let header = write(&mut |bytes| store.append(bytes).map(|()| checksum.update(bytes)))?;
        let mut page = WaitingPage::default();
        page[..5].copy_from_slice(&[
            start as u32,
            (store.len() - start) as u32,
            0,
            header.plain_len,
            header.bytes.len() as u32,
        ]);
        bytemuck::cast_slice_mut(&mut page[5..])[..header.bytes.len()]
            .copy_from_slice(&header.bytes);
        checksum.update(bytemuck::cast_slice(&page[3..]));
        page[2] = checksum.finalize();
        Ok(page)
    }

    /// Stores the table of a batch's pages.
    pub fn add_batch(&self, number: usize, pages: &[WaitingPage]) -> Result<()> {
        let (store, tables) = &mut *lock(&self.store);
        tables.resize(tables.len().max(number + 1), 0);
        tables[number] = store.len();
        store.append(bytemuck::cast_slice(pages))
    }

    /// Writes the pages of its `rows` to `out`, which is `offset` bytes long, and a `RowGroup` to `footer`.
    pub fn finish(
        &self,
        (rows, sorted_by): (u64, &[(usize, bool)]),
        compressor: &mut PageCompressor,
        (out, offset): (&mut dyn Write, &mut u64),
        footer: &mut impl Write,
    ) -> Result<()> {
        let (template, leaves, mut buffer) =
            (&self.template, &self.template.schema.leaves, vec![0; COPY_BUFFER]);
        let mut group = ThriftWriter::default().list(1, thrift::STRUCT, leaves.len(), &[]);
        footer.write_all(&group.take())?;
        let mut group_len = 0;
        for (number, leaf) in leaves.iter().enumerate() {
            let (chunk, start) = (lock(&self.chunks[number].0), *offset);
            let dictionary = chunk.uses(RLE_DICTIONARY).then(|| {
                self.add_page(|out| {
                    let mut page = compressor.start(leaf.has_numbers(), out);
                    page.write(&chunk.dictionary.values);
                    page.finish(
                        2,
                        (
                            7,
                            ThriftWriter::default()
                                .i32(1, chunk.dictionary.len() as i64)
                                .i32(2, PLAIN),
                        ),
                    )
                })
            });
            let (store, tables) = &*lock(&self.store);
            let mut copy =
                |page: Result<WaitingPage>| copy(&page?, store, &mut buffer, out, offset);
            let (mut plain_len, data_start) = dictionary.map_or(Ok((0, start)), &mut copy)?;
            for table in tables {
                let (mut page, at) =
                    (WaitingPage::default(), (number * size_of::<WaitingPage>()) as u64);
                plain_len += copy(
                    store
                        .read_exact_at(bytemuck::bytes_of_mut(&mut page), table + at)
                        .map(|()| page),
                )?
                .0;
            }
            let (mut path, mut depth) = (Vec::new(), 0);
            for node in template.schema.path_to(number) {
                varint::push_bytes(&mut path, node.name.as_bytes());
                depth += 1;
            }
            let encodings: Vec<_> = (0..16).filter(|&it| chunk.uses(it)).map(|it| 2 * it).collect();
            let metadata = ThriftWriter::default()
                .i32(1, leaf.physical.code())
                .list(2, thrift::I32, encodings.len(), &encodings)
                .list(3, thrift::BINARY, depth, &path)
                .i32(4, ZSTD)
                .i64(5, chunk.statistics.entries)
                .i64(6, plain_len)
                .i64(7, *offset - start)
                .i64(9, data_start)
                .maybe(chunk.uses(RLE_DICTIONARY).then_some(start), |it, start| it.i64(11, start))
                .structure(12, chunk.statistics.to_thrift(leaf));
            footer.write_all(&ThriftWriter::default().i64(2, 0).structure(3, metadata).finish())?;
            group_len += plain_len;
        }
        let is_true = |&&(leaf, _): &&(usize, bool)| {
            lock(&self.chunks[leaf].0).statistics.are_in_our_order(&leaves[leaf])
        };
        let keys = sorted_by.iter().take_while(is_true);
        let keys: Vec<_> = keys
            .map(|&(leaf, is_reversed)| {
                ThriftWriter::default().i32(1, leaf as i64).flag(2, is_reversed).flag(3, false)
            })
            .collect();
        let group = group
            .i64(2, group_len)
            .i64(3, rows)
            .maybe((!keys.is_empty()).then_some(keys), |it, keys| it.structs(4, keys));
        Ok(footer.write_all(&group.finish())?)
    }
}

/// Writes a page to `out`, which is `offset` bytes long. Returns its plain length and its end.
fn copy(
    page: &WaitingPage,
    store: &Store,
    buffer: &mut [u8],
    out: &mut dyn Write,
    offset: &mut u64,
) -> Result<(u64, u64)> {
    let ([start, len, expected, plain_len, header_len, ..], mut checksum) =
        (*page, crc32fast::Hasher::new());
    let header: &[u8] = bytemuck::cast_slice(&page[5..]);
    out.write_all(&header[..header.len().min(header_len as usize)])?;
    for at in (0..len).step_by(COPY_BUFFER) {
        let piece = &mut buffer[..COPY_BUFFER.min((len - at) as usize)];
        store.read_exact_at(piece, u64::from(start) + u64::from(at))?;
        checksum.update(piece);
        out.write_all(piece)?;
    }
    checksum.update(bytemuck::cast_slice(&page[3..]));
    if checksum.finalize() != expected {
        return Err(store.damaged("a Parquet page fails its checksum"));
    }
    *offset += u64::from(header_len) + u64::from(len);
    Ok((plain_len.into(), *offset))
}
