//! `convert`, `--where` and `--select`, and the stage that they run on.

use extsort_mr::corpus::{Corpus, Field, Options, RecordWriter, Value};
use extsort_mr::mapreduce::{Engine, Job, Target};
use serde_json::json;

use crate::support::{CRAMPED, Dir, Random};

#[test]
fn a_tables_numbers_become_numbers_only_where_nothing_is_lost() {
    let table = "zip,n,x,ok,land,note\n007,1,1.50,True,NA,\"\"\n120,NA,-2e3,false,US,\n";
    let dir = Dir::with(&[
        ("a.csv", table),
        ("late.csv", &format!("n\n{}x\n", "1000000\n".repeat(40_000))),
    ]);
    let expected = r#"{"zip":"007","n":1,"x":1.50,"ok":true,"land":"NA","note":""}
{"zip":"120","n":null,"x":-2e3,"ok":false,"land":"US","note":null}
"#;
    assert_eq!(dir.run("convert a.csv --suffix .jsonl"), expected);
    assert_eq!(
        dir.pipe("convert - --format csv --suffix .jsonl", table).stdout,
        expected.as_bytes()
    );
    assert!(dir.run("convert late.csv --suffix .jsonl").starts_with("{\"n\":\"1000000\"}\n"));
    let typed = dir.run(
        "convert a.csv --suffix .jsonl --select zip --select n --type zip=number --type n=text",
    );
    assert_eq!(typed, "{\"zip\":7,\"n\":\"1\"}\n{\"zip\":120,\"n\":\"NA\"}\n");
}

#[test]
fn a_table_has_the_fields_of_all_the_records() {
    let dir = Dir::with(&[
        ("a.jsonl", "{\"b\":1,\"a\":{\"x\": [1,\"y\"]}}\n{\"c\":\"\",\"a\":null,\"b\":2.50}\n"),
        ("b.csv", "c;d\n1,5;NA\n"),
        ("twice.csv", "a,a\n1,2\n"),
        ("latin.csv", ""),
    ]);
    let table = "b,a,c,d\n1,\"{\"\"x\"\": [1,\"\"y\"\"]}\",,\n2.50,,\"\",\n,,\"1,5\",NA\n";
    assert_eq!(dir.run("convert a.jsonl b.csv --suffix .csv"), table);
    assert_eq!(
        dir.run("convert a.jsonl --select a.x --select b"),
        "{\"a.x\":[1,\"y\"],\"b\":1}\n{\"a.x\":null,\"b\":2.50}\n"
    );
    assert_eq!(dir.run("convert b.csv --select d --select c"), "d;c\nNA;1,5\n");
    assert_eq!(dir.run("sort a.jsonl --by b:r --select b --suffix .tsv"), "b\n2.50\n1\n");
    dir.refuses("convert a.jsonl --select z", &["no field \"z\"", "\"b\""]);
    dir.refuses("convert twice.csv --suffix .jsonl", &["two fields are called \"a\""]);
    dir.add("latin.csv", b"text\ncaf\xe9\n");
    dir.refuses("convert latin.csv -o out.jsonl", &["latin.csv:2", "--encoding"]);
    assert_eq!(
        dir.run("convert latin.csv --encoding latin1 --suffix .jsonl"),
        "{\"text\":\"café\"}\n"
    );
}

#[test]
fn random_texts_come_back_through_every_format() {
    const PIECES: [&str; 10] = ["owl", " ", "\"", ",", "\t", "\n", "\r\n", "é", "\\", ";"];
    for seed in 0..6 {
        let mut random = Random(seed);
        let pieces = if seed == 0 { 2 } else { PIECES.len() };
        let mut text =
            || String::from_iter((0..=random.below(4)).map(|_| PIECES[random.below(pieces)]));
        let rows = Vec::from_iter((0..200).map(|id| (id, text(), text())));
        let json =
            String::from_iter(rows.iter().map(|(id, a, b)| {
                format!("{{\"id\":{id},\"a\":{},\"b\":{}}}\n", json!(a), json!(b))
            }));
        let dir = Dir::with(&[("a.jsonl", &json)]);
        for (name, separator) in [("t.csv", b','), ("t.tsv", b'\t')] {
            dir.run(&format!("convert a.jsonl -o {name} {CRAMPED}"));
            let mut table =
                csv::ReaderBuilder::new().delimiter(separator).from_path(dir.path(name)).unwrap();
            let read: Vec<(i32, String, String)> =
                table.deserialize().map(Result::unwrap).collect();
            assert_eq!(read, rows);
            assert_eq!(dir.run(&format!("convert {name} --suffix .jsonl")), json);
        }
    }
}

