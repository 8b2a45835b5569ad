//! Stages that compose: datasets, unions, cursors and recorded decisions.

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use extsort_mr::codec::{Decode, Desc};
use extsort_mr::mapreduce::{Config, Dataset, Emitter, Engine, Job, Lines, Position, Record, Role};
use extsort_mr::{Budget, Error, ErrorKind, Result};

use crate::{Bench, Rng, text};

fn all<K: Decode, V: Decode>(dataset: &Dataset<K, V>) -> Vec<(K, V)> {
    dataset.read().unwrap().map(Result::unwrap).collect()
}

fn numbers(seed: u64, len: usize, bound: u64) -> Vec<u64> {
    let mut rng = Rng(seed);
    (0..len).map(|_| rng.below(bound)).collect()
}

fn bench_of(numbers: &[u64]) -> Bench {
    Bench::new(text(&Vec::from_iter(numbers.iter().map(u64::to_string))))
}

fn number(line: Record<'_>) -> u64 {
    line.text().parse().unwrap()
}

#[test]
fn a_stage_without_a_reducer_keeps_input_order() {
    let numbers = numbers(1, 200_000, 1 << 40);
    let bench = bench_of(&numbers);
    for config in [bench.config(), bench.config().checkpoint(bench.path("work"))] {
        let (engine, lines) = bench.start(config);
        let job = Job::new(&engine).emits::<u64, String>();
        let kept =
            job.map_only_fn(&lines, |line, out| out.emit(&number(line), &*line.text())).unwrap();
        let odd = |(n, text): (u64, String), out: &mut Emitter<u64, String>| match n % 2 {
            1 => out.emit(&n, &text),
            _ => Ok(()),
        };
        let odd = job.map_only_fn(&kept, odd).unwrap();
        let model =
            Vec::from_iter(numbers.iter().filter(|n| *n % 2 == 1).map(|n| (*n, n.to_string())));
        assert_eq!((odd.len(), odd.is_sorted()), (model.len() as u64, false));
        assert!(all(&odd) == model);
        assert_eq!(odd.read().unwrap().get(&1).unwrap_err().kind(), ErrorKind::Invalid);
    }
}

#[test]
fn a_union_gives_the_first_inputs_values_first_unless_they_are_sorted() {
    let (left, right) = (numbers(2, 3000, 5000), numbers(3, 3000, 5000));
    let (bench, other) = (bench_of(&left), bench_of(&right));
    let (engine, lines) = bench.cramped();
    let more = Lines::open(&engine, [other.path("input")]).unwrap();
    let mut model = BTreeMap::<String, Vec<Desc<u64>>>::new();
    left.iter()
        .chain(&right)
        .for_each(|n| model.entry(format!("k{}", n % 300)).or_default().push(Desc(*n)));
    let plain = Job::new(&engine).emits::<String, Desc<u64>>();
    for job in [plain.clone(), plain.clone().sort_values()] {
        let map = |input| {
            job.map_fn(input, |line: Record<'_>, out| {
                out.emit(&format!("k{}", number(line) % 300), &Desc(number(line)))
            })
            .unwrap()
        };
        let groups: Dataset<String, Vec<Desc<u64>>> = (map(&lines).union(map(&more)).unwrap())
            .collect_fn(|key, values, out| {
                out.emit(&key.decode()?, &values.iter().collect::<Result<Vec<_>>>()?)
            })
            .unwrap();
        assert_eq!(all(&groups), Vec::from_iter(model.clone()));
        model.values_mut().for_each(|values| values.sort());
    }
    assert!(engine.stats().merge_passes > 2);
    let empty = |job: &Job<String, Desc<u64>>| job.map_fn(&lines, |_, _| Ok(())).unwrap();
    assert!(empty(&plain).union(empty(&plain.clone().sort_values())).is_err());
}

