//! What an index says of itself.

use super::format::layout::{SECTION_NAMES, Section, Statistics};
use super::format::manifest::{Ends, Manifest};
use super::schema::Schema;

/// An index's counts and sizes. Its settings are in its [`Schema`].
///
/// Terms, tokens and postings are those of the text fields. Deleted documents count in them until
/// a merge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The version of the file format; for a directory, the latest of its files'.
    pub format_version: u32,
    /// Documents that have not been deleted.
    pub documents: u64,
    /// Deleted documents that no merge has dropped yet. They keep their numbers until then.
    pub deleted: u64,
    /// The segments that hold the documents.
    pub segments: usize,
    /// Documents with at least one term, in the text field that has the most of them.
    pub documents_with_terms: u64,
    /// Distinct terms, summed over the fields and the segments.
    /// [`Index::count_terms`](super::Index::count_terms) counts each once.
    pub terms: u64,
    /// Occurrences of terms.
    pub tokens: u64,
    /// (term, document) pairs.
    pub postings: u64,
    /// The size of the file, or of all the files.
    pub bytes: u64,
    sections: Vec<(&'static str, u64)>,
}

impl Info {
    /// The name and size of each kind of section. They add up to [`bytes`](Self::bytes).
    pub fn sections(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.sections.iter().copied()
    }

    /// Adds the figures of another file of the same index.
    pub(crate) fn add(&mut self, other: &Self) {
        self.format_version = self.format_version.max(other.format_version);
        self.documents += other.documents;
        self.deleted += other.deleted;
        self.segments += other.segments;
        self.documents_with_terms += other.documents_with_terms;
        self.terms += other.terms;
        self.tokens += other.tokens;
        self.postings += other.postings;
        self.bytes += other.bytes;
        for (name, bytes) in other.sections() {
            match self.sections.iter_mut().find(|(known, _)| *known == name) {
                Some((_, sum)) => *sum += bytes,
                None => self.sections.push((name, bytes)),
            }
        }
    }

    /// Sums up the files of an index, all of which have this schema.
    pub(super) fn of<'a>(
        schema: &Schema,
        files: impl Iterator<Item = (&'a Manifest, Ends)> + Clone,
    ) -> Info {
        let segments = || files.clone().flat_map(|(manifest, _)| &manifest.segments);
        let mut sections: Vec<_> = (0..SECTION_NAMES.len())
            .map(|at| (SECTION_NAMES[at], segments().map(|it| it.meta.section_bytes[at]).sum()))
            .collect();
        let of_files = |size: fn(Ends) -> u64| files.clone().map(|(_, ends)| size(ends)).sum();
        sections[Section::Header as usize].1 += of_files(|ends| ends.header_bytes);
        sections.push(("deletions", segments().map(|it| it.deletions_bytes()).sum()));
        sections.push(("footer", of_files(|ends| ends.footer_bytes)));
        let bytes: u64 = of_files(|ends| ends.length);
        let used = sections.iter().map(|(_, bytes)| bytes).sum();
        sections.push(("unused", bytes.saturating_sub(used)));

        let field = |field: usize| segments().map(|it| it.meta.fields[field]).sum();
        let fields: Vec<Statistics> = schema.text_fields().map(field).collect();
        let Statistics { terms, tokens, postings, .. } = fields.iter().copied().sum();
        let deleted = segments().map(|it| u64::from(it.deleted())).sum();
        Info {
            format_version: files.clone().map(|(_, ends)| ends.version).max().unwrap_or(0),
            documents: segments().map(|it| u64::from(it.meta.documents)).sum::<u64>() - deleted,
            deleted,
            segments: segments().count(),
            documents_with_terms: fields.iter().map(|field| field.documents).max().unwrap_or(0),
            terms,
            tokens,
            postings,
            bytes,
            sections,
        }
    }
}
