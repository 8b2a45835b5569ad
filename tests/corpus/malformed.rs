//! What is refused, skipped or repaired, and what the user is told.

use extsort_mr::ErrorKind;
use extsort_mr::corpus::Format;

use super::*;

#[test]
fn a_malformed_record_is_located_or_skipped() {
    let json = |middle: &str| {
        format!("{{\"id\":1,\"text\":\"a\"}}\n\n{middle}\n{{\"id\":2,\"text\":\"b\"}}\n")
    };
    let trec = |middle: &str| {
        format!("<DOC><DOCNO>1</DOCNO></DOC>\n\n{middle}\n<DOC><DOCNO>2</DOCNO></DOC>")
    };
    for (name, text, why) in [
        ("a.tsv", "1\ta\n\nno tab\n2\tb\n".into(), "no tab"),
        ("a.tsv", "1\ta\n\n\tx\n2\tb\n".into(), "id is empty"),
        ("a.tsv", format!("1\ta\n\n{}\tx\n2\tb\n", "i".repeat(70_000)), "the limit is 65536"),
        ("a.tsv", "text\tid\na\t1\nx\ty\t3\nb\t2\n".into(), "3 cells and the header 2"),
        ("a.csv", "id,text\n1,a\n3,x,y\n2,b\n".into(), "must be in quotes"),
        ("a.csv", "id,text\r\n1,a\r\n3\r\n2,b\r\n".into(), "1 cells and the header 2"),
        ("a.csv", "id,text\n1,a\n3,\"x\n4,\"y\"\n2,b\n".into(), "quote is not closed"),
        ("a.jsonl", json(r#"{"id":3,"text":"x"#), "invalid JSON"),
        ("a.jsonl", json(r#"{"id":3,"text":"x"} x"#), "trailing characters"),
        ("a.jsonl", json("[3]"), "expected a JSON object"),
        ("a.jsonl", json(r#"{"text":"x"}"#), "no id"),
        ("a.jsonl", json(r#"{"id":3,"text":{"en":"x"}}"#), "text.NAME"),
        ("a.jsonl", json(r#"{"id":3,"doc":{"en":"x"}}"#), r#"found are "id", "doc.en""#),
        (
            "a.json",
            "[{\"id\":1,\"text\":\"a\"},\n\n\"x\",{\"id\":2,\"text\":\"b\"}]".into(),
            "expected a JSON object",
        ),
        ("a.trec", trec("<DOC>x</DOC>"), "no <DOCNO>"),
        ("a.trec", trec("<DOC><DOCNO>3</DOCNO><DOC></DOC>"), "no </DOC>"),
        ("a.trec", trec("<DOCNO>3</DOCNO></DOC>"), "outside <DOC>"),
    ] {
        for bytes in [compress("gz", text.as_bytes()), text.into_bytes()] {
            let place = format!("{name}:3");
            let error = read_file(name, &bytes, &Options::default()).unwrap_err();
            assert_has(error, &[&place, why, "--on-error skip"]);
            let seen = read_file(name, &bytes, &Options::default().skip_errors(true)).unwrap();
            assert_eq!(seen.ids(), ["1", "2"]);
            assert_has(seen.warnings, &["malformed records skipped: 1", &place, why]);
        }
    }
}

#[test]
fn lines_are_counted_across_chunks() {
    for (name, header, row) in [("a.tsv", "\n", "1\ta\n\n"), ("a.csv", "id,text\n", "1,\"a\nb\"\n")]
    {
        let text = format!("{header}{0}x\n{0}x\n", row.repeat(100_000));
        let seen = read_file(name, text, &Options::default().skip_errors(true)).unwrap();
        assert_has(seen.warnings, &["skipped: 2", &format!("{name}:200002")]);
    }
}

#[test]
fn a_file_that_would_be_misread_is_refused_with_the_cause() {
    for (name, text, why) in [
        (
            "a.csv",
            "name,abstract\n1,a\n",
            r#"found are "name", "abstract"; name one with --text-field"#,
        ),
        ("a.csv", "name;abstract\n1;a\n", r#"found are "name", "abstract""#),
        ("a.csv", "Saved,today\nid,text\n1,a\n", "line 2 looks like the header"),
        ("a.csv", "id,text\n1,\"a\n2,b\n", "quote is not closed"),
        ("a.csv", "id,text\n1,\"a", "quote is not closed"),
        ("a.tsv", "id;text\n1;a, b\n", "seems to be ';'"),
        ("a.tsv", "It was dull.\t0\nLoved it.\t1\n", "--text-field"),
        ("a.warc", "WARC/1.0\r\nContent-Length: 9\r\n\r\nowl", "cut short"),
        ("a.warc", "WARC/1.0\r\nContent-Length: 1\r\n\r\nowl\r\n\r\n", "expected a WARC record"),
        ("crawl", "WARC/1.0\r\n", "--format warc"),
        ("a.csv", "PK\x03\x04", "workbook"),
        ("a.tsv", "d\0x\0\t\0a\0\n\0", "--encoding utf-16le"),
        ("a.json", r#"[{"id":1,"text":"a"},"#, "cut short"),
        ("a.json", r#"[{"id":1,"text":"a""#, "EOF"),
        ("a.json", "{\n\"data\": [{\"text\":\"a\"}]}", r#"records in its field "data""#),
        ("a.json", r#"{"id":["a","b"],"text":["owl","wren"]}"#, "a table's columns"),
        ("a.jsonl", r#"{"id":["a","b"],"text":["owl","wren"]}"#, "is a list"),
        ("a.trec", "<DOC><DOCNO>1</DOCNO>a", "no </DOC>"),
        ("a.parquet", "PAR1", "cut short"),
        ("wiki_00", r#"{"id":1,"text":"a"}"#, "--format json"),
        ("FT911_1", "\n<doc>", "--format trec"),
    ] {
        assert_has(read_file(name, text, &Options::default()).unwrap_err(), &[name, why]);
    }
}

#[test]
fn an_option_that_cannot_apply_is_refused() {
    let default = Options::default;
    for (name, text, options, why) in [
        ("a.trec", "", default().id_field("x"), "--id-field does not apply"),
        ("a.txt", "", default().text_field("x"), "--text-field does not apply"),
        ("a.parquet", "", default().encoding("gbk").unwrap(), "--encoding does not apply"),
        ("a.tsv", "1\ta\n", default().text_field("x"), r#"no field "x""#),
        ("a.tsv", "1\ta\n", default().text_field("3"), "no column 3"),
        ("a.csv", "id,text\n", default().id_field("x"), r#"no field "x""#),
        ("a.json", r#"{"text":"a"}"#, default().id_field("x"), r#"no field "x""#),
        ("a.txt", "", default().glob("a["), "--glob"),
    ] {
        assert_has(read_file(name, text, &options).unwrap_err(), &[why]);
    }
    let files = Files::new();
    assert_has(read(&files.add("a", ""), &default().glob("*")).unwrap_err(), &["no input is one"]);
    assert_has(default().encoding("klingon").unwrap_err(), &["no encoding called"]);
    let misspelt = default().text_field("text").text_field("titel");
    let seen = read_file("a.json", r#"{"text":"a","title":"b"}"#, &misspelt).unwrap();
    assert_has(seen.warnings, &[r#"without the field "titel": 1"#]);
}

#[test]
fn stray_bytes_are_counted_and_their_documents_kept() {
    let lines = Options::default().format(Format::Lines);
    let gbk = Options::default().encoding("gbk").unwrap();
    for (name, bytes, options, text) in [
        ("a", &b"a\nfoo \xff bar\n\xfe\n"[..], &lines, "foo \u{fffd} bar"),
        ("a.tsv", b"1\ta\n2\tfoo \xff bar\n3\t\xfe", &gbk, "foo \u{fffd} bar"),
        (
            "a.jsonl",
            b"{\"text\":null}\n{\"text\":\"foo \xff bar\"}\n{\"text\":\"a \\ud83d b\"}",
            &Options::default(),
            "foo \u{fffd} bar",
        ),
    ] {
        let seen = read_file(name, bytes, options).unwrap();
        assert_eq!((seen.documents.len(), seen.documents[1].1.as_str()), (3, text));
        assert_has(seen.warnings, &[": 2, the first at", &format!("{name}:2;"), "--encoding"]);
    }
}

#[test]
fn an_oversized_record_is_refused_with_a_cap_that_takes_it_or_is_skipped() {
    let large = "x ".repeat(3 << 19);
    let objects =
        format!(r#"{{"id":1,"text":""}}|{{"id":3,"text":"{large}"}}|{{"id":2,"text":""}}"#);
    for files in [
        vec![("a.tsv", format!("1\ta\n3\t{large}\n2\tb\n"))],
        vec![("a.csv", format!("id,text\n1,a\n3,\"{large}\n\"\n2,b\n"))],
        vec![("a.jsonl", objects.replace('|', "\n"))],
        vec![("a.json", format!("[{}]", objects.replace('|', ",")))],
        vec![("1", "a".into()), ("1x", large.clone()), ("2", "b".into())],
    ] {
        for compressed in [false, true] {
            let dir = Files::new();
            for (name, text) in &files {
                dir.add(
                    name,
                    if compressed { compress("gz", text.as_bytes()) } else { text.clone().into() },
                );
            }
            let error = read_within(16, dir.root(), &Options::default()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Memory);
            let seen = read_within(cap_named(&error), dir.root(), &Options::default()).unwrap();
            assert_eq!(seen.documents[1].1.trim_end(), large.trim_end());
            let seen = read_within(16, dir.root(), &Options::default().skip_errors(true)).unwrap();
            assert_eq!(seen.ids(), ["1", "2"]);
            assert_has(seen.warnings, &["oversized records skipped: 1"]);
        }
    }
}
