//! A job that fails, stops, and leaves nothing behind.

use std::error::Error as _;
use std::{fmt, fs};

use extsort_mr::mapreduce::{Emitter, Job, Key, Output, Record, Target, Values};
use extsort_mr::{Error, ErrorKind, Result};

use crate::{Bench, identity, text};

fn numbers() -> Bench {
    Bench::new(text(&Vec::from_iter((0..300_000).map(|n| n.to_string()))))
}

fn fail(panics: bool) -> Result<()> {
    assert!(!panics, "on purpose");
    Err(Error::job(fmt::Error))
}

fn assert_failed(error: &Error, panics: bool) {
    assert_eq!(error.kind(), ErrorKind::Job);
    match panics {
        true => assert_eq!(error.to_string(), "a worker panicked: on purpose"),
        false => assert!(error.source().unwrap().is::<fmt::Error>()),
    }
}

#[test]
fn a_mapper_or_a_reducer_that_fails_or_panics() {
    let bench = numbers();
    for panics in [false, true] {
        let (engine, input) = bench.start(bench.config().buffer_limit(1 << 20));
        let map = |line: Record<'_>, out: &mut Emitter| out.emit(line.data, &());
        let failed = Job::new(&engine).map_fn(&input, |line, out| {
            if line.data == b"200000" { fail(panics) } else { map(line, out) }
        });
        assert_failed(&failed.err().unwrap(), panics);

        let reduce = |key: Key<'_>, values: &mut Values<'_>, out: &mut Output<'_>| {
            if &*key == b"11" { fail(panics) } else { identity(key, values, out) }
        };
        let shuffle = Job::new(&engine).total_order(4).map_fn(&input, map).unwrap();
        let parts = Target::parts(&engine, bench.path("out"), 4, "").unwrap();
        assert_failed(&shuffle.reduce(|| reduce, parts).unwrap_err(), panics);
        drop(shuffle);
        assert_eq!(fs::read_dir(bench.path("")).unwrap().count(), 1);
        assert_eq!(engine.budget().available(), engine.budget().cap());
    }
}

#[test]
fn a_cancelled_job_stops_early() {
    let bench = numbers();
    let (engine, input) = bench.start(bench.config());
    let result = Job::new(&engine).map_fn(&input, |_, _| {
        engine.cancel();
        Ok(())
    });
    assert_eq!(result.err().unwrap().kind(), ErrorKind::Cancelled);
    assert!(engine.progress().done < engine.progress().total.unwrap() / 2);
}

#[test]
fn sorted_records_that_are_not_are_refused() {
    let bench = Bench::new("line");
    let (engine, input) = bench.start(bench.config());
    let result = Job::new(&engine).map_fn(&input, |_, out| {
        out.sorted(|run| ["ab", "a"].iter().try_for_each(|key| run.push(key, &())))
    });
    assert_eq!(result.err().unwrap().to_string(), "a mapper's sorted records are out of order");
}

#[test]
fn the_first_warning_is_the_first_in_the_input() {
    let bench = numbers();
    let (engine, input) = bench.start(bench.config());
    Job::new(&engine)
        .map_fn(&input, |line, out| {
            if line.data.ends_with(b"0000") {
                out.tally().warn("round numbers; never mind", 1, || line.text().into_owned());
            }
            Ok(())
        })
        .unwrap();
    assert_eq!(
        engine.stats().warnings[0].to_string(),
        "round numbers: 29, the first at 10000; never mind"
    );
}

#[test]
fn a_counter_for_each_record_is_refused() {
    let bench = Bench::new(text(&Vec::from_iter((0..3000).map(|n| n.to_string()))));
    for in_reducer in [false, true] {
        let (engine, input) = bench.cramped();
        let shuffle = Job::new(&engine).map_fn(&input, |line, out| {
            out.tally().count(&if in_reducer { "lines".into() } else { line.text() }, 1);
            out.emit(line.data, &())
        });
        let outcome = shuffle.and_then(|shuffle| {
            let count = |key: Key<'_>, _: &mut Values<'_>, out: &mut Output<'_>| {
                out.tally().count(&String::from_utf8_lossy(&key), 1);
                Ok(())
            };
            shuffle.reduce_fn(count, &mut Vec::new())
        });
        assert!(outcome.unwrap_err().to_string().contains("at most 1024 counters"));
    }
}
