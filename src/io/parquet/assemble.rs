//! From a row's levels back to its lists, structs and maps: the record assembly of Dremel (Melnik
//! and others, 2010), as a walk over the schema with a cursor in each leaf's entries.

use std::io::Write;
use std::sync::Arc;

use super::field::{Field, PathStep};
use super::row::{Entries, take_section, take_value};
use super::scalar;
use super::schema::{Leaf, Levels, Node, Repetition, Schema, Shape};
use super::types::Logical;
use crate::io::capped::Capped;
use crate::memory::Share;
use crate::size::Size;
use crate::value::{List, Value, write_string};
use crate::{Error, Result};

/// The leaves of a schema that rows are read with. It reads the fields of such rows.
pub(crate) struct Projection {
    schema: Arc<Schema>,
    /// In order.
    numbers: Vec<usize>,
}

/// What a walk meets, in the order of JSON.
enum Event<'a> {
    Value(Value<'a>),
    /// A bracket or a brace.
    Open(u8),
    Close(u8),
    Name(Value<'a>),
}

type Visit<'v, 'a> = &'v mut dyn FnMut(Event<'a>) -> Result<()>;

/// Leaves' numbers in order, each with the entries of it that are left.
type Cursors<'a> = [(usize, Entries<'a>)];

impl Projection {
    /// The leaves that `fields` need, or all of them.
    pub fn new(schema: &Arc<Schema>, fields: Option<&[Field]>) -> Self {
        let mut numbers: Vec<_> = match fields {
            Some(fields) => fields.iter().flat_map(|field| &field.leaves).copied().collect(),
            None => (0..schema.leaves.len()).collect(),
        };
        numbers.sort_unstable();
        numbers.dedup();
        Self { schema: schema.clone(), numbers }
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Calls `visit` with the value of `field`. A list or an object is put into JSON of at most `limit` bytes.
    #[inline(always)]
    pub fn with_value<'a, T>(
        &'a self,
        row: &'a [u8],
        field: &Field,
        limit: usize,
        visit: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<T> {
        let Some(number) = field.single else {
            return visit(assembled(limit, |visit| {
                self.walk(row, &field.leaves, &field.steps, visit)
            })?);
        };
        let bytes = self.single(row, number).ok_or_else(|| self.damaged())?;
        scalar::with_value(&self.schema.leaves[number], bytes, visit)
    }

    /// Visits each value in `field`, through any lists, while their texts take at most `limit` bytes.
    pub fn values<'a>(
        &'a self,
        row: &'a [u8],
        field: &Field,
        limit: usize,
        mut visit: impl FnMut(Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut len = 0;
        self.walk(row, &field.leaves, &field.steps, &mut |event| {
            let Event::Value(value) = event else { return Ok(()) };
            len += value.text().len() + 1;
            if len <= limit { visit(value) } else { Ok(()) }
        })?;
        if len <= limit { Ok(()) } else { Err(too_long(len)) }
    }

    /// Visits the name and the value of each top-level column of a row that has them all.
    pub fn members<'a>(
        &'a self,
        row: &'a [u8],
        limit: usize,
        mut visit: impl FnMut(&[u8], Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let cursors = &mut Vec::from_iter(self.sections(row, &self.numbers));
        self.schema.root.children.iter().try_for_each(|column| {
            let value = assembled(limit, |visit| self.node(column, cursors, &[], visit))?;
            visit(column.name.as_bytes(), value)
        })
    }

    /// Writes the row, or one field of it, as JSON. It may be far longer than the row.
    pub fn write_json(&self, row: &[u8], field: Option<&Field>, out: &mut dyn Write) -> Result<()> {
        let (leaves, steps) = field.map_or((&self.numbers, &[][..]), |it| (&it.leaves, &it.steps));
        let mut needs_comma = false;
        self.walk(row, leaves, steps, &mut |event| write_event(event, &mut needs_comma, out))
    }

    pub(super) fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        self.numbers.iter().map(|&number| &self.schema.leaves[number])
    }

