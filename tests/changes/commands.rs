//! What `add`, `delete` and `merge` print, refuse, and leave to other readers and writers.

use std::fs;

use extsort_mr::index::Index;
use extsort_mr::jobs::add::Adder;
use extsort_mr::mapreduce::Engine;

use crate::support::{Dir, Random, tsv};

fn birds() -> Dir {
    let dir = Dir::with("a.tsv", "1\towl\n2\twren owl\n3\tlark\na\\b\trook\n")
        .and("b.tsv", "2\theron\n7\towl\n");
    dir.run("index a.tsv -o i");
    dir
}

#[test]
fn the_smallest_segments_are_merged_before_their_footer_is_written() {
    let dir = Dir::with("a.tsv", "0\ta\n");
    dir.run("index a.tsv -o i");
    for id in 1..9 {
        dir.pipe(format!("{id}\ta\n"), "add i - --format tsv").success();
    }
    assert_eq!(dir.out("export i --to terms"), "a\t9\t9\n");
}

#[test]
fn delete_takes_ids_lists_and_queries() {
    let dir = birds().and("ids", "\u{feff}3 \r\n\r\na\\\\b\r\nnone\r\n3");
    let (count, warning) = dir.run("delete i --ids ids");
    assert!(count == "2\n" && warning.contains("id \"none\""), "{count}{warning}");
    let before = dir.read("i");
    dir.pipe("3\n", "delete i --ids -").code(1).stdout("0\n");
    assert!(dir.read("i") == before);
    dir.assert_refused("delete i --where site:owl", "no field \"site\"");
    dir.assert_refused("delete i --where -owl", "*:*");
    dir.assert_refused("delete i", "required");
    assert_eq!([dir.info("documents"), dir.info("deleted")], [2, 2]);
    assert_eq!(dir.out("export i --to terms"), "owl\t2\t2\nwren\t1\t1\n");

    assert_eq!(dir.out("delete i 1 --where owl"), "2\n");
    assert_eq!([dir.info("documents"), dir.info("segments")], [0, 0]);
    dir.pipe("", "search i owl").code(1);
    assert_eq!(dir.out("add i b.tsv"), "2 added, 0 replaced\n");
}

#[test]
fn an_export_does_not_show_whether_a_merge_has_run() {
    let dir = birds();
    dir.pipe("2\theron\n", "add i - --format tsv").success();
    let forms = || {
        ["postings", "freqs", "terms", "ciff"].map(|form| {
            dir.pipe("", &format!("export i --to {form}")).success().get_output().stdout.clone()
        })
    };
    let before = forms();
    assert_eq!([dir.info("segments"), dir.info("terms")], [2, 5]);
    dir.run("merge i");
    assert_eq!([dir.info("segments"), dir.info("terms"), dir.info("deleted")], [1, 4, 0]);
    assert_eq!(forms(), before);
}

