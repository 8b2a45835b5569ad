//! The `--mem` that a refusal names works at the first try, and the job then stays within it.

use std::fs;
use std::io::Write;

use extsort_mr::mapreduce::{Engine, Job, Lines};
use extsort_mr::sort::Sorter;
use extsort_mr::{ErrorKind, Result};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::Dir;

const MIB: usize = 1 << 20;

/// A job of the library, which is given its cap.
type UnderCap<'a> = &'a dyn Fn(usize) -> Result<()>;

/// Draws sizes. `HINT_SEED` gives other ones.
struct Sizes(TestRng);

impl Sizes {
    fn new() -> Self {
        let seed = std::env::var("HINT_SEED").map_or(0, |seed| seed.parse().unwrap());
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    /// From `least` to three times that.
    fn over(&mut self, least: usize) -> usize {
        least + self.0.next_u64() as usize % (2 * least)
    }

    /// Words that are too long a record for the least cap.
    fn long_text(&mut self) -> String {
        let len = self.over(2 * MIB + 1);
        "owl wren lark ".chars().cycle().take(len).collect()
    }
}

/// The cap that `message` names, in bytes.
#[track_caller]
fn named_cap(message: &str) -> usize {
    let (_, rest) = message.split_once("needs --mem ").expect(message);
    let (number, unit) = rest.split_at(rest.find(['M', 'G']).unwrap());
    number.parse::<usize>().unwrap() << if unit.starts_with('G') { 30 } else { 20 }
}

/// Runs each job under the least cap, where it must be refused with the words beside it, and then
/// under the cap that was named.
#[track_caller]
fn assert_hints_work(dir: &Dir, jobs: &[(&str, &str)]) {
    let fault = |&(job, words): &(&str, &str)| {
        let attempt = |cap: usize| {
            ["parts", "ck"].iter().for_each(|name| drop(fs::remove_dir_all(dir.path(name))));
            let done = dir.command(&format!("--mem {}M --stats stats {job}", cap / MIB)).output();
            let done = done.unwrap();
            (done.status.success(), String::from_utf8_lossy(&done.stderr).into_owned())
        };
        let (_, refusal) = attempt(16 * MIB);
        if !(refusal.contains(words) && refusal.contains("needs --mem")) {
            return Some(format!("{job}: expected {words:?} in {refusal:?}"));
        }
        let cap = named_cap(&refusal);
        if let (false, again) = attempt(cap) {
            return Some(format!("{job}: {refusal}and then {again}"));
        }
        let stats: serde_json::Value = serde_json::from_slice(&dir.read("stats")).unwrap();
        let peak = stats["peak_rss_bytes"].as_u64().unwrap() as usize;
        (peak > cap).then(|| format!("{job}: {refusal}and then a peak of {peak}"))
    };
    let faults: Vec<_> = jobs.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn zstd_with_window(log: u32, bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(log).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_large_record() {
    let (dir, mut sizes) = (Dir::with_corpus(0), Sizes::new());
    let write = |name: &str, bytes: &[u8]| fs::write(dir.path(name), bytes).unwrap();
    write("a.tsv", format!("1\towl\n2\t{}\n3\twren\n", sizes.long_text()).as_bytes());
    write("a.csv", format!("id,text\n1,\"{}\n\"\n", sizes.long_text()).as_bytes());
    write("a.jsonl", format!("{{\"id\":1,\"text\":\"{}\\n\"}}\n", sizes.long_text()).as_bytes());
    write("a.tsv.zst", &zstd_with_window(17, &dir.read("a.tsv")));
    write("in/a.html", format!("<p>{}", sizes.long_text()).as_bytes());
    fs::remove_file(dir.path("in/corpus.tsv")).unwrap();
    let size = sizes.over(2 * MIB + 1);
    write("binary", &vec![7; 2 * size]);
    assert_hints_work(
        &dir,
        &[
            ("index a.tsv --store -o idx", "a record of"),
            ("index a.csv -o idx", "a record of"),
            ("index in -o idx", "a record of"),
            ("count a.jsonl -o out.zst", "a record of"),
            ("cooccur a.tsv.zst --window 1 -o out", "a record of"),
            ("shuffle a.jsonl -o out", "a record of"),
            ("dedup a.tsv -o out", "a record of"),
            ("dedup a.jsonl --near -o out", "a record of"),
            ("sort a.tsv -o out", "a record of"),
            ("sort a.tsv -k2 -k1,1n -o out", "a record of"),
            ("sort a.csv --csv --header -k text:f -o out", "a record of"),
            ("sort a.jsonl --by text:f -o out", "a record of"),
            ("sort a.csv --by text -o out.jsonl", "a record of"),
            ("shuffle a.csv --partitions 2 --suffix .jsonl.zst -o parts", "a record of"),
            ("sort -m a.tsv a.tsv.zst -o out", "a record of"),
            ("sort -c a.tsv", "a record of"),
            (&format!("sort binary --record-size {size} -o out"), "--record-size"),
            ("stream -input a.tsv -output parts -mapper cat -reducer cat", "a line of"),
        ],
    );
}

#[test]
fn a_large_record_that_is_ranked_by_a_list() {
    let (dir, digits) = (Dir::with_corpus(0), "1,".repeat(MIB + 1));
    fs::write(dir.path("a.jsonl"), format!("{{\"text\":\"a\",\"k\":[{digits}1]}}\n")).unwrap();
    assert_hints_work(&dir, &[("dedup a.jsonl --keep max:k -o out", "a record of")]);
}

#[test]
fn large_keys() {
    let (dir, len) = (Dir::with_corpus(0), Sizes::new().over(600 << 10));
    fs::write(dir.path("a"), format!("{}\nowl\n", "w".repeat(len))).unwrap();
    assert_hints_work(&dir, &[("sort a -k1f -k1r -k1d -k1b -k1i -o out", "with these keys")]);
}

#[test]
fn a_decompressors_window() {
    let (dir, text) = (Dir::with_corpus(0), b"1\towl\n");
    let write = |name: &str, bytes: &[u8]| fs::write(dir.path(name), bytes).unwrap();
    write("a.tsv.zst", &zstd_with_window(Sizes::new().over(2) as u32 + 21, text));
    write("a.tsv.xz", &liblzma::encode_all(&text[..], 7).unwrap());
    write("wide.tsv.zst", &zstd_with_window(26, b"2\twren\n"));
    assert_hints_work(
        &dir,
        &[
            ("index a.tsv.zst -o idx", "window"),
            ("count a.tsv.xz -o out.gz", "window"),
            ("sort a.tsv.xz -o out", ""),
            ("sort -m a.tsv.xz a.tsv.zst -o out", ""),
            ("sort a.tsv.xz wide.tsv.zst -o out", ""),
            ("index a.tsv.xz wide.tsv.zst -o idx", "window"),
            ("stream -input a.tsv.zst -output parts -mapper cat", ""),
        ],
    );
}

#[test]
fn a_vocabulary() {
    let (dir, words) = (Dir::with_corpus(0), Sizes::new().over(200_000));
    fs::write(dir.path("a"), (0..words).map(|n| format!("w{n} x\n")).collect::<String>()).unwrap();
    assert_hints_work(&dir, &[("cooccur a --measure ppmi -o out.zst", "a vocabulary of")]);
}

#[test]
fn lists_of_runs_and_partitions() {
    let (dir, mut sizes) = (Dir::in_memory(2 * MIB), Sizes::new());
    let partitions = sizes.over(1000) + 22_000;
    assert_hints_work(
        &dir,
        &[
            ("sort in/corpus.tsv --buffer-limit 0.25K -o out", "the list of this input's runs"),
            (
                &format!("sort in/corpus.tsv --partitions {partitions} -o parts --checkpoint ck"),
                "partitions",
            ),
        ],
    );
}

#[test]
fn a_long_query() {
    let (dir, terms) = (Dir::with_corpus(0), Sizes::new().over(3_000));
    let words: String = (0..terms).map(|n| format!("w{n} ")).collect();
    fs::write(dir.path("a"), format!("{words}\n").repeat(3)).unwrap();
    fs::write(dir.path("topics"), format!("1\t{words}\n")).unwrap();
    dir.run("index a -o idx");
    assert_hints_work(&dir, &[("search idx --topics topics -o out", "query")]);
}

#[test]
fn in_the_library() {
    let (dir, mut sizes) = (Dir::with_corpus(1000), Sizes::new());
    let large = vec![7u8; sizes.over(4 * MIB + 2000)];
    let lines = |engine: &Engine| Lines::open(engine, [dir.path("in/corpus.tsv")]);
    let jobs: [(&str, UnderCap); 5] = [
        ("a key and value", &|cap| {
            let engine = Engine::new(cap)?;
            let shuffle =
                Job::new(&engine).map_fn(&lines(&engine)?, |_, out| out.emit(&0u8, &large[..]))?;
            shuffle.reduce_fn(|_, _, _| Ok(()), &mut std::io::sink())
        }),
        ("this job", &|cap| {
            let engine = Engine::new(cap)?;
            let job = Job::new(&engine).mapper_memory(4 * large.len());
            job.map_fn(&lines(&engine)?, |_, _| Ok(())).map(drop)
        }),
        ("merg", &|cap| {
            let engine = Engine::new(cap)?;
            let job = Job::new(&engine);
            let shuffle = job.map_fn(&lines(&engine)?, |line, out| out.emit(line.data, &()))?;
            shuffle
                .reducer_memory(4 * large.len())
                .reduce_fn(|_, _, _| Ok(()), &mut std::io::sink())
        }),
        ("a table", &|cap| {
            Engine::new(cap)?.budget().reserve("a table", 4 * large.len()).map(drop)
        }),
        ("a record", &|cap| Sorter::builder().memory(cap).build()?.push(&0u8, &large[..])),
    ];
    for (words, job) in jobs {
        let refusal = job(16 * MIB).unwrap_err();
        let message = refusal.to_string();
        assert!(refusal.kind() == ErrorKind::Memory && message.contains(words), "{message}");
        job(named_cap(&message)).expect(&message);
    }
}