#[test]
fn a_cursor_finds_keys_in_any_order() {
    let mut numbers = numbers(4, 300_000, 400_000);
    let bench = bench_of(&numbers);
    let (engine, lines) = bench.start(bench.config());
    let job = Job::new(&engine).emits::<u64, u64>();
    let sorted: Dataset<u64, u64> = (job
        .map_fn(&lines, |line, out| out.emit(&number(line), &line.offset)))
    .and_then(|shuffle| {
        shuffle.collect_fn(|key, offsets, out| {
            offsets.iter().zip(0..).try_for_each(|(_, nth)| out.emit(&key.decode()?, &nth))
        })
    })
    .unwrap();
    assert!(sorted.is_sorted());
    numbers.sort_unstable();
    let (mut cursor, mut rng, mut key) = (sorted.read().unwrap(), Rng(5), 0u64);
    for _ in 0..3000 {
        key = match rng.below(40) {
            0 => rng.below(410_000),
            1 => key + rng.below(150_000),
            2 => key.saturating_sub(1),
            _ => key + rng.below(4),
        };
        let at = numbers.partition_point(|n| *n < key);
        assert_eq!(cursor.get(&key).unwrap(), (numbers.get(at) == Some(&key)).then_some(0));
        let more = rng.below(4) as usize;
        let following = Vec::from_iter(cursor.by_ref().take(more).map(|pair| pair.unwrap().0));
        assert_eq!(following, numbers[at..numbers.len().min(at + more)]);
    }
}

#[test]
fn positions_are_the_same_under_any_cap_and_a_sorted_dataset_needs_no_map() {
    let numbers = numbers(6, 100_000, 1 << 40);
    let bench = bench_of(&numbers);
    let positions = |config: Config| {
        let (engine, lines) = bench.start(config);
        let job = Job::new(&engine).emits::<Position, u64>();
        let kept =
            job.map_only_fn(&lines, |line, out| out.emit(&out.position(), &number(line))).unwrap();
        let again: Dataset<Position, u64> = (job.shuffle(kept).unwrap())
            .collect_fn(|key, values, out| out.emit(&key.decode()?, &values.next_as()?.unwrap()))
            .unwrap();
        assert_eq!(engine.stats().runs, 0);
        all(&again)
    };
    let found = positions(bench.config());
    assert!(found.iter().map(|pair| pair.1).eq(numbers.iter().copied()));
    let small = Config::new(Budget::new(9 << 20)).threads(1).tmp(bench.path("")).fan_in_limit(2);
    assert!(found == positions(small.buffer_limit(1).checkpoint(bench.path("work"))));
}

/// Halves every number so many times, and fails in the reducers of round `failing`.
fn halve(
    engine: &Engine,
    lines: &Lines,
    failing: u32,
    decided: &AtomicU32,
) -> Result<Vec<(u64, u64)>> {
    let job = Job::new(engine).emits::<u64, u64>();
    let mut counts = job.map_only_fn(lines, |line, out| out.emit(&number(line), &1))?;
    for round in 0..4 {
        let divisor: u64 = engine.decide("the divisor", || {
            decided.fetch_add(1, Relaxed);
            counts.read()?.next().transpose().map(|first| 2 + first.map_or(0, |pair| pair.0 % 2))
        })?;
        let halved = job.map_fn(&counts, |(n, count), out| out.emit(&(n / divisor), &count))?;
        counts = halved.collect_fn(|n, counts, out| {
            if round == failing {
                return Err(Error::job("on purpose"));
            }
            out.tally().count("groups", 1);
            out.emit(&n.decode()?, &counts.iter().sum::<Result<u64>>()?)
        })?;
    }
    counts.read()?.collect()
}