#[test]
fn a_filter_compares_values_whole_and_by_their_type() {
    let dir = Dir::with(&[(
        "a.jsonl",
        r#"{"id":1,"lang":"en","n":200,"at":"2024-03-31T23:00:00Z","ok":true,"tags":["a","b"]}
{"id":2,"lang":"en-GB","n":1e3,"at":"2024-03-31T23:00:00-02:00","ok":false,"tags":[]}
{"id":3,"lang":"de","n":-0.5,"at":"2024-03-01","ok":null,"tags":["b"]}
{"id":4,"lang":null,"n":null}
"#,
    )]);
    dir.run("convert a.jsonl -o a.csv");
    dir.run("convert a.jsonl -o a.parquet");
    for (query, ids) in [
        ("lang:en", "1"),
        ("lang:en*", "1 2"),
        ("lang:(de en)", "1 3"),
        ("-lang:en", "2 3 4"),
        ("n:>=200", "1 2"),
        ("n:1000.0", "2"),
        ("n:{-1 TO 200}", "3"),
        ("lang:en* AND NOT n:>200", "1"),
        ("at:2024-03-31", "1"),
        ("at:[2024-03-01 TO 2024-03-31]", "1 3"),
        ("at:>2024-03-31", "2"),
        ("ok:True", "1"),
        ("ok:*", "1 2"),
    ] {
        for name in ["a.jsonl", "a.csv", "a.parquet"] {
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_extsort-mr"));
            command.args(["convert", "--select", "id", "--suffix", ".csv", "--where", query]);
            let found =
                String::from_utf8(command.arg(dir.path(name)).output().unwrap().stdout).unwrap();
            assert_eq!(found, format!("id\n{}\n", ids.replace(' ', "\n")), "{query} on {name}");
        }
    }
    assert_eq!(dir.run("count a.jsonl --text-field lang --where tags:b --where n:<0"), "de\t1\n");
    dir.refuses("convert a.jsonl --where lnag:en", &["no field \"lnag\"", "\"lang\""]);
    dir.refuses("convert a.jsonl --where en", &["needs a field"]);
    dir.refuses("convert a.jsonl --where lang:>5", &["a.jsonl:1", "--type lang="]);
}

#[test]
fn a_filter_that_could_match_nothing_is_refused() {
    let dir = Dir::with(&[(
        "a.csv",
        "n,lang,day,sum,us\n5,en,2024-03-04,\"13,000\",3/4/2024\n7,de,2024-03-05,250,3/5/2024\n",
    )]);
    dir.run("convert a.csv -o a.jsonl");
    dir.run("convert a.csv -o a.parquet");
    for name in ["a.csv", "a.jsonl", "a.parquet"] {
        for (query, advice) in [
            ("n:=5", "without ="),
            ("lang:!=en", "NOT"),
            ("lang:'en'", "double quotes"),
            ("lang:<>en", "NOT"),
            ("lang:!en", "NOT"),
            ("lang:en||lang:de", "AND or OR"),
            ("day:<=2024-03", "as in 2024-03-31"),
            ("day:>2024-3-1", "--type day=text"),
            ("n:>1k", "as in 1250.5"),
            ("n:1..6", "n:[a TO b]"),
            ("n:abc", "--type n="),
        ] {
            dir.refuses(&format!("convert {name} --where {query} --suffix .csv"), &[advice]);
        }
    }
    for name in ["a.csv", "a.jsonl"] {
        for query in ["day:2024", "sum:13000", "us:2024-03-04", "sum:13,000 --type sum=number"] {
            dir.refuses(
                &format!("convert {name} --where {query}"),
                &["--where asks for", "--type"],
            );
        }
        let found =
            |query| dir.run(&format!("convert {name} --select n --suffix .csv --where {query}"));
        assert_eq!(found("sum:13000 --type sum=number"), "n\n5\n");
        assert_eq!(found("sum:250"), "n\n7\n");
        assert_eq!(found("lang:\"=en\""), "n\n");
        assert_eq!(found("n:abc --type n=text"), "n\n");
        assert_eq!(found("day:>2024-03 --type day=text"), "n\n5\n7\n");
    }
    dir.run("index a.csv --text-field us --keyword lang -o a.idx");
    for query in ["lang:'en'", "lang:=en", "lang:!=en"] {
        dir.refuses(&format!("delete a.idx --where NOT({query})"), &["double quotes"]);
    }
}

