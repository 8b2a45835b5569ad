//! Parquet. `scripts/parquet_fixtures.py` makes the files that other programs wrote.

use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

#[test]
fn pyarrow_and_duckdb_files_equal_their_source() {
    let nested = Options::default().text_field("source.place").text_field("tags");
    for (options, first) in [
        (Options::default(), "Heron\nIt stands in the shallows, \"asleep\", until a fish comes."),
        (nested, "estuary\nwader\ngrey"),
    ] {
        let source = read(&fixture("birds.jsonl"), &options).unwrap().documents;
        assert_eq!(source[0], ("101".into(), first.into()));
        let all = read(&fixture("parquet"), &options.glob("!types.*")).unwrap();
        assert_eq!(all.documents, vec![source; 9].concat());
    }
}

#[test]
fn ids_are_printed_as_users_see_them_or_refused() {
    let by = |name| read(&fixture("parquet/types.parquet"), &Options::default().id_field(name));
    for (name, id) in [
        ("unsigned", "18446744073709551615"),
        ("negative", "-7"),
        ("double", "12"),
        ("date", "2001-02-03"),
        ("uuid", "00112233-4455-6677-8899-aabbccddeeff"),
    ] {
        assert_eq!(by(name).unwrap().ids(), [id]);
    }
    assert_has(by("missing").unwrap_err(), &["row 1: the id is empty"]);
    assert_has(by("other").unwrap_err(), &[r#"found are "unsigned", "negative""#]);
}

/// One row group of `texts`, in pages of about `page` bytes.
fn written(texts: &[String], page: usize, compression: Compression) -> Vec<u8> {
    let schema = parse_message_type("message m { required binary text (UTF8); }").unwrap();
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_dictionary_enabled(false)
        .set_write_batch_size(1)
        .set_data_page_size_limit(page);
    let mut file =
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))
            .unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let values: Vec<ByteArray> = texts.iter().map(|text| text.as_str().into()).collect();
    column.typed::<ByteArrayType>().write_batch(&values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn a_row_group_may_exceed_the_cap_and_so_may_a_snappy_page_of_strings() {
    let texts: Vec<_> = (0..2000)
        .map(|n| format!("{n:>100}").repeat(if n % 500 < 2 { 7000 } else { 70 }))
        .collect();
    let expected: Vec<_> =
        (0..).zip(&texts).map(|(n, text)| (format!("a.parquet#{n}"), text.clone())).collect();
    let files = Files::new();
    let zstd = Compression::ZSTD(Default::default());
    for (page, compression) in
        [(1, zstd), (64, Compression::SNAPPY), (64, Compression::UNCOMPRESSED)]
    {
        files.add("a.parquet", written(&texts, page << 20, compression));
        assert!(read_within(16, files.root(), &Options::default()).unwrap().documents == expected);
    }

    files.add("a.parquet", written(&texts, 64 << 20, zstd));
    let error = read_within(16, files.root(), &Options::default()).unwrap_err();
    assert_has(&error, &["a.parquet", "pages"]);
    let seen = read_within(cap_named(&error), files.root(), &Options::default()).unwrap();
    assert!(seen.documents == expected);
}

#[test]
fn an_oversized_row_is_refused_or_skipped() {
    let files = Files::new();
    files.add(
        "a.parquet",
        written(&["a".into(), "x".repeat(3 << 20), "b".into()], 9 << 20, Compression::SNAPPY),
    );
    assert_has(
        read_within(20, files.root(), &Options::default()).unwrap_err(),
        &["row 2", "--mem 25M"],
    );
    let seen = read_within(20, files.root(), &Options::default().skip_errors(true)).unwrap();
    assert_eq!(seen.ids(), ["a.parquet#0", "a.parquet#2"]);
}

#[test]
fn any_column_has_the_text_that_it_has_in_json() {
    for field in ["price", "day", "at", "clock", "seen", "meta.note", "place.names.en", "grid"] {
        let options = Options::default().text_field(field);
        let from_json = read(&fixture("tables/nested.jsonl"), &options.clone().skip_errors(true));
        let seen = read(&fixture("tables/nested.parquet"), &options);
        let [seen, expected] = [seen, from_json].map(|it| {
            let texts = it.unwrap().documents.into_iter().map(|(_, text)| text.trim().to_owned());
            texts.filter(|text| !text.is_empty()).collect::<Vec<_>>()
        });
        assert!(!seen.is_empty() && seen == expected, "{field}: {seen:?} {expected:?}");
    }
    let by_price = read(&fixture("tables/nested.parquet"), &Options::default().text_field("price"));
    assert_eq!(by_price.unwrap().documents[0].1, "1".repeat(36) + ".05");
    let map = read(&fixture("tables/nested.parquet"), &Options::default().text_field("meta"));
    assert_has(map.unwrap_err(), &["row 1", "meta.NAME"]);
}

#[test]
fn folders_and_pandas_metadata_hold_columns() {
    let (files, bytes) = (Files::new(), fs::read(fixture("tables/pandas.parquet")).unwrap());
    files.add("title=barn%20owl/a.parquet", &bytes);
    files.add("title=__HIVE_DEFAULT_PARTITION__/a.parquet", &bytes);
    let expected =
        [("101", "owl"), ("102", "wren"), ("101", "barn owl\nowl"), ("102", "barn owl\nwren")];
    assert_eq!(read(files.root(), &Options::default()).unwrap().documents, documents(&expected));
}

#[test]
fn a_pages_checksum_is_checked() {
    let mut bytes = fs::read(fixture("parquet/pyarrow-checksums.parquet")).unwrap();
    let at = memchr::memmem::find(&bytes, b"shallows").unwrap();
    bytes[at + 1] = b'w';
    let files = Files::new();
    let error = read(&files.add("a.parquet", bytes), &Options::default()).unwrap_err();
    assert_has(error, &["a.parquet", "checksum"]);
}

#[test]
fn damage_that_is_found_is_an_error_that_names_the_file() {
    let bytes = fs::read(fixture("parquet/duckdb-uncompressed.parquet")).unwrap();
    let (files, mut refused) = (Files::new(), 0);
    for at in (0..bytes.len()).step_by(2) {
        let mut bytes = bytes.clone();
        bytes[at] ^= 0x41;
        if let Err(error) = read_within(16, &files.add("a.parquet", bytes), &Options::default()) {
            assert_has(error, &["a.parquet"]);
            refused += 1;
        }
    }
    assert!(refused > 100);
}
