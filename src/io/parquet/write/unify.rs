//! One schema for the rows of several files, in which no value of any of them is changed.
//!
//! The rules are those of pyarrow's permissive promotion. Columns and a struct's fields are matched
//! by name, and one that a file lacks is null there. An error is the clause "the column X ...".

use std::collections::HashMap;

use super::metadata::unify_notes;
use crate::io::parquet::arrow::{FIXED_SIZE_LIST, LARGE};
use crate::io::parquet::row::take_framed;
use crate::io::parquet::schema::{Node, Repetition, Shape};
use crate::io::parquet::types::{ArrowType, Categories, Logical, Physical};

/// The most bytes of categories that are merged.
pub(super) const MOST_CATEGORIES: usize = 256 << 10;

/// Widens the columns, or a struct's fields, so that they hold `theirs` too.
pub(super) fn unify_fields(
    ours: &mut Vec<Node>,
    theirs: Vec<Node>,
    above: &str,
) -> Result<(), String> {
    let places = match_names(ours, &theirs);
    let mut is_matched = vec![false; ours.len()];
    for (mut node, place) in theirs.into_iter().zip(places) {
        let path = format!("{above}{}", node.name);
        match place {
            Some(at) => (is_matched[at], ours[at]) = (true, unify(&ours[at], node, &path)?),
            None => allow_null(&mut node, &path).map(|()| ours.push(node))?,
        }
    }
    let mut unmatched = ours.iter_mut().zip(is_matched).filter(|(_, is_matched)| !is_matched);
    unmatched.try_for_each(|(node, _)| allow_null(node, &format!("{above}{}", node.name)))
}

/// For each of `wanted`, the place in `nodes` of the one with its name. Repeated names pair off in order.
pub(super) fn match_names(nodes: &[Node], wanted: &[Node]) -> Vec<Option<usize>> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    nodes
        .iter()
        .enumerate()
        .rev()
        .for_each(|(at, node)| places.entry(&node.name).or_default().push(at));
    wanted.iter().map(|node| places.get_mut(&*node.name)?.pop()).collect()
}

fn allow_null(node: &mut Node, path: &str) -> Result<(), String> {
    if node.repetition == Repetition::Repeated {
        return Err(format!(
            "{path:?} is missing from one, and is a kind of list that cannot be null"
        ));
    }
    node.repetition = Repetition::Optional;
    // pyarrow cannot read a null where it expects a list of a fixed size.
    node.arrow
        .iter_mut()
        .for_each(|arrow| arrow.kind = arrow.kind.filter(|it| it.0 != FIXED_SIZE_LIST));
    Ok(())
}

fn unify(ours: &Node, theirs: Node, path: &str) -> Result<Node, String> {
    let conflict =
        || format!("{path:?} is {} in one and {} in the other", describe(ours), describe(&theirs));
    let zone =
        |node: &Node| node.arrow.as_ref().and_then(|it| it.zone.clone()).unwrap_or(b"UTC".into());
    let is_list = |node: &Node| node.repetition == Repetition::Repeated;
    let pair = [ours, &theirs];
    if let Some(at) = pair.iter().position(|it| it.logical == Logical::Null && !is_list(it)) {
        let mut node = Node { name: ours.name.clone(), ..pair[1 - at].clone() };
        return allow_null(&mut node, path).map(|()| node);
    } else if ours.shape != theirs.shape
        || is_list(ours) != is_list(&theirs)
        || zone(ours) != zone(&theirs)
    {
        return Err(conflict());
    }
    let has_type = |node: &Node, kind| (node.physical, node.logical) == kind;
    let kind = (ours.physical, ours.logical);
    let mut node = if has_type(&theirs, kind) && ours.annotation.agrees_with(&theirs.annotation) {
        ours.clone()
    } else {
        let (physical, logical) = promote(ours, &theirs).ok_or_else(conflict)?;
        // Text is made anew, since one of the two may be JSON or an enum.
        let wider = pair
            .into_iter()
            .find(|it| has_type(it, (Some(physical), logical)) && logical != Logical::Text);
        wider
            .cloned()
            .unwrap_or_else(|| Node { shape: Shape::Leaf, ..Node::leaf("", physical, logical) })
    };
    let alike: Vec<_> =
        pair.into_iter().filter(|it| has_type(it, (node.physical, node.logical))).collect();
    node.notes =
        unify_notes(pair, alike.first().copied()).map_err(|why| format!("{path:?} {why}"))?;
    if let [ours, theirs] = alike[..] {
        node.arrow = unify_arrow(ours, theirs).map_err(|why| format!("{path:?} {why}"))?;
    }
    (node.name, node.repetition) = (ours.name.clone(), ours.repetition.max(theirs.repetition));
    match node.shape {
        Shape::Leaf => {}
        Shape::Struct if node.logical == Logical::Plain => {
            unify_fields(&mut node.children, theirs.children, &format!("{path}."))?
        }
        // What a variant's fields mean depends on the other fields, so they must be the same.
        Shape::Struct if !is_same(ours, &theirs) => {
            return Err(format!("{path:?} is a variant that is stored in two ways"));
        }
        Shape::Struct => {}
        // Writers name the parts of lists and maps as they like.
        Shape::Wrapper | Shape::Pairs => {
            let children =
                ours.children.iter().zip(theirs.children).map(|(a, b)| unify(a, b, path));
            node.children = children.collect::<Result<_, _>>()?;
        }
    }
    Ok(node)
}

