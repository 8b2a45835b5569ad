//! A change as the Python package asks for it, in its own process or of the command.
//!
//! A request is a stream of steps. Each is a tag, a length in eight little-endian bytes, and that many bytes:
//!
//! | Tag | Holds | Does |
//! |---|---|---|
//! | `i` | An id | Deletes its documents |
//! | `w` | A JSON list of `Condition`s | Deletes the documents that meet all of them |
//! | `a` | An `Addition` in JSON | Adds its files, or else the objects that follow |
//! | `d` | A piece of a file of Python's objects | Is part of the addition before it |

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use byteorder::{LE, ReadBytesExt};
use serde::Deserialize;

use super::writer::{Changes, Writer};
use crate::corpus::Options;
use crate::mapreduce::Engine;
use crate::search::Query;
use crate::{Error, Result};

/// A query, or a field and the values that it may have.
#[derive(Deserialize)]
#[serde(untagged)]
enum Condition {
    Syntax(String),
    Values(String, Vec<String>),
}

#[derive(Deserialize)]
struct Addition {
    /// As bytes, since a path need not be UTF-8.
    paths: Option<Vec<Vec<u8>>>,
    /// The corpus flags, each as `--name` or `--name=value`.
    flags: Vec<String>,
    sync: bool,
}

/// Makes all the steps of `request` on the index at `path`, as one commit.
pub fn apply(engine: &Engine, path: &Path, mut request: impl BufRead) -> Result<Changes> {
    let mut writer = Writer::open(engine, path)?;
    while let Some(&tag) = request.fill_buf()?.first() {
        let mut step = Vec::new();
        copy_step(&mut request, &mut step)?;
        match tag {
            b'i' => drop(writer.delete_id(step)?),
            b'w' => delete_where(&mut writer, parse(&step)?)?,
            _ => writer = add(engine, writer, parse(&step)?, &mut request)?,
        }
    }
    engine.check_cancelled()?;
    writer.commit()
}

/// Copies what the next step holds.
fn copy_step(request: &mut impl BufRead, out: &mut impl Write) -> io::Result<()> {
    let (_tag, length) = (request.read_u8()?, request.read_u64::<LE>()?);
    let is_whole = io::copy(&mut request.take(length), out)? == length;
    if is_whole { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn parse<T: for<'a> Deserialize<'a>>(json: &[u8]) -> Result<T> {
    Ok(serde_json::from_slice(json).map_err(io::Error::from)?)
}

fn delete_where(writer: &mut Writer, conditions: Vec<Condition>) -> Result<()> {
    let queries = conditions.iter().map(|condition| match condition {
        Condition::Syntax(text) => Query::parse_strict(text, writer.index()),
        Condition::Values(field, values) => Query::values(field, values, writer.index()),
    });
    let query = queries.collect::<Result<Vec<_>>>()?.into_iter().reduce(Query::and);
    query.map_or(Ok(()), |query| writer.delete_matching(&query))
}

fn add(
    engine: &Engine,
    writer: Writer,
    addition: Addition,
    request: &mut impl BufRead,
) -> Result<Writer> {
    let options = addition.flags.iter().try_fold(Options::default(), |options, flag| {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        options.with_flag(name, value)
    })?;
    let objects;
    let (paths, options): (Vec<PathBuf>, _) = match addition.paths {
        Some(paths) => {
            (paths.into_iter().map(|it| OsString::from_vec(it).into()).collect(), options)
        }
        None => {
            let dir = &engine.config().tmp[0];
            objects = spool(request, dir).map_err(|error| Error::io("write to", dir, error))?;
            (vec![format!("/dev/fd/{}", objects.as_raw_fd()).into()], options.numbered_from(0))
        }
    };
    if addition.sync { writer.sync(paths, &options) } else { writer.add_files(paths, &options) }
}

/// Joins the pieces that come next into a file without a name.
fn spool(request: &mut impl BufRead, dir: &Path) -> io::Result<File> {
    let mut file = tempfile::tempfile_in(dir)?;
    while request.fill_buf()?.first() == Some(&b'd') {
        copy_step(request, &mut file)?;
    }
    file.rewind().map(|()| file)
}
