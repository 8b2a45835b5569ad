//! Changing the frozen indexes, which are never rebuilt: users' indexes are not either.

use std::fs;

use crate::support::Dir;

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn format_1_is_added_to_and_merged_by_its_own_rules() {
    for analyzer in ["words", "english", "cjk", "whitespace"] {
        let frozen = fixture(&format!("v1/{analyzer}.idx"));
        let dir =
            Dir::with("i", &frozen).and("old", &frozen).and("corpus.tsv", fixture("v1/corpus.tsv"));
        let answers = |name: &str| {
            ["export _", "search _ fishing|row|banana"].map(|it| {
                let arguments = it.replace('_', name).replace('|', "\t");
                dir.out(&arguments)
            })
        };
        let (count, expected) = (dir.info("documents"), answers("old"));
        dir.pipe("", "delete i none").code(1);
        assert!(dir.read("i") == frozen);

        // Each document replaces itself, and must get the terms and the length that it had.
        assert_eq!(dir.out("add i corpus.tsv"), format!("{count} added, {count} replaced\n"));
        assert_eq!((dir.info("format_version"), dir.info("analysis_revision")), (3, 1));
        assert_eq!(answers("i"), expected);

        dir.run("merge old old -o twice");
        dir.run("merge old i -o mixed");
        assert_eq!(answers("twice"), answers("mixed"));
        dir.pipe("new\tnight\u{ad}ingale\n", "add old - --format tsv").success();
        assert_eq!(dir.out("delete old new"), "1\n");
        assert_eq!((dir.out("verify old"), answers("old")), ("ok\n".into(), expected));
    }
}

#[test]
fn other_rules_are_not_merged() {
    let dir = Dir::with("i", fixture("v1/words.idx")).and("a.tsv", "1\towl\n");
    dir.run("index a.tsv -o new --store");
    dir.assert_refused(
        "merge i new -o both",
        "the revision of the analysis rules is 1 in the first and 3",
    );
}

#[test]
fn format_2_with_fields_is_read_whole() {
    let dir = Dir::with("i", fixture("v2/fields.idx"));
    assert_eq!([dir.info("format_version"), dir.info("documents"), dir.info("terms")], [2, 5, 26]);
    let lists = |field| dir.out(&format!("export i --to lists --field {field}"));
    assert_eq!(lists("title"), "heron\t101;105\nmesang\t104\nswift\t103\n");
    assert_eq!(lists("tags"), "garden\t104\ngrey\t101\nwader\t101;105\n");
    let hits = dir.out("search i heron\tmesange --filter id:>101");
    assert!(hits.starts_with("104\t1.1457\t") && hits.ends_with("105\t0.3648\tHeron\n"), "{hits}");
    assert_eq!(dir.out("get i 101 102 103 104 105 --json").into_bytes(), fixture("birds.jsonl"));
}

#[test]
fn format_2_with_each_form_of_run_is_read_whole() {
    let line = |n: usize| {
        let mixed = (n * n * n + n) % 211;
        let dense = " dense".repeat(if mixed == 7 { 90 } else { mixed % 3 });
        let sparse = if mixed < 20 { "sparse" } else { "" };
        format!("{n}\tall{dense} {sparse} {}\n", if n.is_multiple_of(9) { "even" } else { "" })
    };
    let corpus: String = (0..2000).map(line).collect();
    let dir = Dir::with("frozen", fixture("v2/lists.idx")).and("corpus.tsv", corpus);
    dir.run("index corpus.tsv -o new");
    for command in
        ["verify _", "export _", "search _ \"dense\tsparse\"", "search _ +even\t+sparse\tdense"]
    {
        let [frozen, new] = ["frozen", "new"].map(|name| dir.out(&command.replace('_', name)));
        assert!(frozen == new && !new.is_empty(), "{command}");
    }
}

#[test]
fn format_2_with_segments_and_deletions_is_read_whole() {
    let dir = Dir::with("i", fixture("v2/changed.idx"));
    assert_eq!(["documents", "segments", "deleted"].map(|name| dir.info(name)), [299, 3, 4]);
    let hits = dir.out("search i fishing\tegret\twren");
    let hits: Vec<_> = hits.lines().map(|hit| hit.rsplit_once('\t').unwrap().0).collect();
    assert_eq!(hits, ["-#0\t3.0878", "3\t2.5553", "200\t2.5273", "4\t2.0449"]);
    dir.pipe("a crane\n", "add i -").code(2);
    let before = dir.out("export i");
    dir.run("merge i");
    assert_eq!((dir.info("segments"), dir.out("export i")), (1, before));
}