/// Whether the sections of one are those of the other.
pub(super) fn is_same(a: &Node, b: &Node) -> bool {
    let outline = |it: &Node| (it.repetition, it.shape, it.physical, it.logical, it.children.len());
    let is_named_alike = |(x, y): (&Node, &Node)| a.shape != Shape::Struct || x.name == y.name;
    outline(a) == outline(b)
        && a.children.iter().zip(&b.children).all(|it| is_named_alike(it) && is_same(it.0, it.1))
}

/// The narrowest type that has the values of both leaves.
fn promote(a: &Node, b: &Node) -> Option<(Physical, Logical)> {
    use {Logical::*, Physical::*};
    let (ours, theirs) = ((a.physical?, a.logical), (b.physical?, b.logical));
    // The bits of the narrowest float that has a type's numbers, and its digits before and after the point.
    let float_bits = |kind| match kind {
        (_, Float16 | Integer { bits: ..=16, .. }) | (Float, Plain) => Some(32),
        (_, Integer { .. }) | (Double, Plain) => Some(64),
        _ => None,
    };
    let digits = |(_, logical)| match logical {
        Integer { bits, signed } => {
            Some((bits / 8 * 5 / 2 + u8::from(bits < 16) - u8::from(bits > 32 && signed), 0))
        }
        Decimal { precision, scale } => Some((precision.checked_sub(scale)?, scale)),
        _ => None,
    };
    let finer = |a: u8, b: u8| Some(if a >= b { ours } else { theirs });
    match (ours, theirs) {
        ((_, Integer { bits: a, signed: x }), (_, Integer { bits: b, signed: y })) => {
            let width = |bits: u8, signed: bool| {
                if x != y && !signed { bits.saturating_mul(2) } else { bits }
            };
            let bits =
                Some(width(a, x).max(width(b, y))).filter(|it| [8, 16, 32, 64].contains(it))?;
            Some((if bits == 64 { Int64 } else { Int32 }, Integer { bits, signed: x || y }))
        }
        ((_, Time { digits: a }), (_, Time { digits: b }))
        | ((_, Duration { digits: a }), (_, Duration { digits: b })) => finer(a, b),
        ((_, Timestamp { digits: a, utc: x }), (_, Timestamp { digits: b, utc: y })) if x == y => {
            finer(a, b)
        }
        _ if ours == theirs && ours.1 != Other => Some(ours),
        ((Bytes | Fixed(_), Plain | Text), (Bytes | Fixed(_), Plain | Text)) => {
            Some((Bytes, Plain))
        }
        _ if let Some((a, b)) = float_bits(ours).zip(float_bits(theirs)) => {
            Some((if a.max(b) == 32 { Float } else { Double }, Plain))
        }
        _ => {
            let ((a, x), (b, y)) = digits(ours).zip(digits(theirs))?;
            let precision = a.max(b).checked_add(x.max(y)).filter(|&it| it <= 38)?;
            Some((Fixed(16), Decimal { precision, scale: x.max(y) }))
        }
    }
}

