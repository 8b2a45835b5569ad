//! A checkpoint serves its own job, and no other.

use std::fs;
use std::io::{Read, Write};
use std::process::Stdio;
use std::time::SystemTime;

use crate::support::{Dir, Running};

/// Checks that `job` is refused with `words`, and leaves the checkpoint as it was.
#[track_caller]
fn assert_refused(dir: &Dir, job: &str, words: &str) {
    let before = dir.names("ck");
    let message = dir.refusal(&format!("{job} -o out --checkpoint ck"));
    assert!(message.contains(words), "{job}: {message}");
    assert_eq!(dir.names("ck"), before, "{job}");
    assert!(!dir.path("out").exists());
}

#[test]
fn each_option_that_affects_the_result_is_named() {
    let dir = Dir::with_corpus(1 << 20);
    let corpus =
        "--analyzer english;--format lines;--on-error skip;--encoding latin1;--text-field 1";
    for (job, changes) in [
        ("index", format!("{corpus};--postings docs;--store;--substrings")),
        ("count", format!("{corpus};-n 2;--min-count 2;--by count;--top 5")),
        ("cooccur", "--window 2;--one-sided;--weight harmonic;--to stripes".into()),
        // These are refused at once, though only the vocabulary's stage may have begun.
        ("cooccur --to mtx --save-vocab words", "--window 2;--measure ppmi;--min-count 3".into()),
        ("sort", "-k 2;-t ,;-r;-n;-s;-u;-z;--count;--limit 5;--header;--csv".into()),
    ] {
        dir.kill(&format!("{job} in/corpus.tsv"), "0-job");
        for change in changes.split(';') {
            let flag = change.split(' ').next().unwrap();
            assert_refused(&dir, &format!("{job} in/corpus.tsv {change}"), flag);
        }
    }
}

#[test]
fn another_command_is_refused() {
    let dir = Dir::with_corpus(1 << 20);
    // The first stage of cooccur is this very count.
    dir.kill("cooccur --min-count 1 in/corpus.tsv", "0-job");
    for (job, name) in [("count --by count", "count"), ("index", "index"), ("sort", "sort")] {
        let words = format!("the command was (cooccur) and is now ({name})");
        assert_refused(&dir, &format!("{job} in/corpus.tsv"), &words);
    }
}

#[test]
fn a_changed_input_is_named() {
    let dir = Dir::with_corpus(1 << 20);
    dir.kill("count in", "0-map-");
    fs::write(dir.path("in/more.tsv"), "d\tmore\n").unwrap();
    assert_refused(&dir, "count in", "this one has in/more.tsv");
    fs::remove_file(dir.path("in/more.tsv")).unwrap();
    let mut file = fs::File::options().append(true).open(dir.path("in/corpus.tsv")).unwrap();
    let changed = file.metadata().unwrap().modified().unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_refused(&dir, "count in", "in/corpus.tsv was (");
    file.write_all(b"d\tmore\n").unwrap();
    file.set_modified(changed).unwrap();
    assert_refused(&dir, "count in", "in/corpus.tsv was (");
}

#[test]
fn another_version_is_named() {
    let dir = Dir::with_corpus(1 << 20);
    dir.kill("sort in/corpus.tsv", "0-job");
    let (mut entry, version) = (dir.read("ck/0-job.extsort-mr"), env!("CARGO_PKG_VERSION"));
    let at = memchr::memmem::find(&entry, version.as_bytes()).unwrap();
    entry[at] = b'X';
    let end = entry.len() - 8;
    let checksum = crc32fast::hash(&[b"0-job", &entry[..end]].concat());
    entry[end + 4..].copy_from_slice(&checksum.to_le_bytes());
    fs::write(dir.path("ck/0-job.extsort-mr"), entry).unwrap();
    assert_refused(&dir, "sort in/corpus.tsv", &format!("extsort-mr was (X{}", &version[1..]));
}

#[test]
fn a_task_of_another_job_is_never_taken_for_ours() {
    let dir = Dir::with_corpus(1 << 20);
    dir.kill("sort -r in/corpus.tsv", "0-map-0.");
    let stray = dir.read("ck/0-map-0.extsort-mr");
    dir.kill("sort in/corpus.tsv", "0-map-0.");
    fs::write(dir.path("ck/0-map-0.extsort-mr"), stray).unwrap();
    assert_refused(&dir, "sort in/corpus.tsv", "ck/0-map-0.extsort-mr is damaged");
}

#[test]
fn a_damaged_or_missing_file_is_named() {
    let dir = Dir::with_corpus(1 << 20);
    dir.kill("sort in/corpus.tsv", "0-mapped");
    let (path, bytes) = (dir.path("ck/0-map-0.extsort-mr"), dir.read("ck/0-map-0.extsort-mr"));
    fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
    assert_refused(&dir, "sort in/corpus.tsv", "ck/0-map-0.extsort-mr is damaged");
    fs::remove_file(&path).unwrap();
    assert_refused(&dir, "sort in/corpus.tsv", "0-mapped.extsort-mr counts on are missing");
}

#[test]
fn two_processes_cannot_share_one() {
    let dir = Dir::with_corpus(1 << 20);
    let mut first = dir.start("sort in/corpus.tsv --checkpoint ck");
    first.wait_until(|| dir.has("0-job"));
    let message = dir.refusal("sort in/corpus.tsv --checkpoint ck");
    assert!(message.contains("another process is using the checkpoint in ck"), "{message}");
}

#[test]
fn a_pipe_is_refused_without_waiting_for_it() {
    let dir = Dir::with_corpus(0);
    rustix::fs::mkfifoat(rustix::fs::CWD, dir.path("fifo"), 0o600.into()).unwrap();
    for job in ["index", "sort", "sort --header", "count", "cooccur --min-count 2"] {
        for (input, name) in [("-", "standard input"), ("fifo", "fifo")] {
            let mut command = dir.command(&format!("{job} {input} -o out --checkpoint ck"));
            // Nothing is ever written to either, and neither is closed.
            command.stdin(Stdio::piped()).stderr(Stdio::piped());
            let (mut running, mut message) = (Running(command.spawn().unwrap()), String::new());
            running.0.stderr.take().unwrap().read_to_string(&mut message).unwrap();
            assert!(message.contains(&format!("{name} cannot be read twice")), "{job}: {message}");
            assert_eq!(running.0.wait().unwrap().code(), Some(2));
        }
    }
}

#[test]
fn an_input_that_is_replaced_by_one_of_the_same_size_and_time_is_refused() {
    let dir = Dir::with_corpus(1 << 20);
    dir.kill("count in", "0-map-");
    let (old, new) = (dir.path("in/corpus.tsv"), dir.path("new"));
    fs::write(&new, dir.read("in/corpus.tsv").to_ascii_uppercase()).unwrap();
    fs::File::open(&new)
        .unwrap()
        .set_modified(old.metadata().unwrap().modified().unwrap())
        .unwrap();
    fs::rename(new, old).unwrap();
    assert_refused(&dir, "count in", "in/corpus.tsv");
}
