//! TREC documents as records, whose fields are their tags.

use std::ops::Range;

use memchr::memchr;

use super::parser::{Parsed, Parser, Visit, VisitNamed};
use super::spec::{Reading, Spec};
use super::{sgml, trec};
use crate::Result;
use crate::io::entry::{Layout, Unit};
use crate::io::field::Field;
use crate::io::framing::Framing;
use crate::value::Value;

pub(super) const SPEC: Spec = Spec {
    name: "trec",
    extensions: &["trec"],
    described: ("each <DOC> in", "trec"),
    starts: trec::starts_document,
    has_fields: false,
    // Decoding entities can lengthen a text, so that of markup is a copy.
    copies: 1,
    reading: Reading::Text {
        layout: |_| Ok(Layout { unit: Unit::Framed(Framing::Trec), ..Layout::default() }),
        parser: |_, _| Box::new(TrecParser::default()),
    },
};

/// The most names of tags that a document's JSON has. Each costs a pass over the document.
const MOST_NAMES: usize = 64;

#[derive(Default)]
struct TrecParser {
    id: Range<usize>,
    text: Vec<u8>,
}

impl Parser for TrecParser {
    fn parse(&mut self, raw: &[u8]) -> Parsed {
        self.text.clear();
        self.text.reserve_exact(raw.len());
        match trec::parse(raw, &mut self.text) {
            Ok(Some(id)) => self.id = id,
            Ok(None) => return Parsed::Nothing,
            Err(why) => return Parsed::Malformed(why),
        }
        Parsed::Record
    }

    fn find<'a>(&'a self, raw: &'a [u8], field: &Field, visit: Visit<'_, 'a>) -> Result<bool> {
        if field.name().eq_ignore_ascii_case("docno") {
            return visit(Value::Text(raw[self.id.clone()].into())).map(|()| false);
        }
        let mut count = 0;
        for element in elements(raw, field.name().as_bytes()) {
            count += 1;
            visit(Value::Text(text_of(element).into()))?;
        }
        Ok(count > 1)
    }

    /// A tag that comes several times is a list. If any text is in no tag, `contents` has it all.
    fn members<'a>(&'a self, raw: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        let (names, has_loose_text) = outline(raw);
        let is_own = |name: &&str| *name != "docno" && !(has_loose_text && *name == "contents");
        for name in ["docno"].into_iter().chain(names.iter().map(String::as_str).filter(is_own)) {
            visit(name.as_bytes(), self.get(raw, &Field::new(name))?)?;
        }
        if has_loose_text {
            visit(b"contents", Value::Text(self.text.trim_ascii().into()))
        } else {
            Ok(())
        }
    }

    fn document<'a>(&'a self, raw: &'a [u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
        Some((Some(&raw[self.id.clone()]), self.text.trim_ascii()))
    }
}

/// Where the first element called `name` at or after `from` lies, with its tags.
fn element(markup: &[u8], from: usize, name: &[u8]) -> Option<Range<usize>> {
    let open = trec::find_tag(markup, from, name)?;
    Some(open.start..trec::find_tag(markup, open.end, &[b"/", name].concat())?.end)
}

/// The elements called `name`, with their tags.
fn elements<'a>(markup: &'a [u8], name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    let next = move |from| element(markup, from, name);
    std::iter::successors(next(0), move |last| next(last.end)).map(|element| &markup[element])
}

/// The text of `element`, without the spaces around it.
fn text_of(element: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(element.len());
    sgml::append_text(element, &mut text);
    text.truncate(text.trim_ascii_end().len());
    text.drain(..text.len() - text.trim_ascii_start().len());
    text
}

/// The names of the elements directly inside a `<DOC>`, in lower case, and whether there is text
/// outside them.
fn outline(raw: &[u8]) -> (Vec<String>, bool) {
    let (mut names, mut unclosed, mut is_loose) = (Vec::new(), Vec::new(), false);
    let mut at = trec::find_tag(raw, 0, b"doc").map_or(0, |tag| tag.end);
    let end = trec::find_tag(raw, at, b"/doc").map_or(raw.len(), |tag| tag.start);
    while let Some(tag) = memchr(b'<', &raw[at..end]).map(|len| at + len) {
        is_loose |= !raw[at..tag].trim_ascii().is_empty();
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-:.".contains(byte);
        let name = raw[tag + 1..end].iter().take_while(is_name).take(64);
        let name: String = name.map(|&byte| char::from(byte.to_ascii_lowercase())).collect();
        let is_sought = !unclosed.contains(&name) && names.len() + unclosed.len() < MOST_NAMES;
        let found = is_sought.then(|| element(&raw[..end], tag, name.as_bytes())).flatten();
        match found.filter(|element| element.start == tag) {
            Some(element) => {
                at = element.end;
                names.extend((!names.contains(&name)).then_some(name));
            }
            None => {
                at = tag + 1;
                unclosed.extend(is_sought.then_some(name));
            }
        }
    }
    (names, is_loose || !raw[at..end].trim_ascii().is_empty())
}
