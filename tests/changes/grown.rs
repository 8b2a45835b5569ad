//! `add --sync` of files of lines that grow, shrink and are rotated.

use std::fs;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use extsort_mr::Budget;
use extsort_mr::corpus::Corpus;
use extsort_mr::jobs::index;
use extsort_mr::mapreduce::{Config, Engine};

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

/// Lists `name` for an index, lets `change` happen, and then builds the index `i`.
fn build_after(
    dir: &Dir,
    engine: &Engine,
    name: &str,
    change: impl FnOnce(),
) -> Result<(), String> {
    let options = index::Options::default();
    let reading = options.reading(Default::default()).unwrap();
    let corpus = Corpus::open(engine, [dir.path(name)], &reading).unwrap();
    change();
    let built = index::run(engine, &corpus, &options, dir.path("i"));
    built.map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_log_is_read_as_far_as_it_was_listed_and_the_next_sync_takes_the_rest() {
    let old = "an owl\n".repeat(60_000) + "half a li";
    let (grown, rewritten) = (old.clone() + "ne\nmore\n", "a longer line\n".repeat(40_000));
    // What the build finds in the file, and what the sync does.
    for (read, synced, changes) in [
        (&grown, &grown, "2 added, 1 replaced"),
        (&rewritten, &rewritten, "10000 added, 1 replaced"),
        (&rewritten, &grown, "60002 added, 30001 replaced"),
    ] {
        let dir = Dir::with("a.log", &old);
        build_after(&dir, &dir.roomy(), "a.log", || dir.write("a.log", read)).unwrap();
        if synced != read {
            dir.write("a.log", synced);
        }
        let path = dir.path("a.log").display().to_string();
        assert_eq!(dir.out(&format!("add i {path} --sync")), format!("{changes}, 0 deleted\n"));
        assert_as_built(&dir, &path);
    }
}

#[test]
fn any_other_change_during_a_build_is_refused() {
    let dir = Dir::with("unused", "");
    let refuses = |engine: &Engine, name: &str, change: &dyn Fn()| {
        dir.write(name, "a\towl\n");
        let error = build_after(&dir, engine, name, change).unwrap_err();
        assert!(error.contains("has changed"), "{error}");
    };
    let (engine, longer) = (dir.roomy(), "a\towl\nb\tjay\n");
    refuses(&engine, "a.log", &|| dir.write("a.log", "a\n"));
    refuses(&engine, "a.log", &|| {
        dir.write("new", longer);
        fs::rename(dir.path("new"), dir.path("a.log")).unwrap();
    });
    refuses(&engine, "a.tsv", &|| dir.write("a.tsv", longer));
    let resumable = Config::new(Budget::new(64 << 20)).checkpoint(dir.path("checkpoint"));
    refuses(&resumable.build().unwrap(), "a.log", &|| dir.write("a.log", longer));
}

#[test]
fn a_log_is_followed_while_it_is_written() {
    let (dir, is_done) = (Dir::with("a.log", "started\n".repeat(20_000)), AtomicBool::new(false));
    let mut log = fs::OpenOptions::new().append(true).open(dir.path("a.log")).unwrap();
    let commands = ["index a.log -o i", "add i a.log --sync", "add i a.log", "add i a.log --sync"];
    let outcomes = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                log.write_all(b"re\nmo").unwrap();
                thread::sleep(Duration::from_millis(1));
            }
        });
        let outcomes = commands.map(|command| dir.pipe("", command));
        is_done.store(true, Relaxed);
        outcomes
    });
    outcomes.into_iter().for_each(|outcome| drop(outcome.success()));
    dir.run("add i a.log --sync");
    assert_as_built(&dir, "a.log");
}

#[test]
fn the_lines_of_an_emptied_log_count_as_deleted() {
    let dir = Dir::with("a.log", "one\ntwo\n").and("b.log", "kept\n");
    dir.run("index a.log b.log -o i");
    dir.write("a.log", "");
    assert!(dir.refusal("add i a.log --sync").contains("every document"));
    assert_eq!(dir.out("add i a.log b.log --sync"), "0 added, 0 replaced, 2 deleted\n");
}
