//! A merge as a stage of the engine: its parts are the input, and their fragments the result.

use std::io::Write;

use crate::Result;
use crate::index::segment::Segment;
use crate::index::{FileWriter, Merge, SEGMENT_WRITER_MEMORY, SegmentWriter};
use crate::mapreduce::{
    ByteMapper, Chunk, Demand, Engine, Fingerprint, Input, Job, Needs, Position, Record, Sink,
    Source,
};

/// The bytes of segments that one part reads.
const PART_BYTES: u64 = 4 << 20;

/// Appends the live documents of `segments` to `file`, as one segment.
pub(super) fn append_merged(
    engine: &Engine,
    segments: &[Segment],
    file: &mut FileWriter<impl Write + Send>,
) -> Result<()> {
    match segments {
        _ if segments.iter().all(|segment| segment.entry().live() == 0) => return Ok(()),
        [segment] if segment.entry().deleted() == 0 => return file.copy_segment(segment),
        _ => {}
    }
    let merge = Merge::new(segments, PART_BYTES)?;
    let job = Job::new(engine).setting("the command", "merge").mapper_memory(merge.memory());
    let (parts, demand) =
        (Parts { merge: &merge, segments }, Demand { parts: None, memory: SEGMENT_WRITER_MEMORY });
    let fragments = job.map_bytes(&parts, demand, || Ok(&merge))?;
    file.push_segment(|out| {
        let mut writer =
            SegmentWriter::new(out, segments[0].schema(), engine.scratch(), engine.budget())?;
        fragments.write(&mut writer)?;
        writer.finish()
    })
}

impl ByteMapper for &Merge<'_> {
    fn map(&mut self, part: Record<'_>, _: Position, out: &mut impl Write) -> Result<()> {
        self.write(part.offset as usize, out)
    }
}

/// An input with one empty record for each part, whose offset is the part's number.
struct Parts<'a> {
    merge: &'a Merge<'a>,
    segments: &'a [Segment],
}

impl Input for Parts<'_> {
    type Origin = u64;

    fn splits(&self) -> u64 {
        self.merge.weights().len() as u64
    }

    fn bytes(&self) -> Option<u64> {
        Some(self.merge.weights().sum())
    }

    fn needs(&self) -> Needs {
        Needs::default()
    }

    fn open(&self, part: u64) -> Result<Box<dyn Source<u64> + '_>> {
        let mut weight = self.merge.weights().nth(part as usize);
        Ok(Box::new(move |chunk: &mut Chunk<'_>| {
            Ok(weight.take().map(|bytes| chunk.advance(bytes)).map(|()| part))
        }))
    }

    fn parse(&self, _: &mut [u8], &part: &u64, sink: &mut impl Sink) -> Result<()> {
        sink.record(Record::new("", part, &[]))
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        for (number, segment) in self.segments.iter().enumerate() {
            fingerprint
                .add(format_args!("segment {number}"), format_args!("{:016x}", segment.digest()));
        }
        Ok(())
    }
}
