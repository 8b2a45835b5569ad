//! Typos, unfinished words and suggestions against naive models.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::index::model::{Random, merged, open};
use crate::jobs::delete::Deleter;
use crate::mapreduce::Engine;
use crate::search::Plain;
use crate::{corpus, jobs};

const TYPOS: Plain = Plain { all: false, prefix: false, typos: true };
const TYPING: Plain = Plain { all: true, prefix: true, typos: false };

/// The fewest insertions, deletions, replacements and swaps of neighbours, by the textbook's table.
fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (Vec::from_iter(a.chars()), Vec::from_iter(b.chars()));
    let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
    for i in 0..=a.len() {
        for j in 0..=b.len() {
            table[i][j] = i.max(j);
            if i > 0 && j > 0 {
                let replaced = table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
                table[i][j] = replaced.min(table[i - 1][j] + 1).min(table[i][j - 1] + 1);
            }
            if i > 1 && j > 1 && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
                table[i][j] = table[i][j].min(table[i - 2][j - 2] + 1);
            }
        }
    }
    table[a.len()][b.len()]
}

fn word(random: &mut Random, longest: usize) -> String {
    (0..1 + random.below(longest))
        .map(|_| ['a', 'b', 'c', 'é', 'z', 'ж'][random.skewed(6)])
        .collect()
}

fn found(index: &Index, text: &str, options: Plain) -> Vec<u64> {
    let query = Query::plain(text, options, index).unwrap();
    Searcher::new(index).top(&query, usize::MAX).unwrap().iter().map(|hit| hit.doc).collect()
}

#[test]
fn a_tilde_stands_for_exactly_the_words_within_its_distance() {
    let mut random = Random(1);
    let words = Vec::from_iter((0..1500).map(|_| word(&mut random, 12)));
    let index = index_of(Analyzer::Words, &Vec::from_iter(words.iter().map(String::as_str)));
    for round in 0..120 {
        let (typed, edits) = (word(&mut random, 11), round % 3);
        let expected = (0..).zip(&words).filter(|(_, word)| distance(word, &typed) <= edits);
        let query = format!("{typed}~{edits}");
        assert_eq!(matches(&index, &query), Vec::from_iter(expected.map(|it| it.0)), "{query}");
    }
}

#[test]
fn nearer_words_rank_first_and_skipping_changes_nothing() {
    let mut random = Random(2);
    let text =
        |_| Vec::from_iter((0..1 + random.skewed(20)).map(|_| word(&mut random, 9))).join(" ");
    let texts = Vec::from_iter((0..1200).map(text));
    let index = index_of(Analyzer::Words, &Vec::from_iter(texts.iter().map(String::as_str)));
    let (searcher, mut mixed) = (Searcher::new(&index), 0);
    for (round, text) in texts[..40].iter().enumerate() {
        let typed = text.split(' ').max_by_key(|word| word.len()).unwrap();
        let edits = [0, 1, 2][(typed.chars().count() / 4).min(2)];
        let nearest =
            |text: &String| text.split(' ').map(|word| distance(word, typed)).min().unwrap();
        let nearest = Vec::from_iter(texts.iter().map(nearest));
        let ranked =
            Vec::from_iter(found(&index, typed, TYPOS).iter().map(|&doc| nearest[doc as usize]));
        let mut expected = Vec::from_iter(nearest.into_iter().filter(|&it| it <= edits));
        expected.sort_unstable();
        assert_eq!(ranked, expected, "{typed}");
        mixed += usize::from(ranked.first() != ranked.last());

        let options = Plain { all: round % 2 == 0, prefix: round % 3 > 0, typos: true };
        let text = format!("{typed} {}", word(&mut random, 5));
        let query = Query::plain(&text, options, &index).unwrap();
        let all = searcher.top(&query, usize::MAX).unwrap();
        assert_eq!(searcher.count(&query).unwrap() as usize, all.len(), "{text}");
        for k in [1, 10] {
            assert_eq!(searcher.top(&query, k).unwrap(), all[..k.min(all.len())], "{text}");
        }
    }
    assert!(mixed > 8, "{mixed}");
}

