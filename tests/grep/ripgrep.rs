//! Each flag against ripgrep itself, which must be on the `PATH` as `rg`. `.ci/run` runs these.

use std::fs;
use std::process::Command;

use crate::support::{Dir, Random};

const WORDS: &[&[u8]] = &[
    b"alloc_page(",
    b"Alloc_Pages",
    b"x++;",
    b"C++",
    b"::=",
    b"kiss",
    b"\xe2\x84\xaai\xc5\xbfs",
    b"\xd0\x96\xd1\x83\xd0\xba",
    b"\xd0\xb6\xd1\x83\xd0\xba",
    b"0123456789abcdef0123",
    b"10.0.0.7:80",
    b"\xff\xfe",
    b"the",
    b"then",
    b"aaa",
    b"-v",
    b" ",
    b" ",
    b" ",
    b"\t",
    b"\n",
    b"\n",
    b"\n\n",
    b"\r\n",
];

/// The arguments of each search, split at spaces.
const SEARCHES: &[&str] = &[
    r"alloc_pages?\(",
    "-F C++",
    "-F -e ::= -e x++",
    "-f patterns",
    "-F -f patterns -e aaa",
    "-f none",
    "-i KISS",
    "-i жук",
    "-S alloc_page",
    "-S Alloc_Page",
    "-i -S Alloc_Page",
    "-S -i Alloc_Page",
    "-w the",
    "-w -F C++",
    "-x the",
    "-x -i kiss|aaa",
    "-v the|a",
    "-v -f patterns",
    "-o a+",
    r"-o -i \w*k\w*",
    "-o -w the",
    "-l ::=",
    "-l -v .",
    "-c kiss",
    "-c -v kiss",
    "-c -o a",
    "--count-matches aa",
    "--count-matches -v aa",
    "-m 2 the",
    "-m 2 -c the",
    "-m 0 the",
    "-m 1 -v the",
    "-A 2 ::=",
    "-B 3 ::=",
    "-C 1 -F C++",
    "-C 2 -v [a-z]",
    "-C 1 -o kiss",
    "-m 2 -B 1 kiss",
    "-n kiss",
    "^$",
    "^",
    "s$",
    r"\r$",
    "[0-9a-f]{20}",
    r"(\d{1,3}\.){3}\d:\d",
    r"(?-u:\xFF)",
    r"\Athe",
    "absent",
    "-c absent",
    "-e -v",
    "-- -v",
    r"-U kiss\s+the",
    r"-U -o s\n+\w",
    r"-U -C 1 ::=\n",
    r"-U -l n\n\n",
    "-U kiss",
    r"-U --count-matches a\s+a",
    r"-U -v e\n",
    "--color always kiss|the",
    "--color always -o -C 1 ::=",
    "--color always -c kiss",
    r"--color always -U s\n+t",
    "(",
    r"a\nb",
];

/// Searches whose results changed in ripgrep 14 or 15.
const RECENT_SEARCHES: &[&str] =
    &["-m 1 -A 3 the", "-C 1 -A 3 ::=", r"-U -c a\s+a", r"-U -m 2 a\s+a", "-o x*", "-v -f none"];

/// Files of a few blocks, with one very long line and this `end`.
fn corpus(end: &str) -> Dir {
    let dir = Dir::with("patterns", "kiss\r\nx..;\n::=").and("none", "");
    let mut random = Random::new(1);
    fs::create_dir(dir.path("d")).unwrap();
    for (name, words) in [("a", 9000), ("b", 0), ("c", 40), ("e", 18_000)] {
        let words = (0..words).map(|_| WORDS[random.below(WORDS.len())]);
        let words: Vec<_> =
            words.enumerate().filter(|(at, word)| *at < 7000 || !word.ends_with(b"\n")).collect();
        let text = words.into_iter().flat_map(|(_, word)| word).copied();
        let text = Vec::from_iter(b"start\n".iter().copied().chain(text).chain(end.bytes()));
        fs::write(dir.path("d").join(name), if name == "b" { &[] } else { &text[..] }).unwrap();
    }
    dir
}

fn assert_like_ripgrep(dir: &Dir, build: &str) {
    dir.run(&format!("index d -o i --postings none {build}"));
    let ripgrep = |arguments: &[&str]| {
        let mut command = Command::new("rg");
        command.args(arguments).current_dir(dir.path("d")).output().expect("ripgrep is installed")
    };
    let version = String::from_utf8(ripgrep(&["--version"]).stdout).unwrap();
    let is_recent = version.split([' ', '.']).nth(1).unwrap().parse::<u32>().unwrap() >= 15;
    let recent = RECENT_SEARCHES.iter().filter(|_| is_recent);
    for search in SEARCHES.iter().chain(recent) {
        let search = search.replace("-f ", &format!("-f {}", dir.path("").display()));
        let arguments: Vec<_> = search.split(' ').collect();
        let fixed = ["--no-config", "--no-heading", "-n", "-j1", "-a", "-E", "none"];
        let theirs = ripgrep(&[&fixed[..], &arguments, &["a", "b", "c", "e"]].concat());
        let ours = dir.grep("i", &arguments);
        let lines = |bytes: &[u8]| {
            Vec::from_iter(bytes.split(|&it| it == b'\n').map(|it| it.escape_ascii().to_string()))
        };
        let (our_lines, their_lines) = (lines(&ours.stdout), lines(&theirs.stdout));
        let same = our_lines.iter().zip(&their_lines).take_while(|(a, b)| a == b).count();
        assert_eq!(our_lines.get(same), their_lines.get(same), "{search}: line {same}");
        assert_eq!(ours.status.code(), theirs.status.code(), "{search}");
    }
}

#[test]
#[ignore = "needs ripgrep"]
fn files_with_substrings() {
    assert_like_ripgrep(&corpus("\nthe end"), "--format text --substrings");
}

#[test]
#[ignore = "needs ripgrep"]
fn files_that_are_only_stored() {
    assert_like_ripgrep(&corpus("\nthe end"), "--format text --store");
}

#[test]
#[ignore = "needs ripgrep"]
fn logs() {
    assert_like_ripgrep(&corpus("\nthe end\n"), "--format lines --substrings");
}
