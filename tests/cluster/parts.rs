//! Parts, which tasks write where they will stay.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::scheduler::{
    command, corpus, files, records, refusal, run, schedule, stdout, until_commit,
};

const JOBS: [&str; 11] = [
    "sort -k3",
    "sort --by year:r --by site",
    "shuffle --seed 3",
    "dedup --key site --key year",
    "dedup --near --shingle 6 --bands 2",
    "dedup --spans 16",
    "dedup --lines --mark cuts",
    "count -n 2",
    "count --by count",
    "cooccur --window 1",
    "cooccur --window 1 --min-count 3 --measure ppmi",
];

fn joined(dir: &Path) -> String {
    assert!(dir.join("_SUCCESS").is_file());
    files(dir).iter().map(|part| fs::read_to_string(part).unwrap()).collect()
}

/// The parts that wait for the commit of `-o out`.
fn waiting(dir: &Path) -> Vec<PathBuf> {
    let [own] = &files(&dir.join(".out.extsort-mr.partial"))[..] else { panic!("not one job's") };
    files(own)
}

#[test]
fn each_jobs_parts_join_up_to_its_single_output() {
    for job in JOBS {
        let dir = records();
        let (dir, job) = (dir.path(), format!("{job} corpus.jsonl"));
        schedule(dir, &format!("--fan-in-limit 3 {job} --partitions 3 -o cluster"));
        run(dir, &format!("{job} --partitions 3 -o local"));
        let single = run(dir, &job);
        for out in ["cluster", "local"].map(|name| dir.join(name)) {
            assert!(joined(&out) == single, "{job}");
            let sizes: Vec<_> = files(&out).iter().map(|it| it.metadata().unwrap().len()).collect();
            assert!(sizes.len() == 3 && sizes[0] > 0 && sizes[1] > 0, "{job}: {sizes:?}");
        }
        assert_eq!(files(dir).len(), 4, "{job} has left something beside its output");
    }
}

#[test]
fn each_part_is_a_whole_file_of_its_format() {
    let dir = corpus();
    let dir = dir.path();
    let rows = fs::read_to_string(dir.join("corpus.tsv")).unwrap().replace('\t', ",");
    fs::write(dir.join("corpus.csv"), format!("id,text\n{rows}")).unwrap();
    schedule(dir, "shuffle corpus.csv --partitions 3 --suffix csv.zst -o out");
    let mut all = String::from("id,text\n");
    for part in files(&dir.join("out")) {
        assert!(part.to_str().unwrap().ends_with(".csv.zst"));
        let text = zstd::decode_all(&fs::read(part).unwrap()[..]).unwrap();
        all += str::from_utf8(&text).unwrap().strip_prefix("id,text\n").unwrap();
    }
    assert!(all == run(dir, "shuffle corpus.csv"));
}

/// The commit does not notice that the parts have been overwritten, and copies none of them. Where
/// the kernel counts what a process reads, it takes no more for a corpus of eight times the size.
#[test]
fn the_commit_reads_no_data() {
    for job in ["sort", "dedup --key id", "count -n 3", "index --store"] {
        let [small, large] = [1, 8].map(|copies| {
            let dir = records();
            let (dir, job) = (dir.path(), format!("{job} corpus.jsonl --partitions 3 -o out"));
            let text = fs::read_to_string(dir.join("corpus.jsonl")).unwrap();
            let copy = |n| text.replace("\"d", &format!("\"d{n}-")).replace('w', &format!("w{n}"));
            fs::write(dir.join("corpus.jsonl"), (0..copies).map(copy).collect::<String>()).unwrap();
            until_commit(dir, &job);

            let overwrite = |part: &PathBuf| {
                fs::write(part, vec![b'x'; part.metadata().unwrap().len() as usize]).unwrap();
                part.metadata().unwrap().ino()
            };
            let written: Vec<_> = waiting(dir).iter().map(overwrite).collect();
            let read = bytes_read(dir, &format!("task next --work work -- {job}"));
            let parts = files(&dir.join("out"));
            assert!(parts.iter().map(|it| it.metadata().unwrap().ino()).eq(written), "{job}");
            assert!(joined(&dir.join("out")).bytes().all(|byte| byte == b'x'), "{job}");
            read
        });
        // Only the tasks' entries grow, by some hundred bytes for each 200K of input.
        assert!(large < small + 64_000, "{job}: {small} and {large} bytes");
    }
}

/// Runs the command, which must print nothing. A shell's count includes its finished children's.
fn bytes_read(dir: &Path, arguments: &str) -> u64 {
    let script = format!("\"$0\" {arguments} || exit; cat /proc/$$/io || echo rchar: 0");
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(dir).args(["-c", &script, env!("CARGO_BIN_EXE_extsort-mr")]);
    let counts = stdout(shell.output().unwrap());
    counts.lines().next().unwrap().strip_prefix("rchar: ").unwrap().parse().unwrap()
}

#[test]
fn a_part_that_is_cut_stops_the_commit_and_one_that_is_gone_is_written_again() {
    let (dir, job) = (corpus(), "sort corpus.tsv --partitions 2 -o out");
    let (dir, commit) = (dir.path(), format!("task next --work work -- {job}"));
    until_commit(dir, job);
    let part = &waiting(dir)[1];
    fs::write(part, "cut").unwrap();
    assert!(refusal(dir, &commit).contains("part-00001 is damaged"));
    assert!(!dir.join("out").exists());
    fs::remove_file(part).unwrap();
    assert_eq!(schedule(dir, job), ["1-write-1"]);
    assert!(joined(&dir.join("out")) == run(dir, "sort corpus.tsv"));
}

#[test]
fn the_parts_of_an_abandoned_job_are_not_taken_for_the_next_ones() {
    let dir = corpus();
    let dir = dir.path();
    for is_local in [false, true] {
        until_commit(dir, "sort -r corpus.tsv --partitions 3 -o out");
        fs::remove_dir_all(dir.join("work")).unwrap();
        let job = "sort corpus.tsv --partitions 2 -o out";
        if is_local {
            drop(run(dir, job))
        } else {
            drop(schedule(dir, job))
        }
        assert!(joined(&dir.join("out")) == run(dir, "sort corpus.tsv"));
        assert!(!dir.join(".out.extsort-mr.partial").exists());
        fs::remove_dir_all(dir.join("out")).unwrap();
    }
}

#[test]
fn parts_that_wait_inside_the_input_are_neither_read_nor_mentioned() {
    let (dir, job) = (corpus(), "count . --partitions 2 -o out");
    let expected = run(dir.path(), "count corpus.tsv");
    until_commit(dir.path(), job);
    let commit = command(dir.path(), &format!("task next --work work -- {job}")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&commit.stderr), "");
    assert!(joined(&dir.path().join("out")) == expected);
}

#[test]
fn what_has_no_parts_is_refused() {
    let dir = corpus();
    for (job, expected) in [
        ("count --top 3 -o out", "--top cannot be used with --partitions"),
        ("count --suffix .csv -o out", "named like CSV"),
        ("count -o -", "needs a directory"),
        ("cooccur --to mtx --save-vocab words -o out", "has no parts"),
        ("index -o corpus.tsv/out", "corpus.tsv/"),
    ] {
        let message = refusal(dir.path(), &format!("{job} corpus.tsv --partitions 2"));
        assert!(message.contains(expected), "{message}");
        assert_eq!(files(dir.path()).len(), 1, "{job}");
    }
}