#[test]
fn a_resume_skips_the_rounds_whose_datasets_are_gone() {
    let bench = bench_of(&numbers(7, 2000, 100_000));
    let (engine, lines) = bench.cramped();
    let model = halve(&engine, &lines, 9, &AtomicU32::new(0)).unwrap();
    let decided = AtomicU32::new(0);
    for (failing, fan_in) in [(1, 2), (3, 4), (9, 3), (0, 2)] {
        let config = bench.config().buffer_limit(4 << 10).fan_in_limit(fan_in);
        let (resumed, lines) = bench.start(config.checkpoint(bench.path("work")));
        match halve(&resumed, &lines, failing, &decided) {
            Ok(counts) => {
                assert_eq!(counts, model);
                assert_eq!(resumed.stats().counters, engine.stats().counters);
            }
            Err(error) => assert!(matches!(failing, 1 | 3) && error.kind() == ErrorKind::Job),
        }
    }
    assert_eq!(decided.into_inner(), 4);
    let names = fs::read_dir(bench.path("work")).unwrap().map(|file| file.unwrap().file_name());
    let names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
    let with_runs = names
        .iter()
        .filter(|name| ["-map-", "-merge-", "-part-"].iter().any(|kind| name.contains(kind)));
    let first_kept =
        with_runs.map(|name| name.split('-').next().unwrap().parse::<u32>().unwrap()).min();
    assert_eq!(first_kept, Some(9), "only the last two rounds' results: {names:?}");
}

#[test]
fn rounds_run_on_a_cluster() {
    let bench = bench_of(&numbers(8, 2000, 100_000));
    let (engine, lines) = bench.cramped();
    let model = halve(&engine, &lines, 9, &AtomicU32::new(0)).unwrap();
    let take_part = |role| {
        let config = bench.config().buffer_limit(8 << 10).fan_in_limit(3);
        let (engine, lines) = bench.start(config.cluster(bench.path("work"), role));
        (halve(&engine, &lines, 9, &AtomicU32::new(0)), engine.tasks_due())
    };
    let mut done = Vec::new();
    let counts = loop {
        match take_part(Role::Planner { task_bytes: 8 << 10 }) {
            (Ok(counts), _) => break counts,
            (Err(error), due) => {
                assert_eq!(error.kind(), ErrorKind::Paused, "{error}");
                done.extend(due.clone());
                // The first task is run again and again, long after its files have gone.
                for task in due.into_iter().chain([done[0].clone()]) {
                    let error = take_part(Role::Worker(task)).0.unwrap_err();
                    assert_eq!(error.kind(), ErrorKind::Paused, "{error}");
                }
            }
        }
    };
    assert_eq!(counts, model);
    assert!(done.iter().any(|task| task.contains("merge")) && done.len() > 9, "{done:?}");
}

#[test]
fn a_combined_value_stops_growing() {
    let bench = Bench::new("some words on a line\n".repeat(30_000));
    let (engine, lines) = bench.start(bench.config());
    let job = Job::new(&engine).combine_bytes(|value, next| {
        value.extend_from_slice(next);
        Ok(())
    });
    let lengths: Dataset<(), usize> =
        (job.map_fn(&lines, |line, out| out.emit("", line.data)).unwrap())
            .collect_fn(|_, values, out| {
                while let Some(value) = values.next()? {
                    out.emit(&(), &value.len())?;
                }
                Ok(())
            })
            .unwrap();
    let lengths = Vec::from_iter(all(&lengths).into_iter().map(|pair| pair.1));
    assert_eq!(lengths.iter().sum::<usize>(), 20 * 30_000);
    assert!(lengths.len() < 20 && lengths.iter().all(|len| *len < 65 << 10), "{lengths:?}");
}

#[test]
fn a_typed_job_groups_by_its_keys_first_field_and_writes_to_a_path() {
    use std::io::Write;

    let bench = Bench::new("owl 3\nwren 1\nowl 2\n");
    let (engine, input) = bench.start(bench.config());
    let job = Job::new(&engine).emits::<(String, u8), u8>().group_by::<String>();
    let by_bird = job.map_fn(&input, |line, out| {
        let (bird, eggs) = line
            .text()
            .split_once(' ')
            .map(|(a, b)| (a.to_owned(), b.parse::<u8>().unwrap()))
            .unwrap();
        out.emit(&(bird, eggs), &eggs)
    });
    let path = bench.path("eggs");
    let listed = by_bird.unwrap().reduce_fn(
        |bird, eggs, out| {
            let eggs: Vec<u8> = eggs.iter().collect::<Result<_, _>>()?;
            Ok(writeln!(out, "{} {eggs:?}", bird.group::<String>()?)?)
        },
        &path,
    );
    listed.unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "owl [2, 3]\nwren [1]\n");
}
