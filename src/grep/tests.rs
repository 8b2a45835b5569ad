//! Random patterns and texts against a plain scan, with blocks so small that every edge is met.

use std::fs;
use std::path::{Path, PathBuf};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::candidates::candidate_units;
use super::pattern::analyze;
use super::{Grep, Options};
use crate::corpus::{self, Corpus, Format};
use crate::index::format::grams::STRIPE;
use crate::index::model::Random;
use crate::index::{Detail, Index};
use crate::jobs::change::Writer;
use crate::jobs::index;
use crate::mapreduce::Engine;

/// Pieces of text: letters whose cases fold oddly, stray bytes, and each kind of line end.
const PIECES: &[&[u8]] = &[
    b"a",
    b"b",
    b"ab",
    b"kiss",
    b"KISS",
    b"\xe2\x84\xaai\xc5\xbfs",
    b"basket",
    b" ",
    b" ",
    b"\n",
    b"\n",
    b"\r\n",
    b"\n\n",
    b"\xd0\x96\xd1\x83\xd0\xba",
    b"\xd0\xb6\xd0\xa3\xd0\x9a",
    b"\xff",
    b"\xe2\x84",
    b"\xaa",
    b"\xce\xa3\xcf\x82",
    b"\xe1\x83\x90\xe1\xb2\x90",
    b"0",
    b"42",
    b"\xd9\xa3",
    b"C++",
    b"-",
];

const ATOMS: &[&str] = &[
    "a",
    "b",
    "ab",
    "kis",
    "kiss",
    "KISS",
    "ſs",
    "\u{212a}i",
    "bask",
    "sket",
    " ",
    "жук",
    "Ж",
    "σσ",
    "აა",
    "0",
    "42",
    r"C\+\+",
    "-",
    ".",
    "[ab]",
    "[^a]",
    "[0-4]",
    "[A-K]",
    r"\d",
    r"\w",
    r"\s",
    r"\b",
    "^",
    "$",
    r"\r",
    r"(?-u:\xFF)",
    r"(?-u:\x84\xAAi)",
    r"(?-u:\xE2)",
    "(?i:kiss)",
    "(?-u:.)",
];

fn text(random: &mut Random) -> Vec<u8> {
    // Some texts have long lines.
    let is_one_line = random.below(4) == 0;
    let pieces = (0..random.skewed(120)).map(|_| PIECES[random.below(PIECES.len())]);
    pieces.filter(|piece| !(is_one_line && piece.ends_with(b"\n"))).collect::<Vec<_>>().concat()
}

fn pattern(random: &mut Random, depth: usize, multiline: bool) -> String {
    let part = |_| match random.below(if depth > 0 { 12 } else { 9 }) {
        0 if multiline => r"\n".to_string(),
        0..9 => ATOMS[random.below(ATOMS.len())].to_string(),
        9 => {
            let [a, b] = [0; 2].map(|_| pattern(random, depth - 1, multiline));
            format!("({a}|{b})")
        }
        _ => {
            let repeat = ["?", "*", "+", "{2}", "{1,2}", "{2,}"][random.below(6)];
            format!("(?:{}){repeat}", pattern(random, depth - 1, multiline))
        }
    };
    let mut part = part;
    let mut parts = vec![part(0), part(0), part(0)];
    parts.truncate(1 + parts.iter().map(String::len).sum::<usize>() % 3);
    parts.concat()
}

fn options(random: &mut Random) -> Options {
    let mut sometimes = |one_in| random.below(one_in) == 0;
    let (invert, multiline) = (sometimes(10), sometimes(4));
    Options {
        ignore_case: sometimes(3),
        smart_case: sometimes(8),
        whole_word: sometimes(10),
        whole_line: sometimes(20),
        invert,
        multiline,
        // Under both, ripgrep counts the matches and then selects every line that is left.
        max_count: (sometimes(6) && !(invert && multiline)).then_some(2),
        before: if sometimes(4) { 2 } else { 0 },
        after: sometimes(4).into(),
        threads: Some(1 + usize::from(sometimes(2))),
        ..Options::default()
    }
}

/// A line's label, number, text, and whether it is context.
type Shown = (String, u64, Vec<u8>, bool);

struct Recorder<'a>(&'a str, &'a mut Vec<Shown>);

impl Recorder<'_> {
    fn record(
        &mut self,
        number: Option<u64>,
        text: &[u8],
        is_context: bool,
    ) -> std::io::Result<bool> {
        let text = text.strip_suffix(b"\n").unwrap_or(text).to_vec();
        self.1.push((self.0.into(), number.unwrap(), text, is_context));
        Ok(true)
    }
}

