//! Where a command's text goes: standard output, or a file that appears only when it is whole.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;
use std::path::Path;

use extsort_mr::corpus::compression::{Encoder, encoder_memory};
use extsort_mr::mapreduce::Engine;
use extsort_mr::{Error, OutputFile, Reservation, Result};

use crate::progress::Watcher;

/// A buffered result. Only [`finish`](Self::finish) completes it.
pub struct Results(BufWriter<Outlet>);

enum Outlet {
    /// Not [`io::Stdout`], which searches all that it is given for line breaks.
    Stdout {
        file: File,
        /// Ends before the first byte is written.
        bar: Option<Watcher>,
    },
    /// Compressed if its name says so.
    File { encoder: Box<Encoder<OutputFile>>, _memory: Reservation },
}

impl Results {
    /// The file at `path`; without one, standard output, which takes over from `bar`.
    pub fn open(engine: &Engine, path: Option<&Path>, bar: Option<Watcher>) -> Result<Self> {
        let target = match path {
            Some(path) => Outlet::File {
                _memory: engine.budget().reserve("compressing the result", encoder_memory(path))?,
                encoder: Box::new(Encoder::new(engine.create(path)?, path)?),
            },
            None => {
                let file =
                    File::from(io::stdout().as_fd().try_clone_to_owned().map_err(on_stdout)?);
                Outlet::Stdout { file, bar }
            }
        };
        Ok(Self(BufWriter::with_capacity(64 << 10, target)))
    }

    pub fn finish(self) -> Result<()> {
        match self.0.into_inner().map_err(io::IntoInnerError::into_error)? {
            Outlet::Stdout { .. } => Ok(()),
            Outlet::File { encoder, .. } => encoder.finish()?.finish(),
        }
    }
}

fn on_stdout(error: io::Error) -> Error {
    Error::io("write", "standard output", error)
}

impl Write for Results {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stdout { file, bar } => {
                bar.take();
                Ok(file.write(bytes).map_err(on_stdout)?)
            }
            Self::File { encoder, .. } => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
