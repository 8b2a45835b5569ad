//! An open index: the segments of one file or of several, as one sequence of documents.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{IndexFile, Loading, not_an_index};
use super::format::layout::{PAGE, Statistics};
use super::info::Info;
use super::number::number_after;
use super::schema::{Detail, Schema};
use super::segment::{Document, Segment, lacks_detail};
use crate::disk::ResidentSet;
use crate::{Budget, Error, Reservation, Result};

/// Linux allows a process 65,530 memory areas. The files of an index beyond this many are copied.
const MAPPED_FILES: usize = 60_000;

/// An open index, which threads can share. It keeps the state that it was opened in.
///
/// Documents are numbered in the order in which they came. A deleted one keeps its number until a
/// merge, so the numbers may have gaps.
pub struct Index {
    path: PathBuf,
    schema: Arc<Schema>,
    files: Vec<IndexFile>,
    segments: Vec<Segment>,
    info: Info,
    _memory: Option<Reservation>,
}

impl Index {
    /// Maps a file and reads its two ends, in the same time at any size. A directory's files are
    /// opened as one index, in the order of their names, less those that start with `.` or `_`.
    ///
    /// While it is open, a file may be changed by [`jobs`](crate::jobs), or replaced by a rename. As
    /// with any mapped file, it must not be overwritten or cut in place: that can kill the process.
    pub fn open(path: impl AsRef<Path>) -> Result<Index> {
        Index::open_within(path, &Budget::new(usize::MAX))
    }

    /// Like [`open`](Self::open), with about 2 KiB for each file and segment reserved from `budget`.
    pub fn open_within(path: impl AsRef<Path>, budget: &Budget) -> Result<Index> {
        Index::open_all(&[path], budget, Loading::Mapped)
    }

    /// Like [`open_within`](Self::open_within), and the pages that have been read are within the
    /// budget too. They take an eighth of what is free there, so reads are slower.
    pub fn open_bounded(path: impl AsRef<Path>, budget: &Budget) -> Result<Index> {
        let pages = ResidentSet::of_size(budget, budget.available() / 8)?;
        Index::open_all(&[path], budget, Loading::Within(&pages))
    }

