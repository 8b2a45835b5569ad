//! From a row of one file to a row of an output whose schema is wider, or has fewer columns.

use super::row_writer::RowWriter;
use super::shred::shred;
use super::template::Template;
use super::unify::match_names;
use crate::Result;
use crate::io::field::same_name;
use crate::io::parquet::assemble::Projection;
use crate::io::parquet::row::{Entries, take_section};
use crate::io::parquet::schema::{Leaf, Levels, Node, Repetition, Shape};
use crate::io::parquet::types::{Logical, Physical, integer_of};
use crate::value::Value;

/// For each leaf of a template, where its entries come from in the rows of one file.
pub(super) struct Recast(Vec<LeafSource>);

#[derive(Clone, PartialEq)]
enum LeafSource {
    /// The file lacks the column.
    Null,
    /// The section with this number, as it is.
    Same(usize),
    /// Its entries, with each definition level replaced by the one at its place in `definitions`.
    Changed { section: usize, definitions: Vec<u8> },
    /// The file lacks a field of a struct. The field is null wherever the struct is there, which
    /// the levels of another of its fields tell, as far as they are the struct's.
    Absent { section: usize, definitions: Vec<u8>, repetition: u8 },
}

impl Recast {
    pub fn new(template: &Template, from: &Projection) -> Result<Self> {
        let (source, mut leaves) = (from.schema(), Vec::new());
        let columns = &template.schema.root.children;
        let places = match_names(&source.root.children, columns);
        for (column, place) in columns.iter().zip(places) {
            let found = match template.selected.iter().find(|name| same_name(name, &column.name)) {
                Some(name) if place.is_none() => source.selected(name)?,
                _ => place.map(|at| (&source.root.children[at], &source.root)),
            };
            match found.filter(|(node, _)| node.logical != Logical::Null) {
                Some((node, above)) => plan(
                    column,
                    node,
                    vec![0; usize::from(above.levels.definition) + 1],
                    from,
                    &mut leaves,
                ),
                None => leaves.resize(column.leaves.end, LeafSource::Null),
            }
        }
        Ok(Self(leaves))
    }

    /// The output's nodes for the input's field `name`, which `--select` may have moved or repeated.
    pub(super) fn nodes_for<'t>(
        &self,
        template: &'t Template,
        from: &Projection,
        name: &str,
    ) -> Result<Vec<&'t Node>> {
        let source = from.schema().selected(name)?.map(|(node, _)| node);
        let leaf = source.filter(|it| it.shape == Shape::Leaf && it.logical != Logical::Null);
        let Some(wanted) = leaf.and_then(|it| from.numbers().binary_search(&it.leaves.start).ok())
        else {
            return Ok(Vec::from_iter(template.schema.selected(name)?.map(|(node, _)| node)));
        };
        let copies = self.0.iter().enumerate().filter_map(|(number, source)| match *source {
            LeafSource::Same(section) | LeafSource::Changed { section, .. }
                if section == wanted =>
            {
                template.schema.path_to(number).last()
            }
            _ => None,
        });
        Ok(copies.collect())
    }

    /// Writes the output's row for `row`, with a new `value` in the nodes that are `edited`.
    pub(super) fn apply(
        &self,
        (template, from): (&Template, &Projection),
        mut row: &[u8],
        (edited, value): (&[&Node], &Value<'_>),
        out: &mut RowWriter<'_>,
    ) -> Result<(), String> {
        let sections: Vec<_> =
            from.leaves().map_while(|leaf| Some((leaf, take_section(leaf, &mut row)?))).collect();
        for (number, (source, to)) in self.0.iter().zip(&template.schema.leaves).enumerate() {
            match edited.iter().find(|node| node.leaves.contains(&number)) {
                Some(node) if number == node.leaves.start => {
                    shred(&template.schema, node, value, out)?
                }
                Some(_) => {}
                None => {
                    let start = out.start_section(to);
                    copy_entries(source, &sections, to, out)
                        .ok_or_else(|| template.schema.misfit(number))?;
                    out.end_section(to, start);
                }
            }
        }
        Ok(())
    }
}

