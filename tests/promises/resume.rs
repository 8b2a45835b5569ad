//! The same command continues from a checkpoint.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use crate::support::{CRAMPED, Dir};

/// Kills `job` while it maps, while it merges, and at each of `later`, and resumes it each time.
fn survives_sigkill(dir: &Dir, job: &str, later: &[&str]) {
    let whole = dir.run(&format!("{job} -o right"));
    let input_bytes = whole["input_bytes"].as_u64().unwrap();
    for after in ["0-map-", "0-merge-"].iter().chain(later) {
        dir.kill(job, after);
        // A busy machine may let the job get further before the signal arrives.
        let mapped = dir.has("0-mapped");
        let stats = dir.run(&format!("{job} -o out --checkpoint ck --mem 24M --threads 3"));
        assert!(dir.read("out") == dir.read("right"), "{job}, killed after {after}");
        let resumed = stats["resumed_input_bytes"].as_u64().unwrap();
        let least = if mapped { input_bytes } else { 1 };
        assert!((least..=input_bytes).contains(&resumed), "{resumed} after {after}");
        for figure in ["records", "input_bytes", "counters", "warnings"] {
            assert_eq!(stats[figure], whole[figure], "{figure} after {after}");
        }
        assert_eq!([dir.names("ck"), dir.names("tmp")], [[""; 0]; 2]);
    }
}

#[test]
fn index() {
    survives_sigkill(&Dir::with_corpus(2 << 20), "index in/corpus.tsv --store", &["1-reduce-"]);
}

#[test]
fn sort() {
    survives_sigkill(&Dir::with_corpus(2 << 20), "sort -s -k2,2 in/corpus.tsv", &["1-written-"]);
}

#[test]
fn a_sorts_output_so_far_is_checked() {
    let dir = Dir::with_corpus(2 << 20);
    let joined = dir.path("ck/1-joined.extsort-mr");
    type Damage = fn(Vec<u8>) -> Option<Vec<u8>>;
    let damages: [Damage; 4] = [
        |bytes| Some([b"?", &bytes[1..]].concat()),
        |bytes| Some(bytes[..10].to_vec()),
        |bytes| Some([bytes, vec![0; 3 << 20]].concat()),
        |_| None,
    ];
    for damage in damages {
        dir.kill("sort in/corpus.tsv", "1-written-");
        match damage(fs::read(&joined).unwrap()) {
            Some(bytes) => fs::write(&joined, bytes).unwrap(),
            None => fs::remove_file(&joined).unwrap(),
        }
        let message = dir.refusal("sort in/corpus.tsv --checkpoint ck -o out");
        assert!(message.contains("is damaged") && message.contains("start again"), "{message}");
        assert!(!dir.path("out").exists());
    }
}

#[test]
fn a_sorts_output_keeps_its_mode_wherever_the_checkpoint_is() {
    let (dir, elsewhere) = (Dir::with_corpus(1 << 20), tempfile::tempdir_in("/dev/shm").unwrap());
    dir.run("sort in/corpus.tsv -o right");
    for checkpoint in [&dir.path("ck"), elsewhere.path()] {
        fs::write(dir.path("out"), "old").unwrap();
        fs::set_permissions(dir.path("out"), fs::Permissions::from_mode(0o640)).unwrap();
        dir.run(&format!("sort in/corpus.tsv -o out --checkpoint {}", checkpoint.display()));
        assert!(dir.read("out") == dir.read("right"));
        let out = dir.path("out").metadata().unwrap();
        assert_eq!((out.mode() & 0o777, out.nlink()), (0o640, 1));
    }
}

#[test]
fn count() {
    let job = "count --by count in/corpus.tsv";
    survives_sigkill(&Dir::with_corpus(2 << 20), job, &["2-map-", "3-written-"]);
}

#[test]
fn cooccur() {
    let job = "cooccur --window 2 --min-count 2 in/corpus.tsv";
    survives_sigkill(&Dir::with_corpus(2 << 20), job, &["4-map-", "5-written-"]);
}

#[test]
fn compressed_input() {
    let dir = Dir::with_corpus(2 << 20);
    let file = fs::File::create(dir.path("corpus.tsv.gz")).unwrap();
    let mut encoder = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
    encoder.write_all(&dir.read("in/corpus.tsv")).unwrap();
    encoder.finish().unwrap();
    survives_sigkill(&dir, "index corpus.tsv.gz", &[]);
    survives_sigkill(&dir, "sort corpus.tsv.gz", &[]);
}

#[test]
fn after_a_write_has_failed() {
    let dir = Dir::with_corpus(2 << 20);
    fs::write(dir.path("out"), "old").unwrap();
    let job = format!("sort in/corpus.tsv -o out --checkpoint ck {CRAMPED}");
    let limited = format!("ulimit -f 1200; exec \"$0\" {job}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &limited, env!("CARGO_BIN_EXE_extsort-mr")]).current_dir(dir.path(""));
    let failed = shell.output().unwrap();
    assert_eq!(failed.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&failed.stderr).contains("cannot write ck/"), "{failed:?}");
    assert_eq!(dir.read("out"), b"old");

    assert_ne!(dir.run(&job)["resumed_input_bytes"], 0);
    dir.run("sort in/corpus.tsv -o right");
    assert!(dir.read("out") == dir.read("right"));
}

#[test]
fn success_removes_only_what_is_ours() {
    let dir = Dir::with_corpus(1 << 20);
    dir.kill("sort in/corpus.tsv", "0-map-");
    let theirs = ["0-job", "2024-notes.extsort-mr", "notes.extsort-mr", "notes.txt"];
    theirs.iter().for_each(|name| fs::write(dir.path("ck").join(name), "mine").unwrap());
    dir.run("sort in/corpus.tsv --checkpoint ck -o ck/sorted");
    assert_eq!(dir.names("ck"), [&theirs[..], &["sorted"]].concat());
}

#[test]
fn a_checkpoint_inside_the_input_is_not_input() {
    let dir = Dir::with_corpus(1 << 20);
    dir.run("count in -o right");
    for checkpoint in ["in/ck", "in"] {
        let job = format!("count in --checkpoint {checkpoint}");
        let has_task = || dir.names(checkpoint).iter().any(|name| name.starts_with("0-map-"));
        dir.start(&job).wait_until(has_task);
        assert_ne!(dir.run(&format!("{job} -o out"))["resumed_input_bytes"], 0);
        assert!(dir.read("out") == dir.read("right"));
    }
}
