//! Every command stays under the least cap, on input several times as large.
//!
//! `CAP_INPUT_MIB` makes the input larger.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crate::support::Dir;

const CAP: u64 = 16 << 20;

fn corpus() -> Dir {
    Dir::with_corpus(std::env::var("CAP_INPUT_MIB").map_or(64, |mib| mib.parse().unwrap()) << 20)
}

/// Checks the kernel's own high-water mark, which the command reads as its last act.
#[track_caller]
fn assert_capped(dir: &Dir, command: &str) {
    let stats = dir.run(&format!("--mem 16M --threads 8 {command}"));
    let peak = stats["peak_rss_bytes"].as_u64().unwrap();
    println!("{:4.1} MiB: {command}", peak as f64 / f64::from(1 << 20));
    assert!((1 << 20..=CAP).contains(&peak), "{peak} bytes for {command}");
}

/// A mapped index is outside the cap, and the kernel keeps no mark for the rest, so it is sampled.
#[track_caller]
fn assert_capped_beside_index(dir: &Dir, command: &str) {
    let sampled_run = |_| {
        let mut process = dir.command(&format!("--mem 16M --threads 8 {command}"));
        let (mut child, mut peak) = (process.stdout(Stdio::null()).spawn().unwrap(), None);
        while child.try_wait().unwrap().is_none() {
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
            peak =
                peak.max(line.map(|it| it.trim_end_matches("kB").trim().parse::<u64>().unwrap()));
            sleep(Duration::from_micros(500));
        }
        assert!(child.wait().unwrap().success(), "{command}");
        // A smaller figure is the loader's, from before the program began.
        peak.filter(|kibibytes| *kibibytes >= 200)
    };
    let peak = (0..100).find_map(sampled_run).expect("a sample of the running command");
    println!("{:4.1} MiB anonymous: {command}", peak as f64 / 1024.0);
    assert!(peak << 10 <= CAP, "{peak} KiB for {command}");
}

#[test]
fn compressed_input_and_output() {
    let dir = corpus();
    for name in ["corpus.tsv.gz", "corpus.tsv.zst"] {
        assert_capped(&dir, &format!("sort --limit 100000 in/corpus.tsv -o {name}"));
        assert_capped(&dir, &format!("index {name} -o idx"));
        assert_capped(&dir, &format!("stream -input {name} -output {name}.parts -mapper cat"));
    }
}

#[test]
fn a_limit_on_the_address_space_is_named() {
    let (dir, mut outcomes) = (Dir::with_corpus(4 << 20), std::collections::BTreeSet::new());
    let program = env!("CARGO_BIN_EXE_extsort-mr");
    let run = |kibibytes: u64, arguments: &str| {
        let mut shell = std::process::Command::new("sh");
        let script = format!("ulimit -v {kibibytes}; exec \"$0\" {arguments}");
        shell.args(["-c", &script, program]).current_dir(dir.path("")).output().unwrap()
    };
    let mut limits = (4..1000).map(|mebibytes| mebibytes << 10);
    let least = limits.find(|&limit| run(limit, "--version").status.success()).unwrap();
    for limit in (least..least + (32 << 10)).step_by(700) {
        let done = run(limit, "sort --mem 16M --threads 2 in/corpus.tsv -o /dev/null");
        let message = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.success() || message.contains("ulimit -v"), "{limit}: {message}");
        outcomes.insert(done.status.code());
    }
    // Once the message is out, a process with no address space left may still die of a signal.
    assert!(outcomes.is_superset(&[Some(0), Some(2)].into()), "{outcomes:?}");
}

#[test]
fn sort() {
    let dir = corpus();
    assert_capped(&dir, "sort in/corpus.tsv -o sorted --checkpoint ck");
    assert_capped(&dir, "sort -k3,3r --compress in/corpus.tsv --partitions 8 -o parts");
    assert_capped(&dir, "sort -R in/corpus.tsv --partitions 3 -o random");
    assert_capped(&dir, "sort -m sorted sorted -o /dev/null");
    assert_capped(&dir, "sort -c sorted");
}