    /// The numbers and entries of those of the row's leaves that are `wanted`, which are in order.
    #[inline]
    fn sections<'a>(
        &'a self,
        mut row: &'a [u8],
        mut wanted: &[usize],
    ) -> impl Iterator<Item = (usize, Entries<'a>)> {
        let all = self.numbers.iter().map_while(move |&number| {
            let leaf = &self.schema.leaves[number];
            Some((number, Entries::new(leaf, take_section(leaf, &mut row)?)))
        });
        all.filter(move |(number, _)| {
            wanted.first() == Some(number) && wanted.split_off_first().is_some()
        })
    }

    /// The bytes of a leaf outside any list, unless it is null.
    #[inline(always)]
    fn single<'a>(&self, mut row: &'a [u8], wanted: usize) -> Option<Option<&'a [u8]>> {
        for &number in &self.numbers {
            let leaf = &self.schema.leaves[number];
            if number == wanted {
                let is_null =
                    leaf.levels.definition > 0 && *row.split_off_first()? < leaf.levels.definition;
                return if is_null { Some(None) } else { take_value(leaf, &mut row).map(Some) };
            }
            take_section(leaf, &mut row)?;
        }
        None
    }

    fn walk<'a>(
        &'a self,
        row: &'a [u8],
        leaves: &[usize],
        steps: &[PathStep],
        visit: Visit<'_, 'a>,
    ) -> Result<()> {
        self.node(
            &self.schema.root,
            &mut self.sections(row, leaves).collect::<Vec<_>>(),
            steps,
            visit,
        )
    }

    /// Visits what `steps` lead to from one value of `node`.
    fn node<'a>(
        &self,
        node: &'a Node,
        cursors: &mut Cursors<'a>,
        steps: &[PathStep],
        visit: Visit<'_, 'a>,
    ) -> Result<()> {
        let place = |leaf| cursors.partition_point(|(number, _)| *number < leaf);
        let own = place(node.leaves.start)..place(node.leaves.end);
        let cursors = &mut cursors[own];
        let next_levels = |cursors: &Cursors<'_>| cursors.first().and_then(|(_, it)| it.peek());
        // Where a node is null or an empty list, each of its leaves has one entry that says so.
        let is_present =
            next_levels(cursors).is_some_and(|it| it.definition >= node.levels.definition);
        if !is_present {
            cursors.iter_mut().try_for_each(|(_, entries)| self.take(entries).map(drop))?;
        }
        if node.repetition != Repetition::Repeated {
            return if is_present {
                self.contents(node, cursors, steps, visit)
            } else {
                visit(Event::Value(Value::Null))
            };
        }
        let (mut has_more, mut is_found) = (is_present, false);
        let brackets = match (node.shape, steps) {
            (Shape::Pairs, []) => Some(b"{}"),
            (Shape::Pairs, _) => None,
            _ => Some(b"[]"),
        };
        brackets.map_or(Ok(()), |[open, _]| visit(Event::Open(*open)))?;
        while has_more {
            if let (Shape::Pairs, [(_, keys), values @ ..]) = (node.shape, &mut *cursors) {
                let key = self.take(keys)?;
                let value = &node.children[1];
                match steps {
                    [] => visit(Event::Name(key))
                        .and_then(|()| self.node(value, values, &[], visit))?,
                    [PathStep::Key(wanted), rest @ ..]
                        if !is_found && key.text() == wanted.as_bytes() =>
                    {
                        is_found = true;
                        self.node(value, values, rest, visit)?;
                    }
                    [_, rest @ ..] => self.node(value, values, rest, &mut |_| Ok(()))?,
                }
            } else {
                self.contents(node, cursors, steps, visit)?;
            }
            let repeats = |levels: Levels| levels.repetition == node.levels.repetition;
            has_more = next_levels(cursors).is_some_and(repeats);
        }
        match brackets {
            Some([_, close]) => visit(Event::Close(*close)),
            None if is_found => Ok(()),
            None => visit(Event::Value(Value::Null)),
        }
    }

    /// The same, for a value that is known to be there.
    fn contents<'a>(
        &self,
        node: &'a Node,
        cursors: &mut Cursors<'a>,
        steps: &[PathStep],
        visit: Visit<'_, 'a>,
    ) -> Result<()> {
        match (node.shape, steps) {
            _ if node.logical == Logical::Variant => {
                let why = format_args!(
                    "the column {:?} is a variant, whose values are not read",
                    node.name
                );
                Err(Error::input(self.schema.path.display(), why)
                    .hint("write it as Parquet, or leave it out with --select"))
            }
            (Shape::Leaf, _) => visit(Event::Value(self.take(&mut cursors[0].1)?)),
            (Shape::Wrapper, _) => self.node(&node.children[0], cursors, steps, visit),
            (_, [PathStep::Child(at), rest @ ..]) => {
                self.node(&node.children[*at], cursors, rest, visit)
            }
            _ => {
                visit(Event::Open(b'{'))?;
                for child in &node.children {
                    visit(Event::Name(Value::Text(child.name.as_bytes().into())))?;
                    self.node(child, cursors, &[], visit)?;
                }
                visit(Event::Close(b'}'))
            }
        }
    }

    #[inline]
    fn take<'a>(&self, entries: &mut Entries<'a>) -> Result<Value<'a>> {
        let (leaf, (_, value)) = (entries.leaf, entries.next().ok_or_else(|| self.damaged())?);
        Ok(value.map_or(Value::Null, |bytes| scalar::value(leaf, bytes)))
    }

    #[cold]
    fn damaged(&self) -> Error {
        Error::damaged(&self.schema.path, "its columns disagree about a row")
    }
}