/// Adds the sources of the leaves under `to`. `definitions` maps the levels above `node`.
fn plan(
    to: &Node,
    node: &Node,
    mut definitions: Vec<u8>,
    from: &Projection,
    leaves: &mut Vec<LeafSource>,
) {
    if node.repetition == Repetition::Required {
        definitions.pop();
    }
    definitions.push(to.levels.definition);
    let section = from.numbers().partition_point(|&number| number < node.leaves.start);
    if to.shape == Shape::Leaf {
        let is_same = (to.physical, to.logical, to.levels)
            == (node.physical, node.logical, node.levels)
            && definitions.iter().copied().eq(0..=to.levels.definition);
        return leaves.push(if is_same {
            LeafSource::Same(section)
        } else {
            LeafSource::Changed { section, definitions }
        });
    }
    let places = match to.shape {
        Shape::Struct => match_names(&node.children, &to.children),
        _ => (0..to.children.len()).map(Some).collect(),
    };
    for (child, place) in to.children.iter().zip(places) {
        let found = place.and_then(|at| node.children.get(at));
        match found.filter(|it| it.logical != Logical::Null || child.logical == Logical::Null) {
            Some(found) => plan(child, found, definitions.clone(), from, leaves),
            None => {
                let (definitions, repetition) = (definitions.clone(), node.levels.repetition);
                leaves.resize(
                    child.leaves.end,
                    LeafSource::Absent { section, definitions, repetition },
                );
            }
        }
    }
}

fn copy_entries(
    source: &LeafSource,
    sections: &[(&Leaf, &[u8])],
    to: &Leaf,
    out: &mut RowWriter<'_>,
) -> Option<()> {
    let entries =
        |section: &usize| sections.get(*section).map(|&(leaf, bytes)| Entries::new(leaf, bytes));
    let mapped = |levels: Levels, definitions: &[u8]| Levels {
        definition: definitions[usize::from(levels.definition).min(definitions.len() - 1)],
        ..levels
    };
    match source {
        LeafSource::Null => out.entry(to, Levels::default()),
        LeafSource::Same(section) => out.put(sections.get(*section)?.1),
        LeafSource::Absent { section, definitions, repetition } => entries(section)?
            .filter(|(levels, _)| levels.repetition <= *repetition)
            .for_each(|(levels, _)| out.entry(to, mapped(levels, definitions))),
        LeafSource::Changed { section, definitions } => {
            let entries = entries(section)?;
            let from = entries.leaf;
            for (levels, value) in entries {
                out.entry(to, mapped(levels, definitions));
                value.map_or(Some(()), |value| widen(value, from, to, out))?;
            }
        }
    }
    Some(())
}

/// Writes a value of `from` as one of `to`, unless that would change it.
fn widen(value: &[u8], from: &Leaf, to: &Leaf, out: &mut RowWriter<'_>) -> Option<()> {
    use {Logical::*, Physical::*};
    let scale = |leaf: &Leaf| match leaf.logical {
        Decimal { scale: digits, .. }
        | Time { digits }
        | Timestamp { digits, .. }
        | Duration { digits } => digits,
        _ => 0,
    };
    let integer = || integer_of(from.physical, from.logical, value);
    match (to.physical, to.logical) {
        kind if kind == (from.physical, from.logical) || kind == (Bytes, Plain) => {
            out.value(to, value)
        }
        (Float | Double, _) => {
            let float = match (from.physical, from.logical) {
                (_, Float16) => half::f16::from_le_bytes(value.try_into().ok()?).into(),
                (Float, _) => f32::from_le_bytes(value.try_into().ok()?).into(),
                _ => integer().filter(|&it| it as f64 as i128 == it)? as f64,
            };
            if to.physical == Float {
                out.put(&(float as f32).to_le_bytes())
            } else {
                out.put(&float.to_le_bytes())
            }
        }
        _ => out.integer(
            to,
            integer()?
                .checked_mul(10i128.checked_pow(scale(to).checked_sub(scale(from))?.into())?)?,
        )?,
    }
    Some(())
}
