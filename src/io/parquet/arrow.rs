//! The Arrow schema that pyarrow, pandas and polars leave in a footer.
//!
//! Only it knows a duration's unit, a timestamp's zone, or that a column is categorical. Each of
//! its fields is attached to its node when a file is opened, and an output's is made from the nodes.
//! The numbers of types and fields are those of `Schema.fbs` and `Message.fbs` in Arrow's format.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::flatbuffer::FlatTable;
use super::flatbuffer::FlatValue::{self, Absent, Number, Table};
use super::schema::{Node, Repetition, Shape};
use super::types::{ArrowType, Categories, Logical, Pairs, Physical};

/// The key of the schema in a footer.
pub(super) const ARROW_SCHEMA: &[u8] = b"ARROW:schema";

const INT: u8 = 2;
const DECIMAL: u8 = 7;
const TIME: u8 = 9;
const TIMESTAMP: u8 = 10;
const FIXED_SIZE_BINARY: u8 = 15;
pub(super) const FIXED_SIZE_LIST: u8 = 16;
const DURATION: u8 = 18;
/// `LargeBinary`, `LargeUtf8` and `LargeList`.
pub(super) const LARGE: std::ops::RangeInclusive<u8> = 19..=21;

/// Attaches the fields of the `encoded` schema to `columns`. Like Arrow's own readers, it ignores a
/// schema that does not fit the file.
pub(super) fn attach(encoded: &[u8], columns: &mut [Node]) -> Option<()> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let message = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(&bytes).get(4..)?;
    let schema = FlatTable::root(message)?.table(2)?;
    // Strings can be shared, so only this keeps their copies within the size of the schema.
    let mut room = 2 * bytes.len();
    let fits =
        |(field, column): (FlatTable<'_>, &Node)| field.string(0) == Some(column.name.as_bytes());
    let is_whole = schema.tables(1).nth(columns.len()).is_none()
        && schema.tables(1).zip(&*columns).filter(|&pair| fits(pair)).count() == columns.len();
    let mut fields = schema.tables(1).zip(columns).take_while(|_| is_whole);
    fields.try_for_each(|(field, column)| attach_field(field, column, &mut room))
}

fn attach_field(field: FlatTable<'_>, node: &mut Node, room: &mut usize) -> Option<()> {
    let mut copy = |bytes: &[u8]| {
        room.checked_sub(bytes.len() + 8).map(|left| (*room = left, bytes.to_vec()).1)
    };
    let (kind, details) = (field.number(2, 1)? as u8, field.table(3)?);
    let number = |slot| match (kind, slot) {
        (TIMESTAMP, 1) => None,
        (INT | FIXED_SIZE_BINARY | FIXED_SIZE_LIST, 0) | (TIME, 1) | (DECIMAL, _) => {
            details.number(slot, 4)
        }
        _ => details.number(slot, 1),
    };
    if (kind, node.logical) == (DURATION, Logical::INT64) {
        node.logical = Logical::Duration { digits: 3 * (number(0).unwrap_or(1) & 3) as u8 };
    }
    let categories = field.table(4).map(|it| Categories {
        bits: it.table(1).and_then(|index| index.number(0, 4)).unwrap_or(32),
        signed: it.table(1).is_none_or(|index| index.number(1, 1) == Some(1)),
        is_ordered: it.number(2, 1) == Some(1),
        values: Vec::new(),
    });
    let zone = details.string(1).filter(|_| kind == TIMESTAMP).and_then(&mut copy);
    let metadata = field
        .tables(6)
        .map(|pair| Some((copy(pair.string(0)?)?, copy(pair.string(1).unwrap_or_default())?)));
    let (kind, metadata) = (Some((kind, [0, 1, 2].map(number))), metadata.collect::<Option<_>>()?);
    node.arrow = Some(Box::new(ArrowType { kind, zone, categories, metadata }));
    let parent = match &mut node.children[..] {
        [Node { shape: Shape::Wrapper, repetition: Repetition::Repeated, children, .. }] => {
            children
        }
        children => children,
    };
    field.tables(5).zip(parent).try_for_each(|(field, child)| attach_field(field, child, room))
}

