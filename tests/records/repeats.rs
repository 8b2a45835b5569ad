//! `dedup --spans`, `--lines` and `--paragraphs` against models that keep every window or line in a set.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{CRAMPED, Dir, Random};

/// For each text, whether each of its bytes is cut.
type Cuts = Vec<Vec<bool>>;

fn model_of_spans(texts: &[Vec<u8>], n: usize) -> Cuts {
    let mut seen = HashSet::new();
    let mut cuts = Cuts::new();
    for text in texts {
        let mut cut = vec![false; text.len()];
        for (at, window) in text.windows(n).enumerate() {
            if !seen.insert(window) {
                cut[at..at + n].fill(true);
            }
        }
        let mut at = 0;
        for chunk in text.utf8_chunks() {
            for character in chunk.valid().chars() {
                let bytes = &mut cut[at..at + character.len_utf8()];
                bytes.fill(bytes.iter().all(|cut| *cut));
                at += bytes.len();
            }
            at += chunk.invalid().len();
        }
        cuts.push(cut);
    }
    cuts
}

fn model_of_lines(texts: &[Vec<u8>], are_paragraphs: bool, min_bytes: usize) -> Cuts {
    let mut seen = HashSet::new();
    let body = |line: &[u8]| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        line.strip_suffix(b"\r").unwrap_or(line).to_vec()
    };
    let is_blank = |line: &[u8]| body(line).iter().all(|byte| b" \t".contains(byte));
    let mut cuts_of = |text: &Vec<u8>| {
        let lines = Vec::from_iter(text.split_inclusive(|byte| *byte == b'\n'));
        let units = lines.chunk_by(|a, b| are_paragraphs && (!is_blank(a) || is_blank(b)));
        let mut cut = Vec::new();
        for unit in units {
            let bodies = unit.iter().filter(|line| !is_blank(line)).map(|line| body(line));
            let key = Vec::from_iter(bodies).join(&b'\n');
            let goes = key.len() >= min_bytes.max(1) && !seen.insert(key);
            cut.extend(unit.concat().iter().map(|_| goes));
        }
        cut
    };
    texts.iter().map(&mut cuts_of).collect()
}

/// Texts of new letters, periodic stretches, and copies of earlier bytes with a letter changed.
fn texts(random: &mut Random, alphabet: &[&[u8]], count: usize, n: usize) -> Vec<Vec<u8>> {
    let mut letters: Vec<&[u8]> = Vec::new();
    let mut text = |_| {
        let start = letters.len();
        for _ in 0..random.below(6) {
            let len = random.below(2 * n);
            let from = match random.below(4) {
                0 => letters.len().checked_sub(1 + random.below(4).pow(3)),
                1 => Some(random.below(letters.len() + 1)),
                // Many different copies of one passage make a group too large for one round.
                2 => Some(random.below(4)),
                _ => None,
            };
            let changed = random.below(len + 1);
            for nth in 0..len {
                let copied =
                    from.and_then(|from| letters.get(from + nth)).filter(|_| nth != changed);
                letters.push(
                    copied.copied().unwrap_or_else(|| alphabet[random.below(alphabet.len())]),
                );
            }
        }
        letters[start..].concat()
    };
    (0..count).map(&mut text).collect()
}

/// A JSON string. Stray bytes are left as they are, and `é` is an escape if `escapes`.
fn quoted(text: &[u8], escapes: bool) -> Vec<u8> {
    let mut json = vec![b'"'];
    for chunk in text.utf8_chunks() {
        let valid = json!(chunk.valid()).to_string();
        let valid = if escapes {
            valid.replace('é', r"\u00e9").replace('🦉', r"\ud83e\udd89")
        } else {
            valid
        };
        json.extend([&valid.as_bytes()[1..valid.len() - 1], chunk.invalid()].concat());
    }
    json.push(b'"');
    json
}

fn record(nth: usize, text: &[u8]) -> Vec<u8> {
    let id = format!("{{\"id\": {nth}, \"text\":");
    [id.as_bytes(), &quoted(text, nth.is_multiple_of(2)), b",\"price\":1.50}\n"].concat()
}

