//! Sampled split points make even partitions, and never split a group.

use std::collections::HashMap;

use extsort_mr::mapreduce::{Job, Target, TotalOrderPartitioner};

use crate::{Bench, Rng, identity, parts, sorted_text, text};

/// Sorts `lines` into parts, which it checks and returns.
fn partition(lines: &[String], partitions: usize, buffer: usize) -> Vec<String> {
    let bench = Bench::new(text(lines));
    let (engine, input) = bench.start(bench.config().buffer_limit(buffer));
    let shuffle = Job::new(&engine)
        .total_order(partitions)
        .map_fn(&input, |line, out| out.emit(line.data, &()));
    shuffle
        .unwrap()
        .reduce(|| identity, Target::parts(&engine, bench.path("out"), partitions, "").unwrap())
        .unwrap();
    let parts = parts(&bench.path("out"));
    assert_eq!(parts.len(), partitions);
    assert!(parts.concat() == sorted_text(lines));
    assert!(parts.iter().map(|part| part.len() as u64).eq(engine.stats().partition_bytes));
    let filled: Vec<_> = parts.iter().filter(|part| !part.is_empty()).collect();
    assert!(
        filled.is_sorted_by(|a, b| a.lines().last() < b.lines().next()),
        "a group is in two parts"
    );
    parts
}

fn assert_even(lines: &[String]) {
    for (partitions, buffer) in [(8, 64 << 10), (64, 64 << 10), (64, usize::MAX)] {
        let parts = partition(lines, partitions, buffer);
        let mean = parts.iter().map(String::len).sum::<usize>() / partitions;
        for part in &parts {
            let mut groups = HashMap::<_, usize>::new();
            part.lines().for_each(|line| *groups.entry(line).or_default() += line.len() + 1);
            let largest_group = groups.into_values().max().unwrap_or(0);
            assert!(part.len() <= mean * 11 / 10 + largest_group, "{} against {mean}", part.len());
        }
    }
}

#[test]
fn uniform_keys() {
    let mut rng = Rng(1);
    assert_even(&Vec::from_iter((0..150_000).map(|_| format!("{:x}", rng.below(u64::MAX)))));
}

#[test]
fn zipf_keys() {
    let mut rng = Rng(2);
    assert_even(&Vec::from_iter((0..200_000).map(|_| format!("key {}", rng.zipf()))));
}

#[test]
fn sorted_keys_with_a_long_prefix() {
    assert_even(&Vec::from_iter((0..6000).map(|n| format!("{}{n:05}", "prefix".repeat(200)))));
}

#[test]
fn one_heavy_key_few_records_and_none() {
    let mut rng = Rng(3);
    let mut key = |_| if rng.below(10) > 0 { "5".into() } else { rng.below(1 << 30).to_string() };
    for records in [50_000, 3, 0] {
        partition(&Vec::from_iter((0..records).map(&mut key)), 8, 32 << 10);
    }
}

#[test]
fn saved_split_points_cut_another_job_at_the_same_keys() {
    let mut rng = Rng(4);
    let bench = Bench::new(text(&Vec::from_iter((0..20_000).map(|_| rng.zipf().to_string()))));
    let (engine, input) = bench.start(bench.config());
    let sort = |job: Job, dir| {
        let shuffle = job.map_fn(&input, |line, out| out.emit(line.data, &())).unwrap();
        shuffle
            .reduce(|| identity, Target::parts(&engine, bench.path(dir), 5, "").unwrap())
            .unwrap();
        shuffle.split_points().unwrap()
    };
    let mut saved = Vec::new();
    sort(Job::new(&engine).total_order(5), "sampled").unwrap().save(&mut saved).unwrap();
    sort(
        Job::new(&engine).partition_by(TotalOrderPartitioner::load(&saved[..]).unwrap()),
        "loaded",
    );
    assert_eq!(parts(&bench.path("sampled")), parts(&bench.path("loaded")));
}

#[test]
fn long_lines_that_share_a_prefix_make_even_parts_under_a_small_cap() {
    let mut rng = Rng(9);
    let lines = Vec::from_iter(
        (0..315).map(|_| format!("{}{:9}", "x".repeat(100_000), rng.below(1 << 29))),
    );
    let bench = Bench::new(text(&lines));
    let config = extsort_mr::mapreduce::Config::new(extsort_mr::Budget::new(9 << 20));
    let (engine, input) = bench.start(config.tmp(bench.path("")).buffer_limit(300_000));
    let shuffle =
        Job::new(&engine).total_order(8).map_fn(&input, |line, out| out.emit(line.data, &()));
    shuffle
        .unwrap()
        .reduce(|| identity, Target::parts(&engine, bench.path("out"), 8, "").unwrap())
        .unwrap();
    let parts = parts(&bench.path("out"));
    assert!(parts.concat() == sorted_text(&lines));
    assert!(parts.iter().all(|part| (35..45).contains(&part.lines().count())));
}
