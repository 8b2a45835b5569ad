//! What the record writer makes of each text format, and what it refuses.

use crate::support::Dir;

#[test]
fn records_keep_their_bytes() {
    for (name, input, sorted) in [
        (
            "a.jsonl",
            "{ \"k\" : 2.50 }\r\n\n{\"k\":1,\"s\":\"\\u00e9\"}",
            "{\"k\":1,\"s\":\"\\u00e9\"}\n{ \"k\" : 2.50 }\r\n",
        ),
        ("a.json", "[{\n  \"k\": 2\n}, {\"k\": 1}]", "[\n{\"k\": 1},\n{\"k\": 2}\n]\n"),
        ("a.csv", "k,s\n2,\"a\n\"\"b\"\"\"\n,\n\"1\",c", "k,s\n\"1\",c\n2,\"a\n\"\"b\"\"\"\n,\n"),
        ("a.csv", "k;s\r\n2;a,b\r\nk;s\r\n1;c", "k;s\r\n1;c\r\n2;a,b\r\n"),
        ("a.csv", "k,s\n", "k,s\n"),
        ("a.tsv", "s\tk\n5\" disk\t2\nb\t1\n", "s\tk\nb\t1\n5\" disk\t2\n"),
    ] {
        let dir = Dir::with(&[(name, input)]);
        assert_eq!(dir.run(&format!("sort {name} --by k")), sorted);
        dir.run(&format!("sort {name} --by k -o {name}"));
        assert_eq!(dir.read(name), sorted);
    }
}

#[test]
fn a_tables_header_is_not_shuffled_and_none_is_made_up() {
    let rows = "wren\t9\nheron\t1500\nowl\t300\n";
    let dir = Dir::with(&[("named.tsv", &format!("bird\tgrams\n{rows}")), ("bare.tsv", rows)]);
    let mut firsts = std::collections::BTreeSet::new();
    for seed in 0..12 {
        let bare = dir.run(&format!("shuffle bare.tsv --seed {seed}"));
        assert_eq!(
            dir.run(&format!("shuffle named.tsv --seed {seed}")),
            format!("bird\tgrams\n{bare}")
        );
        firsts.insert(bare.lines().next().unwrap().to_owned());
    }
    assert_eq!(firsts.len(), 3);
}

#[test]
fn a_header_that_is_written_is_read_as_one() {
    for json in [
        "{\"src\":\"cat\",\"tgt\":\"chat\"}\n",
        "{\"word\":\"cat\"}\n{\"word\":\"dog\"}\n",
        "{\"q1\":\"q2\",\"2019\":5}\n",
        "{\"name\":\"ann\",\"date of birth\":\"May\",\"city\":\"Oslo\"}\n",
        "{\"name\":\"ann\",\"age\":31}\n",
    ] {
        let dir = Dir::with(&[("a.jsonl", json)]);
        dir.run("convert a.jsonl -o a.tsv");
        assert_eq!(dir.run("convert a.tsv --suffix .jsonl"), json);
        assert_eq!(dir.read("a.tsv").starts_with('"'), !json.contains("age"), "{json}");
    }
}

#[test]
fn a_tsv_files_columns_are_kept() {
    let dir = Dir::with(&[
        ("bare.tsv", "ann\t31\tOslo\nbob\t4\tRome\n"),
        ("rows.tsv", "ann\t\"Oslo, N\"\t1\nbob\tRome\t2\n"),
        ("excel.tsv", "name\tcity\tn\nann\t\"Oslo, N\"\t1\n"),
    ]);
    assert_eq!(dir.run("convert rows.tsv --suffix .csv"), "ann,\"Oslo, N\",1\nbob,Rome,2\n");
    assert_eq!(dir.run("convert bare.tsv --suffix .csv"), "ann,31,Oslo\nbob,4,Rome\n");
    assert_eq!(
        dir.run("convert excel.tsv --select city --suffix .jsonl"),
        "{\"city\":\"Oslo, N\"}\n"
    );
}