#[test]
fn whole_records() {
    let dir = corpus();
    assert_capped(&dir, "shuffle in/corpus.tsv -o shuffled.jsonl --checkpoint ck");
    assert_capped(&dir, "sort shuffled.jsonl --by text:r --by id --partitions 3 -o parts");
    assert_capped(
        &dir,
        "shuffle parts --limit 100000 --partitions 3 --suffix .jsonl.zst -o sample",
    );
}

#[test]
fn dedup() {
    let dir = corpus();
    assert_capped(&dir, "dedup in/corpus.tsv in/corpus.tsv --removed removed.tsv -o /dev/null");
    assert_capped(
        &dir,
        "dedup in/corpus.tsv in/corpus.tsv --near --bands 2 --keep longest -o /dev/null",
    );
    for repeats in ["--spans 64", "--lines"] {
        assert_capped(&dir, &format!("dedup in/corpus.tsv in/corpus.tsv {repeats} -o /dev/null"));
    }
}

#[test]
fn a_checkpoints_list_of_partitions_counts() {
    let job = "sort in/corpus.tsv --partitions 60000 -o parts --checkpoint ck --mem 16M";
    let message = Dir::with_corpus(1 << 20).refusal(job);
    assert!(message.contains("into 60000 partitions, needs --mem"), "{message}");
}

#[test]
fn count_and_cooccur() {
    let dir = corpus();
    assert_capped(&dir, "count --by count in/corpus.tsv -o /dev/null");
    assert_capped(&dir, "count in/corpus.tsv --partitions 3 --suffix .tsv.gz -o parts");
    assert_capped(&dir, "cooccur --window 1 in/corpus.tsv -o /dev/null");
    assert_capped(&dir, "cooccur --min-count 1000 in/corpus.tsv -o /dev/null --checkpoint ck");
}

#[test]
fn stream() {
    let job = "stream -input in/corpus.tsv -output out -mapper cat -combiner cat -reducer cat";
    assert_capped(&corpus(), &format!("{job} -numReduceTasks 3"));
}

#[test]
fn index_and_its_readers() {
    let dir = corpus();
    assert_capped(&dir, "index --store in/corpus.tsv -o idx");
    assert_capped(&dir, "index in/corpus.tsv --partitions 5 -o segments");
    let id = String::from_utf8(dir.read("in/corpus.tsv")[..8].to_vec()).unwrap();
    let topics: String = (0..20).map(|topic| format!("{topic}\t{}\n", "0".repeat(18))).collect();
    fs::write(dir.path("topics"), topics).unwrap();
    let get = format!("get idx {id}");
    let searches = ["search idx 0* -k 1000", "search idx --topics topics"];
    for command in ["info idx", "verify idx", "export idx", &get].into_iter().chain(searches) {
        assert_capped_beside_index(&dir, command);
    }
}

#[test]
fn substrings_and_grep() {
    let dir = corpus();
    assert_capped(&dir, "index --substrings --postings none --format lines in/corpus.tsv -o idx");
    for search in ["000 -C 2", "-v absent", "[0-9]{4}.$ -o", "0 --total"] {
        assert_capped(&dir, &format!("grep idx {search} --output /dev/null"));
    }
    dir.run("delete idx in/corpus.tsv#0");
    assert_capped(&dir, "merge idx");
}

#[test]
fn changes_to_an_index() {
    let dir = corpus();
    dir.run("index --store in/corpus.tsv -o idx");
    // The first replaces every document, and the third drops them all.
    for command in [
        "add idx in/corpus.tsv",
        "merge idx idx -o both",
        "add both in/corpus.tsv --sync",
        "merge idx both -o all",
        "delete all --where *:*",
    ] {
        assert_capped_beside_index(&dir, command);
    }
}
