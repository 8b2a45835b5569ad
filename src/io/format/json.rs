//! JSON objects: one a line, pretty-printed, or in an array.

use std::io::Write;

use memchr::memchr_iter;

use super::parser::{Parsed, Parser, Visit, VisitNamed, VisitWritten};
use super::spec::{Head, Reading, Spec};
use super::wanted::{ID_NAMES, TEXT_NAMES};
use super::written::{Escaping, Written};
use crate::Result;
use crate::io::entry::{Layout, Unit};
use crate::io::field::{Field, LISTED, same_name};
use crate::io::framing::{Framing, without_bom};
use crate::value::json::syntax::{self, Member, Members};
use crate::value::json::unescape;
use crate::value::{self, Value, shown};

pub(super) const SPEC: Spec = Spec {
    name: "json",
    extensions: &["jsonl", "json", "ndjson"],
    described: ("each object in", "json"),
    starts,
    has_fields: true,
    copies: 0,
    reading: Reading::Text { layout, parser: |_, _| Box::new(Objects::default()) },
};

/// An object with more members than this is parsed again for each field, rather than take memory.
const REMEMBERED: usize = 1024;

fn starts(head: &[u8]) -> bool {
    let object = head.strip_prefix(b"[").unwrap_or(head).trim_ascii_start().strip_prefix(b"{");
    object.is_some_and(|object| object.trim_ascii_start().starts_with(b"\""))
}

/// Goes by the first object: whether line breaks end objects, which lets the file be cut anywhere,
/// and whether objects have ids. If the first has one, so must the others.
fn layout(head: &Head) -> Result<Layout, String> {
    let text = without_bom(head.bytes).trim_ascii();
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    let end = syntax::value(text, 0).map(|first| first.end);
    let is_cut_off = end.is_none()
        && syntax::parser(text).next_skip().is_err_and(|it| it.to_string().starts_with("EOF"));
    let one_a_line = match end {
        _ if !line.starts_with(b"{") || line == b"{" || is_cut_off => false,
        Some(end) => end == line.len(),
        // The first line is broken, which is reported when its turn comes.
        None => true,
    };
    let is_alone = text.starts_with(b"{") && (end == Some(text.len()) || is_cut_off);
    let has_paths = head.wanted.named().any(|name| name.contains('.'));
    if is_alone && !head.is_asked_for && !has_paths && head.name.ends_with(".json") {
        refuse_wrapper(text)?;
    }
    let first = &text[Framing::Json.lead_in(text)..];
    let has_id =
        value::members(first).any(|(key, _)| ID_NAMES.iter().any(|id| same_name(&key, id)));
    Ok(Layout {
        unit: Unit::Framed(if one_a_line { Framing::LINES } else { Framing::Json }),
        numbered: head.wanted.needs_id && head.wanted.id.is_none() && !has_id,
        // An output like this file is an array too.
        detail: if text.starts_with(b"[") { b"[".into() } else { Vec::new() },
        ..Layout::default()
    })
}

/// Refuses a file's only `object` if the records seem to be inside it, as in an API's answer or in
/// a data frame's columns. Its end may be cut off.
fn refuse_wrapper(object: &[u8]) -> Result<(), String> {
    let mut members = Members::new(object);
    let mut all =
        Vec::from_iter(members.by_ref().map(|(key, value)| (&object[key], &object[value])));
    if let [key, value] =
        object[members.at..].splitn(2, |&byte| byte == b':').collect::<Vec<_>>()[..]
    {
        all.push((key[1..].trim_ascii(), value.trim_ascii()));
    }
    let is_text = |(key, value): &(&[u8], &[u8])| {
        value.starts_with(b"\"") && TEXT_NAMES.iter().any(|name| same_name(inside(key), name))
    };
    let Some((key, largest)) = all.iter().max_by_key(|(_, value)| value.len()) else {
        return Ok(());
    };
    let is_bulk = 2 * largest.len() > object.len();
    let holds = if is_bulk && starts(largest) && largest[0] == b'[' && !all.iter().any(is_text) {
        format!("a list of records in its field {}", shown(inside(key)))
    } else if all.iter().all(|(_, value)| matches!(value, [b'[' | b'{', ..])) {
        "a table's columns or rows, as lists or objects".into()
    } else {
        return Ok(());
    };
    Err(format!(
        "it is one JSON object that holds {holds}; save the records as JSON lines or as an array, \
         or give --format json if the object is itself the record"
    ))
}

/// Finds the fields of objects.
#[derive(Default)]
pub(crate) struct Objects {
    /// The members of the last object, unless it has too many.
    members: Vec<Member>,
    /// Whether any of their keys has an escape.
    has_escapes: bool,
}

impl Objects {
    /// Parses `object`, or says what is wrong with it.
    #[inline]
    pub fn check(&mut self, object: &[u8]) -> Result<(), String> {
        self.members.clear();
        self.has_escapes = false;
        let mut members = Members::new(object);
        for member in &mut members {
            self.has_escapes |= object[member.0.clone()].contains(&b'\\');
            self.members.extend((self.members.len() <= REMEMBERED).then_some(member));
        }
        if members.is_whole() { Ok(()) } else { Err(explain(object)) }
    }

    fn is_remembered(&self) -> bool {
        self.members.len() <= REMEMBERED && !self.has_escapes
    }

    /// Calls `visit` with the JSON of each value that `field` leads to in the last `object`.
    #[inline]
    fn follow<'a>(
        &self,
        object: &'a [u8],
        field: &Field,
        visit: VisitJson<'_, 'a>,
    ) -> Result<bool> {
        let top = |name: &str| match self.is_remembered() {
            true => {
                let members = self.members.iter().cloned();
                best(members.map(|(key, value)| (inside(&object[key]), &object[value])), name)
            }
            false => member(object, name),
        };
        Ok(follow(&top, field.name(), visit)? == PathEnd::List)
    }
}