impl Sink for Recorder<'_> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> std::io::Result<bool> {
        self.record(line.line_number(), line.bytes(), false)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> std::io::Result<bool> {
        self.record(line.line_number(), line.bytes(), true)
    }
}

/// What ripgrep's searcher finds in each whole text.
fn plain_scan(texts: &[(String, Vec<u8>)], pattern: &str, options: &Options) -> Vec<Shown> {
    let matcher = RegexMatcherBuilder::new()
        .multi_line(true)
        .case_insensitive(options.ignore_case)
        .case_smart(options.smart_case)
        .word(options.whole_word)
        .whole_line(options.whole_line)
        .line_terminator((!options.multiline).then_some(b'\n'))
        .build(pattern)
        .unwrap();
    let mut searcher = SearcherBuilder::new()
        .bom_sniffing(false)
        .invert_match(options.invert)
        .multi_line(options.multiline)
        .max_matches(options.max_count)
        .before_context(options.before as usize)
        .after_context(options.after as usize)
        .build();
    let mut shown = Vec::new();
    for (name, text) in texts {
        searcher.search_slice(&matcher, text, Recorder(name, &mut shown)).unwrap();
    }
    shown
}

fn grep(index: &Index, pattern: &str, options: &Options) -> Vec<Shown> {
    let mut shown = Vec::new();
    let searched = Grep::new(index, &[pattern], options).unwrap().for_each_line(|line| {
        let name = Path::new(str::from_utf8(line.label()).unwrap()).file_name().unwrap();
        shown.push((
            name.to_str().unwrap().into(),
            line.number,
            line.text.to_vec(),
            line.is_context,
        ));
        Ok(())
    });
    searched.map(|()| shown).unwrap()
}

/// Files in a directory, and an index of them.
struct Indexed {
    dir: tempfile::TempDir,
    engine: Engine,
    reading: corpus::Options,
    path: PathBuf,
}

impl Indexed {
    fn new(
        texts: &[(String, Vec<u8>)],
        format: Format,
        substrings: bool,
        block_bytes: u16,
    ) -> Self {
        let (dir, engine) = (tempfile::tempdir().unwrap(), Engine::new(64 << 20).unwrap());
        let (reading, path) = (corpus::Options::default().format(format), dir.path().join("i"));
        let made = Self { dir, engine, reading, path };
        let block_bytes = Some(block_bytes);
        let options = index::Options {
            substrings,
            block_bytes,
            store: true,
            detail: Detail::None,
            ..Default::default()
        };
        let reading = options.reading(made.reading.clone()).unwrap();
        let corpus = Corpus::open(&made.engine, made.write(texts), &reading).unwrap();
        index::run(&made.engine, &corpus, &options, &made.path).unwrap();
        made
    }

    fn write(&self, texts: &[(String, Vec<u8>)]) -> Vec<PathBuf> {
        let write = |(name, text): &(String, Vec<u8>)| {
            fs::write(self.dir.path().join(name), text).unwrap();
            self.dir.path().join(name)
        };
        texts.iter().map(write).collect()
    }

    /// Adds texts, each of which replaces any of its name.
    fn add(&self, texts: &[(String, Vec<u8>)]) {
        let writer = Writer::open(&self.engine, &self.path).unwrap();
        writer.add_files(self.write(texts), &self.reading).unwrap().commit().unwrap();
    }

    fn open(&self) -> Index {
        let index = Index::open_bounded(&self.path, &crate::Budget::new(64 << 20)).unwrap();
        index.verify().unwrap();
        index
    }
}

fn texts(random: &mut Random, numbers: impl Iterator<Item = usize>) -> Vec<(String, Vec<u8>)> {
    // The first line keeps a file from being taken for one in another encoding or format.
    let text = |number| {
        let start: &[u8] = if number % 7 == 3 { b"" } else { b"a b\n" };
        let rest = if start.is_empty() { Vec::new() } else { text(random) };
        (format!("t{number}"), [start, &rest].concat())
    };
    numbers.map(text).collect()
}

fn assert_agrees(index: &Index, texts: &[(String, Vec<u8>)], random: &mut Random, rounds: usize) {
    let mut found = 0;
    for _ in 0..rounds * std::env::var("SWEEP_ROUNDS").map_or(1, |it| it.parse().unwrap()) {
        let options = options(random);
        let pattern = pattern(random, 2, options.multiline);
        let expected = plain_scan(texts, &pattern, &options);
        let shown = grep(index, &pattern, &options);
        let first = shown.iter().zip(&expected).take_while(|(a, b)| a == b).count();
        assert_eq!(shown.get(first), expected.get(first), "{pattern} {options:?}");
        found += usize::from(!expected.is_empty());
    }
    assert!(found > rounds / 4, "only {found} patterns matched");
}

