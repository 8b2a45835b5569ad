//! `delete --where` removes just what a strict model says, or refuses.

use extsort_mr::analysis::Analyzer;
use extsort_mr::corpus::Corpus;
use extsort_mr::index::Index;
use extsort_mr::jobs::delete::Deleter;
use extsort_mr::jobs::index;
use extsort_mr::mapreduce::Engine;
use extsort_mr::search::Query;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::*;

/// Ordinary parts of words, and then stop words of several languages.
const PARTS: [&str; 12] =
    ["owl", "358", "c", "wren", "hawk", "12", "it", "de", "und", "и", "في", "ve"];

/// Words, each of which is one or more parts joined by hyphens.
type Text = Vec<Vec<String>>;

enum Clause {
    Title(Text),
    Year(usize),
    And(Box<[Clause; 2]>),
    Or(Box<[Clause; 2]>),
    Without(Box<[Clause; 2]>),
}

struct Cases(TestRng, Analyzer);

impl Cases {
    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn text(&mut self, words: usize) -> Text {
        let part = |cases: &mut Cases| {
            let among = [4, 6, PARTS.len()][cases.below(3)];
            PARTS[cases.below(among)].to_owned()
        };
        (0..words).map(|_| (0..1 + self.below(4) / 3).map(|_| part(self)).collect()).collect()
    }

    fn clause(&mut self, depth: usize) -> Clause {
        let mut two = || Box::new([self.clause(depth - 1), self.clause(depth - 1)]);
        if depth > 0 {
            let two = two();
            return [Clause::And, Clause::Or, Clause::Without][self.below(3)](two);
        }
        match self.below(12) {
            0..=2 => Clause::Year(self.below(3)),
            3 => Clause::Title(vec![vec![["c++", "#12", "§"][self.below(3)].into()]]),
            choice => Clause::Title(self.text(1 + choice / 10)),
        }
    }

    /// What must be equal, one after the other, for two texts to be the same.
    fn units(&self, text: &Text) -> Vec<String> {
        match self.1 {
            Analyzer::Whitespace => text.iter().map(|word| word.join("-")).collect(),
            _ => text.concat(),
        }
    }

    fn matches(&self, clause: &Clause, doc: &(Text, usize)) -> bool {
        match clause {
            Clause::Title(text) => {
                let wanted = self.units(text);
                self.units(&doc.0).windows(wanted.len()).any(|units| units == wanted)
            }
            Clause::Year(year) => doc.1 == *year,
            Clause::And(two) => two.iter().all(|it| self.matches(it, doc)),
            Clause::Or(two) => two.iter().any(|it| self.matches(it, doc)),
            Clause::Without(two) => self.matches(&two[0], doc) && !self.matches(&two[1], doc),
        }
    }
}

fn written(text: &Text) -> String {
    Vec::from_iter(text.iter().map(|word| word.join("-"))).join(" ")
}

fn typed(clause: &Clause) -> String {
    let both =
        |two: &[Clause; 2], between| format!("({} {between} {})", typed(&two[0]), typed(&two[1]));
    match clause {
        Clause::Title(text) if text.len() == 1 => format!("title:{}", written(text)),
        Clause::Title(text) => format!("title:\"{}\"", written(text)),
        Clause::Year(year) => format!("year:{year}"),
        Clause::And(two) => both(two, "AND"),
        Clause::Or(two) => both(two, "OR"),
        Clause::Without(two) => both(two, "AND NOT"),
    }
}

#[test]
fn under_every_analyzer_a_deletion_equals_a_strict_model_or_is_refused() {
    let (engine, mut refused) = (Engine::new(64 << 20).unwrap(), 0);
    for (seed, &analyzer) in (0..).zip(Analyzer::ALL) {
        let mut cases = Cases(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]), analyzer);
        let docs = Vec::from_iter((0..60).map(|doc| (cases.text(1 + doc % 5), doc % 3)));
        let record = |(id, (title, year)): (usize, &(Text, usize))| {
            format!("{}\n", json!({"id": id, "title": written(title), "year": year}))
        };
        let dir = Dir::with("c.jsonl", String::from_iter(docs.iter().enumerate().map(record)));
        let mut options = index::Options::default();
        (options.analyzer, options.fields, options.numbers) =
            (analyzer, vec!["title".into()], vec!["year".into()]);
        let reading = options.reading(Default::default()).unwrap();
        let corpus = Corpus::open(&engine, [dir.path("c.jsonl")], &reading).unwrap();
        index::run(&engine, &corpus, &options, dir.path("whole")).unwrap();

        let mut deletions = 0;
        for round in 0..45 {
            let clause = cases.clause(round % 3);
            fs::copy(dir.path("whole"), dir.path("i")).unwrap();
            let mut deleter = Deleter::open(&engine, dir.path("i")).unwrap();
            let Ok(query) = Query::parse_strict(&typed(&clause), deleter.index()) else {
                refused += 1;
                continue;
            };
            deleter.matching(&query).unwrap();
            deletions += usize::from(deleter.commit().unwrap() > 0);
            let index = Index::open(dir.path("i")).unwrap();
            for (id, doc) in docs.iter().enumerate() {
                let is_gone = index.find(id.to_string()).unwrap().next().is_none();
                let case = format!("{analyzer}: {} on {doc:?}", typed(&clause));
                assert_eq!(is_gone, cases.matches(&clause, doc), "{case}");
            }
        }
        assert!(deletions > 12, "{analyzer}: {deletions}");
    }
    assert!(refused > 50, "{refused}");
}

#[test]
fn the_command_refuses_a_clause_that_would_not_count() {
    let dir = Dir::with("c.tsv", "a\tIT settings OWL-358\nb\tset OWL-12\nc\tbus 358 c\n");
    dir.out("index c.tsv --analyzer english -o i");
    for (query, why) in [
        ("IT-settings", "leaves out the word \"IT\""),
        ("+set\tbus", "would not count"),
        ("set\tbus", "AND or OR before it"),
        ("set\tOR\tNOT\tbus", "ambiguous"),
        ("\"358%\tc\"", "cannot tell this from \"358 c\""),
        ("c++", "cannot tell this from \"c\""),
        ("settings*", "other words with the same stem"),
    ] {
        dir.assert_refused(&format!("delete i --where {query}"), why);
    }
    assert_eq!(dir.out("delete i --where OWL-358"), "1\n");
}

#[test]
fn a_deletion_refuses_a_query_that_was_read_loosely() {
    let (engine, dir) = (Engine::new(64 << 20).unwrap(), Dir::with("c.tsv", "1\tOWL-12 fish\n"));
    let mut options = index::Options::default();
    options.analyzer = Analyzer::English;
    let corpus = Corpus::open(&engine, [dir.path("c.tsv")], &Default::default()).unwrap();
    index::run(&engine, &corpus, &options, dir.path("i")).unwrap();

    let mut deleter = Deleter::open(&engine, dir.path("i")).unwrap();
    let parsed = |text| Query::parse(text, deleter.index()).unwrap();
    let words = Query::words("fish", deleter.index()).unwrap();
    let exact = parsed("fish");
    let loose = ["OWL-358", "fish AND the", "fist~1"].map(parsed);
    for query in loose.into_iter().chain([exact.clone().and(words.clone()), words]) {
        assert!(deleter.matching(&query).is_err(), "{query:?}");
    }
    deleter.matching(&exact).unwrap();
    assert_eq!(deleter.commit().unwrap(), 1);
}
