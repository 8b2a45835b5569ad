//! Finding a field in a schema by its dotted name.

use super::schema::{Node, Repetition, Schema, Shape};
use crate::io::field::{column_number, same_name};
use crate::{Error, Result};

/// A column, or a part of one, in the schema that it was found in.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Field {
    /// The way from the root. Lists take no step: a path goes through them.
    pub(super) steps: Vec<PathStep>,
    /// The leaves that hold it, and the keys of the maps on the way, in order.
    pub(super) leaves: Vec<usize>,
    /// Its leaf, if it is just one outside any list or map.
    pub(super) single: Option<usize>,
    /// Whether it is a list, or lies in one.
    pub is_list: bool,
    /// Whether its values are structs or maps.
    pub is_object: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum PathStep {
    Child(usize),
    Key(String),
}

impl Schema {
    /// The names of a row's own fields.
    pub fn column_names(&self) -> Vec<String> {
        self.root.children.iter().map(|column| column.name.clone()).collect()
    }

    /// The dotted names of the leaves. A map counts as one, since only rows know its keys.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        columns(&self.root, &mut Vec::new(), &mut |path| {
            names.push(path.iter().map(|(_, name)| *name).collect::<Vec<_>>().join("."));
        });
        names
    }

    /// The field called `name`, or with that number among the [`names`](Self::names). It may be a
    /// leaf, a struct, a list or a map's entry. One with exactly that name wins over similar ones.
    pub fn find(&self, name: &str) -> Option<Field> {
        let similar = || find(&self.root, Some(name), &|a, b| same_name(a, b));
        let named = || find(&self.root, Some(name), &|a, b| a == b).or_else(similar);
        column_number(name)
            .and_then(|number| self.column(number))
            .or_else(named)
            .map(|steps| self.field(steps))
    }

    /// The node of a field that is to be a column of an output, and the group that it is in.
    pub(super) fn selected(&self, name: &str) -> Result<Option<(&Node, &Node)>> {
        let Some(field) = self.find(name) else { return Ok(None) };
        let found = self.struct_path(&field).map(|path| {
            path.iter().fold((&self.root, &self.root), |(node, _), &at| (&node.children[at], node))
        });
        let why = || {
            format!("{name:?} lies in a list or a map, so it cannot be a Parquet column by itself")
        };
        found
            .map(Some)
            .ok_or_else(|| Error::invalid(why()).hint("name the whole column, or write .jsonl"))
    }

    /// The place of `field` in each struct on the way to it, unless it lies in a list or a map.
    pub fn struct_path(&self, field: &Field) -> Option<Vec<usize>> {
        let mut node = &self.root;
        let places = field.steps.iter().map(|step| match *step {
            PathStep::Child(at) if node.shape == Shape::Struct && node.levels.repetition == 0 => {
                node = &node.children[at];
                Some(at)
            }
            _ => None,
        });
        places.collect()
    }

    fn column(&self, number: usize) -> Option<Vec<PathStep>> {
        let (mut steps, mut at) = (None, 0);
        columns(&self.root, &mut Vec::new(), &mut |path| {
            if at == number {
                steps = Some(path.iter().map(|(child, _)| PathStep::Child(*child)).collect());
            }
            at += 1;
        });
        steps
    }

    fn field(&self, steps: Vec<PathStep>) -> Field {
        let (mut node, mut rest, mut leaves, mut is_list) =
            (&self.root, &steps[..], Vec::new(), false);
        loop {
            is_list |= node.repetition == Repetition::Repeated && node.shape != Shape::Pairs;
            let step = if node.shape == Shape::Wrapper {
                Some(&PathStep::Child(0))
            } else {
                rest.split_off_first()
            };
            node = match step {
                Some(PathStep::Child(at)) => &node.children[*at],
                Some(PathStep::Key(_)) => {
                    leaves.push(node.leaves.start);
                    &node.children[1]
                }
                None => break,
            };
        }
        leaves.extend(node.leaves.clone());
        let single =
            (node.shape == Shape::Leaf && node.levels.repetition == 0).then_some(node.leaves.start);
        Field { steps, leaves, single, is_list, is_object: node.shape != Shape::Leaf }
    }
}

fn columns<'a>(
    node: &'a Node,
    path: &mut Vec<(usize, &'a str)>,
    visit: &mut impl FnMut(&[(usize, &str)]),
) {
    match node.shape {
        Shape::Leaf | Shape::Pairs => visit(path),
        Shape::Wrapper => columns(&node.children[0], path, visit),
        Shape::Struct => {
            for (at, child) in node.children.iter().enumerate() {
                path.push((at, &child.name));
                columns(child, path, visit);
                path.pop();
            }
        }
    }
}

fn find(
    node: &Node,
    name: Option<&str>,
    same: &dyn Fn(&str, &str) -> bool,
) -> Option<Vec<PathStep>> {
    let Some(name) = name else { return Some(Vec::new()) };
    // A name may hold dots itself, so each dot is tried as the end of the first part.
    let dots = name.match_indices('.').map(|(at, _)| (&name[..at], Some(&name[at + 1..])));
    let whole = std::iter::once((name, None));
    let (step, mut steps) = match (node.shape, &node.children[..]) {
        (Shape::Wrapper, [child]) => return find(child, Some(name), same),
        (Shape::Pairs, [_, value]) => (dots.chain(whole)).find_map(|(first, rest)| {
            Some((PathStep::Key(first.into()), find(value, rest, same)?))
        })?,
        (_, children) => whole.chain(dots).find_map(|(first, rest)| {
            let mut named =
                children.iter().enumerate().filter(|(_, child)| same(&child.name, first));
            named.find_map(|(at, child)| Some((PathStep::Child(at), find(child, rest, same)?)))
        })?,
    };
    steps.insert(0, step);
    Some(steps)
}
