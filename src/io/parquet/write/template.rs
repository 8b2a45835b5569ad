//! What the files of an output have in common: the schema, the metadata and the compression.

use std::fmt;
use std::path::Path;

use super::infer::Inferred;
use super::metadata::FileNotes;
use super::unify::{MOST_CATEGORIES, is_same, merge_categories, unify_fields};
use crate::io::parquet::decompress::{BROTLI, GZIP, ZSTD};
use crate::io::parquet::footer::WRITER;
use crate::io::parquet::read::ParquetFile;
use crate::io::parquet::schema::{Node, Repetition, Schema};
use crate::io::parquet::thrift::ThriftWriter;
use crate::io::parquet::types::{Pairs, Physical};
use crate::{Error, Result};

/// The schema and the metadata of an output.
pub(crate) struct Template {
    pub(super) schema: Schema,
    pub rows: RowOrigin,
    /// Whether the input was compressed for size, so that the output should be too.
    pub(super) is_dense: bool,
    metadata: Pairs,
    /// The fields of `--select`, if it was given.
    pub(super) selected: Vec<String>,
}

/// How an output's rows are made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RowOrigin {
    /// They are the input's, unless a job edits them.
    Copied,
    Recast,
    Shredded,
}

/// Makes a template for the rows of some Parquet files. Their implied columns become stored ones.
#[derive(Default)]
pub(crate) struct Unifier {
    selected: Vec<String>,
    columns: Vec<Node>,
    /// The metadata and whether its pages are dense, once there has been a file.
    first: Option<(FileNotes, bool)>,
    /// Whether the columns are not just those that each file stores.
    is_changed: bool,
}

impl Unifier {
    /// Only the `selected` fields are written, unless there are none.
    pub fn new(selected: &[String]) -> Self {
        Self { selected: selected.into(), is_changed: !selected.is_empty(), ..Self::default() }
    }

    /// Widens the schema for the rows of `file`, or says in which column it cannot.
    pub fn admit(&mut self, file: &ParquetFile) -> Result<Option<String>> {
        let mut columns = file.schema().root.children.clone();
        let notes = FileNotes::read(&file.footer, &mut columns);
        if !self.selected.is_empty() {
            let whole = Schema::new(&file.schema().path, columns);
            let found = self.selected.iter().map(|name| {
                let Some((node, above)) = whole.selected(name)? else { return Ok(None) };
                let repetition = if above.levels.definition > 0 {
                    node.repetition.max(Repetition::Optional)
                } else {
                    node.repetition
                };
                Ok(Some(Node { name: name.clone(), repetition, ..node.clone() }))
            });
            columns = found.filter_map(Result::transpose).collect::<Result<_>>()?;
        }
        columns.iter_mut().try_for_each(|column| read_categories(file, column))?;
        let stored = file.footer.schema().next().and_then(|root| root.int(5));
        self.is_changed |= stored != Some(columns.len());
        let Some((first, _)) = &mut self.first else {
            let codec =
                (0..file.footer.row_groups()).find_map(|group| *file.chunks(group).first()?);
            let is_dense = matches!(codec.map(|it| it.codec), Some(ZSTD | GZIP | BROTLI));
            (self.columns, self.first) = (columns, Some((notes, is_dense)));
            return Ok(None);
        };
        first.unify(notes);
        let is_alike = |(a, b): (&Node, &Node)| a.name == b.name && is_same(a, b);
        self.is_changed |=
            columns.len() != self.columns.len() || !columns.iter().zip(&self.columns).all(is_alike);
        Ok(unify_fields(&mut self.columns, columns, "")
            .err()
            .map(|why| format!("the column {why}")))
    }

    /// The template, with any column that the job adds: its name, and an example of its JSON.
    pub fn finish(mut self, added: Option<&(String, String)>) -> Result<Template> {
        let is_lacked = |name: &&String| self.columns.iter().all(|column| column.name != **name);
        if let Some(lacked) = self.selected.iter().find(is_lacked) {
            return Err(Error::invalid(format_args!("no file has the field {lacked:?}")));
        }
        self.columns.sort_by_key(|column| self.selected.iter().position(|it| *it == column.name));
        if let Some((name, example)) = added {
            if self.columns.iter().any(|column| column.name == *name) {
                return Err(Error::invalid(format_args!(
                    "the records have a field {name:?} already"
                )));
            }
            self.columns.push(Inferred::column_like(name, example));
        }
        let (is_changed, (notes, is_dense)) =
            (self.is_changed || added.is_some(), self.first.unzip());
        let schema = Schema::new(Path::new("the output"), self.columns);
        if schema.leaves.is_empty() {
            return Err(Error::invalid(
                "a Parquet file needs a column, and the input has none to give it",
            ));
        }
        let metadata = notes.unwrap_or_default().finish(&schema.root.children, is_changed);
        let rows = if is_changed { RowOrigin::Recast } else { RowOrigin::Copied };
        Ok(Template {
            schema,
            rows,
            is_dense: is_dense == Some(true),
            metadata,
            selected: self.selected,
        })
    }
}

