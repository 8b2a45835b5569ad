//! An index as a directory, with a file of one segment for each slice of the input.

use std::path::Path;

use super::build::{job, write_file};
use super::census::Census;
use super::options::Options;
use super::sources::home_of;
use super::task::{Purpose, Task};
use crate::Result;
use crate::mapreduce::{Engine, Input};

/// Indexes `documents` into a directory of `parts` index files, which appears only when it is complete
/// and synced. Read as one index, it gives the results of [`run`](super::run)'s file.
///
/// Each part may have as many documents as one file's build, and on a cluster it is one task.
pub fn run_parts(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    parts: usize,
    dir: impl AsRef<Path>,
) -> Result<()> {
    let schema = &options.schema(&documents.settings())?;
    let home = &home_of(dir.as_ref())?;
    let mut dir = engine.create_dir(dir.as_ref())?.suffix(".idx")?.synced();
    let whole = Task { schema, home, purpose: Purpose::Build, part: None };
    job(engine, whole, documents).write_slices(
        documents,
        parts,
        &mut dir,
        |engine, slice, dir| {
            let task = Task { part: Some(slice.number), ..whole };
            write_file(engine, slice, task, dir.part(slice.number)?)?.0.finish()
        },
    )?;
    Census::check_parts(engine, schema)?;
    dir.finish()
}
