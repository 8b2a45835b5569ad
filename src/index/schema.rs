//! What an index was built with: its fields, its analysis, and what it keeps of each document.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::date::{date_key, date_text};
use super::number::{number_key, number_text};
use crate::analysis::{Analysis, UNICODE_VERSION};
use crate::value::Value;
use crate::{Error, Result};

/// The most fields in an index.
pub(crate) const MAX_FIELDS: usize = 128;

/// How much a posting records. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Detail {
    /// No word is indexed. That leaves the stored text, and the keywords and numbers.
    None,
    /// Which documents hold a term. A search takes each frequency as 1.
    Docs,
    /// How often each holds it.
    Freqs,
    /// Where, which phrase queries need.
    #[default]
    Positions,
}

impl Detail {
    /// The levels that have postings.
    pub(crate) const ALL: [Detail; 3] = [Detail::Docs, Detail::Freqs, Detail::Positions];
    const BY_CODE: [Detail; 4] = [Detail::Docs, Detail::Freqs, Detail::Positions, Detail::None];

    /// Its byte in a manifest.
    pub(crate) fn code(self) -> u8 {
        Self::BY_CODE.iter().take_while(|&&other| other != self).count() as u8
    }

    pub(crate) fn of_code(code: u8) -> Option<Detail> {
        Self::BY_CODE.get(usize::from(code)).copied()
    }

    /// `none`, `docs`, `freqs` or `positions`.
    pub fn name(self) -> &'static str {
        match self {
            Detail::None => "none",
            Detail::Docs => "docs",
            Detail::Freqs => "freqs",
            Detail::Positions => "positions",
        }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Detail {
    type Err = Error;

    fn from_str(name: &str) -> Result<Detail> {
        let found = Detail::BY_CODE.into_iter().find(|detail| detail.name() == name);
        found.ok_or_else(|| Error::invalid("expected none, docs, freqs or positions"))
    }
}

/// How a field's values become terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FieldKind {
    /// Analyzed, with lengths and statistics of its own.
    Text,
    /// Each value is a term, exactly as it is.
    Keyword,
    /// Each value is a term that sorts as the number does: see [`number_key`](super::number_key).
    Number,
    /// Each value is an instant, and its term sorts as time does.
    Date,
}

impl FieldKind {
    pub(crate) const ALL: [FieldKind; 4] = [Self::Text, Self::Keyword, Self::Number, Self::Date];

    /// `text`, `keyword`, `number` or `date`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Keyword => "keyword",
            Self::Number => "number",
            Self::Date => "date",
        }
    }

    /// The flag that declares such a field.
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Text => "--field",
            Self::Keyword => "--keyword",
            Self::Number => "--number",
            Self::Date => "--date",
        }
    }

    /// The term of a value that is written as text, or `None` if it is not of this kind.
    pub(crate) fn term(self, text: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Text | Self::Keyword => Some(text.into()),
            Self::Number => number_key(text).map(Vec::from),
            Self::Date => Value::Text(text.into()).as_instant().map(date_key),
        }
    }

    /// A term as people read it, or `None` if no value has such a term.
    pub(crate) fn text(self, term: &[u8]) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Text | Self::Keyword => Some(term.into()),
            Self::Number => number_text(term).map(|text| text.into_bytes().into()),
            Self::Date => date_text(term).map(Cow::from),
        }
    }
}

/// One field of a [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Empty for the one text field of an index that names none.
    pub name: String,
    /// What it holds.
    pub kind: FieldKind,
}

/// The settings that all of an index's segments share.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schema {
    /// The rules that made the terms of the text fields.
    pub analysis: Analysis,
    /// The version of Unicode that those rules followed.
    pub unicode_version: (u8, u8, u8),
    /// How much each posting of a text field records.
    pub detail: Detail,
    /// Whether the text can be read back, from the records or on its own.
    pub stored: bool,
    /// Whether each whole record is kept, as JSON.
    pub records: bool,
    /// Whether the stored text is indexed for [`grep`](crate::grep).
    pub substrings: bool,
    /// Smaller blocks of text than usual, so that tests meet their edges. It is not stored.
    pub(crate) block_bytes: Option<u16>,
    /// The text fields, then the keywords, the numbers and the dates. A field's number is its place here.
    pub fields: Vec<Field>,
    /// The corpus's `--id-field`, which `add` uses again.
    pub id_field: Option<String>,
    /// The corpus's `--text-field`s, which are joined into the field without a name.
    pub joined_fields: Vec<String>,
    /// The corpus's flags and their values, which `add` reads its input with too. A flag with a `?`
    /// before it is one on which the indexes that were joined into this one disagreed.
    pub reading: Vec<(String, String)>,
}

impl Schema {
    /// One text field without a name, as in every index of format 1.
    pub(crate) fn nameless(analysis: Analysis, detail: Detail, stored: bool) -> Schema {
        Schema {
            analysis,
            unicode_version: UNICODE_VERSION,
            detail,
            stored,
            records: false,
            substrings: false,
            block_bytes: None,
            fields: vec![Field { name: String::new(), kind: FieldKind::Text }],
            id_field: None,
            joined_fields: Vec::new(),
            reading: Vec::new(),
        }
    }

