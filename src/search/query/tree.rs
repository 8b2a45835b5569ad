//! The leaves of a parsed query: analyzed words and field values.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use crate::analysis::Prefix;
use crate::search::words::Alternatives;
use crate::syntax;

/// The keys of a keyword, number or date field, between two bounds.
pub(in crate::search) type KeyRange = (Bound<Vec<u8>>, Bound<Vec<u8>>);

pub(in crate::search) type Node = syntax::Node<Leaf>;
pub(in crate::search) type Clauses = syntax::Clauses<Leaf>;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::search) struct Leaf {
    /// It matches in any of these fields, and its score is the sum over them.
    pub fields: Range<usize>,
    /// What its score is multiplied by.
    pub boost: f32,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub(in crate::search) enum Kind {
    Term(Vec<u8>),
    /// Two or more terms, each with its position in the phrase.
    Phrase {
        terms: Vec<(Vec<u8>, u32)>,
        slop: u32,
    },
    Prefix(Box<Prefix>),
    /// A word's completions, or the words that it may be a typo of.
    Alternatives(Box<Alternatives>),
    /// A keyword, number or date in any of these ranges.
    Values(Vec<KeyRange>),
    /// Every document.
    All,
    /// The documents with this id.
    Id(Vec<u8>),
}

impl Kind {
    /// The simplest leaf for these alternatives.
    pub fn any_of(mut any: Alternatives) -> Kind {
        match any.ranked.len() + any.unranked.len() {
            1 if any.unranked.is_empty() => Kind::Term(any.ranked.remove(0).0),
            _ => Kind::Alternatives(any.into()),
        }
    }
}

impl Leaf {
    /// A leaf without a boost.
    pub fn node(fields: Range<usize>, kind: Kind) -> Node {
        Node::Leaf(Leaf { fields, boost: 1.0, kind })
    }
}

impl syntax::Leaf for Leaf {
    fn all() -> Leaf {
        Leaf { fields: 0..1, boost: 1.0, kind: Kind::All }
    }

    fn boost(&mut self, factor: f32) -> f32 {
        self.boost *= factor;
        self.boost
    }

    fn combine(clauses: &mut Clauses) {
        add_up_repeats(&mut clauses.required);
        add_up_repeats(&mut clauses.optional);
        unite_values(&mut clauses.optional);
        unite_values(&mut clauses.excluded);
    }
}

/// As in Lucene, a repeated term becomes one with the sum of their boosts.
fn add_up_repeats(nodes: &mut Vec<Node>) {
    let mut boosts = BTreeMap::new();
    nodes.retain_mut(|node| {
        let Node::Leaf(Leaf { fields, boost, kind: Kind::Term(term) }) = node else { return true };
        *boosts.entry((std::mem::take(term), fields.start, fields.end)).or_default() += *boost;
        false
    });
    nodes.extend(boosts.into_iter().map(|((term, start, end), boost)| {
        Node::Leaf(Leaf { fields: start..end, boost, kind: Kind::Term(term) })
    }));
}

/// Among clauses of which any may match, all the values of one field become one leaf.
fn unite_values(nodes: &mut Vec<Node>) {
    let mut united = BTreeMap::<_, Vec<_>>::new();
    nodes.retain_mut(|node| {
        let Node::Leaf(Leaf { fields, kind: Kind::Values(ranges), .. }) = node else { return true };
        united.entry(fields.start).or_default().append(ranges);
        false
    });
    let leaf = |(field, ranges)| Leaf::node(field..field + 1, Kind::Values(ranges));
    nodes.extend(united.into_iter().map(leaf));
}
