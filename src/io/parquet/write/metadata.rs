//! The keys and values in an output's footer. They are made to be true of the output.
//!
//! pandas, Hugging Face and GeoParquet describe each column in JSON. Those *notes* are attached to
//! their columns, follow them through unifying and `--select`, and are gathered again at the end.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::io::parquet::arrow::{self, ARROW_SCHEMA};
use crate::io::parquet::footer::Footer;
use crate::io::parquet::implied::PANDAS;
use crate::io::parquet::schema::{LeafOrigin, Node};
use crate::io::parquet::types::Pairs;

const HUGGING_FACE: &str = "huggingface";
const GEO: &str = "geo";

/// Metadata that repeats the schema, and is left out if that changes.
const OTHER_SCHEMAS: [&[u8]; 3] =
    [b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"iceberg.schema"];

/// A JSON object whose values are not parsed, so that they keep their order and take little memory.
type Members<'a> = BTreeMap<String, &'a RawValue>;

/// What the files so far agree on, beside their columns' notes.
#[derive(Default)]
pub(super) struct FileNotes {
    /// The keys that we do not know.
    unknown: Pairs,
    /// The first file's pandas and GeoParquet objects without their columns, and pandas' index.
    pandas: Option<BTreeMap<String, Box<RawValue>>>,
    geo: Option<BTreeMap<String, Box<RawValue>>>,
    index: Vec<String>,
}

impl FileNotes {
    /// Reads a file's metadata, and attaches the notes to its `columns`.
    pub fn read(footer: &Footer, columns: &mut [Node]) -> Self {
        #[derive(Deserialize)]
        struct PandasColumn {
            field_name: String,
        }
        let members =
            |key: &str| serde_json::from_slice::<Members>(footer.value_of(key.as_bytes())?).ok();
        let (mut pandas, mut geo) = (members(PANDAS), members(GEO));
        let mut notes: HashMap<String, Vec<_>> = HashMap::new();
        let mut add = |key, name, note: String| notes.entry(name).or_default().push((key, note));

        let listed: Vec<&RawValue> = take(pandas.as_mut(), "columns");
        for note in listed {
            let name = serde_json::from_str::<PandasColumn>(note.get());
            name.into_iter().for_each(|it| add(PANDAS, it.field_name, note.get().into()));
        }
        // A range is true only of the rows of its own file, and in their order.
        let index: Vec<&RawValue> = take(pandas.as_mut(), "index_columns");
        let mut index: Vec<String> =
            index.iter().flat_map(|it| serde_json::from_str(it.get())).collect();
        for Node { name, .. } in
            columns.iter().filter(|it| matches!(it.origin, LeafOrigin::Counter { .. }))
        {
            let note = json!({"name": name, "field_name": name, "pandas_type": "int64", "numpy_type": "int64", "metadata": null});
            add(PANDAS, name.clone(), note.to_string());
            index.push(name.clone());
        }
        let mut info: Members = take(members(HUGGING_FACE).as_mut(), "info");
        for (name, note) in take::<Members>(Some(&mut info), "features") {
            add(HUGGING_FACE, name, note.get().into());
        }
        for (name, note) in take::<Members>(geo.as_mut(), "columns") {
            // The extent and the kinds of shape are those of the file's own rows.
            let mut note: BTreeMap<String, Value> =
                serde_json::from_str(note.get()).unwrap_or_default();
            note.remove("bbox");
            note.insert("geometry_types".into(), json!([]));
            add(GEO, name, json!(note).to_string());
        }
        columns
            .iter_mut()
            .for_each(|column| column.notes = notes.remove(&column.name).unwrap_or_default());

        let known = [ARROW_SCHEMA, PANDAS.as_bytes(), HUGGING_FACE.as_bytes(), GEO.as_bytes()];
        let unknown = footer.metadata().filter(|(key, _)| !known.contains(key));
        let owned =
            |all: Members| all.into_iter().map(|(key, value)| (key, value.to_owned())).collect();
        let unknown = unknown.map(|(key, value)| (key.into(), value.into())).collect();
        Self { unknown, pandas: pandas.map(owned), geo: geo.map(owned), index }
    }

