//! Decoding blocks of postings, and finding the top ten, on passages with Zipf's word frequencies.

use std::fmt::Write;
use std::fs;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use extsort_mr::corpus::Corpus;
use extsort_mr::index::{Index, Postings};
use extsort_mr::jobs;
use extsort_mr::mapreduce::Engine;
use extsort_mr::search::{Query, Searcher};
use xxhash_rust::xxh3::xxh3_64;

fn passages() -> Index {
    let mut draws = (0u64..).map(|n| xxh3_64(&n.to_le_bytes()) as f64 / u64::MAX as f64);
    let mut text = String::new();
    for doc in 0..200_000 {
        write!(text, "{doc}\t").unwrap();
        let length = 10 + (draws.next().unwrap() * 90.0) as usize;
        for draw in draws.by_ref().take(length) {
            write!(text, "w{} ", 100_000f64.powf(draw) as u32).unwrap();
        }
        text.push('\n');
    }
    let (engine, dir) = (Engine::new(256 << 20).unwrap(), tempfile::tempdir().unwrap());
    let (corpus, index) = (dir.path().join("passages.tsv"), dir.path().join("passages.idx"));
    fs::write(&corpus, text).unwrap();
    let corpus = Corpus::open(&engine, [corpus], &Default::default()).unwrap();
    jobs::index::run(&engine, &corpus, &Default::default(), &index).unwrap();
    Index::open(index).unwrap()
}

fn decoding(criterion: &mut Criterion, index: &Index) {
    let term = index.term(0, "w5").unwrap().unwrap();
    let mut group = criterion.benchmark_group("postings");
    group.throughput(Throughput::Elements(term.df()));
    let mut walk = |name, read: fn(&mut Postings) -> u32| {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let (mut postings, mut all) = (term.postings().unwrap(), 0);
                while let Some(doc) = postings.next_doc().unwrap() {
                    all ^= doc ^ u64::from(read(&mut postings));
                }
                all
            })
        });
    };
    walk("docs", |_| 0);
    walk("freqs", |postings| postings.freq().unwrap());
    walk("positions", |postings| std::iter::from_fn(|| postings.next_position().unwrap()).sum());
}

fn top_ten(criterion: &mut Criterion, index: &Index) {
    let (searcher, mut group) = (Searcher::new(index), criterion.benchmark_group("top ten"));
    for text in ["w3", "w3 w40 w900", "+w3 +w40 +w900", "\"w3 w40\"", "\"w3 w40\"~3", "w12*"] {
        let query = Query::parse(text, index).unwrap();
        group.bench_function(text, |bencher| bencher.iter(|| searcher.top(&query, 10).unwrap()));
    }
}

fn search(criterion: &mut Criterion) {
    let index = passages();
    decoding(criterion, &index);
    top_ten(criterion, &index);
}

criterion_group!(benches, search);
criterion_main!(benches);
