//! What the user can say about a corpus.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use encoding_rs::Encoding;

use super::filter::RecordFilter;
use crate::io::field_rules::FieldRules;
use crate::io::format::{Format, Wanted};
use crate::io::{Field, ReadSettings, Record};
use crate::value::{FieldType, Use};
use crate::{Error, Result};

/// How to read a [`Corpus`](super::Corpus). The default goes by file names and usual field names.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(super) format: Option<Format>,
    pub(super) globs: Vec<String>,
    pub(super) wanted: Wanted,
    /// A record must match all of these.
    pub(super) filters: Vec<RecordFilter>,
    pub(super) types: Vec<(String, FieldType)>,
    /// The fields whose columns are read by their types, and what for.
    pub(super) compared: BTreeMap<String, Use>,
    pub(super) encoding: Option<&'static Encoding>,
    pub(super) skip_errors: bool,
    pub(super) long_text: bool,
    pub(super) line_numbers: bool,
    pub(super) allows_growth: bool,
    pub(crate) first_number: Option<u64>,
    pub(super) repeats_text: bool,
    pub(super) left_out: Vec<PathBuf>,
    /// Whether `skip_errors` was set, even to its default, so that an index's setting gives way.
    pub(super) says_on_error: bool,
    /// The flags that were given for another corpus: an index's build, or the input of a reference.
    pub(super) inherited: Vec<String>,
    /// Whether the files are added to an index, and so need not be like those it was built from.
    pub(crate) is_addition: bool,
    /// Whether this is a reference corpus whose `format` was given for the input.
    pub(super) has_inputs_format: bool,
    pub(super) check: Option<RecordCheck>,
}

/// Says why a mapper would refuse a record, so that it can be skipped before it is counted.
#[derive(Clone)]
pub(super) struct RecordCheck(pub Arc<CheckFn>);
type CheckFn = dyn Fn(&Record<'_>) -> Result<(), String> + Send + Sync;

impl fmt::Debug for RecordCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Check")
    }
}

impl Options {
    /// Reads every file as `format`, whatever its name.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Takes only the files of a directory that match one of the patterns, and none that match a
    /// pattern after `!`. A pattern without a slash matches names at any depth.
    pub fn glob(mut self, pattern: impl Into<String>) -> Self {
        self.globs.push(pattern.into());
        self
    }

    /// The options for a corpus that these records are compared with. All its records count, none
    /// is written, and it may have a `format` and `text_fields` of its own.
    pub(crate) fn for_reference(mut self, format: Option<Format>, text_fields: &[String]) -> Self {
        (self.globs, self.filters, self.wanted.select, self.wanted.added) = Default::default();
        self.skip_errors = false;
        self.has_inputs_format = format.is_none();
        if format.is_some() {
            (self.format, self.wanted.header) = (format, None);
        }
        self.inherited
            .extend(["--id-field", "--encoding", "--header", "--no-header"].map(String::from));
        match text_fields {
            [] => self.inherited.push("--text-field".into()),
            _ => self.wanted.text = text_fields.into(),
        }
        self
    }

    /// The options for the reference of a call from Python, where either corpus may be Python's objects. Those
    /// come in a format that the package chose, which is `objects` for the reference.
    #[doc(hidden)]
    pub fn beside_objects(mut self, objects: Option<Format>) -> Self {
        if objects.is_some() || self.first_number.is_some() {
            (self.format, self.encoding, self.wanted.header) = (objects, None, None);
        }
        self
    }

    /// Takes ids from this field. Dots reach nested fields, and a number is a column, from 1.
    pub fn id_field(mut self, name: impl Into<String>) -> Self {
        self.wanted.id = Some(name.into());
        self
    }

    /// Adds a field to the text, in place of the usual ones.
    pub fn text_field(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if self.wanted.text.contains(&name) {
            self.repeats_text = true;
        } else {
            self.wanted.text.push(name);
        }
        self
    }

