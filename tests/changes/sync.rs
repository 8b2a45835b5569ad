//! What an index remembers of its build, and `add --sync` against a fresh one.

use std::fs;

use crate::files::assert_as_built;
use crate::support::{Dir, Random};

/// Flags of a build, and the ending of the files that it reads.
const BUILDS: [(&str, &str); 7] = [
    ("--glob !private", "txt"),
    ("--glob *.md --glob !b --encoding latin1", "md"),
    ("--format lines --encoding latin1", "log"),
    ("--format json --id-field url --text-field words --on-error skip", "data"),
    ("--glob *.csv --no-header --id-field 1 --text-field 2", "csv"),
    ("--format text --analyzer english --store", "jsonl"),
    ("--field words --keyword url", "jsonl"),
];

/// A few records in the format of `ending`. Under Latin-1, their `é` is two letters.
fn contents(random: &mut Random, ending: &str) -> String {
    let record = |_| {
        let (id, word) = (random.below(40), ["owl", "wren", "café", "larks"][random.below(4)]);
        match ending {
            "data" if random.below(5) == 0 => {
                format!("{{\"url\":\"u{id}\",\"words\":\"\"}}\n{{broken\n")
            }
            "data" | "jsonl" => {
                format!("{{\"url\":\"u{id}\",\"words\":\"{word}\",\"text\":\"no\"}}\n")
            }
            "csv" => format!("u{id},{word}\n"),
            _ => format!("{word} {id}\n"),
        }
    };
    (0..3).map(record).collect()
}

fn edit(dir: &Dir, random: &mut Random, docs: &str, ending: &str) {
    let mut name = || {
        let folder = ["", "a/", "b/", "private/", "a/private/"][random.below(5)];
        format!("{docs}/{folder}{}.{ending}", random.below(3))
    };
    let (name, other) = (name(), name());
    match random.below(5) {
        0 => drop(fs::remove_file(dir.path(&name))),
        1 => drop(fs::rename(dir.path(&name), dir.path(&other))),
        2 => {
            let old = fs::read_to_string(dir.path(&name)).unwrap_or_default();
            dir.write(&name, &(old + &contents(random, ending)));
        }
        _ => dir.write(&name, &contents(random, ending)),
    }
}

#[test]
fn after_any_edits_and_moves_a_sync_without_flags_equals_the_first_build() {
    for (seed, (flags, ending)) in (0..).zip(BUILDS) {
        let (dir, random, mut home) =
            (Dir::with("other", ""), &mut Random::new(seed), "first".to_owned());
        dir.write(&format!("{home}/docs/kept.{ending}"), &contents(random, ending));
        (0..8).for_each(|_| edit(&dir, random, &format!("{home}/docs"), ending));
        dir.run(&format!("index {home}/docs -o {home}/i {flags}"));
        for round in 0..5 {
            let docs = format!("{home}/docs");
            (0..random.below(6)).for_each(|_| edit(&dir, random, &docs, ending));
            match random.below(4) {
                0 => drop(dir.run(&format!("merge {home}/i"))),
                1 => drop(dir.pipe("", &format!("delete {home}/i --where owl"))),
                _ => {}
            }
            dir.run(&format!("add {home}/i {docs} --sync"));
            fs::copy(dir.path(&format!("{home}/i")), dir.path("i")).unwrap();
            assert_as_built(&dir, &format!("{docs} {flags}"));

            let moved = format!("{}{round}", "deep/".repeat(round % 3));
            fs::create_dir_all(dir.path(&moved)).unwrap();
            fs::rename(dir.path(&home), dir.path(&moved)).unwrap();
            home = moved;
            let again = dir.out(&format!("add {home}/i {home}/docs --sync"));
            assert_eq!(again, "0 added, 0 replaced, 0 deleted\n", "{flags}");
        }
    }
}

#[test]
fn an_index_holds_no_path_above_its_inputs() {
    let dir = Dir::with("other", "");
    dir.write("alice/docs/a.txt", "owl");
    dir.run("index alice/docs -o i");
    let root = dir.path("").file_name().unwrap().to_str().unwrap().to_owned();
    let bytes = String::from_utf8_lossy(&dir.read("i")).into_owned();
    assert!(bytes.contains("a.txt") && !bytes.contains("alice") && !bytes.contains(&root));
}

#[test]
fn add_reads_as_the_build_did_and_a_sync_keeps_its_own_flags() {
    let dir = Dir::with("new.txt", b"th\xe9\n").and("more.tsv", "1\twren\n");
    dir.write("docs/a.txt", "owl\n");
    dir.write("more/private/key.txt", "secret\n");
    dir.write("more/b.txt", "lark\n");
    dir.run("index docs -o i --glob !private --encoding latin1 --format lines");
    dir.run("add i more new.txt");
    assert_eq!(
        dir.out("export i --to lists"),
        "lark\tmore/b.txt#0\nowl\ta.txt#0\nthé\tnew.txt#0\n"
    );
    dir.assert_refused("add i more.tsv", "give --format tsv or --format lines");

    dir.write("more/c.txt", "rook\n");
    dir.run("add i docs more --sync --glob !private --glob !b.txt");
    dir.run("add i docs more --sync");
    dir.run("add i docs more --sync --glob *.txt");
    assert_eq!(dir.out("export i --to lists"), "owl\tdocs/a.txt#0\nrook\tmore/c.txt#0\n");
}

#[test]
fn joined_indexes_with_other_globs_are_not_synced_by_a_guess() {
    let dir = Dir::with("other", "");
    dir.write("a/1.txt", "owl");
    dir.write("b/2.txt", "wren");
    dir.write("b/private.txt", "secret");
    dir.run("index a -o a.idx");
    dir.run("index b -o b.idx --glob !private*");
    dir.run("merge a.idx b.idx -o i");
    dir.assert_refused("add i a b --sync", "different --glob");
    dir.run("add i a b --sync --glob !private*");
    dir.run("add i a b --sync");
    assert_as_built(&dir, "a b --glob !private*");
}

#[test]
fn an_input_that_is_not_mounted_deletes_nothing() {
    let dir = Dir::with("other", "");
    dir.write("a/1.txt", "owl");
    dir.write("b/2.txt", "wren");
    dir.run("index a b -o i");
    fs::remove_file(dir.path("b/2.txt")).unwrap();
    dir.assert_refused("add i a b --sync", "finds no file to read in b");
    dir.assert_refused("add i b --sync", "would delete every document");
    dir.assert_refused("add i - --sync", "would delete every document");
    dir.assert_refused("index b -o i", "would lose every document");
    assert_eq!(dir.out("add i a --sync"), "1 added, 1 replaced, 1 deleted\n");
}

#[test]
fn sync_counts_a_record_that_is_gone_as_deleted() {
    let dir = Dir::with("a.tsv", "1\towl\n2\twren\n");
    dir.run("index a.tsv -o i");
    dir.write("a.tsv", "1\tbarn owl\n");
    assert_eq!(dir.out("add i a.tsv --sync"), "1 added, 1 replaced, 1 deleted\n");
}

#[test]
fn sync_reads_again_only_the_file_with_a_record_that_was_too_large() {
    let dir = Dir::with("other", "");
    dir.write("docs/a.tsv", &format!("1\towl\n2\twren{}\n", " ".repeat(3 << 20)));
    dir.write("docs/b.tsv", "3\tlark\n");
    dir.run("index docs -o i --mem 16M --on-error skip");
    assert_eq!(dir.out("add i docs --sync"), "2 added, 1 replaced, 0 deleted\n");
    assert_eq!(dir.out("add i docs --sync"), "0 added, 0 replaced, 0 deleted\n");
}
