//! The file as a whole: cutting rows into batches and row groups, the threads, and the footer.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::batch::{BatchEncoder, RowBatch, not_a_row};
use super::compress::PageCompressor;
use super::row_group::{GroupPages, WaitingPage};
use super::template::Template;
use crate::disk::{Scratch, Spool, Store};
use crate::io::parquet::footer::MAGIC;
use crate::io::parquet::row::{LARGEST_ROW, take_framed};
use crate::io::parquet::thrift;
use crate::memory::Share;
use crate::{Error, Result};

/// A row group ends at this many bytes of rows.
const GROUP_BYTES: usize = 64 << 20;

/// How much of the footer waits in memory.
const RESIDENT_FOOTER: usize = 32 << 10;

/// A helper has a batch at hand when it finishes one.
const QUEUE: usize = 2;

/// What a writer writes, and how it uses its memory. The cap has no say in the file's bytes.
#[derive(Clone)]
pub(crate) struct WriterPlan {
    pub template: Arc<Template>,
    /// The leaves that the rows are sorted by, and whether each is in descending order.
    sorted_by: Vec<(usize, bool)>,
    /// The most bytes in a batch of several rows, and in a row.
    batch: usize,
    largest_row: usize,
    /// The threads that encode. With none, the writer's own thread does.
    helpers: usize,
    /// How much of a row group's pages stays out of scratch space.
    resident: usize,
    pub memory: usize,
}

impl WriterPlan {
    /// Beside the least that will do, a writer takes up to a fifth of what the cap has over 16 MiB.
    pub fn new(template: Arc<Template>, cap: usize, threads: usize) -> Self {
        let leaves = template.schema.leaves.len();
        // Small batches stay in the processor's cache, but each page should be worth its header.
        let batch = (leaves << 12).clamp(256 << 10, 512 << 10);
        let largest_row = Share::RECORD.of(cap).min(LARGEST_ROW);
        // A batch has a cursor for each row, and an encoder holds a leaf in up to three forms.
        let held = batch + batch / 2;
        let encoder = 2 * batch + leaves * size_of::<WaitingPage>() + PageCompressor::MEMORY;
        let least =
            largest_row.max(held) + encoder + GroupPages::memory(&template) + 3 * RESIDENT_FOOTER;
        let (spare, helper) =
            (cap.saturating_sub(16 << 20) / 5, (128 << 10) + encoder + batch + QUEUE * held);
        let helpers = if threads > 1 { (spare / helper).min(threads) } else { 0 };
        let resident = (spare - helpers * helper).min(GROUP_BYTES);
        let memory = least + helpers * helper + resident;
        Self { template, sorted_by: Vec::new(), batch, largest_row, helpers, resident, memory }
    }

    /// Notes that the rows will be sorted by these fields, each in descending order or not. A reader
    /// is told of the first ones that are single leaves.
    pub fn sort_by<'a>(&mut self, keys: impl Iterator<Item = (&'a str, bool)>) {
        // Under `--select`, a column's number is not the one that it had in the input.
        let named = keys.take_while(|(name, _)| name.parse::<usize>().is_err());
        let leaf =
            |(name, is_reversed)| Some((self.template.schema.find(name)?.single?, is_reversed));
        self.sorted_by = named.map_while(leaf).collect();
    }
}

/// Writes framed rows, which may arrive in pieces of any size, as one Parquet file.
pub(crate) struct ParquetWriter<W> {
    out: W,
    offset: u64,
    plan: WriterPlan,
    scratch: Scratch,
    encoder: BatchEncoder,
    /// The batch that is being filled, and the length at which it is cut.
    filling: RowBatch,
    full: usize,
    /// Batch n goes to helper n modulo their number, which starts with its first batch.
    helpers: Vec<Helper>,
    sent: usize,
    received: usize,
    group: Option<OpenGroup>,
    /// The store of the last row group's pages, for the next.
    store: Option<Arc<Store>>,
    /// What the footer says of the finished row groups, their number, and their rows.
    footer: Spool,
    groups: usize,
    rows: u64,
}

struct OpenGroup {
    pages: Arc<GroupPages>,
    batches: usize,
    bytes: usize,
    rows: u64,
}

/// A thread that encodes batches, and gives them back for their memory.
struct Helper {
    batches: Sender<(RowBatch, Arc<GroupPages>)>,
    results: Receiver<Result<RowBatch>>,
}

impl Helper {
    fn spawn(mut encoder: BatchEncoder) -> Result<Self> {
        let ((batches, todo), (done, results)) =
            (channel::<(RowBatch, Arc<GroupPages>)>(), channel());
        thread::Builder::new().spawn(move || {
            for (mut batch, group) in todo {
                let outcome = encoder.encode(&mut batch, &group);
                drop(group);
                let _ = done.send(outcome.map(|()| batch));
            }
        })?;
        Ok(Self { batches, results })
    }
}