/// JSON lines with each stray byte as a character of its own, so that a parser takes them.
fn parse(lines: &[u8]) -> Vec<Value> {
    let mut text = String::new();
    for chunk in lines.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(
            chunk.invalid().iter().flat_map(|byte| char::from_u32(0xe000 + u32::from(*byte))),
        );
    }
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs `flags` with and without `--mark`. The first `references` of `texts` are the reference.
/// Gives the job's counters.
fn assert_cuts(texts: &[Vec<u8>], references: usize, cuts: &Cuts, flags: &str) -> Value {
    let file = |numbers: std::ops::Range<usize>| {
        Vec::from_iter(numbers.flat_map(|nth| record(nth, &texts[nth])))
    };
    let (dir, middle) = (Dir::with(&[]), (references + texts.len()) / 2);
    dir.add("test.jsonl", file(0..references));
    dir.add("in/0.jsonl", file(references..middle));
    dir.add("in/1.jsonl", file(middle..texts.len()));
    let against = if references > 0 { "--against test.jsonl" } else { "" };
    let run = |more: &str| {
        dir.run(&format!("dedup in {against} {flags} {more} -o out.jsonl --stats stats"));
        let stats: Value = serde_json::from_str(&dir.read("stats")).unwrap();
        (parse(&std::fs::read(dir.path("out.jsonl")).unwrap()), stats["counters"].clone())
    };

    let (mut kept, mut marked) = (Vec::new(), Vec::new());
    for (nth, (text, cut)) in texts.iter().zip(cuts).enumerate().skip(references) {
        let left =
            Vec::from_iter(text.iter().zip(cut).filter(|(_, cut)| !**cut).map(|(byte, _)| *byte));
        if left == *text || left.iter().any(|byte| !b" \t\r\n".contains(byte)) {
            kept.extend(record(nth, &left));
        }
        let edges =
            (0..=cut.len()).filter(|&at| (at > 0 && cut[at - 1]) != (cut.get(at) == Some(&true)));
        marked.extend(parse(&record(nth, text)));
        marked.last_mut().unwrap()["cuts"] = json!(Vec::from_iter(Vec::from_iter(edges).chunks(2)));
    }
    let cut_bytes =
        Vec::from_iter(cuts[references..].iter().map(|cut| cut.iter().filter(|it| **it).count()));
    let changed = cut_bytes.iter().filter(|bytes| **bytes > 0).count();
    assert!(changed > 0, "{flags}");
    let mut counted = Value::Null;
    for (more, expected) in [("--mark cuts", marked), ("", parse(&kept))] {
        let (records, counters) = run(more);
        records
            .iter()
            .zip(&expected)
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{flags}"));
        assert_eq!(records.len(), expected.len(), "{flags}");
        assert_eq!(counters["cut_bytes"], cut_bytes.iter().sum::<usize>(), "{flags}");
        assert_eq!(counters["changed_records"], changed, "{flags}");
        counted = counters;
    }
    counted
}

const ALPHABETS: [&[&[u8]]; 5] = [
    &[b"a", b"b"],
    &[b"A", b"C", b"G", b"T"],
    &[
        "é".as_bytes(),
        "è".as_bytes(),
        "ũ".as_bytes(),
        "鳥".as_bytes(),
        "鳩".as_bytes(),
        "🦉".as_bytes(),
        "🦅".as_bytes(),
    ],
    &[b"a", b"\xff", b"\xc0", "é".as_bytes(), b"\xe9x", b" \x80"],
    &[b"a", b"\"", b"\\", b"\n", b"\t", b"\0", b" ", b"/"],
];

#[test]
fn spans_equal_the_model() {
    let mut divided = 0;
    for (seed, n) in (0..).zip([16, 17, 40, 23, 64, 100, 31, 16, 500, 50]) {
        let texts = texts(&mut Random(seed as u64), ALPHABETS[seed % 5], 12_000 / n.min(200), n);
        let limits = ["", &CRAMPED.replace("2K", "16K"), "--checkpoint work"][seed % 3].to_owned();
        let references = seed % 2 * 5;
        let counters = assert_cuts(
            &texts,
            references,
            &model_of_spans(&texts, n),
            &format!("--spans {n} {limits}"),
        );
        divided += usize::from(counters.get("divided_groups").is_some());
    }
    assert!(divided >= 3, "{divided}");
}

#[test]
fn the_longest_spans_equal_the_model() {
    let mut random = Random(5);
    let noise = Vec::from_iter((0..70_000).map(|_| b'a' + random.below(26) as u8));
    let texts = [
        noise.clone(),
        noise[4464..].to_vec(),
        [b"?", &noise[4465..]].concat(),
        vec![b'0'; 65_538],
    ];
    let cuts = vec![
        vec![false; 70_000],
        vec![true; 65_536],
        vec![false; 65_536],
        [&[false][..], &[true; 65_537]].concat(),
    ];
    assert_cuts(&texts, 0, &cuts, "--spans 65536");
}

#[test]
fn lines_and_paragraphs_equal_the_model() {
    let alphabet: &[&[u8]] =
        &[b"a", b"b", b"\n", b"\n", b"\r\n", b"\r", b" ", b"\t", b"\xff", "é".as_bytes(), b"\n\n"];
    for seed in 0..8 {
        let (are_paragraphs, min_bytes) = (seed % 2 == 1, [0, 4][seed / 2 % 2]);
        let texts = texts(&mut Random(seed as u64), alphabet, 150, 12);
        let unit = if are_paragraphs { "--paragraphs" } else { "--lines" };
        let flags = format!(
            "{unit} --min-bytes {min_bytes} {}",
            ["", CRAMPED, "--checkpoint work"][seed % 3]
        );
        assert_cuts(
            &texts,
            seed / 4 * 9,
            &model_of_lines(&texts, are_paragraphs, min_bytes),
            &flags,
        );
    }
}

