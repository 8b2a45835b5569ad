//! `export`, `info`, `verify` and `get`.

use super::*;

#[test]
fn each_form_has_the_columns_that_the_index_has() {
    for (detail, expected) in [
        ("positions", "is\t0\t2\t1,4\nis\t1\t1\t1\nis\t2\t1\t1\n"),
        ("freqs", "is\t0\t2\nis\t1\t1\nis\t2\t1\n"),
        ("docs", "is\t0\nis\t1\nis\t2\n"),
    ] {
        let index = Indexed::new(TEXTBOOK, &["--postings", detail]);
        assert_eq!(index.ask("export", &["--term", "is"]), expected);
        let terms = "a\t1\t1\nbanana\t1\t1\nis\t3\t4\nit\t3\t4\nwhat\t2\t2\n";
        assert_eq!(index.ask("export", &["--to", "terms"]), terms);
        let lists = ["--to", "lists", "--term", "what", "--term", "is", "--term", "is"];
        assert_eq!(index.ask("export", &lists), "is\t0;1;2\nwhat\t0;1\n");
        if detail == "docs" {
            index.assert_refuses(&["export", "idx", "--to", "freqs"], "", "--postings freqs");
        }
    }
}

#[test]
fn an_id_never_breaks_a_column() {
    let index = Indexed::new(r#"{"id": "a\t\n\r\\;b", "text": "x"}"#, &["--store"]);
    assert_eq!(index.ask("export", &[]), "x\ta\\t\\n\\r\\\\;b\t1\t0\n");
    assert_eq!(index.ask("export", &["--to", "freqs"]), "x\ta\\t\\n\\r\\\\\\;b:1\n");
    assert!(index.ask("search", &["x"]).starts_with("a\\t\\n\\r\\\\;b\t0."));
    assert_eq!(index.ask("get", &["a\t\n\r\\;b"]), "x\n");
    index.assert_refuses(&["search", "idx", "--topics", "-"], "1\tx\n", "white space");
}

#[test]
fn ciff_is_a_header_the_lists_and_the_documents() {
    let index = Indexed::new(TEXTBOOK, &[]);
    let expected: [&[u8]; 6] = [
        b"\x3f\x08\x01\x10\x01\x18\x03\x20\x05\x28\x03\x30\x0c\x39",
        &4f64.to_le_bytes(),
        b"\x42\x28extsort-mr index with the words analyzer",
        b"\x14\x0a\x04what\x10\x02\x18\x02\x22\x02\x10\x01\x22\x04\x08\x01\x10\x01",
        b"\x05\x12\x010\x18\x05",
        b"\x07\x08\x01\x12\x011\x18\x03\x07\x08\x02\x12\x012\x18\x04",
    ];
    index.run(&["export", "idx", "--to", "ciff", "--term", "what"], "").stdout(expected.concat());
}

#[test]
fn what_is_unknown_is_a_negative_answer_beside_what_is_known() {
    let index = Indexed::new("b\tone\na\ttwo\nb\tthree\n", &["--store"]);
    index.run(&["get", "idx", "b", "c", "a"], "").code(1).stdout("one\nthree\ntwo\n");
    let terms = ["export", "idx", "--term", "One", "--term", "two"];
    index.run(&terms, "").code(1).stdout("two\ta\t1\t0\n");
    Indexed::new(TEXTBOOK, &[]).assert_refuses(&["get", "idx", "0"], "", "--store");
}

#[test]
fn info_accounts_for_every_byte_and_verify_names_a_damaged_file() {
    let index = Indexed::new(TEXTBOOK, &[]);
    let (path, json) = (index.0.path().join("idx"), index.ask("info", &["--json"]));
    let info: serde_json::Value = serde_json::from_str(&json).unwrap();
    let counts = ["documents", "terms", "tokens", "postings", "format_version"];
    assert_eq!(counts.map(|name| info[name].as_u64().unwrap()), [3, 5, 12, 10, 3]);
    let mut bytes = fs::read(&path).unwrap();
    let sections = info["sections"].as_object().unwrap().values();
    assert_eq!(sections.map(|size| size.as_u64().unwrap()).sum::<u64>(), bytes.len() as u64);

    assert_eq!(index.ask("verify", &[]), "ok\n");
    bytes[20] ^= 1;
    fs::write(&path, bytes).unwrap();
    index.assert_refuses(&["verify", "idx"], "", "idx is damaged");
    for other in ["corpus.tsv", "."] {
        index.assert_refuses(&["verify", other], "", "is not an index");
    }
}