#[test]
fn a_filter_finds_a_cell_without_its_spaces_as_an_index_does() {
    let dir = Dir::with(&[("a.csv", "id, lang\n1, en\n2, de\n")]);
    assert_eq!(dir.run("convert a.csv --where lang:de"), "id, lang\n2, de\n");
    assert_eq!(dir.run("convert a.csv --where lang:de --type lang=text"), "id, lang\n");
}

#[test]
fn quotes_that_a_program_wrote_in_tsv_are_never_taken_for_text() {
    let dir = Dir::with(&[("a.tsv", "id\ttext\n1\t\"\"\n")]);
    assert_eq!(dir.run("convert a.tsv --suffix .jsonl"), "{\"id\":1,\"text\":\"\"}\n");
    let plain = format!("id\ttext\n{}", "1\towl\n".repeat(200));
    for (cell, text) in [("\"\"", ""), ("\"a\tb\"", "a\tb"), ("\"a \"\"b\"\"\"", "a \"b\"")] {
        dir.add("a.tsv", format!("{plain}2\t{cell}\n"));
        dir.refuses("convert a.tsv --suffix .jsonl", &["a.tsv:202", "--format csv"]);
        for (format, text) in [("csv", text), ("tsv", cell)] {
            let flags = format!("--format {format} --where id:2 --select text --suffix .jsonl");
            let found = dir.run(&format!("convert a.tsv {flags}"));
            assert_eq!(found, format!("{}\n", json!({"text": text})));
        }
    }
    dir.add("a.tsv", "id\ttext\n1\t\"C#\"\n");
    assert_eq!(dir.run("convert a.tsv --suffix .jsonl"), "{\"id\":1,\"text\":\"C#\"}\n");
    dir.add("a.tsv", plain.replacen("owl", "\"Hello, world\"", 1) + "2\t5\" nail\n");
    dir.refuses("convert a.tsv --suffix .jsonl", &["a.tsv:202", "--format tsv"]);
    dir.add("a.tsv", format!("{plain}2\t\"a\", or \"b\"\n3\t\"c\"\n"));
    assert_eq!(dir.run("convert a.tsv"), dir.read("a.tsv"));
}

#[test]
fn a_range_of_words_passes_over_a_date() {
    let dir = Dir::with(&[("a.csv", "s\napple\n2024-01-01\nzebra\n")]);
    assert_eq!(dir.run("convert a.csv --header --where s:>=m"), "s\nzebra\n");
}

#[test]
fn a_selected_column_has_the_name_that_was_given() {
    let dir = Dir::with(&[("a.jsonl", "{\"Name\":\"a\"}\n"), ("b.jsonl", "{\"name\":\"b\"}\n")]);
    dir.run("convert a.jsonl -o a.parquet");
    dir.run("convert b.jsonl -o b.parquet");
    for (flags, written) in [
        ("--select name", "name\na\nb\n"),
        ("--select NAME --select name", "NAME,name\na,a\nb,b\n"),
    ] {
        dir.run(&format!("convert a.parquet b.parquet {flags} -o c.parquet"));
        assert_eq!(dir.run("convert c.parquet --suffix .csv"), written);
    }
}

