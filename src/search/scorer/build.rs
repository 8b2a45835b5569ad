//! A plan's scorers in one segment, and the memory that they take.

use std::ops::Range;

use super::best::{Alternative, Best};
use super::constant::{self, Constant, Everything};
use super::group::Group;
use super::phrase::Phrase;
use super::prefix::PrefixSet;
use super::protocol::Scorer;
use super::term::TermScorer;
use super::values::ValueSet;
use crate::Result;
use crate::analysis::Prefix;
use crate::index::Index;
use crate::index::segment::{FieldReader, Segment, Term};
use crate::search::bm25::SLACK;
use crate::search::plan::{GroupPlan, Plan};
use crate::search::query::{Clauses, KeyRange, Kind, Leaf, Node};

/// The scorer of a group in the segment with this `number`, or `None` if nothing there can match.
pub(in crate::search) fn group<'a>(
    plan: &GroupPlan<'a>,
    segment: &'a Segment,
    number: usize,
) -> Result<Option<Group<'a>>> {
    let mut required = Vec::with_capacity(plan.required.len());
    for plan in &plan.required {
        let Some(scorer) = clause(plan, segment, number)? else { return Ok(None) };
        required.push(scorer);
    }
    required.sort_by_key(|scorer| scorer.cost());
    let possible = |plans: &[Plan<'a>]| -> Result<Vec<_>> {
        plans.iter().filter_map(|plan| clause(plan, segment, number).transpose()).collect()
    };
    let optional = possible(&plan.optional)?;
    if required.is_empty() && optional.is_empty() {
        return Ok(None);
    }
    Ok(Some(Group { required, optional, excluded: possible(&plan.excluded)? }))
}

/// The documents that have one of these values in a field, with a score of 0.
pub(in crate::search) fn having<'a>(
    field: FieldReader<'a>,
    ordinals: Range<u64>,
) -> Result<Box<dyn Scorer + 'a>> {
    let set = ValueSet::of_ordinals(field, vec![ordinals])?;
    Ok(Box::new(Constant::new(set, field.segment.len(), 0.0)))
}

fn clause<'a>(
    plan: &Plan<'a>,
    segment: &'a Segment,
    number: usize,
) -> Result<Option<Box<dyn Scorer + 'a>>> {
    match plan {
        Plan::Group(plan) => Ok(group(plan, segment, number)?.map(Group::into_scorer)),
        Plan::Best { alternatives, most } => {
            let mut found = Vec::with_capacity(alternatives.len());
            for &(ref plan, bonus) in alternatives {
                let ceiling = (bonus + most) * (1.0 + 4.0 * SLACK);
                let scorer = group(plan, segment, number)?.map(Group::into_scorer);
                found.extend(scorer.map(|scorer| Alternative { scorer, bonus, ceiling }));
            }
            Ok((!found.is_empty()).then(|| Box::new(Best::new(found)) as _))
        }
        _ => leaf(plan, segment, number),
    }
}

/// Scorers are large, so they are made outside the frames that nested groups pile up.
#[inline(never)]
fn leaf<'a>(
    plan: &Plan<'a>,
    segment: &'a Segment,
    number: usize,
) -> Result<Option<Box<dyn Scorer + 'a>>> {
    fn boxed<'a>(scorer: impl Scorer + 'a) -> Box<dyn Scorer + 'a> {
        Box::new(scorer)
    }
    let documents = segment.len();
    Ok(match *plan {
        Plan::Term { ref entries, bm25, weight } => match &entries[number] {
            Some(term) => Some(boxed(TermScorer::new(term, bm25, weight)?)),
            None => None,
        },
        Plan::Phrase { ref words, slop, bm25, weight } => {
            let words =
                words.iter().map(|(entries, (text, at))| Some((entries[number]?, &**text, *at)));
            match words.collect::<Option<Vec<_>>>() {
                Some(words) => Some(boxed(Phrase::new(&words, slop, bm25, weight)?)),
                None => None,
            }
        }
        Plan::Prefix { field, prefix, bm25, weight } => {
            PrefixSet::new(segment.field(field), prefix, bm25)?
                .map(|set| boxed(Constant::new(set, documents, weight)))
        }
        Plan::Values { field, ranges } => ValueSet::new(segment.field(field), ranges)?
            .map(|set| boxed(Constant::new(set, documents, 0.0))),
        Plan::All => Some(boxed(Constant::new(Everything(documents), documents, 0.0))),
        Plan::Id(id) => {
            let ranks = segment.documents().ranks_of(id, 0)?;
            let docs = ranks.map(|rank| segment.sorted_id(rank)).collect::<Result<Vec<_>>>()?;
            (!docs.is_empty()).then(|| boxed(Constant::new(docs, documents, 0.0)))
        }
        Plan::Group(_) | Plan::Best { .. } => return clause(plan, segment, number),
    })
}

/// The most bytes that the clauses, their plan and one segment's scorers take.
pub(in crate::search) fn memory(clauses: &Clauses, index: &Index) -> usize {
    let segments = index.segments();
    let bitmap = constant::memory(segments.iter().map(Segment::len).max().unwrap_or(0));
    let entries = segments.len() * size_of::<Option<Term>>();
    let (term, word) = (TermScorer::MEMORY + entries, Phrase::WORD_MEMORY + entries);
    let set = |prefix: &Prefix| {
        let stems = prefix.stems.iter().map(|stem| 64 + stem.len()).sum::<usize>();
        bitmap + (prefix.before.len() + 1) * word + stems
    };
    let (bytes, depth) = measure(clauses, &|leaf| match &leaf.kind {
        Kind::Term(text) => term + text.len(),
        Kind::Phrase { terms, .. } => terms.iter().map(|(text, _)| word + text.len()).sum(),
        Kind::Prefix(prefix) => set(prefix),
        Kind::Alternatives(any) => {
            let unranked = any.unranked.iter().map(|(prefix, _)| set(prefix)).sum::<usize>();
            Group::MEMORY + any.ranked.len() * (term + 4 * size_of::<Plan>()) + unranked
        }
        Kind::Values(ranges) => bitmap + ranges.len() * 2 * size_of::<KeyRange>(),
        Kind::All | Kind::Id(_) => bitmap,
    });
    bytes + depth * Group::MEMORY
}

/// The bytes of all the leaves, and how many groups may lie inside one another among them.
fn measure(clauses: &Clauses, leaf_bytes: &dyn Fn(&Leaf) -> usize) -> (usize, usize) {
    let nodes = clauses.required.iter().chain(&clauses.optional).chain(&clauses.excluded);
    let each = nodes.map(|node| match node {
        Node::Leaf(leaf) => {
            let fields = leaf.fields.len();
            (fields * (leaf_bytes(leaf) + 4 * size_of::<Plan>()), usize::from(fields > 1))
        }
        Node::Group(group) => {
            let (bytes, depth) = measure(group, leaf_bytes);
            (bytes + 8 * size_of::<Plan>(), depth + 1)
        }
    });
    each.fold((0, 0), |(sum, deepest), (bytes, depth)| (sum + bytes, deepest.max(depth)))
}