#[test]
fn the_index_never_changes_an_answer() {
    let mut random = Random(1);
    for (substrings, block_bytes) in [(true, 3), (true, 24), (true, 200), (false, 50)] {
        let mut all = texts(&mut random, 0..if block_bytes < 10 { 8 } else { 30 });
        let indexed = Indexed::new(&all, Format::Text, substrings, block_bytes);
        assert_agrees(&indexed.open(), &all, &mut random, 60);

        for numbers in [[2, 40, 41], [5, 41, 42]] {
            let more = texts(&mut random, numbers.into_iter());
            indexed.add(&more);
            all.retain(|(name, _)| more.iter().all(|(other, _)| other != name));
            all.extend(more);
        }
        assert_agrees(&indexed.open(), &all, &mut random, 60);
    }
}

#[test]
fn logs_are_searched_as_whole_files() {
    let mut random = Random(2);
    let mut all = texts(&mut random, 0..12);
    // The index does not record whether a log's last line was ended.
    all.iter_mut().for_each(|(_, text)| text.extend(b"end\n"));
    for block_bytes in [9, 300] {
        let indexed = Indexed::new(&all, Format::Lines, true, block_bytes);
        assert_agrees(&indexed.open(), &all, &mut random, 100);
    }
}

#[test]
fn a_line_may_cross_from_one_stripe_to_the_next() {
    // Each line of this file fills a block of 8 bytes.
    let lines =
        |numbers: std::ops::Range<u64>| numbers.map(|it| format!("n{it:06}\n")).collect::<String>();
    let text =
        lines(0..STRIPE - 2) + "one long line across the stripes\n" + &lines(STRIPE..STRIPE + 9);
    let all = [("t".to_string(), text.into_bytes())];
    let index = Indexed::new(&all, Format::Text, true, 8).open();
    for pattern in ["one long", "the stripes", "n004093|n004100", "n000007", "0$"] {
        let options = Options::default();
        let expected = plain_scan(&all, pattern, &options);
        assert!(!expected.is_empty() && grep(&index, pattern, &options) == expected, "{pattern}");
    }
}

#[test]
fn blocks_without_a_required_string_are_not_read() {
    let line =
        |number: usize| format!("line {number} of {} Straße Жук\n", ["kiss", "miss"][number / 390]);
    let all = [("t".to_string(), (0..400).map(line).collect::<String>().into_bytes())];
    let index = Indexed::new(&all, Format::Text, true, 400).open();
    let segment = &index.segments()[0];
    let read = |pattern, ignore_case| {
        let (required, _) = analyze(&[pattern], &Options { ignore_case, ..Options::default() });
        candidate_units(segment, 0, &required, |start| start.is_inside_line).unwrap().len() as u64
    };
    assert!(segment.text_blocks() > 30 && read("l.n", false) == segment.text_blocks());
    for pattern in
        ["line 123 ", r"ne 12[34]\b.*kiss", "(e 77 o|nowhere)", "mis+ Str", "MISS STRAßE жУК"]
    {
        assert!((1..=3).contains(&read(pattern, true)), "{pattern}: {}", read(pattern, true));
    }
    assert_eq!(read("absent", false), 0);
}

#[test]
fn many_patterns_are_counted_as_each_would_be_alone() {
    let mut random = Random(3);
    let all = texts(&mut random, 0..30);
    let index = Indexed::new(&all, Format::Text, true, 100).open();
    let plain = [
        "aa", "a", "aba", "kiss", "kisskiss", "ss", "ab ", "ab ", "absent", "Жук", "", "a b",
        "basket", "a basket",
    ];
    for _ in 0..8 {
        let options = Options { before: 0, after: 0, ..options(&mut random) };
        let mut patterns =
            Vec::from_iter((0..12).map(|_| pattern(&mut random, 1, options.multiline)));
        patterns.extend(plain.map(String::from));
        // Stretches of the texts, for keys of every width.
        let lines = all.iter().flat_map(|(_, text)| text.split(|&byte| byte == b'\n'));
        let pieces =
            lines.flat_map(<[u8]>::utf8_chunks).map(|chunk| chunk.valid().replace('+', ""));
        patterns.extend(pieces.filter(|piece| piece.len() >= 8).take(12));
        let alone = |pattern| Grep::new(&index, &[pattern], &options)?.count_matches();
        let expected: Vec<_> = patterns.iter().map(|pattern| alone(pattern).unwrap()).collect();
        let counts = Grep::new(&index, &patterns, &options).unwrap().count_each_pattern().unwrap();
        assert_eq!(counts, expected, "{patterns:?} {options:?}");
    }
}