#[test]
fn local_dates_in_parquet_are_not_ordered_as_words() {
    let dir = Dir::with(&[("a.jsonl", "{\"d\":\"05/01/2024\"}\n{\"d\":\"20/12/2023\"}\n")]);
    dir.run("convert a.jsonl -o a.parquet");
    dir.refuses("sort a.parquet --by d --suffix .csv", &["--type d="]);
    dir.refuses("convert a.parquet --where d:>=01/01/2024 --suffix .csv", &["--type d="]);
    let sorted = dir.run("sort a.parquet --by d --type d=%d/%m/%Y --suffix .csv");
    assert_eq!(sorted, "d\n2023-12-20\n2024-01-05\n");
}

#[test]
fn ids_and_texts_get_a_header_in_csv() {
    let dir = Dir::with(&[("a.tsv", "d1\tone owl\nd2\ttwo wrens\n")]);
    assert_eq!(dir.run("convert a.tsv --suffix .csv"), "id,text\nd1,one owl\nd2,two wrens\n");
}

#[test]
fn an_output_without_records_has_columns_and_joins_the_others() {
    let dir = Dir::with(&[("a.jsonl", "{\"n\":1,\"m\":{\"x\":2}}\n")]);
    dir.run("convert a.jsonl -o a.parquet");
    for name in ["a.jsonl", "a.parquet"] {
        assert_eq!(dir.run(&format!("convert {name} --where n:9 --suffix .csv")), "n,m\n");
    }
    dir.run("convert a.jsonl --where n:9 -o none.parquet");
    dir.run("sort none.parquet a.parquet none.parquet --by n -o all.parquet");
    assert_eq!(dir.run("convert all.parquet --suffix .jsonl"), dir.read("a.jsonl"));
}

#[test]
fn parquet_without_records_has_the_inputs_columns() {
    let dir = Dir::with(&[
        ("a.csv", "n,s\n1,a\n"),
        ("none.csv", "n,s\n"),
        ("a.jsonl", "{\"n\":1,\"s\":\"a\"}\n"),
    ]);
    for (input, columns) in [
        ("a.csv --where n:2", &["n", "s"][..]),
        ("a.jsonl --where n:2", &["n", "s"]),
        ("a.jsonl --where n:2 --select s", &["s"]),
        ("none.csv", &["n", "s"]),
    ] {
        dir.run(&format!("convert {input} -o out.parquet"));
        assert_eq!(dir.run("convert out.parquet --suffix .jsonl"), "");
        let message = dir.refuses("count out.parquet", &[]);
        assert!(message.contains(&format!("are \"{}\";", columns.join("\", \""))), "{message}");
    }
}

#[test]
fn versions_and_codes_stay_text() {
    let dir = Dir::with(&[("a.csv", "ver,code,price\n3.10,1E5,9.50\n3.1,2310009E13,12\n")]);
    dir.run("convert a.csv -o a.parquet");
    for name in ["a.csv", "a.parquet"] {
        let found = dir.run(&format!(
            "convert {name} --where ver:3.10 --where price:9.5 --select code --suffix .jsonl"
        ));
        assert_eq!(found, "{\"code\":\"1E5\"}\n");
    }
}

#[test]
fn a_field_that_only_a_late_record_has_is_no_error() {
    let lines = format!("{}{{\"late\":1}}\n", "{\"early\":\"a record\"}\n".repeat(20_000));
    let dir = Dir::with(&[("a.jsonl", &lines)]);
    assert_eq!(dir.run("convert a.jsonl --where late:1"), "{\"late\":1}\n");
    assert_eq!(
        dir.pipe("convert - --format json --where late:1", &lines).stdout,
        b"{\"late\":1}\n"
    );
}

#[test]
fn a_null_and_the_headers_own_name_are_rows_of_one_column() {
    let dir = Dir::with(&[("a.csv", "word\nwren\n\nword\nowl\n")]);
    assert_eq!(dir.run("sort a.csv --by word"), "word\nowl\nword\nwren\n\n");
}

