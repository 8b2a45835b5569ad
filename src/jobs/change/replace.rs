//! Which documents give way to those of an index's last segment.

use std::ops::Range;

use super::doc_set::DocSet;
use crate::corpus::InputFile;
use crate::index::segment::{Documents, Segment, Term};
use crate::index::{Index, SourceFile};
use crate::mapreduce::Engine;
use crate::{Error, Result};

/// Chooses the documents in these segments whose ids were made up for the file with these `names`.
pub(super) fn choose_made_up(
    index: &Index,
    segments: Range<usize>,
    names: &[&[u8]],
    chosen: &mut DocSet,
) -> Result<()> {
    index.sources_named(segments, names, |source, list| match source.has_made_up_ids {
        true => chosen.insert_live(&list),
        false => Ok(()),
    })
}

/// A text file is one document if it is found in a directory, and one for each line if it is named.
/// This refuses a named file where the index suggests that the first was meant.
pub(super) struct NamedFiles<'a> {
    index: &'a Index,
    /// The id of a document that is a whole file, if there is one, once that has been looked for.
    example: Option<Option<Vec<u8>>>,
}

impl<'a> NamedFiles<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, example: None }
    }

    pub fn check(&mut self, names: &[&[u8]], file: &InputFile<'_>) -> Result<()> {
        if !file.is_lines_by_default {
            return Ok(());
        }
        let (index, segments) = (self.index, 0..self.index.segments().len());
        let (mut own, mut is_known) = (None, false);
        index.sources_named(segments.clone(), names, |source, list| {
            if let Some(id) = first_id(index, &list)? {
                is_known = true;
                own = own.take().or(is_whole_file(&source, &id).then_some(id));
            }
            Ok(())
        })?;
        if !is_known && self.example.is_none() {
            let mut found = None;
            index.sources(segments, |source, list| {
                if found.is_none() && source.has_made_up_ids {
                    found = first_id(index, &list)?.filter(|id| is_whole_file(&source, id));
                }
                Ok(())
            })?;
            self.example = Some(found);
        }
        let shown = |id: &[u8]| format!("{:?}", String::from_utf8_lossy(id));
        let fact = match (own, &self.example) {
            (Some(id), _) => format!("is the one document {}", shown(&id)),
            (None, Some(Some(id))) if !is_known => {
                format!("would join whole files such as {}", shown(id))
            }
            _ => return Ok(()),
        };
        let name = file.path.display();
        Err(Error::invalid(format_args!("{name} {fact}, but a file that is named is read as lines"))
            .hint("add its directory with --sync, which keeps the ids alike, or give --format text or lines"))
    }
}

/// The id of a list's first document, unless that is deleted.
fn first_id(index: &Index, list: &Term) -> Result<Option<Vec<u8>>> {
    let (segment, first) = (list.field.segment, list.postings()?.next_doc()?);
    let deletions = segment.deletions()?;
    let live = first.filter(|&doc| !deletions.is_some_and(|deletions| deletions.contains(doc)));
    live.map(|doc| Ok(index.document(segment.base() + u64::from(doc))?.id)).transpose()
}

/// The made-up id of a line or a record ends in `#` and a number, and a whole file's in its name.
fn is_whole_file(source: &SourceFile, id: &[u8]) -> bool {
    let [file, id] = [source.name, id].map(|path| path.rsplit(|&byte| byte == b'/').next());
    source.has_made_up_ids && file == id
}

/// The old documents of each file for whose new documents ids were made up.
pub(super) fn choose_same_files(engine: &Engine, index: &Index) -> Result<DocSet> {
    let (mut chosen, last) = (DocSet::new(engine)?, index.segments().len() - 1);
    index.sources(last..last + 1, |source, _| {
        match source.has_made_up_ids && source.name != SourceFile::PIPE.name {
            true => choose_made_up(index, 0..last, &[source.name], &mut chosen),
            false => Ok(()),
        }
    })?;
    Ok(chosen)
}

/// Looks ids up in some segments. They come in order, so each search goes on from the one before.
pub(super) struct IdLookup<'a>(Vec<(&'a Segment, Documents<'a>, u32)>);

impl<'a> IdLookup<'a> {
    pub fn new(segments: &'a [Segment]) -> Self {
        Self(segments.iter().map(|segment| (segment, segment.documents(), 0)).collect())
    }

    /// Chooses the live documents with this id, and says whether there are any.
    pub fn choose(&mut self, id: &[u8], chosen: &mut DocSet) -> Result<bool> {
        self.0.iter_mut().try_fold(false, |any, (segment, documents, from)| {
            let ranks = documents.ranks_of(id, *from)?;
            *from = ranks.end;
            Ok(chosen.insert_ranks(segment, ranks)? || any)
        })
    }
}

/// Hands out each id of a segment in order, with the ranks of the documents that have it.
pub(super) fn for_each_id(
    engine: &Engine,
    segment: &Segment,
    mut each: impl FnMut(&[u8], Range<u32>) -> Result<()>,
) -> Result<()> {
    let (mut documents, mut id, mut start) = (segment.documents(), Vec::new(), 0);
    for rank in 0..segment.len() {
        engine.check_cancelled()?;
        let next = documents.id_at(rank)?;
        if rank > 0 && next != id {
            each(&id, std::mem::replace(&mut start, rank)..rank)?;
        }
        next.clone_into(&mut id);
    }
    each(&id, start..segment.len())
}

/// The documents whose id a later one in the last segment has too, and how many are of that segment. It is an error if a made-up id
/// meets an old document: the same file's old documents are gone by now, so this is another's.
pub(super) fn choose_same_ids(engine: &Engine, index: &Index) -> Result<(DocSet, u64)> {
    let (mut chosen, mut suspects) = (DocSet::new(engine)?, DocSet::new(engine)?);
    let Some((new, old)) = index.segments().split_last() else { return Ok((chosen, 0)) };
    let (mut lookup, mut superseded) = (IdLookup::new(old), 0);
    for_each_id(engine, new, |id, ranks| {
        // Documents with one id are ranked in input order, and the last edit wins.
        chosen.insert_ranks(new, ranks.start..ranks.end - 1)?;
        superseded += ranks.len() as u64 - 1;
        if lookup.choose(id, &mut chosen)? {
            suspects.insert_ranks(new, ranks)?;
        }
        Ok(())
    })?;

    // A document that is inserted twice both replaces another and has a made-up id.
    index.sources(old.len()..old.len() + 1, |source, list| match source.has_made_up_ids {
        true => suspects.insert_live(&list),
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
    Ok((chosen, superseded))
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
