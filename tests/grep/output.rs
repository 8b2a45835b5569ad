//! What `grep` adds to ripgrep's flags, and what it refuses.

use std::fmt::Write;

use crate::support::Dir;

const PAGES: &str = r#"{"id":"a","title":"C++ notes","body":"x++;\ny++; z++;","lang":"en"}
{"id":"b","title":"Rust","body":"no \"++\" here","lang":"de"}
"#;

#[test]
fn fields_filters_json_and_totals_do_not_depend_on_how_the_text_is_kept() {
    let dir = Dir::with("p.jsonl", PAGES).and("strings", "\u{feff}++\r\nRust\r\nabsent\r\n");
    for kept in [
        "--substrings",
        "--store",
        "--store-records",
        "--substrings --store-records --partitions 2",
    ] {
        let _ = std::fs::remove_file(dir.path("i"));
        dir.run(&format!("index p.jsonl -o i --field title --field body --keyword lang {kept}"));
        let grep = |arguments| dir.out(&format!("grep i -F {arguments}"));
        assert_eq!(grep("++"), "a:1:C++ notes\na:1:x++;\na:2:y++; z++;\nb:1:no \"++\" here\n");
        assert_eq!(grep("++ --field title"), "a:1:C++ notes\n");
        assert_eq!(grep("++ -c"), "a:3\nb:1\n");
        assert_eq!(grep("++ -l --filter -lang:en"), "b\n");
        assert_eq!(grep("\"++\" --filter lang:de --filter here --total"), "1\n");
        assert_eq!(grep("-f strings --total"), "++\t5\nRust\t1\nabsent\t0\n");
        let json =
            r#"{"id":"a","line":2,"offset":10,"length":3,"text":"y++; z++;","field":"body"}"#;
        assert_eq!(grep("z++ --json"), format!("{json}\n"));
        dir.pipe("", "grep i absent --total").code(1).stdout("0\n");
        assert_eq!(dir.out("get i b"), "Rust\nno \"++\" here\n");
        assert!(dir.out("search i rust").ends_with("\tRust\n"));
    }
}

#[test]
fn a_log_is_shown_by_its_file_and_lines_at_any_size() {
    let mut log = String::new();
    (1..=30_000).for_each(|line| match line % 1000 {
        7 => log.push('\n'),
        _ => writeln!(log, "INFO request {line} done").unwrap(),
    });
    let dir = Dir::with("app.log", log);
    for kept in ["--store", "--substrings"] {
        dir.run(&format!("index app.log -o i --threads 3 {kept}"));
        let line = "app.log:29008:INFO request 29008 done\n";
        assert_eq!(dir.out(r"grep i \b29008"), line);
        assert_eq!(dir.out("search i 29008 --lines"), line);
        assert_eq!(dir.out("grep i -c done"), "app.log:29970\n");
        assert_eq!(dir.out("grep i -m 1 -o st.2.."), "app.log:2:st 2 d\n");
    }
    let json = dir.out(r"grep i \b2\b --json");
    let expected = r#"{"id":"app.log#20","line":2,"offset":13,"length":1,"text":"INFO request 2 done","file":"app.log"}"#;
    assert_eq!(json.trim(), expected);
}

#[test]
fn the_longest_line_of_a_cap_is_searched_under_it() {
    let line = "long ".repeat(400_000) + "needle";
    let dir = Dir::with("a.log", format!("short\n{line}\nshort\n"));
    for kept in ["--store", "--substrings"] {
        dir.run(&format!("index a.log -o i --postings none --mem 16M {kept}"));
        assert!(dir.out("grep i needle --mem 16M") == format!("a.log:2:{line}\n"), "{kept}");
        let shown = format!("a.log:1:short\na.log-2-{line}\na.log:3:short\n");
        assert!(dir.out("grep i short -C 1 --mem 16M") == shown, "{kept}");
    }
}

#[test]
fn a_longer_line_is_refused_with_a_cap_that_works() {
    let dir = Dir::with("a.log", "long ".repeat(2_000_000) + "needle\n");
    dir.run("index a.log -o i --postings none --substrings");
    for search in ["needle", r"-U needle\n"] {
        let refusal = dir.refusal(&format!("grep i {search} --mem 16M"));
        let cap = refusal.split("--mem ").nth(1).unwrap().split(' ').next().unwrap();
        assert!(dir.out(&format!("grep i {search} --mem {cap}")).ends_with("long needle\n"));
    }
}

#[test]
fn what_cannot_be_searched_is_refused_with_its_cause() {
    let dir = Dir::with("p.jsonl", PAGES)
        .and("latin", b"ok\ncaf\xe9\n")
        .and("huge", "a\n".repeat(9 << 20));
    dir.run("index p.jsonl -o i --field body --keyword lang --substrings --postings none");
    dir.run("index p.jsonl -o bare --keyword lang --postings none");
    assert_eq!(dir.out("search bare lang:de --count"), "1\n");
    for (command, cause) in [
        ("grep bare x", "holds no text"),
        ("search bare rust", "--postings"),
        ("search i here", "--postings"),
        ("grep i x --filter here", "--postings"),
        ("index p.jsonl -o new --postings none", "nothing but ids"),
        ("grep i x --field lang", "no text field"),
        ("grep i x++(", "add -F"),
        (r"grep i a\nb", "-U"),
        ("grep i -f latin", "latin:2"),
        ("grep i -f huge --mem 4G", "over the limit of 16"),
        (r"grep i \w{200}{200} --mem 64M", "--mem"),
        ("grep i x --json -C 1", "cannot be used with"),
    ] {
        let message = dir.refusal(command);
        assert!(message.contains(cause), "{command}: {message}");
    }
}
