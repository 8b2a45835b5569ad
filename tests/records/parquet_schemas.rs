//! The schema of a Parquet output: unified from the inputs' own, or inferred from their records.

use std::fs::{self, File};
use std::sync::Arc;

use parquet::basic::{Encoding, LogicalType};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::Int96;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::support::{Dir, Random};

fn open(dir: &Dir, name: &str) -> SerializedFileReader<File> {
    SerializedFileReader::new(File::open(dir.path(name)).unwrap()).unwrap()
}

/// The rows, as the `parquet` crate shows them.
fn rows(dir: &Dir, name: &str) -> Vec<String> {
    open(dir, name).into_iter().map(|row| row.unwrap().to_string()).collect()
}

/// Writes a file with one required column, `n`, of this type and with this one value.
fn write_one(dir: &Dir, name: &str, (physical, logical): (&str, &str), value: i64) {
    let schema = parse_message_type(&format!("message m {{ required {physical} n {logical}; }}"));
    let (file, schema) = (File::create(dir.path(name)).unwrap(), Arc::new(schema.unwrap()));
    let mut file = SerializedFileWriter::new(file, schema, Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    match column.untyped() {
        ColumnWriter::Int32ColumnWriter(it) => it.write_batch(&[value as i32], None, None),
        ColumnWriter::Int64ColumnWriter(it) => it.write_batch(&[value], None, None),
        ColumnWriter::FloatColumnWriter(it) => it.write_batch(&[value as f32 / 2.0], None, None),
        ColumnWriter::Int96ColumnWriter(it) => {
            // Spark's sum for microseconds since 1970, which may wrap.
            let (day, micros) = (86_400_000_000, value.wrapping_add(2_440_588 * 86_400_000_000));
            let nanos = micros % day * 1000;
            let words = vec![nanos as u32, (nanos >> 32) as u32, (micros / day) as u32];
            it.write_batch(&[Int96::from(words)], None, None)
        }
        _ => panic!("no such column is needed"),
    }
    .unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.close().unwrap();
}

#[test]
fn shards_are_promoted_without_loss_or_refused_by_column() {
    let dir = Dir::with(&[]);
    let (int8, uint32, int64) = (("int32", "(INT_8)"), ("int32", "(UINT_32)"), ("int64", ""));
    let (millis, micros) = (("int64", "(TIMESTAMP_MILLIS)"), ("int64", "(TIMESTAMP_MICROS)"));
    let (cents, float) = (("int32", "(DECIMAL(5,2))"), ("float", ""));
    for (a, x, b, y, expected) in [
        (int8, -1, uint32, 4_000_000_000, Some(["-1", "4000000000"])),
        (int64, 7, float, 1, Some(["7.0", "0.5"])),
        (cents, -150, int8, 100, Some(["-1.50", "100.00"])),
        (
            millis,
            5000,
            micros,
            1,
            Some([r#""1970-01-01T00:00:05.000000Z""#, r#""1970-01-01T00:00:00.000001Z""#]),
        ),
        (int64, (1 << 53) + 1, float, 1, None),
        (millis, i64::MAX, micros, 1, None),
        (int64, 1, ("int64", "(UINT_64)"), 1, None),
        (int64, 1, millis, 1, None),
    ] {
        write_one(&dir, "a.parquet", a, x);
        write_one(&dir, "b.parquet", b, y);
        let command = "convert a.parquet b.parquet -o c.parquet";
        let Some(expected) = expected else {
            dir.refuses(command, &["column \"n\""]);
            continue;
        };
        dir.run(command);
        let expected = expected.map(|value| format!("{{\"n\":{value}}}\n")).concat();
        assert_eq!(dir.run("convert c.parquet --suffix .jsonl"), expected);
    }
}

#[test]
fn sparks_last_years_keep_their_value() {
    let dir = Dir::with(&[]);
    write_one(&dir, "a.parquet", ("int96", ""), 9_089_380_393_200_000_000);
    let expected = "{\"n\":\"290000-12-30T23:00:00.000000000\"}\n";
    assert_eq!(dir.run("convert a.parquet --suffix .jsonl").replace('+', ""), expected);
}

#[test]
fn fields_that_a_shard_lacks_are_null_at_any_depth() {
    let a = r#"{"id":1,"talk":[{"who":"owl"},null],"meta":{"x":null}}"#;
    let b = r#"{"talk":[{"says":["hoo"],"who":"wren"}],"meta":{"x":2.5},"new":true}"#;
    let dir = Dir::with(&[("a.jsonl", a), ("b.jsonl", b)]);
    dir.run("convert a.jsonl -o a.parquet");
    dir.run("convert b.jsonl -o b.parquet");
    dir.run("convert a.parquet b.parquet -o unified.parquet");
    dir.run("convert a.jsonl b.jsonl -o inferred.parquet");
    let expected = [
        r#"{id: 1, talk: [{who: "owl", says: null}, null], meta: {x: null}, new: null}"#,
        r#"{id: null, talk: [{who: "wren", says: ["hoo"]}], meta: {x: 2.5}, new: true}"#,
    ];
    assert_eq!(rows(&dir, "unified.parquet"), expected);
    assert_eq!(rows(&dir, "inferred.parquet"), expected);
    dir.run("convert unified.parquet --select meta.x --select id -o chosen.parquet");
    assert_eq!(rows(&dir, "chosen.parquet"), ["{meta.x: null, id: 1}", "{meta.x: 2.5, id: null}"]);
}

#[test]
fn an_inferred_type_changes_no_value() {
    let lines = concat!(
        r#"{"big":18446744073709551615,"exact":0.12345678901234567890123,"mixed":1,"real":0.1}"#,
        "\n",
        r#"{"big":0,"exact":3.00000000000000000000000,"mixed":"1","real":3}"#,
        "\n",
    );
    let dir = Dir::with(&[("a.jsonl", lines)]);
    dir.run("convert a.jsonl -o a.parquet");
    let expected = concat!(
        r#"{"big":18446744073709551615,"exact":0.12345678901234567890123,"mixed":"1","real":0.1}"#,
        "\n",
        r#"{"big":0,"exact":3.00000000000000000000000,"mixed":"\"1\"","real":3.0}"#,
        "\n",
    );
    assert_eq!(dir.run("convert a.parquet --suffix .jsonl"), expected);
    let schema = open(&dir, "a.parquet").metadata().file_metadata().schema_descr_ptr();
    assert_eq!(schema.column(2).logical_type_ref(), Some(&LogicalType::Json));
    dir.add("b.jsonl", r#"{"a":1,"a":2}"#);
    dir.refuses("convert b.jsonl -o b.parquet", &["b.jsonl:1", "two fields are called \"a\""]);
}

#[test]
fn pages_have_dictionaries_and_an_order_and_skipping_rows_changes_no_result() {
    let mut random = Random(1);
    let line = |id| {
        let (kind, score) = (["owl", "wren", "lark"][random.below(3)], random.below(1000));
        let score = if score < 50 { "null".into() } else { format!("{score}.5") };
        format!("{{\"id\":{},\"kind\":\"{kind}\",\"score\":{score}}}\n", id * 7919 % 40_000 - 900)
    };
    let dir = Dir::with(&[("a.jsonl", &(0..40_000i64).map(line).collect::<String>())]);
    dir.run("sort a.jsonl --by kind:r --by score -o a.parquet --threads 3");
    dir.run("sort a.jsonl --by kind:r --by score -o b.parquet --threads 1 --mem 24M");
    assert!(fs::read(dir.path("a.parquet")).unwrap() == fs::read(dir.path("b.parquet")).unwrap());
    let file = open(&dir, "a.parquet");
    let group = file.metadata().row_group(0);
    let order = group.sorting_columns().unwrap().iter().map(|it| (it.column_idx, it.descending));
    assert_eq!(order.collect::<Vec<_>>(), [(1, true), (2, false)]);
    assert!(group.column(0).encodings().any(|it| it == Encoding::DELTA_BINARY_PACKED));
    assert!(group.column(1).compressed_size() < 1000);
    let mut ids: Vec<_> = rows(&dir, "a.parquet")
        .iter()
        .map(|row| row[5..row.find(',').unwrap()].parse::<i64>().unwrap())
        .collect();
    ids.sort_unstable();
    assert!(ids.into_iter().eq(-900..39_100));

    dir.run("convert a.parquet -o b.jsonl");
    for job in [
        "convert --where kind:owl --where score:>=900.5",
        "convert --where id:<0",
        "convert --where score:>1000",
        "sort --by score:r --by id --limit 70",
        "sort --by kind --limit 3",
        "shuffle --limit 50",
    ] {
        let [found, expected] =
            ["a.parquet", "b.jsonl"].map(|it| dir.run(&format!("{job} {it} --suffix .jsonl")));
        assert_eq!(found, expected, "{job}");
    }
}

#[test]
fn a_wide_table_has_row_groups_of_the_usual_size() {
    let row = |n| (0..1000).map(|at| format!("{}", n * at)).collect::<Vec<_>>().join(",") + "\n";
    let header = (0..1000).map(|at| format!("c{at}")).collect::<Vec<_>>().join(",");
    let dir =
        Dir::with(&[("a.csv", &format!("{header}\n{}", (0..700).map(row).collect::<String>()))]);
    dir.run("convert a.csv -o a.parquet");
    assert_eq!(open(&dir, "a.parquet").num_row_groups(), 1);
    assert!(dir.run("convert a.parquet --suffix .csv") == dir.read("a.csv"));
}
