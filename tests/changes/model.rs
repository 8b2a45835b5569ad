//! Random sequences of changes, against a list of the live documents and against a fresh build.

use std::collections::BTreeMap;
use std::io::read_to_string;

use extsort_mr::Budget;
use extsort_mr::corpus::Corpus;
use extsort_mr::index::{Detail, Export, Index};
use extsort_mr::jobs::add::Adder;
use extsort_mr::jobs::delete::Deleter;
use extsort_mr::jobs::{index, merge};
use extsort_mr::mapreduce::{Config, Engine};
use extsort_mr::search::{Query, Searcher};
use serde_json::json;

use crate::support::{Dir, Random};

#[derive(Clone)]
struct Document {
    id: String,
    /// The title and the text.
    texts: [String; 2],
    tags: Vec<String>,
    year: Option<i64>,
}

impl Document {
    fn random(random: &mut Random, ids: usize) -> Document {
        let texts = [4, 40].map(|longest| {
            let word = |random: &mut Random| (1 << random.below(9), random.below(8) == 0);
            let words = (0..random.below(longest)).map(|_| match word(random) {
                (rarity, true) => format!("alongerwordthan{} ", random.below(rarity)),
                (rarity, false) => format!("w{} ", random.below(rarity)),
            });
            words.collect()
        });
        let tags = (0..random.below(3)).map(|_| format!("t{}", random.below(12))).collect();
        let year = (random.below(8) > 0).then(|| random.below(600) as i64 - 300);
        Document { id: format!("d{}", random.below(ids)), texts, tags, year }
    }

    fn json(&self) -> String {
        let Document { id, texts: [title, text], tags, year } = self;
        json!({"id": id, "title": title, "text": text, "tag": tags, "year": year}).to_string()
    }

    fn has(&self, field: usize, word: &str) -> bool {
        self.texts[field].split(' ').any(|other| other == word)
    }
}

/// A query, and whether a document matches it.
type Question = (String, Box<dyn Fn(&Document) -> bool>);

fn questions(random: &mut Random) -> Vec<Question> {
    let [a, b] = [3, 40].map(|words| &*format!("w{}", random.below(words)).leak());
    let (tag, low) = (format!("t{}", random.below(12)), random.below(600) as i64 - 300);
    let any = |it: &Document, word| it.has(0, word) || it.has(1, word);
    let in_range = move |it: &Document| it.year.is_some_and(|year| (low..low + 90).contains(&year));
    vec![
        (format!("{a} {b}"), Box::new(move |it| any(it, a) || any(it, b))),
        (format!("+title:{a} -text:{b}"), Box::new(move |it| it.has(0, a) && !it.has(1, b))),
        (format!("+{a} +tag:{tag}"), Box::new(move |it| any(it, a) && it.tags.contains(&tag))),
        (format!("year:[{low} TO {}}}", low + 90), Box::new(in_range)),
        (
            "tag:[t3 TO t7]".into(),
            Box::new(|it| it.tags.iter().any(|tag| ("t3"..="t7").contains(&&**tag))),
        ),
    ]
}

struct World {
    dir: Dir,
    options: index::Options,
    live: Vec<Document>,
    random: Random,
}

impl World {
    /// An engine whose mappers spill every few documents.
    fn engine(&mut self) -> Engine {
        let config = Config::new(Budget::new(24 << 20)).buffer_limit(8 << 10).fan_in_limit(3);
        config.threads(1 + self.random.below(3)).tmp(self.dir.path("")).build().unwrap()
    }

    fn build(&mut self, documents: &[Document], name: &str) -> Index {
        self.dir
            .write("in.jsonl", &documents.iter().map(|it| it.json() + "\n").collect::<String>());
        let (engine, reading) = (self.engine(), self.options.reading(Default::default()).unwrap());
        let corpus = Corpus::open(&engine, [self.dir.path("in.jsonl")], &reading).unwrap();
        index::run(&engine, &corpus, &self.options, self.dir.path(name)).unwrap();
        Index::open(self.dir.path(name)).unwrap()
    }

    fn batch(&mut self, most: usize) -> Vec<Document> {
        (0..1 + self.random.below(most)).map(|_| Document::random(&mut self.random, 2000)).collect()
    }

    /// Drops the documents that are `gone`, and gives their number.
    fn remove(&mut self, gone: impl Fn(&Document) -> bool) -> u64 {
        self.live.extract_if(.., |document| gone(document)).count() as u64
    }

