//! The engine against a model that sorts in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::disk::{Disk, Op, PageCache};
use crate::io::Rules;
use crate::sort::Sorter;
use crate::{Budget, Result};

#[derive(Clone, Debug)]
struct Setup {
    threads: usize,
    buffer: usize,
    fan_in: usize,
    step: usize,
    compress: bool,
    stream: bool,
    partitions: usize,
}

fn setups() -> impl Strategy<Value = Setup> {
    (1..5usize, 100..3000usize, 2..6usize, 1..400usize, any::<(bool, bool)>(), 1..6usize).prop_map(
        |(threads, buffer, fan_in, step, (compress, stream), partitions)| Setup {
            threads,
            buffer,
            fan_in,
            step,
            compress,
            stream,
            partitions,
        },
    )
}

/// Lines that tie often and at every depth, with the bytes that encodings treat specially.
fn lines() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let line = (0..4usize, vec(prop::sample::select(&[0, 1, b'a', 255][..]), 0..9))
        .prop_map(|(run, tail)| [vec![b'a'; run * run * 3], tail].concat());
    vec(line, 0..600)
}

impl Setup {
    fn start(&self, dir: &Path, lines: &[Vec<u8>]) -> (Engine, Lines) {
        let config = Config::new(Budget::new(64 << 20))
            .threads(self.threads)
            .tmp(dir)
            .compress(self.compress);
        let engine = config.buffer_limit(self.buffer).fan_in_limit(self.fan_in).build().unwrap();
        let text: Vec<u8> =
            lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied().collect();
        let rules = Rules { step: self.step, ..Rules::default() };
        let mut file = std::fs::File::create(dir.join("input")).unwrap();
        if self.stream {
            flate2::write::GzEncoder::new(file, flate2::Compression::none())
                .write_all(&text)
                .unwrap();
        } else {
            file.write_all(&text).unwrap();
        }
        let input = Lines::open(&engine, [dir.join("input")]).unwrap();
        let input = input.with_rules(&engine, rules);
        (engine, input)
    }
}

fn offsets(lines: &[Vec<u8>]) -> impl Iterator<Item = (&[u8], u64)> {
    lines.iter().scan(0, |next, line| {
        Some((&line[..], std::mem::replace(next, *next + line.len() as u64 + 1)))
    })
}

/// Prints each group on a line, with its secondary keys and values.
fn list(key: Key<'_>, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
    write!(out, "{:?}", key.decode::<Vec<u8>>()?)?;
    while let Some((secondary, value)) = values.next_pair()? {
        write!(out, " {secondary:?}={}", crate::codec::decode::<u64>(value)?)?;
    }
    out.put(b"\n")
}

fn listed<'a>(records: impl Iterator<Item = (&'a [u8], &'a [u8], u64)>) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    records.for_each(|(group, secondary, value)| {
        groups.entry(group).or_default().push((secondary, value))
    });
    let line = |(group, mut values): (_, Vec<_>)| {
        values.sort_by_key(|(secondary, _)| *secondary);
        let values: String =
            values.iter().map(|(secondary, value)| format!(" {secondary:?}={value}")).collect();
        format!("{group:?}{values}\n")
    };
    groups.into_iter().map(line).collect()
}

