//! The `index` and `analyze` commands.

use extsort_mr::index::{Export, Index};

use crate::support::{Dir, Random, tsv};

/// The export of the verified index `out`.
fn export(dir: &Dir, form: Export, terms: &[&str]) -> String {
    let (index, mut text) = (Index::open(dir.path("out")).unwrap(), Vec::new());
    index.verify().unwrap();
    match terms {
        [] => index.export(form, &mut text).unwrap(),
        _ => index.export_terms(form, terms, &mut text).unwrap(),
    }
    String::from_utf8(text).unwrap()
}

#[test]
fn the_textbook_documents() {
    let dir = Dir::with("in.tsv", "0\tit is what it is\n1\twhat is it\n2\tit is a banana\n");
    assert_eq!(dir.run("index in.tsv -o out"), Default::default());
    assert_eq!(export(&dir, Export::Lists, &["is", "what"]), "is\t0;1;2\nwhat\t0;1\n");
    assert_eq!(
        export(&dir, Export::Postings, &["is"]),
        "is\t0\t2\t1,4\nis\t1\t1\t1\nis\t2\t1\t1\n"
    );
}

#[test]
fn the_textbook_lines() {
    let dir = Dir::with("doc1", "my fish\nred fish\n").and("doc2", "my fish\nred fish\n");
    dir.run("index doc1 doc2 -o out");
    assert_eq!(export(&dir, Export::Lists, &["fish"]), "fish\tdoc1#0;doc1#8;doc2#0;doc2#8\n");
}

#[test]
fn awkward_terms_stay_distinct_and_in_input_order() {
    let dir = Dir::with("in.tsv", "2\tIt a a:b a\0 \0 zz\n10\tit a#1 ab a\0\0 \0 a zz\n");
    dir.run("index in.tsv -o out --analyzer whitespace");
    let lists =
        "\0\t2;10\nIt\t2\na\t2;10\na\0\t2\na\0\0\t10\na#1\t10\na:b\t2\nab\t10\nit\t10\nzz\t2;10\n";
    assert_eq!(export(&dir, Export::Lists, &[]), lists);
}

#[test]
fn a_long_word_is_counted_and_leaves_its_position_empty() {
    let dir = Dir::with("in.tsv", format!("c\tc\nd\ta {} b\n", "x".repeat(1 << 20)));
    let (_, warning) = dir.run("index in.tsv -o out");
    assert!(warning.contains("over 255 bytes: 1, the first at in.tsv, offset 4"), "{warning}");
    assert_eq!(export(&dir, Export::Postings, &["a", "b"]), "a\td\t1\t0\nb\td\t1\t2\n");
}

#[test]
fn invalid_bytes_give_one_warning() {
    let dir = Dir::with("in.tsv", b"d\tfoo \xFF bar\n");
    let (_, warning) = dir.run("index in.tsv -o out");
    assert!(warning.lines().count() == 1 && warning.contains("--encoding"), "{warning}");
    assert_eq!(export(&dir, Export::Lists, &[]), "bar\td\nfoo\td\n");
}

#[test]
fn repeated_ids_are_kept_with_a_warning() {
    let dir = Dir::with("in.tsv", "y\ta\nx\ta\ny\ta\nz\ta\nx\ta\ny\ta\n");
    let (_, warning) = dir.run("index in.tsv -o out");
    assert!(warning.contains(": 3, the first at id \"x\""), "{warning}");
    assert_eq!(export(&dir, Export::Lists, &[]), "a\ty;x;y;z;x;y\n");
}

#[test]
fn an_empty_corpus_gives_an_empty_index_and_a_warning() {
    let dir = Dir::with("in.tsv", "");
    assert!(dir.run("index in.tsv -o out --store").1.contains("no documents"));
    assert_eq!(export(&dir, Export::Postings, &[]), "");

    let dir = dir.and("owl.tsv", "1\towl\n");
    dir.run("index owl.tsv -o out");
    assert!(dir.refusal("index in.tsv -o out").contains("would lose every document"));
}

#[test]
fn an_index_inside_its_directory_is_not_indexed() {
    let dir = Dir::with("note", "fish");
    dir.run("index . -o out");
    let first = dir.read("out");
    assert_eq!(dir.run("index . -o out"), Default::default());
    assert_eq!(dir.read("out"), first);
}

#[test]
fn a_huge_id_is_refused_and_the_old_index_stays() {
    let dir = Dir::with("in.tsv", format!("a\tb\n{}\tc\n", "i".repeat(70_000)))
        .and("old.tsv", "1\towl\n");
    dir.run("index old.tsv -o out");
    let old = dir.read("out");
    let message = dir.refusal("index in.tsv -o out");
    assert!(message.contains("in.tsv:2: the id has 70000 bytes"), "{message}");
    assert_eq!(dir.read("out"), old);
}

#[test]
fn many_documents_and_terms_give_the_same_bytes_within_any_cap() {
    let documents = (0..300_000).map(|n| format!("{n:040}\tall own{n}\n"));
    let long = format!("long\t{}\n", "a ".repeat(1_000_000));
    let others = tsv(&Random::new(1).texts(300_000));
    let dir = Dir::with("in.tsv", documents.collect::<String>() + &long + &others);
    assert!(dir.capped(16, "index in.tsv -o out --threads 16") > 5);
    assert_eq!(export(&dir, Export::Terms, &["all"]), "all\t300000\t300000\n");
    assert!(export(&dir, Export::Freqs, &["a"]).starts_with("a\tlong:1000000;"));
    for (cap, threads) in [(32, 2), (1024, 16)] {
        dir.capped(cap, &format!("index in.tsv -o other --threads {threads}"));
        assert!(dir.read("other") == dir.read("out"));
    }
}

#[test]
fn analyze_prints_positions_and_terms() {
    let dir = Dir::with("unused", "");
    assert_eq!(dir.run("analyze Straße,下雨").0, "0\tstrasse\n1\t下\n2\t雨\n");
    assert_eq!(dir.run("analyze --analyzer english The running dogs").0, "1\trun\n2\tdog\n");
    assert!(dir.refusal("analyze --analyzer klingon chat").contains("english"));
}