impl<W: Write> ParquetWriter<W> {
    pub fn new(mut out: W, plan: WriterPlan, scratch: &Scratch) -> Result<Self> {
        out.write_all(MAGIC)?;
        Ok(Self {
            out,
            offset: MAGIC.len() as u64,
            encoder: BatchEncoder::new(plan.template.is_dense, plan.batch)?,
            scratch: scratch.clone(),
            filling: RowBatch::default(),
            full: plan.batch,
            helpers: Vec::new(),
            sent: 0,
            received: 0,
            group: None,
            store: None,
            footer: Spool::small(scratch.store(RESIDENT_FOOTER)?),
            groups: 0,
            rows: 0,
            plan,
        })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (piece, room) = (bytes, self.full - self.filling.bytes.len());
            bytes = &piece[room.min(piece.len())..];
            self.filling.bytes.reserve_exact(room);
            self.filling.bytes.extend(&piece[..piece.len() - bytes.len()]);
            if self.filling.bytes.len() == self.full {
                self.end_batch()?;
            }
        }
        Ok(())
    }

    /// Writes the footer, and gives the output back.
    pub fn finish(mut self) -> Result<W> {
        if !self.filling.bytes.is_empty() {
            self.end_batch()?;
        }
        self.filling.bytes.is_empty().then_some(()).ok_or_else(not_a_row)?;
        self.end_group()?;
        let head = self.plan.template.footer_head().i64(3, self.rows);
        let mut footer = head.list(4, thrift::STRUCT, self.groups, &[]);
        let (head, groups) = (footer.take(), self.footer.finish()?);
        let tail = self.plan.template.footer_tail(footer).finish();
        let why = "a Parquet footer may take at most 2 GiB; write parts with --partitions";
        let len = i32::try_from((head.len() + tail.len()) as u64 + groups.bytes());
        let len = len.map_err(|_| Error::invalid(why))?;
        self.out.write_all(&head)?;
        groups.copy_to(&mut self.out)?;
        self.out.write_all(&[&tail, &len.to_le_bytes()[..], MAGIC].concat())?;
        Ok(self.out)
    }

    /// Encodes the whole rows that have arrived. If there is none, it makes room for the first.
    fn end_batch(&mut self) -> Result<()> {
        let RowBatch { bytes, cursors, .. } = &mut self.filling;
        let mut rest = &bytes[..];
        cursors.clear();
        while let Some(row) = take_framed(&mut rest) {
            cursors.push((bytes.len() - rest.len() - row.len()) as u32);
        }
        let end = bytes.len() - rest.len();
        if end == 0 {
            let len = rest.first_chunk().map(|len| u32::from_le_bytes(*len) as usize);
            self.full =
                4 + len.filter(|&len| len <= self.plan.largest_row).ok_or_else(not_a_row)?;
            return Ok(());
        }
        let group = match &mut self.group {
            Some(group) => group,
            none => {
                // Memory that is used again need not be zeroed by the kernel.
                let store = match self.store.take().filter(|store| store.rewind()) {
                    Some(store) => store,
                    None => self.scratch.store(self.plan.resident)?,
                };
                let pages =
                    GroupPages::new(self.plan.template.clone(), self.store.insert(store).clone());
                none.insert(OpenGroup { pages: Arc::new(pages), batches: 0, bytes: 0, rows: 0 })
            }
        };
        self.filling.number = group.batches;
        (group.batches, group.bytes) = (group.batches + 1, group.bytes + end);
        group.rows += self.filling.cursors.len() as u64;
        let (pages, is_full) = (group.pages.clone(), group.bytes >= GROUP_BYTES);
        // There is memory for only one row that is longer than a batch.
        if self.plan.helpers == 0 || end > self.plan.batch {
            self.encoder.encode(&mut self.filling, &pages)?;
            self.filling.bytes.drain(..end);
            self.filling.bytes.shrink_to(self.plan.batch);
        } else {
            self.send(end, pages)?;
        }
        self.full = self.plan.batch;
        if is_full { self.end_group() } else { Ok(()) }
    }

    /// Hands the first `end` bytes to a helper.
    fn send(&mut self, end: usize, pages: Arc<GroupPages>) -> Result<()> {
        let is_busy = self.sent - self.received == QUEUE * self.plan.helpers;
        let mut next = if is_busy { self.receive()? } else { RowBatch::default() };
        next.bytes.clear();
        next.bytes.reserve_exact(self.plan.batch);
        next.bytes.extend(&self.filling.bytes[end..]);
        let helper = self.sent % self.plan.helpers;
        if helper == self.helpers.len() {
            self.helpers.push(Helper::spawn(BatchEncoder::new(
                self.plan.template.is_dense,
                self.plan.batch,
            )?)?);
        }
        // A helper that has gone is found out when its results are asked for.
        let _ =
            self.helpers[helper].batches.send((std::mem::replace(&mut self.filling, next), pages));
        self.sent += 1;
        Ok(())
    }

    fn receive(&mut self) -> Result<RowBatch> {
        let result = self.helpers[self.received % self.plan.helpers].results.recv();
        self.received += 1;
        result.map_err(|_| Error::job("a thread that encodes Parquet has failed"))?
    }

    fn end_group(&mut self) -> Result<()> {
        while self.received < self.sent {
            self.receive()?;
        }
        let Some(OpenGroup { pages, rows, .. }) = self.group.take() else { return Ok(()) };
        (self.groups, self.rows) = (self.groups + 1, self.rows + rows);
        pages.finish(
            (rows, &self.plan.sorted_by),
            &mut self.encoder.compressor,
            (&mut self.out, &mut self.offset),
            &mut self.footer,
        )
    }
}
