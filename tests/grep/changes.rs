//! `add`, `--sync`, `delete`, `merge` and `--partitions` keep the grams and the line numbers.

use std::fs;

use crate::support::Dir;

#[test]
fn a_deleted_line_is_never_shown_and_the_others_keep_their_numbers() {
    let dir = Dir::with("a.log", "one\ntwo secret\nthree\nfour\n").and("b.log", "three more\n");
    dir.run("index a.log -o i --substrings");
    dir.run("add i b.log");
    dir.run("delete i a.log#4");
    for _ in ["before a merge", "after it"] {
        assert_eq!(
            dir.out("grep i three -C 2"),
            "a.log-1-one\n--\na.log:3:three\na.log-4-four\n--\nb.log:1:three more\n"
        );
        for search in ["secret", "secret --total", r"-U one\nthree", r"-U secret\n"] {
            dir.pipe("", &format!("grep i {search}")).code(1);
        }
        assert_eq!(dir.out("verify i"), "ok\n");
        dir.run("merge i");
    }
}

#[test]
fn a_log_that_has_grown_is_still_one_file() {
    let dir = Dir::with("unused", "");
    fs::create_dir(dir.path("logs")).unwrap();
    let write = |name: &str, text: &str| fs::write(dir.path("logs").join(name), text).unwrap();
    let others = "ok\n".repeat(500);
    write("a", "start\nerror 1\nhalf a li");
    write("b", &format!("error in b\n{others}"));
    dir.run("index logs --format lines -o i --substrings --postings none");
    write("a", "start\nerror 1\nhalf a line\nerror 2\n");
    assert_eq!(dir.out("add i logs --sync"), "2 added, 1 replaced, 0 deleted\n");
    for _ in ["before a merge", "after it"] {
        assert_eq!(
            dir.out("grep i error.[12] -C 1"),
            "a-1-start\na:2:error 1\na-3-half a line\na:4:error 2\n"
        );
        let mut counts = Vec::from_iter(dir.out("grep i -c error").lines().map(String::from));
        counts.sort();
        assert_eq!(counts, ["a:2", "b:1"]);
        assert_eq!(dir.out(r"grep i -U -o 1\nhalf"), "a:2:1\na:3:half\n");
        dir.run("merge i");
    }
}

#[test]
fn a_log_in_parts_gives_the_lines_of_one_index() {
    let log = String::from_iter((0..40_000).map(|line| format!("line {line} of many\n")));
    let dir = Dir::with("a.log", log);
    dir.run("index a.log -o whole --substrings --postings none");
    dir.run("index a.log -o parts --substrings --postings none --partitions 3");
    dir.run("merge parts -o joined --mem 16M");
    for search in ["00.of -B 100", "-c many", "-m 3 777"] {
        let [whole, parts, joined] =
            ["whole", "parts", "joined"].map(|it| dir.out(&format!("grep {it} {search}")));
        assert!(whole == parts && whole == joined, "{search}");
    }
    assert_eq!(dir.out("grep parts 39999"), "a.log:40000:line 39999 of many\n");
    dir.run("index a.log -o stored --store --postings none");
    assert!(dir.refusal("merge whole stored -o both").contains("--substrings"));
}

#[test]
fn an_index_with_fields_is_merged_under_the_least_cap() {
    let page = |n| {
        format!("{{\"id\":{n},\"title\":\"t{n}\",\"text\":\"w{n}\",\"lang\":\"en\",\"n\":{n}}}\n")
    };
    let dir = Dir::with("p.jsonl", String::from_iter((0..20_000).map(page)));
    let fields = "--field title --field text --keyword lang --number n --store-records";
    dir.run(&format!("index p.jsonl -o parts {fields} --substrings --partitions 3"));
    dir.run("merge parts -o i --mem 16M");
    dir.run("delete i 7");
    dir.run("merge i --mem 16M");
    assert_eq!(dir.out("grep i 19999"), "19999:1:t19999\n19999:1:w19999\n");
}
