//! From values to the sections of a row: the column striping of Dremel (Melnik and others, 2010).
//!
//! The nodes are inferred ones, so all are optional, and lists have the three levels of the standard.

use super::row_writer::RowWriter;
use crate::io::parquet::schema::{Leaf, Levels, Node, Schema, Shape};
use crate::io::parquet::types::{Logical, Physical};
use crate::value::Value;
use crate::value::json::syntax::Members;
use crate::value::json::unescape;

/// Writes the fields of one record, which may come in any order, as a row.
pub(super) struct Shredder<'a, 'b> {
    schema: &'a Schema,
    out: &'a mut RowWriter<'b>,
    /// Where each of the columns so far ends.
    ends: Vec<usize>,
}

impl<'a, 'b> Shredder<'a, 'b> {
    pub fn new(schema: &'a Schema, out: &'a mut RowWriter<'b>) -> Self {
        Self { schema, out, ends: Vec::with_capacity(schema.root.children.len()) }
    }

    pub fn add(&mut self, name: &[u8], value: &Value<'_>) -> Result<(), String> {
        let (columns, done) = (&self.schema.root.children, self.ends.len());
        let at = find(columns, name, done)
            .ok_or("the record has a field that it did not have when the input was first read")?;
        self.fill_to(at)?;
        shred(self.schema, &columns[at], value, self.out)?;
        if at >= done {
            self.ends.push(self.out.bytes.len());
        } else if self.out.dropped == 0 {
            // The column has been written as null already, so its sections move there from the end.
            let (start, end) =
                (at.checked_sub(1).map_or(0, |before| self.ends[before]), self.ends[at]);
            let len = self.out.bytes.len() - self.ends[done - 1];
            self.out.bytes[end..].rotate_right(len);
            self.out.bytes.drain(start..end);
            self.ends[at..].iter_mut().for_each(|it| *it = *it + len - (end - start));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), String> {
        self.fill_to(self.schema.root.children.len())
    }

    /// Makes the columns that are still to come before the one at `end` null.
    fn fill_to(&mut self, end: usize) -> Result<(), String> {
        for column in self.schema.root.children.get(self.ends.len()..end).unwrap_or_default() {
            shred(self.schema, column, &Value::Null, self.out)?;
            self.ends.push(self.out.bytes.len());
        }
        Ok(())
    }
}

/// The place of the node called `name`, which is most likely at `guess` or soon after.
fn find(nodes: &[Node], name: &[u8], guess: usize) -> Option<usize> {
    (guess..nodes.len()).chain(0..guess).find(|&at| nodes[at].name.as_bytes() == name)
}

/// Writes the sections of the leaves under `node`, which is in no list, for its `value`.
pub(super) fn shred(
    schema: &Schema,
    node: &Node,
    value: &Value<'_>,
    out: &mut RowWriter<'_>,
) -> Result<(), String> {
    if let (Shape::Struct, Value::Object(json)) = (node.shape, value) {
        let (mut fields, mut next) = (vec![&b"null"[..]; node.children.len()], 0);
        for (key, value) in Members::new(json) {
            let at = find(&node.children, &unescape::text(&json[key]), next);
            let at = at.ok_or_else(|| schema.misfit(node.leaves.start))?;
            (fields[at], next) = (&json[value], at + 1);
        }
        let mut children = node.children.iter().zip(fields);
        return children
            .try_for_each(|(child, json)| shred(schema, child, &Value::of_json(json), out));
    }
    // A list's items are walked once for each of their leaves, so that no section waits in a buffer.
    node.leaves.clone().try_for_each(|number| {
        let leaf = &schema.leaves[number];
        let start = out.start_section(leaf);
        stripe(node, (number, leaf), value, 0, out).ok_or_else(|| schema.misfit(number))?;
        out.end_section(leaf, start);
        Ok(())
    })
}

/// Writes the entries of one leaf under `node`. The first has this `repetition` level.
fn stripe(
    node: &Node,
    (number, leaf): (usize, &Leaf),
    value: &Value<'_>,
    mut repetition: u8,
    out: &mut RowWriter<'_>,
) -> Option<()> {
    let definition = node.levels.definition;
    match (node.shape, value) {
        (_, Value::Null | Value::Missing) => {
            out.entry(leaf, Levels { repetition, definition: definition.checked_sub(1)? })
        }
        (Shape::Leaf, value) => {
            out.entry(leaf, Levels { repetition, definition });
            scalar(node, leaf, value, out)?;
        }
        (Shape::Struct, Value::Object(json)) => {
            let child = &node.children[node.children.partition_point(|it| it.leaves.end <= number)];
            let found = Members::new(json)
                .find(|(key, _)| unescape::text(&json[key.clone()]) == child.name.as_bytes());
            let value = found.map_or(Value::Null, |(_, value)| Value::of_json(&json[value]));
            stripe(child, (number, leaf), &value, repetition, out)?;
        }
        (Shape::Wrapper, Value::List(list)) => {
            let (items, mut is_empty) = (&node.children[0], true);
            for item in list.items() {
                stripe(items.children.first()?, (number, leaf), &item, repetition, out)?;
                (repetition, is_empty) = (items.levels.repetition, false);
            }
            if is_empty {
                out.entry(leaf, Levels { repetition, definition });
            }
        }
        _ => return None,
    }
    Some(())
}

fn scalar(node: &Node, leaf: &Leaf, value: &Value<'_>, out: &mut RowWriter<'_>) -> Option<()> {
    use {Logical::*, Physical::*};
    let ticks = |nanos: i128, digits: u8| nanos / 10i128.pow(9 - u32::from(digits));
    match (leaf.physical, leaf.logical, value) {
        (Bytes, ..) if node.annotation.is_json() => out.json(value)?,
        (Bytes, _, Value::Text(bytes) | Value::Bytes(bytes)) => out.value(leaf, bytes),
        (Bytes, ..) => out.value(leaf, &value.text()),
        (Boolean, _, &Value::Bool(it)) => out.put(&[it.into()]),
        (Double, ..) => out.put(&value.as_f64()?.to_le_bytes()),
        (_, Integer { .. }, &Value::Integer(integer)) => out.integer(leaf, integer)?,
        (_, Date, &Value::Date(days)) => out.integer(leaf, days.into())?,
        (_, Time { digits }, &Value::TimeOfDay { nanos, .. }) => {
            out.integer(leaf, ticks(nanos.into(), digits))?
        }
        (_, Timestamp { digits, .. }, _) => {
            out.integer(leaf, ticks(value.as_instant()?, digits))?
        }
        (_, Decimal { scale, .. }, _) => {
            let text = String::from_utf8(value.text().into()).ok()?;
            let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
            out.integer(
                leaf,
                format!("{whole}{fraction:0<scale$}", scale = scale.into()).parse().ok()?,
            )?
        }
        _ => return None,
    }
    Some(())
}
