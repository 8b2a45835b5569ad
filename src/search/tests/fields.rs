//! Fields, weights, filters, segments and deletions against a naive scan.

use std::ops::Bound;

use serde_json::json;

use super::naive::{Expression, Scan};
use super::*;
use crate::index::model::Random;
use crate::jobs::delete::Deleter;
use crate::mapreduce::Engine;
use crate::search::Details;
use crate::{corpus, jobs};

const FIELDS: [&str; 2] = ["title", "text"];
pub(super) const WORDS: usize = 60;

/// An index with a segment for each of these JSON texts, less the documents with these ids.
fn index_with_fields(parts: &[String], deleted: &[String]) -> Index {
    let (engine, dir) = (Engine::new(64 << 20).unwrap(), tempfile::tempdir().unwrap());
    let (input, indexes) = (dir.path().join("in.jsonl"), dir.path().join("indexes"));
    let options = jobs::index::Options {
        fields: FIELDS.map(String::from).into(),
        keywords: vec!["tag".into()],
        numbers: vec!["year".into()],
        store_records: true,
        ..Default::default()
    };
    std::fs::create_dir(&indexes).unwrap();
    for (number, part) in parts.iter().enumerate() {
        std::fs::write(&input, part).unwrap();
        let (path, reading) =
            (indexes.join(format!("{number}.idx")), options.reading(Default::default()));
        let records = corpus::Corpus::open(&engine, [&input], &reading.unwrap()).unwrap();
        jobs::index::run(&engine, &records, &options, &path).unwrap();
        let mut deleter = Deleter::open(&engine, &path).unwrap();
        deleted.iter().for_each(|id| _ = deleter.id(id).unwrap());
        deleter.commit().unwrap();
    }
    Index::open(indexes).unwrap()
}

pub(super) struct Corpus {
    fields: [Model; 2],
    pub tags: Vec<Vec<String>>,
    pub years: Vec<Option<i64>>,
    deleted: Vec<bool>,
}

impl Corpus {
    pub fn random(random: &mut Random, documents: usize, deletes: bool) -> Corpus {
        let tags = |random: &mut Random| (0..random.below(3)).map(|_| tag(random)).collect();
        Corpus {
            fields: [6, 40].map(|longest| Model::random(random, documents, WORDS, longest)),
            tags: (0..documents).map(|_| tags(random)).collect(),
            years: (0..documents)
                .map(|_| (random.below(9) > 0).then(|| random.below(3000) as i64 - 100))
                .collect(),
            deleted: (0..documents).map(|_| deletes && random.below(5) == 0).collect(),
        }
    }

    fn id(doc: usize) -> String {
        format!("{}-{doc}", doc * 7 % 10)
    }

    /// An index with a segment that starts at each of these documents.
    pub fn index(&self, starts: &[usize]) -> Index {
        let record = |doc: usize| {
            let [title, text] = self.fields.each_ref().map(|field| &field.texts[doc]);
            let (id, tag, year) = (Corpus::id(doc), &self.tags[doc], self.years[doc]);
            format!(
                "{}\n",
                json!({"id": id, "title": title, "text": text, "tag": tag, "year": year})
            )
        };
        let ends = starts[1..].iter().copied().chain([self.tags.len()]);
        let parts = starts.iter().zip(ends).map(|(&start, end)| (start..end).map(record).collect());
        let deleted = (0..self.tags.len()).filter(|&doc| self.deleted[doc]).map(Corpus::id);
        index_with_fields(&Vec::from_iter(parts), &Vec::from_iter(deleted))
    }

    fn score(&self, leaf: &Expression, doc: usize, scans: &[(Scan, f64); 2]) -> Option<f64> {
        let in_field = |leaf, (scan, weight): &(Scan, f64)| {
            Some(scan.score(leaf, &scan.documents[doc])? * weight)
        };
        match leaf {
            Expression::All => Some(0.0),
            Expression::Tag(tag) => self.tags[doc].contains(tag).then_some(0.0),
            Expression::Years(years) => {
                self.years[doc].filter(|year| years.contains(year)).map(|_| 0.0)
            }
            Expression::Boost(inner, boost) => {
                Some(inner.score(&|leaf| self.score(leaf, doc, scans))? * boost)
            }
            Expression::In(name, inner) => in_field(inner, &scans[usize::from(*name == FIELDS[1])]),
            _ => scans.iter().filter_map(|scan| in_field(leaf, scan)).reduce(|a, b| a + b),
        }
    }
}