    /// Keeps what is true of another file too.
    pub fn unify(&mut self, other: Self) {
        self.unknown.retain(|pair| other.unknown.contains(pair));
        self.index.retain(|name| other.index.contains(name));
        (self.pandas, self.geo) =
            (self.pandas.take().or(other.pandas), self.geo.take().or(other.geo));
    }

    /// The metadata of a file with these `columns`, which may be `changed` from the input's.
    pub fn finish(self, columns: &[Node], changed: bool) -> Pairs {
        let Self { unknown: mut all, pandas, geo, mut index } = self;
        all.retain(|(key, _)| !(changed && OTHER_SCHEMAS.contains(&&key[..])));
        let notes = |key| columns.iter().filter_map(move |it| Some((&it.name, note(it, key)?)));
        let object = |key| {
            let members: Vec<_> =
                notes(key).map(|(name, note)| format!("{}:{note}", json!(name))).collect();
            (!members.is_empty()).then(|| format!("{{{}}}", members.join(",")))
        };
        let mut add =
            |key: &str, mut rest: BTreeMap<String, Box<RawValue>>, members: &[(&str, String)]| {
                let raw = |(name, json): &(&str, String)| {
                    Some((name.to_string(), RawValue::from_string(json.clone()).ok()?))
                };
                rest.extend(members.iter().filter_map(raw));
                all.extend(serde_json::to_vec(&rest).ok().map(|value| (key.into(), value)));
            };
        if let Some(rest) = pandas {
            index.retain(|name| notes(PANDAS).any(|(noted, _)| noted == name));
            // An index without a name that is no longer one is called by its column's.
            let is_kept = |(name, _): &(&String, _)| {
                index.contains(name) || !name.starts_with("__index_level_")
            };
            let listed: Vec<_> = notes(PANDAS).filter(is_kept).map(|(_, note)| note).collect();
            let members = [
                ("columns", format!("[{}]", listed.join(","))),
                ("index_columns", json!(index).to_string()),
            ];
            add(PANDAS, rest, &members);
        }
        if let Some(features) = object(HUGGING_FACE) {
            add(
                HUGGING_FACE,
                BTreeMap::new(),
                &[("info", format!(r#"{{"features":{features}}}"#))],
            );
        }
        if let Some((rest, shapes)) = geo.zip(object(GEO)) {
            let names: Vec<_> = notes(GEO).map(|(name, _)| json!(name).to_string()).collect();
            let primary = names
                .iter()
                .find(|name| rest.get("primary_column").is_some_and(|it| it.get() == *name));
            let primary = primary.unwrap_or(&names[0]).clone();
            add(GEO, rest, &[("columns", shapes), ("primary_column", primary)]);
        }
        all.extend(arrow::encode(columns, &all).map(|schema| (ARROW_SCHEMA.into(), schema)));
        all
    }
}

/// The notes of a column that is made of a `pair`, of which one may have `kept` its type.
pub(super) fn unify_notes(
    pair: [&Node; 2],
    kept: Option<&Node>,
) -> Result<Vec<(&'static str, String)>, &'static str> {
    // These notes say what the values mean, so those of another note would change their meaning.
    let differs = |key, sign| {
        let [a, b] = pair.map(|it| note(it, key).filter(|note| note.contains(sign)));
        let parsed = |note: Option<&str>| note.map(|it| serde_json::from_str::<Value>(it).ok());
        a != b && parsed(a) != parsed(b)
    };
    if differs(HUGGING_FACE, "\"ClassLabel\"") {
        return Err("has other class labels in each one's metadata");
    } else if differs(GEO, "") {
        return Err("has other coordinates or another encoding in each one's GeoParquet metadata");
    }
    Ok(kept.map(|node| node.notes.clone()).unwrap_or_default())
}

fn note<'a>(column: &'a Node, key: &str) -> Option<&'a str> {
    column.notes.iter().find(|(found, _)| *found == key).map(|(_, note)| &note[..])
}

/// Takes a member out of an object. One that is missing or of another kind is empty.
fn take<'a, T: Deserialize<'a> + Default>(members: Option<&mut Members<'a>>, name: &str) -> T {
    let member = members.and_then(|members| members.remove(name));
    member.and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default()
}