#[test]
fn different_settings_are_refused_by_name() {
    let dir = birds().and("c.jsonl", r#"{"id":"9","text":"owl","n":1}"#);
    for flag in [
        "--analyzer english",
        "--postings docs",
        "--store",
        "--fold-accents",
        "--field text",
        "--number n",
    ] {
        dir.run(&format!("index c.jsonl -o other {flag}"));
        dir.assert_refused("merge i other -o both", flag.split(' ').next().unwrap());
    }
    dir.assert_refused("merge i other", "-o");
    dir.assert_refused("merge i -o a.tsv", "a.tsv");
    dir.assert_refused("add a.tsv b.tsv", "a.tsv is not an index");
    dir.assert_refused("add missing b.tsv", "missing");
    assert!(!dir.path("both").exists() && !dir.path("missing").exists());
}

#[test]
fn a_directory_is_one_index_that_can_only_be_read() {
    let dir = birds();
    dir.write("parts/_SUCCESS", "");
    dir.run("index a.tsv -o parts/part-1");
    dir.run("index b.tsv -o parts/part-0");
    dir.run("index b.tsv a.tsv -o whole");
    dir.run("merge parts -o i");
    for command in ["export _", "search _ owl", "verify _"] {
        let [parts, merged, whole] =
            ["parts", "i", "whole"].map(|name| dir.out(&command.replace('_', name)));
        assert_eq!([&parts, &merged], [&whole; 2]);
    }
    dir.assert_refused("merge parts -o parts/all", "somewhere else");
    ["add parts a.tsv", "delete parts 1", "merge parts"]
        .iter()
        .for_each(|it| dir.assert_refused(it, "can only be read"));
}

#[test]
fn a_reader_and_a_hard_link_keep_their_state() {
    let dir = birds();
    let open = Index::open(dir.path("i")).unwrap();
    dir.run("add i b.tsv");
    fs::hard_link(dir.path("i"), dir.path("copy")).unwrap();
    let copy = dir.read("copy");
    dir.run("delete i 1");
    assert!(dir.read("copy") == copy);
    dir.run("merge i");
    open.verify().unwrap();
    assert_eq!((open.find("1").unwrap().count(), open.find("7").unwrap().count()), (1, 0));
}

#[test]
fn writers_take_turns_while_readers_see_whole_states() {
    let dir = &birds();
    std::thread::scope(|scope| {
        let writers = [0, 1, 2].map(|writer| {
            scope.spawn(move || {
                for batch in 0..6 {
                    let input = format!("{writer}.{batch}a\tegret\n{writer}.{batch}b\tegret\n");
                    dir.pipe(input, "add i - --format tsv").success();
                    (batch == writer).then(|| dir.run("merge i"));
                }
            })
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            let index = Index::open(dir.path("i")).unwrap();
            index.verify().unwrap();
            assert_eq!(index.info().documents % 2, 0);
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    });
    assert_eq!(dir.info("documents"), 4 + 3 * 6 * 2);
}

#[test]
fn many_additions_leave_few_segments_and_few_dead_bytes() {
    let (dir, engine) = (Dir::with("a.tsv", ""), Engine::new(32 << 20).unwrap());
    dir.run("index a.tsv -o i");
    let corpus = tsv(&Random::new(3).texts(60_000));
    let lines: Vec<_> = corpus.split_inclusive('\n').filter(|line| line.len() < 5000).collect();
    for batch in lines.chunks(lines.len() / 60) {
        dir.write("a.tsv", &batch.concat());
        let adder = Adder::open(&engine, dir.path("i")).unwrap();
        assert!(
            adder.add_files([dir.path("a.tsv")], &Default::default()).unwrap().info.segments <= 7
        );
    }
    let bytes = dir.info("bytes");
    dir.run("merge i");
    assert!(bytes < dir.info("bytes") * 5 / 2);
    assert_eq!(dir.info("documents"), lines.len() as u64);
}

#[test]
fn the_highest_number_outlives_its_document() {
    let dir = birds();
    let next = || Index::open(dir.path("i")).unwrap().next_number().unwrap();
    assert_eq!(next(), 4);
    for command in ["add i b.tsv", "delete i 7", "merge i"] {
        dir.run(command);
        assert_eq!(next(), 8);
    }
}

#[test]
fn of_several_edits_in_one_addition_the_last_wins() {
    let dir = Dir::with("a.tsv", "a\towl\n").and("b.tsv", "a\twren\nb\tlark\na\trook\nb\theron\n");
    dir.run("index a.tsv -o i");
    assert_eq!(dir.run("add i b.tsv"), ("2 added, 1 replaced\n".into(), String::new()));
    assert_eq!(dir.out("export i --to lists"), "heron\tb\nrook\ta\n");
}

#[test]
fn records_with_their_text_under_another_name_replace_nothing() {
    let dir = Dir::with("a.jsonl", r#"{"id":"1","text":"owl","site":"a"}"#)
        .and("b.jsonl", r#"{"id":"1","body":"owl again","site":"a"}"#)
        .and("c.jsonl", r#"{"id":"2","site":"b"}"#);
    dir.run("index a.jsonl -o i --field text --keyword site");
    dir.assert_refused("add i b.jsonl", r#"text fields, ["text"]"#);
    assert_eq!(dir.out("add i c.jsonl"), "1 added, 0 replaced\n");
}

#[test]
fn the_same_deletion_twice_does_not_go_on_to_another_id() {
    let ids = ["a\\\\tb", "a\\tb", "c", "d", "e", "f"];
    let dir = Dir::with(
        "a.jsonl",
        ids.map(|id| format!("{{\"id\":\"{id}\",\"text\":\"owl\"}}\n")).concat(),
    );
    dir.run("index a.jsonl -o i");
    dir.pipe("", "delete i a\\tb").success();
    dir.pipe("", "delete i a\\tb").code(1);
    assert_eq!(dir.info("documents"), 5);
}

#[test]
fn a_failure_after_the_commit_is_no_error() {
    let dir = Dir::with("a.tsv", "a\towl\n").and("b.tsv", "b\twren\n");
    dir.run("index a.tsv -o i");
    for command in ["add i b.tsv", "delete i a", "merge i"] {
        let (_, warning) = dir.run(&format!("{command} --stats /dev/full"));
        assert!(warning.contains("the index is complete"), "{command}: {warning}");
    }
    assert_eq!(dir.out("export i --to lists"), "wren\tb\n");
}

#[test]
fn a_directory_of_as_many_parts_as_a_job_may_have_opens_or_names_its_cap() {
    let dir = Dir::with("a.tsv", "a\towl\n");
    dir.run("index a.tsv -o i");
    fs::create_dir(dir.path("parts")).unwrap();
    // A file may have at most 65,000 links.
    fs::copy(dir.path("i"), dir.path("copy")).unwrap();
    for part in 0..65_536 {
        fs::hard_link(dir.path(["i", "copy"][part % 2]), dir.path(&format!("parts/{part}")))
            .unwrap();
    }
    assert!(dir.refusal("search parts owl --count --mem 16M").contains("needs --mem"));
    assert_eq!(dir.out("search parts owl --count"), "65536\n");
}