    fn change(&mut self) {
        let (engine, path) = (self.engine(), self.dir.path("i"));
        match self.random.below(10) {
            0..=4 => {
                let most = [3, 30, 300][self.random.below(3)];
                let mut new = self.batch(most);
                self.dir
                    .write("in.jsonl", &new.iter().map(|it| it.json() + "\n").collect::<String>());
                let reading = self.options.reading(Default::default()).unwrap();
                let corpus = Corpus::open(&engine, [self.dir.path("in.jsonl")], &reading).unwrap();
                let changes = Adder::open(&engine, path).unwrap().add_input(&corpus).unwrap();
                let is_last = |at: usize| new[at + 1..].iter().all(|later| later.id != new[at].id);
                let mut are_last = (0..new.len()).map(is_last).collect::<Vec<_>>().into_iter();
                new.retain(|_| are_last.next().unwrap());
                let replaced = self.remove(|old| new.iter().any(|new| new.id == old.id));
                assert_eq!((changes.added, changes.replaced), (new.len() as u64, replaced));
                self.live.extend(new);
            }
            5..=7 => {
                let ids: Vec<_> = self.batch(200).into_iter().map(|it| it.id).collect();
                let (text, matches) =
                    questions(&mut self.random).swap_remove(1 + self.random.below(4));
                let mut deleter = Deleter::open(&engine, path).unwrap();
                for id in &ids {
                    assert_eq!(deleter.id(id).unwrap(), self.live.iter().any(|it| it.id == *id));
                }
                deleter.matching(&Query::parse_strict(&text, deleter.index()).unwrap()).unwrap();
                assert_eq!(
                    deleter.commit().unwrap(),
                    self.remove(|it| ids.contains(&it.id) || matches(it))
                );
            }
            8 => assert_eq!(merge::in_place(&engine, path).unwrap().deleted, 0),
            _ => {
                let other: Vec<_> = (0..30).flat_map(|_| self.batch(5)).collect();
                self.build(&other, "other");
                merge::into(&engine, &[self.dir.path("other"), path.clone()], path).unwrap();
                self.live.splice(..0, other);
            }
        }
    }

    fn check(&mut self) {
        let index = Index::open(self.dir.path("i")).unwrap();
        index.verify().unwrap();
        assert_eq!(index.info().documents, self.live.len() as u64);
        assert_eq!(export(&index, 1, Export::Lists), lists(&self.live));
        for document in self.live.iter().step_by(40) {
            let doc = index.find(&document.id).unwrap().last().unwrap().unwrap();
            let last = self.live.iter().rfind(|it| it.id == document.id).unwrap();
            assert_eq!(read_to_string(index.field_text(doc, 1).unwrap()).unwrap(), last.texts[1]);
            if self.options.store_records {
                assert_eq!(read_to_string(index.record(doc).unwrap()).unwrap(), last.json());
            }
        }

        let fresh = (index.info().deleted == 0).then(|| self.build(&self.live.clone(), "fresh"));
        for (text, matches) in questions(&mut self.random) {
            let mut found: Vec<_> =
                top(&index, &text, usize::MAX).into_iter().map(|hit| hit.0).collect();
            let mut expected: Vec<_> =
                self.live.iter().filter(|it| matches(it)).map(|it| it.id.clone()).collect();
            [&mut found, &mut expected].into_iter().for_each(|ids| ids.sort());
            assert_eq!(found, expected, "{text}");
            fresh.iter().for_each(|fresh| {
                assert_eq!(top(&index, &text, 10), top(fresh, &text, 10), "{text}")
            });
        }
        let Some(fresh) = fresh else { return };
        let has_freqs = self.options.detail != Detail::Docs;
        for field in 0..4 {
            let forms = [Export::Postings, Export::Terms, Export::Ciff];
            for &form in &forms[..if field > 1 {
                2
            } else if has_freqs {
                3
            } else {
                1
            }] {
                assert!(
                    export(&index, field, form) == export(&fresh, field, form),
                    "{field} {form:?}"
                );
            }
        }
    }
}

fn top(index: &Index, text: &str, k: usize) -> Vec<(String, f32)> {
    let hits = Searcher::new(index).top(&Query::parse(text, index).unwrap(), k).unwrap();
    hits.into_iter().map(|hit| (String::from_utf8(hit.id).unwrap(), hit.score)).collect()
}

fn export(index: &Index, field: usize, form: Export) -> String {
    let mut text = Vec::new();
    index.export_field(field, form, None::<&[&str]>, &mut text).unwrap();
    text.escape_ascii().to_string()
}

/// What `export --field text --to lists` should print.
fn lists(documents: &[Document]) -> String {
    let mut lists = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (number, document) in documents.iter().enumerate() {
        for word in document.texts[1].split_whitespace() {
            lists.entry(word).or_default().insert(number, &*document.id);
        }
    }
    let line = |(word, ids): (_, BTreeMap<_, _>)| {
        format!("{word}\\t{}\\n", Vec::from_iter(ids.into_values()).join(";"))
    };
    lists.into_iter().map(line).collect()
}

#[test]
fn any_sequence_of_changes_leaves_the_live_documents() {
    let rounds = std::env::var("SWEEP_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for (seed, detail) in
        (0..3 * rounds).zip([Detail::Positions, Detail::Freqs, Detail::Docs].into_iter().cycle())
    {
        let mut options = index::Options::default();
        (options.detail, options.store, options.store_records) = (detail, true, seed % 2 == 0);
        options.fields = vec!["title".into(), "text".into()];
        (options.keywords, options.numbers) = (vec!["tag".into()], vec!["year".into()]);
        let mut world = World {
            dir: Dir::with("in.jsonl", ""),
            options,
            live: Vec::new(),
            random: Random::new(seed),
        };
        world.live = (0..100).flat_map(|_| world.batch(7)).collect();
        world.build(&world.live.clone(), "i");
        for _ in 0..20 {
            world.change();
            world.check();
        }
    }
}
