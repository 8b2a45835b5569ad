//! Cuts, marks and types reach the output under any name of their field, and can be read back.

use crate::support::Dir;

#[test]
fn a_cut_reaches_every_selected_field_that_holds_it() {
    let json = r#"{"id":1,"m":{"k":null,"t":"aaa\nbbb"}}
{"id":2,"m":{"k":null,"t":"aaa\nccc"}}
"#;
    let dir =
        Dir::with(&[("a.jsonl", json), ("a.csv", "id,text\n1,\"aaa\nbbb\"\n2,\"aaa\nccc\"\n")]);
    dir.run("convert a.jsonl -o a.parquet");
    dir.run("convert a.csv -o flat.parquet");
    for (inputs, flags) in [
        (["a.jsonl", "a.parquet"], "--text-field m.t"),
        (["a.jsonl", "a.parquet"], "--text-field m.t --select m"),
        (["a.jsonl", "a.parquet"], "--text-field M.T --select m.t --select id --select m"),
        (["a.csv", "flat.parquet"], "--text-field 2"),
        (["a.csv", "flat.parquet"], "--text-field 2 --select text --select id"),
        (["a.csv", "flat.parquet"], "--select id --select 2"),
    ] {
        for input in inputs {
            for out in ["out.jsonl", "out.csv", "out.parquet"] {
                dir.run(&format!("dedup {input} --lines {flags} -o {out}"));
                let rows = dir.run(&format!("convert {out} --suffix .jsonl"));
                let rows = Vec::from_iter(rows.lines());
                let is_cut = rows[0].contains("aaa") && !rows[1].contains("aaa");
                assert!(is_cut && rows[1].contains("ccc"), "{input} {flags} {out}: {rows:?}");
            }
        }
    }
    let cut = dir.run("dedup a.csv --lines --no-header --suffix .jsonl");
    assert!(cut.ends_with("{\"1\":\"2\",\"2\":\"ccc\"}\n"), "{cut}");
    let marked = "id,cuts\n1,[]\n2,\"[[0,4]]\"\n";
    assert_eq!(dir.run("dedup a.csv --lines --mark cuts --select id --select cuts"), marked);

    dir.add("a.tsv", "1\tthe quick brown fox\tx\n2\tthe quick brown fox!\ty\n");
    dir.refuses("dedup a.tsv --spans 16 --select 2", &["a.tsv:2", "--select text"]);
    let crawl = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/crawl");
    dir.refuses(&format!("dedup {crawl} --lines"), &["WARC", ".jsonl, .csv, .tsv or .parquet"]);
}

#[test]
fn a_marked_table_is_read_back() {
    for (name, table, text) in [
        ("a.csv", "id,text\n1,owl,\n2,wren\n", "owl"),
        ("a.tsv", "id\ttext\n1\towl\tlark\n2\twren\n", "owl\\tlark"),
        ("a.tsv", "1\towl\tlark\n2\twren\n", "owl\\tlark"),
        ("a.tsv", "1\towl\n2\twren\n", "owl"),
    ] {
        let dir = Dir::with(&[(name, table)]);
        dir.run(&format!("dedup {name} --lines --mark m -o marked-{name}"));
        let expected = format!(
            "{{\"id\":1,\"text\":\"{text}\",\"m\":\"[]\"}}\n{{\"id\":2,\"text\":\"wren\",\"m\":\"[]\"}}\n"
        );
        assert_eq!(dir.run(&format!("convert marked-{name} --suffix .jsonl")), expected);
    }
    let rows = "1\tthe quick brown fox\n2\tthe quick brown fox\"hi\n";
    let dir = Dir::with(&[("named.tsv", &format!("id\ttext\n{rows}")), ("bare.tsv", rows)]);
    dir.refuses("dedup named.tsv --spans 16", &["named.tsv:3", "quote", ".csv"]);
    assert!(dir.run("dedup bare.tsv --spans 16").ends_with("2\t\"hi\n"));
}

#[test]
fn a_type_applies_to_a_numbered_or_nested_field() {
    let dir = Dir::with(&[
        ("a.csv", "id,n,day\n1,12,3/4/24\n"),
        ("a.jsonl", "{\"m\":{\"k\":1,\"n\":\"1,500\"}}\n"),
    ]);
    let typed = dir.run("convert a.csv --type 2=text --type day=%m/%d/%y --suffix .jsonl");
    assert_eq!(typed, "{\"id\":1,\"n\":\"12\",\"day\":\"2024-03-04\"}\n");
    assert_eq!(
        dir.run("convert a.csv --type n=text --select 2 --suffix .jsonl"),
        "{\"2\":\"12\"}\n"
    );
    dir.refuses("convert a.csv --type day=%m/%d/%Y --suffix .jsonl", &["3/4/24", "%y"]);
    dir.run("convert a.jsonl --type m.n=number -o a.parquet");
    assert_eq!(dir.run("convert a.parquet --suffix .jsonl"), "{\"m\":{\"k\":1,\"n\":1500}}\n");
}