    /// The number of the field with this name.
    pub fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name).filter(|_| !name.is_empty())
    }

    /// The numbers of the text fields.
    pub fn text_fields(&self) -> Range<usize> {
        0..self.fields.partition_point(|field| field.kind == FieldKind::Text)
    }

    /// The numbers of the keyword, number and date fields, each of which has a column.
    pub(crate) fn value_fields(&self) -> Range<usize> {
        self.text_fields().end..self.fields.len()
    }

    /// The number of the first hidden field, whose terms are the files that documents came from.
    pub(crate) fn source_field(&self) -> usize {
        self.fields.len()
    }

    /// How many fields a segment has: the named ones, and then the hidden ones.
    pub(crate) fn field_count(&self) -> usize {
        self.written_field() + 1
    }

    /// The number of the hidden field that has the [words as written](super::written).
    pub(crate) fn written_field(&self) -> usize {
        self.source_field() + 1
    }

    /// Whether that field is filled. Without a stemmer, the terms are the words.
    pub(crate) fn has_written_words(&self) -> bool {
        self.analysis.analyzer.stems() && self.analysis.revision >= 3 && self.detail > Detail::None
    }

    /// How much a posting of this field records.
    pub(crate) fn detail_of(&self, field: usize) -> Detail {
        if self.text_fields().contains(&field) { self.detail } else { Detail::Docs }
    }

    /// How many byte strings are stored for each document: its text fields, and then its record.
    pub(crate) fn stored_parts(&self) -> usize {
        if self.stored { self.text_fields().len() + usize::from(self.records) } else { 0 }
    }

    /// The bytes after each stored part. With substrings that is a line feed, so that no line runs
    /// on into the next part.
    pub(crate) fn part_separator(&self) -> &'static [u8] {
        if self.substrings { b"\n" } else { b"" }
    }

    /// Whether a text is left out where a reader can take it from the stored record. Substrings are
    /// found in the stored bytes, so they need the text without JSON's escapes.
    pub(crate) fn takes_text_from_records(&self) -> bool {
        self.records && !self.substrings
    }

    /// The names of a record's fields that a text field is made of. None stands for the usual ones.
    pub(crate) fn sources_of(&self, field: usize) -> &[String] {
        let name = &self.fields[field].name;
        if name.is_empty() { &self.joined_fields } else { std::slice::from_ref(name) }
    }

    /// Whether a document's length counts each term once, as Lucene's does without frequencies.
    /// The first revision of the rules counted every occurrence.
    pub(crate) fn counts_distinct_terms(&self) -> bool {
        self.detail == Detail::Docs && self.analysis.revision > 1
    }

    /// The names of the fields of one kind.
    pub(crate) fn names(&self, kind: FieldKind) -> Vec<&str> {
        let fields = self.fields.iter().filter(|field| field.kind == kind);
        fields.map(|field| &*field.name).filter(|name| !name.is_empty()).collect()
    }

    /// Each setting that shapes a segment, by its flag.
    pub(crate) fn settings(&self) -> Vec<(&'static str, String)> {
        let mut settings = vec![
            ("--analyzer", self.analysis.analyzer.to_string()),
            ("--fold-accents", self.analysis.fold_accents.to_string()),
            ("--stop-words", self.analysis.stop_words.map_or("unset".into(), |it| it.to_string())),
            ("--postings", self.detail.to_string()),
            ("--substrings", self.substrings.to_string()),
            ("--store-records", self.records.to_string()),
            ("--store", self.stored.to_string()),
        ];
        settings
            .extend(FieldKind::ALL.map(|kind| (kind.flag(), format!("{:?}", self.names(kind)))));
        settings
    }

    /// Marks the flags with which `other`, a part of the same index, chose or decoded its files otherwise.
    pub(crate) fn note_reading(&mut self, other: &Schema) {
        for (flag, mark) in [("--glob", "?--glob"), ("--encoding", "?--encoding")] {
            let of = |schema: &Schema, flag: &str| -> Vec<_> {
                schema.reading.iter().filter(|(name, _)| name == flag).cloned().collect()
            };
            let differs = of(self, flag) != of(other, flag) || !of(other, mark).is_empty();
            if differs && of(self, mark).is_empty() {
                self.reading.push((mark.into(), String::new()));
            }
        }
    }

    /// The first setting that keeps two indexes from being one, with its value in each.
    pub(crate) fn difference(&self, other: &Schema) -> Option<(&'static str, String, String)> {
        let mut pairs = self.settings().into_iter().zip(other.settings());
        if let Some(((flag, ours), (_, theirs))) = pairs.find(|(ours, theirs)| ours != theirs) {
            return Some((flag, ours, theirs));
        }
        // Only the names say how the text is read back from a record.
        if self.records && self.joined_fields != other.joined_fields {
            let names = |schema: &Schema| format!("{:?}", schema.joined_fields);
            return Some(("--text-field", names(self), names(other)));
        }
        let same_rules = self.analysis.same_terms(other.analysis)
            && self.counts_distinct_terms() == other.counts_distinct_terms();
        let revision = |schema: &Schema| schema.analysis.revision.to_string();
        (!same_rules)
            .then(|| ("the revision of the analysis rules", revision(self), revision(other)))
    }
}
