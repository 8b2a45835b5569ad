//! `dedup` against a model that compares every pair of records.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{CRAMPED, Dir, Random};

#[derive(Clone)]
struct Page {
    id: String,
    words: Vec<String>,
    site: Option<usize>,
    year: Option<usize>,
}

impl Page {
    fn line(&self) -> String {
        let Self { id, words, .. } = self;
        let site = self.site.map_or(String::new(), |site| format!(r#","site":"s{site}""#));
        let year = self.year.map_or("null".into(), |year| year.to_string());
        format!("{{\"id\":\"{id}\",\"text\":\"{}\"{site}, \"year\":{year}}}\n", words.join(" "))
    }

    fn grams(&self, n: usize) -> BTreeSet<&[String]> {
        self.words.windows(n).collect()
    }
}

/// Texts are short stretches of one long sequence of words, so near ones make chains.
fn pages(random: &mut Random, prefix: &str, len: usize) -> Vec<Page> {
    let mut page = |number| {
        let start = random.below(500);
        let words = (start..start + random.below(6)).map(|word| format!("w{word}")).collect();
        let [site, year] = [40, 12].map(|bound| random.below(bound).checked_sub(2));
        Page { id: format!("{prefix}{number}"), words, site, year }
    };
    (0..len).map(&mut page).collect()
}

/// The output, the list of removed records, and the size of the largest group.
type Outcome = (String, String, usize);

/// `all` has the reference's pages first. `winner` is given an input page's place there.
fn outcome(all: &[Page], references: usize, winner: impl Fn(usize) -> usize) -> (String, String) {
    let (kept, lost): (Vec<_>, Vec<_>) = (references..all.len()).partition(|at| winner(*at) == *at);
    let removed = lost.into_iter().map(|at| format!("{}\t{}\n", all[at].id, all[winner(at)].id));
    (kept.into_iter().map(|at| all[at].line()).collect(), removed.collect())
}

fn model(
    all: &[Page],
    references: usize,
    keep: &str,
    same: impl Fn(&Page, &Page) -> bool,
) -> Outcome {
    let mut groups = Vec::from_iter(0..all.len());
    for (a, b) in (0..all.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        if groups[a] != groups[b] && same(&all[a], &all[b]) {
            let (old, new) = (groups[a], groups[b]);
            groups.iter_mut().filter(|group| **group == old).for_each(|group| *group = new);
        }
    }
    let rank = |at: usize| match keep {
        _ if at < references => i64::MIN,
        "first" => 0,
        "last" => -(at as i64),
        "longest" => -(all[at].words.join(" ").len() as i64),
        "max:year" => all[at].year.map_or(i64::MAX, |year| -(year as i64)),
        _ => all[at].year.map_or(i64::MAX, |year| year as i64),
    };
    let groups = &groups;
    let group = |at: usize| (0..all.len()).filter(move |other| groups[*other] == groups[at]);
    let (kept, removed) =
        outcome(all, references, |at| group(at).min_by_key(|it| rank(*it)).unwrap());
    (kept, removed, (references..all.len()).map(|at| group(at).count()).max().unwrap())
}

fn corpora(seed: u64) -> (Dir, Vec<Page>, Vec<Page>) {
    let mut random = Random(seed);
    let (reference, input) = (pages(&mut random, "r", 15), pages(&mut random, "p", 400));
    let text = |pages: &[Page]| String::from_iter(pages.iter().map(Page::line));
    let files =
        [("in/0.jsonl", &input[..150]), ("in/1.jsonl", &input[150..]), ("test.jsonl", &reference)];
    let dir = Dir::with(&[]);
    files.into_iter().for_each(|(name, pages)| dir.add(name, text(pages)));
    (dir, reference, input)
}

fn run(dir: &Dir, flags: &str) -> Outcome {
    let kept = dir.run(&format!("dedup in --removed removed.tsv --stats stats {flags}"));
    let (removed, stats) = (dir.read("removed.tsv"), dir.read("stats"));
    let stats: serde_json::Value = serde_json::from_str(&stats).unwrap();
    let [kept_records, removed_records, largest] =
        ["kept_records", "removed_records", "largest_group"]
            .map(|name| stats["counters"][name].as_u64().unwrap() as usize);
    assert_eq!((kept_records, removed_records), (kept.lines().count(), removed.lines().count()));
    assert_eq!(stats["records"], kept_records + removed_records);
    let by_rounds = stats["counters"].get("unsettled_documents").is_some();
    assert_eq!(by_rounds, flags.contains("--near") && flags.contains("--buffer-limit"));
    (kept, removed, largest)
}

#[test]
fn equals_the_model_with_every_option() {
    type Same = fn(&Page, &Page) -> bool;
    let ways: [(&str, Same); 4] = [
        ("", |a, b| a.words == b.words && !a.words.is_empty()),
        ("--key site", |a, b| a.site == b.site && a.site.is_some()),
        ("--key site --key year", |a, b| {
            (a.site, a.year) == (b.site, b.year) && a.site.and(a.year).is_some()
        }),
        // With so many bands of one row, texts that share one shingle in seven always match.
        ("--near --shingle 2 --bands 150 --rows 1", |a, b| {
            !a.grams(2).is_disjoint(&b.grams(2)) || (a.words.len() == 1 && a.words == b.words)
        }),
    ];
    for (seed, keep) in (0..).zip(["first", "last", "longest", "max:year", "min:year"]) {
        let (dir, reference, input) = corpora(seed);
        for (nth, (way, same)) in ways.iter().enumerate() {
            for against in [false, true] {
                let (references, flag) =
                    if against { (&reference[..], "--against test.jsonl") } else { (&[][..], "") };
                let expected = model(&[references, &input].concat(), references.len(), keep, same);
                let is_cramped = (seed as usize + nth + usize::from(against)).is_multiple_of(2);
                let limits = if is_cramped {
                    CRAMPED.replace("limit 2", "limit 20").replace("20K", "8K")
                } else {
                    String::new()
                };
                let flags = format!("{way} --keep {keep} {flag} {limits}");
                assert_eq!(run(&dir, &flags), expected, "{flags}");
                // Without a list of the losers, these take a shorter way.
                if keep == "first" {
                    assert_eq!(dir.run(&format!("dedup in --stats stats {flags}")), expected.0);
                    assert!(
                        dir.read("stats").contains(&format!("\"largest_group\": {},", expected.2))
                    );
                }
            }
        }
    }
}

#[test]
fn lines_are_compared_as_awk_compares_them() {
    // Several chunks, so that tasks start in the middle of the losers.
    let mut random = Random(9);
    let line = |_| {
        [
            "\n".into(),
            "\u{feff} \n".into(),
            "7\r\n".into(),
            format!("{:30}\n", random.below(20_000)),
        ][random.below(9).min(3)]
        .clone()
    };
    let (lines, mut seen) = (Vec::from_iter((0..40_000).map(line)), BTreeSet::new());
    let expected: String = lines.iter().filter(|line| seen.insert(*line)).cloned().collect();
    let dir = Dir::with(&[("a.txt", &lines.concat())]);
    assert!(dir.run("dedup a.txt --threads 4 --checkpoint work --buffer-limit 200K") == expected);
    assert!(
        dir.pipe("dedup - -o out.txt", &lines.concat()).status.success()
            && dir.read("out.txt") == expected
    );
    dir.run("dedup a.txt --partitions 4 -o parts");
    let parts = Vec::from_iter(dir.parts("parts").iter().map(|name| dir.read(name)));
    assert!(parts.concat() == expected);
    assert!(parts.iter().all(|part| part.len().abs_diff(expected.len() / 4) < expected.len() / 40));
}

#[test]
fn both_readings_pass_over_the_same_blank_and_malformed_lines() {
    let (owl, wren) = ("{\"text\":\"owl\"}\r\n", " {\"text\":\"wren\"}\n");
    let clean = format!("\u{feff}{owl}\n \r\n{owl}\u{feff}\n\u{feff}{owl}{wren}{owl}");
    let dir = Dir::with(&[("a.jsonl", &clean), ("b.jsonl", &format!("{owl}{{oops\n{owl}{wren}"))]);
    assert_eq!(dir.run("dedup a.jsonl"), format!("{owl}{wren}"));
    assert_eq!(dir.run("dedup b.jsonl --on-error skip"), format!("{owl}{wren}"));
}

#[test]
fn a_long_chain_takes_few_rounds() {
    // The order is scattered, so that the least document is not at an end.
    let line =
        |n: usize| format!("w{} w{} w{}\n", n * 389 % 1000, n * 389 % 1000 + 1, n * 389 % 1000 + 2);
    let dir = Dir::with(&[("a.txt", &String::from_iter((0..1000).map(line)))]);
    let flags = "--near --shingle 2 --bands 60 --rows 1 --buffer-limit 24K --progress";
    let done = dir.pipe(&format!("dedup a.txt {flags} --stats stats"), "");
    assert_eq!(String::from_utf8(done.stdout).unwrap(), line(0));
    assert!(
        String::from_utf8(done.stderr).unwrap().contains("removed 999; the largest group had 1000")
    );
    let stats: serde_json::Value = serde_json::from_str(&dir.read("stats")).unwrap();
    let unsettled = stats["counters"]["unsettled_documents"].as_u64().unwrap();
    assert!((1000..12_000).contains(&unsettled), "{unsettled}");
}

#[test]
fn texts_without_words_match_only_themselves_and_tables_keep_their_header() {
    let table = "zip,text\n007,?!\n7,--\n007,?!\n,\"One, two\"\n,one two\n";
    let dir = Dir::with(&[("a.csv", table)]);
    assert_eq!(dir.run("dedup a.csv --near"), "zip,text\n007,?!\n7,--\n,\"One, two\"\n");
    assert_eq!(dir.run("dedup a.csv --key zip"), table.replace("7,--\n007,?!", "7,--"));
}

#[test]
fn records_without_a_text_field_are_compared_whole() {
    let table = "name,name,zip\nwren,owl,\nowl,wren,\nwren,owl,\nwren,owl,007\nwren,owl,7\n";
    let long = "w".repeat(5000);
    let objects = [
        r#"{"a":1,"b":[2]}"#.to_owned(),
        r#"{"a":"1","b":[2]}"#.into(),
        r#"{"a":1,"c":[2]}"#.into(),
        r#"{"a":1,"b":2}"#.into(),
        format!(r#"{{"a":["{long}","{long}x"],"b":[{}]}}"#, ["1"; 3000].join(",")),
        format!(r#"{{"a":["{long}","{long}y"],"b":[{}]}}"#, ["1"; 3000].join(",")),
    ];
    let objects = objects.join("\n") + "\n";
    let respelled = objects.replace(':', ": ").replace('a', r"\u0061");
    let dir = Dir::with(&[("a.csv", table), ("a.jsonl", &objects), ("b.jsonl", &respelled)]);
    assert_eq!(dir.run("dedup a.csv"), table.replace("owl,wren,\nwren,owl,\n", "owl,wren,\n"));
    assert_eq!(dir.run("dedup a.jsonl b.jsonl"), objects);
    assert_eq!(dir.run("dedup a.jsonl b.jsonl --keep last"), respelled);
    assert_eq!(dir.run("dedup a.jsonl --against b.jsonl"), "");
    assert_eq!(dir.run("dedup a.jsonl --select a").lines().count(), 6);

    dir.add("text.jsonl", "{\"text\":\"owl\"}\n");
    dir.refuses("dedup text.jsonl --against a.jsonl", &["reference", "--against-field"]);
    dir.refuses("dedup a.jsonl --against text.jsonl", &["input", "--text-field"]);
}

#[test]
fn keys_that_were_given_as_different_values_stay_apart() {
    let values =
        ["7", r#""7""#, "[7]", "[[7]]", "[7,null]", "[null,7]", r#"{"a":7}"#, "true", r#""true""#];
    let objects = String::from_iter(values.map(|value| format!("{{\"k\":{value}}}\n")));
    let table = "k,n\n3.1,1\n3.10,2\n7,3\nNA,4\nNA,5\n";
    let dir = Dir::with(&[("a.jsonl", &objects), ("a.csv", table), ("b.jsonl", "{\"k\":\"7\"}\n")]);
    assert_eq!(dir.run("dedup a.jsonl a.jsonl --key k"), objects);
    assert_eq!(dir.run("dedup a.csv --key k"), table);
    assert_eq!(dir.run("dedup a.csv --key k --against b.jsonl"), table.replace("7,3\n", ""));
}

#[test]
fn marks_name_the_winner_and_the_size_of_each_group() {
    let (dir, ..) = corpora(7);
    dir.add("twice.jsonl", dir.read("test.jsonl").repeat(2));
    for flags in [
        "--keep longest --key site --against twice.jsonl",
        "--near --shingle 2 --bands 50 --rows 1 --keep last",
        "--against test.jsonl --overlap 2",
        "--threads 3 --buffer-limit 4K",
    ] {
        let (_, removed, largest) = run(&dir, flags);
        let winners = BTreeMap::from_iter(removed.lines().filter_map(|line| line.split_once('\t')));
        let marked = dir.run(&format!("dedup in --mark copy {flags}"));
        let input = dir.read("in/0.jsonl") + &dir.read("in/1.jsonl");
        assert_eq!(marked.lines().count(), input.lines().count());
        let mut sizes = BTreeSet::new();
        for (marked, record) in marked.lines().zip(input.lines()) {
            assert!(marked.starts_with(record.strip_suffix('}').unwrap()), "{marked}");
            let marked: serde_json::Value = serde_json::from_str(marked).unwrap();
            let (id, size) =
                (marked["id"].as_str().unwrap(), marked["copy"]["size"].as_u64().unwrap());
            assert_eq!(marked["copy"]["of"].as_str(), winners.get(id).copied(), "{flags}");
            let winner = winners.get(id).unwrap_or(&id);
            let known = 1 + winners.values().filter(|it| *it == winner).count() as u64;
            // The reference's other members of a group are in no list.
            let has_others = flags.contains("twice") && winner.starts_with('r');
            assert!(if has_others { size > known } else { size == known }, "{flags}: {marked}");
            sizes.insert(size as usize);
        }
        assert!(flags.contains("--overlap") || sizes.last() == Some(&largest), "{flags}");
    }
}

#[test]
fn slips_are_refused_and_no_output_appears() {
    let (dir, ..) = corpora(0);
    dir.add("other.jsonl", "{\"text\":\"owl\"}\n");
    for (flags, parts) in [
        ("--key sight", &["sight", "site"][..]),
        ("--key site --against other.jsonl", &["site", "text"]),
        ("--keep max:yaer", &["yaer", "year"]),
        ("--near --keep min:yaer", &["yaer", "year"]),
        ("--keep best", &["longest"]),
        ("--near --key site", &["--key", "--near"]),
        ("--overlap 3", &["--against"]),
        ("--bands 3", &["--near"]),
        ("--analyzer english", &["--near"]),
        ("--near --rows 0", &["--rows 0"]),
        ("--against test.jsonl --removed test.jsonl", &["test.jsonl"]),
    ] {
        dir.refuses(&format!("dedup in -o out.jsonl {flags}"), parts);
        assert!(!dir.path("out.jsonl").exists());
    }
}

#[test]
fn the_output_does_not_pass_through_scratch_space() {
    let text = String::from_iter((0..8000).map(|n| format!("{:1000}\n", n % 6000)));
    let dir = Dir::with(&[("in.txt", &text)]);
    dir.run("--mem 32M --threads 2 --stats stats dedup in.txt -o out.txt");
    assert!(dir.read("out.txt") == text[..6000 * 1001]);
    let stats: serde_json::Value = serde_json::from_str(&dir.read("stats")).unwrap();
    assert!(stats["spilled_bytes"].as_u64().unwrap() < 600_000, "{stats}");
}

#[test]
fn a_word_in_place_of_a_number_loses_both_ways() {
    let dir = Dir::with(&[("in.csv", "score,text\nNA,owl\n3,owl\n12,owl\nNaN,owl\n-,owl\n")]);
    assert_eq!(dir.run("dedup in.csv --keep max:score"), "score,text\n12,owl\n");
    assert_eq!(dir.run("dedup in.csv --keep min:score"), "score,text\n3,owl\n");
}

#[test]
fn an_input_is_read_before_the_result_is_appended_to_it() {
    let text = String::from_iter((0..3000).map(|n| format!("{n:1000}\n")));
    let dir = Dir::with(&[("in.txt", &text)]);
    let appended = std::fs::File::options().append(true).open(dir.path("in.txt")).unwrap();
    let mut dedup = std::process::Command::new(env!("CARGO_BIN_EXE_extsort-mr"));
    assert!(
        dedup.arg("dedup").arg(dir.path("in.txt")).stdout(appended).status().unwrap().success()
    );
    assert!(dir.read("in.txt") == text.repeat(2));
}

#[test]
fn bytes_that_the_encoding_lacks_make_no_duplicates() {
    let dir = Dir::with(&[]);
    dir.add("a.txt", b"a\xff\na\xfe\nb\n");
    dir.refuses("dedup a.txt --encoding shift_jis", &["a.txt:1", "Shift_JIS"]);
    assert_eq!(dir.run("dedup a.txt --encoding shift_jis --on-error skip"), "b\n");
}
