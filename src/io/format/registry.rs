//! The table of formats.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::spec::{Reading, Spec};
use super::{html, json, parquet, plain, table, tagged, warc};
use crate::Error;
use crate::io::compression::Compression;
use crate::io::entry::Entry;

/// How a file holds its documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Format {
    /// Lines of `id<TAB>text`, or tab-separated columns under a header.
    Tsv,
    /// Rows under a header, with quoting.
    Csv,
    /// Objects: one a line, pretty-printed, or in an array.
    Json,
    /// Apache Parquet rows.
    Parquet,
    /// `<DOC>` elements, each with a `<DOCNO>`.
    Trec,
    /// One page in each file.
    Html,
    /// One document in each file.
    Text,
    /// One document on each line.
    Lines,
    /// The pages of a web archive, or their texts in a WET file.
    Warc,
}

/// In the order of [`Format`].
const TABLE: [(Format, &Spec); 9] = [
    (Format::Tsv, &table::TSV),
    (Format::Csv, &table::CSV),
    (Format::Json, &json::SPEC),
    (Format::Parquet, &parquet::SPEC),
    (Format::Trec, &tagged::SPEC),
    (Format::Html, &html::SPEC),
    (Format::Text, &plain::TEXT),
    (Format::Lines, &plain::LINES),
    (Format::Warc, &warc::SPEC),
];

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &{
        let (mut all, mut row) = ([Self::Lines; TABLE.len()], 0);
        while row < TABLE.len() {
            all[row] = TABLE[row].0;
            assert!(all[row] as usize == row);
            row += 1;
        }
        all
    };

    /// The name that `--format` takes.
    pub fn name(self) -> &'static str {
        self.spec().name
    }

    pub(crate) fn spec(self) -> &'static Spec {
        TABLE[self as usize].1
    }

    /// The format of a listed file.
    pub(crate) fn of_entry(entry: &Entry) -> Self {
        Self::ALL[usize::from(entry.layout.format)]
    }

    /// The format that the extension of `path` stands for, behind any suffix of compression.
    #[doc(hidden)]
    pub fn of_name(path: &Path) -> Option<Self> {
        let extension = Path::new(Self::uncompressed_name(path)?).extension()?;
        Self::find(|spec| spec.extensions.iter().any(|it| extension.eq_ignore_ascii_case(it)))
    }

    /// The file's name, less any suffix of compression.
    pub(crate) fn uncompressed_name(path: &Path) -> Option<&OsStr> {
        if Compression::of_name(path).is_some() { path.file_stem() } else { path.file_name() }
    }

    /// The format with ids of its own that a file seems to have, going by its first bytes.
    pub(crate) fn of_bytes(head: &[u8]) -> Option<Self> {
        Self::find(|spec| (spec.starts)(head.trim_ascii_start()))
    }

    fn find(is_it: impl Fn(&Spec) -> bool) -> Option<Self> {
        TABLE.iter().find(|(_, spec)| is_it(spec)).map(|(format, _)| *format)
    }

    /// Whether its fields are cells, which are written as text whatever their type.
    #[inline]
    pub(crate) fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }

    /// Whether a file is one document.
    pub(crate) fn is_whole_file(self) -> bool {
        matches!(self.spec().reading, Reading::Files { .. })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().find(|format| format.name().eq_ignore_ascii_case(name));
        known.copied().ok_or_else(|| Error::invalid(format!("there is no format called {name:?}")))
    }
}
