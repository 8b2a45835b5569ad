//! `index` with `--field`, `--keyword`, `--number` and `--store-records`.

use std::io::read_to_string;

use extsort_mr::index::Index;

use crate::support::{Dir, Random, tsv};

const FLAGS: &str = "--field title --field text --keyword site --number year --store-records";

/// The stored text of the first document of the index `i`, and its record.
fn stored(dir: &Dir) -> (String, serde_json::Value) {
    let index = Index::open(dir.path("i")).unwrap();
    (
        read_to_string(index.text(0).unwrap()).unwrap(),
        serde_json::from_reader(index.record(0).unwrap()).unwrap(),
    )
}

#[test]
fn every_format_with_fields_gives_the_same_terms() {
    for (name, corpus) in [
        (
            "a.jsonl",
            r#"{"id":"1","title":"Owl","text":"wren\nowl","site":"A b","year":2001}{"id":"2","text":"owl","site":null,"year":-0.5}"#,
        ),
        (
            "a.csv",
            "ID,Title,Text,Site,Year\r\n1,Owl,\"wren\nowl\", A b ,2001.0\r\n2,,owl,,-5e-1\r\n",
        ),
        ("a.tsv", "id\ttitle\ttext\tsite\tyear\n1\tOwl\twren owl\tA b\t2001\n2\t\towl\t\t-0.5\n"),
        (
            "a.trec",
            "<DOC><DOCNO>1</DOCNO><TITLE>Owl</TITLE><TEXT>wren owl</TEXT><SITE>A b</SITE><YEAR>2001</YEAR></DOC>\n\
                    <DOC><DOCNO>2</DOCNO><TEXT>owl</TEXT><YEAR>-0.5</YEAR></DOC>\n",
        ),
    ] {
        let dir = Dir::with(name, corpus);
        assert_eq!(dir.run(&format!("index {name} -o i {FLAGS}")), Default::default());
        assert_eq!([dir.info("documents"), dir.info("terms")], [2, 3]);
        let exports = ["title", "text", "site", "year"]
            .map(|field| dir.out(&format!("export i --field {field}")));
        let text = "owl\t1\t1\t1\nowl\t2\t1\t0\nwren\t1\t1\t0\n";
        assert_eq!(exports, ["owl\t1\t1\t0\n", text, "A b\t1\n", "-0.5\t2\n2001\t1\n"], "{name}");
        assert_eq!(dir.out("export i --field year --term 2.001e3"), "2001\t1\n");
        assert_eq!(stored(&dir).0.replace('\n', " "), "Owl wren owl", "{name}");
        dir.assert_refused("export i", "choose one with --field");
        dir.assert_refused("export i --field body", r#"["title", "text", "site", "year"]"#);
    }
}

#[test]
fn a_record_gives_the_text_that_store_would() {
    let large = format!(r#"{{"title":"","text":"{}"}}"#, "owl ".repeat(300_000));
    for (name, corpus, flags) in [
        ("a.jsonl", &*large, " --field title --field text"),
        ("a.jsonl", r#"{"title":"Owl","body":["caf\u00e9","wren"],"n":1}"#, ""),
        (
            "a.jsonl",
            r#"{"a":{"b":"owl"},"c":"wren","text":"no"}"#,
            " --text-field c --text-field a.b",
        ),
        ("a.csv", "key,words\n1,owl\n", " --text-field 2"),
        ("a.csv", "key,words\n1,owl\n", " --field 2"),
        ("a.tsv", "1\towl\twren\n", ""),
        ("a.txt", "owl \"wren\"\n", ""),
        ("a.html", "<title>Owl</title><p>wren", ""),
        ("a.html", "<title>Owl</title><p>wren", " --field title --field text --keyword path"),
        ("a.trec", "<DOC><DOCNO>1</DOCNO><HL>Owl</HL><TEXT>wren</TEXT></DOC>", ""),
    ] {
        let dir = Dir::with(name, corpus);
        dir.run(&format!("index {name} -o plain --store{flags}"));
        dir.run(&format!("index {name} -o i --store-records{flags}"));
        let expected = read_to_string(Index::open(dir.path("plain")).unwrap().text(0).unwrap());
        let (text, record) = stored(&dir);
        assert!(record.is_object() && text == expected.unwrap(), "{name}{flags}: {text:?}");
    }
}

#[test]
fn text_is_not_stored_twice() {
    let texts = Random::new(1).texts(9000);
    let line = |text: &String| serde_json::json!({"text": text}).to_string() + "\n";
    let dir = Dir::with("a.jsonl", texts.iter().map(line).collect::<String>());
    let dir = dir
        .and("a.tsv", tsv(&texts))
        .and("a.html", format!("<title>Owl</title>{}", texts.concat().replace('\0', "")));
    for input in ["a.jsonl", "a.jsonl --field text", "a.tsv", "a.html"] {
        let [records, text] = ["--store-records", "--store"].map(|flag| {
            dir.run(&format!("index {input} -o i {flag}"));
            let index = Index::open(dir.path("i")).unwrap();
            let (doc, size) = (
                index.info().documents / 2,
                index.info().sections().find(|it| it.0 == "text").unwrap().1,
            );
            (size, read_to_string(index.text(doc).unwrap()).unwrap().len())
        });
        assert!(records.0 < text.0 * 5 / 4 && records.1 == text.1, "{input}: {records:?} {text:?}");
    }
}

#[test]
fn what_cannot_be_a_field_is_refused_by_name() {
    let dir = Dir::with(
        "a.jsonl",
        "{\"id\":1,\"text\":\"owl\",\"n\":1}\n{\"id\":2,\"text\":\"owl\",\"n\":\"soon\",\"o\":{}}\n",
    );
    for (flags, words) in [
        ("--number n", "a.jsonl:2: the field \"n\" must be a number, and is \"soon\""),
        ("--keyword o", "a.jsonl:2"),
        (
            "--field text --keyword site",
            "there is no field \"site\"; the fields found are \"id\", \"text\", \"n\", \"o\"",
        ),
        ("--field n --keyword n", "named by --field and again by --keyword"),
        ("--field text --text-field n", "--field alone"),
    ] {
        dir.assert_refused(&format!("index a.jsonl -o i {flags}"), words);
    }
    assert!(dir.run("index a.jsonl -o i --number n --on-error skip").1.contains("a.jsonl:2"));
    assert_eq!(dir.out("export i --to lists"), "owl\t1\n");
    dir.assert_refused("add i a.jsonl", "a.jsonl:2");

    dir.run("index a.jsonl -o i --field text --keyword n");
    dir.write("b.jsonl", r#"{"id":1,"body":"wren"}"#);
    dir.assert_refused(
        "add i b.jsonl",
        r#"fields, ["text", "n"]; the fields found are "id", "body""#,
    );
    dir.write("b.jsonl", r#"{"id":1,"body":"wren","n":3}"#);
    dir.assert_refused("add i b.jsonl", r#"text fields, ["text"]"#);
    dir.write("b.jsonl", r#"{"id":1,"body":"wren","text":"","n":3}"#);
    assert_eq!(dir.out("add i b.jsonl"), "1 added, 1 replaced\n");
}

#[test]
fn a_corpus_without_a_term_is_refused_with_its_fields() {
    let dir = Dir::with("a.jsonl", r#"{"id":"d","contents":"","vector":{"cat":9}}"#);
    dir.assert_refused(
        "index a.jsonl -o i",
        r#"no document has any term; the fields found are "id", "contents", "vector"#,
    );
}

#[test]
fn without_frequencies_a_length_counts_distinct_terms() {
    let dir = Dir::with("a.tsv", "a\towl wren wren wren wren wren\nb\towl lark rook\n");
    dir.run("index a.tsv -o i --postings docs");
    assert_eq!(dir.out("search i owl"), "a\t0.0997\nb\t0.0925\n");
}

#[test]
fn fields_give_the_same_bytes_within_any_cap_and_merge_within_it() {
    let texts = Random::new(2).texts(400_000);
    let line = |(n, text): (usize, &String)| {
        let tags =
            (0..if n == 7 { 100_000 } else { n % 40 }).map(|tag| format!("s{}", tag * n % 70_000));
        let title = &texts[n * 7 % 1000];
        serde_json::json!({"id": n, "title": title, "text": text, "site": Vec::from_iter(tags), "year": n * n}).to_string() + "\n"
    };
    let dir = Dir::with("a.jsonl", texts.iter().enumerate().map(line).collect::<String>());
    assert!(dir.capped(16, &format!("index a.jsonl -o i {FLAGS} --threads 8")) > 3);
    dir.capped(256, &format!("index a.jsonl -o other {FLAGS} --threads 3"));
    assert!(dir.read("i") == dir.read("other"));

    dir.capped(16, "delete other --where year:<1000000");
    dir.capped(16, "merge other i other -o small");
    dir.run("merge other i other -o i2 --threads 3");
    assert!(dir.read("small") == dir.read("i2"));
    dir.capped(16, "add small a.jsonl");
    assert_eq!(dir.out("verify small"), "ok\n");
}

#[test]
fn a_keyword_beside_the_usual_text_fits_the_least_cap() {
    let dir = Dir::with("a.jsonl", r#"{"id":"1","text":"owl","site":"a"}"#)
        .and("a.csv", "text,site\nowl,a\n");
    for input in ["a.jsonl", "a.csv"] {
        dir.run(&format!("index {input} -o i --keyword site --store-records --mem 16M"));
    }
}
