//! Where fragments end up.

use std::io::Write;

use crate::Result;
use crate::io::output::{OutputDir, Part};
use crate::mapreduce::Tally;

/// Takes the fragments in order.
pub(in crate::mapreduce) trait Destination: Send {
    /// Takes more bytes of `partition`. Every partition gets at least one call, if only with none.
    fn write(&mut self, partition: usize, bytes: &[u8]) -> Result<()>;

    /// Learns that it has all of `range`, and what its reducer counted.
    fn end_range(&mut self, _range: usize, _tally: Tally) -> Result<()> {
        Ok(())
    }
}

/// All the partitions, one after another.
pub(in crate::mapreduce) struct Joined<W>(pub W);

impl<W: Write + Send> Destination for Joined<W> {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        Ok(self.0.write_all(bytes)?)
    }
}

/// A file for each partition.
pub(super) struct Parts<'a> {
    dir: &'a OutputDir,
    open: Option<(usize, Box<dyn Part>)>,
}

impl<'a> Parts<'a> {
    pub fn new(dir: &'a OutputDir) -> Self {
        Self { dir, open: None }
    }

    /// Finishes the last part.
    pub fn close(&mut self) -> Result<()> {
        self.open.take().map_or(Ok(()), |(_, file)| file.finish())
    }
}

impl Destination for Parts<'_> {
    fn write(&mut self, partition: usize, bytes: &[u8]) -> Result<()> {
        let (_, file) = match &mut self.open {
            Some(open) if open.0 == partition => open,
            _ => {
                self.close()?;
                self.open.insert((partition, self.dir.part(partition)?))
            }
        };
        Ok(file.write_all(bytes)?)
    }
}
