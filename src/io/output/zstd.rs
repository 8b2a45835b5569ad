//! zstd on several threads, as one frame. The library's own workers do that; this file chooses how
//! many, and how large their jobs are, so that they fit the memory.

use std::io::{self, Write};

use zstd::stream::raw::{CParameter, Encoder, InBuffer, Operation, OutBuffer};

use super::compressor::{CompressionMethod, Compressor, Limits};

pub(super) const METHOD: CompressionMethod = CompressionMethod {
    suffixes: &["zst", "zstd"],
    memory: |limits| ZstdPlan::within(limits).memory(),
    start: |limits| Ok(Box::new(Zstd::new(ZstdPlan::within(limits))?)),
};

/// The default of the `zstd` command.
const LEVEL: i32 = 3;

/// The most that the library is given at once. Each call takes a lock, so small writes are gathered.
const INPUT: usize = 32 << 10;

/// The most that is taken back at once. It is more, so that finished jobs do not pile up in there.
const OUTPUT: usize = 3 * INPUT;

/// The smallest window that holds a whole block, and the level's own.
const WINDOW_LOGS: [u32; 2] = [17, 21];

/// The library's least job, and one past which larger jobs no longer help.
const JOB_LOGS: [u32; 2] = [19, 22];

/// A block's literals, sequences and entropy tables.
const BLOCK_STATE: usize = 576 << 10;

/// A context at this level, with its 768 KiB of hash tables, and a thread's stack.
const WORKER: usize = BLOCK_STATE + (768 << 10) + (128 << 10);

#[derive(Clone, Copy, Debug)]
enum ZstdPlan {
    /// On the writer's thread. A smaller window gets smaller hash tables.
    Alone {
        window_log: u32,
    },
    Parallel {
        workers: usize,
        job_log: u32,
    },
}

impl ZstdPlan {
    /// The fastest plan that fits, or else the smallest.
    fn within(Limits { bytes, threads }: Limits) -> Self {
        let jobs = |workers| {
            (JOB_LOGS[0]..=JOB_LOGS[1])
                .rev()
                .map(move |job_log| Self::Parallel { workers, job_log })
        };
        let alone = (WINDOW_LOGS[0]..=WINDOW_LOGS[1]).map(|window_log| Self::Alone { window_log });
        let mut plans = (2..=threads.min(64)).rev().flat_map(jobs).chain(alone.rev());
        let smallest = Self::Alone { window_log: WINDOW_LOGS[0] };
        plans.find(|plan| plan.memory() <= bytes).unwrap_or(smallest)
    }

    fn memory(self) -> usize {
        INPUT
            + OUTPUT
            + match self {
                // The window, the tables, and a block each of input and output.
                Self::Alone { window_log } => (11 << (window_log - 3)) + BLOCK_STATE + (256 << 10),
                // The input's ring holds a job for each worker and three more. Each of them may
                // have been compressed, at worst to its own size, while the oldest is at work.
                Self::Parallel { workers, job_log } => {
                    workers * WORKER + 2 * (workers + 3) * (257 << (job_log - 8))
                }
            }
    }

    fn parameters(self) -> Vec<CParameter> {
        match self {
            Self::Alone { window_log } => vec![
                CParameter::WindowLog(window_log),
                CParameter::HashLog(window_log - 4),
                CParameter::ChainLog(window_log - 5),
            ],
            Self::Parallel { workers, job_log } => vec![
                CParameter::NbWorkers(workers as u32),
                CParameter::JobSize(1 << job_log),
                // Nothing refers further back than a job and its overlap, and a smaller window
                // spares the reader's memory.
                CParameter::WindowLog(WINDOW_LOGS[1].min(job_log + 1)),
            ],
        }
    }
}

struct Zstd {
    encoder: Encoder<'static>,
    gathered: Vec<u8>,
    compressed: Vec<u8>,
}

impl Zstd {
    fn new(plan: ZstdPlan) -> io::Result<Self> {
        let mut encoder = Encoder::new(LEVEL)?;
        for parameter in plan.parameters().into_iter().chain([CParameter::ChecksumFlag(true)]) {
            encoder.set_parameter(parameter)?;
        }
        let [gathered, compressed] = [INPUT, OUTPUT].map(Vec::with_capacity);
        Ok(Self { encoder, gathered, compressed })
    }

    /// Calls `step` and writes what it gives, until it says that it is done.
    fn drive(
        &mut self,
        out: &mut dyn Write,
        mut step: impl FnMut(&mut Encoder<'_>, &mut OutBuffer<'_, Vec<u8>>) -> io::Result<bool>,
    ) -> io::Result<()> {
        loop {
            self.compressed.clear();
            let is_done = step(&mut self.encoder, &mut OutBuffer::around(&mut self.compressed))?;
            out.write_all(&self.compressed)?;
            if is_done {
                return Ok(());
            }
        }
    }

    fn compress_gathered(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut gathered = std::mem::take(&mut self.gathered);
        let mut input = InBuffer::around(&gathered);
        self.drive(out, |encoder, output| {
            encoder.run(&mut input, output).map(|_| input.pos() == input.src.len())
        })?;
        gathered.clear();
        self.gathered = gathered;
        Ok(())
    }
}

impl Compressor for Zstd {
    fn write(&mut self, mut bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        while let Some(head) = bytes.split_off(..INPUT - self.gathered.len()) {
            self.gathered.extend_from_slice(head);
            self.compress_gathered(out)?;
        }
        self.gathered.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.compress_gathered(out)?;
        self.drive(out, |encoder, output| Ok(encoder.flush(output)? == 0))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.compress_gathered(out)?;
        self.drive(out, |encoder, output| Ok(encoder.finish(output, false)? == 0))
    }
}
