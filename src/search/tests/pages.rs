//! Sorting, collapsing, facets and totals against a naive model.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::{Corpus, WORDS, vary};
use super::naive::Expression;
use super::*;
use crate::Result;
use crate::index::model::Random;
use crate::search::{Batch, Collector, Count, Hit, Needs, PageOptions};

/// A keyword or a number, in a form that sorts as the index's values do.
type Value = (i64, String);

fn values(corpus: &Corpus, field: &str, doc: u64) -> BTreeSet<Value> {
    match field {
        "tag" => corpus.tags[doc as usize].iter().map(|tag| (0, tag.clone())).collect(),
        _ => corpus.years[doc as usize].iter().map(|&year| (year, year.to_string())).collect(),
    }
}

/// The page of all the `hits`, which are in the order of their scores and ids.
fn naive_page(corpus: &Corpus, mut hits: Vec<Hit>, options: &PageOptions) -> Vec<Hit> {
    for key in options.sort.iter().rev() {
        let (field, is_reversed) = key.strip_suffix(":r").map_or((&**key, false), |it| (it, true));
        let value = |hit: &Hit| {
            let mut values = values(corpus, field, hit.doc);
            if is_reversed { values.pop_last() } else { values.pop_first() }
        };
        let mut keyed = Vec::from_iter(hits.into_iter().map(|hit| (value(&hit), hit)));
        keyed.sort_by(|(a, _), (b, _)| {
            a.is_none().cmp(&b.is_none()).then(if is_reversed { b.cmp(a) } else { a.cmp(b) })
        });
        hits = keyed.into_iter().map(|(_, hit)| hit).collect();
    }
    if let Some(field) = &options.collapse {
        let mut seen = BTreeSet::new();
        hits.retain(|hit| {
            values(corpus, field, hit.doc).pop_first().is_none_or(|it| seen.insert(it))
        });
    }
    hits.into_iter().skip(options.offset).take(options.k).collect()
}

fn naive_facet(corpus: &Corpus, hits: &[Hit], field: &str, limit: usize) -> Vec<(String, u64)> {
    let mut counts = BTreeMap::<Value, u64>::new();
    for value in hits.iter().flat_map(|hit| values(corpus, field, hit.doc)) {
        *counts.entry(value).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts.into_iter().map(|((_, text), count)| (text, count)));
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter().take(limit).collect()
}

fn assert_pages_equal_the_model(seed: u64, documents: usize, starts: &[usize], rounds: usize) {
    let mut random = Random(seed);
    let corpus = Corpus::random(&mut random, documents, starts.len() > 1);
    let (index, mut full_pages) = (corpus.index(starts), 0);
    for round in 0..rounds {
        let mut query = |depth| {
            let expression = vary(Expression::random(&mut random, WORDS, depth, 0), &mut random, 6);
            (Query::parse(&expression.to_string(), &index).unwrap(), expression.to_string())
        };
        let ((query, text), (filter, filter_text)) = (query(round % 3), query(0));
        let searcher = Searcher::new(&index);
        let searcher = if round % 4 == 0 { searcher.filter(filter) } else { searcher };
        let all = searcher.top(&query, usize::MAX).unwrap();
        for _ in 0..4 {
            let sort =
                (0..random.below(3)).map(|_| ["tag", "tag:r", "year", "year:r"][random.below(4)]);
            let mut options =
                PageOptions { sort: sort.map(String::from).collect(), ..Default::default() };
            options.collapse =
                [None, None, Some("tag"), Some("year")][random.below(4)].map(String::from);
            (options.k, options.offset) = ([1, 3, 10, 400][random.below(4)], random.skewed(30));
            let case = format!("{text} within {filter_text} in round {round}: {options:?}");
            let expected = naive_page(&corpus, all.clone(), &options);
            assert_eq!(searcher.page(&query, &options).unwrap().hits, expected, "{case}");
            full_pages += usize::from(expected.len() == options.k);

            // A facet keeps the pass from skipping anything.
            let limit = [0, 1, 10, 5000][random.below(4)];
            options.facets = vec!["tag".into(), format!("year:{limit}")];
            let page = searcher.page(&query, &options).unwrap();
            assert_eq!((page.hits, page.total), (expected, Some(all.len() as u64)), "{case}");
            for ((field, counts), limit) in page.facets.into_iter().zip([10, limit]) {
                let counts =
                    counts.into_iter().map(|it| (String::from_utf8(it.value).unwrap(), it.count));
                assert_eq!(
                    Vec::from_iter(counts),
                    naive_facet(&corpus, &all, &field, limit),
                    "{case}"
                );
            }
        }
    }
    assert!(full_pages > rounds, "{full_pages}");
}

#[test]
fn pages_of_one_segment_equal_the_model() {
    assert_pages_equal_the_model(3, 5000, &[0], 25);
}

#[test]
fn pages_of_segments_with_deletions_equal_the_model() {
    assert_pages_equal_the_model(4, 2500, &[0, 1300, 2400, 2490], 50);
}

/// Adds up a number field.
struct YearSum(i64);

impl Collector for YearSum {
    fn needs(&self) -> Needs {
        Needs::Documents
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        batch.values("year", |_, year| {
            self.0 += str::from_utf8(year).unwrap().parse::<i64>().unwrap()
        })
    }
}

#[test]
fn a_programs_own_collector_shares_a_pass_with_the_others() {
    let corpus = Corpus::random(&mut Random(5), 1500, true);
    let index = corpus.index(&[0, 1000]);
    let (searcher, query) = (Searcher::new(&index), Query::words("w0 w3", &index).unwrap());
    let (mut sum, mut count) = (YearSum(0), Count::default());
    let (mut top, mut facet) =
        (searcher.top_hits(5, &[], None).unwrap(), searcher.facet("year").unwrap());
    searcher.collect(&query, &mut [&mut sum, &mut count, &mut top, &mut facet]).unwrap();

    let all = searcher.top(&query, usize::MAX).unwrap();
    assert_eq!(sum.0, all.iter().filter_map(|hit| corpus.years[hit.doc as usize]).sum::<i64>());
    assert_eq!((count.matches as usize, &top.finish().unwrap()[..]), (all.len(), &all[..5]));
    let counts = searcher.facet_counts(&query, facet).unwrap().into_iter();
    let counts = counts.map(|it| (String::from_utf8(it.value).unwrap(), it.count));
    assert_eq!(Vec::from_iter(counts), naive_facet(&corpus, &all, "year", 10));
}
