//! Indexes with fields, and `add`, `delete` and `merge`.

mod commands;
mod fields;
mod files;
mod frozen;
mod grown;
mod model;
mod strict;
#[path = "../terms/support.rs"]
#[expect(dead_code, reason = "it serves another test too")]
mod support;
mod sync;

use std::fs;

use support::Dir;

impl Dir {
    /// The standard output of a command that succeeds.
    #[track_caller]
    fn out(&self, arguments: &str) -> String {
        self.run(arguments).0
    }

    /// One figure of the index `i`, which is verified.
    #[track_caller]
    fn info(&self, name: &str) -> u64 {
        assert_eq!(self.out("verify i"), "ok\n");
        let info: serde_json::Value = serde_json::from_str(&self.out("info i --json")).unwrap();
        info[name].as_u64().unwrap()
    }

    /// Checks that a command is refused with these words, and leaves the index `i` as it was.
    #[track_caller]
    fn assert_refused(&self, arguments: &str, words: &str) {
        let (before, message) = (fs::read(self.path("i")).ok(), self.refusal(arguments));
        assert!(message.contains(words), "{arguments}: {message}");
        assert!(before == fs::read(self.path("i")).ok(), "{arguments} changed the index");
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }
}
