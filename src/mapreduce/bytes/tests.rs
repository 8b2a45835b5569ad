//! Each way to the output, against the bytes that the mapper would write by itself.

use std::fs;
use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::ByteMapper;
use crate::io::Rules;
use crate::mapreduce::{Config, Engine, Job, Lines, Position, Record, Tally, Target};
use crate::{Budget, Error, Result};

/// Writes a line as many times as the number in it says.
struct Repeat;

impl ByteMapper for Repeat {
    fn map(&mut self, line: Record<'_>, _: Position, out: &mut impl Write) -> Result<()> {
        let times = line.text().parse().map_err(|_| Error::job("no number"))?;
        Ok(out.write_all(&repeated(times))?)
    }

    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {
        tally.count("lines", records.into());
    }
}

fn repeated(times: usize) -> Vec<u8> {
    format!("{times},").repeat(times).into()
}

fn run(engine: &Engine, input: &Lines, out: Target<'_>) -> Result<()> {
    Job::new(engine).map_bytes(input, out.demand(), || Ok(Repeat))?.write(out)
}

/// Files, each with whether it is a stream. Now and then a line's bytes outgrow all the pages.
fn files() -> impl Strategy<Value = Vec<(bool, Vec<usize>)>> {
    let times = prop_oneof![400 => 0..30usize, 20 => 1000..9000usize, 1 => Just(1_500_000)];
    vec((any::<bool>(), vec(times, 0..120)), 1..5)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, max_shrink_iters: 200, ..Default::default() })]

    #[test]
    fn the_bytes_come_in_input_order(
        files in files(), threads in 1..5usize, step in 8..200usize, checkpointed: bool, parts in 0..3usize,
    ) {
        let dir = tempfile::tempdir().unwrap();
        let config = Config::new(Budget::new(24 << 20)).threads(threads).tmp(dir.path());
        let config = if checkpointed { config.checkpoint(dir.path().join("checkpoint")) } else { config };
        let engine = config.build().unwrap();
        let paths = files.iter().enumerate().map(|(number, (is_stream, lines))| {
            let (path, text) = (dir.path().join(number.to_string()), lines.iter().map(|it| format!("{it}\n")));
            let mut file: Box<dyn Write> = Box::new(fs::File::create(&path).unwrap());
            if *is_stream {
                file = Box::new(flate2::write::GzEncoder::new(file, flate2::Compression::none()));
            }
            file.write_all(String::from_iter(text).as_bytes()).unwrap();
            path
        });
        let input = Lines::open(&engine, paths).unwrap().with_rules(&engine, Rules { step, ..Rules::default() });

        let mut found = Vec::new();
        if parts < 2 {
            run(&engine, &input, (&mut found).into()).unwrap();
        } else {
            run(&engine, &input, Target::parts(&engine, dir.path().join("out"), 3, "").unwrap()).unwrap();
            found = (0..3).flat_map(|n| fs::read(dir.path().join(format!("out/part-0000{n}"))).unwrap()).collect();
        }
        let lines = Vec::from_iter(files.iter().flat_map(|(_, lines)| lines));
        assert!(found == Vec::from_iter(lines.iter().map(|times| repeated(**times))).concat());
        let stats = engine.stats();
        assert_eq!(stats.records, lines.len() as u64);
        assert_eq!(stats.counters.get("lines").copied().unwrap_or(0), stats.records);
        assert_eq!(stats.partition_bytes.iter().sum::<u64>(), found.len() as u64);
    }
}

#[test]
fn a_failure_ends_the_workers_that_wait_for_their_turn() {
    let (dir, lines) = (tempfile::tempdir().unwrap(), "1\n".repeat(8 << 20));
    fs::write(dir.path().join("input"), format!("owl\n{lines}")).unwrap();
    let engine = Config::new(Budget::new(24 << 20)).threads(2).build().unwrap();
    let input = Lines::open(&engine, [dir.path().join("input")]).unwrap();
    let error = run(&engine, &input, (&mut Vec::new()).into()).unwrap_err();
    assert!(error.to_string().contains("no number"), "{error}");
}
