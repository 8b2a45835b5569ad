//! Parquet out, as the `parquet` crate reads it. `scripts/tables/check.py` asks pyarrow and DuckDB.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::statistics::Statistics;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::support::{CRAMPED, Dir, Random};

fn with_fixtures(names: &[(&str, &str)]) -> Dir {
    let (dir, fixtures) = (Dir::with(&[]), Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures"));
    names
        .iter()
        .for_each(|(name, fixture)| dir.add(name, fs::read(fixtures.join(fixture)).unwrap()));
    dir
}

fn open(dir: &Dir, name: &str) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(dir.path(name)).unwrap()).unwrap()
}

fn rows(dir: &Dir, name: &str) -> Vec<String> {
    open(dir, name).into_iter().map(|row| format!("{:?}", row.unwrap())).collect()
}

#[test]
fn nested_rows_keep_their_schema_and_values() {
    let dir = with_fixtures(&[("a.parquet", "tables/nested.parquet")]);
    let mut expected = rows(&dir, "a.parquet");
    expected.reverse();
    dir.run("sort a.parquet --by id:r -o b.parquet");
    assert_eq!(rows(&dir, "b.parquet"), expected);
    let [before, after] =
        ["a.parquet", "b.parquet"].map(|it| open(&dir, it).metadata().file_metadata().clone());
    assert_eq!(before.schema().get_fields(), after.schema().get_fields());

    dir.run("sort a.parquet --by id:r --partitions 6 -o parts");
    let parts = dir.parts("parts");
    assert_eq!(parts.iter().flat_map(|part| rows(&dir, part)).collect::<Vec<_>>(), expected);
    assert_eq!(
        dir.run("sort parts --by id --suffix .jsonl"),
        include_str!("../../fixtures/tables/nested.jsonl")
    );
}

#[test]
fn each_type_sorts_by_its_value() {
    let dir = with_fixtures(&[("a.parquet", "tables/nested.parquet")]);
    // In the fixture, each of these is least in row 3 and null in row 2.
    for key in ["price", "day", "at", "clock", "half", "seen", "meta.note", "place.height", "grid"]
    {
        let sorted = dir.run(&format!("sort a.parquet --by {key} --suffix .jsonl"));
        let ids: String = sorted.lines().map(|line| &line[6..7]).collect();
        assert_eq!(ids, "312", "{key}");
    }
}

#[test]
fn folders_and_pandas_index_become_columns() {
    let dir = with_fixtures(&[
        ("set/zip=10/n=10/a.parquet", "tables/pandas.parquet"),
        ("set/zip=007/n=9/a.parquet", "tables/pandas.parquet"),
    ]);
    dir.run("sort set --by n:r --by id:r --limit 1 -o out.parquet");
    let expected = r#"Row { fields: [("text", Str("wren")), ("id", Long(102)), ("zip", Str("10")), ("n", Int(10))] }"#;
    assert_eq!(rows(&dir, "out.parquet"), [expected]);
    // As in pyarrow, one file that is named by itself is not part of a dataset.
    assert_eq!(
        dir.run("sort set/zip=10/n=10/a.parquet --by id --limit 1 --suffix .jsonl"),
        "{\"text\":\"owl\",\"id\":101}\n"
    );
}

#[test]
fn shards_of_other_writers_and_columns_are_written_as_one() {
    let dir = with_fixtures(&[
        ("a.parquet", "parquet/pyarrow-zstd-plain.parquet"),
        ("b.parquet", "parquet/duckdb-snappy.parquet"),
        ("c.parquet", "parquet/types.parquet"),
    ]);
    dir.run("shuffle a.parquet b.parquet c.parquet -o all.parquet");
    assert_eq!(rows(&dir, "all.parquet").len(), 2 * rows(&dir, "a.parquet").len() + 1);
    for name in ["out.txt", "out.parquet.gz"] {
        dir.refuses(&format!("shuffle a.parquet -o {name}"), &[name, "Parquet"]);
    }
}

/// Rows of a number and `len` letters, as one row group.
fn write_rows(dir: &Dir, numbers: &[i64], len: impl Fn(i64) -> usize, compression: Compression) {
    let schema = "message m { required int64 n; required binary text (UTF8); }";
    let properties =
        WriterProperties::builder().set_compression(compression).set_dictionary_enabled(false);
    let properties = properties.set_write_batch_size(1).set_data_page_size_limit(256 << 10).build();
    let (file, schema) =
        (File::create(dir.path("a.parquet")).unwrap(), parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties)).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int64Type>().write_batch(numbers, None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    for &number in numbers {
        let text = ByteArray::from(format!("{number:8}").repeat(len(number) / 8).as_str());
        column.typed::<ByteArrayType>().write_batch(&[text], None, None).unwrap();
    }
    column.close().unwrap();
    group.close().unwrap();
    file.close().unwrap();
}

#[test]
fn the_bytes_do_not_depend_on_the_limits() {
    let (dir, mut random) = (Dir::with(&[]), Random(1));
    let mut numbers: Vec<_> = (0..20_000).map(|_| random.below(9000) as i64 - 4000).collect();
    let len = |number| if number == 7 { 700_000 } else { 40 };
    for compression in [Compression::SNAPPY, Compression::ZSTD(Default::default())] {
        numbers.reverse();
        write_rows(&dir, &numbers, len, compression);
        dir.run("sort a.parquet --by n -o roomy.parquet --threads 1");
        dir.run(&format!(
            "sort a.parquet --by n -o cramped.parquet --mem 24M {}",
            CRAMPED.replace("2K", "200K")
        ));
        assert!(
            fs::read(dir.path("roomy.parquet")).unwrap()
                == fs::read(dir.path("cramped.parquet")).unwrap()
        );
        let mut sorted = numbers.clone();
        sorted.sort_unstable();
        write_rows(&dir, &sorted, len, compression);
        assert!(rows(&dir, "roomy.parquet") == rows(&dir, "a.parquet"));
    }
}

#[test]
fn row_groups_larger_than_the_cap_have_their_bounds() {
    let dir = Dir::with(&[]);
    write_rows(&dir, &(-4000..4000).rev().collect::<Vec<_>>(), |_| 10_000, Compression::SNAPPY);
    dir.run("sort a.parquet --by n -o b.parquet --mem 16M --stats stats");
    let stats: serde_json::Value = serde_json::from_str(&dir.read("stats")).unwrap();
    assert!(stats["peak_rss_bytes"].as_u64().unwrap() <= 16 << 20, "{stats}");
    let (file, mut next) = (open(&dir, "b.parquet"), -4000);
    for group in file.metadata().row_groups() {
        let Some(Statistics::Int64(bounds)) = group.column(0).statistics() else {
            panic!("no bounds")
        };
        assert_eq!(
            (bounds.min_opt(), bounds.max_opt()),
            (Some(&next), Some(&(next + group.num_rows() - 1)))
        );
        next += group.num_rows();
    }
    assert_eq!((file.num_row_groups(), next), (2, 4000));
    assert!(rows(&dir, "b.parquet").iter().eq(rows(&dir, "a.parquet").iter().rev()));
}
