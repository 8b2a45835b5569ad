//! Which old documents give way to those of an index's last segment.

use std::ffi::OsStr;
use std::ops::Range;

use crate::corpus::InputFile;
use crate::index::{Index, SourceFile};
use crate::jobs::doc_set::DocSet;
use crate::mapreduce::Engine;
use crate::{Error, Result};

/// Chooses the documents in these segments whose ids were made up for the file at `path`.
pub(super) fn choose_made_up(
    index: &Index,
    segments: Range<usize>,
    path: &[u8],
    chosen: &mut DocSet,
) -> Result<()> {
    index.sources(segments, Some(path), |source, list| match source.has_made_up_ids {
        true => chosen.insert_list(&list),
        false => Ok(()),
    })
}

/// Refuses to cut `file` into lines unasked, if the index has it as one document.
pub(super) fn check_not_whole(index: &Index, path: &[u8], file: &InputFile<'_>) -> Result<()> {
    index.sources(0..index.segments().len(), Some(path), |source, list| {
        let Some(doc) = list.postings()?.next_doc()?.filter(|_| source.has_made_up_ids) else {
            return Ok(());
        };
        let segment = list.field.segment;
        if segment.deletions()?.is_some_and(|deleted| deleted.contains(doc)) {
            return Ok(());
        }
        let id = index.document(segment.base() + u64::from(doc))?.id;
        // The id of a line or a record ends in `#` and a number, and a whole file's in its name.
        if id.rsplit(|&byte| byte == b'/').next()
            != file.path.file_name().map(OsStr::as_encoded_bytes)
        {
            return Ok(());
        }
        let (id, name) = (String::from_utf8_lossy(&id), file.path.display());
        Err(Error::invalid(format_args!(
            "{name} is the one document {id:?}, but a file that is named is read as lines"
        ))
        .hint("add its directory with --sync, which keeps the id, or give --format text or lines"))
    })
}

/// The old documents of each file for whose new documents ids were made up.
pub(super) fn choose_same_files(engine: &Engine, index: &Index) -> Result<DocSet> {
    let (mut chosen, last) = (DocSet::new(engine)?, index.segments().len() - 1);
    index.sources(last..last + 1, None, |source, _| {
        match source.has_made_up_ids && source.path != SourceFile::PIPE.path {
            true => choose_made_up(index, 0..last, source.path, &mut chosen),
            false => Ok(()),
        }
    })?;
    Ok(chosen)
}

/// The old documents with the id of a new one. It is an error if that id was made up: the same
/// file's old documents are gone by now, so this is another's.
pub(super) fn choose_same_ids(engine: &Engine, index: &Index) -> Result<DocSet> {
    let (mut chosen, mut suspects) = (DocSet::new(engine)?, DocSet::new(engine)?);
    let Some((new, old)) = index.segments().split_last() else { return Ok(chosen) };
    // The new ids are looked up in order, so each search goes on from the one before.
    let mut cursors: Vec<_> =
        old.iter().map(|segment| (segment, segment.documents(), 0..0, false)).collect();
    let (mut documents, mut last_id) = (new.documents(), None);
    for rank in 0..new.len() {
        engine.check_cancelled()?;
        let id = documents.id_at(rank)?;
        if last_id.as_deref() != Some(id) {
            id.clone_into(last_id.get_or_insert_default());
            for (segment, documents, ranks, is_live) in &mut cursors {
                *ranks = documents.ranks_of(id, ranks.end)?;
                *is_live = chosen.insert_ranks(segment, ranks.clone())?;
            }
        }
        if cursors.iter().any(|&(.., is_live)| is_live) {
            suspects.insert_ranks(new, rank..rank + 1)?;
        }
    }

    // A document that is inserted twice both replaces another and has a made-up id.
    index.sources(old.len()..old.len() + 1, None, |source, list| match source.has_made_up_ids {
        true => suspects.insert_list(&list),
        false => Ok(()),
    })?;
    let mut end = 0;
    for range in suspects.ranges()? {
        let range = range?;
        if range.start < end {
            return Err(taken(index, range.start)?);
        }
        end = range.end;
    }
    Ok(chosen)
}

fn taken(index: &Index, doc: u64) -> Result<Error> {
    let (id, path) = (index.document(doc)?.id, index.path().display());
    let id = String::from_utf8_lossy(&id);
    let why = format!(
        "a new document would get the id {id:?}, which {path} has for one that is not known to be of the same file"
    );
    Ok(Error::invalid(why).hint(
        "give the records ids, or the file another name, or delete the old document; \
         add --sync replaces the whole corpus",
    ))
}
