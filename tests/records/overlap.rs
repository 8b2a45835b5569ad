//! `dedup --against`: decontamination, against a model that searches every record for every n-gram.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{CRAMPED, Dir, Random};

fn lines(prefix: &str, field: &str, texts: &[impl AsRef<str>]) -> String {
    let line = |(nth, text): (usize, &_)| {
        format!("{}\n", json!({"id": format!("{prefix}{nth}"), field: AsRef::<str>::as_ref(text)}))
    };
    texts.iter().enumerate().map(line).collect()
}

fn parse(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The numbers of the `input` texts that stay.
fn kept(input: &[&str], reference: &[&str], flags: &str) -> Vec<usize> {
    let (input, reference) = (lines("", "text", input), lines("", "text", reference));
    let dir = Dir::with(&[("in.jsonl", &input), ("test.jsonl", &reference)]);
    let against = if reference.is_empty() { "" } else { "--against test.jsonl" };
    let kept = parse(&dir.run(&format!("dedup in.jsonl {against} {flags}")));
    kept.iter().map(|record| record["id"].as_str().unwrap().parse().unwrap()).collect()
}

#[test]
fn the_output_and_the_report_equal_the_model() {
    for (seed, n, most, limits) in [
        (1, 3, None, ""),
        (2, 4, Some(3), CRAMPED),
        (3, 2, Some(9), "--checkpoint work"),
        (4, 6, None, CRAMPED),
    ] {
        let mut random = Random(seed);
        let mut texts = |len, least, more| -> Vec<String> {
            let mut text = |_| {
                let words =
                    (0..least + random.below(more)).map(|_| format!("w{}", random.below(9)));
                let text = Vec::from_iter(words).join(" ");
                if random.below(4) == 0 { text + " all rights are reserved by us" } else { text }
            };
            (0..len).map(&mut text).collect()
        };
        let (reference, input) = (texts(25, 2, 7), texts(200, 0, 9));
        // Each document's different n-grams, in order.
        let ngrams = Vec::from_iter(reference.iter().map(|text| {
            let (words, mut seen) = (Vec::from_iter(text.split(' ')), BTreeSet::new());
            let all = words.windows(n.min(words.len())).map(|words| words.join(" "));
            Vec::from_iter(all.filter(|ngram| seen.insert(ngram.clone())))
        }));
        let records_with = |ngram: &String| {
            let has = |at: &usize| format!(" {} ", input[*at]).contains(&format!(" {ngram} "));
            let records = Vec::from_iter((0..input.len()).filter(has));
            if most.is_some_and(|most| records.len() > most) { Vec::new() } else { records }
        };
        let (mut report, mut lost_to) = (Vec::new(), vec![None; input.len()]);
        for (document, ngrams) in ngrams.iter().enumerate() {
            let found = Vec::from_iter(ngrams.iter().map(records_with));
            let records = BTreeSet::from_iter(found.concat());
            records.iter().for_each(|at| _ = lost_to[*at].get_or_insert(document));
            let Some(first) = records.first() else { continue };
            let share =
                found.iter().filter(|it| !it.is_empty()).count() as f64 / found.len() as f64;
            let ngram = &ngrams[found.iter().position(|it| it.contains(first)).unwrap()];
            let (id, record) = (format!("q{document}"), format!("p{first}"));
            report.push(json!({"id": id, "records": records.len(), "share": share, "record": record, "ngram": ngram}));
        }

        let (records, test) = (lines("p", "text", &input), lines("q", "question", &reference));
        let dir = Dir::with(&[("in.jsonl", &records), ("test.jsonl", &test)]);
        let most = most.map_or(String::new(), |most| format!("--max-matches {most}"));
        let kept = dir.run(&format!(
            "dedup in.jsonl --against test.jsonl --against-field question --overlap {n} {most} \
             --report report.jsonl --removed removed.tsv {limits}"
        ));
        let stay = records.split_inclusive('\n').zip(&lost_to).filter(|(_, to)| to.is_none());
        assert_eq!(kept, String::from_iter(stay.map(|(line, _)| line)), "{seed}");
        let removed =
            lost_to.iter().enumerate().filter_map(|(at, to)| Some(format!("p{at}\tq{}\n", (*to)?)));
        assert_eq!(dir.read("removed.tsv"), String::from_iter(removed), "{seed}");
        assert!(report.len() > 5 && !kept.is_empty());
        let expected = String::from_iter(report.iter().map(|line| format!("{line}\n")));
        assert_eq!(parse(&dir.read("report.jsonl")), parse(&expected), "{seed}");
    }
}

const ANALYZERS: [&str; 6] = ["words", "whitespace", "english", "cjk", "french", "russian"];

#[test]
fn a_short_item_matches_as_a_whole_under_every_analyzer() {
    let input = [
        "it is not de la chouette",
        "Some say that it is not de la chouette and others do",
        "la chouette",
        "chouette de la not is it",
        "so ∑ ≠ ∞ here",
        "∑ ≠",
        "",
    ];
    for analyzer in ANALYZERS {
        let flags = format!("--overlap 13 --analyzer {analyzer}");
        assert_eq!(kept(&input, &[input[0], "∑ ≠ ∞", ""], &flags), [2, 3, 5, 6], "{analyzer}");
    }
}

#[test]
fn no_word_is_left_out_of_a_comparison() {
    let long = |unit: &str, end: &str| format!("gene {}{end} found", unit.repeat(700));
    let texts = [
        &long("ac", "g")[..],
        &long("ac", "t"),
        &long("жы", "а"),
        &long("жы", "б"),
        "gene found",
        "owl is not wren",
        "owl is a wren",
        "le hibou et la pie",
        "le hibou ou la pie",
    ];
    let twice = [&texts[..], &texts[..]].concat();
    for analyzer in ANALYZERS {
        let near = format!("--near --shingle 20 --analyzer {analyzer}");
        assert_eq!(kept(&twice, &[], &near), Vec::from_iter(0..texts.len()), "{analyzer}");
        let overlap = format!("--overlap 20 --analyzer {analyzer}");
        let reference = [texts[0], texts[2], texts[5], texts[7]];
        assert_eq!(kept(&texts, &reference, &overlap), [1, 3, 4, 6, 8], "{analyzer}");
    }
}

#[test]
fn bytes_that_are_not_utf8_tell_texts_apart() {
    let dir = Dir::with(&[]);
    dir.add("in.txt", b"page \xb0\xa1\npage \xb0\xa2\nPage \xb0\xa1\n");
    for analyzer in ["words", "english", "cjk"] {
        dir.run(&format!("dedup in.txt --near --analyzer {analyzer} -o out.txt"));
        assert_eq!(std::fs::read(dir.path("out.txt")).unwrap(), b"page \xb0\xa1\npage \xb0\xa2\n");
    }
}

#[test]
fn an_empty_reference_is_refused() {
    let owl = "{\"text\":\"an owl\"}\n";
    let dir = Dir::with(&[
        ("in.jsonl", owl),
        ("test.jsonl", owl),
        ("nothing.jsonl", ""),
        ("header.csv", "id,text\n"),
        ("blank.jsonl", "\n{\"text\":\"\"}\n"),
        ("hidden/.test.jsonl", owl),
    ]);
    std::fs::create_dir(dir.path("unmounted")).unwrap();
    for way in ["", "--near", "--overlap 3", "--lines", "--spans 20"] {
        for reference in [
            "unmounted",
            "nothing.jsonl",
            "header.csv",
            "blank.jsonl",
            "hidden",
            "test.jsonl --against unmounted",
        ] {
            let command = format!("dedup in.jsonl -o out.jsonl {way} --against {reference}");
            dir.refuses(&command, &["the reference is empty"]);
            assert!(!dir.path("out.jsonl").exists());
        }
    }
}

#[test]
fn a_reference_is_not_read_in_the_inputs_format_by_a_guess() {
    let dir = Dir::with(&[
        ("in", "x\nwhich owl hunts by day\n"),
        ("test.jsonl", "{\"id\":\"q\",\"text\":\"which owl hunts by day\"}\n"),
    ]);
    let command = "dedup in --format lines --against test.jsonl --overlap 8";
    dir.refuses(command, &["test.jsonl", "--against-format json"]);
    assert_eq!(dir.run(&format!("{command} --against-format json")), "x\n");
}
