//! Merging all of an index.

use std::io::Write;
use std::path::Path;

use super::stage::append_merged;
use crate::disk::{AtomicFile, ResidentSet};
use crate::index::format::manifest::Manifest;
use crate::index::{
    FileWriter, Index, Info, Loading, MAX_DOCUMENTS, Update, check_replaceable, lock_replaced,
};
use crate::mapreduce::Engine;
use crate::{Error, Result};

/// Rewrites the index at `path` as one segment, or as few as hold its documents.
pub fn in_place(engine: &Engine, path: impl AsRef<Path>) -> Result<Info> {
    let mut update = Update::open(engine, path.as_ref())?;
    let index = update.index()?;
    append_all(engine, &index, update.rewrite(&index)?)?;
    update.commit()
}

/// Joins indexes with the same settings, in this order, into the file at `path`. Each is a file or
/// a directory of them. Documents that share an id are all kept.
pub fn into(engine: &Engine, indexes: &[impl AsRef<Path>], path: impl AsRef<Path>) -> Result<Info> {
    let path = path.as_ref();
    check_replaceable(path)?;
    let dir = Path::new(".").join(path).parent().and_then(|dir| dir.canonicalize().ok());
    if dir.is_some() && indexes.iter().any(|index| index.as_ref().canonicalize().ok() == dir) {
        let why =
            format!("{} would become one more part of the directory that it joins", path.display());
        return Err(Error::invalid(why).hint("write it somewhere else"));
    }
    // It may be one of the inputs, which nobody must change meanwhile.
    let _lock = lock_replaced(engine, path)?;
    let pages = ResidentSet::new(engine.budget())?;
    let index = Index::open_all(indexes, engine.budget(), Loading::Within(&pages))?;
    let file =
        AtomicFile::create_or_copy(engine.disk(), path, true, false, &engine.config().tmp[0])?;
    let manifest = Manifest {
        next_number: Some(index.next_number()?),
        ..Manifest::new(index.schema().clone())
    };
    let mut writer = FileWriter::create(file, manifest)?;
    append_all(engine, &index, &mut writer)?;
    let (file, info) = writer.finish()?;
    file.finish().map(|()| info)
}

fn append_all(
    engine: &Engine,
    index: &Index,
    file: &mut FileWriter<impl Write + Send>,
) -> Result<()> {
    let mut rest = index.segments();
    while !rest.is_empty() {
        let mut room = MAX_DOCUMENTS;
        let fitting =
            rest.iter().map_while(|it| room.checked_sub(it.entry().live()).map(|left| room = left));
        let segments;
        (segments, rest) = rest.split_at(fitting.count());
        append_merged(engine, segments, file)?;
    }
    Ok(())
}
