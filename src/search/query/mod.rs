//! Queries: text or values in, a tree of analyzed terms out.

mod foreign;
mod leaves;
mod reading;
mod tree;

use std::ops::Bound;

pub(super) use leaves::field_of;
pub(super) use tree::{Clauses, KeyRange, Kind, Leaf, Node};

use self::leaves::Leaves;
use self::reading::Reading;
use crate::index::{FieldKind, Index};
use crate::syntax::{self, Leaf as _};
use crate::{Error, Result};

const VALUE_KINDS: &[FieldKind] = &[FieldKind::Keyword, FieldKind::Number];

/// A query, analyzed as the documents of its index were. It suits any index with the same settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub(super) clauses: Clauses,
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
        let fields = || index.schema().text_fields();
        Leaves::read(index, Reading::Search, |leaves| leaves.any_of(text, fields())).map(Query::of)
    }

    /// Every document, with a score of 0.
    pub fn all() -> Query {
        Query::leaf(Node::Leaf(Leaf::all()))
    }

    /// The documents whose keyword or number `field` has one of these values, with a score of 0.
    /// A keyword is taken as it is, and a number is written in decimal.
    pub fn values(
        field: &str,
        values: impl IntoIterator<Item = impl AsRef<[u8]>>,
        index: &Index,
    ) -> Result<Query> {
        let field = field_of(index.schema(), field, VALUE_KINDS)?;
        let keys =
            values.into_iter().map(|value| leaves::key(index.schema(), field, value.as_ref()));
        let ranges = keys.map(|key| key.map(leaves::exactly).map_err(Error::invalid));
        Ok(Query::leaf(Leaf::node(field..field + 1, Kind::Values(ranges.collect::<Result<_>>()?))))
    }

    /// As [`values`](Self::values), for all that lie between two bounds.
    pub fn range(field: &str, low: Bound<&str>, high: Bound<&str>, index: &Index) -> Result<Query> {
        let field = field_of(index.schema(), field, VALUE_KINDS)?;
        let key = |value: &str| {
            leaves::key(index.schema(), field, value.as_bytes()).map_err(Error::invalid)
        };
        let range = (leaves::try_map(low, key)?, leaves::try_map(high, key)?);
        Ok(Query::leaf(Leaf::node(field..field + 1, Kind::Values(vec![range]))))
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
        Query::of(both.simplified())
    }

    /// Whether it only excludes. Such a query matches nothing, unless it is a filter.
    pub fn is_negative(&self) -> bool {
        self.clauses.is_negative()
    }

    fn read(text: &str, index: &Index, reading: Reading) -> Result<Query> {
        let fields = index.schema().text_fields();
        Leaves::read(index, reading, |leaves| syntax::parse(text, leaves, &fields)).map(Query::of)
    }

    fn leaf(leaf: Node) -> Query {
        Query::of(Clauses { optional: vec![leaf], ..Clauses::default() })
    }

    fn of(clauses: Clauses) -> Query {
        Query { clauses }
    }
}