fn tag(random: &mut Random) -> String {
    format!("t{}", random.skewed(300))
}

fn value(random: &mut Random) -> Expression {
    let start = random.below(3000) as i64 - 150;
    match random.below(7) {
        0 => Expression::All,
        1..=3 => Expression::Tag(tag(random)),
        _ => Expression::Years(start..start + [1, 30, 1500][random.below(3)]),
    }
}

/// Gives some of the clauses a field or a boost, and turns one leaf in `values` into a value.
pub(super) fn vary(expression: Expression, random: &mut Random, values: usize) -> Expression {
    let mut each = |clauses: Vec<_>| {
        clauses.into_iter().map(|(sign, clause)| (sign, vary(clause, random, values))).collect()
    };
    let varied = match expression {
        Expression::List(clauses) => Expression::List(each(clauses)),
        Expression::And(clauses) => Expression::And(each(clauses)),
        _ if random.below(values) == 0 => value(random),
        leaf if random.below(3) == 0 => Expression::In(FIELDS[random.below(2)], leaf.into()),
        leaf => leaf,
    };
    match random.below(6) {
        0 if !varied.is_negative() => {
            Expression::Boost(varied.into(), [0.0, 0.5, 3.0][random.below(3)])
        }
        _ => varied,
    }
}

fn assert_equals_scan(seed: u64, documents: usize, starts: &[usize], deletes: bool, rounds: usize) {
    let mut random = Random(seed);
    let corpus = Corpus::random(&mut random, documents, deletes);
    let (index, mut answered) = (corpus.index(starts), 0);
    assert_eq!(index.segments().len(), starts.len());
    let mut scans = corpus.fields.each_ref().map(|field| (Scan::new(field), 1.0));
    for round in 0..rounds {
        scans[0].1 = [1.0, 2.5, 0.0][random.below(3)];
        let mut searcher = Searcher::new(&index).weight(FIELDS[0], scans[0].1 as f32).unwrap();
        let expression = vary(Expression::random(&mut random, WORDS, round % 4, 0), &mut random, 8);
        let filter = vary(
            Expression::random(&mut random, WORDS, round % 5 / 3, 0),
            &mut random,
            1 + round % 2,
        );
        let filter = if round % 3 == 0 { Expression::All } else { filter };
        if round % 3 > 0 {
            searcher = searcher.filter(Query::parse(&filter.to_string(), &index).unwrap());
        }
        let query = Query::parse(&expression.to_string(), &index).unwrap();
        let case = format!("{expression} within {filter}, title={}", scans[0].1);

        let score = |doc: usize| {
            let leaf = |leaf: &Expression| corpus.score(leaf, doc, &scans);
            let passes =
                !corpus.deleted[doc] && !expression.is_negative() && filter.score(&leaf).is_some();
            passes.then(|| expression.score(&leaf))?
        };
        let expected = Vec::from_iter((0..documents).map(score));
        let mut docs = Vec::new();
        searcher
            .for_each_match(&query, |doc| {
                docs.push(doc as usize);
                Ok(())
            })
            .unwrap();
        assert!(
            docs.iter().copied().eq((0..documents).filter(|&doc| expected[doc].is_some())),
            "{case}"
        );
        let all = searcher.top(&query, usize::MAX).unwrap();
        assert_eq!(
            [all.len(), searcher.count(&query).unwrap() as usize],
            [docs.len(); 2],
            "{case}"
        );
        assert!(all.is_sorted_by(|a, b| (-a.score, &a.id) < (-b.score, &b.id)), "{case}");
        for hit in &all {
            let score = expected[hit.doc as usize].unwrap();
            assert!(
                (score - f64::from(hit.score)).abs() < 2e-5 * score.max(1.0),
                "{hit:?} for {case}"
            );
            assert_eq!(hit.id, Corpus::id(hit.doc as usize).as_bytes());
        }
        // The last of these find every filter in bitmaps.
        for k in [1, 10, 200, 2, 3, 4, 1, 10] {
            assert_eq!(
                searcher.top(&query, k).unwrap(),
                all[..k.min(all.len())],
                "top {k} of {case}"
            );
        }
        answered += usize::from(all.len() > 10);
    }
    assert!(answered > rounds / 4, "{answered}");
}

#[test]
fn one_segment_ranks_as_a_scan_does() {
    assert_equals_scan(1, 9000, &[0], false, 60);
}

