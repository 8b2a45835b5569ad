//! A query's terms, looked up once in every segment.
//!
//! A term's weight depends on how many documents hold it in the whole index. So all the look-ups
//! come first, and then each segment makes its scorers from the same plan.

use std::cmp::Reverse;

use super::bm25::Bm25;
use super::query::{Clauses, KeyRange, Kind, Leaf, Node};
use super::words::Alternatives;
use crate::analysis::Prefix;
use crate::index::segment::Term;
use crate::index::{Detail, Index};
use crate::{Error, Result};

/// A term's entry in each segment.
pub(super) type Entries<'a> = Vec<Option<Term<'a>>>;

/// A clause for one field.
pub(super) enum Plan<'a> {
    Term {
        entries: Entries<'a>,
        bm25: &'a Bm25,
        weight: f32,
    },
    Phrase {
        words: Vec<(Entries<'a>, &'a (Vec<u8>, u32))>,
        slop: u32,
        bm25: &'a Bm25,
        weight: f32,
    },
    Prefix {
        field: usize,
        prefix: &'a Prefix,
        bm25: &'a Bm25,
        weight: f32,
    },
    Values {
        field: usize,
        ranges: &'a [KeyRange],
    },
    All,
    Id(&'a [u8]),
    /// The best of these counts, each with a bonus added to its score, which is at `most` this.
    Best {
        alternatives: Vec<(GroupPlan<'a>, f32)>,
        most: f32,
    },
    Group(GroupPlan<'a>),
}

#[derive(Default)]
pub(super) struct GroupPlan<'a> {
    pub required: Vec<Plan<'a>>,
    pub optional: Vec<Plan<'a>>,
    pub excluded: Vec<Plan<'a>>,
}

impl GroupPlan<'_> {
    /// Whether its scorers can start again at little cost. A bitmap would have to be filled again.
    pub fn rereads(&self) -> bool {
        self.required.iter().chain(&self.optional).chain(&self.excluded).all(|plan| match plan {
            Plan::Term { .. } | Plan::Phrase { .. } => true,
            Plan::Group(group) => group.rereads(),
            Plan::Best { alternatives, .. } => alternatives.iter().all(|it| it.0.rereads()),
            _ => false,
        })
    }

    /// An upper bound on the number of matches.
    pub fn most_matches(&self) -> u64 {
        self.bound_matches(&df)
    }

    /// The same in the segment with this number.
    pub fn most_matches_in(&self, segment: usize) -> u64 {
        self.bound_matches(&|entries| entries[segment].map_or(0, |term| term.df().into()))
    }

    fn bound_matches(&self, df: &dyn Fn(&Entries) -> u64) -> u64 {
        let most = |plan: &Plan| match plan {
            Plan::Term { entries, .. } => df(entries),
            Plan::Phrase { words, .. } => words.iter().map(|word| df(&word.0)).min().unwrap_or(0),
            Plan::Group(group) => group.bound_matches(df),
            Plan::Best { alternatives, .. } => {
                alternatives.iter().map(|it| it.0.bound_matches(df)).fold(0, u64::saturating_add)
            }
            _ => u64::MAX,
        };
        let optional = || self.optional.iter().map(most).fold(0, u64::saturating_add);
        self.required.iter().map(most).min().unwrap_or_else(optional)
    }
}

/// How many documents hold a term. Deleted ones count until a merge, as in Lucene.
pub(super) fn df(entries: &Entries) -> u64 {
    entries.iter().flatten().map(|term| u64::from(term.df())).sum()
}

pub(super) struct Planner<'a> {
    pub index: &'a Index,
    /// For each text field.
    pub fields: &'a [Bm25],
}