    /// Opens several indexes as one.
    pub(crate) fn open_all(
        paths: &[impl AsRef<Path>],
        budget: &Budget,
        loading: Loading,
    ) -> Result<Index> {
        let first = paths.first().ok_or_else(|| Error::invalid("no index is named"))?;
        let mut names = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            names.extend(if path.is_dir() { list(path)? } else { vec![path.to_owned()] });
        }
        let (copied, mut memory) =
            (least_files(&names), budget.reserve("the files of the index", 0)?);
        let (mut files, mut bytes) =
            (Vec::with_capacity(names.len()), copied.values().sum::<usize>());
        for (number, name) in names.iter().enumerate() {
            // The files still to come are taken to be like the last, so that a refusal names enough.
            let each = files.last().map_or(0, IndexFile::memory);
            bytes += each;
            memory.resize(bytes + each * (names.len() - number))?;
            let loading = if copied.contains_key(&number) { Loading::Copied } else { loading };
            files.push(IndexFile::open(name, loading)?);
        }
        Ok(Index { _memory: Some(memory), ..Index::of_files(first.as_ref(), files)? })
    }

    /// The index of at least one file.
    pub(super) fn of_files(path: &Path, files: Vec<IndexFile>) -> Result<Index> {
        let mut schema = files[0].manifest.schema.clone();
        files.iter().for_each(|file| schema.note_reading(&file.manifest.schema));
        let count = files.iter().map(|file| file.manifest.segments.len()).sum();
        let (schema, mut segments, mut base) = (Arc::new(schema), Vec::with_capacity(count), 0);
        for IndexFile { mapped, manifest, .. } in &files {
            if let Some((setting, ours, theirs)) = schema.difference(&manifest.schema) {
                let (first, other) = (files[0].mapped.path.display(), mapped.path.display());
                return Err(Error::invalid(format_args!(
                    "{first} and {other} cannot be one index: {setting} is {ours} in the first and \
                     {theirs} in the second"
                )));
            }
            for entry in &manifest.segments {
                segments.push(Segment::open(mapped.clone(), schema.clone(), entry.clone(), base)?);
                base += u64::from(entry.meta.documents);
            }
        }
        let info = Info::of(&schema, files.iter().map(|file| (&file.manifest, file.ends)));
        Ok(Index { path: path.to_owned(), schema, files, segments, info, _memory: None })
    }

    /// The index's counts and sizes.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Its fields, and all its other settings.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The counts of the field with this number, summed over the segments, so that scores do not
    /// depend on how the index was cut.
    pub fn statistics(&self, field: usize) -> Statistics {
        let segments = self.segments.iter();
        segments.filter_map(|segment| segment.entry().meta.fields.get(field).copied()).sum()
    }

    /// The document with this number.
    pub fn document(&self, doc: u64) -> Result<Document> {
        let (segment, doc) = self.locate(doc)?;
        segment.documents().get(doc).cloned()
    }

    /// Calls `each` with the id of every live document among those with these numbers.
    pub fn for_each_id(&self, docs: Range<u64>, mut each: impl FnMut(&[u8])) -> Result<()> {
        self.segments.iter().try_for_each(|segment| {
            let local =
                |doc: u64| (doc.clamp(segment.base(), segment.end()) - segment.base()) as u32;
            segment.for_each_live(local(docs.start)..local(docs.end), |_, document| {
                each(&document.id);
                Ok(())
            })
        })
    }

    /// The numbers of the live documents with this id, in order. Usually there is one at most.
    pub fn find(&self, id: impl AsRef<[u8]>) -> Result<impl Iterator<Item = Result<u64>>> {
        let mut found = Vec::new();
        for segment in &self.segments {
            let ranks = segment.documents().ranks_of(id.as_ref(), 0)?;
            if !ranks.is_empty() {
                found.push((segment, segment.deletions()?, ranks));
            }
        }
        Ok(found.into_iter().flat_map(|(segment, deletions, ranks)| {
            let is_deleted = move |doc| deletions.is_some_and(|deletions| deletions.contains(doc));
            let docs = ranks.map(|rank| segment.sorted_id(rank));
            docs.filter(move |doc| !doc.as_ref().is_ok_and(|&doc| is_deleted(doc)))
                .map(|doc| Ok(segment.base() + u64::from(doc?)))
        }))
    }

    /// One past the highest decimal number that has ever been an id here, or 0. Documents that are
    /// numbered from it on replace none, and take no id that a deleted one had.
    pub fn next_number(&self) -> Result<u64> {
        let (mut next, mut segments) = (0, self.segments.iter());
        for IndexFile { manifest, .. } in &self.files {
            next = next.max(manifest.next_number.unwrap_or(0));
            for segment in segments.by_ref().take(manifest.segments.len()) {
                let mut documents = segment.documents();
                for doc in (0..segment.len()).take_while(|_| manifest.next_number.is_none()) {
                    next = next.max(number_after(&documents.get(doc)?.id));
                }
            }
        }
        Ok(next)
    }

    /// Reads the whole index, and reports the first checksum or invariant that does not hold.
    pub fn verify(&self) -> Result<()> {
        self.verify_on(std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// Like [`verify`](Self::verify), which uses all the cores, on about so many `threads`.
    pub fn verify_on(&self, threads: usize) -> Result<()> {
        self.segments.iter().try_for_each(|segment| segment.verify(threads))?;
        self.files.iter().try_for_each(IndexFile::verify)
    }

    /// The name that it was opened by.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// A document's segment, and its number there.
    pub(crate) fn locate(&self, doc: u64) -> Result<(&Segment, u32)> {
        let is_before = |segment: &Segment| segment.end() <= doc;
        match self.segments.get(self.segments.partition_point(is_before)) {
            Some(segment) => Ok((segment, (doc - segment.base()) as u32)),
            None => {
                let count = self.info.documents + self.info.deleted;
                Err(Error::invalid(format_args!("there is no document {doc} among {count}")))
            }
        }
    }

    /// The number of the line of a file that a document is, if it is one and its text is stored.
    pub(crate) fn line_number(&self, doc: u64) -> Result<Option<u64>> {
        let (segment, doc) = self.locate(doc)?;
        segment.line_numbers().get(doc)
    }

    /// Refuses `what` unless the postings have this much detail.
    pub(crate) fn require(&self, detail: Detail, what: &str) -> Result<()> {
        if self.schema.detail >= detail {
            Ok(())
        } else {
            Err(lacks_detail(&self.path, detail, what))
        }
    }

    /// Refuses a field's number that the schema does not have.
    pub(super) fn check_field(&self, field: usize) -> Result<()> {
        match field < self.schema.fields.len() {
            true => Ok(()),
            false => {
                Err(Error::invalid(format_args!("{} has no field {field}", self.path.display())))
            }
        }
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Index").field("path", &self.path).finish_non_exhaustive()
    }
}

/// The smallest files, as many as cannot be mapped, by their numbers and with the memory for a copy.
fn least_files(names: &[PathBuf]) -> BTreeMap<usize, usize> {
    let Some(count) = names.len().checked_sub(MAPPED_FILES) else { return BTreeMap::new() };
    let size = |name: &PathBuf| name.metadata().map_or(0, |it| it.len() as usize);
    let mut sizes: Vec<_> =
        names.iter().map(|it| size(it).next_multiple_of(PAGE)).enumerate().collect();
    sizes.sort_by_key(|&(_, size)| size);
    sizes.into_iter().take(count).collect()
}

/// The index files of a directory, in order.
fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let names = dir.read_dir().and_then(|entries| entries.map(|it| Ok(it?.file_name())).collect());
    let mut names: Vec<_> = names.map_err(|error| Error::io("read", dir, error))?;
    names.retain(|name| !matches!(name.as_encoded_bytes(), [b'.' | b'_', ..]));
    names.sort();
    match names.is_empty() {
        true => Err(not_an_index(dir).hint("the directory has no files")),
        false => Ok(names.iter().map(|name| dir.join(name)).collect()),
    }
}
