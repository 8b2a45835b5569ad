//! Indexes written by format version 1. They are never rebuilt: users' indexes are not either.

use std::collections::BTreeMap;
use std::io::read_to_string;

use extsort_mr::analysis::Analyzer;
use extsort_mr::index::{Detail, Export, Index};
use extsort_mr::search::{Query, Searcher};

const CORPUS: &str = include_str!("../../fixtures/v1/corpus.tsv");

fn open(analyzer: Analyzer) -> Index {
    Index::open(format!("{}/fixtures/v1/{analyzer}.idx", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn documents() -> impl Iterator<Item = (&'static str, &'static str)> {
    CORPUS.lines().map(|line| line.split_once('\t').unwrap())
}

/// What `export` should print, straight from the corpus.
fn postings(analyzer: Analyzer, detail: Detail) -> String {
    let mut postings = BTreeMap::<_, Vec<_>>::new();
    for (doc, (id, text)) in documents().enumerate() {
        analyzer.analyze(text.as_bytes(), |token| {
            let term = String::from_utf8(token.term.to_vec()).unwrap();
            postings.entry((term, doc, id)).or_default().push(token.position.to_string());
        });
    }
    let line = |((term, _, id), positions): ((String, usize, &str), Vec<String>)| match detail {
        Detail::Docs => format!("{term}\t{id}\n"),
        Detail::Freqs => format!("{term}\t{id}\t{}\n", positions.len()),
        _ => format!("{term}\t{id}\t{}\t{}\n", positions.len(), positions.join(",")),
    };
    postings.into_iter().map(line).collect()
}

#[test]
fn each_verifies_searches_and_exports_whole() {
    for (analyzer, detail, expected) in [
        (Analyzer::Words, Detail::Positions, &["3 5.3310", "2 2.7912", "4 2.2585"][..]),
        (Analyzer::English, Detail::Positions, &["3 5.3179", "2 3.2494", "4 2.6589"]),
        (Analyzer::Cjk, Detail::Freqs, &["2 3.2493", "3 2.7850", "4 2.6584"]),
        (Analyzer::Whitespace, Detail::Docs, &["2 2.7890", "4 2.3450"]),
    ] {
        let index = open(analyzer);
        index.verify().unwrap();
        let (version, schema) = (index.info().format_version, index.schema());
        assert_eq!((version, schema.analysis.analyzer, schema.detail), (1, analyzer, detail));

        let mut exported = Vec::new();
        index.export(Export::Postings, &mut exported).unwrap();
        assert_eq!(String::from_utf8(exported).unwrap(), postings(analyzer, detail));

        let top = |text, k| {
            let hits = Searcher::new(&index).top(&Query::parse(text, &index).unwrap(), k).unwrap();
            Vec::from_iter(
                hits.iter().map(|hit| format!("{} {:.4}", hit.id.escape_ascii(), hit.score)),
            )
        };
        assert_eq!(top("fishing 下雨 banana", 10), expected);
        assert!(top("+row +n7", 1)[0].starts_with("147 "));
    }
}

#[test]
fn stored_text_is_found_by_id() {
    let index = open(Analyzer::Words);
    for (id, text) in documents() {
        let doc = index.find(id).unwrap().next().unwrap().unwrap();
        assert_eq!(read_to_string(index.text(doc).unwrap()).unwrap(), text);
    }
}