/// The encoded schema of `columns` with this `metadata`, unless Arrow has nothing to add to Parquet's.
pub(super) fn encode(columns: &[Node], metadata: &Pairs) -> Option<Vec<u8>> {
    let mut is_needed = false;
    let mut note = |it: &Node| {
        is_needed |= it.arrow.is_some() || matches!(it.logical, Logical::Duration { .. })
    };
    columns.iter().for_each(|column| column.for_each(&mut note));
    is_needed.then(|| {
        let fields = columns.iter().map(|column| field(column, false)).collect();
        let schema = Table(vec![Absent, FlatValue::List(fields), pairs(metadata)]);
        // A message of version 5 whose header is a schema.
        let message = Table(vec![Number(4), Number(1), schema]).finish();
        let framed = [&[0xFF; 4], &(message.len() as u32).to_le_bytes(), &message[..]].concat();
        BASE64_STANDARD.encode(framed).into_bytes()
    })
}

/// The field of `node`. If that is repeated, it is a list unless it `is_item` of one.
fn field(node: &Node, is_item: bool) -> FlatValue<'_> {
    let is_list = node.repetition == Repetition::Repeated && !is_item;
    let children = match (node.shape, &node.children[..]) {
        _ if is_list => vec![field(node, true)],
        (Shape::Wrapper, [list]) if list.shape == Shape::Wrapper => {
            vec![field(&list.children[0], false)]
        }
        (shape, children) => children.iter().map(|it| field(it, shape == Shape::Wrapper)).collect(),
    };
    let arrow = node.arrow.as_deref().filter(|_| !is_list);
    let usual = if is_list { (12, [None; 3]) } else { usual_kind(node) };
    let (kind, numbers) = arrow.and_then(|it| it.kind).unwrap_or(usual);
    let mut details = Vec::from(numbers.map(|number| number.map_or(Absent, Number)));
    if let Logical::Timestamp { utc: true, .. } = node.logical
        && kind == TIMESTAMP
    {
        details[1] = FlatValue::String(arrow.and_then(|it| it.zone.as_deref()).unwrap_or(b"UTC"));
    } else if let Some(zone) = arrow.and_then(|it| it.zone.as_deref()) {
        details[1] = FlatValue::String(zone);
    }
    let categories = arrow.and_then(|it| it.categories.as_ref()).map_or(Absent, |it| {
        let index = Table(vec![Number(it.bits), Number(it.signed.into())]);
        Table(vec![Number(node.leaves.start as i32), index, Number(it.is_ordered.into())])
    });
    Table(vec![
        FlatValue::String(node.name.as_bytes()),
        Number((node.repetition == Repetition::Optional).into()),
        Number(kind.into()),
        Table(details),
        categories,
        FlatValue::List(children),
        arrow.map_or(Absent, |it| pairs(&it.metadata)),
    ])
}

fn pairs(pairs: &Pairs) -> FlatValue<'_> {
    let tables = pairs
        .iter()
        .map(|(key, value)| Table(vec![FlatValue::String(key), FlatValue::String(value)]));
    if pairs.is_empty() { Absent } else { FlatValue::List(tables.collect()) }
}

/// The type that Arrow's readers give a node when there is no Arrow schema.
fn usual_kind(node: &Node) -> (u8, [Option<i32>; 3]) {
    use {Logical::*, Physical::*};
    let (kind, numbers): (u8, &[i32]) = match (node.physical, node.logical) {
        (None, _) if node.shape != Shape::Wrapper => (13, &[]),
        (None, _) => (if node.children[0].shape == Shape::Pairs { 17 } else { 12 }, &[]),
        (_, Null) => (1, &[]),
        (_, Integer { bits, signed }) => (INT, &[bits.into(), signed.into()]),
        (_, Decimal { precision, scale }) => {
            (DECIMAL, &[precision.into(), scale.into(), if precision > 38 { 256 } else { 128 }])
        }
        (_, Date) => (8, &[0]),
        (_, Time { digits }) => (TIME, &[(digits / 3).into(), if digits == 3 { 32 } else { 64 }]),
        (_, Timestamp { digits, .. }) => (TIMESTAMP, &[(digits / 3).into()]),
        (_, Duration { digits }) => (DURATION, &[(digits / 3).into()]),
        (_, Float16) => (3, &[0]),
        (Some(Boolean), _) => (6, &[]),
        (Some(Int32), _) => (INT, &[32, 1]),
        (Some(Int64), _) => (INT, &[64, 1]),
        (Some(Int96), _) => (TIMESTAMP, &[3]),
        (Some(Float), _) => (3, &[1]),
        (Some(Double), _) => (3, &[2]),
        (Some(Bytes), logical) => (if logical == Text { 5 } else { 4 }, &[]),
        (Some(Fixed(width)), _) => (FIXED_SIZE_BINARY, &[width as i32]),
    };
    (kind, [0, 1, 2].map(|slot| numbers.get(slot).copied()))
}
