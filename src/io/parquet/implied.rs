//! Columns that a file has, for its usual readers, though no page holds them.

use std::collections::BTreeSet;

use percent_encoding::percent_decode;
use serde::Deserialize;

use super::footer::Footer;
use super::row::frame;
use super::schema::{LeafOrigin, Node};
use super::types::{Logical, Physical};

/// The key of pandas' metadata in a footer.
pub(super) const PANDAS: &str = "pandas";

/// The columns that folders stand for, as Hive and Spark write them: `year=2001/part-0.parquet`.
#[derive(Clone, Debug, Default)]
pub(crate) struct FolderColumns {
    /// As in pyarrow, there are none if the input is one file that is named by itself.
    pub are_ignored: bool,
    /// A column is of integers only if that loses nothing in any folder: `month=01` makes it text.
    text: BTreeSet<String>,
}

impl FolderColumns {
    /// Notes the folders in the `name` of one of the input's files.
    pub fn note(&mut self, name: &[u8]) {
        let is_text =
            |value: &Option<String>| value.as_ref().is_some_and(|it| integer(it).is_none());
        self.text
            .extend(folders(name).filter(|(_, value)| is_text(value)).map(|(column, _)| column));
    }

    fn columns(&self, name: &[u8]) -> impl Iterator<Item = Node> {
        folders(name).filter(|_| !self.are_ignored).map(|(column, value)| {
            let number = value.as_deref().map_or(Some(0), integer);
            let (leaf, bytes) = match number.filter(|_| !self.text.contains(&column)) {
                Some(number) => (
                    Node::leaf(&column, Physical::Int32, Logical::INT32),
                    number.to_le_bytes().into(),
                ),
                None => {
                    let text = value.as_deref().unwrap_or_default().as_bytes();
                    (
                        Node::leaf(&column, Physical::Bytes, Logical::Text),
                        [&frame(text), text].concat(),
                    )
                }
            };
            let section = if value.is_some() { [&[1], &bytes[..]].concat() } else { vec![0] };
            Node { origin: LeafOrigin::Folder(section), ..leaf }
        })
    }
}

/// The column and the value, unless that is null, of each such folder in a file's `name`.
fn folders(name: &[u8]) -> impl Iterator<Item = (String, Option<String>)> {
    let decode = |text| percent_decode(text).decode_utf8_lossy().into_owned();
    let mut folders = name.split(|&byte| byte == b'/');
    folders.next_back();
    folders.filter_map(move |folder| {
        let (column, value) = folder.split_at(memchr::memchr(b'=', folder).filter(|&at| at > 0)?);
        Some((
            decode(column),
            (value != b"=__HIVE_DEFAULT_PARTITION__").then(|| decode(&value[1..])),
        ))
    })
}

fn integer(text: &str) -> Option<i32> {
    text.parse().ok().filter(|&number: &i32| itoa::Buffer::new().format(number) == text)
}

/// Adds the implied columns of the file called `name`, which has `rows` rows, to its stored ones.
pub(super) fn add_columns(
    columns: &mut Vec<Node>,
    (footer, rows): (&Footer, u64),
    (folders, name): (&FolderColumns, &[u8]),
) {
    let index = footer.value_of(PANDAS.as_bytes()).and_then(|pandas| range_index(pandas, rows));
    for implied in index.into_iter().chain(folders.columns(name)) {
        if columns.iter().all(|column| column.name != implied.name) {
            columns.push(implied);
        }
    }
}

/// The column for a named index of evenly spaced numbers, of which pandas stores only the range.
fn range_index(metadata: &[u8], rows: u64) -> Option<Node> {
    #[derive(Deserialize)]
    struct Pandas {
        index_columns: (RangeIndex,),
    }
    #[derive(Deserialize)]
    struct RangeIndex {
        name: String,
        start: i64,
        stop: i64,
        step: i64,
    }
    let (RangeIndex { name, start, stop, step },) =
        serde_json::from_slice::<Pandas>(metadata).ok()?.index_columns;
    // Other programs copy the metadata to files of other rows. pandas ignores it then.
    let is_true = step != 0 && stop.abs_diff(start).div_ceil(step.unsigned_abs()) == rows;
    let leaf = Node::leaf(&name, Physical::Int64, Logical::INT64);
    is_true.then_some(Node { origin: LeafOrigin::Counter { start, step }, ..leaf })
}