/// What both Arrow schemas say of two nodes of one type.
fn unify_arrow(ours: &Node, theirs: &Node) -> Result<Option<Box<ArrowType>>, &'static str> {
    if ours.arrow == theirs.arrow {
        return Ok(ours.arrow.clone());
    }
    let [a, b] = [ours, theirs].map(|node| node.arrow.as_deref().cloned().unwrap_or_default());
    let defines = |(key, _): &&(Vec<u8>, _)| {
        key.starts_with(b"ARROW:extension") || key.starts_with(b"_PL_ENUM")
    };
    let [ours, theirs] = [&a, &b].map(|it| it.metadata.iter().filter(defines).collect::<Vec<_>>());
    if !(ours.is_empty() || theirs.is_empty() || ours == theirs) {
        return Err("has another extension type or other categories in each");
    }
    let categories = match (a.categories, b.categories) {
        (Some(mut ours), Some(theirs)) if ours.is_ordered == theirs.is_ordered => {
            merge_categories(&mut ours, &theirs.values, true)?;
            Some(Categories { bits: ours.bits.max(theirs.bits), ..ours })
        }
        (a, b) if a.iter().chain(&b).any(|it| it.is_ordered) => {
            return Err("has ordered categories in only one");
        }
        _ => None,
    };
    let large = a.kind.into_iter().chain(b.kind).find(|(kind, _)| LARGE.contains(kind));
    let kind = if a.kind == b.kind { a.kind } else { large };
    let metadata = a.metadata.into_iter().filter(|pair| b.metadata.contains(pair)).collect();
    Ok(Some(Box::new(ArrowType { kind, zone: a.zone, categories, metadata })))
}

/// Adds the categories `more`. If they are of another file and ordered, they must be some of
/// `ours` in the same order, or the other way round.
pub(super) fn merge_categories(
    ours: &mut Categories,
    more: &[u8],
    is_other_file: bool,
) -> Result<(), &'static str> {
    fn strings(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || take_framed(&mut bytes))
    }
    let is_within = |part, whole| {
        let mut whole = strings(whole);
        strings(part).all(|string| whole.any(|it| it == string))
    };
    if is_within(more, &ours.values) {
        return Ok(());
    } else if is_within(&ours.values, more) {
        ours.values = more.into();
    } else if ours.is_ordered && is_other_file {
        return Err("has other ordered categories in each");
    } else if ours.values.len().max(more.len()) <= MOST_CATEGORIES {
        let known: std::collections::HashSet<_> = strings(&ours.values).collect();
        let new = strings(more).filter(|it| !known.contains(it));
        let new: Vec<_> = new
            .flat_map(|it| (it.len() as u32).to_le_bytes().into_iter().chain(it.iter().copied()))
            .collect();
        ours.values.extend(new);
    } else if ours.is_ordered {
        return Err(
            "has ordered categories that differ between row groups, and over 256 KiB of them",
        );
    } else {
        ours.bits = ours.bits.max(32);
    }
    let count = strings(&ours.values).count() as u64;
    while ours.bits < 32 && count > 1 << (ours.bits.max(8) - i32::from(ours.signed)) {
        ours.bits = 2 * ours.bits.max(8);
    }
    Ok(())
}

/// A node's type, for a message.
fn describe(node: &Node) -> String {
    use Logical::*;
    let unit = |digits: u8| ["s", "ms", "us", "ns"][usize::from(digits / 3)];
    match (node.physical, node.logical) {
        _ if node.repetition == Repetition::Repeated => "a list in an older layout".into(),
        (None, Plain) if node.shape == Shape::Struct => "a struct".into(),
        (None, Plain) => "a list or a map".into(),
        (_, Integer { bits, signed }) => format!("{}int{bits}", if signed { "" } else { "u" }),
        (_, Decimal { precision, scale }) => format!("decimal({precision}, {scale})"),
        (_, Time { digits }) => format!("time[{}]", unit(digits)),
        (_, Duration { digits }) => format!("duration[{}]", unit(digits)),
        (_, Timestamp { digits, utc: false }) => format!("timestamp[{}]", unit(digits)),
        (_, Timestamp { digits, .. }) => {
            let zone = node.arrow.as_ref().and_then(|it| it.zone.as_deref()).unwrap_or(b"UTC");
            format!("timestamp[{}, {}]", unit(digits), zone.escape_ascii())
        }
        (Some(physical), Plain | Other) => format!("{physical:?}").to_lowercase(),
        (_, logical) => format!("{logical:?}").to_lowercase(),
    }
}
