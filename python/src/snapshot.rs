//! One state of an index.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use extsort_mr::index::{FieldKind, Index};
use extsort_mr::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{detached, exception};
use crate::filter::LatestFilter;
use crate::text;

/// A file's time moves in ticks, so a change may leave it as it is for this long after another.
const TICK: Duration = Duration::from_millis(20);

const IDS_AT_A_TIME: u64 = 1024;

/// What tells a file from its earlier self.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: (u64, u64),
    length: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Option<Stamp> {
        let file = fs::metadata(path).ok()?;
        let modified = file.modified().ok()?;
        Some(Stamp { inode: (file.dev(), file.ino()), length: file.len(), modified })
    }

    /// Those of a file, or of a directory and its files.
    fn of_index(path: &Path) -> Vec<(PathBuf, Stamp)> {
        let inside = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        let paths = [path.to_owned()].into_iter().chain(inside);
        paths.filter_map(|path| Stamp::of(&path).map(|stamp| (path, stamp))).collect()
    }
}

/// A mapped file's last bytes. They end in a checksum, and no change that we make touches them.
struct Tail {
    path: PathBuf,
    stamp: Stamp,
    end: u64,
    bytes: Option<[u8; 32]>,
}

impl Tail {
    fn read(path: &Path, end: u64) -> Option<[u8; 32]> {
        let mut bytes = [0; 32];
        File::open(path).ok()?.read_exact_at(&mut bytes, end.checked_sub(32)?).ok().map(|()| bytes)
    }

    fn is_overwritten(&self) -> bool {
        let changed_in_place = |now: Stamp| now.inode == self.stamp.inode && now != self.stamp;
        Stamp::of(&self.path).is_some_and(changed_in_place)
            && Tail::read(&self.path, self.end) != self.bytes
    }
}

/// An open index, with the means to tell that its files have changed since.
#[pyclass(frozen, module = "extsort_mr._native")]
pub struct Snapshot {
    pub index: Index,
    pub latest_filter: LatestFilter,
    stamps: Vec<(PathBuf, Stamp)>,
    /// Whether a file had just been written, so that its stamp cannot be trusted.
    is_recent: bool,
    tails: Vec<Tail>,
}

#[pymethods]
impl Snapshot {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || {
            let (stamps, is_dir) = (Stamp::of_index(&path), path.is_dir());
            let is_recent =
                stamps.iter().any(|(_, it)| it.modified.elapsed().is_ok_and(|it| it < TICK));
            let index = Index::open(&path)?;
            let tail = |(path, stamp): (PathBuf, Stamp)| {
                let end = if is_dir { stamp.length } else { index.info().bytes };
                Tail { bytes: Tail::read(&path, end), path, stamp, end }
            };
            let tails =
                stamps.iter().filter(|(path, _)| path.is_file()).cloned().map(tail).collect();
            Ok(Self { index, latest_filter: LatestFilter::default(), stamps, is_recent, tails })
        })
    }

    /// Whether opening the index again could give another state. One that is gone cannot.
    fn is_stale(&self) -> bool {
        let mut now = self.stamps.iter().map(|(path, then)| (Stamp::of(path), then));
        match now.next() {
            Some((None, _)) => false,
            Some((Some(first), then)) if first == *then => {
                self.is_recent || now.any(|(now, then)| now != Some(*then))
            }
            _ => true,
        }
    }

    #[getter]
    fn documents(&self) -> u64 {
        self.index.info().documents
    }

    /// The settings that `Index.build` was given, and the counts.
    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (info, schema, dict) = (self.index.info(), self.index.schema(), PyDict::new(py));
        let names = |kind| {
            let fields = schema.fields.iter().filter(|it| it.kind == kind && !it.name.is_empty());
            Vec::from_iter(fields.map(|field| &field.name))
        };
        dict.set_item("documents", info.documents)?;
        dict.set_item("deleted", info.deleted)?;
        dict.set_item("segments", info.segments)?;
        dict.set_item("bytes", info.bytes)?;
        dict.set_item("analyzer", schema.analysis.analyzer.name())?;
        dict.set_item("fold_accents", schema.analysis.fold_accents)?;
        dict.set_item(
            "stop_words",
            schema.analysis.stop_words.map(|it| Vec::from_iter(it.iter())),
        )?;
        dict.set_item("postings", schema.detail.name())?;
        dict.set_item("store", schema.stored)?;
        dict.set_item("store_records", schema.records)?;
        dict.set_item("substrings", schema.substrings)?;
        dict.set_item("fields", names(FieldKind::Text))?;
        dict.set_item("keywords", names(FieldKind::Keyword))?;
        dict.set_item("numbers", names(FieldKind::Number))?;
        dict.set_item("dates", names(FieldKind::Date))?;
        dict.set_item("id_field", &schema.id_field)?;
        dict.set_item("text_fields", &schema.joined_fields)?;
        Ok(dict)
    }

    /// The number of the first document with this id.
    fn find(&self, py: Python<'_>, id: &[u8]) -> PyResult<Option<u64>> {
        detached(py, || self.intact()?.find(id)?.next().transpose())
    }

    /// The ids of the next few live documents from the number `first` on, and where to go on from.
    fn ids<'py>(
        &self,
        py: Python<'py>,
        first: u64,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Option<u64>)> {
        let (ids, next) = detached(py, || {
            let (index, mut ids) = (self.intact()?, Vec::new());
            let numbered = index.info().documents + index.info().deleted;
            let end = numbered.min(first + IDS_AT_A_TIME);
            index.for_each_id(first..end, |id| ids.push(id.to_vec()))?;
            Ok((ids, (end < numbered).then_some(end)))
        })?;
        let ids = ids.iter().map(|id| text::decode(py, id, "surrogateescape"));
        Ok((ids.collect::<PyResult<_>>()?, next))
    }

    /// The terms that the index's analyzer makes of a text.
    fn analyze(&self, text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        self.index.schema().analysis.analyze(text.as_bytes(), |token| {
            terms.push(String::from_utf8_lossy(token.term).into_owned())
        });
        terms
    }

    /// A document's record as JSON, with any note of its types, if the index stores records.
    fn record(&self, py: Python<'_>, doc: u64) -> PyResult<Option<String>> {
        // It takes microseconds, and winning the GIL back from a busy thread takes milliseconds.
        let read = || Ok(std::io::read_to_string(self.intact()?.noted_record(doc)?)?);
        self.index.schema().records.then(read).transpose().map_err(|error| exception(py, &error, 1))
    }

    /// A document's stored text, or that of one field.
    fn text(&self, py: Python<'_>, doc: u64, field: Option<&str>) -> PyResult<Vec<u8>> {
        detached(py, || {
            let (index, mut bytes) = (self.intact()?, Vec::new());
            index.require_text()?;
            match field.and_then(|name| index.schema().field(name)) {
                Some(field) => index.field_text(doc, field)?.read_to_end(&mut bytes)?,
                None => index.text(doc)?.read_to_end(&mut bytes)?,
            };
            Ok(bytes)
        })
    }
}

impl Snapshot {
    /// The index, unless a file has been overwritten in place: reading its map could kill the process.
    pub fn intact(&self) -> Result<&Index> {
        match self.tails.iter().find(|tail| tail.is_overwritten()) {
            None => Ok(&self.index),
            Some(Tail { path, .. }) => Err(Error::invalid(format_args!(
                "{} has been overwritten since this search; replace an index by renaming, not copying",
                path.display()
            ))),
        }
    }
}