#[test]
fn tasks_may_start_anywhere_in_a_file_of_many_chunks() {
    let mut random = Random(3);
    let mut line = |_| format!("{:x<60}\n", random.below(9000));
    let texts =
        Vec::from_iter((0..500).map(|_| String::from_iter((0..40).map(&mut line)).into_bytes()));
    assert_cuts(
        &texts,
        0,
        &model_of_lines(&texts, false, 0),
        "--lines --threads 4 --buffer-limit 100K",
    );
}

#[test]
fn periodic_text_spills_next_to_nothing() {
    let (letters, zeros) = ("a".repeat(1 << 20), "0,0,0,0,0,0,0,0;".repeat(1 << 16));
    let dir = Dir::with(&[("in.txt", &format!("{letters}\n{zeros}\n"))]);
    let kept = dir.run("dedup in.txt --spans 100 --checkpoint work --stats stats");
    assert_eq!(kept, "a\n0,0,0,0,0,0,0,0;\n");
    let stats: Value = serde_json::from_str(&dir.read("stats")).unwrap();
    assert!(stats["spilled_bytes"].as_u64().unwrap() < 20_000, "{stats}");
}

#[test]
fn every_format_keeps_its_other_fields() {
    let table =
        "id,text,zip\r\n1,\"owl\nwren\",007\r\n2,\"wren\n\"\"a\"\", b\",\"8\"\r\n3,owl,9\r\n";
    let json = "{\"id\": 1, \"a\": {\"b\": \"owl\\nowl\\nlark\", \"c\": 1.50}}\n";
    let dir =
        Dir::with(&[("a.csv", table), ("a.jsonl", json), ("a.txt", "owl\n\nowl\r\n\nwren\n")]);
    let cut = "id,text,zip\r\n1,\"owl\nwren\",007\r\n2,\"\"\"a\"\", b\",\"8\"\r\n";
    assert_eq!(dir.run("dedup a.csv --lines"), cut);
    assert_eq!(dir.run("dedup a.jsonl --lines --text-field a.b"), json.replace("owl\\nowl", "owl"));
    assert_eq!(dir.run("dedup a.txt --lines"), "owl\n\n\nwren\n");

    dir.run("convert a.csv -o a.parquet");
    dir.run("dedup a.parquet --lines -o cut.parquet");
    dir.add("cut.csv", cut);
    dir.run("convert cut.csv -o expected.parquet");
    let rows = |name| dir.run(&format!("convert {name} --suffix .jsonl"));
    assert_eq!(rows("cut.parquet"), rows("expected.parquet"));
    dir.run("dedup a.parquet --lines --mark cuts -o marked.parquet");
    let marks = Vec::from_iter(
        parse(rows("marked.parquet").as_bytes()).iter().map(|it| it["cuts"].clone()),
    );
    assert_eq!(marks, [json!([]), json!([[0, 5]]), json!([[0, 3]])]);
}

#[test]
fn what_cannot_be_cut_is_refused() {
    let dir = Dir::with(&[
        ("joined.jsonl", "{\"title\":\"Owls\",\"text\":\"owl\"}\n"),
        ("list.jsonl", "{\"text\":[\"owl\",\"owl\"]}\n"),
        ("a.jsonl", "{\"text\":\"owl\"}\n"),
    ]);
    for (arguments, parts) in [
        ("joined.jsonl --lines", &["joined.jsonl:1", "--text-field"][..]),
        ("joined.jsonl --spans 20 --text-field title --text-field text", &["--text-field"]),
        ("list.jsonl --paragraphs", &["list", "--text-field"]),
        ("a.jsonl --spans 15", &["from 16 to 65536"]),
        ("a.jsonl --spans 65537", &["from 16 to 65536"]),
        ("a.jsonl --spans 20 --lines", &["--spans", "--lines"]),
        ("a.jsonl --lines --near", &["--lines", "--near"]),
        ("a.jsonl --lines --keep last", &["--keep"]),
        ("a.jsonl --spans 20 --min-bytes 3", &["--min-bytes"]),
        ("a.jsonl --lines --removed removed", &["--removed", "--mark"]),
        ("a.jsonl --lines --mark text", &["text"]),
        ("a.jsonl --report report", &["--overlap"]),
        ("a.jsonl --max-matches 3", &["--overlap"]),
    ] {
        dir.refuses(&format!("dedup -o out.jsonl {arguments}"), parts);
        assert!(!dir.path("out.jsonl").exists());
    }
    assert_eq!(dir.run("dedup joined.jsonl --lines --text-field text"), dir.read("joined.jsonl"));
}

#[test]
fn paragraphs_are_not_looked_for_in_single_lines() {
    let dir = Dir::with(&[("a.txt", "a\nb\n\na\nc\n\na\nb\n"), ("b.jsonl", "{\"text\":\"a\"}\n")]);
    dir.refuses("dedup a.txt --paragraphs", &["--lines", "--format text"]);
    dir.refuses("dedup b.jsonl --against a.txt --paragraphs", &["read as lines"]);
    let kept = dir.run("dedup a.txt --paragraphs --format text --select text --suffix .jsonl");
    assert_eq!(kept, "{\"text\":\"a\\nb\\n\\na\\nc\\n\\n\"}\n");
}