/// The value whose events `walk` gives: a scalar as it is, or else JSON of at most `limit` bytes.
fn assembled<'a>(
    limit: usize,
    walk: impl FnOnce(Visit<'_, 'a>) -> Result<()>,
) -> Result<Value<'a>> {
    let (mut bytes, mut scalar, mut is_nested, mut needs_comma) = (Vec::new(), None, false, false);
    let mut json = Capped::new(&mut bytes, limit);
    walk(&mut |event| {
        match event {
            Event::Value(value) if !is_nested => scalar = Some(value),
            event => {
                is_nested = true;
                write_event(event, &mut needs_comma, &mut json)?;
            }
        }
        Ok(())
    })?;
    Ok(match json.finish().map_err(too_long)? {
        [b'[', ..] => Value::List(List(bytes.into())),
        [b'{', ..] => Value::Object(bytes.into()),
        _ => scalar.unwrap_or(Value::Null),
    })
}

fn too_long(len: usize) -> Error {
    Error::memory(
        format_args!("a field's text of {}", Size(len as u64)),
        Share::RECORD.cap_for(len),
    )
}

fn write_event(event: Event<'_>, needs_comma: &mut bool, out: &mut dyn Write) -> Result<()> {
    if *needs_comma && !matches!(event, Event::Close(_)) {
        out.write_all(b",")?;
    }
    *needs_comma = !matches!(event, Event::Open(_) | Event::Name(_));
    // A string that is not UTF-8 is spelled as binary data is, so that nothing is lost.
    let is_binary = |text: &[u8]| simdutf8::basic::from_utf8(text).is_err();
    match event {
        Event::Open(bracket) | Event::Close(bracket) => out.write_all(&[bracket])?,
        Event::Name(name) => {
            match name {
                Value::Bytes(_) => name.write_json(out)?,
                _ => write_string(&name.text(), out)?,
            }
            out.write_all(b":")?;
        }
        Event::Value(Value::Text(text)) if is_binary(&text) => {
            Value::Bytes(text).write_json(out)?
        }
        Event::Value(value) => value.write_json(out)?,
    }
    Ok(())
}
