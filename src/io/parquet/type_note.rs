//! The [note](crate::value::note) of the types that a file's rows lose in JSON.

use serde_json::{Map, Value as Json};

use super::schema::{Node, Repetition, Schema, Shape};
use super::types::{Logical, Physical};
use crate::value::note;

impl Schema {
    /// The start of each row's JSON with its note, unless JSON has all the columns' types.
    pub(crate) fn noted_opening(&self) -> Option<Vec<u8>> {
        types_of(&self.root).as_ref().map(note::opening)
    }
}

fn types_of(node: &Node) -> Option<Json> {
    let types = match node.shape {
        Shape::Leaf => type_name(node)?.into(),
        Shape::Wrapper => types_of(&node.children[0])?,
        Shape::Pairs => types_of(&node.children[1])?,
        Shape::Struct => {
            let named = |child: &Node| Some((child.name.clone(), types_of(child)?));
            let members: Map<_, _> = node.children.iter().filter_map(named).collect();
            (!members.is_empty()).then_some(members)?.into()
        }
    };
    Some(if node.repetition == Repetition::Repeated { Json::Array(vec![types]) } else { types })
}

fn type_name(leaf: &Node) -> Option<String> {
    let zone = leaf.arrow.as_ref().and_then(|arrow| arrow.zone.as_ref());
    let name = match (leaf.physical?, leaf.logical) {
        (_, Logical::Timestamp { utc: true, .. }) if let Some(zone) = zone => {
            return Some(format!("datetime {}", zone.escape_ascii()));
        }
        (Physical::Int96, _) | (_, Logical::Timestamp { .. }) => "datetime",
        (_, Logical::Date) => "date",
        (_, Logical::Time { .. }) => "time",
        (_, Logical::Decimal { .. }) => "decimal",
        (_, Logical::Duration { .. } | Logical::Interval) => "duration",
        (_, Logical::Uuid) => "uuid",
        (_, Logical::Text | Logical::Float16) => return None,
        (Physical::Bytes | Physical::Fixed(_), _) => "bytes escaped",
        _ => return None,
    };
    Some(name.into())
}
