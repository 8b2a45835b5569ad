//! Parquet as a format of records: which columns a job reads, and their values as fields.

use std::borrow::Cow;
use std::io::Write;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::parser::{Parser, Visit, VisitNamed};
use super::spec::{Reading, Spec};
use super::wanted::{self, Wanted};
use crate::disk::Disk;
use crate::io::entry::{Entry, Unit};
use crate::io::field::{Field, LISTED, no_field};
use crate::io::host::Host;
use crate::io::parquet::{self, Bound, LeafFilter, ParquetFile, Projection, RowSource, Schema};
use crate::io::probe::afford;
use crate::lock::lock;
use crate::memory::Share;
use crate::value::Value;
use crate::{Error, Result};

pub(super) const SPEC: Spec = Spec {
    name: "parquet",
    extensions: &["parquet"],
    described: ("each row of", "parquet"),
    starts: |head| head.starts_with(b"PAR1\x15"),
    has_fields: true,
    copies: 0,
    reading: Reading::Rows,
};

/// Reads a file's footer and page headers, and sets its layout and its memory.
pub(crate) fn probe(host: &dyn Host, entry: &mut Entry, wanted: &Wanted) -> Result<ParquetFile> {
    let name = entry.shown().to_string();
    let afford = |bytes, what| afford(host.budget(), bytes, format_args!("{name}: {what}"));
    let file = ParquetFile::open(host.disk(), entry, &wanted.folders, |bytes| {
        // A small footer is never the cause, so any refusal is left to the pages, which tell the whole need.
        if bytes <= 64 << 10 { Ok(()) } else { afford(bytes, "its Parquet footer") }
    })?;
    let columns = ParquetParser::choose(file.schema(), wanted, wanted.whole)
        .map_err(|why| Error::input(&name, why))?;
    entry.layout.numbered =
        wanted.needs_id && wanted.id_names().iter().all(|id| columns.known(id).flatten().is_none());
    // A list's text cannot be put together where it lies. Whole records declare their own copy.
    let (texts, usual_texts) = wanted.text_names();
    let is_list = |name: &&str| columns.known(name).flatten().is_some_and(|field| field.is_list);
    let is_copied = !wanted.keeps_records() && texts.iter().chain(&usual_texts).any(is_list);
    let copy = if is_copied { Share::RECORD.of(host.budget().cap()) } else { 0 };
    let pages = file.memory(&columns.rows.projection, &filters(&file, &wanted.bounds))?;
    (entry.layout.unit, entry.memory) = (Unit::Rows { splits: file.splits() }, pages + copy);
    entry.layout.body = file.rows();
    afford(pages, "holding its Parquet pages").map(|()| file)
}

/// The file that was opened last, by its path and its name. While a worker has it open, the next split
/// of it need not read the footer again.
pub(crate) type LastFile = Mutex<((std::path::PathBuf, usize), Weak<ParquetFile>)>;

/// Opens a split of a file. Its rows may be at most `largest_row` bytes, and the job wants only
/// those within its own `bound` too. Unless a row `is_whole`, it has only the columns that are named.
pub(crate) fn open(
    (disk, entry, split): (&Disk, &Entry, u64),
    (wanted, is_whole): (&Wanted, bool),
    bound: Option<&Bound>,
    largest_row: usize,
    last: &LastFile,
) -> Result<(parquet::Rows, Arc<dyn Parser>)> {
    let name = (entry.path.clone(), entry.name_start);
    let shared = Some(lock(last)).filter(|last| last.0 == name).and_then(|last| last.1.upgrade());
    let file = match shared {
        Some(file) => file,
        None => Arc::new(ParquetFile::open(disk, entry, &wanted.folders, |_| Ok(()))?),
    };
    *lock(last) = (name, Arc::downgrade(&file));
    let columns = ParquetParser::choose(file.schema(), wanted, is_whole)
        .map_err(|why| Error::input(entry.shown(), why))?;
    let filters = filters(&file, bound.into_iter().chain(&wanted.bounds));
    let rows = file.read(split, columns.rows.projection.clone(), filters);
    Ok((rows, Arc::new(ParquetParser { largest_text: largest_row, ..columns })))
}

fn filters<'a>(file: &ParquetFile, bounds: impl IntoIterator<Item = &'a Bound>) -> Vec<LeafFilter> {
    bounds.into_iter().filter_map(|bound| LeafFilter::new(file.schema(), bound)).collect()
}

/// The columns that a job reads of one file.
struct ParquetParser {
    rows: RowSource,
    /// The names that the job is known to ask for, and what each is in this file.
    known: Vec<(String, Option<parquet::Field>)>,
    /// A hash of those names, under which a [`Field`] remembers its place among them.
    hash: u64,
    is_whole: bool,
    /// A few bytes can be a long number, so a field's text is held to the size of a record.
    largest_text: usize,
    noted_opening: OnceLock<Option<Vec<u8>>>,
}

