//! Topics as JSON lines, or as an array.

use super::names::{IDS, best, texts};
use super::topic::{Parsed, Topic, TopicField};
use crate::io::format::Objects;
use crate::io::{Framer, Framing};
use crate::value::{self, Value};

/// Takes the first object off `pending`, if it is whole. It may be an element of an array.
pub(super) fn take_topic(pending: &mut String, part: TopicField) -> Parsed {
    let between = |c: char| c.is_whitespace() || matches!(c, '[' | ',' | ']');
    pending.drain(..pending.len() - pending.trim_start_matches(between).len());
    let may_be_whole =
        !pending.starts_with('{') || pending.trim_end_matches(between).ends_with('}');
    let end = may_be_whole.then(|| Framer::new(Framing::Json).next_end(pending.as_bytes()));
    let Some(object) = end.flatten().map(|end| String::from_iter(pending.drain(..end))) else {
        return Ok(None);
    };
    Objects::default().check(object.as_bytes())?;
    let (members, text_of) = (
        || value::members(object.as_bytes()),
        |it: &[u8]| String::from_utf8_lossy(it).into_owned(),
    );
    let names = Vec::from_iter(members().map(|(name, _)| text_of(&name)));
    let field = |known, wanted: &str| match best(&names, known).and_then(|at| members().nth(at)) {
        Some((_, value)) if matches!(value, Value::Text(_)) || value.is_number() => {
            Ok(text_of(value.text().trim_ascii()))
        }
        Some((name, _)) => Err(format!("the field {:?} is not a string", text_of(&name))),
        None => Err(format!("expected a field {wanted:?} among {names:?}")),
    };
    let text = field(texts(part), "text");
    let text = text.map_err(|why| if part == TopicField::Title { why } else { part.missing() });
    Ok(Some(Topic { id: field(IDS, "_id")?, text: text? }))
}