#[test]
fn segments_with_deletions_rank_as_a_scan_does() {
    assert_equals_scan(2, 3000, &[0, 2300, 2900, 2985], true, 150);
}

fn birds() -> Index {
    let records = [
        json!({"id": "a", "title": "barn owl", "text": "hunts", "tag": ["two words", "x:y*"], "year": -5}),
        json!({"id": "b", "title": "barn", "text": "owl\nbarn owl", "tag": "2001-05-01", "year": 2.5}),
        json!({"id": "c", "text": "title owl", "tag": "OR", "year": 9_007_199_254_740_993u64}),
    ];
    index_with_fields(&[records.map(|record| format!("{record}\n")).concat()], &[])
}

#[test]
fn values_are_matched_exactly() {
    let index = birds();
    for (query, expected) in [
        ("title:(owl OR hunts)", &[0][..]),
        ("\"owl hunts\"", &[]),
        ("title\\:owl", &[2]),
        ("tag:\"two words\"", &[0]),
        ("tag:two", &[]),
        ("tag:x:y\\*", &[0]),
        ("tag:tw*", &[0]),
        ("tag:\"OR\" tag:(2001-05-01 OR zebra)", &[1, 2]),
        ("tag:[2001-01-01 TO 2002]", &[1]),
        ("tag:{\"OR\" TO *]", &[0]),
        ("year:(-5 OR +2.5)", &[0, 1]),
        ("year:(* NOT -5)", &[1, 2]),
        ("year:-5 year:25e-1", &[0, 1]),
        ("year:9007199254740992", &[]),
        ("year:>9007199254740992", &[2]),
        ("year:<=2.5 -year:<0", &[1]),
        ("year:[3 TO 1]", &[]),
        ("year:* -title:barn", &[2]),
        ("*:* -owl", &[]),
    ] {
        assert_eq!(matches(&index, query), expected, "{query}");
    }
    for (query, why) in [
        ("year:x", "not one"),
        ("year:19*", "no prefix"),
        ("year:[1 2]", "[a TO b]"),
        ("tag:", "expected"),
        ("tag:(-1 OR 0)", "this sign may be"),
    ] {
        assert!(Query::parse(query, &index).unwrap_err().to_string().contains(why), "{query}");
    }
}

#[test]
fn filters_are_made_of_values_without_parsing() {
    let index = birds();
    let count = |filters: Vec<Query>| {
        filters
            .into_iter()
            .fold(Searcher::new(&index), Searcher::filter)
            .count(&Query::all())
            .unwrap()
    };
    let tags = |tags: &[&str]| Query::values("tag", tags, &index).unwrap();
    let years = Query::range("year", Bound::Excluded("-5"), Bound::Unbounded, &index).unwrap();
    assert_eq!([&["x:y*", "OR"][..], &["x*"], &[]].map(|it| count(vec![tags(it)])), [2, 0, 0]);
    assert_eq!(count(vec![tags(&["x:y*", "OR"]), years.clone()]), 1);
    assert_eq!(count(vec![Query::parse("-tag:\"OR\"", &index).unwrap(), years.clone()]), 1);
    assert_eq!(count(vec![Query::parse("", &index).unwrap(), years]), 0);
    let error = Query::values("title", ["owl"], &index).unwrap_err().to_string();
    assert_eq!(error, "the index has no keyword, number or date field \"title\"; it has tag, year");
}

#[test]
fn hits_come_with_their_details_on_any_threads() {
    let index = birds();
    let queries =
        ["\"barn owl\"", "hunts", "zebra"].map(|text| Query::parse(text, &index).unwrap());
    let answers = Searcher::new(&index).search_many(&queries, 5, Details::ALL, 3).unwrap();
    assert_eq!(answers, Searcher::new(&index).search_many(&queries, 5, Details::ALL, 1).unwrap());
    assert_eq!(Vec::from_iter(answers.iter().map(Vec::len)), [2, 1, 0]);
    let full = answers[0].iter().find(|full| full.hit.id == b"b").unwrap();
    assert_eq!(full.snippet.as_ref().unwrap().text, "owl barn owl");
    assert!(full.record.as_ref().unwrap().contains("\"year\":2.5"));
    let [found] = &full.matches.as_ref().unwrap()[..] else { panic!("{full:?}") };
    assert_eq!(
        (found.field.as_deref(), found.line, found.offset, found.length),
        (Some("text"), 2, 4, 8)
    );
}