#[test]
fn an_edit_leaves_all_else_as_it_was() {
    let edited = |name: &str, bytes: &[u8], suffix: Option<&str>, adds: bool| {
        let (dir, engine, mut out) = (Dir::with(&[]), Engine::new(32 << 20).unwrap(), Vec::new());
        dir.add(name, bytes);
        let (options, new) = (Options::default().whole_records().without_ids(), Field::new("n"));
        let options = if adds { options.added_field("n", "[1]") } else { options };
        let corpus = Corpus::open(&engine, [dir.path(name)], &options)?;
        let target = suffix.into_iter().try_fold(Target::from(&mut out), Target::suffix)?;
        let writer = RecordWriter::new(&engine, &corpus, target)?;
        writer.edit_fn(&Job::new(&engine), &corpus, |record, out| match record.text_field() {
            _ if adds => out.keep_with(&record, &new, &Value::of_json(b"[1,2]")),
            Some(field) => out.keep_with(&record, field, &Value::Text(record.data[1..].into())),
            None => Ok(()),
        })?;
        Ok::<_, extsort_mr::Error>(out.escape_ascii().to_string())
    };
    type Case<'a> = (&'a str, &'a [u8], Option<&'a str>, &'a [u8], &'a [u8]);
    let cases: [Case; 6] = [
        (
            "a.jsonl",
            b"{ \"x\":\"\\u00e9\", \"text\": \"a\\n\\ud83d\\udce9 \\udce9\\ud83d\" }\r\n",
            None,
            b"{ \"x\":\"\\u00e9\", \"text\": \"\\n\xf0\x9f\x93\xa9 \\udce9\\ud83d\" }\r\n",
            b"{ \"x\":\"\\u00e9\", \"text\": \"a\\n\\ud83d\\udce9 \\udce9\\ud83d\" ,\"n\":[1,2]}\r\n",
        ),
        ("a.jsonl", b"{\n \"text\": \"ab\xe9\"\n}", None, b"{\"text\":\"b\xe9\"}\n", b"{\"text\": \"ab\xe9\",\"n\":[1,2]}\n"),
        (
            "a.csv",
            b"text,x\r\n\"a\"\"b\",\"NA\"\r\n",
            None,
            b"text,x\r\n\"\"\"b\",\"NA\"\r\n",
            b"text,x,n\r\n\"a\"\"b\",\"NA\",\"[1,2]\"\r\n",
        ),
        ("a.tsv", b"1\tab\tc\n", None, b"1\tb\tc\n", b"\"id\"\t\"text\"\t\"n\"\n1\t\"ab\tc\"\t[1,2]\n"),
        ("a.csv", b"text,x\nab,1\n", Some(".jsonl"), b"{\"text\":\"b\",\"x\":1}\n", b"{\"text\":\"ab\",\"x\":1,\"n\":[1,2]}\n"),
        ("a.txt", b"ab\n", Some(".csv"), b"text\nb\n", b"text,n\nab,\"[1,2]\"\n"),
    ];
    for (name, bytes, suffix, replaced, added) in cases {
        assert_eq!(
            edited(name, bytes, suffix, false).unwrap(),
            replaced.escape_ascii().to_string()
        );
        assert_eq!(edited(name, bytes, suffix, true).unwrap(), added.escape_ascii().to_string());
    }
    assert_eq!(edited("a.txt", b"ab\r\n", None, false).unwrap(), "b\\r\\n");
    let taken = edited("a.jsonl", b"{\"text\":\"a\",\"n\":null}", None, true);
    assert!(taken.unwrap_err().to_string().contains("already"));
}

#[test]
fn a_web_archives_records_are_written_whole() {
    let record = |id: u8, text: &str| {
        format!(
            "WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://a.example/\r\nWARC-Date: 2024-03-0{id}T00:00:00Z\r\n\
             WARC-Record-ID: <urn:{id}>\r\nContent-Length: {}\r\n\r\n{text}\r\n\r\n",
            text.len()
        )
    };
    let records = [record(1, "owl\n"), record(2, "wren"), record(3, "owl\n")];
    let dir = Dir::with(&[("a.wet", &records.concat())]);
    assert_eq!(dir.run("dedup a.wet"), records[..2].concat());
    let table = "id,url,date,text\nurn:2,http://a.example/,2024-03-02T00:00:00Z,wren\n";
    assert_eq!(dir.run("convert a.wet --where date:2024-03-02 --suffix .csv"), table);
}