fn reduced(shuffle: &Shuffle) -> String {
    let mut out = Vec::new();
    shuffle.reduce_fn(list, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn halves(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(line.len() * 2 / 3)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, max_shrink_iters: 200, ..Default::default() })]

    #[test]
    fn groups_come_in_order_with_their_values_in_input_order(setup in setups(), lines in lines()) {
        let dir = tempfile::tempdir().unwrap();
        let (engine, input) = setup.start(dir.path(), &lines);
        let job = Job::new(&engine).total_order(setup.partitions);
        let shuffle = job.map_fn(&input, |line, out| out.emit(line.data, &line.offset)).unwrap();
        assert_eq!(reduced(&shuffle), listed(offsets(&lines).map(|(line, at)| (line, &[][..], at))));
        assert_eq!(shuffle.records(), lines.len() as u64);
    }

    #[test]
    fn value_to_key_keeps_each_group_whole(setup in setups(), lines in lines(), hashed: bool) {
        let dir = tempfile::tempdir().unwrap();
        let (engine, input) = setup.start(dir.path(), &lines);
        let job = Job::new(&engine).group_by::<Vec<u8>>().total_order(setup.partitions);
        let job = if hashed { job.partition_by(HashPartitioner::new(setup.partitions)) } else { job };
        let shuffle = job.map_fn(&input, |line, out| out.emit(&halves(line.data), &line.offset)).unwrap();
        let expected = listed(offsets(&lines).map(|(line, at)| (halves(line).0, halves(line).1, at)));
        let found = reduced(&shuffle);
        let (mut found, mut expected): (Vec<_>, Vec<_>) = (found.lines().collect(), expected.lines().collect());
        if hashed {
            found.sort_unstable();
            expected.sort_unstable();
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn a_combiner_need_not_commute(setup in setups(), lines in lines()) {
        let dir = tempfile::tempdir().unwrap();
        let (engine, input) = setup.start(dir.path(), &lines);
        let job = Job::new(&engine).combine(|a: String, b| a + &b);
        let shuffle = job.map_fn(&input, |line, out| out.emit(line.data, &format!("{},", line.offset))).unwrap();
        let mut found = Vec::new();
        shuffle.reduce_fn(|_, values, out| {
            while let Some(value) = values.next()? {
                out.put(value)?;
            }
            Ok(())
        }, &mut found).unwrap();
        let mut model: Vec<_> = offsets(&lines).collect();
        model.sort();
        assert_eq!(String::from_utf8(found).unwrap(), model.iter().map(|(_, at)| format!("{at},")).collect::<String>());
    }

    #[test]
    fn prefix_sums_number_the_records(setup in setups(), lines in lines()) {
        struct Numberer(u64);
        impl Mapper for Numberer {
            fn setup(&mut self, _: &mut Emitter) -> Result<()> {
                self.0 = 0;
                Ok(())
            }
            fn map(&mut self, line: Record<'_>, out: &mut Emitter) -> Result<()> {
                self.0 += 1;
                out.emit(&line.offset, &(out.task(), self.0 - 1))
            }
        }
        let dir = tempfile::tempdir().unwrap();
        let (engine, input) = setup.start(dir.path(), &lines);
        let shuffle = Job::new(&engine).map(&input, |_| Ok(Numberer(0))).unwrap();
        let mut found = Vec::new();
        shuffle.reduce_fn(|_, values, out| {
            let (task, local): (u64, u64) = values.next_as()?.unwrap();
            Ok(write!(out, "{},", shuffle.records_before(task) + local)?)
        }, &mut found).unwrap();
        assert_eq!(String::from_utf8(found).unwrap(), (0..lines.len()).map(|n| format!("{n},")).collect::<String>());
    }

    #[test]
    fn the_sorter_is_a_stable_sort(setup in setups(), lines in lines(), by_length: bool, combined: bool, spills: bool) {
        let compare = move |a: &[u8], b: &[u8]| if by_length { a.len().cmp(&b.len()) } else { a.cmp(b) };
        let mut sorter = Sorter::builder().memory(1 << 20).compress(setup.compress);
        if spills {
            sorter = sorter.limits(setup.buffer, setup.fan_in);
        }
        if by_length {
            sorter = sorter.comparator(compare);
        }
        let mut model: Vec<_> = offsets(&lines).map(|(line, at)| (line.to_vec(), at.to_string().into_bytes())).collect();
        let pushed = model.clone();
        model.sort_by(|a, b| compare(&a.0, &b.0));
        if combined {
            sorter = sorter.combiner(|_, value, next| Ok(value.write_all(next)?));
            model.dedup_by(|next, first| compare(&next.0, &first.0).is_eq() && { first.1.append(&mut next.1); true });
        }
        let mut sorter = sorter.build().unwrap();
        pushed.iter().for_each(|(key, value)| sorter.push(key, value).unwrap());
        assert_eq!(sorter.finish().unwrap().into_iter().collect::<Result<Vec<_>>>().unwrap(), model);
    }
}

#[test]
fn only_data_that_would_flood_the_page_cache_is_dropped_from_it() {
    let dir = tempfile::tempdir().unwrap();
    let (input, output) = (dir.path().join("input"), dir.path().join("output"));
    let text = Vec::from_iter((0..80u8).map(|n| [vec![b'A' + n; 1 << 20], vec![b'\n']].concat()));
    std::fs::write(&input, text.concat()).unwrap();
    // The input, the runs and the output are 80 MiB each.
    for (room, expected) in [(200, [false; 3]), (100, [false, true, true]), (70, [true; 3])] {
        let evicted = Arc::new(Mutex::new(BTreeSet::new()));
        let seen = evicted.clone();
        let mut disk = Disk::watched(move |op, path| {
            seen.lock().unwrap().extend((op == Op::Evict).then(|| path.to_owned()));
            Ok(())
        });
        disk.cache = PageCache::with_room(room << 20);
        let mut config = Config::new(Budget::new(32 << 20)).tmp(dir.path());
        config.disk = disk;
        let engine = config.build().unwrap();
        let lines = Lines::open(&engine, [&input]).unwrap();
        let sorted = Job::new(&engine).map_fn(&lines, |line, out| out.emit(line.data, &()));
        let write = |key: Key<'_>, _: &mut Values<'_>, out: &mut Output<'_>| {
            out.put(&key).and_then(|()| out.put(b"\n"))
        };
        sorted.unwrap().reduce_fn(write, engine.create(&output).unwrap()).unwrap();
        assert!(std::fs::read(&output).unwrap() == text.concat());
        let mut evicted = evicted.lock().unwrap();
        let (input, output) = (evicted.remove(&input), evicted.remove(&output));
        assert_eq!([input, output, !evicted.is_empty()], expected, "{room} MiB");
    }
}
