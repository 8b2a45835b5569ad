//! gzip on several threads, as one member.
//!
//! The method is pigz's. The text is cut into blocks, and each is deflated on its own, with the end
//! of the text before it as its dictionary. A sync flush ends each block on a whole byte, so the
//! results can be joined into one deflate stream (RFC 1951).

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use flate2::{Compress, FlushCompress};

use super::compressor::{CompressionMethod, Compressor, Limits};

pub(super) const METHOD: CompressionMethod = CompressionMethod {
    suffixes: &["gz", "gzip"],
    memory: |limits| ONE_THREAD.max(BLOCK_MEMORY + helpers(limits) * HELPER),
    start: |limits| Ok(Box::new(Gzip::new(helpers(limits)))),
};

/// RFC 1952: deflate, with no name or time, from Unix.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];

/// The last block of a deflate stream, with nothing in it.
const LAST_BLOCK: [u8; 2] = [3, 0];

/// How far back deflate can refer.
const WINDOW: usize = 32 << 10;
const BLOCK: usize = 128 << 10;

/// Deflate spends at most nine bits on a byte, and a few bytes on the flush.
const DEFLATED: usize = BLOCK + BLOCK / 8 + 1024;

/// A helper has a block at hand when it finishes one.
const QUEUE: usize = 2;

/// The deflater's window, hash chains and symbols take about 370 KiB.
const DEFLATER: usize = 400 << 10;
const BLOCK_MEMORY: usize = WINDOW + BLOCK + DEFLATED;
const ONE_THREAD: usize = DEFLATER + BLOCK_MEMORY;
const HELPER: usize = (128 << 10) + DEFLATER + QUEUE * BLOCK_MEMORY;

/// The threads that deflate. With none, the writer's own thread does.
fn helpers(Limits { bytes, threads }: Limits) -> usize {
    if threads > 1 { (bytes.saturating_sub(BLOCK_MEMORY) / HELPER).min(threads) } else { 0 }
}

struct GzipBlock {
    /// The dictionary, and then the block's own bytes from `start` on.
    text: Vec<u8>,
    start: usize,
    deflated: Vec<u8>,
}

impl GzipBlock {
    fn new() -> Self {
        let (text, deflated) = (Vec::with_capacity(WINDOW + BLOCK), Vec::with_capacity(DEFLATED));
        Self { text, start: 0, deflated }
    }

    fn deflate(&mut self, deflater: &mut Option<Compress>) -> io::Result<()> {
        let deflater = deflater.get_or_insert_with(|| Compress::new(Default::default(), false));
        let (dictionary, text) = self.text.split_at(self.start);
        deflater.reset();
        deflater.set_dictionary(dictionary)?;
        self.deflated.clear();
        deflater.compress_vec(text, &mut self.deflated, FlushCompress::Sync)?;
        // A flush is complete if it leaves room in its buffer.
        assert!(self.deflated.len() < DEFLATED);
        Ok(())
    }
}

/// A thread that deflates blocks in the order in which it gets them.
struct Deflater {
    blocks: Sender<GzipBlock>,
    results: Receiver<io::Result<GzipBlock>>,
    thread: JoinHandle<()>,
}

impl Deflater {
    fn spawn() -> io::Result<Self> {
        let ((blocks, todo), (done, results)) = (channel::<GzipBlock>(), channel());
        let thread = thread::Builder::new().spawn(move || {
            let mut deflater = None;
            for mut block in todo {
                let _ = done.send(block.deflate(&mut deflater).map(|()| block));
            }
        })?;
        Ok(Self { blocks, results, thread })
    }
}

struct Gzip {
    filling: GzipBlock,
    /// Block n goes to helper n modulo `most_helpers`, which starts with its first block.
    helpers: Vec<Deflater>,
    most_helpers: usize,
    deflater: Option<Compress>,
    /// The blocks that have been handed to the helpers, and those that have come back.
    sent: usize,
    received: usize,
    has_header: bool,
    crc: flate2::Crc,
}

impl Gzip {
    fn new(most_helpers: usize) -> Self {
        Self {
            filling: GzipBlock::new(),
            helpers: Vec::new(),
            most_helpers,
            deflater: None,
            sent: 0,
            received: 0,
            has_header: false,
            crc: flate2::Crc::new(),
        }
    }

    /// Has the block that is being filled deflated, and starts the next.
    fn end_block(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            out.write_all(&HEADER)?;
        }
        self.crc.update(&self.filling.text[self.filling.start..]);
        let window = self.filling.text.len().saturating_sub(WINDOW);
        if self.most_helpers == 0 {
            self.filling.deflate(&mut self.deflater)?;
            out.write_all(&self.filling.deflated)?;
            self.filling.text.drain(..window);
        } else {
            let is_full = self.sent - self.received == QUEUE * self.most_helpers;
            let mut next = if is_full { self.write_oldest(out)? } else { GzipBlock::new() };
            self.filling.text[window..].clone_into(&mut next.text);
            if self.helpers.len() < self.most_helpers {
                self.helpers.push(Deflater::spawn()?);
            }
            let helper = &self.helpers[self.sent % self.most_helpers];
            helper.blocks.send(std::mem::replace(&mut self.filling, next)).map_err(helper_died)?;
            self.sent += 1;
        }
        self.filling.start = self.filling.text.len();
        Ok(())
    }

    fn write_oldest(&mut self, out: &mut dyn Write) -> io::Result<GzipBlock> {
        let helper = &self.helpers[self.received % self.most_helpers];
        let block = helper.results.recv().map_err(helper_died)??;
        self.received += 1;
        out.write_all(&block.deflated).map(|()| block)
    }
}

fn helper_died<E>(_: E) -> io::Error {
    io::Error::other("a thread that was compressing has panicked")
}

impl Compressor for Gzip {
    fn write(&mut self, mut bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        while let Some(head) =
            bytes.split_off(..self.filling.start + BLOCK - self.filling.text.len())
        {
            self.filling.text.extend_from_slice(head);
            self.end_block(out)?;
        }
        self.filling.text.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.filling.text.len() > self.filling.start || !self.has_header {
            self.end_block(out)?;
        }
        while self.received < self.sent {
            self.write_oldest(out)?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        // A file of one block is not worth a thread.
        self.most_helpers *= usize::from(self.sent > 0);
        self.flush(out)?;
        let [crc, len] = [self.crc.sum(), self.crc.amount()].map(u32::to_le_bytes);
        out.write_all(&[&LAST_BLOCK[..], &crc, &len].concat())
    }
}

impl Drop for Gzip {
    /// Waits for the helpers, so that their memory is free when its reservation ends.
    fn drop(&mut self) {
        for Deflater { blocks, thread, .. } in self.helpers.drain(..) {
            drop(blocks);
            let _ = thread.join();
        }
    }
}
