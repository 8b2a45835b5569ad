//! The job's two halves, and the new file that its segment goes into.

use std::cell::RefCell;
use std::io::Write;
use std::path::Path;

use super::census::Census;
use super::mapper::IndexMapper;
use super::options::Options;
use super::reducer::IndexReducer;
use super::sources::home_of;
use super::task::{Purpose, Task};
use crate::corpus::Field;
use crate::disk::AtomicFile;
use crate::index::format::manifest::Manifest;
use crate::index::{
    FileWriter, Index, Info, MAX_DOCUMENTS, SegmentWriter, check_replaceable, lock_replaced,
    too_many_documents,
};
use crate::io::output::OutputDir;
use crate::mapreduce::{Engine, Input, Job, Shuffle, Target, TargetKind};
use crate::{Error, Result};

/// Indexes `documents` into a file, which appears only when it is complete and synced.
///
/// Documents are numbered in input order. The bytes do not depend on the engine's cap or threads.
///
/// A directory of [parts](Target::parts), read as one index, gives the results of one file. Each part
/// may have as many documents as one file's build, and on a cluster it is one task. Other processes
/// then write the parts, so of the result only [`Info::bytes`] is counted.
pub fn run<'a>(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<Info> {
    let schema = options.schema(&documents.settings())?;
    let out = out.into();
    let home = &home_of(match &out.kind {
        TargetKind::Path(path) => path,
        TargetKind::Parts(dir, _) => &dir.path,
        _ => Path::new("an index in the current directory"),
    })?;
    let task = Task { schema: &schema, home, purpose: Purpose::Build, part: None };
    match out.kind {
        TargetKind::Path(path) => replace_file(engine, documents, task, &path),
        TargetKind::Parts(dir, parts) => write_parts(engine, documents, task, parts, *dir),
        _ => out.fill(|out| Ok(write_file(engine, documents, task, out)?.1)),
    }
}

/// Writes a file of one segment for each slice of the input.
fn write_parts(
    engine: &Engine,
    documents: &impl Input,
    whole: Task,
    parts: usize,
    dir: OutputDir,
) -> Result<Info> {
    let (mut dir, sum) = (dir.suffix(".idx")?.synced(), RefCell::new(Info::default()));
    job(engine, whole, documents).write_slices(
        documents,
        parts,
        &mut dir,
        |engine, slice, dir| {
            let task = Task { part: Some(slice.number), ..whole };
            let (file, info) = write_file(engine, slice, task, dir.part(slice.number)?)?;
            sum.borrow_mut().add(&info);
            file.finish()
        },
    )?;
    Census::check_parts(engine, whole.schema)?;
    let mut info = sum.into_inner();
    info.bytes = engine.stats().partition_bytes.iter().sum();
    dir.finish().map(|()| info)
}

fn replace_file(engine: &Engine, documents: &impl Input, task: Task, path: &Path) -> Result<Info> {
    check_replaceable(path)?;
    let file =
        AtomicFile::create_or_copy(engine.disk(), path, true, false, &engine.config().tmp[0])?;
    let (file, info) = write_file(engine, documents, task, file)?;
    // An input that is empty is more likely a disk that is not mounted, or a program that failed.
    if info.documents == 0 && Index::open(path).is_ok_and(|old| old.info().documents > 0) {
        let why = format!("the input is empty, so {} would lose every document", path.display());
        return Err(Error::invalid(why).hint("if that is meant, remove the index first"));
    }
    // A change to the old index that is under way could otherwise rename its result over this one.
    let _lock = lock_replaced(engine, path)?;
    file.finish().map(|()| info)
}

/// Writes to `out` an index file of one segment.
pub(super) fn write_file<W: Write + Send>(
    engine: &Engine,
    documents: &impl Input,
    task: Task,
    out: W,
) -> Result<(W, Info)> {
    let shuffle = map(engine, documents, task)?;
    let mut writer = FileWriter::create(out, Manifest::new(task.schema.clone()))?;
    reduce(engine, shuffle, task, &mut writer)?;
    writer.finish()
}

/// A stage with the settings that decide the index.
pub(super) fn job(engine: &Engine, task: Task, documents: &impl Input) -> Job {
    let Task { schema, home, purpose, .. } = task;
    let mut job = Job::new(engine)
        .setting("the command", if purpose == Purpose::Build { "index" } else { "add" });
    if purpose != Purpose::Build || !documents.settings().is_one_file {
        // A file's name depends on it, and a sync must find all of a file's documents under one name.
        job = job.setting("the directory of the index", home.display());
    }
    (schema.settings().into_iter())
        .fold(job, |job, (flag, value)| job.setting(flag, value))
        .setting("the revision of the analysis rules", schema.analysis.revision)
}

/// Reads all the documents.
pub(in crate::jobs) fn map(engine: &Engine, documents: &impl Input, task: Task) -> Result<Shuffle> {
    let (schema, input) = (task.schema, documents.settings());
    if schema.substrings && input.alters_lines {
        let why = "an index with substrings needs the corpus's lines as they are";
        return Err(Error::invalid(why).hint("open the corpus with index::Options::reading"));
    }
    let fields: Vec<_> = schema.fields.iter().map(|field| Field::new(&field.name)).collect();
    let shuffle = job(engine, task, documents)
        // Ids, values and text wait in the sort buffer, and postings in the mapper.
        .mapper_share(
            match (schema.stored, schema.value_fields().is_empty() && !schema.has_written_words()) {
                (true, _) => 0.6,
                (false, false) => 0.75,
                (false, true) => 0.88,
            },
        )
        // The corpus has room to decode the text without a name, and a record's keywords lie beside that.
        .record_copies(usize::from(schema.fields.iter().all(|field| !field.name.is_empty())))
        .mapper_memory(IndexMapper::least_bytes(schema))
        .map(documents, |bytes| IndexMapper::new(task, &fields, &input, bytes))?
        .reducer_memory(IndexReducer::MEMORY);
    if shuffle.records() > MAX_DOCUMENTS.into() { Err(too_many_documents()) } else { Ok(shuffle) }
}

/// Appends what [`map`] read to a file, as one segment.
pub(in crate::jobs) fn reduce(
    engine: &Engine,
    shuffle: Shuffle,
    task: Task,
    file: &mut FileWriter<impl Write + Send>,
) -> Result<()> {
    file.push_segment(|out| {
        let mut segment = SegmentWriter::new(out, task.schema, engine.scratch(), engine.budget())?;
        shuffle.reduce(|| IndexReducer::new(&shuffle, task), &mut segment)?;
        drop(shuffle);
        segment.finish()
    })
}