impl<'a> Planner<'a> {
    pub fn group(&self, clauses: &'a Clauses) -> Result<GroupPlan<'a>> {
        let mut plan = GroupPlan::default();
        // One required leaf in several fields is the same as one optional leaf, which is faster.
        let alone = clauses.required.len() == 1 && clauses.optional.is_empty();
        for node in &clauses.required {
            let mut optional = Vec::new();
            self.add(node, &mut optional)?;
            match optional.len() {
                1 => plan.required.append(&mut optional),
                _ if alone => plan.optional = optional,
                _ => {
                    plan.required.push(Plan::Group(GroupPlan { optional, ..GroupPlan::default() }))
                }
            }
        }
        clauses.optional.iter().try_for_each(|node| self.add(node, &mut plan.optional))?;
        clauses.excluded.iter().try_for_each(|node| self.add(node, &mut plan.excluded))?;
        Ok(plan)
    }

    /// Adds the alternatives that a node stands for.
    fn add(&self, node: &'a Node, plans: &mut Vec<Plan<'a>>) -> Result<()> {
        match node {
            Node::Group(clauses) => plans.push(Plan::Group(self.group(clauses)?)),
            Node::Leaf(leaf) => {
                self.check(leaf)?;
                // Alternatives have one plan for all their fields.
                let plans_of_leaf =
                    if let Kind::Alternatives(_) = leaf.kind { 1 } else { usize::MAX };
                for field in leaf.fields.clone().take(plans_of_leaf) {
                    plans.push(self.leaf(leaf, field)?);
                }
            }
        }
        Ok(())
    }

    fn check(&self, leaf: &Leaf) -> Result<()> {
        let fields = match leaf.kind {
            Kind::All | Kind::Id(_) => return Ok(()),
            Kind::Values(_) => self.index.schema().value_fields(),
            _ => {
                self.index.require(Detail::Docs, "a search for words")?;
                self.index.schema().text_fields()
            }
        };
        if leaf.fields.start < fields.start || leaf.fields.end > fields.end {
            return Err(Error::invalid("this query was made for an index with other fields"));
        }
        Ok(())
    }

    /// A word's alternatives share one weight in each field, that of the commonest among the nearest.
    /// With their own weights, the rarest misspelling would outrank the word that was meant.
    ///
    /// A score is below its weight. So each tier gets an equal slice of the weight, and a bonus
    /// lifts it above the slices of the later tiers.
    fn best(&self, leaf: &'a Leaf, any: &'a Alternatives) -> Result<Plan<'a>> {
        let count = any.ranked.len() + any.unranked.len();
        let (mut groups, mut most) =
            (Vec::from_iter((0..count).map(|_| GroupPlan::default())), 0.0);
        for field in leaf.fields.clone() {
            let lists = any.ranked.iter().map(|(text, _)| Ok(self.look_up(field, text)?.0));
            let (lists, bm25) = (lists.collect::<Result<Vec<_>>>()?, &self.fields[field]);
            let sizes =
                any.ranked.iter().zip(&lists).map(|((_, tier), it)| (*tier, Reverse(df(it))));
            let commonest = sizes.filter(|(_, df)| df.0 > 0).min().map_or(1, |(_, df)| df.0);
            let weight = leaf.boost * bm25.weight * bm25.idf(commonest).max(0.0) / any.tiers as f32;
            most += weight;
            let terms = lists.into_iter().map(|entries| Plan::Term { entries, bm25, weight });
            // One occurrence in a text of average length scores about half of the weight.
            let set =
                |(prefix, _): &'a _| Plan::Prefix { field, prefix, bm25, weight: weight / 2.0 };
            for (group, plan) in groups.iter_mut().zip(terms.chain(any.unranked.iter().map(set))) {
                group.optional.push(plan);
            }
        }
        let tiers = any.ranked.iter().map(|it| it.1).chain(any.unranked.iter().map(|it| it.1));
        let bonuses = tiers.map(|tier| most * (any.tiers - 1 - tier) as f32);
        Ok(Plan::Best { alternatives: groups.into_iter().zip(bonuses).collect(), most })
    }

    fn leaf(&self, leaf: &'a Leaf, field: usize) -> Result<Plan<'a>> {
        let needs_positions = || {
            self.index
                .require(Detail::Positions, "a phrase, or a word of several terms such as e-mail,")
        };
        let text_field = || (&self.fields[field], leaf.boost * self.fields[field].weight);
        Ok(match &leaf.kind {
            Kind::Term(text) => {
                let ((entries, idf), (bm25, boost)) = (self.look_up(field, text)?, text_field());
                Plan::Term { entries, bm25, weight: boost * idf }
            }
            Kind::Phrase { terms, slop } => {
                needs_positions()?;
                let (mut words, mut idfs, (bm25, boost)) = (Vec::new(), 0.0, text_field());
                for word in terms {
                    let (entries, idf) = self.look_up(field, &word.0)?;
                    words.push((entries, word));
                    idfs += f64::from(idf);
                }
                Plan::Phrase { words, slop: *slop, bm25, weight: boost * idfs as f32 }
            }
            Kind::Prefix(prefix) => {
                if !prefix.before.is_empty() {
                    needs_positions()?;
                }
                let (bm25, weight) = text_field();
                Plan::Prefix { field, prefix, bm25, weight }
            }
            Kind::Values(ranges) => Plan::Values { field, ranges },
            Kind::All => Plan::All,
            Kind::Id(id) => Plan::Id(id),
            Kind::Alternatives(any) => self.best(leaf, any)?,
        })
    }

    /// A term's entries and its idf.
    fn look_up(&self, field: usize, text: &[u8]) -> Result<(Entries<'a>, f32)> {
        let mut entries = Vec::with_capacity(self.index.segments().len());
        for segment in self.index.segments() {
            entries.push(segment.field(field).term(text)?);
        }
        let idf = self.fields[field].idf(df(&entries));
        Ok((entries, idf))
    }
}