#[test]
fn a_title_is_not_taken_for_the_header() {
    for (name, text, line) in [
        ("a.csv", "Sales report,\nregion,amount\nn,1\n", 2),
        ("a.csv", "Sales report\n\nregion,manager\nn,ann\n", 3),
        ("a.csv", "Sales report\nregion;amount\nn;1\n", 2),
        ("a.csv", "# saved on Monday, at noon\n# by hand\nregion,amount\nn,1\n", 3),
        ("a.tsv", "Sales report\t\nregion\tamount\nn\t1\n", 2),
    ] {
        let why = format!("line {line} looks like the header");
        Dir::with(&[(name, text)]).refuses(&format!("convert {name} --suffix .jsonl"), &[&why]);
    }
    for (name, text) in [
        ("a.csv", "#name,n\nann,1\nbob,2\n"),
        ("a.csv", ",name\n0,ann\n1,bob\n"),
        ("a.tsv", "d1\t\nd2\towl\nd3\twren\n"),
    ] {
        assert_eq!(Dir::with(&[(name, text)]).run(&format!("convert {name}")), text);
    }
}

#[test]
fn any_records_become_json_lines() {
    let dir = Dir::with(&[
        ("a.csv", "k,s\n2,\"a\n\"\"b\"\"\"\n"),
        ("b.json", "[{\"k\":\n1}]"),
        ("c.txt", "owl\n"),
        ("d.trec", "<DOC><DOCNO>d</DOCNO><K>x</K></DOC>"),
    ]);
    dir.run("sort a.csv b.json c.txt d.trec --by k -o all.jsonl");
    let expected = [
        r#"{"k":1}"#,
        r#"{"k":2,"s":"a\n\"b\""}"#,
        r#"{"docno":"d","k":"x"}"#,
        r#"{"text":"owl"}"#,
    ];
    assert_eq!(dir.read("all.jsonl"), expected.join("\n") + "\n");
    assert_eq!(dir.run("shuffle c.txt --suffix .jsonl"), "{\"text\":\"owl\"}\n");
}

#[test]
fn parts_are_whole_files_like_the_first_input() {
    let dir = Dir::with(&[("in/0.csv", ""), ("in/2.csv", "k\n1\n2\n"), ("a.json", "[{\"k\":1}]")]);
    dir.add("in/1.csv.zst", zstd::encode_all(&b"\xef\xbb\xbfk\n3\n"[..], 1).unwrap());
    let unpacked =
        |name: &String| zstd::decode_all(&std::fs::read(dir.path(name)).unwrap()[..]).unwrap();
    dir.run("shuffle in --partitions 4 -o like");
    assert_eq!(dir.parts("like")[3], "like/part-00003.csv.zst");
    let parts: Vec<_> = dir.parts("like").iter().map(unpacked).collect();
    let rows: Vec<_> = parts.iter().map(|part| part.strip_prefix(b"k\n").unwrap()).collect();
    assert_eq!([b"k\n", &rows.concat()[..]].concat(), dir.run("shuffle in").as_bytes());

    dir.run("sort in --by k --partitions 1 --suffix jsonl.zst -o named");
    assert_eq!(
        unpacked(&"named/part-00000.jsonl.zst".into()),
        b"{\"k\":1}\n{\"k\":2}\n{\"k\":3}\n"
    );
    dir.run("shuffle a.json --partitions 2 -o arrays");
    assert_eq!(
        dir.parts("arrays").iter().map(|it| dir.read(it)).collect::<Vec<_>>(),
        ["[\n{\"k\":1}\n]\n", "[]\n"]
    );
}