#[test]
fn format_2_becomes_format_3_with_its_first_change() {
    let dir = Dir::with("i", fixture("v2/fields.idx"));
    let before = dir.out("get i 101 102 103 104 --json");
    dir.pipe("{\"id\": 106, \"title\": \"Egret\"}\n", "add i - --format json").success();
    assert_eq!(dir.out("delete i 105"), "1\n");
    assert_eq!([dir.info("format_version"), dir.info("documents")], [3, 5]);
    assert_eq!(dir.out("get i 101 102 103 104 --json"), before);
    assert!(dir.out("search i egret").starts_with("106\t"));
    assert_eq!(dir.out("verify i"), "ok\n");
}

#[test]
fn an_empty_index_of_format_1_joins_one_with_deletions() {
    let dir = Dir::with("empty", fixture("v1/empty.idx")).and("changed", fixture("v2/changed.idx"));
    dir.run("merge empty changed empty -o i");
    assert_eq!((dir.info("documents"), dir.out("export i")), (299, dir.out("export changed")));
}

#[test]
fn format_3_with_dates_and_written_words_is_read_whole() {
    let records = String::from_utf8(fixture("v3/sightings.jsonl")).unwrap();
    let kept = || records.split_inclusive('\n').enumerate().filter(|(id, _)| ![3, 20].contains(id));
    let corpus: String = kept().map(|(_, record)| record).collect();
    let dir = Dir::with("i", fixture("v3/page.idx")).and("kept.jsonl", &corpus);
    let figures = ["format_version", "documents", "segments", "deleted"].map(|name| dir.info(name));
    assert_eq!(figures, [3, 28, 2, 1]);
    let ids = Vec::from_iter(kept().map(|(id, _)| id.to_string())).join(" ");
    assert_eq!(dir.out(&format!("get i {ids} --json")), corpus);
    assert_eq!(dir.out("search i --plain --typos mesagne --count"), "10\n");
    assert_eq!(dir.out("suggest i caf"), "café\t9\n");

    dir.write("stop.txt", "near\nthe\n");
    dir.run(
        "index kept.jsonl -o new --analyzer english --fold-accents --stop-words stop.txt \
         --field bird --field text --keyword tags --number count --date seen --store-records",
    );
    let assert_same = |command: &str| {
        let [frozen, new] = ["i", "new"].map(|name| dir.out(&command.replace('_', name)));
        assert!(frozen == new && !new.is_empty(), "{command}");
    };
    ["export _ --field text", "export _ --field bird", "search _ sing --facet tags --facet count"]
        .into_iter()
        .for_each(assert_same);
    dir.run("merge i");
    assert_same("search _ --plain --prefix singin --sort seen:r --filter seen:<2024-03-20");
}

#[test]
fn format_3_with_substrings_is_searched_and_follows_its_log() {
    let requests: String = (0..300).map(|n| format!("GET /Straße/{n}\n")).collect();
    let log = format!("{requests}{}needle\nhalf\nunfini", "pad ".repeat(9000));
    let dir = Dir::with("i", fixture("v3/logs.idx"));
    assert_eq!(["documents", "segments", "deleted"].map(|name| dir.info(name)), [303, 2, 1]);
    let numbered = log.lines().zip(1..).map(|(line, number)| format!("app.log:{number}:{line}\n"));
    assert_eq!(dir.out("grep i ^"), numbered.collect::<String>());
    assert_eq!(dir.out("grep i -i STRAßE/299"), "app.log:300:GET /Straße/299\n");
    assert_eq!(dir.out(r"grep i -o pad\sneedle"), "app.log:301:pad needle\n");

    // Only the last line is read again, and the glob still keeps the other file out.
    dir.write("logs/app.log", &format!("{log}shed\n"));
    dir.write("logs/private.log", "secret\n");
    assert_eq!(dir.out("add i logs --sync"), "1 added, 1 replaced, 0 deleted\n");
    assert_eq!(dir.out("grep i unfini|secret"), "app.log:303:unfinished\n");
}