#[test]
fn an_unfinished_word_matches_its_completions_and_ranks_them_as_words() {
    let mut random = Random(3);
    let texts = Vec::from_iter((0..600).map(|_| [0; 3].map(|_| word(&mut random, 5)).join(" ")));
    let index = index_of(Analyzer::Words, &Vec::from_iter(texts.iter().map(String::as_str)));
    for _ in 0..60 {
        let (whole, start) = (word(&mut random, 2), word(&mut random, 3));
        let has = |text: &str| {
            text.split(' ').any(|it| it == whole)
                && text.split(' ').any(|it| it.starts_with(&start))
        };
        let expected = (0..).zip(&texts).filter(|(_, text)| has(text)).map(|it| it.0);
        let docs = BTreeSet::from_iter(found(&index, &format!("{whole} {start}"), TYPING));
        assert_eq!(docs, expected.collect(), "{whole} {start}");
    }
    let index = index_of(Analyzer::Words, &["barn x y z", "barn barn", "barrier x y", "bat"]);
    assert_eq!(
        [found(&index, "bar", TYPING), found(&index, "bar ", TYPING)],
        [vec![1, 2, 0], vec![]]
    );
    // No word starts with `bart`, so it may be a typo in the start of any of them.
    assert_eq!(found(&index, "bart", Plain { typos: true, ..TYPING }), [1, 3, 2, 0]);
    assert_eq!(found(&index, "brari", Plain { typos: true, ..TYPING }), [2]);
}

/// An index by the real job, with a segment for each of these lists of texts. An id is a text's number.
fn built(options: &jobs::index::Options, parts: &[&[String]], deleted: &[usize]) -> Index {
    let (engine, dir) = (Engine::new(24 << 20).unwrap(), tempfile::tempdir().unwrap());
    let (input, indexes, mut ids) = (dir.path().join("in.tsv"), dir.path().join("indexes"), 0..);
    std::fs::create_dir(&indexes).unwrap();
    for (number, texts) in parts.iter().enumerate() {
        let lines = texts.iter().zip(&mut ids).map(|(text, id)| format!("{id}\t{text}\n"));
        std::fs::write(&input, String::from_iter(lines)).unwrap();
        let (path, reading) =
            (indexes.join(number.to_string()), corpus::Options::default().no_header());
        let corpus = corpus::Corpus::open(&engine, [&input], &reading).unwrap();
        jobs::index::run(&engine, &corpus, options, &path).unwrap();
        let mut deleter = Deleter::open(&engine, &path).unwrap();
        deleted.iter().for_each(|id| _ = deleter.id(id.to_string()).unwrap());
        deleter.commit().unwrap();
    }
    Index::open(indexes).unwrap()
}

fn options(analyzer: Analyzer, fold_accents: bool) -> jobs::index::Options {
    jobs::index::Options { analyzer, fold_accents, ..Default::default() }
}

#[test]
fn every_keystroke_of_a_text_finds_its_document() {
    let english = include_str!("../../../docs/architecture.md");
    let german = "Die Häuser am Fluss wurden größtenteils im vergangenen Jahrhundert gebaut\n\
        Unsere Nachbarinnen verkauften Äpfel, Mäuse und ungewöhnlich schöne Bücherregale";
    let spanish = "Las canciones que cantábamos rápidamente se oían desde los árboles\n\
        Compró información sobre las organizaciones y averigüé quiénes construyéndolas huían";
    for (analyzer, prose) in
        [(Analyzer::English, english), (Analyzer::German, german), (Analyzer::Spanish, spanish)]
            .into_iter()
            .chain(
                Analyzer::ALL
                    .iter()
                    .map(|&analyzer| (analyzer, "Don't copy_int 3.14 下雨了 Türkiye'de")),
            )
    {
        let listed = include_str!("../../../fixtures/stems.tsv").lines();
        let listed =
            listed.filter_map(|line| line.strip_prefix(analyzer.name())?.split('\t').nth(1));
        let prose = prose.lines().filter(|line| line.starts_with(char::is_alphabetic)).take(12);
        let texts = Vec::from_iter(prose.chain(listed.take(2)).map(String::from));
        let index = built(&options(analyzer, texts.len() % 2 == 0), &[&texts], &[]);
        for (doc, text) in (0..).zip(&texts) {
            let words = index.schema().analysis.words(text);
            let first = words.iter().find(|word| !word.term.is_empty()).unwrap();
            for word in &words {
                let written = &text[word.span.clone()];
                for typed in written.char_indices().map(|(at, c)| &written[..at + c.len_utf8()]) {
                    let both = format!("{} {typed}", &text[first.span.clone()]);
                    assert!(found(&index, &both, TYPING).contains(&doc), "{analyzer}: {both}");
                    let is_found = word.term.is_empty()
                        || matches(&index, &format!("\\{typed}*")).contains(&doc);
                    assert!(is_found, "{analyzer}: {typed}*");
                }
            }
        }
    }
}

