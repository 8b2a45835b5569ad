//! `index --substrings` and the `grep` command.

mod changes;
mod logs;
mod output;
mod ripgrep;
#[path = "../terms/support.rs"]
#[expect(dead_code, reason = "it serves another test too")]
mod support;

use std::process::Output;

use assert_cmd::cargo::cargo_bin_cmd;
use support::Dir;

impl Dir {
    /// Runs `grep` on the index at `index`.
    fn grep(&self, index: &str, arguments: &[&str]) -> Output {
        let mut command = cargo_bin_cmd!();
        command.args(["grep", index]).args(arguments).current_dir(self.path("")).output().unwrap()
    }

    /// The standard output of a command that succeeds.
    #[track_caller]
    fn out(&self, arguments: &str) -> String {
        self.run(arguments).0
    }
}
