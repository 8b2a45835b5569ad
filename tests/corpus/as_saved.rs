//! Files as other tools write them, and files that are not what they are taken for.

use extsort_mr::corpus::Format;
use extsort_mr::mapreduce::Lines;

use super::*;

#[track_caller]
fn assert_reads(name: &str, bytes: impl AsRef<[u8]>, options: &Options, expected: &[(&str, &str)]) {
    assert_eq!(read_file(name, bytes, options).unwrap().documents, documents(expected), "{name}");
}

const BIRDS: [(&str, &str); 2] = [("1", "owl"), ("2", "wren")];

#[test]
fn tables_and_objects_from_other_tools() {
    for (name, text) in [
        ("r.tsv", "\"id\"\t\"text\"\n\"1\"\t\"owl\"\n2\t\"wren\"\n"),
        ("pandas.tsv", "id\tnote\ttext\n1\t\"a\tb\"\towl\n2\t\"5\"\" disk\"\t\"wren\"\n"),
        ("mac.tsv", "id\ttext\r1\towl\r2\twren\r"),
        ("bare-mac.tsv", "1\towl\r2\twren"),
        ("joined.csv", "id,text,content\n1,owl,\n2,,wren\n"),
        (
            "joined.jsonl",
            "{\"id\":1,\"text\":\"owl\",\"content\":null}\n{\"id\":2,\"text\":null,\"content\":\"wren\"}",
        ),
        (
            "halves.jsonl",
            r#"{"id":1,"text":"owl","u":{"a":"\ud83d","b":NaN}} {"id":2,"\ud83d":1,"text":"wren"}"#,
        ),
        (
            "nan.jsonl",
            "{\"id\":1,\"text\":\"owl\",\"s\":NaN}\n{\"id\":2,\"title\":NaN,\"text\":\"wren\",\"s\":[-Infinity]}",
        ),
    ] {
        assert_reads(name, text, &Options::default(), &BIRDS);
    }
    let chat = r#"{"id":"1","messages":[{"role":"user","content":"owl"},{"content":"wr\u0065n"}]}"#;
    let options = Options::default().text_field("messages.content").text_field("messages.role");
    assert_reads("a.jsonl", chat, &options, &[("1", "owl\nwren\nuser")]);
    let deep = format!(r#"{{"id":1,"x":{}{},"text":"owl"}}"#, "[".repeat(5000), "]".repeat(5000));
    assert_reads("a.jsonl", deep, &Options::default(), &BIRDS[..1]);
}

#[test]
fn a_tsv_with_quoted_line_breaks_gives_no_false_document() {
    let expected = [("1", "owl\n3\twren"), ("2", "lark")];
    for skip in [false, true] {
        let options = Options::default().skip_errors(skip);
        for text in [
            "id\ttext\n1\t\"owl\nwren\"\n2\tlark",
            "id\ttext\n1\t\"owl\n3\twren\"\n",
            "1\t\"owl\nwren\"\n",
        ] {
            assert_has(
                read_file("a.tsv", text, &options).unwrap_err(),
                &["quotes", "--format csv"],
            );
        }
    }
    let text = "id\ttext\n1\t\"owl\n3\twren\"\n2\tlark";
    assert_reads("a.tsv", text, &Options::default().format(Format::Csv), &expected);
    let unclosed = [("1", "\"owl"), ("2", "a \"wren\"")];
    assert_reads("a.tsv", "id\ttext\n1\t\"owl\n2\ta \"wren\"\n", &Options::default(), &unclosed);
}

#[test]
fn labels_are_not_taken_for_the_text() {
    let pairs = read_file("a.tsv", "s1\ts2\tlabel\nan owl\ta wren\tno\n", &Options::default());
    assert_has(pairs.unwrap_err(), &["--header"]);
    assert_reads(
        "a.tsv",
        "d1\towl\nd2\t2001\n",
        &Options::default(),
        &[("d1", "owl"), ("d2", "2001")],
    );
    let short_row = read_file("a.tsv", "d1\tfine\nno tab\n", &Options::default());
    assert_has(short_row.unwrap_err(), &["a.tsv:2"]);
    for labels in [["1", "0"], ["good", "bad"]] {
        let text = format!("sentence\tlabel\nthe owl\t{}\na wren\t{}\n", labels[0], labels[1]);
        let refused = read_file("a.tsv", &text, &Options::default().header());
        assert_has(refused.unwrap_err(), &["--text-field"]);
        let expected = [("a.tsv#0", "the owl"), ("a.tsv#1", "a wren")];
        assert_reads("a.tsv", &text, &Options::default().text_field("sentence"), &expected);
    }
}

#[test]
fn a_line_is_named_by_its_offset_in_the_file_whatever_the_encoding() {
    let lines = |label| Options::default().format(Format::Lines).encoding(label).unwrap();
    let expected = [("a#0", "café ééé"), ("a#9", "wren")];
    assert_reads("a", b"caf\xe9 \xe9\xe9\xe9\nwren", &lines("latin1"), &expected);
    assert_reads("a", b"\xb0\xd7\r\n\nx", &lines("gbk"), &[("a#0", "白"), ("a#5", "x")]);
    // The first character has the byte of a line feed in it.
    let units = || "\u{feff}上\nx\n".encode_utf16();
    for bytes in [
        units().flat_map(u16::to_le_bytes).collect(),
        Vec::from_iter(units().flat_map(u16::to_be_bytes)),
    ] {
        assert_reads("a", bytes, &lines("utf-8"), &[("a#0", "上"), ("a#6", "x")]);
    }
}

#[test]
fn zeros_may_follow_compressed_data() {
    for suffix in ["gz", "bz2", "xz"] {
        let padded = [compress(suffix, b"1\towl\n2\twren\n"), vec![0; 512]].concat();
        assert_reads("a.tsv", &padded, &Options::default(), &BIRDS);
        let junk = read_file("a.tsv", [&padded[..], b"3\tlark\n"].concat(), &Options::default());
        assert_has(junk.unwrap_err(), &["a.tsv"]);
    }
}

#[test]
fn a_compressed_file_is_an_error_wherever_it_was_cut() {
    for suffix in SUFFIXES {
        let bytes = compress(suffix, b"1\towl\n");
        for (len, kind) in (0..bytes.len()).flat_map(|len| [(len, "tsv"), (len, "txt")]) {
            let name = format!("b.{kind}.{suffix}");
            assert_has(read_file(&name, &bytes[..len], &Options::default()).unwrap_err(), &[&name]);
        }
    }
}

#[test]
fn what_is_not_text_is_named() {
    let noise: Vec<u8> =
        (1..2000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let files = Files::new();
    for (name, mark, what) in [
        ("fr940104.0z", &b"\x1f\x9d\x90"[..], "Unix compress"),
        ("part.deflate", b"x\x9c", "deflate"),
        ("part.lz4", b"\x04\x22\x4d\x18", "LZ4"),
        ("hadoop.snappy", b"\0\0\x10\0", "Snappy"),
        ("a.jsonl.br", b"\x1b", "Brotli"),
        ("a.idx", b"\x89XSMRIDX", "an index"),
        ("toy.ciff", b"\x20\x08\x01", "CIFF"),
        ("a.tsv", b"ARROW1\0\0", "Feather"),
        ("part-0", b"ORC\x11\0", "ORC"),
        ("a.csv", b"Obj\x01", "Avro"),
        ("unknown", b"", "binary data"),
    ] {
        let bytes = [mark, &noise].concat();
        for (name, bytes) in [(name.to_owned(), bytes.clone())].into_iter().chain(
            (mark.len() > 3 && !name.ends_with("snappy"))
                .then(|| (format!("{name}.gz"), compress("gz", &bytes))),
        ) {
            assert_has(
                read(&files.add(&name, bytes), &Options::default()).unwrap_err(),
                &[&name, what],
            );
        }
    }
    let packed = read_file("docs.Z", [b"\x1f\x9d\x90", &noise[..]].concat(), &Options::default());
    assert_has(packed.unwrap_err(), &["Unix compress", "--glob"]);
}

#[test]
fn xml_is_lines_only_on_request() {
    let files = Files::new();
    let path = files.add("w-pages-articles.xml", "<mediawiki>\n<page>owl</page>\n</mediawiki>\n");
    assert_has(read(&path, &Options::default()).unwrap_err(), &["XML", "--format lines"]);
    assert_eq!(read(&path, &Options::default().format(Format::Lines)).unwrap().documents.len(), 3);
}

#[test]
fn lines_decompresses() {
    let (files, engine) = (Files::new(), engine(64));
    let paths = SUFFIXES.map(|suffix| files.add(suffix, compress(suffix, b"owl\r\n")));
    let lines = Job::new(&engine).map_fn(&Lines::open(&engine, paths).unwrap(), |line, _| {
        assert_eq!(line.data, b"owl");
        Ok(())
    });
    assert_eq!(lines.unwrap().records(), 4);
}

#[test]
fn guesses_are_mentioned_at_once() {
    let warnings = |name: &str, text: &str, options: Options| {
        let (files, said) = (Files::new(), std::sync::Arc::new(Mutex::new(String::new())));
        let heard = said.clone();
        let config = Config::new(Budget::new(32 << 20));
        let engine = config.on_warning(move |it| *heard.lock().unwrap() += it).build().unwrap();
        Corpus::open(&engine, [files.add(name, text)], &options).unwrap();
        said.lock().unwrap().clone()
    };
    assert_has(warnings("a", "1\towl\n2\twren\n", Options::default()), &["--format tsv"]);
    assert_eq!(warnings("a", "an owl\there\n\twren\n", Options::default()), "");
    let twice = Options::default().text_field("title").text_field("title");
    assert_has(warnings("a.csv", "title\nowl\n", twice), &["--field", "--weight"]);
}

#[test]
fn a_file_that_changes_after_it_was_listed_is_an_error() {
    let rows = |word: &str| format!("id\ttext\n1\t{word}\n");
    type Form<'a> = (&'a str, &'a dyn Fn(&str) -> Vec<u8>);
    let forms: [Form; 4] = [
        ("a.tsv", &|word| rows(word).into()),
        ("a.csv", &|word| rows(word).into()),
        ("a.tsv.gz", &|word| compress("gz", rows(word).as_bytes())),
        ("a.txt", &|word| word.into()),
    ];
    let changes: [fn(&Path, Vec<u8>); 4] = [
        |path, bytes| {
            let (new, time) =
                (path.with_extension("new"), path.metadata().unwrap().modified().unwrap());
            fs::write(&new, bytes).unwrap();
            fs::File::open(&new).unwrap().set_modified(time).unwrap();
            fs::rename(new, path).unwrap();
        },
        |path, bytes| {
            fs::OpenOptions::new().append(true).open(path).unwrap().write_all(&bytes).unwrap()
        },
        |path, bytes| fs::write(path, &bytes[..2]).unwrap(),
        |path, _| fs::remove_file(path).unwrap(),
    ];
    for ((name, bytes), change) in
        forms.iter().flat_map(|form| changes.map(|change| (form, change)))
    {
        let (files, engine) = (Files::new(), engine(32));
        let path = files.add(name, bytes("wren"));
        let corpus = Corpus::open(&engine, [files.root()], &Options::default()).unwrap();
        change(&path, bytes("lark"));
        assert_has(run(&engine, &corpus).unwrap_err(), &[name, "has changed"]);
    }
}

#[test]
fn the_cap_that_a_refusal_names_takes_the_largest_record_of_all() {
    let row = |id: u8, mebibytes: usize| format!("{id}\t{}\n", "x".repeat(mebibytes << 20));
    for suffix in ["", ".gz"] {
        let files = Files::new();
        for (name, text) in [("a", row(1, 3) + &row(2, 4)), ("b", row(3, 19))] {
            let bytes =
                if suffix.is_empty() { text.into() } else { compress("gz", text.as_bytes()) };
            files.add(&format!("{name}.tsv{suffix}"), bytes);
        }
        let error = read_within(16, files.root(), &Options::default()).unwrap_err();
        let seen = read_within(cap_named(&error), files.root(), &Options::default()).unwrap();
        assert_eq!(seen.ids(), ["1", "2", "3"]);
    }
}
