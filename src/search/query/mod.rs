//! Queries: text or values in, a tree of analyzed terms out.

mod foreign;
mod leaves;
mod like;
mod plain;
mod reading;
mod tree;
mod values;

use std::ops::Bound;

pub use plain::Plain;
pub(super) use tree::{Clauses, KeyRange, Kind, Leaf, Node};
pub(crate) use values::field_of;
pub(super) use values::value_field;

use self::leaves::Leaves;
use self::reading::Reading;
use self::values::ValueField;
use crate::index::Index;
use crate::syntax::{self, Leaf as _};
use crate::{Error, Result};

/// A query, analyzed as the documents of its index were. It suits any index with the same settings,
/// but its prefixes and typos stand for words that this one had.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub(super) clauses: Clauses,
    /// Whether it is a plain query of no text at all.
    pub(super) is_blank: bool,
    /// Its parts that were made without the checks of a deletion.
    unchecked: Vec<Unchecked>,
}

#[derive(Clone, Debug, PartialEq)]
enum Unchecked {
    /// A text in the query language, which may turn out to mean the same when it is read strictly.
    Parsed(String, Reading),
    /// A bag of words, which leaves out some of what it was made from.
    Words,
}

impl Query {
    /// Parses the query language of `docs/search.md`. An error points at its place.
    pub fn parse(text: &str, index: &Index) -> Result<Query> {
        Query::read(text, index, Reading::Search)
    }

    /// [`parse`](Self::parse) for a filter, in which every clause counts. The parts of a word such
    /// as `e-mail` must all match, in order, and a clause that would be left out is an error.
    pub fn parse_filter(text: &str, index: &Index) -> Result<Query> {
        Query::read(text, index, Reading::Filter)
    }

    /// [`parse_filter`](Self::parse_filter) for choosing documents to delete. It also refuses what
    /// the index can only match loosely, such as `C++` or a phrase with a stop word.
    pub fn parse_strict(text: &str, index: &Index) -> Result<Query> {
        Query::read(text, index, Reading::Deletion)
    }

    /// Takes the text as a bag of words, of which a hit has any. No character is special.
    pub fn words(text: &str, index: &Index) -> Result<Query> {
        Query::plain(text, Plain::default(), index)
    }

    /// [`words`](Self::words), with the options of a search box. Under a
    /// [filter](super::Searcher::filter), a blank text matches all that the filter does.
    pub fn plain(text: &str, options: Plain, index: &Index) -> Result<Query> {
        let clauses = Leaves::read(index, Reading::Search, |leaves| leaves.plain(text, options))?;
        Ok(Query { is_blank: text.trim().is_empty(), ..Query::of_words(clauses) })
    }

    /// The documents that are most like the stored one with this id, or `None` if there is none.
    /// It stands for that document's 25 terms of the highest tf-idf, and never matches its id.
    pub fn like(id: impl AsRef<[u8]>, index: &Index) -> Result<Option<Query>> {
        index.require_text()?;
        let doc = index.find(id.as_ref())?.next().transpose()?;
        doc.map(|doc| like::clauses(index, doc, id.as_ref()).map(Query::of_words)).transpose()
    }

    /// Every document, with a score of 0.
    pub fn all() -> Query {
        Query::leaf(Node::Leaf(Leaf::all()))
    }

    /// The documents whose keyword, number or date `field` has one of these values, with a score
    /// of 0. A keyword is taken as it is, a number is written in decimal, and a time in ISO 8601. A
    /// bare date is its whole day.
    pub fn values(
        field: &str,
        values: impl IntoIterator<Item = impl AsRef<[u8]>>,
        index: &Index,
    ) -> Result<Query> {
        let (number, mut ranges) = (value_field(index.schema(), field)?, Vec::new());
        for value in values {
            let equal = ValueField { index, number }.equal_to(value.as_ref());
            ranges.extend(equal.map_err(Error::invalid)?);
        }
        // In ascending order, they are all found in one walk through the dictionary.
        ranges.sort_unstable_by(|a, b| match (&a.0, &b.0) {
            (Bound::Included(a), Bound::Included(b)) => a.cmp(b),
            _ => unreachable!("the range of one value starts with that value"),
        });
        Ok(Query::leaf(Leaf::node(number..number + 1, Kind::Values(ranges))))
    }

    /// As [`values`](Self::values), for all that lie between two bounds.
    pub fn range(field: &str, low: Bound<&str>, high: Bound<&str>, index: &Index) -> Result<Query> {
        let number = value_field(index.schema(), field)?;
        let range =
            ValueField { index, number }.between(low.map(str::as_bytes), high.map(str::as_bytes));
        let ranges = vec![range.map_err(Error::invalid)?];
        Ok(Query::leaf(Leaf::node(number..number + 1, Kind::Values(ranges))))
    }

    /// The documents that match both, with the sum of their scores. A query that only excludes
    /// takes from the other.
    #[must_use]
    pub fn and(self, other: Query) -> Query {
        let mut both = Clauses::default();
        for clauses in [self.clauses, other.clauses] {
            if clauses.is_negative() {
                both.excluded.extend(clauses.excluded);
            } else {
                both.required.push(clauses.into_node().unwrap_or(Node::Group(Clauses::default())));
            }
        }
        Query {
            unchecked: [self.unchecked, other.unchecked].concat(),
            ..Query::of(both.simplified())
        }
    }

    /// Whether it only excludes. Such a query matches nothing, unless it is a filter.
    pub fn is_negative(&self) -> bool {
        self.clauses.is_negative()
    }

    /// Refuses a query that may match more than [`parse_strict`](Self::parse_strict) would.
    pub(crate) fn check_strict(&self, index: &Index) -> Result<()> {
        for part in &self.unchecked {
            let why = match part {
                Unchecked::Words => "a bag of words matches loosely, so it cannot delete".into(),
                Unchecked::Parsed(text, reading) => {
                    let strict = Query::parse_strict(text, index)?;
                    if strict.clauses == Query::read(text, index, *reading)?.clauses {
                        continue;
                    }
                    format!("a search takes the parts of a word in {text:?} as alternatives")
                }
            };
            return Err(Error::invalid(why).hint("use Query::parse_strict"));
        }
        Ok(())
    }

    fn read(text: &str, index: &Index, reading: Reading) -> Result<Query> {
        let fields = index.schema().text_fields();
        let clauses = Leaves::read(index, reading, |leaves| syntax::parse(text, leaves, &fields))?;
        let unchecked =
            (reading != Reading::Deletion).then(|| Unchecked::Parsed(text.into(), reading));
        Ok(Query { unchecked: unchecked.into_iter().collect(), ..Query::of(clauses) })
    }

    fn of_words(clauses: Clauses) -> Query {
        Query { unchecked: vec![Unchecked::Words], ..Query::of(clauses) }
    }

    fn leaf(leaf: Node) -> Query {
        Query::of(Clauses { optional: vec![leaf], ..Clauses::default() })
    }

    pub(super) fn of(clauses: Clauses) -> Query {
        Query { clauses, is_blank: false, unchecked: Vec::new() }
    }
}