impl ParquetParser {
    fn choose(schema: &Arc<Schema>, wanted: &Wanted, is_whole: bool) -> Result<Self, String> {
        let names = schema.names();
        let (texts, usual_texts) = wanted.text_names();
        let all =
            wanted.named().chain(wanted.id_names()).chain(texts).chain(usual_texts.iter().copied());
        let resolved = all.map(|name| Ok((name.to_owned(), resolve(schema, &names, name)?)));
        let known: Vec<_> = resolved.collect::<Result<_, String>>()?;
        let has = |name: &str| known.iter().any(|(known, field)| known == name && field.is_some());
        let (id, text) = (
            wanted.id.iter().filter(|_| wanted.needs_id),
            wanted.text.iter().filter(|_| wanted.needs_text),
        );
        if let Some(name) = id.chain(text).find(|name| !has(name)) {
            return Err(no_field(name, &names));
        } else if !usual_texts.is_empty()
            && !wanted.text_is_optional
            && !usual_texts.into_iter().any(has)
        {
            return Err(wanted::no_text(&names));
        }
        let fields: Vec<_> = known.iter().filter_map(|(_, field)| field.clone()).collect();
        let is_whole = is_whole && wanted.select.is_empty();
        let rows =
            RowSource::new(Arc::new(Projection::new(schema, (!is_whole).then_some(&fields))));
        let hash = known.iter().fold(0, |hash, (name, _)| xxh3_64_with_seed(name.as_bytes(), hash));
        Ok(Self { rows, known, hash, is_whole, largest_text: 0, noted_opening: OnceLock::new() })
    }

    #[inline]
    fn known(&self, name: &str) -> Option<Option<&parquet::Field>> {
        self.known.iter().find(|(known, _)| known == name).map(|(_, field)| field.as_ref())
    }

    /// What `field` is in this file, if its column is read.
    #[inline(always)]
    fn resolved(&self, field: &Field) -> Option<Cow<'_, parquet::Field>> {
        let find = || self.known.iter().position(|(known, _)| known == field.name());
        match field.column(self.hash, find) {
            Some(at) => self.known[at].1.as_ref().map(Cow::Borrowed),
            None if self.is_whole => {
                self.rows.projection.schema().find(field.name()).map(Cow::Owned)
            }
            None => None,
        }
    }
}

impl Parser for ParquetParser {
    fn members<'a>(&'a self, row: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        self.rows.projection.members(row, self.largest_text, visit)
    }

    #[inline]
    fn find<'a>(&'a self, row: &'a [u8], field: &Field, visit: Visit<'_, 'a>) -> Result<bool> {
        let limit = self.largest_text;
        match self.resolved(field) {
            Some(field) if field.is_list && !field.is_object => {
                self.rows.projection.values(row, &field, limit, visit).map(|()| true)
            }
            Some(field) => {
                self.rows.projection.with_value(row, &field, limit, visit).map(|()| false)
            }
            None => Ok(false),
        }
    }

    #[inline]
    fn get<'a>(&'a self, row: &'a [u8], field: &Field) -> Result<Value<'a>> {
        let Some(field) = self.resolved(field) else { return Ok(Value::Missing) };
        self.rows.projection.with_value(row, &field, self.largest_text, Ok)
    }

    fn lend(
        &self,
        row: &[u8],
        field: &Field,
        visit: &mut dyn FnMut(&Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(field) = self.resolved(field) else { return visit(&Value::Missing) };
        self.rows.projection.with_value(row, &field, self.largest_text, |value| visit(&value))
    }

    fn path_to(&self, _: &[u8], field: &Field) -> Result<Option<Vec<usize>>> {
        Ok(self.resolved(field).and_then(|it| self.rows.projection.schema().struct_path(&it)))
    }

    fn may_have(&self, field: &Field) -> bool {
        self.known(field.name()).is_none_or(|field| field.is_some())
    }

    fn names(&self, _: &[u8]) -> Vec<String> {
        self.rows.projection.schema().names().into_iter().take(LISTED + 1).collect()
    }

    fn parquet_rows(&self) -> Option<&RowSource> {
        Some(&self.rows)
    }

    fn write_json(&self, row: &[u8], out: &mut dyn Write) -> Result<()> {
        self.rows.projection.write_json(row, None, out)
    }

    fn noted_opening(&self) -> Option<&[u8]> {
        self.noted_opening.get_or_init(|| self.rows.projection.schema().noted_opening()).as_deref()
    }
}

/// The field with the number or the `name`, unless two columns have that name.
fn resolve(
    schema: &Schema,
    names: &[String],
    name: &str,
) -> Result<Option<parquet::Field>, String> {
    wanted::find(names, name).map(|_| schema.find(name))
}
