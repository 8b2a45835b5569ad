//! Logs with odd bytes, and logs among other documents.

use crate::support::Dir;

#[test]
fn a_log_is_the_text_field_of_an_index_with_several() {
    let dir = Dir::with("p.jsonl", r#"{"id":"p","title":"T","text":"x","more":"y"}"#)
        .and("a.log", "one\ntwo\n\nfour\n");
    for kept in ["--substrings", "--substrings --store-records"] {
        dir.run(&format!("index p.jsonl -o i --field title --field Text --field more {kept}"));
        dir.run("add i a.log");
        assert_eq!(dir.out("grep i -v [Txye]"), "a.log:2:two\na.log:3:\na.log:4:four\n");
        assert_eq!(dir.out("grep i ^$"), "a.log:3:\n");
        assert_eq!(dir.out("grep i -c ^"), "p:3\na.log:4\n");
        assert_eq!(dir.out("grep i -c ^ --field title"), "p:1\n");
        assert_eq!(dir.out("grep i two -B 1"), "a.log-1-one\na.log:2:two\n");
        assert_eq!(dir.out(r"grep i -U one\ntwo --field Text"), "a.log:1:one\na.log:2:two\n");
        dir.pipe("", r"grep i -U one\ntwo --field title").code(1);
    }
}

#[test]
fn only_a_line_feed_ends_a_line() {
    let bar = "10%\r".repeat(70_000);
    let dir = Dir::with("a.log", "10%\r100%\n").and("b.log", format!("{bar}\n100%\n"));
    dir.run("index a.log b.log -o i --substrings --postings none");
    assert_eq!(dir.out("grep i 100%"), "a.log:1:10%\r100%\nb.log:2:100%\n");
}

#[test]
fn a_log_may_start_with_zeros_or_be_blank() {
    let dir = Dir::with("a.log", "\0".repeat(5000) + "one\ntwo\n").and("blank.log", "\n\n");
    dir.run("index a.log -o i --substrings");
    assert_eq!(dir.out("grep i -o one|two"), "a.log:1:one\na.log:2:two\n");
    for words in ["none", "positions"] {
        dir.run(&format!("index blank.log -o i --substrings --postings {words}"));
        assert_eq!(dir.out("grep i -c ^$"), "blank.log:2\n");
    }
}

#[test]
fn each_match_has_the_id_of_the_line_that_it_starts_in() {
    let dir = Dir::with("a.log", "\u{feff}foo 1\na foo\n2 foo 3\n");
    dir.run("index a.log -o i --substrings");
    let dir = dir.and("a.log", "\u{feff}foo 1\na foo\n2 foo 3\nfoo\n\n4 foo 5\n");
    dir.run("add i a.log --sync");
    let place = |line: &str| {
        let found: serde_json::Value = serde_json::from_str(line).unwrap();
        format!("{} {} {}", found["id"].as_str().unwrap(), found["line"], found["offset"])
    };
    let places = Vec::from_iter(dir.out(r"grep i -U --json foo\s+\d").lines().map(place));
    assert_eq!(
        places,
        ["a.log#0 1 0", "a.log#9 2 2", "a.log#15 3 2", "a.log#23 4 0", "a.log#28 6 2"]
    );
    assert_eq!(dir.out("get i a.log#28"), "4 foo 5\n");
}

#[test]
fn context_has_only_lines_that_pass_the_filter() {
    let dir = Dir::with("a.log", "public w\nsecret x\npublic y\nsecret z\n");
    dir.run("index a.log -o i --substrings");
    assert_eq!(dir.out("grep i y -C 1 --filter public"), "a.log:3:public y\n");
    assert_eq!(
        dir.out("grep i y -C 2 --filter public"),
        "a.log-1-public w\n--\na.log:3:public y\n"
    );
}

#[test]
fn two_logs_of_one_name_stay_two() {
    for kept in ["--substrings", "--store"] {
        let dir = Dir::with("a.log", "hit\n\nx\n\nhit\n");
        dir.run(&format!("index a.log -o first {kept}"));
        let dir = dir.and("a.log", "x\n".repeat(9) + "hit\n");
        dir.run(&format!("index a.log -o second {kept}"));
        dir.run("merge first second -o i");
        assert_eq!(dir.out("grep i -c hit"), "a.log:2\na.log:1\n");
        assert_eq!(dir.out(r"grep i -U -c hit\n"), "a.log:2\na.log:1\n");
        assert_eq!(dir.out("grep i -m 1 hit"), "a.log:1:hit\na.log:10:hit\n");
    }
}

#[test]
fn the_last_line_is_taken_to_have_a_line_feed() {
    let dir = Dir::with("a.log", "a\nlast");
    dir.run("index a.log -o i --substrings");
    assert_eq!(dir.out(r"grep i -U last\n"), "a.log:2:last\n");
}
