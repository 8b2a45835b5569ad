//! The commands that read an index, and the frozen indexes of each format version.

mod export;
mod flags;
mod frozen;
mod page;
mod queries;
mod values;

use std::fs;

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;

const TEXTBOOK: &str = "0\tit is what it is\n1\twhat is it\n2\tit is a banana\n";

/// A directory that holds the index `idx`.
struct Indexed(tempfile::TempDir);

impl Indexed {
    /// Indexes a corpus, which is JSON if it starts with a brace, and else TSV.
    fn new(corpus: &str, flags: &[&str]) -> Indexed {
        let indexed = Indexed(tempfile::tempdir().unwrap());
        let name = if corpus.starts_with('{') { "corpus.jsonl" } else { "corpus.tsv" };
        fs::write(indexed.0.path().join(name), corpus).unwrap();
        indexed.run(&[&["index", name, "-o", "idx"], flags].concat(), "").success();
        indexed
    }

    fn run(&self, arguments: &[&str], input: &str) -> Assert {
        cargo_bin_cmd!().args(arguments).current_dir(&self.0).write_stdin(input).assert()
    }

    /// The output of a command on the index, which must succeed.
    #[track_caller]
    fn ask(&self, command: &str, arguments: &[&str]) -> String {
        stdout(self.run(&[&[command, "idx"], arguments].concat(), "").success())
    }

    /// The ids of a search's hits, one after the other.
    #[track_caller]
    fn ids(&self, arguments: &[&str]) -> String {
        self.ask("search", arguments).lines().filter_map(|line| line.split('\t').next()).collect()
    }

    #[track_caller]
    fn assert_refuses(&self, arguments: &[&str], input: &str, cause: &str) {
        let done = self.run(arguments, input).code(2);
        let message = String::from_utf8_lossy(&done.get_output().stderr);
        assert!(message.contains(cause), "{message}");
    }
}

fn stdout(done: Assert) -> String {
    String::from_utf8(done.get_output().stdout.clone()).unwrap()
}
