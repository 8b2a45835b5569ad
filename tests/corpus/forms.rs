//! One corpus gives the same documents however it is saved.

use extsort_mr::corpus::Format;
use serde_json::json;

use super::*;

/// A seeded corpus with every character that some format has to escape.
fn corpus(count: usize) -> Vec<Document> {
    const WORDS: [&str; 12] = [
        "heron", "café", "白鷺", "\"so\"", "a,b;c", "x<y", "&amp;", "}", "\\", "[1]", "a\tb", "😀",
    ];
    let mut state = 1u64;
    let mut next = move |below: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    let document = |number| {
        // One document is longer than a chunk, and some are empty.
        let len = if number == 1000 { 120_000 } else { next(30) };
        let words: Vec<_> = (0..len).map(|_| WORDS[next(WORDS.len())]).collect();
        (format!("d{number:05}"), words.join(" "))
    };
    (0..count).map(document).collect()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The corpus in each form that is one file of text.
fn saved(corpus: &[Document]) -> Vec<(&'static str, String)> {
    let each = |line: &dyn Fn(&str, &str) -> String| -> String {
        corpus.iter().map(|(id, text)| line(id, text)).collect()
    };
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let objects: Vec<_> = corpus.iter().map(|(id, text)| json!({"id": id, "text": text})).collect();
    vec![
        ("bare.tsv", each(&|id, text| format!("{id}\t{text}\n"))),
        (
            "gaps.TSV",
            each(&|id, text| format!("\n\t\n{id}\t{text}\n")).trim_end_matches('\n').into(),
        ),
        (
            "header.tsv",
            "n\t Doc ID \tBODY\n".to_owned() + &each(&|id, text| format!("1\t{id}\t{text}\n")),
        ),
        (
            "commas.csv",
            "text,id\n".to_owned() + &each(&|id, text| format!("{},{id}\n", quoted(text))),
        ),
        (
            "semicolons.csv",
            "\n\"ID\";Text \n".to_owned()
                + &each(&|id, text| format!("{id};{}\n;\n", quoted(text))),
        ),
        ("lines.jsonl", objects.iter().map(|object| format!("{object}\n\n")).collect()),
        (
            "beir.ndjson",
            each(&|id, text| {
                format!(
                    "{}\n",
                    json!({"_id": id, "title": "", "Text": text, "metadata": {"id": 1}})
                )
            }),
        ),
        ("array.json", json!(objects).to_string()),
        ("pretty.json", format!("{:#}\n", json!(objects))),
        ("pretty.jsonl", objects.iter().map(|object| format!("{object:#}\n")).collect()),
        ("joined.json", objects.iter().map(|object| object.to_string()).collect()),
        (
            "upper.trec",
            each(&|id, text| {
                format!(
                    "<DOC>\n<DOCNO> {id} </DOCNO>\n<TEXT>\n{}\n</TEXT>\n</DOC>\n",
                    escaped(text)
                )
            }),
        ),
        (
            "lower.trec",
            format!(
                "<?xml version='1.0'?><all>{}</all>",
                each(&|id, text| format!("<doc n=1>{}<docno>{id}</docno></doc>", escaped(text)))
            ),
        ),
    ]
}

#[track_caller]
fn assert_reads(name: &str, bytes: impl AsRef<[u8]>, options: &Options, expected: &[Document]) {
    let seen = read_file(name, bytes, options).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(seen.warnings, "", "{name}");
    assert_eq!(seen.documents.len(), expected.len(), "{name}");
    assert_eq!(seen.documents.iter().zip(expected).find(|(seen, it)| seen != it), None, "{name}");
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_format_over_many_chunks() {
    let corpus = corpus(6000);
    for (name, text) in saved(&corpus) {
        assert_reads(name, &text, &Options::default(), &corpus);
        let compressed = compress("zst", text.as_bytes());
        assert_reads(&format!("{name}.zst"), compressed, &Options::default(), &corpus);
    }
}

#[test]
fn every_format_in_every_encoding_and_compression() {
    let (corpus, default) = (corpus(20), Options::default());
    let labelled = |label| Options::default().encoding(label).unwrap();
    for (name, text) in saved(&corpus) {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for (bytes, options) in [
            (marked.clone().into_bytes(), &default),
            (marked.clone().into_bytes(), &labelled("latin-1")),
            (utf16(&marked, u16::to_le_bytes), &default),
            (utf16(&marked, u16::to_be_bytes), &default),
            (utf16(&text, u16::to_le_bytes), &labelled("utf-16le")),
            (encoding_rs::GB18030.encode(&text).0.into(), &labelled("gb18030")),
        ] {
            assert_reads(name, &bytes, options, &corpus);
            for suffix in SUFFIXES {
                assert_reads(
                    &format!("{name}.{suffix}"),
                    compress(suffix, &bytes),
                    options,
                    &corpus,
                );
            }
        }
    }
}

#[test]
fn directories_of_text_and_html() {
    let (corpus, text, html) = (corpus(1500), Files::new(), Files::new());
    for (number, (id, words)) in corpus.iter().enumerate() {
        let page = format!("<!DOCTYPE html><style>p {{}}</style><p>{}</p>", escaped(words));
        let marked = format!("\u{feff}{words}");
        match number % 250 {
            0 => (
                text.add(id, compress("gz", words.as_bytes())),
                html.add(&format!("{id}.html.gz"), compress("gz", page.as_bytes())),
            ),
            1 => (
                text.add(id, utf16(&marked, u16::to_le_bytes)),
                html.add(&format!("{id}.HTM"), page),
            ),
            _ => (text.add(id, marked), html.add(&format!("{id}.html"), page)),
        };
    }
    for files in [text, html] {
        assert!(read(files.root(), &Options::default()).unwrap().documents == corpus);
    }
}

#[test]
fn lines_are_named_by_offset() {
    let lines = Options::default().format(Format::Lines);
    let expected = documents(&[("doc#0", "my fish"), ("doc#11", "red fish")]);
    assert_reads("doc", "my fish\r\n \nred fish", &lines, &expected);
    assert_reads("doc", compress("gz", b"my fish\r\n \nred fish"), &lines, &expected);
}

#[test]
fn records_without_ids_are_numbered_across_chunks() {
    for (name, header, row) in [
        ("a.jsonl", "", "{\"text\":\"N\"}\n\n"),
        ("a.csv", "text,x\n", "N,\n,\n"),
        ("a.json", "", "{\n\"text\":N},\n"),
    ] {
        let rows: String = (0..60_000).map(|n| row.replace('N', &n.to_string())).collect();
        let expected: Vec<_> =
            (0..60_000).map(|n| (format!("{name}#{n}"), n.to_string())).collect();
        assert_reads(name, header.to_owned() + &rows, &Options::default(), &expected);
    }
}

#[test]
fn the_title_comes_first_and_named_fields_in_their_order() {
    let (default, expected) = (Options::default(), documents(&[("1", "T\nb"), ("2", "c")]));
    assert_reads("a.csv", "body,id,title\nb,1,T\nc,2,\n", &default, &expected);
    let objects = r#"{"body":"b","id":1,"title":"\u0054"} {"content":"x","text":"c","pid":"2"}"#;
    assert_reads("a.json", objects, &default, &expected);

    let named = Options::default().id_field("m.key").text_field("m.t.u").text_field("a.b");
    let objects =
        r#"{"a.b":"b","m":{"key":1,"t":{"u":"T"}}} {"a":{"b":["c"]},"m":{"key":2,"t.u":null}}"#;
    assert_reads("a.json", objects, &named, &expected);

    let numbered = Options::default().id_field("2").text_field("3").text_field("1");
    assert_reads("a.tsv", "b\t1\tT\tx\nc\t2\t\n", &numbered, &expected);
    let twice = Options::default().id_field("k").text_field("k").text_field("v");
    assert_reads("a.json", r#"{"v":"b","k":"\\n"}"#, &twice, &documents(&[("\\n", "\\n\nb")]));
}

#[test]
fn csv_cells_hold_line_breaks_and_stray_quotes() {
    let expected = documents(&[("1", "a\r\n\"b\""), ("2", "5\" disk")]);
    for separator in [",", ";", "\t", "|"] {
        let text = "id,text\r1,\"a\r\n\"\"b\"\"\"\r 2 ,5\" disk".replace(',', separator);
        assert_reads("a.csv", text, &Options::default(), &expected);
    }
}

#[test]
fn a_title_and_a_repeated_header_are_left_out_with_a_warning() {
    for (name, text) in [
        ("a.csv", "Birds, by name;\n;\nid;text\n1;a\n\u{feff}id;text\n2;b\n"),
        ("a.csv", "sep=;\nid;text\n1;a\nid;text\n2;b\n"),
        ("a.tsv", "Birds\t\n\nid\ttext\n1\ta\nid\ttext\n2\tb\n"),
    ] {
        let seen = read_file(name, text, &Options::default()).unwrap();
        assert_eq!(seen.documents, documents(&[("1", "a"), ("2", "b")]));
        assert_has(seen.warnings, &["titles above a header left out: 1", "headers skipped: 1"]);
    }
}

#[test]
fn every_job_takes_a_first_row_alike_or_asks() {
    for (name, text, has_header) in [
        ("a.tsv", "id\tthe abstract\n1\ta\n", Some(true)),
        ("a.tsv", "label\ttext\ngood\towl\n", Some(true)),
        ("a.tsv", "gene\t1 h\nabc\t0.5\ndef\tNA\n", Some(true)),
        ("a.tsv", "\"1\"\t\"a\"\n\"2\"\t\"b\"\n", Some(false)),
        ("a.tsv", "d1\ttext\nd2\t2001\n", Some(false)),
        ("a.tsv", "It was dull.\t0\nLoved it.\t1\n", Some(false)),
        ("a.tsv", "cat\tchat\ndog\tchien\n", Some(false)),
        ("a.tsv", "notes\tlark\n", Some(false)),
        ("a.tsv", "English\tFrench\ndog\tchien\n", None),
        ("a.tsv", "bird\tcity\nowl\tOslo\nwren\tLima\n", None),
        ("a.tsv", "cat\tchat\tgato\ndog\tchien\tperro\n", None),
        ("a.tsv", "q1\tq2\nan owl\ta wren\n", None),
        ("a.tsv", "sentence1\tsentence2\tlabel\n2 owls\ta wren\tno\n", None),
        ("a.tsv", "col1\tcol2\ncat\tchat\n", None),
        ("a.tsv", "name\tdate of birth\tcity\nann\tlast May\tOslo\n", None),
        ("a.tsv", "name\t2019\t2020\nPeru\t5\t7\n", None),
        ("a.tsv", "ann\t31\tOslo\nbob\t4\tRome\n", Some(false)),
        ("a.tsv", "MED-9\tOwls\tThey hunt.\nMED-10\tWrens\tThey sing.\n", Some(false)),
        ("a.tsv", "owl\tIt hunts.\tAt night.\nwren\tIt sings.\t\t\n", Some(false)),
        ("a.tsv", "\"src\"\t\"tgt\"\n\"cat\"\t\"chat\"\n", Some(true)),
        ("a.tsv", "\"d1\"\t\"an owl\"\n\"d2\"\t\"a wren\"\n", Some(false)),
        ("a.tsv", "en\tan owl\ta wren\nen\ta lark\ta rook\n", Some(false)),
        ("a.csv", "cat,chat\ndog,chien\n", Some(true)),
        ("a.csv", "1,a\n2,b\n", None),
        ("a.csv", "country,2019\nPeru,5\n", None),
    ] {
        for options in
            [Options::default().text_field("2"), Options::default().whole_records().without_text()]
        {
            let rows =
                |options: &Options| read_file(name, text, options).map(|it| it.documents.len());
            let all = text.lines().count();
            match has_header {
                Some(has_header) => {
                    assert_eq!(rows(&options).unwrap(), all - usize::from(has_header), "{text}")
                }
                None => assert_has(rows(&options).unwrap_err(), &["--header or --no-header"]),
            }
            assert_eq!(rows(&options.clone().header()).unwrap(), all - 1);
            assert_eq!(rows(&options.no_header()).unwrap(), all);
        }
    }
}

#[test]
fn empty_files_have_no_documents() {
    for name in ["a.tsv", "a.csv", "a.json", "a.trec"] {
        for text in ["", "\u{feff}\r\n"] {
            assert_reads(name, text, &Options::default(), &[]);
        }
    }
    assert_reads("a.json", "[ ]", &Options::default(), &[]);
    assert_reads("a.csv", "id,text", &Options::default(), &[]);
}