/// Gives each categorical leaf under `node` the values of its dictionaries in `file`. pandas takes
/// its categories and their order from those, so an output's dictionaries start with them.
fn read_categories(file: &ParquetFile, node: &mut Node) -> Result<()> {
    let categories = node.arrow.as_mut().and_then(|arrow| arrow.categories.as_mut());
    let Some(categories) = categories.filter(|_| node.physical == Some(Physical::Bytes)) else {
        return node.children.iter_mut().try_for_each(|child| read_categories(file, child));
    };
    (0..file.footer.row_groups()).try_for_each(|group| {
        let Some(mut column) = file.column(&file.chunks(group), node.leaves.start, &[])? else {
            return Ok(());
        };
        column.read_dictionary(&file.file)?;
        merge_categories(categories, &column.dictionary.page, false).map_err(|why| {
            Error::input(
                file.schema().path.display(),
                format_args!("the column {:?} {why}", node.name),
            )
        })
    })
}

impl Template {
    /// The template for records whose fields have been `inferred`, and any that the job adds.
    pub fn of_inferred(
        inferred: &Inferred,
        are_cells: bool,
        added: Option<&(String, String)>,
    ) -> Result<Self> {
        let template =
            Unifier { columns: inferred.columns(are_cells), ..Unifier::default() }.finish(added)?;
        Ok(Self { rows: RowOrigin::Shredded, ..template })
    }

    /// The memory that this takes, and that a footer takes while it is written.
    pub fn memory(&self) -> usize {
        let mut bytes =
            3 * self.metadata.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>();
        self.schema.root.for_each(&mut |node| {
            let categories =
                node.arrow.as_ref().and_then(|it| Some(it.categories.as_ref()?.values.len()));
            bytes += Schema::NODE_MEMORY + 4 * node.name.len() + categories.unwrap_or(0);
        });
        bytes
    }

    /// The PLAIN values that a leaf's dictionary starts with.
    pub(super) fn categories(&self, leaf: usize) -> &[u8] {
        let categories =
            self.schema.path_to(leaf).last().and_then(|it| it.arrow.as_ref()?.categories.as_ref());
        categories
            .filter(|it| it.is_ordered || it.values.len() <= MOST_CATEGORIES)
            .map_or(&[], |it| &it.values)
    }

    /// The start of a footer: all before the number of rows.
    pub(super) fn footer_head(&self) -> ThriftWriter {
        let mut elements = Vec::new();
        self.schema.root.for_each(&mut |node| {
            let width =
                if let Some(Physical::Fixed(width)) = node.physical { Some(width) } else { None };
            let element = ThriftWriter::default()
                .maybe(node.physical, |it, physical| it.i32(1, physical.code()))
                .maybe(width, |it, width| it.i32(2, width))
                .i32(3, node.repetition as u8)
                .binary(4, node.name.as_bytes())
                .maybe(node.physical.is_none().then_some(node.children.len()), |it, len| {
                    it.i32(5, len as i64)
                });
            elements.push(node.annotation.write(element));
        });
        ThriftWriter::default().i32(1, 1).structs(2, elements)
    }

    /// Adds the end of a footer: all after the row groups.
    pub(super) fn footer_tail(&self, footer: ThriftWriter) -> ThriftWriter {
        let pairs = self
            .metadata
            .iter()
            .map(|(key, value)| ThriftWriter::default().binary(1, key).binary(2, value));
        let by_type = |_| ThriftWriter::default().structure(1, ThriftWriter::default());
        footer
            .structs(5, pairs)
            .binary(6, WRITER.as_bytes())
            .structs(7, self.schema.leaves.iter().map(by_type))
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.schema.names()).finish()
    }
}