#[test]
fn what_cannot_be_written_is_refused_and_nothing_is_left() {
    let dir = Dir::with(&[
        ("a.csv", "k,s\n1,a\n"),
        ("b.csv", "s,k\na,1\n"),
        ("c.csv", "k;s\n1;a\n"),
        ("a.jsonl", "{\"k\":1}\n"),
        ("a.html", "<p>owl"),
    ]);
    for (arguments, parts) in [
        ("a.csv b.csv -o out", &["a.csv and b.csv", "different headers"][..]),
        ("a.csv c.csv -o out", &["a.csv and c.csv", "separators"]),
        ("a.csv a.jsonl -o out", &["a.csv and a.jsonl", ".jsonl"]),
        ("a.csv -o out.xlsx", &["out.xlsx", "a spreadsheet"]),
        ("a.csv -o out.csv.bgz", &["BGZF"]),
        ("a.jsonl -o out.html", &["out.html"]),
        ("a.jsonl -o out.jsonl.xz", &["xz"]),
        ("a.html -o out", &["a.html", ".jsonl"]),
        ("a.csv -o out --partitions 2 --suffix .warc", &["warc"]),
        ("a.csv -o out --suffix .jsonl", &["--suffix"]),
        ("a.csv --suffix .xml", &["XML", ".jsonl"]),
        ("a.csv --suffix .csv.gz", &["-o"]),
        ("a.csv -o a.csv", &["a.csv"]),
    ] {
        dir.refuses(&format!("shuffle {arguments}"), parts);
        assert_eq!(std::fs::read_dir(dir.path("")).unwrap().count(), 5, "{arguments}");
    }
}

#[test]
fn no_header_makes_the_first_row_a_record() {
    let dir = Dir::with(&[
        ("in.tsv", "pear\tgreen\napple\tred\n"),
        ("in.csv", "pear,\"green, \"\"ripe\"\"\"\r\napple,\"red\nround\"\r\n"),
        ("doubt.tsv", "Pear\tGreen\napple\tred\n"),
        ("wide.csv", "1,owl,x\n2,owl,y\n"),
        ("named.tsv", "id\tabstract\n1\towl\n"),
        ("tabs.csv", "1\t\"red, green, blue\"\n2\t\"cat, dog, owl\"\n"),
        ("commas.csv", "1,a; b; c\n2,d\n"),
        ("either.csv", "b;1,5;2,5\na;1,5;2,5\n"),
        ("torn.csv", "1,owl\n2,wren, lark\n"),
    ]);
    assert_eq!(dir.run("sort in.tsv --no-header --by 2:r"), "apple\tred\npear\tgreen\n");
    assert_eq!(dir.run("shuffle in.tsv --no-header --suffix .jsonl").lines().count(), 2);
    let sorted = "apple,\"red\nround\"\r\npear,\"green, \"\"ripe\"\"\"\r\n";
    assert_eq!(dir.run("sort in.csv --no-header --by 1"), sorted);
    let first = "{\"1\":\"apple\",\"2\":\"red\\nround\"}\n";
    assert_eq!(dir.run("sort in.csv --no-header --by 1 --limit 1 --suffix .jsonl"), first);
    dir.run("index in.csv --no-header -o i");
    assert_eq!(
        dir.run("export i --to lists"),
        "green\tpear\nred\tapple\nripe\tpear\nround\tapple\n"
    );
    assert_eq!(dir.run("dedup wide.csv --no-header --text-field 2"), "1,owl,x\n");
    assert_eq!(dir.run("count tabs.csv --no-header").lines().count(), 6);
    assert_eq!(dir.run("count commas.csv --no-header").lines().count(), 4);

    for command in ["shuffle", "convert", "count", "dedup", "sort --by 1"] {
        dir.refuses(&format!("{command} doubt.tsv"), &["--header or --no-header"]);
    }
    assert_eq!(
        dir.run("convert in.tsv --header --suffix .jsonl"),
        "{\"pear\":\"apple\",\"green\":\"red\"}\n"
    );
    dir.refuses("count named.tsv", &["\"abstract\"", "--text-field"]);
    assert_eq!(dir.run("count named.tsv --text-field 2"), "owl\t1\n");
    assert_eq!(dir.run("count named.tsv --no-header"), "abstract\t1\nowl\t1\n");
    dir.refuses("shuffle either.csv --no-header", &["may be ',' or ';'"]);
    dir.refuses("count wide.csv --no-header", &["--text-field"]);
    dir.refuses("sort wide.csv --no-header --by 4", &["no column 4"]);
    dir.refuses("sort in.tsv --no-header --by colour", &["the number of the column"]);
    dir.refuses("count torn.csv --no-header", &["torn.csv:2", "3 cells and the first 2"]);
    dir.refuses("count in.csv --no-header --format lines", &["--no-header does not apply"]);
    dir.refuses("sort in.csv --format lines --by colour", &["read as lines"]);
}
