//! Queries and topic files.

use std::sync::LazyLock;

use crate::analysis::Analyzer;
use crate::index::model::Model;
use crate::index::{Detail, Index};
use crate::search::{Plain, Query, Searcher, TopicField, Topics};

static INDEXES: LazyLock<Vec<Index>> = LazyLock::new(|| {
    let texts = ["a b c", "b b a the cats", "", "c a b a", "café 東京都 it's", "ab abc b"];
    let documents = || (0..200).map(|doc| (doc.to_string(), texts[doc * doc % 11 % 6].to_owned()));
    let index = |&analyzer| Model::new(analyzer, documents()).index(Detail::Positions);
    Analyzer::ALL.iter().map(index).collect()
});

/// The first byte chooses the analyzer. Skipping must change neither the matches nor the top.
pub fn queries(bytes: &[u8]) {
    let Some((&choice, text)) = bytes.split_first() else { return };
    let (index, text) =
        (&INDEXES[usize::from(choice) % INDEXES.len()], String::from_utf8_lossy(text));
    let searcher = Searcher::new(index);
    searcher.suggest(&text, 2, None).unwrap();
    let typing = Query::plain(&text, Plain { all: true, prefix: true, typos: true }, index);
    for query in [Query::parse(&text, index), Query::words(&text, index), typing].iter().flatten() {
        let all = searcher.top(query, usize::MAX).unwrap();
        assert_eq!(searcher.count(query).unwrap() as usize, all.len());
        let top = searcher.top(query, 2).unwrap();
        assert!(top.iter().map(|hit| hit.doc).eq(all.iter().take(2).map(|hit| hit.doc)));
        for hit in top {
            let snippet = searcher.snippet(query, hit.doc).unwrap();
            assert!(snippet.matches.into_iter().all(|found| snippet.text.get(found).is_some()));
        }
    }
}

/// A file gives topics that a run can name, or an error that names the file; never nothing.
pub fn topics(bytes: &[u8]) {
    for field in [TopicField::Title, TopicField::Description] {
        let topics: Vec<_> = Topics::new(bytes, "the-file", field).collect();
        assert!(!topics.is_empty());
        for topic in topics {
            match topic {
                Ok(topic) => assert_eq!(topic.id.split_whitespace().collect::<String>(), topic.id),
                Err(error) => assert!(error.to_string().contains("the-file"), "{error}"),
            }
        }
    }
}
