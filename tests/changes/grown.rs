//! `add --sync` of files of lines that grow, shrink and are rotated.

use std::fs;

use crate::files::assert_as_built;
use crate::support::{Dir, Random};

#[test]
fn only_the_new_lines_of_a_log_are_indexed() {
    let mut log = String::from_iter((0..30_000).map(|line| format!("request {line} is done\n")));
    let dir = Dir::with("a.log", &log);
    dir.run("index a.log -o i --threads 3");
    let sync = |log: &str| {
        dir.write("a.log", log);
        dir.out("add i a.log --sync")
    };
    for (more, changes) in [
        ("", "0 added, 0 replaced"),
        ("one more\n", "1 added, 0 replaced"),
        ("\n\n", "0 added, 0 replaced"),
        ("another\nhalf a li", "2 added, 0 replaced"),
        ("", "0 added, 0 replaced"),
        ("ne", "1 added, 1 replaced"),
        ("\nthe last\n", "2 added, 1 replaced"),
    ] {
        log += more;
        assert_eq!(sync(&log), format!("{changes}, 0 deleted\n"), "{more:?}");
        assert_eq!(dir.out("add i a.log --sync"), "0 added, 0 replaced, 0 deleted\n", "{more:?}");
    }
    dir.run("merge i");
    log += "after a merge\n";
    assert_eq!(sync(&log), "1 added, 0 replaced, 0 deleted\n");
    assert_as_built(&dir, "a.log");

    // One byte in the middle changes, while the file grows.
    log = log.replace("request 15000", "request 1500x") + "and more\n";
    assert_eq!(sync(&log), "30006 added, 30005 replaced, 0 deleted\n");
    assert_as_built(&dir, "a.log");
}

#[test]
fn parts_that_were_merged_need_not_be_read_again() {
    let lines = String::from_iter((0..30_000).map(|n| format!("{{\"text\":\"event {n}\"}}\n")));
    let dir = Dir::with("a.jsonl", &lines);
    dir.run("index a.jsonl -o parts --partitions 3");
    dir.run("merge parts -o i");
    dir.write("a.jsonl", &(lines + "{\"text\":\"owl\"}\n"));
    assert_eq!(dir.out("add i a.jsonl --sync"), "1 added, 0 replaced, 0 deleted\n");
    assert_eq!(dir.out("export i --to lists --term owl"), "owl\ta.jsonl#30000\n");
}

#[test]
fn after_any_growth_truncation_and_rotation_a_sync_equals_a_build() {
    for (seed, flags) in (0..).zip(["--format lines", "--format json --on-error skip"]) {
        let (dir, mut random, mut log) = (Dir::with("other", ""), Random::new(seed), String::new());
        dir.write("logs/kept", "{\"text\":\"rook\"}\n");
        dir.run(&format!("index logs -o i {flags}"));
        for round in 0..30 {
            match random.below(10) {
                0 => log.truncate(random.below(log.len() + 1)),
                1 => log = log.replacen("owl", "jay", 1),
                2 => {
                    drop(fs::rename(dir.path("logs/a"), dir.path("logs/a.1")).map(|()| log.clear()))
                }
                3 => drop(dir.pipe("", &format!("delete i --where w{}", random.below(round + 1)))),
                4 => drop(dir.run("merge i")),
                _ => {}
            }
            // The last line is often cut short, and finished in the next round or never.
            for _ in 0..random.below(3) {
                log += &format!("{{\"text\":\"owl w{round}\"}}\n");
            }
            dir.write("logs/a", &log[..log.len().saturating_sub([0, 0, 1, 5][random.below(4)])]);
            dir.run("add i logs --sync");
            assert_as_built(&dir, &format!("logs {flags}"));
        }
    }
}
