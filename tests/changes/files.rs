//! Ids that are made up from files' names, and `add --sync`.

use std::fs;

use crate::support::Dir;

/// Checks that the index `i` has what a build of `inputs` has, in any order.
#[track_caller]
pub fn assert_as_built(dir: &Dir, inputs: &str) {
    dir.run(&format!("index {inputs} -o fresh"));
    let [found, expected] = ["i", "fresh"].map(|name| {
        let mut lines: Vec<_> =
            dir.out(&format!("export {name}")).lines().map(String::from).collect();
        lines.sort();
        lines
    });
    assert_eq!(found, expected);
    assert_eq!(dir.out("verify i"), "ok\n");
}

#[test]
fn a_file_replaces_all_of_its_own_documents() {
    let dir = Dir::with("a.txt", "owl\nwren\nlark\n").and("b.txt", "rook\n");
    dir.run("index a.txt b.txt -o i");
    dir.write("a.txt", "a heron\n");
    assert_eq!(dir.out("add i ./a.txt"), "1 added, 3 replaced\n");
    assert_as_built(&dir, "./a.txt b.txt");
    dir.write("a.txt", "");
    assert_eq!(dir.out("add i a.txt"), "0 added, 1 replaced\n");
    assert_as_built(&dir, "b.txt");
}

#[test]
fn another_file_with_the_same_ids_is_refused() {
    let dir = Dir::with("own.tsv", "other.txt\tlark\n");
    dir.write("one/a.txt", "owl");
    dir.write("two/a.txt", "wren");
    dir.write("three/other.txt", "rook");
    dir.run("index one -o i");
    dir.assert_refused("add i two", "the id \"a.txt\"");
    dir.run("add i own.tsv");
    dir.assert_refused("add i three", "the id \"other.txt\"");
    dir.run("merge i");
    dir.assert_refused("add i two", "the id \"a.txt\"");
    assert_eq!(dir.out("add i one"), "1 added, 1 replaced\n");

    dir.pipe("heron\n", "add i -").success();
    dir.pipe("crane\n", "add i -").code(2);
    dir.run("delete i a.txt");
    assert_eq!(dir.out("add i two"), "1 added, 0 replaced\n");
}

#[test]
fn a_file_with_ids_replaces_only_those() {
    let dir = Dir::with("batch.tsv", "1\towl\n2\twren\n");
    dir.run("index batch.tsv -o i");
    for (batch, printed) in
        [("2\tlark\n3\trook\n", "2 added, 1 replaced\n"), ("4\tcrane\n", "1 added, 0 replaced\n")]
    {
        dir.write("batch.tsv", batch);
        assert_eq!(dir.out("add i batch.tsv"), printed);
    }
    assert_eq!(dir.out("export i --to lists"), "crane\t4\nlark\t2\nowl\t1\nrook\t3\n");
}

#[test]
fn sync_reads_only_what_is_new_or_changed() {
    let dir = Dir::with("extra.tsv", "x\tstray\n");
    (0..30).for_each(|n| dir.write(&format!("in/{}/{n}.txt", n % 3), &format!("owl w{n}")));
    dir.run("index in -o i");
    let before = dir.read("i");
    assert_eq!(dir.out("add i in --sync"), "0 added, 0 replaced, 0 deleted\n");
    assert!(dir.read("i") == before);

    // The same size and the same time of modification.
    let modified = dir.path("in/0/3.txt").metadata().unwrap().modified().unwrap();
    dir.write("in/0/3.txt", "elk w3");
    fs::File::open(dir.path("in/0/3.txt")).unwrap().set_modified(modified).unwrap();
    dir.write("in/new.txt", "heron");
    fs::remove_file(dir.path("in/1/4.txt")).unwrap();
    dir.run("add i extra.tsv");
    dir.run("delete i 2/5.txt");
    assert_eq!(dir.out("add i in --sync"), "3 added, 1 replaced, 2 deleted\n");
    assert_as_built(&dir, "in");

    dir.run("merge i");
    assert_eq!(dir.out("add i ./in/ --sync --glob !2"), "0 added, 0 replaced, 10 deleted\n");
    assert_as_built(&dir, "in --glob !2");
    assert_eq!(
        dir.out("add i in --sync --format lines --glob *"),
        "30 added, 20 replaced, 0 deleted\n"
    );
    assert_as_built(&dir, "in --format lines");
}

#[test]
fn sync_brings_back_what_a_merge_has_dropped_and_keeps_repeated_ids() {
    let dir =
        Dir::with("a.tsv", "1\towl\n2\twren\n").and("b.tsv", "3\tlark\n").and("c.tsv", "3\trook\n");
    dir.run("index a.tsv b.tsv -o i");
    dir.run("delete i 1");
    dir.run("merge i");
    assert_eq!(dir.out("add i a.tsv b.tsv c.tsv --sync"), "3 added, 1 replaced, 0 deleted\n");
    assert_as_built(&dir, "a.tsv b.tsv c.tsv");
    dir.run("merge i i -o twice");
    fs::rename(dir.path("twice"), dir.path("i")).unwrap();
    dir.run("add i a.tsv b.tsv c.tsv --sync");
    assert_as_built(&dir, "a.tsv b.tsv c.tsv");
}

#[test]
fn an_index_may_lie_in_the_directory_that_it_follows() {
    let dir = Dir::with("note", "owl");
    dir.run("index . -o i");
    dir.write("more", "wren");
    assert_eq!(
        dir.run("add i . --sync"),
        ("1 added, 0 replaced, 0 deleted\n".into(), String::new())
    );
}

#[test]
fn add_finds_ids_and_text_where_the_build_did() {
    let dir =
        Dir::with("a.jsonl", r#"{"url":"u","words":"owl","text":"no"}"#).and("note.txt", "rook\n");
    dir.run("index a.jsonl -o i --id-field url --text-field words --store-records");
    dir.write("a.jsonl", r#"{"url":"u","words":"wren","text":"no"}"#);
    dir.write("b.jsonl", r#"{"url":"v","words":"no","text":"lark"}"#);
    assert_eq!(dir.out("add i a.jsonl note.txt"), "2 added, 1 replaced\n");
    dir.run("add i b.jsonl --text-field text");
    assert_eq!(dir.out("export i --to lists"), "lark\tv\nrook\tnote.txt#0\nwren\tu\n");
    assert_eq!(dir.out("get i u v note.txt#0"), "wren\nlark\nrook\n");
}

#[test]
fn a_slip_neither_empties_the_index_nor_cuts_a_document_into_lines() {
    let dir = Dir::with("other", "");
    dir.write("notes/a.md", "owl\nwren\n");
    dir.run("index notes -o i");
    dir.assert_refused("add i notes --sync --glob *.mdd", "--glob matches no file");
    dir.assert_refused("add i notes/a.md", "is the one document \"a.md\"");
    dir.write("notes/new/b.md", "lark\nrook\n");
    dir.assert_refused("add i notes/new/b.md", "would join whole files such as \"a.md\"");
    assert_eq!(dir.out("add i notes/a.md --format lines"), "2 added, 1 replaced\n");
    assert_eq!(dir.out("add i notes/a.md"), "2 added, 2 replaced\n");
    dir.write("0", "lark\n");
    dir.run("add i 0");
    assert_eq!(dir.out("add i 0"), "1 added, 1 replaced\n");
}