impl Parser for Objects {
    fn parse(&mut self, raw: &[u8]) -> Parsed {
        self.check(raw).map_or_else(Parsed::Malformed, |()| Parsed::Record)
    }

    fn members<'a>(&'a self, raw: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        if !self.is_remembered() {
            return value::members(raw).try_for_each(|(name, value)| visit(&name, value));
        }
        let mut members = self.members.iter().cloned();
        members.try_for_each(|(key, value)| visit(inside(&raw[key]), Value::of_json(&raw[value])))
    }

    fn find<'a>(&'a self, raw: &'a [u8], field: &Field, visit: Visit<'_, 'a>) -> Result<bool> {
        self.follow(raw, field, &mut |json| visit(Value::of_json(json)))
    }

    fn written(&self, raw: &[u8], field: &Field, visit: VisitWritten<'_>) -> Result<bool> {
        self.follow(raw, field, &mut |bytes| visit(Written { bytes, escaping: Escaping::Json }))
    }

    fn path_to(&self, raw: &[u8], field: &Field) -> Result<Option<Vec<usize>>> {
        let mut found = None;
        let through_list = self.follow(raw, field, &mut |json| {
            found = Some(json.as_ptr());
            Ok(())
        })?;
        Ok(found.filter(|_| !through_list).and_then(|found| {
            let (mut path, mut object) = (Vec::new(), raw);
            while object.as_ptr() != found {
                let mut values = Members::new(object).map(|(_, it)| &object[it]).enumerate();
                let (at, value) = values.find(|(_, it)| it.as_ptr_range().contains(&found))?;
                path.push(at);
                object = value;
            }
            Some(path)
        }))
    }

    /// Those one level down are named too.
    fn names(&self, raw: &[u8]) -> Vec<String> {
        let name = |key: &[u8]| {
            let is_short = key.len() <= 6 * LISTED;
            String::from_utf8_lossy(&if is_short {
                unescape::text(key)
            } else {
                key[1..=LISTED].into()
            })
            .into_owned()
        };
        let names = Members::new(raw).flat_map(|(key, value)| {
            let (outer, value) = (name(&raw[key]), &raw[value]);
            let inner =
                Members::new(value).map(|(key, _)| format!("{outer}.{}", name(&value[key])));
            let inner = Vec::from_iter(inner.take(LISTED + 1));
            if inner.is_empty() { vec![outer] } else { inner }
        });
        names.take(LISTED + 1).collect()
    }

    fn write_json(&self, raw: &[u8], out: &mut dyn Write) -> Result<()> {
        Ok(Value::Object(raw.into()).write_json(out)?)
    }
}

type VisitJson<'v, 'a> = &'v mut dyn FnMut(&'a [u8]) -> Result<()>;

/// What a path leads to.
#[derive(Clone, Copy, PartialEq)]
enum PathEnd {
    Nothing,
    One,
    List,
}

/// Follows `path` from an object whose values `get` gives. A key may have dots of its own.
#[inline]
fn follow<'a>(
    get: &dyn Fn(&str) -> Option<&'a [u8]>,
    path: &str,
    visit: VisitJson<'_, 'a>,
) -> Result<PathEnd> {
    if let Some(value) = get(path) {
        return visit(value).map(|()| PathEnd::One);
    }
    for dot in (0..path.len()).filter(|&at| path.as_bytes()[at] == b'.') {
        let Some(value) = get(&path[..dot]) else { continue };
        let mut descend = |object: &'a [u8]| match object[0] {
            b'{' => follow(&|name| member(object, name), &path[dot + 1..], visit),
            b'n' => visit(object).map(|()| PathEnd::One),
            _ => Ok(PathEnd::Nothing),
        };
        let found = if value[0] == b'[' {
            // An empty list has the field, with no values.
            let mut items = syntax::leaves(value).peekable();
            let mut any = items.peek().is_none();
            for item in items {
                any |= descend(item)? != PathEnd::Nothing;
            }
            if any { PathEnd::List } else { PathEnd::Nothing }
        } else {
            descend(value)?
        };
        if found != PathEnd::Nothing {
            return Ok(found);
        }
    }
    Ok(PathEnd::Nothing)
}

/// The value under `name` in an `object` that has been checked.
fn member<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    best(
        Members::new(object).map(|(key, value)| (unescape::text(&object[key]), &object[value])),
        name,
    )
}

/// The value whose key is `name`. An exact match wins over one in other letter case.
#[inline]
fn best<'a>(
    members: impl Iterator<Item = (impl AsRef<[u8]>, &'a [u8])>,
    name: &str,
) -> Option<&'a [u8]> {
    members.fold(None, |best, (key, value)| {
        let is_better = key.as_ref() == name.as_bytes() || (best.is_none() && same_name(key, name));
        if is_better { Some(value) } else { best }
    })
}

/// A key without its quotes.
#[inline]
fn inside(key: &[u8]) -> &[u8] {
    key.get(1..key.len().saturating_sub(1)).unwrap_or_default()
}

#[cold]
fn explain(object: &[u8]) -> String {
    let mut parser = syntax::parser(object);
    let error = parser.next_skip().and_then(|()| parser.finish()).err();
    let Some(error) = error.filter(|_| object.trim_ascii_start().starts_with(b"{")) else {
        return format!("expected a JSON object, found {}", shown(object.trim_ascii()));
    };
    let why = &error.error_type;
    match memchr_iter(b'\n', &object[..error.index.min(object.len())]).count() {
        0 => format!("invalid JSON: {why} at byte {} of the object", error.index + 1),
        breaks => format!("invalid JSON: {why} in line {} of the object", breaks + 1),
    }
}
