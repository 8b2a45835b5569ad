//! What the files of a corpus have in common.

use super::open::Corpus;
use crate::Result;
use crate::io::format::Format;
use crate::io::{Entry, Unit};

impl Corpus {
    /// Says what is taken as a document, for a summary.
    #[doc(hidden)]
    pub fn describe(&self) -> String {
        let describe = |(format, &(files, numbered)): (&Format, &(u64, u64))| {
            let (part, kind) = format.spec().described;
            let plural = if files == 1 { "" } else { "s" };
            let ids = if numbered > 0 { " (numbered, for want of an id field)" } else { "" };
            format!("{part} {files} {kind} file{plural}{ids}")
        };
        let parts: Vec<_> = self.formats.iter().map(describe).collect();
        if parts.is_empty() { "nothing, as there are no files".into() } else { parts.join(" and ") }
    }

    /// The memory that reading one of the files takes.
    pub(crate) fn source_bytes(&self) -> usize {
        self.files.needs().source_bytes
    }

    /// Whether the user has said how this field's text is read.
    pub(crate) fn has_given_type(&self, field: &str) -> bool {
        self.rules.given_type(field.as_bytes()).is_some()
    }

    /// Whether the footers tell the number of records: every row is one, and its offset is its number.
    pub(crate) fn has_known_rows(&self) -> bool {
        // A file that is left out has a split too.
        let (needs, options) = (self.files.needs(), &self.options);
        let is_all =
            self.is_parquet() && needs.streams + needs.other_sources == self.files.splits();
        is_all && !options.skip_errors && options.filters.is_empty()
    }

    /// Whether all the files are Parquet.
    #[doc(hidden)]
    pub fn is_parquet(&self) -> bool {
        self.formats.keys().all(|&format| format == Format::Parquet)
    }

    /// Whether any file is read in this `format`.
    pub(crate) fn has_format(&self, format: Format) -> bool {
        self.formats.contains_key(&format)
    }

    /// Calls `visit` with each file that is read.
    pub(crate) fn for_each_file(&self, mut visit: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
        self.files.for_each(|entry| match entry.layout.unit {
            Unit::Binary | Unit::Special => Ok(()),
            _ => visit(entry),
        })
    }
}