#[test]
fn typos_are_counted_in_the_written_word_and_find_its_other_forms() {
    let texts = ["settings", "set", "happiness", "sitting"].map(String::from);
    let index = built(&options(Analyzer::English, false), &[&texts], &[]);
    assert_eq!(
        [matches(&index, "setitngs~1"), matches(&index, "hapiness~1")],
        [vec![0, 1], vec![2]]
    );
    assert_eq!(matches(&index, "happo~1"), [0u64; 0]);
}

fn suggestions(index: &Index, start: &str, k: usize) -> Vec<(String, u64)> {
    let found = Searcher::new(index).suggest(start, k, None).unwrap().into_iter();
    found.map(|it| (String::from_utf8(it.word).unwrap(), it.documents)).collect()
}

#[test]
fn suggestions_are_the_commonest_written_words_and_never_deleted_ones() {
    let mut random = Random(4);
    let word = |random: &mut Random| {
        let long = ["", "", "", "internationalisation", "internationalisationinternational"];
        let ending = ["", "s", "ing", "ed", "é"][random.skewed(5)];
        format!("w{}{}alk{ending}", random.skewed(400), long[random.below(5)])
    };
    let text = |_| Vec::from_iter((0..1 + random.skewed(40)).map(|_| word(&mut random))).join(" ");
    let texts = Vec::from_iter((0..700).map(text));
    let counts = |deleted: &[usize]| {
        let mut counts = BTreeMap::<String, u64>::new();
        for (_, text) in texts.iter().enumerate().filter(|(doc, _)| !deleted.contains(doc)) {
            BTreeSet::from_iter(text.split(' '))
                .into_iter()
                .for_each(|it| *counts.entry(it.into()).or_default() += 1);
        }
        counts
    };
    let (all, deleted) =
        (counts(&[]), Vec::from_iter((0..700).filter(|doc| doc % 3 == 0 || *doc < 200)));
    for (analyzer, fold) in
        [(Analyzer::Words, false), (Analyzer::English, false), (Analyzer::French, true)]
    {
        let (options, parts) = (options(analyzer, fold), [&texts[..450], &texts[450..]]);
        let whole = built(&options, &parts, &[]);
        for (start, k) in [("w", 10), ("W1", 3), ("w12", 1000), ("w3alki", 5), ("x", 5)] {
            let starts = |(word, _): &(String, u64)| word.starts_with(&start.to_lowercase());
            let mut expected = Vec::from_iter(all.clone().into_iter().filter(starts));
            expected.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
            expected.truncate(k);
            assert_eq!(suggestions(&whole, start, k), expected, "{analyzer}: {start}");
        }
        let digest =
            |index: &Index| open(&merged(index, 5000).unwrap()).unwrap().segments()[0].digest();
        assert_eq!(digest(&whole), digest(&built(&options, &[&texts], &[])), "{analyzer}");

        let (thinned, live) = (built(&options, &parts, &deleted), counts(&deleted));
        let after_merge = open(&merged(&thinned, 5000).unwrap()).unwrap();
        for index in [&thinned, &after_merge] {
            index.verify().unwrap();
            let shown = BTreeMap::from_iter(suggestions(index, "", usize::MAX));
            assert!(shown.keys().all(|word| live.contains_key(word)), "{analyzer}");
            for (word, count) in &live {
                // Under a stemmer, only a rare word has all its documents listed.
                match shown.get(word) {
                    shown if !analyzer.stems() || all[word] <= 7 => {
                        assert_eq!(shown, Some(count), "{word}")
                    }
                    shown => {
                        assert!(shown.is_none_or(|it| (count..=&all[word]).contains(&it)), "{word}")
                    }
                }
            }
            for word in live.keys().step_by(40) {
                assert!(!matches(index, &format!("{word}~0")).is_empty(), "{word}");
            }
        }
    }
}