    /// Says that the mapper will ask records for this [`Field`](super::Field). Parquet reads only
    /// the columns that are named, and a TSV file's header is known by them.
    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.wanted.others.push(name.into());
        self
    }

    /// The same as [`field`](Self::field), for one whose values the mapper tells apart. A table's
    /// column then has one type, which its first rows show: numbers, booleans, times or text. Among
    /// the first three, markers such as `NA` are null. `007` is text.
    pub fn compared_field(self, name: impl Into<String>) -> Self {
        self.typed_field(name.into(), Use::Equality)
    }

    /// The same for a field whose values the mapper puts in order. `007` is then a number, and a
    /// column that could be read in several ways, such as `13,000`, needs a [`field_type`](Self::field_type).
    pub fn ordered_field(self, name: impl Into<String>) -> Self {
        self.typed_field(name.into(), Use::Order)
    }

    fn typed_field(mut self, name: String, purpose: Use) -> Self {
        let known = self.compared.entry(name.clone()).or_insert(purpose);
        *known = purpose.max(*known);
        self.field(name)
    }

    /// Reads the text of the field `name` as values of this type, in any format.
    pub fn field_type(mut self, name: impl Into<String>, field_type: FieldType) -> Self {
        let name = name.into();
        self.types.retain(|(other, _)| *other != name);
        self.types.push((name.clone(), field_type));
        self.field(name)
    }

    /// The same from `FIELD=TYPE`, as `--type` takes it.
    pub fn parse_type(self, setting: &str) -> Result<Self> {
        let why = || Error::invalid(format_args!("--type {setting} should be FIELD=TYPE"));
        let (name, field_type) = setting.rsplit_once('=').ok_or_else(why)?;
        Ok(self.field_type(name, field_type.parse()?))
    }

    /// Takes only the records that match `query`, such as `lang:en AND tokens:>=200`, and any
    /// earlier filter. The language is that of a search's filters.
    pub fn filter(mut self, query: &str) -> Result<Self> {
        let filter = RecordFilter::parse(query)?;
        for (name, is_range) in filter.fields.clone() {
            self = self.typed_field(name, if is_range { Use::Order } else { Use::Equality });
        }
        self.filters.push(filter);
        Ok(self)
    }

    /// Has a [`RecordWriter`](super::RecordWriter) write this field, after those selected before,
    /// and none that is not selected.
    pub fn select(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if !self.wanted.select.contains(&name) {
            self.wanted.select.push(name.clone());
        }
        self.field(name).without_added_field()
    }

    /// The field that the job adds is written after the selected ones, and is not read.
    fn without_added_field(mut self) -> Self {
        let Wanted { added, select, others, .. } = &mut self.wanted;
        if let Some((name, _)) = added.as_ref().filter(|_| select.len() > 1) {
            select.retain(|it| it != name);
            others.retain(|it| it != name || self.compared.contains_key(name));
        }
        self
    }

    /// Says that the job [gives](Record::with_field) each record that it writes this new field. A
    /// Parquet output takes the field's type from the `example`, which is JSON.
    pub fn added_field(mut self, name: impl Into<String>, example: impl Into<String>) -> Self {
        self.wanted.added = Some((name.into(), example.into()));
        self.without_added_field()
    }

    /// Says that the mapper may ask records for any field, or write them out whole.
    pub fn whole_records(mut self) -> Self {
        self.wanted.whole = true;
        self
    }

    /// Takes the first row of a CSV or TSV file as the names of its columns, whatever it looks like.
    pub fn header(mut self) -> Self {
        self.wanted.header = Some(true);
        self
    }

    /// Takes the first row of a CSV or TSV file as a record. Columns then go by their numbers.
    pub fn no_header(mut self) -> Self {
        self.wanted.header = Some(false);
        self
    }

    /// Needs no text field. A record's `data` is then empty, in the formats that have such fields.
    pub fn without_text(mut self) -> Self {
        self.wanted.needs_text = false;
        self
    }

    /// Lets a record lack all the usual fields of a text. See [`Record::has_text_field`].
    pub fn optional_text(mut self) -> Self {
        self.wanted.text_is_optional = true;
        self
    }

    /// Needs no ids, and makes none up. A record's `id` is then empty.
    pub fn without_ids(mut self) -> Self {
        self.wanted.needs_id = false;
        self
    }

    /// Takes blank lines as records under [`Format::Lines`]. Without ids, it takes a table's rows
    /// of empty cells too.
    pub fn keep_blank(mut self) -> Self {
        self.wanted.blanks = true;
        self
    }

    /// Has each record of [`Format::Lines`] know its line's number. If they are to be `exact`, blank
    /// lines are records too, and carriage returns stay.
    pub(crate) fn numbered_lines(mut self, exact: bool) -> Self {
        (self.line_numbers, self.wanted.returns) = (true, exact);
        self.wanted.blanks |= exact;
        self
    }

    /// Reads a file of lines that is being appended to up to the size that it was listed with, unless
    /// the job has a checkpoint. A file that is rewritten at a greater length looks the same, so this
    /// is only for an index, whose next sync compares the lines with their checksums.
    pub(crate) fn allow_growth(self) -> Self {
        Self { allows_growth: true, ..self }
    }

    /// Gives a line or a text file that is too large for the cap in pieces, cut between words.
    /// Only the mappers of `count` and `cooccur` know how to take those.
    #[doc(hidden)]
    pub fn long_text(self) -> Self {
        Self { long_text: true, ..self }
    }

    /// Gives the records of one stream that have no id the ids `first`, `first + 1` and so on, as if
    /// they had come with them. An index that is added to puts its next number in place of `first`.
    #[doc(hidden)]
    pub fn numbered_from(self, first: u64) -> Self {
        Self { first_number: Some(first), ..self }
    }

    /// Decodes files without a byte-order mark from the encoding with this
    /// [label](https://encoding.spec.whatwg.org/#names-and-labels), such as `gbk` or `latin1`.
    pub fn encoding(self, label: &str) -> Result<Self> {
        // Python spells two of them `latin-1` and `euc_kr`.
        let spellings = [label.to_owned(), label.replace('-', ""), label.replace('_', "-")];
        match spellings.iter().find_map(|it| Encoding::for_label_no_replacement(it.as_bytes())) {
            None => Err(Error::invalid(format!("there is no encoding called {label:?}"))
                .hint("some labels are utf-8, utf-16le, latin1, windows-1251, gbk and shift_jis")),
            encoding => Ok(Self { encoding, ..self }),
        }
    }

    /// Whether malformed and oversized records are skipped and counted, rather than errors.
    pub fn skip_errors(self, skip_errors: bool) -> Self {
        Self { skip_errors, says_on_error: true, ..self }
    }

    /// Leaves out this file or directory, such as the job's output, if it lies inside an input.
    pub fn leave_out(mut self, path: impl Into<PathBuf>) -> Self {
        self.left_out.push(path.into());
        self
    }

    /// Where errors are skipped, takes a record that fails `check` as malformed.
    pub(crate) fn check(
        self,
        check: impl Fn(&Record<'_>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { check: Some(RecordCheck(Arc::new(check))), ..self }
    }

    pub(crate) fn settings(&self) -> ReadSettings {
        ReadSettings {
            id_field: self.wanted.id.clone(),
            text_fields: self.wanted.text.clone(),
            flags: self.flags(),
            empty_directory: None,
            is_one_file: false,
            alters_lines: false,
        }
    }

    /// The rules for the fields, before any record has been seen.
    pub(super) fn rules(&self) -> FieldRules {
        FieldRules {
            given: self
                .types
                .iter()
                .map(|(name, given)| (Field::new(name), given.clone()))
                .collect(),
            sampled: Vec::new(),
            surveyed: OnceLock::new(),
            parquet: OnceLock::new(),
            select: self.wanted.select.iter().map(Field::new).collect(),
            first_names: Vec::new(),
            added: self.wanted.added.as_ref().map(|(name, _)| name.clone()),
        }
    }

    /// The fields that some record must have.
    pub(super) fn required(&self) -> impl Iterator<Item = &str> {
        let filtered = self.filters.iter().flat_map(|filter| &filter.fields).map(|(name, _)| name);
        let typed = self.types.iter().map(|(name, _)| name);
        filtered.chain(typed).chain(&self.wanted.select).map(String::as_str)
    }

    /// An option that was given and means nothing for `format`.
    pub(super) fn unused_by(&self, format: Format) -> Option<&'static str> {
        [
            ("--id-field", self.wanted.id.is_some() && !format.spec().has_fields),
            ("--text-field", !self.wanted.text.is_empty() && !format.spec().has_fields),
            ("--encoding", self.encoding.is_some() && format == Format::Parquet),
            ("--header", self.wanted.header == Some(true) && !format.is_table()),
            ("--no-header", self.wanted.header == Some(false) && !format.is_table()),
        ]
        .into_iter()
        .find_map(|(flag, unused)| (unused && !self.inherits(flag)).then_some(flag))
    }
}