fn texts(runs: &[(&str, usize)]) -> Vec<String> {
    runs.iter().flat_map(|&(text, count)| vec![text.to_owned(); count]).collect()
}

/// An English index after these deletions, and the same after a merge.
fn thinned(texts: &[String], deleted: impl IntoIterator<Item = usize>) -> [Index; 2] {
    let index = built(&options(Analyzer::English, false), &[texts], &Vec::from_iter(deleted));
    [open(&merged(&index, 5000).unwrap()).unwrap(), index]
}

#[test]
fn a_words_stem_tells_what_is_left_of_it_when_its_samples_are_deleted() {
    let counted = |word: &str, count| (word.to_owned(), count);
    let [after_merge, _] = thinned(&texts(&[("zebrafishing", 8), ("zebrafish", 1)]), 0..8);
    assert_eq!(found(&after_merge, "zebrafishi", TYPING), [0u64; 0]);
    for index in thinned(&texts(&[("memory", 100)]), (0..6).chain([99])) {
        assert_eq!(suggestions(&index, "mem", 5), [counted("memory", 93)]);
    }
    for index in thinned(&texts(&[("settings", 100), ("set", 50)]), (0..100).filter(|&it| it != 40))
    {
        assert_eq!(suggestions(&index, "se", 5), [counted("set", 50), counted("settings", 1)]);
    }
    let mixed = Vec::from_iter((0..100).map(|doc| ["walks", "walked"][doc % 2].to_owned()));
    for index in thinned(&mixed, (0..12).chain(98..100)) {
        index.verify().unwrap();
        assert_eq!(suggestions(&index, "wa", 5), [counted("walked", 43), counted("walks", 43)]);
    }
}

#[test]
fn a_deleted_word_does_not_stop_the_search_for_typos() {
    for index in thinned(&texts(&[("memroy", 1), ("memorandum", 1)]), [0]) {
        assert_eq!(found(&index, "memro", Plain { typos: true, ..TYPING }).len(), 1);
    }
}

#[test]
fn a_word_that_may_stand_for_a_stop_word_is_not_required() {
    let english = texts(&[("The king said it's fine", 1), ("settings with owner", 1), ("wish", 1)]);
    let index = built(&options(Analyzer::English, false), &[&english], &[]);
    assert_eq!(found(&index, "king said it's", TYPING), [0]);
    let with_typos = Plain { all: true, ..TYPOS };
    assert_eq!(found(&index, "settings wiht owner", with_typos), [1]);
    assert_eq!(found(&index, "settings wish owner", with_typos), [0u64; 0]);

    let german = texts(&[("König über alles für dich", 1), ("Bauer", 1)]);
    let index = built(&options(Analyzer::German, true), &[&german], &[]);
    for text in ["konig fur ", "konig uber ", "konig ub"] {
        assert_eq!(found(&index, text, TYPING), [0], "{text}");
    }
}

#[test]
fn an_accent_alone_is_no_word() {
    let all = Vec::from_iter((0..50).map(|doc| format!("one a w{doc}")));
    let index = built(&options(Analyzer::Words, true), &[&all], &[]);
    for mark in ["\u{301}", "\u{64B}"] {
        assert_eq!(found(&index, mark, TYPING), [0u64; 0]);
        assert_eq!(found(&index, &format!("w17 {mark}"), TYPING), [17]);
        assert_eq!(matches(&index, &format!("{mark}~1")), [0u64; 0]);
    }
}
